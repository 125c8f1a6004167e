//! The geometry shader: its payload, and the strips in its output.

use super::assembly::{Mesh, assemble};
use super::runner::{Registers, StageCode};
use super::state::Topology;
use super::urb::{Urb, defined};
use crate::artifact::{GeometryLaunch, GeometryTopology};
use crate::sim::{Dword, Fault, Memory};

/// Dwords in the block that holds the vertex count, and in a unit of control data.
const HEADER_UNIT: usize = 8;
const INSTANCE_SHIFT: u32 = 27;

/// Runs each invocation for each primitive. The result is stream 0.
pub(super) fn run(
    memory: &mut Memory,
    code: &StageCode<'_>,
    launch: &GeometryLaunch,
    input: &Mesh,
    provoking_last: bool,
) -> Result<Mesh, Fault> {
    let corners = usize::from(launch.expected_vertex_count);
    if input.primitives.iter().any(|primitive| primitive.vertices.len() != corners) {
        return Err(Fault::new("the primitives that are drawn are not those that the geometry shader takes"));
    }
    let (instances, is_instanced) = (usize::from(launch.instance_count), launch.instance_count > 1);
    if is_instanced && launch.vertex_urb_entry_read_length > 0 {
        return Err(Fault::new("inputs that are pushed to an instanced geometry shader are not simulated"));
    }
    let invocations: Vec<_> =
        input.primitives.iter().flat_map(|primitive| (0..instances as u32).map(move |n| (primitive, n))).collect();
    let mut runner = code.only_runner()?;
    let mut output = Mesh::default();
    // An instanced shader's thread has one primitive.
    let (width, together) = (runner.register, if is_instanced { instances } else { runner.register });
    for lanes in invocations.chunks(together).flat_map(|lanes| lanes.chunks(width)) {
        let mut urb = Urb::new(&runner, lanes.len(), launch.urb_entry_allocation_size);
        let (mut fixed, mut pushed) = (Registers::new(&runner), Registers::new(&runner));
        let handles = urb.output_handles().zip(lanes);
        fixed.push(handles.map(|(handle, (_, instance))| Dword::new(handle.bits | instance << INSTANCE_SHIFT)));
        if launch.include_primitive_id {
            fixed.push(lanes.iter().map(|(primitive, _)| Dword::new(primitive.id)));
        }
        for corner in (0..corners).filter(|_| !is_instanced) {
            let records = lanes.iter().map(|(primitive, _)| &input.records[primitive.vertices[corner]]);
            pushed.push_records(launch.vertex_urb_entry_read_length, records.clone());
            if launch.include_vertex_handles {
                fixed.push(records.map(|record| urb.lend(record)));
            }
        }
        if is_instanced && launch.include_vertex_handles {
            fixed.push(lanes[0].0.vertices.iter().map(|&vertex| urb.lend(&input.records[vertex])));
        }
        runner.start_lanes(lanes.len(), &fixed, &pushed.dwords)?;
        runner.run(memory, &mut urb)?;
        for (entry, (primitive, _)) in urb.outputs.iter().zip(lanes) {
            unpack(launch, entry, primitive.id, provoking_last, &mut output)?;
        }
    }
    Ok(output)
}

/// Adds the vertices and primitives in one invocation's entry.
fn unpack(
    launch: &GeometryLaunch,
    entry: &[Dword],
    id: u32,
    provoking_last: bool,
    mesh: &mut Mesh,
) -> Result<(), Fault> {
    let (count, control_start) = match launch.static_output_vertex_count {
        Some(count) => (count.into(), 0),
        None => (defined(entry, 0, "a geometry shader's count of vertices")?.bits as usize, HEADER_UNIT),
    };
    let vertices_start = control_start + HEADER_UNIT * usize::from(launch.control_data_header_size);
    let vertex_size = 4 * usize::from(launch.output_vertex_size);
    if vertices_start + count * vertex_size > entry.len() {
        return Err(Fault::new(format!("a geometry shader emits {count} vertices, which overflow its URB entry")));
    }
    let width = 1 + usize::from(launch.control_data_is_stream_ids);
    let control = |vertex: usize| match &entry[control_start..vertices_start] {
        [] => Ok(0),
        bits => defined(bits, vertex * width / 32, "a geometry shader's control data")
            .map(|dword| dword.bits >> (vertex * width % 32) & ((1 << width) - 1)),
    };
    let topology = match launch.output_topology {
        GeometryTopology::PointList => Topology::PointList,
        GeometryTopology::LineStrip => Topology::LineStrip,
        GeometryTopology::TriangleStrip => Topology::TriangleStrip,
    };
    let mut strip_start = mesh.records.len();
    for vertex in 0..count {
        let is_marked = control(vertex)? != 0;
        if !(is_marked && launch.control_data_is_stream_ids) {
            mesh.records.push(entry[vertices_start + vertex * vertex_size..][..vertex_size].to_vec());
        }
        if is_marked || vertex + 1 == count {
            let strip = assemble(topology, mesh.records.len() - strip_start, provoking_last);
            mesh.primitives.extend(strip.into_iter().map(|primitive| primitive.moved(strip_start, id)));
            strip_start = mesh.records.len();
        }
    }
    Ok(())
}
