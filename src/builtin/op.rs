//! Scalar operations: the one table from which their names, types and values come.
//!
//! An operand is a boolean or a 32-bit word. A word has no type of its own: each operation says
//! how it reads one, so bit casts and conversions between `int` and `uint` cost nothing. Every
//! operation is total, and where GLSL leaves a result undefined it gives what the hardware does.

use half::f16;

use super::{Component, DoubleOp};

/// How an operation reads an operand or writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A word holding an IEEE single.
    Float,
    /// A word holding an integer or plain bits.
    Integer,
    /// A boolean.
    Bool,
}

/// A host type that stands for a scalar in the table. Booleans are 0 and 1.
trait Scalar {
    const READING: Reading;
    fn decode(bits: u32) -> Self;
    fn encode(self) -> u32;
}

macro_rules! scalars {
    ($($host:ty: $reading:ident, $decode:expr, $encode:expr;)*) => {$(
        impl Scalar for $host {
            const READING: Reading = Reading::$reading;
            fn decode(bits: u32) -> Self { $decode(bits) }
            fn encode(self) -> u32 { $encode(self) }
        }
    )*};
}

scalars! {
    f32: Float, f32::from_bits, f32::to_bits;
    i32: Integer, u32::cast_signed, i32::cast_unsigned;
    u32: Integer, u32::from, u32::from;
    bool: Bool, |bits| bits != 0, u32::from;
}

macro_rules! operations {
    (@commutative) => { false };
    (@commutative commutative) => { true };
    ($($(#[$doc:meta])* $op:ident $name:literal ($($arg:ident: $ty:ty),*) -> $result:ty [$($flag:ident)?] $value:block)*) => {
        /// A pure operation on scalars.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $op),* }

        impl Op {
            /// Every operation, in the order of its discriminant.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The name in printed IR.
            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            /// How each operand is read.
            pub const fn operands(self) -> &'static [Reading] {
                match self { $(Op::$op => &[$(<$ty>::READING),*]),* }
            }

            /// How the result is written.
            pub const fn result(self) -> Reading {
                match self { $(Op::$op => <$result>::READING),* }
            }

            /// Whether the first two operands may change places.
            pub const fn is_commutative(self) -> bool {
                match self { $(Op::$op => operations!(@commutative $($flag)?)),* }
            }

            /// The result for constant operands, the same on every host. Booleans are 0 and 1.
            pub fn evaluate(self, operands: &[u32]) -> u32 {
                let mut operands = operands.iter().copied();
                let bits = match self {
                    $(Op::$op => {
                        $(let $arg = <$ty>::decode(operands.next().unwrap_or(0));)*
                        <$result>::encode($value)
                    })*
                };
                // Hosts disagree on the sign and payload of the NaN that arithmetic makes.
                let is_arithmetic = self.result() == Reading::Float && !matches!(self, Op::FNeg | Op::FAbs);
                if is_arithmetic && f32::from_bits(bits).is_nan() { QUIET_NAN } else { bits }
            }
        }
    };
}

const QUIET_NAN: u32 = 0x7fc0_0000;

fn bytes(word: u32) -> [i32; 4] {
    word.to_le_bytes().map(i32::from)
}

fn signed_bytes(word: u32) -> [i32; 4] {
    word.to_le_bytes().map(|byte| byte.cast_signed().into())
}

fn dot(a: [i32; 4], b: [i32; 4]) -> i32 {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

operations! {
    /// Sum, rounded to nearest even. A difference is a sum with [`Op::FNeg`].
    FAdd "fadd" (a: f32, b: f32) -> f32 [commutative] { a + b }
    /// Product, rounded to nearest even.
    FMul "fmul" (a: f32, b: f32) -> f32 [commutative] { a * b }
    /// `a * b + c`, rounded once. Only for `fma()`: the back end fuses other products itself.
    FFma "ffma" (a: f32, b: f32, c: f32) -> f32 [commutative] { libm::fmaf(a, b, c) }
    /// Quotient. Unless both operands are constant, it becomes a product with the reciprocal.
    FDiv "fdiv" (a: f32, b: f32) -> f32 [] { a / b }
    /// `mix(a, b, t)`. It becomes whichever form is cheapest for its operands.
    FMix "fmix" (a: f32, b: f32, t: f32) -> f32 [] { a * (1.0 - t) + b * t }
    /// `pow(a, b)`. It becomes products for small whole exponents, else `exp2(log2(a) * b)`.
    FPow "fpow" (a: f32, b: f32) -> f32 [] { libm::powf(a, b) }
    /// Flips the sign bit.
    FNeg "fneg" (a: f32) -> f32 [] { -a }
    /// Clears the sign bit.
    FAbs "fabs" (a: f32) -> f32 [] { a.abs() }
    /// Clamps to [0, 1]; NaN becomes 0.
    FSat "fsat" (a: f32) -> f32 [] { if a > 0.0 { a.min(1.0) } else { 0.0 } }
    /// The lesser, or the one that is not NaN. -0 is less than +0.
    FMin "fmin" (a: f32, b: f32) -> f32 [commutative] { if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_le()) { a } else { b } }
    /// The greater, or the one that is not NaN.
    FMax "fmax" (a: f32, b: f32) -> f32 [commutative] { if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_ge()) { a } else { b } }
    /// Rounds down.
    FFloor "ffloor" (a: f32) -> f32 [] { a.floor() }
    /// Rounds towards zero.
    FTrunc "ftrunc" (a: f32) -> f32 [] { a.trunc() }
    /// Rounds to the nearest whole number, and to the even one on a tie.
    FRoundEven "fround" (a: f32) -> f32 [] { a.round_ties_even() }
    /// `a - floor(a)`.
    FFract "ffract" (a: f32) -> f32 [] { a - a.floor() }
    /// Reciprocal.
    FRcp "frcp" (a: f32) -> f32 [] { 1.0 / a }
    /// Reciprocal of the square root.
    FRsq "frsq" (a: f32) -> f32 [] { (1.0 / f64::from(a).sqrt()) as f32 }
    /// Square root.
    FSqrt "fsqrt" (a: f32) -> f32 [] { a.sqrt() }
    /// Two to the power.
    FExp2 "fexp2" (a: f32) -> f32 [] { libm::exp2f(a) }
    /// Logarithm to base two.
    FLog2 "flog2" (a: f32) -> f32 [] { libm::log2f(a) }
    /// Sine of radians.
    FSin "fsin" (a: f32) -> f32 [] { libm::sinf(a) }
    /// Cosine of radians.
    FCos "fcos" (a: f32) -> f32 [] { libm::cosf(a) }

    /// Less; false for NaN.
    FLt "flt" (a: f32, b: f32) -> bool [] { a < b }
    /// Greater or equal; false for NaN.
    FGe "fge" (a: f32, b: f32) -> bool [] { a >= b }
    /// Equal; false for NaN.
    FEq "feq" (a: f32, b: f32) -> bool [commutative] { a == b }
    /// Not equal; true for NaN. `FNe(a, a)` is `isnan`, and is never folded on an assumption.
    FNe "fne" (a: f32, b: f32) -> bool [commutative] { a != b }
    /// Signed less.
    ILt "ilt" (a: i32, b: i32) -> bool [] { a < b }
    /// Signed greater or equal.
    IGe "ige" (a: i32, b: i32) -> bool [] { a >= b }
    /// Unsigned less.
    ULt "ult" (a: u32, b: u32) -> bool [] { a < b }
    /// Unsigned greater or equal.
    UGe "uge" (a: u32, b: u32) -> bool [] { a >= b }
    /// The same bits.
    IEq "ieq" (a: u32, b: u32) -> bool [commutative] { a == b }
    /// Different bits.
    INe "ine" (a: u32, b: u32) -> bool [commutative] { a != b }

    /// Wrapping sum. A difference is a sum with [`Op::INeg`].
    IAdd "iadd" (a: u32, b: u32) -> u32 [commutative] { a.wrapping_add(b) }
    /// Wrapping negation.
    INeg "ineg" (a: u32) -> u32 [] { a.wrapping_neg() }
    /// Wrapping absolute value.
    IAbs "iabs" (a: i32) -> i32 [] { a.wrapping_abs() }
    /// The low half of the product.
    IMul "imul" (a: u32, b: u32) -> u32 [commutative] { a.wrapping_mul(b) }
    /// The high half of the signed product.
    IMulHigh "imulhi" (a: i32, b: i32) -> i32 [commutative] { ((i64::from(a) * i64::from(b)) >> 32) as i32 }
    /// The high half of the unsigned product.
    UMulHigh "umulhi" (a: u32, b: u32) -> u32 [commutative] { ((u64::from(a) * u64::from(b)) >> 32) as u32 }
    /// Signed quotient, rounded towards zero. Any value may come of a zero divisor.
    IDiv "idiv" (a: i32, b: i32) -> i32 [] { if b == 0 { -1 } else { a.wrapping_div(b) } }
    /// Unsigned quotient. Any value may come of a zero divisor.
    UDiv "udiv" (a: u32, b: u32) -> u32 [] { a.checked_div(b).unwrap_or(u32::MAX) }
    /// Signed remainder, with the sign of the dividend. Any value may come of a zero divisor.
    IRem "irem" (a: i32, b: i32) -> i32 [] { if b == 0 { -1 } else { a.wrapping_rem(b) } }
    /// Unsigned remainder. Any value may come of a zero divisor.
    URem "urem" (a: u32, b: u32) -> u32 [] { a.checked_rem(b).unwrap_or(u32::MAX) }
    /// `sum` plus the dot product of the signed bytes of two words, wrapping.
    SDot4 "sdot4" (a: u32, b: u32, sum: i32) -> i32 [commutative] { sum.wrapping_add(dot(signed_bytes(a), signed_bytes(b))) }
    /// As [`Op::SDot4`], of unsigned bytes.
    UDot4 "udot4" (a: u32, b: u32, sum: i32) -> i32 [commutative] { sum.wrapping_add(dot(bytes(a), bytes(b))) }
    /// As [`Op::SDot4`], with the bytes of `b` unsigned.
    SUDot4 "sudot4" (a: u32, b: u32, sum: i32) -> i32 [] { sum.wrapping_add(dot(signed_bytes(a), bytes(b))) }
    /// Signed minimum.
    IMin "imin" (a: i32, b: i32) -> i32 [commutative] { a.min(b) }
    /// Signed maximum.
    IMax "imax" (a: i32, b: i32) -> i32 [commutative] { a.max(b) }
    /// Unsigned minimum.
    UMin "umin" (a: u32, b: u32) -> u32 [commutative] { a.min(b) }
    /// Unsigned maximum.
    UMax "umax" (a: u32, b: u32) -> u32 [commutative] { a.max(b) }

    /// Bitwise and.
    And "and" (a: u32, b: u32) -> u32 [commutative] { a & b }
    /// Bitwise or.
    Or "or" (a: u32, b: u32) -> u32 [commutative] { a | b }
    /// Bitwise exclusive or.
    Xor "xor" (a: u32, b: u32) -> u32 [commutative] { a ^ b }
    /// Bitwise complement.
    Not "not" (a: u32) -> u32 [] { !a }
    /// Shifts left by the low five bits of the count.
    Shl "shl" (a: u32, count: u32) -> u32 [] { a.wrapping_shl(count) }
    /// Shifts right by the low five bits of the count, copying the sign.
    IShr "ishr" (a: i32, count: u32) -> i32 [] { a.wrapping_shr(count) }
    /// Shifts right by the low five bits of the count.
    UShr "ushr" (a: u32, count: u32) -> u32 [] { a.wrapping_shr(count) }
    /// How many bits are set.
    BitCount "bitcount" (a: u32) -> u32 [] { a.count_ones() }
    /// The bits in the opposite order.
    BitReverse "bitrev" (a: u32) -> u32 [] { a.reverse_bits() }
    /// The number of the lowest set bit, or -1.
    FindLsb "findlsb" (a: u32) -> u32 [] { a.lowest_one().unwrap_or(u32::MAX) }
    /// How many zeros stand above the highest set bit; 32 for zero.
    LeadingZeros "lzcnt" (a: u32) -> u32 [] { a.leading_zeros() }

    /// Logical and.
    BAnd "band" (a: bool, b: bool) -> bool [commutative] { a & b }
    /// Logical or.
    BOr "bor" (a: bool, b: bool) -> bool [commutative] { a | b }
    /// Logical exclusive or.
    BXor "bxor" (a: bool, b: bool) -> bool [commutative] { a ^ b }
    /// Logical complement.
    BNot "bnot" (a: bool) -> bool [] { !a }
    /// `condition ? a : b`, for two words or two booleans. It also turns booleans into numbers.
    Select "select" (condition: bool, a: u32, b: u32) -> u32 [] { if condition { a } else { b } }

    /// From a signed integer, rounded to nearest even.
    IToF "itof" (a: i32) -> f32 [] { a as f32 }
    /// From an unsigned integer, rounded to nearest even.
    UToF "utof" (a: u32) -> f32 [] { a as f32 }
    /// Truncates and clamps to a signed integer; NaN becomes 0.
    FToI "ftoi" (a: f32) -> i32 [] { a as i32 }
    /// Truncates and clamps to an unsigned integer; NaN becomes 0.
    FToU "ftou" (a: f32) -> u32 [] { a as u32 }
    /// The nearest half-precision number, in the low 16 bits; the rest are zero.
    FToHalf "ftohalf" (a: f32) -> u32 [] { f16::from_f32(a).to_bits().into() }
    /// The half-precision number in the low 16 bits.
    HalfToF "halftof" (a: u32) -> f32 [] { f16::from_bits(a as u16).to_f32() }
}

/// Something that scalar code can be written to: the constant evaluator, or the SSA builder.
pub trait Emitter {
    /// A boolean or a word.
    type Value: Copy;

    /// A constant word.
    fn word(&mut self, bits: u32) -> Self::Value;

    /// A constant boolean.
    fn boolean(&mut self, value: bool) -> Self::Value;

    /// The result of an operation.
    fn apply(&mut self, op: Op, operands: &[Self::Value]) -> Self::Value;

    /// Whether each operation must round as its type does, with no extra precision kept.
    fn rounds_each_step(&self) -> bool {
        true
    }

    /// Whether the hardware has doubles.
    fn has_doubles(&self) -> bool {
        false
    }

    /// The result of an operation on doubles, unless it is to be written out in integer code.
    fn apply_double(&mut self, _: DoubleOp, _: &[Component<Self::Value>]) -> Option<Component<Self::Value>> {
        None
    }

    /// A constant float.
    fn float(&mut self, value: f32) -> Self::Value {
        self.word(value.to_bits())
    }
}
