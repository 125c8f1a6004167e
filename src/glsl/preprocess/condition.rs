//! The integer expressions of `#if` and `#line`.

use super::Preprocessor;
use crate::builtin::BinaryOp;
use crate::glsl::ast::Infix;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::literal;
use crate::source::{Span, limits};

type Outcome = Result<i64, (Span, String)>;

impl Preprocessor<'_, '_> {
    /// The value of a whole line.
    pub(super) fn evaluate(&mut self, span: Span, line: &[Token]) -> Option<i64> {
        let (value, rest) = self.evaluate_prefix(span, line)?;
        if let Some(extra) = rest.first() {
            self.error(extra.span, format!("expected an operator, found `{}`", self.text(*extra)));
        }
        Some(value)
    }

    /// The value of the expression that starts a line, and the expanded tokens after it.
    pub(super) fn evaluate_prefix(&mut self, span: Span, line: &[Token]) -> Option<(i64, Vec<Token>)> {
        let tokens = self.expand_condition(line);
        let mut evaluator = Evaluator { preprocessor: self, rest: &tokens, span, depth: 0, undefined: None };
        let outcome = evaluator.binary(0, true);
        let (rest, undefined) = (evaluator.rest.to_vec(), evaluator.undefined);
        if let Some(name) = undefined.filter(|_| self.dialect.version.is_es()) {
            let message = format!("`{}` is not a macro, which GLSL ES does not allow here", self.text(name));
            self.context.diagnostics.pedantic(name.span, message);
        }
        outcome.map_err(|(span, message)| self.error(span, message)).ok().map(|value| (value, rest))
    }

    /// Expands macros, and replaces each use of `defined` with its value.
    fn expand_condition(&mut self, line: &[Token]) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(line.len());
        self.push_isolated(line);
        loop {
            let token = self.next_raw();
            match token.kind {
                Kind::End => return tokens,
                Kind::Name if self.text(token) == "defined" => {
                    let value = self.defined_operand();
                    if value.is_none() {
                        self.error(token.span, "`defined` needs the name of a macro");
                    }
                    tokens.push(self.number(value.unwrap_or(false).into(), token.span));
                }
                _ => tokens.extend(self.expand(token)),
            }
        }
    }

    fn defined_operand(&mut self) -> Option<bool> {
        let parenthesized = self.take_raw(Kind::LeftParen).is_some();
        let name = self.take_raw(Kind::Name)?;
        (!parenthesized || self.take_raw(Kind::RightParen).is_some()).then(|| self.is_defined(name))
    }

    fn take_raw(&mut self, kind: Kind) -> Option<Token> {
        let token = self.next_raw();
        if token.kind != kind {
            self.pending.push(token);
        }
        (token.kind == kind).then_some(token)
    }
}

struct Evaluator<'p, 'a, 'c> {
    preprocessor: &'p Preprocessor<'a, 'c>,
    rest: &'p [Token],
    span: Span,
    depth: usize,
    /// A name that was taken as zero.
    undefined: Option<Token>,
}

impl Evaluator<'_, '_, '_> {
    /// An expression whose operators bind more tightly than `floor`. Faults count only where it is `live`.
    fn binary(&mut self, floor: u8, live: bool) -> Outcome {
        let mut left = self.unary(live)?;
        while let Some(token) = self.rest.first()
            && let Some(op) = Infix::from_token(token.kind).filter(|op| op.precedence() > floor)
        {
            self.rest = &self.rest[1..];
            let decided = matches!((op, left != 0), (Infix::And, false) | (Infix::Or, true));
            let right = self.binary(op.precedence(), live && !decided)?;
            left = match apply(op, left, right) {
                None if live => return Err((token.span, "division by zero".into())),
                value => value.unwrap_or(0),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Outcome {
        let &token = self.rest.split_off_first().ok_or_else(|| (self.span, "the expression ends too soon".into()))?;
        if self.depth == limits::NESTING {
            return Err((token.span, format!("the expression nests deeper than the limit of {}", limits::NESTING)));
        }
        self.depth += 1;
        let text = self.preprocessor.text(token);
        let value = match token.kind {
            Kind::Plus => self.unary(live)?,
            Kind::Minus => self.unary(live)?.wrapping_neg(),
            Kind::Tilde => !self.unary(live)?,
            Kind::Bang => (self.unary(live)? == 0).into(),
            Kind::LeftParen => {
                let value = self.binary(0, live)?;
                match self.rest.split_off_first() {
                    Some(close) if close.kind == Kind::RightParen => value,
                    Some(&other) => {
                        return Err((
                            other.span,
                            format!("expected an operator or `)`, found `{}`", self.preprocessor.text(other)),
                        ));
                    }
                    None => return Err((token.span, "this `(` has no `)`".into())),
                }
            }
            Kind::Name => {
                self.undefined = self.undefined.or(live.then_some(token));
                0
            }
            Kind::Number => match literal::parse(text) {
                Ok(literal) if literal.scalar.is_integer() => literal.bits as i64,
                _ => return Err((token.span, format!("`{text}` is not an integer"))),
            },
            _ => return Err((token.span, format!("expected an integer, found `{text}`"))),
        };
        self.depth -= 1;
        Ok(value)
    }
}

fn apply(op: Infix, a: i64, b: i64) -> Option<i64> {
    let op = match op {
        Infix::And => return Some((a != 0 && b != 0).into()),
        Infix::Or => return Some((a != 0 || b != 0).into()),
        Infix::Strict(op) => op,
    };
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => (b != 0).then(|| a.wrapping_div(b))?,
        BinaryOp::Rem => (b != 0).then(|| a.wrapping_rem(b))?,
        BinaryOp::Shl => a.wrapping_shl(b as u32),
        BinaryOp::Shr => a.wrapping_shr(b as u32),
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::LogicalXor => ((a != 0) != (b != 0)).into(),
        BinaryOp::Less => (a < b).into(),
        BinaryOp::Greater => (a > b).into(),
        BinaryOp::LessEqual => (a <= b).into(),
        BinaryOp::GreaterEqual => (a >= b).into(),
        BinaryOp::Equal => (a == b).into(),
        BinaryOp::NotEqual => (a != b).into(),
    })
}
