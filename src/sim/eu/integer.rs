//! Arithmetic on integers, which the hardware does more widely than their types.

use std::array;

use super::alu::{Inputs, Outputs, holds};
use super::float;
use super::registers::{GROUP, Vector, all_if, low_bits};
use crate::isa::{MathFunction, Opcode, Operand, Type, set_bits};
use crate::sim::Fault;

type Integers = [i64; GROUP];

#[inline]
pub(super) fn widen(bits: u32, ty: Type) -> i64 {
    let unused = 32 - 8 * ty.bytes();
    if ty.is_signed() { ((bits << unused) as i32 >> unused).into() } else { (bits << unused >> unused).into() }
}

/// The nearest value that a type can hold.
#[inline]
pub(super) fn clamp(value: i64, ty: Type) -> i64 {
    let greatest = i64::from(low_bits(8 * ty.bytes() - u32::from(ty.is_signed())));
    value.clamp(if ty.is_signed() { -greatest - 1 } else { 0 }, greatest)
}

/// A source's values, after its modifiers. Negating the least signed dword gives itself.
#[inline]
fn load(vector: &Vector, operand: &Operand, is_logic: bool) -> Integers {
    let values = vector.bits.map(|bits| widen(bits, operand.ty));
    if !operand.negate && !operand.abs {
        return values;
    }
    values.map(|value| {
        let magnitude = if operand.abs { value.abs() } else { value };
        let signed = if operand.negate { -magnitude - i64::from(is_logic) } else { magnitude };
        if operand.ty == Type::D { (signed as i32).into() } else { signed }
    })
}

#[inline]
pub(super) fn evaluate(inputs: &Inputs<'_>) -> Result<Outputs, Fault> {
    let instruction = inputs.instruction;
    let (opcode, condition, dst) = (instruction.opcode, instruction.condition, instruction.dst.ty);
    let source = |index: usize| load(&inputs.sources[index], &instruction.src[index], opcode.is_logic());
    let (a, b) = (source(0), source(1));
    let binary = |operation: fn(i64, i64) -> i64| -> Integers { array::from_fn(|n| operation(a[n], b[n])) };
    let ternary = |operation: &dyn Fn(i64, i64, i64) -> i64| -> Integers {
        let c = source(2);
        array::from_fn(|n| operation(a[n], b[n], c[n]))
    };
    let accumulated = |n: usize| i64::from(inputs.accumulator_high[n]) << 32 | i64::from(inputs.accumulator.bits[n]);
    let width = 8 * instruction.src[0].ty.bytes().max(2);
    let mut undefined = undefined_bits(inputs, &a, &b);
    let mut accumulator = None;

    let results: Integers = match opcode {
        Opcode::Mov => a,
        Opcode::Sel if condition.is_some() => {
            array::from_fn(|n| if holds(condition, a[n], b[n]) { a[n] } else { b[n] })
        }
        Opcode::Sel | Opcode::Csel => {
            let (options, tested) = ([(&a, &extended(inputs, 0)), (&b, &extended(inputs, 1))], source(2));
            let chosen;
            (chosen, undefined) = inputs.choose(options, |n| holds(condition, tested[n], 0));
            chosen
        }
        Opcode::Cmp | Opcode::Cmpn => {
            let bits = array::from_fn(|n| all_if(holds(condition, a[n], b[n])));
            return Ok(Outputs { value: Vector { bits, undefined }, ..Outputs::default() });
        }
        Opcode::Not => a.map(|a| !a),
        Opcode::And => binary(|a, b| a & b),
        Opcode::Or => binary(|a, b| a | b),
        Opcode::Xor => binary(|a, b| a ^ b),
        Opcode::Shl => binary(|a, b| a << (b & 31)),
        Opcode::Asr => binary(|a, b| a >> (b & 31)),
        Opcode::Shr => array::from_fn(|n| (a[n] & i64::from(low_bits(width))) >> (b[n] & 31)),
        Opcode::Rol => array::from_fn(|n| rotate_left(a[n], b[n], width)),
        Opcode::Ror => array::from_fn(|n| rotate_left(a[n], -b[n], width)),
        Opcode::Add => binary(|a, b| a + b),
        Opcode::Add3 => ternary(&|a, b, c| a + b + c),
        Opcode::Bfn(table) => ternary(&|a, b, c| truth(table, [a, b, c])),
        Opcode::Avg => binary(|a, b| (a + b + 1) >> 1),
        Opcode::Addc | Opcode::Subb => {
            let exact = if opcode == Opcode::Addc { binary(|a, b| a + b) } else { binary(|a, b| a - b) };
            accumulator = Some(exact.map(|exact| u32::from(exact >> 32 != 0)));
            exact
        }
        Opcode::Mul => binary(i64::wrapping_mul),
        Opcode::Mad => ternary(&|a, b, c| a.wrapping_add(b.wrapping_mul(c))),
        Opcode::Mac => array::from_fn(|n| accumulated(n).wrapping_add(a[n].wrapping_mul(b[n]))),
        Opcode::Mach | Opcode::Macl => {
            // The `mul` before it covered the low word of src1.
            let product: Integers = array::from_fn(|n| accumulated(n).wrapping_add(a[n].wrapping_mul(b[n] & !0xffff)));
            accumulator = Some(product.map(|product| product as u32));
            if opcode == Opcode::Mach { product.map(|product| product >> 32) } else { product }
        }
        Opcode::Dp4a => {
            let byte = |index: usize, value: i64, n: u32| {
                widen((value >> (8 * n)) as u32, if instruction.src[index].ty.is_signed() { Type::B } else { Type::UB })
            };
            ternary(&|a, b, c| a + (0..4).map(|n| byte(1, b, n) * byte(2, c, n)).sum::<i64>())
        }
        Opcode::Bfrev => a.map(|a| (a as u32).reverse_bits().into()),
        Opcode::Cbit => a.map(|a| (a as u32).count_ones().into()),
        Opcode::Lzd => a.map(|a| (a as u32).leading_zeros().into()),
        Opcode::Fbh => a.map(|a| position(a.max(!a) as u32, u32::leading_zeros)),
        Opcode::Fbl => a.map(|a| position(a as u32, u32::trailing_zeros)),
        Opcode::Bfi1 => binary(|count, offset| ((1 << (count & 31)) - 1) << (offset & 31)),
        Opcode::Bfi2 => ternary(&|mask, field, base| field << (mask.trailing_zeros() & 31) & mask | base & !mask),
        Opcode::Bfe => ternary(&|count, offset, value| extract(value >> (offset & 31), count & 31, dst.is_signed())),
        // What division by zero gives is not documented.
        Opcode::Math(MathFunction::Quotient) => binary(|a, b| a.checked_div(b).unwrap_or(-1)),
        Opcode::Math(MathFunction::Remainder) => binary(|a, b| a.checked_rem(b).unwrap_or(-1)),
        _ => return Err(Fault::new("this operation does not take integers")),
    };

    if dst.is_float() || instruction.saturate {
        undefined = undefined.map(|bits| all_if(bits != 0));
    }
    let bits = match (dst.is_float(), instruction.saturate) {
        (true, saturate) => float::store(results.map(|result| result as f32), dst, saturate),
        (false, true) => results.map(|result| clamp(result, dst) as u32),
        (false, false) => results.map(|result| result as u32),
    };
    Ok(Outputs { value: Vector { bits, undefined }, accumulator, high: results.map(|result| (result >> 32) as u32) })
}

/// Looks up each place's three bits in a truth table.
fn truth(table: u8, sources: [i64; 3]) -> i64 {
    let matching =
        |row: usize| (0..3).fold(-1, |bits, n| bits & if row >> n & 1 == 1 { sources[n] } else { !sources[n] });
    set_bits(table.into()).map(matching).fold(0, |all, bits| all | bits)
}

fn rotate_left(value: i64, count: i64, width: u32) -> i64 {
    let (value, count) = (value as u64 & u64::from(low_bits(width)), count as u32 % width);
    (value << count | value >> (width - count)) as i64
}

fn position(bits: u32, count: fn(u32) -> u32) -> i64 {
    if bits == 0 { -1 } else { count(bits).into() }
}

/// The low `count` bits of a value.
fn extract(value: i64, count: i64, signed: bool) -> i64 {
    match count {
        0 => 0,
        _ if signed => value << (64 - count) >> (64 - count),
        _ => value & ((1 << count) - 1),
    }
}

/// A source's undefined bits, once it has been widened and perhaps negated.
fn extended(inputs: &Inputs<'_>, index: usize) -> [u32; GROUP] {
    let operand = &inputs.instruction.src[index];
    let arithmetic = (operand.negate || operand.abs) && !inputs.instruction.opcode.is_logic();
    let extend = |bits| if arithmetic { all_if(bits != 0) } else { widen(bits, operand.ty) as u32 };
    inputs.sources[index].undefined.map(extend)
}

/// The bits of each result that depend on undefined ones. Kernels mask and shift partly defined
/// headers and flags, so those operations are followed exactly.
#[inline]
fn undefined_bits(inputs: &Inputs<'_>, a: &Integers, b: &Integers) -> [u32; GROUP] {
    if inputs.undefined_bits() == [0; GROUP] {
        return [0; GROUP];
    }
    let (any, in_a, in_b) = (inputs.any_undefined(), extended(inputs, 0), extended(inputs, 1));
    array::from_fn(|n| {
        let (a, b, in_a, in_b) = (a[n] as u32, b[n] as u32, in_a[n], in_b[n]);
        let either = in_a | in_b;
        match inputs.instruction.opcode {
            Opcode::Mov | Opcode::Not | Opcode::Xor => either,
            Opcode::And => either & (in_a | a) & (in_b | b),
            Opcode::Or => either & (in_a | !a) & (in_b | !b),
            Opcode::Bfn(table) => {
                // A bit is defined if it is the same however the undefined ones are filled in.
                let (values, doubts) =
                    ([a, b, inputs.sources[2].bits[n]], [in_a, in_b, inputs.sources[2].undefined[n]]);
                let flipped = |flips: u32| {
                    truth(table, [0, 1, 2].map(|k| (values[k] ^ doubts[k] & all_if(flips >> k & 1 == 1)).into()))
                };
                (1..8).fold(0, |differing, flips| differing | (flipped(flips) ^ flipped(0)) as u32)
            }
            Opcode::Shl if in_b & 31 == 0 => in_a << (b & 31),
            Opcode::Shr if in_b & 31 == 0 => in_a >> (b & 31),
            Opcode::Asr if in_b & 31 == 0 => (in_a as i32 >> (b & 31)) as u32,
            Opcode::Mul if (a, in_a) == (0, 0) || (b, in_b) == (0, 0) => 0,
            Opcode::Add | Opcode::Mul => either | either.wrapping_neg(),
            _ => any[n],
        }
    })
}
