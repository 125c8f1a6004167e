//! The syntax tree: what was written, with no meaning attached.
//!
//! A type is parsed as an expression, so `S[2]` is an index until semantic analysis knows what `S` is.

use bumpalo::Bump;

use super::lexer::Kind;
use super::names::Symbol;
use crate::builtin::{BasicType, BinaryOp, UnaryOp};
use crate::source::Span;
pub use crate::tree::Jump;

/// A list that the parser is still adding to.
pub struct List<'a, T>(&'a mut bumpalo::collections::Vec<'a, T>);

impl<'a, T> List<'a, T> {
    #[inline]
    pub fn new(arena: &'a Bump, first: T) -> Self {
        Self(arena.alloc(bumpalo::collections::Vec::with_capacity_in(4, arena))).with(first)
    }

    #[inline]
    pub fn with(self, item: T) -> Self {
        self.0.push(item);
        self
    }

    pub fn finish(self) -> &'a [T] {
        self.0
    }
}

/// An identifier.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    /// One that evaluates both operands.
    Strict(BinaryOp),
    And,
    Or,
}

impl Infix {
    pub fn from_token(kind: Kind) -> Option<Self> {
        Some(Self::Strict(match kind {
            Kind::And => return Some(Self::And),
            Kind::Or => return Some(Self::Or),
            Kind::Plus => BinaryOp::Add,
            Kind::Minus => BinaryOp::Sub,
            Kind::Star => BinaryOp::Mul,
            Kind::Slash => BinaryOp::Div,
            Kind::Percent => BinaryOp::Rem,
            Kind::ShiftLeft => BinaryOp::Shl,
            Kind::ShiftRight => BinaryOp::Shr,
            Kind::Ampersand => BinaryOp::BitAnd,
            Kind::Bar => BinaryOp::BitOr,
            Kind::Caret => BinaryOp::BitXor,
            Kind::Xor => BinaryOp::LogicalXor,
            Kind::Less => BinaryOp::Less,
            Kind::Greater => BinaryOp::Greater,
            Kind::LessEqual => BinaryOp::LessEqual,
            Kind::GreaterEqual => BinaryOp::GreaterEqual,
            Kind::Equal => BinaryOp::Equal,
            Kind::NotEqual => BinaryOp::NotEqual,
            _ => return None,
        }))
    }

    /// Higher binds more tightly. All associate to the left.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Self::Or => 1,
            Self::Strict(LogicalXor) => 2,
            Self::And => 3,
            Self::Strict(BitOr) => 4,
            Self::Strict(BitXor) => 5,
            Self::Strict(BitAnd) => 6,
            Self::Strict(Equal | NotEqual) => 7,
            Self::Strict(Less | Greater | LessEqual | GreaterEqual) => 8,
            Self::Strict(Shl | Shr) => 9,
            Self::Strict(Add | Sub) => 10,
            Self::Strict(Mul | Div | Rem) => 11,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// The token that says what the expression does: its operator, or its name.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Name(Symbol),
    Number(Symbol),
    Bool(bool),
    Type(BasicType),
    /// Only ever a type.
    Struct(&'a Struct<'a>),
    Parenthesized(&'a Expr<'a>),
    Index(&'a Expr<'a>, Option<&'a Expr<'a>>),
    Field(&'a Expr<'a>, Symbol),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    Unary(UnaryOp, &'a Expr<'a>),
    /// `++` or `--`, as the operator that it applies with 1.
    Step {
        op: BinaryOp,
        postfix: bool,
        target: &'a Expr<'a>,
    },
    Infix(Infix, &'a Expr<'a>, &'a Expr<'a>),
    Assign(Option<BinaryOp>, &'a Expr<'a>, &'a Expr<'a>),
    Select(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Comma(&'a Expr<'a>, &'a Expr<'a>),
    /// An initializer in braces.
    List(&'a [&'a Expr<'a>]),
}

impl<'a> Expr<'a> {
    pub fn new(arena: &'a Bump, span: Span, kind: ExprKind<'a>) -> &'a Self {
        arena.alloc(Self { kind, span })
    }

    /// Extends `left`, a run of operands and operators, with `op right`.
    ///
    /// The grammar has one level for all these operators, since a level each would cost every operand a dozen
    /// reductions. Precedence is applied here, by sinking `op` below the looser operators on the right edge.
    pub fn extend(arena: &'a Bump, left: &'a Self, span: Span, op: Infix, right: &'a Self) -> &'a Self {
        match left.kind {
            ExprKind::Infix(outer, first, last) if outer.precedence() < op.precedence() => {
                Self::new(arena, left.span, ExprKind::Infix(outer, first, Self::extend(arena, last, span, op, right)))
            }
            _ => Self::new(arena, span, ExprKind::Infix(op, left, right)),
        }
    }
}

/// A qualifier that is one keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Word {
    Const,
    In,
    Out,
    InOut,
    Attribute,
    Varying,
    Uniform,
    Buffer,
    Shared,
    Centroid,
    Sample,
    Patch,
    Flat,
    Smooth,
    NoPerspective,
    #[strum(serialize = "pervertexEXT")]
    PerVertex,
    Invariant,
    Precise,
    Coherent,
    Volatile,
    Restrict,
    ReadOnly,
    WriteOnly,
    #[strum(serialize = "nonuniformEXT")]
    NonUniform,
    LowP,
    MediumP,
    HighP,
}

#[derive(Clone, Copy, Debug)]
pub struct Qualifier<'a> {
    pub kind: QualifierKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum QualifierKind<'a> {
    Word(Word),
    Layout(&'a [LayoutItem<'a>]),
    /// With the subroutine types that a function implements, if it names any.
    Subroutine(&'a [Name]),
}

#[derive(Clone, Copy, Debug)]
pub struct LayoutItem<'a> {
    /// `None` for the keyword `shared`.
    pub name: Option<Symbol>,
    pub value: Option<&'a Expr<'a>>,
    pub span: Span,
}

/// The size in one pair of brackets after a name.
#[derive(Clone, Copy, Debug)]
pub struct Dimension<'a> {
    pub size: Option<&'a Expr<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub name: Name,
    pub dimensions: &'a [Dimension<'a>],
    pub initializer: Option<&'a Expr<'a>>,
}

/// Variables, members or a parameter of one type. There may be no declarator.
#[derive(Clone, Copy, Debug)]
pub struct Variables<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub ty: &'a Expr<'a>,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Debug)]
pub struct Struct<'a> {
    pub name: Option<Name>,
    pub members: &'a [&'a Variables<'a>],
}

#[derive(Debug)]
pub struct InterfaceBlock<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub name: Name,
    pub members: &'a [&'a Variables<'a>],
    pub instance: Option<Declarator<'a>>,
}

#[derive(Debug)]
pub struct Prototype<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub result: &'a Expr<'a>,
    pub name: Name,
    pub parameters: &'a [&'a Variables<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Declaration<'a> {
    Variables(&'a Variables<'a>),
    Block(&'a InterfaceBlock<'a>),
    Prototype(&'a Prototype<'a>),
    /// Qualifiers for variables declared earlier, or defaults if there are no names. One name alone parses as a type.
    Qualify(&'a [Qualifier<'a>], &'a [Name]),
    Precision(Word, &'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Empty,
    Declaration(Declaration<'a>),
    /// Only at the top level.
    Function(&'a Prototype<'a>, &'a [&'a Stmt<'a>]),
    Expr(&'a Expr<'a>),
    Block(&'a [&'a Stmt<'a>]),
    If(&'a Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Switch(&'a Expr<'a>, &'a [&'a Stmt<'a>]),
    /// `case`, or `default` with no value.
    Label(Option<&'a Expr<'a>>),
    /// Also `while`, which has only the condition.
    For {
        start: Option<&'a Stmt<'a>>,
        condition: Option<&'a Stmt<'a>>,
        step: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
    },
    Do(&'a Stmt<'a>, &'a Expr<'a>),
    Attributed(&'a [Name], &'a Stmt<'a>),
    Jump(Jump),
    Return(Option<&'a Expr<'a>>),
}

impl<'a> Stmt<'a> {
    pub fn new(arena: &'a Bump, span: Span, kind: StmtKind<'a>) -> &'a Self {
        arena.alloc(Self { kind, span })
    }
}
