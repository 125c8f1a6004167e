//! Loops, unrolled or not.

use super::cells::{Cell, Cells};
use super::flow::Target;
use super::{Lowerer, combine_words};
use crate::Optimization;
use crate::builtin::{Bits, Component, Scalar};
use crate::ssa::Value;
use crate::tree::loops::{LoopFacts, is_arithmetic};
use crate::tree::unroll::{Site, Unrolling};
use crate::tree::{Expr, Loop, Stmt, Variable};

/// What counting a loop's trips is charged, against the limit on work.
const COUNTING_WORK: usize = 100;

/// A loop of the SSA that is being built.
pub(super) struct OpenLoop {
    pub exit: Target,
    /// The cells that may have changed when the loop ends.
    results: Vec<Cell>,
    /// Their values at each `Break` in turn.
    at_breaks: Vec<Component<Value>>,
}

impl OpenLoop {
    /// Records a `Break` by which lanes set out for the target that has `flag`.
    pub fn note_break(&mut self, cells: &Cells, flag: Cell) {
        let value = |&cell: &Cell| if cell == flag { Component::narrow(Value::TRUE) } else { cells.get(cell) };
        self.at_breaks.extend(self.results.iter().map(value));
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn lower_loop(&mut self, the_loop: &'a Loop<'a>) {
        let facts = the_loop.facts(self.context.arena, self.unit);
        self.work += COUNTING_WORK;
        let site = Site {
            options: &self.options.front,
            entry: &|variable, component| self.constant_in(variable, component),
            copies: self.copies,
            is_discontinuous: &|| {
                self.options.enables(Optimization::GradientFlattening)
                    && self.has_only_cells(&facts.effects)
                    && self.discontinuities().cause(the_loop).is_some()
            },
        };
        match the_loop.unrolling(facts, &site) {
            Unrolling::None => self.repeat(the_loop, facts, 1),
            Unrolling::Partial(copies) => self.repeat(the_loop, facts, copies),
            Unrolling::Full(trips) => self.unroll(the_loop, trips),
            Unrolling::Flat(trips) => self.flat_if(true, |this| this.unroll(the_loop, trips)),
        }
    }

    /// The value of a component of a variable, if it is a constant here.
    fn constant_in(&self, variable: &Variable<'a>, component: usize) -> Option<Bits> {
        let value = self.cells.get(self.cells_of(variable)?.nth(component)?);
        Some(Bits { low: self.builder.constant(value.low)?, high: self.builder.constant(value.high)? })
    }

    fn unroll(&mut self, the_loop: &'a Loop<'a>, trips: u32) {
        let (exit, outer_copies) = (self.begin_target(), self.copies);
        self.copies = outer_copies.saturating_mul(trips.max(1));
        // The last time round only gets as far as the terminator.
        for _ in 0..=trips {
            if !self.is_reachable() {
                break;
            }
            self.trip(the_loop.body, the_loop.continuing, exit);
        }
        self.copies = outer_copies;
        self.end_target(exit);
    }

    fn trip(&mut self, body: &'a [Stmt<'a>], continuing: &'a [Stmt<'a>], exit: Target) {
        let outer = (self.frame.breaks, self.frame.continues);
        let end_of_body = self.begin_target();
        (self.frame.breaks, self.frame.continues) = (exit, end_of_body);
        self.statements(body);
        self.end_target(end_of_body);
        self.statements(continuing);
        (self.frame.breaks, self.frame.continues) = outer;
    }

    /// A loop of the SSA, with `copies` trips of the source in each of its own.
    fn repeat(&mut self, the_loop: &'a Loop<'a>, facts: &LoopFacts<'a>, copies: u32) {
        // A `Break` that stands last is free, since it becomes the condition of the jump back.
        let is_plain = |condition: &&Expr<'a>| self.options.front.optimize && is_arithmetic(condition, &|_| true);
        let tests_last =
            the_loop.condition().filter(is_plain).is_some_and(|condition| self.word(condition) == Value::TRUE);
        let (mut carried, mut scalars) = (Vec::new(), Vec::<Scalar>::new());
        for &variable in facts.effects.assigned {
            if let Some(cells) = self.cells_of(variable) {
                carried.extend(cells);
                variable.ty.scalars(&mut scalars);
            }
        }
        if facts.effects.emits {
            carried.extend(self.emission.clone());
            scalars.resize(carried.len(), Scalar::U32);
        }
        self.work += carried.len();
        // `discard` and `return` may have further to go once they are out of this loop.
        let beyond = [self.flow.loops.first().map(|outermost| outermost.exit), Some(self.frame.returns)];
        let flags = beyond.into_iter().flatten().map(|target| self.flag(target));
        let results = carried.iter().copied().chain(self.frame.result.clone()).chain(flags).collect();

        let exit = self.begin_target();
        self.builder.begin_loop();
        let phis: Vec<_> = carried.iter().zip(scalars).map(|(&cell, scalar)| self.carry(cell, scalar)).collect();
        self.flow.loops.push(OpenLoop { exit, results, at_breaks: Vec::new() });
        let (test, rest) = the_loop.body.split_at(the_loop.condition().is_some().into());
        self.trip(if tests_last { rest } else { the_loop.body }, the_loop.continuing, exit);
        for _ in 1..copies {
            // The test cannot end the loop here, but it may step a counter.
            self.value(facts.terminators[0].condition);
            self.trip(rest, the_loop.continuing, exit);
        }
        if tests_last {
            self.trip(test, &[], exit);
        }
        if !std::mem::take(&mut self.flow.is_deserted) {
            for (&cell, phi) in carried.iter().zip(phis) {
                let next = self.cells.get(cell);
                self.builder.set_back_edge(phi.high, next.high);
                self.builder.set_back_edge(phi.low, next.low);
            }
        }
        self.end_loop();
        self.end_target(exit);

        let taken = beyond.map(|target| {
            let (target, flag) = (target?, self.flag(target?));
            let condition = self.cells.get(flag).low;
            self.cells.set(flag, Component::narrow(Value::FALSE));
            Some((condition, target))
        });
        taken.into_iter().flatten().for_each(|(condition, target)| self.jump_if(condition, target));
    }

    /// Makes a cell hold a phi of the loop that has just begun.
    fn carry(&mut self, cell: Cell, scalar: Scalar) -> Component<Value> {
        let entry = self.cells.get(cell);
        // Shaders in the wild sum into variables that they never set.
        let zero = if scalar == Scalar::Bool { Value::FALSE } else { Value::ZERO };
        let mut phi = |entry| self.builder.loop_phi(if entry == Value::UNDEFINED { zero } else { entry });
        let low = phi(entry.low);
        let phis = Component { low, high: if scalar.is_wide() { phi(entry.high) } else { low } };
        self.cells.set(cell, phis);
        phis
    }

    fn end_loop(&mut self) {
        let OpenLoop { results, at_breaks, .. } = self.flow.loops.pop().expect("a loop is open");
        self.work += at_breaks.len();
        self.builder.end_loop();
        for (index, &cell) in results.iter().enumerate() {
            let incoming = at_breaks.iter().skip(index).step_by(results.len()).copied();
            self.cells.set(cell, combine_words(incoming, |words| self.builder.phi(words)));
        }
    }
}
