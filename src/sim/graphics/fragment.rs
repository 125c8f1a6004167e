//! The windower: packs quads into fragment threads.

use super::output::{self, Pixels};
use super::pixel_payload;
use super::setup::ScreenPrimitive;
use super::state::Draw;
use super::{Runner, StageCode};
use crate::artifact::{ComputedDepthMode, EarlyDepthStencil, FragmentLaunch, Launch};
use crate::isa::{GraphicsModel, set_bits};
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
        let may_stand_alone =
            |runner: &Runner<'_>| runner.kernel.simd < 32 || runner.target.hardware().graphics == GraphicsModel::Xe2;
        let is_too_narrow = |runner: &Runner<'_>| usize::from(runner.kernel.simd) < runner.register;
        if launch.is_some() && (!runners.iter().any(may_stand_alone) || runners.iter().any(is_too_narrow)) {
            return Err(Fault::new("this GPU cannot dispatch a fragment shader with kernels of these widths"));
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
        let planes = pixel_payload::attribute_planes(self.runners[0].target, launch, primitive);
        let mut rest = &quads[..];
        while !rest.is_empty() {
            self.turn += 1;
            let kernels = self.runners.len();
            let runner = &mut self.runners[if self.varies { self.turn % kernels } else { kernels - 1 }];
            let room = usize::from(runner.kernel.simd / 4) - usize::from(self.varies && self.turn.is_multiple_of(7));
            let (taken, left) = rest.split_at(room.min(rest.len()));
            rest = left;
            let mut pixels = Pixels::new(self.draw, launch, runner.bindings, primitive, taken, !tests_early);
            pixel_payload::start_thread(runner, &pixels, &planes)?;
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
