//! Messages to the shared functions, and the descriptors that encode them.
//!
//! A [`Message`] says what is asked for. [`Message::encode`] and [`Message::decode`] turn it into
//! a [`Descriptor`] and back. Each type's documentation gives the layout of its payload, which is
//! a send's two payloads end to end, split anywhere.

mod data;
mod graphics;
mod lsc;
mod sampler;

pub use data::{AtomicOp, DataMessage, DataOp, Direction, Surface};
pub use graphics::{
    ColorLayout, InterpolateAt, InterpolatorMessage, RenderTargetRead, RenderTargetWrite, UrbMessage, WriteParts,
};
pub use lsc::{Addressing, Caching, ElementSize, Elements, FenceScope, Flush, LscMessage, LscOp};
pub use sampler::{SamplerMessage, SamplerOp, SamplerParameter};

use super::{GraphicsModel, SharedFunction, Target, ThreadModel};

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
const URB_FENCE: u32 = 9;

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

impl SharedFunction {
    /// Whether a target has this unit.
    pub fn exists_on(self, target: Target) -> bool {
        let hardware = target.hardware();
        match self {
            Self::ConstantCache | Self::DataCache0 | Self::DataCache1 => hardware.data_cache,
            Self::Typed | Self::Shared | Self::Untyped => hardware.load_store_cache,
            Self::Spawner => hardware.threads == ThreadModel::Spawner,
            Self::Interpolator => hardware.graphics != GraphicsModel::Xe2,
            Self::Null | Self::Sampler | Self::Gateway | Self::RenderCache | Self::Urb => true,
        }
    }

    /// Whether this is one of the load-store cache's units.
    pub const fn is_load_store_cache(self) -> bool {
        matches!(self, Self::Typed | Self::Shared | Self::Untyped)
    }
}

impl Descriptor {
    /// The message's sizes.
    pub const fn lengths(self) -> Lengths {
        Lengths {
            header: HEADER.is_set(self.bits) && !self.unit.is_load_store_cache(),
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
    /// An access through the load-store cache.
    Lsc(LscMessage),
    /// Orders a thread's earlier URB writes, on Xe-HPG. The payload is `r0` as a header, and a register comes back.
    UrbFence,
    /// Arrival at the work group's barrier. The payload is one register, zero but for dword 2, which the
    /// [`ThreadModel`] describes; `sync.bar` then waits for the others.
    Barrier,
    /// The end of a compute thread. The payload is a copy of `r0`.
    EndCompute,
}

impl Message {
    /// The descriptor for this message with these sizes.
    pub fn encode(self, target: Target, lengths: Lengths) -> Descriptor {
        let (unit, bits, extended) = match self {
            Self::Sampler(message) => (SharedFunction::Sampler, message.encode(target), 0),
            Self::Urb(message) => (SharedFunction::Urb, message.encode(), 0),
            Self::UrbFence => (SharedFunction::Urb, URB_FENCE, 0),
            Self::RenderTargetWrite(write) => {
                (SharedFunction::RenderCache, write.encode(), write.encode_extended(target))
            }
            Self::RenderTargetRead(read) => (SharedFunction::RenderCache, read.encode(), 0),
            Self::Interpolator(message) => (SharedFunction::Interpolator, message.encode(), 0),
            Self::Data(message) => {
                let (unit, bits) = message.encode();
                (unit, bits, 0)
            }
            Self::Lsc(message) => {
                let Descriptor { unit, bits, extended } = message.encode(target);
                (unit, bits, extended)
            }
            Self::Barrier => (SharedFunction::Gateway, GATEWAY_BARRIER, 0),
            Self::EndCompute => (compute_end(target), 0, 0),
        };
        let sizes = PAYLOAD_LENGTH.put(lengths.payload) | RESULT_LENGTH.put(lengths.result);
        Descriptor {
            unit,
            bits: bits | sizes | HEADER.put(lengths.header),
            extended: extended | SECOND_PAYLOAD_LENGTH.put(lengths.second_payload),
        }
    }

    /// The message that a descriptor stands for, if it is one that glisa knows the target to have.
    pub fn decode(target: Target, descriptor: Descriptor) -> Option<Self> {
        let (hardware, Descriptor { unit, bits, extended }) = (target.hardware(), descriptor);
        let lsc = || LscMessage::decode(target, descriptor).map(Self::Lsc);
        match (unit, hardware.graphics) {
            _ if !unit.exists_on(target) => None,
            (SharedFunction::Null, _) => None,
            (SharedFunction::Sampler, _) => SamplerMessage::decode(target, bits).map(Self::Sampler),
            (SharedFunction::Urb, GraphicsModel::Xe2) => lsc(),
            (SharedFunction::Urb, GraphicsModel::XeHpg) if bits & 15 == URB_FENCE => Some(Self::UrbFence),
            (SharedFunction::Urb, _) => UrbMessage::decode(bits).map(Self::Urb),
            (SharedFunction::RenderCache, _) => RenderTargetWrite::decode(target, bits, extended)
                .map(Self::RenderTargetWrite)
                .or_else(|| RenderTargetRead::decode(bits).map(Self::RenderTargetRead)),
            (SharedFunction::Interpolator, _) => Some(Self::Interpolator(InterpolatorMessage::decode(bits))),
            (SharedFunction::ConstantCache | SharedFunction::DataCache0 | SharedFunction::DataCache1, _) => {
                DataMessage::decode(unit, bits).map(Self::Data)
            }
            (SharedFunction::Typed | SharedFunction::Shared | SharedFunction::Untyped, _) => lsc(),
            (SharedFunction::Gateway, _) if GATEWAY_FUNCTION.get(bits) == GATEWAY_BARRIER => Some(Self::Barrier),
            (SharedFunction::Gateway | SharedFunction::Spawner, _) => {
                (unit == compute_end(target) && GATEWAY_FUNCTION.get(bits) == 0).then_some(Self::EndCompute)
            }
        }
    }
}

/// The unit at which a compute thread ends.
fn compute_end(target: Target) -> SharedFunction {
    if target.hardware().threads == ThreadModel::Spawner { SharedFunction::Spawner } else { SharedFunction::Gateway }
}
