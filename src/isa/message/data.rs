//! Data port messages: buffers, images, shared memory and scratch.

use strum::{Display, FromRepr};

use super::{Field, SURFACE};
use crate::isa::SharedFunction::{self, ConstantCache, DataCache0, DataCache1};

const CONTROL: Field = Field(13, 8);
const KIND: Field = Field(18, 14);
const IS_SCRATCH: Field = Field(18, 18);
const SCRATCH_WRITE: Field = Field(17, 17);
/// Each dword follows its own lane's enable, not that of any lane in its 16 bytes.
const SCRATCH_PER_DWORD: Field = Field(16, 16);
const SCRATCH_SIZE: Field = Field(13, 12);
const SCRATCH_OFFSET: Field = Field(11, 0);

/// Whether a message reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From memory to registers.
    Read,
    /// From registers to memory.
    Write,
}

impl Direction {
    pub(super) fn pick<T>(self, read: T, write: T) -> T {
        if self == Self::Read { read } else { write }
    }
}

/// A binding table index, or one of the special surfaces above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Surface(pub u8);

impl Surface {
    /// The surface state whose offset is in the extended descriptor.
    pub const BINDLESS: Self = Self(252);
    /// Memory by address, not coherent with the processor.
    pub const STATELESS: Self = Self(253);
    /// The work group's shared local memory.
    pub const SHARED: Self = Self(254);
    /// Memory by address, coherent with the processor.
    pub const STATELESS_COHERENT: Self = Self(255);
}

/// An atomic operation. The message returns the value from before it, but for `PreDecrement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum AtomicOp {
    /// Bitwise AND.
    And = 1,
    /// Bitwise OR.
    Or,
    /// Bitwise exclusive OR.
    Xor,
    /// Stores the operand.
    Exchange,
    /// Adds one.
    Increment,
    /// Subtracts one.
    Decrement,
    /// Adds the operand.
    Add,
    /// Subtracts the operand.
    Subtract,
    /// Subtracts from the operand.
    ReverseSubtract,
    /// Signed maximum.
    SignedMax,
    /// Signed minimum.
    SignedMin,
    /// Unsigned maximum.
    UnsignedMax,
    /// Unsigned minimum.
    UnsignedMin,
    /// Stores the second operand if memory equals the first.
    CompareExchange,
    /// Subtracts one, and returns the new value.
    PreDecrement,
    /// Float maximum. The float operations do not work on images.
    FloatMax = 17,
    /// Float minimum.
    FloatMin,
    /// `CompareExchange`, comparing floats.
    FloatCompareExchange,
    /// Float sum, which Xe-LP lacks.
    FloatAdd,
}

impl AtomicOp {
    /// The number of data vectors in the payload.
    pub const fn operands(self) -> u8 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }

    const fn is_float(self) -> bool {
        self as u8 > 16
    }
}

/// What the data port is asked to do.
///
/// Per-lane payloads are an optional header, the addresses, then any data, a vector for each
/// component. `channels` has a bit for each of the four components that is transferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant's documentation covers its fields")]
pub enum DataOp {
    /// Up to four dwords for each of 8 or 16 lanes, at a dword-aligned byte offset.
    Untyped { direction: Direction, channels: u8, lanes: u8 },
    /// An atomic operation on a dword for each of 8 or 16 lanes.
    UntypedAtomic { op: AtomicOp, lanes: u8, returns: bool },
    /// A texel for each of 8 lanes, addressed by up to four vectors: u, v, r and level.
    /// `high_lanes` is for lanes 8 to 15 of each 16.
    Typed { direction: Direction, channels: u8, high_lanes: bool },
    /// An atomic operation on a texel for each of 8 lanes.
    TypedAtomic { op: AtomicOp, high_lanes: bool, returns: bool },
    /// 1, 2 or 4 bytes for each of 8 or 16 lanes, at any byte offset, each in the low end of a dword.
    ByteScattered { direction: Direction, bytes: u8, lanes: u8 },
    /// A dword for each of 8 or 16 lanes, at an offset counted in dwords.
    DwordScattered { direction: Direction, lanes: u8 },
    /// 1, 2, 4 or 8 consecutive 16-byte units, at the offset in header dword 2, counted in such units.
    Block { direction: Direction, owords: u8 },
    /// A `Block` read through the constant cache.
    ConstantBlock { owords: u8 },
    /// A `Block` read whose offset is a dword-aligned count of bytes, perhaps through the constant cache.
    UnalignedBlock { owords: u8, constant_cache: bool },
    /// 1, 2, 4 or 8 registers of the thread's scratch, at an offset counted in 32-byte units, below
    /// 4096. The header is `r0`, and the surface is unused.
    Scratch { direction: Direction, registers: u8, offset: u16 },
    /// `Untyped`, at 64-bit addresses.
    Untyped64 { direction: Direction, channels: u8, lanes: u8 },
    /// `UntypedAtomic` for 8 lanes, at 64-bit addresses.
    UntypedAtomic64 { op: AtomicOp, returns: bool },
    /// `ByteScattered`, at 64-bit addresses.
    ByteScattered64 { direction: Direction, bytes: u8, lanes: u8 },
    /// `Block`, at the byte address in header dwords 0 and 1; 16-byte aligned unless `unaligned`.
    Block64 { direction: Direction, owords: u8, unaligned: bool },
    /// Orders earlier accesses: to shared memory if that is the surface, else to the rest. With
    /// `commit`, a register comes back once they are visible.
    Fence { commit: bool },
}

/// A message to the data port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataMessage {
    /// What to do.
    pub op: DataOp,
    /// What to do it to; [`Surface::STATELESS`] for 64-bit addresses.
    pub surface: Surface,
}

impl DataMessage {
    pub(super) fn encode(self) -> (SharedFunction, u32) {
        let untyped = |channels: u8, lanes| (!channels & 15) | if lanes == 16 { 0x10 } else { 0x20 };
        let atomic = |op, bit4: bool, returns: bool| (op as u8 & 15) | u8::from(bit4) << 4 | u8::from(returns) << 5;
        let block = |owords: u8| if owords == 1 { 0 } else { log2(owords) + 1 };
        let (unit, kind, control): (_, u8, u8) = match self.op {
            DataOp::Untyped { direction, channels, lanes } => {
                (DataCache1, direction.pick(1, 9), untyped(channels, lanes))
            }
            DataOp::UntypedAtomic { op, lanes, returns } => {
                (DataCache1, if op.is_float() { 0x1b } else { 2 }, atomic(op, lanes != 16, returns))
            }
            DataOp::Typed { direction, channels, high_lanes } => {
                (DataCache1, direction.pick(5, 13), (!channels & 15) | 0x10 << u8::from(high_lanes))
            }
            DataOp::TypedAtomic { op, high_lanes, returns } => (DataCache1, 6, atomic(op, high_lanes, returns)),
            DataOp::ByteScattered { direction, bytes, lanes } => {
                (DataCache0, direction.pick(4, 12), log2(bytes) << 2 | u8::from(lanes == 16))
            }
            DataOp::DwordScattered { direction, lanes } => {
                (DataCache0, direction.pick(3, 11), 2 | u8::from(lanes == 16))
            }
            DataOp::Block { direction, owords } => (DataCache0, direction.pick(0, 8), block(owords)),
            DataOp::ConstantBlock { owords } => (ConstantCache, 0, block(owords)),
            DataOp::UnalignedBlock { owords, constant_cache } => {
                (if constant_cache { ConstantCache } else { DataCache0 }, 1, block(owords))
            }
            DataOp::Scratch { direction, registers, offset } => {
                let writes = direction == Direction::Write;
                let access =
                    SCRATCH_WRITE.put(writes) | SCRATCH_PER_DWORD.put(writes) | SCRATCH_SIZE.put(log2(registers));
                return (DataCache0, IS_SCRATCH.put(true) | access | SCRATCH_OFFSET.put(offset));
            }
            DataOp::Untyped64 { direction, channels, lanes } => {
                (DataCache1, direction.pick(0x11, 0x19), untyped(channels, lanes))
            }
            DataOp::UntypedAtomic64 { op, returns } => {
                (DataCache1, if op.is_float() { 0x1d } else { 0x12 }, atomic(op, false, returns))
            }
            DataOp::ByteScattered64 { direction, bytes, lanes } => {
                (DataCache1, direction.pick(0x10, 0x1a), log2(bytes) << 2 | u8::from(lanes == 16) << 4)
            }
            DataOp::Block64 { direction, owords, unaligned } => {
                (DataCache1, direction.pick(0x14, 0x15), block(owords) | u8::from(unaligned) << 3)
            }
            DataOp::Fence { commit } => (DataCache0, 7, u8::from(commit) << 5),
        };
        (unit, SURFACE.put(self.surface.0) | CONTROL.put(control) | KIND.put(kind))
    }

    pub(super) fn decode(unit: SharedFunction, bits: u32) -> Option<Self> {
        if unit == DataCache0 && IS_SCRATCH.is_set(bits) {
            if SCRATCH_WRITE.is_set(bits) && !SCRATCH_PER_DWORD.is_set(bits) {
                return None;
            }
            let op = DataOp::Scratch {
                direction: if SCRATCH_WRITE.is_set(bits) { Direction::Write } else { Direction::Read },
                registers: 1 << SCRATCH_SIZE.get(bits),
                offset: SCRATCH_OFFSET.get(bits) as u16,
            };
            return Some(Self { op, surface: Surface::STATELESS });
        }
        let op = decode_op(unit, KIND.byte(bits), CONTROL.byte(bits))?;
        Some(Self { op, surface: Surface(SURFACE.byte(bits)) })
    }
}

fn log2(value: u8) -> u8 {
    value.trailing_zeros() as u8
}

fn decode_op(unit: SharedFunction, kind: u8, control: u8) -> Option<DataOp> {
    let bit = |index: u8| control >> index & 1 != 0;
    let lanes = |simd16| if simd16 { 16 } else { 8 };
    let direction = if kind & 8 != 0 || kind == 0x15 { Direction::Write } else { Direction::Read };
    let (channels, returns) = (!control & 15, bit(5));
    let one_group = bit(4) != bit(5);
    let bytes = Some(1 << (control >> 2 & 3)).filter(|&bytes| bytes <= 4);
    let owords = match control & 7 {
        0 => Some(1),
        size @ 2..=4 => Some(1 << (size - 1)),
        _ => None,
    };
    let op = AtomicOp::from_repr((control & 15) | if kind >= 0x1b { 16 } else { 0 });
    Some(match (unit, kind) {
        (DataCache1, 1 | 9) if one_group => DataOp::Untyped { direction, channels, lanes: lanes(bit(4)) },
        (DataCache1, 2 | 0x1b) => DataOp::UntypedAtomic { op: op?, lanes: lanes(!bit(4)), returns },
        (DataCache1, 5 | 13) if one_group => DataOp::Typed { direction, channels, high_lanes: bit(5) },
        (DataCache1, 6) => DataOp::TypedAtomic { op: op?, high_lanes: bit(4), returns },
        (DataCache1, 0x11 | 0x19) if one_group => DataOp::Untyped64 { direction, channels, lanes: lanes(bit(4)) },
        (DataCache1, 0x12 | 0x1d) if !bit(4) => DataOp::UntypedAtomic64 { op: op?, returns },
        (DataCache1, 0x10 | 0x1a) if control & 3 == 0 => {
            DataOp::ByteScattered64 { direction, bytes: bytes?, lanes: lanes(bit(4)) }
        }
        (DataCache1, 0x14 | 0x15) => DataOp::Block64 { direction, owords: owords?, unaligned: bit(3) },
        (DataCache0, 4 | 12) => DataOp::ByteScattered { direction, bytes: bytes?, lanes: lanes(bit(0)) },
        (DataCache0, 3 | 11) => DataOp::DwordScattered { direction, lanes: lanes(bit(0)) },
        (DataCache0, 0 | 8) => DataOp::Block { direction, owords: owords? },
        (ConstantCache, 0) => DataOp::ConstantBlock { owords: owords? },
        (DataCache0 | ConstantCache, 1) => {
            DataOp::UnalignedBlock { owords: owords?, constant_cache: unit == ConstantCache }
        }
        (DataCache0, 7) => DataOp::Fence { commit: bit(5) },
        _ => return None,
    })
}
