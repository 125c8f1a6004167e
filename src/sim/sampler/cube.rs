//! The faces of a cube map.

/// A face, by its layer: +x, -x, +y, -y, +z, -z.
#[derive(Clone, Copy)]
pub(super) struct Face(pub u32);

impl Face {
    /// The face that `direction` points at.
    pub fn towards(direction: [f32; 3]) -> Self {
        let [x, y, z] = direction.map(f32::abs);
        let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
        Self(2 * axis as u32 + u32::from(direction[axis] < 0.0))
    }

    /// The axis and sign of the face's s direction, t direction and normal.
    fn axes(self) -> [(usize, f32); 3] {
        match self.0 {
            0 => [(2, -1.0), (1, -1.0), (0, 1.0)],
            1 => [(2, 1.0), (1, -1.0), (0, -1.0)],
            2 => [(0, 1.0), (2, 1.0), (1, 1.0)],
            3 => [(0, 1.0), (2, -1.0), (1, -1.0)],
            4 => [(0, 1.0), (1, -1.0), (2, 1.0)],
            _ => [(0, -1.0), (1, -1.0), (2, -1.0)],
        }
    }

    /// Coordinates from 0 to 1 of a point on the cube. The hardware does not divide by the major axis.
    pub fn coordinates(self, point: [f32; 3]) -> [f32; 2] {
        let [s, t, _] = self.axes();
        [s, t].map(|(axis, sign)| (point[axis] * sign + 1.0) / 2.0)
    }

    /// The coordinates at which `direction` meets this face's plane.
    pub fn project(self, direction: [f32; 3]) -> [f32; 2] {
        let major = direction[self.axes()[2].0].abs();
        self.coordinates(direction.map(|component| component / major))
    }

    /// The face and texel that a texel just off this face folds onto.
    pub fn fold(self, texel: [i64; 2], size: u32) -> (Self, [u32; 2]) {
        let [s, t] = texel.map(|index| (index as f32 + 0.5) / size as f32 * 2.0 - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), along) in self.axes().into_iter().zip([s, t, 1.0]) {
            direction[axis] = along * sign;
        }
        let face = Self::towards(direction);
        (face, face.project(direction).map(|along| ((along * size as f32) as u32).min(size - 1)))
    }
}
