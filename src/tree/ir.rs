//! Expressions and statements.

use std::cell::OnceCell;

use super::loops::LoopFacts;
use super::{Signature, Type, Variable};
use crate::builtin::{BinaryOp, Bits, UnaryOp};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Type<'a>,
    pub span: Span,
    /// It is a constant only for the present values of the specialization constants.
    pub is_specialized: bool,
}

/// Operands are evaluated from left to right.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// What has been reported as wrong.
    Error,
    Constant(&'a [Bits]),
    Variable(&'a Variable<'a>),
    /// An element of an array, a column of a matrix or a component of a vector.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Field(&'a Expr<'a>, usize),
    Swizzle(&'a Expr<'a>, Swizzle),
    /// The block that a buffer reference points at.
    Dereference(&'a Expr<'a>),
    /// The length of an array that linking or a buffer's size decides.
    Length(&'a Expr<'a>),
    /// The size in bytes of the blocks that a reference type points at, for arithmetic on references.
    Stride(Type<'a>),
    Unary(UnaryOp, &'a Expr<'a>),
    Binary(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    /// Evaluates the condition and then one of the others. `&&` and `||` are written so.
    Select(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Comma(&'a Expr<'a>, &'a Expr<'a>),
    /// The same shape, of another scalar type. A reference counts as a `uint64_t`.
    Convert(&'a Expr<'a>),
    /// The arguments already have the right scalar type, or the types of the members.
    Construct(&'a [&'a Expr<'a>]),
    /// With an operator, it is applied to the target's old value and the value.
    Assign(Option<BinaryOp>, &'a Expr<'a>, &'a Expr<'a>),
    /// `x++` or `x--`: as `Assign`, but gives the old value.
    Postfix(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    /// An `out` argument may differ in type from its parameter, and is converted on return.
    Call(&'a Signature<'a>, &'a [&'a Expr<'a>]),
    /// A call through a subroutine uniform, which is the first argument. The signature is that of its type.
    Dispatch(&'a Signature<'a>, &'a [&'a Expr<'a>]),
    /// `nonuniformEXT`.
    NonUniform(&'a Expr<'a>),
}

/// A choice of one to four components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    lanes: [u8; 4],
    count: u8,
}

impl Swizzle {
    /// The first four of `lanes`.
    pub fn new(lanes: impl IntoIterator<Item = u8>) -> Self {
        let mut swizzle = Self { lanes: [0; 4], count: 0 };
        for (slot, lane) in swizzle.lanes.iter_mut().zip(lanes) {
            *slot = lane;
            swizzle.count += 1;
        }
        swizzle
    }

    pub fn lanes(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }

    /// The swizzle that is this one, and then `outer` of its result.
    pub fn then(self, outer: Self) -> Self {
        Self::new(outer.lanes().iter().map(|&lane| self.lanes[usize::from(lane)]))
    }

    pub fn has_repeats(self) -> bool {
        self.lanes().iter().fold(0_u8, |seen, lane| seen | 1 << lane).count_ones() != u32::from(self.count)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

/// Each list of statements is a scope.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Declare(&'a Variable<'a>, Option<&'a Expr<'a>>),
    Expr(&'a Expr<'a>),
    Block(&'a [Stmt<'a>]),
    If(&'a Expr<'a>, &'a [Stmt<'a>], &'a [Stmt<'a>]),
    Loop(&'a Loop<'a>),
    /// Variables that outlive a case are declared before the switch.
    Switch(&'a Expr<'a>, &'a [Case<'a>]),
    Jump(Jump),
    Return(Option<&'a Expr<'a>>),
}

/// A statement that is one keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Jump {
    Break,
    Continue,
    Discard,
    /// Makes the invocation a helper, which runs on.
    Demote,
}

/// Any loop. Its condition is an `if` that breaks: first in the body, or for `do`, in the continuing part.
#[derive(Debug)]
pub struct Loop<'a> {
    pub body: &'a [Stmt<'a>],
    /// Runs after the body, or after a `continue`.
    pub continuing: &'a [Stmt<'a>],
    pub hint: LoopHint,
    pub(super) facts: OnceCell<LoopFacts<'a>>,
}

impl<'a> Loop<'a> {
    pub fn new(body: &'a [Stmt<'a>], continuing: &'a [Stmt<'a>], hint: LoopHint) -> Self {
        Self { body, continuing, hint, facts: OnceCell::new() }
    }

    /// The condition of a `for` or a `while`, whose test is the first statement of the body.
    pub fn condition(&self) -> Option<&'a Expr<'a>> {
        match self.body.first()?.kind {
            StmtKind::If(condition, [], [Stmt { kind: StmtKind::Jump(Jump::Break), .. }]) => Some(condition),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopHint {
    #[default]
    None,
    Unroll,
    DontUnroll,
}

/// Labels, and the statements up to the next ones. Control falls through unless they jump.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub values: &'a [Bits],
    pub is_default: bool,
    pub body: &'a [Stmt<'a>],
}

impl<'a> Expr<'a> {
    pub fn constant(&self) -> Option<&'a [Bits]> {
        if let ExprKind::Constant(bits) = self.kind { Some(bits) } else { None }
    }

    /// The value of a constant integer.
    pub fn integer(&self) -> Option<i64> {
        let scalar = self.ty.as_scalar().filter(|scalar| scalar.is_integer())?;
        Some(self.constant()?[0].integer(scalar))
    }

    /// The whole that this expression picks a part of.
    pub fn whole(&self) -> Option<&'a Self> {
        match self.kind {
            ExprKind::Index(whole, _)
            | ExprKind::Field(whole, _)
            | ExprKind::Swizzle(whole, _)
            | ExprKind::NonUniform(whole) => Some(whole),
            _ => None,
        }
    }

    /// This expression, and each whole that it is a part of.
    pub fn path(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |part| part.whole())
    }

    /// The variable that this is, or is a part of.
    pub fn root(&self) -> Option<&'a Variable<'a>> {
        if let ExprKind::Variable(variable) = self.path().last()?.kind { Some(variable) } else { None }
    }

    /// The operands, in order.
    pub fn operands(&self) -> impl Iterator<Item = &'a Self> + Clone + use<'a> {
        use ExprKind::*;
        let (few, many): ([Option<&'a Self>; 3], &'a [&'a Self]) = match self.kind {
            Error | Constant(_) | Variable(_) | Stride(_) => ([None; 3], &[]),
            Field(a, _) | Swizzle(a, _) | Dereference(a) | Length(a) | Unary(_, a) | Convert(a) | NonUniform(a) => {
                ([Some(a), None, None], &[])
            }
            Index(a, b) | Binary(_, a, b) | Comma(a, b) | Assign(_, a, b) | Postfix(_, a, b) => {
                ([Some(a), Some(b), None], &[])
            }
            Select(a, b, c) => ([Some(a), Some(b), Some(c)], &[]),
            Construct(all) | Call(_, all) | Dispatch(_, all) => ([None; 3], all),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }

    /// The operands that this expression itself writes to.
    pub fn targets(&self) -> impl Iterator<Item = &'a Self> + use<'a> {
        let (target, parameters, arguments) = match self.kind {
            ExprKind::Assign(_, target, _) | ExprKind::Postfix(_, target, _) => (Some(target), &[][..], &[][..]),
            ExprKind::Call(signature, arguments) => (None, signature.parameters, arguments),
            ExprKind::Dispatch(signature, arguments) => (None, signature.parameters, &arguments[1..]),
            _ => (None, &[][..], &[][..]),
        };
        let written = parameters.iter().zip(arguments).filter(|(parameter, _)| parameter.is_written());
        target.into_iter().chain(written.map(|(_, &argument)| argument))
    }

    /// Visits this expression and all inside it, each before its operands.
    pub fn walk(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands().for_each(|operand| operand.walk(visit));
    }

    /// Whether `test` holds of this expression or of any inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().any(|operand| operand.any(test))
    }
}

/// What a walk over statements comes upon.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt<'a>),
    Expr(&'a Expr<'a>),
}

impl<'a> Stmt<'a> {
    /// The expression that the statement itself evaluates.
    pub fn expr(&self) -> Option<&'a Expr<'a>> {
        match self.kind {
            StmtKind::Declare(_, value) | StmtKind::Return(value) => value,
            StmtKind::Expr(value) | StmtKind::If(value, ..) | StmtKind::Switch(value, _) => Some(value),
            StmtKind::Block(_) | StmtKind::Loop(_) | StmtKind::Jump(_) => None,
        }
    }

    /// The variable that the statement sets to a constant, if that is what it does, and the constant.
    pub fn constant_assignment(&self) -> Option<(&'a Variable<'a>, &'a [Bits])> {
        match self.kind {
            StmtKind::Declare(variable, value) => Some((variable, value?.constant()?)),
            StmtKind::Expr(&Expr {
                kind: ExprKind::Assign(None, &Expr { kind: ExprKind::Variable(variable), .. }, value),
                ..
            }) => Some((variable, value.constant()?)),
            _ => None,
        }
    }

    /// The statements directly inside it.
    pub fn children(&self) -> impl Iterator<Item = &'a Self> + use<'a> {
        let (first, second, cases): (&[Self], &[Self], &[Case<'a>]) = match self.kind {
            StmtKind::Block(body) => (body, &[], &[]),
            StmtKind::If(_, yes, no) => (yes, no, &[]),
            StmtKind::Loop(inner) => (inner.body, inner.continuing, &[]),
            StmtKind::Switch(_, cases) => (&[], &[], cases),
            _ => (&[], &[], &[]),
        };
        first.iter().chain(second).chain(cases.iter().flat_map(|case| case.body))
    }

    /// Visits this statement and all the statements and expressions inside it.
    pub fn walk(&'a self, visit: &mut impl FnMut(Node<'a>)) {
        visit(Node::Stmt(self));
        if let Some(expr) = self.expr() {
            expr.walk(&mut |expr| visit(Node::Expr(expr)));
        }
        self.children().for_each(|child| child.walk(visit));
    }

    /// Whether a list of statements plainly ends in `break`, `continue` or `return`.
    pub fn ends_in_jump(statements: &[Self]) -> bool {
        statements.last().is_some_and(|last| match last.kind {
            StmtKind::Jump(jump) => matches!(jump, Jump::Break | Jump::Continue),
            StmtKind::Return(_) => true,
            StmtKind::Block(body) => Self::ends_in_jump(body),
            StmtKind::If(_, yes, no) => Self::ends_in_jump(yes) && Self::ends_in_jump(no),
            _ => false,
        })
    }
}
