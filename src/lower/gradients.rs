//! Keeps the pixels of a quad together around a gradient where that is cheap, and notes where it is not.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::Lowerer;
use crate::builtin::Intrinsic;
use crate::source::Span;
use crate::ssa::{Rank, Value};
use crate::tree::discontinuity::Discontinuities;
use crate::tree::{Effects, Expr, ExprKind, Stmt, StmtKind};
use crate::{Optimization, Stage};

/// The most statements and expressions in the arms of a branch that is looked into.
const MOST_NODES: usize = 96;

#[derive(Default)]
pub(super) struct Gradients {
    /// A shader with no gradient in control flow never pays for it.
    analysis: OnceCell<Discontinuities>,
    /// The gradients that are taken under a branch or in a loop of the SSA.
    exposed: FxHashSet<Span>,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn discontinuities(&self) -> &Discontinuities {
        self.gradients
            .analysis
            .get_or_init(|| Discontinuities::of(self.context.arena, self.unit, self.context.variable_count()))
    }

    pub(super) fn note_gradient(&mut self, span: Span) {
        if self.unit.stage == Stage::Fragment && self.flow.may_be_parted() {
            self.gradients.exposed.insert(span);
        }
    }

    pub(super) fn warn_of_gradients(&mut self) {
        let Gradients { analysis, exposed } = std::mem::take(&mut self.gradients);
        if self.context.diagnostics.wants_warnings() && (analysis.get().is_some() || !exposed.is_empty()) {
            let (arena, variables) = (self.context.arena, self.context.variable_count());
            let analysis = analysis.into_inner().unwrap_or_else(|| Discontinuities::of(arena, self.unit, variables));
            analysis.warn(&mut self.context.diagnostics, |gradient| !exposed.contains(&gradient));
        }
    }

    /// Whether to run both arms of a branch on `condition`, whose value is `holds`.
    pub(super) fn flattens(
        &self,
        condition: &Expr<'a>,
        holds: Value,
        arms: impl Iterator<Item = &'a Stmt<'a>> + Clone,
    ) -> bool {
        let may_vary = self.builder.function()[holds].rank == Rank::Varying;
        if !(self.unit.stage == Stage::Fragment && self.options.enables(Optimization::GradientFlattening) && may_vary) {
            return false;
        }
        let mut survey = Survey { budget: MOST_NODES, may_take_gradient: false };
        arms.clone().all(|arm| survey.statement(arm)) && survey.may_take_gradient && {
            let effects = Effects::of(self.context.arena, self.unit, arms, &[]);
            effects.is_worth_flattening() && self.has_only_cells(&effects) && self.discontinuities().varies(condition)
        }
    }

    /// Whether all that some code assigns can be taken back by selects.
    pub(super) fn has_only_cells(&self, effects: &Effects<'a>) -> bool {
        effects.assigned.iter().all(|variable| self.cells_of(variable).is_some())
    }

    /// Lowers some code with each branch flattened, if `is_flat`.
    pub(super) fn flat_if(&mut self, is_flat: bool, lower: impl FnOnce(&mut Self)) {
        let was_flat = self.flow.is_flat;
        self.flow.is_flat |= is_flat;
        lower(self);
        self.flow.is_flat = was_flat;
    }
}

/// A quick look at the arms of a branch. Each method says whether they are still small, and free of jumps.
struct Survey {
    budget: usize,
    may_take_gradient: bool,
}

impl Survey {
    fn statement(&mut self, statement: &Stmt<'_>) -> bool {
        !matches!(statement.kind, StmtKind::Jump(_) | StmtKind::Return(_) | StmtKind::Loop(_))
            && self.spend()
            && statement.expr().is_none_or(|expr| self.expr(expr))
            && statement.children().all(|child| self.statement(child))
    }

    fn expr(&mut self, expr: &Expr<'_>) -> bool {
        if let ExprKind::Call(signature, _) = expr.kind {
            self.may_take_gradient |= signature.intrinsic.is_none_or(Intrinsic::takes_gradient);
        }
        self.spend() && expr.operands().all(|operand| self.expr(operand))
    }

    fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0
    }
}
