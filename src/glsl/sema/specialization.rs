//! Specialization constants. Their values are known before compilation, so they fold like any other constant.

use super::Analyzer;
use crate::builtin::{Scalar, UnaryOp};
use crate::glsl::literal;
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Flags, Type, Variable};

impl<'a> Analyzer<'a, '_> {
    /// Gives the constant `variable`, whose layout has `id`, the value that the options ask for.
    pub(super) fn specialize(&mut self, variable: &'a Variable<'a>, id: u32) {
        let span = variable.span;
        if !variable.flags().contains(Flags::CONST) || (variable.ty.as_scalar().is_none() && !variable.ty.is_error()) {
            self.error(span, "only a `const` scalar can have a `constant_id`");
        } else if let Some(old) = self.constant_ids.insert(id, span) {
            let message = format!("`constant_id` {id} is taken");
            self.context.diagnostics.error(span, message).note(old, "by this constant");
        } else if let Some(value) = self.specialized(id, variable.ty, span).or(variable.value.get()) {
            variable.value.set(Some(self.arena.alloc(Expr { is_specialized: true, ..*value })));
            self.unit.globals.push(variable);
        }
    }

    /// The value of type `ty` that the options give to `id`, if they give one.
    pub(super) fn specialized(&mut self, id: u32, ty: Type<'a>, span: Span) -> Option<&'a Expr<'a>> {
        let (_, text) = self.context.options.spec_constants.iter().rfind(|(given, _)| *given == id)?;
        let value = self.parse_constant(text.trim(), ty.as_scalar()?, span);
        if value.is_none() {
            self.error(span, format!("`{text}`, given for specialization constant {id}, is not a `{ty}`"));
        }
        value
    }

    fn parse_constant(&self, text: &str, scalar: Scalar, span: Span) -> Option<&'a Expr<'a>> {
        let constant = |scalar, bits| Expr::scalar(self.arena, span, scalar, bits);
        if scalar == Scalar::Bool {
            let position = ["false", "true", "0", "1"].iter().position(|&spelling| spelling == text)?;
            return Some(constant(scalar, position as u64 % 2));
        }
        let (is_negative, digits) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
        let mut literal = literal::parse(digits).ok()?;
        if scalar == Scalar::F64 && literal.scalar == Scalar::F32 && !literal.has_suffix {
            literal = literal::parse(&format!("{digits}lf")).ok()?;
        }
        if scalar.is_integer() {
            // Hexadecimal may spell the bits of a negative number.
            let spends_a_bit = scalar.is_signed() && (literal.is_decimal || is_negative);
            let greatest =
                (u64::MAX >> (64 - scalar.bits() + u32::from(spends_a_bit))).saturating_add(is_negative.into());
            if !literal.scalar.is_integer() || literal.bits > greatest || (is_negative && scalar.is_unsigned()) {
                return None;
            }
        }
        let written = if literal.scalar.is_integer() { Scalar::U64 } else { literal.scalar };
        let value = self.convert(constant(written, literal.bits), scalar);
        Some(if is_negative { self.make(span, value.ty, ExprKind::Unary(UnaryOp::Negate, value)) } else { value })
    }
}
