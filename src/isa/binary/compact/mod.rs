//! The 8-byte form of an instruction.
//!
//! It keeps the opcode, the annotation and the register numbers, and replaces every other group of
//! fields by an index into one of the hardware's tables.

pub mod xe2;
pub mod xe_hpg;
pub mod xe_lp;

use super::BadField;
use super::dialect::Dialect;
use super::layout::{self, Field, Scattered};
use crate::isa::{Format, Opcode, Type};

/// One of the hardware's tables, with a perfect hash of its entries found at compile time.
pub struct Table {
    /// Where the compact form holds the index.
    index: Scattered<2>,
    /// The bits of the full form that an entry stands for.
    mask: u128,
    entries: [u128; 32],
    multiplier: u64,
    slots: [u8; 256],
}

impl Table {
    /// `keys` are the entries, each with the values of `fields` packed together.
    const fn new<const N: usize>(index: [Field; 2], fields: [Field; N], keys: &[u64]) -> Self {
        let (index, fields) = (Scattered(index), Scattered(fields));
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

/// How one generation divides its compact instructions.
pub struct Tables {
    /// Where the compact form holds the destination's register number.
    dst: Field,
    /// For one or two sources. The first has the types, and an immediate takes the place of the last.
    simple: [&'static Table; 5],
    ternary: [&'static Table; 3],
}

const IMMEDIATE: Field = Field(63, 52);

/// The sources' register numbers: each one's place in the compact form, and in the full one.
const SOURCES: [(Field, Field); 3] = [
    (Field(47, 40), layout::TERNARY_SOURCES[0].place.number),
    (Field(63, 56), layout::TERNARY_SOURCES[1].place.number),
    (Field(55, 48), layout::TERNARY_SOURCES[2].place.number),
];

/// One of the ways in which a compact instruction is divided.
struct Form {
    /// The fields that both forms have in the same place.
    shared: u128,
    tables: &'static [&'static Table],
    dst: Field,
    /// How many sources are in registers.
    sources: usize,
}

impl Form {
    #[inline(always)]
    fn new(dialect: &Dialect, sources: usize) -> Self {
        let Tables { dst, simple, ternary } = dialect.compaction;
        let tables = if sources == 3 { ternary } else { &simple[..3 + sources] };
        Self { shared: layout::OPCODE.mask() | dialect.annotations.field.mask(), tables, dst: *dst, sources }
    }

    #[inline(always)]
    fn registers(&self) -> impl Iterator<Item = (Field, Field)> {
        SOURCES[..self.sources].iter().copied().chain([(self.dst, layout::DST.number)])
    }

    #[inline(always)]
    fn compact(&self, full: u128) -> Option<u128> {
        let (mut short, mut covered) = (full & self.shared | layout::COMPACTED.flag(true), self.shared);
        for table in self.tables {
            short |= table.find(full)?;
            covered |= table.mask;
        }
        for (to, from) in self.registers() {
            short |= to.put(from.get(full));
            covered |= from.mask();
        }
        (full & !covered == 0).then_some(short)
    }

    fn expand(&self, short: u128) -> u128 {
        let tables = self.tables.iter().map(|table| table.entry(short));
        let registers = self.registers().map(|(from, to)| to.put(from.get(short)));
        tables.chain(registers).fold(short & self.shared, |full, part| full | part)
    }
}

/// The compact form of a full instruction, if it has one.
#[inline(always)]
pub fn compact(dialect: &Dialect, opcode: Opcode, full: u128) -> Option<u64> {
    let short = match (opcode.format(), immediate_type(full)) {
        // Intel's assembler never compacts `math`.
        _ if matches!(opcode, Opcode::Math(_)) => return None,
        (Format::Ternary, _) => Form::new(dialect, 3).compact(full)?,
        (Format::Unary | Format::Binary | Format::Sync, None) => Form::new(dialect, 2).compact(full)?,
        (Format::Unary | Format::Binary, Some(ty)) => {
            let twelve_bits = shorten(ty, layout::IMMEDIATE.get(full))?;
            Form::new(dialect, 1).compact(full & !layout::IMMEDIATE.mask())? | IMMEDIATE.put(twelve_bits)
        }
        _ => return None,
    };
    Some(short as u64)
}

/// The full form of a compact instruction.
pub fn expand(dialect: &Dialect, short: u64) -> Result<u128, BadField> {
    let short = u128::from(short);
    let opcode = Opcode::from_code(layout::OPCODE.byte(short), 0);
    if opcode.is_some_and(|opcode| opcode.format() == Format::Ternary) {
        return Ok(Form::new(dialect, 3).expand(short));
    }
    let Some(ty) = immediate_type(dialect.compaction.simple[0].entry(short)) else {
        return Ok(Form::new(dialect, 2).expand(short));
    };
    let immediate = lengthen(ty, IMMEDIATE.get(short)).ok_or("immediate")?;
    Ok(Form::new(dialect, 1).expand(short) & !layout::IMMEDIATE.mask() | layout::IMMEDIATE.put(immediate))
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
