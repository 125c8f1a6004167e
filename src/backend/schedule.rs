//! Orders the instructions of each block to hide latency, without letting pressure pass a budget.
//!
//! It is a list scheduler that works from the top. The order that it is given always remains a way to finish: it
//! keeps that order's pressure at each position, and lifts an instruction over others only if its results fit at
//! every position that it passes. So it never paints itself into a corner, and never causes a spill.

use super::dependences::{Graph, Node};
use super::intervals::{Interval, Load, Occupancy};
use super::mir::{Code, Inst, Lanes, Op, RegTable, Simd};
use crate::isa::timing::Timing;

/// How far ahead of the first waiting instruction others are considered.
const WINDOW: usize = 160;
/// Heights within one such band count as equal, so that the given order, which needs few registers, decides.
const HEIGHT_BAND: u32 = 32;
/// Dwords of the budget that only messages may take, since they have the most to gain.
const KEPT_FOR_MESSAGES: i32 = 16 * 8;

/// Reorders `code`.
pub fn schedule(code: &mut Code, simd: Simd, timing: &Timing, occupancy: Occupancy, budget: Load) {
    let Occupancy { intervals, profile, .. } = occupancy;
    let mut scheduler = Scheduler {
        profile,
        readers: code.table(0),
        graph: Graph::new(code),
        ready: Vec::new(),
        order: Vec::with_capacity(code.insts.len()),
        code,
        intervals,
        simd,
        budget,
    };
    for block in code.insts.split_inclusive(|inst| inst.op.is_marker()) {
        let (last, body) = (block[block.len() - 1], &block[..block.len() - 1]);
        scheduler.graph.build(code, body, simd, timing);
        scheduler.block(body);
        scheduler.order.push(last);
    }
    code.insts = scheduler.order;
}

struct Scheduler<'a> {
    code: &'a Code,
    simd: Simd,
    budget: Load,
    intervals: RegTable<Interval>,
    /// What would be held after each waiting instruction, if the rest ran in the given order.
    profile: Vec<Load>,
    /// How many of the block's reads of each register are still to come.
    readers: RegTable<u32>,
    graph: Graph,
    /// The instructions in the window that wait for no other.
    ready: Vec<Candidate>,
    order: Vec<Inst>,
}

#[derive(Clone, Copy)]
struct Candidate {
    index: u32,
    earliest: u32,
    /// Orders those that stall alike; the least goes first.
    rank: u32,
    /// It is not to be tried again until the first waiting instruction is past this one.
    blocked_until: u32,
}

impl Candidate {
    fn new(index: usize, node: &Node) -> Self {
        Self { index: index as u32, earliest: node.earliest, rank: !(node.height / HEIGHT_BAND), blocked_until: 0 }
    }
}

impl Scheduler<'_> {
    fn block(&mut self, body: &[Inst]) {
        let base = self.order.len();
        body.iter().flat_map(|inst| self.code.uses(inst)).for_each(|source| self.readers[source.reg] += 1);
        let (mut first, mut admitted, mut now) = (0, 0, 0);
        while first < body.len() {
            while admitted < body.len().min(first + WINDOW) {
                let node = &self.graph.nodes[admitted];
                self.ready.extend((node.waits_for == 0).then(|| Candidate::new(admitted, node)));
                admitted += 1;
            }
            if self.order.len() == 1 {
                self.prefer_opening(body);
            }
            let index = self.choose(body, base, first, now);
            self.order.push(body[index]);
            let node = &mut self.graph.nodes[index];
            (now, node.is_placed) = (now.max(node.earliest) + node.issue, true);
            self.graph.release(index, now, |successor, node| {
                self.ready.extend((successor < admitted).then(|| Candidate::new(successor, node)));
            });
            while self.graph.nodes.get(first).is_some_and(|node| node.is_placed) {
                first += 1;
            }
        }
    }

    /// A kernel that does not open with a NoMask or full-width instruction needs one more, as a workaround.
    fn prefer_opening(&mut self, body: &[Inst]) {
        let (code, is_whole) = (self.code, self.simd.pieces() == 1);
        let opens = |inst: &Inst| match (inst.op, inst.lanes) {
            (Op::FindHelpers | Op::Mask(_), _) | (Op::Alu(_), Lanes::Fixed(_)) => true,
            (Op::Alu(_), Lanes::ACTIVE | Lanes::ActiveAndFirst) => {
                is_whole && code.uses(inst).iter().all(|source| source.pitch <= 4)
            }
            (op, _) => is_whole && matches!(op, Op::Deinterleave),
        };
        let openers = self.ready.iter_mut().filter(|candidate| opens(&body[candidate.index as usize]));
        openers.min_by_key(|candidate| (candidate.rank, candidate.index)).into_iter().for_each(|best| best.rank = 0);
    }

    /// Takes the best ready instruction that fits.
    fn choose(&mut self, body: &[Inst], base: usize, first: usize, now: u32) -> usize {
        loop {
            let open = self.ready.iter().enumerate().filter(|(_, candidate)| candidate.blocked_until <= first as u32);
            let key = |&(_, candidate): &(usize, &Candidate)| {
                (u64::from(candidate.earliest.max(now)) << 32 | u64::from(candidate.rank), candidate.index)
            };
            let Some((place, &Candidate { index, .. })) = open.min_by_key(key) else {
                unreachable!("the first waiting instruction is always ready")
            };
            let index = index as usize;
            match self.lift(&body[index], base + first..base + index, (base + body.len()) as u32) {
                Ok(()) => return self.ready.swap_remove(place).index as usize,
                Err(fullest) => self.ready[place].blocked_until = (fullest - base + 1) as u32,
            }
        }
    }

    /// Accounts for running an instruction ahead of some positions, or gives the last of them that has no room.
    fn lift(&mut self, inst: &Inst, passed: std::ops::Range<usize>, block_end: u32) -> Result<(), usize> {
        let (code, mut change) = (self.code, Load::default());
        for result in code.defs(inst).iter().filter(|result| self.intervals[result.reg].start as usize == passed.end) {
            change += Load::of(code, result.reg, self.simd);
        }
        for source in code.uses(inst) {
            self.readers[source.reg] -= 1;
            if self.readers[source.reg] == 0 && self.intervals[source.reg].end < block_end {
                change -= Load::of(code, source.reg, self.simd);
            }
        }
        let kept = if matches!(inst.op, Op::Send(_)) { 0 } else { KEPT_FOR_MESSAGES };
        let limit = |budget: i32, change: i32| if change > 0 { budget - change } else { i32::MAX };
        let (dwords, flags) = (limit(self.budget.dwords - kept, change.dwords), limit(self.budget.flags, change.flags));
        let profile = &mut self.profile[passed.clone()];
        if let Some(full) = profile.iter().rposition(|held| held.dwords > dwords || held.flags > flags) {
            code.uses(inst).iter().for_each(|source| self.readers[source.reg] += 1);
            return Err(passed.start + full);
        }
        profile.iter_mut().for_each(|held| *held += change);
        Ok(())
    }
}
