//! Two integer operations as one instruction, on the targets that have `add3` and `bfn`.

use super::Selector;
use crate::backend::mir::{self, Operand};
use crate::builtin::Op;
use crate::isa::{Opcode, Type};
use crate::ssa::{Kind, Value};

/// The truth table of each source of `bfn` alone.
const COLUMNS: [u8; 3] = [0xaa, 0xcc, 0xf0];

fn apply(op: Op, a: u8, b: u8) -> u8 {
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    }
}

impl Selector<'_, '_> {
    /// A sum or a logic operation together with another of its kind that only it reads.
    pub(super) fn ternary(&mut self, value: Value, outer: Op, a: Value, b: Value) -> Option<Operand> {
        [(a, b), (b, a)].into_iter().find_map(|(nested, last)| {
            let (Kind::Alu(inner), &[x, y]) = (self.function.kind(nested), self.function.operands(nested)) else {
                return None;
            };
            match (outer, inner) {
                _ if !self.can_absorb(value, nested) => None,
                (Op::IAdd, Op::IAdd) => self.sum_of_three(value, [y, x, last]),
                (Op::And | Op::Or | Op::Xor, Op::And | Op::Or | Op::Xor) => {
                    self.logic_of_three(value, [y, x, last], |[y, x, last]| apply(outer, apply(inner, x, y), last))
                }
                _ => None,
            }
        })
    }

    /// Whether computing `nested` within `value` does away with a whole instruction of the same width.
    fn can_absorb(&self, value: Value, nested: Value) -> bool {
        let producer = self.sole_producer(nested).map(|producer| self.code.insts[producer].op);
        self.stage.layout.block[nested] == self.block
            && self.uniform[nested] == self.uniform[value]
            && matches!(producer, Some(mir::Op::Alu(Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor)))
    }

    fn sum_of_three(&mut self, value: Value, terms: [Value; 3]) -> Option<Operand> {
        let terms = terms.map(|term| self.location(term));
        let is_word = |term: &Operand| term.is_raw() || term.ty == Type::D;
        let sources = terms.iter().all(is_word).then(|| self.three_sources(terms, Type::D))?;
        Some(self.compute(value, Opcode::Add3, Type::D, &sources))
    }

    fn logic_of_three(&mut self, value: Value, leaves: [Value; 3], table: impl Fn([u8; 3]) -> u8) -> Option<Operand> {
        let mut columns = COLUMNS;
        let words = std::array::from_fn(|place| match self.function.result_of(Op::Not, leaves[place]) {
            Some(&[inverted]) => {
                columns[place] = !columns[place];
                self.location(inverted)
            }
            _ => self.location(leaves[place]),
        });
        let sources = words.iter().all(|word| word.is_raw()).then(|| self.three_sources(words, Type::UD))?;
        Some(self.compute(value, Opcode::Bfn(table(columns)), Type::UD, &sources))
    }

    /// Only the first and the last source can be an immediate, and it has 16 bits.
    fn three_sources(&mut self, words: [Operand; 3], ty: Type) -> [Operand; 3] {
        std::array::from_fn(|place| match words[place] {
            word if word.is_immediate() && place != 1 && word.bits <= 0x7fff => {
                word.part(0, if ty == Type::D { Type::W } else { Type::UW })
            }
            word => self.in_register(word.typed(ty)),
        })
    }
}
