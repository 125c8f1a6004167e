//! Integer division on the targets that have no divider.
//!
//! A float reciprocal and one step of Newton's method give a quotient that is at most two too small (Rodeheffer,
//! "Software integer division", 2008).

use super::Selector;
use crate::backend::mir::{self, Class, Lanes, Operand};
use crate::builtin::Op;
use crate::isa::{Condition, MathFunction, Opcode, Type};
use crate::ssa::Value;

/// Far enough below 2^32 that an inexact reciprocal is never scaled to more than the true one.
const SCALE: f32 = 4_294_966_784.0;

impl Selector<'_, '_> {
    pub(super) fn divide(&mut self, op: Op, dividend: Value, divisor: Value) -> Operand {
        let wants_quotient = matches!(op, Op::IDiv | Op::UDiv);
        let [a, b] = [dividend, divisor].map(|operand| {
            let word = self.raw(operand, Type::UD);
            self.in_register(word)
        });
        if matches!(op, Op::UDiv | Op::URem) {
            return self.divide_unsigned(a, b, wants_quotient);
        }
        let [size_a, size_b] = [a, b].map(|word| {
            self.each(Opcode::Mov, Type::D, &[Operand { abs: true, ..word.typed(Type::D) }]).typed(Type::UD)
        });
        let size = self.divide_unsigned(size_a, size_b, wants_quotient);
        let signed = if wants_quotient { self.each(Opcode::Xor, Type::UD, &[a, b]) } else { a };
        let sign = self.each(Opcode::Asr, Type::D, &[signed.typed(Type::D), Operand::immediate(31).typed(Type::D)]);
        let flipped = self.each(Opcode::Xor, Type::UD, &[size, sign.typed(Type::UD)]);
        self.difference(flipped, sign)
    }

    fn divide_unsigned(&mut self, dividend: Operand, divisor: Operand, wants_quotient: bool) -> Operand {
        let float = self.each(Opcode::Mov, Type::F, &[divisor]);
        let inverse = self.each(Opcode::Math(MathFunction::Inv), Type::F, &[float]);
        let scaled = self.each(Opcode::Mul, Type::F, &[inverse, Operand::immediate(SCALE.to_bits()).typed(Type::F)]);
        let estimate = self.each(Opcode::Mov, Type::UD, &[scaled]);
        let less_divisor = self.each(Opcode::Mov, Type::D, &[divisor.typed(Type::D).negated_if(true)]).typed(Type::UD);
        let error = self.low_half(Lanes::ACTIVE, estimate, less_divisor);
        let step = self.high_half(Lanes::ACTIVE, estimate, error);
        let reciprocal = self.each(Opcode::Add, Type::UD, &[estimate, step]);

        let mut quotient = self.high_half(Lanes::ACTIVE, dividend, reciprocal);
        let whole = self.low_half(Lanes::ACTIVE, quotient, divisor);
        let mut remainder = self.difference(dividend, whole);
        for _ in 0..2 {
            let [is_short, flag] = [Class::Vector, Class::Flag].map(|class| self.code.new_operand(class));
            let test = self.emit(mir::Op::Alu(Opcode::Cmp), Lanes::ACTIVE, &[is_short, flag], &[remainder, divisor]);
            test.condition = Some(Condition::Ge);
            let excess = self.each(Opcode::And, Type::UD, &[is_short, divisor]);
            (quotient, remainder) = (self.difference(quotient, is_short), self.difference(remainder, excess));
        }
        if wants_quotient { quotient } else { remainder }
    }

    fn difference(&mut self, a: Operand, b: Operand) -> Operand {
        self.each(Opcode::Add, Type::D, &[a.typed(Type::D), b.typed(Type::D).negated_if(true)]).typed(Type::UD)
    }
}
