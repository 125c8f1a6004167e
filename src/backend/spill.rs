//! Moves vectors to scratch memory until the rest fit.
//!
//! A spilled vector keeps its register up to a *cut*, and is stored wherever it is written. Past the cut it is
//! reloaded into new registers, which last while there is room, within their block. The first sweep chooses the
//! cuts by Belady's rule, and the second rewrites the code.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::intervals::{self, Interval, Loops};
use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Origin, Reg, RegTable, Simd};
use super::payload::Input;
use crate::isa::message::Direction;
use crate::isa::{Hardware, Opcode, Type};
use crate::source::Span;

const NEVER: u32 = u32::MAX;
/// The offsets that a scratch message can name, in registers.
const SLOT_LIMIT: u32 = 4096;

/// The slots would lie beyond the reach of a scratch message.
pub struct OutOfScratch;

/// Spills until at most `budget` dwords are held, as far as vectors can achieve that. Slots are counted in
/// registers, from `first_slot`; the first that is left free is returned.
pub fn spill(
    code: &mut Code,
    simd: Simd,
    hardware: &Hardware,
    budget: i32,
    first_slot: u32,
) -> Result<u32, OutOfScratch> {
    let intervals = intervals::intervals(code);
    let size = Class::Vector.pressure(simd);
    // The load-store cache needs the lanes' offsets, an address made from them, and the surface.
    let budget = if hardware.load_store_cache { budget - 2 * size - 8 } else { budget };
    // How many vectors fit at each position beside the registers that cannot be spilled, one of which is `r0`.
    let mut room: Vec<i32> = intervals::pressure(code, &intervals, simd).iter().map(|held| held.dwords + 8).collect();
    let spillable: Vec<Reg> = code.regs().filter(|&reg| intervals[reg].is_used() && can_spill(code, reg)).collect();
    let all = residents(code, spillable.iter().map(|&reg| (intervals[reg].start, intervals[reg].release())));
    room.iter_mut().zip(&all).for_each(|(held, vectors)| *held = (budget - *held).div_euclid(size) + vectors);

    let next_uses = next_uses(code);
    let cuts = choose_cuts(code, &intervals, &spillable, &room, &next_uses);
    let kept = spillable.iter().map(|&reg| (intervals[reg].start, intervals[reg].release().min(cuts[reg])));
    room.iter_mut().zip(residents(code, kept)).for_each(|(room, vectors)| *room -= vectors);

    let spilled = spillable.into_iter().filter(|&reg| cuts[reg] != NEVER).collect();
    let (slots, end) = assign_slots(code, spilled, &intervals, first_slot, size as u32 / 8)?;
    let mut output = Vec::with_capacity(code.insts.len() * 3 / 2);
    output.push(code.insts[0]);
    let mut rewriter = Rewriter { output, code, cuts, slots, reloaded: Vec::new(), addressing: None };
    if hardware.load_store_cache && end > first_slot {
        rewriter.prepare_addressing(simd);
    }
    rewriter.rewrite(&room, &next_uses);
    Ok(end)
}

fn can_spill(code: &Code, reg: Reg) -> bool {
    code.class(reg) == Class::Vector
        && matches!(code.info(reg).origin, Origin::Computed | Origin::Input(Input::Attribute(_)))
}

/// How many of the ranges hold each position.
fn residents(code: &Code, ranges: impl Iterator<Item = (u32, u32)>) -> Vec<i32> {
    let mut counts = vec![0; code.insts.len() + 1];
    for (start, end) in ranges.filter(|(start, end)| start < end) {
        counts[start as usize] += 1;
        counts[end as usize] -= 1;
    }
    (1..counts.len()).for_each(|position| counts[position] += counts[position - 1]);
    counts
}

/// For each operand, the position of the next instruction that names its register.
fn next_uses(code: &Code) -> Vec<u32> {
    let (mut next, mut next_uses) = (code.table(NEVER), vec![NEVER; code.operands.len()]);
    for (position, inst) in code.insts.iter().enumerate().rev() {
        inst.operands().for_each(|place| next_uses[place] = next[code.operands[place].reg]);
        inst.operands().for_each(|place| next[code.operands[place].reg] = position as u32);
    }
    next_uses
}

/// The position from which each vector has no register of its own.
fn choose_cuts(
    code: &Code,
    intervals: &RegTable<Interval>,
    spillable: &[Reg],
    room: &[i32],
    next_uses: &[u32],
) -> RegTable<u32> {
    let (loops, mut cuts) = (Loops::of(code), code.table(NEVER));
    let (mut next, mut last) = (code.table(NEVER), code.table(0));
    for (position, inst) in code.insts.iter().enumerate().rev() {
        code.operands[inst.operands()].iter().for_each(|operand| next[operand.reg] = position as u32);
    }
    let mut waiting = spillable.to_vec();
    waiting.sort_by_key(|&reg| Reverse(intervals[reg].start));
    let mut resident: Vec<Reg> = Vec::new();
    for (position, inst) in (0..).zip(&code.insts) {
        for place in inst.operands() {
            let reg = code.operands[place].reg;
            (next[reg], last[reg]) = (next_uses[place], position);
        }
        resident.retain(|&reg| intervals[reg].end >= position);
        resident.extend(std::iter::from_fn(|| waiting.pop_if(|reg| intervals[*reg].start <= position)));
        let reloaded = code.operands[inst.operands()].iter().filter(|operand| cuts[operand.reg] != NEVER).count();
        let innermost = loops.around(position).next();
        while (resident.len() + reloaded) as i32 > room[position as usize] {
            // What a loop has used already comes round again, and what it does not use costs it nothing.
            let distance = |reg: Reg| match innermost {
                Some(body) if next[reg] > body.end && last[reg] > body.start => body.end + (last[reg] - body.start),
                Some(body) if next[reg] > body.end => next[reg].saturating_add(body.end),
                _ => next[reg],
            };
            let idle = (0..resident.len()).filter(|&place| last[resident[place]] != position || position == 0);
            let Some(place) = idle.max_by_key(|&place| distance(resident[place])) else { break };
            let victim = resident.swap_remove(place);
            let outermost = loops.around(position).take_while(|body| intervals[victim].start <= body.start).last();
            cuts[victim] = outermost.map_or(position, |body| body.start).max(1);
        }
    }
    cuts
}

fn assign_slots(
    code: &Code,
    mut spilled: Vec<Reg>,
    intervals: &RegTable<Interval>,
    mut end: u32,
    size: u32,
) -> Result<(RegTable<u16>, u32), OutOfScratch> {
    let (mut slots, mut taken) = (code.table(0), BinaryHeap::<Reverse<(u32, u16)>>::new());
    spilled.sort_by_key(|&reg| intervals[reg].start);
    for reg in spilled {
        slots[reg] = match taken.peek() {
            Some(&Reverse((last_use, slot))) if last_use < intervals[reg].start => {
                taken.pop();
                slot
            }
            _ if end + size > SLOT_LIMIT => return Err(OutOfScratch),
            _ => {
                end += size;
                (end - size) as u16
            }
        };
        taken.push(Reverse((intervals[reg].end, slots[reg])));
    }
    Ok((slots, end))
}

/// A register that stands in for a spilled one.
#[derive(Clone, Copy)]
struct Reloaded {
    original: Reg,
    copy: Reg,
    next_use: u32,
}

/// What the load-store cache needs in order to find a slot.
#[derive(Clone, Copy)]
struct Addressing {
    /// Four times each lane's number.
    lane_offsets: Operand,
    surface: Operand,
    slot_bytes: u32,
}

struct Rewriter<'a> {
    addressing: Option<Addressing>,
    code: &'a mut Code,
    cuts: RegTable<u32>,
    slots: RegTable<u16>,
    reloaded: Vec<Reloaded>,
    output: Vec<Inst>,
}

impl Rewriter<'_> {
    fn compute(&mut self, opcode: Opcode, lanes: Lanes, result: Operand, sources: &[Operand], span: Span) {
        self.output.push(self.code.attach(Inst::new(Op::Alu(opcode), lanes, span), &[result], sources));
    }

    fn prepare_addressing(&mut self, simd: Simd) {
        let classes =
            [Class::PerThread(1), Class::PerThread(simd.lanes() / simd.register_lanes()), Class::Scalar, Class::Scalar];
        let [numbers, lane_offsets, base, surface] = classes.map(|class| self.code.new_operand(class));
        let (numbers, number) = (Operand { ty: Type::UW, pitch: 2, ..numbers }, Operand::immediate);
        let mut compute = |opcode, count, result, sources: &[_]| {
            self.compute(opcode, Lanes::Fixed(count), result, sources, Span::NONE)
        };
        compute(Opcode::Mov, 8, numbers, &[number(0x7654_3210).typed(Type::V)]);
        compute(Opcode::Shr, 1, base, &[Operand::scalar(Reg::HEADER, 20), number(10)]);
        compute(Opcode::Shl, 8, lane_offsets, &[numbers, number(2)]);
        compute(Opcode::Shl, 1, surface, &[base, number(6)]);
        for done in [8, 16].into_iter().filter(|&done| done < simd.lanes()) {
            let bits = 4 * u32::from(done);
            compute(Opcode::Add, done, Operand { bits, ..lane_offsets }, &[lane_offsets, number(bits)]);
        }
        self.addressing = Some(Addressing { lane_offsets, surface, slot_bytes: simd.register_bytes() });
    }

    fn rewrite(mut self, room: &[i32], next_uses: &[u32]) {
        let insts = std::mem::take(&mut self.code.insts);
        self.cuts.extend_to(self.code, NEVER);
        for reg in self.code.regs() {
            if self.cuts[reg] != NEVER && self.code.info(reg).origin != Origin::Computed {
                self.transfer(Direction::Write, reg, reg, &insts[0]);
            }
        }
        for (position, inst) in insts.iter().enumerate().skip(1) {
            self.instruction(inst, position as u32, next_uses);
            // The next instruction's own operands are nearest, so they are the last to go.
            let needed = insts.get(position + 1).map_or(0, |next| self.missing(next, position as u32 + 1));
            let kept = if inst.op.is_marker() {
                0
            } else {
                room[position].min(room[(position + 1).min(insts.len() - 1)] - needed)
            };
            self.reloaded.retain(|reloaded| reloaded.next_use != NEVER);
            if self.reloaded.len() as i32 > kept {
                self.reloaded.sort_unstable_by_key(|reloaded| reloaded.next_use);
                self.reloaded.truncate(kept.max(0) as usize);
            }
        }
        self.code.insts = self.output;
    }

    /// How many more registers an instruction will need for spilled operands.
    fn missing(&self, inst: &Inst, position: u32) -> i32 {
        let is_absent = |reg: Reg| !self.reloaded.iter().any(|reloaded| reloaded.original == reg);
        let operands = self.code.operands[inst.operands()].iter();
        operands.filter(|operand| self.cuts[operand.reg] <= position && is_absent(operand.reg)).count() as i32
    }

    fn instruction(&mut self, inst: &Inst, position: u32, next_uses: &[u32]) {
        // A predicated copy leaves some lanes as they were, and so does a write to part of a word.
        let is_predicated = self.code.split_flag(self.code.uses(inst)).0.is_some();
        let keeps_lanes = is_predicated && matches!(inst.op, Op::Alu(Opcode::Mov) | Op::Send(_));
        let mut stores = SmallVec::<(Reg, Reg), 4>::new();
        for place in inst.operands().rev() {
            let (operand, is_written) = (self.code.operands[place], inst.defs().contains(&place));
            let original = operand.reg;
            if self.cuts[original] <= position {
                let is_read = !is_written || keeps_lanes || operand.ty.bytes() < 4;
                self.code.operands[place].reg = self.stand_in(original, is_read, next_uses[place], inst);
            }
            if is_written && self.cuts[original] != NEVER && !matches!(inst.op, Op::Reserve) {
                stores.push((original, self.code.operands[place].reg));
            }
        }
        self.output.push(*inst);
        stores.into_iter().for_each(|(original, holder)| self.transfer(Direction::Write, original, holder, inst));
    }

    fn stand_in(&mut self, original: Reg, is_read: bool, next_use: u32, user: &Inst) -> Reg {
        let held = self.reloaded.iter().position(|reloaded| reloaded.original == original);
        let held = held.map(|place| self.reloaded.swap_remove(place).copy).filter(|_| is_read);
        let copy = held.unwrap_or_else(|| self.code.new_reg(Class::Vector));
        if held.is_none() && is_read {
            self.transfer(Direction::Read, original, copy, user);
        }
        self.reloaded.push(Reloaded { original, copy, next_use });
        copy
    }

    fn transfer(&mut self, direction: Direction, original: Reg, holder: Reg, beside: &Inst) {
        let inst = Inst::new(Op::Scratch(direction, self.slots[original]), Lanes::ACTIVE, beside.span);
        let mut uses = SmallVec::<_, 3>::from([Operand::vector(Reg::HEADER)]);
        if let Some(Addressing { lane_offsets, surface, slot_bytes }) = self.addressing {
            let start = Operand::immediate(slot_bytes * u32::from(self.slots[original]));
            uses[0] = self.code.new_operand(Class::Vector);
            self.compute(Opcode::Add, Lanes::ACTIVE, uses[0], &[lane_offsets, start], beside.span);
            uses.push(surface);
        }
        let value = [Operand::vector(holder)];
        if direction == Direction::Write {
            uses.insert(1, value[0]);
        }
        self.output.push(self.code.attach(inst, if direction == Direction::Read { &value } else { &[] }, &uses));
    }
}
