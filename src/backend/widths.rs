//! The SIMD widths that the hardware and the options allow a stage.

use super::Spills;
use super::mir::Simd;
use super::payload::Payload;
use crate::interface::{Placed, Refusal};
use crate::ssa::{Kind, Memory};
use crate::{Options, Stage};

/// The widths at which a stage may run.
#[derive(Clone, Copy)]
pub struct Widths {
    /// The narrowest, and so the one that spills if any must.
    pub least: Simd,
    /// The one to try first.
    pub preferred: Simd,
    /// Whether there is to be a second kernel at SIMD32, which a fragment shader cannot have alone.
    pub second_32: Option<Spills>,
}

impl Widths {
    pub fn of(stage: &Placed, payload: &Payload, options: &Options) -> Result<Self, Refusal> {
        let (target, hardware) = (options.target, options.target.hardware());
        let [narrowest, x16, x32] = [8, 16, 32].map(|lanes| Simd::new(lanes, target));
        let asked = options.simd.map(|lanes| Simd::new(lanes, target));
        let must_be_narrow = stage.function.stage < Stage::Fragment
            || payload.fragment().is_some_and(|launch| launch.dual_source_blend)
            || (!hardware.load_store_cache
                && stage.kinds().any(|(_, kind)| matches!(kind, Kind::Atomic(Memory::Global, _))));
        // With 16 samples, SIMD32 cannot shade by sample.
        let most = if must_be_narrow {
            narrowest
        } else if payload.is_per_sample() {
            x16
        } else {
            x32
        };
        let is_compute = stage.function.stage == Stage::Compute;
        let invocations = if is_compute { stage.function.properties.local_size.iter().product() } else { 1 };
        let threads = hardware.max_group_threads;
        let Some(least) =
            Simd::all(target).find(|&simd| simd <= most && u32::from(simd.lanes()) * threads >= invocations)
        else {
            return Err(Refusal::new(format!(
                "this shader's work group can have at most {} invocations",
                u32::from(most.lanes()) * threads
            )));
        };
        let usual = if is_compute && invocations <= 8 { narrowest } else { x16 };
        let preferred = asked.unwrap_or(usual).clamp(least, most);
        if preferred == x32 && !is_compute {
            return Ok(Self { least, preferred: usual, second_32: Some(Spills::Allowed) });
        }
        let offers_32 = asked.is_none() && !is_compute && most == x32 && !options.force_spilling;
        let least = if asked.is_some() { preferred } else { least };
        Ok(Self { least, preferred, second_32: offers_32.then_some(Spills::Forbidden) })
    }
}
