//! The phases of compilation, in order.

use std::fmt::Write;

use bumpalo::Bump;

pub(crate) use crate::front::Goal;
use crate::front::{self, Lowered, Stopwatch};
use crate::interface::{self, Refusal, Slots};
use crate::{Compilation, Diagnostic, Options, Program, Unit, backend};

/// Memory that one thread reuses from program to program.
#[derive(Default)]
pub(crate) struct Scratch {
    trees: Bump,
}

/// Takes `units` as far as `goal`.
pub(crate) fn run(scratch: &mut Scratch, units: &[Unit], options: &Options, goal: Goal) -> Compilation {
    let (mut compilation, lowered) = front::run(&mut scratch.trees, units, options, goal);
    let Some(mut lowered) = lowered else { return compilation };
    match generate(&mut lowered, options, &mut compilation) {
        Ok(program) => compilation.program = Some(program),
        Err(Refusal { span, message }) => {
            compilation
                .diagnostics
                .push(Diagnostic { location: lowered.sources.location(span), ..Diagnostic::error(message) });
        }
    }
    compilation
}

fn generate(lowered: &mut Lowered, options: &Options, compilation: &mut Compilation) -> Result<Program, Refusal> {
    let Lowered { module, reflection, api, sources } = lowered;
    let mut builder =
        backend::Builder { options, sources, stopwatch: Stopwatch::start(options), phases: &mut compilation.phases };
    let stages = interface::optimize(module, options);
    builder.lap("optimize");
    for stage in stages.iter().filter(|_| options.print_ssa) {
        _ = write!(compilation.ssa, "{}", stage.function);
    }
    let mut slots = Slots::assign(module, &stages, reflection, options)?;
    let shaders = stages
        .iter()
        .map(|stage| backend::compile(stage, &mut slots, reflection, &mut builder))
        .collect::<Result<_, _>>()?;
    let (constant_data, reflection) = (slots.buffers.constant_data, std::mem::take(reflection));
    Ok(Program { target: options.target, api: *api, shaders, constant_data, reflection })
}
