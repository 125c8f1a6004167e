//! Messages to the fixed pipeline: the URB, render targets and the pixel interpolator.

use bitflags::bitflags;

use super::{Direction, Field, SURFACE};
use crate::isa::{GraphicsModel, Target};

/// Whether a pixel message is for lanes 16 to 31.
const UPPER_LANES: Field = Field(11, 11);
const RENDER_OPERATION: Field = Field(17, 14);
const PER_SAMPLE: Field = Field(13, 13);

/// A read or write of vertex or patch records, for eight lanes.
///
/// The payload is the handles (which count as a header), the optional slot offsets, the optional
/// channel masks (in bits 23:16), and for a write a register for each dword, up to eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UrbMessage {
    /// Whether it reads or writes.
    pub direction: Direction,
    /// The first 16-byte slot, below 2048.
    pub slot: u16,
    /// Whether each lane adds its own slot offset.
    pub per_lane_offsets: bool,
    /// Whether each lane says which dwords it writes.
    pub channel_masks: bool,
}

impl UrbMessage {
    const OPERATION: Field = Field(3, 0);
    const SLOT: Field = Field(14, 4);
    const CHANNEL_MASKS: Field = Field(15, 15);
    const PER_LANE_OFFSETS: Field = Field(17, 17);
    const WRITE: u32 = 7;
    const READ: u32 = 8;

    pub(super) fn encode(self) -> u32 {
        Self::OPERATION.put(self.direction.pick(Self::READ, Self::WRITE))
            | Self::SLOT.put(self.slot)
            | Self::CHANNEL_MASKS.put(self.channel_masks)
            | Self::PER_LANE_OFFSETS.put(self.per_lane_offsets)
    }

    pub(super) fn decode(bits: u32) -> Option<Self> {
        let direction = match Self::OPERATION.get(bits) {
            Self::READ => Direction::Read,
            Self::WRITE => Direction::Write,
            _ => return None,
        };
        Some(Self {
            direction,
            slot: Self::SLOT.get(bits) as u16,
            per_lane_offsets: Self::PER_LANE_OFFSETS.is_set(bits),
            channel_masks: Self::CHANNEL_MASKS.is_set(bits),
        })
    }
}

/// How a render-target write lays out its colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorLayout {
    /// A colour for each of 16 lanes. It is the only layout that Xe2 shares with the others.
    Simd16,
    /// One colour, in four dwords, for 16 lanes.
    Replicated,
    /// Two colours for each of the low 8 lanes of 16.
    DualSourceLow,
    /// Two colours for each of the high 8 lanes of 16.
    DualSourceHigh,
    /// A colour for each of 8 lanes.
    Simd8,
    /// A colour for each of 32 lanes, on Xe2.
    Simd32,
    /// Two colours for each of 16 lanes, on Xe2.
    DualSource16,
}

impl ColorLayout {
    /// The number of lanes written.
    pub const fn lanes(self) -> u8 {
        match self {
            Self::DualSourceLow | Self::DualSourceHigh | Self::Simd8 => 8,
            Self::Simd16 | Self::Replicated | Self::DualSource16 => 16,
            Self::Simd32 => 32,
        }
    }

    const fn code(self) -> u8 {
        match self {
            Self::Simd16 => 0,
            Self::Replicated | Self::Simd32 => 1,
            Self::DualSourceLow | Self::DualSource16 => 2,
            Self::DualSourceHigh => 3,
            Self::Simd8 => 4,
        }
    }

    fn all_on(target: Target) -> &'static [Self] {
        match target.hardware().graphics {
            GraphicsModel::Xe2 => &[Self::Simd16, Self::Simd32, Self::DualSource16],
            _ => &[Self::Simd16, Self::Replicated, Self::DualSourceLow, Self::DualSourceHigh, Self::Simd8],
        }
    }
}

bitflags! {
    /// The parts of a render-target write that the launch state calls for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct WriteParts: u8 {
        /// The sample mask.
        const SAMPLE_MASK = 1;
        /// The depth.
        const DEPTH = 1 << 1;
        /// The stencil reference.
        const STENCIL = 1 << 2;
    }
}

/// A fragment shader's output to one render target.
///
/// The payload is an optional two-register header, target 0's alpha, the sample mask (16 bits a
/// lane), R, G, B and A, the second colour, depth, and stencil (8 bits a lane). The pipeline's
/// state says whether the sample mask, depth and stencil are there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RenderTargetWrite {
    /// The binding table index.
    pub surface: u8,
    /// The index of the target's blend state.
    pub target: u8,
    /// How the colours are laid out.
    pub layout: ColorLayout,
    /// Whether it is for lanes 16 to 31.
    pub upper_lanes: bool,
    /// Whether it is the last write for these lanes.
    pub last: bool,
    /// Whether the payload has target 0's alpha.
    pub source0_alpha: bool,
    /// Whether there is no colour target, so that only depth, stencil and coverage count.
    pub null_target: bool,
    /// The optional parts that the payload has. Only Xe2's descriptor repeats them.
    pub parts: WriteParts,
}

impl RenderTargetWrite {
    const OPERATION: u32 = 12;
    const LAYOUT: Field = Field(10, 8);
    const LAST: Field = Field(12, 12);
    const SOURCE0_ALPHA: Field = Field(15, 15);
    const NULL_TARGET: Field = Field(20, 20);

    /// Where the extended descriptor has the target's index, and the parts if it has them.
    fn fields(target: Target) -> (Field, Option<Field>) {
        match target.hardware().graphics {
            GraphicsModel::Xe2 => (Field(23, 21), Some(Field(14, 12))),
            _ => (Field(14, 12), None),
        }
    }

    pub(super) fn encode(self) -> u32 {
        SURFACE.put(self.surface)
            | Self::LAYOUT.put(self.layout.code())
            | UPPER_LANES.put(self.upper_lanes)
            | Self::LAST.put(self.last)
            | RENDER_OPERATION.put(Self::OPERATION)
    }

    pub(super) fn encode_extended(self, target: Target) -> u32 {
        let (index, parts) = Self::fields(target);
        index.put(self.target)
            | parts.map_or(0, |parts| parts.put(self.parts.bits()))
            | Self::SOURCE0_ALPHA.put(self.source0_alpha)
            | Self::NULL_TARGET.put(self.null_target)
    }

    pub(super) fn decode(target: Target, bits: u32, extended: u32) -> Option<Self> {
        let (index, parts) = Self::fields(target);
        (RENDER_OPERATION.get(bits) == Self::OPERATION).then_some(Self {
            surface: SURFACE.byte(bits),
            target: index.byte(extended),
            layout: *ColorLayout::all_on(target).iter().find(|layout| layout.code() == Self::LAYOUT.byte(bits))?,
            upper_lanes: UPPER_LANES.is_set(bits),
            last: Self::LAST.is_set(bits),
            source0_alpha: Self::SOURCE0_ALPHA.is_set(extended),
            null_target: Self::NULL_TARGET.is_set(extended),
            parts: WriteParts::from_bits_retain(parts.map_or(0, |parts| parts.byte(extended))),
        })
    }
}

/// A read of a render target. The payload is a two-register header, and the result R, G, B and A.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RenderTargetRead {
    /// The binding table index.
    pub surface: u8,
    /// 8 or 16.
    pub lanes: u8,
    /// Whether each lane reads its own sample.
    pub per_sample: bool,
}

impl RenderTargetRead {
    const OPERATION: u32 = 13;
    const SIMD8: Field = Field(8, 8);

    pub(super) fn encode(self) -> u32 {
        SURFACE.put(self.surface)
            | Self::SIMD8.put(self.lanes == 8)
            | PER_SAMPLE.put(self.per_sample)
            | RENDER_OPERATION.put(Self::OPERATION)
    }

    pub(super) fn decode(bits: u32) -> Option<Self> {
        (RENDER_OPERATION.get(bits) == Self::OPERATION).then_some(Self {
            surface: SURFACE.byte(bits),
            lanes: if Self::SIMD8.is_set(bits) { 8 } else { 16 },
            per_sample: PER_SAMPLE.is_set(bits),
        })
    }
}

/// Where in a pixel the interpolator is asked for barycentrics. Offsets are sixteenths of a
/// pixel, from -8 to 7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InterpolateAt {
    /// At one x and y offset for all lanes.
    SharedOffset(i8, i8),
    /// At a sample.
    Sample(u8),
    /// At the centroid.
    Centroid,
    /// At each lane's own offset: the payload is a vector of x, then one of y.
    PerLaneOffset,
}

/// A request for barycentrics, which come back as the thread's payload lays them out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InterpolatorMessage {
    /// Where in the pixel.
    pub at: InterpolateAt,
    /// Whether to leave out perspective correction.
    pub linear: bool,
    /// 8 or 16.
    pub lanes: u8,
    /// Whether it is for lanes 16 to 31.
    pub upper_lanes: bool,
}

impl InterpolatorMessage {
    const X: Field = Field(3, 0);
    const Y_OR_SAMPLE: Field = Field(7, 4);
    const MODE: Field = Field(13, 12);
    const LINEAR: Field = Field(14, 14);
    const SIMD16: Field = Field(16, 16);

    pub(super) fn encode(self) -> u32 {
        let (mode, low, high) = match self.at {
            InterpolateAt::SharedOffset(x, y) => (0u8, x as u8 & 15, y as u8 & 15),
            InterpolateAt::Sample(sample) => (1, 0, sample),
            InterpolateAt::Centroid => (2, 0, 0),
            InterpolateAt::PerLaneOffset => (3, 0, 0),
        };
        Self::X.put(low)
            | Self::Y_OR_SAMPLE.put(high)
            | UPPER_LANES.put(self.upper_lanes)
            | Self::MODE.put(mode)
            | Self::LINEAR.put(self.linear)
            | Self::SIMD16.put(self.lanes == 16)
    }

    pub(super) fn decode(bits: u32) -> Self {
        let signed = |field: Field| (field.byte(bits) << 4) as i8 >> 4;
        Self {
            at: match Self::MODE.get(bits) {
                0 => InterpolateAt::SharedOffset(signed(Self::X), signed(Self::Y_OR_SAMPLE)),
                1 => InterpolateAt::Sample(Self::Y_OR_SAMPLE.byte(bits)),
                2 => InterpolateAt::Centroid,
                _ => InterpolateAt::PerLaneOffset,
            },
            linear: Self::LINEAR.is_set(bits),
            lanes: if Self::SIMD16.is_set(bits) { 16 } else { 8 },
            upper_lanes: UPPER_LANES.is_set(bits),
        }
    }
}
