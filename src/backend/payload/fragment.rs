//! What a fragment shader asks of the hardware.

use super::{barycentric, writes_memory};
use crate::artifact::{ComputedDepthMode, EarlyDepthStencil, FragmentLaunch, InputCoverage, PositionOffset};
use crate::interface::{Placed, Varyings};
use crate::ssa::{DepthLayout, Kind, Output, Sampling, System};

pub(super) fn launch(stage: &Placed, varyings: &Varyings) -> FragmentLaunch {
    let properties = &stage.function.properties;
    let mut launch = FragmentLaunch { sbe: varyings.sbe.clone(), ..FragmentLaunch::default() };
    let (extra, wm) = (&mut launch.ps_extra, &mut launch.wm);
    extra.is_per_sample = properties.per_sample;
    for (_, kind) in stage.kinds() {
        extra.has_uav |= writes_memory(kind);
        match kind {
            Kind::System(System::Barycentric(how, _)) => {
                wm.barycentric_interpolation_mode |= barycentric(how).bit();
                launch.non_perspective_barycentric_enable |= how.linear;
                extra.is_per_sample |= how.sampling == Sampling::Sample;
            }
            Kind::BarycentricsAt(point) => {
                extra.pulls_bary = true;
                launch.non_perspective_barycentric_enable |= point.linear;
            }
            Kind::System(System::SourceDepth) => extra.uses_source_depth = true,
            Kind::System(System::SourceW) => extra.uses_source_w = true,
            Kind::System(System::Coverage) => extra.input_coverage_mask_state = Some(InputCoverage::Normal),
            Kind::System(System::SampleId) => extra.is_per_sample = true,
            Kind::System(System::SamplePosition(_)) => {
                (extra.is_per_sample, launch.ps.position_xy_offset_select) = (true, Some(PositionOffset::Sample));
            }
            Kind::Discard => extra.kills_pixel = true,
            Kind::Output(Output::SampleMask) => extra.omask_present_to_render_target = true,
            Kind::Output(Output::Colour { second, .. }) => launch.dual_source_blend |= second,
            Kind::Output(Output::Depth) if !properties.early_fragment_tests => {
                extra.computed_depth_mode = match properties.depth_layout {
                    DepthLayout::Any => ComputedDepthMode::On,
                    DepthLayout::Greater => ComputedDepthMode::OnGe,
                    DepthLayout::Less => ComputedDepthMode::OnLe,
                };
            }
            _ => {}
        }
    }
    extra.attribute_enable = launch.sbe.number_of_sf_output_attributes > 0;
    launch.ps.vector_mask_enable = true;
    wm.force_thread_dispatch_enable = extra.has_uav || extra.kills_pixel;
    wm.early_depth_stencil_control = match (properties.early_fragment_tests, extra.has_uav) {
        (true, _) => EarlyDepthStencil::PrePs,
        (false, true) => EarlyDepthStencil::PsExec,
        (false, false) => EarlyDepthStencil::Normal,
    };
    launch
}
