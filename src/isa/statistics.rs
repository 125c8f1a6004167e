//! A kernel's static figures.

use super::timing::Clock;
use super::{Instruction, Opcode, SyncFunction, Target};

/// How many times a loop is taken to run.
const LOOP_TRIPS: u64 = 10;

/// Counts and modelled cycles for one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Instructions, with waits but without trailing padding.
    pub instructions: u32,
    /// The `sync.nop`s among them.
    pub syncs: u32,
    /// The messages among them.
    pub sends: u32,
    /// Loops.
    pub loops: u32,
    /// The sum of [`instruction_cycles`].
    pub cycles: u64,
}

impl Statistics {
    /// Measures a kernel.
    pub fn of(target: Target, kernel: &[Instruction]) -> Self {
        let padding = kernel.iter().rev().take_while(|last| matches!(last.opcode, Opcode::Nop | Opcode::Illegal));
        let kernel = &kernel[..kernel.len() - padding.count()];
        let count = |test: fn(Opcode) -> bool| kernel.iter().filter(|instruction| test(instruction.opcode)).count();
        Self {
            instructions: kernel.len() as u32,
            syncs: count(|opcode| opcode == Opcode::Sync(SyncFunction::Nop)) as u32,
            sends: count(Opcode::is_send) as u32,
            loops: count(|opcode| opcode == Opcode::While) as u32,
            cycles: instruction_cycles(target, kernel).fold(0, u64::saturating_add),
        }
    }
}

/// The cycles that a lone thread spends on each instruction, stalls included, when it runs both
/// sides of every branch and every loop ten times.
pub fn instruction_cycles(target: Target, kernel: &[Instruction]) -> impl Iterator<Item = u64> {
    let mut clock = Clock::new(target);
    kernel.iter().zip(loop_weights(kernel)).map(move |(instruction, weight)| {
        let (before, footprint) = (clock.now(), instruction.footprint(target));
        clock.issue(instruction, &footprint, instruction.cost(target, &footprint));
        (clock.now() - before).saturating_mul(weight)
    })
}

/// How many times each instruction is taken to run.
pub fn loop_weights(kernel: &[Instruction]) -> impl Iterator<Item = u64> {
    let mut loops_starting = vec![0; kernel.len()];
    for (index, instruction) in kernel.iter().enumerate() {
        if let Some(start) = loop_start(index, instruction) {
            loops_starting[start] += 1;
        }
    }
    let mut depth = 0;
    kernel.iter().enumerate().map(move |(index, instruction)| {
        depth += loops_starting[index];
        let weight = LOOP_TRIPS.saturating_pow(depth);
        depth -= u32::from(loop_start(index, instruction).is_some());
        weight
    })
}

fn loop_start(index: usize, instruction: &Instruction) -> Option<usize> {
    let start = instruction.targets()?.jip as usize;
    (instruction.opcode == Opcode::While && start <= index).then_some(start)
}
