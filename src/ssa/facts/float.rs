//! Floating-point classes.
//!
//! Ten classes divide the number line. An operation is applied to the ends of its operands' spans, and its result
//! is every class in between. The hardware may flush a denormal, so the classes beside zero span down to it.

use std::fmt;

use super::Fact;
use crate::builtin::Op;

bitflags::bitflags! {
    /// The kinds of float that a value may be.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[allow(missing_docs)]
    pub struct Class: u16 {
        const NEGATIVE_INFINITY = 1;
        const BELOW_MINUS_ONE = 1 << 1;
        const MINUS_ONE = 1 << 2;
        const SMALL_NEGATIVE = 1 << 3;
        const NEGATIVE_ZERO = 1 << 4;
        const ZERO = 1 << 5;
        const SMALL_POSITIVE = 1 << 6;
        const ONE = 1 << 7;
        const ABOVE_ONE = 1 << 8;
        const INFINITY = 1 << 9;
        const NAN = 1 << 10;
        /// It may be finite and not whole.
        const FRACTIONAL = 1 << 11;
    }
}

/// The least and greatest value of each class on the number line.
const SPANS: [[f32; 2]; 10] = [
    [f32::NEG_INFINITY; 2],
    [f32::MIN, (-1f32).next_down()],
    [-1.0; 2],
    [(-1f32).next_up(), -0.0],
    [-0.0; 2],
    [0.0; 2],
    [0.0, 1f32.next_down()],
    [1.0; 2],
    [1f32.next_up(), f32::MAX],
    [f32::INFINITY; 2],
];

impl Class {
    const NUMBERS: Self = Self::from_bits_retain(0x3ff);
    const INFINITIES: Self = Self::NEGATIVE_INFINITY.union(Self::INFINITY);
    /// Zeros, and what may be flushed to one.
    const NEAR_ZERO: Self = Self::from_bits_retain(0xf << 3);
    /// From +0 to 1.
    pub const UNIT: Self = Self::from_bits_retain(7 << 5).union(Self::FRACTIONAL);
    /// Any number whose sign bit is clear.
    pub const POSITIVE: Self = Self::from_bits_retain(0x1f << 5).union(Self::FRACTIONAL);
    /// Any number that is not less than zero.
    pub const NOT_NEGATIVE: Self = Self::POSITIVE.union(Self::NEGATIVE_ZERO);
    /// Any number up to 1.
    pub const AT_MOST_ONE: Self = Self::from_bits_retain(0xff).union(Self::FRACTIONAL);
    /// Anything that rounding leaves alone.
    pub const WHOLE: Self = Self::FRACTIONAL.complement();

    /// The least and the greatest number, unless it can only be NaN.
    pub fn span(self) -> Option<[f32; 2]> {
        let numbers = (self & Self::NUMBERS).bits();
        (numbers != 0).then(|| [SPANS[numbers.trailing_zeros() as usize][0], SPANS[numbers.ilog2() as usize][1]])
    }

    fn place(number: f32) -> u32 {
        let magnitude = number.abs();
        let steps = [magnitude > 0.0, magnitude >= 1.0, magnitude > 1.0, magnitude == f32::INFINITY];
        let from_zero = steps.into_iter().map(u32::from).sum::<u32>();
        if number.is_sign_negative() { 4 - from_zero } else { 5 + from_zero }
    }

    /// The classes from the least of `ends` to the greatest. A NaN among them says nothing, so it gives all.
    fn covering(ends: &[f32]) -> Self {
        if ends.iter().any(|end| end.is_nan()) {
            return Self::NUMBERS;
        }
        let places = ends.iter().fold(0u16, |places, &end| places | 1 << Self::place(end));
        Self::from_bits_retain((2 << places.ilog2()) - (1 << places.trailing_zeros()))
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    fn negated(self) -> Self {
        Self::from_bits_retain((self & Self::NUMBERS).bits().reverse_bits() >> 6) | (self - Self::NUMBERS)
    }

    fn absolute(self) -> Self {
        (self | self.negated()) & (Self::POSITIVE | Self::NAN)
    }

    /// The numbers that a monotonic function gives.
    fn mapped(self, function: impl Fn(f32) -> f32) -> Self {
        self.span().map_or(Self::empty(), |span| Self::covering(&span.map(function)))
    }

    /// The numbers that a function gives, if it is monotonic in each operand.
    fn combined(self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        let (Some([a, b]), Some([c, d])) = (self.span(), other.span()) else { return Self::empty() };
        Self::covering(&[function(a, c), function(a, d), function(b, c), function(b, d)])
    }

    fn sum(self, other: Self) -> Self {
        let opposed = (self & Self::INFINITIES).intersects(other.negated());
        self.combined(other, |a, b| a + b) | ((self | other) - Self::NUMBERS) | Self::NAN.when(opposed)
    }

    fn product(self, other: Self, twice: bool) -> Self {
        let inherited = (self | other) - Self::NUMBERS;
        if twice {
            return self.absolute().mapped(|a| a * a) | inherited;
        }
        let undefined = |a: Self, b: Self| a.intersects(Self::INFINITIES) && b.intersects(Self::NEAR_ZERO);
        let numbers = match Self::POSITIVE.contains((self | other) - Self::NAN) {
            true => self.combined(other, |a, b| a * b) & Self::POSITIVE,
            false => self.combined(other, |a, b| a * b),
        };
        numbers | inherited | Self::NAN.when(undefined(self, other) || undefined(other, self))
    }

    /// `min` or `max`, which give the other operand when one is NaN.
    fn extreme(self, other: Self, op: Op) -> Self {
        let chosen = self.combined(other, |a, b| f32::from_bits(op.evaluate(&[a.to_bits(), b.to_bits()])));
        chosen
            | self.when(other.contains(Self::NAN))
            | other.when(self.contains(Self::NAN))
            | ((self | other) & Self::FRACTIONAL)
    }
}

impl Fact for Class {
    const ANY: Self = Self::all();

    fn constant(bits: u32) -> Self {
        match f32::from_bits(bits) {
            number if number.is_nan() => Self::NAN,
            number => Self::covering(&[number]) | Self::FRACTIONAL.when(number.is_finite() && number.trunc() != number),
        }
    }

    fn join(self, other: Self) -> Self {
        self | other
    }

    fn widen(self, other: Self) -> Self {
        self | other
    }

    fn follows(op: Op) -> bool {
        use Op::*;
        matches!(
            op,
            FAdd | FMul | FFma | FNeg | FAbs | FMin | FMax | FFloor | FTrunc | FRoundEven | FRcp | FRsq | FSqrt
        )
    }

    fn apply(op: Op, [a, b, c]: [Self; 3], twice: bool) -> Self {
        let nan = a & Self::NAN;
        let finite = Self::NUMBERS - Self::INFINITIES;
        let whole = |class: Self| class - Self::SMALL_NEGATIVE - Self::SMALL_POSITIVE;
        match op {
            Op::FAdd => a.sum(b),
            Op::FMul => a.product(b, twice),
            // The product is not rounded, so it may lie just outside the class that it would round to.
            Op::FFma if Self::POSITIVE.contains((a.product(b, twice) | c) - Self::NAN) => {
                Self::POSITIVE | ((a.product(b, twice) | c) & Self::NAN)
            }
            Op::FNeg => a.negated(),
            Op::FAbs => a.absolute(),
            Op::FSat => Self::UNIT,
            Op::FMin | Op::FMax => a.extreme(b, op),
            Op::FFloor => whole(a.mapped(f32::floor)) | nan,
            Op::FTrunc => whole(a.mapped(f32::trunc)) | nan,
            Op::FRoundEven => whole(a.mapped(f32::round_ties_even)) | nan,
            Op::FFract => Self::UNIT | Self::NAN,
            // The math unit's results are inexact, so only their signs are known.
            Op::FRcp | Op::FRsq | Op::FSqrt if Self::POSITIVE.contains(a - Self::NAN) => Self::POSITIVE | nan,
            Op::FSqrt => Self::NOT_NEGATIVE | Self::NAN,
            Op::FExp2 => Self::POSITIVE | Self::NAN,
            Op::IToF => whole(finite - Self::NEGATIVE_ZERO),
            Op::UToF => whole(finite & Self::POSITIVE),
            _ => Self::ANY,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LOWER: [&str; 10] = ["[-inf", "(-inf", "[-1", "(-1", "[-0", "[0", "(0", "[1", "(1", "[inf"];
        const UPPER: [&str; 10] = ["-inf]", "-1)", "-1]", "0)", "-0]", "0]", "1)", "1]", "inf)", "inf]"];
        let numbers = (*self & Self::NUMBERS).bits();
        if numbers == 0 {
            return f.write_str("nan");
        }
        let whole = if self.contains(Self::FRACTIONAL) { "" } else { "whole " };
        let nan = if self.contains(Self::NAN) { " or nan" } else { "" };
        write!(f, "{whole}{}, {}{nan}", LOWER[numbers.trailing_zeros() as usize], UPPER[numbers.ilog2() as usize])
    }
}
