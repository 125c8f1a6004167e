//! Expressions.

use smallvec::SmallVec;

use super::products::as_product;
use super::{Lowerer, UNDEFINED, Values, narrow};
use crate::builtin::{self, BinaryOp, Bits, Component, Emitter, Operand, Scalar};
use crate::ssa::{Value, Words};
use crate::tree::{Expr, ExprKind, Flags, Stmt, StmtKind, Storage, Type, Variable};

/// The most scalar operations in the arms of a `?:`, `&&` or `||` that are not worth a branch.
const CHEAP_ARMS: usize = 12;

pub(super) fn operand<'v>(ty: Type<'_>, components: &'v [Component<Value>]) -> Operand<'v, Value> {
    Operand { shape: ty.leaf_shape(), components }
}

/// The type of each scalar of a value.
pub(super) fn scalars_of(ty: Type<'_>) -> SmallVec<Scalar, 16> {
    let mut scalars = SmallVec::new();
    ty.scalars(&mut scalars);
    scalars
}

/// What a variable holds before it is set.
pub(super) fn unset(ty: Type<'_>) -> Values {
    if let Type::Numeric(shape) = ty
        && shape.scalar != Scalar::Bool
    {
        return std::iter::repeat_n(UNDEFINED, shape.components()).collect();
    }
    let unset = |scalar| if scalar == Scalar::Bool { Component::narrow(Value::FALSE) } else { UNDEFINED };
    scalars_of(ty).into_iter().map(unset).collect()
}

impl<'a> Lowerer<'a, '_> {
    /// The value of a 32-bit scalar, or the low word of a wider one.
    pub(super) fn word(&mut self, expr: &'a Expr<'a>) -> Value {
        self.value(expr)[0].low
    }

    /// The value of an expression that has no 64-bit scalar.
    pub(super) fn words(&mut self, expr: &'a Expr<'a>) -> Words {
        self.value(expr).iter().map(|scalar| scalar.low).collect()
    }

    pub(super) fn value(&mut self, expr: &'a Expr<'a>) -> Values {
        if self.is_exhausted() {
            return unset(expr.ty);
        }
        let outer = std::mem::replace(&mut self.builder.span, expr.span);
        let value = self.evaluate(expr);
        self.builder.span = outer;
        self.work += value.len().max(1);
        value
    }

    pub(super) fn constant(&mut self, bits: Bits, scalar: Scalar) -> Component<Value> {
        let low =
            if scalar == Scalar::Bool { self.builder.boolean(bits.low != 0) } else { self.builder.word(bits.low) };
        Component { low, high: if scalar.is_wide() { self.builder.word(bits.high) } else { low } }
    }

    pub(super) fn constants(&mut self, bits: &[Bits], ty: Type<'a>) -> Values {
        match ty {
            Type::Numeric(shape) => bits.iter().map(|&bits| self.constant(bits, shape.scalar)).collect(),
            _ => bits.iter().zip(scalars_of(ty)).map(|(&bits, scalar)| self.constant(bits, scalar)).collect(),
        }
    }

    fn evaluate(&mut self, expr: &'a Expr<'a>) -> Values {
        match expr.kind {
            ExprKind::Error => unreachable!("a tree with errors is not lowered"),
            ExprKind::Constant(bits) => self.constants(bits, expr.ty),
            ExprKind::Variable(variable) if let Some(cells) = self.plain_cells(variable) => Values::from(cells),
            ExprKind::Swizzle(&Expr { kind: ExprKind::Variable(variable), .. }, swizzle)
                if let Some(cells) = self.plain_cells(variable) =>
            {
                swizzle.lanes().iter().map(|&lane| cells[usize::from(lane)]).collect()
            }
            ExprKind::Swizzle(whole, swizzle) if !is_place(whole) => {
                let whole = self.value(whole);
                swizzle.lanes().iter().map(|&lane| whole[usize::from(lane)]).collect()
            }
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Field(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Dereference(_) => {
                let place = self.place(expr);
                self.read(&place)
            }
            ExprKind::NonUniform(inner) => {
                self.builder.keys_may_differ = true;
                self.value(inner)
            }
            ExprKind::Length(array) => narrow([self.length(array)]),
            ExprKind::Stride(reference) => {
                let bytes = self.reference_stride(reference);
                [self.constant(Bits::new(Scalar::U64, bytes.into()), Scalar::U64)].into()
            }
            ExprKind::Unary(op, only) => {
                let value = self.value(only);
                op.apply(&mut self.builder, operand(only.ty, &value))
            }
            ExprKind::Binary(..) if let Some(operands) = as_product(expr) => self.product(operands),
            ExprKind::Binary(op, a, b) => {
                let (left, right) = (self.value(a), self.value(b));
                match op {
                    BinaryOp::Equal | BinaryOp::NotEqual => {
                        op.compare(&mut self.builder, &scalars_of(a.ty), &left, &right)
                    }
                    _ => op.apply(&mut self.builder, operand(a.ty, &left), operand(b.ty, &right)),
                }
            }
            ExprKind::Select(condition, yes, no) => self.choose(condition, yes, no),
            ExprKind::Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            ExprKind::Convert(only) => {
                let value = self.value(only);
                self.convert(value, only.ty, expr.ty)
            }
            ExprKind::Construct(arguments) => {
                let mut all = Values::new();
                arguments.iter().for_each(|argument| all.extend(&self.value(argument)));
                match expr.ty {
                    Type::Numeric(shape) => {
                        builtin::construct(&mut self.builder, shape, arguments[0].ty.leaf_shape(), all)
                    }
                    _ => all,
                }
            }
            ExprKind::Assign(op, target, value) => self.assign(op, target, value).1,
            ExprKind::Postfix(op, target, value) => self.assign(Some(op), target, value).0,
            ExprKind::Call(signature, arguments) => self.call(expr, signature, arguments),
            ExprKind::Dispatch(signature, arguments) => self.dispatch(signature, arguments),
        }
    }

    /// The value of a variable that is in cells. Most reads are of such variables, and need no [`Lowerer::place`].
    fn plain_cells(&self, variable: &Variable<'a>) -> Option<&[Component<Value>]> {
        self.cells_of(variable)
            .filter(|_| !variable.flags().contains(Flags::NONUNIFORM))
            .map(|cells| self.cells.slice(cells))
    }

    /// A value of type `from` as one of type `to`, which has the same shape.
    pub(super) fn convert(&mut self, value: Values, from: Type<'a>, to: Type<'a>) -> Values {
        match (from.leaf_shape().scalar, to.leaf_shape().scalar) {
            (from, to) if from == to => value,
            (_, to) => builtin::convert(&mut self.builder, operand(from, &value), to),
        }
    }

    /// The target's old value, if there is an operator, and its new one.
    fn assign(&mut self, op: Option<BinaryOp>, target: &'a Expr<'a>, source: &'a Expr<'a>) -> (Values, Values) {
        let was_exact = self.builder.exact;
        self.builder.exact |= self.exactness.has_target(target);
        let place = self.place(target);
        let (mut old, mut new) = (Values::new(), self.value(source));
        if let Some(op) = op {
            old = self.read(&place);
            new = op.apply(&mut self.builder, operand(target.ty, &old), operand(source.ty, &new));
        }
        self.write(&place, &new);
        self.builder.exact = was_exact;
        (old, new)
    }

    fn choose(&mut self, condition: &'a Expr<'a>, yes: &'a Expr<'a>, no: &'a Expr<'a>) -> Values {
        let holds = self.word(condition);
        if let Some(holds) = self.builder.constant(holds) {
            return self.value(if holds != 0 { yes } else { no });
        }
        if spend_on(yes, CHEAP_ARMS).and_then(|left| spend_on(no, left)).is_some() {
            let (yes, no) = (self.value(yes), self.value(no));
            return yes.into_iter().zip(no).map(|(yes, no)| self.select(holds, yes, no)).collect();
        }
        let result = self.cells.add(&unset(yes.ty));
        let arm = &mut |this: &mut Self, is_first| {
            let value = this.value(if is_first { yes } else { no });
            result.clone().zip(value).for_each(|(cell, scalar)| this.cells.set(cell, scalar));
        };
        let arms = &*self.context.arena.alloc([yes, no].map(|arm| Stmt { kind: StmtKind::Expr(arm), span: arm.span }));
        self.flat_if(self.flattens(condition, holds, arms.iter()), |this| this.branch(holds, arm));
        Values::from(self.cells.slice(result))
    }
}

/// Whether an expression names something, so that only the part that is wanted need be read.
pub(super) fn is_place(expr: &Expr<'_>) -> bool {
    matches!(expr.kind, ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Field(..) | ExprKind::Swizzle(..))
}

/// What is left of `budget` after the operations of `expr`, if it is enough and they can run needlessly.
fn spend_on(expr: &Expr<'_>, budget: usize) -> Option<usize> {
    let cost = match expr.kind {
        ExprKind::Variable(variable) if matches!(variable.storage(), Storage::Buffer | Storage::Shared) => return None,
        ExprKind::Index(_, index) if index.constant().is_none() => return None,
        ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Field(..) => 0,
        ExprKind::Swizzle(..) | ExprKind::Construct(_) => 0,
        ExprKind::Unary(..) | ExprKind::Convert(_) | ExprKind::Select(..) => expr.ty.components(),
        ExprKind::Binary(_, a, b) => a.ty.components().max(b.ty.components()),
        ExprKind::Call(signature, [first, ..]) if signature.intrinsic?.is_pure() && expr.targets().next().is_none() => {
            2 * first.ty.components()
        }
        _ => return None,
    };
    expr.operands().try_fold(budget.checked_sub(cost)?, |left, operand| spend_on(operand, left))
}
