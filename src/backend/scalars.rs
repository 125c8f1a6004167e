//! Packs scalars into whole registers, which the allocator then places.
//!
//! The scoreboard tracks whole registers, so scalars that share one wait for each other. They therefore spread
//! over as many registers as there is room for, and only then share the one that has been quiet the longest.

use super::intervals::Interval;
use super::mir::{Class, Code, Op, Reg, RegTable};
use crate::isa::Format;

/// A register's worth of scalars.
pub struct Bundle {
    /// From the start of the first to the end of the last.
    pub interval: Interval,
    /// Each scalar and its dword.
    pub scalars: smallvec::SmallVec<(Reg, u8), 2>,
    /// The position after which each dword is free.
    releases: [u32; 8],
    last_written: u32,
}

/// Packs the scalars, into at most `room` registers at a time if that is possible.
pub fn pack(code: &Code, intervals: &RegTable<Interval>, room: impl FnOnce() -> usize) -> Vec<Bundle> {
    let mut scalars: Vec<Reg> =
        code.regs().filter(|&reg| code.class(reg) == Class::Scalar && intervals[reg].is_used()).collect();
    if scalars.is_empty() {
        return Vec::new();
    }
    let room = room();
    scalars.sort_by_key(|&reg| intervals[reg].start);
    let mut places: RegTable<&[u8]> = code.table(&[1, 3, 5, 7, 0, 2, 4, 6]);
    for inst in &code.insts {
        match inst.op {
            Op::Alu(opcode) if opcode.format() == Format::Ternary => places[code.defs(inst)[0].reg] = &[0, 2, 4, 6],
            // The result must line up with the accumulator.
            Op::MultiplyHigh => places[code.defs(inst)[0].reg] = &[0],
            _ => {}
        }
    }
    let (mut bundles, mut open) = (Vec::<Bundle>::new(), Vec::<usize>::new());
    for reg in scalars {
        let interval = intervals[reg];
        open.retain(|&bundle| bundles[bundle].interval.end >= interval.start);
        let vacancy = |&bundle: &usize| {
            let is_free = |dword: &&u8| bundles[bundle].releases[usize::from(**dword)] <= interval.start;
            Some((bundle, *places[reg].iter().find(is_free)?))
        };
        let shared = (open.len() >= room)
            .then(|| open.iter().filter_map(vacancy).min_by_key(|&(bundle, _)| bundles[bundle].last_written));
        let (index, dword) = shared.flatten().unwrap_or_else(|| {
            open.push(bundles.len());
            bundles.push(Bundle { interval, scalars: Default::default(), releases: [0; 8], last_written: 0 });
            (bundles.len() - 1, 0)
        });
        let bundle = &mut bundles[index];
        bundle.scalars.push((reg, dword));
        bundle.interval.end = bundle.interval.end.max(interval.end);
        (bundle.releases[usize::from(dword)], bundle.last_written) = (interval.release(), interval.start);
    }
    bundles
}
