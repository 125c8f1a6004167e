//! Where the registers that phis join are live, for the lanes that take each path.
//!
//! A vector is only written under the lane mask, so it is dead in an arm whose lanes will not read it, even if the
//! other arm's will. A scalar serves all lanes, so it has no such holes. One backward sweep is enough: what is live
//! into a loop is live throughout it.

use smallvec::SmallVec;

use super::mir::{Class, Code, Inst, Op, Reg, RegTable};

/// The stretches in which a register is live, in order. Each runs from just after one position up to another.
#[derive(Clone, Default)]
pub struct Lifetime(SmallVec<(u32, u32), 2>);

impl Lifetime {
    /// Whether the two are ever live together.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|&(start, end)| many.is_live_within(start, end))
    }

    /// Whether it is live anywhere from just after `start` up to `end`.
    pub fn is_live_within(&self, start: u32, end: u32) -> bool {
        self.0.get(self.0.partition_point(|stretch| stretch.1 <= start)).is_some_and(|stretch| stretch.0 < end)
    }

    /// Adds the stretches of a lifetime that it does not overlap.
    pub fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for stretch in other.0 {
            self.0.insert(self.0.partition_point(|&earlier| earlier < stretch), stretch);
        }
    }

    /// Adds a stretch that starts no later than any so far. The sweep keeps them in reverse.
    fn prepend(&mut self, start: u32, mut end: u32) {
        while let Some(&(next_start, next_end)) = self.0.last()
            && next_start <= end
        {
            end = end.max(next_end);
            self.0.pop();
        }
        self.0.push((start, end));
    }
}

/// The lifetime of each register that is `tracked`.
pub fn lifetimes(code: &Code, tracked: &RegTable<bool>) -> RegTable<Lifetime> {
    let mut sweep = Sweep { code, lifetimes: code.table(Lifetime::default()), live: Vec::new(), until: code.table(0) };
    // What is live after each open construct, and where it ends; or, in a first arm, what is live into the second.
    let (mut branches, mut loops) = (Vec::<Vec<Reg>>::new(), Vec::<(Vec<Reg>, u32)>::new());
    let mut exits = an_exit_of_each_loop(code);
    for (position, inst) in code.insts.iter().enumerate().rev() {
        let position = position as u32;
        let results = || code.defs(inst).iter().map(|result| result.reg).filter(|&reg| tracked[reg]);
        match inst.op {
            Op::EndIf => {
                results().for_each(|phi| sweep.define(phi, position));
                branches.push(sweep.live.clone());
            }
            Op::Else => {
                let after = branches.pop().unwrap_or_default();
                branches.push(sweep.live.clone());
                sweep.leave(position);
                sweep.read(after, position);
            }
            Op::If => sweep.read(branches.pop().unwrap_or_default(), position),
            Op::EndLoop => {
                let exit_phis = exits.pop().flatten().map_or(&[][..], |exit| code.defs(exit));
                exit_phis.iter().for_each(|phi| sweep.define(phi.reg, position));
                loops.push((sweep.live.clone(), position));
                sweep.leave(position);
            }
            Op::Break => {
                if code.split_flag(code.uses(inst)).0.is_none() {
                    sweep.leave(position);
                }
                sweep.read(loops.last().into_iter().flat_map(|(after, _)| after).copied(), position);
            }
            Op::Loop => {
                results().for_each(|phi| sweep.define(phi, position));
                let end = loops.pop().map_or(position, |(_, end)| end);
                sweep.live.iter().for_each(|&reg| sweep.until[reg] = sweep.until[reg].max(end));
            }
            _ => results().for_each(|result| sweep.define(result, position)),
        }
        sweep.read(code.uses(inst).iter().map(|source| source.reg).filter(|&reg| tracked[reg]), position);
    }
    code.regs().for_each(|reg| sweep.lifetimes[reg].0.reverse());
    sweep.lifetimes
}

/// A `Break` of each loop, which names the phis that follow it, in the order in which the loops end.
fn an_exit_of_each_loop(code: &Code) -> Vec<Option<&Inst>> {
    let (mut open, mut closed) = (Vec::new(), Vec::new());
    for inst in &code.insts {
        match (inst.op, open.last_mut()) {
            (Op::Loop, _) => open.push(None),
            (Op::Break, Some(exit)) => *exit = Some(inst),
            (Op::EndLoop, _) => closed.extend(open.pop()),
            _ => {}
        }
    }
    closed
}

struct Sweep<'a> {
    code: &'a Code,
    lifetimes: RegTable<Lifetime>,
    live: Vec<Reg>,
    /// Where the current stretch of each live register ends, and zero for the others.
    until: RegTable<u32>,
}

impl Sweep<'_> {
    fn read(&mut self, regs: impl IntoIterator<Item = Reg>, position: u32) {
        for reg in regs {
            if self.until[reg] == 0 {
                self.until[reg] = position;
                self.live.push(reg);
            }
        }
    }

    fn define(&mut self, reg: Reg, position: u32) {
        let end = std::mem::take(&mut self.until[reg]);
        self.lifetimes[reg].prepend(position, end.max(position + 1));
        if let Some(place) = self.live.iter().rposition(|&live| live == reg) {
            self.live.swap_remove(place);
        }
    }

    /// Ends the stretches of all vectors, since no lane comes straight on from the instruction before.
    fn leave(&mut self, position: u32) {
        for reg in self.live.extract_if(.., |reg| self.code.class(*reg) == Class::Vector) {
            self.lifetimes[reg].prepend(position, std::mem::take(&mut self.until[reg]));
        }
    }
}
