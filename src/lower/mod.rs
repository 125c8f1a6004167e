//! Lowering from the tree IR to SSA.
