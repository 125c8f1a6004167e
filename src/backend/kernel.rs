//! Takes a stage's machine IR to machine code at one width.

use std::time::Duration;

use super::allocate::{Allocation, allocate};
use super::intervals::{Load, intervals, peak, pressure};
use super::mir::{Code, Op, Simd};
use super::payload::Payload;
use super::select::Selection;
use super::{coalesce, emit, flags, groups, reorder, report, schedule, spill};
use crate::artifact::{self, Kernel, PressurePeak};
use crate::front::Stopwatch;
use crate::isa::message::Direction;
use crate::source::SourceMap;
use crate::{Optimization, Options, isa};

/// The registers that the scheduler may fill, on each try. Less than the file, since groups leave gaps.
const SCHEDULING_BUDGETS: [i32; 2] = [116, 0];
/// Code that holds more registers than this is reordered to hold fewer, before it is scheduled.
const ROOMY: i32 = 100;
/// The registers that may be left filled by spilling, on each try.
const SPILLING_BUDGETS: [i32; 5] = [122, 114, 100, 72, 0];
/// The registers beyond the payload that [`Options::force_spilling`] leaves.
const FORCED_BUDGET: i32 = 6;

/// A kernel, and the bytes of scratch that it needs.
pub struct Built {
    pub kernel: Kernel,
    pub scratch_bytes: u32,
}

/// What every kernel of a stage is built with.
pub struct Builder<'a> {
    pub options: &'a Options,
    pub sources: &'a SourceMap,
    pub stopwatch: Stopwatch,
    pub phases: &'a mut Vec<(&'static str, Duration)>,
}

impl Builder<'_> {
    /// Ends a phase.
    pub fn lap(&mut self, phase: &'static str) {
        self.stopwatch.lap(phase, self.phases);
    }

    /// Reorders the code where it holds too much at this width.
    pub fn relieve(&mut self, selection: &mut Selection, simd: Simd) {
        let measure = |code: &Code| peak(&pressure(code, &intervals(code), simd));
        let (timing, roomy) = (&self.options.target.hardware().timing, 8 * ROOMY);
        selection.peak = measure(&selection.code);
        if selection.peak.dwords > roomy
            && self.options.enables(Optimization::Scheduling)
            && reorder::reorder(&mut selection.code, simd, timing, roomy)
        {
            selection.peak = measure(&selection.code);
        }
        self.lap("reorder");
    }

    /// Why a kernel does not fit.
    pub fn pressure_peak(&mut self, selection: &Selection, simd: Simd) -> PressurePeak {
        report::pressure_peak(&self.prepare(selection, simd, 0), simd, self.sources)
    }

    /// The kernel, if it fits in the registers.
    pub fn without_spills(&mut self, selection: &Selection, payload: &Payload, simd: Simd) -> Option<Built> {
        let registers = self.options.target.hardware().grf_count;
        let is_tight = selection.peak.registers() > registers;
        // Only coalescing could still make it fit.
        if is_tight && !selection.code.insts.iter().any(|inst| inst.op.is_marker() && !inst.defs().is_empty()) {
            return None;
        }
        for budget in SCHEDULING_BUDGETS {
            let code = self.prepare(selection, simd, budget);
            if is_tight && peak(&pressure(&code, &intervals(&code), simd)).registers() > registers {
                return None;
            }
            if let Some(kernel) = self.finish(code, payload, simd, budget > 0) {
                return Some(Built { kernel, scratch_bytes: selection.private_bytes });
            }
        }
        None
    }

    /// The kernel, unless what cannot be spilled is too much.
    pub fn with_spills(&mut self, selection: &Selection, payload: &Payload, simd: Simd) -> Option<Built> {
        let prepared = self.prepare(selection, simd, SCHEDULING_BUDGETS[0]);
        let most = if self.options.force_spilling {
            FORCED_BUDGET * i32::from(simd.piece_registers() * simd.pieces()) + 4
        } else {
            i32::MAX
        };
        for (attempt, budget) in SPILLING_BUDGETS.into_iter().enumerate() {
            let (mut code, first_slot) = (prepared.clone(), selection.private_bytes.div_ceil(simd.register_bytes()));
            let slots =
                spill::spill(&mut code, simd, self.options.target.hardware(), 8 * budget.min(most), first_slot).ok()?;
            self.lap("spill");
            if let Some(kernel) = self.finish(code, payload, simd, attempt < 2) {
                return Some(Built { kernel, scratch_bytes: slots * simd.register_bytes() });
            }
        }
        None
    }

    /// The code in its final order, and out of SSA form.
    fn prepare(&mut self, selection: &Selection, simd: Simd, budget: i32) -> Code {
        let mut code = selection.code.clone();
        let flags = flags::available(&code, simd);
        if self.options.enables(Optimization::Scheduling) {
            let budget = Load { dwords: 8 * budget, flags: flags.len() as i32 };
            schedule::schedule(&mut code, simd, &self.options.target.hardware().timing, budget);
            self.lap("schedule");
        }
        flags::allocate(&mut code, &flags);
        coalesce::coalesce(&mut code);
        self.lap("coalesce");
        code
    }

    fn finish(&mut self, mut code: Code, payload: &Payload, simd: Simd, is_roomy: bool) -> Option<Kernel> {
        let target = self.options.target;
        let groups = groups::form(&mut code, simd, payload, is_roomy);
        let allocation = allocate(&code, &groups, simd, payload, target.hardware(), is_roomy);
        self.lap("allocate");
        let allocation = allocation?;
        if cfg!(debug_assertions) {
            report::assert_allocated(&code, &allocation, simd);
        }
        let emitted = emit::emit(&code, &allocation, simd, target, payload.is_packed());
        self.lap("emit");
        if cfg!(debug_assertions) {
            report::assert_valid(target, &emitted.instructions);
        }
        let assembled = isa::assemble(target, &emitted.instructions).unwrap_or_else(|fault| panic!("{fault}"));
        let kernel = Kernel {
            simd: simd.lanes(),
            dispatch_grf_start_register: payload.dispatch_start(simd) as u8,
            code: assembled.bytes,
            statistics: statistics(&code, &allocation, simd, isa::Statistics::of(target, &emitted.instructions)),
            debug_info: self.options.debug_info.then(|| report::debug_info(&code, &allocation, &emitted, self.sources)),
        };
        self.lap("encode");
        Some(kernel)
    }
}

fn statistics(code: &Code, allocation: &Allocation, simd: Simd, measured: isa::Statistics) -> artifact::Statistics {
    let [spills, fills] = [Direction::Write, Direction::Read].map(|wanted| {
        let transfers =
            code.insts.iter().filter(|inst| matches!(inst.op, Op::Scratch(direction, _) if direction == wanted));
        transfers.count() as u32 * u32::from(simd.pieces())
    });
    artifact::Statistics {
        instructions: measured.instructions,
        cycles: measured.cycles.try_into().unwrap_or(u32::MAX),
        sends: measured.sends - spills - fills,
        spills,
        fills,
        registers: allocation.peak(),
    }
}
