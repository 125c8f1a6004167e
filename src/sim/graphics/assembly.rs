//! Primitive assembly: which vertices make each point, line, triangle and patch.

use smallvec::SmallVec;

use super::state::Topology;
use super::urb::Record;

/// What one stage hands to the next.
#[derive(Default)]
pub(super) struct Mesh {
    pub records: Vec<Record>,
    pub primitives: Vec<Assembled>,
}

/// A kind of primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Point,
    Line,
    Triangle,
    Rectangle,
    Patch,
}

/// An assembled primitive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Assembled {
    pub shape: Shape,
    /// Indices of records, with any adjacent vertices in the order that a geometry shader sees.
    pub vertices: SmallVec<usize, 6>,
    /// The vertex that flat attributes come from.
    pub provoking: usize,
    /// The two triangles of a quad share theirs.
    pub id: u32,
}

impl Assembled {
    /// A primitive whose first or last corner provokes it.
    pub fn new(shape: Shape, vertices: impl IntoIterator<Item = usize>, id: u32, provoking_last: bool) -> Self {
        let primitive = Self { shape, vertices: vertices.into_iter().collect(), provoking: 0, id };
        let last = if shape == Shape::Line { 1 } else { 2 };
        Self { provoking: primitive.corners()[if provoking_last { last } else { 0 }], ..primitive }
    }

    /// The vertices that barycentric coordinates refer to.
    pub fn corners(&self) -> [usize; 3] {
        match (self.shape, &self.vertices[..]) {
            (Shape::Line, &[start, end] | &[_, start, end, _]) => [start, end, start],
            (_, &[a, b, c] | &[a, _, b, _, c, _]) => [a, b, c],
            _ => [self.vertices[0]; 3],
        }
    }

    /// The primitive with another id, among records that start at `first`.
    pub fn moved(self, first: usize, id: u32) -> Self {
        let vertices = self.vertices.iter().map(|vertex| first + vertex).collect();
        Self { vertices, provoking: first + self.provoking, id, ..self }
    }
}

/// The primitives that `count` vertices make.
pub(super) fn assemble(topology: Topology, count: usize, provoking_last: bool) -> Vec<Assembled> {
    use Topology::*;
    let (shape, size, step) = match topology {
        PointList => (Shape::Point, 1, 1),
        LineList => (Shape::Line, 2, 2),
        LineStrip | LineLoop => (Shape::Line, 2, 1),
        LineListAdjacency => (Shape::Line, 4, 4),
        LineStripAdjacency => (Shape::Line, 4, 1),
        TriangleList => (Shape::Triangle, 3, 3),
        TriangleStrip | TriangleFan | Polygon => (Shape::Triangle, 3, 1),
        TriangleListAdjacency => (Shape::Triangle, 6, 6),
        TriangleStripAdjacency => (Shape::Triangle, 6, 2),
        QuadList => (Shape::Triangle, 4, 4),
        QuadStrip => (Shape::Triangle, 4, 2),
        RectList => (Shape::Rectangle, 3, 3),
        PatchList(size) => (Shape::Patch, usize::from(size.max(1)), usize::from(size.max(1))),
    };
    let mut primitives = Vec::new();
    for (id, n) in (0..).zip((0..(count + 1).saturating_sub(size)).step_by(step)) {
        let primitive = |vertices: &[usize]| Assembled::new(shape, vertices.iter().copied(), id, provoking_last);
        let is_odd = id % 2 == 1;
        match topology {
            TriangleStrip if is_odd && provoking_last => primitives.push(primitive(&[n + 1, n, n + 2])),
            TriangleStrip if is_odd => primitives.push(primitive(&[n, n + 2, n + 1])),
            TriangleFan if provoking_last => primitives.push(primitive(&[0, n + 1, n + 2])),
            TriangleFan => primitives.push(primitive(&[n + 1, n + 2, 0])),
            Polygon => primitives.push(Assembled::new(shape, [0, n + 1, n + 2], 0, false)),
            TriangleStripAdjacency => {
                let (before, after) = (n.checked_sub(2).unwrap_or(1), if n + 8 > count { n + 5 } else { n + 6 });
                primitives.push(primitive(&match (is_odd, provoking_last) {
                    (false, _) => [n, before, n + 2, after, n + 4, n + 3],
                    (true, true) => [n + 2, before, n, n + 3, n + 4, after],
                    (true, false) => [n, n + 3, n + 4, after, n + 2, before],
                }));
            }
            QuadList | QuadStrip => {
                let [third, fourth] = if topology == QuadList { [n + 2, n + 3] } else { [n + 3, n + 2] };
                let provoking = if provoking_last { n + 3 } else { n };
                let halves = [[n, n + 1, third], [n, third, fourth]];
                primitives.extend(halves.map(|half| Assembled { provoking, ..primitive(&half) }));
            }
            _ => primitives.push(Assembled::new(shape, n..n + size, id, provoking_last)),
        }
    }
    if topology == LineLoop && count > 1 {
        primitives.push(Assembled::new(shape, [count - 1, 0], count as u32 - 1, provoking_last));
    }
    primitives
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_keeps_its_winding_and_drops_nothing() {
        let strip = assemble(Topology::TriangleStrip, 4, true);
        let found: Vec<_> = strip.iter().map(|triangle| (triangle.corners(), triangle.provoking)).collect();
        assert_eq!(found, [([0, 1, 2], 2), ([2, 1, 3], 3)]);
    }

    #[test]
    fn the_ends_of_a_strip_take_their_neighbours_from_its_sides() {
        let strip = assemble(Topology::TriangleStripAdjacency, 8, true);
        let found: Vec<_> = strip.iter().map(|triangle| triangle.vertices.to_vec()).collect();
        assert_eq!(found, [[0, 1, 2, 6, 4, 3], [4, 0, 2, 5, 6, 7]]);
    }

    #[test]
    fn leftover_vertices_make_nothing() {
        assert_eq!(assemble(Topology::TriangleList, 5, true).len(), 1);
        assert_eq!(assemble(Topology::QuadList, 3, true), []);
    }
}
