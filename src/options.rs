//! What goes into a compilation, and what comes out.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

use crate::{Diagnostic, FileIncluder, FrontOptions, Includer, Program, Severity, Source, Stage, Target};

/// One compilation unit. A stage may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The stage, or `None` to take it from `#pragma shader_stage`.
    pub stage: Option<Stage>,
    /// The text.
    pub source: Source,
}

impl Unit {
    /// A unit from text in memory. `name` appears in messages, and relative includes start from it.
    pub fn new(stage: Stage, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self { stage: Some(stage), source: Source::new(name, text) }
    }

    /// Reads a file, and takes the stage from its [suffix](Stage::from_path).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Errors> {
        let path = path.as_ref();
        let unreadable = |why| Diagnostic::error(format!("cannot read `{}`: {why}", path.display()));
        let bytes = fs::File::open(path).and_then(read_source).map_err(unreadable)?;
        Ok(Self { stage: Stage::from_path(path), source: Source::new(path.to_string_lossy(), bytes) })
    }
}

/// Reads a file to its end, or to the limit on the size of source.
fn read_source(file: fs::File) -> std::io::Result<Vec<u8>> {
    use std::io::Read;
    const LIMIT: u64 = crate::limits::SOURCE_BYTES as u64;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(LIMIT) as usize + 1);
    match file.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 {
        ..=LIMIT => Ok(bytes),
        _ => Err(std::io::Error::other(format!("it is past the limit of {LIMIT} bytes of source"))),
    }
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
    /// Keeps to what Intel's compute runtime can deliver, as [`Program::to_zebin`] needs: nothing is pushed but
    /// the default uniforms, and a thread's own block holds only local ids.
    pub compute_runtime: bool,
    /// Records each instruction's source line and live registers, and where pressure peaks. The code is the same.
    pub debug_info: bool,
    /// Fills [`Compilation::phases`].
    pub time_phases: bool,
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
            compute_runtime: false,
            debug_info: false,
            time_phases: false,
            print_tree: false,
            print_ssa: false,
        }
    }
}

impl Options {
    /// Adds a macro, as `-D name=value` does.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.front.macros.push(crate::MacroOption::Define { name: name.into(), value: value.into() });
        self
    }

    pub(crate) fn verify(&self) -> Result<(), Diagnostic> {
        if let Some(size @ (0 | 33..)) = self.front.patch_vertices {
            return Err(Diagnostic::error(format!("a patch has from 1 to 32 vertices, not {size}")));
        }
        if let count @ (0 | 9..) = self.front.draw_buffers {
            return Err(Diagnostic::error(format!("there are from 1 to 8 draw buffers, not {count}")));
        }
        match self.simd {
            None | Some(8 | 16 | 32) => Ok(()),
            Some(other) => Err(Diagnostic::error(format!("the SIMD width must be 8, 16 or 32, not {other}"))),
        }
    }

    /// Whether `optimization` is to run.
    pub fn enables(&self, optimization: Optimization) -> bool {
        self.front.optimize && !self.disabled.contains(optimization)
    }
}

/// An optimization that can be turned off alone, to measure it or to find a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Optimization {
    /// Multiplying a chain of matrices from the end that has a vector.
    MatrixChains,
    /// Running a short varying branch or loop for all pixels, so that a gradient in it is well defined.
    GradientFlattening,
    /// Algebraic rewrite rules.
    Rules,
    /// What rules may know of a float's sign, size and wholeness.
    FloatClasses,
    /// What rules may know of an integer's range and alignment, and of the bits that are read.
    IntegerFacts,
    /// Running both arms of a short `if`, and selecting the result.
    IfConversion,
    /// Reordering sums and products.
    Reassociation,
    /// Loading or storing neighbouring words with one message.
    AccessMerging,
    /// Passing constants, uniforms and duplicates from the vertex shader straight to the fragment shader.
    VaryingPropagation,
    /// Moving linear arithmetic on varyings from the fragment shader to the stage before it.
    VaryingArithmetic,
    /// Letting the varyings of one class share slots.
    VaryingPacking,
    /// Computing uniform values once for the thread, in packed registers.
    Scalars,
    /// Reordering instructions to hide latency.
    Scheduling,
    /// Computing a cheap value again where it is needed, if holding it would cost a width or a spill.
    Recomputation,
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
    /// The name and time of each phase, if asked for. A phase that runs once for each kernel appears that often.
    pub phases: Vec<(&'static str, Duration)>,
}

impl Compilation {
    pub(crate) fn failed(error: Diagnostic) -> Self {
        Self { diagnostics: vec![error], ..Self::default() }
    }

    /// The first error, if there was one.
    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The program, or the diagnostics that say why there is none. With a program, warnings are dropped.
    pub fn into_program(self) -> Result<Program, Errors> {
        self.program.ok_or(Errors(self.diagnostics))
    }
}

/// Why there is no program. Both `Display` and `Debug` show the messages as the command line does, so `unwrap`
/// and `?` in `main` read well.
#[derive(Clone, PartialEq, Eq)]
pub struct Errors(pub Vec<Diagnostic>);

impl From<Diagnostic> for Errors {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Errors {}
