//! Explains a kernel: where each instruction comes from, where pressure peaks, and any rule that it breaks.

use super::allocate::Allocation;
use super::check::{StaleRead, check};
use super::emit::Emitted;
use super::intervals::Occupancy;
use super::mir::{Class, Code, Operand, Origin, Reg, Simd};
use crate::artifact::{DebugInfo, LiveValue, PressurePeak, SourceLine};
use crate::isa::{self, Instruction, Target};
use crate::source::{SourceMap, Span};

pub fn debug_info(code: &Code, allocation: &Allocation, emitted: &Emitted, sources: &SourceMap) -> DebugInfo {
    let starts = std::iter::once(0).chain(emitted.ends.iter().copied());
    let counts = emitted.ends.iter().zip(starts).map(|(end, start)| (end - start) as usize);
    let each = code.insts.iter().zip(counts).enumerate().flat_map(|(position, (inst, count))| {
        std::iter::repeat_n((sources.location(sources.call_site(inst.span)), allocation.live_after(position)), count)
    });
    each.collect()
}

/// What is live where the code needs the most registers at this width.
pub fn pressure_peak(code: &Code, simd: Simd, sources: &SourceMap) -> PressurePeak {
    let place = |span: Span| sources.location(sources.call_site(span));
    let Occupancy { intervals, profile, .. } = Occupancy::least(code, simd);
    let (position, held) = (0..).zip(profile).max_by_key(|&(_, held)| held.dwords).unwrap_or_default();
    let live = code.regs().filter(|&reg| {
        code.class(reg) != Class::Flag && (intervals[reg].start..intervals[reg].release()).contains(&position)
    });
    let describe = |reg| {
        let is_computed = code.info(reg).origin == Origin::Computed;
        let bytes = simd.register_bytes() / 8 * code.class(reg).pressure(simd).cast_unsigned();
        LiveValue::new(place(code.insts[intervals[reg].start as usize].span).filter(|_| is_computed), bytes)
    };
    PressurePeak {
        simd: simd.lanes(),
        registers: held.registers(),
        line: place(code.insts[position as usize].span).map(SourceLine::from),
        live: live.map(describe).collect(),
    }
}

/// Panics, with the instructions that use its place, if a register may not hold its value when it is read.
pub fn assert_allocated(code: &Code, allocation: &Allocation, simd: Simd) {
    let Err(StaleRead { position, reg }) = check(code, &allocation.addresses, simd) else { return };
    let places = |reg| allocation.addresses[reg].map(|address| u32::from(address) / simd.register_bytes());
    let is_near = |operand: &Operand| {
        let mut pieces = places(operand.reg).into_iter().take(simd.pieces().into());
        code.class(operand.reg) != Class::Flag
            && operand.reg != Reg::NONE
            && pieces.any(|place| places(reg).iter().any(|near| near.abs_diff(place) < 2))
    };
    let list = |operands: &[Operand]| Vec::from_iter(operands.iter().map(|it| (it.reg.index(), places(it.reg))));
    let involved = code
        .insts
        .iter()
        .enumerate()
        .filter(|(_, inst)| inst.op.is_marker() || code.operands[inst.operands()].iter().any(is_near));
    let lines = involved
        .map(|(at, inst)| format!("{at}: {:?} = {:?} {:?}\n", list(code.defs(inst)), inst.op, list(code.uses(inst))));
    panic!("{simd:?}: {:?} {reg:?} is stale at {position}\n{}", code.info(reg), lines.collect::<String>());
}

/// Panics, with the code that leads up to the fault, if a kernel breaks one of the hardware's rules.
pub fn assert_valid(target: Target, kernel: &[Instruction]) {
    if let Some(violation) = isa::validate(target, kernel).first() {
        let context = &kernel[violation.index.saturating_sub(11)..=violation.index];
        panic!("instruction {}: {violation}\n{}", violation.index, isa::Listing::new(target, context));
    }
}
