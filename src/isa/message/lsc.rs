//! Messages to the load-store cache: buffers, images, shared memory and scratch, and on Xe2 the URB.

use strum::{Display, FromRepr};

use super::{AtomicOp, Descriptor, Direction, Field};
use crate::isa::{SharedFunction, Target};

const OPERATION: Field = Field(5, 0);
const ADDRESS_SIZE: Field = Field(8, 7);
const ELEMENT_SIZE: Field = Field(11, 9);
const VECTOR_SIZE: Field = Field(14, 12);
const TRANSPOSE: Field = Field(15, 15);
const CHANNELS: Field = Field(15, 12);
const ADDRESSING: Field = Field(30, 29);
const FENCE_SCOPE: Field = Field(11, 9);
const FENCE_FLUSH: Field = Field(14, 12);
/// In the extended descriptor.
const TABLE_INDEX: Field = Field(31, 24);

const FENCE: u8 = 31;
const A32: u32 = 2;
const A64: u32 = 3;
/// What the vector size's codes stand for.
const VECTOR_SIZES: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 64];
const ATOMICS: [(AtomicOp, u8); 17] = [
    (AtomicOp::Increment, 8),
    (AtomicOp::Decrement, 9),
    (AtomicOp::Exchange, 11),
    (AtomicOp::Add, 12),
    (AtomicOp::Subtract, 13),
    (AtomicOp::SignedMin, 14),
    (AtomicOp::SignedMax, 15),
    (AtomicOp::UnsignedMin, 16),
    (AtomicOp::UnsignedMax, 17),
    (AtomicOp::CompareExchange, 18),
    (AtomicOp::FloatAdd, 19),
    (AtomicOp::FloatMin, 21),
    (AtomicOp::FloatMax, 22),
    (AtomicOp::FloatCompareExchange, 23),
    (AtomicOp::And, 24),
    (AtomicOp::Or, 25),
    (AtomicOp::Xor, 26),
];

/// What a message's addresses count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The start of shared memory or of the URB.
    Flat,
    /// Nothing: they are 64-bit addresses.
    Flat64,
    /// The surface at this binding table index.
    Table(u8),
    /// The surface state whose offset is in `a0`. For scratch, that is `r0.5 >> 10 << 6`.
    SurfaceState,
    /// The bindless surface state whose offset is in `a0`.
    Bindless,
}

/// The size of an element in memory. In registers, a byte or a word takes a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ElementSize {
    Dword = 2,
    Qword = 3,
    Byte = 4,
    Word = 5,
}

/// Which elements a load or a store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elements {
    /// 1, 2, 3, 4 or 8 consecutive ones for each lane, as a vector for each.
    Vector(u8),
    /// Those of four consecutive ones, or of a texel's channels, whose bits are set.
    Channels(u8),
    /// 1 to 4, 8, 16, 32 or 64 consecutive ones at one address, packed. The instruction has one lane.
    Block(u8),
}

/// The threads to which a fence makes earlier writes visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum FenceScope {
    Group,
    Local,
    Tile,
    Gpu,
    AllGpus,
    SystemRelease,
    SystemAcquire,
}

/// What a fence does to the first-level cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Flush {
    None,
    Evict,
    Invalidate,
    Discard,
    Clean,
    L3Only,
    /// `None`, as Xe-HPG needs it for a scope wider than `Local` (workaround 14012437816).
    WideNone,
}

/// What the load-store cache is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LscOp {
    /// A load or a store.
    Transfer(Direction, ElementSize, Elements),
    /// An atomic operation for each lane. It returns the old value if the message has a result.
    Atomic(AtomicOp, ElementSize),
    /// Orders earlier accesses to the same unit. The payload is `r0`, and a register comes back.
    Fence(FenceScope, Flush),
}

/// Whether the first-level cache may keep the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caching {
    /// As the surface's state says.
    Default,
    /// Only the shared third level keeps it: for atomics, and for coherent memory.
    SharedOnly,
    /// No level keeps it: for the URB.
    Uncached,
    /// Another of the hardware's policies, by its code.
    Other(u8),
}

/// A message to the load-store cache, for as many lanes as its instruction has.
///
/// There is no header. The first payload is the addresses, or for an image a vector of each coordinate, and the
/// second is the data. Each vector is padded to whole registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct LscMessage {
    /// `Untyped`, `Typed`, `Shared` or `Urb`.
    pub unit: SharedFunction,
    /// What to do.
    pub op: LscOp,
    /// What the addresses count from.
    pub addressing: Addressing,
    /// Which caches keep the data.
    pub caching: Caching,
    /// Bytes added to each address, if the target has immediate offsets: a multiple of 4 that fits in
    /// [`Addressing::offset_bits`].
    pub offset: i32,
}

impl Addressing {
    /// The bits in a signed immediate offset.
    pub const fn offset_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Flat64 => 20,
            Self::Table(_) => 12,
            Self::SurfaceState | Self::Bindless => 17,
        }
    }

    /// An offset's place in the extended descriptor. Beside a surface state it has a gap of three bits.
    fn place_offset(self, offset: i32) -> u32 {
        let bits = offset as u32 & ((1 << self.offset_bits()) - 1);
        if self.offset_bits() == 17 { bits >> 4 << 19 | (bits & 15) << 12 } else { bits << 12 }
    }

    fn offset_in(self, extended: u32) -> i32 {
        let bits = if self.offset_bits() == 17 { extended >> 19 << 4 | extended >> 12 & 15 } else { extended >> 12 };
        (bits << (32 - self.offset_bits())) as i32 >> (32 - self.offset_bits())
    }
}

impl Caching {
    /// Xe2 adds a bit below the others.
    fn field(target: Target) -> Field {
        if target.hardware().immediate_offsets { Field(19, 16) } else { Field(19, 17) }
    }

    fn encode(self, target: Target) -> u32 {
        match self {
            Self::Default => 0,
            Self::Uncached => 1 << 17,
            Self::SharedOnly => 2 << 17,
            Self::Other(code) => Self::field(target).put(code),
        }
    }

    fn decode(target: Target, bits: u32) -> Self {
        let other = Self::Other(Self::field(target).byte(bits));
        let named = [Self::Default, Self::Uncached, Self::SharedOnly];
        named.into_iter().find(|named| named.encode(target) == other.encode(target)).unwrap_or(other)
    }
}

impl LscMessage {
    /// A message with no offset, cached as such messages usually are.
    pub const fn new(unit: SharedFunction, op: LscOp, addressing: Addressing) -> Self {
        let caching = match (unit, op) {
            (SharedFunction::Shared, _) | (_, LscOp::Fence(..)) => Caching::Default,
            (SharedFunction::Urb, _) => Caching::Uncached,
            (_, LscOp::Atomic(..)) => Caching::SharedOnly,
            (_, LscOp::Transfer(..)) => Caching::Default,
        };
        Self { unit, op, addressing, caching, offset: 0 }
    }

    pub(super) fn encode(self, target: Target) -> Descriptor {
        let vector_size = |count| {
            VECTOR_SIZE.put(VECTOR_SIZES.iter().position(|&size| size == count).expect("a legal vector size") as u8)
        };
        let operation = match self.op {
            LscOp::Transfer(direction, size, elements) => {
                let (code, shape) = match elements {
                    Elements::Vector(count) => (0u8, vector_size(count)),
                    Elements::Block(count) => (0, vector_size(count) | TRANSPOSE.put(true)),
                    Elements::Channels(mask) => (2, CHANNELS.put(mask)),
                };
                OPERATION.put(code + direction.pick(0, 4)) | ELEMENT_SIZE.put(size as u8) | shape
            }
            LscOp::Atomic(op, size) => {
                let &(_, code) = ATOMICS.iter().find(|entry| entry.0 == op).expect("an operation that the cache has");
                OPERATION.put(code) | ELEMENT_SIZE.put(size as u8)
            }
            LscOp::Fence(scope, flush) => {
                OPERATION.put(FENCE) | FENCE_SCOPE.put(scope as u8) | FENCE_FLUSH.put(flush as u8)
            }
        };
        let (kind, size, index) = match self.addressing {
            Addressing::Flat => (0u8, A32, 0),
            Addressing::Flat64 => (0, A64, 0),
            Addressing::Bindless => (1, A32, 0),
            Addressing::SurfaceState => (2, A32, 0),
            Addressing::Table(index) => (3, A32, index),
        };
        Descriptor {
            unit: self.unit,
            bits: operation | ADDRESS_SIZE.put(size) | ADDRESSING.put(kind) | self.caching.encode(target),
            extended: TABLE_INDEX.put(index) | self.addressing.place_offset(self.offset),
        }
    }

    pub(super) fn decode(target: Target, Descriptor { unit, bits, extended }: Descriptor) -> Option<Self> {
        let size = || ElementSize::from_repr(ELEMENT_SIZE.byte(bits));
        let op = match OPERATION.byte(bits) {
            code @ (0 | 2 | 4 | 6) => {
                let count = VECTOR_SIZES[VECTOR_SIZE.get(bits) as usize];
                let elements = match (code & 2 != 0, TRANSPOSE.is_set(bits)) {
                    (true, _) => Elements::Channels(CHANNELS.byte(bits)),
                    (false, true) => Elements::Block(count),
                    (false, false) => Elements::Vector(Some(count).filter(|&count| count <= 8)?),
                };
                LscOp::Transfer(if code < 4 { Direction::Read } else { Direction::Write }, size()?, elements)
            }
            FENCE => {
                LscOp::Fence(FenceScope::from_repr(FENCE_SCOPE.byte(bits))?, Flush::from_repr(FENCE_FLUSH.byte(bits))?)
            }
            code => LscOp::Atomic(ATOMICS.iter().find(|entry| entry.1 == code)?.0, size()?),
        };
        let addressing = match (ADDRESSING.get(bits), ADDRESS_SIZE.get(bits)) {
            (0, A32) => Addressing::Flat,
            (0, A64) => Addressing::Flat64,
            (1, A32) => Addressing::Bindless,
            (2, A32) => Addressing::SurfaceState,
            (3, A32) => Addressing::Table(TABLE_INDEX.byte(extended)),
            _ => return None,
        };
        let offset = addressing.offset_in(extended);
        let message = Self { unit, op, addressing, caching: Caching::decode(target, bits), offset };
        (offset == 0 || target.hardware().immediate_offsets).then_some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_survive_beside_each_kind_of_surface() {
        let op = LscOp::Transfer(Direction::Read, ElementSize::Dword, Elements::Vector(3));
        for addressing in [Addressing::Flat64, Addressing::Table(200), Addressing::SurfaceState] {
            let reach = 1 << (addressing.offset_bits() - 1);
            for offset in [-reach, -4, 20, reach - 4] {
                let message = LscMessage { offset, ..LscMessage::new(SharedFunction::Untyped, op, addressing) };
                assert_eq!(LscMessage::decode(Target::Bmg, message.encode(Target::Bmg)), Some(message));
                assert_eq!(LscMessage::decode(Target::Dg2, message.encode(Target::Bmg)), None);
            }
        }
    }
}
