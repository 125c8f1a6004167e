//! Integer arithmetic.

use super::Selector;
use crate::backend::mir::{self, Class, Lanes, Operand};
use crate::builtin::Op;
use crate::isa::{Condition, MathFunction, Opcode, Type};
use crate::ssa::Value;

impl Selector<'_, '_> {
    pub(super) fn integer_arithmetic(&mut self, value: Value, op: Op, operands: &[Value]) -> Operand {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let signed = |signed| if signed { Type::D } else { Type::UD };
        if let Some(part) = self.part_of_word(op, a, b) {
            // No other instruction here takes a signed half, so it is widened once.
            return if part.ty == Type::W { self.compute(value, Opcode::Mov, Type::D, &[part]) } else { part };
        }
        if self.hardware.three_source_integers
            && let Some(result) = self.ternary(value, op, a, b)
        {
            return result;
        }
        let (opcode, ty) = match op {
            Op::INeg => return self.raw(a, Type::D).negated_if(true),
            Op::IAbs => return Operand { abs: true, ..self.raw(a, Type::D) },
            Op::IAdd => return self.integer_sum(value, a, b),
            Op::IMul => return self.product(value, a, b),
            Op::IMulHigh | Op::UMulHigh => return self.high_product(value, a, b, signed(op == Op::IMulHigh)),
            Op::SDot4 | Op::UDot4 | Op::SUDot4 => return self.dot_product(value, op, operands),
            Op::And => return self.logic(value, Opcode::And, a, b),
            Op::Or => return self.logic(value, Opcode::Or, a, b),
            Op::Xor => return self.logic(value, Opcode::Xor, a, b),
            Op::IDiv | Op::UDiv | Op::IRem | Op::URem if !self.hardware.integer_divide => return self.divide(op, a, b),
            Op::IDiv | Op::UDiv => (Opcode::Math(MathFunction::Quotient), signed(op == Op::IDiv)),
            Op::IRem | Op::URem => (Opcode::Math(MathFunction::Remainder), signed(op == Op::IRem)),
            Op::IMin | Op::IMax => (Opcode::Sel, Type::D),
            Op::UMin | Op::UMax => (Opcode::Sel, Type::UD),
            Op::Shl => (Opcode::Shl, Type::UD),
            Op::IShr => (Opcode::Asr, Type::D),
            Op::UShr => (Opcode::Shr, Type::UD),
            Op::Not => (Opcode::Not, Type::UD),
            Op::BitCount => (Opcode::Cbit, Type::UD),
            Op::BitReverse => (Opcode::Bfrev, Type::UD),
            Op::FindLsb => (Opcode::Fbl, Type::UD),
            Op::LeadingZeros => (Opcode::Lzd, Type::UD),
            _ => unreachable!("the builder writes `{}` out in other operations", op.name()),
        };
        let first = if matches!(op, Op::Shl | Op::UShr) { self.word_or_part(a, ty) } else { self.raw(a, ty) };
        let mut sources = [first, self.raw(b, ty)];
        if matches!(opcode, Opcode::Math(_)) {
            sources[1] = self.in_register(sources[1]);
        }
        let result = self.compute(value, opcode, ty, &sources[..operands.len()]);
        let inst = self.last();
        match op {
            Op::IMin | Op::UMin => inst.condition = Some(Condition::Lt),
            Op::IMax | Op::UMax => inst.condition = Some(Condition::Ge),
            Op::IDiv | Op::UDiv | Op::IRem | Op::URem if inst.lanes != Lanes::First => inst.lanes = Lanes::Active(8),
            _ => {}
        }
        result
    }

    /// The half-word or byte that a mask or shifts pick out, which an operand can read where it is.
    fn part_of_word(&mut self, op: Op, a: Value, b: Value) -> Option<Operand> {
        let (word, offset, ty) = match (op, self.function.constant(b)?) {
            (Op::And, 0xffff) => (a, 0, Type::UW),
            (Op::UShr, 16) => (a, 2, Type::UW),
            (Op::UShr, 24) => (a, 3, Type::UB),
            (Op::And, 0xff) => match self.function.result_of(Op::UShr, a) {
                Some(&[word, count]) if let Some(count @ (8 | 16)) = self.function.constant(count) => {
                    (word, count / 8, Type::UB)
                }
                _ => (a, 0, Type::UB),
            },
            (Op::IShr, 16) if let Some(&[word, count]) = self.function.result_of(Op::Shl, a) => {
                (count == b).then_some((word, 0, Type::W))?
            }
            _ => return None,
        };
        let location = self.location(word);
        (location.is_raw() && location.pitch <= 4).then(|| location.part(offset, ty))
    }

    fn integer_sum(&mut self, value: Value, a: Value, b: Value) -> Operand {
        // Integers are wider inside the ALU, so only a sum, which wraps anyway, can take a modifier safely.
        let [first, mut second] = [a, b].map(|term| match self.location(term) {
            location if location.ty == Type::D => location,
            _ => self.word_or_half(term, Type::D),
        });
        if first.ty == Type::UW && second.ty == Type::UW {
            second = self.raw(b, Type::D);
        }
        self.compute(value, Opcode::Add, Type::D, &[first, second])
    }

    fn logic(&mut self, value: Value, opcode: Opcode, a: Value, b: Value) -> Operand {
        let [first, mut second] = [a, b].map(|operand| match self.function.result_of(Op::Not, operand) {
            Some(&[inverted]) => self.raw(inverted, Type::UD).negated_if(true),
            _ if self.function.constant(b).is_some() => self.word_or_part(operand, Type::UD),
            _ => self.word_or_half(operand, Type::UD),
        });
        if first.ty == Type::UW && second.ty == Type::UW {
            second = self.raw(b, Type::UD);
        }
        self.compute(value, opcode, Type::UD, &[first, second])
    }

    fn dot_product(&mut self, value: Value, op: Op, operands: &[Value]) -> Operand {
        let [first, second] = [op != Op::UDot4, op == Op::SDot4].map(|signed| if signed { Type::D } else { Type::UD });
        let sources = [(operands[2], first), (operands[0], first), (operands[1], second)].map(|(operand, ty)| {
            let source = self.raw(operand, ty);
            self.in_register(source)
        });
        self.compute(value, Opcode::Dp4a, first, &sources)
    }

    /// A value as a half-word, if it is known to fit in one.
    fn as_half(&mut self, value: Value) -> Option<Operand> {
        let (location, range) = (self.location(value), self.facts.ranges.get(self.function, value));
        match location.ty {
            Type::UW if !location.is_modified() => Some(location),
            _ if range.is_within(0, 0xffff) => Some(self.raw(value, Type::UD).part(0, Type::UW)),
            _ if range.is_within(-0x8000, 0x7fff) => Some(self.raw(value, Type::UD).part(0, Type::W)),
            _ => None,
        }
    }

    /// The multiplier takes 32 bits by 16.
    fn product(&mut self, value: Value, a: Value, b: Value) -> Operand {
        for (word, half) in [(a, b), (b, a)] {
            if let Some(half) = self.as_half(half) {
                let sources = [self.raw(word, Type::D), half];
                return self.compute(value, Opcode::Mul, Type::D, &sources);
            }
        }
        let [a, b] = [a, b].map(|factor| self.raw(factor, Type::UD));
        let lanes = self.lanes_for(value, &[a, b]);
        if b.is_immediate() && b.bits.unbounded_shr(b.bits.trailing_zeros()) <= 0xffff {
            let shift = b.bits.trailing_zeros();
            let odd = self.alu(Opcode::Mul, lanes, Type::UD, &[a, Operand::immediate(b.bits >> shift).typed(Type::UW)]);
            return self.alu(Opcode::Shl, lanes, Type::UD, &[odd, Operand::immediate(shift)]);
        }
        self.low_half(lanes, a, b)
    }

    /// The low word of a product of words.
    pub(super) fn low_half(&mut self, lanes: Lanes, a: Operand, b: Operand) -> Operand {
        let [low, high] = [0, 2].map(|offset| self.alu(Opcode::Mul, lanes, Type::UD, &[a, b.part(offset, Type::UW)]));
        let upper = low.part(2, Type::UW);
        self.emit(mir::Op::Alu(Opcode::Add), lanes, &[upper], &[upper, high.part(0, Type::UW)]);
        low
    }

    fn high_product(&mut self, value: Value, a: Value, b: Value, ty: Type) -> Operand {
        let [a, b] = [a, b].map(|factor| self.raw(factor, ty));
        self.high_half(self.lanes_for(value, &[a, b]), a, b)
    }

    /// The high word of a product of words.
    pub(super) fn high_half(&mut self, lanes: Lanes, a: Operand, b: Operand) -> Operand {
        let (sources, narrow) = ([self.in_register(a), b], Lanes::Active(self.simd.register_lanes()));
        let (class, lanes) = if lanes == Lanes::First { (Class::Scalar, lanes) } else { (Class::Vector, narrow) };
        let result = self.code.new_operand(class).typed(a.ty);
        self.emit(mir::Op::MultiplyHigh, lanes, &[result], &sources);
        result
    }
}
