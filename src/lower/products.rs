//! Products of matrices.
//!
//! `A * (B * v)` takes under half the operations of `(A * B) * v`. So unless it is exact, a product is kept as its
//! factors until it is known whether a vector is at one end.

use smallvec::SmallVec;

use super::{Lowerer, Values};
use crate::Optimization;
use crate::builtin::{BinaryOp, Operand, Shape};
use crate::tree::{Expr, ExprKind, Stmt, StmtKind, Variable};

/// From this many vectors on, it costs no more to multiply the matrices first.
const VECTORS_THAT_SHARE: u32 = 4;
/// How many nodes of the tree are searched for the uses of a variable.
const SEARCHED_NODES: usize = 2048;

pub(super) type Factors = SmallVec<(Shape, Values), 4>;

/// The operands of a product in the sense of linear algebra.
pub(super) fn as_product<'a>(expr: &Expr<'a>) -> Option<[&'a Expr<'a>; 2]> {
    let ExprKind::Binary(BinaryOp::Mul, left, right) = expr.kind else { return None };
    let (a, b) = (left.ty.shape()?, right.ty.shape()?);
    ((a.is_matrix() || b.is_matrix()) && !a.is_scalar() && !b.is_scalar()).then_some([left, right])
}

fn is_matrix(expr: &Expr<'_>) -> bool {
    expr.ty.shape().is_some_and(Shape::is_matrix)
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn product(&mut self, [left, right]: [&'a Expr<'a>; 2]) -> Values {
        let mut factors = self.factors(left);
        factors.extend(self.factors(right));
        let product = if is_matrix(right) {
            factors.into_iter().reduce(|left, right| self.multiply(&left, &right))
        } else {
            factors.into_iter().rev().reduce(|right, left| self.multiply(&left, &right))
        };
        product.expect("a product has factors").1
    }

    fn factors(&mut self, expr: &'a Expr<'a>) -> Factors {
        match (expr.kind, as_product(expr)) {
            (ExprKind::Variable(variable), _) if let Some(factors) = self.factored.get(&variable.id) => factors.clone(),
            (_, Some([left, right]))
                if is_matrix(expr) && self.options.enables(Optimization::MatrixChains) && !self.builder.exact =>
            {
                let mut factors = self.factors(left);
                factors.extend(self.factors(right));
                factors
            }
            _ => [(expr.ty.leaf_shape(), self.value(expr))].into(),
        }
    }

    fn multiply(&mut self, left: &(Shape, Values), right: &(Shape, Values)) -> (Shape, Values) {
        let [a, b] = [left, right].map(|(shape, components)| Operand { shape: *shape, components });
        let shape = match a.shape.is_matrix() {
            true => Shape { rows: a.shape.rows, ..b.shape },
            false => Shape::vector(a.shape.scalar, b.shape.columns),
        };
        self.work += shape.components();
        (shape, BinaryOp::Mul.apply(&mut self.builder, a, b))
    }

    /// Leaves a new variable as the factors of its value, if that suits its `scope`. Says whether it did.
    pub(super) fn declare_as_factors(
        &mut self,
        variable: &'a Variable<'a>,
        value: &'a Expr<'a>,
        scope: &[Stmt<'a>],
    ) -> bool {
        if !(is_matrix(value) && as_product(value).is_some()) {
            return false;
        }
        self.factored.remove(&variable.id);
        let mut uses = Uses { variable, with_vectors: 0, with_matrices: 0, budget: SEARCHED_NODES };
        let is_only_a_factor = self.options.enables(Optimization::MatrixChains)
            && !self.builder.exact
            && scope.iter().all(|statement| uses.statement(statement, false))
            && matches!((uses.with_vectors, uses.with_matrices), (..VECTORS_THAT_SHARE, 0) | (0, 1));
        if is_only_a_factor {
            let factors = self.factors(value);
            self.factored.insert(variable.id, factors);
        }
        is_only_a_factor
    }
}

/// Counts the products that a variable is a factor of. Each method says whether it found no other use.
struct Uses<'a> {
    variable: &'a Variable<'a>,
    with_vectors: u32,
    with_matrices: u32,
    budget: usize,
}

impl<'a> Uses<'a> {
    fn statement(&mut self, statement: &Stmt<'a>, is_repeated: bool) -> bool {
        let is_repeated = is_repeated || matches!(statement.kind, StmtKind::Loop(_));
        self.spend()
            && statement.expr().is_none_or(|expr| self.expr(expr, is_repeated))
            && statement.children().all(|child| self.statement(child, is_repeated))
    }

    fn expr(&mut self, expr: &Expr<'a>, is_repeated: bool) -> bool {
        let is_factor_of = as_product(expr).is_some() && !is_repeated;
        let is_use =
            |this: &Self, part: &Expr<'a>| matches!(part.kind, ExprKind::Variable(it) if it.id == this.variable.id);
        self.spend()
            && !is_use(self, expr)
            && expr.operands().all(|operand| match is_factor_of && is_use(self, operand) {
                true => {
                    *(if is_matrix(expr) { &mut self.with_matrices } else { &mut self.with_vectors }) += 1;
                    true
                }
                false => self.expr(operand, is_repeated),
            })
    }

    fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0
    }
}
