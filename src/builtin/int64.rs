//! 64-bit integers, as pairs of words.

use super::Scalar::{F32, I32, I64, U32, U64};
use super::{Emitter, Number, Op};

pub fn add<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let low = a.low() + b.low();
    Number::join(a.scalar, low, a.high() + b.high() + low.lt(a.low()).to(U32))
}

pub fn subtract<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    Number::join(a.scalar, a.low() - b.low(), a.high() - b.high() - a.low().lt(b.low()).to(U32))
}

/// The whole product of two `uint`s.
pub fn widening_multiply<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    Number::join(U64, a * b, a.binary(Op::UMulHigh, b))
}

pub fn multiply<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let lows = widening_multiply(a.low(), b.low());
    Number::join(a.scalar, lows, lows.high() + a.low() * b.high() + a.high() * b.low())
}

/// The quotient and the remainder, by long division.
pub fn divide<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> (Number<'e, E>, Number<'e, E>) {
    if a.scalar == I64 {
        let (quotient, rest) = divide(a.abs().cast(U64), b.abs().cast(U64));
        let (quotient, rest) = (quotient.cast(I64), rest.cast(I64));
        return ((a ^ b).lt(0).select(-quotient, quotient), a.lt(0).select(-rest, rest));
    }
    // The quotient has a high word only if the divisor has none, and then one 32-bit division gives it.
    let is_short = b.high().eq(0);
    let high = is_short.select(a.high() / b.low(), 0);
    let (mut rest, mut low) = ((a.high() - high * b.low()).to(U64), a.low().literal(0));
    for bit in (0..32).rev() {
        let doubled = double(rest);
        rest = Number::join(U64, doubled.low() | (a.low() >> bit & 1), doubled.high());
        let too_small = rest.lt(b);
        rest = too_small.select(rest, rest - b);
        low = too_small.select(low, low | 1 << bit);
    }
    (Number::join(U64, low, high), rest)
}

/// `a << 1`, without the tests that a general shift needs.
pub fn double<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    Number::join(a.scalar, a.low() << 1, a.high() << 1 | a.low() >> 31)
}

pub fn less<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let half = if a.scalar == I64 { I32 } else { U32 };
    a.high().cast(half).lt(b.high()) | (a.high().eq(b.high()) & a.low().lt(b.low()))
}

// A word shifts by the low five bits of the count. So the bits that cross between words move by one and then by
// `!count`, which is right for a count of zero too.

pub fn shift_left<'e, E: Emitter>(a: Number<'e, E>, count: Number<'e, E>) -> Number<'e, E> {
    let (low, is_long) = (a.low() << count, (count & 32).ne(0));
    let high = a.high() << count | a.low() >> 1 >> !count;
    Number::join(a.scalar, is_long.select(low.literal(0), low), is_long.select(low, high))
}

pub fn shift_right<'e, E: Emitter>(a: Number<'e, E>, count: Number<'e, E>) -> Number<'e, E> {
    let top = a.high().cast(if a.scalar == I64 { I32 } else { U32 });
    let (high, is_long) = (top >> count, (count & 32).ne(0));
    let low = a.low() >> count | a.high() << 1 << !count;
    let fill = if a.scalar == I64 { top >> 31 } else { top.literal(0) };
    Number::join(a.scalar, is_long.select(high, low), is_long.select(fill, high))
}

/// How many zeros stand above the highest set bit, as an `int`.
pub fn leading_zeros<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    a.high().eq(0).select(a.low().unary(Op::LeadingZeros) + 32, a.high().unary(Op::LeadingZeros)).cast(I32)
}

/// The nearest `float`.
pub fn to_float<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    let magnitude = a.abs().cast(U64);
    let zeros = magnitude.high().unary(Op::LeadingZeros);
    let top = magnitude << zeros;
    // The lowest bit stands for all that lie below it, so that the one conversion rounds correctly.
    let rounded = (top.high() | top.low().min(1)).to(F32);
    let value = rounded * ((zeros.literal(127 + 32) - zeros) << 23).cast(F32);
    if a.scalar == I64 { a.lt(0).select(-value, value) } else { value }
}

/// The whole part of a `float`, as a `uint64_t` that wraps if it is negative.
pub fn from_float<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    const WORD: f64 = 4_294_967_296.0;
    let high = (a.abs() * (1.0 / WORD)).unary(Op::FTrunc);
    let low = high.ternary(Op::FFma, a.literal(-WORD), a.abs());
    let magnitude = Number::join(U64, low.to(U32), high.to(U32));
    a.lt(0.0).select(-magnitude, magnitude)
}
