//! Discontinuity analysis: where neighbouring pixels may take different paths, and which gradients that spoils.
//!
//! A value *varies* if it comes from an interpolated input, or was assigned under a condition that varies. The walk
//! follows calls as inlining would, and goes round each loop until nothing new varies. `discard` spoils no gradient,
//! since the pixel runs on as a helper, but it does make a loop discontinuous: the helper leaves the loop.

use bumpalo::Bump;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Expr, ExprKind, Flags, Jump, Loop, Stmt, StmtKind, Storage, Unit, Variable};
use crate::Stage;
use crate::builtin::Intrinsic;
use crate::builtin::variable::Special;
use crate::source::{Diagnostics, Span};

/// How many nodes the walk visits before it gives up, so that deep inlining cannot make it slow.
const BUDGET: usize = 1 << 18;

/// A gradient that is taken where some of a quad's pixels may be inactive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub gradient: Span,
    /// The varying condition or the jump that parts the pixels.
    pub cause: Span,
}

/// The results for one fragment shader.
#[derive(Debug, Default)]
pub struct Discontinuities {
    pub hazards: Vec<Hazard>,
    /// By address: the loops that can run a different number of times for neighbouring pixels, and why.
    loops: FxHashMap<usize, Span>,
    /// By address: the conditions that can differ between neighbouring pixels.
    conditions: FxHashSet<usize>,
}

impl Discontinuities {
    /// Analyzes a linked stage. Only a fragment shader has neighbours.
    pub fn of<'a>(arena: &'a Bump, unit: &Unit<'a>, variables: usize) -> Self {
        let Some(main) = unit.main().filter(|_| unit.stage == Stage::Fragment) else { return Self::default() };
        let varying = FixedBitSet::with_capacity(variables);
        let mut walk = Walk {
            arena,
            unit,
            found: Self::default(),
            varying,
            spoilt: FxHashSet::default(),
            flow: Flow::default(),
            budget: BUDGET,
        };
        walk.statements(unit.initializers.statements);
        walk.statements(main.statements);
        walk.found
    }

    /// Warns once of the hazards that follow from each cause. `is_mended` says whether the generated code keeps a gradient's quad together anyway.
    pub fn warn(&self, diagnostics: &mut Diagnostics, is_mended: impl Fn(Span) -> bool) {
        for alike in self.hazards.chunk_by(|a, b| a.cause == b.cause && is_mended(a.gradient) == is_mended(b.gradient))
        {
            let Hazard { gradient, cause } = alike[0];
            let warning =
                diagnostics.warning(gradient, "this gradient is undefined, since neighbouring pixels may not reach it");
            warning.note(cause, "they can take different paths here");
            match alike[1..] {
                [] => {}
                [next] => _ = warning.note(next.gradient, "this gradient is undefined too"),
                [next, ref more @ ..] => {
                    _ = warning.note(next.gradient, format!("so are this one and {} more", more.len()))
                }
            }
            warning.help(match is_mended(gradient) {
                true => "the generated code runs it for all of them, but other compilers need not",
                false => "take the gradient before the paths part, or use `textureLod` or `textureGrad`",
            });
        }
    }

    /// Whether the condition of an `if` or a `?:` can differ between neighbouring pixels.
    pub fn varies(&self, condition: &Expr<'_>) -> bool {
        self.conditions.contains(&std::ptr::from_ref(condition).addr())
    }

    /// What makes a loop discontinuous, if anything does.
    pub fn cause(&self, the_loop: &Loop<'_>) -> Option<Span> {
        self.loops.get(&std::ptr::from_ref(the_loop).addr()).copied()
    }
}

/// Why some pixels may not be here with the others.
#[derive(Clone, Copy, Default)]
struct Flow {
    branch: Option<Span>,
    /// A varying condition since the start of the innermost loop or switch, and of the function.
    branch_in_loop: Option<Span>,
    branch_in_function: Option<Span>,
    broke: Option<Span>,
    continued: Option<Span>,
    returned: Option<Span>,
    discarded: Option<Span>,
    in_loop: bool,
    result_varies: bool,
}

impl Flow {
    fn cause(&self) -> Option<Span> {
        self.branch.or(self.broke).or(self.continued).or(self.returned).or(self.discarded)
    }
}

struct Walk<'a, 'u> {
    arena: &'a Bump,
    unit: &'u Unit<'a>,
    found: Discontinuities,
    varying: FixedBitSet,
    /// The gradients among the hazards.
    spoilt: FxHashSet<Span>,
    flow: Flow,
    budget: usize,
}

impl<'a> Walk<'a, '_> {
    fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        let Some(budget) = self.budget.checked_sub(1) else { return };
        self.budget = budget;
        let varies = statement.expr().is_some_and(|expr| self.expr(expr));
        let flow = &mut self.flow;
        let parted = flow.branch_in_loop.or(flow.continued).and(Some(statement.span));
        match statement.kind {
            StmtKind::Declare(variable, _) => self.varying.set(variable.id.index(), varies),
            StmtKind::Expr(_) | StmtKind::Jump(Jump::Demote) => {}
            StmtKind::Block(body) => self.statements(body),
            StmtKind::If(condition, ..) => {
                self.under(varies.then_some(condition), |walk| {
                    statement.children().for_each(|child| walk.statement(child))
                });
            }
            StmtKind::Switch(selector, _) => {
                let outer = flow.broke;
                self.under(varies.then_some(selector), |walk| {
                    statement.children().for_each(|child| walk.statement(child))
                });
                self.flow.broke = outer;
            }
            StmtKind::Loop(inner) => self.repeat(inner),
            StmtKind::Jump(Jump::Break) => flow.broke = flow.broke.or(parted),
            StmtKind::Jump(Jump::Continue) => flow.continued = flow.continued.or(parted),
            StmtKind::Jump(Jump::Discard) if flow.in_loop => flow.discarded = flow.cause().and(Some(statement.span)),
            StmtKind::Jump(Jump::Discard) => {}
            StmtKind::Return(_) => {
                let parted = flow.branch_in_function.or(flow.broke).or(flow.continued).and(Some(statement.span));
                flow.returned = flow.returned.or(parted);
                flow.result_varies |= varies || parted.is_some();
            }
        }
    }

    fn under<T>(&mut self, varying: Option<&Expr<'a>>, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.found.conditions.extend(varying.map(|condition| std::ptr::from_ref(condition).addr()));
        let cause = varying.map(|condition| condition.span);
        let Flow { branch, branch_in_loop, branch_in_function, .. } = self.flow;
        self.flow = Flow {
            branch: cause.or(branch),
            branch_in_loop: cause.or(branch_in_loop),
            branch_in_function: cause.or(branch_in_function),
            ..self.flow
        };
        let result = walk(self);
        self.flow = Flow { branch, branch_in_loop, branch_in_function, ..self.flow };
        result
    }

    fn repeat(&mut self, the_loop: &'a Loop<'a>) {
        let outer = self.flow;
        self.flow =
            Flow { branch: outer.cause(), branch_in_loop: None, broke: None, continued: None, in_loop: true, ..outer };
        let exit = |flow: &Flow| flow.broke.or(flow.returned.filter(|_| outer.returned.is_none())).or(flow.discarded);
        let carried = the_loop.facts(self.arena, self.unit).effects.assigned;
        let state =
            |walk: &Self| (carried.iter().filter(|it| walk.varying.contains(it.id.index())).count(), exit(&walk.flow));
        loop {
            let before = state(self);
            self.statements(the_loop.body);
            let continued = self.flow.continued.take();
            self.statements(the_loop.continuing);
            if let Some(cause) = exit(&self.flow).or(continued) {
                self.found.loops.insert(std::ptr::from_ref(the_loop).addr(), cause);
            }
            if before == state(self) || self.budget == 0 {
                break;
            }
        }
        let Flow { returned, discarded, result_varies, .. } = self.flow;
        self.flow = Flow { returned, result_varies, discarded: discarded.filter(|_| outer.in_loop), ..outer };
    }

    fn assign(&mut self, target: &'a Expr<'a>, varies: bool) {
        if let Some(root) = target.root() {
            // What is declared under a condition ends with it, but telling that apart would only silence warnings
            // about code that has one already.
            let varies = varies || self.flow.cause().is_some() || self.varying.contains(root.id.index());
            self.varying.set(root.id.index(), varies);
        }
    }

    /// Walks an expression, and says whether its value varies.
    fn expr(&mut self, expr: &'a Expr<'a>) -> bool {
        let Some(budget) = self.budget.checked_sub(1) else { return false };
        self.budget = budget;
        match expr.kind {
            ExprKind::Constant(_) => false,
            ExprKind::Variable(variable) => self.varying.contains(variable.id.index()) || is_interpolated(variable),
            ExprKind::Field(whole @ &Expr { ty: super::Type::Struct(block), .. }, field) => {
                self.expr(whole) && !block.fields[field].qualifiers.flags.contains(Flags::FLAT)
            }
            ExprKind::Select(condition, yes, no) => {
                let varies = self.expr(condition);
                self.under(varies.then_some(condition), |walk| walk.expr(yes) | walk.expr(no)) || varies
            }
            ExprKind::Call(signature, arguments) | ExprKind::Dispatch(signature, arguments)
                if signature.intrinsic.is_none() =>
            {
                let varies: smallvec::SmallVec<bool, 8> =
                    arguments.iter().map(|argument| self.expr(argument)).collect();
                let (unit, skipped) = (self.unit, arguments.len() - signature.parameters.len());
                unit.callees(expr).fold(false, |any, body| self.call(body, expr, &varies[skipped..]) | any)
            }
            _ => {
                let mut varies = expr.operands().fold(false, |any, operand| self.expr(operand) | any);
                if let ExprKind::Call(&super::Signature { intrinsic: Some(intrinsic), .. }, _) = expr.kind {
                    self.note_gradient(intrinsic, expr.span);
                    varies |= matches!(intrinsic, Intrinsic::Atomic(_) | Intrinsic::Counter(_) | Intrinsic::IsHelper);
                }
                expr.targets().for_each(|target| self.assign(target, varies));
                varies
            }
        }
    }

    fn note_gradient(&mut self, intrinsic: Intrinsic, gradient: Span) {
        if let Some(cause) = self.flow.cause().filter(|_| intrinsic.takes_gradient())
            && self.spoilt.insert(gradient)
        {
            self.found.hazards.push(Hazard { gradient, cause });
        }
    }

    fn call(&mut self, body: &'a Body<'a>, call: &'a Expr<'a>, arguments: &[bool]) -> bool {
        body.parameters
            .iter()
            .zip(arguments)
            .for_each(|(parameter, &varies)| self.varying.set(parameter.id.index(), varies));
        let outer = self.flow;
        self.flow = Flow { branch: outer.cause(), in_loop: outer.in_loop, ..Flow::default() };
        self.statements(body.statements);
        let inner = std::mem::replace(&mut self.flow, outer);
        self.flow.discarded = outer.discarded.or(inner.discarded);
        let any_varies = body.parameters.iter().any(|parameter| self.varying.contains(parameter.id.index()));
        call.targets().for_each(|target| self.assign(target, any_varies));
        inner.result_varies
    }
}

/// Whether an input can differ among the pixels of one quad, which all belong to one primitive.
fn is_interpolated(variable: &Variable<'_>) -> bool {
    use Special::*;
    variable.storage() == Storage::In
        && !variable.flags().contains(Flags::FLAT)
        && !matches!(
            variable.special(),
            Some(FrontFacing | Layer | ViewportIndex | PrimitiveId | SampleId | SubgroupSize)
        )
}
