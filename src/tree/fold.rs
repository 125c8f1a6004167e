//! Constant evaluation. Every expression is made here, so one whose operands are constant never exists.

use bumpalo::Bump;
use smallvec::SmallVec;

use super::{Expr, ExprKind, Type};
use crate::builtin::{self, BinaryOp, Bits, Combining, Components, Folder, Intrinsic, Operand, Scalar};
use crate::source::Span;

impl<'a> Expr<'a> {
    /// An expression, or the constant that it comes to.
    #[inline(always)]
    pub fn new(arena: &'a Bump, span: Span, ty: Type<'a>, kind: ExprKind<'a>) -> &'a Self {
        let expr = arena.alloc(Self { kind, ty, span, is_specialized: false });
        let may_fold = match kind {
            ExprKind::Index(first, _) | ExprKind::Binary(_, first, _) | ExprKind::Select(first, ..) => {
                first.constant().is_some()
            }
            ExprKind::Field(only, _) | ExprKind::Swizzle(only, _) => only.constant().is_some(),
            ExprKind::Unary(_, only) | ExprKind::Convert(only) => only.constant().is_some(),
            ExprKind::Construct([first, ..]) | ExprKind::Call(_, [first, ..]) => first.constant().is_some(),
            _ => false,
        };
        if may_fold {
            expr.fold(arena);
        }
        expr
    }

    #[inline(never)]
    fn fold(&mut self, arena: &'a Bump) {
        let mut is_specialized = false;
        let is_constant = self.operands().all(|operand| {
            is_specialized |= operand.is_specialized;
            operand.constant().is_some()
        });
        if is_constant && let Some(bits) = self.evaluate(arena) {
            (self.kind, self.is_specialized) = (ExprKind::Constant(bits), is_specialized);
        }
    }

    /// A constant scalar.
    pub fn scalar(arena: &'a Bump, span: Span, scalar: Scalar, bits: u64) -> &'a Self {
        let value = std::slice::from_ref(arena.alloc(Bits::new(scalar, bits)));
        Self::new(arena, span, Type::scalar(scalar), ExprKind::Constant(value))
    }

    fn operand(&self) -> Option<Operand<'a, u32>> {
        Some(Operand { shape: self.ty.shape()?, components: self.constant()? })
    }

    fn evaluate(&self, arena: &'a Bump) -> Option<&'a [Bits]> {
        let size = self.ty.components();
        let bits: Components<u32> = match self.kind {
            ExprKind::Index(whole, index) => {
                // An index out of range is reported elsewhere, unless specialization may yet mend it.
                let last = i64::from(whole.ty.element()?.1) - 1;
                return whole.constant()?.get(index.integer()?.min(last).max(0) as usize * size..)?.get(..size);
            }
            ExprKind::Field(whole, field) => {
                let Type::Struct(structure) = whole.ty else { return None };
                return whole.constant()?.get(structure.start_of(field)..)?.get(..size);
            }
            ExprKind::Select(condition, yes, no) => {
                return if condition.constant()?[0].low != 0 { yes } else { no }.constant();
            }
            ExprKind::Swizzle(whole, swizzle) => {
                let bits = whole.constant()?;
                swizzle.lanes().iter().map(|&lane| bits[usize::from(lane)]).collect()
            }
            ExprKind::Unary(op, operand) => op.apply(Folder, operand.operand()?),
            ExprKind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), a, b) => {
                let mut scalars = SmallVec::<Scalar, 16>::new();
                a.ty.scalars(&mut scalars);
                op.compare(Folder, &scalars, a.constant()?, b.constant()?)
            }
            ExprKind::Binary(op, a, b) => op.apply(Folder, a.operand()?, b.operand()?),
            ExprKind::Convert(operand) => builtin::convert(Folder, operand.operand()?, self.ty.shape()?.scalar),
            ExprKind::Construct(arguments) => {
                let all = arguments.iter().filter_map(|argument| argument.constant()).flatten().copied().collect();
                match self.ty {
                    Type::Numeric(shape) => builtin::construct(Folder, shape, arguments[0].ty.shape()?, all),
                    _ => all,
                }
            }
            ExprKind::Call(signature, arguments) => {
                let is_constant =
                    |intrinsic: &Intrinsic| intrinsic.is_pure() && *intrinsic != Intrinsic::Whole(Combining::Noise);
                let intrinsic = signature.intrinsic.filter(is_constant)?;
                let operands: Option<SmallVec<_, 4>> = arguments.iter().map(|argument| argument.operand()).collect();
                builtin::evaluate(Folder, intrinsic, &operands?, self.ty.shape()?)
            }
            _ => return None,
        };
        (bits.len() == size).then(|| &*arena.alloc_slice_copy(&bits))
    }
}
