//! A kernel, decoded and checked once for all of its threads.

use std::array;
use std::cell::Cell;

use super::registers::{self, GROUP};
use crate::isa::message::Message;
use crate::isa::timing::Cost;
use crate::isa::{
    self, Footprint, InFlight, Instruction, Listing, Opcode, Operand, Place, Register, SyncFunction, Target, Type,
};
use crate::sim::{Config, Fault, Totals};

/// How an operand's elements are reached.
#[derive(Clone, Copy, Debug)]
pub(super) enum Access {
    Null,
    /// The same immediate in every lane.
    Constant(u32),
    /// A packed-vector immediate, unpacked.
    Constants([u32; GROUP]),
    /// One element, at this byte address.
    Scalar(usize),
    /// Whole groups of consecutive dwords from this byte address.
    Packed(usize),
    /// Any other region from this byte address.
    Region(usize),
    /// Through a word of `a0`, plus an offset.
    Indirect(u8, i16),
}

/// An instruction, ready to run.
pub(super) struct Step {
    pub instruction: Instruction,
    pub dst: Access,
    pub src: [Access; 3],
    /// The lanes that read all their sources before any writes: half, if it takes two registers.
    pub pass_lanes: usize,
    /// Whether an operand has 64-bit elements.
    pub is_wide: bool,
    /// Whether it writes the accumulator without naming it.
    pub writes_accumulator: bool,
    /// Whether a source is one of the registers that are worked out on demand.
    pub reads_thread_state: bool,
    /// The registers that may still be in use by earlier instructions.
    pub in_flight: [InFlight; 2],
    /// How many earlier instructions only run when the whole work group or thread means them to.
    pub rendezvous_before: u32,
}

/// A decoded kernel.
pub struct Program {
    pub(super) target: Target,
    instructions: Vec<Instruction>,
    pub(super) steps: Vec<Step>,
    /// The first of the hardware's rules that the kernel breaks.
    pub(super) violation: Option<Fault>,
    /// What each instruction touches and costs, if threads are timed.
    pub(super) costs: Vec<(Footprint, Cost)>,
    /// The sums over the timed threads that have ended.
    pub totals: Cell<Totals>,
}

impl Program {
    /// Decodes a kernel.
    pub fn decode(target: Target, bytes: &[u8], config: &Config) -> Result<Self, Fault> {
        let instructions = isa::decode(target, bytes).map_err(|error| Fault::new(error.to_string()))?;
        let isa::Analysis { violations, in_flight } = isa::analyze(target, &instructions);
        let cost = |instruction: &Instruction| {
            let footprint = instruction.footprint(target);
            (footprint, instruction.cost(target, &footprint))
        };
        let costs = if config.timed {
            isa::with_inferred_descriptors(target, &instructions).iter().map(cost).collect()
        } else {
            Vec::new()
        };
        let mut program =
            Self { target, instructions, steps: Vec::new(), violation: None, costs, totals: Cell::default() };
        program.violation =
            violations.first().map(|broken| program.blame(broken.index, Fault::new(broken.to_string())));
        let mut rendezvous = 0;
        for (index, (instruction, in_flight)) in program.instructions.iter().zip(in_flight).enumerate() {
            let step =
                Step::new(target, instruction, in_flight, rendezvous).map_err(|fault| program.blame(index, fault))?;
            program.steps.push(step);
            rendezvous += u32::from(is_rendezvous(target, instruction));
        }
        Ok(program)
    }

    pub(super) fn listing(&self) -> Listing<'_> {
        Listing::new(self.target, &self.instructions)
    }

    pub(super) fn blame(&self, index: usize, fault: Fault) -> Fault {
        let listing = self.listing();
        if index < self.instructions.len() { fault.at(listing.offset(index), &listing.quote(index)) } else { fault }
    }
}

fn is_rendezvous(target: Target, instruction: &Instruction) -> bool {
    instruction.ends_thread()
        || instruction.opcode == Opcode::Sync(SyncFunction::Bar)
        || instruction.message(target) == Some(Message::Barrier)
}

impl Step {
    fn new(
        target: Target,
        instruction: &Instruction,
        in_flight: [InFlight; 2],
        rendezvous_before: u32,
    ) -> Result<Self, Fault> {
        let lanes = usize::from(instruction.exec_size);
        let mut step = Self {
            instruction: *instruction,
            dst: Access::Null,
            src: [Access::Null; 3],
            pass_lanes: lanes,
            is_wide: instruction.execution_bytes() == 8 || instruction.dst.ty.bytes() == 8,
            writes_accumulator: instruction.writes_accumulator(target),
            reads_thread_state: false,
            in_flight,
            rendezvous_before,
        };
        if instruction.opcode.is_arithmetic() {
            step.dst = access(target, instruction.dst, instruction.exec_size)?;
            for (slot, &source) in step.src.iter_mut().zip(instruction.sources()) {
                *slot = access(target, source, instruction.exec_size)?;
                step.reads_thread_state |=
                    matches!(source.named_register(), Some(Register::ChannelEnable | Register::Timestamp));
            }
            if instruction.runs_as_halves(target) {
                step.pass_lanes /= 2;
            }
        }
        Ok(step)
    }
}

fn access(target: Target, operand: Operand, exec_size: u8) -> Result<Access, Fault> {
    if operand.ty.bytes() == 8 && !(target.hardware().float64 || target.hardware().int64) {
        return Err(Fault::new("this GPU has no 64-bit types"));
    }
    let (register, offset) = match operand.place {
        Place::Immediate(bits) => return Ok(immediate(bits.get() as u32, operand.ty)),
        Place::Indirect { address, offset } => return Ok(Access::Indirect(address, offset)),
        Place::Direct { register, offset } => (register, usize::from(offset)),
    };
    let Some((start, limit)) = registers::locate(target, register) else { return Ok(Access::Null) };
    let address = start + offset;
    if address + operand.span(exec_size) as usize > limit || !address.is_multiple_of(operand.ty.bytes() as usize) {
        return Err(Fault::new("an operand is misaligned, or runs past the last register of its kind"));
    }
    Ok(match operand.region.stride(exec_size) {
        Some(0) => Access::Scalar(address),
        Some(1) if operand.ty.bytes() == 4 && usize::from(exec_size) >= GROUP => Access::Packed(address),
        _ => Access::Region(address),
    })
}

fn immediate(bits: u32, ty: Type) -> Access {
    let nibble = |lane: usize| bits << (28 - 4 * lane);
    match ty {
        Type::UV => Access::Constants(array::from_fn(|lane| nibble(lane) >> 28)),
        Type::V => Access::Constants(array::from_fn(|lane| (nibble(lane) as i32 >> 28) as u32 & 0xffff)),
        Type::VF => Access::Constants(array::from_fn(|lane| restricted_float(bits.to_le_bytes()[lane % 4]))),
        _ => Access::Constant(bits),
    }
}

/// A sign, three bits of exponent biased by 3, and four of fraction.
fn restricted_float(byte: u8) -> u32 {
    let (sign, magnitude) = (u32::from(byte & 0x80) << 24, u32::from(byte & 0x7f));
    if magnitude == 0 { sign } else { sign | ((magnitude << 19) + ((127 - 3) << 23)) }
}
