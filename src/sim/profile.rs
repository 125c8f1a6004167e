//! What threads cost as they run, by the cycle model of [`isa::timing`](crate::isa::timing).

use std::ops::AddAssign;

use crate::Stage;

/// Sums over some threads. Each is timed as if it had its execution unit to itself, and never waited at a barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The lanes that had an invocation.
    pub invocations: u64,
    /// Instructions executed.
    pub instructions: u64,
    /// Cycles spent issuing them.
    pub issue_cycles: u64,
    /// Those, the stalls for the scoreboard, and bank conflicts.
    pub cycles: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.invocations += other.invocations;
        self.instructions += other.instructions;
        self.issue_cycles += other.issue_cycles;
        self.cycles += other.cycles;
    }
}

/// The totals of each kernel that ran, by stage and width. Empty unless [`Config::timed`](super::Config::timed).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(pub std::collections::BTreeMap<(Stage, u8), Totals>);

impl Profile {
    pub(super) fn add(&mut self, stage: Stage, simd: u8, totals: Totals) {
        if totals != Totals::default() {
            *self.0.entry((stage, simd)).or_default() += totals;
        }
    }
}

impl AddAssign for Profile {
    fn add_assign(&mut self, other: Self) {
        other.0.into_iter().for_each(|((stage, simd), totals)| self.add(stage, simd, totals));
    }
}
