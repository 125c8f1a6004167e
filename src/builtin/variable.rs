//! The built-in variables and constants.

use super::Scalar::{Bool, F32, I32, U32, U64};
use super::{Feature, Scalar, Shape, Stages};

pub const MAX_CLIP_DISTANCES: u32 = 8;
pub const MAX_DRAW_BUFFERS: u32 = 8;
pub const MAX_TEXTURE_COORDS: u32 = 8;
pub const MAX_VERTEX_ATTRIBUTES: u32 = 16;
pub const MAX_VARYING_VECTORS: u32 = 32;
pub const MAX_PATCH_VERTICES: u32 = 32;
pub const MAX_GEOMETRY_VERTICES: u32 = 256;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 32;
pub const MAX_SUBROUTINES: u32 = 256;
pub const MAX_STREAMS: u32 = 4;
pub const MAX_FEEDBACK_BUFFERS: u32 = 4;
pub const MAX_FEEDBACK_COMPONENTS: u32 = 128;
pub const MAX_TEXTURE_UNITS: u32 = 192;
pub const MAX_IMAGE_UNITS: u32 = 192;
pub const MAX_BUFFER_BINDINGS: u32 = 90;
pub const MAX_COUNTER_BUFFER_SIZE: u32 = 16384;
pub const MAX_UNIFORM_LOCATIONS: u32 = 98304;
pub const MAX_SHARED_BYTES: u32 = 65536;
pub const MAX_WORK_GROUP_SIZE: u32 = 1024;
pub const TEXEL_OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;
pub const GATHER_OFFSETS: std::ops::RangeInclusive<i64> = -32..=31;

/// What a built-in input or output stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Position,
    PointSize,
    ClipDistance,
    CullDistance,
    Layer,
    ViewportIndex,
    PrimitiveId,
    /// `gl_VertexID` and `gl_VertexIndex`, which both count from the first vertex.
    VertexIndex,
    InstanceId,
    InstanceIndex,
    FragCoord,
    FrontFacing,
    PointCoord,
    SampleId,
    SamplePosition,
    SampleMaskIn,
    HelperInvocation,
    Barycentrics {
        linear: bool,
    },
    FragDepth,
    SampleMask,
    LocalId,
    LocalIndex,
    GlobalId,
    GroupId,
    SubgroupCount,
    SubgroupId,
    SubgroupSize,
    Lane,
    /// The lanes below this one, this one, and those above it.
    LaneMask {
        below: bool,
        own: bool,
        above: bool,
    },
    ClipVertex,
    /// `gl_in` and `gl_out`, whose members have their own meanings.
    PerVertex,
    PatchVertices,
    InvocationId,
    OuterLevels,
    InnerLevels,
    TessCoord,
}

/// How a built-in variable gets or gives its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An input. Without a special meaning, it is an attribute or a varying like any other.
    In(Option<Special>),
    Out(Option<Special>),
    /// State that a driver would supply.
    Uniform,
}

/// The type of a built-in variable, less any array.
#[derive(Clone, Copy, Debug)]
pub enum Element {
    Numeric(Shape),
    /// A structure's name and fields.
    Struct(&'static str, &'static [(&'static str, Shape)]),
    /// The block `gl_PerVertex`, whose members are the outputs in [`PER_VERTEX`].
    PerVertex,
}

/// Whether a built-in variable is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Array(u32),
    /// The shader sizes it, up to this length.
    UpTo(u32),
}

/// A built-in variable, as some stages have it.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub element: Element,
    pub count: Count,
    pub role: Role,
    pub stages: Stages,
    pub feature: Feature,
}

/// The members of `gl_PerVertex`, for the shaders that have their features.
pub const PER_VERTEX: &[&str] = &[
    "gl_Position",
    "gl_PointSize",
    "gl_ClipDistance",
    "gl_CullDistance",
    "gl_ClipVertex",
    "gl_FrontColor",
    "gl_BackColor",
    "gl_FrontSecondaryColor",
    "gl_BackSecondaryColor",
    "gl_TexCoord",
    "gl_FogFragCoord",
];

const fn vector(scalar: Scalar, rows: u8) -> Element {
    Element::Numeric(Shape::vector(scalar, rows))
}

const BOOL: Element = vector(Bool, 1);
const INT: Element = vector(I32, 1);
const UINT: Element = vector(U32, 1);
const UINT64: Element = vector(U64, 1);
const UVEC3: Element = vector(U32, 3);
const UVEC4: Element = vector(U32, 4);
const FLOAT: Element = vector(F32, 1);
const VEC2: Element = vector(F32, 2);
const VEC3: Element = vector(F32, 3);
const VEC4: Element = vector(F32, 4);
const MAT3: Element = Element::Numeric(Shape::matrix(F32, 3, 3));
const MAT4: Element = Element::Numeric(Shape::matrix(F32, 4, 4));
const VERTEX_BLOCK: Element = Element::PerVertex;

/// Structures of floats and vectors, with the size of each field.
macro_rules! structures {
    ($($constant:ident $name:ident { $($field:ident $rows:literal)* })*) => {$(
        const $constant: Element = Element::Struct(stringify!($name), &[$((stringify!($field), Shape::vector(F32, $rows))),*]);
    )*};
}

structures! {
    DEPTH_RANGE gl_DepthRangeParameters { near 1 far 1 diff 1 }
    POINT gl_PointParameters {
        size 1 sizeMin 1 sizeMax 1 fadeThresholdSize 1
        distanceConstantAttenuation 1 distanceLinearAttenuation 1 distanceQuadraticAttenuation 1
    }
    MATERIAL gl_MaterialParameters { emission 4 ambient 4 diffuse 4 specular 4 shininess 1 }
    LIGHT gl_LightSourceParameters {
        ambient 4 diffuse 4 specular 4 position 4 halfVector 4 spotDirection 3 spotExponent 1 spotCutoff 1
        spotCosCutoff 1 constantAttenuation 1 linearAttenuation 1 quadraticAttenuation 1
    }
    LIGHT_MODEL gl_LightModelParameters { ambient 4 }
    MODEL_PRODUCTS gl_LightModelProducts { sceneColor 4 }
    PRODUCTS gl_LightProducts { ambient 4 diffuse 4 specular 4 }
    FOG gl_FogParameters { color 4 density 1 start 1 end 1 scale 1 }
}

const fn lanes(below: bool, own: bool, above: bool) -> Special {
    Special::LaneMask { below, own, above }
}

macro_rules! variables {
    (@role Uniform) => { Role::Uniform };
    (@role $direction:ident) => { Role::$direction(None) };
    (@role $direction:ident $special:expr) => { Role::$direction(Some($special)) };
    (@count) => { Count::One };
    (@count $count:expr) => { $count };
    ($($($name:ident)+: $element:ident $([$count:expr])? $role:ident $(($special:expr))? $feature:ident $($stages:ident)*;)*) => {
        /// Each row is several names, and all else about them.
        static VARIABLES: &[(&[&str], Declaration)] = {
            use {Count::*, Special::*};
            &[$((&[$(stringify!($name)),+], Declaration {
                name: "",
                element: $element,
                count: variables!(@count $($count)?),
                role: variables!(@role $role $($special)?),
                stages: Stages::any_of(&[$(Stages::$stages),*]),
                feature: Feature::$feature,
            })),*]
        };
    };
}

variables! {
    gl_Position: VEC4 Out(Position) Always BEFORE_RASTER;
    gl_FragColor: VEC4 Out LegacyOutputs FRAGMENT;
    gl_FragData: VEC4[Array(MAX_DRAW_BUFFERS)] Out LegacyOutputs FRAGMENT;
    gl_FragCoord: VEC4 In(FragCoord) Always FRAGMENT;
    gl_PointSize: FLOAT Out(PointSize) Always BEFORE_RASTER;
    gl_ClipDistance: FLOAT[UpTo(MAX_CLIP_DISTANCES)] Out(ClipDistance) ClipDistance BEFORE_RASTER;
    gl_ClipDistance: FLOAT[UpTo(MAX_CLIP_DISTANCES)] In(ClipDistance) ClipDistance FRAGMENT;
    gl_CullDistance: FLOAT[UpTo(MAX_CLIP_DISTANCES)] Out(CullDistance) CullDistance BEFORE_RASTER;
    gl_CullDistance: FLOAT[UpTo(MAX_CLIP_DISTANCES)] In(CullDistance) CullDistance FRAGMENT;
    gl_Layer: INT Out(Layer) Geometry GEOMETRY;
    gl_Layer: INT Out(Layer) VertexLayer VERTEX TESS_EVAL;
    gl_Layer: INT In(Layer) FragmentLayer FRAGMENT;
    gl_ViewportIndex: INT Out(ViewportIndex) ViewportArray GEOMETRY;
    gl_ViewportIndex: INT Out(ViewportIndex) VertexLayer VERTEX TESS_EVAL;
    gl_ViewportIndex: INT In(ViewportIndex) FragmentLayer FRAGMENT;
    gl_DepthRange: DEPTH_RANGE Uniform Always;
    gl_ViewIndex: INT Uniform Multiview;

    gl_VertexID: INT In(VertexIndex) Glsl130 VERTEX;
    gl_VertexIndex: INT In(VertexIndex) Vulkan VERTEX;
    gl_InstanceID: INT In(InstanceId) Glsl140 VERTEX;
    gl_InstanceID gl_InstanceIDARB: INT In(InstanceId) DrawInstancedArb VERTEX;
    gl_InstanceIndex: INT In(InstanceIndex) Vulkan VERTEX;
    gl_BaseVertex gl_BaseInstance gl_DrawID: INT Uniform DrawParameters VERTEX;
    gl_BaseVertexARB gl_BaseInstanceARB gl_DrawIDARB: INT Uniform DrawParametersArb VERTEX;

    gl_in: VERTEX_BLOCK[Array(MAX_PATCH_VERTICES)] In(PerVertex) Tessellation TESS_CONTROL TESS_EVAL;
    gl_in: VERTEX_BLOCK[UpTo(6)] In(PerVertex) Geometry GEOMETRY;
    gl_out: VERTEX_BLOCK[UpTo(MAX_PATCH_VERTICES)] Out(PerVertex) Tessellation TESS_CONTROL;
    gl_PatchVerticesIn: INT In(PatchVertices) Tessellation TESS_CONTROL TESS_EVAL;
    gl_PrimitiveID: INT In(PrimitiveId) Tessellation TESS_CONTROL TESS_EVAL;
    gl_InvocationID: INT In(InvocationId) Tessellation TESS_CONTROL;
    gl_InvocationID: INT In(InvocationId) GeometryInvocations GEOMETRY;
    gl_TessLevelOuter: FLOAT[Array(4)] Out(OuterLevels) Tessellation TESS_CONTROL;
    gl_TessLevelInner: FLOAT[Array(2)] Out(InnerLevels) Tessellation TESS_CONTROL;
    gl_TessLevelOuter: FLOAT[Array(4)] In(OuterLevels) Tessellation TESS_EVAL;
    gl_TessLevelInner: FLOAT[Array(2)] In(InnerLevels) Tessellation TESS_EVAL;
    gl_BoundingBox gl_BoundingBoxEXT gl_BoundingBoxOES: VEC4[Array(2)] Out Es TESS_CONTROL;
    gl_TessCoord: VEC3 In(TessCoord) Tessellation TESS_EVAL;
    gl_PrimitiveIDIn: INT In(PrimitiveId) Geometry GEOMETRY;
    gl_PrimitiveID: INT Out(PrimitiveId) Geometry GEOMETRY;

    gl_PrimitiveID: INT In(PrimitiveId) Geometry FRAGMENT;
    gl_PrimitiveID: INT In(PrimitiveId) GpuShader4 FRAGMENT;
    gl_FrontFacing: BOOL In(FrontFacing) Always FRAGMENT;
    gl_PointCoord: VEC2 In(PointCoord) Always FRAGMENT;
    gl_SampleID: INT In(SampleId) SampleVariables FRAGMENT;
    gl_SamplePosition: VEC2 In(SamplePosition) SampleVariables FRAGMENT;
    gl_SampleMaskIn: INT[Array(1)] In(SampleMaskIn) SampleVariables FRAGMENT;
    gl_SampleMaskIn: INT[Array(1)] In(SampleMaskIn) GpuShader5 FRAGMENT;
    gl_SampleMask: INT[Array(1)] Out(SampleMask) SampleVariables FRAGMENT;
    gl_NumSamples: INT Uniform SampleVariables;
    gl_HelperInvocation: BOOL In(HelperInvocation) Es31Compatibility FRAGMENT;
    gl_BaryCoordEXT: VEC3 In(Barycentrics { linear: false }) Barycentrics FRAGMENT;
    gl_BaryCoordNoPerspEXT: VEC3 In(Barycentrics { linear: true }) Barycentrics FRAGMENT;
    gl_FragDepth: FLOAT Out(FragDepth) FragDepth FRAGMENT;
    gl_FragDepthEXT: FLOAT Out(FragDepth) FragDepthExt FRAGMENT;

    gl_NumWorkGroups: UVEC3 Uniform Compute COMPUTE;
    gl_WorkGroupID: UVEC3 In(GroupId) Compute COMPUTE;
    gl_LocalInvocationID: UVEC3 In(LocalId) Compute COMPUTE;
    gl_GlobalInvocationID: UVEC3 In(GlobalId) Compute COMPUTE;
    gl_LocalInvocationIndex: UINT In(LocalIndex) Compute COMPUTE;
    gl_NumSubgroups: UINT In(SubgroupCount) SubgroupBasic COMPUTE;
    gl_SubgroupID: UINT In(SubgroupId) SubgroupBasic COMPUTE;
    gl_SubgroupSize: UINT In(SubgroupSize) SubgroupBasic;
    gl_SubgroupInvocationID: UINT In(Lane) SubgroupBasic;
    gl_SubgroupEqMask: UVEC4 In(lanes(false, true, false)) SubgroupBallot;
    gl_SubgroupGeMask: UVEC4 In(lanes(false, true, true)) SubgroupBallot;
    gl_SubgroupGtMask: UVEC4 In(lanes(false, false, true)) SubgroupBallot;
    gl_SubgroupLeMask: UVEC4 In(lanes(true, true, false)) SubgroupBallot;
    gl_SubgroupLtMask: UVEC4 In(lanes(true, false, false)) SubgroupBallot;
    gl_SubGroupSizeARB: UINT In(SubgroupSize) ShaderBallotArb;
    gl_SubGroupInvocationARB: UINT In(Lane) ShaderBallotArb;
    gl_SubGroupEqMaskARB: UINT64 In(lanes(false, true, false)) ShaderBallotArb;
    gl_SubGroupGeMaskARB: UINT64 In(lanes(false, true, true)) ShaderBallotArb;
    gl_SubGroupGtMaskARB: UINT64 In(lanes(false, false, true)) ShaderBallotArb;
    gl_SubGroupLeMaskARB: UINT64 In(lanes(true, true, false)) ShaderBallotArb;
    gl_SubGroupLtMaskARB: UINT64 In(lanes(true, false, false)) ShaderBallotArb;

    gl_Vertex gl_Color gl_SecondaryColor gl_MultiTexCoord0 gl_MultiTexCoord1 gl_MultiTexCoord2 gl_MultiTexCoord3
    gl_MultiTexCoord4 gl_MultiTexCoord5 gl_MultiTexCoord6 gl_MultiTexCoord7: VEC4 In Compatibility VERTEX;
    gl_Normal: VEC3 In Compatibility VERTEX;
    gl_FogCoord: FLOAT In Compatibility VERTEX;
    gl_ClipVertex: VEC4 Out(ClipVertex) Compatibility BEFORE_RASTER;
    gl_FrontColor gl_BackColor gl_FrontSecondaryColor gl_BackSecondaryColor: VEC4 Out Compatibility BEFORE_RASTER;
    gl_TexCoord: VEC4[UpTo(MAX_TEXTURE_COORDS)] Out Compatibility BEFORE_RASTER;
    gl_FogFragCoord: FLOAT Out Compatibility BEFORE_RASTER;
    gl_Color gl_SecondaryColor: VEC4 In Compatibility FRAGMENT;
    gl_TexCoord: VEC4[UpTo(MAX_TEXTURE_COORDS)] In Compatibility FRAGMENT;
    gl_FogFragCoord: FLOAT In Compatibility FRAGMENT;

    gl_ModelViewMatrix gl_ModelViewMatrixInverse gl_ModelViewMatrixTranspose gl_ModelViewMatrixInverseTranspose
    gl_ProjectionMatrix gl_ProjectionMatrixInverse gl_ProjectionMatrixTranspose gl_ProjectionMatrixInverseTranspose
    gl_ModelViewProjectionMatrix gl_ModelViewProjectionMatrixInverse gl_ModelViewProjectionMatrixTranspose
    gl_ModelViewProjectionMatrixInverseTranspose: MAT4 Uniform Compatibility;
    gl_TextureMatrix gl_TextureMatrixInverse gl_TextureMatrixTranspose gl_TextureMatrixInverseTranspose:
        MAT4[Array(MAX_TEXTURE_COORDS)] Uniform Compatibility;
    gl_NormalMatrix: MAT3 Uniform Compatibility;
    gl_NormalScale: FLOAT Uniform Compatibility;
    gl_ClipPlane gl_TextureEnvColor gl_EyePlaneS gl_EyePlaneT gl_EyePlaneR gl_EyePlaneQ
    gl_ObjectPlaneS gl_ObjectPlaneT gl_ObjectPlaneR gl_ObjectPlaneQ: VEC4[Array(8)] Uniform Compatibility;
    gl_Point: POINT Uniform Compatibility;
    gl_FrontMaterial gl_BackMaterial: MATERIAL Uniform Compatibility;
    gl_LightSource: LIGHT[Array(8)] Uniform Compatibility;
    gl_LightModel: LIGHT_MODEL Uniform Compatibility;
    gl_FrontLightModelProduct gl_BackLightModelProduct: MODEL_PRODUCTS Uniform Compatibility;
    gl_FrontLightProduct gl_BackLightProduct: PRODUCTS[Array(8)] Uniform Compatibility;
    gl_Fog: FOG Uniform Compatibility;
}

/// Every built-in variable of every stage and version.
pub fn declarations() -> impl Iterator<Item = Declaration> {
    VARIABLES.iter().flat_map(|(names, row)| names.iter().map(|&name| Declaration { name, ..*row }))
}

/// The built-in variables of that name.
pub fn named(name: &str) -> impl Iterator<Item = Declaration> {
    VARIABLES
        .iter()
        .filter_map(move |(names, row)| Some(Declaration { name: names.iter().find(|&&it| it == name)?, ..*row }))
}

/// The components of a built-in integer constant, and the feature that brings it.
pub fn constant(name: &str) -> Option<(&'static [u32], Feature)> {
    use Feature::*;
    Some(match name.strip_prefix("gl_")? {
        "MaxVertexAttribs" => (&[MAX_VERTEX_ATTRIBUTES], Always),
        "MaxVertexTextureImageUnits" | "MaxTextureImageUnits" => (&[32], Always),
        "MaxCombinedTextureImageUnits" => (&[MAX_TEXTURE_UNITS], Always),
        "MaxDrawBuffers" => (&[MAX_DRAW_BUFFERS], Always),
        "MaxDualSourceDrawBuffersEXT" => (&[1], DualSource),
        "MaxVertexUniformComponents" | "MaxFragmentUniformComponents" => (&[16384], Desktop),
        "MaxVertexUniformVectors" | "MaxFragmentUniformVectors" => (&[4096], VectorLimits),
        "MaxVaryingVectors" => (&[MAX_VARYING_VECTORS], VectorLimits),
        "MaxVertexOutputVectors" | "MaxFragmentInputVectors" => (&[MAX_VARYING_VECTORS], Es300),
        "MaxVaryingFloats" => (&[4 * MAX_VARYING_VECTORS], Desktop),
        "MaxVaryingComponents" => (&[4 * MAX_VARYING_VECTORS], Glsl130),
        "MaxLights" | "MaxClipPlanes" | "MaxTextureUnits" | "MaxTextureCoords" => (&[8], Compatibility),
        "MinProgramTexelOffset" => (&[-8_i32 as u32], Glsl130),
        "MaxProgramTexelOffset" => (&[7], Glsl130),
        "MaxClipDistances" => (&[MAX_CLIP_DISTANCES], ClipDistance),
        "MaxCullDistances" | "MaxCombinedClipAndCullDistances" => (&[MAX_CLIP_DISTANCES], CullDistance),
        "MaxViewports" => (&[16], ViewportArray),
        "MaxSamples" => (&[16], Es31Compatibility),
        "MaxTransformFeedbackBuffers" => (&[MAX_FEEDBACK_BUFFERS], EnhancedLayouts),
        "MaxTransformFeedbackInterleavedComponents" => (&[MAX_FEEDBACK_COMPONENTS], EnhancedLayouts),

        "MaxVertexOutputComponents"
        | "MaxFragmentInputComponents"
        | "MaxGeometryInputComponents"
        | "MaxGeometryOutputComponents"
        | "MaxGeometryVaryingComponents" => (&[128], Geometry),
        "MaxGeometryTextureImageUnits" => (&[32], Geometry),
        "MaxGeometryOutputVertices" => (&[MAX_GEOMETRY_VERTICES], Geometry),
        "MaxGeometryTotalOutputComponents" => (&[1024], Geometry),
        "MaxGeometryUniformComponents" => (&[16384], Geometry),
        "MaxPatchVertices" => (&[MAX_PATCH_VERTICES], Tessellation),
        "MaxTessGenLevel" => (&[64], Tessellation),
        "MaxTessControlInputComponents"
        | "MaxTessControlOutputComponents"
        | "MaxTessEvaluationInputComponents"
        | "MaxTessEvaluationOutputComponents"
        | "MaxTessPatchComponents" => (&[128], Tessellation),
        "MaxTessControlTextureImageUnits" | "MaxTessEvaluationTextureImageUnits" => (&[32], Tessellation),
        "MaxTessControlTotalOutputComponents" => (&[4096], Tessellation),
        "MaxTessControlUniformComponents" | "MaxTessEvaluationUniformComponents" => (&[16384], Tessellation),

        "MaxComputeWorkGroupCount" => (&[65535; 3], Compute),
        "MaxComputeWorkGroupSize" => (&[MAX_WORK_GROUP_SIZE; 3], Compute),
        "MaxComputeUniformComponents" => (&[16384], Compute),
        "MaxComputeTextureImageUnits" | "MaxComputeImageUniforms" => (&[32], Compute),
        "MaxComputeAtomicCounters" => (&[4096], Compute),
        "MaxComputeAtomicCounterBuffers" => (&[16], Compute),

        "MaxVertexAtomicCounters"
        | "MaxTessControlAtomicCounters"
        | "MaxTessEvaluationAtomicCounters"
        | "MaxGeometryAtomicCounters"
        | "MaxFragmentAtomicCounters"
        | "MaxCombinedAtomicCounters" => (&[4096], AtomicCounters),
        "MaxVertexAtomicCounterBuffers"
        | "MaxTessControlAtomicCounterBuffers"
        | "MaxTessEvaluationAtomicCounterBuffers"
        | "MaxGeometryAtomicCounterBuffers"
        | "MaxFragmentAtomicCounterBuffers" => (&[16], AtomicCounters),
        "MaxAtomicCounterBindings" | "MaxCombinedAtomicCounterBuffers" => (&[MAX_BUFFER_BINDINGS], AtomicCounters),
        "MaxAtomicCounterBufferSize" => (&[MAX_COUNTER_BUFFER_SIZE], AtomicCounters),
        "MaxImageUnits"
        | "MaxCombinedImageUniforms"
        | "MaxCombinedImageUnitsAndFragmentOutputs"
        | "MaxCombinedShaderOutputResources" => (&[MAX_IMAGE_UNITS], Images),
        "MaxVertexImageUniforms"
        | "MaxTessControlImageUniforms"
        | "MaxTessEvaluationImageUniforms"
        | "MaxGeometryImageUniforms"
        | "MaxFragmentImageUniforms" => (&[32], Images),
        "MaxImageSamples" => (&[0], Images),

        // No kernel asks for coarse dispatch, so a fragment is always one pixel.
        "FragSizeEXT" => (&[1, 1], FragmentDensity),
        "FragInvocationCountEXT" => (&[1], FragmentDensity),
        "ShadingRateEXT" => (&[0], ShadingRate),
        "ShadingRateFlag2VerticalPixelsEXT" => (&[1], ShadingRate),
        "ShadingRateFlag4VerticalPixelsEXT" => (&[2], ShadingRate),
        "ShadingRateFlag2HorizontalPixelsEXT" => (&[4], ShadingRate),
        "ShadingRateFlag4HorizontalPixelsEXT" => (&[8], ShadingRate),

        "ScopeDevice" => (&[1], MemoryScopes),
        "ScopeWorkgroup" => (&[2], MemoryScopes),
        "ScopeSubgroup" => (&[3], MemoryScopes),
        "ScopeInvocation" => (&[4], MemoryScopes),
        "ScopeQueueFamily" => (&[5], MemoryScopes),
        "SemanticsRelaxed" | "StorageSemanticsNone" => (&[0], MemoryScopes),
        "SemanticsAcquire" => (&[2], MemoryScopes),
        "SemanticsRelease" => (&[4], MemoryScopes),
        "SemanticsAcquireRelease" => (&[8], MemoryScopes),
        "SemanticsMakeAvailable" => (&[0x2000], MemoryScopes),
        "SemanticsMakeVisible" => (&[0x4000], MemoryScopes),
        "SemanticsVolatile" => (&[0x8000], MemoryScopes),
        "StorageSemanticsBuffer" => (&[0x40], MemoryScopes),
        "StorageSemanticsShared" => (&[0x100], MemoryScopes),
        "StorageSemanticsImage" => (&[0x800], MemoryScopes),
        "StorageSemanticsOutput" => (&[0x1000], MemoryScopes),
        _ => return None,
    })
}
