//! The parts of the encoding in which generations differ.

use super::annotation::{self, Annotations};
use super::compact::{self, Tables};
use super::layout::{self, Field};
use crate::isa::{PredicateGroup, Target};

/// One generation's encoding. What all have in common is in [`layout`].
pub struct Dialect {
    pub annotations: &'static Annotations,
    pub compaction: &'static Tables,
    pub exec_size: Field,
    pub channel_offset: Field,
    /// Lanes in a unit of `channel_offset`.
    pub channel_unit: u8,
    pub flag: Field,
    pub predicate: Field,
    /// What the predicate's codes stand for, from 1 up.
    pub predicate_groups: &'static [PredicateGroup],
    pub accumulator_write: Field,
    /// Whether an operand's offset counts words, with any odd byte in a field of its own.
    pub offsets_in_words: bool,
    /// The vertical stride's code for an address in each row. It has all of the field's bits set.
    pub row_addresses: u32,
    /// Says that the extended descriptor in `a0` is only a surface state's offset.
    pub surface_state_in_a0: Field,
    /// The bits of an extended descriptor that a send can hold beside such an offset.
    pub beside_surface_state: u32,
}

const XE_LP: Dialect = {
    use PredicateGroup::*;
    Dialect {
        annotations: &annotation::XE_LP,
        compaction: &compact::xe_lp::TABLES,
        exec_size: Field(18, 16),
        channel_offset: Field(21, 19),
        channel_unit: 4,
        flag: Field(23, 22),
        predicate: Field(27, 24),
        predicate_groups: &[Lane, AnyV, AllV, Any2H, All2H, Any4H, All4H, Any8H, All8H, Any16H, All16H, Any32H, All32H],
        accumulator_write: layout::bit(33),
        offsets_in_words: false,
        row_addresses: 15,
        surface_state_in_a0: Field::NONE,
        beside_surface_state: 0,
    }
};

const XE_HPG: Dialect = Dialect {
    annotations: &annotation::XE_HPG,
    compaction: &compact::xe_hpg::TABLES,
    surface_state_in_a0: layout::bit(39),
    beside_surface_state: 0x7c0,
    ..XE_LP
};

const XE2: Dialect = Dialect {
    annotations: &annotation::XE2,
    compaction: &compact::xe2::TABLES,
    exec_size: Field(20, 18),
    channel_offset: Field(25, 24),
    channel_unit: 8,
    flag: Field(23, 21),
    predicate: Field(27, 26),
    predicate_groups: &[PredicateGroup::Lane, PredicateGroup::Any, PredicateGroup::All],
    accumulator_write: Field::NONE,
    offsets_in_words: true,
    row_addresses: 7,
    ..XE_HPG
};

/// With an untyped message, Xe2 also has room for an immediate offset, and needs no bit to say so.
pub const BESIDE_UNTYPED_SURFACE_STATE: u32 = 0xfff8_f7c0;

impl Dialect {
    pub const fn of(target: Target) -> &'static Self {
        match target {
            Target::Tgl => &XE_LP,
            Target::Dg2 => &XE_HPG,
            Target::Bmg => &XE2,
        }
    }
}
