//! Compiling to files, and checking.

use std::path::{Path, PathBuf};

use super::args::{CompileArgs, Emit, Link, SourceArgs};
use super::batch::Console;
use super::inputs::{self, Job};
use super::output::{self, is_standard_stream};
use super::{Error, Status, depfile, html};
use crate::{Compilation, Compiler, Options};

impl Emit {
    fn suffix(self) -> &'static str {
        match self {
            Self::Elf => "elf",
            Self::Bin => "bin",
            Self::Asm => "s",
            Self::Json => "json",
            Self::Tree => "tree",
            Self::Ssa => "ssa",
            Self::Rust => "rs",
            Self::C => "h",
            Self::Zebin => "zebin",
            Self::Preprocessed => "i",
        }
    }

    /// Whether it is for reading, and so goes to stdout unless it is given a place.
    fn is_listing(self) -> bool {
        matches!(self, Self::Asm | Self::Json | Self::Tree | Self::Ssa | Self::Preprocessed)
    }
}

impl CompileArgs {
    /// What to write for each program. `--html` alone asks for nothing else.
    fn form(&self) -> Option<Emit> {
        let has_place = self.output.is_some() || self.out_dir.is_some();
        let short = self.assembly.then_some(Emit::Asm).or(self.preprocess.then_some(Emit::Preprocessed));
        self.emit.or(short).or((self.html.is_none() || has_place).then_some(Emit::Elf))
    }

    fn wants_dependencies(&self) -> bool {
        self.depfile.enabled || self.depfile.file.is_some()
    }

    /// Where each job's output goes.
    fn destinations(&self, jobs: &[Job], form: Emit) -> Result<Vec<PathBuf>, Error> {
        let names = match (&self.output, &self.out_dir) {
            (Some(path), _) if jobs.len() == 1 || (is_standard_stream(path) && form.is_listing()) => {
                return Ok(vec![path.clone(); jobs.len()]);
            }
            (Some(_), _) => {
                let hint = "use --link to make one program of shader files, or --out-dir";
                return Err(Error::Usage(format!("-o takes one program, and there are {}; {hint}", jobs.len())));
            }
            (None, Some(directory)) => inputs::mirror(jobs, directory)?,
            (None, None) if form.is_listing() => return Ok(vec!["-".into(); jobs.len()]),
            (None, None) => {
                let here = jobs.iter().map(|job| job.name.file_name().unwrap_or_default().into());
                inputs::distinct(jobs, here.collect())?
            }
        };
        Ok(names.iter().map(|name| name.with_added_extension(form.suffix())).collect())
    }

    fn check_outputs(&self, jobs: &[Job], destinations: &[PathBuf]) -> Result<(), Error> {
        output::protect(self.output.as_deref(), jobs.iter().flat_map(|job| &job.sources))?;
        output::refuse_shader_name("-o", self.output.as_deref().filter(|_| self.form() != Some(Emit::Preprocessed)))?;
        output::refuse_shader_name("--html", self.html.as_deref())?;
        output::refuse_shader_name("-MF", self.depfile.file.as_deref())?;
        let has_no_file = self.form().is_none() || destinations.iter().any(|path| is_standard_stream(path));
        if self.wants_dependencies()
            && has_no_file
            && (self.depfile.file.is_none() || self.depfile.rule_targets.is_empty())
        {
            return Err(Error::Usage("with no output file, a dependency file needs both -MF and -MT".into()));
        }
        if !self.wants_dependencies() && (self.depfile.phony || !self.depfile.rule_targets.is_empty()) {
            return Err(Error::Usage("-MT and -MP need -MD or -MF".into()));
        }
        if self.html.is_some() && self.form() == Some(Emit::Preprocessed) {
            return Err(Error::Usage("--html needs code, and -E generates none".into()));
        }
        Ok(())
    }
}

/// What a program adds to the files that all programs share.
#[derive(Default)]
struct Shared {
    rule: String,
    page: Option<html::ProgramView>,
}

pub(super) fn compile(args: &CompileArgs) -> Result<Status, Error> {
    let form = args.form();
    let jobs = args.sources.jobs(if args.output.is_some() { Link::All } else { Link::Name })?;
    let destinations = args.destinations(&jobs, form.unwrap_or(Emit::Asm))?;
    args.check_outputs(&jobs, &destinations)?;
    let options = Options {
        compute_runtime: form == Some(Emit::Zebin),
        debug_info: args.debug_info || args.html.is_some(),
        print_tree: form == Some(Emit::Tree),
        print_ssa: form == Some(Emit::Ssa),
        ..args.sources.options.to_options()?
    };
    let tasks: Vec<_> = jobs.iter().zip(&destinations).collect();
    let (status, shared) = args.sources.batch().run(&tasks, |compiler, &(job, destination), console| {
        if jobs.len() > 1 && form.is_some_and(|form| form != Emit::Json) && is_standard_stream(destination) {
            console.say(format_args!("// {}", job.label()));
        }
        compile_one(args, &options, compiler, job, destination, console)
    })?;

    let mut console = Console::default();
    let rules: String = shared.iter().map(|shared| shared.rule.as_str()).collect();
    if let Some(path) = args.depfile.file.as_ref().filter(|_| !rules.is_empty()) {
        console.save(path, rules.as_bytes())?;
    }
    html::save(&mut console, args.html.as_deref(), shared.into_iter().filter_map(|shared| shared.page))?;
    Ok(status.max(console.flush()?))
}

fn compile_one(
    args: &CompileArgs,
    options: &Options,
    compiler: &mut Compiler,
    job: &Job,
    destination: &Path,
    console: &mut Console,
) -> Result<Shared, Error> {
    let form = args.form();
    let action = if form == Some(Emit::Preprocessed) { Compiler::preprocess } else { Compiler::compile };
    let (mut compilation, units) =
        args.sources.load_and(job, options, |units, options| action(compiler, units, options));
    job.report(&compilation, console);
    if compilation.first_error().is_some() {
        return Ok(Shared::default());
    }
    let mut shared = Shared::default();
    if let Some(program) = compilation.program.as_mut().filter(|_| args.html.is_some()) {
        shared.page = Some(html::ProgramView::new(job.label(), program, &units));
        if !args.debug_info {
            program.strip_debug_info();
        }
    }
    if args.wants_dependencies() {
        shared.rule = dependencies(args, job, destination, &compilation)?;
    }
    if let Some(form) = form {
        output::protect(args.output.as_deref(), &compilation.includes.iter().map(PathBuf::from).collect::<Vec<_>>())?;
        let name = job.name.file_name().unwrap_or_default().to_string_lossy();
        let contents = render(form, compilation, args.prefix.as_deref().unwrap_or(&name));
        console.save(destination, &contents.map_err(|why| Error::Failed(format!("{}: {why}", job.label())))?)?;
    }
    if args.depfile.enabled && args.depfile.file.is_none() {
        console.save(&destination.with_added_extension("d"), shared.rule.as_bytes())?;
    }
    Ok(shared)
}

fn render(form: Emit, compilation: Compilation, prefix: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    Ok(match form {
        Emit::Preprocessed => compilation.preprocessed.into(),
        Emit::Tree => compilation.tree.into(),
        Emit::Ssa => compilation.ssa.into(),
        Emit::Elf => compilation.into_program()?.to_elf(),
        Emit::Bin => compilation.into_program()?.code_image(),
        Emit::Asm => compilation.into_program()?.to_string().into(),
        Emit::Json => compilation.into_program()?.to_json().into(),
        Emit::Rust => compilation.into_program()?.to_rust().into(),
        Emit::C => compilation.into_program()?.to_c(prefix).into(),
        Emit::Zebin => compilation.into_program()?.to_zebin()?,
    })
}

fn dependencies(args: &CompileArgs, job: &Job, destination: &Path, compilation: &Compilation) -> Result<String, Error> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let sources: Vec<_> = job.sources.iter().filter(|path| !is_standard_stream(path)).map(|path| text(path)).collect();
    let targets =
        if args.depfile.rule_targets.is_empty() { &vec![text(destination)] } else { &args.depfile.rule_targets };
    depfile::rule(targets, &sources, &compilation.includes, args.depfile.phony)
}

pub(super) fn check(args: &SourceArgs) -> Result<Status, Error> {
    let jobs = args.jobs(if args.link.is_some() && args.files.iter().any(|path| path.is_dir()) {
        Link::Name
    } else {
        Link::All
    })?;
    let options = args.options.to_options()?;
    let action = if args.link.is_some() { Compiler::check_linked } else { Compiler::check };
    let (status, _) = args.batch().run(&jobs, |compiler, job, console| {
        job.report(&args.load_and(job, &options, |units, options| action(compiler, units, options)).0, console);
        Ok(())
    })?;
    Ok(status)
}
