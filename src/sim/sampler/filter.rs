//! Level of detail and filtering, for one lane.

use super::cube::Face;
use super::state::{AddressMode, MapFilter, MipFilter, SamplerState};
use crate::sim::{Dword, Location, Memory, Numeric, Surface, SurfaceType, Texel};

/// A surface as seen through a sampler state.
#[derive(Clone, Copy)]
pub(super) struct Texture<'a> {
    pub memory: &'a Memory,
    pub surface: &'a Surface,
    pub state: &'a SamplerState,
}

/// Where one lane samples.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    /// u, v, r and the index of a cube in an array.
    pub coordinates: [f32; 4],
    /// In texels.
    pub offset: [i32; 3],
    /// The value to compare with, for the shadow messages.
    pub reference: Option<f32>,
}

/// The position of a lookup within one level.
struct Footprint {
    level: u32,
    layer: u32,
    face: Option<Face>,
    /// In texels.
    position: [f32; 3],
}

impl Texture<'_> {
    /// How many coordinates are filtered.
    fn dimensions(&self) -> usize {
        match self.surface.surface_type {
            SurfaceType::TwoD | SurfaceType::Cube => 2,
            SurfaceType::ThreeD => 3,
            _ => 1,
        }
    }

    fn scale(&self, level: u32) -> [f32; 3] {
        self.surface.size(level).map(|size| if self.state.non_normalized_coordinates { 1.0 } else { size as f32 })
    }

    /// The level of detail for the given derivatives of the coordinates along x and y.
    pub fn lod_from_gradients(&self, gradients: [[f32; 3]; 2]) -> f32 {
        let scale = self.scale(self.surface.min_lod);
        let [x, y] =
            gradients.map(|gradient| (0..self.dimensions()).map(|n| (gradient[n] * scale[n]).powi(2)).sum::<f32>());
        libm::log2f(x.max(y)) / 2.0
    }

    /// The level of detail of a quad, from its top left, top right and bottom left coordinates.
    pub fn lod_from_quad(&self, mut quad: [[f32; 3]; 3]) -> f32 {
        if self.surface.surface_type == SurfaceType::Cube {
            let face = Face::towards(quad[0]);
            quad = quad.map(|direction| face.project(direction)).map(|[s, t]| [s, t, 0.0]);
        }
        self.lod_from_gradients([1, 2].map(|lane| [0, 1, 2].map(|n| quad[lane][n] - quad[0][n])))
    }

    /// Whether the level of detail can change a result.
    pub fn depends_on_lod(&self) -> bool {
        self.state.min_filter != self.state.mag_filter
            || (self.state.mip_filter != MipFilter::None && self.surface.mip_count_lod > 0)
    }

    fn clamp_lod(&self, lod: f32) -> f32 {
        (lod + self.state.lod_bias).max(self.state.min_lod).min(self.state.max_lod)
    }

    /// The level that `lod` selects, with a fraction when two levels are blended.
    pub fn selected_level(&self, lod: f32) -> f32 {
        let level = self.clamp_lod(lod).clamp(0.0, self.surface.mip_count_lod as f32);
        match self.state.mip_filter {
            MipFilter::None => 0.0,
            MipFilter::Nearest => (level + 0.5).floor(),
            MipFilter::Linear => level,
        }
    }

    /// The filtered value.
    pub fn sample(&self, lookup: &Lookup, lod: f32) -> Texel {
        let filter = if self.clamp_lod(lod) > 0.0 { self.state.min_filter } else { self.state.mag_filter };
        let level = self.selected_level(lod);
        let at = |level: u32| self.filter(lookup, &self.footprint(lookup, level), filter);
        self.surface.select_channels(blend(level.fract(), |step| at(level as u32 + step as u32)))
    }

    /// One component of each of the four texels that a bilinear lookup would use.
    pub fn gather(&self, lookup: &Lookup, component: usize) -> Texel {
        let footprint = self.footprint(lookup, 0);
        let [x, y, _] = footprint.position.map(|along| floor(along - 0.5));
        [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]]
            .map(|[x, y]| self.surface.select_channels(self.texel(lookup, &footprint, [x, y, 0]))[component])
    }

    fn footprint(&self, lookup: &Lookup, level: u32) -> Footprint {
        let level = self.surface.min_lod + level;
        let [u, v, r, cube_index] = lookup.coordinates;
        let element = |index: f32| match self.surface.surface_array {
            true => (index.round_ties_even() as u32).min(self.surface.depth - 1),
            false => 0,
        };
        let (coordinates, layer, face) = match self.surface.surface_type {
            SurfaceType::OneD => ([u, 0.0, 0.0], element(v), None),
            SurfaceType::TwoD => ([u, v, 0.0], element(r), None),
            SurfaceType::Cube => {
                let face = Face::towards([u, v, r]);
                let [s, t] = face.coordinates([u, v, r]);
                ([s, t, 0.0], 6 * element(cube_index), Some(face))
            }
            _ => ([u, v, r], 0, None),
        };
        let (scale, size) = (self.scale(level), self.surface.size(level));
        let position = [0, 1, 2].map(|n| match (coordinates[n] * scale[n], self.state.address_modes[n]) {
            (along, _) if along.is_nan() => 0.0,
            (along, AddressMode::HalfBorder) => along.clamp(0.0, size[n] as f32) + lookup.offset[n] as f32,
            (along, _) => along.clamp(-1e9, 1e9) + lookup.offset[n] as f32,
        });
        Footprint { level, layer, face, position }
    }

    fn filter(&self, lookup: &Lookup, footprint: &Footprint, filter: MapFilter) -> Texel {
        if filter == MapFilter::Nearest || self.surface.format.is_integer() {
            return self.texel(lookup, footprint, footprint.position.map(floor));
        }
        let start = footprint.position.map(|along| along - 0.5);
        let [x, y, z] = start.map(floor);
        let weight = |axis: usize| if axis < self.dimensions() { start[axis] - start[axis].floor() } else { 0.0 };
        blend(weight(2), |k| {
            blend(weight(1), |j| blend(weight(0), |i| self.texel(lookup, footprint, [x + i, y + j, z + k])))
        })
    }

    /// One texel after addressing and any comparison.
    fn texel(&self, lookup: &Lookup, footprint: &Footprint, index: [i64; 3]) -> Texel {
        let stored = self.address(footprint, index).and_then(|at| self.surface.load(self.memory, at));
        let texel = stored.unwrap_or(self.state.border_color);
        let Some(mut reference) = lookup.reference else { return texel };
        if self.surface.format.numeric() == Numeric::Unorm {
            reference = reference.clamp(0.0, 1.0);
        }
        let passes = !self.state.shadow_function.holds(texel[0].as_float(), reference);
        [Dword::float(f32::from(u8::from(passes))).tainted(texel[0].poisoned); 4]
    }

    fn address(&self, footprint: &Footprint, index: [i64; 3]) -> Option<Location> {
        let Footprint { level, layer, face, .. } = *footprint;
        let size = self.surface.size(level);
        if let Some(face) = face.filter(|_| self.state.address_modes[0] == AddressMode::Cube) {
            let (face, [x, y]) = face.fold([index[0], index[1]], size[0]);
            return Some(Location { x, y, layer: layer + face.0, level, sample: 0 });
        }
        let along = |n: usize| {
            if n < self.dimensions() { self.state.address_modes[n].resolve(index[n], size[n]) } else { Some(0) }
        };
        let layer = layer + face.map_or(0, |face| face.0) + along(2)?;
        Some(Location { x: along(0)?, y: along(1)?, layer, level, sample: 0 })
    }
}

fn floor(value: f32) -> i64 {
    value.floor() as i64
}

/// Goes `weight` of the way from `texel(0)` to `texel(1)`, which is not read if it has no weight.
fn blend(weight: f32, texel: impl Fn(i64) -> Texel) -> Texel {
    let first = texel(0);
    if weight == 0.0 {
        return first;
    }
    let second = texel(1);
    std::array::from_fn(|n| {
        let (from, to) = (first[n].as_float(), second[n].as_float());
        Dword::float(from + (to - from) * weight).tainted(first[n].poisoned | second[n].poisoned)
    })
}
