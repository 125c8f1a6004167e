//! An optimizing compiler from GLSL to Intel GPU machine code.

pub mod artifact;
mod backend;
mod builtin;
#[cfg(feature = "cli")]
pub mod cli;
mod glsl;
mod interface;
pub mod isa;
mod link;
mod lower;
#[cfg(feature = "sim")]
pub mod sim;
mod source;
mod ssa;
mod stage;
mod tree;

pub use stage::Stage;
