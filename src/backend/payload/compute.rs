//! What a compute shader asks of the hardware, whatever its width.

use crate::artifact::{ComputeLaunch, ConstantDelivery, PerThreadData};
use crate::interface::Placed;
use crate::ssa::{Kind, System};

pub(super) fn launch(stage: &Placed, has_thread_index: bool) -> ComputeLaunch {
    let properties = &stage.function.properties;
    let (mut own, mut barrier_enable) = (PerThreadData::default(), false);
    for (_, kind) in stage.kinds() {
        match kind {
            Kind::System(System::LocalId(axis)) => own.local_id_axes = own.local_id_axes.max(axis + 1),
            Kind::System(System::SubgroupId) if has_thread_index => own.thread_index = true,
            Kind::System(System::SubgroupId) => own.local_id_axes = 3,
            Kind::Barrier => barrier_enable = true,
            _ => {}
        }
    }
    ComputeLaunch {
        local_size: properties.local_size,
        shared_local_memory_size: match properties.shared_bytes {
            0 => 0,
            bytes => bytes.next_power_of_two().max(1024),
        },
        barrier_enable,
        constant_delivery: ConstantDelivery::IndirectData,
        per_thread_data: own,
        ..ComputeLaunch::default()
    }
}
