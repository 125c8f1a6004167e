//! Doubles on hardware that has them. It adds, multiplies, compares and converts, and it flushes denormals.
//!
//! Quotients and roots start from the estimate of a `float`, and each step of Newton's method doubles its bits.

use super::Scalar::{self, F32, F64, I32, U32};
use super::double::{self, BIAS, SIGN, exponent_field};
use super::{Emitter, Number, Op};

/// An operation that hardware with doubles does in one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    /// The sum of two.
    Add,
    /// The product of two.
    Multiply,
    /// `a * b + c`, rounded once.
    Fused,
    /// Whether the first is less; false for NaN.
    Less,
    /// Whether the first is greater or equal; false for NaN.
    AtLeast,
    /// Whether they are equal; false for NaN.
    Equal,
    /// From a `float`, an `int` or a `uint`.
    From(Scalar),
    /// To one of those.
    To(Scalar),
}

impl DoubleOp {
    /// The type of the result.
    pub fn result(self) -> Scalar {
        match self {
            Self::Less | Self::AtLeast | Self::Equal => Scalar::Bool,
            Self::To(scalar) => scalar,
            _ => F64,
        }
    }

    /// The result, by the hardware if the emitter has it, and otherwise by integer code.
    pub(super) fn apply<'e, E: Emitter>(self, operands: &[Number<'e, E>]) -> Number<'e, E> {
        let (a, b) = (operands[0], operands[1.min(operands.len() - 1)]);
        let is_of_words = !matches!(self, Self::From(other) | Self::To(other) if !matches!(other, F32 | I32 | U32));
        is_of_words.then(|| Number::by_hardware(self, operands)).flatten().unwrap_or_else(|| match self {
            Self::Add => double::add(a, b),
            Self::Multiply => double::multiply(a, b),
            Self::Fused => double::fused(a, b, operands[2]),
            Self::Less => double::less(a, b),
            Self::AtLeast => double::at_least(a, b),
            Self::Equal => double::equal(a, b),
            Self::From(_) => double::convert_from(a),
            Self::To(scalar) => double::convert_to(a, scalar),
        })
    }
}

fn fused<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>, c: Number<'e, E>) -> Number<'e, E> {
    DoubleOp::Fused.apply(&[a, b, c])
}

/// The same sign and fraction, times two to a power.
fn with_power<'e, E: Emitter>(a: Number<'e, E>, power: Number<'e, E>) -> Number<'e, E> {
    Number::join(F64, a, (a.high() & (SIGN | 0xf_ffff)) | (power + BIAS).cast(U32) << 20)
}

/// Zero in place of a denormal.
pub fn flushed<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    exponent_field(a).eq(0).select(Number::join(F64, a.low().literal(0), a.high() & SIGN), a)
}

/// The quotient of two normal numbers.
pub fn quotient<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let (power, one) = (exponent_field(a) - exponent_field(b), a.literal(1.0));
    let [a, b] = [a, b].map(|operand| with_power(operand, power.literal(0)));
    let estimate = b.to(F32).unary(Op::FRcp).to(F64);
    let inverse = (0..2).fold(estimate, |inverse, _| fused(fused(-b, inverse, one), inverse, inverse));
    let rough = a * inverse;
    // Two factors, since one double cannot span every difference of exponents.
    fused(fused(-b, rough, a), inverse, rough) * with_power(one, power >> 1) * with_power(one, power - (power >> 1))
}

/// The square root of a positive, normal number.
pub fn root<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    let power = exponent_field(a) - BIAS;
    let a = with_power(a, power & 1);
    let estimate = a.to(F32).unary(Op::FRsq).to(F64);
    let (rough, half_inverse) = (a * estimate, estimate * 0.5);
    let error = fused(-rough, half_inverse, a.literal(0.5));
    let [rough, half_inverse] = [rough, half_inverse].map(|it| fused(it, error, it));
    let root = fused(fused(-rough, rough, a), half_inverse, rough);
    Number::join(F64, root, root.high() + ((power >> 1).cast(U32) << 20))
}
