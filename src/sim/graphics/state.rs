//! The state of one draw, apart from what its shaders report.

use crate::artifact::Shader;
use crate::sim::{Bindings, Compare, Format, Surface};

/// One `3DPRIMITIVE` and all the state that it uses. Rasterization is single-sampled.
#[derive(Clone)]
pub struct Draw<'a> {
    /// The stages that are enabled, in pipeline order. The vertex stage is always here: with no kernels it is
    /// disabled, and the vertex elements are the vertex record.
    pub shaders: Vec<BoundShader<'a>>,
    /// `3DSTATE_VERTEX_ELEMENTS`, each with its vertex buffer.
    pub vertex_elements: Vec<VertexElementState>,
    /// Which vertices to draw.
    pub primitive: Primitive,
    /// From clip space to pixels.
    pub raster: Raster,
    /// The depth test, if enabled.
    pub depth: Option<DepthTest>,
    /// `BLEND_STATE`, by render target index. A target past its end is written whole and unblended.
    pub blend: Vec<BlendEntry>,
}

/// A shader with its tables and constants.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct BoundShader<'a> {
    pub shader: &'a Shader,
    pub bindings: &'a Bindings,
}

/// `VERTEX_ELEMENT_STATE` with its `VERTEX_BUFFER_STATE` and `3DSTATE_VF_INSTANCING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexElementState {
    /// Buffer Starting Address.
    pub buffer_address: u64,
    /// Buffer Size. Reads past it give zero.
    pub buffer_size: u32,
    /// Buffer Pitch.
    pub buffer_pitch: u32,
    /// Source Element Offset.
    pub offset: u32,
    /// Source Element Format.
    pub format: Format,
    /// Component 0 to 3 Control.
    pub component_control: [ComponentControl; 4],
    /// Instance Data Step Rate, if instancing is enabled.
    pub instance_step_rate: Option<u32>,
}

/// What vertex fetch stores in a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[allow(missing_docs)]
pub enum ComponentControl {
    NoStore = 0,
    StoreSource = 1,
    Store0 = 2,
    Store1Float = 3,
    Store1Int = 4,
}

/// `3D_Prim_Topo_Type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[allow(missing_docs)]
#[repr(u8)]
pub enum Topology {
    PointList = 1,
    LineList = 2,
    LineStrip = 3,
    TriangleList = 4,
    TriangleStrip = 5,
    TriangleFan = 6,
    QuadList = 7,
    QuadStrip = 8,
    LineListAdjacency = 9,
    LineStripAdjacency = 10,
    TriangleListAdjacency = 11,
    TriangleStripAdjacency = 12,
    Polygon = 14,
    /// Three corners of each rectangle.
    RectList = 15,
    LineLoop = 16,
    /// Patches of 1 to 32 control points, each size with its own number from this one on.
    PatchList(u8) = 32,
}

/// `3DPRIMITIVE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Primitive {
    /// From `3DSTATE_VF_TOPOLOGY`.
    pub topology: Topology,
    /// Start Vertex Location, or Base Vertex Location in an indexed draw.
    pub first_vertex: u32,
    /// The vertex ids: 0, 1, 2 and so on, or the contents of the index buffer.
    pub vertex_ids: Vec<u32>,
    /// Start Instance Location.
    pub first_instance: u32,
    /// Instance Count.
    pub instance_count: u32,
}

/// `3DSTATE_CLIP`, `3DSTATE_SF`, `3DSTATE_RASTER` and the viewport.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raster {
    /// The viewport. With none, clipping, the divide and the transform are off: positions are in pixels.
    pub viewport: Option<Viewport>,
    /// The first column and row that may be drawn, and the ones after the last: the drawing rectangle
    /// within the scissor.
    pub bounds: [[u32; 2]; 2],
    /// The application's mask of clip planes, which is ANDed with the shader's.
    pub clip_planes_enabled: u8,
    /// Front Winding is counter-clockwise, with rows running down.
    pub front_counter_clockwise: bool,
    /// Cull Mode: whether front faces and back faces are dropped.
    pub cull: [bool; 2],
    /// The provoking vertex is the last of its primitive, not the first.
    pub provoking_vertex_last: bool,
    /// Point Width, where the vertex gives none.
    pub point_width: f32,
    /// Line Width.
    pub line_width: f32,
    /// Point Sprite Texture Coordinate Origin is `LOWERLEFT`: t falls as rows go up in number.
    pub point_sprite_origin_lower_left: bool,
}

/// `SF_CLIP_VIEWPORT`, and how depth is clipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The matrix elements m00, m11 and m22.
    pub scale: [f32; 3],
    /// The matrix elements m30, m31 and m32.
    pub translate: [f32; 3],
    /// API Mode is D3D: the near plane is at z = 0, not z = -w.
    pub near_plane_at_zero: bool,
    /// Viewport Z Clip Test Enable.
    pub clip_z: bool,
}

/// `3DSTATE_DEPTH_BUFFER` and `3DSTATE_WM_DEPTH_STENCIL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DepthTest {
    /// The depth buffer.
    pub surface: Surface,
    /// A pixel passes if its depth stands in this relation to the stored one.
    pub function: Compare,
    /// Depth Buffer Write Enable.
    pub write_enable: bool,
}

/// `BLEND_STATE_ENTRY`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlendEntry {
    /// Write Disable for red, green, blue and alpha.
    pub write_disable: [bool; 4],
    /// The source and destination factors of an additive blend, if Color Buffer Blend Enable is set.
    pub factors: Option<[BlendFactor; 2]>,
}

/// `3D_Color_Buffer_Blend_Factor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[allow(missing_docs)]
pub enum BlendFactor {
    One = 1,
    SrcColor = 2,
    SrcAlpha = 3,
    DstAlpha = 4,
    DstColor = 5,
    Src1Color = 9,
    Src1Alpha = 10,
    Zero = 17,
    OneMinusSrcColor = 18,
    OneMinusSrcAlpha = 19,
    OneMinusDstAlpha = 20,
    OneMinusDstColor = 21,
    OneMinusSrc1Color = 25,
    OneMinusSrc1Alpha = 26,
}
