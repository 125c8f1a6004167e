//! The state that launches a kernel, under the names of the hardware's packet fields.
//!
//! Only fields that follow from the shader are here. Counts and sizes are plain numbers, not the
//! biased or logarithmic codes that some packets hold.

use serde::{Deserialize, Serialize};

/// The packet fields of one stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Launch {
    Vertex(VertexLaunch),
    TessControl(HullLaunch),
    TessEval(DomainLaunch),
    Geometry(GeometryLaunch),
    Fragment(FragmentLaunch),
    Compute(ComputeLaunch),
}

impl Launch {
    /// What the stage's vertex records hold, if it writes any.
    pub fn vertex_outputs(&self) -> Option<&VertexOutputs> {
        match self {
            Self::Vertex(VertexLaunch { outputs, .. })
            | Self::TessEval(DomainLaunch { outputs, .. })
            | Self::Geometry(GeometryLaunch { outputs, .. }) => Some(outputs),
            Self::TessControl(_) | Self::Fragment(_) | Self::Compute(_) => None,
        }
    }
}

/// Launch state of a vertex shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexLaunch {
    /// `3DSTATE_VERTEX_ELEMENTS`, in order.
    pub vertex_elements: Vec<VertexElement>,
    /// `3DSTATE_VF`: only the enabled components of each element take a register.
    pub component_packing_enable: bool,
    /// `3DSTATE_VF_SGVS`: where the vertex's index goes. It does not include the draw's first vertex.
    pub vertex_id: Option<ElementComponent>,
    /// `3DSTATE_VF_SGVS`: where the instance's index goes. It does not include the draw's first instance.
    pub instance_id: Option<ElementComponent>,
    /// `3DSTATE_VS`: input data, in units of eight components. At least 1.
    pub vertex_urb_entry_read_length: u8,
    /// `3DSTATE_VS`: the kernel writes memory.
    pub accesses_uav: bool,
    /// `3DSTATE_URB_VS`: room for the inputs or the outputs, whichever is larger, in units of 64 bytes.
    pub urb_entry_allocation_size: u16,
    /// What the vertex records hold.
    pub outputs: VertexOutputs,
}

/// What the fixed pipeline reads from a stage's vertex records. It counts for the last stage that writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexOutputs {
    /// `3DSTATE_CLIP`: which of the eight distances in slots 2 and 3 are clip distances.
    /// OpenGL ANDs this with the planes that are enabled.
    pub user_clip_distance_clip_test_enable_bitmask: u8,
    /// The stage's own packet: which of the eight distances are cull distances.
    pub user_clip_distance_cull_test_enable_bitmask: u8,
    /// `3DSTATE_SF`: Point Width Source is the vertex.
    pub point_width_from_vertex: bool,
    /// The header's layer is written, so Force Zero RTA Index Enable in `3DSTATE_CLIP` is off.
    pub writes_layer: bool,
    /// The header's viewport index is written.
    pub writes_viewport_index: bool,
}

/// One `VERTEX_ELEMENT_STATE`. Its buffer, offset and format are the application's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexElement {
    /// The input location to fetch. With none, the element stores zeros and only carries the ids.
    pub location: Option<u32>,
    /// The element is the third and fourth components of a vector of 64-bit values, 16 bytes into the location.
    pub upper_half: bool,
    /// `3DSTATE_VF_COMPONENT_PACKING`: bit 0 is x and bit 3 is w.
    pub component_enables: u8,
}

/// A place among the vertex elements, before packing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ElementComponent {
    /// The element's index.
    pub element_offset: u8,
    /// The component, from 0 to 3.
    pub component_number: u8,
}

/// Launch state of a tessellation control shader: `3DSTATE_HS`.
///
/// Each lane is a patch. The payload is `r0` with the instance number, the output handles, the primitive ids if
/// they are included, and a register of handles for each control point. Nothing is pushed from the URB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HullLaunch {
    /// Threads that run for each patch, from 1 to 32.
    pub instance_count: u8,
    /// The payload holds each patch's index.
    pub include_primitive_id: bool,
    /// The kernel writes memory.
    pub accesses_uav: bool,
    /// `3DSTATE_URB_HS`: a patch's record, with its header of eight dwords, in units of 64 bytes.
    pub urb_entry_allocation_size: u16,
}

/// Launch state of a tessellation evaluation shader: `3DSTATE_DS` and `3DSTATE_TE`.
///
/// A thread has one patch, and a point of it in each lane. The payload is `r0` with the patch's handle and index,
/// then u, v, w and the output handles. The start of the patch's record follows the push constants, packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainLaunch {
    /// `3DSTATE_TE`.
    pub te: Te,
    /// How much of the patch's record is pushed, in units of 32 bytes.
    pub patch_urb_entry_read_length: u8,
    /// The payload's w is 1 - u - v.
    pub compute_w_coordinate_enable: bool,
    /// The payload does not hold the patch's index.
    pub primitive_id_not_required: bool,
    /// The kernel writes memory.
    pub accesses_uav: bool,
    /// `3DSTATE_URB_DS`: a vertex record, in units of 64 bytes.
    pub urb_entry_allocation_size: u16,
    /// What the vertex records hold.
    pub outputs: VertexOutputs,
}

/// `3DSTATE_TE`.
///
/// The patch header has the outer levels in dwords 0 to 3 and the inner ones in 4 and 5, except that the two
/// levels of isolines change places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Te {
    /// TE Domain.
    pub domain: Domain,
    /// How an edge is divided.
    pub partitioning: Partitioning,
    /// The primitives that are made.
    pub output_topology: TessTopology,
}

/// The shape that is tessellated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Domain {
    #[default]
    Quad = 0,
    Tri = 1,
    Isoline = 2,
}

/// How the tessellator divides an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Partitioning {
    #[default]
    Integer = 0,
    OddFractional = 1,
    EvenFractional = 2,
}

/// The primitives that the tessellator makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
pub enum TessTopology {
    /// Each vertex once.
    #[default]
    Point = 0,
    /// The segments of isolines.
    Line = 1,
    /// Triangles that are clockwise with v running down: OpenGL's `ccw`, and Vulkan's `cw`.
    TriCw = 2,
    /// Triangles that wind the other way.
    TriCcw = 3,
}

/// Launch state of a geometry shader: `3DSTATE_GS`.
///
/// Each lane is one invocation for one primitive. The payload is `r0`, the output handles with the invocation's
/// number in bits 31:27, then the primitive ids and a register of handles for each vertex, if they are included.
/// The start of each vertex's record follows the push constants, a register for each dword. With more than one
/// instance, a thread has one primitive: its handles are the first dwords of one register, and nothing is pushed.
///
/// The output is 32 bytes that start with the count of vertices (unless that is static), the control data, and then
/// the vertex records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GeometryLaunch {
    /// Vertices in an input primitive.
    pub expected_vertex_count: u8,
    /// Instance Control: invocations for each primitive, from 1 to 32.
    pub instance_count: u8,
    /// The payload holds each primitive's index.
    pub include_primitive_id: bool,
    /// The payload holds the handles of the input vertices.
    pub include_vertex_handles: bool,
    /// How much of each input vertex is pushed, in units of eight dwords.
    pub vertex_urb_entry_read_length: u8,
    /// The primitives that are made.
    pub output_topology: GeometryTopology,
    /// An output vertex's record, in slots of 16 bytes. It is even.
    pub output_vertex_size: u8,
    /// The control data holds two bits of stream for each vertex, not one bit that ends a strip after it.
    pub control_data_is_stream_ids: bool,
    /// The control data, in units of 32 bytes.
    pub control_data_header_size: u8,
    /// The vertices that every invocation emits, if Static Output is set.
    pub static_output_vertex_count: Option<u16>,
    /// The kernel writes memory.
    pub accesses_uav: bool,
    /// `3DSTATE_URB_GS`: all of an invocation's output, in units of 64 bytes.
    pub urb_entry_allocation_size: u16,
    /// What the vertex records hold.
    pub outputs: VertexOutputs,
}

/// The primitives that a geometry shader makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum GeometryTopology {
    #[default]
    PointList = 1,
    LineStrip = 3,
    TriangleStrip = 5,
}

/// Launch state of a fragment shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FragmentLaunch {
    /// `3DSTATE_PS`.
    pub ps: Ps,
    /// `3DSTATE_PS_EXTRA`.
    pub ps_extra: PsExtra,
    /// `3DSTATE_WM`.
    pub wm: Wm,
    /// `3DSTATE_SBE` and `3DSTATE_SBE_SWIZ`.
    pub sbe: Sbe,
    /// `3DSTATE_CLIP`: set when any barycentrics are linear.
    pub non_perspective_barycentric_enable: bool,
    /// The kernel writes two colours to render target 0, for dual-source blending.
    pub dual_source_blend: bool,
}

/// `3DSTATE_PS`, less what each [`Kernel`](super::Kernel) says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ps {
    /// Whole quads execute, not only their lit pixels.
    pub vector_mask_enable: bool,
    /// Push constants are delivered.
    pub push_constant_enable: bool,
    /// The position within the pixel that the payload holds, if any.
    pub position_xy_offset_select: Option<PositionOffset>,
}

/// A position within a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum PositionOffset {
    Centroid,
    Sample,
}

/// `3DSTATE_PS_EXTRA`, with "Pixel Shader" left out of the names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PsExtra {
    /// The kernel may discard.
    pub kills_pixel: bool,
    /// Whether render target writes carry a depth.
    pub computed_depth_mode: ComputedDepthMode,
    /// Render target writes carry a stencil reference.
    pub computes_stencil: bool,
    /// Render target writes carry a sample mask.
    pub omask_present_to_render_target: bool,
    /// The payload holds each pixel's depth.
    pub uses_source_depth: bool,
    /// The payload holds each pixel's W.
    pub uses_source_w: bool,
    /// Each lane is a sample.
    pub is_per_sample: bool,
    /// The payload holds attribute planes.
    pub attribute_enable: bool,
    /// Which coverage mask the payload holds, if any.
    pub input_coverage_mask_state: Option<InputCoverage>,
    /// The kernel sends to the pixel interpolator.
    pub pulls_bary: bool,
    /// The kernel writes memory.
    pub has_uav: bool,
    /// The payload holds the planes of depth and W.
    pub requires_source_depth_and_or_w_plane_coefficients: bool,
    /// The payload holds the planes of the barycentrics over W.
    pub requires_perspective_bary_plane_coefficients: bool,
    /// The payload holds the planes of the linear barycentrics.
    pub requires_non_perspective_bary_plane_coefficients: bool,
    /// The payload holds the place of each sample in a pixel.
    pub requires_subpixel_sample_offsets: bool,
}

/// What a kernel promises about the depth that it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ComputedDepthMode {
    /// It writes none.
    #[default]
    Off = 0,
    /// Any value.
    On = 1,
    /// No less than the interpolated depth.
    OnGe = 2,
    /// No more than the interpolated depth.
    OnLe = 3,
}

/// The kind of coverage mask in the payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputCoverage {
    /// The rasterizer's coverage.
    Normal = 1,
    /// Coverage after the early depth test.
    DepthCoverage = 3,
}

/// `3DSTATE_WM`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wm {
    /// The barycentrics in the payload: an OR of [`Barycentric::bit`].
    pub barycentric_interpolation_mode: u8,
    /// When the depth test runs.
    pub early_depth_stencil_control: EarlyDepthStencil,
    /// Threads run even with no render target to write.
    pub force_thread_dispatch_enable: bool,
}

/// A kind of barycentric coordinates, in payload order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::VariantArray)]
#[allow(missing_docs)]
pub enum Barycentric {
    PerspectivePixel,
    PerspectiveCentroid,
    PerspectiveSample,
    LinearPixel,
    LinearCentroid,
    LinearSample,
}

impl Barycentric {
    /// This kind's bit in [`Wm::barycentric_interpolation_mode`].
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Whether it is linear in screen space.
    pub fn is_linear(self) -> bool {
        self >= Self::LinearPixel
    }
}

/// When the depth test runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EarlyDepthStencil {
    /// Early where the hardware sees no difference.
    #[default]
    Normal = 0,
    /// The kernel runs even for pixels that will fail, for its side effects.
    PsExec = 1,
    /// Test and write before the kernel: `early_fragment_tests`.
    PrePs = 2,
}

/// `3DSTATE_SBE`: how a vertex's slots become the fragment shader's attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sbe {
    /// Attributes in the payload, at two registers each.
    pub number_of_sf_output_attributes: u8,
    /// The first slot that is read, in pairs of slots.
    pub vertex_urb_entry_read_offset: u8,
    /// How many pairs of slots are read. At least 1.
    pub vertex_urb_entry_read_length: u8,
    /// A bit for each attribute that is flat.
    pub constant_interpolation_enable: u32,
    /// A bit for each attribute that is flat too under OpenGL's `glShadeModel(GL_FLAT)`: the unqualified colours.
    pub shade_model_attributes: u32,
    /// A bit for each attribute that a point replaces with (s, t, 0, 1): `gl_PointCoord`.
    pub point_sprite_texture_coordinate_enable: u32,
    /// Primitive ID Override Attribute Select: the attribute whose four components are `gl_PrimitiveID`.
    pub primitive_id_override_attribute_select: Option<u8>,
    /// `3DSTATE_SBE_SWIZ`, for at most the first 16 attributes. Any other attribute n is source attribute n.
    pub attributes: Vec<AttributeDetail>,
}

/// `SF_OUTPUT_ATTRIBUTE_DETAIL`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttributeDetail {
    /// The slot to read, counted from the read offset.
    pub source_attribute: u8,
    /// Swizzle Select is `INPUTATTR_FACING`: a back face reads the next slot.
    pub select_by_facing: bool,
    /// The components that take `constant_source` instead: bit 0 is x and bit 3 is w.
    pub component_override: u8,
    /// The value of overridden components.
    pub constant_source: ConstantSource,
}

/// The value of an overridden attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConstantSource {
    /// (0, 0, 0, 0).
    #[default]
    Const0000 = 0,
    /// (0.0, 0.0, 0.0, 1.0).
    Const0001Float = 1,
    /// (1.0, 1.0, 1.0, 1.0).
    Const1111Float = 2,
    /// The primitive's index.
    PrimId = 3,
}

/// Launch state of a compute shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComputeLaunch {
    /// Invocations along each axis of a work group. Lanes take them in order, x fastest.
    pub local_size: [u32; 3],
    /// `INTERFACE_DESCRIPTOR_DATA`. Thread Width Counter Maximum in `GPGPU_WALKER` is one less.
    pub number_of_threads_in_gpgpu_thread_group: u32,
    /// `INTERFACE_DESCRIPTOR_DATA`: zero, or a power of two from 1,024 bytes.
    pub shared_local_memory_size: u32,
    /// `INTERFACE_DESCRIPTOR_DATA`.
    pub barrier_enable: bool,
    /// `INTERFACE_DESCRIPTOR_DATA`: 32-byte units of data for all threads, which are the push ranges.
    pub cross_thread_constant_data_read_length: u8,
    /// `INTERFACE_DESCRIPTOR_DATA`: registers in each thread's own block.
    pub constant_urb_entry_read_length: u8,
    /// `GPGPU_WALKER`: the live lanes of a group's last thread.
    pub right_execution_mask: u32,
    /// How the constants reach the threads, which decides their order in registers.
    pub constant_delivery: ConstantDelivery,
    /// What the loader puts in each thread's own block.
    pub per_thread_data: PerThreadData,
}

/// The ways to give constants to compute threads. Memory holds the cross-thread data, then each thread's block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConstantDelivery {
    /// `MEDIA_CURBE_LOAD`: the cross-thread data starts at r1, and the thread's block follows.
    #[default]
    Curbe,
    /// The walker's indirect data: the thread's block starts at r1, and the cross-thread data follows.
    IndirectData,
    /// `COMPUTE_WALKER`, the only way from dg2 on. There are no threads' blocks. The walker makes the local ids,
    /// from r1, and at most 32 bytes of cross-thread data follow them as its inline parameter.
    Inline,
}

/// The contents of a compute thread's own block, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerThreadData {
    /// How many axes of local ids there are, from x on: 16 bits a lane, each axis padded to whole registers.
    pub local_id_axes: u8,
    /// A register whose first dword is the thread's index in its group.
    pub thread_index: bool,
}
