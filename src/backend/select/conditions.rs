//! Booleans. They live in flags, and become words only to pass through a phi.
//!
//! A boolean is computed where it is first needed, since flags are few. A comparison that is joined to another condition
//! is predicated on it, and so needs no instruction for the join.

use super::Selector;
use crate::backend::Thrift;
use crate::backend::mir::{self, Class, Lanes, Operand, Reg};
use crate::builtin::Op;
use crate::isa::{Condition, Opcode, Type};
use crate::ssa::{Kind, Rank, Value};

/// How far back an instruction may be and still set a flag in place of a comparison with zero.
const FUSION_REACH: usize = 4;

/// How many outcomes a block keeps. They cannot be spilled, so an older comparison is made again.
const COMPARISONS_KEPT: usize = 96;
/// How deep the joins may nest that wait for their first use.
const MOST_WAITING_JOINS: u32 = 16;

/// A comparison, as SSA has it.
#[derive(Clone, Copy)]
struct Comparison {
    value: Value,
    test: Condition,
    ty: Type,
    operands: [Value; 2],
}

impl Comparison {
    /// The comparison, or its opposite if `invert`. Only equality has an opposite among floats, because of NaN.
    fn inverted_if(self, invert: bool) -> Option<Self> {
        let test = match self.test {
            test if !invert => test,
            Condition::Eq => Condition::Ne,
            Condition::Ne => Condition::Eq,
            _ if self.ty == Type::F => return None,
            Condition::Lt => Condition::Ge,
            _ => Condition::Lt,
        };
        Some(Self { test, ..self })
    }
}

impl Selector<'_, '_> {
    /// An operation whose result is a boolean.
    pub(super) fn boolean(&mut self, value: Value, op: Op, operands: &[Value]) -> Operand {
        match (op, operands) {
            (Op::BNot, _) => Operand::NULL,
            // A word can be spilled.
            _ if self.context.thrift == Thrift::Utmost && op != Op::BXor => {
                let word = self.truth_word(value);
                self.local.flags.remove(&value);
                word
            }
            (Op::BAnd | Op::BOr, &[a, b]) => {
                let depths =
                    [a, b].map(|operand| self.without_negation(operand).0).map(|operand| self.waiting_joins(operand));
                self.producers[value] = 1 + depths[0].max(depths[1]);
                if self.producers[value] > MOST_WAITING_JOINS {
                    return self.join(value, op, a, b);
                }
                self.local.comparisons.push(value);
                Operand::NULL
            }
            (Op::BXor, &[a, b]) => {
                let flags = [self.condition(a), self.condition(b)];
                self.mask(Opcode::Xor, Class::Flag, &flags)
            }
            _ => {
                // A test of uniforms is made again in each block, which is cheaper than keeping it.
                if self.function[value].rank == Rank::Varying {
                    self.local.comparisons.push(value);
                }
                Operand::NULL
            }
        }
    }

    /// Makes the comparisons that this block has not needed, for the blocks that follow.
    pub(super) fn flush_comparisons(&mut self) {
        for value in std::mem::take(&mut self.local.comparisons) {
            self.locations[value] = self.condition(value);
        }
    }

    /// A boolean as a predicate.
    pub(super) fn condition(&mut self, value: Value) -> Operand {
        let (value, negated) = self.without_negation(value);
        let location = self.locations[value];
        if self.code.class(location.reg) == Class::Flag {
            return location.negated_if(negated);
        }
        if !location.is_null() && matches!(self.function.kind(value), Kind::Alu(_)) {
            return self.test_word(value, location.typed(Type::D), Condition::Ne).negated_if(negated);
        }
        if let Some(flag) = self.local.flags.get(&value) {
            return flag.negated_if(negated);
        }
        let flag = match (self.comparison(value), self.function.kind(value)) {
            (Some(comparison), _) => self.fuse_into_producer(comparison).unwrap_or_else(|| {
                let flag = self.code.new_operand(Class::Flag);
                self.compare(comparison, self.lanes_of_test(value), [Operand::NULL, flag], None);
                flag
            }),
            (None, Kind::Alu(op)) => {
                self.join(value, op, self.function.operands(value)[0], self.function.operands(value)[1])
            }
            (None, Kind::Undefined | Kind::Bool(_)) => {
                let bits = if value == Value::TRUE { u32::MAX } else { 0 };
                self.mask(Opcode::Mov, Class::Flag, &[Operand::immediate(bits).typed(Type::UW)])
            }
            (None, Kind::Phi) => self.test_word(value, location.typed(Type::D), Condition::Ne),
            // The payload says which way a primitive faces by the sign of a half-word.
            (None, _) => self.test_word(value, location.typed(Type::W), Condition::Ge),
        };
        self.local.flags.insert(value, flag);
        if self.comparison(value).is_some() {
            self.local.compared.push_back(value);
            let oldest = (self.local.compared.len() > COMPARISONS_KEPT).then(|| self.local.compared.pop_front());
            oldest.flatten().into_iter().for_each(|oldest| _ = self.local.flags.remove(&oldest));
        }
        flag.negated_if(negated)
    }

    fn test_word(&mut self, value: Value, word: Operand, test: Condition) -> Operand {
        let flag = self.code.new_operand(Class::Flag);
        let (defs, sources) = ([Operand::NULL.typed(word.ty), flag], [word, Operand::immediate(0).typed(word.ty)]);
        self.emit_test(test, self.lanes_of_test(value), defs, &sources);
        flag
    }

    /// A `cmp`, in the lanes that are wanted if its sources allow, and otherwise in the active ones.
    fn emit_test(&mut self, test: Condition, wanted: Lanes, defs: [Operand; 2], sources: &[Operand]) {
        let lanes = if self.serve_first_lane(sources) { wanted } else { Lanes::ACTIVE };
        if wanted == Lanes::ActiveAndFirst && (lanes == wanted || self.is_converged()) {
            self.first_lane_flags.insert(defs[1].reg);
        }
        self.emit(mir::Op::Alu(Opcode::Cmp), lanes, &defs, sources).condition = Some(test);
    }

    /// A boolean as a word of all ones or all zeros.
    pub(super) fn truth_word(&mut self, value: Value) -> Operand {
        match self.function.kind(value) {
            Kind::Undefined | Kind::Bool(_) => Operand::immediate(if value == Value::TRUE { u32::MAX } else { 0 }),
            Kind::Phi => self.locations[value],
            _ if let Some(comparison) = self.local_comparison(value, false) => {
                let defs = [self.code.new_operand(Class::Vector), self.code.new_operand(Class::Flag)];
                self.compare(comparison, Lanes::ACTIVE, defs, None);
                defs[0]
            }
            _ => {
                let sources = [Operand::immediate(u32::MAX), Operand::immediate(0), self.condition(value)];
                self.alu(Opcode::Sel, Lanes::ACTIVE, Type::UD, &sources)
            }
        }
    }

    /// Adds the active lanes in which `condition` holds to the dead pixels.
    pub(super) fn discard(&mut self, condition: Value) {
        self.flow.has_discarded = true;
        let dead = Operand::scalar(Reg::DEAD_PIXELS, 0);
        let (defs, alive) = ([Operand::NULL, dead], dead.negated_if(true));
        let mut pending = vec![condition];
        while let Some(condition) = pending.pop() {
            if let Some(either) =
                self.function.result_of(Op::BOr, condition).filter(|_| self.is_only_for_here(condition))
            {
                pending.extend(either);
            } else if let Some(comparison) = self.local_comparison(condition, false) {
                self.compare(comparison, Lanes::ACTIVE, defs, Some(alive));
            } else {
                let word = self.truth_word(condition).typed(Type::UD);
                self.emit(mir::Op::Alu(Opcode::Mov), Lanes::ACTIVE, &defs, &[word, alive]).condition =
                    Some(Condition::Ne);
            }
        }
    }

    /// An operation on whole masks.
    pub(super) fn mask(&mut self, opcode: Opcode, class: Class, sources: &[Operand]) -> Operand {
        let result = self.code.new_operand(class);
        if class == Class::Flag && self.serve_first_lane(sources) {
            self.first_lane_flags.insert(result.reg);
        }
        self.emit(mir::Op::Mask(opcode), Lanes::First, &[result], sources);
        result
    }

    /// The flag of the lanes that are active in this block.
    pub(super) fn active_lanes(&mut self) -> Operand {
        self.local.active_lanes.unwrap_or_else(|| {
            let flag = self.code.new_operand(Class::Flag);
            self.emit(mir::Op::ActiveLanes, Lanes::ACTIVE, &[flag], &[]);
            *self.local.active_lanes.insert(flag)
        })
    }

    fn join(&mut self, value: Value, op: Op, a: Value, b: Value) -> Operand {
        for (first, second) in [(a, b), (b, a)] {
            if self.local_comparison(second, false).or(self.local_comparison(second, true)).is_none() {
                continue;
            }
            // The lanes that skip the second comparison keep the first's bit, so both must be of one polarity.
            let flag = self.condition(first);
            if let Some(comparison) = self.local_comparison(second, flag.negate) {
                let result = self.code.new_operand(Class::Flag);
                self.compare(
                    comparison,
                    self.lanes_of_test(value),
                    [Operand::NULL, result],
                    Some(flag.negated_if(op == Op::BOr)),
                );
                return result.negated_if(flag.negate);
            }
        }
        let flags = [self.condition(a), self.condition(b)];
        self.mask(if op == Op::BAnd { Opcode::And } else { Opcode::Or }, Class::Flag, &flags)
    }

    /// How deep the joins nest that would have to be made to give a boolean a flag.
    fn waiting_joins(&self, value: Value) -> u32 {
        if self.locations[value].is_null() { self.producers[value] } else { 0 }
    }

    fn lanes_of_test(&self, value: Value) -> Lanes {
        if self.uniform[value] && self.scalars_pay() { Lanes::ActiveAndFirst } else { Lanes::ACTIVE }
    }

    fn without_negation(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some(&[operand]) = self.function.result_of(Op::BNot, value) {
            (value, negated) = (operand, !negated);
        }
        (value, negated)
    }

    fn is_only_for_here(&self, value: Value) -> bool {
        self.stage.layout.usage.uses(value) == 1 && self.stage.layout.block[value] == self.block
    }

    /// The comparison that a boolean, or if `invert` its opposite, comes down to, if it is cheap to make again here.
    fn local_comparison(&self, value: Value, invert: bool) -> Option<Comparison> {
        let (tested, negated) = self.without_negation(value);
        let is_cheap = self.function[tested].rank != Rank::Varying || self.is_only_for_here(tested);
        self.comparison(tested).filter(|_| is_cheap)?.inverted_if(negated != invert)
    }

    fn comparison(&self, value: Value) -> Option<Comparison> {
        let (Kind::Alu(op), &[a, b]) = (self.function.kind(value), self.function.operands(value)) else { return None };
        let (test, ty) = match op {
            Op::FLt => (Condition::Lt, Type::F),
            Op::FGe => (Condition::Ge, Type::F),
            Op::FEq => (Condition::Eq, Type::F),
            Op::FNe => (Condition::Ne, Type::F),
            Op::ILt => (Condition::Lt, Type::D),
            Op::IGe => (Condition::Ge, Type::D),
            Op::ULt => (Condition::Lt, Type::UD),
            Op::UGe => (Condition::Ge, Type::UD),
            Op::IEq => (Condition::Eq, Type::D),
            Op::INe => (Condition::Ne, Type::D),
            _ => return None,
        };
        Some(Comparison { value, test, ty, operands: [a, b] })
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        lanes: Lanes,
        [word, flag]: [Operand; 2],
        predicate: Option<Operand>,
    ) {
        let Comparison { mut test, ty, operands, .. } = comparison;
        let [mut a, mut b] =
            operands.map(|operand| if ty == Type::F { self.float(operand) } else { self.raw(operand, ty) });
        if a.is_immediate() {
            (a, b, test) = (b, a, mirrored(test));
        }
        let sources = [self.in_register(a), b, predicate.unwrap_or(b)];
        let sources = &sources[..2 + usize::from(predicate.is_some())];
        self.emit_test(test, lanes, [word.typed(ty), flag], sources);
    }

    /// Has the instruction that computes a value also compare it with zero.
    fn fuse_into_producer(&mut self, comparison: Comparison) -> Option<Operand> {
        let (tested, test) = match comparison.operands {
            [tested, Value::ZERO] => (tested, comparison.test),
            [Value::ZERO, tested] => (tested, mirrored(comparison.test)),
            _ => return None,
        };
        let position = self.producers[tested] as usize;
        let (inst, location) = (self.code.insts[position], self.locations[tested]);
        let mir::Op::Alu(opcode) = inst.op else { return None };
        let suits = match opcode {
            Opcode::Add | Opcode::Mul | Opcode::Mad | Opcode::Frc => comparison.ty == Type::F && location.ty == Type::F,
            Opcode::And | Opcode::Or | Opcode::Xor => {
                comparison.ty != Type::F && matches!(test, Condition::Eq | Condition::Ne)
            }
            _ => false,
        };
        let is_sole_use = self.stage.layout.usage.uses(tested) == 1;
        let is_near =
            position >= self.flow.block_start && (is_sole_use || self.code.insts.len() - position <= FUSION_REACH);
        let is_free = inst.condition.is_none() && !inst.saturate && self.code.defs(&inst) == [location];
        if !(suits && is_near && is_free && inst.lanes == Lanes::ACTIVE) || self.uniform[comparison.value] {
            return None;
        }
        let flag = self.code.new_operand(Class::Flag);
        let sources: smallvec::SmallVec<Operand, 3> = self.code.uses(&inst).into();
        self.code.insts[position] = self.code.attach(inst, &[location, flag], &sources);
        self.code.insts[position].condition = Some(test);
        Some(flag)
    }
}

/// The test that gives the same outcome when its operands change places.
fn mirrored(test: Condition) -> Condition {
    match test {
        Condition::Lt => Condition::Gt,
        Condition::Ge => Condition::Le,
        other => other,
    }
}
