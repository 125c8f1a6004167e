//! Implicit conversions, and how overload resolution ranks them.

use super::Analyzer;
use crate::builtin::{Feature, Features, Scalar};
use crate::glsl::extension::requirement;
use crate::tree::{Expr, ExprKind, Type};

/// The feature that lets `from` convert implicitly to a different type `to`, if any does.
fn conversion_feature(from: Scalar, to: Scalar) -> Option<Feature> {
    use Scalar::*;
    let is_widening = match (from, to) {
        (Bool, _) | (_, Bool) => false,
        _ if from.is_float() => to.is_float() && to.bits() > from.bits(),
        _ if to.is_float() => to.bits() >= from.bits(),
        _ => to.bits() > from.bits() || (to.bits() == from.bits() && from.is_signed()),
    };
    is_widening.then_some(match (from, to) {
        (I32, U32) => Feature::ImplicitUnsigned,
        (I32 | U32, F32) => Feature::ImplicitConversions,
        (U32, I64) => Feature::ExplicitTypes,
        _ => Feature::Always,
    })
}

/// Whether a value of type `from` can stand where `to` is wanted.
#[inline]
pub(super) fn converts<'a>(from: Type<'a>, to: Type<'a>, features: Features) -> bool {
    match (from, to) {
        (Type::Numeric(from), Type::Numeric(to)) => {
            from == to
                || (from.of(to.scalar) == to
                    && conversion_feature(from.scalar, to.scalar).is_some_and(|it| features.has(it)))
        }
        _ => from == to,
    }
}

/// Whether the first conversion, as types from and to, is a better match than the second.
pub(super) fn is_better(
    (a_from, a_to): (Scalar, Scalar),
    (b_from, b_to): (Scalar, Scalar),
    features: Features,
) -> bool {
    let rank = |from: Scalar, to: Scalar| match () {
        _ if from == to => 0,
        _ if from.is_float() || (from.bits() < 32 && to == Scalar::I32) => 1,
        // Only the extension with explicit types prefers integers to floats.
        _ if to.is_integer() && features.has(Feature::ExplicitTypes) => 2,
        _ => 3,
    };
    let (a_rank, b_rank) = (rank(a_from, a_to), rank(b_from, b_to));
    a_rank < b_rank
        || (a_rank == b_rank && a_rank > 0 && a_to.is_float() == b_to.is_float() && a_to.bits() < b_to.bits())
}

impl<'a> Analyzer<'a, '_> {
    /// The scalar type that operands of these two are both converted to.
    pub(super) fn common_scalar(&self, a: Scalar, b: Scalar) -> Option<Scalar> {
        let reaches = |from, to| converts(Type::scalar(from), Type::scalar(to), self.features);
        let wider = [Scalar::F32, Scalar::F64].into_iter().filter(|_| self.has(Feature::ExplicitTypes));
        [a, b].into_iter().chain(wider).find(|&to| reaches(a, to) && reaches(b, to))
    }

    /// A numeric value with each component converted to `scalar`.
    #[inline]
    pub(super) fn convert(&self, value: &'a Expr<'a>, scalar: Scalar) -> &'a Expr<'a> {
        let ty = Type::Numeric(value.ty.leaf_shape().of(scalar));
        if value.ty == ty { value } else { self.make(value.span, ty, ExprKind::Convert(value)) }
    }

    /// `value` as a `ty`, by an implicit conversion if need be.
    pub(super) fn coerce(&mut self, value: &'a Expr<'a>, ty: Type<'a>) -> &'a Expr<'a> {
        match ty {
            _ if value.ty == ty => value,
            _ if value.ty.is_error() || ty.is_error() => self.invalid(value.span),
            Type::Numeric(shape) if converts(value.ty, ty, self.features) => self.convert(value, shape.scalar),
            _ => {
                let hint = self.conversion_hint(value.ty, ty);
                let error = self.error(value.span, format!("expected `{ty}`, found `{}`", value.ty));
                hint.map(|hint| error.help(hint));
                self.invalid(value.span)
            }
        }
    }

    /// Says what would let `from` convert to `to`, if anything would.
    pub(super) fn conversion_hint(&self, from: Type<'a>, to: Type<'a>) -> Option<String> {
        let (from, to) = (from.shape()?.scalar, to.shape()?.scalar);
        let feature = conversion_feature(from, to).filter(|&feature| from != to && !self.has(feature))?;
        let (from, to) = (from.spelling().0, to.spelling().0);
        Some(format!("implicit conversion from `{from}` to `{to}` {}", requirement(feature, self.version)))
    }
}
