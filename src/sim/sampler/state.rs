//! `SAMPLER_STATE`.

use crate::sim::Texel;
use crate::sim::memory::Dword;

/// How the texels of one level are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum MapFilter {
    Nearest = 0,
    Linear = 1,
}

/// How levels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum MipFilter {
    None = 0,
    Nearest = 1,
    Linear = 3,
}

/// What lies outside a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
pub enum AddressMode {
    /// Copies of it.
    Wrap = 0,
    /// Copies of it, every other one mirrored.
    Mirror = 1,
    /// Its nearest texel.
    Clamp = 2,
    /// The neighbouring face of a cube.
    Cube = 3,
    /// The border colour.
    ClampBorder = 4,
    /// One mirror image, then its nearest texel.
    MirrorOnce = 5,
    /// The border colour, with coordinates clamped to the edge first.
    HalfBorder = 6,
}

impl AddressMode {
    /// The texel that stands at `index` along an axis of `size` texels, or none for the border.
    pub(super) fn resolve(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let mirrored = |index: i64| if index < 0 { -1 - index } else { index };
        let resolved = match self {
            Self::Wrap => index.rem_euclid(size),
            Self::Mirror => size - 1 - mirrored(index.rem_euclid(2 * size) - size),
            Self::Clamp | Self::Cube => index.clamp(0, size - 1),
            Self::MirrorOnce => mirrored(index).min(size - 1),
            Self::ClampBorder | Self::HalfBorder => index,
        };
        (0..size).contains(&resolved).then_some(resolved as u32)
    }
}

/// A comparison, as in `3D_Compare_Function` and Shadow Function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Compare {
    Always = 0,
    Never = 1,
    Less = 2,
    Equal = 3,
    LEqual = 4,
    Greater = 5,
    NotEqual = 6,
    GEqual = 7,
}

impl Compare {
    /// Whether `left` stands in this relation to `right`.
    pub fn holds(self, left: f32, right: f32) -> bool {
        match self {
            Self::Always => true,
            Self::Never => false,
            Self::Less => left < right,
            Self::Equal => left == right,
            Self::LEqual => left <= right,
            Self::Greater => left > right,
            Self::NotEqual => left != right,
            Self::GEqual => left >= right,
        }
    }
}

/// A sampler state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerState {
    /// Min Mode Filter.
    pub min_filter: MapFilter,
    /// Mag Mode Filter.
    pub mag_filter: MapFilter,
    /// Mip Mode Filter.
    pub mip_filter: MipFilter,
    /// Texture LOD Bias.
    pub lod_bias: f32,
    /// Min LOD.
    pub min_lod: f32,
    /// Max LOD.
    pub max_lod: f32,
    /// Shadow Function. A comparison gives *zero* where the texel stands in this relation to the reference.
    pub shadow_function: Compare,
    /// The TCX, TCY and TCZ Address Control Modes.
    pub address_modes: [AddressMode; 3],
    /// Non-normalized Coordinate Enable.
    pub non_normalized_coordinates: bool,
    /// The colour at Border Color Pointer.
    pub border_color: Texel,
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            min_filter: MapFilter::Nearest,
            mag_filter: MapFilter::Nearest,
            mip_filter: MipFilter::None,
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 14.0,
            shadow_function: Compare::Less,
            address_modes: [AddressMode::Wrap; 3],
            non_normalized_coordinates: false,
            border_color: [Dword::ZERO; 4],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn address_modes_map_indices_around_a_row_of_three() {
        let row = |mode: AddressMode| -> String {
            (-4..7).map(|index| mode.resolve(index, 3).map_or('.', |n| (b'0' + n as u8).into())).collect()
        };
        assert_eq!(row(AddressMode::Wrap), "20120120120");
        assert_eq!(row(AddressMode::Mirror), "22100122100");
        assert_eq!(row(AddressMode::Clamp), "00000122222");
        assert_eq!(row(AddressMode::MirrorOnce), "22100122222");
        assert_eq!(row(AddressMode::ClampBorder), "....012....");
    }
}
