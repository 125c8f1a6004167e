//! `RENDER_SURFACE_STATE`: where each texel of a texture, image, render target or buffer lies.

use super::format::{Format, Texel};
use super::memory::{Dword, Memory};
use super::standard_tiling;

/// The shape of a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[allow(missing_docs)]
pub enum SurfaceType {
    OneD = 0,
    TwoD = 1,
    ThreeD = 2,
    Cube = 3,
    Buffer = 4,
    /// Reads give zero, and writes are dropped.
    Null = 7,
}

/// How rows of bytes are arranged in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileMode {
    /// One after another.
    Linear,
    /// In 4 KB tiles of 8 rows of 512 bytes.
    XMajor,
    /// In 4 KB tiles of 8 columns, each of 32 rows of 16 bytes.
    YMajor,
    /// In 4 KB tiles of 32 rows of 128 bytes, in blocks of 4 rows of 16. It takes the place of `YMajor` from Xe-HPG on.
    Tile4,
}

/// The source of one channel of a sampled texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum ChannelSelect {
    Zero = 0,
    One = 1,
    Red = 4,
    Green = 5,
    Blue = 6,
    Alpha = 7,
}

impl ChannelSelect {
    /// Each channel from itself.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];

    /// The stored component that is selected, if any.
    pub fn component(self) -> Option<usize> {
        (self as usize).checked_sub(Self::Red as usize)
    }
}

/// A surface state. Sizes are plain numbers, where the packet holds one less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    /// Surface Type.
    pub surface_type: SurfaceType,
    /// Surface Array.
    pub surface_array: bool,
    /// Surface Format.
    pub format: Format,
    /// Tile Mode.
    pub tile_mode: TileMode,
    /// Mip Tail Start LOD, if Tiled Resource Mode makes the tiles Yf.
    pub mip_tail_start_lod: Option<u32>,
    /// Surface Base Address.
    pub base_address: u64,
    /// Texels across level 0; for a buffer, its elements.
    pub width: u32,
    /// Rows of level 0.
    pub height: u32,
    /// Slices of level 0, layers from the minimum array element on, or whole cubes.
    pub depth: u32,
    /// Surface Pitch: bytes between rows, or between a buffer's elements.
    pub pitch: u32,
    /// Surface QPitch: rows between layers, or texels for a linear 1D surface.
    pub qpitch: u32,
    /// Surface Horizontal Alignment and Surface Vertical Alignment, in texels.
    pub alignment: [u32; 2],
    /// X Offset and Y Offset, in texels.
    pub offset: [u32; 2],
    /// Surface Min LOD: the level that the sampler calls 0.
    pub min_lod: u32,
    /// MIP Count / LOD: for the sampler, the levels after the first; otherwise the level to use.
    pub mip_count_lod: u32,
    /// Minimum Array Element.
    pub minimum_array_element: u32,
    /// Number of Multisamples. Each sample is stored as a layer.
    pub samples: u32,
    /// Shader Channel Select for red, green, blue and alpha.
    pub channel_select: [ChannelSelect; 4],
}

/// The place of one texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The column, or a buffer's element.
    pub x: u32,
    /// The row.
    pub y: u32,
    /// The slice, the layer, or six times the cube plus the face.
    pub layer: u32,
    /// The level in memory, with no Surface Min LOD added.
    pub level: u32,
    /// The sample.
    pub sample: u32,
}

impl Surface {
    /// A null surface.
    pub const NULL: Self = Self {
        surface_type: SurfaceType::Null,
        surface_array: false,
        format: Format::R8G8B8A8_UNORM,
        tile_mode: TileMode::Linear,
        mip_tail_start_lod: None,
        base_address: 0,
        width: 0,
        height: 1,
        depth: 1,
        pitch: 0,
        qpitch: 0,
        alignment: [4, 4],
        offset: [0, 0],
        min_lod: 0,
        mip_count_lod: 0,
        minimum_array_element: 0,
        samples: 1,
        channel_select: ChannelSelect::IDENTITY,
    };

    /// A buffer of `size` bytes.
    pub fn buffer(format: Format, base_address: u64, size: u32) -> Self {
        let pitch = format.size();
        Self { surface_type: SurfaceType::Buffer, format, base_address, width: size / pitch, pitch, ..Self::NULL }
    }

    /// Lays out a Y-tiled surface with room for all of its levels, in newly allocated memory.
    /// `size` is as for the `width`, `height` and `depth` fields.
    pub fn allocate(memory: &mut Memory, surface_type: SurfaceType, format: Format, size: [u32; 3]) -> Self {
        let [width, height, depth] = size;
        let mut surface =
            Self { surface_type, format, tile_mode: TileMode::YMajor, width, height, depth, ..Self::NULL };
        let (mut columns, mut rows) = (0, 0);
        for level in 0..=width.max(height).max(depth).max(1).ilog2() {
            let ([x, y], [across, down]) = (surface.level_origin(level), surface.aligned_size(level));
            (columns, rows) = (columns.max(x + across), rows.max(y + down));
        }
        surface.pitch = (columns * format.size()).next_multiple_of(128);
        surface.qpitch = rows;
        let all_rows = (u64::from(rows) * u64::from(surface.size(0)[2])).next_multiple_of(32);
        surface.base_address = memory.allocate(all_rows * u64::from(surface.pitch));
        surface
    }

    /// The columns, rows and layers of a level in memory.
    pub fn size(&self, level: u32) -> [u32; 3] {
        let minify = |size: u32| size.checked_shr(level).unwrap_or(0).max(1);
        match self.surface_type {
            SurfaceType::Null => [0; 3],
            SurfaceType::Buffer => [self.width, 1, 1],
            SurfaceType::ThreeD => [self.width, self.height, self.depth].map(minify),
            SurfaceType::Cube => [minify(self.width), minify(self.height), self.depth * 6],
            SurfaceType::OneD | SurfaceType::TwoD => [minify(self.width), minify(self.height), self.depth],
        }
    }

    /// The address of `length` bytes at `offset` in a buffer, if they are within it.
    pub fn buffer_address(&self, offset: u32, length: u32) -> Option<u64> {
        let size = u64::from(self.size(0)[0]) * u64::from(self.pitch);
        (u64::from(offset) + u64::from(length) <= size).then(|| self.base_address + u64::from(offset))
    }

    /// The address of a texel, if it is within the surface.
    pub fn texel_address(&self, at: Location) -> Option<u64> {
        let [width, height, layers] = self.size(at.level);
        if at.x >= width || at.y >= height || at.layer >= layers || at.sample >= self.samples {
            return None;
        }
        if self.surface_type == SurfaceType::Buffer {
            return Some(self.base_address + u64::from(at.x) * u64::from(self.pitch));
        }
        let layer_start =
            u64::from((at.layer + self.minimum_array_element) * self.samples + at.sample) * u64::from(self.qpitch);
        let texel_size = u64::from(self.format.size());
        if self.surface_type == SurfaceType::OneD && self.tile_mode == TileMode::Linear {
            // Levels follow one another in one row.
            let level_start: u32 =
                (0..at.level).map(|level| self.size(level)[0].next_multiple_of(self.alignment[0])).sum();
            return Some(self.base_address + (layer_start + u64::from(level_start + at.x)) * texel_size);
        }
        let [left, top] = self.level_origin(at.level);
        let x = u64::from(left + self.offset[0] + at.x) * texel_size;
        let y = u64::from(top + self.offset[1] + at.y) + layer_start;
        let pitch = u64::from(self.pitch);
        Some(
            self.base_address
                + match self.tile_mode {
                    _ if self.mip_tail_start_lod.is_some() => standard_tiling::offset(self.format.size(), pitch, x, y),
                    TileMode::Tile4 => standard_tiling::tile_4_offset(pitch, x, y),
                    TileMode::Linear => y * pitch + x,
                    TileMode::XMajor => y / 8 * 8 * pitch + x / 512 * 4096 + y % 8 * 512 + x % 512,
                    TileMode::YMajor => y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16,
                },
        )
    }

    /// Reads a texel, if it is within the surface. Channel selects do not apply.
    pub fn load(&self, memory: &Memory, at: Location) -> Option<Texel> {
        Some(self.format.read(memory, self.texel_address(at)?))
    }

    /// Writes a texel, if it is within the surface. Channel selects do not apply.
    pub fn store(&self, memory: &mut Memory, at: Location, texel: Texel) {
        if let Some(address) = self.texel_address(at) {
            self.format.write(memory, address, texel);
        }
    }

    /// Applies the channel selects, as the sampler does.
    pub fn select_channels(&self, texel: Texel) -> Texel {
        self.channel_select.map(|select| match select.component() {
            Some(component) => texel[component],
            None if select == ChannelSelect::One => self.format.one(),
            None => Dword::ZERO,
        })
    }

    fn aligned_size(&self, level: u32) -> [u32; 2] {
        let size = self.size(level);
        let alignment =
            self.mip_tail_start_lod.map_or(self.alignment, |_| standard_tiling::tile_size(self.format.size()));
        [0, 1].map(|axis| size[axis].next_multiple_of(alignment[axis]))
    }

    /// Level 1 lies below level 0, level 2 to the right of level 1, and each later one below the last.
    fn level_origin(&self, level: u32) -> [u32; 2] {
        let tail = self.mip_tail_start_lod.filter(|&first| first <= level);
        let in_tail = tail.map_or([0, 0], |first| standard_tiling::tail_origin(self.format.size(), level - first));
        (0..tail.unwrap_or(level)).fold(in_tail, |[x, y], earlier| {
            let [width, height] = self.aligned_size(earlier);
            if earlier == 1 { [x + width, y] } else { [x, y + height] }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_texels_share_an_address() {
        for surface_type in [SurfaceType::TwoD, SurfaceType::ThreeD, SurfaceType::Cube] {
            let mut memory = Memory::poisoned();
            let surface = Surface::allocate(&mut memory, surface_type, Format::R32G32_FLOAT, [37, 21, 5]);
            let end = memory.allocate(0);
            let mut seen = HashSet::new();
            for level in 0..6 {
                let [width, height, layers] = surface.size(level);
                for n in 0..width * height * layers {
                    let at =
                        Location { x: n % width, y: n / width % height, layer: n / width / height, level, sample: 0 };
                    let address = surface.texel_address(at).unwrap();
                    assert!(seen.insert(address) && address < end, "{surface_type:?} {at:?}");
                }
            }
        }
    }

    #[test]
    fn y_tiles_run_down_columns_of_16_bytes() {
        let surface = Surface::allocate(&mut Memory::poisoned(), SurfaceType::TwoD, Format::R32_UINT, [64, 64, 1]);
        let offset =
            |x, y| surface.texel_address(Location { x, y, ..Location::default() }).unwrap() - surface.base_address;
        assert_eq!([offset(1, 0), offset(0, 1), offset(4, 0), offset(32, 0), offset(0, 32)], [4, 16, 512, 4096, 8192]);
    }
}
