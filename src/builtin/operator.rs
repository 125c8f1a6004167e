//! Operators, conversions and constructors on whole values.

use std::cell::RefCell;

use super::{Component, Components, Emitter, Number, Scalar, Shape};

/// An operator that evaluates both its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    LogicalXor,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
}

/// A prefix operator with no side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
}

/// A scalar, vector or matrix value.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'v, V> {
    pub shape: Shape,
    pub components: &'v [Component<V>],
}

impl<V: Copy> Operand<'_, V> {
    /// A component. A scalar stands for every component.
    #[inline]
    pub fn at<'e, E: Emitter<Value = V>>(&self, emitter: &'e RefCell<E>, index: usize) -> Number<'e, E> {
        Number::new(emitter, self.shape.scalar, self.components[index.min(self.components.len() - 1)])
    }
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Negate => "-",
            Self::Not => "!",
            Self::Complement => "~",
        }
    }

    pub fn apply<E: Emitter>(self, emitter: E, operand: Operand<'_, E::Value>) -> Components<E::Value> {
        let emitter = RefCell::new(emitter);
        let numbers = (0..operand.components.len()).map(|index| operand.at(&emitter, index));
        let apply = |number: Number<'_, E>| match self {
            Self::Plus => number.value,
            Self::Negate => (-number).value,
            Self::Not | Self::Complement => (!number).value,
        };
        numbers.map(apply).collect()
    }
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        const SPELLINGS: [&str; 17] =
            ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "^^", "<", ">", "<=", ">=", "==", "!="];
        SPELLINGS[self as usize]
    }

    /// The operator on two scalars.
    #[inline]
    pub fn on_scalars<'e, E: Emitter>(self, a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => a % b,
            Self::Shl => a << b,
            Self::Shr => a >> b,
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor | Self::LogicalXor => a ^ b,
            Self::Less => a.lt(b),
            Self::Greater => a.gt(b),
            Self::LessEqual => a.le(b),
            Self::GreaterEqual => a.ge(b),
            Self::Equal => a.eq(b),
            Self::NotEqual => a.ne(b),
        }
    }

    /// The operator on operands whose types suit it. For `==` and `!=`, see [`BinaryOp::compare`].
    pub fn apply<E: Emitter>(
        self,
        emitter: E,
        a: Operand<'_, E::Value>,
        b: Operand<'_, E::Value>,
    ) -> Components<E::Value> {
        let emitter = &RefCell::new(emitter);
        let (left, right) = (a.shape, b.shape);
        if self != Self::Mul || left.is_scalar() || right.is_scalar() || !(left.is_matrix() || right.is_matrix()) {
            let indices = 0..a.components.len().max(b.components.len());
            return indices.map(|index| self.on_scalars(a.at(emitter, index), b.at(emitter, index)).value).collect();
        }
        // A vector on the left is a row.
        let (rows, inner) = (if left.is_matrix() { usize::from(left.rows) } else { 1 }, usize::from(right.rows));
        let entry = |index: usize| {
            let term = |k: usize| a.at(emitter, k * rows + index % rows) * b.at(emitter, index / rows * inner + k);
            (1..inner).fold(term(0), |sum, k| sum + term(k)).value
        };
        (0..rows * usize::from(right.columns)).map(entry).collect()
    }

    /// `==` or `!=` on values of any type, given the type of each scalar.
    pub fn compare<E: Emitter>(
        self,
        emitter: E,
        scalars: &[Scalar],
        a: &[Component<E::Value>],
        b: &[Component<E::Value>],
    ) -> Components<E::Value> {
        let emitter = &RefCell::new(emitter);
        let each = scalars.iter().zip(a.iter().zip(b));
        let each =
            each.map(|(&ty, (&a, &b))| self.on_scalars(Number::new(emitter, ty, a), Number::new(emitter, ty, b)));
        let verdict = each.reduce(|so_far, next| if self == Self::Equal { so_far & next } else { so_far | next });
        verdict.into_iter().map(|verdict| verdict.value).collect()
    }
}

/// Converts each component.
pub fn convert<E: Emitter>(emitter: E, operand: Operand<'_, E::Value>, to: Scalar) -> Components<E::Value> {
    let emitter = RefCell::new(emitter);
    (0..operand.components.len()).map(|index| operand.at(&emitter, index).to(to).value).collect()
}

/// A constructor of `shape`, given all its arguments' components, already converted, and the first one's shape.
pub fn construct<E: Emitter>(
    emitter: E,
    shape: Shape,
    first: Shape,
    mut components: Components<E::Value>,
) -> Components<E::Value> {
    let is_lone_scalar = components.len() == 1;
    if !(shape.is_matrix() && (is_lone_scalar || first.is_matrix())) {
        components.resize(shape.components(), components[0]);
        return components;
    }
    let emitter = RefCell::new(emitter);
    let like = Number::new(&emitter, shape.scalar, components[0]);
    let entry = |(column, row): (u8, u8)| match (column == row, is_lone_scalar) {
        _ if column < first.columns && row < first.rows => components[usize::from(column * first.rows + row)],
        (true, true) => components[0],
        (on_diagonal, _) => like.literal(i64::from(on_diagonal)).value,
    };
    (0..shape.columns).flat_map(|column| (0..shape.rows).map(move |row| (column, row))).map(entry).collect()
}
