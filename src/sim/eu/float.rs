//! Arithmetic on floats. It shares nothing with the compiler's constant folder, so that each checks the other.

use std::array;

use half::f16;

use super::alu::{Inputs, Outputs, holds};
use super::integer;
use super::registers::{GROUP, Vector, Word, all_if};
use crate::isa::{Condition, MathFunction, Opcode, Operand, Type};
use crate::sim::{Config, Fault};

type Floats = [f32; GROUP];

const ROUNDING_MODE: u32 = 0x30;
const KEEP_DOUBLE_DENORMALS: u32 = 1 << 6;
const KEEP_SINGLE_DENORMALS: u32 = 1 << 7;
const KEEP_HALF_DENORMALS: u32 = 1 << 10;

/// What `cr0` and the settings say about float arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    control: u32,
    /// The seed of the errors in `math` results, if they are to have any.
    perturbation: Option<u64>,
}

impl Mode {
    #[inline]
    pub fn new(control: Word, config: &Config) -> Result<Self, Fault> {
        if control.bits & ROUNDING_MODE != 0 || control.undefined != 0 {
            return Err(Fault::new("rounding modes other than to nearest are not simulated"));
        }
        Ok(Self { control: control.bits, perturbation: config.perturb_math.then_some(config.seed) })
    }

    pub fn flush_double(self, value: f64) -> f64 {
        if value.is_subnormal() && self.control & KEEP_DOUBLE_DENORMALS == 0 { 0f64.copysign(value) } else { value }
    }

    /// Turns a type's denormals into zeros, unless they are to be kept.
    #[inline]
    fn flush(self, values: Floats, ty: Type) -> Floats {
        let (keep, least) = match ty {
            Type::HF => (KEEP_HALF_DENORMALS, f16::MIN_POSITIVE.to_f32()),
            _ => (KEEP_SINGLE_DENORMALS, f32::MIN_POSITIVE),
        };
        if self.control & keep != 0 { values } else { values.map(|value| flush_below(value, least)) }
    }
}

#[inline]
fn flush_below(value: f32, least: f32) -> f32 {
    if value.abs() < least { 0f32.copysign(value) } else { value }
}

pub(super) fn flush(value: f32) -> f32 {
    flush_below(value, f32::MIN_POSITIVE)
}

#[inline]
pub(super) fn widen(bits: u32, ty: Type) -> f32 {
    if ty == Type::HF { f16::from_bits(bits as u16).to_f32() } else { f32::from_bits(bits) }
}

/// A source's values, after its modifiers.
#[inline]
fn load(vector: &Vector, operand: &Operand) -> Floats {
    let values = match operand.ty {
        Type::HF => vector.bits.map(|bits| widen(bits, Type::HF).to_bits()),
        _ => vector.bits,
    };
    let (clear, toggle) = (u32::from(operand.abs) << 31, u32::from(operand.negate) << 31);
    values.map(|bits| f32::from_bits(bits & !clear ^ toggle))
}

/// Saturates results, and converts them to the destination's type.
#[inline]
pub(super) fn store(values: Floats, ty: Type, saturate: bool) -> [u32; GROUP] {
    if !ty.is_float() {
        return values.map(|value| integer::clamp(value as i64, ty) as u32);
    }
    let values = if saturate { values.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 }) } else { values };
    if ty == Type::HF { values.map(|value| f16::from_f32(value).to_bits().into()) } else { values.map(f32::to_bits) }
}

#[inline]
pub(super) fn evaluate(inputs: &Inputs<'_>, mode: Mode) -> Result<Outputs, Fault> {
    let instruction = inputs.instruction;
    let (condition, dst) = (instruction.condition, instruction.dst.ty);
    let raw = |index: usize| load(&inputs.sources[index], &instruction.src[index]);
    let source = |index: usize| mode.flush(raw(index), instruction.src[index].ty);
    let finish = |bits, undefined| Ok(Outputs { value: Vector { bits, undefined }, ..Outputs::default() });
    let undefined = inputs.any_undefined();

    // Moves and selections pass denormals on.
    let values = match instruction.opcode {
        Opcode::Mov => return finish(store(raw(0), dst, instruction.saturate), undefined),
        Opcode::Sel | Opcode::Csel if instruction.opcode == Opcode::Csel || condition.is_none() => {
            let ([a, b], tested) = ([raw(0), raw(1)].map(|values| values.map(f32::to_bits)), source(2));
            let options = [(&a, &inputs.sources[0].undefined), (&b, &inputs.sources[1].undefined)];
            let (chosen, undefined) = inputs.choose(options, |n| holds(condition, tested[n], 0.0));
            let bits = store(chosen.map(f32::from_bits), dst, instruction.saturate);
            return finish(bits, undefined.map(|bits| all_if(bits != 0)));
        }
        Opcode::Cmp => return finish(zip(source(0), source(1), |a, b| all_if(holds(condition, a, b))), undefined),
        Opcode::Cmpn => return finish(zip(source(0), source(1), |a, b| all_if(prefers(condition, a, b))), undefined),
        Opcode::Sel => zip(source(0), source(1), |a, b| if prefers(condition, a, b) { a } else { b }),
        Opcode::Add => zip(source(0), source(1), |a, b| a + b),
        Opcode::Mul => zip(source(0), source(1), |a, b| a * b),
        Opcode::Mad => fused(source(0), source(1), source(2)),
        Opcode::Mac => fused(inputs.accumulator.bits.map(|bits| widen(bits, dst)), source(0), source(1)),
        Opcode::Frc => source(0).map(|a| a - a.floor()),
        Opcode::Rndd => source(0).map(f32::floor),
        Opcode::Rndu => source(0).map(f32::ceil),
        Opcode::Rnde => source(0).map(f32::round_ties_even),
        Opcode::Rndz => source(0).map(f32::trunc),
        Opcode::Math(function) if !function.is_division() => source(0).map(|a| {
            let exact = math(function, a.into());
            mode.perturbation.map_or(exact, |seed| perturb(function, a, exact, seed)) as f32
        }),
        _ => return Err(Fault::new("this operation does not take floats")),
    };
    finish(store(mode.flush(values, dst), dst, instruction.saturate), undefined)
}

#[inline]
fn zip<T>(a: Floats, b: Floats, operation: impl Fn(f32, f32) -> T) -> [T; GROUP] {
    array::from_fn(|n| operation(a[n], b[n]))
}

#[inline]
fn fused(addend: Floats, a: Floats, b: Floats) -> Floats {
    array::from_fn(|n| a[n].mul_add(b[n], addend[n]))
}

/// The comparison behind minimum and maximum, in which a number beats a NaN.
#[inline]
fn prefers(condition: Option<Condition>, a: f32, b: f32) -> bool {
    b.is_nan() || holds(condition, a, b)
}

fn math(function: MathFunction, x: f64) -> f64 {
    match function {
        MathFunction::Inv => x.recip(),
        MathFunction::Log => x.log2(),
        MathFunction::Exp => x.exp2(),
        MathFunction::Sqrt => x.sqrt(),
        MathFunction::Rsqrt => x.sqrt().recip(),
        MathFunction::Sin => x.sin(),
        MathFunction::Cos => x.cos(),
        MathFunction::Quotient | MathFunction::Remainder => f64::NAN,
    }
}

/// Adds an error within the documented bound. As on a GPU, it depends only on the argument.
fn perturb(function: MathFunction, x: f32, exact: f64, seed: u64) -> f64 {
    if !exact.is_normal() || exact.abs() == 1.0 {
        return exact;
    }
    // Half an ulp is left for the final rounding.
    let ulps = |count: f64| (count - 0.5) * exact.abs() * f64::from(f32::EPSILON) / 2.0;
    let bound = match function {
        MathFunction::Rsqrt | MathFunction::Exp => ulps(3.0),
        MathFunction::Log => 0.5f64.powi(21) * if (0.5..=2.0).contains(&x) { 0.875 } else { exact.abs() * 0.875 },
        MathFunction::Sin | MathFunction::Cos => 0.0008,
        _ => ulps(1.0),
    };
    exact + bound * (2.0 * fastrand::Rng::with_seed(seed ^ u64::from(x.to_bits())).f64() - 1.0)
}
