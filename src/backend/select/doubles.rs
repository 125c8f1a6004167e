//! Instructions on doubles. SSA holds a double as two words, which these need side by side.

use smallvec::SmallVec;

use super::Selector;
use crate::backend::Thrift;
use crate::backend::mir::{self, Class, Lanes, Operand};
use crate::builtin::{DoubleOp, Op, Scalar};
use crate::isa::{Condition, Opcode, Region, Type};
use crate::ssa::Value;

const SIGN: u32 = 1 << 31;
/// How many doubles a block keeps side by side for later use. They cannot be spilled.
const DOUBLES_KEPT: usize = 8;

/// The low and the high word of a double, and an operand that reads it whole.
pub(super) type Joined = ([Operand; 2], Operand);

fn word_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::F32 => Type::F,
        Scalar::I32 => Type::D,
        _ => Type::UD,
    }
}

/// The low or the high word of each double.
fn word_of(double: Operand, word: usize) -> Operand {
    let region = if double.pitch == 0 { Region::SCALAR } else { Region::strided(2) };
    Operand { bits: double.bits + 4 * word as u32, ty: Type::UD, region, ..double }
}

impl Selector<'_, '_> {
    /// The words of the result. A comparison gives all ones or all zeros.
    pub(super) fn double(&mut self, op: DoubleOp, operands: &[Value]) -> [Operand; 4] {
        let mut sources: SmallVec<Operand, 3> = match op {
            DoubleOp::From(scalar) => [self.spread(operands[0]).typed(word_type(scalar))].into(),
            _ => operands.as_chunks().0.iter().map(|&[low, high]| self.whole_double(low, high)).collect(),
        };
        let (opcode, test) = match op {
            DoubleOp::Add => (Opcode::Add, None),
            DoubleOp::Multiply => (Opcode::Mul, None),
            DoubleOp::Fused => {
                sources.rotate_right(1);
                (Opcode::Mad, None)
            }
            DoubleOp::Less => (Opcode::Cmp, Some(Condition::Lt)),
            DoubleOp::AtLeast => (Opcode::Cmp, Some(Condition::Ge)),
            DoubleOp::Equal => (Opcode::Cmp, Some(Condition::Eq)),
            DoubleOp::From(_) | DoubleOp::To(_) => (Opcode::Mov, None),
        };
        let whole = self.new_double();
        let result = if let DoubleOp::To(scalar) = op { word_of(whole, 0).typed(word_type(scalar)) } else { whole };
        let mut results = SmallVec::<_, 2>::from([result]);
        results.extend(test.map(|_| self.code.new_operand(Class::Flag)));
        self.emit(mir::Op::Alu(opcode), Lanes::ACTIVE, &results, &sources).condition = test;

        let words = [0, 1].map(|word| self.copied(word_of(whole, word), Class::Vector));
        if op.result() == Scalar::F64 {
            self.keep_double((words, whole));
        }
        [words[0], words[1], Operand::NULL, Operand::NULL]
    }

    fn new_double(&mut self) -> Operand {
        let reg = self.code.new_reg(Class::PerPiece(2 * self.simd.piece_registers()));
        Operand { ty: Type::DF, pitch: 8, ..Operand::vector(reg) }
    }

    fn keep_double(&mut self, joined: Joined) {
        self.local.doubles.insert(0, joined);
        self.local.doubles.truncate(if self.context.thrift == Thrift::None { DOUBLES_KEPT } else { 0 });
    }

    /// A word at the stride of doubles, as a conversion needs it.
    fn spread(&mut self, value: Value) -> Operand {
        let word = self.raw(value, Type::UD);
        if word.pitch == 0 {
            return word;
        }
        let spread = word_of(self.new_double(), 0);
        self.emit(mir::Op::Alu(Opcode::Mov), Lanes::ACTIVE, &[spread], &[word]);
        spread
    }

    /// Two words as one source. What changes only the sign becomes a modifier.
    fn whole_double(&mut self, low: Value, high: Value) -> Operand {
        let under = |op, mask, word| {
            let operands = self.function.result_of(op, word)?;
            (self.function.constant(operands[1]) == Some(mask)).then_some(operands[0])
        };
        let negated = under(Op::Xor, SIGN, high);
        let absolute = under(Op::And, !SIGN, negated.unwrap_or(high));
        let words = [low, absolute.or(negated).unwrap_or(high)].map(|word| self.raw(word, Type::UD));
        Operand { negate: negated.is_some(), abs: absolute.is_some(), ..self.joined(words) }
    }

    fn joined(&mut self, words: [Operand; 2]) -> Operand {
        let [low, high] = words;
        let is_scalar = low.pitch == 0 && high.pitch == 0;
        if is_scalar && !low.is_immediate() && low.bits.is_multiple_of(8) && high == word_of(low, 1) {
            return Operand { ty: Type::DF, ..low };
        }
        if let Some(&(_, whole)) = self.local.doubles.iter().find(|(known, _)| *known == words) {
            return whole;
        }
        let (whole, lanes) = match is_scalar {
            true => (
                Operand { ty: Type::DF, ..Operand::scalar(self.code.new_reg(Class::PerThread(1)), 0) },
                Lanes::Fixed(1),
            ),
            false => (self.new_double(), Lanes::ACTIVE),
        };
        for (place, word) in words.into_iter().enumerate() {
            self.emit(mir::Op::Alu(Opcode::Mov), lanes, &[word_of(whole, place)], &[word]);
        }
        self.keep_double((words, whole));
        whole
    }
}
