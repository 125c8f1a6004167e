//! Sending a message: gathering its payload, and putting its result in registers.

use super::program::Step;
use super::registers::{ADDRESS, GRF_COUNT};
use super::{Stop, Thread};
use crate::isa::message::{Addressing, Descriptor, Lengths, Message};
use crate::isa::{GrfRange, Instruction, Operand, Send, Target};
use crate::sim::{Dword, Fault};

/// A message as a shared function receives it.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The GPU.
    pub target: Target,
    /// What is asked for.
    pub message: Message,
    /// The sizes of the payloads and the result.
    pub lengths: Lengths,
    /// Both payloads, end to end.
    pub payload: &'a [Dword],
    /// The undefined bits of each dword of the payload.
    pub undefined: &'a [u32],
    /// The offset of the surface state that `a0` names, if the message uses one.
    pub surface_state: Option<u32>,
    /// The lanes that run. Bit 0 is the instruction's first lane.
    pub enabled: u32,
    /// The instruction's lanes.
    pub exec_size: u8,
    /// The place of its first lane in the thread.
    pub channel_offset: u8,
    /// Whether the thread has no lane on, and is only here because its fused partner has.
    pub idle: bool,
    /// Whether this is the thread's last message.
    pub ends_thread: bool,
}

impl Request<'_> {
    /// Dwords in a register.
    pub fn register(&self) -> usize {
        self.target.native_width() as usize
    }
}

/// The units that a thread can send to.
pub trait SharedFunctions {
    /// Answers a message. `result` starts as what its registers hold, which disabled lanes keep.
    fn send(&mut self, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault>;
}

/// Room for one message, kept between messages.
#[derive(Default)]
pub(super) struct Buffers {
    payload: Vec<Dword>,
    undefined: Vec<u32>,
    result: Vec<Dword>,
}

impl Thread<'_> {
    pub(super) fn send(&mut self, step: &Step, units: &mut dyn SharedFunctions) -> Result<Option<Stop>, Fault> {
        let instruction = &step.instruction;
        let (enabled, ends_thread) = (self.enabled(instruction)?, instruction.ends_thread());
        let Some(send) = instruction.send_fields().filter(|_| enabled != 0 || ends_thread) else { return Ok(None) };
        if ends_thread && self.active != self.dispatched {
            return Err(Fault::new("the thread ends while a branch still has some of its lanes parked"));
        }
        let (target, (descriptor, surface_state)) = (self.program.target, self.descriptor(instruction, send)?);
        let message =
            Message::decode(target, descriptor).ok_or_else(|| Fault::new("the descriptor is not a known message"))?;
        let lengths = descriptor.lengths();
        let first = registers(instruction.src[0], lengths.payload)?;
        let second = registers(instruction.src[1], lengths.second_payload)?;
        let written = registers(instruction.dst, lengths.result)?;
        if send.descriptor_in_a0 || send.extended_in_a0.is_some() {
            self.check_free(step, first.mask() | second.mask(), written.mask())?;
        }

        let Buffers { payload, undefined, result } = &mut self.buffers;
        payload.clear();
        undefined.clear();
        result.clear();
        for range in [first, second] {
            payload.extend(self.registers.dwords(range.indices()).map(Dword::from));
            undefined.extend(self.registers.dwords(range.indices()).map(|word| word.undefined));
        }
        result.extend(self.registers.dwords(written.indices()).map(Dword::from));
        let (exec_size, channel_offset, idle) = (instruction.exec_size, instruction.channel_offset, self.active == 0);
        let request = Request {
            target,
            message,
            lengths,
            payload,
            undefined,
            surface_state,
            enabled,
            exec_size,
            channel_offset,
            idle,
            ends_thread,
        };
        units.send(&request, result)?;

        for dword in 0..self.buffers.result.len() {
            let value = self.buffers.result[dword];
            // A dword that was left alone keeps its record of which bits are defined.
            if value != self.get(written.start.into(), dword) {
                self.set(written.start.into(), dword, value);
            }
        }
        Ok(ends_thread.then_some(Stop::Ended))
    }

    /// The descriptor with what `a0` adds, and any surface state that `a0` names instead.
    fn descriptor(&self, instruction: &Instruction, send: &Send) -> Result<(Descriptor, Option<u32>), Fault> {
        let from_a0 = |dword: u8| {
            let word = self.registers.read(ADDRESS + 4 * usize::from(dword), 4);
            let garbage = || Fault::new("the descriptor in a0 is undefined, which can hang a GPU");
            (word.undefined == 0).then_some(word.bits).ok_or_else(garbage)
        };
        let bits = if send.descriptor_in_a0 { from_a0(0)? } else { send.descriptor.bits };
        let (target, own) = (self.program.target, Descriptor { bits, ..send.descriptor });
        let Some(extended) = send.extended_in_a0.map(from_a0).transpose()? else { return Ok((own, None)) };
        let uses_table = matches!(
            Message::decode(target, own),
            Some(Message::Lsc(message)) if matches!({ message.addressing }, Addressing::Table(_))
        );
        Ok(match instruction.encoded_extended_bits(target) {
            0 => (Descriptor { extended: extended & !0x3f, ..own }, None),
            _ if uses_table => (Descriptor { extended: own.extended | extended & !0xfff, ..own }, None),
            _ => (own, Some(extended)),
        })
    }
}

fn registers(operand: Operand, count: u8) -> Result<GrfRange, Fault> {
    let range = GrfRange::whole(operand, count);
    let fits = range.indices().len() == usize::from(count) && usize::from(range.end) <= GRF_COUNT;
    fits.then_some(range).ok_or_else(|| Fault::new("a payload or result does not lie within the general registers"))
}
