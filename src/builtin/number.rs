//! Arithmetic on scalars of every GLSL type, in terms of 32-bit operations.
//!
//! An integer narrower than a word is held extended to one, a `float16_t` as the `float` of the same value, and a
//! 64-bit scalar as two words. Unless the code is exact, arithmetic on `float16_t` keeps a `float`'s precision, as
//! fused operations may, and its result is rounded when it is converted or stored.

use std::cell::RefCell;
use std::ops;

use smallvec::SmallVec;

use super::{DoubleOp, Emitter, Op, Scalar, double, int64};

/// One scalar of any type. Unless the type has 64 bits, `high` repeats `low`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Component<V> {
    pub low: V,
    pub high: V,
}

/// The scalars of a value: elements in order, fields in order, and matrices column by column.
pub type Components<V> = SmallVec<Component<V>, 4>;

/// A constant scalar.
pub type Bits = Component<u32>;

impl<V: Copy> Component<V> {
    /// A scalar of one word.
    pub const fn narrow(word: V) -> Self {
        Self { low: word, high: word }
    }
}

impl Bits {
    /// The scalar whose word or words are `bits`.
    pub fn new(scalar: Scalar, bits: u64) -> Self {
        Self { low: bits as u32, high: if scalar.is_wide() { (bits >> 32) as u32 } else { bits as u32 } }
    }

    /// The word or words as one number.
    pub fn get(self, scalar: Scalar) -> u64 {
        u64::from(self.low) | if scalar.is_wide() { u64::from(self.high) << 32 } else { 0 }
    }

    /// The value of an integer.
    pub fn integer(self, scalar: Scalar) -> i64 {
        if scalar.is_signed() && !scalar.is_wide() { self.low.cast_signed().into() } else { self.get(scalar) as i64 }
    }
}

/// The emitter that computes at once.
pub struct Folder;

impl Emitter for Folder {
    type Value = u32;

    fn word(&mut self, bits: u32) -> u32 {
        bits
    }

    fn boolean(&mut self, value: bool) -> u32 {
        value.into()
    }

    fn apply(&mut self, op: Op, operands: &[u32]) -> u32 {
        op.evaluate(operands)
    }
}

impl<E: Emitter> Emitter for &mut E {
    type Value = E::Value;

    fn word(&mut self, bits: u32) -> E::Value {
        (**self).word(bits)
    }

    fn boolean(&mut self, value: bool) -> E::Value {
        (**self).boolean(value)
    }

    fn apply(&mut self, op: Op, operands: &[E::Value]) -> E::Value {
        (**self).apply(op, operands)
    }

    fn rounds_each_step(&self) -> bool {
        (**self).rounds_each_step()
    }

    fn has_doubles(&self) -> bool {
        (**self).has_doubles()
    }

    fn apply_double(&mut self, op: DoubleOp, operands: &[Component<E::Value>]) -> Option<Component<E::Value>> {
        (**self).apply_double(op, operands)
    }
}

/// A typed scalar that emits the code of the Rust operators applied to it.
pub struct Number<'e, E: Emitter> {
    emitter: &'e RefCell<E>,
    pub scalar: Scalar,
    pub value: Component<E::Value>,
}

impl<E: Emitter> Copy for Number<'_, E> {}

impl<E: Emitter> Clone for Number<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A [`Number`], or a literal that takes the type of the number that it meets.
pub trait Like<'e, E: Emitter> {
    fn like(self, other: Number<'e, E>) -> Number<'e, E>;
}

impl<'e, E: Emitter> Like<'e, E> for Number<'e, E> {
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<'e, E: Emitter> Like<'e, E> for f64 {
    fn like(self, other: Number<'e, E>) -> Number<'e, E> {
        let bits = if other.scalar.is_wide() { self.to_bits() } else { (self as f32).to_bits().into() };
        other.constant(other.scalar, bits)
    }
}

impl<'e, E: Emitter> Like<'e, E> for i64 {
    fn like(self, other: Number<'e, E>) -> Number<'e, E> {
        if other.scalar.is_float() { (self as f64).like(other) } else { other.constant(other.scalar, self as u64) }
    }
}

impl<'e, E: Emitter> Number<'e, E> {
    pub fn new(emitter: &'e RefCell<E>, scalar: Scalar, value: Component<E::Value>) -> Self {
        Self { emitter, scalar, value }
    }

    /// A constant of any type, for the same emitter.
    pub fn constant(self, scalar: Scalar, bits: u64) -> Self {
        let mut emitter = self.emitter.borrow_mut();
        let low = if scalar == Scalar::Bool { emitter.boolean(bits != 0) } else { emitter.word(bits as u32) };
        let high = if scalar.is_wide() { emitter.word((bits >> 32) as u32) } else { low };
        Self { scalar, value: Component { low, high }, ..self }
    }

    /// A literal of this number's type.
    pub fn literal(self, value: impl Like<'e, E>) -> Self {
        value.like(self)
    }

    /// The same words, read as another type.
    pub fn cast(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The low word, as a `uint`.
    pub fn low(self) -> Self {
        self.word(Scalar::U32, self.value.low)
    }

    /// The high word, as a `uint`.
    pub fn high(self) -> Self {
        self.word(Scalar::U32, self.value.high)
    }

    /// The 64-bit scalar of two words.
    pub fn join(scalar: Scalar, low: Self, high: Self) -> Self {
        Self { scalar, value: Component { low: low.value.low, high: high.value.low }, ..low }
    }

    fn word(self, scalar: Scalar, word: E::Value) -> Self {
        Self { scalar, value: Component::narrow(word), ..self }
    }

    /// An operation on one word, whose result keeps the type.
    pub fn unary(self, op: Op) -> Self {
        self.word(self.scalar, self.emitter.borrow_mut().apply(op, &[self.value.low]))
    }

    /// An operation on two words, whose result keeps the type.
    pub fn binary(self, op: Op, other: impl Like<'e, E>) -> Self {
        let operands = [self.value.low, other.like(self).value.low];
        self.word(self.scalar, self.emitter.borrow_mut().apply(op, &operands))
    }

    /// An operation on three words, whose result has the type of the last.
    pub fn ternary(self, op: Op, second: Self, third: Self) -> Self {
        let operands = [self.value.low, second.value.low, third.value.low];
        self.word(third.scalar, self.emitter.borrow_mut().apply(op, &operands))
    }

    /// An operation on doubles, if the hardware does it.
    pub(super) fn by_hardware(op: DoubleOp, operands: &[Self]) -> Option<Self> {
        let values: SmallVec<_, 3> = operands.iter().map(|operand| operand.value).collect();
        let value = operands[0].emitter.borrow_mut().apply_double(op, &values)?;
        Some(Self { scalar: op.result(), value, ..operands[0] })
    }

    pub(super) fn has_doubles(self) -> bool {
        self.emitter.borrow().has_doubles()
    }

    /// Brings a word that was computed at 32 bits back into the range of its type.
    pub fn wrapped(self) -> Self {
        let spare = 32 - i64::from(self.scalar.bits());
        match self.scalar {
            Scalar::F16 if self.rounds_each_step() => self.rounded_to_half(),
            Scalar::I8 | Scalar::I16 => self.binary(Op::Shl, spare).binary(Op::IShr, spare),
            Scalar::U8 | Scalar::U16 => self.binary(Op::And, 0xffff_ffff >> spare),
            _ => self,
        }
    }

    fn rounds_each_step(self) -> bool {
        self.emitter.borrow().rounds_each_step()
    }

    fn rounded_to_half(self) -> Self {
        self.unary(Op::FToHalf).unary(Op::HalfToF).cast(Scalar::F16)
    }

    /// The bits that memory holds, in the low end of the word. The bits above them are anything.
    pub fn stored(self) -> Self {
        match self.scalar {
            Scalar::Bool => self.to(Scalar::U32),
            Scalar::F16 => self.unary(Op::FToHalf).cast(Scalar::U32),
            scalar => self.cast(if scalar.is_wide() { Scalar::U64 } else { Scalar::U32 }),
        }
    }

    /// The inverse of [`Number::stored`].
    pub fn loaded(self, scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => self.cast(Scalar::U32).ne(0),
            Scalar::F16 => self.unary(Op::HalfToF).cast(scalar),
            _ => self.cast(scalar).wrapped(),
        }
    }

    /// The value converted as a constructor would.
    pub fn to(self, to: Scalar) -> Self {
        use Scalar::*;
        let from = self.scalar;
        match (from, to) {
            _ if from == to => self,
            (_, Bool) => self.ne(0),
            (Bool, _) => self.select(self.cast(to).literal(1), 0),
            (F16, _) if self.rounds_each_step() => self.cast(F32).to(to),
            (F16, _) => self.rounded_to_half().cast(F32).to(to),
            (F64, _) => DoubleOp::To(to).apply(&[self]),
            (_, F64) => DoubleOp::From(from).apply(&[self]),

            (F32, F16) => self.rounded_to_half(),
            (F32, I64 | U64) => int64::from_float(self).cast(to),
            (F32, _) => self.unary(if to.is_signed() { Op::FToI } else { Op::FToU }).cast(to).wrapped(),
            (I64 | U64, F16 | F32) => int64::to_float(self).to(to),
            (_, F16 | F32) => self.unary(if from.is_signed() { Op::IToF } else { Op::UToF }).cast(F32).to(to),
            (I64 | U64, I64 | U64) => self.cast(to),
            (_, I64 | U64) if from.is_signed() => Self::join(to, self, self.cast(I32) >> 31),
            (_, I64 | U64) => Self::join(to, self, self.literal(0)),
            _ if from.bits() < to.bits() && (from.is_unsigned() || to.is_signed()) => self.cast(to),
            _ => self.low().cast(to).wrapped(),
        }
    }

    /// `self ? yes : no`.
    pub fn select(self, yes: Self, no: impl Like<'e, E>) -> Self {
        let no = no.like(yes);
        let low = self.ternary(Op::Select, yes, no);
        if yes.scalar.is_wide() { Self::join(yes.scalar, low, self.select(yes.high(), no.high())) } else { low }
    }

    fn by_kind(self, float: Op, signed: Op, unsigned: Op) -> Op {
        match self.scalar {
            scalar if scalar.is_float() => float,
            scalar if scalar.is_signed() => signed,
            _ => unsigned,
        }
    }

    pub fn lt(self, other: impl Like<'e, E>) -> Self {
        match self.scalar {
            Scalar::F64 => DoubleOp::Less.apply(&[self, other.like(self)]),
            Scalar::I64 | Scalar::U64 => int64::less(self, other.like(self)),
            _ => self.binary(self.by_kind(Op::FLt, Op::ILt, Op::ULt), other).cast(Scalar::Bool),
        }
    }

    pub fn ge(self, other: impl Like<'e, E>) -> Self {
        match self.scalar {
            Scalar::F64 => DoubleOp::AtLeast.apply(&[self, other.like(self)]),
            Scalar::I64 | Scalar::U64 => !self.lt(other),
            _ => self.binary(self.by_kind(Op::FGe, Op::IGe, Op::UGe), other).cast(Scalar::Bool),
        }
    }

    pub fn gt(self, other: impl Like<'e, E>) -> Self {
        other.like(self).lt(self)
    }

    pub fn le(self, other: impl Like<'e, E>) -> Self {
        other.like(self).ge(self)
    }

    pub fn eq(self, other: impl Like<'e, E>) -> Self {
        let other = other.like(self);
        match self.scalar {
            Scalar::Bool => !(self ^ other),
            Scalar::F64 => DoubleOp::Equal.apply(&[self, other]),
            Scalar::I64 | Scalar::U64 => self.low().eq(other.low()) & self.high().eq(other.high()),
            _ => self.binary(self.by_kind(Op::FEq, Op::IEq, Op::IEq), other).cast(Scalar::Bool),
        }
    }

    pub fn ne(self, other: impl Like<'e, E>) -> Self {
        match self.scalar {
            Scalar::Bool => self ^ other,
            scalar if scalar.is_wide() => !self.eq(other),
            _ => self.binary(self.by_kind(Op::FNe, Op::INe, Op::INe), other).cast(Scalar::Bool),
        }
    }

    pub fn min(self, other: impl Like<'e, E>) -> Self {
        let other = other.like(self);
        match self.scalar {
            Scalar::F64 => (other.lt(self) | double::is_nan(self)).select(other, self),
            Scalar::I64 | Scalar::U64 => other.lt(self).select(other, self),
            _ => self.binary(self.by_kind(Op::FMin, Op::IMin, Op::UMin), other),
        }
    }

    pub fn max(self, other: impl Like<'e, E>) -> Self {
        let other = other.like(self);
        match self.scalar {
            Scalar::F64 => (self.lt(other) | double::is_nan(self)).select(other, self),
            Scalar::I64 | Scalar::U64 => self.lt(other).select(other, self),
            _ => self.binary(self.by_kind(Op::FMax, Op::IMax, Op::UMax), other),
        }
    }

    pub fn abs(self) -> Self {
        match self.scalar {
            Scalar::F64 => Self::join(Scalar::F64, self, self.high() & 0x7fff_ffff),
            Scalar::I64 => self.lt(0).select(-self, self),
            Scalar::F16 | Scalar::F32 => self.unary(Op::FAbs),
            scalar if scalar.is_signed() => self.unary(Op::IAbs).wrapped(),
            _ => self,
        }
    }

    /// One of the rounding operations, `FFract`, `FSqrt` or `FRsq`, on a float of any width.
    pub fn float_op(self, op: Op) -> Self {
        if self.scalar.is_wide() { double::unary(op, self) } else { self.unary(op) }
    }

    fn bitwise(self, op: Op, logical: Op, other: Self) -> Self {
        match self.scalar {
            Scalar::Bool => self.binary(logical, other),
            scalar if scalar.is_wide() => {
                Self::join(scalar, self.binary(op, other), self.high().binary(op, other.high()))
            }
            _ => self.binary(op, other),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        impl<'e, E: Emitter, R: Like<'e, E>> ops::$trait<R> for Number<'e, E> {
            type Output = Self;

            #[inline]
            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, other: R) -> Self {
                let ($a, $b) = (self, other.like(self));
                $value
            }
        }

        impl<'e, E: Emitter> ops::$trait<Number<'e, E>> for f64 {
            type Output = Number<'e, E>;

            fn $method(self, other: Number<'e, E>) -> Number<'e, E> {
                ops::$trait::$method(self.like(other), other)
            }
        }
    )*};
}

operators! {
    Add add |a, b| match a.scalar {
        Scalar::F32 => a.binary(Op::FAdd, b),
        Scalar::F64 => DoubleOp::Add.apply(&[a, b]),
        Scalar::I64 | Scalar::U64 => int64::add(a, b),
        _ => a.binary(a.by_kind(Op::FAdd, Op::IAdd, Op::IAdd), b).wrapped(),
    };
    Sub sub |a, b| match a.scalar {
        Scalar::I64 | Scalar::U64 => int64::subtract(a, b),
        _ => a + -b,
    };
    Mul mul |a, b| match a.scalar {
        Scalar::F32 => a.binary(Op::FMul, b),
        Scalar::F64 => DoubleOp::Multiply.apply(&[a, b]),
        Scalar::I64 | Scalar::U64 => int64::multiply(a, b),
        _ => a.binary(a.by_kind(Op::FMul, Op::IMul, Op::IMul), b).wrapped(),
    };
    Div div |a, b| match a.scalar {
        Scalar::F64 => double::divide(a, b),
        Scalar::I64 | Scalar::U64 => int64::divide(a, b).0,
        _ => a.binary(a.by_kind(Op::FDiv, Op::IDiv, Op::UDiv), b).wrapped(),
    };
    Rem rem |a, b| match a.scalar {
        Scalar::I64 | Scalar::U64 => int64::divide(a, b).1,
        scalar if scalar.is_float() => a - b * (a / b).float_op(Op::FFloor),
        scalar => a.binary(if scalar.is_signed() { Op::IRem } else { Op::URem }, b),
    };
    BitAnd bitand |a, b| a.bitwise(Op::And, Op::BAnd, b);
    BitOr bitor |a, b| a.bitwise(Op::Or, Op::BOr, b);
    BitXor bitxor |a, b| a.bitwise(Op::Xor, Op::BXor, b);
    Shl shl |a, b| if a.scalar.is_wide() { int64::shift_left(a, b.low()) } else { a.binary(Op::Shl, b).wrapped() };
    Shr shr |a, b| match a.scalar {
        Scalar::I64 | Scalar::U64 => int64::shift_right(a, b.low()),
        scalar => a.binary(if scalar.is_signed() { Op::IShr } else { Op::UShr }, b),
    };
}

impl<E: Emitter> ops::Neg for Number<'_, E> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.scalar {
            Scalar::F16 | Scalar::F32 => self.unary(Op::FNeg),
            Scalar::F64 => Self::join(Scalar::F64, self, self.high() ^ 0x8000_0000),
            Scalar::I64 | Scalar::U64 => int64::subtract(self.literal(0), self),
            _ => self.unary(Op::INeg).wrapped(),
        }
    }
}

impl<E: Emitter> ops::Not for Number<'_, E> {
    type Output = Self;

    fn not(self) -> Self {
        match self.scalar {
            Scalar::Bool => self.unary(Op::BNot),
            scalar if scalar.is_wide() => Self::join(scalar, !self.low(), !self.high()),
            _ => self.unary(Op::Not).wrapped(),
        }
    }
}
