//! Branches and jumps, in terms of `If` and `Break` alone.
//!
//! A jump that leaves a loop of the SSA is a `Break`. Any other (`return`, `continue`, or `break` from a `switch` or
//! an unrolled loop) raises a flag of its target, and the lanes that took it *wait*: what follows goes in an arm
//! that stays open until the target is reached. After `if (c) { ...; return; }` that is simply the `else` arm, and no
//! flag is ever read.

use super::cells::{Cell, Changes, Mark};
use super::loops::OpenLoop;
use super::{Lowerer, UNDEFINED, combine_words};
use crate::builtin::{Component, Emitter, Op};
use crate::ssa::Value;

/// The end of a function, a loop, a loop's body or a `switch`. Inner ones are greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target(usize);

/// Where the walk is in the control flow.
#[derive(Default)]
pub(super) struct Flow {
    arms: Vec<Arm>,
    targets: Vec<OpenTarget>,
    /// The loops of the SSA, from the outermost.
    pub loops: Vec<OpenLoop>,
    /// The cell that says whether a lane waits for any target.
    waiting: Option<Cell>,
    /// Every lane has left by a `Break`.
    pub is_deserted: bool,
    /// Both arms of each branch run, and selects choose between their results.
    pub is_flat: bool,
}

impl Flow {
    /// Whether some lanes may be inactive here.
    pub fn may_be_parted(&self) -> bool {
        !self.loops.is_empty() || self.arms.iter().any(|arm| !arm.is_flat)
    }
}

struct OpenTarget {
    /// Whether a lane has jumped to it.
    flag: Cell,
    /// How many arms were open at its start.
    outer_arms: usize,
}

struct Arm {
    condition: Value,
    mark: Mark,
    /// What the first arm did, if this is the second.
    first: Option<Outcome>,
    /// The innermost target that the absent lanes wait for.
    until: Option<Target>,
    is_flat: bool,
}

/// What an arm did.
#[derive(Default)]
struct Outcome {
    changes: Changes,
    is_deserted: bool,
}

impl Lowerer<'_, '_> {
    pub(super) fn begin_target(&mut self) -> Target {
        let lowered = [Component::narrow(Value::FALSE)];
        self.flow.waiting.get_or_insert_with(|| self.cells.add(&lowered).start);
        self.flow.targets.push(OpenTarget { flag: self.cells.add(&lowered).start, outer_arms: self.flow.arms.len() });
        Target(self.flow.targets.len() - 1)
    }

    /// Arrives at the innermost target, where the lanes that jumped to it join in again.
    pub(super) fn end_target(&mut self, target: Target) {
        let OpenTarget { flag, outer_arms } = self.flow.targets[target.0];
        if let Some(first) = self.flow.arms[outer_arms..].iter().position(|arm| arm.until >= Some(target)) {
            self.close_arms(outer_arms + first);
        }
        self.flow.targets.pop();
        if self.cells.get(flag).low != Value::FALSE {
            let raised = self.flow.targets.iter().map(|outer| self.cells.get(outer.flag).low);
            let raised = raised.filter(|&flag| flag != Value::FALSE);
            let waiting = raised.reduce(|any, flag| self.builder.apply(Op::BOr, &[any, flag]));
            self.set_waiting(waiting.unwrap_or(Value::FALSE));
        }
    }

    /// The cell that says whether a lane has jumped to `target`.
    pub(super) fn flag(&self, target: Target) -> Cell {
        self.flow.targets[target.0].flag
    }

    /// Sends the lanes in which `condition` holds to `target`.
    pub(super) fn jump_if(&mut self, condition: Value, target: Target) {
        if matches!(condition, Value::FALSE | Value::UNDEFINED) {
            return;
        }
        let flag = self.flag(target);
        if let Some(innermost) = self.flow.loops.last_mut().filter(|open| open.exit >= target) {
            innermost.note_break(&self.cells, flag);
            self.builder.break_if(condition);
            self.flow.is_deserted |= condition == Value::TRUE;
        } else {
            self.cells.set(flag, Component::narrow(condition));
            self.set_waiting(condition);
        }
    }

    /// Whether any lane may run the next statement.
    pub(super) fn is_reachable(&self) -> bool {
        !self.flow.is_deserted && self.waiting() != Value::TRUE && !self.is_exhausted()
    }

    /// Keeps the lanes that wait out of what follows.
    pub(super) fn leave_out_waiting_lanes(&mut self) {
        let waiting = self.waiting();
        if waiting != Value::FALSE {
            let (runs_on, until) = (self.apply(Op::BNot, [waiting]), self.innermost_awaited());
            self.open_arm(runs_on, until);
            self.set_waiting(Value::FALSE);
            self.flow.targets.iter().for_each(|target| self.cells.set(target.flag, Component::narrow(Value::FALSE)));
        }
    }

    /// Lowers `arm(true)` for the lanes in which `condition` holds, and `arm(false)` for the others.
    pub(super) fn branch(&mut self, condition: Value, arm: &mut dyn FnMut(&mut Self, bool)) {
        if self.flow.is_deserted {
            return;
        } else if matches!(condition, Value::TRUE | Value::FALSE | Value::UNDEFINED) {
            return arm(self, condition == Value::TRUE);
        }
        let depth = self.flow.arms.len();
        self.open_arm(condition, None);
        arm(self, true);
        self.close_arms(depth + 1);
        if self.flow.is_deserted {
            self.close_arms(depth);
            return arm(self, false);
        }
        let until = self.innermost_awaited_by_all();
        let first = self.leave_arm(self.flow.arms[depth].mark);
        let second = &mut self.flow.arms[depth];
        (second.mark, second.first, second.until) = (self.cells.mark(), Some(first), until);
        if !second.is_flat {
            self.builder.begin_else();
        }
        arm(self, false);
        if until.is_none() {
            self.close_arms(depth);
        }
    }

    fn waiting(&self) -> Value {
        self.flow.waiting.map_or(Value::FALSE, |cell| self.cells.get(cell).low)
    }

    fn set_waiting(&mut self, waiting: Value) {
        self.flow.waiting.inspect(|&cell| self.cells.set(cell, Component::narrow(waiting)));
    }

    fn innermost_awaited(&self) -> Option<Target> {
        self.flow.targets.iter().rposition(|target| self.cells.get(target.flag).low != Value::FALSE).map(Target)
    }

    fn innermost_awaited_by_all(&self) -> Option<Target> {
        if self.waiting() == Value::TRUE { self.innermost_awaited() } else { None }
    }

    fn open_arm(&mut self, condition: Value, until: Option<Target>) {
        let is_flat = self.flow.is_flat;
        self.flow.arms.push(Arm { condition, mark: self.cells.mark(), first: None, until, is_flat });
        if !is_flat {
            self.builder.begin_if(condition);
        }
    }

    fn leave_arm(&mut self, mark: Mark) -> Outcome {
        let (changes, is_deserted) = (self.cells.rewind(mark), std::mem::take(&mut self.flow.is_deserted));
        self.work += changes.len();
        Outcome { changes: if is_deserted { Changes::new() } else { changes }, is_deserted }
    }

    /// Closes arms until `depth` are open.
    fn close_arms(&mut self, depth: usize) {
        while self.flow.arms.len() > depth
            && let Some(mut arm) = self.flow.arms.pop()
        {
            let last = self.leave_arm(arm.mark);
            if !arm.is_flat {
                if arm.first.is_none() {
                    self.builder.begin_else();
                }
                self.builder.end_if();
            }
            let outcomes = match arm.first.take() {
                Some(first) => [first, last],
                None => [last, Outcome::default()],
            };
            self.join(&arm, &outcomes);
        }
    }

    /// Gives each cell that an arm changed the value from whichever arm ran.
    fn join(&mut self, arm: &Arm, outcomes: &[Outcome; 2]) {
        self.flow.is_deserted = outcomes.iter().all(|outcome| outcome.is_deserted);
        let mut changes = outcomes.each_ref().map(|outcome| outcome.changes.iter().peekable());
        let mut selects = Vec::new();
        while let Some(cell) = changes.iter_mut().filter_map(|changes| Some(changes.peek()?.0)).min() {
            let incoming = [0, 1].map(|side| match changes[side].next_if(|change| change.0 == cell) {
                Some(&(_, value)) => value,
                None if outcomes[side].is_deserted => UNDEFINED,
                None => self.cells.get(cell),
            });
            if arm.is_flat || self.is_plain_logic(incoming.map(|value| value.low)) {
                selects.push((cell, incoming));
            } else {
                self.cells.set(cell, combine_words(incoming.into_iter(), |words| self.builder.phi(words)));
            }
        }
        // Nothing may come between the phis.
        for (cell, [first, second]) in selects {
            let chosen = self.select(arm.condition, first, second);
            self.cells.set(cell, chosen);
        }
    }

    /// Whether a phi would join a constant boolean and one from before the branch, as those of flags do.
    fn is_plain_logic(&self, incoming: [Value; 2]) -> bool {
        incoming.iter().any(|value| matches!(*value, Value::TRUE | Value::FALSE))
            && incoming.iter().all(|&value| self.builder.is_visible(value))
    }

    pub(super) fn select(&mut self, condition: Value, yes: Component<Value>, no: Component<Value>) -> Component<Value> {
        combine_words([yes, no].into_iter(), |words| self.builder.apply(Op::Select, &[condition, words[0], words[1]]))
    }
}
