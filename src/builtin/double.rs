//! IEEE 754 doubles in integer code with no branches. Every operation rounds correctly, denormals included.

use super::Scalar::{self, F32, F64, I32, U32, U64};
use super::int64::{double, leading_zeros, widening_multiply};
use super::{Emitter, Number, Op, native};

pub const SIGN: i64 = 0x8000_0000;
/// The high word of infinity.
const INFINITE: i64 = 0x7ff0_0000;
pub const BIAS: i64 = 1023;

/// A finite number as `significand * 2^(exponent - BIAS - 62)`.
struct Parts<'e, E: Emitter> {
    /// The sign bit, in its place in the high word.
    sign: Number<'e, E>,
    exponent: Number<'e, E>,
    /// The lowest bit is set if any bit below it would be.
    significand: Number<'e, E>,
}

impl<'e, E: Emitter> Parts<'e, E> {
    fn of(a: Number<'e, E>) -> Self {
        let field = exponent_field(a);
        let high = (a.high() & 0xf_ffff) | field.min(1).cast(U32) << 20;
        Self { sign: a.high() & SIGN, exponent: field.max(1), significand: Number::join(U64, a, high) << 10 }
    }

    /// Moves the leading one up to bit 62.
    fn normalized(self) -> Self {
        let shift = leading_zeros(self.significand) - 1;
        Self { exponent: self.exponent - shift, significand: self.significand << shift, ..self }
    }

    /// The nearest double. The significand is zero or has its leading one at bit 62.
    fn rounded(self) -> Number<'e, E> {
        let Self { sign, exponent, significand } = self;
        let kept = shift_right_sticky(significand, (exponent.literal(1) - exponent).max(0));
        let rounded = (kept + ((kept.low() >> 10 & 1) + 0x1ff).to(U64)) >> 10;
        // The leading one adds itself to the exponent, as does a carry out of the rounding.
        let field = significand.eq(0).select(exponent.literal(0), exponent.max(1) - 1);
        let overflows = field.ge(0x7fe);
        let high = overflows.select(sign.literal(INFINITE), rounded.high() + (field.cast(U32) << 20));
        Number::join(F64, overflows.select(sign.literal(0), rounded.low()), high | sign)
    }
}

pub fn exponent_field<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    (a.high() >> 20 & 0x7ff).cast(I32)
}

fn shift_right_sticky<'e, E: Emitter>(a: Number<'e, E>, count: Number<'e, E>) -> Number<'e, E> {
    let count = count.min(63);
    let kept = a >> count;
    with_sticky(kept, (kept << count).ne(a))
}

fn with_sticky<'e, E: Emitter>(a: Number<'e, E>, is_inexact: Number<'e, E>) -> Number<'e, E> {
    Number::join(U64, a.low() | is_inexact.to(U32), a.high())
}

/// The high word less its sign, with its lowest bit set if the low word is not zero.
fn summary<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    (a.high() & 0x7fff_ffff) | a.low().min(1)
}

pub fn is_nan<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    summary(a).gt(INFINITE)
}

pub fn is_infinite<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    summary(a).eq(INFINITE)
}

fn is_special<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    summary(a).ge(INFINITE)
}

fn is_zero<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    summary(a).eq(0)
}

/// NaN if `is_nan`, and otherwise the infinity of that sign.
fn special<'e, E: Emitter>(is_nan: Number<'e, E>, sign: Number<'e, E>) -> Number<'e, E> {
    Number::join(F64, sign.literal(0), is_nan.select(sign.literal(0x7ff8_0000), sign | INFINITE))
}

pub fn equal<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    (a.cast(U64).eq(b.cast(U64)) & !is_nan(a)) | (is_zero(a) & is_zero(b))
}

/// Whether `a < b`, if neither is NaN.
fn precedes<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let [key_a, key_b] = [a, b].map(|x| {
        let flip = (x.high().cast(I32) >> 31).cast(U32);
        Number::join(U64, x.low() ^ flip, x.high() ^ (flip | SIGN))
    });
    key_a.lt(key_b) & (summary(a) | summary(b)).ne(0)
}

pub fn less<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    precedes(a, b) & summary(a).max(summary(b)).le(INFINITE)
}

pub fn at_least<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    !precedes(a, b) & summary(a).max(summary(b)).le(INFINITE)
}

pub fn add<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let swap = a.abs().cast(U64).lt(b.abs().cast(U64));
    let (a, b) = (swap.select(b, a), swap.select(a, b));
    let (big, small) = (Parts::of(a), Parts::of(b));
    let opposed = big.sign.ne(small.sign);
    // Both move down a bit, to leave room for a carry.
    let aligned = shift_right_sticky(small.significand, big.exponent - small.exponent + 1);
    let significand = (big.significand >> 1) + opposed.select(-aligned, aligned);
    let sign = significand.eq(0).select(big.sign & small.sign, big.sign);
    let sum = Parts { sign, exponent: big.exponent + 1, significand }.normalized().rounded();
    is_special(a).select(special(is_nan(a) | (is_special(b) & opposed), big.sign), sum)
}

/// A 128-bit integer.
struct Long<'e, E: Emitter> {
    high: Number<'e, E>,
    low: Number<'e, E>,
}

impl<'e, E: Emitter> Long<'e, E> {
    /// The product of two numbers below 2^63.
    fn product(a: Number<'e, E>, b: Number<'e, E>) -> Self {
        let lows = widening_multiply(a.low(), b.low());
        let middle = widening_multiply(a.low(), b.high()) + widening_multiply(a.high(), b.low()) + lows.high().to(U64);
        Self {
            high: widening_multiply(a.high(), b.high()) + middle.high().to(U64),
            low: Number::join(U64, lows, middle),
        }
    }

    fn select(condition: Number<'e, E>, yes: &Self, no: &Self) -> Self {
        Self { high: condition.select(yes.high, no.high), low: condition.select(yes.low, no.low) }
    }

    fn plus(&self, other: &Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.lt(self.low).to(U32).to(U64), low }
    }

    fn negated_if(&self, condition: Number<'e, E>) -> Self {
        Self::select(condition, &Self { high: !self.high + self.low.eq(0).to(U32).to(U64), low: -self.low }, self)
    }

    fn shift_right_sticky(&self, count: Number<'e, E>) -> Self {
        let (count, zero) = (count.min(127), self.low.literal(0));
        let is_long = count.ge(64);
        let (high, low) = (is_long.select(zero, self.high), is_long.select(self.high, self.low));
        let lost = (is_long & self.low.ne(0)) | (double(low) << !count).ne(0);
        Self { high: high >> count, low: with_sticky(low >> count | double(high) << !count, lost) }
    }

    /// The number `self * 2^(exponent - BIAS - 126)`, normalized. `self` is below 2^127.
    fn parts(&self, sign: Number<'e, E>, exponent: Number<'e, E>) -> Parts<'e, E> {
        let is_short = self.high.eq(0);
        let high = is_short.select(self.low >> 1, self.high);
        let low = is_short.select(self.low << 63, self.low);
        let shift = leading_zeros(high) - 1;
        let significand = with_sticky(high << shift | low >> 1 >> !shift, (low << shift).ne(0));
        Parts { sign, exponent: exponent - shift - is_short.select(shift.literal(63), 0), significand }
    }
}

/// Whether a product is NaN, given that a factor is not finite.
fn product_is_nan<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    is_nan(a) | is_nan(b) | is_zero(a) | is_zero(b)
}

pub fn multiply<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let (x, y) = (Parts::of(a), Parts::of(b));
    let sign = x.sign ^ y.sign;
    let product = Long::product(x.significand, y.significand).parts(sign, x.exponent + y.exponent - (BIAS - 2));
    (is_special(a) | is_special(b)).select(special(product_is_nan(a, b), sign), product.rounded())
}

/// `a * b + c`, rounded once.
pub fn fused<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>, c: Number<'e, E>) -> Number<'e, E> {
    let [x, y, z] = [a, b, c].map(|operand| Parts::of(operand).normalized());
    let (sign, least) = (x.sign ^ y.sign, x.exponent.literal(-4096));
    let product = Long::product(x.significand, y.significand);
    let product_exponent = (is_zero(a) | is_zero(b)).select(least, x.exponent + y.exponent - (BIAS - 2));
    let addend = Long { high: z.significand >> 2, low: z.significand.literal(0) };
    let addend_exponent = is_zero(c).select(least, z.exponent + 2);

    let swap = product_exponent.lt(addend_exponent);
    let aligned = Long::select(swap, &product, &addend).shift_right_sticky((product_exponent - addend_exponent).abs());
    let opposed = sign.ne(z.sign);
    let sum = Long::select(swap, &addend, &product).plus(&aligned.negated_if(opposed));
    let flipped = sum.high.high() & SIGN;
    let sum_sign = (sum.high | sum.low).eq(0).select(sign & z.sign, swap.select(z.sign, sign) ^ flipped);
    let finite = sum.negated_if(flipped.ne(0)).parts(sum_sign, product_exponent.max(addend_exponent)).rounded();

    let is_invalid = product_is_nan(a, b) | is_nan(c) | (is_special(c) & opposed);
    (is_special(a) | is_special(b)).select(special(is_invalid, sign), is_special(c).select(c, finite))
}

/// The 55 leading bits of a quotient or a root, found one at a time from bit 62 down.
///
/// `trial` gives what must be taken from the remainder to set a bit, from the bits found so far and that bit.
fn digits<'e, E: Emitter>(
    mut rest: Number<'e, E>,
    trial: impl Fn(Number<'e, E>, i64) -> Number<'e, E>,
) -> Number<'e, E> {
    let mut found = rest.literal(0);
    for bit in (8..=62).rev() {
        let less = rest - trial(found, 1 << bit);
        let too_small = less.high().cast(I32).lt(0);
        rest = double(too_small.select(rest, less));
        found = too_small.select(found, found | 1 << bit);
    }
    with_sticky(found, rest.ne(0))
}

pub fn divide<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let sign = (a.high() ^ b.high()) & SIGN;
    let (a, b, finite) = match a.has_doubles() {
        true => (native::flushed(a), native::flushed(b), native::quotient(a, b)),
        false => (a, b, quotient(a, b)),
    };
    let is_invalid = is_nan(a) | is_nan(b) | (is_zero(a) & is_zero(b)) | (is_special(a) & is_special(b));
    let finite = (is_zero(a) | is_special(b)).select(Number::join(F64, sign.literal(0), sign), finite);
    (is_special(a) | is_zero(b) | is_nan(b)).select(special(is_invalid, sign), finite)
}

fn quotient<'e, E: Emitter>(a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    let (x, y) = (Parts::of(a).normalized(), Parts::of(b).normalized());
    let significand = digits(x.significand, |_, _| y.significand);
    Parts { sign: x.sign ^ y.sign, exponent: x.exponent - y.exponent + BIAS, significand }.normalized().rounded()
}

fn square_root<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    let (a, finite) = if a.has_doubles() { (native::flushed(a), native::root(a)) } else { (a, root(a)) };
    let sign = a.high() & SIGN;
    let is_negative = sign.ne(0);
    is_zero(a).select(a, (is_special(a) | is_negative).select(special(is_nan(a) | is_negative, sign), finite))
}

fn root<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    let x = Parts::of(a).normalized();
    let power = x.exponent - BIAS;
    let radicand = x.significand >> 2 << (power & 1);
    // Setting bit b of a root r takes 2 r b + b^2 from the radicand.
    let significand = digits(radicand, |root, bit| root >> 1 | bit >> 2);
    Parts { sign: x.sign, exponent: (power >> 1) + BIAS, significand }.rounded()
}

fn truncate<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    let power = exponent_field(a) - BIAS;
    let bits = a.cast(U64);
    let fraction = power.lt(0).select(bits.literal(i64::MAX), bits.literal((1 << 52) - 1) >> power.min(52));
    (bits & !fraction).cast(F64)
}

/// See [`Number::float_op`].
pub fn unary<E: Emitter>(op: Op, a: Number<'_, E>) -> Number<'_, E> {
    match op {
        Op::FSqrt => square_root(a),
        Op::FRsq => 1.0 / square_root(a),
        Op::FFract => a - unary(Op::FFloor, a),
        Op::FFloor => {
            let whole = truncate(a);
            a.lt(whole).select(whole - 1.0, whole)
        }
        Op::FRoundEven => {
            // From here up, doubles have no bits for a fraction.
            const WHOLE: f64 = (1_u64 << 52) as f64;
            let rounded = a.abs() + WHOLE - WHOLE;
            a.abs().lt(WHOLE).select(Number::join(F64, rounded, rounded.high() | (a.high() & SIGN)), a)
        }
        _ => truncate(a),
    }
}

/// The fraction and the exponent that `frexp` gives.
pub fn split<E: Emitter>(a: Number<'_, E>) -> [Number<'_, E>; 2] {
    let x = Parts::of(a).normalized();
    let (bits, unchanged) = (x.significand >> 10, is_zero(a) | is_special(a));
    let fraction = Number::join(F64, bits, (bits.high() & 0xf_ffff) | x.sign | (BIAS - 1) << 20);
    [unchanged.select(a, fraction), unchanged.select(x.exponent.literal(0), x.exponent - (BIAS - 1))]
}

/// `ldexp`.
pub fn scale<'e, E: Emitter>(a: Number<'e, E>, power: Number<'e, E>) -> Number<'e, E> {
    let x = Parts::of(a).normalized();
    is_special(a).select(a, Parts { exponent: x.exponent + power.max(-4096).min(4096), ..x }.rounded())
}

/// The double nearest to a number of another type.
pub fn convert_from<E: Emitter>(a: Number<'_, E>) -> Number<'_, E> {
    if a.scalar.is_float() {
        let (bits, sign) = (a.low(), a.low() & SIGN);
        let field = (bits >> 23 & 0xff).cast(I32);
        let significand = ((bits & 0x7f_ffff) | field.min(1).cast(U32) << 23).to(U64) << 39;
        let x = Parts { sign, exponent: field.max(1) + (BIAS - 127), significand }.normalized();
        return field.eq(0xff).select(special((bits << 9).ne(0), sign), exactly(x));
    }
    let sign = if a.scalar.is_signed() { a.lt(0).to(U32) << 31 } else { a.low().literal(0) };
    let exponent = sign.cast(I32).literal(BIAS + 62);
    if !a.scalar.is_wide() {
        let magnitude = if a.scalar.is_signed() { a.cast(I32).abs() } else { a };
        return exactly(Parts { sign, exponent, significand: magnitude.cast(U32).to(U64) }.normalized());
    }
    let magnitude = a.abs().cast(U64);
    let shift = (magnitude.high() >> 31).cast(I32);
    Parts { sign, exponent: exponent + shift, significand: shift_right_sticky(magnitude, shift) }.normalized().rounded()
}

/// Packs normalized parts that need no rounding and are in range.
fn exactly<E: Emitter>(x: Parts<'_, E>) -> Number<'_, E> {
    let bits = x.significand >> 10;
    let high = bits.high().eq(0).select(x.sign, x.sign | (bits.high() + ((x.exponent - 1).cast(U32) << 20)));
    Number::join(F64, bits, high)
}

/// A double as a number of another type.
pub fn convert_to<E: Emitter>(a: Number<'_, E>, to: Scalar) -> Number<'_, E> {
    let x = Parts::of(a);
    if to.is_float() {
        let exponent = x.exponent - (BIAS - 127);
        let count = (exponent.literal(1) - exponent).max(0).min(31);
        let top = x.significand.high() | x.significand.low().min(1);
        let kept = top >> count | (top >> count << count).ne(top).to(U32);
        let rounded = (kept + (kept >> 7 & 1) + 0x3f) >> 7;
        let finite = exponent.ge(0xff).select(top.literal(0x7f80_0000), rounded + ((exponent.max(1) - 1) << 23));
        return is_nan(a).select(top.literal(0x7fc0_0000), finite | x.sign).cast(F32).to(to);
    }
    let power = x.exponent - BIAS;
    let magnitude = power.lt(0).select(x.significand.literal(0), double(x.significand) >> (power.literal(63) - power));
    x.sign.ne(0).select(-magnitude, magnitude).to(to)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::builtin::Scalar::I64;
    use crate::builtin::{Bits, DoubleOp, Folder};

    /// Any bits, edge values, and numbers close enough in size to cancel and to tie.
    fn doubles() -> impl Strategy<Value = f64> {
        let edges =
            [0.0, 0.5, 1.0, 1.5, 1.0 + f64::EPSILON, f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, f64::NAN];
        let magnitudes = prop_oneof![
            any::<u64>().prop_map(f64::from_bits),
            (0..1_u64 << 53).prop_map(f64::from_bits),
            proptest::sample::select(edges.to_vec()),
            (any::<u64>(), 0..64_u32, -160..70)
                .prop_map(|(bits, drop, power)| libm::ldexp((bits >> drop) as f64, power)),
            (0..1_u64 << 53, -60..0).prop_map(|(bits, power)| libm::ldexp(bits as f64, power)),
        ];
        (magnitudes, any::<bool>()).prop_map(|(value, negate)| if negate { -value } else { value })
    }

    fn integers() -> impl Strategy<Value = i64> {
        (any::<i64>(), 0..64_u32).prop_map(|(bits, drop)| bits >> drop)
    }

    fn bits(number: Number<'_, Folder>) -> u64 {
        number.value.get(number.scalar)
    }

    #[track_caller]
    fn without_denormals(value: f64) -> f64 {
        if value.is_subnormal() { 0.0_f64.copysign(value) } else { value }
    }

    /// The host as hardware with doubles, whose estimates are off in their last two bits.
    struct Hardware;

    impl Emitter for Hardware {
        type Value = u32;

        fn word(&mut self, bits: u32) -> u32 {
            bits
        }

        fn boolean(&mut self, value: bool) -> u32 {
            value.into()
        }

        fn apply(&mut self, op: Op, operands: &[u32]) -> u32 {
            op.evaluate(operands) ^ if matches!(op, Op::FRcp | Op::FRsq) { 3 } else { 0 }
        }

        fn has_doubles(&self) -> bool {
            true
        }

        fn apply_double(&mut self, op: DoubleOp, operands: &[Bits]) -> Option<Bits> {
            let at = |place: usize| without_denormals(f64::from_bits(operands[place].get(F64)));
            let result = match op {
                DoubleOp::Multiply => at(0) * at(1),
                DoubleOp::Fused => libm::fma(at(0), at(1), at(2)),
                _ => return None,
            };
            Some(Bits::new(F64, without_denormals(result).to_bits()))
        }
    }

    fn assert_same(ours: Number<'_, Folder>, host: f64) {
        let ours = f64::from_bits(bits(ours));
        assert!(ours.to_bits() == host.to_bits() || (ours.is_nan() && host.is_nan()), "{ours:e} is not {host:e}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(64), ..ProptestConfig::default() })]

        #[test]
        fn doubles_match_the_host(a in doubles(), b in doubles(), c in doubles(), power in -2200..2200) {
            let folder = RefCell::new(Folder);
            let [x, y, z] = [a, b, c].map(|value| Number::new(&folder, F64, Bits::new(F64, value.to_bits())));
            assert_same(x + y, a + b);
            assert_same(x * y, a * b);
            assert_same(x / y, a / b);
            assert_same(fused(x, y, z), libm::fma(a, b, c));
            assert_same(fused(x, y, -(x * y)), libm::fma(a, b, -(a * b)));
            assert_same(x.float_op(Op::FSqrt), a.sqrt());
            assert_same(x.float_op(Op::FTrunc), a.trunc());
            assert_same(x.float_op(Op::FFloor), a.floor());
            assert_same(x.float_op(Op::FRoundEven), a.round_ties_even());
            assert_same(x.to(F32).to(F64), f64::from(a as f32));
            assert_same(split(x)[0], libm::frexp(a).0);
            assert_same(scale(x, x.constant(I32, power as u64)), libm::ldexp(a, power));
            assert_eq!([x.lt(y), x.ge(y), x.eq(y)].map(bits), [a < b, a >= b, a == b].map(u64::from));
            if a.abs() < 9e18 {
                assert_eq!(bits(x.to(I64)) as i64, a as i64);
                assert_eq!(bits(x.to(F32).to(I64)) as i64, a as f32 as i64);
            }
        }

        #[test]
        fn newtons_method_is_within_a_unit_of_the_host(a in doubles(), b in doubles()) {
            let hardware = RefCell::new(Hardware);
            let [x, y] = [a, b].map(|value| Number::new(&hardware, F64, Bits::new(F64, value.to_bits())));
            let [a, b] = [a, b].map(without_denormals);
            for (ours, host) in [(x / y, without_denormals(a / b)), (x.float_op(Op::FSqrt), a.sqrt())] {
                let ours = f64::from_bits(ours.value.get(F64));
                let is_close = ours.to_bits().abs_diff(host.to_bits()) <= u64::from(host.is_normal());
                assert!(is_close || (ours.is_nan() && host.is_nan()), "{ours:e} is not {host:e}");
            }
        }

        #[test]
        fn integers_match_the_host(a in integers(), b in integers(), count in 0..64_i64) {
            let folder = RefCell::new(Folder);
            let [x, y] = [a, b].map(|value| Number::new(&folder, I64, Bits::new(I64, value as u64)));
            let ours = [x + y, x - y, x * y, x << count, x >> count, x.min(y)];
            let host = [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a << count, a >> count, a.min(b)];
            assert_eq!(ours.map(bits), host.map(i64::cast_unsigned));
            let (u, v) = (x.cast(U64), y.cast(U64));
            assert_eq!([u >> count, u.min(v)].map(bits), [a as u64 >> count, (a as u64).min(b as u64)]);
            if b != 0 {
                assert_eq!([x / y, x % y].map(bits), [a.wrapping_div(b), a.wrapping_rem(b)].map(i64::cast_unsigned));
                assert_eq!([u / v, u % v].map(bits), [a as u64 / b as u64, a as u64 % b as u64]);
            }
            assert_same(x.to(F64), a as f64);
            assert_same(u.to(F64), a as u64 as f64);
            assert_same(x.to(I32).to(F64), f64::from(a as i32));
            assert_same(x.to(F32).to(F64), f64::from(a as f32));
            assert_same(u.to(F32).to(F64), f64::from(a as u64 as f32));
        }
    }
}
