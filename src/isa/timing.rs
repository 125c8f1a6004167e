//! A cycle model of one thread. Its figures come from compilers' heuristics, not from measurement.

use super::message::{Message, Surface};
use super::{ArchSet, Footprint, Format, Instruction, Opcode, Pipe, Place, Region, SharedFunction, Target, set_bits};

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
    /// Neighbouring registers that share one of the two banks.
    pub bank_registers: u16,
    /// The distance between runs of registers that share a bank and a bundle.
    pub bundle_period: u16,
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
        bank_registers: 1,
        bundle_period: 16,
    };
    pub(super) const XE_HPG: Self = Self { bank_registers: 2, bundle_period: 64, ..Self::XE };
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
            let answer = match (send.descriptor.unit, self.message(target)) {
                (SharedFunction::Sampler, _) => timing.sampler_latency,
                (_, Some(Message::Data(data))) if data.surface == Surface::SHARED => timing.shared_memory_latency,
                (SharedFunction::Shared, _) => timing.shared_memory_latency,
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

/// The time of one thread that has its execution unit to itself.
///
/// Like the hardware, it waits for what the annotations name and for the architecture registers,
/// and for nothing else.
#[derive(Clone, Debug)]
pub struct Clock {
    target: Target,
    now: u64,
    /// When each of a pipe's latest instructions finishes, as a ring.
    finishes: [[u64; 8]; Pipe::CAPACITY],
    issued: [usize; Pipe::CAPACITY],
    sources_read: [u64; 32],
    completed: [u64; 32],
    arch_ready: [u64; ArchSet::CAPACITY],
}

impl Clock {
    /// The clock of a thread that has just started.
    pub const fn new(target: Target) -> Self {
        let (tokens, arch_ready) = ([0; 32], [0; ArchSet::CAPACITY]);
        let (finishes, issued) = ([[0; 8]; Pipe::CAPACITY], [0; Pipe::CAPACITY]);
        Self { target, now: 0, finishes, issued, sources_read: tokens, completed: tokens, arch_ready }
    }

    /// Cycles so far.
    pub const fn now(&self) -> u64 {
        self.now
    }

    /// Moves on to the end of an instruction's issue.
    pub fn issue(&mut self, instruction: &Instruction, footprint: &Footprint, cost: Cost) {
        let waits = instruction.token_waits();
        let (pipes, distance) = instruction.awaited_pipes(self.target);
        let start = (pipes.map(|pipe| self.finishes[pipe][self.issued[pipe].wrapping_sub(distance.into()) % 8]))
            .chain(set_bits(waits.sources).map(|id| self.sources_read[id]))
            .chain(set_bits(waits.destinations).map(|id| self.completed[id]))
            .chain(footprint.arch_reads.indices().map(|index| self.arch_ready[index]))
            .fold(self.now, u64::max);
        self.now = start + u64::from(cost.issue + bank_conflict_cycles(self.target, instruction, footprint));

        let finish = self.now + u64::from(cost.latency);
        footprint.arch_writes.indices().for_each(|index| self.arch_ready[index] = finish);
        if let Some(id) = instruction.token_set() {
            let read = self.now + u64::from(self.target.hardware().timing.source_read_latency);
            self.sources_read[usize::from(id) % 32] = read;
            self.completed[usize::from(id) % 32] = if footprint.writes.is_empty() { read } else { finish };
        }
        if let Some(pipe) = instruction.pipe(self.target).map(Pipe::index) {
            self.finishes[pipe][self.issued[pipe] % 8] = finish;
            self.issued[pipe] += 1;
        }
    }
}

/// A three-source instruction takes a cycle more for each register if its sources are all in one
/// of the two banks, or if two of them are in one bundle of a bank.
fn bank_conflict_cycles(target: Target, instruction: &Instruction, footprint: &Footprint) -> u32 {
    if instruction.opcode.format() != Format::Ternary || footprint.reads.iter().any(|range| range.is_empty()) {
        return 0;
    }
    let [a, b, c] = footprint.reads.map(|range| range.start);
    let Timing { bank_registers, bundle_period, .. } = target.hardware().timing;
    let share = |period: u16, x: u16, y: u16| x != y && x % period / bank_registers == y % period / bank_registers;
    let pairs = [(a, b), (b, c), (a, c)];
    let conflict = pairs.iter().all(|&(x, y)| share(2 * bank_registers, x, y))
        || pairs.iter().any(|&(x, y)| share(bundle_period, x, y));
    if conflict { footprint.writes.indices().len() as u32 } else { 0 }
}
