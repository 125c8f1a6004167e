//! An optimizing compiler from GLSL to Intel GPU machine code.
//!
//! [`compile`] turns [`Unit`]s into a [`Program`], and [`build`] does so from a build script.
//!
//! ```
//! use glisa::{Options, Stage, Unit};
//!
//! let unit = Unit::new(Stage::Fragment, "red.frag", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }");
//! let program = glisa::compile(&[unit], &Options::default()).into_program()?;
//! println!("{program}");
//! # Ok::<(), glisa::Errors>(())
//! ```

pub mod artifact;
mod backend;
pub mod build;
mod builtin;
#[cfg(feature = "cli")]
pub mod cli;
mod compiler;
mod front;
mod glsl;
mod interface;
pub mod isa;
mod link;
mod lower;
mod options;
mod pipeline;
mod side_table;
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

/// Makes tests of the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
