//! Sampler messages.

use strum::{Display, FromRepr};

use super::{Field, SURFACE};
use crate::isa::{GraphicsModel, Target};

const SAMPLER: Field = Field(11, 8);
const OPERATION: Field = Field(16, 12);
const SIMD_MODE: Field = Field(18, 17);
const HALF_PARAMETERS: Field = Field(29, 29);
const HALF_RESULT: Field = Field(30, 30);
const HIGH_OPERATION: Field = Field(31, 31);

/// One vector of a sampler payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplerParameter {
    /// A coordinate: 0 to 2 are u, v and r, and 3 is a cube array's layer. Any other array's
    /// layer follows its last coordinate.
    Coordinate(u8),
    /// A coordinate's derivative in x.
    DerivativeX(u8),
    /// A coordinate's derivative in y.
    DerivativeY(u8),
    /// An integer texel offset along an axis.
    Offset(u8),
    /// Integer texel offsets along u and v, in bits 5:0 and 11:6.
    Offsets,
    /// The depth to compare with.
    Reference,
    /// A bias on the level of detail. On Xe2, a cube array's layer takes the low nine bits of this or the next.
    Bias,
    /// The level of detail.
    Lod,
    /// A floor under the level of detail.
    MinLod,
    /// A sample's index.
    Sample,
    /// A part of a pixel's multisample control word.
    Control(u8),
}

/// What the sampler is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum SamplerOp {
    /// Filters at the level that each quad's derivatives give.
    Sample = 0,
    /// `Sample`, with a bias.
    SampleBias = 1,
    /// Filters at a given level.
    SampleLod = 2,
    /// `Sample`, comparing depths.
    Compare = 3,
    /// Filters with given derivatives.
    SampleGradients = 4,
    /// `SampleBias`, comparing depths.
    CompareBias = 5,
    /// `SampleLod`, comparing depths.
    CompareLod = 6,
    /// Reads a texel by integer coordinates.
    Fetch = 7,
    /// Reads one channel of four texels.
    Gather = 8,
    /// Returns the clamped and the unclamped level of detail.
    QueryLod = 9,
    /// Returns a level's width, height and depth, and the number of levels.
    QuerySize = 10,
    /// Returns the number of samples.
    QuerySamples = 11,
    /// `Gather`, comparing depths.
    GatherCompare = 16,
    /// `Gather`, with an offset for each lane.
    GatherOffsets = 17,
    /// `GatherOffsets`, comparing depths.
    GatherOffsetsCompare = 18,
    /// `SampleGradients`, comparing depths.
    CompareGradients = 20,
    /// Filters at level 0.
    SampleLevelZero = 24,
    /// `SampleLevelZero`, comparing depths.
    CompareLevelZero = 25,
    /// `Fetch` at level 0.
    FetchLevelZero = 26,
    /// Reads one sample of a texel.
    FetchMultisample = 28,
    /// Reads a texel's multisample control word.
    FetchControl = 29,
}

impl SamplerOp {
    /// The payload's vectors in order. Trailing ones may be left out, and then read as zero.
    pub const fn parameters(self, target: Target) -> &'static [SamplerParameter] {
        use GraphicsModel::{Xe2, XeHpg};
        use SamplerParameter::{Bias, Control, Coordinate, Lod, MinLod, Offset, Offsets, Reference, Sample};
        use SamplerParameter::{DerivativeX as Dx, DerivativeY as Dy};
        const U: SamplerParameter = Coordinate(0);
        const V: SamplerParameter = Coordinate(1);
        const R: SamplerParameter = Coordinate(2);
        const LAYER: SamplerParameter = Coordinate(3);
        match (self, target.hardware().graphics) {
            (Self::SampleBias, Xe2) => return &[Bias, U, V, R, MinLod],
            (Self::SampleLod, Xe2) => return &[Lod, U, V, R],
            (Self::CompareBias, Xe2) => return &[Reference, Bias, U, V, R],
            (Self::CompareLod, Xe2) => return &[Reference, Lod, U, V, R],
            (Self::GatherOffsets, Xe2) => return &[U, V, Offsets, R],
            (Self::GatherOffsetsCompare, Xe2) => return &[Reference, U, V, Offsets],
            (Self::SampleGradients, XeHpg | Xe2) => return &[U, Dx(0), Dy(0), V, Dx(1), Dy(1), R, MinLod],
            (Self::CompareGradients, XeHpg | Xe2) => return &[Reference, U, Dx(0), Dy(0), V, Dx(1), Dy(1)],
            (Self::FetchMultisample, XeHpg | Xe2) => {
                return &[Sample, Control(0), Control(1), Control(2), Control(3), U, V, R];
            }
            _ => {}
        }
        match self {
            Self::Sample => &[U, V, R, LAYER, MinLod],
            Self::SampleBias => &[Bias, U, V, R, LAYER, MinLod],
            Self::SampleLod => &[Lod, U, V, R, LAYER],
            Self::Compare => &[Reference, U, V, R, LAYER, MinLod],
            Self::SampleGradients => &[U, Dx(0), Dy(0), V, Dx(1), Dy(1), R, Dx(2), Dy(2), LAYER, MinLod],
            Self::CompareBias => &[Reference, Bias, U, V, R, LAYER],
            Self::CompareLod => &[Reference, Lod, U, V, R, LAYER],
            Self::Fetch => &[U, V, Lod, R],
            Self::Gather | Self::QueryLod | Self::SampleLevelZero => &[U, V, R, LAYER],
            Self::QuerySize => &[Lod],
            Self::QuerySamples => &[],
            Self::GatherCompare | Self::CompareLevelZero => &[Reference, U, V, R, LAYER],
            Self::GatherOffsets => &[U, V, Offset(0), Offset(1), R],
            Self::GatherOffsetsCompare => &[Reference, U, V, Offset(0), Offset(1), R],
            Self::CompareGradients => &[Reference, U, Dx(0), Dy(0), V, Dx(1), Dy(1), R, Dx(2), Dy(2), LAYER],
            Self::FetchLevelZero | Self::FetchControl => &[U, V, R],
            Self::FetchMultisample => &[Sample, Control(0), Control(1), U, V, R],
        }
    }

    /// Whether the level of detail comes from differences across each quad.
    pub const fn takes_derivatives(self) -> bool {
        matches!(self, Self::Sample | Self::SampleBias | Self::Compare | Self::CompareBias | Self::QueryLod)
    }
}

/// A message to the sampler.
///
/// The payload is an optional header, then [`SamplerOp::parameters`]. The header's dword 2 holds
/// texel offsets (u 11:8, v 7:4, r 3:0), channels to leave out (15:12) and a gather's channel
/// (17:16); its dword 3 is the sampler state pointer. The result is a vector for each channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerMessage {
    /// What to do.
    pub op: SamplerOp,
    /// The binding table index.
    pub surface: u8,
    /// The sampler state's index, below 16.
    pub sampler: u8,
    /// The target's native width, or twice that.
    pub lanes: u8,
    /// Whether parameters are 16 bits wide.
    pub half_parameters: bool,
    /// Whether results are 16 bits wide.
    pub half_result: bool,
}

impl SamplerMessage {
    /// The most registers in a payload, header included.
    pub const MAX_PAYLOAD: u8 = 11;

    /// A message with 32-bit parameters and results.
    pub const fn new(op: SamplerOp, surface: u8, sampler: u8, lanes: u8) -> Self {
        Self { op, surface, sampler, lanes, half_parameters: false, half_result: false }
    }

    pub(super) fn encode(self, target: Target) -> u32 {
        SURFACE.put(self.surface)
            | SAMPLER.put(self.sampler)
            | OPERATION.put(self.op as u8)
            | SIMD_MODE.put(u32::from(self.lanes) / target.native_width())
            | HALF_PARAMETERS.put(self.half_parameters)
            | HALF_RESULT.put(self.half_result)
    }

    pub(super) fn decode(target: Target, bits: u32) -> Option<Self> {
        let mode = Some(SIMD_MODE.get(bits)).filter(|mode| matches!(mode, 1 | 2) && !HIGH_OPERATION.is_set(bits))?;
        Some(Self {
            op: SamplerOp::from_repr(OPERATION.byte(bits))?,
            surface: SURFACE.byte(bits),
            sampler: SAMPLER.byte(bits),
            lanes: (mode * target.native_width()) as u8,
            half_parameters: HALF_PARAMETERS.is_set(bits),
            half_result: HALF_RESULT.is_set(bits),
        })
    }
}
