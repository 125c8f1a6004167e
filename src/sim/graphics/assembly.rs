//! Primitive assembly: which vertices make each point, line and triangle.

use super::state::Topology;

/// The corners of a primitive, as indices of a draw's vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Point(usize),
    Line([usize; 2]),
    Triangle([usize; 3]),
    Rectangle([usize; 3]),
}

impl Shape {
    /// The vertices that barycentric coordinates refer to.
    pub fn vertices(self) -> [usize; 3] {
        match self {
            Self::Point(only) => [only; 3],
            Self::Line([start, end]) => [start, end, start],
            Self::Triangle(corners) | Self::Rectangle(corners) => corners,
        }
    }
}

/// An assembled primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Assembled {
    pub shape: Shape,
    /// The vertex that flat attributes come from.
    pub provoking: usize,
    /// The two triangles of a quad share theirs.
    pub id: u32,
}

/// The primitives that `count` vertices make.
pub(super) fn assemble(topology: Topology, count: usize, provoking_last: bool) -> Vec<Assembled> {
    let mut primitives = Vec::new();
    let mut add = |id: usize, shape, [first, last]: [usize; 2]| {
        primitives.push(Assembled { shape, provoking: if provoking_last { last } else { first }, id: id as u32 });
    };
    let (size, step) = match topology {
        Topology::PointList => (1, 1),
        Topology::LineList => (2, 2),
        Topology::LineStrip | Topology::LineLoop => (2, 1),
        Topology::TriangleList | Topology::RectList => (3, 3),
        Topology::TriangleStrip | Topology::TriangleFan | Topology::Polygon => (3, 1),
        Topology::QuadList => (4, 4),
        Topology::QuadStrip => (4, 2),
    };
    for (id, n) in (0..(count + 1).saturating_sub(size)).step_by(step).enumerate() {
        let ends = [n, n + size - 1];
        match topology {
            Topology::PointList => add(id, Shape::Point(n), ends),
            Topology::LineList | Topology::LineStrip | Topology::LineLoop => add(id, Shape::Line(ends), ends),
            Topology::TriangleStrip if n % 2 == 1 => add(id, Shape::Triangle([n, n + 2, n + 1]), ends),
            Topology::TriangleList | Topology::TriangleStrip => add(id, Shape::Triangle([n, n + 1, n + 2]), ends),
            Topology::TriangleFan => add(id, Shape::Triangle([0, n + 1, n + 2]), [n + 1, n + 2]),
            Topology::Polygon => add(0, Shape::Triangle([0, n + 1, n + 2]), [0, 0]),
            Topology::RectList => add(id, Shape::Rectangle([n, n + 1, n + 2]), ends),
            Topology::QuadList | Topology::QuadStrip => {
                let [third, fourth] = if topology == Topology::QuadList { [n + 2, n + 3] } else { [n + 3, n + 2] };
                add(id, Shape::Triangle([n, n + 1, third]), ends);
                add(id, Shape::Triangle([n, third, fourth]), ends);
            }
        }
    }
    if topology == Topology::LineLoop && count > 1 {
        add(count - 1, Shape::Line([count - 1, 0]), [count - 1, 0]);
    }
    primitives
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_keeps_its_winding_and_drops_nothing() {
        let strip = assemble(Topology::TriangleStrip, 4, true);
        let found: Vec<_> = strip.iter().map(|triangle| (triangle.shape.vertices(), triangle.provoking)).collect();
        assert_eq!(found, [([0, 1, 2], 2), ([1, 3, 2], 3)]);
    }

    #[test]
    fn leftover_vertices_make_nothing() {
        assert_eq!(assemble(Topology::TriangleList, 5, true).len(), 1);
        assert_eq!(assemble(Topology::QuadList, 3, true), []);
    }
}
