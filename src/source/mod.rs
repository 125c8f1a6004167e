//! Files, spans and diagnostics, and what a caller may say about how source is read.
//!
//! Nothing here knows GLSL, and only [`FileIncluder`] touches the file system.

mod diagnostic;
mod input;
pub mod limits;
mod map;
mod options;
mod report;

pub use diagnostic::{Diagnostics, Pending};
pub use input::{FileIncluder, IncludeKind, Includer, NoIncludes, Source};
pub use map::{FileId, Location, SourceMap, Span};
pub use options::{FrontOptions, MacroOption, Profile, TargetEnv, Version, Warnings};
pub use report::{Diagnostic, Note, Severity};
