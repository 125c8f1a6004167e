//! Folds an operation and puts it in canonical form before it is built.

use super::facts::{Class, Fact, Range};
use super::{Builder, Kind, Rank, Value};
use crate::Optimization;
use crate::builtin::{Emitter, Op, Reading};

/// How many rewrites may be under way, one inside another. It keeps the work for each operation bounded.
const MAX_REWRITE_DEPTH: u8 = 8;

impl Builder {
    pub(super) fn simplify(&mut self, op: Op, given: &[Value]) -> Value {
        if let (Op::Select, &[condition, a, b]) = (op, given)
            && let Some(chosen) = self.trivial_select(condition, a, b)
        {
            return chosen;
        }
        let mut operands = [Value::ZERO; 3];
        let mut bits = Some([0; 3]);
        for (place, &operand) in given.iter().enumerate() {
            // Shaders in the wild add to variables that they never set, and count on finding zero there.
            operands[place] = match (operand, op.operands()[place]) {
                (Value::UNDEFINED, Reading::Bool) => Value::FALSE,
                (Value::UNDEFINED, _) => Value::ZERO,
                _ => operand,
            };
            match (&mut bits, self.constant(operands[place])) {
                (Some(bits), Some(constant)) => bits[place] = constant,
                _ => bits = None,
            }
        }
        let operands = &mut operands[..given.len()];
        if let Some(bits) = bits {
            return self.folded(op, &bits);
        }
        // Constants come last, where the hardware takes them. Any fixed order lets equal operations meet.
        let order = |value: Value| (self.function()[value].rank == Rank::Constant, value);
        if op.is_commutative() && order(operands[0]) > order(operands[1]) {
            operands.swap(0, 1);
        }
        self.rewrite_depth += 1;
        let may_rewrite = self.rewrite_depth <= MAX_REWRITE_DEPTH && self.enables(Optimization::Rules);
        let rewritten = may_rewrite.then(|| self.fold_into_select(op, operands).or_else(|| self.rewrite(op, operands)));
        let result = rewritten.flatten().or_else(|| self.expand(op, operands));
        self.rewrite_depth -= 1;
        result.unwrap_or_else(|| self.intern(Kind::Alu(op), operands))
    }

    /// What `value` may be as a float.
    pub(super) fn class(&mut self, value: Value) -> Class {
        if !self.enables(Optimization::FloatClasses) {
            return Class::ANY;
        }
        let (function, facts) = self.function_and_facts();
        facts.classes.get(function, value)
    }

    /// What `value` may be as an integer.
    pub(super) fn range(&mut self, value: Value) -> Range {
        if !self.enables(Optimization::IntegerFacts) {
            return Range::ANY;
        }
        let (function, facts) = self.function_and_facts();
        facts.ranges.get(function, value)
    }

    fn folded(&mut self, op: Op, bits: &[u32]) -> Value {
        let result = op.evaluate(bits);
        if op.result() == Reading::Bool { self.boolean(result != 0) } else { self.word(result) }
    }

    /// A select that has no choice to make, or that chooses between booleans.
    fn trivial_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        match (condition, a, b) {
            (Value::TRUE, chosen, _) | (Value::FALSE, _, chosen) => Some(chosen),
            (_, chosen, Value::UNDEFINED) | (_, Value::UNDEFINED, chosen) => Some(chosen),
            _ if a == b => Some(a),
            _ if self.function()[a].is_bool => {
                let otherwise = self.apply(Op::BNot, &[condition]);
                let either = [self.apply(Op::BAnd, &[condition, a]), self.apply(Op::BAnd, &[otherwise, b])];
                Some(self.apply(Op::BOr, &either))
            }
            _ => None,
        }
    }

    /// Turns `op(c ? j : k, constant)` into a choice between two folded results.
    fn fold_into_select(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let function = self.function();
        let (mut condition, mut arms) = (None, [[0; 3]; 2]);
        for (place, &operand) in operands.iter().enumerate() {
            [arms[0][place], arms[1][place]] = match function.kind(operand) {
                Kind::Const(bits) => [bits; 2],
                Kind::Alu(Op::Select) => {
                    let &[chooser, a, b] = function.operands(operand) else { return None };
                    (*condition.get_or_insert(chooser) == chooser)
                        .then_some([function.constant(a)?, function.constant(b)?])?
                }
                _ => return None,
            };
        }
        // Folding is more precise than the hardware, and exact code must not depend on which of them ran.
        if self.exact {
            return None;
        }
        let [a, b] = arms.map(|bits| self.folded(op, &bits));
        Some(self.apply(Op::Select, &[condition?, a, b]))
    }

    /// Writes out an operation that the hardware lacks, or does slowly.
    fn expand(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        Some(match (op, operands) {
            (Op::FDiv, &[dividend, divisor]) => {
                let inverse = self.apply(Op::FRcp, &[divisor]);
                self.apply(Op::FMul, &[dividend, inverse])
            }
            (Op::FPow, &[base, exponent]) => {
                let logarithm = self.apply(Op::FLog2, &[base]);
                let scaled = self.apply(Op::FMul, &[logarithm, exponent]);
                self.apply(Op::FExp2, &[scaled])
            }
            (Op::FMix, &[a, b, t]) => self.mix(a, b, t),
            (Op::UDiv | Op::IDiv | Op::URem | Op::IRem, &[dividend, divisor]) if self.optimize => {
                let divisor = self.constant(divisor)?;
                let result = self.divide_by_constant(op, dividend, divisor)?;
                // The analysis could not tell this from the instructions that compute it.
                if op == Op::URem && divisor > 0 {
                    self.facts.ranges.assume(result, Range::up_to(divisor - 1));
                }
                result
            }
            _ => return None,
        })
    }

    fn mix(&mut self, a: Value, b: Value, t: Value) -> Value {
        let [rank_a, rank_b, rank_t] = [a, b, t].map(|value| self.function()[value].rank);
        let less_a = self.apply(Op::FNeg, &[a]);
        // `a + t (b - a)` is one instruction once the difference is known, but it misses `b` at t = 1 unless the
        // difference is not rounded.
        let subtracts_exactly = |[a, b]: [f32; 2]| f64::from(b - a) == f64::from(b) - f64::from(a);
        let ends = self.constant(a).zip(self.constant(b)).map(|(a, b)| [a, b].map(f32::from_bits));
        if !self.exact && ends.is_some_and(subtracts_exactly) {
            let difference = self.apply(Op::FAdd, &[b, less_a]);
            let step = self.apply(Op::FMul, &[t, difference]);
            return self.apply(Op::FAdd, &[a, step]);
        }
        // With an end of one, the components of a vector share all but one instruction.
        let has_unit_end = [a, b].map(|end| self.constant(end)).contains(&Some(1f32.to_bits()));
        if self.exact || has_unit_end || rank_t == Rank::Constant || rank_t.max(rank_a.min(rank_b)) < rank_a.max(rank_b)
        {
            let (one, less_t) = (self.float(1.0), self.apply(Op::FNeg, &[t]));
            let rest = self.apply(Op::FAdd, &[one, less_t]);
            let parts = [self.apply(Op::FMul, &[a, rest]), self.apply(Op::FMul, &[b, t])];
            return self.apply(Op::FAdd, &parts);
        }
        let from_a = self.apply(Op::FFma, &[less_a, t, a]);
        self.apply(Op::FFma, &[b, t, from_a])
    }
}
