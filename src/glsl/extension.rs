//! The extensions that we implement, and what each one switches on.

use crate::builtin::Feature::{self, *};
use crate::builtin::Features;
use crate::source::Version;

/// The shaders that an extension can be used in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    Gl,
    /// Only in GLSL ES 1.00: later versions have it built in, under other names.
    Es100,
    /// In this ES version and later ones.
    EsFrom(u16),
    /// In desktop GLSL and in ES.
    Both,
    /// As `Both`, but its use marks a shader as written for Vulkan.
    Vk,
}

/// A GLSL extension.
#[derive(Debug)]
pub struct Extension {
    pub name: &'static str,
    scope: Scope,
    pub features: Features,
}

macro_rules! extensions {
    ($($name:ident $scope:ident $(($from:literal))? [$($feature:ident)*])*) => {
        static EXTENSIONS: &[Extension] = &[$(Extension {
            name: concat!("GL_", stringify!($name)),
            scope: Scope::$scope $(($from))?,
            features: Features::new(&[$($feature),*]),
        }),*];
    };
}

extensions! {
    ARB_ES3_1_compatibility Gl [Es31Compatibility IntegerMix]
    ARB_arrays_of_arrays Gl [ArraysOfArrays]
    ARB_compatibility Gl [Compatibility LegacyOutputs]
    ARB_compute_shader Gl [Compute BufferAtomics]
    ARB_conservative_depth Gl [ConservativeDepth]
    ARB_cull_distance Gl [CullDistance]
    ARB_derivative_control Gl [DerivativeControl]
    ARB_draw_buffers Gl []
    ARB_draw_instanced Gl [DrawInstancedArb]
    ARB_enhanced_layouts Gl [EnhancedLayouts MemberLocations MemberOffsets]
    ARB_explicit_attrib_location Gl [ExplicitAttributeLocation DualSource]
    ARB_explicit_uniform_location Gl [ExplicitUniformLocation]
    ARB_fragment_coord_conventions Gl [FragCoordConventions]
    ARB_fragment_layer_viewport Gl [FragmentLayer]
    ARB_gpu_shader5 Gl [
        GpuShader5 BitEncoding GeometryInvocations ImplicitUnsigned IntegerFunctions Packing4x8 PackingUnorm2x16
        SampleInterpolation Streams TextureGather TextureGatherComponent
    ]
    ARB_gpu_shader_fp64 Gl [Double]
    ARB_gpu_shader_int64 Gl [Int64]
    ARB_sample_shading Gl [SampleVariables]
    ARB_separate_shader_objects Gl [SeparateShaders]
    ARB_shader_atomic_counter_ops Gl [AtomicCounterOpsArb]
    ARB_shader_atomic_counters Gl [AtomicCounters]
    ARB_shader_ballot Gl [ShaderBallotArb Int64]
    ARB_shader_bit_encoding Gl [BitEncoding]
    ARB_shader_draw_parameters Gl [DrawParametersArb]
    ARB_shader_group_vote Gl [GroupVoteArb]
    ARB_shader_image_load_store Gl [Images ImageAtomics ImageBuffers ImageCubeArrays]
    ARB_shader_image_size Gl [ImageSize]
    ARB_shader_precision Gl []

    ARB_shader_storage_buffer_object Gl [StorageBuffers BufferAtomics]
    ARB_shader_subroutine Gl [Subroutines]
    ARB_shader_texture_image_samples Gl [ImageSamples]
    ARB_shader_texture_lod Gl [TextureLodArb]
    ARB_shader_viewport_layer_array Gl [VertexLayer]
    ARB_shading_language_420pack Gl [Pack420 Binding]
    ARB_shading_language_include Gl [NamedLines]
    ARB_shading_language_packing Gl [Packing2x16 Packing4x8 PackingUnorm2x16]
    ARB_tessellation_shader Gl [Tessellation]
    ARB_texture_cube_map_array Gl [CubeArrays]
    ARB_texture_gather Gl [TextureGather]
    ARB_texture_multisample Gl [Multisample MultisampleArrays]
    ARB_texture_query_levels Gl [QueryLevels]
    ARB_texture_query_lod Gl [QueryLodArb]
    ARB_texture_rectangle Gl [Rectangles]
    ARB_uniform_buffer_object Gl [UniformBlocks]
    ARB_vertex_attrib_64bit Gl [DoubleAttributes]
    ARB_viewport_array Gl [ViewportArray]
    EXT_gpu_shader4 Gl [
        GpuShader4 Glsl130 Glsl130OrEs DrawInstancedArb NoPerspective TextureArrays TextureArraysExt TextureBuffers
    ]
    EXT_texture_array Gl [TextureArrays TextureArraysExt]

    EXT_draw_buffers EsFrom(100) []
    EXT_frag_depth Es100 [FragDepthExt]
    EXT_shader_texture_lod Es100 [TextureLodExt]
    OES_standard_derivatives EsFrom(100) [Derivatives]
    OES_texture_3D Es100 [Texture3D]
    EXT_shadow_samplers Es100 [ShadowSamplers ShadowSamplersExt]
    OES_EGL_image_external EsFrom(100) [ExternalImages]
    OES_EGL_image_external_essl3 EsFrom(300) [ExternalImages]
    EXT_shader_non_constant_global_initializers EsFrom(100) [GlobalInitializers]
    NV_shader_noperspective_interpolation EsFrom(300) [NoPerspective]
    NV_image_formats EsFrom(310) [ImageFormats]
    EXT_primitive_bounding_box EsFrom(310) []
    OES_primitive_bounding_box EsFrom(310) []
    OES_viewport_array EsFrom(310) [ViewportArray]
    EXT_blend_func_extended EsFrom(300) [DualSource]
    EXT_clip_cull_distance EsFrom(300) [ClipDistance CullDistance]
    EXT_conservative_depth EsFrom(300) [ConservativeDepth]
    EXT_separate_shader_objects EsFrom(100) [SeparateShaders]
    OES_sample_variables EsFrom(300) [SampleVariables]
    OES_shader_multisample_interpolation EsFrom(300) [SampleInterpolation]
    EXT_geometry_shader EsFrom(310) [Geometry GeometryInvocations IoBlocks MemberLocations FragmentLayer]
    OES_geometry_shader EsFrom(310) [Geometry GeometryInvocations IoBlocks MemberLocations FragmentLayer]
    EXT_geometry_point_size EsFrom(310) []
    OES_geometry_point_size EsFrom(310) []
    EXT_gpu_shader5 EsFrom(310) [GpuShader5]
    OES_gpu_shader5 EsFrom(310) [GpuShader5]
    EXT_shader_implicit_conversions EsFrom(310) [ImplicitConversions ImplicitUnsigned]
    EXT_shader_io_blocks EsFrom(310) [IoBlocks MemberLocations]
    OES_shader_io_blocks EsFrom(310) [IoBlocks MemberLocations]
    EXT_tessellation_shader EsFrom(310) [Tessellation IoBlocks MemberLocations]
    OES_tessellation_shader EsFrom(310) [Tessellation IoBlocks MemberLocations]
    EXT_tessellation_point_size EsFrom(310) []
    OES_tessellation_point_size EsFrom(310) []
    EXT_texture_buffer EsFrom(310) [TextureBuffers ImageBuffers]
    OES_texture_buffer EsFrom(310) [TextureBuffers ImageBuffers]
    EXT_texture_cube_map_array EsFrom(310) [CubeArrays ImageCubeArrays]
    OES_texture_cube_map_array EsFrom(310) [CubeArrays ImageCubeArrays]
    OES_shader_image_atomic EsFrom(310) [ImageAtomics]
    OES_texture_storage_multisample_2d_array EsFrom(310) [MultisampleArrays]

    EXT_control_flow_attributes Both [Attributes]
    EXT_control_flow_attributes2 Both [Attributes]
    EXT_demote_to_helper_invocation Both [Demote]
    EXT_shader_image_load_formatted Both [FormattedLoads]
    EXT_shader_integer_mix Both [IntegerMix]
    EXT_terminate_invocation Both [Terminate]
    EXT_texture_shadow_lod Both [ShadowLod]
    GOOGLE_cpp_style_line_directive Both [NamedLines]
    GOOGLE_include_directive Both [NamedLines]
    KHR_blend_equation_advanced Both [BlendEquations]
    KHR_shader_subgroup_arithmetic Both [SubgroupBasic SubgroupArithmetic]
    KHR_shader_subgroup_ballot Both [SubgroupBasic SubgroupBallot]
    KHR_shader_subgroup_basic Both [SubgroupBasic]
    KHR_shader_subgroup_clustered Both [SubgroupBasic SubgroupClustered]
    KHR_shader_subgroup_quad Both [SubgroupBasic SubgroupQuad]
    KHR_shader_subgroup_rotate Both [SubgroupBasic SubgroupRotate]
    KHR_shader_subgroup_shuffle Both [SubgroupBasic SubgroupShuffle]
    KHR_shader_subgroup_shuffle_relative Both [SubgroupBasic SubgroupShuffleRelative]
    KHR_shader_subgroup_vote Both [SubgroupBasic SubgroupVote]

    EXT_buffer_reference Vk [BufferReference]
    EXT_buffer_reference2 Vk [BufferReference]
    EXT_buffer_reference_uvec2 Vk [BufferReference]
    EXT_fragment_invocation_density Vk [FragmentDensity]
    EXT_fragment_shader_barycentric Vk [Barycentrics]
    EXT_fragment_shading_rate Vk [ShadingRate]
    EXT_integer_dot_product Vk [IntegerDot]
    EXT_multiview Vk [Multiview]
    EXT_nonuniform_qualifier Vk [NonUniform]
    EXT_samplerless_texture_functions Vk [SamplerlessFetch]
    EXT_scalar_block_layout Vk [ScalarLayout]
    EXT_shader_16bit_storage Vk [Float16 Int16]
    EXT_shader_8bit_storage Vk [Int8]
    EXT_shader_explicit_arithmetic_types Vk [ExplicitTypes Float16 Double Int8 Int16 Int64]
    EXT_shader_explicit_arithmetic_types_float16 Vk [ExplicitTypes Float16]
    EXT_shader_explicit_arithmetic_types_float32 Vk [ExplicitTypes]
    EXT_shader_explicit_arithmetic_types_float64 Vk [ExplicitTypes Double]
    EXT_shader_explicit_arithmetic_types_int16 Vk [ExplicitTypes Int16]
    EXT_shader_explicit_arithmetic_types_int32 Vk [ExplicitTypes]
    EXT_shader_explicit_arithmetic_types_int64 Vk [ExplicitTypes Int64]
    EXT_shader_explicit_arithmetic_types_int8 Vk [ExplicitTypes Int8]
    EXT_shader_subgroup_extended_types_float16 Vk [Float16]
    EXT_shader_subgroup_extended_types_int16 Vk [Int16]
    EXT_shader_subgroup_extended_types_int64 Vk [Int64]
    EXT_shader_subgroup_extended_types_int8 Vk [Int8]
    KHR_memory_scope_semantics Vk [MemoryScopes]
    KHR_vulkan_glsl Vk []
}

impl Extension {
    /// The extension of that name, if a shader of `version` can use it.
    pub fn find(name: &str, version: Version) -> Option<&'static Self> {
        Self::all(version).find(|extension| extension.name == name)
    }

    /// Every extension that a shader of `version` can use.
    pub fn all(version: Version) -> impl Iterator<Item = &'static Self> {
        EXTENSIONS.iter().filter(move |extension| match extension.scope {
            Scope::Gl => !version.is_es(),
            Scope::Es100 => version.number == 100,
            Scope::EsFrom(first) => version.is_es() && version.number >= first,
            Scope::Both | Scope::Vk => true,
        })
    }

    /// Whether `name` is an extension of the other of GLSL and GLSL ES that brings nothing new to `version`.
    pub fn is_redundant(name: &str, version: Version) -> bool {
        let is_core = |it: &Self| it.features.count() > 0 && Features::of(version).first_missing(it.features).is_none();
        EXTENSIONS.iter().any(|it| it.name == name && is_core(it))
    }

    /// Whether only Vulkan has the extension.
    pub fn is_vulkan_only(&self) -> bool {
        self.scope == Scope::Vk
    }
}

/// Says why a shader of `version` cannot use the extension `name`.
pub fn refusal(name: &str, version: Version) -> String {
    const FAMILIES: [(&str, &str); 5] = [
        ("_ray_", "ray tracing is"),
        ("_mesh_", "mesh and task shaders are"),
        ("_cooperative_", "cooperative matrices are"),
        ("_sparse_", "sparse textures are"),
        ("_bindless_", "bindless textures are"),
    ];
    let is_standard =
        ["GL_ARB_", "GL_EXT_", "GL_KHR_", "GL_OES_", "GL_GOOGLE_"].iter().any(|prefix| name.starts_with(prefix));
    match (EXTENSIONS.iter().find(|it| it.name == name), FAMILIES.iter().find(|(part, _)| name.contains(part))) {
        (Some(extension), _) if extension.is_vulkan_only() => format!("extension `{name}` is only in Vulkan GLSL"),
        (Some(_), _) => format!("extension `{name}` is not in {version}"),
        (None, Some((_, family))) => format!("{family} not supported, and so neither is extension `{name}`"),
        (None, None) if !is_standard && name.starts_with("GL_") => {
            format!("vendor extension `{name}` is not supported")
        }
        (None, None) => format!("extension `{name}` is not supported"),
    }
}

/// Says what a shader of `version` must do to get `feature`, in words that follow the thing's name.
pub fn requirement(feature: Feature, version: Version) -> String {
    match feature {
        Compatibility | LegacyOutputs if !version.is_es() => return "needs the compatibility profile".into(),
        Vulkan => return "is only in Vulkan GLSL".into(),
        _ => {}
    }
    let later = feature.first_version(version).filter(|first| first.number > version.number);
    // An extension that brings a whole version's features is no advice.
    let is_for = |it: &&Extension| it.features.has(feature) && (feature == GpuShader4 || !it.features.has(GpuShader4));
    let extension = Extension::all(version).filter(is_for).min_by_key(|it| it.features.count());
    match (later, extension) {
        (Some(later), Some(extension)) => format!("needs {later} or `#extension {} : enable`", extension.name),
        (Some(later), None) => format!("needs {later}, and this shader is {version}"),
        (None, Some(extension)) => format!("needs `#extension {} : enable`", extension.name),
        (None, None) => format!("is not in {version}"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_manual_lists_just_the_extensions_that_there_are() {
        let (_, section) = include_str!("../../docs/language.md").split_once("## Extensions").unwrap();
        let rows = section.lines().take_while(|line| !line.starts_with("##")).filter(|line| line.starts_with('|'));
        let names = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(|name| format!("GL_{name}"));
        assert_eq!(names.collect::<BTreeSet<_>>(), EXTENSIONS.iter().map(|it| it.name.into()).collect());
    }
}
