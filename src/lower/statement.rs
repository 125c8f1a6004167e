//! Statements.

use super::Lowerer;
use crate::builtin::{Bits, Op};
use crate::ssa::{Kind, Value};
use crate::tree::{Case, Expr, Jump, Stmt, StmtKind};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        for (index, statement) in statements.iter().enumerate() {
            if !self.is_reachable() {
                break;
            }
            self.builder.span = statement.span;
            self.leave_out_waiting_lanes();
            self.statement(statement, &statements[index + 1..]);
        }
    }

    fn statement(&mut self, statement: &'a Stmt<'a>, rest: &[Stmt<'a>]) {
        self.work += 1;
        self.builder.exact = self.options.front.exact || self.is_exact(statement);
        match statement.kind {
            StmtKind::Declare(variable, Some(value)) if self.declare_as_factors(variable, value, rest) => {}
            StmtKind::Declare(variable, value) => {
                let value = value.map(|value| self.value(value));
                self.declare(variable, value.as_deref());
            }
            StmtKind::Expr(expr) => _ = self.value(expr),
            StmtKind::Block(body) => self.statements(body),
            StmtKind::If(condition, yes, no) => self.lower_if(condition, yes, no),
            StmtKind::Loop(the_loop) => self.lower_loop(the_loop),
            StmtKind::Switch(selector, cases) => self.switch(selector, cases),
            StmtKind::Jump(jump) => self.jump(jump, Value::TRUE),
            StmtKind::Return(value) => {
                let value = value.map(|value| self.value(value)).unwrap_or_default();
                self.frame.result.clone().zip(value).for_each(|(cell, scalar)| self.cells.set(cell, scalar));
                self.jump_if(Value::TRUE, self.frame.returns);
            }
        }
    }

    fn is_exact(&self, statement: &Stmt<'a>) -> bool {
        match statement.kind {
            _ if self.exactness.is_empty() => false,
            StmtKind::Declare(variable, _) => self.exactness.has_variable(variable),
            StmtKind::If(condition, ..) | StmtKind::Switch(condition, _) => self.exactness.has_condition(condition),
            StmtKind::Return(_) => self.frame.body.is_some_and(|body| self.exactness.has_result(body)),
            _ => false,
        }
    }

    fn jump(&mut self, jump: Jump, condition: Value) {
        match jump {
            Jump::Break => self.jump_if(condition, self.frame.breaks),
            Jump::Continue => self.jump_if(condition, self.frame.continues),
            Jump::Discard | Jump::Demote => {
                self.builder.emit(Kind::Discard, &[condition]);
                // The lane runs on as a helper, and the loop may count on `discard` to end it.
                if let (Jump::Discard, Some(outermost)) = (jump, self.flow.loops.first()) {
                    self.jump_if(condition, outermost.exit);
                }
            }
        }
    }

    fn lower_if(&mut self, condition: &'a Expr<'a>, mut yes: &'a [Stmt<'a>], mut no: &'a [Stmt<'a>]) {
        let mut holds = self.word(condition);
        // An arm that jumps goes first, so that the other can stay open.
        if yes.is_empty() || (Stmt::ends_in_jump(no) && !Stmt::ends_in_jump(yes)) {
            (holds, yes, no) = (self.apply(Op::BNot, [holds]), no, yes);
        }
        match (yes, no) {
            ([], _) => {}
            (&[Stmt { kind: StmtKind::Jump(jump @ (Jump::Break | Jump::Continue)), .. }], _)
            | (&[Stmt { kind: StmtKind::Jump(jump), .. }], []) => {
                self.jump(jump, holds);
                self.statements(no);
            }
            ([Stmt { kind: StmtKind::Return(None), .. }], _) => {
                self.jump_if(holds, self.frame.returns);
                self.statements(no);
            }
            _ => self.flat_if(self.flattens(condition, holds, yes.iter().chain(no)), |this| {
                this.branch(holds, &mut |this, is_first| this.statements(if is_first { yes } else { no }));
            }),
        }
    }

    /// A chain of branches, with one for each run of cases that fall into each other. The default's run is last.
    fn switch(&mut self, selector: &'a Expr<'a>, cases: &'a [Case<'a>]) {
        let (scalar, selector) = (selector.ty.leaf_shape().scalar, self.value(selector)[0]);
        let matches = |this: &mut Self, labels: &mut dyn Iterator<Item = &Bits>| {
            labels.fold(Value::FALSE, |any, &label| {
                let label = this.constant(label, scalar);
                let is_equal = this.compute(scalar, [selector, label], |[selector, label]| selector.eq(label));
                this.apply(Op::BOr, [any, is_equal.low])
            })
        };
        let has_default = |run: &[Case<'_>]| run.iter().any(|case| case.is_default);
        let runs = cases.split_inclusive(|case| Stmt::ends_in_jump(case.body));
        let end = self.begin_target();
        let outer = std::mem::replace(&mut self.frame.breaks, end);
        for run in runs.clone().filter(|run| !has_default(run)).chain(runs.filter(|run| has_default(run))) {
            if !self.is_reachable() {
                break;
            }
            self.leave_out_waiting_lanes();
            let labels = |cases: &'a [Case<'a>]| cases.iter().flat_map(|case| case.values);
            let enters = if has_default(run) { Value::TRUE } else { matches(self, &mut labels(run)) };
            // A case runs unless the selector has chosen a later one, or is bound for a later default.
            let mut conditions = vec![Value::TRUE; run.len()];
            let default = run.iter().position(|case| case.is_default).unwrap_or(run.len());
            let mut any = Value::FALSE;
            for index in 0..default.min(run.len() - 1) {
                let own = matches(self, &mut run[index].values.iter());
                any = self.apply(Op::BOr, [any, own]);
                conditions[index] = any;
            }
            any = Value::FALSE;
            for index in (default..run.len() - 1).rev() {
                let later = matches(self, &mut run[index + 1].values.iter());
                any = self.apply(Op::BOr, [any, later]);
                conditions[index] = self.apply(Op::BNot, [any]);
            }
            self.branch(enters, &mut |this, is_entered| {
                if is_entered {
                    this.fall_through(run, &conditions);
                }
            });
        }
        self.frame.breaks = outer;
        self.end_target(end);
    }

    fn fall_through(&mut self, run: &'a [Case<'a>], conditions: &[Value]) {
        for (case, &runs) in run.iter().zip(conditions) {
            if self.is_reachable() {
                self.leave_out_waiting_lanes();
                self.branch(runs, &mut |this, runs| this.statements(if runs { case.body } else { &[] }));
            }
        }
        if self.is_reachable() {
            self.leave_out_waiting_lanes();
            self.jump_if(Value::TRUE, self.frame.breaks);
        }
    }
}
