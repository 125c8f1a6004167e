//! Checks a kernel against the rules that the hardware assumes and does not enforce.

mod control;
mod hazards;
mod operations;
mod regions;
mod rule;
mod sends;
#[cfg(test)]
mod tests;

pub use hazards::InFlight;
pub use rule::Rule;
pub use sends::with_inferred_descriptors;
use thiserror::Error;

use super::{Instruction, Opcode, Target};

/// An instruction that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("{rule} [{}]", rule.name())]
pub struct Violation {
    /// The instruction's place in its kernel.
    pub index: usize,
    /// The rule.
    pub rule: Rule,
}

/// What checking a kernel finds out.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// The rules that it breaks, in the order of its instructions.
    pub violations: Vec<Violation>,
    /// For each instruction, the registers that may still be in use after its waits, as seen from even and
    /// from odd multiples of 32 bytes. Operands reached through `a0` can only be checked against these as the kernel runs.
    pub in_flight: Vec<[InFlight; 2]>,
}

/// The rules that a kernel breaks, in the order of its instructions.
pub fn validate(target: Target, kernel: &[Instruction]) -> Vec<Violation> {
    analyze(target, kernel).violations
}

/// Checks a kernel, and keeps what a simulator needs to finish the job.
pub fn analyze(target: Target, kernel: &[Instruction]) -> Analysis {
    let length = kernel.len();
    let padding = kernel.iter().rev().take_while(|last| matches!(last.opcode, Opcode::Nop | Opcode::Illegal)).count();
    let kernel = with_inferred_descriptors(target, &kernel[..length - padding]);
    let mut violations = Vec::new();
    let mut well_formed = true;
    for (index, instruction) in kernel.iter().enumerate() {
        let mut report = Report { index, violations: &mut violations };
        if let Err(field) = instruction.encoded_size(target) {
            well_formed = report.require(false, Rule::Unencodable(field));
        } else if instruction.opcode.is_arithmetic() {
            regions::check(target, instruction, &mut report);
            operations::check(target, instruction, &mut report);
        } else if instruction.opcode.is_send() {
            sends::check(target, instruction, &mut report);
        }
    }
    let mut in_flight = Vec::new();
    if well_formed {
        control::check(target, &kernel, &mut violations);
        in_flight = hazards::check(target, &kernel, &mut violations);
    }
    in_flight.resize(length, Default::default());
    violations.sort_by_key(|violation| violation.index);
    violations.dedup();
    Analysis { violations, in_flight }
}

/// Collects the violations of one instruction.
struct Report<'a> {
    index: usize,
    violations: &'a mut Vec<Violation>,
}

impl Report<'_> {
    /// Reports a rule unless it is `kept`, which is passed back.
    fn require(&mut self, kept: bool, rule: Rule) -> bool {
        if !kept {
            self.violations.push(Violation { index: self.index, rule });
        }
        kept
    }

    fn forbid(&mut self, broken: bool, rule: Rule) {
        self.require(!broken, rule);
    }
}
