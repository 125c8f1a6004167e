//! A cycle model of one thread. Its figures come from compilers' heuristics, not from measurement.

use super::message::{Message, Surface};
use super::{ArchSet, Footprint, Instruction, Opcode, Place, Region, SharedFunction, Target};

/// A target's costs, in cycles.
#[derive(Debug)]
pub struct Timing {
    /// Issuing an ordinary instruction, for each register of its widest operand.
    pub alu_issue: u32,
    /// Issuing `math`, for each register.
    pub math_issue: u32,
    /// Issuing a branch.
    pub branch_issue: u32,
    /// Issuing a send, to which each payload register adds one.
    pub send_issue: u32,
    /// From issue until a general register can be read.
    pub alu_latency: u32,
    /// From issue until an accumulator can be read.
    pub accumulator_latency: u32,
    /// From issue until a flag or address register can be read.
    pub flag_latency: u32,
    /// From issue until the result of `math` can be read.
    pub math_latency: u32,
    /// From issue until an out-of-order instruction's sources may be overwritten.
    pub source_read_latency: u32,
    /// The sampler's answer.
    pub sampler_latency: u32,
    /// Shared local memory's answer.
    pub shared_memory_latency: u32,
    /// Any other unit's answer.
    pub memory_latency: u32,
    /// Delivering each register of an answer.
    pub result_register_latency: u32,
}

impl Timing {
    pub(super) const XE: Self = Self {
        alu_issue: 2,
        math_issue: 4,
        branch_issue: 8,
        send_issue: 2,
        alu_latency: 10,
        accumulator_latency: 6,
        flag_latency: 14,
        math_latency: 18,
        source_read_latency: 8,
        sampler_latency: 300,
        shared_memory_latency: 40,
        memory_latency: 150,
        result_register_latency: 2,
    };
}

/// What an instruction costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// Cycles for which it holds the issue port.
    pub issue: u32,
    /// Further cycles until its result can be read.
    pub latency: u32,
}

impl Instruction {
    /// What the instruction costs, given its footprint.
    pub fn cost(&self, target: Target, footprint: &Footprint) -> Cost {
        let timing = &target.hardware().timing;
        if let Some(send) = self.send_fields() {
            let lengths = send.descriptor.lengths();
            let answer = match (send.descriptor.unit, self.message()) {
                (SharedFunction::Sampler, _) => timing.sampler_latency,
                (_, Some(Message::Data(data))) if data.surface == Surface::SHARED => timing.shared_memory_latency,
                _ => timing.memory_latency,
            };
            return Cost {
                issue: timing.send_issue + u32::from(lengths.payload + lengths.second_payload),
                latency: answer + timing.result_register_latency * u32::from(lengths.result),
            };
        }
        match self.opcode {
            Opcode::Math(_) => Cost { issue: timing.math_issue * self.passes(target), latency: timing.math_latency },
            opcode if opcode.is_branch() => Cost { issue: timing.branch_issue, latency: 0 },
            opcode if !opcode.is_arithmetic() => Cost { issue: 1, latency: 0 },
            _ => {
                let latency = if footprint.arch_writes.intersects(ArchSet::FLAGS | ArchSet::ADDRESS) {
                    timing.flag_latency
                } else if self.dst.is_accumulator() {
                    timing.accumulator_latency
                } else {
                    timing.alu_latency
                };
                Cost { issue: timing.alu_issue * self.passes(target), latency }
            }
        }
    }

    /// How many times an arithmetic instruction goes down its pipe.
    fn passes(&self, target: Target) -> u32 {
        let first = self.src[0];
        if matches!(first.place, Place::Indirect { .. }) && first.region.vertical == Region::ROW_ADDRESSES {
            return self.exec_size.into();
        }
        let widest = self.execution_bytes().max(self.dst.ty.bytes());
        (u32::from(self.exec_size) * widest).div_ceil(target.grf_bytes())
    }
}
