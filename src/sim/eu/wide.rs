//! Instructions with 64-bit operands. They are rare, so they run a lane at a time.

use super::alu::holds;
use super::operands::offset;
use super::program::{Access, Step};
use super::registers::{CONTROL, Word, all_if};
use super::{Thread, float, integer};
use crate::isa::{Instruction, Opcode, Operand, Type, set_bits};
use crate::sim::Fault;

/// A lane's value, whatever its type.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    Float(f64),
    Integer(i128),
}

impl Number {
    fn from_bits(bits: u64, ty: Type) -> Self {
        match ty {
            Type::DF => Self::Float(f64::from_bits(bits)),
            Type::Q => Self::Integer((bits as i64).into()),
            Type::UQ => Self::Integer(bits.into()),
            _ if ty.is_float() => Self::Float(float::widen(bits as u32, ty).into()),
            _ => Self::Integer(integer::widen(bits as u32, ty).into()),
        }
    }

    fn modified(self, operand: &Operand, is_logic: bool) -> Self {
        let sign = if operand.negate { -1 } else { 1 };
        match self {
            Self::Float(value) => Self::Float(if operand.abs { value.abs() } else { value } * f64::from(sign)),
            Self::Integer(value) if is_logic && operand.negate => Self::Integer(!value),
            Self::Integer(value) => Self::Integer(if operand.abs { value.abs() } else { value } * i128::from(sign)),
        }
    }

    fn to_bits(self, ty: Type, saturate: bool) -> u64 {
        let greatest = (1i128 << (8 * ty.bytes() - u32::from(ty.is_signed()))) - 1;
        let clamp = |value: i128| value.clamp(if ty.is_signed() { !greatest } else { 0 }, greatest) as u64;
        match (self, ty) {
            (Self::Float(value), Type::DF | Type::F) if saturate => {
                Self::Float(if value > 0.0 { value.min(1.0) } else { 0.0 }).to_bits(ty, false)
            }
            (Self::Float(value), Type::DF) => value.to_bits(),
            (Self::Float(value), Type::F) => (value as f32).to_bits().into(),
            (Self::Float(value), _) => clamp(value as i128),
            (Self::Integer(value), Type::DF) => Self::Float(value as f64).to_bits(ty, saturate),
            (Self::Integer(value), Type::F) => Self::Float((value as f32).into()).to_bits(ty, saturate),
            (Self::Integer(value), _) if saturate => clamp(value),
            (Self::Integer(value), _) => value as u64,
        }
    }
}

impl Thread<'_> {
    /// Runs `lanes`, of which `passing` pass the predicate.
    pub(super) fn compute_wide(&mut self, step: &Step, lanes: u32, passing: Word) -> Result<(), Fault> {
        let (instruction, dst) = (&step.instruction, &step.instruction.dst);
        let mode = float::Mode::new(self.registers.read(CONTROL, 4), &self.config)?;
        let mut results = Vec::new();
        for lane in set_bits(lanes) {
            let mut sources = [0, 1, 2].map(|index| self.read_wide(step, index, lane));
            if instruction.opcode == Opcode::Sel && instruction.condition.is_none() {
                let chosen = sources[usize::from(passing.bits >> lane & 1 == 0)];
                sources[..2].fill(chosen);
            }
            let undefined = sources.iter().any(|&(_, undefined)| undefined) || passing.undefined >> lane & 1 != 0;
            results.push((lane, evaluate(instruction, sources.map(|(value, _)| value), mode)?, all_if(undefined)));
        }
        for (lane, bits, undefined) in results {
            if let Some(address) = self.element_address(dst, step.dst, lane) {
                for (half, bits) in
                    [bits as u32, (bits >> 32) as u32].into_iter().take(dst.ty.bytes().div_ceil(4) as usize).enumerate()
                {
                    self.registers.write(address + 4 * half, dst.ty.bytes().min(4), Word { bits, undefined });
                }
            }
            if instruction.writes_flag() {
                let met = match instruction.opcode {
                    Opcode::Cmp => bits != 0,
                    _ => holds(instruction.condition, Number::from_bits(bits, dst.ty), Number::from_bits(0, dst.ty)),
                };
                self.write_flag(instruction, 1 << lane, Word { bits: all_if(met), undefined });
            }
        }
        Ok(())
    }

    fn element_address(&self, operand: &Operand, access: Access, lane: usize) -> Option<usize> {
        match access {
            Access::Scalar(start) | Access::Packed(start) | Access::Region(start) => {
                Some(start + offset(operand, lane))
            }
            Access::Indirect(word, shift) => self.indirect_address(operand, word, shift, lane),
            Access::Null | Access::Constant(_) | Access::Constants(_) => None,
        }
    }

    /// A lane of a source after its modifiers, and whether any of it is undefined.
    fn read_wide(&self, step: &Step, index: usize, lane: usize) -> (Number, bool) {
        let operand = &step.instruction.src[index];
        let (bits, undefined) = match self.element_address(operand, step.src[index], lane) {
            Some(address) => {
                let low = self.registers.read(address, operand.ty.bytes().min(4));
                let high = if operand.ty.bytes() == 8 { self.registers.read(address + 4, 4) } else { Word::new(0) };
                (u64::from(high.bits) << 32 | u64::from(low.bits), low.undefined | high.undefined != 0)
            }
            None => (operand.immediate_bits().unwrap_or(0), matches!(step.src[index], Access::Indirect(..))),
        };
        (Number::from_bits(bits, operand.ty).modified(operand, step.instruction.opcode.is_logic()), undefined)
    }
}

/// The bits of one lane's result.
fn evaluate(instruction: &Instruction, sources: [Number; 3], mode: float::Mode) -> Result<u64, Fault> {
    let (opcode, condition) = (instruction.opcode, instruction.condition);
    let flushed = sources
        .map(|source| if let Number::Float(value) = source { Number::Float(mode.flush_double(value)) } else { source });
    let result = match (opcode, flushed) {
        (Opcode::Mov, _) => Some(sources[0]),
        (Opcode::Cmp, [a, b, _]) => return Ok(if holds(condition, a, b) { u64::MAX } else { 0 }),
        (Opcode::Sel, [a, b, _]) => {
            let is_nan = matches!(b, Number::Float(value) if value.is_nan());
            Some(sources[usize::from(!is_nan && !holds(condition, a, b))])
        }
        (_, [Number::Float(a), b, c]) => {
            let [b, c] = [b, c].map(|source| if let Number::Float(value) = source { value } else { 0.0 });
            floats(opcode, a, b, c).map(|value| Number::Float(mode.flush_double(value)))
        }
        (_, [Number::Integer(a), Number::Integer(b), _]) => integers(opcode, a, b).map(Number::Integer),
        _ => None,
    };
    let result = result.ok_or_else(|| Fault::new("this operation does not take 64-bit operands"))?;
    Ok(result.to_bits(instruction.dst.ty, instruction.saturate))
}

fn floats(opcode: Opcode, a: f64, b: f64, c: f64) -> Option<f64> {
    Some(match opcode {
        Opcode::Add => a + b,
        Opcode::Mul => a * b,
        Opcode::Mad => b.mul_add(c, a),
        _ => return None,
    })
}

fn integers(opcode: Opcode, a: i128, b: i128) -> Option<i128> {
    Some(match opcode {
        Opcode::Add => a + b,
        Opcode::Mul => a.wrapping_mul(b),
        Opcode::Shl => a << (b & 63),
        Opcode::Shr => i128::from(a as u64 >> (b & 63)),
        Opcode::Asr => a >> (b & 63),
        Opcode::Not => !a,
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        _ => return None,
    })
}
