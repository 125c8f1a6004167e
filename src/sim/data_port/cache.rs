//! The load-store cache's messages.

use super::access::{self, Shape};
use super::payload::{Vectors, bad_lengths};
use super::space::Space;
use super::{DataPort, SCRATCH_BASE, buffer_space, excuse, typed_atomic};
use crate::isa::SharedFunction;
use crate::isa::message::{Addressing, Direction, ElementSize, Elements, LscMessage, LscOp};
use crate::sim::eu::Request;
use crate::sim::{Bindings, Dword, Fault, Memory};

impl DataPort {
    /// Answers a message to the load-store cache.
    pub fn send_to_cache(
        &mut self,
        memory: &mut Memory,
        bindings: &Bindings,
        message: LscMessage,
        request: &Request<'_>,
        result: &mut [Dword],
    ) -> Result<(), Fault> {
        let LscMessage { unit, op, addressing, .. } = message;
        if unit == SharedFunction::Shared {
            self.note_shared_access(matches!(op, LscOp::Fence(..)), result);
        }
        let mut space = match (unit, addressing, op) {
            (.., LscOp::Fence(..)) => {
                result.fill(Dword::POISON);
                return if result.len() == request.register() { Ok(()) } else { Err(bad_lengths()) };
            }
            (SharedFunction::Typed, Addressing::Table(index), _) => {
                let (surface, vectors) = (bindings.surface(index)?, Vectors::of_message(request, message)?);
                return match op {
                    LscOp::Transfer(_, ElementSize::Dword, Elements::Channels(channels)) => {
                        access::typed(memory, surface, &vectors, channels, result)
                    }
                    LscOp::Atomic(op, ElementSize::Dword) => typed_atomic(memory, surface, &vectors, op, result),
                    _ => Err(Fault::new("an image is read and written by channels of a dword")),
                };
            }
            (SharedFunction::Shared, Addressing::Flat, _) => self.shared_space()?,
            (SharedFunction::Untyped, Addressing::Flat64, _) => Space::Flat(memory),
            (SharedFunction::Untyped, Addressing::Table(index), _) => buffer_space(memory, bindings, index)?,
            (SharedFunction::Untyped, Addressing::SurfaceState, _) => {
                if request.surface_state != Some(SCRATCH_BASE >> 4) || self.scratch.size() == 0 {
                    return Err(Fault::new("the thread has no scratch, or the surface state is not that of r0.5"));
                }
                Space::Scratch(&mut self.scratch, 0)
            }
            _ => return Err(Fault::new("this unit does not take such addresses, or they are not simulated")),
        };
        let is_load = matches!(op, LscOp::Transfer(Direction::Read, ..));
        untyped(&mut space, message, request, result).or_else(|fault| excuse(fault, request, &space, is_load, result))
    }
}

impl Elements {
    /// A bit for each element that a lane moves.
    pub(in crate::sim) fn mask(self) -> u8 {
        match self {
            Self::Channels(mask) => mask,
            Self::Vector(count) | Self::Block(count) => u8::MAX >> (8 - count.min(8)),
        }
    }
}

impl<'a> Vectors<'a> {
    /// The parts of a message whose lanes each have their own address.
    pub fn of_message(request: &'a Request<'a>, message: LscMessage) -> Result<Self, Fault> {
        let counts = match message.op {
            LscOp::Transfer(direction, _, elements) => access::vector_counts(direction, elements.mask()),
            LscOp::Atomic(op, _) => (op.operands().into(), usize::from(request.lengths.result > 0)),
            LscOp::Fence(..) => (0, 1),
        };
        Self::of_cache(request, message, counts)
    }
}

fn untyped(
    space: &mut Space<'_>,
    message: LscMessage,
    request: &Request<'_>,
    result: &mut [Dword],
) -> Result<(), Fault> {
    match message.op {
        LscOp::Transfer(direction, ElementSize::Dword, Elements::Block(count)) => {
            block(space, message, request, (direction, count.into()), result)
        }
        LscOp::Transfer(_, size, elements @ (Elements::Vector(_) | Elements::Channels(_))) => {
            let bytes = match (size, elements) {
                (ElementSize::Dword, _) => 4,
                (ElementSize::Word, Elements::Vector(1)) => 2,
                (ElementSize::Byte, Elements::Vector(1)) => 1,
                _ => return Err(Fault::new("bytes and words move one to a lane, and qwords are not simulated")),
            };
            let alignment = if elements == Elements::Vector(1) { 1 } else { 4 };
            let (vectors, shape) = (
                Vectors::of_message(request, message)?,
                Shape { channels: elements.mask(), bytes, scale: 1, alignment },
            );
            access::scattered(space, &vectors, shape, result)?;
            // Unlike the data cache, this unit clears the rest of a narrow element's dword.
            for lane in vectors.enabled().filter(|_| bytes < 4) {
                result.get_mut(lane).into_iter().for_each(|slot| slot.bits &= (1 << (8 * bytes)) - 1);
            }
            Ok(())
        }
        LscOp::Atomic(op, ElementSize::Dword) => {
            let vectors = Vectors::of_message(request, message)?;
            access::atomic(space, &vectors, op, |lane| vectors.address(lane).map(Some), result)
        }
        _ => Err(Fault::new("blocks and atomic operations are only simulated on dwords")),
    }
}

fn block(
    space: &mut Space<'_>,
    message: LscMessage,
    request: &Request<'_>,
    (direction, dwords): (Direction, usize),
    result: &mut [Dword],
) -> Result<(), Fault> {
    if request.exec_size != 1 {
        return Err(Fault::new("a block message has one lane"));
    }
    let registers = dwords.div_ceil(request.register());
    let vectors = Vectors::of_cache(
        request,
        message,
        if direction == Direction::Read { (0, registers) } else { (registers, 0) },
    )?;
    let start = access::aligned(vectors.address(0)?, 4)?;
    result.fill(Dword::POISON);
    for (index, offset) in (start..).step_by(4).take(dwords).enumerate() {
        match direction {
            Direction::Read => result[index] = space.load(offset, 4),
            Direction::Write => space.store(offset, 4, vectors.data(0, index).bits, vectors.undefined(0, index))?,
        }
    }
    Ok(())
}
