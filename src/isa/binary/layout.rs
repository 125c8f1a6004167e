//! Where each field of a 16-byte instruction lies, and the numbers that fields hold.

use crate::isa::{Condition, Register, Type};

/// A run of at most 32 bits: the highest, then the lowest.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

pub const fn bit(index: u32) -> Field {
    Field(index, index)
}

impl Field {
    /// A field of no bits, which only zero fits.
    pub const NONE: Self = Self(0, 1);

    pub const fn width(self) -> u32 {
        self.0 + 1 - self.1
    }

    pub const fn mask(self) -> u128 {
        ((1 << self.width()) - 1) << self.1
    }

    pub const fn get(self, word: u128) -> u32 {
        ((word & self.mask()) >> self.1) as u32
    }

    pub const fn byte(self, word: u128) -> u8 {
        self.get(word) as u8
    }

    pub const fn is_set(self, word: u128) -> bool {
        word & self.mask() != 0
    }

    /// A word with the low bits of `value` in this field.
    pub const fn put(self, value: u32) -> u128 {
        ((value as u128) << self.1) & self.mask()
    }

    pub const fn flag(self, set: bool) -> u128 {
        self.put(set as u32)
    }

    /// Like `put`, but `None` if the value does not fit.
    pub fn fit(self, value: impl Into<u32>) -> Option<u128> {
        let value = value.into();
        (u64::from(value) >> self.width() == 0).then(|| self.put(value))
    }
}

/// A number whose bits are spread over several fields, least significant first.
#[derive(Clone, Copy)]
pub struct Scattered<const N: usize>(pub [Field; N]);

impl<const N: usize> Scattered<N> {
    pub const fn put(self, mut value: u64) -> u128 {
        let (mut word, mut index) = (0, 0);
        while index < N {
            word |= self.0[index].put(value as u32);
            value >>= self.0[index].width();
            index += 1;
        }
        word
    }

    pub fn get(self, word: u128) -> u64 {
        self.0.iter().rev().fold(0, |value, field| value << field.width() | u64::from(field.get(word)))
    }
}

pub const OPCODE: Field = Field(6, 0);
pub const PREDICATE_INVERTED: Field = bit(28);
pub const COMPACTED: Field = bit(29);
pub const NO_MASK: Field = bit(31);
pub const ATOMIC: Field = bit(32);
pub const SATURATE: Field = bit(34);
/// The condition modifier, the function of `math` or `sync`, or the unit of a send.
pub const FUNCTION: Field = Field(95, 92);

pub const IMMEDIATE: Field = Field(127, 96);
pub const IMMEDIATE_HIGH: Field = Field(95, 64);
pub const JIP: Field = IMMEDIATE;
pub const UIP: Field = IMMEDIATE_HIGH;

/// The fields that name an operand's register. They lie alike in every operand.
#[derive(Clone, Copy)]
pub struct PlaceFields {
    pub is_grf: Field,
    pub offset: Field,
    /// The lowest bit of an offset that counts words, in the operands that have room for it.
    pub odd_byte: Field,
    pub number: Field,
    pub indirect_offset: Field,
    pub address: Field,
    pub horizontal: Field,
    /// A three-source instruction's immediate, which overlays all of the others.
    pub short_immediate: Field,
}

const fn place_at(base: u32) -> PlaceFields {
    PlaceFields {
        horizontal: Field(base + 1, base),
        is_grf: bit(base + 2),
        offset: Field(base + 7, base + 3),
        odd_byte: Field::NONE,
        number: Field(base + 15, base + 8),
        indirect_offset: Field(base + 11, base + 2),
        address: Field(base + 15, base + 12),
        short_immediate: Field(base + 15, base),
    }
}

pub const DST: PlaceFields = PlaceFields { odd_byte: bit(33), ..place_at(48) };
pub const DST_INDIRECT: Field = bit(35);
pub const DST_TYPE: Field = Field(39, 36);

/// A source of a one- or two-source instruction.
pub struct SourceFields {
    pub place: PlaceFields,
    pub ty: Field,
    pub is_immediate: Field,
    pub indirect: Field,
    pub width: Field,
    pub vertical: Field,
    pub abs: Field,
    pub negate: Field,
}

pub const SOURCES: [SourceFields; 2] = [
    SourceFields {
        place: PlaceFields { odd_byte: bit(87), ..place_at(64) },
        ty: Field(43, 40),
        is_immediate: bit(46),
        indirect: bit(80),
        width: Field(83, 81),
        vertical: Field(87, 84),
        abs: bit(44),
        negate: bit(45),
    },
    SourceFields {
        place: place_at(96),
        ty: Field(91, 88),
        is_immediate: bit(47),
        indirect: bit(112),
        width: Field(115, 113),
        vertical: Field(119, 116),
        abs: bit(120),
        negate: bit(121),
    },
];

/// A source of a three-source instruction.
pub struct TernaryFields {
    pub place: PlaceFields,
    pub ty: Field,
    pub is_immediate: Option<Field>,
    pub vertical: Option<Scattered<2>>,
    pub abs: Field,
    pub negate: Field,
}

pub const TERNARY_SOURCES: [TernaryFields; 3] = [
    TernaryFields {
        place: place_at(64),
        ty: Field(42, 40),
        is_immediate: Some(bit(46)),
        vertical: Some(Scattered([bit(35), bit(43)])),
        abs: bit(44),
        negate: bit(45),
    },
    TernaryFields {
        place: place_at(96),
        ty: Field(90, 88),
        is_immediate: None,
        vertical: Some(Scattered([bit(83), bit(91)])),
        abs: bit(86),
        negate: bit(87),
    },
    TernaryFields {
        place: place_at(112),
        ty: Field(82, 80),
        is_immediate: Some(bit(47)),
        vertical: None,
        abs: bit(84),
        negate: bit(85),
    },
];

/// The vertical strides that a three-source instruction's codes stand for.
pub const TERNARY_VERTICALS: [u8; 4] = [0, 1, 4, 8];
/// The top bit of all four operands' type codes.
pub const TERNARY_FLOAT: Field = bit(39);
pub const TERNARY_DST: PlaceFields = place_at(48);
pub const TERNARY_DST_TYPE: Field = Field(38, 36);
pub const TERNARY_DST_STRIDE_2: Field = bit(48);

/// The truth table of `bfn`, which takes the place of two sources' modifiers and of the condition.
pub const TRUTH_TABLE: Scattered<2> = Scattered([Field(87, 84), FUNCTION]);
/// The condition of `bfn`, which takes the place of the first source's modifiers.
pub const TRUTH_CONDITION: Field = Field(45, 44);
/// What that field's codes stand for.
pub const TRUTH_CONDITIONS: [Option<Condition>; 4] =
    [None, Some(Condition::Eq), Some(Condition::Gt), Some(Condition::Lt)];

/// A send's result and its two payloads.
pub const SEND_OPERANDS: [PlaceFields; 3] = [place_at(48), place_at(64), place_at(96)];
pub const SERIALIZE: Field = bit(33);
pub const END_OF_THREAD: Field = bit(34);
pub const DESCRIPTOR_IN_A0: Field = bit(48);
pub const EXTENDED_IN_A0: Field = bit(49);
pub const EXTENDED_A0_DWORD: Field = Field(42, 40);
pub const DESCRIPTOR: Scattered<5> =
    Scattered([Field(91, 81), Field(121, 113), Field(55, 51), Field(71, 67), Field(123, 122)]);
/// The extended descriptor from bit [`EXTENDED_SHIFT`] up.
pub const EXTENDED: Scattered<5> =
    Scattered([Field(103, 99), Field(47, 35), Field(65, 64), Field(97, 96), Field(127, 124)]);
pub const EXTENDED_SHIFT: u32 = 6;

/// Packed vectors take the codes of the types that no immediate can have.
pub const fn type_code(ty: Type) -> u32 {
    let class = if ty.is_float() { 8 } else { ty.is_signed() as u32 * 4 };
    if ty.is_vector() { class } else { class | ty.bytes().trailing_zeros() }
}

pub const fn type_from_code(code: u32, immediate: bool) -> Option<Type> {
    Some(match code {
        0 if immediate => Type::UV,
        4 if immediate => Type::V,
        8 if immediate => Type::VF,
        0 => Type::UB,
        1 => Type::UW,
        2 => Type::UD,
        3 => Type::UQ,
        4 => Type::B,
        5 => Type::W,
        6 => Type::D,
        7 => Type::Q,
        9 => Type::HF,
        10 => Type::F,
        11 => Type::DF,
        _ => return None,
    })
}

pub const fn register_code(register: Register) -> u8 {
    match register {
        Register::Grf(number) => number,
        Register::Null => 0,
        Register::Address => 0x10,
        Register::Accumulator(number) => 0x20 | number,
        Register::Flag(number) => 0x30 | number,
        Register::ChannelEnable => 0x40,
        Register::State => 0x70,
        Register::Control => 0x80,
        Register::Timestamp => 0xc0,
    }
}

pub const fn register_from_code(code: u8, is_grf: bool) -> Option<Register> {
    Some(match code {
        _ if is_grf => Register::Grf(code),
        0 => Register::Null,
        0x10 => Register::Address,
        0x20..0x30 => Register::Accumulator(code & 15),
        0x30..0x40 => Register::Flag(code & 15),
        0x40 => Register::ChannelEnable,
        0x70 => Register::State,
        0x80 => Register::Control,
        0xc0 => Register::Timestamp,
        _ => return None,
    })
}
