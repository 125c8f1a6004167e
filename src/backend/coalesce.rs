//! Takes the code out of SSA form.
//!
//! A phi shares a register with each of its operands that it can, those in the deepest loops first. The rest are
//! copied on their edges.

use smallvec::SmallVec;

use super::lifetimes::{Lifetime, lifetimes};
use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Origin, Reg, RegTable};

/// A destination and its source.
type Copies = SmallVec<(Operand, Operand), 8>;

/// Leaves the markers of control flow with only their conditions.
pub fn coalesce(code: &mut Code) {
    let (mut tracked, mut pairs, mut depth) = (code.table(false), Vec::new(), 0u32);
    for inst in code.insts.iter().filter(|inst| inst.op.is_marker()) {
        for (phi, source) in code.defs(inst).iter().zip(code.uses(inst)) {
            tracked[phi.reg] = true;
            if can_share(code, *phi, *source) {
                tracked[source.reg] = true;
                pairs.push((2 * depth + u32::from(!matches!(inst.op, Op::Break)), phi.reg, source.reg));
            }
        }
        depth = depth + u32::from(matches!(inst.op, Op::Loop)) - u32::from(matches!(inst.op, Op::EndLoop));
    }
    if !code.regs().any(|reg| tracked[reg]) {
        return;
    }
    let mut classes = Classes { leaders: code.table(Reg::NONE), lifetimes: lifetimes(code, &tracked) };
    pairs.sort_by_key(|&(weight, ..)| std::cmp::Reverse(weight));
    pairs.into_iter().for_each(|(_, phi, source)| classes.try_join(phi, source));
    for operand in code.operands.iter_mut() {
        operand.reg = classes.leader(operand.reg);
    }
    place_copies(code, &classes.lifetimes);
}

fn can_share(code: &Code, phi: Operand, source: Operand) -> bool {
    let is_whole = code.is_plain(source) || (code.class(source.reg) == Class::Scalar && source.is_raw());
    is_whole && code.class(source.reg) == code.class(phi.reg) && code.info(source.reg).origin == Origin::Computed
}

/// Sets of registers that become one.
struct Classes {
    leaders: RegTable<Reg>,
    /// The lifetime of each leader's whole set.
    lifetimes: RegTable<Lifetime>,
}

impl Classes {
    fn leader(&mut self, reg: Reg) -> Reg {
        let mut leader = reg;
        while self.leaders[leader] != Reg::NONE {
            leader = self.leaders[leader];
        }
        let mut member = reg;
        while member != leader {
            member = std::mem::replace(&mut self.leaders[member], leader);
        }
        leader
    }

    fn try_join(&mut self, a: Reg, b: Reg) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a != b && !self.lifetimes[a].overlaps(&self.lifetimes[b]) {
            let absorbed = std::mem::take(&mut self.lifetimes[b]);
            self.lifetimes[a].absorb(absorbed);
            self.leaders[b] = a;
        }
    }
}

fn place_copies(code: &mut Code, lifetimes: &RegTable<Lifetime>) {
    let insts = std::mem::take(&mut code.insts);
    let mut output = Vec::with_capacity(insts.len() + 16);
    let mut has_moved = vec![false; insts.len()];
    let empty_arms = empty_arms(&insts);
    for (position, inst) in insts.iter().enumerate() {
        if !inst.op.is_marker() {
            output.push(*inst);
            continue;
        }
        // An arm that holds only copies costs an `else`, unless all lanes can make them beforehand.
        if let Some(edge) = empty_arms[position].map(|edge| edge as usize) {
            let (copies, at) = (copies(code, &insts[edge]), position as u32);
            if copies.iter().all(|(to, _)| !lifetimes[to.reg].is_live_within(at - 1, at)) {
                sequence(code, copies, None, inst, &mut output);
                has_moved[edge] = true;
            }
        }
        let condition = code.split_flag(code.uses(inst)).0;
        if !has_moved[position] {
            sequence(code, copies(code, inst), condition, inst, &mut output);
        }
        output.push(code.attach(*inst, &[], condition.as_slice()));
    }
    code.insts = output;
}

/// For each `If` with an arm that holds no instruction, the position of the marker that ends that arm.
fn empty_arms(insts: &[Inst]) -> Vec<Option<u32>> {
    let (mut ends, mut open) = (vec![None; insts.len()], Vec::new());
    for (position, [this, next]) in insts.array_windows().enumerate() {
        if matches!(this.op, Op::If) {
            open.push(position);
        }
        if let ([Op::If, Op::Else] | [Op::Else, Op::EndIf], Some(&start)) = ([this.op, next.op], open.last()) {
            ends[start] = Some(position as u32 + 1);
        }
        if matches!(next.op, Op::EndIf) {
            open.pop();
        }
    }
    ends
}

/// What an edge still has to copy.
fn copies(code: &Code, marker: &Inst) -> Copies {
    let pairs = code.defs(marker).iter().copied().zip(code.uses(marker).iter().copied());
    pairs.filter(|&(to, from)| to.reg != from.reg || !can_share(code, to, from)).collect()
}

/// Makes parallel copies one at a time, breaking each cycle with a new register.
fn sequence(code: &mut Code, mut copies: Copies, predicate: Option<Operand>, marker: &Inst, output: &mut Vec<Inst>) {
    while !copies.is_empty() {
        let is_read = |reg| copies.iter().any(|(to, from)| from.reg == reg && to.reg != reg);
        if let Some(free) = copies.iter().rposition(|(to, _)| !is_read(to.reg)) {
            let (to, from) = copies.swap_remove(free);
            output.push(match from.is_null() {
                true => code.attach(Inst::new(Op::Reserve, Lanes::ACTIVE, marker.span), &[to], &[]),
                false => code.copy(to, from, predicate, marker.span),
            });
        } else {
            let blocked = copies[0].0;
            let spare = code.new_operand(code.class(blocked.reg));
            output.push(code.copy(spare, blocked, None, marker.span));
            copies.iter_mut().filter(|(_, from)| from.reg == blocked.reg).for_each(|(_, from)| from.reg = spare.reg);
        }
    }
}
