//! Floating-point arithmetic, conversions and selects.

use half::f16;

use super::Selector;
use super::operands::Users;
use super::subgroup::EVEN_LANES;
use crate::backend::mir::{self, Class, Lanes, Operand};
use crate::builtin::{Op, Reading};
use crate::isa::{Condition, MathFunction, Opcode, Region, Type};
use crate::ssa::{Derivative, Kind, Value};

impl Selector<'_, '_> {
    /// An operation whose result is a word.
    pub(super) fn arithmetic(&mut self, value: Value, op: Op, operands: &[Value]) -> Operand {
        let math = |function| Opcode::Math(function);
        let opcode = match (op, operands) {
            (Op::FNeg, &[a]) => return self.float(a).negated_if(true),
            (Op::FAbs, &[a]) => return Operand { abs: true, negate: false, ..self.float(a) },
            (Op::FSat, &[a]) => return self.saturate(value, a),
            (Op::FAdd, &[a, b]) => return self.sum(value, a, b),
            (Op::FMul, &[a, b]) => return self.binary_float(value, Opcode::Mul, None, a, b),
            (Op::FMin, &[a, b]) => return self.binary_float(value, Opcode::Sel, Some(Condition::Lt), a, b),
            (Op::FMax, &[a, b]) => return self.binary_float(value, Opcode::Sel, Some(Condition::Ge), a, b),
            (Op::FFma, &[a, b, c]) => {
                let [a, b, c] = [a, b, c].map(|operand| self.float(operand));
                return self.multiply_add(value, c, a, b);
            }
            (Op::Select, &[condition, a, b]) => return self.select(value, condition, a, b),
            (Op::IToF | Op::UToF | Op::FToI | Op::FToU | Op::FToHalf | Op::HalfToF, &[a]) => {
                return self.convert(value, op, a);
            }
            (Op::FFloor, _) => Opcode::Rndd,
            (Op::FTrunc, _) => Opcode::Rndz,
            (Op::FRoundEven, _) => Opcode::Rnde,
            (Op::FFract, _) => Opcode::Frc,
            (Op::FRcp, _) => math(MathFunction::Inv),
            (Op::FRsq, _) => math(MathFunction::Rsqrt),
            (Op::FSqrt, _) => math(MathFunction::Sqrt),
            (Op::FExp2, _) => math(MathFunction::Exp),
            (Op::FLog2, _) => math(MathFunction::Log),
            (Op::FSin, _) => math(MathFunction::Sin),
            (Op::FCos, _) => math(MathFunction::Cos),
            _ => return self.integer_arithmetic(value, op, operands),
        };
        let source = self.float(operands[0]);
        self.compute(value, opcode, Type::F, &[source])
    }

    /// The one instruction that computes `value`.
    pub(super) fn compute(&mut self, value: Value, opcode: Opcode, ty: Type, sources: &[Operand]) -> Operand {
        let result = self.alu(opcode, self.lanes_for(value, sources), ty, sources);
        self.produced(value, result)
    }

    fn binary_float(
        &mut self,
        value: Value,
        opcode: Opcode,
        condition: Option<Condition>,
        a: Value,
        b: Value,
    ) -> Operand {
        let sources = [self.float(a), self.float(b)];
        let result = self.compute(value, opcode, Type::F, &sources);
        self.last().condition = condition;
        result
    }

    fn saturate(&mut self, value: Value, operand: Value) -> Operand {
        let location = self.settled(operand);
        if let Some(producer) =
            self.sole_producer(operand).filter(|_| location.ty == Type::F && !location.is_modified())
            && self.code.defs(&self.code.insts[producer]) == [location]
            // It is the one float instruction that cannot saturate.
            && !matches!(self.code.insts[producer].op, mir::Op::Alu(Opcode::Frc))
        {
            self.code.insts[producer].saturate = true;
            self.producers[value] = producer as u32;
            return location;
        }
        let source = self.float(operand);
        let result = self.compute(value, Opcode::Mov, Type::F, &[source]);
        self.last().saturate = true;
        result
    }

    fn sum(&mut self, value: Value, a: Value, b: Value) -> Operand {
        // The later product is the likelier to be the last thing waited for.
        let candidates = [(b, a), (a, b)].map(|(term, addend)| Some((self.fusible_product(term)?, addend)));
        let best =
            candidates.into_iter().flatten().min_by_key(|&((product, _), _)| self.stage.layout.usage.uses(product) > 1);
        let Some(((product, negated), addend)) = best.filter(|_| !self.function[value].exact) else {
            return self.binary_float(value, Opcode::Add, None, a, b);
        };
        let factors = self.function.operands(product);
        let [addend, x, y] = [addend, factors[0], factors[1]].map(|operand| self.float(operand));
        self.multiply_add(value, addend, x.negated_if(negated), y)
    }

    /// The product that a term is, or is the negation of, if only sums use it.
    fn fusible_product(&self, term: Value) -> Option<(Value, bool)> {
        let product = self.function.result_of(Op::FNeg, term).map_or(term, |operands| operands[0]);
        self.function.result_of(Op::FMul, product)?;
        let is_fusible = !self.function[product].exact && !self.users[product].contains(Users::CANNOT_FUSE);
        is_fusible.then_some((product, product != term))
    }

    fn multiply_add(&mut self, value: Value, addend: Operand, a: Operand, b: Operand) -> Operand {
        let number = f32::from_bits(addend.bits);
        let half = (addend.is_immediate() && !self.hardware.three_source_integers)
            .then(|| f16::from_f32(number))
            .filter(|half| half.is_normal() && half.to_f32() == number);
        let addend = match half {
            Some(half) => Operand::immediate(half.to_bits().into()).typed(Type::HF),
            None => self.in_register(addend),
        };
        let sources = [addend, self.in_register(a), self.in_register(b)];
        self.compute(value, Opcode::Mad, Type::F, &sources)
    }

    /// Whether a float instruction can read part of a word where it is.
    fn lines_up(&self, part: Operand) -> bool {
        !self.hardware.aligned_regions
            || if part.pitch == 0 { part.ty != Type::UB } else { part.pitch == 4 && part.bits == 0 }
    }

    fn convert(&mut self, value: Value, op: Op, operand: Value) -> Operand {
        let location = self.location(operand);
        let is_part = matches!(location.ty, Type::UW | Type::UB) && !location.is_modified();
        let (ty, source) = match op {
            Op::IToF | Op::UToF if is_part && self.lines_up(location) => (Type::F, location),
            Op::IToF => (Type::F, self.raw(operand, Type::D)),
            Op::UToF => (Type::F, self.raw(operand, Type::UD)),
            Op::FToI => (Type::D, self.float(operand)),
            Op::FToU => (Type::UD, self.float(operand)),
            Op::HalfToF => match self.word_or_half(operand, Type::UD) {
                half if half.ty == Type::UW && self.lines_up(half) => (Type::F, half.typed(Type::HF)),
                _ => (Type::F, self.raw(operand, Type::UD).part(0, Type::HF)),
            },
            _ => {
                let source = self.float(operand);
                let lanes = self.lanes_for(value, &[source]);
                let word = self.code.new_operand(if lanes == Lanes::First { Class::Scalar } else { Class::Vector });
                // Even a lone half must be written at the stride of its source.
                let half = Operand { region: Region::strided(2), ..word.part(0, Type::HF) };
                self.emit(mir::Op::Alu(Opcode::Mov), lanes, &[half], &[source]);
                return word.part(0, Type::UW);
            }
        };
        self.compute(value, Opcode::Mov, ty, &[source])
    }

    fn select(&mut self, value: Value, condition: Value, a: Value, b: Value) -> Operand {
        if self.function.constant(a) == Some(u32::MAX) && b == Value::ZERO && !self.uniform[value] {
            return self.truth_word(condition);
        }
        // A float select takes modifiers, but it may flush a denormal, so it must not be given an integer.
        let is_float =
            !self.users[value].contains(Users::READS_BITS) || (self.is_surely_float(a) && self.is_surely_float(b));
        let ty = if is_float { Type::F } else { Type::UD };
        let [mut a, mut b] = [a, b].map(|operand| if is_float { self.float(operand) } else { self.raw(operand, ty) });
        if let Some((tested, test)) = self.test_against_zero(condition).filter(|_| is_float) {
            let sources = [self.in_register(a), self.in_register(b), self.float(tested)];
            let result = self.compute(value, Opcode::Csel, ty, &sources);
            self.last().condition = Some(test);
            return result;
        }
        let mut predicate = self.condition(condition);
        if a.is_immediate() {
            (a, b, predicate) = (b, a, predicate.negated_if(true));
        }
        let sources = [a, b, predicate];
        self.compute(value, Opcode::Sel, ty, &sources)
    }

    fn is_surely_float(&self, value: Value) -> bool {
        match self.function.kind(value) {
            Kind::Const(bits) => bits == 0 || f32::from_bits(bits).is_normal(),
            Kind::Alu(op) => op.result() == Reading::Float,
            kind => matches!(kind, Kind::Interpolate(_) | Kind::Derivative(_)),
        }
    }

    /// The float that a condition compares with zero, and how, if that was done in this block.
    fn test_against_zero(&self, condition: Value) -> Option<(Value, Condition)> {
        let Kind::Alu(op) = self.function.kind(condition) else { return None };
        let test = match (op, self.function.operands(condition)) {
            (Op::FLt, &[a, Value::ZERO]) => (a, Condition::Lt),
            (Op::FLt, &[Value::ZERO, a]) => (a, Condition::Gt),
            (Op::FGe, &[a, Value::ZERO]) => (a, Condition::Ge),
            (Op::FGe, &[Value::ZERO, a]) => (a, Condition::Le),
            (Op::FEq, &[a, Value::ZERO]) => (a, Condition::Eq),
            (Op::FNe, &[a, Value::ZERO]) => (a, Condition::Ne),
            _ => return None,
        };
        (self.stage.layout.block[condition] == self.block).then_some(test)
    }

    pub(super) fn derivative(&mut self, value: Value, derivative: Derivative, operand: Value) -> Operand {
        let mut source = self.float(operand);
        if source.region != Region::PACKED || source.pitch != 4 {
            source = self.copied(source, Class::Vector).typed(Type::F);
        }
        let (region, neighbour, lanes) = match derivative {
            Derivative::CoarseX => (Region::new(4, 4, 0), 1, 16),
            Derivative::CoarseY => (Region::new(4, 4, 0), 2, 16),
            Derivative::FineX => (Region::new(2, 2, 0), 1, 16),
            // No region repeats a pair within each quad, so each quad is an instruction.
            Derivative::FineY => (Region::new(0, 2, 1), 2, 4),
        };
        let pixel = |number: u32| Operand { region, bits: source.bits + 4 * number, ..source };
        let (mut pair, mut lanes) = ([pixel(0), pixel(neighbour)], Lanes::Active(lanes));
        if self.hardware.aligned_regions {
            // Only integer instructions move words between lanes.
            let bits = |pixel: Operand| Operand { negate: false, abs: false, ty: Type::UD, ..pixel };
            let moved = if derivative == Derivative::FineY {
                let corner = |number| Operand { region: Region::new(4, 4, 0), ..bits(pixel(number)) };
                [0, 2].map(|row| self.by_lane(EVEN_LANES, [corner(row), corner(row + 1)]))
            } else {
                pair.map(|pixel| self.alu(Opcode::Mov, Lanes::ACTIVE, Type::UD, &[bits(pixel)]))
            };
            pair = moved.map(|moved| Operand { ty: Type::F, negate: source.negate, abs: source.abs, ..moved });
            lanes = Lanes::ACTIVE;
        }
        let result = self.alu(Opcode::Add, lanes, Type::F, &[pair[0].negated_if(true), pair[1]]);
        self.produced(value, result)
    }
}
