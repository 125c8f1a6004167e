//! Which unit limits a kernel once enough threads run to hide every latency.

use serde::Serialize;

use crate::Target;
use crate::isa::message::Message;
use crate::isa::{self, Instruction, Opcode};

/// Sixteen execution units share a sampler that filters eight texels a cycle.
const SAMPLER_CYCLES_PER_LANE: u32 = 2;
/// They also share a data port that moves 64 bytes a cycle.
const MEMORY_BYTES_PER_CYCLE: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(in crate::cli) enum Bound {
    #[default]
    Alu,
    Math,
    Sampler,
    Memory,
}

impl Bound {
    /// The unit that one thread keeps busy for longest.
    pub fn of(target: Target, instructions: &[Instruction]) -> Self {
        let mut busy = [0u64; 4];
        for (instruction, weight) in instructions.iter().zip(isa::loop_weights(instructions)) {
            let (unit, cycles) = occupancy(target, instruction);
            busy[unit as usize] = busy[unit as usize].saturating_add(weight.saturating_mul(cycles.into()));
        }
        let units = <Self as strum::VariantArray>::VARIANTS.iter().rev();
        units.copied().max_by_key(|&unit| busy[unit as usize]).unwrap_or_default()
    }
}

fn occupancy(target: Target, instruction: &Instruction) -> (Bound, u32) {
    let issue = || instruction.cost(target, &instruction.footprint(target)).issue;
    match (instruction.message(target), instruction.lengths()) {
        (Some(Message::Sampler(message)), _) => (Bound::Sampler, u32::from(message.lanes) * SAMPLER_CYCLES_PER_LANE),
        (Some(Message::Data(_) | Message::Lsc(_)), Some(lengths)) => {
            let registers = u32::from(lengths.result.max(lengths.second_payload).max(1));
            (Bound::Memory, registers * target.grf_bytes() / MEMORY_BYTES_PER_CYCLE)
        }
        _ if matches!(instruction.opcode, Opcode::Math(_)) => (Bound::Math, issue()),
        _ => (Bound::Alu, issue()),
    }
}
