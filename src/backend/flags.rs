//! Gives each boolean a flag register.
//!
//! The flags are a cache: when there are too few, the boolean whose next use is furthest away loses its place.
//! One that is needed again after that is saved in a scalar where it is computed, which is on every path to its
//! uses, and restored where it is used.

use smallvec::SmallVec;

use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Reg, RegTable, Simd};
use crate::isa::{Flag, Hardware, Opcode};

const NEVER: u32 = u32::MAX;
/// Where [`Reg::DEAD_PIXELS`] lives.
pub const DEAD_PIXELS: Flag = Flag::new(1, 0);

/// The flags that booleans may have.
pub fn available(code: &Code, simd: Simd, hardware: &Hardware) -> SmallVec<Flag, 4> {
    let tracks_pixels = code.insts.iter().any(|inst| matches!(inst.op, Op::FindHelpers));
    (0..2 * hardware.flag_registers)
        .step_by(simd.lanes().div_ceil(16).into())
        .map(Flag)
        .filter(|&flag| !(tracks_pixels && flag == DEAD_PIXELS))
        .collect()
}

/// Sets the `bits` of each flag operand to its register.
pub fn allocate(code: &mut Code, flags: &[Flag]) {
    if !code.operands.iter().any(|operand| code.class(operand.reg) == Class::Flag) {
        return;
    }
    let next_uses = next_uses(code);
    let mut is_tested = code.table(false);
    for inst in code.insts.iter().filter(|inst| !matches!(inst.op, Op::Mask(_))) {
        code.uses(inst).last().into_iter().for_each(|last| is_tested[last.reg] = true);
    }
    let slots = flags.iter().map(|&flag| Slot { flag, holder: Reg::NONE, next_use: NEVER, depth: 0 }).collect();
    let insts = std::mem::take(&mut code.insts);
    let (saved, output) = (code.table(Reg::NONE), Vec::with_capacity(insts.len()));
    let mut cache = Cache { code, is_tested, slots, next_uses, saved, output, depth: 0, has_saved: false };
    insts.into_iter().for_each(|inst| cache.visit(inst));
    cache.finish();
}

/// For each flag operand, the position of the next instruction that reads that flag.
fn next_uses(code: &Code) -> Vec<u32> {
    let (mut next, mut next_uses) = (code.table(NEVER), vec![NEVER; code.operands.len()]);
    for (position, inst) in code.insts.iter().enumerate().rev() {
        inst.operands().for_each(|place| next_uses[place] = next[code.operands[place].reg]);
        code.uses(inst).iter().for_each(|source| next[source.reg] = position as u32);
    }
    next_uses
}

struct Slot {
    flag: Flag,
    holder: Reg,
    next_use: u32,
    /// How deep in control flow it was filled. It cannot be trusted outside that arm or loop.
    depth: u32,
}

struct Cache<'a> {
    code: &'a mut Code,
    slots: SmallVec<Slot, 4>,
    next_uses: Vec<u32>,
    /// The scalar in which each boolean is saved, if it is.
    saved: RegTable<Reg>,
    /// Whether each boolean is ever a predicate. The others need no flag, if a mask operation makes them.
    is_tested: RegTable<bool>,
    has_saved: bool,
    output: Vec<Inst>,
    depth: u32,
}

impl Cache<'_> {
    fn visit(&mut self, inst: Inst) {
        let mut predicate = None;
        if matches!(inst.op, Op::Mask(_)) {
            self.prefer_scalars(&inst);
        }
        for place in inst.uses() {
            let source = self.code.operands[place];
            if self.code.class(source.reg) != Class::Flag {
                continue;
            }
            let held = self.slots.iter().position(|slot| slot.holder == source.reg);
            // A mask operation can read a saved copy where it is, and only its first source can be a flag.
            let is_data = matches!(inst.op, Op::Mask(_));
            if is_data && (place > inst.uses().start || (held.is_none() && source.reg != Reg::DEAD_PIXELS)) {
                self.code.operands[place] = self.saved_copy(source, &inst).negated_if(source.negate);
                held.into_iter().for_each(|slot| self.slots[slot].next_use = self.next_uses[place]);
            } else if source.reg == Reg::DEAD_PIXELS {
                self.code.operands[place].bits = DEAD_PIXELS.0.into();
            } else {
                let slot = held.unwrap_or_else(|| self.restore(source, &inst));
                self.hold(slot, place, if held.is_some() { self.slots[slot].depth } else { self.depth });
                predicate = (!is_data).then_some(slot);
            }
        }
        if let Some(place) =
            inst.defs().last().filter(|&place| self.code.class(self.code.operands[place].reg) == Class::Flag)
        {
            match self.code.operands[place].reg {
                Reg::DEAD_PIXELS => self.code.operands[place].bits = DEAD_PIXELS.0.into(),
                // An instruction names one flag, for its predicate and its condition alike.
                _ => self.hold(predicate.unwrap_or_else(|| self.victim()), place, self.depth),
            }
        }
        self.output.push(inst);
        self.follow(inst.op);
    }

    /// Has a mask operation write a scalar if it can, and read from one a source that is saved there anyway.
    fn prefer_scalars(&mut self, inst: &Inst) {
        let (result, first) = (self.code.defs(inst)[0], inst.uses().start);
        if inst.uses().len() == 2 && self.saved[self.code.operands[first].reg] != Reg::NONE {
            self.code.operands.swap(first, first + 1);
            self.next_uses.swap(first, first + 1);
        }
        if self.code.class(result.reg) == Class::Flag && !self.is_tested[result.reg] {
            self.code.operands[inst.defs().start] = self.saved_copy(result, inst);
        }
    }

    /// Forgets what may not be in the flags on every path past a marker.
    fn follow(&mut self, op: Op) {
        let forgotten_from = match op {
            Op::Loop | Op::Resume => 0,
            Op::Else | Op::EndIf | Op::EndLoop => self.depth,
            _ => u32::MAX,
        };
        for slot in self.slots.iter_mut().filter(|slot| slot.depth >= forgotten_from) {
            (slot.holder, slot.next_use) = (Reg::NONE, NEVER);
        }
        self.depth += u32::from(matches!(op, Op::If | Op::Loop));
        self.depth -= u32::from(matches!(op, Op::EndIf | Op::EndLoop));
    }

    fn hold(&mut self, slot: usize, place: usize, depth: u32) {
        let (operand, slot) = (&mut self.code.operands[place], &mut self.slots[slot]);
        operand.bits = slot.flag.0.into();
        (slot.holder, slot.next_use, slot.depth) = (operand.reg, self.next_uses[place], depth);
    }

    fn victim(&self) -> usize {
        (0..self.slots.len()).rev().max_by_key(|&slot| self.slots[slot].next_use).unwrap_or(0)
    }

    fn saved_copy(&mut self, flag: Operand, reader: &Inst) -> Operand {
        // The dead pixels change, so they are copied afresh.
        if flag.reg == Reg::DEAD_PIXELS {
            let copy = self.code.new_operand(Class::Scalar);
            self.transfer(copy, Operand::scalar(flag.reg, DEAD_PIXELS.0.into()), reader);
            return copy;
        }
        if self.saved[flag.reg] == Reg::NONE {
            (self.saved[flag.reg], self.has_saved) = (self.code.new_reg(Class::Scalar), true);
        }
        Operand::scalar(self.saved[flag.reg], 0)
    }

    fn restore(&mut self, flag: Operand, reader: &Inst) -> usize {
        let (slot, copy) = (self.victim(), self.saved_copy(flag, reader));
        self.transfer(Operand::scalar(flag.reg, self.slots[slot].flag.0.into()), copy, reader);
        slot
    }

    fn transfer(&mut self, to: Operand, from: Operand, beside: &Inst) {
        let inst = Inst::new(Op::Mask(Opcode::Mov), Lanes::First, beside.span);
        self.output.push(self.code.attach(inst, &[to], &[from]));
    }

    /// Adds the saves, now that it is known which are needed.
    fn finish(mut self) {
        if self.has_saved {
            self.saved.extend_to(self.code, Reg::NONE);
            for inst in std::mem::take(&mut self.output) {
                self.output.push(inst);
                let Some(&flag) = self.code.defs(&inst).last() else { continue };
                match std::mem::replace(&mut self.saved[flag.reg], Reg::NONE) {
                    Reg::NONE => {}
                    copy => self.transfer(Operand::scalar(copy, 0), flag, &inst),
                }
            }
        }
        self.code.insts = self.output;
    }
}
