//! Scalar operations and the built-in functions written over them.

mod op;

pub use op::{Emitter, Op, Reading};
