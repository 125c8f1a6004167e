//! Compiles shaders from a Cargo build script.
//!
//! ```no_run
//! // build.rs
//! glisa::build::compile(["shaders/blur.comp"]);
//! ```
//!
//! ```text
//! // src/lib.rs
//! mod blur { include!(concat!(env!("OUT_DIR"), "/blur.comp.rs")); }
//! ```
//!
//! Each program becomes `NAME.rs` ([`Program::to_rust`]) and `NAME.elf` in `OUT_DIR`. Cargo reruns the script when
//! a source or an include changes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, process};

use crate::{Compiler, Diagnostic, Errors, FileIncluder, Options, Program, Severity, Target, Unit};

/// Compiles each file as its own program, with the default options. A failure ends the build script.
pub fn compile(files: impl IntoIterator<Item = impl AsRef<Path>>) {
    files.into_iter().fold(Build::new(), Build::file).compile();
}

/// Programs to compile, and how.
#[derive(Clone, Default)]
#[must_use]
pub struct Build {
    options: Options,
    include_dirs: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
    programs: Vec<(String, Vec<PathBuf>)>,
}

impl Build {
    /// No programs, and the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// No programs, and these options.
    pub fn with_options(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Adds a program of one file. Its name is the file's, such as `blur.comp`.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        self.program(path.file_name().unwrap_or_default().to_string_lossy(), [path])
    }

    /// Adds a program that is linked from several files.
    pub fn program(mut self, name: impl Into<String>, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.programs.push((name.into(), files.into_iter().map(|file| file.as_ref().into()).collect()));
        self
    }

    /// Compiles every program for this GPU.
    pub fn target(mut self, target: Target) -> Self {
        self.options.target = target;
        self
    }

    /// Defines a macro in every program.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options = self.options.define(name, value);
        self
    }

    /// Adds a directory to search for includes. The directories take the place of [`Options::includer`].
    pub fn include_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(directory.into());
        self
    }

    /// Writes to `directory`, not to `OUT_DIR`.
    pub fn out_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(directory.into());
        self
    }

    /// Compiles every program. After a failure it prints the errors and ends the build script.
    pub fn compile(self) {
        if let Err(errors) = self.try_compile() {
            eprintln!("{errors}");
            process::exit(1);
        }
    }

    /// Compiles every program, and returns them in order, or the errors of all that failed.
    pub fn try_compile(mut self) -> Result<Vec<Program>, Errors> {
        let out_dir = self.out_dir.take().or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let out_dir =
            out_dir.ok_or(Diagnostic::error("`OUT_DIR` is not set; outside a build script, call `out_dir`"))?;
        let mut names = HashSet::new();
        if let Some((name, _)) = self.programs.iter().find(|(name, _)| !names.insert(name)) {
            return Err(Diagnostic::error(format!("two programs are called `{name}`; name them with `program`")).into());
        }
        if !self.include_dirs.is_empty() {
            self.options.includer = Arc::new(FileIncluder { search_path: self.include_dirs });
        }
        Compiler::scope(|compiler| {
            let (mut programs, mut errors) = (Vec::new(), Vec::new());
            for (name, files) in &self.programs {
                match build(compiler, files, &self.options).and_then(|program| save(program, &out_dir, name)) {
                    Ok(program) => programs.push(program),
                    Err(Errors(diagnostics)) => errors.extend(diagnostics),
                }
            }
            if errors.is_empty() { Ok(programs) } else { Err(Errors(errors)) }
        })
    }
}

fn build(compiler: &mut Compiler, files: &[PathBuf], options: &Options) -> Result<Program, Errors> {
    files.iter().for_each(|file| tell_cargo("rerun-if-changed", &file.to_string_lossy()));
    let units = files.iter().map(Unit::read).collect::<Result<Vec<_>, _>>()?;
    let compilation = compiler.compile(&units, options);
    compilation.includes.iter().for_each(|include| tell_cargo("rerun-if-changed", include));
    // After a failure the warnings are shown among the errors.
    if compilation.program.is_some() {
        let warnings = compilation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning);
        warnings.for_each(|warning| tell_cargo("warning", &warning.to_string()));
    }
    compilation.into_program()
}

/// Cargo reads a line at a time, so no line of `value` may stand alone.
fn tell_cargo(key: &str, value: &str) {
    value.lines().for_each(|line| println!("cargo::{key}={line}"));
}

fn save(program: Program, directory: &Path, name: &str) -> Result<Program, Errors> {
    for (suffix, contents) in [("rs", program.to_rust().into_bytes()), ("elf", program.to_elf())] {
        let path = directory.join(format!("{name}.{suffix}"));
        let written = fs::create_dir_all(path.parent().unwrap_or(directory)).and_then(|()| fs::write(&path, contents));
        written.map_err(|why| Diagnostic::error(format!("cannot write `{}`: {why}", path.display())))?;
    }
    Ok(program)
}
