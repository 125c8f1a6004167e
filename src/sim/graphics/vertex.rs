//! Vertex fetch and the vertex shader.

use super::assembly::{Mesh, assemble};
use super::runner::{Registers, StageCode};
use super::state::{ComponentControl, Draw, VertexElementState};
use super::urb::{Record, Urb};
use crate::artifact::VertexLaunch;
use crate::sim::{Dword, Fault, Memory, Texel};

/// The vertices and primitives of one instance.
pub(super) fn run(
    memory: &mut Memory,
    code: &StageCode<'_>,
    launch: &VertexLaunch,
    draw: &Draw<'_>,
    instance: u32,
) -> Result<Mesh, Fault> {
    let ids = &draw.primitive.vertex_ids;
    let mut records: Vec<_> = ids.iter().map(|&vertex| fetch(memory, draw, launch, vertex, instance)).collect();
    if !code.bound.shader.kernels.is_empty() {
        let mut runner = code.only_runner()?;
        for entries in records.chunks_mut(runner.register) {
            let mut urb = Urb::new(&runner, entries.len(), launch.urb_entry_allocation_size);
            if entries[0].len() > urb.outputs[0].len() {
                return Err(Fault::new("a vertex's inputs overflow its URB entry"));
            }
            let (mut fixed, mut inputs) = (Registers::new(&runner), Registers::new(&runner));
            fixed.push(urb.output_handles());
            inputs.push_records(launch.vertex_urb_entry_read_length, entries.iter());
            runner.start_lanes(entries.len(), &fixed, &inputs.dwords)?;
            runner.run(memory, &mut urb)?;
            entries.swap_with_slice(&mut urb.outputs);
        }
    }
    Ok(Mesh { records, primitives: assemble(draw.primitive.topology, ids.len(), draw.raster.provoking_vertex_last) })
}

fn fetch(memory: &Memory, draw: &Draw<'_>, launch: &VertexLaunch, vertex: u32, instance: u32) -> Record {
    let primitive = &draw.primitive;
    let mut elements: Vec<_> = (draw.vertex_elements.iter())
        .map(|element| match element.instance_step_rate {
            Some(rate) => element.fetch(memory, primitive.first_instance + instance.checked_div(rate).unwrap_or(0)),
            None => element.fetch(memory, primitive.first_vertex.wrapping_add(vertex)),
        })
        .collect();
    for (place, id) in [(launch.vertex_id, vertex), (launch.instance_id, instance)] {
        if let Some(place) = place {
            let element = usize::from(place.element_offset);
            elements.resize(elements.len().max(element + 1), [Dword::POISON; 4]);
            elements[element][usize::from(place.component_number & 3)] = Dword::new(id);
        }
    }
    let enables = |element: usize| match launch.vertex_elements.get(element) {
        Some(element) if launch.component_packing_enable => element.component_enables,
        _ => 15,
    };
    let components = elements.as_flattened().iter().enumerate();
    components.filter(|(n, _)| enables(n / 4) >> (n % 4) & 1 == 1).map(|(_, &component)| component).collect()
}

impl VertexElementState {
    fn fetch(&self, memory: &Memory, index: u32) -> Texel {
        let offset = u64::from(index) * u64::from(self.buffer_pitch) + u64::from(self.offset);
        let source = match offset + u64::from(self.format.size()) <= u64::from(self.buffer_size) {
            true => self.format.read(memory, self.buffer_address + offset),
            false => [Dword::ZERO; 4],
        };
        std::array::from_fn(|n| match self.component_control[n] {
            ComponentControl::NoStore => Dword::POISON,
            ComponentControl::StoreSource => source[n],
            ComponentControl::Store0 => Dword::ZERO,
            ComponentControl::Store1Float => Dword::float(1.0),
            ComponentControl::Store1Int => Dword::new(1),
        })
    }
}
