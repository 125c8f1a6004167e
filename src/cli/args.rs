//! The command line's grammar. Its documentation comments are the help text and the man page.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueEnum, ValueHint};
use indexmap::IndexSet;
use strum::VariantNames;

use super::stats::{Budget, Tolerance};
use super::{Error, targets};
use crate::{
    FileIncluder, FrontOptions, MacroOption, Optimization, Options, Stage, Target, TargetEnv, Version, Warnings,
};

const AFTER_HELP: &str = "\
Options may also be read from a file, as @FILE. As in glslc, -std, -fshader-stage, -pedantic, -Werror,
-MD, -MF, -MT and -MP take one dash as well as two.

Exit status: 0 on success, 1 for a bad shader, kernel or test, 2 for bad usage, 3 for a budget that is passed.";

/// An optimizing compiler from GLSL to Intel GPU machine code
#[derive(Parser)]
#[command(name = "glisa", version, after_help = AFTER_HELP, args_override_self = true, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compile: CompileArgs,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Check shaders without generating code; with --link, check the links too
    Check(SourceArgs),
    /// Show what each kernel costs, and hold it to a baseline or a budget
    Stats(StatsArgs),
    /// Compare each program with the golden file beside it
    Snapshot(SnapshotArgs),
    /// Run .shader_test files on the simulator
    Run(RunArgs),
    /// Print compiled programs or raw kernels as assembly
    Disasm(KernelArgs),
    /// Assemble one kernel, in the syntax of Intel's iga64
    Asm(AsmArgs),
    /// Check compiled programs or raw kernels against the hardware's rules
    Validate(KernelArgs),
    /// List the GPUs that --target takes
    Targets,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write a page for each command to this directory
        #[arg(long, value_name = "DIR")]
        out_dir: Option<PathBuf>,
    },
}

/// The forms of a compiled program.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Emit {
    /// Kernels, launch state and reflection
    Elf,
    /// The instructions alone
    Bin,
    /// Assembly, with the rest in comments
    Asm,
    /// Launch state and reflection
    Json,
    /// The tree IR
    Tree,
    /// The optimized SSA IR
    Ssa,
    /// Constants for a no_std loader
    Rust,
    /// A header for a freestanding loader
    C,
    /// A compute kernel for Intel's Level Zero and OpenCL runtime
    Zebin,
    /// The preprocessor's output
    Preprocessed,
}

#[derive(Args)]
pub(super) struct CompileArgs {
    /// Write the one output here, or to stdout if FILE is -
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// Write the outputs here, mirroring the inputs' paths below their common directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    /// What to write [default: elf]
    #[arg(long, value_name = "FORM", group = "form")]
    pub emit: Option<Emit>,
    /// Write assembly, like --emit asm
    #[arg(short = 'S', group = "form")]
    pub assembly: bool,
    /// Only preprocess
    #[arg(short = 'E', group = "form")]
    pub preprocess: bool,
    /// Record each instruction's source line and live registers
    #[arg(short = 'g')]
    pub debug_info: bool,
    /// Write a page with source, assembly, register pressure and cost per line
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Start the names in a C header with this [default: the program's name]
    #[arg(long, value_name = "NAME")]
    pub prefix: Option<String>,
    /// Accepted for glslc's sake
    #[arg(short = 'c', hide = true)]
    pub _compile_only: bool,
    #[command(flatten)]
    pub depfile: DepfileArgs,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Dependency files")]
pub(super) struct DepfileArgs {
    /// Write each output's dependencies to OUTPUT.d, for Make or Ninja
    #[arg(long = "MD")]
    pub enabled: bool,
    /// Write all dependencies to this file
    #[arg(long = "MF", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Name this as the rule's target
    #[arg(long = "MT", value_name = "TARGET")]
    pub rule_targets: Vec<String>,
    /// Add an empty rule for each include, so that deleting one is no error
    #[arg(long = "MP")]
    pub phony: bool,
}

/// Which files make one program.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Link {
    /// `all` with -o, and in a check of files; otherwise `name`
    Auto,
    /// Files that differ only in their stage suffix; a compute shader stands alone
    Name,
    /// All shader files
    All,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum MessageFormat {
    #[default]
    Human,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub(super) struct SourceArgs {
    /// Shaders, .shader_test programs, directories of them, or - for stdin
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// Link several files into one program
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "auto")]
    pub link: Option<Link>,
    /// The stage of every shader file, whatever its suffix
    #[arg(long = "fshader-stage", visible_alias = "stage", value_name = "STAGE", value_parser = parse_stage)]
    pub stage: Option<Stage>,
    /// How errors and warnings are written to stderr
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub options: OptionArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Compilation")]
pub(super) struct OptionArgs {
    /// The GPU: a name from `glisa targets`, or a PCI id; `stats` takes several, as in tgl,dg2,bmg
    #[arg(long = "target", value_name = "GPU", value_delimiter = ',', action = ArgAction::Set)]
    #[arg(default_values_t = [Target::default()], value_parser = targets::parse)]
    targets: Vec<Target>,
    /// Use this width in the stages that have a choice, spilling if need be
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["8", "16", "32"]).try_map(|n| n.parse::<u8>()))]
    simd: Option<u8>,
    #[command(flatten)]
    macros: MacroArgs,
    /// Search this directory for includes
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    include_dirs: Vec<PathBuf>,
    /// Override #version, as in 450 or 310es
    #[arg(long = "std", value_name = "VERSION")]
    forced_version: Option<Version>,
    /// The version of a shader with no #version [default: 110]
    #[arg(long, value_name = "VERSION")]
    default_version: Option<Version>,
    /// opengl or vulkan [default: vulkan for a shader that needs it]
    #[arg(long, value_name = "API", value_parser = parse_api)]
    target_env: Option<TargetEnv>,
    /// Set a specialization constant
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = parse_specialization)]
    spec_constants: Vec<(u32, String)>,
    /// Vertices in each patch that is drawn [default: as many as the control shader gives out, or 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32), hide_short_help = true)]
    patch_vertices: Option<u8>,
    /// Clip gl_ClipVertex against these user clip planes
    #[arg(long, value_name = "PLANE", value_delimiter = ',', hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..8))]
    clip_planes: Vec<u8>,
    /// Write gl_FragColor to this many render targets
    #[arg(long, value_name = "N", default_value_t = 1, hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=8))]
    draw_buffers: u8,
    /// Link by OpenGL's rules for separable programs
    #[arg(long, hide_short_help = true)]
    separable: bool,
    /// -O0 turns optimization off; every other level is the default
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s"], hide_possible_values = true)]
    level: Option<String>,
    /// Unroll no loop of more than N iterations
    #[arg(long, value_name = "N")]
    max_unroll: Option<u32>,
    /// Treat every computation as `precise`
    #[arg(long)]
    exact: bool,
    /// Leave an optimization out
    #[arg(long, value_name = "OPTIMIZATION", value_delimiter = ',', hide_short_help = true)]
    #[arg(value_parser = PossibleValuesParser::new(Optimization::VARIANTS).try_map(|name| name.parse::<Optimization>()))]
    disable: Vec<Optimization>,
    /// Leave so few registers that most shaders spill, to test spilling
    #[arg(long, hide_short_help = true)]
    force_spilling: bool,
    /// Show no warnings
    #[arg(short = 'w')]
    no_warnings: bool,
    /// Make warnings errors
    #[arg(long = "Werror")]
    deny_warnings: bool,
    /// Refuse what the specification forbids but drivers accept
    #[arg(long)]
    pedantic: bool,
    /// Work on N programs at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl OptionArgs {
    /// The options for the one target.
    pub fn to_options(&self) -> Result<Options, Error> {
        let [options] = self
            .for_each_target()
            .try_into()
            .map_err(|_| Error::Usage("this command takes one --target; only `glisa stats` takes several".into()))?;
        Ok(options)
    }

    /// The options for each target, once however many of its names are given.
    pub fn for_each_target(&self) -> Vec<Options> {
        IndexSet::<&Target>::from_iter(&self.targets).into_iter().map(|&target| self.for_target(target)).collect()
    }

    fn for_target(&self, target: Target) -> Options {
        let defaults = FrontOptions::default();
        let warnings = match (self.no_warnings, self.deny_warnings) {
            (true, _) => Warnings::Ignore,
            (false, true) => Warnings::Deny,
            (false, false) => Warnings::Report,
        };
        Options {
            target,
            front: FrontOptions {
                macros: self.macros.0.clone(),
                forced_version: self.forced_version,
                default_version: self.default_version.unwrap_or(defaults.default_version),
                target_env: self.target_env,
                pedantic: self.pedantic,
                warnings,
                spec_constants: self.spec_constants.clone(),
                max_unroll: self.max_unroll,
                optimize: self.level.as_deref() != Some("0"),
                exact: self.exact,
                separable: self.separable,
                patch_vertices: self.patch_vertices,
                clip_planes: self.clip_planes.iter().fold(0, |mask, plane| mask | 1 << plane),
                draw_buffers: self.draw_buffers,
            },
            includer: Arc::new(FileIncluder { search_path: self.include_dirs.clone() }),
            simd: self.simd,
            force_spilling: self.force_spilling,
            disabled: self.disable.iter().copied().collect(),
            ..Options::default()
        }
    }
}

/// `-D` and `-U` in the order given, which a derived parser would lose.
struct MacroArgs(Vec<MacroOption>);

impl Args for MacroArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let define = |text: &str| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            Ok::<_, String>(MacroOption::Define { name: name.into(), value: value.into() })
        };
        let undefine = |name: &str| Ok::<_, String>(MacroOption::Undefine(name.into()));
        let option = |id, short| Arg::new(id).short(short).action(ArgAction::Append);
        command
            .arg(
                option("define", 'D')
                    .value_name("NAME[=VALUE]")
                    .value_parser(define)
                    .help("Define a macro, as 1 by default"),
            )
            .arg(option("undefine", 'U').value_name("NAME").value_parser(undefine).help("Undefine a macro"))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MacroArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |id| matches.indices_of(id).into_iter().flatten().zip(matches.get_many(id).into_iter().flatten());
        let mut macros: Vec<(usize, &MacroOption)> = placed("define").chain(placed("undefine")).collect();
        macros.sort_by_key(|&(place, _)| place);
        Ok(Self(macros.into_iter().map(|(_, option)| option.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|more| self.0.extend(more.0))
    }
}

fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    Stage::from_name(name).ok_or("the stages are vert, tesc, tese, geom, frag and comp")
}

/// glslc's spellings carry a version, such as `vulkan1.3`, which changes nothing here.
fn parse_api(name: &str) -> Result<TargetEnv, &'static str> {
    let name = name.trim_end_matches("_compat").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    name.parse().map_err(|_| "the APIs are opengl and vulkan")
}

fn parse_specialization(text: &str) -> Result<(u32, String), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.into())));
    parsed.ok_or("expected a constant_id and a value, as in 3=1.5")
}

#[derive(Args)]
pub(super) struct StatsArgs {
    /// Print a line of JSON for each program; saved, it is a baseline
    #[arg(long)]
    pub json: bool,
    /// Write each kernel's instructions to a file in this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub keep: Option<PathBuf>,
    /// Compare with the saved output of --json
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Exit with 3 if a kernel passes a limit, as in cycles=900, fragment.spills=0 or simd=16 (a least width)
    #[arg(long, value_name = "[STAGE.]FIGURE=LIMIT", value_delimiter = ',')]
    pub budget: Vec<Budget>,
    /// Exit with 3 if a kernel is this much worse than in the baseline, or a stage has lost its widest kernel
    #[arg(long, value_name = "[FIGURE=]PERCENT", value_delimiter = ',', requires = "baseline")]
    pub max_regression: Vec<Tolerance>,
    /// Write a page with source, assembly, register pressure and cost per line
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
pub(super) struct SnapshotArgs {
    /// Write the golden files that are missing or different
    #[arg(long)]
    pub update: bool,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
pub(super) struct RunArgs {
    /// .shader_test files, or directories of them
    #[arg(required = true, value_name = "TEST", value_hint = ValueHint::AnyPath)]
    pub tests: Vec<PathBuf>,
    /// Save the picture that the one test leaves
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Show the first thread of each kernel, instruction by instruction
    #[arg(long)]
    pub trace: bool,
    /// Count the modelled cycles that each kernel executes, for each invocation
    #[arg(long)]
    pub cycles: bool,
    /// Vary how threads are packed and ordered
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Move the results of `math` within their documented bounds
    #[arg(long)]
    pub perturb_math: bool,
    /// Do not seek out the timings and masks that expose faults
    #[arg(long)]
    pub lenient: bool,
    #[command(flatten)]
    pub options: OptionArgs,
}

#[derive(Args)]
pub(super) struct KernelArgs {
    /// Compiled programs, or raw kernels
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The GPU that raw kernels are for
    #[arg(long, value_name = "GPU", default_value_t, value_parser = targets::parse)]
    pub target: Target,
}

#[derive(Args)]
pub(super) struct AsmArgs {
    /// Assembly, or - for stdin
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// Write the raw kernel here, or to stdout if FILE is - [default: the input's name, with .bin]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The GPU to assemble for
    #[arg(long, value_name = "GPU", default_value_t, value_parser = targets::parse)]
    pub target: Target,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_grammar_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn macros_keep_their_order() {
        let cli = Cli::parse_from(["glisa", "-DA", "-UA", "a.frag", "-D", "B=x=y"]);
        let define = |name: &str, value: &str| MacroOption::Define { name: name.into(), value: value.into() };
        assert_eq!(
            cli.compile.sources.options.macros.0,
            [define("A", "1"), MacroOption::Undefine("A".into()), define("B", "x=y")]
        );
    }
}
