//! Setup: from vertex records to a polygon on the screen and the planes of its attributes.

use super::assembly::{Assembled, Shape};
use super::clip::{self, ClipVertex};
use super::raster::Polygon;
use super::state::Raster;
use super::urb::{Record, defined};
use crate::artifact::{AttributeDetail, ConstantSource, Sbe, VertexOutputs};
use crate::isa::set_bits;
use crate::sim::{Dword, Fault};

// Dwords of a vertex record.
const LAYER: usize = 1;
const VIEWPORT_INDEX: usize = 2;
const POINT_WIDTH: usize = 3;
const POSITION: usize = 4;
const DISTANCES: usize = 8;

/// A primitive that survived clipping and culling.
pub(super) struct ScreenPrimitive<'a> {
    pub polygon: Polygon,
    pub back_facing: bool,
    pub layer: u32,
    pub viewport_index: u32,
    is_point: bool,
    id: u32,
    records: [&'a Record; 3],
    provoking: &'a Record,
}

fn clip_vertex(record: &Record, is_point: bool, outputs: &VertexOutputs, raster: &Raster) -> Result<ClipVertex, Fault> {
    let float = |dword, what| defined(record, dword, what).map(|value| f64::from(value.as_float()));
    let mut vertex = ClipVertex { position: [1.0; 4], distances: [0.0; 8], point_width: raster.point_width.into() };
    for (axis, coordinate) in vertex.position.iter_mut().enumerate() {
        *coordinate = float(POSITION + axis, "a vertex's position")?;
    }
    for n in set_bits((clip_mask(outputs, raster) | outputs.user_clip_distance_cull_test_enable_bitmask).into()) {
        vertex.distances[n] = float(DISTANCES + n, "a clip or cull distance")?;
    }
    if is_point && outputs.point_width_from_vertex {
        vertex.point_width = float(POINT_WIDTH, "a point's size")?;
    }
    Ok(vertex)
}

fn clip_mask(outputs: &VertexOutputs, raster: &Raster) -> u8 {
    outputs.user_clip_distance_clip_test_enable_bitmask & raster.clip_planes_enabled
}

/// Clips, projects and culls a primitive.
pub(super) fn set_up<'a>(
    primitive: &Assembled,
    records: &'a [Record],
    outputs: &VertexOutputs,
    raster: &Raster,
) -> Result<Option<ScreenPrimitive<'a>>, Fault> {
    let provoking = &records[primitive.provoking];
    let records = primitive.corners().map(|n| &records[n]);
    let is_point = primitive.shape == Shape::Point;
    let [a, b, c] = records.map(|record| clip_vertex(record, is_point, outputs, raster));
    let vertices = [a?, b?, c?];
    let mut cull_distances = set_bits(outputs.user_clip_distance_cull_test_enable_bitmask.into());
    if cull_distances.any(|n| vertices.iter().all(|vertex| vertex.distances[n] < 0.0)) {
        return Ok(None);
    }
    let Some(polygon) = Polygon::new(&clip::to_screen(primitive.shape, vertices, clip_mask(outputs, raster), raster))
    else {
        return Ok(None);
    };
    let has_faces = primitive.shape == Shape::Triangle;
    let back_facing = has_faces && polygon.counter_clockwise != raster.front_counter_clockwise;
    if has_faces && raster.cull[usize::from(back_facing)] {
        return Ok(None);
    }
    let header = |written: bool, dword, what| if written { defined(provoking, dword, what) } else { Ok(Dword::ZERO) };
    Ok(Some(ScreenPrimitive {
        polygon,
        back_facing,
        layer: header(outputs.writes_layer, LAYER, "a primitive's layer")?.bits,
        viewport_index: header(outputs.writes_viewport_index, VIEWPORT_INDEX, "a primitive's viewport index")?.bits,
        is_point,
        id: primitive.id,
        records,
        provoking,
    }))
}

impl ScreenPrimitive<'_> {
    /// For each component of each attribute: its value at the first vertex, and its rise to each of the others.
    pub fn attribute_planes(&self, sbe: &Sbe) -> Vec<[Dword; 3]> {
        let components = 0..usize::from(sbe.number_of_sf_output_attributes) * 4;
        components
            .map(|n| {
                let [first, second, third] = self.component(sbe, n / 4, n % 4);
                let delta = |to: Dword| match to == first {
                    true => Dword::ZERO.tainted(to.poisoned),
                    false => Dword::float(to.as_float() - first.as_float()).tainted(to.poisoned | first.poisoned),
                };
                [first, delta(second), delta(third)]
            })
            .collect()
    }

    /// A component of an attribute at each of the three vertices.
    fn component(&self, sbe: &Sbe, attribute: usize, component: usize) -> [Dword; 3] {
        let selected = |mask: u32| mask.checked_shr(attribute as u32).unwrap_or(0) & 1 == 1;
        if self.is_point && selected(sbe.point_sprite_texture_coordinate_enable) {
            return [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3], [1.0; 3]][component].map(Dword::float);
        }
        if sbe.primitive_id_override_attribute_select == Some(attribute as u8) {
            return [Dword::new(self.id); 3];
        }
        let unswizzled = AttributeDetail { source_attribute: attribute as u8, ..AttributeDetail::default() };
        let detail = sbe.attributes.get(attribute).copied().filter(|_| attribute < 16).unwrap_or(unswizzled);
        if detail.component_override >> component & 1 == 1 {
            return [match detail.constant_source {
                ConstantSource::PrimId => Dword::new(self.id),
                ConstantSource::Const1111Float => Dword::float(1.0),
                ConstantSource::Const0001Float if component == 3 => Dword::float(1.0),
                ConstantSource::Const0000 | ConstantSource::Const0001Float => Dword::ZERO,
            }; 3];
        }
        let source = usize::from(detail.source_attribute) + usize::from(detail.select_by_facing && self.back_facing);
        let was_read = source < usize::from(sbe.vertex_urb_entry_read_length) * 2;
        let dword = (usize::from(sbe.vertex_urb_entry_read_offset) * 2 + source) * 4 + component;
        let records = if selected(sbe.constant_interpolation_enable) { [self.provoking; 3] } else { self.records };
        records.map(|record| record.get(dword).copied().filter(|_| was_read).unwrap_or(Dword::POISON))
    }
}
