//! What a compute shader asks of the hardware, whatever its width.

use crate::Options;
use crate::artifact::{ComputeLaunch, ConstantDelivery, PerThreadData};
use crate::interface::Placed;
use crate::isa::ThreadModel;
use crate::ssa::{Kind, System};

pub(super) fn launch(stage: &Placed, options: &Options) -> ComputeLaunch {
    let has_walker = options.target.hardware().threads != ThreadModel::Spawner;
    let properties = &stage.function.properties;
    // The walker counts only in powers of two.
    let gets_ids = !has_walker || properties.local_size[..2].iter().all(|side| side.is_power_of_two());
    let (mut own, mut barrier_enable) = (PerThreadData::default(), false);
    for (_, kind) in stage.kinds() {
        match kind {
            Kind::System(System::LocalId(axis)) if gets_ids => own.local_id_axes = own.local_id_axes.max(axis + 1),
            Kind::System(System::SubgroupId) if has_walker => {}
            Kind::System(System::SubgroupId) if !options.compute_runtime => own.thread_index = true,
            Kind::System(System::SubgroupId) => own.local_id_axes = 3,
            Kind::Barrier => barrier_enable = true,
            _ => {}
        }
    }
    // Intel's runtime always gives a thread one register of its own, which comes before the cross-thread data.
    if !has_walker && own == PerThreadData::default() {
        own.local_id_axes = 1;
    }
    ComputeLaunch {
        local_size: properties.local_size,
        shared_local_memory_size: match properties.shared_bytes {
            0 => 0,
            bytes => bytes.next_power_of_two().max(1024),
        },
        barrier_enable,
        constant_delivery: if has_walker { ConstantDelivery::Inline } else { ConstantDelivery::IndirectData },
        per_thread_data: own,
        ..ComputeLaunch::default()
    }
}
