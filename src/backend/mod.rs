//! The Intel back end: from optimized SSA to machine code.
//!
//! [`select`] makes [machine IR](mir) once for a stage, as far as its widths allow, and [`kernel`] takes that
//! through scheduling, allocation and emission for each width. This file finds the widest kernels that fit.

mod allocate;
mod check;
mod coalesce;
mod dependences;
mod emit;
mod flags;
mod groups;
mod intervals;
mod kernel;
mod lifetimes;
mod mir;
mod payload;
mod recompute;
mod reorder;
mod report;
mod scalars;
mod schedule;
mod select;
mod spill;
mod widths;

pub use kernel::Builder;

use self::kernel::Built;
use self::mir::Simd;
use self::payload::Payload;
use self::select::{Context, Selection};
use self::widths::Widths;
use crate::artifact::{Kernel, PressurePeak, Reflection, Resources, Shader};
use crate::interface::{Placed, Pushed, Refusal, Slots, Tables};
use crate::ssa::{Kind, Output};
use crate::{Optimization, Stage};

/// The most registers that are pushed to a stage that would otherwise spill.
const THRIFTY_PUSH: u32 = 24;

/// How far a stage is compiled for few registers, at the cost of speed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thrift {
    /// Not at all, so it must fit without spilling.
    None,
    /// Less is pushed, loops keep their varying invariants, and every uniform value is a scalar.
    Some,
    /// There are no scalars and booleans are words, so that all of them can be spilled.
    Utmost,
}

/// Compiles one stage.
pub fn compile(
    stage: &Placed,
    slots: &mut Slots,
    reflection: &Reflection,
    builder: &mut Builder<'_>,
) -> Result<Shader, Refusal> {
    slots.buffers.begin_stage(stage);
    if !builder.options.force_spilling
        && let Some(shader) = attempt(stage, Thrift::None, slots, reflection, builder)?
    {
        return Ok(shader);
    }
    let stage = stage.without_lifting();
    for thrift in [Thrift::Some, Thrift::Utmost] {
        if let Some(shader) = attempt(&stage, thrift, slots, reflection, builder)? {
            return Ok(shader);
        }
    }
    Err(Refusal::new("the shader needs more registers than can be spilled"))
}

fn attempt(
    stage: &Placed,
    thrift: Thrift,
    slots: &mut Slots,
    reflection: &Reflection,
    builder: &mut Builder<'_>,
) -> Result<Option<Shader>, Refusal> {
    let options = builder.options;
    let payload = Payload::of(stage, slots, options)?;
    let widths = Widths::of(stage, &payload, options)?;
    let room = payload.push_room().min(if thrift == Thrift::None || options.compute_runtime {
        u32::MAX
    } else {
        THRIFTY_PUSH
    });
    let pushed = Pushed::choose(stage, &slots.buffers, room, options);
    let context = Context {
        target: options.target,
        stage,
        thrift,
        has_scalars: options.enables(Optimization::Scalars),
        slots,
        payload,
        pushed,
        tables: Tables::new(reflection, render_targets(stage)),
    };
    let mut stage = StageCompiler { context, builder, selected: None, too_wide: None };
    let Some(kernels) = stage.kernels(widths)? else { return Ok(None) };

    let StageCompiler { context: Context { payload, pushed, tables, .. }, too_wide, .. } = stage;
    let scratch_bytes = kernels.iter().map(|(_, built)| built.scratch_bytes).max().unwrap_or(0);
    let limit = options.target.hardware().max_scratch_bytes;
    if scratch_bytes > limit {
        return Err(Refusal::new(format!(
            "the shader's arrays need more than the limit of {limit} bytes for each thread"
        )));
    }
    Ok(Some(Shader {
        launch: payload.launch(kernels[0].0),
        kernels: kernels.into_iter().map(|(_, built)| built.kernel).collect(),
        per_thread_scratch_space: if scratch_bytes == 0 { 0 } else { scratch_bytes.next_power_of_two().max(1024) },
        resources: Resources {
            binding_table: tables.surfaces,
            sampler_table: tables.samplers,
            push_ranges: pushed.finish(&mut slots.buffers),
        },
        pressure_peak: too_wide,
    }))
}

/// A wider thread hides latency. One that has little, and little work, is bound by the writing of pixels instead.
fn may_gain_by_widening(kernel: &Kernel) -> bool {
    kernel.statistics.instructions >= if kernel.statistics.sends > 1 { 16 } else { 48 }
}

/// The entries that a stage's binding table starts with. A fragment shader writes to one at least.
fn render_targets(stage: &Placed) -> u32 {
    let targets = stage.kinds().filter_map(|(_, kind)| match kind {
        Kind::Output(Output::Colour { target, .. }) => Some(u32::from(target) + 1),
        _ => None,
    });
    if stage.function.stage == Stage::Fragment { targets.max().unwrap_or(1) } else { 0 }
}

struct StageCompiler<'a, 'b, 'c> {
    context: Context<'a>,
    builder: &'b mut Builder<'c>,
    /// The latest selection, which may serve the next width too.
    selected: Option<Selection>,
    /// Why the narrowest width that has failed to fit did so, if debug information is wanted.
    too_wide: Option<PressurePeak>,
}

impl StageCompiler<'_, '_, '_> {
    /// The kernels, from narrow to wide.
    fn kernels(&mut self, widths: Widths) -> Result<Option<Vec<(Simd, Built)>>, Refusal> {
        let Some(first) = self.widest(widths.least, widths.preferred)? else { return Ok(None) };
        let x32 = Simd::new(32, self.context.target);
        let second = match widths.second_32 {
            Some(Spills::Allowed) => match self.widest(x32, x32)? {
                None => return Ok(None),
                second => second,
            },
            Some(Spills::Forbidden) if first.0.lanes() == 16 && may_gain_by_widening(&first.1.kernel) => {
                self.build(x32, Spills::Forbidden)?
            }
            _ => None,
        };
        Ok(Some([first].into_iter().chain(second).collect()))
    }

    /// The widest kernel that fits in the registers, or else the narrowest, if it may spill.
    fn widest(&mut self, least: Simd, most: Simd) -> Result<Option<(Simd, Built)>, Refusal> {
        let (may_spill, must_spill) = (self.context.thrift > Thrift::None, self.builder.options.force_spilling);
        let most = if may_spill { least } else { most };
        for simd in Simd::all(self.context.target).rev().filter(|simd| (least..=most).contains(simd) && !must_spill) {
            if let Some(kernel) = self.build(simd, Spills::Avoided)? {
                return Ok(Some(kernel));
            }
        }
        if may_spill { self.build(least, Spills::Allowed) } else { Ok(None) }
    }

    fn build(&mut self, simd: Simd, spills: Spills) -> Result<Option<(Simd, Built)>, Refusal> {
        let mut selection = match self.selected.take().filter(|selection| selection.serves(simd)) {
            Some(selection) => selection,
            None => select::select(&mut self.context, simd)?,
        };
        self.context.pushed.freeze();
        self.context.payload.push_units = self.context.pushed.units();
        self.builder.lap("select");
        let built = match spills {
            Spills::Forbidden => self.builder.without_spills(&mut selection, &self.context.payload, simd),
            Spills::Avoided => self.builder.avoiding_spills(&mut selection, &self.context.payload, simd),
            Spills::Allowed => self.builder.with_spills(&mut selection, &self.context.payload, simd),
        };
        let is_narrowest = self.too_wide.as_ref().is_none_or(|peak| simd.lanes() < peak.simd);
        if built.is_none() && is_narrowest && self.builder.options.debug_info {
            self.too_wide = Some(self.builder.pressure_peak(&selection, simd));
        }
        self.selected = Some(selection);
        Ok(built.map(|built| (simd, built)))
    }
}

/// What becomes of a kernel that does not fit in the registers.
#[derive(Clone, Copy)]
pub enum Spills {
    /// It is given up.
    Forbidden,
    /// Some values are computed twice, and if that is not enough it is given up.
    Avoided,
    /// Values go to memory.
    Allowed,
}
