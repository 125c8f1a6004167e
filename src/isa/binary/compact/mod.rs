//! The 8-byte form of an instruction.
//!
//! It keeps the opcode, the annotation and the register numbers, and replaces every other group of
//! fields by an index into one of the hardware's tables.

mod tables;

use super::BadField;
use super::layout::{self, Field, Scattered};
use crate::isa::{Format, Opcode, Type};

/// One of the hardware's tables, with a perfect hash of its entries found at compile time.
struct Table {
    /// Where the compact form holds the index.
    index: Field,
    /// The bits of the full form that an entry stands for.
    mask: u128,
    entries: [u128; 32],
    multiplier: u64,
    slots: [u8; 256],
}

impl Table {
    /// `keys` are the entries, each with the values of `fields` packed together.
    const fn new<const N: usize>(index: Field, fields: [Field; N], keys: &[u64]) -> Self {
        let fields = Scattered(fields);
        let mut table = Self { index, mask: fields.put(u64::MAX), entries: [0; 32], multiplier: 1, slots: [0; 256] };
        let mut placed = 0;
        while placed < keys.len() {
            table.entries[placed] = fields.put(keys[placed]);
            let slot = table.slot(table.entries[placed]);
            let holder = table.slots[slot] as usize;
            if holder < placed && table.slot(table.entries[holder]) == slot {
                table.multiplier = table.multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                placed = 0;
            } else {
                table.slots[slot] = placed as u8;
                placed += 1;
            }
        }
        table
    }

    const fn slot(&self, entry: u128) -> usize {
        let folded = (entry as u64) ^ ((entry >> 64) as u64).rotate_right(19).wrapping_mul(3);
        (folded.wrapping_mul(self.multiplier) >> 56) as usize
    }

    /// The index field for a full instruction.
    #[inline(always)]
    fn find(&self, full: u128) -> Option<u128> {
        let index = self.slots[self.slot(full & self.mask)] % 32;
        (self.entries[usize::from(index)] == full & self.mask).then(|| self.index.put(index.into()))
    }

    /// The entry that a compact instruction chooses.
    fn entry(&self, short: u128) -> u128 {
        self.entries[self.index.get(short) as usize]
    }
}

/// The fields that both forms have in the same place.
const SHARED: u128 = layout::OPCODE.mask() | layout::SWSB.mask();
const IMMEDIATE: Field = Field(63, 52);

/// Register numbers: each one's place in the compact form, and in the full one.
const DST: (Field, Field) = (Field(23, 16), layout::DST.number);
const SRC0: (Field, Field) = (Field(47, 40), layout::TERNARY_SOURCES[0].place.number);
const SRC1: (Field, Field) = (Field(63, 56), layout::TERNARY_SOURCES[1].place.number);
const SRC2: (Field, Field) = (Field(55, 48), layout::TERNARY_SOURCES[2].place.number);

/// One of the ways in which a compact instruction is divided.
struct Form<const TABLES: usize, const REGISTERS: usize> {
    tables: [&'static Table; TABLES],
    registers: [(Field, Field); REGISTERS],
}

const REGISTERS: Form<5, 3> = Form {
    tables: [&tables::DATA_TYPES, &tables::CONTROL, &tables::OFFSETS, &tables::SRC0, &tables::SRC1],
    registers: [DST, SRC0, SRC1],
};
const WITH_IMMEDIATE: Form<4, 2> =
    Form { tables: [&tables::DATA_TYPES, &tables::CONTROL, &tables::OFFSETS, &tables::SRC0], registers: [DST, SRC0] };
const TERNARY: Form<3, 4> = Form {
    tables: [&tables::TERNARY_OFFSETS, &tables::TERNARY_CONTROL, &tables::TERNARY_SOURCES],
    registers: [DST, SRC0, SRC1, SRC2],
};

impl<const TABLES: usize, const REGISTERS: usize> Form<TABLES, REGISTERS> {
    #[inline(always)]
    fn compact(&self, full: u128) -> Option<u128> {
        let (mut short, mut covered) = (full & SHARED | layout::COMPACTED.flag(true), SHARED);
        for table in self.tables {
            short |= table.find(full)?;
            covered |= table.mask;
        }
        for (to, from) in self.registers {
            short |= to.put(from.get(full));
            covered |= from.mask();
        }
        (full & !covered == 0).then_some(short)
    }

    fn expand(&self, short: u128) -> u128 {
        let tables = self.tables.iter().map(|table| table.entry(short));
        let registers = self.registers.iter().map(|(from, to)| to.put(from.get(short)));
        tables.chain(registers).fold(short & SHARED, |full, part| full | part)
    }
}

/// The compact form of a full instruction, if it has one.
pub fn compact(opcode: Opcode, full: u128) -> Option<u64> {
    let short = match (opcode.format(), immediate_type(full)) {
        _ if matches!(opcode, Opcode::Math(_)) => return None,
        (Format::Ternary, _) => TERNARY.compact(full)?,
        (Format::Unary | Format::Binary | Format::Sync, None) => REGISTERS.compact(full)?,
        (Format::Unary | Format::Binary, Some(ty)) => {
            let twelve_bits = shorten(ty, layout::IMMEDIATE.get(full))?;
            WITH_IMMEDIATE.compact(full & !layout::IMMEDIATE.mask())? | IMMEDIATE.put(twelve_bits)
        }
        _ => return None,
    };
    Some(short as u64)
}

/// The full form of a compact instruction.
pub fn expand(short: u64) -> Result<u128, BadField> {
    let short = u128::from(short);
    let opcode = Opcode::from_code(layout::OPCODE.byte(short), 0);
    if opcode.is_some_and(|opcode| opcode.format() == Format::Ternary) {
        return Ok(TERNARY.expand(short));
    }
    let Some(ty) = immediate_type(tables::DATA_TYPES.entry(short)) else { return Ok(REGISTERS.expand(short)) };
    let immediate = lengthen(ty, IMMEDIATE.get(short)).ok_or("immediate")?;
    Ok(WITH_IMMEDIATE.expand(short) & !layout::IMMEDIATE.mask() | layout::IMMEDIATE.put(immediate))
}

fn immediate_type(full: u128) -> Option<Type> {
    let source = layout::SOURCES.iter().find(|source| source.is_immediate.is_set(full))?;
    layout::type_from_code(source.ty.get(full), true)
}

fn shorten(ty: Type, immediate: u32) -> Option<u32> {
    let twelve_bits = if matches!(ty, Type::F | Type::HF) { immediate >> 20 } else { immediate & 0xfff };
    (lengthen(ty, twelve_bits) == Some(immediate)).then_some(twelve_bits)
}

/// A float keeps its top twelve bits, and an integer its bottom twelve.
fn lengthen(ty: Type, twelve_bits: u32) -> Option<u32> {
    let signed = ((twelve_bits << 20) as i32 >> 20) as u32;
    let twice = |half: u32| (half & 0xffff) * 0x1_0001;
    match ty {
        Type::F => Some(twelve_bits << 20),
        Type::HF => Some(twice(twelve_bits << 4)),
        Type::UD | Type::UV | Type::V | Type::VF => Some(twelve_bits),
        Type::UW => Some(twice(twelve_bits)),
        Type::D => Some(signed),
        Type::W => Some(twice(signed)),
        Type::UB | Type::B | Type::UQ | Type::Q | Type::DF => None,
    }
}
