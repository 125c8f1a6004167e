//! Copies control flow, less the arms that are never taken and the branches that are not worth taking.

use smallvec::SmallVec;

use super::Sweep;
use crate::builtin::{Emitter, Op};
use crate::ssa::{Kind, Value};

/// What has become of an open `If` or `Loop`.
enum Open {
    /// It lies in unreachable code.
    Skipped,
    /// The `If` is still a branch.
    Branch { first_arm_ends: bool },
    /// The first arm always breaks, so the branch was closed and the second arm follows it.
    Guard,
    /// Only this arm is ever taken.
    Decided { first_arm: bool, ends: bool },
    /// Both arms run, and selects choose between their results.
    Flattened { condition: Value, outer_guard: Value },
    /// The `Loop` is still a loop, with these of its old breaks, by their numbers.
    Loop { breaks: SmallVec<usize, 4> },
    /// The loop's body ends in its only break, so it runs once.
    Once,
}

/// Where a sweep is in the control flow.
#[derive(Default)]
pub(super) struct State {
    open: Vec<Open>,
    /// The condition under which the flattened arms around this point would have run.
    guard: Option<Value>,
    unreachable: bool,
    /// Whether any construct has been removed or replaced.
    pub reshaped: bool,
}

impl State {
    pub fn is_reachable(&self) -> bool {
        !self.unreachable
    }

    pub fn guard(&self) -> Value {
        self.guard.unwrap_or(Value::TRUE)
    }
}

impl Sweep<'_> {
    pub(super) fn copy_control(&mut self, marker: Value) {
        let kind = self.old.kind(marker);
        let open = match kind {
            Kind::If | Kind::Loop if self.control.unreachable => Open::Skipped,
            Kind::If => self.begin_if(marker),
            Kind::Loop => self.begin_loop(marker),
            Kind::Break => return self.copy_break(marker),
            _ => match (kind, self.control.open.pop().expect("markers come in pairs")) {
                (Kind::Else, open) => self.begin_else(open),
                (_, Open::Skipped) => return,
                (Kind::EndIf, open) => return self.end_if(marker, &open),
                (_, open) => return self.end_loop(marker, &open),
            },
        };
        self.control.open.push(open);
    }

    /// What an operand has become, or undefined if the code that made it is unreachable.
    fn operand(&self, user: Value, place: usize) -> Value {
        self.new[self.old.operands(user)[place]].unwrap_or(Value::UNDEFINED)
    }

    fn live_phis(&self, marker: Value) -> SmallVec<Value, 8> {
        self.old.phis(marker).filter(|&phi| self.layout.usage.is_live(phi)).collect()
    }

    fn begin_if(&mut self, marker: Value) -> Open {
        let condition = self.operand(marker, 0);
        if matches!(condition, Value::TRUE | Value::FALSE | Value::UNDEFINED) {
            (self.control.reshaped, self.control.unreachable) = (true, condition != Value::TRUE);
            return Open::Decided { first_arm: condition == Value::TRUE, ends: false };
        }
        if self.flattened.binary_search(&marker).is_ok() {
            let outer_guard = self.control.guard();
            self.control.guard = Some(self.builder.apply(Op::BAnd, &[outer_guard, condition]));
            self.control.reshaped = true;
            return Open::Flattened { condition, outer_guard };
        }
        self.builder.begin_if(condition);
        Open::Branch { first_arm_ends: false }
    }

    fn begin_else(&mut self, open: Open) -> Open {
        let ends = self.control.is_reachable();
        match open {
            Open::Branch { .. } => {
                self.builder.begin_else();
                self.control.unreachable = false;
                if ends {
                    return Open::Branch { first_arm_ends: true };
                }
                self.builder.end_if();
                Open::Guard
            }
            Open::Decided { first_arm, .. } => {
                self.control.unreachable = first_arm;
                Open::Decided { first_arm, ends }
            }
            Open::Flattened { condition, outer_guard } => {
                let otherwise = self.builder.apply(Op::BNot, &[condition]);
                self.control.guard = Some(self.builder.apply(Op::BAnd, &[outer_guard, otherwise]));
                open
            }
            _ => open,
        }
    }

    fn end_if(&mut self, marker: Value, open: &Open) {
        match *open {
            Open::Branch { .. } => self.builder.end_if(),
            Open::Flattened { outer_guard, .. } => self.control.guard = Some(outer_guard),
            _ => {}
        }
        let second_arm_ends = self.control.is_reachable();
        for phi in self.live_phis(marker) {
            let (first, second) = (self.operand(phi, 0), self.operand(phi, 1));
            self.new[phi] = Some(match *open {
                Open::Branch { .. } => {
                    self.builder.phi(&[first, if second_arm_ends { second } else { Value::UNDEFINED }])
                }
                Open::Flattened { condition, .. } => self.builder.apply(Op::Select, &[condition, first, second]),
                Open::Decided { first_arm: true, .. } => first,
                _ => second,
            });
        }
        match *open {
            Open::Branch { first_arm_ends } => self.control.unreachable &= !first_arm_ends,
            Open::Decided { first_arm: true, ends } => self.control.unreachable = !ends,
            _ => {}
        }
    }

    fn begin_loop(&mut self, marker: Value) -> Open {
        let (structure, phis) = (&self.layout.structure, self.live_phis(marker));
        let breaks: SmallVec<Value, 2> = structure.breaks(marker).take(2).collect();
        let runs_once = matches!(breaks[..], [only]
            if self.old.operands(only) == [Value::TRUE] && structure.owner(only) == Some(marker));
        if runs_once {
            phis.into_iter().for_each(|phi| self.new[phi] = Some(self.operand(phi, 0)));
            self.control.reshaped = true;
            return Open::Once;
        }
        self.builder.begin_loop();
        for phi in phis {
            let (entry, back_edge) = (self.operand(phi, 0), self.old.operands(phi)[1]);
            if back_edge == phi || back_edge == self.old.operands(phi)[0] {
                self.new[phi] = Some(entry);
                continue;
            }
            let entry = if entry == Value::UNDEFINED && self.old[phi].is_bool { Value::FALSE } else { entry };
            let new = self.builder.loop_phi(entry);
            self.builder.facts.ranges.assume(new, self.facts.ranges.get(self.old, phi));
            self.builder.facts.classes.assume(new, self.facts.classes.get(self.old, phi));
            self.new[phi] = Some(new);
        }
        Open::Loop { breaks: SmallVec::new() }
    }

    fn copy_break(&mut self, marker: Value) {
        if self.control.unreachable {
            return;
        }
        let condition = self.builder.apply(Op::BAnd, &[self.control.guard(), self.operand(marker, 0)]);
        let structure = &self.layout.structure;
        let innermost = self.control.open.iter_mut().rev().find(|open| matches!(open, Open::Loop { .. } | Open::Once));
        if let (Some(Open::Loop { breaks }), false) = (innermost, condition == Value::FALSE) {
            breaks.push(structure.break_number(marker));
            self.builder.break_if(condition);
        }
        self.control.unreachable = condition == Value::TRUE;
    }

    fn end_loop(&mut self, marker: Value, open: &Open) {
        let Open::Loop { breaks } = open else {
            self.live_phis(marker).into_iter().for_each(|phi| self.new[phi] = Some(self.operand(phi, 0)));
            self.control.unreachable = false;
            return;
        };
        let start = self.layout.structure.owner(marker).expect("a loop's end lies in the loop");
        for phi in self.live_phis(start) {
            let (new, next) = (self.new[phi].unwrap_or(Value::UNDEFINED), self.operand(phi, 1));
            let is_carried = new != self.operand(phi, 0) && matches!(self.builder.function().kind(new), Kind::Phi);
            if is_carried && self.control.is_reachable() && next != Value::UNDEFINED {
                self.builder.set_back_edge(new, next);
            }
        }
        self.control.reshaped |= self.control.unreachable && breaks.len() == 1;
        self.control.unreachable = false;
        self.builder.end_loop();
        for phi in self.live_phis(marker) {
            let incoming: SmallVec<Value, 4> = breaks.iter().map(|&number| self.operand(phi, number)).collect();
            self.new[phi] = Some(self.builder.phi(&incoming));
        }
    }
}
