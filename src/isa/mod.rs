//! The Intel GPU instruction set.
