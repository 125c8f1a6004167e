//! Clipping and the viewport: from a primitive in clip space to a convex polygon on the screen.
//!
//! New corners carry their barycentric weights in the original primitive, so attributes are never clipped.

use super::assembly::Shape;
use super::raster::Corner;
use super::state::Raster;

/// Positions beyond this many pixels from the viewport's centre are clipped.
const GUARD_BAND: f64 = 16384.0;

/// What clipping needs of a vertex.
#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub position: [f64; 4],
    /// Zero where a distance is not enabled.
    pub distances: [f64; 8],
    pub point_width: f64,
}

/// The weight of each of a primitive's three vertices.
type Weights = [f64; 3];

const CORNERS: [Weights; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

fn dot(left: [f64; 3], right: [f64; 3]) -> f64 {
    // A vertex with no weight must not spread its infinities.
    (0..3).filter(|&n| left[n] != 0.0).map(|n| left[n] * right[n]).sum()
}

/// The polygon that a primitive covers; empty if it is clipped away.
pub(super) fn to_screen(shape: Shape, vertices: [ClipVertex; 3], clip_mask: u8, raster: &Raster) -> Vec<Corner> {
    let mut polygon = match shape {
        Shape::Point => CORNERS[..1].to_vec(),
        Shape::Line => CORNERS[..2].to_vec(),
        Shape::Triangle => CORNERS.to_vec(),
        Shape::Patch => Vec::new(),
        Shape::Rectangle => [&CORNERS[..], &[[1.0, -1.0, 1.0]]].concat(),
    };
    for distances in planes(&vertices, clip_mask, raster) {
        polygon = clip(&polygon, distances);
    }
    let corners: Vec<_> = polygon.iter().map(|&weights| project(weights, &vertices, raster)).collect();
    match (shape, &corners[..]) {
        (Shape::Point, &[centre]) => square(centre, vertices[0].point_width, raster).to_vec(),
        (Shape::Line, &[start, end, ..]) => stripe(start, end, raster.line_width.into()).to_vec(),
        _ => corners,
    }
}

/// Each vertex's distance from each plane, positive inside.
fn planes(vertices: &[ClipVertex; 3], clip_mask: u8, raster: &Raster) -> Vec<[f64; 3]> {
    let Some(viewport) = raster.viewport else { return Vec::new() };
    let plane = |distance: &dyn Fn([f64; 4]) -> f64| vertices.map(|vertex| distance(vertex.position));
    let mut planes = vec![plane(&|[.., w]| w - f64::from(f32::MIN_POSITIVE))];
    for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        let scale = sign * f64::from(viewport.scale[axis]);
        planes.push(plane(&|position| GUARD_BAND * position[3] + scale * position[axis]));
    }
    if viewport.clip_z {
        planes.push(plane(&|[.., z, w]| if viewport.near_plane_at_zero { z } else { z + w }));
        planes.push(plane(&|[.., z, w]| w - z));
    }
    planes.extend((0..8).filter(|n| clip_mask >> n & 1 == 1).map(|n| vertices.map(|vertex| vertex.distances[n])));
    planes
}

/// Keeps the part of a point, line or convex polygon that is inside one plane.
fn clip(polygon: &[Weights], distances: [f64; 3]) -> Vec<Weights> {
    let mut kept = Vec::new();
    for (n, &from) in polygon.iter().enumerate() {
        let to = polygon[(n + 1) % polygon.len()];
        let (here, there) = (dot(from, distances), dot(to, distances));
        if here >= 0.0 {
            kept.push(from);
        }
        let closes_a_line = polygon.len() == 2 && n == 1;
        if here * there < 0.0 && !closes_a_line {
            let share = here / (here - there);
            kept.push([0, 1, 2].map(|k| from[k] + (to[k] - from[k]) * share));
        }
    }
    kept
}

fn project(weights: Weights, vertices: &[ClipVertex; 3], raster: &Raster) -> Corner {
    let [x, y, z, w] = [0, 1, 2, 3].map(|axis| dot(weights, vertices.map(|vertex| vertex.position[axis])));
    let Some(viewport) = raster.viewport else {
        let weights = [weights[1], weights[2]];
        return Corner { position: [x, y], depth: z, w: 1.0, perspective: weights, linear: weights };
    };
    let [x, y, depth] = [(x, 0), (y, 1), (z, 2)]
        .map(|(along, axis)| along / w * f64::from(viewport.scale[axis]) + f64::from(viewport.translate[axis]));
    let linear = [1, 2].map(|n| weights[n] * vertices[n].position[3] / w);
    Corner { position: [x, y], depth, w, perspective: [weights[1], weights[2]], linear }
}

/// A point's square. Its barycentric coordinates are the sprite's s and t.
fn square(centre: Corner, width: f64, raster: &Raster) -> [Corner; 4] {
    let width = width.clamp(0.125, 255.875);
    [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[s, t]| {
        let sprite = [s, if raster.point_sprite_origin_lower_left { 1.0 - t } else { t }];
        let position = [centre.position[0] + (s - 0.5) * width, centre.position[1] + (t - 0.5) * width];
        Corner { position, perspective: sprite, linear: sprite, ..centre }
    })
}

/// A line's parallelogram, widened along its minor axis.
fn stripe(start: Corner, end: Corner, width: f64) -> [Corner; 4] {
    let extent = |axis: usize| (end.position[axis] - start.position[axis]).abs();
    let minor = usize::from(extent(0) >= extent(1));
    [(start, -0.5), (end, -0.5), (end, 0.5), (start, 0.5)].map(|(mut corner, side)| {
        corner.position[minor] += side * width.max(1.0);
        corner
    })
}
