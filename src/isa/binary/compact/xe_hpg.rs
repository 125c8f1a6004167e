//! The compaction tables in which Xe-HPG differs from Xe-LP.

use super::xe_lp::{CONTROL, DATA_TYPES, OFFSETS, TERNARY_OFFSETS};
use super::{Field, Table, Tables};

pub static TABLES: Tables = Tables {
    dst: Field(23, 16),
    simple: [&DATA_TYPES, &CONTROL, &OFFSETS, &SRC0, &SRC1],
    ternary: [&TERNARY_OFFSETS, &TERNARY_CONTROL, &TERNARY_SOURCES],
};

/// The first source's modifiers and region.
static SRC0: Table = Table::new(
    [Field(51, 48), Field::NONE],
    [Field(45, 44), Field(65, 64), Field(87, 80)],
    &[0x100, 0x000, 0x102, 0x101, 0x002, 0x200, 0x240, 0x340, 0x300, 0x103, 0x001, 0xf10, 0x460, 0x140, 0x448, 0x202],
);

/// The second source's region and modifiers.
static SRC1: Table = Table::new(
    [Field(55, 52), Field::NONE],
    [Field(97, 96), Field(121, 112)],
    &[0x040, 0x000, 0x840, 0x800, 0x440, 0x8d0, 0x080, 0x0d0, 0x0c0, 0xc40, 0x400, 0xc00, 0x118, 0x880, 0x809, 0x844],
);

/// What `CONTROL` covers, with the types and the destination's file and stride.
static TERNARY_CONTROL: Table = Table::new(
    [Field(28, 24), Field::NONE],
    [Field(28, 16), Field(34, 31), Field(42, 36), Field(50, 48), Field(82, 80), Field(90, 88), Field(95, 92)],
    &[
        0x094540004, 0x094540003, 0x090540003, 0x094542003, 0x090542003, 0x090540013, 0x094540013, 0x090542013,
        0x094542013, 0x094542004, 0x090540004, 0x094550004, 0x094540024, 0x090542004, 0x094542000, 0x094550003,
        0x090542023, 0x090542033, 0x094542023, 0x094542033, 0x090540033, 0x090540023, 0x027cc0003, 0x007cc4003,
        0x127cc4003, 0x107cc4003, 0x127cc0003, 0x007cc0003, 0x027cc4003, 0x107cc0003, 0x16f544003, 0x16f540003,
    ],
);

/// The three sources' files, strides and modifiers.
static TERNARY_SOURCES: Table = Table::new(
    [Field(34, 30), Field::NONE],
    [Field(35, 35), Field(47, 43), Field(66, 64), Field(87, 83), Field(91, 91), Field(98, 96), Field(114, 112)],
    &[
        0x120300, 0x120201, 0x160301, 0x120301, 0x160101, 0x160309, 0x140301, 0x160300, 0x100300, 0x160b01, 0x162301,
        0x160100, 0x100301, 0x122300, 0x122301, 0x120309, 0x120101, 0x120308, 0x120100, 0x162300, 0x120b00, 0x140300,
        0x120b01, 0x160b09, 0x122100, 0x120900, 0x122900, 0x121100, 0x121900, 0x120500, 0x121500, 0x122500,
    ],
);
