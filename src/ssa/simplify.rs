//! Folds an operation and puts it in canonical form before it is built.

use super::{Builder, Kind, Value};
use crate::builtin::{Emitter, Op, Reading};

impl Builder {
    pub(super) fn simplify(&mut self, op: Op, operands: &[Value]) -> Value {
        match (op, operands) {
            (Op::Select, &[Value::TRUE, chosen, _] | &[Value::FALSE, _, chosen]) => return chosen,
            (Op::Select, &[_, chosen, Value::UNDEFINED] | &[_, Value::UNDEFINED, chosen]) => return chosen,
            (Op::Select, &[condition, a, b]) if self.function()[a].is_bool => {
                let otherwise = self.apply(Op::BNot, &[condition]);
                let either = [self.apply(Op::BAnd, &[condition, a]), self.apply(Op::BAnd, &[otherwise, b])];
                return self.apply(Op::BOr, &either);
            }
            _ => {}
        }
        let bits: Option<Vec<u32>> = operands.iter().map(|&operand| self.constant(operand)).collect();
        match bits {
            Some(bits) if op.result() == Reading::Bool => self.boolean(op.evaluate(&bits) != 0),
            Some(bits) => self.word(op.evaluate(&bits)),
            None => self.intern(Kind::Alu(op), operands),
        }
    }
}
