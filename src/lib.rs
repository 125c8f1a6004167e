//! An optimizing compiler from GLSL to Intel GPU machine code.

pub mod artifact;
mod backend;
pub mod build;
mod builtin;
#[cfg(feature = "cli")]
pub mod cli;
mod compiler;
mod glsl;
mod interface;
pub mod isa;
mod link;
mod lower;
mod options;
mod pipeline;
#[cfg(feature = "sim")]
pub mod sim;
mod source;
mod ssa;
mod stage;
mod tree;

pub use artifact::Program;
pub use compiler::{Compiler, compile};
pub use isa::Target;
pub use options::{Compilation, Errors, Optimization, Optimizations, Options, Unit};
pub use source::{
    Diagnostic, FileIncluder, FrontOptions, IncludeKind, Includer, Location, MacroOption, NoIncludes, Note, Profile,
    Severity, Source, TargetEnv, Version, Warnings, limits,
};
pub use stage::Stage;
