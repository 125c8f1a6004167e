//! Operators.

use super::Analyzer;
use super::access::{has_effects, name_of};
use crate::builtin::{BinaryOp, Feature, Scalar, Shape, UnaryOp};
use crate::glsl::ast::{self, Infix};
use crate::source::Span;
use crate::tree::{Contents, Expr, ExprKind, Type};

/// The shape of `a op b`, whose operands have been converted already.
fn result_shape(op: BinaryOp, a: Shape, b: Shape) -> Option<Shape> {
    use BinaryOp::*;
    let are_integers = a.scalar.is_integer() && b.scalar.is_integer();
    let are_scalars = a.is_scalar() && b.is_scalar();
    match op {
        LogicalXor => (are_scalars && a.scalar == Scalar::Bool).then_some(a),
        _ if a.scalar == Scalar::Bool => None,
        Less | Greater | LessEqual | GreaterEqual => are_scalars.then_some(a.of(Scalar::Bool)),
        Shl | Shr => (are_integers && (b.is_scalar() || a.rows == b.rows)).then_some(a),
        Rem | BitAnd | BitOr | BitXor if !are_integers => None,
        _ if a.is_scalar() => Some(b),
        _ if b.is_scalar() => Some(a),
        Mul if a.is_matrix() => (a.columns == b.rows).then_some(Shape::matrix(a.scalar, b.columns, a.rows)),
        Mul if b.is_matrix() => (a.rows == b.rows).then_some(Shape::vector(a.scalar, b.columns)),
        _ => (a == b).then_some(a),
    }
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        let operand = self.value(operand);
        if op == UnaryOp::Complement {
            self.require(Feature::Glsl130, span, "`~`");
        }
        let suits = |shape: Shape| match op {
            UnaryOp::Plus | UnaryOp::Negate => shape.scalar != Scalar::Bool,
            UnaryOp::Not => shape == Shape::scalar(Scalar::Bool),
            UnaryOp::Complement => shape.scalar.is_integer(),
        };
        match operand.ty {
            Type::Error => operand,
            Type::Numeric(shape) if suits(shape) => self.make(span, operand.ty, ExprKind::Unary(op, operand)),
            ty => self.fail(span, format!("`{}` does not apply to `{ty}`", op.spelling())),
        }
    }

    pub(super) fn step(&mut self, op: BinaryOp, postfix: bool, target: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        let target = self.value(target);
        let one = Expr::scalar(self.arena, span, Scalar::I32, 1);
        match target.ty {
            Type::Error => target,
            Type::Numeric(shape) if shape.scalar != Scalar::Bool => {
                self.write(target);
                let one = self.convert(one, shape.scalar);
                let kind =
                    if postfix { ExprKind::Postfix(op, target, one) } else { ExprKind::Assign(Some(op), target, one) };
                self.make(span, target.ty, kind)
            }
            ty => self.fail(span, format!("`{0}{0}` does not apply to `{ty}`", op.spelling())),
        }
    }

    pub(super) fn infix(&mut self, op: Infix, left: &ast::Expr<'a>, right: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        if let Infix::Strict(op) = op {
            let (left, right) = (self.value(left), self.value(right));
            return self.binary(op, left, right, span);
        }
        let (left, right) = (self.condition(left), self.condition(right));
        let decided = Expr::scalar(self.arena, span, Scalar::Bool, (op == Infix::Or).into());
        let (yes, no) = if op == Infix::Or { (decided, right) } else { (right, decided) };
        if left.ty.is_error() || right.ty.is_error() {
            return self.invalid(span);
        }
        self.make(span, Type::BOOL, ExprKind::Select(left, yes, no))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &'a Expr<'a>, right: &'a Expr<'a>, span: Span) -> &'a Expr<'a> {
        use BinaryOp::{Add, Equal, NotEqual, Sub};
        let is_integer = |expr: &Expr<'_>| expr.ty.as_scalar().is_some_and(Scalar::is_integer);
        match (op, left.ty, right.ty) {
            (_, Type::Error, _) | (_, _, Type::Error) => self.invalid(span),
            (Equal | NotEqual, ..) => match self.unify(left, right) {
                Some((left, right)) if left.ty != Type::Void && !left.ty.contains(Contents::SUBROUTINE) => {
                    if !self.check_whole_value(left, span, "compared") || !self.may_fold(left.ty, span) {
                        return self.invalid(span);
                    }
                    self.make(span, Type::BOOL, ExprKind::Binary(op, left, right))
                }
                _ => self.mismatch(op.spelling(), left, right, span),
            },
            (Add | Sub, Type::Reference(_), _) if is_integer(right) => self.offset_reference(op, left, right, span),
            (Add, _, Type::Reference(_)) if is_integer(left) => self.offset_reference(op, right, left, span),
            (Sub, Type::Reference(_), _) if left.ty == right.ty => {
                let bytes = self.binary(Sub, self.convert(left, Scalar::U64), self.convert(right, Scalar::U64), span);
                let stride = self.convert(self.stride(left), Scalar::I64);
                self.binary(BinaryOp::Div, self.convert(bytes, Scalar::I64), stride, span)
            }
            _ => match self.arithmetic(op, left, right, span) {
                Some((scalar, right, ty)) => {
                    self.make(span, ty, ExprKind::Binary(op, self.convert(left, scalar), right))
                }
                None => self.mismatch(op.spelling(), left, right, span),
            },
        }
    }

    /// For an operator on numbers: the scalar type of the left operand, the converted right one, and the result's type.
    #[inline]
    fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: &Expr<'a>,
        right: &'a Expr<'a>,
        span: Span,
    ) -> Option<(Scalar, &'a Expr<'a>, Type<'a>)> {
        use BinaryOp::*;
        let (mut a, mut b) = (left.ty.shape()?, right.ty.shape()?);
        if a.scalar != b.scalar && !matches!(op, Shl | Shr) {
            let common = self.common_scalar(a.scalar, b.scalar)?;
            (a, b) = (a.of(common), b.of(common));
        }
        let result = result_shape(op, a, b)?;
        if matches!(op, Rem | Shl | Shr | BitAnd | BitOr | BitXor) {
            self.require(Feature::Glsl130, span, format_args!("`{}`", op.spelling()));
        }
        Some((a.scalar, self.convert(right, b.scalar), Type::Numeric(result)))
    }

    #[cold]
    fn mismatch(&mut self, operator: &str, left: &Expr<'a>, right: &Expr<'a>, span: Span) -> &'a Expr<'a> {
        let hint = self.conversion_hint(left.ty, right.ty).or_else(|| self.conversion_hint(right.ty, left.ty));
        let error = self.error(span, format!("`{operator}` does not apply to `{}` and `{}`", left.ty, right.ty));
        hint.map(|hint| error.help(hint));
        self.invalid(span)
    }

    /// Both values as one type.
    fn unify(&self, a: &'a Expr<'a>, b: &'a Expr<'a>) -> Option<(&'a Expr<'a>, &'a Expr<'a>)> {
        if a.ty == b.ty {
            return Some((a, b));
        }
        let scalar = self.common_scalar(a.ty.shape()?.scalar, b.ty.shape()?.scalar)?;
        Some((self.convert(a, scalar), self.convert(b, scalar))).filter(|(a, b)| a.ty == b.ty)
    }

    /// Checks that all of a value can be `used` at once, and says whether it can.
    #[inline]
    pub(super) fn check_whole_value(&mut self, value: &Expr<'a>, span: Span, used: &str) -> bool {
        if let Type::Numeric(_) = value.ty {
            return true;
        } else if value.ty.contains(Contents::OPAQUE) || value.ty.block().is_some() {
            self.error(span, format!("a `{}` cannot be {used}", value.ty));
        } else if value.ty.is_unsized() {
            self.error(span, format!("`{}` has no declared length, so it cannot be {used}", name_of(value)));
        } else {
            if value.ty.is_array() || (self.is_es() && value.ty.contains(Contents::ARRAY)) {
                self.expect(Feature::Glsl120, span, format_args!("an array that is {used} as a whole"));
            }
            return self.check_value_size(value.ty, span);
        }
        false
    }

    fn stride(&self, reference: &Expr<'a>) -> &'a Expr<'a> {
        self.make(reference.span, Type::scalar(Scalar::U64), ExprKind::Stride(reference.ty))
    }

    /// The reference `count` blocks after or before another.
    pub(super) fn offset_reference(
        &mut self,
        op: BinaryOp,
        reference: &'a Expr<'a>,
        count: &'a Expr<'a>,
        span: Span,
    ) -> &'a Expr<'a> {
        let bytes = self.binary(BinaryOp::Mul, self.convert(count, Scalar::U64), self.stride(reference), span);
        let address = self.binary(op, self.convert(reference, Scalar::U64), bytes, span);
        self.make(span, reference.ty, ExprKind::Convert(address))
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &ast::Expr<'a>,
        value: &ast::Expr<'a>,
        span: Span,
    ) -> &'a Expr<'a> {
        let (target, value) = (self.expr(target), self.value(value));
        if op.is_some() {
            self.read_leniently(target);
        }
        self.write(target);
        let (op, value) = match (op, target.ty) {
            _ if target.ty.is_error() || value.ty.is_error() => return self.invalid(span),
            (_, Type::Void) => return self.invalid(span),
            (None, Type::Struct(block))
                if block.is_block
                    && target.ty.matches(value.ty)
                    && !block.fields.iter().any(|it| it.ty.is_unsized()) =>
            {
                self.pedantic(span, "a block cannot be assigned as a whole");
                (None, value)
            }
            (None, ty) if ty.contains(Contents::OPAQUE) || !self.check_whole_value(target, span, "assigned") => {
                return self.invalid(span);
            }
            (None, ty) => (None, self.coerce(value, ty)),
            (Some(op), Type::Reference(_)) if !has_effects(target) => {
                let moved = self.binary(op, target, value, span);
                (None, self.coerce(moved, target.ty))
            }
            (Some(op), ty) => match self.arithmetic(op, target, value, span) {
                Some((_, value, result)) if result == ty => (Some(op), value),
                _ => return self.mismatch(&format!("{}=", op.spelling()), target, value, span),
            },
        };
        self.make(span, target.ty, ExprKind::Assign(op, target, value))
    }

    pub(super) fn select(
        &mut self,
        condition: &ast::Expr<'a>,
        yes: &ast::Expr<'a>,
        no: &ast::Expr<'a>,
        span: Span,
    ) -> &'a Expr<'a> {
        let (condition, yes, no) = (self.condition(condition), self.value(yes), self.value(no));
        if [condition, yes, no].iter().any(|operand| operand.ty.is_error()) {
            return self.invalid(span);
        }
        match self.unify(yes, no) {
            Some((yes, no)) if self.check_whole_value(yes, span, "chosen by `?:`") => {
                self.make(span, yes.ty, ExprKind::Select(condition, yes, no))
            }
            Some(_) => self.invalid(span),
            None => self.mismatch("?:", yes, no, span),
        }
    }

    pub(super) fn comma(&mut self, first: &ast::Expr<'a>, second: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        let (first, second) = (self.value(first), self.value(second));
        // Early versions count a sequence of constants as a constant.
        if !self.is_at_least(430, 300) && first.constant().is_some() && second.constant().is_some() {
            return second;
        }
        self.make(span, second.ty, ExprKind::Comma(first, second))
    }
}
