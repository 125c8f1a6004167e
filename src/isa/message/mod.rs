//! Messages to the shared functions, and the descriptors that encode them.
//!
//! A [`Message`] says what is asked for. [`Message::encode`] and [`Message::decode`] turn it into
//! a [`Descriptor`] and back. Each type's documentation gives the layout of its payload, which is
//! a send's two payloads end to end, split anywhere.

mod data;
mod graphics;
mod sampler;

pub use data::{AtomicOp, DataMessage, DataOp, Direction, Surface};
pub use graphics::{ColorLayout, InterpolateAt, InterpolatorMessage, RenderTargetRead, RenderTargetWrite, UrbMessage};
pub use sampler::{SamplerMessage, SamplerOp, SamplerParameter};

use super::SharedFunction;

/// A run of bits in a descriptor: the highest, then the lowest.
#[derive(Clone, Copy)]
struct Field(u32, u32);

impl Field {
    const fn get(self, word: u32) -> u32 {
        (word >> self.1) & (u32::MAX >> (31 - self.0 + self.1))
    }

    const fn byte(self, word: u32) -> u8 {
        self.get(word) as u8
    }

    const fn is_set(self, word: u32) -> bool {
        self.get(word) != 0
    }

    fn put(self, value: impl Into<u32>) -> u32 {
        let value = value.into();
        debug_assert_eq!(self.get(value << self.1), value, "too large for bits {}:{}", self.0, self.1);
        value << self.1
    }
}

const PAYLOAD_LENGTH: Field = Field(28, 25);
const RESULT_LENGTH: Field = Field(24, 20);
const HEADER: Field = Field(19, 19);
const SURFACE: Field = Field(7, 0);
/// In the extended descriptor.
const SECOND_PAYLOAD_LENGTH: Field = Field(10, 6);
const GATEWAY_FUNCTION: Field = Field(2, 0);
const GATEWAY_BARRIER: u32 = 4;

/// A message's sizes, in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lengths {
    /// Whether the payload starts with a header, which its length includes.
    pub header: bool,
    /// The first payload.
    pub payload: u8,
    /// The second payload.
    pub second_payload: u8,
    /// The result.
    pub result: u8,
}

/// A message as a `send` carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Descriptor {
    /// The unit that receives it.
    pub unit: SharedFunction,
    /// The message descriptor.
    pub bits: u32,
    /// The extended descriptor, with its low six bits clear.
    pub extended: u32,
}

impl Descriptor {
    /// The message's sizes.
    pub const fn lengths(self) -> Lengths {
        Lengths {
            header: HEADER.is_set(self.bits),
            payload: PAYLOAD_LENGTH.byte(self.bits),
            second_payload: SECOND_PAYLOAD_LENGTH.byte(self.extended),
            result: RESULT_LENGTH.byte(self.bits),
        }
    }
}

/// What a `send` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    /// A texture lookup or query.
    Sampler(SamplerMessage),
    /// A read or write of a vertex or patch record.
    Urb(UrbMessage),
    /// A fragment shader's output.
    RenderTargetWrite(RenderTargetWrite),
    /// A read of the pixels under a fragment thread.
    RenderTargetRead(RenderTargetRead),
    /// A request for barycentrics somewhere else in the pixel.
    Interpolator(InterpolatorMessage),
    /// An access to a buffer, an image, shared memory or scratch.
    Data(DataMessage),
    /// Arrival at the work group's barrier. The payload is one register, zero but for the barrier
    /// ID in dword 2; `sync.bar` then waits for the others.
    Barrier,
    /// The end of a compute thread. The payload is a copy of `r0`.
    EndCompute,
}

impl Message {
    /// The descriptor for this message with these sizes.
    pub fn encode(self, lengths: Lengths) -> Descriptor {
        let (unit, bits, extended) = match self {
            Self::Sampler(message) => (SharedFunction::Sampler, message.encode(), 0),
            Self::Urb(message) => (SharedFunction::Urb, message.encode(), 0),
            Self::RenderTargetWrite(write) => (SharedFunction::RenderCache, write.encode(), write.encode_extended()),
            Self::RenderTargetRead(read) => (SharedFunction::RenderCache, read.encode(), 0),
            Self::Interpolator(message) => (SharedFunction::Interpolator, message.encode(), 0),
            Self::Data(message) => {
                let (unit, bits) = message.encode();
                (unit, bits, 0)
            }
            Self::Barrier => (SharedFunction::Gateway, GATEWAY_BARRIER, 0),
            Self::EndCompute => (SharedFunction::Spawner, 0, 0),
        };
        let sizes = PAYLOAD_LENGTH.put(lengths.payload) | RESULT_LENGTH.put(lengths.result);
        Descriptor {
            unit,
            bits: bits | sizes | HEADER.put(lengths.header),
            extended: extended | SECOND_PAYLOAD_LENGTH.put(lengths.second_payload),
        }
    }

    /// The message that a descriptor stands for, if it is one that glisa knows.
    pub fn decode(descriptor: Descriptor) -> Option<Self> {
        let Descriptor { unit, bits, extended } = descriptor;
        match unit {
            SharedFunction::Null => None,
            SharedFunction::Sampler => SamplerMessage::decode(bits).map(Self::Sampler),
            SharedFunction::Urb => UrbMessage::decode(bits).map(Self::Urb),
            SharedFunction::RenderCache => RenderTargetWrite::decode(bits, extended)
                .map(Self::RenderTargetWrite)
                .or_else(|| RenderTargetRead::decode(bits).map(Self::RenderTargetRead)),
            SharedFunction::Interpolator => Some(Self::Interpolator(InterpolatorMessage::decode(bits))),
            SharedFunction::ConstantCache | SharedFunction::DataCache0 | SharedFunction::DataCache1 => {
                DataMessage::decode(unit, bits).map(Self::Data)
            }
            SharedFunction::Gateway => (GATEWAY_FUNCTION.get(bits) == GATEWAY_BARRIER).then_some(Self::Barrier),
            SharedFunction::Spawner => (bits & 1 == 0).then_some(Self::EndCompute),
        }
    }
}
