//! Loop analysis: which variables count, which `if`s end a loop, and how many times it can run.
//!
//! The facts are about the loop alone, and hold wherever it is inlined. The values on entry come from whoever asks
//! for a trip count, so bounds that only inlining or an outer unrolling makes constant are covered too.

use std::cell::RefCell;

use bumpalo::Bump;
use bumpalo::collections::Vec as List;
use rustc_hash::FxHashSet;

use super::{Effects, Expr, ExprKind, Jump, Loop, Stmt, StmtKind, Storage, Unit, Variable, VariableId};
use crate::builtin::{self, BinaryOp, Bits, Folder, Number, Operand, Scalar};

/// How many levels of inner loops are searched for what a counter indexes.
const SEARCHED_NESTING: u32 = 6;

#[derive(Debug)]
pub struct LoopFacts<'a> {
    /// Variables that are not assigned here are the loop's constants.
    pub effects: Effects<'a>,
    pub inductions: &'a [Induction<'a>],
    pub terminators: &'a [Terminator<'a>],
    /// How many `break`, `continue` and `return` statements act on the loop, those of terminators included.
    pub jumps: u32,
    /// How many of them are `return`s.
    pub returns: u32,
    /// The dearest thing that an induction variable indexes.
    pub indexing: Indexing,
}

/// What an index that is not constant applies to, by how much would be saved if it were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Indexing {
    /// Nothing, or memory, where any index is as good as another.
    Free,
    /// Uniforms, inputs or constants, which must then be loaded or selected.
    ReadOnly,
    /// A variable, which must then be selected from, or kept in memory.
    Variable,
}

/// A scalar that one statement, which every whole trip runs, changes by a rule of its old value.
#[derive(Clone, Copy, Debug)]
pub struct Induction<'a> {
    pub variable: &'a Variable<'a>,
    /// The assignment.
    pub step: &'a Expr<'a>,
    /// Its statement's place among those that every trip runs.
    position: usize,
}

/// An `if` that every whole trip reaches, with an arm that ends in `break`.
#[derive(Clone, Copy, Debug)]
pub struct Terminator<'a> {
    pub condition: &'a Expr<'a>,
    /// The value of the condition that ends the loop.
    pub exits_when: bool,
    position: usize,
}

impl Terminator<'_> {
    /// Whether each trip starts with it.
    pub fn is_first(&self) -> bool {
        self.position == 0
    }
}

/// Gives the value that a component of a variable has on entry to a loop, if it is constant.
pub type Entry<'a, 'e> = &'e dyn Fn(&Variable<'a>, usize) -> Option<Bits>;

/// The most trips that a loop can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TripCount {
    /// How many trips can reach the end of the body. One more may start.
    pub trips: u32,
    /// The index of the terminator that sets this limit.
    pub limiter: usize,
}

impl<'a> Loop<'a> {
    /// The facts about this loop, which is part of `unit`.
    pub fn facts(&self, arena: &'a Bump, unit: &Unit<'a>) -> &LoopFacts<'a> {
        self.facts.get_or_init(|| analyze(self, arena, unit))
    }
}

/// The statements that act on a loop.
#[derive(Clone, Copy, Default)]
struct Jumps {
    breaks: u32,
    continues: u32,
    returns: u32,
}

impl Jumps {
    /// Adds those in a statement, whose inner loops have their facts already.
    fn count(&mut self, statement: &Stmt<'_>, is_in_switch: bool) {
        match statement.kind {
            StmtKind::Jump(Jump::Break) => self.breaks += u32::from(!is_in_switch),
            StmtKind::Jump(Jump::Continue) => self.continues += 1,
            StmtKind::Return(_) => self.returns += 1,
            StmtKind::Loop(inner) => self.returns += inner.facts.get().map_or(0, |facts| facts.returns),
            kind => statement
                .children()
                .for_each(|child| self.count(child, is_in_switch || matches!(kind, StmtKind::Switch(..)))),
        }
    }
}

/// Lists the statements that no `continue` can skip, with blocks opened up.
fn steady_statements<'a>(statements: &'a [Stmt<'a>], jumps: &mut Jumps, steady: &mut List<'a, &'a Stmt<'a>>) {
    for statement in statements {
        if let StmtKind::Block(inner) = statement.kind {
            steady_statements(inner, jumps, steady);
            continue;
        }
        if jumps.continues == 0 {
            steady.push(statement);
        }
        jumps.count(statement, false);
    }
}

/// The assignments in an expression that run whenever it does.
fn unconditional_assignments<'a>(expr: &'a Expr<'a>, visit: &mut impl FnMut(&'a Variable<'a>, &'a Expr<'a>)) {
    match expr.kind {
        ExprKind::Select(condition, ..) => return unconditional_assignments(condition, visit),
        ExprKind::Assign(_, target, _) | ExprKind::Postfix(_, target, _) => {
            if let ExprKind::Variable(variable) = target.kind {
                visit(variable, expr);
            }
        }
        _ => {}
    }
    expr.operands().for_each(|operand| unconditional_assignments(operand, visit));
}

fn analyze<'a>(the_loop: &Loop<'a>, arena: &'a Bump, unit: &Unit<'a>) -> LoopFacts<'a> {
    let statements = || the_loop.body.iter().chain(the_loop.continuing);
    let effects = Effects::of(arena, unit, statements(), &[]);
    let (mut steady, mut in_body, mut in_continuing) = (List::new_in(arena), Jumps::default(), Jumps::default());
    steady_statements(the_loop.body, &mut in_body, &mut steady);
    steady_statements(the_loop.continuing, &mut in_continuing, &mut steady);

    let (mut inductions, mut terminators) = (List::new_in(arena), List::new_in(arena));
    for (position, statement) in steady.iter().enumerate() {
        if let Some(expr) = statement.expr() {
            unconditional_assignments(expr, &mut |variable, step| {
                let is_own = |read: &Variable<'_>| read.id == variable.id || !effects.assigns(read);
                let is_private = matches!(variable.storage(), Storage::Local | Storage::Global);
                let is_regular = step.operands().all(|operand| is_arithmetic(operand, &is_own));
                if is_private && variable.ty.as_scalar().is_some() && effects.assigns(variable) && is_regular {
                    inductions.push(Induction { variable, step, position });
                }
            });
        }
        if let StmtKind::If(condition, yes, no) = statement.kind {
            let arms = [(yes, true), (no, false)].into_iter().filter(|(arm, _)| always_breaks(arm));
            terminators.extend(arms.map(|(_, exits_when)| Terminator { condition, exits_when, position }));
        }
    }

    statements().for_each(|statement| drop_disturbed(&mut inductions, statement, arena, unit));
    let mut indices =
        Indices { counters: inductions.iter().map(|induction| induction.variable.id).collect(), found: Indexing::Free };
    if !inductions.is_empty() {
        statements().for_each(|statement| indices.search(statement, SEARCHED_NESTING));
    }
    LoopFacts {
        effects,
        inductions: inductions.into_bump_slice(),
        terminators: terminators.into_bump_slice(),
        jumps: [in_body, in_continuing].iter().map(|jumps| jumps.breaks + jumps.continues + jumps.returns).sum(),
        returns: in_body.returns,
        indexing: indices.found,
    }
}

/// Drops the candidates that a statement assigns other than by their steps.
fn drop_disturbed<'a>(
    inductions: &mut List<'a, Induction<'a>>,
    statement: &'a Stmt<'a>,
    arena: &'a Bump,
    unit: &Unit<'a>,
) {
    if let StmtKind::Loop(inner) = statement.kind {
        return inductions.retain(|induction| !inner.facts(arena, unit).effects.assigns(induction.variable));
    }
    let mut visit = |expr: &'a Expr<'a>| {
        for target in expr.targets().filter_map(Expr::root) {
            inductions.retain(|induction| induction.variable.id != target.id || std::ptr::eq(induction.step, expr));
        }
        for callee in unit.callees(expr) {
            inductions.retain(|induction| !callee.effects(arena, unit).assigns(induction.variable));
        }
    };
    statement.expr().inspect(|expr| expr.walk(&mut visit));
    statement.children().for_each(|child| drop_disturbed(inductions, child, arena, unit));
}

/// A search for what a loop's counters index.
struct Indices {
    /// The induction variables, and the locals that are made of them.
    counters: FxHashSet<VariableId>,
    found: Indexing,
}

impl Indices {
    fn counts(&self, expr: &Expr<'_>) -> bool {
        expr.any(&|part| matches!(part.kind, ExprKind::Variable(variable) if self.counters.contains(&variable.id)))
    }

    /// Searches a statement, and as many levels of loops inside it as `nesting` says.
    fn search<'a>(&mut self, statement: &'a Stmt<'a>, nesting: u32) {
        let mut visit = |expr: &'a Expr<'a>| {
            let ExprKind::Index(whole, index) = expr.kind else { return };
            let indexing = match whole.root().map(Variable::storage) {
                Some(Storage::Buffer | Storage::Shared) => Indexing::Free,
                Some(Storage::Uniform | Storage::In) | None => Indexing::ReadOnly,
                Some(Storage::Local | Storage::Global | Storage::Out) => Indexing::Variable,
            };
            if indexing > self.found && self.counts(index) {
                self.found = indexing;
            }
        };
        statement.expr().inspect(|expr| expr.walk(&mut visit));
        if let StmtKind::Declare(variable, Some(value)) = statement.kind
            && variable.ty.as_scalar().is_some_and(Scalar::is_integer)
            && self.counts(value)
        {
            self.counters.insert(variable.id);
        }
        if let Some(nesting) = nesting.checked_sub(matches!(statement.kind, StmtKind::Loop(_)).into()) {
            statement.children().for_each(|child| self.search(child, nesting));
        }
    }
}

/// Whether an arm ends in `break`, with no `continue` that could get round it.
fn always_breaks(arm: &[Stmt<'_>]) -> bool {
    let mut jumps = Jumps::default();
    arm.iter().for_each(|statement| jumps.count(statement, false));
    jumps.continues == 0 && matches!(arm.last(), Some(Stmt { kind: StmtKind::Jump(Jump::Break), .. }))
}

/// Whether an expression has no effect, and reads only variables that `may_read` allows.
pub fn is_arithmetic(expr: &Expr<'_>, may_read: &impl Fn(&Variable<'_>) -> bool) -> bool {
    !expr.any(&|part| match part.kind {
        ExprKind::Variable(variable) => !may_read(variable),
        ExprKind::Assign(..) | ExprKind::Postfix(..) | ExprKind::Dispatch(..) => true,
        ExprKind::Call(signature, _) => !signature.intrinsic.is_some_and(|intrinsic| intrinsic.is_pure()),
        _ => false,
    })
}

impl<'a> LoopFacts<'a> {
    /// The most trips that the loop can make, if that is at most `limit`.
    ///
    /// The counters are simply run, with the arithmetic of constant evaluation, so every kind of step, rounding and
    /// wrap-around comes out right.
    pub fn trip_count(&self, limit: u32, entry: Entry<'a, '_>) -> Option<TripCount> {
        let counters =
            self.inductions.iter().map(|induction| (induction.variable, entry(induction.variable, 0))).collect();
        let mut run = Run { facts: self, entry, counters };
        for trips in 0..=limit {
            let (mut is_decided, mut inductions) = (false, self.inductions.iter().peekable());
            for (limiter, terminator) in self.terminators.iter().enumerate() {
                while let Some(induction) = inductions.next_if(|induction| induction.position < terminator.position) {
                    run.value(induction.step);
                }
                // Evaluating the condition runs the steps inside it.
                while inductions.next_if(|induction| induction.position == terminator.position).is_some() {}
                match run.value(terminator.condition) {
                    Some(verdict) if (verdict.low != 0) == terminator.exits_when => {
                        return Some(TripCount { trips, limiter });
                    }
                    verdict => is_decided |= verdict.is_some() || run.is_counted(terminator.condition),
                }
            }
            if !is_decided {
                return None;
            }
            inductions.for_each(|induction| _ = run.value(induction.step));
        }
        None
    }
}

/// Evaluates scalar expressions of the counters and the loop's constants.
struct Run<'a, 'r> {
    facts: &'r LoopFacts<'a>,
    entry: Entry<'a, 'r>,
    counters: smallvec::SmallVec<(&'a Variable<'a>, Option<Bits>), 4>,
}

impl<'a> Run<'a, '_> {
    /// Whether a condition that is unknown on this trip has a part that may decide a later one.
    fn is_counted(&self, condition: &Expr<'a>) -> bool {
        let is_known = |part: &Expr<'a>| matches!(part.kind, ExprKind::Variable(it) if self.counter(it).is_some_and(|index| self.counters[index].1.is_some()));
        condition.any(&|part| matches!(part.kind, ExprKind::Select(..))) && condition.any(&is_known)
    }

    fn counter(&self, variable: &Variable<'a>) -> Option<usize> {
        self.counters.iter().position(|(counter, _)| counter.id == variable.id)
    }

    fn read(&self, variable: &Variable<'a>, component: usize) -> Option<Bits> {
        match self.counter(variable) {
            Some(index) => self.counters[index].1,
            None if self.facts.effects.assigns(variable) => None,
            None => (self.entry)(variable, component),
        }
    }

    /// The value of a scalar expression, if it is known. All its operands are run even if one is not.
    fn value(&mut self, expr: &Expr<'a>) -> Option<Bits> {
        let folder = RefCell::new(Folder);
        let number = |expr: &Expr<'a>, bits: Option<Bits>| Some(Number::new(&folder, expr.ty.as_scalar()?, bits?));
        match expr.kind {
            ExprKind::Constant(&[bits]) => Some(bits),
            ExprKind::Variable(variable) => expr.ty.as_scalar().and(self.read(variable, 0)),
            ExprKind::Swizzle(&Expr { kind: ExprKind::Variable(variable), .. }, swizzle)
                if swizzle.lanes().len() == 1 =>
            {
                self.read(variable, swizzle.lanes()[0].into())
            }
            ExprKind::Convert(operand) => Some(number(operand, self.value(operand))?.to(expr.ty.as_scalar()?).value),
            ExprKind::Unary(op, operand) => {
                let components = &[self.value(operand)?];
                Some(op.apply(Folder, Operand { shape: operand.ty.shape()?, components })[0])
            }
            ExprKind::Binary(op, a, b) => {
                let (left, right) = (self.value(a), self.value(b));
                Some(op.on_scalars(number(a, left)?, number(b, right)?).value)
            }
            ExprKind::Select(condition, yes, no) => match self.value(condition) {
                Some(verdict) => self.value(if verdict.low != 0 { yes } else { no }),
                None => self.value(yes).filter(|&value| self.value(no) == Some(value)),
            },
            ExprKind::Assign(op, target, value) => self.assign(op, target, value).1,
            ExprKind::Postfix(op, target, value) => self.assign(Some(op), target, value).0,
            _ => {
                let values: smallvec::SmallVec<_, 4> = expr.operands().map(|operand| self.value(operand)).collect();
                let ExprKind::Call(signature, arguments) = expr.kind else { return None };
                let intrinsic = signature.intrinsic.filter(|intrinsic| intrinsic.is_pure())?;
                let operands = arguments.iter().zip(&values).map(|(argument, value)| {
                    Some(Operand { shape: argument.ty.shape()?, components: std::slice::from_ref(value.as_ref()?) })
                });
                let operands: Option<smallvec::SmallVec<_, 4>> = operands.collect();
                Some(
                    builtin::evaluate(
                        Folder,
                        intrinsic,
                        &operands?,
                        expr.ty.shape().filter(|shape| shape.is_scalar())?,
                    )[0],
                )
            }
        }
    }

    /// The target's old and new values.
    fn assign(&mut self, op: Option<BinaryOp>, target: &Expr<'a>, value: &Expr<'a>) -> (Option<Bits>, Option<Bits>) {
        let (old, given) = (self.value(target), self.value(value));
        let folder = RefCell::new(Folder);
        let number = |expr: &Expr<'a>, bits: Option<Bits>| Some(Number::new(&folder, expr.ty.as_scalar()?, bits?));
        let new = op.map_or(given, |op| Some(op.on_scalars(number(target, old)?, number(value, given)?).value));
        if let ExprKind::Variable(variable) = target.kind
            && let Some(index) = self.counter(variable)
        {
            self.counters[index].1 = new;
        }
        (old, new)
    }
}
