//! Xe2's compaction tables.

use super::{Field, Table, Tables};

pub static TABLES: Tables = Tables {
    dst: Field(39, 32),
    simple: [&DATA_TYPES, &CONTROL, &OFFSETS, &SRC0, &SRC1],
    ternary: [&TERNARY_OFFSETS, &TERNARY_CONTROL, &TERNARY_SOURCES],
};

/// Execution size, flag, channel offset, predicate, NoMask, saturation and condition.
static CONTROL: Table = Table::new(
    [Field(22, 18), Field::NONE],
    [Field(28, 18), Field(32, 31), Field(34, 34), Field(95, 92)],
    &[
        0x00004, 0x00800, 0x00084, 0x00000, 0x00804, 0x10004, 0x14004, 0x00802, 0x00005, 0x00803, 0x0c800, 0x02004,
        0x04004, 0x00801, 0x0c004, 0x04800, 0x14802, 0x10800, 0x10802, 0x14800, 0x08004, 0x00124, 0x14803, 0x0011c,
        0x10803, 0x0010c, 0x00114, 0x00134, 0x0013c, 0x0012c, 0x00104, 0x14024,
    ],
);

/// Each operand's register file and type, and the destination's stride.
static DATA_TYPES: Table = Table::new(
    [Field(28, 26), Field(31, 30)],
    [Field(43, 35), Field(50, 46), Field(66, 66), Field(91, 88), Field(98, 98)],
    &[
        0xd6954, 0xd4954, 0x06954, 0x06844, 0x56d54, 0xd2954, 0xbe8ee, 0x00800, 0x56954, 0x02a44, 0x2eccc, 0xd0954,
        0x54954, 0x54d54, 0x02b54, 0x068cc, 0x2ecee, 0x06866, 0x50954, 0xb68cc, 0x52954, 0x07044, 0x36cce, 0x2cccc,
        0xde976, 0x52d54, 0x96844, 0x02844, 0x0ec44, 0x02aac, 0x50d54, 0x04844,
    ],
);

/// The offsets of the destination and the first source in their registers.
static OFFSETS: Table = Table::new(
    [Field(51, 48), Field::NONE],
    [Field(33, 33), Field(55, 51), Field(71, 67), Field(87, 87)],
    &[0x000, 0x080, 0x004, 0x400, 0x200, 0x008, 0x100, 0x500, 0x600, 0x180, 0x010, 0x680, 0x300, 0x700, 0x580, 0x480],
);

/// The first source's modifiers and region.
static SRC0: Table = Table::new(
    [Field(25, 23), Field::NONE],
    [Field(45, 44), Field(65, 64), Field(86, 80)],
    &[0x100, 0x000, 0x200, 0x102, 0x300, 0x101, 0x002, 0x240],
);

/// The second source's offset, region and modifiers.
static SRC1: Table = Table::new(
    [Field(55, 52), Field::NONE],
    [Field(97, 96), Field(103, 99), Field(118, 112), Field(121, 120)],
    &[
        0x0800, 0x0000, 0x8800, 0x0010, 0x0008, 0x0018, 0x0050, 0x0040, 0x0020, 0x0078, 0x0038, 0x0028, 0x0058, 0x0048,
        0x0070, 0x0030,
    ],
);

/// What `CONTROL` covers, with the types and the destination's file and stride.
static TERNARY_CONTROL: Table = Table::new(
    [Field(21, 18), Field::NONE],
    [
        Field(28, 18),
        Field(32, 31),
        Field(34, 34),
        Field(42, 36),
        Field(50, 48),
        Field(82, 80),
        Field(90, 88),
        Field(95, 92),
    ],
    &[
        0x128a8004, 0x120a8004, 0x128a8804, 0x120a8804, 0x1b8ec004, 0x1b8ec084, 0x1b0ec004, 0x128a8005, 0x120a8005,
        0x120aa004, 0x128aa004, 0x1b0ec084, 0x128a8800, 0x12888004, 0x36998005, 0x1b0ec003,
    ],
);

/// The three sources' files, strides and modifiers.
static TERNARY_SOURCES: Table = Table::new(
    [Field(25, 22), Field::NONE],
    [Field(35, 35), Field(47, 43), Field(66, 64), Field(87, 83), Field(91, 91), Field(98, 96), Field(114, 112)],
    &[
        0x160301, 0x160201, 0x120300, 0x120201, 0x120301, 0x100300, 0x100301, 0x160b01, 0x140301, 0x140201, 0x100201,
        0x120100, 0x120101, 0x160a01, 0x122301, 0x122201,
    ],
);

/// The four operands' offsets in their registers.
static TERNARY_OFFSETS: Table = Table::new(
    [Field(28, 26), Field(31, 30)],
    [Field(55, 51), Field(71, 67), Field(103, 99), Field(119, 115)],
    &[
        0x00000, 0x20000, 0x80000, 0x10000, 0xe0000, 0x50000, 0xb0000, 0x400c0, 0x60000, 0xa0000, 0xc0000, 0x40000,
        0x70180, 0xa0240, 0xd0300, 0x70000, 0xf0000, 0x90000, 0x30000, 0x20080, 0x10040, 0x300c0, 0xd0000, 0x00040,
        0x05800, 0x04000, 0x00080, 0x00300, 0x00340, 0x06800, 0x00200, 0x003c0,
    ],
);
