//! The phases from source text to unoptimized SSA.

use std::time::{Duration, Instant};

use bumpalo::Bump;

use crate::artifact::Reflection;
use crate::source::{SourceMap, Span};
use crate::tree::Context;
use crate::tree::discontinuity::Discontinuities;
use crate::{Compilation, Options, TargetEnv, Unit, glsl, link, lower, ssa, tree};

/// How far a compilation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The preprocessor's output.
    Preprocess,
    /// Each unit checked alone. None needs a `main`.
    Check,
    /// The units checked and linked.
    Link,
    /// SSA, and whatever is made of it.
    Lower,
}

/// A program that is ready for the optimizer.
pub struct Lowered {
    pub module: ssa::Module,
    pub reflection: Reflection,
    pub api: TargetEnv,
    /// What the module's spans point into.
    pub sources: SourceMap,
}

/// Times the phases of one compilation, if that was asked for.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub fn start(options: &Options) -> Self {
        Self(options.time_phases.then(Instant::now))
    }

    /// Records the time since the last lap as that of `phase`.
    pub fn lap(&mut self, phase: &'static str, phases: &mut Vec<(&'static str, Duration)>) {
        if let Some(start) = &mut self.0 {
            let now = Instant::now();
            phases.push((phase, now - std::mem::replace(start, now)));
        }
    }
}

/// Takes `units` as far as `goal`. The trees live in `arena`, which is emptied first.
pub fn run(arena: &mut Bump, units: &[Unit], options: &Options, goal: Goal) -> (Compilation, Option<Lowered>) {
    let mut could_be_vulkan = false;
    let first = attempt(arena, options, |context, compilation| {
        phases(context, units, options, goal, compilation, &mut could_be_vulkan)
    });
    let Some(fault) = first.0.first_error().filter(|_| could_be_vulkan) else { return first };
    let mut options = options.clone();
    options.front.target_env = Some(TargetEnv::Vulkan);
    let second = attempt(arena, &options, |context, compilation| {
        let warning = context.diagnostics.warning(Span::NONE, "this program is taken to be for Vulkan");
        warning.help(format!("in OpenGL, {}", fault.message));
        phases(context, units, &options, goal, compilation, &mut false)
    });
    if second.0.first_error().is_none() { second } else { first }
}

type Output = Option<(ssa::Module, Reflection, TargetEnv)>;

fn attempt(
    arena: &mut Bump,
    options: &Options,
    phases: impl FnOnce(&mut Context<'_>, &mut Compilation) -> Output,
) -> (Compilation, Option<Lowered>) {
    arena.reset();
    let mut context = Context::new(arena, &options.front);
    let mut compilation = Compilation::default();
    let lowered = phases(&mut context, &mut compilation);
    let Context { sources, diagnostics, .. } = context;
    let lowered = lowered.filter(|_| !diagnostics.has_errors());
    compilation.diagnostics = diagnostics.finish(&sources);
    let includes: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = sources.included_files().collect();
    compilation.includes = includes.into_iter().map(String::from).collect();
    (compilation, lowered.map(|(module, reflection, api)| Lowered { module, reflection, api, sources }))
}

/// Sets `could_be_vulkan` if linking fails by OpenGL's rules, and nothing said that those apply.
fn phases(
    context: &mut Context<'_>,
    units: &[Unit],
    options: &Options,
    goal: Goal,
    compilation: &mut Compilation,
    could_be_vulkan: &mut bool,
) -> Output {
    if goal == Goal::Preprocess {
        let texts = units.iter().filter_map(|unit| glsl::preprocess_only(context, &unit.source, &*options.includer));
        compilation.preprocessed = texts.collect();
        return None;
    }
    let mut stopwatch = Stopwatch::start(options);
    let compile = |unit: &Unit| glsl::compile(context, &unit.source, unit.stage, &*options.includer);
    let trees: Vec<_> = units.iter().map(compile).collect();
    stopwatch.lap("glsl", &mut compilation.phases);
    let trees: Vec<_> = trees.into_iter().collect::<Option<_>>()?;
    if goal == Goal::Check {
        trees.iter().for_each(|unit| link::check(context, unit, unit.env));
        warn_of_gradients(context, &trees);
        return None;
    }
    *could_be_vulkan = options.front.target_env.is_none() && link::could_be_vulkan(&trees);
    let program = link::link(context, trees)?;
    *could_be_vulkan = false;
    stopwatch.lap("link", &mut compilation.phases);
    if options.print_tree {
        compilation.tree = program.stages.iter().map(|unit| tree::print(context, unit)).collect::<Vec<_>>().join("\n");
    }
    if goal == Goal::Link {
        warn_of_gradients(context, &program.stages);
        return None;
    }
    let api = program.api;
    let (module, reflection) = lower::lower(context, program, options)?;
    stopwatch.lap("lower", &mut compilation.phases);
    Some((module, reflection, api))
}

/// When there is code to generate, lowering does this, and only if it finds a gradient in control flow.
fn warn_of_gradients<'a>(context: &mut Context<'a>, units: &[tree::Unit<'a>]) {
    if context.diagnostics.wants_warnings() && !context.diagnostics.has_errors() {
        for unit in units {
            Discontinuities::of(context.arena, unit, context.variable_count())
                .warn(&mut context.diagnostics, |_| false);
        }
    }
}
