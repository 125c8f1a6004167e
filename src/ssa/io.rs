//! Inputs, outputs and system values, before they have slots.

use super::{Builder, Kind, Value};
use crate::builtin::{Emitter, Op};

/// One 32-bit component of an attribute or a varying: four times its location, plus its component.
///
/// The linker gives every varying a location, the same in both stages. They are packed afresh when both
/// stages are compiled together, so there they only need to differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub u16);

impl Location {
    /// Added to an attribute's location for the last 16 bytes of a `dvec3` or `dvec4` that takes only one.
    pub const UPPER_HALF: u16 = 1 << 12;
}

/// A component that passes from the vertex shader to the fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Varying {
    /// One that the program declares, or a compatibility built-in such as `gl_TexCoord`.
    Generic(Location),
    /// A clip or cull distance. The clip distances come first.
    Distance(u8),
    /// A component of `gl_PointCoord`. Only read.
    PointCoord(u8),
    /// `gl_PrimitiveID`. Only read, and flat.
    PrimitiveId,
}

/// A component that a stage writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Output {
    /// A component of `gl_Position`.
    Position(u8),
    /// `gl_PointSize`.
    PointSize,
    /// `gl_Layer`.
    Layer,
    /// `gl_ViewportIndex`.
    ViewportIndex,
    /// A varying or a distance.
    Varying(Varying),
    /// A `patch` varying. These have locations of their own, from zero.
    Patch(Location),
    /// A dword of a patch's header, as [`Te`](crate::artifact::Te) lays them out.
    TessLevel(u8),
    /// How many vertices a geometry shader has emitted.
    VertexCount,
    /// A word of the bits that end a geometry shader's strips, or choose its streams.
    Control(u8),
    /// A component of a colour.
    Colour {
        /// The render target.
        target: u8,
        /// Whether it is the second colour of dual-source blending.
        second: bool,
        /// From 0 to 3.
        component: u8,
    },
    /// `gl_FragDepth`.
    Depth,
    /// `gl_SampleMask[0]`.
    SampleMask,
}

impl Output {
    /// Whether a patch has one, and not one for each vertex.
    pub fn is_per_patch(self) -> bool {
        matches!(self, Self::Patch(_) | Self::TessLevel(_))
    }
}

/// Where in a pixel a varying is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sampling {
    /// At the centre.
    Pixel,
    /// `centroid`, or `interpolateAtCentroid`.
    Centroid,
    /// `sample`.
    Sample,
}

/// How a varying that is not flat is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interpolation {
    /// `noperspective`.
    pub linear: bool,
    /// Where.
    pub sampling: Sampling,
}

/// A point within a pixel that is chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InterpolationPoint {
    /// `noperspective`.
    pub linear: bool,
    /// The operand is a sample's number, not an offset.
    pub at_sample: bool,
}

/// A value that the hardware supplies. What a driver would supply is a uniform instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    /// The vertex's index, less the draw's first vertex.
    VertexId,
    /// The instance's index, less the draw's first instance.
    InstanceId,
    /// `gl_InvocationID` in a tessellation control shader.
    PatchVertex,
    /// `gl_InvocationID` in a geometry shader.
    Invocation,
    /// `gl_PrimitiveID` in tessellation, and `gl_PrimitiveIDIn`.
    Primitive,
    /// A component of `gl_TessCoord`. Only triangles have the third.
    TessCoord(u8),
    /// The pixel's column (0) or row (1), as an unsigned integer.
    Pixel(u8),
    /// `gl_FragCoord.z`.
    SourceDepth,
    /// The reciprocal of `gl_FragCoord.w`.
    SourceW,
    /// The second (0) or third (1) vertex's weight.
    Barycentric(Interpolation, u8),
    /// `gl_FrontFacing`, a boolean.
    FrontFacing,
    /// `gl_SampleID`.
    SampleId,
    /// A component of `gl_SamplePosition`, as an unsigned integer in sixteenths of a pixel.
    SamplePosition(u8),
    /// The samples of the pixel that the primitive covers, whether or not shading is by sample.
    Coverage,
    /// `gl_Layer` in a fragment shader.
    Layer,
    /// `gl_ViewportIndex` in a fragment shader.
    ViewportIndex,
    /// A component of `gl_LocalInvocationID`.
    LocalId(u8),
    /// A component of `gl_WorkGroupID`.
    GroupId(u8),
    /// `gl_SubgroupID`.
    SubgroupId,
    /// `gl_SubgroupSize`.
    SubgroupSize,
    /// `gl_SubgroupInvocationID`.
    Lane,
}

impl System {
    /// Whether every lane of a thread sees the same value.
    pub fn is_uniform(self) -> bool {
        use System::*;
        matches!(self, PatchVertex | FrontFacing | Layer | ViewportIndex | GroupId(_) | SubgroupId | SubgroupSize)
    }
}

/// A difference between the pixels of a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derivative {
    /// `dFdx` and `dFdxCoarse`: one for the whole quad.
    CoarseX,
    /// `dFdy` and `dFdyCoarse`.
    CoarseY,
    /// `dFdxFine`: one for each row.
    FineX,
    /// `dFdyFine`: one for each column.
    FineY,
}

impl Builder {
    /// Reads a varying that is not flat.
    pub fn interpolate(&mut self, varying: Varying, how: Interpolation) -> Value {
        let weights = [0, 1].map(|weight| self.emit(Kind::System(System::Barycentric(how, weight)), &[]));
        self.emit(Kind::Interpolate(varying), &weights)
    }

    /// `interpolateAtSample`.
    pub fn interpolate_at_sample(&mut self, varying: Varying, linear: bool, sample: Value) -> Value {
        let point = Kind::BarycentricsAt(InterpolationPoint { linear, at_sample: true });
        let weights = self.for_each_distinct(&[sample], 2, |builder, sample| builder.emit(point, sample));
        self.emit(Kind::Interpolate(varying), &weights)
    }

    /// `interpolateAtOffset`, with the offset in pixels.
    pub fn interpolate_at_offset(&mut self, varying: Varying, linear: bool, offset: [Value; 2]) -> Value {
        let (sixteen, greatest) = (self.float(16.0), self.word(7));
        let sixteenths = offset.map(|offset| {
            let scaled = self.apply(Op::FMul, &[offset, sixteen]);
            let whole = self.apply(Op::FToI, &[scaled]);
            self.apply(Op::IMin, &[whole, greatest])
        });
        let tuple = self.emit(Kind::BarycentricsAt(InterpolationPoint { linear, at_sample: false }), &sixteenths);
        let weights = self.extract(tuple, 2);
        self.emit(Kind::Interpolate(varying), &weights)
    }
}
