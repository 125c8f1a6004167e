//! The registers that a thread starts with, and the launch state that asks for them.

mod compute;
mod fragment;
mod geometry;

pub use self::geometry::Shape;
use super::mir::{Class, Simd};
use crate::artifact::{
    Barycentric, ComputeLaunch, ConstantDelivery, FragmentLaunch, GeometryLaunch, Launch, PUSH_UNIT,
};
use crate::interface::{Placed, Refusal, Slots};
use crate::isa::{GraphicsModel, Target, ThreadModel};
use crate::ssa::{Interpolation, Kind, Location, Memory, Sampling, System};
use crate::{Options, Stage};

/// The most registers of inputs and push constants together. The rest are left to compute in.
const MAX_PAYLOAD: u32 = 96;
const MAX_PUSH: u32 = 64;
/// The components whose planes share a register on Xe2.
pub const XE2_PLANES: u32 = 5;
/// The vertex element that carries the ids sorts after every attribute.
const IDS: u16 = !3;

/// A part of a thread's payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// `r0`.
    Header,
    /// A register of push constants.
    Push(u8),
    /// The handle of each vertex's record.
    Handles,
    /// The nth component that vertex fetch delivers, or that is pushed from a primitive's vertices.
    Attribute(u8),
    /// Each lane's primitive or patch number.
    PrimitiveIds,
    /// The handle of one of each lane's input vertices.
    VertexHandle(u8),
    /// The handles of so many input vertices.
    VertexHandles(u8),
    /// A component of each lane's place in its patch.
    TessCoord(u8),
    /// A register from the start of the patch's record.
    Patch(u8),
    /// The places of a piece's quads, and which of their pixels are lit.
    Quads,
    /// The first piece's [`Input::Quads`], for what it says of the primitive.
    Primitive,
    /// Both barycentrics, interleaved by eights.
    Weights(Barycentric),
    /// The first or the second half of [`Input::Weights`].
    Weight(Barycentric, u8),
    /// The registers from an input's first 16 lanes to its last 16, where one piece has both.
    Halves { first: u8, count: u8 },
    /// Each pixel's depth.
    SourceDepth,
    /// Each pixel's W.
    SourceW,
    /// A byte each for the x and y of each lane's sample.
    SamplePositions,
    /// On Xe2, a byte for the x of each of 16 samples, then one for each y.
    SampleOffsets,
    /// Each pixel's coverage mask.
    Coverage,
    /// A register of attribute planes, which holds two components, or [`XE2_PLANES`].
    Planes(u8),
    /// The planes of the barycentrics, on Xe2: the linear ones, or else those over W and that of 1/W.
    WeightPlanes { linear: bool },
    /// One axis of the local ids, 16 bits a lane.
    LocalId(u8),
    /// The thread's index in its work group.
    ThreadIndex,
}

impl Input {
    /// What kind of register holds it.
    pub fn class(self, simd: Simd) -> Class {
        match self {
            Self::Header | Self::Push(_) | Self::Primitive | Self::Planes(_) | Self::Patch(_) | Self::ThreadIndex => {
                Class::PerThread(1)
            }
            Self::WeightPlanes { .. } | Self::SampleOffsets => Class::PerThread(1),
            Self::VertexHandles(count) | Self::Halves { count, .. } => Class::PerThread(count),
            Self::Quads if simd.piece_lanes() == 32 => Class::PerThread(2),
            Self::SamplePositions | Self::LocalId(_) if simd.register_lanes() == 16 => Class::PerThread(1),
            Self::Quads | Self::SamplePositions | Self::LocalId(_) => Class::PerPiece(1),
            Self::Weights(_) => Class::PerPiece(2 * simd.piece_registers()),
            _ => Class::Vector,
        }
    }
}

/// The kind of barycentrics that serves an interpolation.
pub fn barycentric(how: Interpolation) -> Barycentric {
    match (how.linear, how.sampling) {
        (false, Sampling::Pixel) => Barycentric::PerspectivePixel,
        (false, Sampling::Centroid) => Barycentric::PerspectiveCentroid,
        (false, Sampling::Sample) => Barycentric::PerspectiveSample,
        (true, Sampling::Pixel) => Barycentric::LinearPixel,
        (true, Sampling::Centroid) => Barycentric::LinearCentroid,
        (true, Sampling::Sample) => Barycentric::LinearSample,
    }
}

/// What a stage needs of the hardware, whatever its width.
pub struct Payload {
    target: Target,
    /// The launch state. A compute shader's is completed by [`Payload::launch`].
    launch: Launch,
    inputs: geometry::Inputs,
    /// The push constants, in units of 32 bytes.
    pub push_units: u32,
}

impl Payload {
    /// Finds what a stage needs.
    pub fn of(stage: &Placed, slots: &Slots, options: &Options) -> Result<Self, Refusal> {
        let target = options.target;
        let mut records = geometry::Records::of(stage, slots);
        let launch = match stage.function.stage {
            Stage::Vertex => Launch::Vertex(records.vertex()?),
            Stage::TessControl => Launch::TessControl(records.hull()?),
            Stage::TessEval => Launch::TessEval(records.domain()),
            Stage::Geometry => Launch::Geometry(records.geometry()?),
            Stage::Fragment => Launch::Fragment(fragment::launch(stage, &slots.varyings, target)),
            Stage::Compute => Launch::Compute(compute::launch(stage, options)),
        };
        Ok(Self { target, launch, inputs: records.inputs, push_units: 0 })
    }

    /// The geometry launch state, if that is the stage.
    pub fn geometry(&self) -> Option<&GeometryLaunch> {
        if let Launch::Geometry(launch) = &self.launch { Some(launch) } else { None }
    }

    /// How the vertices lie in the stage's output record, or its input record, if it holds several.
    pub fn shape(&self, is_output: bool) -> Option<Shape> {
        self.inputs.shape.filter(|_| is_output != matches!(self.launch, Launch::TessEval(_)))
    }

    /// The input that holds all of the vertices' handles, unless each is taken from its own.
    pub fn handle_table(&self) -> Option<Input> {
        self.inputs.indexes_handles.then_some(Input::VertexHandles(self.inputs.handles))
    }

    /// The input that holds a dword of a vertex or of the patch, if it is pushed.
    pub fn pushed_input(&self, vertex: u32, dword: u16) -> Option<Input> {
        let (length, input) = match self.launch {
            Launch::TessEval(launch) => (
                launch.patch_urb_entry_read_length,
                Input::Patch((u32::from(dword) / self.target.native_width()) as u8),
            ),
            Launch::Geometry(GeometryLaunch { vertex_urb_entry_read_length: length, .. }) => {
                (length, Input::Attribute((vertex * 8 * u32::from(length) + u32::from(dword)) as u8))
            }
            _ => return None,
        };
        (dword / 8 < length.into()).then_some(input)
    }

    /// The fragment launch state, if that is the stage.
    pub fn fragment(&self) -> Option<&FragmentLaunch> {
        if let Launch::Fragment(launch) = &self.launch { Some(launch) } else { None }
    }

    /// Whether a thread's lanes are filled from the first, so that the first runs all code outside control flow.
    pub fn is_packed(&self) -> bool {
        self.fragment().is_none() || (!self.is_per_sample() && self.target.hardware().graphics == GraphicsModel::XeLp)
    }

    /// Whether each lane is a sample.
    pub fn is_per_sample(&self) -> bool {
        self.fragment().is_some_and(|launch| launch.ps_extra.is_per_sample)
    }

    /// Whether [`Input::LocalId`] is delivered.
    pub fn has_local_ids(&self) -> bool {
        matches!(self.launch, Launch::Compute(launch) if launch.per_thread_data.local_id_axes > 0)
    }

    fn is_xe2(&self) -> bool {
        self.target.hardware().graphics == GraphicsModel::Xe2
    }

    /// The registers that so many units fill.
    fn registers(&self, units: u32) -> u32 {
        (units * PUSH_UNIT).div_ceil(self.target.grf_bytes())
    }

    /// Whether [`Input::ThreadIndex`] is delivered.
    pub fn has_thread_index(&self) -> bool {
        matches!(self.launch, Launch::Compute(launch) if launch.per_thread_data.thread_index)
    }

    /// How many units may be pushed.
    pub fn push_room(&self) -> u32 {
        if matches!(self.launch, Launch::Compute(_)) && self.target.hardware().threads != ThreadModel::Spawner {
            return 1;
        }
        MAX_PAYLOAD.saturating_sub(self.end(Simd::new(16, self.target)) - self.registers(self.push_units)).min(MAX_PUSH)
    }

    /// The input that holds an attribute's component, or an id.
    pub fn attribute(&self, kind: Kind) -> Input {
        Input::Attribute(
            self.inputs.attributes.partition_point(|&location| Some(location) < attribute_location(kind)) as u8
        )
    }

    /// The first register after the fixed payload.
    pub fn dispatch_start(&self, simd: Simd) -> u32 {
        match &self.launch {
            Launch::Vertex(_) | Launch::TessControl(_) | Launch::Geometry(_) => {
                self.first_handle() + u32::from(self.inputs.handles)
            }
            Launch::TessEval(_) => 5,
            Launch::Fragment(launch) => fragment::register(launch, simd, self.is_xe2(), None),
            Launch::Compute(ComputeLaunch { per_thread_data: own, .. }) => {
                1 + u32::from(own.local_id_axes * id_registers(simd)) + u32::from(own.thread_index)
            }
        }
    }

    fn first_handle(&self) -> u32 {
        2 + u32::from(self.inputs.has_primitive_ids)
    }

    /// The first register after the whole payload.
    pub fn end(&self, simd: Simd) -> u32 {
        let inputs = match &self.launch {
            Launch::Vertex(launch) => 8 * u32::from(launch.vertex_urb_entry_read_length),
            Launch::Fragment(launch) if self.is_xe2() => {
                (4 * u32::from(launch.sbe.number_of_sf_output_attributes)).div_ceil(XE2_PLANES)
            }
            Launch::Fragment(launch) => 2 * u32::from(launch.sbe.number_of_sf_output_attributes),
            Launch::TessEval(launch) => self.registers(launch.patch_urb_entry_read_length.into()),
            Launch::Geometry(launch) => {
                8 * u32::from(launch.vertex_urb_entry_read_length * launch.expected_vertex_count)
            }
            Launch::TessControl(_) | Launch::Compute(_) => 0,
        };
        self.dispatch_start(simd) + self.registers(self.push_units) + inputs
    }

    /// The first register of an input's copy for the first 16 lanes, or for the second.
    pub fn register(&self, input: Input, simd: Simd, piece: u8) -> u32 {
        let (start, quads) = (self.dispatch_start(simd), u32::from(!self.is_xe2()));
        match input {
            Input::Header => 0,
            Input::Halves { first, .. } => first.into(),
            Input::Handles if matches!(self.launch, Launch::TessEval(_)) => 4,
            Input::Handles => 1,
            Input::Primitive => quads,
            Input::TessCoord(component) => 1 + u32::from(component),
            Input::PrimitiveIds => 2,
            Input::VertexHandle(vertex) => self.first_handle() + u32::from(vertex),
            Input::VertexHandles(_) => self.first_handle(),
            Input::Quads => quads + u32::from(piece),
            Input::Push(unit) => start + u32::from(unit),
            Input::Attribute(index) | Input::Planes(index) | Input::Patch(index) => {
                start + self.registers(self.push_units) + u32::from(index)
            }
            Input::LocalId(axis) => 1 + u32::from(axis * id_registers(simd) + piece % id_registers(simd)),
            Input::ThreadIndex => start - 1,
            Input::Weight(kind, half) => {
                self.register(Input::Weights(kind), simd, piece)
                    + u32::from(half * simd.lanes().min(16) / simd.register_lanes())
            }
            _ => self
                .fragment()
                .map_or(0, |launch| fragment::register(launch, simd, self.is_xe2(), Some((input, piece)))),
        }
    }

    /// The launch state, for kernels of which the narrowest has this width.
    pub fn launch(&self, simd: Simd) -> Launch {
        let mut launch = self.launch.clone();
        match &mut launch {
            Launch::Vertex(_) | Launch::TessControl(_) | Launch::TessEval(_) | Launch::Geometry(_) => {}
            Launch::Fragment(launch) => launch.ps.push_constant_enable = self.push_units > 0,
            Launch::Compute(launch) => {
                let (invocations, lanes) = (launch.local_size.iter().product::<u32>(), u32::from(simd.lanes()));
                launch.number_of_threads_in_gpgpu_thread_group = invocations.div_ceil(lanes);
                launch.right_execution_mask = u32::MAX >> (31 - (invocations - 1) % lanes);
                launch.barrier_enable &= invocations > lanes;
                launch.cross_thread_constant_data_read_length = self.push_units as u8;
                if launch.constant_delivery != ConstantDelivery::Inline {
                    launch.constant_urb_entry_read_length = self.dispatch_start(simd) as u8 - 1;
                }
            }
        }
        launch
    }
}

/// The registers that hold one axis of the local ids.
fn id_registers(simd: Simd) -> u8 {
    simd.lanes().div_ceil(2 * simd.register_lanes())
}

fn attribute_location(kind: Kind) -> Option<Location> {
    match kind {
        Kind::Attribute(location) => Some(location),
        Kind::System(System::VertexId) => Some(Location(IDS + 2)),
        Kind::System(System::InstanceId) => Some(Location(IDS + 3)),
        _ => None,
    }
}

/// Whether an instruction changes memory that outlives the invocation.
pub fn writes_memory(kind: Kind) -> bool {
    match kind {
        Kind::Store(memory, _) | Kind::Atomic(memory, _) => !matches!(memory, Memory::Private(_)),
        Kind::Image(image) => image.op.writes(),
        _ => false,
    }
}
