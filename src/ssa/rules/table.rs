//! Every rewrite rule.
//!
//! Rules are grouped under the operation that they replace, and are tried in order. Each is
//! `(operands) => result`, then `inexact` if exact code must not use it, then its guards. `[1.0]` is a float and
//! `{1}` an integer. A commutative operation matches both ways round.
//!
//! Negations move outwards, where they meet and cancel, and where they cost nothing as source modifiers.

use super::Guard::{Alone, AtMost, Below, Between, Fits, Holds, Is, Less, NoGreater, NotSummed};
use super::Name::{a, b, c, d, j, k};
use super::{Class, Pattern, Rule, Sieve};
use crate::builtin::Op;

macro_rules! pattern {
    (true) => { Pattern::Bool(true) };
    (false) => { Pattern::Bool(false) };
    ($name:ident) => { Pattern::Named($name) };
    ([$float:expr]) => { Pattern::Word(f32::to_bits($float)) };
    ({$integer:expr}) => { Pattern::Word(i32::cast_unsigned($integer)) };
    (($op:ident $($operand:tt)*)) => { Pattern::Apply(Op::$op, const { &[$(pattern!($operand)),*] }) };
}

macro_rules! rules {
    (@inexact) => { false };
    (@inexact inexact) => { true };
    ($($($op:ident)|+ { $(($($operand:tt)*) => $result:tt $(, $inexact:ident)? $(: $($guard:expr),+)?;)* })*) => {
        pub(super) fn rules_for(op: Op) -> &'static [Rule] {
            match op {
                $($(Op::$op)|+ => const { &[$({
                    let operands: &[Pattern] = const { &[$(pattern!($operand)),*] };
                    Rule {
                        operands,
                        sieve: Sieve::new(operands),
                        result: pattern!($result),
                        guards: const { &[$($($guard),+)?] },
                        inexact: rules!(@inexact $($inexact)?),
                    }
                }),*] },)*
                _ => &[],
            }
        }
    };
}

const MAX: i32 = i32::MAX;
/// Whole numbers up to this size are floats.
const EXACT: i32 = 1 << 24;
const POSITIVE_OR_NAN: Class = Class::POSITIVE.union(Class::NAN);
const K_IS_POWER_OF_TWO: Pattern = pattern!((IEq (BitCount k) {1}));
/// Either constant is a power of two, so their product is not rounded.
const PRODUCT_IS_EXACT: Pattern = pattern!((BOr (IEq (Shl j {9}) {0}) (IEq (Shl k {9}) {0})));
/// It is positive, and its square is far from the ends of the range.
const K_IS_MODEST: Pattern = pattern!((BAnd (FLt [1e-15] k) (FLt k [1e15])));
const SHIFTS_ADD_UP: Pattern = pattern!((ULt (IAdd (And j {31}) (And k {31})) {32}));

rules! {
    FNeg {
        ((FNeg a)) => a;
    }
    FAbs {
        ((FNeg a)) => (FAbs a);
        (a) => a: Is(a, POSITIVE_OR_NAN);
    }
    FSat {
        ((FMax a [0.0])) => (FSat a);
        ((FMin a [1.0])) => (FSat a), inexact;
        (a) => a: Is(a, Class::UNIT);
    }
    FMin {
        (a a) => a;
        ((FMax a [0.0]) [1.0]) => (FSat a);
        ((FMin a j) k) => (FMin a (FMin j k));
        ((FMin a b) a) => (FMin a b);
        ((FNeg a) (FNeg b)) => (FNeg (FMax a b));
        (a k) => a: AtMost(a, k);
        (a k) => k: AtMost(k, a);
        (a [1.0]) => (FSat a): Is(a, Class::POSITIVE);
    }
    FMax {
        (a a) => a;
        ((FMin a [1.0]) [0.0]) => (FSat a), inexact;
        ((FMax a j) k) => (FMax a (FMax j k));
        ((FMax a b) a) => (FMax a b);
        ((FNeg a) a) => (FAbs a);
        ((FNeg a) (FNeg b)) => (FNeg (FMin a b));
        (a k) => a: AtMost(k, a);
        (a k) => k: AtMost(a, k);
        (a [0.0]) => (FSat a): Is(a, Class::AT_MOST_ONE.union(Class::NAN));
    }
    FAdd {
        (a [-0.0]) => a;
        (a [0.0]) => a, inexact;
        ((FNeg a) a) => [0.0], inexact;
        ((FNeg (FFloor a)) a) => (FFract a);
        ((FNeg (FFract a)) a) => (FFloor a), inexact;
        ((FNeg a) (FAdd a b)) => b, inexact;
        (a (FAdd (FNeg a) b)) => b, inexact;
        (a (FNeg (FAdd a b))) => (FNeg b), inexact;
        ((FAdd a j) k) => (FAdd a (FAdd j k)), inexact;
        ((FNeg (FAdd a j)) k) => (FAdd (FNeg a) (FAdd k (FNeg j))), inexact;
        ((FNeg a) (FNeg b)) => (FNeg (FAdd a b)), inexact;
        ((FMul a j) (FMul a k)) => (FMul a (FAdd j k)), inexact;
        ((FMul a k) a) => (FMul a (FAdd k [1.0])), inexact;
    }
    FMul {
        (a [1.0]) => a;
        (a [-1.0]) => (FNeg a);
        (a [0.0]) => [0.0], inexact;
        (a [-0.0]) => [0.0], inexact;
        ((FNeg a) k) => (FMul a (FNeg k));
        ((FNeg a) b) => (FNeg (FMul a b));
        ((FAbs a) (FAbs a)) => (FMul a a);
        ((FMul a j) k) => (FMul a (FMul j k)), inexact;
        ((FAdd a j) k) => (FAdd (FMul a k) (FMul j k)), inexact: Holds(PRODUCT_IS_EXACT);
        ((Select c [1.0] [0.0]) (Select d j k)) => (Select c (Select d j k) [0.0]), inexact;
        ((Select c [0.0] [1.0]) (Select d j k)) => (Select c [0.0] (Select d j k)), inexact;
        ((Select c [1.0] [0.0]) a) => (Select c a [0.0]), inexact: NotSummed;
        ((Select c [0.0] [1.0]) a) => (Select c [0.0] a), inexact: NotSummed;
        ((FExp2 a) (FExp2 b)) => (FExp2 (FAdd a b)), inexact: Alone;
        ((FSqrt a) (FSqrt a)) => a, inexact: Is(a, POSITIVE_OR_NAN);
        ((FRcp a) a) => [1.0], inexact;
    }
    FFma {
        (a [1.0] c) => (FAdd a c);
        (a [-1.0] c) => (FAdd (FNeg a) c);
        (a [0.0] c) => c, inexact;
        (a [-0.0] c) => c, inexact;
        (a b [0.0]) => (FMul a b), inexact;
        (j k c) => (FAdd c (FMul j k)), inexact;
    }
    FMix {
        (a a c) => a, inexact;
        (a b (Select c [1.0] [0.0])) => (Select c b a), inexact;
        (a b (Select c [0.0] [1.0])) => (Select c a b), inexact;
    }
    FPow {
        (a [0.0]) => [1.0];
        (a [1.0]) => a;
        (a [2.0]) => (FMul a a), inexact;
        (a [3.0]) => (FMul (FMul a a) a), inexact;
        (a [4.0]) => (FMul (FMul a a) (FMul a a)), inexact;
        (a [5.0]) => (FMul (FMul (FMul a a) (FMul a a)) a), inexact;
        (a [6.0]) => (FMul (FMul (FMul a a) (FMul a a)) (FMul a a)), inexact;
        (a [8.0]) => (FMul (FMul (FMul a a) (FMul a a)) (FMul (FMul a a) (FMul a a))), inexact;
        (a [0.5]) => (FSqrt a), inexact;
        (a [-0.5]) => (FRsq a), inexact;
        (a [-1.0]) => (FRcp a), inexact;
    }
    FRcp {
        ((FRcp a)) => a, inexact;
        ((FSqrt a)) => (FRsq a), inexact;
        ((FRsq a)) => (FSqrt a), inexact;
        ((FNeg a)) => (FNeg (FRcp a));
        ((FExp2 a)) => (FExp2 (FNeg a)), inexact;
    }
    FSqrt {
        ((FMul a a)) => (FAbs a), inexact;
    }
    FExp2 {
        ((FLog2 a)) => a, inexact;
    }
    FLog2 {
        ((FExp2 a)) => a, inexact;
    }
    FFloor | FTrunc | FRoundEven {
        (a) => a: Is(a, Class::WHOLE);
    }
    FFract {
        (a) => [0.0], inexact: Is(a, Class::WHOLE);
    }
    FToI {
        ((FTrunc a)) => (FToI a);
        ((FFloor a)) => (FToI a): Is(a, Class::NOT_NEGATIVE.union(Class::NAN));
        ((IToF a)) => a: Between(a, -EXACT, EXACT);
        ((UToF a)) => a: Between(a, 0, EXACT);
        ((FAdd (UToF a) [0.5])) => a: Between(a, 0, 0xffff);
    }
    FToU {
        ((FTrunc a)) => (FToU a);
        ((FFloor a)) => (FToU a);
        ((UToF a)) => a: Between(a, 0, EXACT);
        ((FAdd (UToF a) [0.5])) => a: Between(a, 0, 0xffff);
    }
    IToF {
        ((FToI a)) => (FTrunc a), inexact;
        (a) => (UToF a): Between(a, 0, MAX);
    }
    FToHalf {
        ((HalfToF a)) => (And a {0xffff}), inexact;
    }

    FLt {
        ((FNeg a) (FNeg b)) => (FLt b a);
        ((FNeg a) k) => (FLt (FNeg k) a);
        (k (FNeg a)) => (FLt a (FNeg k));
        ((FAdd a k) [0.0]) => (FLt a (FNeg k)), inexact;
        ([0.0] (FAdd a k)) => (FLt (FNeg k) a), inexact;
        ((FSqrt a) k) => (FLt a (FMul k k)), inexact: Is(a, POSITIVE_OR_NAN), Holds(K_IS_MODEST);
        (k (FSqrt a)) => (FLt (FMul k k) a), inexact: Holds(K_IS_MODEST);
        (a [0.0]) => false: Is(a, Class::NOT_NEGATIVE.union(Class::NAN));
        (a k) => true: Below(a, k);
        (k a) => true: Below(k, a);
        (a k) => false: AtMost(k, a);
        (k a) => false: AtMost(a, k);
    }
    FGe {
        ((FNeg a) (FNeg b)) => (FGe b a);
        ((FNeg a) k) => (FGe (FNeg k) a);
        (k (FNeg a)) => (FGe a (FNeg k));
        ([0.0] (FAbs a)) => (FEq a [0.0]);
        ((FAdd a k) [0.0]) => (FGe a (FNeg k)), inexact;
        ([0.0] (FAdd a k)) => (FGe (FNeg k) a), inexact;
        (a k) => false: Below(a, k);
        (k a) => false: Below(k, a);
        (a k) => true: AtMost(k, a);
        (k a) => true: AtMost(a, k);
    }
    FEq {
        ((FAbs a) [0.0]) => (FEq a [0.0]);
        ((FNeg a) k) => (FEq a (FNeg k));
    }
    FNe {
        ((FAbs a) [0.0]) => (FNe a [0.0]);
        ((FNeg a) k) => (FNe a (FNeg k));
    }
    ILt {
        (a a) => false;
        (a b) => true: Less(a, b);
        (a b) => false: NoGreater(b, a);
    }
    IGe {
        (a a) => true;
        (a b) => false: Less(a, b);
        (a b) => true: NoGreater(b, a);
    }
    ULt {
        (a a) => false;
        (a {0}) => false;
        (a b) => true: Between(a, 0, MAX), Less(a, b);
        (a b) => false: Between(b, 0, MAX), NoGreater(b, a);
    }
    UGe {
        (a a) => true;
        (a {0}) => true;
        (a b) => false: Between(a, 0, MAX), Less(a, b);
        (a b) => true: Between(b, 0, MAX), NoGreater(b, a);
    }
    IEq {
        (a a) => true;
        ((IAdd a j) k) => (IEq a (IAdd k (INeg j)));
        ((IAdd a (INeg b)) {0}) => (IEq a b);
        ((Xor a b) {0}) => (IEq a b);
        (a b) => false: Less(a, b);
    }
    INe {
        (a a) => false;
        ((IAdd a j) k) => (INe a (IAdd k (INeg j)));
        ((IAdd a (INeg b)) {0}) => (INe a b);
        ((Xor a b) {0}) => (INe a b);
        (a b) => true: Less(a, b);
    }

    IAdd {
        (a {0}) => a;
        ((IAdd a j) k) => (IAdd a (IAdd j k));
        ((INeg a) a) => {0};
        ((INeg a) (IAdd a b)) => b;
        (a (IAdd (INeg a) b)) => b;
        ((SDot4 a b {0}) c) => (SDot4 a b c);
        ((UDot4 a b {0}) c) => (UDot4 a b c);
        ((SUDot4 a b {0}) c) => (SUDot4 a b c);
    }
    INeg {
        ((INeg a)) => a;
    }
    IAbs {
        ((INeg a)) => (IAbs a);
        ((IAbs a)) => (IAbs a);
        (a) => a: Between(a, 0, MAX);
    }
    IMul {
        (a {0}) => {0};
        (a {1}) => a;
        (a {-1}) => (INeg a);
        ((IMul a j) k) => (IMul a (IMul j k));
        ((Shl a j) k) => (IMul a (Shl k j));
        ((IAdd a j) k) => (IAdd (IMul a k) (IMul j k));
        (a k) => (Shl a (FindLsb k)): Holds(K_IS_POWER_OF_TWO);
        ((Select c {1} {0}) a) => (Select c a {0});
    }
    IMulHigh | UMulHigh {
        (a {0}) => {0};
    }
    IDiv {
        (a {0}) => {-1};
        (a {1}) => a;
        (a {-1}) => (INeg a);
        (a b) => (UDiv a b): Between(b, 0, MAX), Between(a, 0, MAX);
    }
    IRem {
        (a {0}) => {-1};
        (a {1}) => {0};
        (a b) => (URem a b): Between(b, 0, MAX), Between(a, 0, MAX);
    }
    UDiv {
        (a {0}) => {-1};
        (a k) => (UShr a (FindLsb k)): Holds(K_IS_POWER_OF_TWO);
        (a b) => {0}: Between(a, 0, MAX), Less(a, b);
    }
    URem {
        (a {0}) => {-1};
        (a k) => (And a (IAdd k {-1})): Holds(K_IS_POWER_OF_TWO);
        (a b) => a: Between(a, 0, MAX), Less(a, b);
    }
    IMin {
        (a a) => a;
        ((IMin a j) k) => (IMin a (IMin j k));
        (a b) => a: NoGreater(a, b);
    }
    IMax {
        (a a) => a;
        ((IMax a j) k) => (IMax a (IMax j k));
        (a b) => b: NoGreater(a, b);
    }
    UMin {
        (a a) => a;
        (a b) => a: Between(a, 0, MAX), NoGreater(a, b);
    }
    UMax {
        (a a) => a;
        (a {0}) => a;
        (a b) => b: Between(a, 0, MAX), NoGreater(a, b);
    }
    And {
        (a a) => a;
        ((And a j) k) => (And a (And j k));
        ((IShr a {31}) {1}) => (UShr a {31});
        ((Or a b) k) => (And a k): Fits(b, pattern!((Not k)));
        ((Or b a) k) => (And a k): Fits(b, pattern!((Not k)));
        (a k) => {0}: Fits(a, pattern!((Not k)));
        (a k) => a: Fits(a, pattern!(k));
    }
    Or {
        (a a) => a;
        (a {0}) => a;
        (a {-1}) => {-1};
        ((Or a j) k) => (Or a (Or j k));
        ((And a j) (And a k)) => (And a (Or j k));
    }
    Xor {
        (a a) => {0};
        (a {0}) => a;
        (a {-1}) => (Not a);
        ((Xor a j) k) => (Xor a (Xor j k));
    }
    Not {
        ((Not a)) => a;
    }
    Shl {
        (a {0}) => a;
        ({0} a) => {0};
        ((Shl a j) k) => (Shl a (IAdd j k)): Holds(SHIFTS_ADD_UP);
        ((IMul a j) k) => (IMul a (Shl j k));
        ((IAdd a j) k) => (IAdd (Shl a k) (Shl j k));
        ((UShr a k) k) => (And a (Shl {-1} k));
    }
    IShr {
        (a {0}) => a;
        ((IShr a j) k) => (IShr a (IAdd j k)): Holds(SHIFTS_ADD_UP);
        (a b) => (UShr a b): Between(a, 0, MAX);
    }
    UShr {
        (a {0}) => a;
        ({0} a) => {0};
        ((UShr a j) k) => (UShr a (IAdd j k)): Holds(SHIFTS_ADD_UP);
        ((Shl a k) k) => (And a (UShr {-1} k));
        ((Shl a j) k) => (And (UShr a (IAdd k (INeg j))) (UShr {-1} k)): Holds(pattern!((ULt (And j {31}) (And k {31}))));
        ((Or a b) k) => (UShr a k): Fits(b, pattern!((Not (Shl {-1} k))));
        ((Or b a) k) => (UShr a k): Fits(b, pattern!((Not (Shl {-1} k))));
        (a k) => {0}: Fits(a, pattern!((Not (Shl {-1} k))));
    }

    BNot {
        ((BNot a)) => a;
    }
    BAnd {
        (a true) => a;
        (a false) => false;
        (a a) => a;
        ((BNot a) a) => false;
        ((BNot a) (BNot b)) => (BNot (BOr a b));
        (a (BAnd a b)) => (BAnd a b);
        (a (BOr a b)) => a;
        (a (BOr (BNot a) b)) => (BAnd a b);
        ((BNot a) (BOr a b)) => (BAnd (BNot a) b);
    }
    BOr {
        (a false) => a;
        (a true) => true;
        (a a) => a;
        ((BNot a) a) => true;
        ((BNot a) (BNot b)) => (BNot (BAnd a b));
        (a (BOr a b)) => (BOr a b);
        (a (BAnd a b)) => a;
        (a (BAnd (BNot a) b)) => (BOr a b);
        ((BNot a) (BAnd a b)) => (BOr (BNot a) b);
    }
    BXor {
        (a false) => a;
        (a true) => (BNot a);
        (a a) => false;
        ((BNot a) b) => (BNot (BXor a b));
    }
    Select {
        ((BNot c) a b) => (Select c b a);
        (c (Select c a b) d) => (Select c a d);
        (c a (Select c b d)) => (Select c a d);
        (c (Select d j k) k) => (Select (BAnd c d) j k);
        (c k (Select d k j)) => (Select (BOr c d) k j);
        (c (FMul a b) (FMul a d)) => (FMul a (Select c b d)), inexact: Alone;
        (c (FMul a b) a) => (FMul a (Select c b [1.0])), inexact: Alone;
        (c a (FMul a b)) => (FMul a (Select c [1.0] b)), inexact: Alone;
        (c (IAdd a b) (IAdd a d)) => (IAdd a (Select c b d)): Alone;
        ((FLt a b) a b) => (FMin a b), inexact;
        ((FLt a b) b a) => (FMax a b), inexact;
        ((FGe a b) a b) => (FMax a b), inexact;
        ((FGe a b) b a) => (FMin a b), inexact;
        ((FLt a [0.0]) (FNeg a) a) => (FAbs a), inexact;
        ((FGe a [0.0]) a (FNeg a)) => (FAbs a), inexact;
        ((ILt a b) a b) => (IMin a b);
        ((ILt a b) b a) => (IMax a b);
        ((ULt a b) a b) => (UMin a b);
        ((ULt a b) b a) => (UMax a b);
    }
}
