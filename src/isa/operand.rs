//! Operands: where the data is, its type, and how lanes map onto it.

use strum::{EnumString, IntoStaticStr};

use super::{Flag, Target};

/// The type of an operand's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// Unsigned 8-bit integer.
    UB,
    /// Signed 8-bit integer.
    B,
    /// Unsigned 16-bit integer.
    UW,
    /// Signed 16-bit integer.
    W,
    /// Unsigned 32-bit integer.
    UD,
    /// Signed 32-bit integer.
    D,
    /// Unsigned 64-bit integer.
    UQ,
    /// Signed 64-bit integer.
    Q,
    /// 16-bit float.
    HF,
    /// 32-bit float.
    F,
    /// 64-bit float.
    DF,
    /// An immediate of eight unsigned 4-bit integers, read as words.
    UV,
    /// An immediate of eight signed 4-bit integers, read as words.
    V,
    /// An immediate of four 8-bit floats, read as 32-bit floats.
    VF,
}

impl Type {
    /// Bytes in an element.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF => 8,
        }
    }

    /// Whether the elements are floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF)
    }

    /// Whether the elements are signed integers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    /// Whether this is one of the packed-vector immediates.
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }
}

/// A general or architecture register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// `null`: discards what is written.
    Null,
    /// `rN`.
    Grf(u8),
    /// `a0`: sixteen 16-bit addresses, or message descriptors.
    Address,
    /// `accN`.
    Accumulator(u8),
    /// `fN`, 32 bits.
    Flag(u8),
    /// `ce0`: the lanes that control flow has left enabled.
    ChannelEnable,
    /// `sr0`: dword 2 is the dispatch mask, and dword 3 the vector mask.
    State,
    /// `cr0`: the rounding and denormal modes.
    Control,
    /// `tm0`: the time stamp.
    Timestamp,
}

/// An immediate's bits, loosely aligned to keep operands small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed(2))]
pub struct Bits(u64);

impl Bits {
    /// The bits, zero-extended from the operand's type.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// Where an operand's first element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In a named register.
    Direct {
        /// The register.
        register: Register,
        /// Bytes from the register's start.
        offset: u8,
    },
    /// In the general registers, at a byte address held in `a0`.
    Indirect {
        /// The word of `a0` that holds the (first) address.
        address: u8,
        /// Bytes added to the address, from -512 to 511.
        offset: i16,
    },
    /// In the instruction.
    Immediate(Bits),
}

/// How lanes map onto elements: lane `i` takes element
/// `i / width * vertical + i % width * horizontal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// Elements between rows, or [`Region::ROW_ADDRESSES`].
    pub vertical: u8,
    /// Elements in a row.
    pub width: u8,
    /// Elements between neighbours in a row.
    pub horizontal: u8,
}

impl Region {
    /// The `vertical` of an indirect source whose rows each have their own address.
    pub const ROW_ADDRESSES: u8 = u8::MAX;
    /// One element for all lanes.
    pub const SCALAR: Self = Self::strided(0);
    /// Consecutive elements.
    pub const PACKED: Self = Self::strided(1);
    /// An indirect source with an address for each lane.
    pub const PER_LANE: Self = Self::strided(Self::ROW_ADDRESSES);

    /// `<vertical;width,horizontal>`.
    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// Every `stride`th element, in the form that is legal at any execution size. Destinations
    /// always have this form.
    pub const fn strided(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    /// The region that a three-source instruction's pair of strides stands for.
    pub const fn ternary(vertical: u8, horizontal: u8) -> Self {
        match (vertical, horizontal) {
            (_, 0) => Self::strided(vertical),
            _ if vertical < horizontal => Self::new(vertical, 1, horizontal),
            _ => Self::new(vertical, vertical / horizontal, horizontal),
        }
    }

    /// The distance between neighbouring lanes' elements, if it is the same throughout.
    pub const fn stride(self, exec_size: u8) -> Option<u8> {
        if self.vertical == Self::ROW_ADDRESSES {
            None
        } else if self.width == 1 {
            Some(self.vertical)
        } else if self.width >= exec_size || self.vertical as u32 == self.width as u32 * self.horizontal as u32 {
            Some(self.horizontal)
        } else {
            None
        }
    }

    /// The element that a lane takes. The width must be a power of two.
    pub const fn element(self, lane: u32) -> u32 {
        let row = lane >> self.width.trailing_zeros();
        row * self.vertical as u32 + (lane & (self.width as u32 - 1)) * self.horizontal as u32
    }
}

/// A source or destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// Where the first element is.
    pub place: Place,
    /// The type of the elements.
    pub ty: Type,
    /// How lanes map onto elements.
    pub region: Region,
    /// Negates a source, after `abs`; on logic operations, inverts its bits.
    pub negate: bool,
    /// Takes a source's absolute value.
    pub abs: bool,
}

impl Operand {
    /// An unused source.
    pub const NONE: Self = Self::null(Type::UD).scalar();

    /// Packed elements at a place.
    pub const fn new(place: Place, ty: Type) -> Self {
        Self { place, ty, region: Region::PACKED, negate: false, abs: false }
    }

    /// Packed elements from the start of a register.
    pub const fn register(register: Register, ty: Type) -> Self {
        Self::new(Place::Direct { register, offset: 0 }, ty)
    }

    /// The null register.
    pub const fn null(ty: Type) -> Self {
        Self::register(Register::Null, ty)
    }

    /// Packed elements from the start of a general register.
    pub const fn grf(number: u8, ty: Type) -> Self {
        Self::register(Register::Grf(number), ty)
    }

    /// Packed elements from a byte address in the general registers.
    pub const fn grf_at(target: Target, address: u32, ty: Type) -> Self {
        let register = Register::Grf((address / target.grf_bytes()) as u8);
        Self::new(Place::Direct { register, offset: (address % target.grf_bytes()) as u8 }, ty)
    }

    /// Packed elements from the start of an accumulator.
    pub const fn accumulator(number: u8, ty: Type) -> Self {
        Self::register(Register::Accumulator(number), ty)
    }

    /// A flag as a scalar: 16 bits as `UW`, or the whole register as `UD`.
    pub const fn flag(flag: Flag, ty: Type) -> Self {
        Self::register(Register::Flag(flag.register()), ty).at_byte(flag.half() * 2).scalar()
    }

    /// Packed elements at the address in a word of `a0`, plus `offset` bytes.
    pub const fn indirect(address: u8, offset: i16, ty: Type) -> Self {
        Self::new(Place::Indirect { address, offset }, ty)
    }

    /// An immediate. Bits beyond the type's size are dropped.
    pub const fn immediate(bits: u64, ty: Type) -> Self {
        let bytes = if ty.is_vector() { 4 } else { ty.bytes() };
        Self::new(Place::Immediate(Bits(bits & (u64::MAX >> (64 - 8 * bytes)))), ty).scalar()
    }

    /// A 32-bit float immediate.
    pub const fn f(value: f32) -> Self {
        Self::immediate(value.to_bits() as u64, Type::F)
    }

    /// A signed 32-bit immediate.
    pub const fn d(value: i32) -> Self {
        Self::immediate(value as u64, Type::D)
    }

    /// An unsigned 32-bit immediate.
    pub const fn ud(value: u32) -> Self {
        Self::immediate(value as u64, Type::UD)
    }

    /// A signed 16-bit immediate.
    pub const fn w(value: i16) -> Self {
        Self::immediate(value as u64, Type::W)
    }

    /// An unsigned 16-bit immediate.
    pub const fn uw(value: u16) -> Self {
        Self::immediate(value as u64, Type::UW)
    }

    /// The same register, from this many bytes after its start.
    pub const fn at_byte(mut self, byte: u8) -> Self {
        if let Place::Direct { offset, .. } = &mut self.place {
            *offset = byte;
        }
        self
    }

    /// The same register, from this element: `r4.2` is `grf(4, ty).at(2)`.
    pub const fn at(self, element: u8) -> Self {
        self.at_byte(element * self.ty.bytes() as u8)
    }

    /// The same place with another region.
    pub const fn with_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    /// Every `stride`th element.
    pub const fn strided(self, stride: u8) -> Self {
        self.with_region(Region::strided(stride))
    }

    /// The first element, for all lanes.
    pub const fn scalar(self) -> Self {
        self.with_region(Region::SCALAR)
    }

    /// The same place with another type.
    pub const fn retyped(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The source with its sign flipped.
    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// The source's absolute value.
    pub const fn absolute(self) -> Self {
        Self { negate: false, abs: true, ..self }
    }

    /// The register that a direct operand names.
    pub const fn named_register(self) -> Option<Register> {
        match self.place {
            Place::Direct { register, .. } => Some(register),
            _ => None,
        }
    }

    /// The number of the general register that a direct operand names.
    pub const fn grf_number(self) -> Option<u8> {
        match self.named_register() {
            Some(Register::Grf(number)) => Some(number),
            _ => None,
        }
    }

    /// A direct operand's offset in its register, in bytes.
    pub const fn byte_offset(self) -> u32 {
        match self.place {
            Place::Direct { offset, .. } => offset as u32,
            _ => 0,
        }
    }

    /// An immediate's bits.
    pub const fn immediate_bits(self) -> Option<u64> {
        match self.place {
            Place::Immediate(bits) => Some(bits.get()),
            _ => None,
        }
    }

    /// Whether this is the null register.
    pub const fn is_null(self) -> bool {
        matches!(self.named_register(), Some(Register::Null))
    }

    /// Whether this is an immediate.
    pub const fn is_immediate(self) -> bool {
        matches!(self.place, Place::Immediate(_))
    }

    /// Whether this is an accumulator.
    pub const fn is_accumulator(self) -> bool {
        matches!(self.named_register(), Some(Register::Accumulator(_)))
    }

    /// The same elements in rows of eight, if no such row would cross a 32-byte boundary.
    pub(super) fn rows_of_eight(self, exec_size: u8) -> Option<Region> {
        let stride = self.region.stride(exec_size)?;
        let step = u32::from(stride) * self.ty.bytes();
        let fits = (1..=4).contains(&step) && self.byte_offset() % (8 * step) < step;
        (fits && exec_size >= 8 && self.named_register().is_some()).then(|| Region::new(8 * stride, 8, stride))
    }

    /// Bytes from the start of the first element to the end of the last.
    pub const fn span(self, exec_size: u8) -> u32 {
        (self.region.element(exec_size as u32 - 1) + 1) * self.ty.bytes()
    }
}
