//! What the stages before the rasterizer ask of the hardware.

use super::{IDS, attribute_location, writes_memory};
use crate::artifact::{
    Domain, DomainLaunch, ElementComponent, GeometryLaunch, GeometryTopology, HullLaunch, VertexElement, VertexLaunch,
    VertexOutputs,
};
use crate::interface::{Placed, Record, Refusal, Slots};
use crate::ssa::{Kind, Location, Output, System, Value, Varying};

const MAX_ATTRIBUTES: usize = 120;
/// The most slots in a record.
const MAX_SLOTS: u32 = 2048;
/// The most registers that are pushed from a primitive's vertices.
const MAX_PUSHED_VERTICES: u16 = 48;
/// The most registers that are pushed from a patch.
const MAX_PUSHED_PATCH: u16 = 16;

/// How the vertices lie in a record that holds several.
#[derive(Clone, Copy)]
pub struct Shape {
    pub first_slot: u16,
    pub vertex_slots: u16,
    pub last_vertex: u16,
}

impl Shape {
    fn of_patch(record: &Record, vertices: u16) -> Self {
        Self { first_slot: record.patch_slots, vertex_slots: record.vertex_slots, last_vertex: vertices - 1 }
    }

    /// The record's size, in units of 64 bytes.
    fn allocation_size(self) -> Result<u16, Refusal> {
        match u32::from(self.first_slot) + u32::from(self.vertex_slots) * (u32::from(self.last_vertex) + 1) {
            slots @ ..=MAX_SLOTS => Ok(slots.div_ceil(4).max(1) as u16),
            _ => Err(Refusal::new(format!(
                "a patch or a geometry shader can have at most {} bytes of outputs",
                16 * MAX_SLOTS
            ))),
        }
    }
}

/// What selection must know of the payload, besides the launch state.
#[derive(Default)]
pub(super) struct Inputs {
    /// The components that vertex fetch delivers, in order.
    pub attributes: Vec<Location>,
    pub has_primitive_ids: bool,
    /// Registers of input vertices' handles.
    pub handles: u8,
    /// Whether the handles are read as a table.
    pub indexes_handles: bool,
    pub shape: Option<Shape>,
}

/// A stage, and the records that it reads and writes.
pub(super) struct Records<'a> {
    stage: &'a Placed,
    slots: &'a Slots,
    pub inputs: Inputs,
}

impl<'a> Records<'a> {
    pub fn of(stage: &'a Placed, slots: &'a Slots) -> Self {
        Self { stage, slots, inputs: Inputs::default() }
    }

    fn record(&self, is_output: bool) -> &'a Record {
        self.slots.record(self.stage.function.stage, is_output)
    }

    fn accesses_uav(&self) -> bool {
        self.stage.kinds().any(|(_, kind)| writes_memory(kind))
    }

    fn reads(&self, system: System) -> bool {
        self.stage.kinds().any(|(_, kind)| kind == Kind::System(system))
    }

    /// Each input's output, dword and vertex. One that is chosen at run time has no vertex.
    fn reads_of_inputs(&self) -> impl Iterator<Item = (Output, u16, Option<u32>)> {
        let function = &self.stage.function;
        self.stage.kinds().filter_map(|(value, kind)| {
            let (Kind::Input(element), &[vertex, offset]) = (kind, function.operands(value)) else { return None };
            let vertex = function.constant(vertex).filter(|_| offset == Value::ZERO);
            Some((element.first, self.record(false).dword(element.first)?, vertex))
        })
    }

    fn indexes_vertices(&self) -> bool {
        let function = &self.stage.function;
        let mut inputs = self.stage.kinds().filter(|(_, kind)| matches!(kind, Kind::Input(_)));
        inputs.any(|(value, _)| function.constant(function.operands(value)[0]).is_none())
    }

    /// What the vertex records hold, and their dwords.
    fn outputs(&self) -> (VertexOutputs, u16) {
        let (record, sbe) = (self.record(true), &self.slots.varyings.sbe);
        let (mut outputs, mut dwords) = (VertexOutputs::default(), 1);
        if record.has_header {
            dwords = 8 * u16::from(sbe.vertex_urb_entry_read_offset + sbe.vertex_urb_entry_read_length).max(1);
        }
        for output in self.stage.kinds().filter_map(|(_, kind)| Some(kind.output()?.first)) {
            dwords = dwords.max(record.dword(output).map_or(0, |dword| dword + 1));
            match output {
                _ if !record.has_header => {}
                Output::PointSize => outputs.point_width_from_vertex = true,
                Output::Layer => outputs.writes_layer = true,
                Output::ViewportIndex => outputs.writes_viewport_index = true,
                Output::Varying(Varying::Distance(index)) if index < self.stage.function.properties.clip_distances => {
                    outputs.user_clip_distance_clip_test_enable_bitmask |= 1 << index;
                }
                Output::Varying(Varying::Distance(index)) => {
                    outputs.user_clip_distance_cull_test_enable_bitmask |= 1 << index
                }
                _ => {}
            }
        }
        (outputs, if record.has_header { dwords } else { dwords.max(4 * record.vertex_slots) })
    }

    pub fn vertex(&mut self) -> Result<VertexLaunch, Refusal> {
        let mut attributes: Vec<Location> =
            self.stage.kinds().filter_map(|(_, kind)| attribute_location(kind)).collect();
        attributes.sort_unstable();
        attributes.dedup();
        if attributes.len() > MAX_ATTRIBUTES {
            return Err(Refusal::new(format!(
                "a vertex shader can read at most {MAX_ATTRIBUTES} components of attributes"
            )));
        }
        let elements = attributes.chunk_by(|a, b| a.0 / 4 == b.0 / 4).map(|element| {
            let first = Some(element[0].0).filter(|&first| first < IDS);
            VertexElement {
                location: first.map(|first| u32::from(first % Location::UPPER_HALF / 4)),
                upper_half: first.is_some_and(|first| first >= Location::UPPER_HALF),
                component_enables: element.iter().fold(0, |enables, location| enables | 1 << (location.0 % 4)),
            }
        });
        let mut vertex_elements: Vec<_> = elements.collect();
        // The hardware wants at least one component.
        if attributes.is_empty() {
            vertex_elements.push(VertexElement { location: None, upper_half: false, component_enables: 1 });
        }
        let element_offset = vertex_elements.len() as u8 - 1;
        let [vertex_id, instance_id] = [2, 3].map(|component_number| {
            let is_read = attributes.contains(&Location(IDS + u16::from(component_number)));
            is_read.then_some(ElementComponent { element_offset, component_number })
        });
        let ((outputs, dwords), count) = (self.outputs(), attributes.len() as u16);
        self.inputs.attributes = attributes;
        Ok(VertexLaunch {
            vertex_elements,
            component_packing_enable: true,
            vertex_id,
            instance_id,
            vertex_urb_entry_read_length: count.div_ceil(8).max(1) as u8,
            accesses_uav: self.accesses_uav(),
            urb_entry_allocation_size: dwords.max(count).div_ceil(16),
            outputs,
        })
    }

    pub fn hull(&mut self) -> Result<HullLaunch, Refusal> {
        let properties = &self.stage.function.properties;
        let shape = Shape::of_patch(self.record(true), properties.output_vertices);
        self.inputs = Inputs {
            attributes: Vec::new(),
            has_primitive_ids: self.reads(System::Primitive),
            handles: properties.input_vertices,
            indexes_handles: self.indexes_vertices(),
            shape: Some(shape),
        };
        Ok(HullLaunch {
            instance_count: properties.output_vertices as u8,
            include_primitive_id: self.inputs.has_primitive_ids,
            accesses_uav: self.accesses_uav(),
            urb_entry_allocation_size: shape.allocation_size()?,
        })
    }

    pub fn domain(&mut self) -> DomainLaunch {
        let (shape, te) = (Shape::of_patch(self.record(false), 32), self.stage.function.properties.tessellation);
        self.inputs.shape = Some(shape);
        let registers = self.reads_of_inputs().filter_map(|(output, dword, vertex)| {
            let slot = shape.first_slot + vertex?.min(shape.last_vertex.into()) as u16 * shape.vertex_slots;
            Some((dword + if output.is_per_patch() { 0 } else { 4 * slot }) / 8 + 1)
        });
        let (outputs, dwords) = self.outputs();
        DomainLaunch {
            te,
            patch_urb_entry_read_length: registers.filter(|&end| end <= MAX_PUSHED_PATCH).max().unwrap_or(0) as u8,
            compute_w_coordinate_enable: te.domain == Domain::Tri,
            primitive_id_not_required: !self.reads(System::Primitive),
            accesses_uav: self.accesses_uav(),
            urb_entry_allocation_size: dwords.div_ceil(16),
            outputs,
        }
    }

    pub fn geometry(&mut self) -> Result<GeometryLaunch, Refusal> {
        let properties = &self.stage.function.properties;
        let (vertices, is_instanced) = (properties.input_vertices, properties.invocations > 1);
        let most = if is_instanced { 0 } else { MAX_PUSHED_VERTICES / 8 / u16::from(vertices) };
        let lengths = || {
            self.reads_of_inputs().map(|(_, dword, vertex)| vertex.map(|_| dword / 8 + 1).filter(|&end| end <= most))
        };
        let (read_length, include_vertex_handles) =
            (lengths().flatten().max().unwrap_or(0), lengths().any(|end| end.is_none()));

        let (count, control_words) = self.emission();
        let control_units = control_words.div_ceil(8);
        let (outputs, dwords) = self.outputs();
        let shape = Shape {
            first_slot: 2 * (u16::from(count.is_none()) + control_units),
            vertex_slots: 2 * dwords.div_ceil(8),
            last_vertex: properties.output_vertices.saturating_sub(1),
        };
        self.inputs = Inputs {
            attributes: Vec::new(),
            has_primitive_ids: self.reads(System::Primitive),
            handles: if include_vertex_handles { vertices } else { 0 },
            indexes_handles: is_instanced || self.indexes_vertices(),
            shape: Some(shape),
        };
        Ok(GeometryLaunch {
            expected_vertex_count: vertices,
            instance_count: properties.invocations.max(1),
            include_primitive_id: self.inputs.has_primitive_ids,
            include_vertex_handles,
            vertex_urb_entry_read_length: read_length as u8,
            output_topology: properties.topology,
            output_vertex_size: shape.vertex_slots as u8,
            control_data_is_stream_ids: properties.topology == GeometryTopology::PointList,
            control_data_header_size: control_units as u8,
            static_output_vertex_count: count,
            accesses_uav: self.accesses_uav(),
            urb_entry_allocation_size: shape.allocation_size()?,
            outputs,
        })
    }

    /// A geometry shader's count of vertices if that is known, and its words of control bits if any bit matters.
    fn emission(&self) -> (Option<u16>, u16) {
        let function = &self.stage.function;
        let outputs = || {
            self.stage.kinds().filter_map(|(value, kind)| match kind {
                Kind::Output(output) => Some((output, function.constant(function.operands(value)[0]))),
                _ => None,
            })
        };
        let count = outputs().find(|&(output, _)| output == Output::VertexCount).and_then(|(_, count)| count);
        // The last vertex ends its strip anyway.
        let has_strips = function.properties.topology != GeometryTopology::PointList;
        let last = count.filter(|_| has_strips).and_then(|count| count.checked_sub(1));
        let (mut words, mut matters) = (0, false);
        for (output, bits) in outputs() {
            if let Output::Control(word) = output {
                let needless = last.filter(|last| last / 32 == u32::from(word)).map_or(0, |last| 1 << (last % 32));
                (words, matters) = (words + 1, matters || bits.is_none_or(|bits| bits & !needless != 0));
            }
        }
        (count.map(|count| count as u16), if matters { words } else { 0 })
    }
}
