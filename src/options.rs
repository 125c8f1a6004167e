//! What goes into a compilation, and what comes out.

use std::sync::Arc;

use crate::{Diagnostic, FileIncluder, FrontOptions, Includer, Program, Source, Stage, Target};

/// One compilation unit. A stage may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The stage, or `None` to take it from `#pragma shader_stage`.
    pub stage: Option<Stage>,
    /// The text.
    pub source: Source,
}

/// How to compile.
#[derive(Clone)]
pub struct Options {
    /// The GPU to compile for.
    pub target: Target,
    /// Macros, versions, warnings, and whether to optimize at all.
    pub front: FrontOptions,
    /// Finds included files.
    pub includer: Arc<dyn Includer>,
    /// The width (8, 16 or 32) for the stages that have a choice, spilling if need be.
    /// `None` lets register pressure decide.
    pub simd: Option<u8>,
    /// Leaves the allocator so few registers that most shaders spill, to test spilling.
    pub force_spilling: bool,
    /// Optimizations to leave out.
    pub disabled: Optimizations,
    /// Fills [`Compilation::tree`].
    pub print_tree: bool,
    /// Fills [`Compilation::ssa`].
    pub print_ssa: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            front: FrontOptions::default(),
            includer: Arc::new(FileIncluder::default()),
            simd: None,
            force_spilling: false,
            disabled: Optimizations::default(),
            print_tree: false,
            print_ssa: false,
        }
    }
}

impl Options {
    /// Whether `optimization` is to run.
    pub fn enables(&self, optimization: Optimization) -> bool {
        self.front.optimize && !self.disabled.contains(optimization)
    }
}

/// An optimization that can be turned off alone, to measure it or to find a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Optimization {
    /// Pushing literal constants with the uniforms, from the program's constant data.
    ConstantPool,
}

/// A set of optimizations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Optimizations(u64);

impl Optimizations {
    /// Whether `optimization` is in the set.
    pub fn contains(self, optimization: Optimization) -> bool {
        self.0 >> optimization as u32 & 1 == 1
    }

    /// Adds `optimization`.
    pub fn insert(&mut self, optimization: Optimization) {
        self.0 |= 1 << optimization as u32;
    }
}

impl FromIterator<Optimization> for Optimizations {
    fn from_iter<I: IntoIterator<Item = Optimization>>(optimizations: I) -> Self {
        let mut set = Self::default();
        optimizations.into_iter().for_each(|optimization| set.insert(optimization));
        set
    }
}

/// The outcome of a compilation, good or bad.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Compilation {
    /// The program, unless there was an error or only a check was asked for.
    pub program: Option<Program>,
    /// Errors and warnings, in the order found.
    pub diagnostics: Vec<Diagnostic>,
    /// The names of the files that were included, each once.
    pub includes: Vec<String>,
    /// The tree IR as text, if asked for.
    pub tree: String,
    /// The optimized SSA IR as text, if asked for.
    pub ssa: String,
    /// The preprocessor's output, if only that was asked for.
    pub preprocessed: String,
}
