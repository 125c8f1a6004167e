//! The tessellator, as the OpenGL specification describes it.
//!
//! Where that leaves a choice (the order of primitives, the diagonals, the place of the short segments of a
//! fractional edge), the choices here need not be the hardware's.

use indexmap::IndexSet;

use super::assembly::Shape;
use super::urb::defined;
use crate::artifact::{Domain, Partitioning, Te, TessTopology};
use crate::sim::{Dword, Fault};

const MAX_LEVEL: f64 = 64.0;
/// Coordinates are multiples of one over this, so that `1 - u` is exact and neighbouring patches meet.
const PRECISION: f64 = (1 << 23) as f64;
/// What an inner level of 1 becomes when other levels are higher.
const JUST_OVER_ONE: f64 = 1.0 + 1.0 / 65536.0;

type Point = [f64; 2];

/// The points of one patch, and the primitives between them.
pub(super) struct Tessellated {
    pub points: Vec<[f32; 2]>,
    topology: TessTopology,
    /// Indices of points, primitive by primitive.
    corners: Vec<usize>,
}

impl Tessellated {
    pub fn primitives(&self) -> impl Iterator<Item = (Shape, &[usize])> {
        let (shape, size) = match self.topology {
            TessTopology::Point => (Shape::Point, 1),
            TessTopology::Line => (Shape::Line, 2),
            TessTopology::TriCw | TessTopology::TriCcw => (Shape::Triangle, 3),
        };
        self.corners.chunks_exact(size).map(move |corners| (shape, corners))
    }
}

/// Divides a patch by the levels in its header.
pub(super) fn tessellate(te: Te, header: &[Dword]) -> Result<Tessellated, Fault> {
    let levels = |dwords: std::ops::Range<usize>| -> Result<Vec<f64>, Fault> {
        dwords.map(|dword| Ok(defined(header, dword, "a tessellation level")?.as_float().into())).collect()
    };
    let (outer, inner) = match te.domain {
        Domain::Quad => (levels(0..4)?, 4..6),
        Domain::Tri => (levels(0..3)?, 4..5),
        Domain::Isoline => (levels(0..2)?, 0..0),
    };
    let mut corners = match te.domain {
        _ if !outer.iter().all(|&level| level > 0.0) => Vec::new(),
        Domain::Isoline => isolines(&divide(te.partitioning, outer[0]), &divide(Partitioning::Integer, outer[1])),
        Domain::Quad | Domain::Tri => surface(te, &outer, &levels(inner)?),
    };
    if te.output_topology == TessTopology::TriCcw {
        corners.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    let mut points = IndexSet::new();
    let index = |point: Point| points.insert_full(point.map(|along| (along * PRECISION).round() as u32)).0;
    let mut corners: Vec<_> = corners.into_iter().map(index).collect();
    if te.output_topology == TessTopology::Point {
        corners = (0..points.len()).collect();
    }
    let points = points.into_iter().map(|point| point.map(|along| along as f32 / PRECISION as f32)).collect();
    Ok(Tessellated { points, topology: te.output_topology, corners })
}

/// The ends of the segments of an edge, from 0 to 1. They are symmetric, with any two short ones near the middle.
fn divide(partitioning: Partitioning, level: f64) -> Vec<f64> {
    let within = |least: f64, greatest: f64| if level > least { level.min(greatest) } else { least };
    let (level, segments) = match partitioning {
        Partitioning::Integer => (within(1.0, MAX_LEVEL).ceil(), within(1.0, MAX_LEVEL).ceil()),
        Partitioning::EvenFractional => (within(2.0, MAX_LEVEL), (within(2.0, MAX_LEVEL) / 2.0).ceil() * 2.0),
        Partitioning::OddFractional => {
            let level = within(1.0, MAX_LEVEL - 1.0);
            (level, ((level - 1.0) / 2.0).ceil() * 2.0 + 1.0)
        }
    };
    let (count, shortfall) = (segments as usize, (segments - level) / 2.0);
    let from_start = |index: usize| {
        let lengths = index as f64 - if index == count / 2 && index > 0 { shortfall } else { 0.0 };
        (lengths / level * PRECISION).round() / PRECISION
    };
    (0..=count)
        .map(|index| if index <= count / 2 { from_start(index) } else { 1.0 - from_start(count - index) })
        .collect()
}

fn isolines(along: &[f64], across: &[f64]) -> Vec<Point> {
    let lines = across[..across.len() - 1].iter();
    lines.flat_map(|&v| along.windows(2).flatten().map(move |&u| [u, v])).collect()
}

/// One side of a ring of points, running counter-clockwise with v up.
type Side = Vec<Point>;

/// The corners of the triangles of a quad or a triangle, counter-clockwise with v up.
fn surface(te: Te, outer: &[f64], inner: &[f64]) -> Vec<Point> {
    let is_whole = outer.iter().chain(inner).all(|&level| divide(te.partitioning, level).len() == 2);
    let edge = |index: usize| divide(te.partitioning, outer[index]);
    let inside = |index: usize| divide(te.partitioning, inner[index].max(JUST_OVER_ONE));
    match (te.domain, is_whole) {
        (Domain::Tri, true) => vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]],
        (Domain::Tri, false) => triangle([1, 2, 0].map(edge), &inside(0)),
        (_, true) => cell([0.0, 1.0], [0.0, 1.0]).into(),
        (_, false) => quad([1, 2, 3, 0].map(edge), &inside(0), &inside(1)),
    }
}

fn cell([left, right]: [f64; 2], [bottom, top]: [f64; 2]) -> [Point; 6] {
    [[left, bottom], [right, bottom], [left, top], [left, top], [right, bottom], [right, top]]
}

/// A grid, joined to the four edges: v = 0, u = 1, v = 1 and u = 0.
fn quad(edges: [Vec<f64>; 4], columns: &[f64], rows: &[f64]) -> Vec<Point> {
    let [columns, rows] = [columns, rows].map(|ends| &ends[1..ends.len() - 1]);
    let mut corners = Vec::new();
    for (turns, edge) in edges.iter().enumerate() {
        let turn = |point: Point| (0..turns).fold(point, |[u, v], _| [1.0 - v, u]);
        let (along, across) = if turns % 2 == 0 { (columns, rows) } else { (rows, columns) };
        let side = |ends: &[f64], depth: f64| ends.iter().map(|&end| turn([end, depth])).collect::<Side>();
        stitch(&side(edge, 0.0), &side(along, across[0]), &mut corners);
    }
    for (across, up) in columns.array_windows().flat_map(|across| rows.array_windows().map(move |up| (across, up))) {
        corners.extend(cell(*across, *up));
    }
    corners
}

/// Concentric rings, of which the outermost is the three edges: v = 0, w = 0 and u = 0.
fn triangle(edges: [Vec<f64>; 3], inner: &[f64]) -> Vec<Point> {
    let segments = inner.len() - 1;
    let mut corners = Vec::new();
    let mut centre = Vec::new();
    for (turns, edge) in edges.iter().enumerate() {
        let turn = |point: Point| (0..turns).fold(point, |[u, v], _| [1.0 - u - v, u]);
        // A ring's points lie straight in from those that the inner level would put on the edge.
        let side =
            |ends: &[f64]| ends.iter().map(|&end| turn([end - ends[0] / 3.0, ends[0] * 2.0 / 3.0])).collect::<Side>();
        let mut outside = side(edge);
        for ring in 1..=segments / 2 {
            let inside = side(&inner[ring..=segments - ring]);
            stitch(&outside, &inside, &mut corners);
            outside = inside;
        }
        centre.extend((segments % 2 == 1).then_some(outside[0]));
    }
    [corners, centre].concat()
}

/// Fills the band between two sides, always advancing along the one that has fallen behind.
fn stitch(outside: &[Point], inside: &[Point], corners: &mut Vec<Point>) {
    let (outer_segments, inner_segments) = (outside.len() - 1, inside.len() - 1);
    let (mut outer, mut inner) = (0, 0);
    while outer < outer_segments || inner < inner_segments {
        if (2 * outer + 1) * inner_segments <= (2 * inner + 1) * outer_segments && outer < outer_segments {
            corners.extend([outside[outer], outside[outer + 1], inside[inner]]);
            outer += 1;
        } else {
            corners.extend([outside[outer], inside[inner + 1], inside[inner]]);
            inner += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(domain: Domain, partitioning: Partitioning, output_topology: TessTopology, levels: [f32; 6]) -> Tessellated {
        tessellate(Te { domain, partitioning, output_topology }, &levels.map(Dword::float)).unwrap()
    }

    #[test]
    fn triangles_cover_the_domain_once_and_wind_one_way() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let (domain, whole) = [(Domain::Quad, 2.0), (Domain::Tri, 1.0)][round % 2];
            let levels = [(); 6].map(|()| if random.bool() { 1.0 } else { 0.5 + 9.0 * random.f32() });
            let patch = run(domain, Partitioning::from_repr(round % 3).unwrap(), TessTopology::TriCw, levels);
            let twice_area = |(_, corners): (Shape, &[usize])| {
                let [a, b, c] = [0, 1, 2].map(|n| patch.points[corners[n]].map(f64::from));
                (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
            };
            assert!(patch.primitives().map(twice_area).all(|area| area > -1e-6), "{levels:?}");
            assert!((patch.primitives().map(twice_area).sum::<f64>() - whole).abs() < 1e-5, "{levels:?}");
        }
    }

    #[test]
    fn point_mode_gives_each_vertex_once() {
        let count =
            |domain, levels| run(domain, Partitioning::Integer, TessTopology::Point, levels).primitives().count();
        assert_eq!(count(Domain::Quad, [1.0, 2.0, 3.0, 4.0, 3.0, 4.0]), 10 + 2 * 3);
        assert_eq!(count(Domain::Tri, [4.0, 4.0, 4.0, 0.0, 4.0, 0.0]), 12 + 6 + 1);
        assert_eq!(count(Domain::Tri, [2.0, 2.0, 2.0, 0.0, 5.0, 0.0]), 6 + 9 + 3);
        assert_eq!(count(Domain::Isoline, [3.0, 2.0, 0.0, 0.0, 0.0, 0.0]), 4 * 2);
        assert_eq!(count(Domain::Quad, [1.0, f32::NAN, 1.0, 1.0, 1.0, 1.0]), 0);
    }
}
