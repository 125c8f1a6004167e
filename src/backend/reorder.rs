//! Reorders the blocks that hold too much, for the fewest registers.
//!
//! First, whatever frees as much as it takes goes as early as it can, so that the sums that share a load keep in step.
//! If that is not enough, it works from the bottom, taking whichever instruction adds the least to what is live. So a
//! load sinks to its first use, and ties keep the order of the source. A new order is kept only if it is better.

use std::cmp::Reverse;

use super::dependences::Graph;
use super::intervals::{self, Interval, Occupancy};
use super::mir::{Class, Code, Inst, Op, Operand, Reg, RegTable, Simd};
use crate::isa::timing::Timing;

/// How many of the instructions that could go next are weighed. They are the ones that became ready last.
const CHOICES: usize = 48;
/// What a flag weighs, in dwords: little, but enough to keep a comparison near its use.
const FLAG_WEIGHT: i32 = 3;

/// Reorders each block in which more than `budget` dwords are held. Says whether any has changed.
pub fn reorder(code: &mut Code, simd: Simd, timing: &Timing, occupancy: Occupancy, budget: i32) -> bool {
    let Occupancy { intervals, profile, .. } = occupancy;
    let (mut graph, mut order, mut start, mut changed) = (Graph::new(code), code.insts.clone(), 0, false);
    let mut sweep = Sweep { code, simd, intervals, readers: code.table((0, 0)), marks: code.table(0), mark: 0, end: 0 };
    for block in code.insts.split_inclusive(|inst| inst.op.is_marker()) {
        let (body, positions) = (&block[..block.len() - 1], start..start + block.len() - 1);
        let excess = intervals::peak(&profile[positions.clone()]).dwords - budget;
        if excess > 0 {
            graph.build(code, body, simd, timing);
            sweep.end = positions.end as u32;
            let (given, mut best) = (sweep.peak(body), sweep.hasten(body, 0..body.len(), &graph));
            let mut least = sweep.peak(&best);
            if given - least < excess {
                let sunk = sweep.order(body, &graph);
                let other = sweep.hasten(body, sunk, &graph);
                (least, best) = std::cmp::min_by_key((least, best), (sweep.peak(&other), other), |(peak, _)| *peak);
            }
            if least < given {
                order[positions].copy_from_slice(&best);
                changed = true;
            }
        }
        start += block.len();
    }
    code.insts = order;
    changed
}

/// The registers of some operands, each once.
fn distinct(operands: &[Operand]) -> impl Iterator<Item = Reg> {
    let is_first = |&place: &usize| operands[..place].iter().all(|earlier| earlier.reg != operands[place].reg);
    (0..operands.len()).filter(is_first).map(|place| operands[place].reg)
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
    /// How many of the block's reads of each register are still to come, and the exclusive or of their readers' indices.
    readers: RegTable<(u32, usize)>,
    /// Holds `mark` for each register that this sweep has seen read, and one more once it has seen it written.
    marks: RegTable<u32>,
    mark: u32,
    /// The position of the block's last instruction, which stays there.
    end: u32,
}

impl Sweep<'_> {
    fn order(&mut self, body: &[Inst], graph: &Graph) -> Vec<usize> {
        let predecessors = graph.reversed();
        let mut waiting: Vec<usize> = (0..body.len()).map(|index| graph.successors(index).count()).collect();
        let mut order = Vec::with_capacity(body.len());
        self.mark += 2;
        let mut ready: Vec<Choice> =
            (0..body.len()).filter(|&index| waiting[index] == 0).map(|index| self.weigh(body, index)).collect();
        while let Some(place) = (0..ready.len()).rev().take(CHOICES).min_by_key(|&place| ready[place].key) {
            let Choice { key: (_, Reverse(index)), sources: now_live } = ready.remove(place);
            order.push(index);
            self.pass(&body[index]);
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

    /// Follows an order of the indices, but lets an instruction that adds nothing to what is live go once it is ready.
    fn hasten(&mut self, body: &[Inst], indices: impl IntoIterator<Item = usize>, graph: &Graph) -> Vec<Inst> {
        let (code, mut order) = (self.code, Vec::with_capacity(body.len()));
        for (index, inst) in body.iter().enumerate() {
            for source in distinct(code.uses(inst)) {
                self.readers[source] = (self.readers[source].0 + 1, self.readers[source].1 ^ index);
            }
        }
        // Each instruction waits for one more than its predecessors until it is placed.
        let mut waiting: Vec<u32> = graph.nodes.iter().map(|node| node.waits_for + 1).collect();
        let mut offered = Vec::new();
        for due in indices {
            offered.push(due);
            while let Some(index) = offered.pop() {
                if waiting[index] != 1 || (index != due && !self.adds_nothing(&body[index])) {
                    continue;
                }
                waiting[index] = 0;
                order.push(body[index]);
                for successor in graph.successors(index) {
                    waiting[successor] -= 1;
                    offered.extend((waiting[successor] == 1).then_some(successor));
                }
                for source in distinct(code.uses(&body[index])) {
                    let (left, last) = &mut self.readers[source];
                    (*left, *last) = (*left - 1, *last ^ index);
                    offered.extend((*left == 1).then_some(*last));
                }
            }
        }
        order
    }

    fn adds_nothing(&self, inst: &Inst) -> bool {
        let is_last_read = |&source: &Reg| self.readers[source].0 == 1 && self.intervals[source].end < self.end;
        let freed: i32 = distinct(self.code.uses(inst)).filter(is_last_read).map(|source| self.weight(source)).sum();
        let is_arithmetic = matches!(inst.op, Op::Alu(_)) && self.code.split_flag(self.code.defs(inst)).0.is_none();
        is_arithmetic && self.code.defs(inst).iter().map(|result| self.weight(result.reg)).sum::<i32>() <= freed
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
        let read = distinct(sources).filter(|&source| !self.is_live(source));
        let is_ended = |reg| self.is_live(reg) && sources.iter().all(|source| source.reg != reg);
        let written = results.iter().filter(|result| is_ended(result.reg));
        read.map(|source| self.weight(source)).sum::<i32>() - written.map(|result| self.weight(result.reg)).sum::<i32>()
    }

    fn pass(&mut self, inst: &Inst) {
        self.code.defs(inst).iter().for_each(|result| self.marks[result.reg] = self.mark + 1);
        self.code.uses(inst).iter().for_each(|source| self.marks[source.reg] = self.mark);
    }
}
