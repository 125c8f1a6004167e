//! The bodies of the pure built-in functions.

use std::cell::RefCell;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use smallvec::SmallVec;

use super::Scalar::{F16, F32, F64, I32, I64, U32, U64};
use super::{
    Combining, Components, Componentwise, DoubleOp, Emitter, Intrinsic, Number, Op, Operand, Scalar, Shape, double,
};

type Vector<'e, E> = SmallVec<Number<'e, E>, 4>;

/// Computes a pure function of its `in` arguments. Gives the components of the result, then of each `out` argument.
///
/// `result` is the type of the first of those.
pub fn evaluate<E: Emitter>(
    emitter: E,
    intrinsic: Intrinsic,
    arguments: &[Operand<'_, E::Value>],
    result: Shape,
) -> Components<E::Value> {
    let emitter = &RefCell::new(emitter);
    // Halves are computed as floats, and rounded once at the end.
    let at = |argument: &Operand<'_, E::Value>, index| {
        let number = argument.at(emitter, index);
        if number.scalar == F16 && intrinsic != Intrinsic::Whole(Combining::Reinterpret) {
            number.cast(F32)
        } else {
            number
        }
    };
    let finish =
        |number: Number<'_, E>| if result.scalar == F16 { number.cast(F16).wrapped().value } else { number.value };
    match intrinsic {
        Intrinsic::Each(function) => {
            let (mut firsts, mut seconds) = (Components::new(), Components::new());
            for index in 0..result.components() {
                let operand = |position: usize| at(&arguments[position.min(arguments.len() - 1)], index);
                let (first, second) = componentwise(function, std::array::from_fn(operand));
                firsts.push(finish(first));
                seconds.extend(second.map(|second| second.value));
            }
            firsts.extend(seconds);
            firsts
        }
        Intrinsic::Whole(function) => {
            let vector = |argument: &Operand<'_, _>| (0..argument.components.len()).map(|n| at(argument, n)).collect();
            let vectors: SmallVec<Vector<'_, E>, 3> = arguments.iter().map(vector).collect();
            combining(function, &vectors, arguments[0].shape, result).into_iter().map(finish).collect()
        }
        _ => unreachable!("{intrinsic:?} is not pure"),
    }
}

/// One component of a function's first result, and of its second if it has one.
fn componentwise<'e, E: Emitter>(
    function: Componentwise,
    [x, y, z, w]: [Number<'e, E>; 4],
) -> (Number<'e, E>, Option<Number<'e, E>>) {
    use Componentwise::*;
    let is_double = x.scalar == F64;
    let only = match function {
        Unary(op) => x.float_op(op),
        Binary(op) => op.on_scalars(x, y),
        Radians => x * (PI / 180.0),
        Degrees => x * (180.0 / PI),
        Tan => x.unary(Op::FSin) / x.unary(Op::FCos),
        Asin => arcsine(x),
        Acos => {
            let angle = arccosine_of_magnitude(x);
            x.lt(0.0).select(PI - angle, angle)
        }
        Atan => {
            let is_steep = x.abs().gt(1.0);
            let angle = arctangent_of_unit(is_steep.select(x.abs().unary(Op::FRcp), x.abs()));
            with_sign_of(is_steep.select(FRAC_PI_2 - angle, angle), x)
        }
        Atan2 => arctangent(x, y),
        Sinh => (exp(x) - exp(-x)) * 0.5,
        Cosh => (exp(x) + exp(-x)) * 0.5,
        Tanh => {
            // Past 10 the result is 1, and the quotient would in time be one of infinities.
            let growth = (x.min(10.0) * (2.0 * LOG2_E)).unary(Op::FExp2);
            (growth - 1.0) / (growth + 1.0)
        }
        Asinh => with_sign_of(log(x.abs() + (x * x + 1.0).unary(Op::FSqrt)), x),
        Acosh => log(x + (x * x - 1.0).unary(Op::FSqrt)),
        Atanh => ((1.0 + x) / (1.0 - x)).unary(Op::FLog2) * (0.5 * LN_2),
        Pow => x.binary(Op::FPow, y),
        Exp => exp(x),
        Log => log(x),
        Abs => x.abs(),
        Sign if x.scalar == F32 => x.ne(0.0).select(with_sign_of(x.literal(1.0), x), 0.0),
        Sign if is_double => x.ne(0.0).select(x.lt(0.0).select(x.literal(-1.0), 1.0), 0.0),
        Sign => x.max(-1).min(1),
        Ceil => -(-x).float_op(Op::FFloor),
        Min => x.min(y),
        Max => x.max(y),
        Clamp => x.max(y).min(z),
        Mix if is_double => x * (1.0 - z) + y * z,
        Mix => x.ternary(Op::FMix, y, z),
        Choose => z.select(y, x),
        Step => y.ge(x).to(y.scalar),
        SmoothStep => {
            let ratio = (z - x) / (y - x);
            let t = if is_double { ratio.max(0.0).min(1.0) } else { ratio.unary(Op::FSat) };
            t * t * (3.0 - 2.0 * t)
        }
        IsNan if is_double => double::is_nan(x),
        IsNan => x.ne(x),
        IsInf if is_double => double::is_infinite(x),
        IsInf => x.abs().eq(f64::INFINITY),
        Fma if is_double => DoubleOp::Fused.apply(&[x, y, z]),
        Fma => x.ternary(Op::FFma, y, z),
        Ldexp if is_double => double::scale(x, y),
        Ldexp => {
            // Two factors, since one float cannot span every difference of exponents.
            let power = y.max(-254).min(254);
            let factor = |power: Number<'e, E>| ((power + 127) << 23).cast(F32);
            let scaled = x * factor(power >> 1) * factor(power - (power >> 1));
            // Whether it is folded or not, a denormal result is flushed.
            scaled.abs().lt(f64::from(f32::MIN_POSITIVE)).select(with_sign_of(x.literal(0.0), x), scaled)
        }
        Not => !x,
        BitfieldExtract => z.eq(0).select(x.literal(0), x << -(y + z) >> -z),
        BitfieldInsert => {
            let mask = w.eq(0).select(x.literal(0), (x.cast(U32).literal(-1) >> -w << z).cast(x.scalar));
            (x & !mask) | (y << z & mask)
        }
        BitCount => x.unary(Op::BitCount),
        FindLsb => x.unary(Op::FindLsb),
        FindMsb => x.literal(31) - if x.scalar.is_signed() { x ^ x >> 31 } else { x }.unary(Op::LeadingZeros),
        Modf | Frexp | AddCarry | SubBorrow | MulExtended => {
            let [first, second] = two_results(function, x, y);
            return (first, Some(second));
        }
    };
    (only, None)
}

fn two_results<'e, E: Emitter>(function: Componentwise, x: Number<'e, E>, y: Number<'e, E>) -> [Number<'e, E>; 2] {
    match function {
        Componentwise::Modf => [x - x.float_op(Op::FTrunc), x.float_op(Op::FTrunc)],
        Componentwise::Frexp if x.scalar == F64 => double::split(x),
        Componentwise::Frexp => {
            let (bits, field) = (x.cast(I32), x.cast(I32) >> 23 & 0xff);
            let (is_normal, sign) = (field.ne(0), bits & 0x8000_0000);
            [is_normal.select((bits & 0x807f_ffff) | 126 << 23, sign).cast(F32), is_normal.select(field - 126, 0)]
        }
        Componentwise::AddCarry => [x + y, (x + y).lt(x).to(U32)],
        Componentwise::SubBorrow => [x - y, x.lt(y).to(U32)],
        _ => [x.binary(if x.scalar.is_signed() { Op::IMulHigh } else { Op::UMulHigh }, y), x * y],
    }
}

fn exp<E: Emitter>(x: Number<'_, E>) -> Number<'_, E> {
    (x * LOG2_E).unary(Op::FExp2)
}

fn log<E: Emitter>(x: Number<'_, E>) -> Number<'_, E> {
    x.unary(Op::FLog2) * LN_2
}

fn with_sign_of<'e, E: Emitter>(magnitude: Number<'e, E>, source: Number<'e, E>) -> Number<'e, E> {
    (magnitude.cast(U32) | (source.cast(U32) & 0x8000_0000)).cast(F32)
}

/// The coefficients are from the constant term up.
fn polynomial<'e, E: Emitter>(x: Number<'e, E>, coefficients: &[f64]) -> Number<'e, E> {
    let terms = coefficients.iter().rev().map(|&coefficient| x.literal(coefficient));
    terms.reduce(|sum, term| sum * x + term).unwrap_or(x)
}

/// Abramowitz and Stegun's formula 4.4.45, which is within 7e-5.
fn arccosine_of_magnitude<E: Emitter>(x: Number<'_, E>) -> Number<'_, E> {
    (1.0 - x.abs()).unary(Op::FSqrt) * polynomial(x.abs(), &[1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3])
}

fn arcsine<E: Emitter>(x: Number<'_, E>) -> Number<'_, E> {
    // Near zero the error must shrink with the result, so the series takes over.
    let series = x * polynomial(x * x, &[1.0, 1.0 / 6.0, 0.075]);
    x.abs().lt(0.35).select(series, with_sign_of(FRAC_PI_2 - arccosine_of_magnitude(x), x))
}

/// For 0 to 1. A minimax polynomial, within 2e-6.
fn arctangent_of_unit<E: Emitter>(x: Number<'_, E>) -> Number<'_, E> {
    x * polynomial(x * x, &[0.999_977_26, -0.332_623_47, 0.193_543_46, -0.116_432_87, 0.052_653_32, -0.011_721_2])
}

fn arctangent<'e, E: Emitter>(y: Number<'e, E>, x: Number<'e, E>) -> Number<'e, E> {
    let (small, large) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    // Two infinities give NaN, which the minimum turns into the diagonal. The reciprocal of the very largest floats
    // is flushed to zero, hence the quarters.
    let angle = arctangent_of_unit(((small * 0.25) / (large * 0.25).max(f64::from(f32::MIN_POSITIVE))).min(1.0));
    let angle = x.abs().lt(y.abs()).select(FRAC_PI_2 - angle, angle);
    with_sign_of(x.lt(0.0).select(PI - angle, angle), y)
}

fn dot<'e, E: Emitter>(a: &[Number<'e, E>], b: &[Number<'e, E>]) -> Number<'e, E> {
    a.iter().zip(b).skip(1).fold(a[0] * b[0], |sum, (&a, &b)| sum + a * b)
}

fn length<'e, E: Emitter>(a: &[Number<'e, E>]) -> Number<'e, E> {
    if let [only] = a { only.abs() } else { dot(a, a).float_op(Op::FSqrt) }
}

fn combining<'e, E: Emitter>(
    function: Combining,
    arguments: &[Vector<'e, E>],
    shape: Shape,
    result: Shape,
) -> Vector<'e, E> {
    use Combining::*;
    let [a, b, c] = [0, 1, 2].map(|position| arguments[position.min(arguments.len() - 1)].as_slice());
    let map = |each: &dyn Fn(Number<'e, E>) -> Number<'e, E>| a.iter().map(|&x| each(x)).collect::<Vector<'e, E>>();
    let zip = |each: &dyn Fn(Number<'e, E>, Number<'e, E>) -> Number<'e, E>| {
        a.iter().zip(b).map(|(&x, &y)| each(x, y)).collect::<Vector<'e, E>>()
    };
    // For packing: the integer type of each field, and its greatest value.
    let field = |signed: bool| {
        let bits = 32 / u32::from(shape.rows.max(result.rows));
        (Scalar::integer(bits, signed), f64::from((1 << (bits - u32::from(signed))) - 1))
    };
    let size = usize::from(shape.rows);
    let accumulate = |product| arguments.get(2).map_or(product, |sum| saturating_sum(product, sum[0]));
    match function {
        Reinterpret => reinterpret(a, result.scalar),
        PackUnorm | PackSnorm => {
            let (scalar, greatest) = field(function == PackSnorm);
            let clamp = |x: Number<'e, E>| if function == PackSnorm { x.max(-1.0).min(1.0) } else { x.unary(Op::FSat) };
            reinterpret(&map(&|x| (clamp(x) * greatest).unary(Op::FRoundEven).to(I32).cast(scalar)), U32)
        }
        UnpackUnorm | UnpackSnorm => {
            let (scalar, greatest) = field(function == UnpackSnorm);
            let scaled = reinterpret(a, scalar).into_iter().map(|x| x.to(F32) / greatest);
            scaled.map(|x| if function == UnpackSnorm { x.max(-1.0) } else { x }).collect()
        }
        PackHalf => reinterpret(&map(&|x| x.cast(F16)), U32),
        UnpackHalf => reinterpret(a, F16),
        Length => [length(a)].into(),
        Distance => [length(&zip(&|x, y| x - y))].into(),
        Dot => [dot(a, b)].into(),
        IntegerDot => {
            let [a, b] = [a, b].map(|vector| vector.iter().map(|x| x.to(result.scalar)).collect::<Vector<'e, E>>());
            [accumulate(dot(&a, &b))].into()
        }
        PackedDot => {
            let (a, b) = if a[0].scalar.is_signed() { (a[0], b[0]) } else { (b[0], a[0]) };
            let op = match (a.scalar.is_signed(), b.scalar.is_signed()) {
                (true, true) => Op::SDot4,
                (true, false) => Op::SUDot4,
                (false, _) => Op::UDot4,
            };
            [accumulate(a.ternary(op, b, a.constant(result.scalar, 0)))].into()
        }
        Cross => [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| a[i] * b[j] - b[i] * a[j]).collect(),
        Normalize if size == 1 => [componentwise(Componentwise::Sign, [a[0]; 4]).0].into(),
        Normalize => {
            let scale = dot(a, a).float_op(Op::FRsq);
            map(&|x| x * scale)
        }
        FaceForward => {
            let faces_away = dot(c, b).lt(0.0);
            map(&|x| faces_away.select(x, -x))
        }
        Reflect => {
            let twice = dot(b, a) * 2.0;
            zip(&|incident, normal| incident - twice * normal)
        }
        Refract => {
            let (cosine, eta) = (dot(b, a), c[0].to(a[0].scalar));
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            let (bend, passes) = (eta * cosine + k.float_op(Op::FSqrt), k.ge(0.0));
            zip(&|incident, normal| passes.select(eta * incident - bend * normal, 0.0))
        }
        OuterProduct => b.iter().flat_map(|&y| a.iter().map(move |&x| x * y)).collect(),
        Transpose => (0..size).flat_map(|row| a[row..].iter().step_by(size).copied()).collect(),
        Determinant => [minor(a, size, (1 << size) - 1, (1 << size) - 1)].into(),
        Inverse => {
            let all = (1 << size) - 1;
            let scale = 1.0 / minor(a, size, all, all);
            let entry = |index: usize| {
                let (column, row) = (index / size, index % size);
                minor(a, size, all ^ 1 << row, all ^ 1 << column) * if (column + row) % 2 == 0 { scale } else { -scale }
            };
            (0..size * size).map(entry).collect()
        }
        Any => a.iter().copied().reduce(|x, y| x | y).into_iter().collect(),
        All => a.iter().copied().reduce(|x, y| x & y).into_iter().collect(),
        Noise => std::iter::repeat_n(a[0].literal(0.0), result.components()).collect(),
    }
}

/// The determinant of the columns and rows whose bits are set. Value numbering shares the repeated ones.
fn minor<'e, E: Emitter>(matrix: &[Number<'e, E>], size: usize, columns: u8, rows: u8) -> Number<'e, E> {
    let column = &matrix[columns.trailing_zeros() as usize * size..];
    let other_columns = columns & (columns - 1);
    let terms = (0..size).filter(|row| rows >> row & 1 != 0).enumerate().map(|(position, row)| {
        let entry = if position % 2 == 0 { column[row] } else { -column[row] };
        if other_columns == 0 { entry } else { entry * minor(matrix, size, other_columns, rows ^ 1 << row) }
    });
    terms.reduce(|sum, term| sum + term).unwrap_or(column[0])
}

fn reinterpret<'e, E: Emitter>(parts: &[Number<'e, E>], to: Scalar) -> Vector<'e, E> {
    let from = parts[0].scalar;
    let (from_bits, to_bits) = (i64::from(from.bits()), i64::from(to.bits()));
    if from_bits >= to_bits {
        let pieces = |part: &Number<'e, E>| {
            let whole = part.stored();
            (0..from_bits).step_by(to_bits as usize).map(move |at| match (at, to_bits) {
                (_, 64) => whole.loaded(to),
                (..32, _) => (whole.low() >> at).loaded(to),
                _ => (whole.high() >> (at - 32)).loaded(to),
            })
        };
        return parts.iter().flat_map(pieces).collect();
    }
    let word = |parts: &[Number<'e, E>]| {
        let field = |part: &Number<'e, E>| {
            if from.is_signed() { part.stored() & ((1 << from_bits) - 1) } else { part.stored() }
        };
        parts.iter().zip(0..).skip(1).fold(field(&parts[0]), |word, (part, n)| word | field(part) << (n * from_bits))
    };
    let (low, high) = parts.split_at(parts.len() / 2);
    [if to.is_wide() { Number::join(U64, word(low), word(high)) } else { word(parts) }.loaded(to)].into()
}

fn saturating_sum<'e, E: Emitter>(product: Number<'e, E>, addend: Number<'e, E>) -> Number<'e, E> {
    let (sum, result) = (product + addend, product.scalar);
    if result.is_unsigned() {
        return sum.lt(addend).select(sum.literal(-1), sum);
    }
    let greatest = if result == I64 { i64::MAX } else { i32::MAX.into() };
    let overflowed = ((sum ^ product) & (sum ^ addend)).lt(0);
    overflowed.select(addend.lt(0).select(sum.literal(!greatest), greatest), sum)
}
