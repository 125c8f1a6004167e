//! What a fragment shader asks of the hardware.

use super::{Input, barycentric, writes_memory};
use crate::artifact::{ComputedDepthMode, EarlyDepthStencil, FragmentLaunch, InputCoverage, PositionOffset};
use crate::backend::mir::Simd;
use crate::interface::{Placed, Varyings};
use crate::isa::{GraphicsModel, Target};
use crate::ssa::{DepthLayout, Interpolation, Kind, Output, Sampling, System};

pub(super) fn launch(stage: &Placed, varyings: &Varyings, target: Target) -> FragmentLaunch {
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
                if target.hardware().graphics == GraphicsModel::Xe2 {
                    extra.requires_non_perspective_bary_plane_coefficients |= point.linear;
                    extra.requires_perspective_bary_plane_coefficients |= !point.linear;
                    extra.requires_source_depth_and_or_w_plane_coefficients |= !point.linear;
                    extra.requires_subpixel_sample_offsets |= point.at_sample;
                    wm.barycentric_interpolation_mode |=
                        barycentric(Interpolation { linear: point.linear, sampling: Sampling::Pixel }).bit();
                } else {
                    extra.pulls_bary = true;
                }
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

/// The first register of an input for the first or the second 16 lanes, or else the first after the fixed payload.
pub(super) fn register(launch: &FragmentLaunch, simd: Simd, is_xe2: bool, wanted: Option<(Input, u8)>) -> u32 {
    let (vector, extra) = (u32::from(simd.lanes().min(16) / simd.register_lanes()), launch.ps_extra);
    let (modes, has_positions) =
        (launch.wm.barycentric_interpolation_mode, launch.ps.position_xy_offset_select.is_some());
    let halves = simd.lanes().div_ceil(16);
    let mut next = u32::from(halves) + u32::from(!is_xe2);
    for piece in 0..halves {
        if let Some((Input::Weights(kind), _)) = wanted.filter(|&(_, wanted)| wanted == piece) {
            return next + 2 * vector * (modes & (kind.bit() - 1)).count_ones();
        }
        next += 2 * vector * modes.count_ones();
        let mut rest = [
            (Input::SourceDepth, vector * u32::from(extra.uses_source_depth)),
            (Input::SourceW, vector * u32::from(extra.uses_source_w)),
            (Input::SamplePositions, u32::from(has_positions && !(is_xe2 && piece > 0))),
            (Input::Coverage, vector * u32::from(extra.input_coverage_mask_state.is_some())),
            (Input::SampleOffsets, u32::from(extra.requires_subpixel_sample_offsets && piece == 0)),
        ];
        if is_xe2 {
            rest.swap(2, 3);
        }
        for (input, registers) in rest {
            if wanted == Some((input, piece)) {
                return next;
            }
            next += registers;
        }
    }
    let planes = [
        (false, extra.requires_perspective_bary_plane_coefficients),
        (true, extra.requires_non_perspective_bary_plane_coefficients),
    ];
    let earlier = planes.into_iter().take_while(|&(linear, _)| wanted != Some((Input::WeightPlanes { linear }, 0)));
    next + earlier.filter(|&(_, is_there)| is_there).count() as u32
}
