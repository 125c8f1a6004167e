//! Prototypes that no definition matches exactly.
//!
//! Drivers resolve a call across units as they do within one, with implicit conversions. Such a prototype gets a
//! body that converts its arguments and passes them on.

use crate::builtin::{Mode, Scalar};
use crate::tree::{Body, Context, Expr, ExprKind, Qualifiers, Signature, Stmt, StmtKind, Type, Unit};

/// How deeply the body that passes arguments on nests.
const DEPTH: usize = 4;

pub(super) fn forward<'a>(context: &mut Context<'a>, stage: &Unit<'a>) {
    let mut by_name = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    let (defined, prototypes): (Vec<_>, Vec<_>) = stage.signatures().partition(|it| it.body.get().is_some());
    defined.into_iter().for_each(|definition| by_name.entry(definition.function.name).or_default().push(definition));
    for prototype in prototypes.into_iter().filter(|prototype| prototype.intrinsic.is_none()) {
        let definitions = by_name.get(prototype.function.name).into_iter().flatten();
        let mut fitting: Vec<_> =
            definitions.filter_map(|&it| Some((conversions(prototype, it, stage)?, it))).collect();
        fitting.sort_by_key(|(conversions, _)| *conversions);
        if let [(fewest, definition), ref others @ ..] = fitting[..]
            && others.first().is_none_or(|other| other.0 > fewest)
        {
            let message = format!("`{prototype}` is not defined, so calls of it go to `{definition}`");
            context.diagnostics.pedantic(prototype.span, message).note(definition.span, "that is here");
            prototype.body.set(Some(passing_on(context, prototype, definition)));
        }
    }
}

/// How many of a prototype's parameters must be converted for a definition, if all can be.
fn conversions<'a>(prototype: &Signature<'a>, definition: &Signature<'a>, stage: &Unit<'a>) -> Option<usize> {
    let converts = |from: Type<'a>, to: Type<'a>| match from.shape().zip(to.shape()) {
        Some((from, to)) if from.of(to.scalar) == to => match (from.scalar, to.scalar) {
            (Scalar::I32, Scalar::U32) => stage.version.number >= 400,
            (Scalar::I32 | Scalar::U32 | Scalar::F32, Scalar::F32 | Scalar::F64) => stage.version.number >= 120,
            _ => false,
        },
        _ => false,
    };
    let pairs = prototype.parameters.iter().zip(definition.parameters);
    let fits = !stage.version.is_es()
        && prototype.result.matches(definition.result)
        && prototype.parameters.len() == definition.parameters.len()
        && pairs
            .clone()
            .all(|(a, b)| a.mode == b.mode && (a.ty.matches(b.ty) || (a.mode == Mode::In && converts(a.ty, b.ty))));
    fits.then(|| pairs.filter(|(a, b)| !a.ty.matches(b.ty)).count())
}

fn passing_on<'a>(context: &Context<'a>, prototype: &Signature<'a>, definition: &'a Signature<'a>) -> &'a Body<'a> {
    let (arena, span) = (context.arena, prototype.span);
    let variables = prototype.parameters.iter().map(|it| &*context.variable("", span, it.ty, Qualifiers::default()));
    let variables = &*arena.alloc_slice_fill_iter(variables);
    let arguments = variables.iter().zip(definition.parameters).map(|(variable, parameter)| {
        let given = Expr::new(arena, span, variable.ty, ExprKind::Variable(variable));
        if given.ty.matches(parameter.ty) {
            given
        } else {
            Expr::new(arena, span, parameter.ty, ExprKind::Convert(given))
        }
    });
    let call =
        Expr::new(arena, span, definition.result, ExprKind::Call(definition, arena.alloc_slice_fill_iter(arguments)));
    let statements = arena.alloc([Stmt { kind: StmtKind::Return(Some(call)), span }]);
    arena.alloc(Body::new(variables, statements, arena.alloc([call]), DEPTH))
}
