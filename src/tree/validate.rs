//! Checks the invariants that lowering relies on. Debug builds run it on every linked stage.

use rustc_hash::FxHashSet;

use super::{Expr, ExprKind, Jump, Stmt, StmtKind, Type, Unit, VariableId};
use crate::builtin::BinaryOp;

/// Says what is wrong with a linked stage, if anything is.
pub fn validate(unit: &Unit<'_>) -> Result<(), String> {
    let bodies = unit.signatures().filter_map(|signature| Some((signature.body.get()?, signature.result)));
    let mut declared: FxHashSet<_> = unit.globals.iter().map(|global| global.id).collect();
    bodies.chain([(unit.initializers, Type::Void)]).try_for_each(|(body, result)| {
        declared.extend(body.parameters.iter().map(|parameter| parameter.id));
        let mut validator = Validator { declared: &mut declared, result };
        body.statements.iter().try_for_each(|statement| validator.statement(statement, Around::default()))
    })
}

/// What a statement is inside.
#[derive(Clone, Copy, Default)]
struct Around {
    a_loop: bool,
    a_switch: bool,
}

struct Validator<'a, 'v> {
    declared: &'v mut FxHashSet<VariableId>,
    result: Type<'a>,
}

impl<'a> Validator<'a, '_> {
    fn statement(&mut self, statement: &Stmt<'a>, mut around: Around) -> Result<(), String> {
        statement.expr().map_or(Ok(()), |expr| self.expr(expr))?;
        let is_valid = match statement.kind {
            StmtKind::Declare(variable, value) => {
                self.declared.insert(variable.id);
                value.is_none_or(|value| value.ty.matches(variable.ty))
            }
            StmtKind::If(condition, ..) => condition.ty == Type::BOOL,
            StmtKind::Switch(selector, _) => {
                around.a_switch = true;
                selector.ty.as_scalar().is_some_and(|scalar| scalar.is_integer())
            }
            StmtKind::Loop(_) => {
                around.a_loop = true;
                true
            }
            StmtKind::Jump(Jump::Break) => around.a_loop || around.a_switch,
            StmtKind::Jump(Jump::Continue) => around.a_loop,
            StmtKind::Return(value) => value.map_or(Type::Void, |value| value.ty).matches(self.result),
            StmtKind::Expr(_) | StmtKind::Block(_) | StmtKind::Jump(_) => true,
        };
        if !is_valid {
            return Err(format!("the statement at {:?} is ill-formed", statement.span));
        }
        statement.children().try_for_each(|child| self.statement(child, around))
    }

    fn expr(&self, expr: &Expr<'a>) -> Result<(), String> {
        let scalar = |expr: &Expr<'_>| expr.ty.leaf_shape().scalar;
        let is_valid = match expr.kind {
            ExprKind::Error => false,
            ExprKind::Constant(bits) => bits.len() == expr.ty.components(),
            ExprKind::Variable(variable) => self.declared.contains(&variable.id),
            ExprKind::Index(whole, index) => whole.ty.element().is_some() && scalar(index).is_integer(),
            ExprKind::Field(whole, field) => matches!(whole.ty, Type::Struct(whole) if field < whole.fields.len()),
            ExprKind::Swizzle(whole, swizzle) => swizzle.lanes().iter().all(|&lane| lane < whole.ty.leaf_shape().rows),
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, ..)
            | ExprKind::Assign(Some(BinaryOp::Shl | BinaryOp::Shr), ..) => true,
            ExprKind::Binary(_, a, b) | ExprKind::Assign(Some(_), a, b) | ExprKind::Postfix(_, a, b) => {
                scalar(a) == scalar(b)
            }
            ExprKind::Assign(None, target, value) => target.ty.matches(value.ty),
            ExprKind::Select(condition, yes, no) => condition.ty == Type::BOOL && yes.ty.matches(no.ty),
            ExprKind::Convert(operand) => operand.ty.components() == expr.ty.components(),
            ExprKind::Call(signature, arguments) => {
                let mut pairs = signature.parameters.iter().zip(arguments);
                signature.parameters.len() == arguments.len()
                    && pairs.all(|(parameter, argument)| parameter.is_written() || parameter.ty.matches(argument.ty))
            }
            _ => true,
        };
        if !is_valid || expr.ty.is_error() {
            return Err(format!("the expression of type {} at {:?} is ill-formed", expr.ty, expr.span));
        }
        expr.operands().try_for_each(|operand| self.expr(operand))
    }
}
