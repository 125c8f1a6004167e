//! Which instructions matter, and how often their values are used.
//!
//! An instruction is live if it has an effect, or if a live one needs its value or stands under its control.
//! A loop that computes nothing live is dead even if it never ends.

use super::{Function, Kind, Structure, Table, Value};

/// Liveness and use counts.
pub struct Usage {
    /// Zero for a dead instruction, and otherwise one more than its uses.
    counts: Table<u32>,
}

impl Usage {
    /// Finds what is live in `function`.
    pub fn of(function: &Function, structure: &Structure) -> Self {
        let (mut counts, mut passed) = (function.table(0), Vec::new());
        // One backward sweep meets most values after their users. Only the others need a list.
        for position in function.values().rev() {
            counts[position] += u32::from(counts[position] == 0 && function.kind(position).has_effect());
            let mut next = (counts[position] != 0).then_some(position);
            while let Some(value) = next {
                let mut reach = |needed: Value, uses: u32| {
                    if counts[needed] == 0 && needed > position {
                        passed.push(needed);
                    }
                    counts[needed] = counts[needed].max(1) + uses;
                };
                function.operands(value).iter().for_each(|&operand| reach(operand, 1));
                let (kind, mut control) = (function.kind(value), |marker| reach(marker, 0));
                if !kind.floats() {
                    match kind {
                        Kind::Phi => control(structure.marker_of(value)),
                        Kind::If | Kind::Else => control(structure.opened_by(value).end),
                        Kind::Loop => {
                            structure.breaks(value).chain([structure.opened_by(value).end]).for_each(&mut control)
                        }
                        _ => {}
                    }
                    structure.owner(value).into_iter().for_each(control);
                }
                next = passed.pop();
            }
        }
        Self { counts }
    }

    /// Whether an instruction matters.
    pub fn is_live(&self, value: Value) -> bool {
        self.counts[value] != 0
    }

    /// How many operands of live instructions name `value`.
    pub fn uses(&self, value: Value) -> u32 {
        self.counts[value].saturating_sub(1)
    }
}
