//! The windower: packs quads into fragment threads, and builds each thread's payload from launch state.

use strum::VariantArray;

use super::output::{self, Pixels};
use super::raster::Quad;
use super::setup::ScreenPrimitive;
use super::state::Draw;
use super::{Runner, StageCode};
use crate::isa::set_bits;
const REGISTER: usize = 8;
use crate::artifact::{Barycentric, ComputedDepthMode, EarlyDepthStencil, FragmentLaunch, Launch};
use crate::sim::eu::Masks;
use crate::sim::{Config, Dword, Fault, Memory};

pub(super) struct FragmentStage<'a> {
    draw: &'a Draw<'a>,
    launch: Option<&'a FragmentLaunch>,
    runners: Vec<Runner<'a>>,
    /// Counts threads, so that every width gets its turn.
    turn: usize,
    /// Whether to vary threads' widths and lengths, rather than fill the widest kernel's.
    varies: bool,
}

impl<'a> FragmentStage<'a> {
    /// `last` is the pipeline's last stage, which need not be a fragment shader.
    pub fn new(draw: &'a Draw<'a>, last: Option<&'a StageCode<'a>>, config: &Config) -> Result<Self, Fault> {
        let (launch, runners) = match last.map(|code| (code, &code.bound.shader.launch)) {
            Some((code, Launch::Fragment(launch))) => (Some(launch), code.runners().collect()),
            _ => (None, Vec::new()),
        };
        if launch.is_some() && runners.iter().all(|runner| runner.kernel.simd == 32) {
            return Err(Fault::new("a fragment shader needs a SIMD8 or a SIMD16 kernel"));
        }
        Ok(Self { draw, launch, runners, turn: config.seed as usize % 64, varies: config.hostile })
    }

    /// Rasterizes a primitive and shades its pixels.
    pub fn shade(&mut self, memory: &mut Memory, primitive: &ScreenPrimitive<'_>) -> Result<(), Fault> {
        let mut quads = primitive.polygon.quads(self.bounds());
        let tests_early = self.launch.is_none_or(tests_depth_early);
        if let Some(test) = self.draw.depth.as_ref().filter(|_| tests_early) {
            for quad in &mut quads {
                for lane in set_bits(quad.lit.into()) {
                    let pixel = quad.pixel(lane);
                    if !output::depth_passes(memory, test, primitive, pixel, source_depth(primitive, pixel))? {
                        quad.lit &= !(1 << lane);
                    }
                }
            }
            quads.retain(|quad| quad.lit != 0);
        }
        let Some(launch) = self.launch else { return Ok(()) };
        let planes =
            if launch.ps_extra.attribute_enable { primitive.attribute_planes(&launch.sbe) } else { Vec::new() };
        let mut rest = &quads[..];
        while !rest.is_empty() {
            self.turn += 1;
            let kernels = self.runners.len();
            let runner = &mut self.runners[if self.varies { self.turn % kernels } else { kernels - 1 }];
            let room = usize::from(runner.kernel.simd / 4) - usize::from(self.varies && self.turn.is_multiple_of(7));
            let (taken, left) = rest.split_at(room.min(rest.len()));
            rest = left;
            let mut pixels = Pixels::new(self.draw, launch, runner.bindings, primitive, taken, !tests_early);
            start_thread(runner, &pixels, &planes)?;
            runner.run(memory, &mut pixels)?;
        }
        Ok(())
    }

    /// The pixels that may be drawn: the viewport scissors, since clipping stops at the guard band.
    fn bounds(&self) -> [[u32; 2]; 2] {
        let [mut first, mut end] = self.draw.raster.bounds;
        if let Some(viewport) = self.draw.raster.viewport {
            for axis in 0..2 {
                let (centre, reach) = (viewport.translate[axis], viewport.scale[axis].abs());
                first[axis] = first[axis].max((centre - reach).round() as u32);
                end[axis] = end[axis].min((centre + reach).round() as u32);
            }
        }
        [first, end]
    }
}

fn tests_depth_early(launch: &FragmentLaunch) -> bool {
    let extra = launch.ps_extra;
    match launch.wm.early_depth_stencil_control {
        EarlyDepthStencil::PrePs => true,
        EarlyDepthStencil::PsExec => false,
        EarlyDepthStencil::Normal => {
            !extra.kills_pixel
                && !extra.omask_present_to_render_target
                && extra.computed_depth_mode == ComputedDepthMode::Off
        }
    }
}

pub(super) fn centre(pixel: [u32; 2]) -> [f64; 2] {
    pixel.map(|along| f64::from(along) + 0.5)
}

pub(super) fn source_depth(primitive: &ScreenPrimitive<'_>, pixel: [u32; 2]) -> Dword {
    Dword::float(primitive.polygon.depth.at(centre(pixel)) as f32)
}

fn start_thread(runner: &mut Runner<'_>, pixels: &Pixels<'_>, planes: &[Dword]) -> Result<(), Fault> {
    let (launch, simd) = (pixels.launch, usize::from(runner.kernel.simd));
    let vector = u32::MAX >> (32 - 4 * pixels.quads.len());
    runner.start(Masks { dispatch: pixels.lit, vector, use_vector: launch.ps.vector_mask_enable });

    let mut payload = Vec::with_capacity(16 * REGISTER);
    let halves = || (0..simd).step_by(16).map(|first| first..simd.min(first + 16));
    halves().for_each(|lanes| payload.extend(quad_header(pixels, lanes.start)));
    halves().for_each(|lanes| add_lane_data(&mut payload, pixels, lanes));
    if launch.ps_extra.requires_source_depth_and_or_w_plane_coefficients {
        payload.extend([Dword::POISON; REGISTER]);
    }
    let constants = if launch.ps.push_constant_enable { &runner.bindings.push_constants[..] } else { &[] };
    runner.deliver(&payload, constants, planes)
}

/// The register that places 16 lanes' quads, and says which of their pixels are lit.
fn quad_header(pixels: &Pixels<'_>, first_lane: usize) -> [Dword; REGISTER] {
    let primitive = pixels.primitive;
    let mut header = [Dword::POISON; REGISTER];
    header[0] = Dword::ZERO;
    header[1] = Dword::new(
        u32::from(primitive.back_facing) << 15
            | (primitive.layer & 0x7ff) << 16
            | (primitive.viewport_index & 15) << 27,
    );
    for (origin, quad) in header[2..6].iter_mut().zip(pixels.quads.iter().skip(first_lane / 4)) {
        let Quad { origin: [x, y], .. } = quad;
        *origin = Dword::new(x | y << 16);
    }
    header[7] = Dword::new((pixels.lit >> first_lane & 0xffff) * 0x1_0001);
    header
}

/// Adds the parts of the payload that have a value for each of up to 16 lanes.
fn add_lane_data(payload: &mut Vec<Dword>, pixels: &Pixels<'_>, lanes: std::ops::Range<usize>) {
    let (launch, primitive) = (pixels.launch, pixels.primitive);
    // With one sample, the centroid and the sample are both at the pixel's centre.
    for kind in Barycentric::VARIANTS.iter().filter(|kind| launch.wm.barycentric_interpolation_mode & kind.bit() != 0) {
        let start = payload.len();
        payload.resize(start + 2 * lanes.len(), Dword::POISON);
        pixels.barycentrics(&mut payload[start..], lanes.start, kind.is_linear(), |_| [Dword::ZERO; 2]);
    }
    let each_lane = |payload: &mut Vec<Dword>, value: &dyn Fn(usize, [u32; 2]) -> Dword| {
        payload.extend(lanes.clone().map(|lane| pixels.pixel(lane).map_or(Dword::POISON, |pixel| value(lane, pixel))));
    };
    if launch.ps_extra.uses_source_depth {
        each_lane(payload, &|_, pixel| source_depth(primitive, pixel));
    }
    if launch.ps_extra.uses_source_w {
        each_lane(payload, &|_, pixel| Dword::float((1.0 / primitive.polygon.inverse_w.at(centre(pixel))) as f32));
    }
    if launch.ps.position_xy_offset_select.is_some() {
        payload.extend([Dword::new(0x0808_0808); REGISTER]);
    }
    if launch.ps_extra.input_coverage_mask_state.is_some() {
        each_lane(payload, &|lane, _| Dword::new(pixels.lit >> lane & 1));
    }
}
