//! Every transfer function against concrete evaluation.

use super::integer::operand_demand;
use super::{Class, Fact, Facts, Range};
use crate::Stage;
use crate::builtin::{Emitter, Op, Reading};
use crate::ssa::{Builder, Kind, Location, Value};

/// A seeded source of operands, half of them from the edges of their type.
pub struct Samples(u64);

impl Samples {
    pub fn new() -> Self {
        Self(0x9e37_79b9_7f4a_7c15)
    }

    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }

    pub fn operand(&mut self, reading: Reading) -> u32 {
        const FLOATS: [f32; 14] = [
            0.0,
            1e-45,
            f32::MIN_POSITIVE,
            0.25,
            0.5,
            1f32.next_down(),
            1.0,
            1f32.next_up(),
            2.0,
            2.5,
            3.0,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
        ];
        const INTEGERS: [u32; 14] = [0, 1, 2, 3, 4, 8, 16, 24, 31, 32, 0xff, 0xffff, 0x7fff_ffff, 0x8000_0000];
        match (reading, self.bits() % 8) {
            (Reading::Bool, choice) => choice % 2,
            (Reading::Float, 0..3) => self.pick(&FLOATS).to_bits(),
            (Reading::Float, 3..5) => (-self.pick(&FLOATS)).to_bits(),
            (Reading::Float, 5) => (self.bits().cast_signed() as f32 / 5e8).to_bits(),
            (Reading::Integer, 0..4) => self.pick(&INTEGERS),
            (Reading::Integer, 4) => self.pick(&INTEGERS).wrapping_neg(),
            (Reading::Integer, 5) => self.bits() >> (self.bits() % 32),
            _ => self.bits(),
        }
    }
}

fn word_operations() -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(|&op| op.result() != Reading::Bool && op != Op::Select)
}

/// Checks that what is claimed of a result holds for operands drawn from the sets that it was given.
fn check_transfer<F: Fact + std::fmt::Debug>() {
    let mut samples = Samples::new();
    for op in word_operations() {
        for trial in 0..4000 {
            let (mut operands, mut facts) = ([0; 3], [F::ANY; 3]);
            for (place, &reading) in op.operands().iter().enumerate() {
                operands[place] = samples.operand(reading);
                let others = (0..samples.bits() % 3).map(|_| F::constant(samples.operand(reading)));
                facts[place] = others.fold(F::constant(operands[place]), F::join);
            }
            let twice = trial % 4 == 0;
            if twice {
                (operands[1], facts[1]) = (operands[0], facts[0]);
            }
            let claimed = F::apply(op, if F::follows(op) { facts } else { [F::ANY; 3] }, twice);
            let actual = F::constant(op.evaluate(&operands));
            assert_eq!(claimed.join(actual), claimed, "{op:?} of {operands:x?} in {facts:?}");
        }
    }
}

#[test]
fn classes_hold_every_result() {
    check_transfer::<Class>();
}

#[test]
fn ranges_hold_every_result() {
    check_transfer::<Range>();
}

#[test]
fn bits_that_are_not_demanded_change_nothing() {
    let mut samples = Samples::new();
    for op in word_operations() {
        for _ in 0..2000 {
            let operands: Vec<u32> = op.operands().iter().map(|&reading| samples.operand(reading)).collect();
            let (place, wanted) = (samples.bits() as usize % operands.len(), samples.operand(Reading::Integer));
            let mut changed = operands.clone();
            changed[place] ^= samples.bits() & !operand_demand(op, place, operands.get(1).copied(), wanted);
            assert_eq!(op.evaluate(&changed) & wanted, op.evaluate(&operands) & wanted, "{op:?} of {operands:x?}");
        }
    }
}

/// The facts about `x` in `x = 0; loop { x = op(x, step(input)) }`.
fn accumulator(op: Op, step: impl Fn(&mut Builder, Value) -> Value) -> (Class, Range) {
    let mut builder = Builder::new(Stage::Vertex, true);
    let input = builder.emit(Kind::Attribute(Location(0)), &[]);
    builder.begin_loop();
    let phi = builder.loop_phi(Value::ZERO);
    let step = step(&mut builder, input);
    let next = builder.apply(op, &[phi, step]);
    builder.set_back_edge(phi, next);
    builder.end_loop();
    let function = builder.finish();
    let mut facts = Facts::of(&function);
    (facts.classes.get(&function, phi), facts.ranges.get(&function, phi))
}

/// Adding at most one never rounds up to infinity.
const SUM_OF_UNITS: Class = Class::POSITIVE.difference(Class::INFINITY);

#[test]
fn facts_pass_round_loops() {
    assert_eq!(accumulator(Op::FAdd, |builder, input| builder.apply(Op::FSat, &[input])).0, SUM_OF_UNITS);
    assert_eq!(accumulator(Op::FAdd, |_, input| input).0, Class::ANY);
    assert_eq!(accumulator(Op::IAdd, |builder, _| builder.word(16)).1, Range { low_zeros: 4, ..Range::ANY });
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let mut builder = Builder::new(Stage::Vertex, false);
    let input = builder.emit(Kind::Attribute(Location(0)), &[]);
    let step = builder.apply(Op::FSat, &[input]);
    let sum = (0..200_000).fold(step, |sum, _| builder.apply(Op::FAdd, &[sum, step]));
    assert_eq!(Facts::default().classes.get(builder.function(), sum), SUM_OF_UNITS);
}
