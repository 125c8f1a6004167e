//! Copies function bodies, with their variables and callees remapped.

use bumpalo::collections::Vec as List;
use rustc_hash::FxHashMap;

use super::{Body, Case, Context, Expr, ExprKind, Loop, Stmt, StmtKind, Variable, VariableId};

/// Copies trees. Variables that they declare are made afresh, and others are kept unless they are mapped.
pub struct Cloner<'a, 'c> {
    context: &'c Context<'a>,
    variables: FxHashMap<VariableId, &'a Variable<'a>>,
    calls: List<'a, &'a Expr<'a>>,
}

impl<'a, 'c> Cloner<'a, 'c> {
    pub fn new(context: &'c Context<'a>, variables: FxHashMap<VariableId, &'a Variable<'a>>) -> Self {
        Self { context, variables, calls: List::new_in(context.arena) }
    }

    pub fn body(&mut self, body: &Body<'a>) -> &'a Body<'a> {
        let arena = self.context.arena;
        let parameters = arena.alloc_slice_fill_iter(body.parameters.iter().map(|parameter| self.fresh(parameter)));
        let statements = self.statements(body.statements);
        let calls = std::mem::replace(&mut self.calls, List::new_in(arena)).into_bump_slice();
        arena.alloc(Body::new(parameters, statements, calls, body.depth))
    }

    fn fresh(&mut self, old: &Variable<'a>) -> &'a Variable<'a> {
        let new = self.context.variable(old.name, old.span, old.ty, old.qualifiers.get());
        new.note(old.usage.get());
        self.variables.insert(old.id, new);
        new
    }

    fn statements(&mut self, statements: &[Stmt<'a>]) -> &'a [Stmt<'a>] {
        self.context.arena.alloc_slice_fill_iter(statements.iter().map(|statement| self.statement(statement)))
    }

    fn statement(&mut self, statement: &Stmt<'a>) -> Stmt<'a> {
        use StmtKind::*;
        let arena = self.context.arena;
        let kind = match statement.kind {
            Declare(variable, value) => Declare(self.fresh(variable), value.map(|value| self.expr(value))),
            Expr(expr) => Expr(self.expr(expr)),
            Block(body) => Block(self.statements(body)),
            If(condition, yes, no) => If(self.expr(condition), self.statements(yes), self.statements(no)),
            Loop(old) => {
                Loop(arena.alloc(self::Loop::new(self.statements(old.body), self.statements(old.continuing), old.hint)))
            }
            Switch(selector, cases) => {
                let selector = self.expr(selector);
                let cases = cases.iter().map(|case| Case { body: self.statements(case.body), ..*case });
                Switch(selector, arena.alloc_slice_fill_iter(cases))
            }
            Return(value) => Return(value.map(|value| self.expr(value))),
            Jump(jump) => Jump(jump),
        };
        Stmt { kind, ..*statement }
    }

    fn exprs(&mut self, exprs: &[&'a Expr<'a>]) -> &'a [&'a Expr<'a>] {
        self.context.arena.alloc_slice_fill_iter(exprs.iter().map(|expr| self.expr(expr)))
    }

    fn expr(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        use ExprKind::*;
        let kind = match expr.kind {
            Error | Constant(_) | Stride(_) => return expr,
            Variable(variable) => Variable(self.variables.get(&variable.id).unwrap_or(&variable)),
            Index(whole, index) => Index(self.expr(whole), self.expr(index)),
            Field(whole, field) => Field(self.expr(whole), field),
            Swizzle(whole, swizzle) => Swizzle(self.expr(whole), swizzle),
            Dereference(reference) => Dereference(self.expr(reference)),
            Length(array) => Length(self.expr(array)),
            Unary(op, operand) => Unary(op, self.expr(operand)),
            Binary(op, a, b) => Binary(op, self.expr(a), self.expr(b)),
            Select(condition, yes, no) => Select(self.expr(condition), self.expr(yes), self.expr(no)),
            Comma(first, second) => Comma(self.expr(first), self.expr(second)),
            Convert(operand) => Convert(self.expr(operand)),
            Construct(arguments) => Construct(self.exprs(arguments)),
            Assign(op, target, value) => Assign(op, self.expr(target), self.expr(value)),
            Postfix(op, target, value) => Postfix(op, self.expr(target), self.expr(value)),
            Call(signature, arguments) => Call(signature, self.exprs(arguments)),
            Dispatch(signature, arguments) => Dispatch(signature, self.exprs(arguments)),
            NonUniform(operand) => NonUniform(self.expr(operand)),
        };
        let copy = &*self.context.arena.alloc(Expr { kind, ..*expr });
        if matches!(kind, Call(signature, _) | Dispatch(signature, _) if signature.intrinsic.is_none()) {
            self.calls.push(copy);
        }
        copy
    }
}
