//! The registers that a thread starts with, and the launch state that asks for them.

use super::mir::{Class, Simd};
use crate::Stage;
use crate::artifact::{
    Barycentric, ComputeLaunch, ComputedDepthMode, ConstantDelivery, EarlyDepthStencil, ElementComponent, FragmentLaunch,
    InputCoverage, Launch, PerThreadData, PositionOffset, VertexElement, VertexLaunch,
};
use crate::interface::{Placed, Refusal, Varyings};
use crate::ssa::{DepthLayout, Interpolation, Kind, Location, Memory, Output, Sampling, System};

/// The most registers of inputs and push constants together. The rest are left to compute in.
const MAX_PAYLOAD: u32 = 96;
const MAX_PUSH: u32 = 64;
/// The vertex element that carries the ids sorts after every attribute.
const IDS: u16 = u16::MAX & !3;

/// A part of a thread's payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// `r0`.
    Header,
    /// A register of push constants.
    Push(u8),
    /// The handle of each vertex's record.
    Handles,
    /// The nth component that vertex fetch delivers.
    Attribute(u8),
    /// The places of a piece's quads, and which of their pixels are lit.
    Quads,
    /// The first piece's [`Input::Quads`], for what it says of the primitive.
    Primitive,
    /// Both barycentrics, interleaved by eights.
    Weights(Barycentric),
    /// The first or the second half of [`Input::Weights`].
    Weight(Barycentric, u8),
    /// Each pixel's depth.
    SourceDepth,
    /// Each pixel's W.
    SourceW,
    /// A byte each for the x and y of each lane's sample.
    SamplePositions,
    /// Each pixel's coverage mask.
    Coverage,
    /// A register of attribute planes, which holds two components.
    Planes(u8),
    /// One axis of the local ids, 16 bits a lane.
    LocalId(u8),
    /// The thread's index in its work group.
    ThreadIndex,
}

impl Input {
    /// What kind of register holds it.
    pub fn class(self, simd: Simd) -> Class {
        match self {
            Self::Header | Self::Push(_) | Self::Primitive | Self::Planes(_) | Self::ThreadIndex => Class::PerThread(1),
            Self::Quads | Self::SamplePositions | Self::LocalId(_) => Class::PerPiece(1),
            Self::Weights(_) => Class::PerPiece(simd.piece_lanes() / 4),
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
    /// The launch state. A compute shader's is completed by [`Payload::launch`].
    launch: Launch,
    /// The components that vertex fetch delivers, in order.
    attributes: Vec<Location>,
    /// Registers of push constants.
    pub push_units: u32,
}

impl Payload {
    /// Finds what a stage needs.
    pub fn of(stage: &Placed, varyings: &Varyings, has_thread_index: bool) -> Result<Self, Refusal> {
        let mut attributes = Vec::new();
        let launch = match stage.function.stage {
            Stage::Vertex => Launch::Vertex(vertex_launch(stage, varyings, &mut attributes)?),
            Stage::Fragment => Launch::Fragment(fragment_launch(stage, varyings)),
            Stage::Compute => Launch::Compute(compute_launch(stage, has_thread_index)),
            other => return Err(Refusal::new(format!("{other} shaders are not supported yet"))),
        };
        Ok(Self { launch, attributes, push_units: 0 })
    }

    /// The fragment launch state, if that is the stage.
    pub fn fragment(&self) -> Option<&FragmentLaunch> {
        if let Launch::Fragment(launch) = &self.launch { Some(launch) } else { None }
    }

    /// Whether a thread's lanes are filled from the first, so that the first runs all code outside control flow.
    pub fn is_packed(&self) -> bool {
        self.fragment().is_none_or(|launch| !launch.ps_extra.is_per_sample)
    }

    /// Whether [`Input::ThreadIndex`] is delivered.
    pub fn has_thread_index(&self) -> bool {
        matches!(self.launch, Launch::Compute(launch) if launch.per_thread_data.thread_index)
    }

    /// How many registers may be pushed.
    pub fn push_room(&self) -> u32 {
        MAX_PAYLOAD.saturating_sub(self.end(Simd::X16) - self.push_units).min(MAX_PUSH)
    }

    /// The input that holds an attribute's component, or an id.
    pub fn attribute(&self, kind: Kind) -> Input {
        Input::Attribute(self.attributes.partition_point(|&location| Some(location) < attribute_location(kind)) as u8)
    }

    /// The first register after the fixed payload.
    pub fn dispatch_start(&self, simd: Simd) -> u32 {
        match &self.launch {
            Launch::Vertex(_) | Launch::TessControl(_) | Launch::TessEval(_) | Launch::Geometry(_) => 2,
            Launch::Fragment(launch) => 1 + u32::from(simd.pieces()) * (1 + lane_data(launch, simd, None)),
            Launch::Compute(ComputeLaunch { per_thread_data: own, .. }) => {
                1 + u32::from(own.local_id_axes * simd.pieces()) + u32::from(own.thread_index)
            }
        }
    }

    /// The first register after the whole payload.
    pub fn end(&self, simd: Simd) -> u32 {
        let inputs = match &self.launch {
            Launch::Vertex(launch) => 8 * u32::from(launch.vertex_urb_entry_read_length),
            Launch::Fragment(launch) => 2 * u32::from(launch.sbe.number_of_sf_output_attributes),
            _ => 0,
        };
        self.dispatch_start(simd) + self.push_units + inputs
    }

    /// The first register of a piece's copy of an input.
    pub fn register(&self, input: Input, simd: Simd, piece: u8) -> u32 {
        let (start, piece, pieces) = (self.dispatch_start(simd), u32::from(piece), u32::from(simd.pieces()));
        match input {
            Input::Header => 0,
            Input::Handles | Input::Primitive => 1,
            Input::Quads => 1 + piece,
            Input::Push(unit) => start + u32::from(unit),
            Input::Attribute(index) | Input::Planes(index) => start + self.push_units + u32::from(index),
            Input::LocalId(axis) => 1 + u32::from(axis) * pieces + piece,
            Input::ThreadIndex => start - 1,
            Input::Weight(kind, half) => {
                self.register(Input::Weights(kind), simd, piece as u8) + u32::from(half * simd.piece_lanes() / 8)
            }
            _ => self.fragment().map_or(0, |launch| {
                1 + pieces + piece * lane_data(launch, simd, None) + lane_data(launch, simd, Some(input))
            }),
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
                launch.constant_urb_entry_read_length = self.dispatch_start(simd) as u8 - 1;
            }
        }
        launch
    }
}

/// The registers of one piece's own data that stand before an input, or of all of it.
fn lane_data(launch: &FragmentLaunch, simd: Simd, before: Option<Input>) -> u32 {
    let vector = u32::from(simd.piece_lanes() / 8);
    let modes = launch.wm.barycentric_interpolation_mode;
    if let Some(Input::Weights(kind)) = before {
        return 2 * vector * (modes & (kind.bit() - 1)).count_ones();
    }
    let rest = [
        (Input::SourceDepth, vector * u32::from(launch.ps_extra.uses_source_depth)),
        (Input::SourceW, vector * u32::from(launch.ps_extra.uses_source_w)),
        (Input::SamplePositions, u32::from(launch.ps.position_xy_offset_select.is_some())),
        (Input::Coverage, vector * u32::from(launch.ps_extra.input_coverage_mask_state.is_some())),
    ];
    let earlier = rest.into_iter().take_while(|&(input, _)| Some(input) != before);
    2 * vector * modes.count_ones() + earlier.map(|(_, registers)| registers).sum::<u32>()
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

fn vertex_launch(stage: &Placed, varyings: &Varyings, attributes: &mut Vec<Location>) -> Result<VertexLaunch, Refusal> {
    let (mut launch, mut record_dwords) = (VertexLaunch::default(), 8);
    let distances = stage.function.properties.distances;
    for (_, kind) in stage.kinds() {
        attributes.extend(attribute_location(kind));
        launch.accesses_uav |= writes_memory(kind);
        match kind {
            Kind::Output(Output::PointSize) => launch.outputs.point_width_from_vertex = true,
            Kind::Output(Output::Layer) => launch.outputs.writes_layer = true,
            Kind::Output(Output::ViewportIndex) => launch.outputs.writes_viewport_index = true,
            Kind::Output(Output::Varying(varying)) => {
                record_dwords = record_dwords.max(varyings.dword(varying).map_or(0, |dword| dword + 1));
                match varying {
                    crate::ssa::Varying::Distance(index) if index < distances.clip => {
                        launch.outputs.user_clip_distance_clip_test_enable_bitmask |= 1 << index;
                    }
                    crate::ssa::Varying::Distance(index) => launch.outputs.user_clip_distance_cull_test_enable_bitmask |= 1 << index,
                    _ => {}
                }
            }
            _ => {}
        }
    }
    attributes.sort_unstable();
    attributes.dedup();
    if attributes.len() > 120 {
        return Err(Refusal::new("a vertex shader can read at most 120 components of attributes"));
    }
    for element in attributes.chunk_by(|a, b| a.0 / 4 == b.0 / 4) {
        let component_enables = element.iter().fold(0, |enables, location| enables | 1 << (location.0 % 4));
        let location = (element[0].0 < IDS).then(|| u32::from(element[0].0 / 4));
        launch.vertex_elements.push(VertexElement { location, upper_half: false, component_enables });
    }
    // The hardware wants at least one component.
    if attributes.is_empty() {
        launch.vertex_elements.push(VertexElement { location: None, upper_half: false, component_enables: 1 });
    }
    let element_offset = launch.vertex_elements.len() as u8 - 1;
    [launch.vertex_id, launch.instance_id] = [2, 3].map(|component_number| {
        let is_read = attributes.contains(&Location(IDS + u16::from(component_number)));
        is_read.then_some(ElementComponent { element_offset, component_number })
    });
    launch.component_packing_enable = true;
    launch.vertex_urb_entry_read_length = attributes.len().div_ceil(8).max(1) as u8;
    let read_back = 8 * u16::from(varyings.sbe.vertex_urb_entry_read_offset + varyings.sbe.vertex_urb_entry_read_length);
    launch.urb_entry_allocation_size = record_dwords.max(read_back).max(attributes.len() as u16).div_ceil(16);
    Ok(launch)
}

fn fragment_launch(stage: &Placed, varyings: &Varyings) -> FragmentLaunch {
    let properties = &stage.function.properties;
    let mut launch = FragmentLaunch { sbe: varyings.sbe.clone(), ..FragmentLaunch::default() };
    let (extra, wm) = (&mut launch.ps_extra, &mut launch.wm);
    extra.is_per_sample = properties.per_sample;
    for (_, kind) in stage.kinds() {
        extra.has_uav |= writes_memory(kind);
        match kind {
            Kind::System(System::Barycentric(how, _)) => {
                wm.barycentric_interpolation_mode |= barycentric(how).bit();
                launch.non_perspective_barycentric_enable |= how.linear;
                extra.is_per_sample |= how.sampling == Sampling::Sample;
            }
            Kind::BarycentricsAt(point) => {
                extra.pulls_bary = true;
                launch.non_perspective_barycentric_enable |= point.linear;
            }
            Kind::System(System::SourceDepth) => extra.uses_source_depth = true,
            Kind::System(System::SourceW) => extra.uses_source_w = true,
            Kind::System(System::Coverage) => extra.input_coverage_mask_state = Some(InputCoverage::Normal),
            Kind::System(System::SampleId) => extra.is_per_sample = true,
            Kind::System(System::SamplePosition(_)) => {
                (extra.is_per_sample, launch.ps.position_xy_offset_select) = (true, Some(PositionOffset::Sample));
            }
            Kind::Discard => extra.kills_pixel = true,
            Kind::Output(Output::SampleMask) => extra.omask_present_to_render_target = true,
            Kind::Output(Output::Colour { second, .. }) => launch.dual_source_blend |= second,
            Kind::Output(Output::Depth) if !properties.early_fragment_tests => {
                extra.computed_depth_mode = match properties.depth_layout {
                    DepthLayout::Any => ComputedDepthMode::On,
                    DepthLayout::Greater => ComputedDepthMode::OnGe,
                    DepthLayout::Less => ComputedDepthMode::OnLe,
                };
            }
            _ => {}
        }
    }
    extra.attribute_enable = launch.sbe.number_of_sf_output_attributes > 0;
    launch.ps.vector_mask_enable = true;
    wm.force_thread_dispatch_enable = extra.has_uav || extra.kills_pixel;
    wm.early_depth_stencil_control = match (properties.early_fragment_tests, extra.has_uav) {
        (true, _) => EarlyDepthStencil::PrePs,
        (false, true) => EarlyDepthStencil::PsExec,
        (false, false) => EarlyDepthStencil::Normal,
    };
    launch
}

fn compute_launch(stage: &Placed, has_thread_index: bool) -> ComputeLaunch {
    let properties = &stage.function.properties;
    let (mut own, mut barrier_enable) = (PerThreadData::default(), false);
    for (_, kind) in stage.kinds() {
        match kind {
            Kind::System(System::LocalId(axis)) => own.local_id_axes = own.local_id_axes.max(axis + 1),
            Kind::System(System::SubgroupId) if has_thread_index => own.thread_index = true,
            Kind::System(System::SubgroupId) => own.local_id_axes = 3,
            Kind::Barrier => barrier_enable = true,
            _ => {}
        }
    }
    ComputeLaunch {
        local_size: properties.local_size,
        shared_local_memory_size: match properties.shared_bytes {
            0 => 0,
            bytes => bytes.next_power_of_two().max(1024),
        },
        barrier_enable,
        constant_delivery: ConstantDelivery::IndirectData,
        per_thread_data: own,
        ..ComputeLaunch::default()
    }
}
