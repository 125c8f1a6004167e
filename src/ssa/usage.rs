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
        let mut counts = function.table(0);
        let mut pending = Vec::with_capacity(64);
        fn reach(counts: &mut Table<u32>, pending: &mut Vec<Value>, value: Value) {
            if counts[value] == 0 {
                counts[value] = 1;
                pending.push(value);
            }
        }
        for effect in function.values().filter(|&value| function.kind(value).has_effect()) {
            reach(&mut counts, &mut pending, effect);
        }
        while let Some(value) = pending.pop() {
            for &operand in function.operands(value) {
                reach(&mut counts, &mut pending, operand);
                counts[operand] += 1;
            }
            let mut control = |marker| reach(&mut counts, &mut pending, marker);
            match function.kind(value) {
                kind if kind.floats() => continue,
                Kind::Phi => control(structure.marker_of(value)),
                Kind::If | Kind::Else => control(structure.opened_by(value).end),
                Kind::Loop => structure.breaks(value).chain([structure.opened_by(value).end]).for_each(&mut control),
                _ => {}
            }
            structure.owner(value).into_iter().for_each(control);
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
