//! Reorders the blocks that hold too much, for the fewest registers.
//!
//! It works from the bottom of a block, taking whichever instruction adds the least to what is live. So a load
//! sinks to its first use, and ties keep the order of the source. The new order is kept only if it is better.

use std::cmp::Reverse;

use super::dependences::Graph;
use super::intervals::{self, Interval, Occupancy};
use super::mir::{Class, Code, Inst, Reg, RegTable, Simd};
use crate::isa::timing::Timing;

/// How many of the instructions that could go next are weighed. They are the ones that became ready last.
const CHOICES: usize = 48;
/// What a flag weighs, in dwords: little, but enough to keep a comparison near its use.
const FLAG_WEIGHT: i32 = 3;

/// Reorders each block in which more than `budget` dwords are held. Says whether any has changed.
pub fn reorder(code: &mut Code, simd: Simd, timing: &Timing, occupancy: Occupancy, budget: i32) -> bool {
    let Occupancy { intervals, profile, .. } = occupancy;
    let (mut graph, mut order, mut start, mut changed) = (Graph::new(code), code.insts.clone(), 0, false);
    let mut sweep = Sweep { code, simd, intervals, marks: code.table(0), mark: 0, end: 0 };
    for block in code.insts.split_inclusive(|inst| inst.op.is_marker()) {
        let (body, positions) = (&block[..block.len() - 1], start..start + block.len() - 1);
        if intervals::peak(&profile[positions.clone()]).dwords > budget {
            graph.build(code, body, simd, timing);
            sweep.end = positions.end as u32;
            let thrifty = sweep.order(body, &graph);
            if sweep.peak(&thrifty) < sweep.peak(body) {
                order[positions].copy_from_slice(&thrifty);
                changed = true;
            }
        }
        start += block.len();
    }
    code.insts = order;
    changed
}

/// An instruction that could go next.
struct Choice {
    /// Its growth and its index. The least goes first.
    key: (i32, Reverse<usize>),
    /// A hash of the sources that it would make live, to tell when it must be weighed again.
    sources: u128,
}

struct Sweep<'a> {
    code: &'a Code,
    simd: Simd,
    intervals: RegTable<Interval>,
    /// Holds `mark` for each register that this sweep has seen read, and one more once it has seen it written.
    marks: RegTable<u32>,
    mark: u32,
    /// The position of the block's last instruction, which stays there.
    end: u32,
}

impl Sweep<'_> {
    fn order(&mut self, body: &[Inst], graph: &Graph) -> Vec<Inst> {
        let predecessors = graph.reversed();
        let mut waiting: Vec<usize> = (0..body.len()).map(|index| graph.successors(index).count()).collect();
        let mut order = Vec::with_capacity(body.len());
        self.mark += 2;
        let mut ready: Vec<Choice> =
            (0..body.len()).filter(|&index| waiting[index] == 0).map(|index| self.weigh(body, index)).collect();
        while let Some(place) = (0..ready.len()).rev().take(CHOICES).min_by_key(|&place| ready[place].key) {
            let Choice { key: (_, Reverse(index)), sources: now_live } = ready.remove(place);
            self.pass(order.push_mut(body[index]));
            for choice in ready.iter_mut().rev().take(CHOICES).filter(|choice| choice.sources & now_live != 0) {
                *choice = self.weigh(body, choice.key.1.0);
            }
            for predecessor in predecessors.successors(index) {
                waiting[predecessor] -= 1;
                ready.extend((waiting[predecessor] == 0).then(|| self.weigh(body, predecessor)));
            }
        }
        order.reverse();
        order
    }

    fn weigh(&self, body: &[Inst], index: usize) -> Choice {
        let dead = self.code.uses(&body[index]).iter().filter(|source| !self.is_live(source.reg));
        let sources = dead.fold(0, |sources, source| sources | 1 << (source.reg.index() % 128));
        Choice { key: (self.growth(&body[index]), Reverse(index)), sources }
    }

    /// The most that an order holds, beyond what is held at its end.
    fn peak(&mut self, order: &[Inst]) -> i32 {
        self.mark += 2;
        let (mut held, mut most) = (0, 0);
        for inst in order.iter().rev() {
            let unread = self.code.defs(inst).iter().filter(|result| !self.is_live(result.reg));
            most = most.max(held + unread.map(|result| self.weight(result.reg)).sum::<i32>());
            held += self.growth(inst);
            self.pass(inst);
        }
        most
    }

    fn is_live(&self, reg: Reg) -> bool {
        self.marks[reg] == self.mark || (self.marks[reg] < self.mark && self.intervals[reg].end >= self.end)
    }

    fn weight(&self, reg: Reg) -> i32 {
        let class = self.code.class(reg);
        if class == Class::Flag { FLAG_WEIGHT } else { class.pressure(self.simd) }
    }

    /// How much more is live before an instruction than after it.
    fn growth(&self, inst: &Inst) -> i32 {
        let (sources, results) = (self.code.uses(inst), self.code.defs(inst));
        let is_first = |place: usize| sources[..place].iter().all(|earlier| earlier.reg != sources[place].reg);
        let read = (0..sources.len()).filter(|&place| !self.is_live(sources[place].reg) && is_first(place));
        let is_ended = |reg| self.is_live(reg) && sources.iter().all(|source| source.reg != reg);
        let written = results.iter().filter(|result| is_ended(result.reg));
        read.map(|place| self.weight(sources[place].reg)).sum::<i32>()
            - written.map(|result| self.weight(result.reg)).sum::<i32>()
    }

    fn pass(&mut self, inst: &Inst) {
        self.code.defs(inst).iter().for_each(|result| self.marks[result.reg] = self.mark + 1);
        self.code.uses(inst).iter().for_each(|source| self.marks[source.reg] = self.mark);
    }
}
