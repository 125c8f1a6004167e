//! What the language has built in: types, operators, functions and variables.
//!
//! All of it is static tables and code over an [`Emitter`], so nothing is built at start-up, and constant
//! evaluation and lowering cannot disagree.

mod bodies;
mod double;
mod feature;
mod function;
mod int64;
mod intrinsic;
mod native;
mod number;
mod op;
mod operator;
mod table;
mod texture;
mod types;
pub mod variable;

pub use bodies::evaluate;
pub use feature::{Feature, Features, Stages};
pub use function::{Builtin, Formal, Mode, Overload};
pub use intrinsic::*;
pub use native::DoubleOp;
pub use number::{Bits, Component, Components, Folder, Number};
pub use op::{Emitter, Op, Reading};
pub use operator::{BinaryOp, Operand, UnaryOp, construct, convert};
pub use texture::{Lookup, Offset, TextureFunction};
pub use types::{BasicType, Dim, Opaque, OpaqueKind, Scalar, Shape};
