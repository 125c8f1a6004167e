//! The call graph. Everything is inlined, so it must have no cycle, and must not be too deep.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::{Body, Context, Expr, ExprKind, Stmt, StmtKind, Unit};

fn address(body: &Body<'_>) -> usize {
    std::ptr::from_ref(body).addr()
}

/// Reports recursion, and chains of calls that would nest too deeply.
pub(super) fn check_recursion<'a>(context: &mut Context<'a>, unit: &Unit<'a>) {
    let mut search = Search { context, unit, depths: FxHashMap::default() };
    for body in unit.signatures().filter_map(|signature| signature.body.get()).chain([unit.initializers]) {
        search.depth(body, 0);
    }
}

struct Search<'a, 's> {
    context: &'s mut Context<'a>,
    unit: &'s Unit<'a>,
    /// How deeply each body nests once its calls are inlined. Those that are being searched have no depth yet.
    depths: FxHashMap<usize, Option<usize>>,
}

impl<'a> Search<'a, '_> {
    /// `None` if `body` is among its own callers.
    fn depth(&mut self, body: &'a Body<'a>, callers: usize) -> Option<usize> {
        if body.calls.is_empty() {
            return Some(body.depth + 1);
        }
        if let Some(&known) = self.depths.get(&address(body)) {
            return known;
        }
        self.depths.insert(address(body), None);
        let (unit, mut deepest) = (self.unit, 0);
        for (call, callee) in body.calls.iter().flat_map(|&call| unit.callees(call).map(move |callee| (call, callee))) {
            if !self.context.allows_depth(callers, call.span, "calls") {
                break;
            }
            match self.depth(callee, callers + 1) {
                Some(depth) if self.context.allows_depth(depth, call.span, "calls") => deepest = deepest.max(depth),
                Some(_) => {}
                None => _ = self.context.diagnostics.error(call.span, "this call is recursive, which GLSL forbids"),
            }
        }
        *self.depths.entry(address(body)).insert_entry(Some(deepest + body.depth + 1)).get()
    }
}

/// Reports the functions that `main` may call, and that no unit defines.
pub(super) fn check_definitions<'a>(context: &mut Context<'a>, unit: &Unit<'a>, main: &'a Body<'a>) {
    let (mut pending, mut seen) = (smallvec::SmallVec::<_, 16>::from([main, unit.initializers]), FxHashSet::default());
    while let Some(body) = pending.pop() {
        for call in body.calls {
            if let ExprKind::Call(signature, _) = call.kind
                && signature.body.get().is_none()
                && may_run(body.statements, call)
            {
                let error = context.diagnostics.error(call.span, format!("`{signature}` is called but never defined"));
                error.note(signature.span, "it is declared here");
            }
            pending
                .extend(unit.callees(call).filter(|callee| !callee.calls.is_empty() && seen.insert(address(callee))));
        }
    }
}

/// Whether `call` is among `statements`, outside any arm that a constant condition rules out.
fn may_run<'a>(statements: impl IntoIterator<Item = &'a Stmt<'a>>, call: &Expr<'a>) -> bool {
    statements.into_iter().any(|statement| match statement.kind {
        StmtKind::If(&Expr { kind: ExprKind::Constant([holds]), .. }, yes, no) => {
            may_run(if holds.low != 0 { yes } else { no }, call)
        }
        _ => {
            statement.expr().is_some_and(|expr| expr.any(&|part| std::ptr::eq(part, call)))
                || may_run(statement.children(), call)
        }
    })
}
