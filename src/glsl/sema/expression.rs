//! Expressions: names and literals, and the way to all the rest.

use super::Analyzer;
use super::lint::Wanted;
use super::scope::Entity;
use crate::builtin::{Feature, Scalar};
use crate::glsl::ast::{self, Name};
use crate::glsl::literal;
use crate::glsl::names::Symbol;
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Flags, Qualifiers, Type, Usage, Variable};

impl<'a> Analyzer<'a, '_> {
    /// An expression whose value is read.
    pub(super) fn value(&mut self, expr: &ast::Expr<'a>) -> &'a Expr<'a> {
        let value = self.expr(expr);
        self.read(value);
        value
    }

    /// An expression that may yet be read, written or only picked from.
    pub(super) fn expr(&mut self, mut expr: &ast::Expr<'a>) -> &'a Expr<'a> {
        while let ast::ExprKind::Parenthesized(inner) = expr.kind {
            expr = inner;
        }
        match expr.kind {
            ast::ExprKind::Name(symbol) => self.name(Name { symbol, span: expr.span }),
            ast::ExprKind::Number(symbol) => self.number(symbol, expr.span),
            _ => match self.nested(expr.span, "expressions", |this| this.compound(expr)) {
                Some(compound) => compound,
                None => self.invalid(expr.span),
            },
        }
    }

    fn compound(&mut self, expr: &ast::Expr<'a>) -> &'a Expr<'a> {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        match expr.kind {
            Syntax::Name(_) | Syntax::Number(_) | Syntax::Parenthesized(_) => self.expr(expr),
            Syntax::Bool(value) => Expr::scalar(self.arena, span, Scalar::Bool, value.into()),

            Syntax::Index(whole, Some(index)) => self.index(whole, index, span),
            Syntax::Field(whole, symbol) => self.field(whole, Name { symbol, span }),
            Syntax::Call(callee, arguments) => self.call(callee, arguments, span),
            Syntax::Unary(op, operand) => self.unary(op, operand, span),
            Syntax::Step { op, postfix, target } => self.step(op, postfix, target, span),
            Syntax::Infix(op, left, right) => self.infix(op, left, right, span),
            Syntax::Assign(op, target, value) => self.assign(op, target, value, span),
            Syntax::Select(condition, yes, no) => self.select(condition, yes, no, span),
            Syntax::Comma(first, second) => self.comma(first, second, span),
            Syntax::Index(_, None) => self.fail(span, "expected an index between the brackets"),
            Syntax::Type(_) | Syntax::Struct(_) => self.fail(span, "expected a value, found a type"),
            Syntax::List(_) => self.fail(span, "a list in braces can only initialize a variable"),
        }
    }

    fn name(&mut self, name: Name) -> &'a Expr<'a> {
        let (span, symbol) = (name.span, name.symbol);
        let kind = match self.scopes.get(symbol).or_else(|| self.find_builtin(name)) {
            Some(Entity::Variable(variable)) => return self.variable(variable, span),
            Some(Entity::Member(block, index)) => return self.member(self.variable(block, span), index, span),
            Some(Entity::Constant(value)) => return self.arena.alloc(Expr { span, ..*value }),
            Some(Entity::Type(_)) => "a type",
            Some(Entity::Function) => "a function",
            Some(Entity::Block) => "the name of a block",
            None => {
                if !self.explain_missing_builtin(name) {
                    self.report_unknown(name, Wanted::Variable);
                }
                // Further uses in this scope are no news.
                let stand_in = self.context.variable(self.text(symbol), span, Type::Error, Qualifiers::default());
                self.scopes.bind(name, Entity::Variable(stand_in));
                return self.invalid(span);
            }
        };
        self.fail(span, format!("`{}` is {kind}, not a value", self.text(symbol)))
    }

    /// A use of a variable, or its value if it is a constant.
    pub(super) fn variable(&self, variable: &'a Variable<'a>, span: Span) -> &'a Expr<'a> {
        match variable.value.get() {
            Some(value) if variable.flags().contains(Flags::CONST) => {
                variable.note(Usage::READ);
                self.arena.alloc(Expr { span, ..*value })
            }
            _ => self.make(span, variable.ty, ExprKind::Variable(variable)),
        }
    }

    fn number(&mut self, symbol: Symbol, span: Span) -> &'a Expr<'a> {
        if let Some(Entity::Constant(value)) = self.scopes.get(symbol) {
            return self.arena.alloc(Expr { span, ..*value });
        }
        let text = self.text(symbol);
        let literal = match literal::parse(text) {
            Ok(literal) => literal,
            Err(why) => return self.fail(span, format!("`{text}` is not a number: {why}")),
        };
        let (scalar, mut bits) = (literal.scalar, literal.bits);
        self.require(scalar.feature(), span, format_args!("the suffix of `{text}`"));
        if literal.has_suffix && scalar == Scalar::F32 {
            self.expect(Feature::Glsl120, span, format_args!("the suffix of `{text}`"));
        }
        if scalar.is_integer() && !scalar.is_wide() {
            self.check_range(literal, text, span);
            if scalar == Scalar::I16 {
                bits = i64::from(bits as i16).cast_unsigned();
            }
        }
        let value = Expr::scalar(self.arena, span, scalar, bits);
        self.scopes.remember(symbol, Entity::Constant(value));
        value
    }

    fn check_range(&mut self, literal: literal::Literal, text: &str, span: Span) {
        let width = literal.scalar.bits();
        if literal.bits >> width != 0 {
            let message = format!("`{text}` does not fit in {width} bits");
            if self.has(Feature::Glsl130) {
                self.error(span, message);
            } else {
                self.context.diagnostics.warning(span, message);
            }
        } else if literal.scalar.is_signed() && literal.is_decimal && literal.bits > 1 << (width - 1) {
            self.context
                .diagnostics
                .warning(span, format!("`{text}` is past the largest signed value, so it is negative"));
        }
    }

    /// A scalar `bool` that decides what runs.
    pub(super) fn condition(&mut self, expr: &ast::Expr<'a>) -> &'a Expr<'a> {
        let condition = self.value(expr);
        self.check_condition(condition)
    }

    pub(super) fn check_condition(&mut self, condition: &'a Expr<'a>) -> &'a Expr<'a> {
        match condition.ty {
            ty if ty == Type::BOOL || ty.is_error() => condition,
            ty => self.fail(condition.span, format!("expected a `bool`, found `{ty}`")),
        }
    }

    /// The value of a constant integer expression, which `what` must be.
    pub(super) fn constant_integer(&mut self, value: &Expr<'a>, what: &str) -> Option<i64> {
        match value.ty.as_scalar() {
            _ if value.ty.is_error() || value.integer().is_some() => {}
            Some(scalar) if scalar.is_integer() => _ = self.error(value.span, format!("{what} must be a constant")),
            _ => _ = self.error(value.span, format!("{what} must be an integer, not `{}`", value.ty)),
        }
        value.integer()
    }
}
