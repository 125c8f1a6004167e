//! The parts of the language that a version or an extension switches on.

use crate::Stage;
use crate::source::{Profile, Version};

/// The version number that stands for "in no version".
const NEVER: u16 = u16::MAX;

macro_rules! features {
    ($($feature:ident $desktop:tt $es:tt;)*) => {
        /// A part of the language that not every shader may use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($feature),* }

        impl Feature {
            const ALL: &[Self] = &[$(Self::$feature),*];

            /// For each feature, the first desktop version and the first ES version that have it.
            const SINCE: &[[u16; 2]] = &[$([features!(@ $desktop), features!(@ $es)]),*];
        }
    };
    (@ -) => { NEVER };
    (@ $version:literal) => { $version };
}

features! {
    // What came with a version and with no extension.
    Always 110 100;
    Desktop 110 -;
    Es - 100;
    Glsl120 120 300;
    Glsl120OrEs 120 100;
    Glsl130 130 300;
    Glsl130OrEs 130 100;

    Glsl140 140 300;
    Glsl150 150 300;


    Es300 - 300;
    VectorLimits 410 100;
    // What a version takes away; see `Features::of`.
    Compatibility - -;
    LegacyTextures 110 100;
    LegacyOutputs - -;
    Vulkan - -;

    ArraysOfArrays 430 310;
    AtomicCounterOps 460 -;
    AtomicCounterOpsArb - -;
    AtomicCounters 420 310;
    Attributes - -;
    Barycentrics - -;
    Binding 420 310;
    BitEncoding 330 300;
    BlendEquations - 320;
    BufferAtomics 430 310;
    BufferReference - -;
    ClipDistance 130 -;
    Compute 430 310;
    ConservativeDepth 420 -;
    CubeArrays 400 320;
    CullDistance 450 -;
    Demote - -;
    DerivativeControl 450 -;
    Derivatives 110 300;
    Double 400 -;
    DoubleAttributes 410 -;
    DrawInstancedArb - -;
    DrawParameters 460 -;
    DrawParametersArb - -;
    DualSource 330 -;
    EnhancedLayouts 440 -;
    Es31Compatibility 450 310;
    ExplicitAttributeLocation 330 300;
    ExplicitUniformLocation 430 310;
    ExplicitTypes - -;
    ExternalImages - -;
    Float16 - -;
    FormattedLoads - -;
    FragCoordConventions 150 -;
    FragDepth 110 300;
    FragDepthExt - -;
    FragmentDensity - -;
    FragmentLayer 430 320;
    Geometry 150 320;
    GeometryInvocations 400 320;
    GpuShader4 - -;
    GpuShader5 400 320;
    GlobalInitializers 110 -;
    GroupVote 460 -;
    GroupVoteArb - -;
    ImageAtomics 420 320;
    ImageBuffers 420 320;
    ImageCubeArrays 420 320;
    ImageFormats 110 -;
    ImageSamples 450 -;
    ImageSize 430 310;
    Images 420 310;
    ImplicitConversions 120 -;
    ImplicitUnsigned 400 -;
    Int16 - -;
    Int64 - -;
    Int8 - -;
    IntegerDot - -;
    IntegerFunctions 400 310;
    IntegerMix 450 310;
    IoBlocks 150 320;
    MemberLocations 440 320;
    MemberOffsets 440 -;
    MemoryScopes - -;
    Multisample 150 310;
    MultisampleArrays 150 320;
    Multiview - -;
    NamedLines - -;
    NoPerspective 130 -;
    NonUniform - -;
    Pack420 420 -;
    Packing2x16 420 300;
    Packing4x8 400 310;
    PackingUnorm2x16 400 300;
    QueryLevels 430 -;
    QueryLod 400 -;
    QueryLodArb - -;
    Rectangles 140 -;
    SampleInterpolation 400 320;
    SampleVariables 400 320;
    SamplerlessFetch - -;
    ScalarLayout - -;
    SeparateShaders 410 310;
    ShaderBallotArb - -;
    ShadingRate - -;
    ShadowLod - -;
    ShadowSamplers 110 300;
    ShadowSamplersExt - -;

    StorageBuffers 430 310;
    Streams 400 -;
    SubgroupArithmetic - -;
    SubgroupBallot - -;
    SubgroupBasic - -;
    SubgroupClustered - -;
    SubgroupQuad - -;
    SubgroupRotate - -;
    SubgroupShuffle - -;
    SubgroupShuffleRelative - -;
    SubgroupVote - -;
    Subroutines 400 -;
    Terminate - -;
    Tessellation 400 320;
    Texture3D 110 300;
    TextureArrays 130 300;
    TextureArraysExt - -;
    TextureBuffers 140 320;
    TextureGather 400 310;
    TextureGatherComponent 400 310;
    TextureLodArb - -;
    TextureLodExt - -;
    UniformBlocks 140 300;
    VertexLayer - -;
    ViewportArray 410 -;
}

impl Feature {
    /// The feature that brings a stage.
    pub fn of_stage(stage: Stage) -> Self {
        match stage {
            Stage::Vertex | Stage::Fragment => Self::Always,
            Stage::TessControl | Stage::TessEval => Self::Tessellation,
            Stage::Geometry => Self::Geometry,
            Stage::Compute => Self::Compute,
        }
    }

    /// The first version of the same kind as `like` that has the feature.
    pub fn first_version(self, like: Version) -> Option<Version> {
        let number = Self::SINCE[self as usize][usize::from(like.is_es())];
        (number != NEVER).then_some(Version { number, ..like })
    }
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u128);

const _: () = assert!(Feature::ALL.len() <= 128);

impl Features {
    /// The set of the listed features.
    pub const fn new(features: &[Feature]) -> Self {
        match features {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::new(rest).0),
        }
    }

    /// What a version has with no extension.
    pub fn of(version: Version) -> Self {
        let has = |since: &[u16; 2]| since[usize::from(version.is_es())] <= version.number;
        let mut features = Self(Feature::SINCE.iter().rfold(0, |set, since| set << 1 | u128::from(has(since))));
        let compatibility = version.profile == Profile::Compatibility;
        if compatibility {
            features = features.with(Feature::Compatibility);
        }
        if compatibility || version.number < if version.is_es() { 300 } else { 420 } {
            features = features.with(Feature::LegacyOutputs);
        }
        if version.is_es() && version.number >= 300 {
            features.0 &= !Self::new(&[Feature::LegacyTextures]).0;
        }
        features
    }

    /// This set and one more feature.
    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    /// Both sets together.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the set has `feature`.
    pub const fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    /// How many features the set has.
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// A feature of `needed` that this set lacks.
    pub fn first_missing(self, needed: Self) -> Option<Feature> {
        Feature::ALL.get((needed.0 & !self.0).trailing_zeros() as usize).copied()
    }
}

/// A set of stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(u8);

impl Stages {
    pub const VERTEX: Self = Self::only(Stage::Vertex);
    pub const TESS_CONTROL: Self = Self::only(Stage::TessControl);
    pub const TESS_EVAL: Self = Self::only(Stage::TessEval);
    pub const GEOMETRY: Self = Self::only(Stage::Geometry);
    pub const FRAGMENT: Self = Self::only(Stage::Fragment);
    pub const COMPUTE: Self = Self::only(Stage::Compute);
    /// The stages that write vertices for the rasterizer.
    pub const BEFORE_RASTER: Self = Self::VERTEX.or(Self::TESS_EVAL).or(Self::GEOMETRY);
    pub const ALL: Self = Self(u8::MAX);

    const fn only(stage: Stage) -> Self {
        Self(1 << stage as u8)
    }

    /// All the sets together, or every stage if there are none.
    pub const fn any_of(sets: &[Self]) -> Self {
        match sets {
            [] => Self::ALL,
            [only] => *only,
            [first, rest @ ..] => first.or(Self::any_of(rest)),
        }
    }

    /// Both sets together.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the set has `stage`.
    pub const fn has(self, stage: Stage) -> bool {
        self.0 & Self::only(stage).0 != 0
    }
}
