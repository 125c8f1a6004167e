//! A compiled program.
