//! What running some statements may do, through all their calls.
//!
//! Each function and each loop is summarized once, when first asked about. Calls must not be recursive.

use bumpalo::Bump;
use bumpalo::collections::Vec as List;

use super::{Body, Expr, ExprKind, Jump, Stmt, StmtKind, Storage, Unit, Variable};
use crate::builtin::{Bits, Intrinsic, Scalar};
use crate::source::Span;

/// Roughly how many operations on words make one on doubles.
const DOUBLE_SIZE: u32 = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Effects<'a> {
    /// The variables from outside that are assigned, in order of id.
    pub assigned: &'a [&'a Variable<'a>],
    /// Roughly how many scalar operations there are, with calls inlined and plainly counted loops unrolled.
    pub size: u32,
    /// How many texture, image and buffer accesses there are, counted likewise.
    pub messages: u32,
    pub has_call: bool,
    pub has_loop: bool,
    pub discards: bool,
    /// Whether it emits a vertex or ends a primitive.
    pub emits: bool,
    /// Whether it does more than compute: writes memory, waits, emits, discards, or involves other lanes.
    pub acts: bool,
    /// The first place that takes a gradient, openly or to sample a texture.
    pub gradient: Option<Span>,
}

impl<'a> Effects<'a> {
    /// The effects of `statements`, which are part of `unit`.
    pub fn of(
        arena: &'a Bump,
        unit: &Unit<'a>,
        statements: impl Iterator<Item = &'a Stmt<'a>>,
        parameters: &[&'a Variable<'a>],
    ) -> Self {
        let declared = List::from_iter_in(parameters.iter().copied(), arena);
        let mut collector =
            Collector { arena, unit, effects: Self::default(), assigned: List::new_in(arena), declared, start: None };
        statements.for_each(|statement| collector.statement(statement));
        let Collector { effects, mut assigned, mut declared, .. } = collector;
        declared.sort_unstable_by_key(|variable| variable.id);
        assigned.sort_unstable_by_key(|variable| variable.id);
        assigned.dedup_by_key(|variable| variable.id);
        assigned.retain(|variable| declared.binary_search_by_key(&variable.id, |local| local.id).is_err());
        Self { assigned: assigned.into_bump_slice(), ..effects }
    }

    pub fn assigns(&self, variable: &Variable<'_>) -> bool {
        self.assigned.binary_search_by_key(&variable.id, |assigned| assigned.id).is_ok()
    }
}

impl<'a> Body<'a> {
    /// What a call does, apart from writing its `out` arguments.
    pub fn effects(&self, arena: &'a Bump, unit: &Unit<'a>) -> &Effects<'a> {
        self.effects.get_or_init(|| Effects::of(arena, unit, self.statements.iter(), self.parameters))
    }
}

impl<'a> Unit<'a> {
    /// The definitions that `expr` may run, if it is a call.
    pub fn callees(&self, expr: &Expr<'a>) -> impl Iterator<Item = &'a Body<'a>> {
        let (direct, chosen) = match expr.kind {
            ExprKind::Call(signature, _) => (signature.body.get(), None),
            ExprKind::Dispatch(ty, _) => {
                (None, Some(self.subroutines().filter(|(_, it)| it.subroutine_types.contains(&ty.function.name))))
            }
            _ => (None, None),
        };
        direct.into_iter().chain(chosen.into_iter().flatten().filter_map(|(_, signature)| signature.body.get()))
    }

    /// The functions that subroutine uniforms can choose, with their indices.
    pub fn subroutines(&self) -> impl Iterator<Item = (u32, &'a super::Signature<'a>)> {
        let all = || self.signatures().filter(|it| !it.subroutine_types.is_empty() && it.body.get().is_some());
        let mut free = (0..).filter(move |&index| all().all(|other| other.subroutine_index != Some(index)));
        all().filter_map(move |signature| Some((signature.subroutine_index.or_else(|| free.next())?, signature)))
    }
}

struct Collector<'a, 'u> {
    arena: &'a Bump,
    unit: &'u Unit<'a>,
    effects: Effects<'a>,
    assigned: List<'a, &'a Variable<'a>>,
    declared: List<'a, &'a Variable<'a>>,
    /// The constant that the last statement gave a variable, as the start of a `for` does.
    start: Option<(&'a Variable<'a>, &'a [Bits])>,
}

impl<'a> Collector<'a, '_> {
    fn include(&mut self, inner: &Effects<'a>) {
        self.assigned.extend_from_slice(inner.assigned);
        let effects = &mut self.effects;
        effects.size = effects.size.saturating_add(inner.size);
        effects.messages = effects.messages.saturating_add(inner.messages);
        effects.has_call |= inner.has_call;
        effects.has_loop |= inner.has_loop;
        effects.discards |= inner.discards;
        effects.emits |= inner.emits;
        effects.acts |= inner.acts;
        effects.gradient = effects.gradient.or(inner.gradient);
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        let start = std::mem::replace(&mut self.start, statement.constant_assignment());
        match statement.kind {
            StmtKind::Loop(inner) => {
                let facts = inner.facts(self.arena, self.unit);
                let entry = |variable: &Variable<'a>, component: usize| {
                    start.filter(|start| start.0.id == variable.id)?.1.get(component).copied()
                };
                let copies = facts.trip_count(inner.affordable_trips(facts), &entry).map_or(1, |count| count.trips);
                let [size, messages] =
                    [facts.effects.size, facts.effects.messages].map(|each| each.saturating_mul(copies));
                return self.include(&Effects { has_loop: true, size, messages, ..facts.effects });
            }
            StmtKind::Declare(variable, _) => self.declared.push(variable),
            StmtKind::Jump(jump @ (Jump::Discard | Jump::Demote)) => {
                self.effects.discards |= jump == Jump::Discard;
                self.effects.acts = true;
            }
            _ => {}
        }
        if let Some(expr) = statement.expr() {
            expr.walk(&mut |expr| self.expr(expr));
        }
        statement.children().for_each(|child| self.statement(child));
    }

    fn expr(&mut self, expr: &'a Expr<'a>) {
        self.assigned.extend(expr.targets().filter_map(Expr::root));
        let is_in_memory = |root: &Variable<'_>| matches!(root.storage(), Storage::Buffer | Storage::Shared);
        self.effects.acts |= expr.targets().any(|target| target.root().is_none_or(is_in_memory));
        let width = |expr: &Expr<'_>| {
            let is_double = expr.ty.shape().is_some_and(|shape| shape.scalar == Scalar::F64);
            expr.ty.components().min(16) as u32 * if is_double { DOUBLE_SIZE } else { 1 }
        };
        let (size, messages) = match expr.kind {
            ExprKind::Variable(variable) => {
                (u32::from(is_in_memory(variable)), u32::from(variable.storage() == Storage::Buffer))
            }
            ExprKind::Binary(_, a, b) | ExprKind::Assign(Some(_), a, b) | ExprKind::Postfix(_, a, b) => {
                (width(a).max(width(b)), 0)
            }
            ExprKind::Convert(_) | ExprKind::Select(..) => (width(expr), 0),
            ExprKind::Dereference(_) => {
                // An address that is read needlessly may fault.
                self.effects.acts = true;
                (1, 1)
            }
            ExprKind::Call(&super::Signature { intrinsic: Some(intrinsic), .. }, arguments) => {
                if intrinsic.takes_gradient() {
                    self.effects.gradient.get_or_insert(expr.span);
                }
                self.effects.emits |= matches!(intrinsic, Intrinsic::EmitVertex | Intrinsic::EndPrimitive);
                self.effects.acts |= !intrinsic.is_pure()
                    && !matches!(
                        intrinsic,
                        Intrinsic::Texture(_) | Intrinsic::Derivative(..) | Intrinsic::Interpolate(_)
                    );
                let is_message =
                    matches!(intrinsic, Intrinsic::Texture(_) | Intrinsic::Image(_) | Intrinsic::Counter(_));
                (1 + arguments.iter().map(|argument| width(argument)).max().unwrap_or(0), u32::from(is_message))
            }
            ExprKind::Call(..) | ExprKind::Dispatch(..) => {
                let (arena, unit) = (self.arena, self.unit);
                unit.callees(expr)
                    .for_each(|body| self.include(&Effects { has_call: true, ..*body.effects(arena, unit) }));
                (0, 0)
            }
            _ => return,
        };
        self.include(&Effects { size, messages, ..Effects::default() });
    }
}
