//! The scalar SSA IR and its optimizer.
