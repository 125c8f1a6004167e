//! The 4 KB tiles that interleave the bits of rows and columns: Tile 4, and Tile Yf, whose shape depends on the
//! texel's size, and whose small levels share one.

/// For texels of 16, 8, 4, 2 and 1 bytes: the bits of an offset in a tile that come from the row.
/// The rest come from the byte within the row.
const ROW_BITS: [u32; 5] = [0x530, 0x530, 0x570, 0x570, 0x5f0];

/// For the same sizes: where each level of the mip tail starts in its tile, in texels.
#[rustfmt::skip]
const TAIL_ORIGINS: [[[u32; 2]; 5]; 11] = [
    [[8, 0], [16, 0], [16, 0], [32, 0], [32, 0]],
    [[4, 8], [8, 8], [8, 16], [16, 16], [16, 32]],
    [[0, 12], [0, 12], [0, 24], [0, 24], [0, 48]],
    [[0, 8], [0, 8], [0, 16], [0, 16], [0, 32]],
    [[4, 4], [8, 4], [8, 8], [16, 8], [16, 16]],
    [[4, 0], [8, 0], [8, 0], [16, 0], [16, 0]],
    [[0, 4], [0, 4], [0, 8], [0, 8], [0, 16]],
    [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]],
    [[1, 0], [2, 0], [0, 4], [0, 4], [0, 4]],
    [[2, 0], [4, 0], [4, 0], [8, 0], [0, 8]],
    [[3, 0], [6, 0], [4, 4], [8, 4], [0, 12]],
];

const TILE_4_ROW_BITS: u32 = 0xd30;
const TILE_BYTES: u32 = 4096;

fn size_class(texel_size: u32) -> usize {
    4 - texel_size.ilog2() as usize
}

/// A tile's columns and rows of texels.
pub fn tile_size(texel_size: u32) -> [u32; 2] {
    let rows = 1 << ROW_BITS[size_class(texel_size)].count_ones();
    [TILE_BYTES / rows / texel_size, rows]
}

/// Where the tail's `slot`th level starts in its tile.
pub fn tail_origin(texel_size: u32, slot: u32) -> [u32; 2] {
    TAIL_ORIGINS.get(slot as usize).map_or([0, 0], |origins| origins[size_class(texel_size)])
}

/// The offset of byte `x` of row `y`, in Yf tiles.
pub fn offset(texel_size: u32, pitch: u64, x: u64, y: u64) -> u64 {
    interleaved(ROW_BITS[size_class(texel_size)], pitch, x, y)
}

pub fn tile_4_offset(pitch: u64, x: u64, y: u64) -> u64 {
    interleaved(TILE_4_ROW_BITS, pitch, x, y)
}

fn interleaved(row_bits: u32, pitch: u64, x: u64, y: u64) -> u64 {
    let rows = 1 << row_bits.count_ones();
    let tile = y / rows * rows * pitch + x / (u64::from(TILE_BYTES) / rows) * u64::from(TILE_BYTES);
    tile + spread(y, row_bits) + spread(x, !row_bits % TILE_BYTES)
}

/// Moves the low bits of a value to the set bits of a mask.
fn spread(value: u64, mask: u32) -> u64 {
    crate::isa::set_bits(mask).enumerate().map(|(from, to)| (value >> from & 1) << to).sum()
}
