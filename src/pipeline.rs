//! The phases of compilation, in order.

use crate::{Compilation, Diagnostic, Options, Unit};

/// Memory that one thread reuses from program to program.
#[derive(Default)]
pub(crate) struct Scratch {}

/// How far a compilation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// The preprocessor's output.
    Preprocess,
    /// Each unit checked alone. None needs a `main`.
    Check,
    /// The units checked and linked.
    Link,
    /// Machine code.
    Compile,
}

/// Takes `units` as far as `goal`.
pub(crate) fn run(_: &mut Scratch, _: &[Unit], _: &Options, _: Goal) -> Compilation {
    Compilation { diagnostics: vec![Diagnostic::error("compiling is not supported yet")], ..Compilation::default() }
}
