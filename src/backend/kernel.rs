//! Takes a stage's machine IR to machine code at one width.

use std::time::Duration;

use super::allocate::{Allocation, allocate};
use super::intervals::{Load, Occupancy};
use super::mir::{Code, Op, Simd};
use super::payload::Payload;
use super::select::Selection;
use super::{coalesce, emit, flags, groups, recompute, reorder, report, schedule, spill};
use crate::artifact::{self, Kernel, PressurePeak};
use crate::front::Stopwatch;
use crate::isa::message::Direction;
use crate::source::SourceMap;
use crate::{Optimization, Options, isa};

/// The registers that the scheduler may fill, on each try. Less than the file, since groups leave gaps.
const SCHEDULING_BUDGETS: [i32; 2] = [116, 0];
/// Code that holds more registers than this is reordered to hold fewer, before it is scheduled.
const ROOMY: i32 = 100;
/// The registers that may be left filled once values are computed twice.
const RECOMPUTING_BUDGET: i32 = 112;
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

    /// Why a kernel does not fit.
    pub fn pressure_peak(&mut self, selection: &Selection, simd: Simd) -> PressurePeak {
        report::pressure_peak(&self.leave_ssa(selection.code.clone(), simd), simd, self.sources)
    }

    /// The kernel, if it fits in the registers.
    pub fn without_spills(&mut self, selection: &mut Selection, payload: &Payload, simd: Simd) -> Option<Built> {
        let scratch_bytes = selection.private_bytes;
        if let Some(code) = selection.scheduled.take().map(|insts| selection.code.with_order(insts)) {
            let (held, room) =
                (Occupancy::roomy(&code, simd).peak, room(&code, simd, self.options, SCHEDULING_BUDGETS[0]));
            if held.max(room) == room
                && let code = self.leave_ssa(code, simd)
                && let Some(kernel) = self.finish(code, payload, simd, true)
            {
                return Some(Built { kernel, scratch_bytes });
            }
        }
        let occupancy = self.relieve(&mut selection.code, simd);
        if occupancy.peak.dwords > 8 * ROOMY && !self.may_fit(&selection.code, simd) {
            return None;
        }
        let mut occupancy = Some(occupancy);
        SCHEDULING_BUDGETS.into_iter().find_map(|budget| {
            let occupancy = occupancy.take().unwrap_or_else(|| Occupancy::least(&selection.code, simd));
            let code = self.schedule(&selection.code, simd, occupancy, budget);
            selection.scheduled = payload.fragment().map(|_| code.insts.clone());
            let code = self.leave_ssa(code, simd);
            Some(Built { kernel: self.finish(code, payload, simd, budget > 0)?, scratch_bytes })
        })
    }

    /// The kernel, if it fits in the registers once some values are computed twice.
    pub fn avoiding_spills(&mut self, selection: &mut Selection, payload: &Payload, simd: Simd) -> Option<Built> {
        self.without_spills(selection, payload, simd)
            .or_else(|| self.recompute(selection, simd).then(|| self.without_spills(selection, payload, simd))?)
    }

    fn recompute(&mut self, selection: &mut Selection, simd: Simd) -> bool {
        selection.scheduled = None;
        let has_changed = self.options.enables(Optimization::Recomputation)
            && recompute::recompute(&mut selection.code, simd, 8 * RECOMPUTING_BUDGET);
        self.lap("recompute");
        has_changed
    }

    /// The kernel, unless what cannot be spilled is too much.
    pub fn with_spills(&mut self, selection: &mut Selection, payload: &Payload, simd: Simd) -> Option<Built> {
        self.relieve(&mut selection.code, simd);
        self.recompute(selection, simd);
        let occupancy = self.relieve(&mut selection.code, simd);
        let scheduled = self.schedule(&selection.code, simd, occupancy, SCHEDULING_BUDGETS[0]);
        let prepared = self.leave_ssa(scheduled, simd);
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

    /// Reorders the code where it holds too much at this width, and gives what it then holds.
    fn relieve(&mut self, code: &mut Code, simd: Simd) -> Occupancy {
        let (mut occupancy, timing) = (Occupancy::roomy(code, simd), &self.options.target.hardware().timing);
        if occupancy.peak.dwords > 8 * ROOMY
            && self.options.enables(Optimization::Scheduling)
            && reorder::reorder(code, simd, timing, Occupancy::least(code, simd), 8 * ROOMY)
        {
            occupancy = Occupancy::roomy(code, simd);
        }
        self.lap("reorder");
        occupancy
    }

    /// Whether the code as it stands holds no more than the registers do, once its phis are coalesced.
    fn may_fit(&mut self, code: &Code, simd: Simd) -> bool {
        let registers = self.options.target.hardware().grf_count;
        let fits = |code: &Code| Occupancy::least(code, simd).peak.registers() <= registers;
        let has_phis = || code.insts.iter().any(|inst| inst.op.is_marker() && !inst.defs().is_empty());
        fits(code) || (has_phis() && fits(&self.leave_ssa(code.clone(), simd)))
    }

    fn schedule(&mut self, code: &Code, simd: Simd, occupancy: Occupancy, budget: i32) -> Code {
        let mut code = code.clone();
        if self.options.enables(Optimization::Scheduling) {
            let room = room(&code, simd, self.options, budget);
            schedule::schedule(&mut code, simd, &self.options.target.hardware().timing, occupancy, room);
            self.lap("schedule");
        }
        code
    }

    fn leave_ssa(&mut self, mut code: Code, simd: Simd) -> Code {
        let flags = flags::available(&code, simd, self.options.target.hardware());
        flags::allocate(&mut code, &flags);
        coalesce::coalesce(&mut code);
        self.lap("coalesce");
        code
    }

    fn finish(&mut self, mut code: Code, payload: &Payload, simd: Simd, is_roomy: bool) -> Option<Kernel> {
        let target = self.options.target;
        let groups = groups::form(&mut code, simd, payload, is_roomy);
        let allocation = allocate(&code, &groups, simd, payload, target.hardware());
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
            statistics: statistics(&code, &allocation, simd, &emitted.instructions),
            debug_info: self.options.debug_info.then(|| report::debug_info(&code, &allocation, &emitted, self.sources)),
        };
        self.lap("encode");
        Some(kernel)
    }
}

/// So many registers, and all the flags.
fn room(code: &Code, simd: Simd, options: &Options, registers: i32) -> Load {
    Load { dwords: 8 * registers, flags: flags::available(code, simd, options.target.hardware()).len() as i32 }
}

fn statistics(
    code: &Code,
    allocation: &Allocation,
    simd: Simd,
    instructions: &[isa::Instruction],
) -> artifact::Statistics {
    let [spills, fills] = [Direction::Write, Direction::Read].map(|wanted| {
        let transfers =
            code.insts.iter().filter(|inst| matches!(inst.op, Op::Scratch(direction, _) if direction == wanted));
        transfers.count() as u32 * u32::from(simd.pieces())
    });
    artifact::Statistics {
        instructions: instructions.len() as u32,
        sends: instructions.iter().filter(|instruction| instruction.opcode.is_send()).count() as u32 - spills - fills,
        spills,
        fills,
        registers: allocation.peak(),
    }
}
