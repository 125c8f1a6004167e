//! What is known about the value of a word, read as a float or as an integer.
//!
//! Facts are worked out on demand and remembered, so a shader pays only for those that a rule asks about.

mod float;
mod integer;
#[cfg(test)]
pub(super) mod tests;

pub use float::Class;
pub use integer::{Range, demanded_bits};

use super::{Function, Kind, Value};
use crate::builtin::Op;

/// A set of words.
pub trait Fact: Copy + PartialEq {
    /// Every word.
    const ANY: Self;

    /// The least set that holds this word.
    fn constant(bits: u32) -> Self;

    /// A set that holds both.
    fn join(self, other: Self) -> Self;

    /// Like [`Fact::join`], but it can grow only a few times.
    fn widen(self, other: Self) -> Self;

    /// Whether the result of `op` depends on facts of this kind about its operands.
    fn follows(op: Op) -> bool;

    /// The results of `op`. `twice` says that its first two operands are one value.
    fn apply(op: Op, operands: [Self; 3], twice: bool) -> Self;

    /// The values of an instruction that is neither arithmetic nor a phi, or the words of its tuple.
    fn of_input(_: &Function, _: Kind) -> Self {
        Self::ANY
    }
}

/// The facts of one kind that have been asked for so far.
pub struct Memo<F> {
    known: Vec<Option<F>>,
    pending: Vec<Value>,
}

impl<F> Default for Memo<F> {
    fn default() -> Self {
        Self { known: Vec::new(), pending: Vec::new() }
    }
}

impl<F: Fact> Memo<F> {
    /// The most rounds that are spent on making loops' assumptions hold.
    const ROUNDS: usize = 8;

    /// The fact about `value`. Nothing is known of a loop's phi unless it has been [assumed](Self::assume).
    pub fn get(&mut self, function: &Function, value: Value) -> F {
        self.known.resize(self.known.len().max(function.len()), None);
        self.pending.push(value);
        while let Some(&next) = self.pending.last() {
            if self.known[next.index()].is_some() {
                self.pending.pop();
                continue;
            }
            let (inputs, before) = (Self::inputs(function, next), self.pending.len());
            self.pending.extend(inputs.iter().filter(|input| self.known[input.index()].is_none()));
            if self.pending.len() == before {
                self.known[next.index()] = Some(self.transfer(function, next, inputs));
            }
        }
        self.known[value.index()].unwrap_or(F::ANY)
    }

    /// Takes a fact on trust.
    pub fn assume(&mut self, value: Value, fact: F) {
        self.known.resize(self.known.len().max(value.index() + 1), None);
        self.known[value.index()] = Some(fact);
    }

    /// Forgets the facts about `first` and all that follows it.
    pub fn invalidate(&mut self, first: Value) {
        self.known.truncate(first.index());
    }

    /// Finds facts that hold for these loop phis on every trip, by assuming the best until nothing contradicts it.
    pub fn solve_loops(&mut self, function: &Function, phis: &[Value]) {
        let Some(&first) = phis.first() else { return };
        let mut assumed = Vec::with_capacity(phis.len());
        for &phi in phis {
            let on_entry = self.get(function, function.operands(phi)[0]);
            self.assume(phi, on_entry);
            assumed.push(on_entry);
        }
        for _ in 0..Self::ROUNDS {
            let mut grew = false;
            for (&phi, fact) in phis.iter().zip(&mut assumed).filter(|(_, fact)| **fact != F::ANY) {
                let grown =
                    function.operands(phi).iter().fold(*fact, |fact, &edge| fact.widen(self.get(function, edge)));
                grew |= std::mem::replace(fact, grown) != grown;
            }
            if !grew {
                return;
            }
            self.invalidate(first);
            phis.iter().zip(&assumed).for_each(|(&phi, &fact)| self.assume(phi, fact));
        }
        self.invalidate(first);
    }

    fn inputs(function: &Function, value: Value) -> &[Value] {
        let operands = function.operands(value);
        match function.kind(value) {
            Kind::Alu(Op::Select) => &operands[1..],
            Kind::Alu(op) if F::follows(op) => operands,
            Kind::Phi if operands.iter().all(|&operand| operand < value) => operands,
            _ => &[],
        }
    }

    fn transfer(&self, function: &Function, value: Value, inputs: &[Value]) -> F {
        let mut facts = inputs.iter().map(|input| self.known[input.index()].unwrap_or(F::ANY));
        match function.kind(value) {
            Kind::Const(bits) => F::constant(bits),
            Kind::Alu(Op::Select) | Kind::Phi => facts.reduce(F::join).unwrap_or(F::ANY),
            Kind::Alu(op) => {
                let twice = matches!(inputs, [a, b, ..] if a == b);
                F::apply(op, std::array::from_fn(|_| facts.next().unwrap_or(F::ANY)), twice)
            }
            Kind::Extract(_) => F::of_input(function, function.kind(function.operands(value)[0])),
            kind => F::of_input(function, kind),
        }
    }
}

/// Both kinds of fact about one function.
#[derive(Default)]
pub struct Facts {
    /// What each word may be as a float.
    pub classes: Memo<Class>,
    /// What each word may be as an integer.
    pub ranges: Memo<Range>,
}

impl Facts {
    /// The facts about a finished function, loops included.
    pub fn of(function: &Function) -> Self {
        let loops = function.values().filter(|&value| matches!(function.kind(value), Kind::Loop));
        let phis: Vec<Value> = loops.flat_map(|marker| function.phis(marker)).collect();
        let mut facts = Self::default();
        facts.classes.solve_loops(function, &phis);
        facts.ranges.solve_loops(function, &phis);
        facts
    }
}
