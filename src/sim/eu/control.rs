//! Which lanes run: the execution mask, predicates and branches.
//!
//! As in the hardware, a lane that leaves the running set is parked at the instruction where it
//! will resume, and the thread jumps only when no lane is left.

use super::Thread;
use super::registers::{FLAGS, Word, low_bits};
use crate::isa::{Instruction, Opcode};
use crate::sim::Fault;

/// One time in so many, a block that no lane needs is run anyway, as for a fused partner.
const FUSED_RUN_ODDS: u8 = 3;

impl Thread<'_> {
    /// The instruction's lanes that the execution mask lets run. Bit 0 is its first lane.
    pub(super) fn unmasked(&self, instruction: &Instruction) -> u32 {
        let lanes = if instruction.no_mask { u32::MAX } else { self.active >> instruction.channel_offset };
        lanes & low_bits(instruction.exec_size.into())
    }

    /// The lanes that run an instruction whose predicate must be known. At a branch a helper lane may go either way: what an
    /// atomic operation returns to it is undefined.
    pub(super) fn enabled(&self, instruction: &Instruction) -> Result<u32, Fault> {
        let (lanes, passing) = (self.unmasked(instruction), self.predicate(instruction));
        let helpers = if instruction.opcode.is_branch() { self.helpers >> instruction.channel_offset } else { 0 };
        let doubtful = lanes & passing.undefined & !helpers;
        if doubtful != 0 {
            let lane = doubtful.trailing_zeros() + u32::from(instruction.channel_offset);
            return Err(Fault::new(format!(
                "lane {lane}'s predicate is undefined, so on a GPU it could go either way"
            )));
        }
        Ok(lanes & passing.bits)
    }

    /// The instruction's lanes that pass its predicate. Bit 0 is its first lane.
    #[inline]
    pub(super) fn predicate(&self, instruction: &Instruction) -> Word {
        let Some(predicate) = instruction.predicate else { return Word::new(u32::MAX) };
        let flag = |register: u8| self.registers.read(FLAGS + 4 * usize::from(register), 4);
        let (group, own) = (predicate.group, flag(instruction.flag.register()));
        // "All set" is "not any clear".
        let flip = |word: Word, flipped: bool| Word { bits: if flipped { !word.bits } else { word.bits }, ..word };
        let mut any = flip(own, group.needs_all());
        if group.is_vertical() {
            any = either(any, flip(flag(instruction.flag.register() ^ 1), group.needs_all()));
        }
        for distance in (0..group.width(instruction.exec_size).ilog2()).map(|level| 1 << level) {
            let lower = u32::MAX / ((1 << distance) + 1);
            any = either(any, any.map(|bits| bits >> distance & lower | (bits & lower) << distance));
        }
        let combined = flip(any, group.needs_all());
        flip(combined, predicate.inverted).map(|bits| bits.rotate_right(first_flag_bit(instruction)))
    }

    /// Sets the flag bits of some of the instruction's lanes.
    pub(super) fn write_flag(&mut self, instruction: &Instruction, lanes: u32, outcome: Word) {
        let place = |bits: u32| bits.rotate_left(first_flag_bit(instruction));
        self.registers.write_bits(
            FLAGS + 4 * usize::from(instruction.flag.register()),
            place(lanes),
            outcome.map(place),
        );
    }

    pub(super) fn branch(&mut self, index: usize, instruction: &Instruction) -> Result<(), Fault> {
        if self.executed > self.config.max_instructions {
            let limit = self.config.max_instructions;
            return Err(Fault::new(format!("the thread has run {limit} instructions; a runaway loop hangs a GPU")));
        }
        if self.dispatched & !(low_bits(instruction.exec_size.into()) << instruction.channel_offset) != 0 {
            return Err(Fault::new("the branch is narrower than its thread, so some lanes would not follow it"));
        }
        let targets = instruction.targets().unwrap_or_default();
        let (jip, uip) = (targets.jip as usize, targets.uip as usize);
        let passing = self.enabled(instruction)? << instruction.channel_offset & self.active;
        let (leaving, resume) = match instruction.opcode {
            Opcode::If => (self.active & !passing, jip),
            Opcode::Else => (self.active, jip),
            Opcode::While => (self.active & !passing, index + 1),
            Opcode::Break => (passing, uip + 1),
            Opcode::Continue | Opcode::Halt => (passing, uip),
            _ => (0, index),
        };
        self.parked[resume] |= leaving;
        self.active &= !leaving;
        let jumps = match instruction.opcode {
            Opcode::While => self.active != 0 || self.partner_runs(jip, index),
            _ => self.active | self.parked[index + 1] == 0 && !self.partner_runs(index, jip),
        };
        if jumps {
            self.next = jip;
        }
        Ok(())
    }

    /// Whether the other thread of a fused pair needs instructions that this one does not.
    fn partner_runs(&mut self, start: usize, end: usize) -> bool {
        let rendezvous = |index: usize| self.program.steps.get(index).map(|step| step.rendezvous_before);
        self.config.hostile && rendezvous(start) == rendezvous(end) && self.random.u8(..FUSED_RUN_ODDS) == 0
    }
}

fn first_flag_bit(instruction: &Instruction) -> u32 {
    u32::from(instruction.flag.half()) * 16 + u32::from(instruction.channel_offset)
}

/// A bitwise OR, which is defined wherever either side is a defined one.
fn either(a: Word, b: Word) -> Word {
    let certain = a.bits & !a.undefined | b.bits & !b.undefined;
    Word { bits: a.bits | b.bits, undefined: (a.undefined | b.undefined) & !certain }
}
