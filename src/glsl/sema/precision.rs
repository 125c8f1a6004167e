//! Precision qualifiers and their defaults. They never change the code, but GLSL ES demands them.

use super::Analyzer;
use crate::Stage;
use crate::builtin::{Dim, Opaque, OpaqueKind, Scalar};
use crate::glsl::ast::{self, Word};
use crate::source::Span;
use crate::tree::{Contents, Flags, Type};

/// The defaults that `precision` statements have set.
#[derive(Default)]
pub(super) struct Precisions<'a> {
    /// The innermost scope's come last.
    defaults: Vec<(Type<'a>, Flags)>,
    scope_start: usize,
}

impl Precisions<'_> {
    /// Gives what [`Self::close_scope`] needs.
    pub fn open_scope(&mut self) -> usize {
        std::mem::replace(&mut self.scope_start, self.defaults.len())
    }

    pub fn close_scope(&mut self, outer_start: usize) {
        self.defaults.truncate(std::mem::replace(&mut self.scope_start, outer_start));
    }
}

/// The type whose default precision `ty` takes, if it can have a precision.
fn governing_type(ty: Type<'_>) -> Option<Type<'_>> {
    match ty.innermost() {
        Type::Numeric(shape) if shape.scalar.is_float() => Some(Type::FLOAT),
        Type::Numeric(shape) if shape.scalar.is_integer() => Some(Type::INT),
        opaque @ Type::Opaque(_) => Some(opaque),
        _ => None,
    }
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn declare_precision(&mut self, word: Word, ty: &ast::Expr<'a>, span: Span) {
        let (precision, resolved) = (super::qualifier::flag(word), self.resolve_type(ty));
        if !precision.intersects(Flags::PRECISION) {
            self.error(span, "expected `lowp`, `mediump` or `highp` after `precision`");
        } else if governing_type(resolved) == Some(resolved) {
            self.check_precision(precision, resolved, span);
            let Precisions { defaults, scope_start } = &mut self.precisions;
            match defaults[*scope_start..].iter_mut().find(|(old, _)| *old == resolved) {
                Some(old) => old.1 = precision,
                None => defaults.push((resolved, precision)),
            }
        } else if !resolved.is_error() {
            self.error(
                ty.span,
                format!("only `float`, `int` and opaque types have a default precision, not `{resolved}`"),
            );
        }
    }

    fn check_precision(&mut self, flags: Flags, ty: Type<'a>, span: Span) {
        if governing_type(ty).is_none() && !ty.is_error() {
            self.pedantic(span, format!("`{ty}` takes no precision"));
        } else if ty.contains(Contents::COUNTER) && self.is_es() && !flags.contains(Flags::HIGHP) {
            self.error(span, "an atomic counter is always `highp`");
        }
    }

    /// `flags`, with the default precision of `ty` if GLSL ES would give it one.
    #[inline]
    pub(super) fn with_precision(&mut self, flags: Flags, ty: Type<'a>, span: Span) -> Flags {
        if flags.intersects(Flags::PRECISION) {
            self.check_precision(flags, ty, span);
            return flags;
        }
        let Some(governing) = self.is_es().then_some(ty).and_then(governing_type) else { return flags };
        let declared = self.precisions.defaults.iter().rev().find(|(ty, _)| *ty == governing).map(|it| it.1);
        let precision = declared.or_else(|| self.initial_precision(governing));
        if precision.is_none() && ty.innermost().shape().is_none_or(|shape| shape.scalar == Scalar::F32) {
            let help = format!("add a qualifier here, or `precision highp {governing};` above");
            self.error(span, format!("`{governing}` has no default precision in this shader")).help(help);
            self.precisions.defaults.push((governing, Flags::HIGHP));
        }
        flags | precision.unwrap_or_default()
    }

    fn initial_precision(&self, ty: Type<'a>) -> Option<Flags> {
        use OpaqueKind::{AtomicCounter, Combined, Sampler, Texture};
        match ty {
            Type::Opaque(Opaque { kind: AtomicCounter, .. }) => Some(Flags::HIGHP),
            Type::Opaque(Opaque {
                kind: Combined | Texture,
                dim: Dim::D2 | Dim::Cube,
                sampled: Scalar::F32,
                arrayed: false,
                shadow: false,
            }) => Some(Flags::LOWP),
            Type::Opaque(Opaque { kind: Sampler, .. }) => Some(Flags::LOWP),
            Type::Opaque(_) => None,
            _ if self.stage != Stage::Fragment => Some(Flags::HIGHP),
            _ => (ty == Type::INT).then_some(Flags::MEDIUMP),
        }
    }
}
