//! A fragment thread's payload, built from its launch state.

use std::ops::Range;

use strum::VariantArray;

use super::Runner;
use super::fragment::{centre, source_depth};
use super::output::Pixels;
use super::raster::{Plane, Quad};
use super::setup::ScreenPrimitive;
use crate::artifact::{Barycentric, FragmentLaunch};
use crate::isa::{GraphicsModel, Target};
use crate::sim::eu::Masks;
use crate::sim::{Dword, Fault};

/// The lanes that share a header.
const HALF: usize = 16;
/// The centre of a pixel, in sixteenths, for two lanes.
const CENTRES: Dword = Dword::new(0x0808_0808);

/// The planes of a primitive's attributes, as every thread that shades it receives them.
pub(super) fn attribute_planes(target: Target, launch: &FragmentLaunch, primitive: &ScreenPrimitive<'_>) -> Vec<Dword> {
    let planes = if launch.ps_extra.attribute_enable { primitive.attribute_planes(&launch.sbe) } else { Vec::new() };
    match target.hardware().graphics {
        GraphicsModel::Xe2 => {
            let register = |five: &[[Dword; 3]]| {
                let mut register = [Dword::POISON; 16];
                register[..3 * five.len()].copy_from_slice(five.as_flattened());
                register
            };
            planes.chunks(5).flat_map(register).collect()
        }
        _ => planes
            .into_iter()
            .flat_map(|[first, to_second, to_third]| [to_second, to_third, Dword::POISON, first])
            .collect(),
    }
}

pub(super) fn start_thread(runner: &mut Runner<'_>, pixels: &Pixels<'_>, planes: &[Dword]) -> Result<(), Fault> {
    let (launch, simd) = (pixels.launch, usize::from(runner.kernel.simd));
    let vector = u32::MAX >> (32 - 4 * pixels.quads.len());
    runner.start(Masks { dispatch: pixels.lit, vector, use_vector: launch.ps.vector_mask_enable });

    let halves = (0..simd).step_by(HALF).map(|first| first..simd.min(first + HALF));
    let mut payload = Payload { pixels, register: runner.register, dwords: Vec::with_capacity(16 * runner.register) };
    let fixed = if runner.target.hardware().graphics == GraphicsModel::Xe2 {
        payload.fill_xe2(halves);
        (8..runner.register).for_each(|dword| runner.thread.set(0, dword, payload.dwords[dword]));
        &payload.dwords[runner.register..]
    } else {
        payload.fill_xe(halves);
        &payload.dwords[..]
    };
    let constants = if launch.ps.push_constant_enable { &runner.bindings.push_constants[..] } else { &[] };
    runner.deliver(fixed, constants, planes)
}

struct Payload<'a> {
    pixels: &'a Pixels<'a>,
    /// Dwords in a register.
    register: usize,
    dwords: Vec<Dword>,
}

impl Payload<'_> {
    /// The registers from `r1` on.
    fn fill_xe(&mut self, halves: impl Iterator<Item = Range<usize>> + Clone) {
        let (launch, primitive) = (self.pixels.launch, self.pixels.primitive);
        let facts = u32::from(primitive.back_facing) << 15
            | (primitive.layer & 0x7ff) << 16
            | (primitive.viewport_index & 15) << 27;
        halves.clone().for_each(|lanes| self.add_quads(lanes.start, facts));
        for lanes in halves {
            self.add_interpolants(&lanes);
            self.add_positions();
            self.add_coverage(&lanes);
        }
        let extra = launch.ps_extra;
        let planes = [
            extra.requires_source_depth_and_or_w_plane_coefficients,
            extra.requires_perspective_bary_plane_coefficients,
            extra.requires_non_perspective_bary_plane_coefficients,
        ];
        // No kernel for these GPUs has shown what the planes hold.
        planes.iter().filter(|&&wanted| wanted).for_each(|_| self.dwords.extend([Dword::POISON; 8]));
    }

    /// The registers from `r0` on, less the thread's own header.
    fn fill_xe2(&mut self, halves: impl Iterator<Item = Range<usize>> + Clone) {
        let (extra, primitive) = (self.pixels.launch.ps_extra, self.pixels.primitive);
        let facts =
            primitive.layer & 0x7ff | u32::from(primitive.back_facing) << 11 | (primitive.viewport_index & 15) << 12;
        for lanes in halves.clone() {
            self.dwords.extend([Dword::POISON; 8]);
            self.add_quads(lanes.start, facts * 0x1_0001);
        }
        for lanes in halves {
            self.add_interpolants(&lanes);
            self.add_coverage(&lanes);
            if lanes.start == 0 {
                self.add_positions();
                let offsets = if extra.requires_subpixel_sample_offsets { self.register } else { 0 };
                self.dwords.extend(std::iter::repeat_n(CENTRES, offsets));
            }
        }
        let polygon = &primitive.polygon;
        if extra.requires_source_depth_and_or_w_plane_coefficients || extra.requires_perspective_bary_plane_coefficients
        {
            self.add_planes(polygon.weights_over_w, [polygon.depth, polygon.inverse_w]);
        }
        if extra.requires_non_perspective_bary_plane_coefficients {
            self.add_planes(polygon.linear_weights, []);
        }
    }

    /// Eight dwords that place 16 lanes' quads, and say which of their pixels are lit.
    fn add_quads(&mut self, first_lane: usize, primitive_facts: u32) {
        let mut header = [Dword::POISON; 8];
        (header[0], header[1]) = (Dword::ZERO, Dword::new(primitive_facts));
        for (origin, quad) in header[2..6].iter_mut().zip(self.pixels.quads.iter().skip(first_lane / 4)) {
            let Quad { origin: [x, y], .. } = quad;
            *origin = Dword::new(x | y << 16);
        }
        header[7] = Dword::new((self.pixels.lit >> first_lane & 0xffff) * 0x1_0001);
        self.dwords.extend(header);
    }

    fn add_for_each_lane(&mut self, lanes: &Range<usize>, value: impl Fn(usize, [u32; 2]) -> Dword) {
        let pixels = self.pixels;
        self.dwords
            .extend(lanes.clone().map(|lane| pixels.pixel(lane).map_or(Dword::POISON, |pixel| value(lane, pixel))));
    }

    /// The barycentrics, depth and W.
    fn add_interpolants(&mut self, lanes: &Range<usize>) {
        let (launch, primitive) = (self.pixels.launch, self.pixels.primitive);
        // With one sample, the centroid and the sample are both at the pixel's centre.
        for kind in
            Barycentric::VARIANTS.iter().filter(|kind| launch.wm.barycentric_interpolation_mode & kind.bit() != 0)
        {
            let start = self.dwords.len();
            self.dwords.resize(start + 2 * lanes.len(), Dword::POISON);
            let vectors = &mut self.dwords[start..];
            self.pixels.barycentrics(vectors, self.register, lanes.start, kind.is_linear(), |_| [Dword::ZERO; 2]);
        }
        if launch.ps_extra.uses_source_depth {
            self.add_for_each_lane(lanes, |_, pixel| source_depth(primitive, pixel));
        }
        if launch.ps_extra.uses_source_w {
            let inverse_w = primitive.polygon.inverse_w;
            self.add_for_each_lane(lanes, |_, pixel| Dword::float((1.0 / inverse_w.at(centre(pixel))) as f32));
        }
    }

    fn add_positions(&mut self) {
        if self.pixels.launch.ps.position_xy_offset_select.is_some() {
            self.dwords.extend(std::iter::repeat_n(CENTRES, self.register));
        }
    }

    fn add_coverage(&mut self, lanes: &Range<usize>) {
        let lit = self.pixels.lit;
        if self.pixels.launch.ps_extra.input_coverage_mask_state.is_some() {
            self.add_for_each_lane(lanes, |lane, _| Dword::new(lit >> lane & 1));
        }
    }

    /// A register of planes, each as its slopes in y and x and its value at their origin, which follows the first two.
    fn add_planes<const MORE: usize>(&mut self, weights: [Plane; 2], more: [Plane; MORE]) {
        let terms = |plane: Plane| [plane.slope[1], plane.slope[0], plane.at(weights[0].origin)];
        let values =
            weights.into_iter().flat_map(terms).chain(weights[0].origin).chain(more.into_iter().flat_map(terms));
        let end = self.dwords.len() + self.register;
        self.dwords.extend(values.map(|value| Dword::float(value as f32)));
        self.dwords.resize(end, Dword::POISON);
    }
}
