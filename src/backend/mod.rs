//! The Intel back end: from optimized SSA to machine code.
//!
//! [`select`] makes [machine IR](mir) once for a stage, as far as its widths allow, and [`kernel`] takes that
//! through scheduling, allocation and emission for each width. This file chooses the widths.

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
mod reorder;
mod report;
mod scalars;
mod schedule;
mod select;
mod spill;

pub use kernel::Builder;

use self::kernel::Built;
use self::mir::Simd;
use self::payload::Payload;
use self::select::{Context, Selection};
use crate::artifact::{PressurePeak, Reflection, Resources, Shader};
use crate::interface::{Placed, Pushed, Refusal, Slots, Tables};
use crate::ssa::{Kind, Memory, Output};
use crate::{Optimization, Options, Stage};

/// Compiles one stage.
pub fn compile(
    stage: &Placed,
    slots: &mut Slots,
    reflection: &Reflection,
    builder: &mut Builder<'_>,
) -> Result<Shader, Refusal> {
    let options = builder.options;
    slots.buffers.begin_stage(stage);
    let payload = Payload::of(stage, slots, !options.compute_runtime)?;
    let widths = Widths::of(stage, &payload, options)?;
    let pushed = Pushed::choose(stage, &slots.buffers, payload.push_room(), options);
    let context = Context { stage, slots, payload, pushed, tables: Tables::new(reflection, render_targets(stage)) };
    let mut stage = StageCompiler { context, builder, selected: None, too_wide: None };
    let kernels = stage.kernels(widths)?;

    let StageCompiler { context: Context { payload, pushed, tables, .. }, too_wide, .. } = stage;
    let scratch_bytes = kernels.iter().map(|(_, built)| built.scratch_bytes).max().unwrap_or(0);
    let limit = options.target.hardware().max_scratch_bytes;
    if scratch_bytes > limit {
        return Err(Refusal::new(format!(
            "the shader's arrays need more than the limit of {limit} bytes for each thread"
        )));
    }
    Ok(Shader {
        launch: payload.launch(kernels[0].0),
        kernels: kernels.into_iter().map(|(_, built)| built.kernel).collect(),
        per_thread_scratch_space: if scratch_bytes == 0 { 0 } else { scratch_bytes.next_power_of_two().max(1024) },
        resources: Resources {
            binding_table: tables.surfaces,
            sampler_table: tables.samplers,
            push_ranges: pushed.finish(&mut slots.buffers),
        },
        pressure_peak: too_wide,
    })
}

/// The entries that a stage's binding table starts with. A fragment shader writes to one at least.
fn render_targets(stage: &Placed) -> u32 {
    let targets = stage.kinds().filter_map(|(_, kind)| match kind {
        Kind::Output(Output::Colour { target, .. }) => Some(u32::from(target) + 1),
        _ => None,
    });
    if stage.function.stage == Stage::Fragment { targets.max().unwrap_or(1) } else { 0 }
}

/// The widths at which a stage may run.
#[derive(Clone, Copy)]
struct Widths {
    /// The narrowest, and so the one that spills if any must.
    least: Simd,
    /// The one to try first.
    preferred: Simd,
    /// Whether there is to be a second kernel at SIMD32, which a fragment shader cannot have alone.
    second_32: Option<Spills>,
}

impl Widths {
    fn of(stage: &Placed, payload: &Payload, options: &Options) -> Result<Self, Refusal> {
        let asked = Simd::ALL.into_iter().find(|simd| Some(simd.lanes()) == options.simd);
        let needs_8 = stage.function.stage < Stage::Fragment
            || payload.fragment().is_some_and(|launch| launch.dual_source_blend)
            || stage.kinds().any(|(_, kind)| matches!(kind, Kind::Atomic(Memory::Global, _)));
        // With 16 samples, SIMD32 cannot shade by sample.
        let most = if needs_8 {
            Simd::X8
        } else if payload.is_packed() {
            Simd::X32
        } else {
            Simd::X16
        };
        let is_compute = stage.function.stage == Stage::Compute;
        let invocations = if is_compute { stage.function.properties.local_size.iter().product() } else { 1 };
        let threads = options.target.hardware().max_group_threads;
        let Some(least) =
            Simd::ALL.into_iter().find(|&simd| simd <= most && u32::from(simd.lanes()) * threads >= invocations)
        else {
            return Err(Refusal::new(format!(
                "this shader's work group can have at most {} invocations",
                u32::from(most.lanes()) * threads
            )));
        };
        let usual = if is_compute && invocations <= 8 { Simd::X8 } else { Simd::X16 };
        let preferred = asked.unwrap_or(usual).clamp(least, most);
        if preferred == Simd::X32 && !is_compute {
            return Ok(Self { least, preferred: usual, second_32: Some(Spills::Allowed) });
        }
        let offers_32 = asked.is_none() && !is_compute && most == Simd::X32 && !options.force_spilling;
        let least = if asked.is_some() { preferred } else { least };
        Ok(Self { least, preferred, second_32: offers_32.then_some(Spills::Forbidden) })
    }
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
    fn kernels(&mut self, widths: Widths) -> Result<Vec<(Simd, Built)>, Refusal> {
        let mut kernels = vec![self.widest(widths.least, widths.preferred)?];
        match widths.second_32 {
            Some(Spills::Allowed) => kernels.push(self.widest(Simd::X32, Simd::X32)?),
            Some(Spills::Forbidden) if kernels[0].0 == Simd::X16 => {
                let scalars = self.builder.options.enables(Optimization::Scalars);
                kernels.extend(self.build(Simd::X32, scalars, Spills::Forbidden)?.map(|wide| (Simd::X32, wide)));
            }
            _ => {}
        }
        Ok(kernels)
    }

    /// The widest kernel that fits in the registers, or else the narrowest.
    fn widest(&mut self, least: Simd, most: Simd) -> Result<(Simd, Built), Refusal> {
        let options = self.builder.options;
        let scalars = options.enables(Optimization::Scalars);
        let candidates =
            Simd::ALL.into_iter().rev().filter(|simd| (least..=most).contains(simd) && !options.force_spilling);
        let fitting = candidates.map(|simd| (simd, scalars, Spills::Forbidden));
        // Scalars cannot be spilled, so the last resort is to have none.
        for (simd, scalars, spills) in fitting.chain([scalars, false].map(|scalars| (least, scalars, Spills::Allowed)))
        {
            if let Some(built) = self.build(simd, scalars, spills)? {
                return Ok((simd, built));
            }
        }
        Err(Refusal::new("the shader needs more registers than can be spilled"))
    }

    fn build(&mut self, simd: Simd, scalars: bool, spills: Spills) -> Result<Option<Built>, Refusal> {
        let mut selection = match self.selected.take().filter(|selection| selection.serves(simd, scalars)) {
            Some(selection) => selection,
            None => select::select(&mut self.context, simd, scalars)?,
        };
        self.context.pushed.freeze();
        self.context.payload.push_units = self.context.pushed.units();
        self.builder.lap("select");
        self.builder.relieve(&mut selection, simd);
        let built = match spills {
            Spills::Forbidden => self.builder.without_spills(&selection, &self.context.payload, simd),
            Spills::Allowed => self.builder.with_spills(&selection, &self.context.payload, simd),
        };
        if built.is_none() && self.builder.options.debug_info {
            self.too_wide = Some(self.builder.pressure_peak(&selection, simd));
        }
        self.selected = Some(selection);
        Ok(built)
    }
}

#[derive(Clone, Copy)]
enum Spills {
    Forbidden,
    Allowed,
}
