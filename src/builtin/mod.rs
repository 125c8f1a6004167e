//! Scalar operations and the built-in functions written over them.
