//! The uniforms that a driver supplies: draw parameters, and the state of OpenGL's fixed pipeline.

/// A 4x4 matrix, column by column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix([[f32; 4]; 4]);

impl Matrix {
    pub(super) const IDENTITY: Self =
        Self::from_rows([[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., 0.], [0., 0., 0., 1.]]);

    const fn from_rows([a, b, c, d]: [[f32; 4]; 4]) -> Self {
        Self([[a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]], [a[2], b[2], c[2], d[2]], [a[3], b[3], c[3], d[3]]])
    }

    pub(super) fn ortho([left, right, bottom, top]: [f32; 4]) -> Self {
        let (width, height) = (right - left, top - bottom);
        Self::from_rows([
            [2.0 / width, 0.0, 0.0, -(right + left) / width],
            [0.0, 2.0 / height, 0.0, -(top + bottom) / height],
            [0.0, 0.0, -1.0, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ])
    }

    pub(super) fn frustum([left, right, bottom, top, near, far]: [f32; 6]) -> Self {
        let (width, height, depth) = (right - left, top - bottom, far - near);
        Self::from_rows([
            [2.0 * near / width, 0.0, (right + left) / width, 0.0],
            [0.0, 2.0 * near / height, (top + bottom) / height, 0.0],
            [0.0, 0.0, -(far + near) / depth, -2.0 * far * near / depth],
            [0.0, 0.0, -1.0, 0.0],
        ])
    }

    fn transpose(self) -> Self {
        Self::from_rows(self.0)
    }

    fn inverse(self) -> Self {
        let cofactor = |column: usize, row: usize| {
            let at = |i: usize, j: usize| self.0[(column + 1 + i % 3) % 4][(row + 1 + j % 3) % 4];
            let minor: f32 =
                (0..3).map(|j| at(0, j) * (at(1, j + 1) * at(2, j + 2) - at(1, j + 2) * at(2, j + 1))).sum();
            if (column + row).is_multiple_of(2) { minor } else { -minor }
        };
        let determinant: f32 = (0..4).map(|row| self.0[0][row] * cofactor(0, row)).sum();
        Self(std::array::from_fn(|column| std::array::from_fn(|row| cofactor(row, column) / determinant)))
    }
}

/// The state behind the reserved uniforms. What no command changes has OpenGL's initial value.
#[derive(Clone, Copy)]
pub(super) struct DriverState {
    pub projection: Matrix,
    pub framebuffer_height: u32,
    pub work_groups: [u32; 3],
    pub first_vertex: u32,
    pub first_instance: u32,
    pub patch_vertices: u32,
    pub outer_levels: [f32; 4],
    pub inner_levels: [f32; 2],
    pub clip_planes: [[f32; 4]; 8],
}

impl Default for DriverState {
    fn default() -> Self {
        Self {
            projection: Matrix::IDENTITY,
            framebuffer_height: 0,
            work_groups: [0; 3],
            first_vertex: 0,
            first_instance: 0,
            patch_vertices: 3,
            outer_levels: [1.0; 4],
            inner_levels: [1.0; 2],
            clip_planes: [[0.0; 4]; 8],
        }
    }
}

impl DriverState {
    /// The components of the uniform `name`, or of as many of its elements as differ. Those not given are zero.
    pub fn value(&self, name: &str) -> Vec<f64> {
        let (variable, field) = name.split_once('.').unwrap_or((name, ""));
        let integers = match name {
            "gl_NumWorkGroups" => &self.work_groups[..],
            "gl_FramebufferHeight" => &[self.framebuffer_height],
            "gl_FirstVertex" => &[self.first_vertex],
            "gl_BaseInstance" => &[self.first_instance],
            "gl_PatchVerticesIn" => &[self.patch_vertices],
            _ => &[],
        };
        if !integers.is_empty() {
            return integers.iter().copied().map(f64::from).collect();
        }
        let matrix = self.matrix(name);
        let floats: &[f32] = match (variable, field) {
            _ if let Some(matrix) = &matrix => matrix.0.as_flattened(),
            ("gl_DefaultTessLevelOuter", _) => &self.outer_levels,
            ("gl_DefaultTessLevelInner", _) => &self.inner_levels,
            ("gl_ClipPlane", _) => self.clip_planes.as_flattened(),
            ("gl_NormalMatrix", _) => &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            ("gl_NumSamples" | "gl_NormalScale", _) | ("gl_DepthRange", "far" | "diff") => &[1.0],
            ("gl_Fog", "density" | "end" | "scale") => &[1.0],
            ("gl_Point", "size" | "sizeMax" | "fadeThresholdSize" | "distanceConstantAttenuation") => &[1.0],
            ("gl_FrontMaterial" | "gl_BackMaterial" | "gl_LightModel", "ambient") => &[0.2, 0.2, 0.2, 1.0],
            (
                "gl_FrontMaterial" | "gl_BackMaterial" | "gl_FrontLightProduct[0]" | "gl_BackLightProduct[0]",
                "diffuse",
            ) => &[0.8, 0.8, 0.8, 1.0],
            ("gl_LightSource[0]", "diffuse" | "specular") => &[1.0; 4],
            (_, "ambient" | "diffuse" | "specular" | "emission") => &[0.0, 0.0, 0.0, 1.0],
            (_, "sceneColor") => &[0.04, 0.04, 0.04, 1.0],
            (_, "position") => &[0.0, 0.0, 1.0, 0.0],
            (_, "halfVector") => &[0.0, 0.0, 1.0, 1.0],
            (_, "spotDirection") => &[0.0, 0.0, -1.0],
            (_, "spotCutoff") => &[180.0],
            (_, "spotCosCutoff") => &[-1.0],
            (_, "constantAttenuation") | ("gl_EyePlaneS" | "gl_ObjectPlaneS", _) => &[1.0],
            ("gl_EyePlaneT" | "gl_ObjectPlaneT", _) => &[0.0, 1.0],
            _ => &[],
        };
        floats.iter().copied().map(f64::from).collect()
    }

    fn matrix(&self, name: &str) -> Option<Matrix> {
        let (base, variant) = name.split_once("Matrix")?;
        let matrix = match base {
            "gl_Projection" | "gl_ModelViewProjection" => self.projection,
            "gl_ModelView" | "gl_Texture" => Matrix::IDENTITY,
            _ => return None,
        };
        let matrix = if variant.starts_with("Inverse") { matrix.inverse() } else { matrix };
        Some(if variant.ends_with("Transpose") { matrix.transpose() } else { matrix })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_of_a_frustum_undoes_it() {
        let matrix = Matrix::frustum([-1.0, 3.0, -2.0, 1.0, 1.0, 5.0]);
        let inverse = matrix.inverse();
        for (column, row) in (0..16).map(|n| (n / 4, n % 4)) {
            let product: f32 = (0..4).map(|k| matrix.0[k][row] * inverse.0[column][k]).sum();
            assert!((product - Matrix::IDENTITY.0[column][row]).abs() < 1e-6);
        }
    }
}
