//! Loops, unrolled or not.

use super::cells::{Cell, Cells};
use super::flow::Target;
use super::{Lowerer, combine_words};
use crate::builtin::{Bits, Component, Scalar};
use crate::ssa::Value;
use crate::tree::loops::LoopFacts;
use crate::tree::{Loop, LoopHint, Variable};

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
        let limit = match (the_loop.hint, self.options.front.max_unroll) {
            _ if !self.options.front.optimize => 0,
            (LoopHint::DontUnroll, _) => 0,
            (_, Some(most)) => most,
            (LoopHint::Unroll, _) => 1024,
            _ if facts.indexes_registers => (4096 / facts.effects.size.max(1)).min(32),
            _ => (800 / facts.effects.size.max(1)).min(32),
        };
        match facts.trip_count(limit, &|variable, component| self.constant_in(variable, component)) {
            Some(count) => self.unroll(the_loop, count.trips),
            None => self.repeat(the_loop, facts),
        }
    }

    /// The value of a component of a variable, if it is a constant here.
    fn constant_in(&self, variable: &Variable<'a>, component: usize) -> Option<Bits> {
        let value = self.cells.get(self.cells_of(variable)?.nth(component)?);
        Some(Bits { low: self.builder.constant(value.low)?, high: self.builder.constant(value.high)? })
    }

    fn unroll(&mut self, the_loop: &'a Loop<'a>, trips: u32) {
        let exit = self.begin_target();
        // The last time round only gets as far as the terminator.
        for _ in 0..=trips {
            if !self.is_reachable() {
                break;
            }
            self.trip(the_loop, exit);
        }
        self.end_target(exit);
    }

    fn trip(&mut self, the_loop: &'a Loop<'a>, exit: Target) {
        let outer = (self.frame.breaks, self.frame.continues);
        let end_of_body = self.begin_target();
        (self.frame.breaks, self.frame.continues) = (exit, end_of_body);
        self.statements(the_loop.body);
        self.end_target(end_of_body);
        self.statements(the_loop.continuing);
        (self.frame.breaks, self.frame.continues) = outer;
    }

    fn repeat(&mut self, the_loop: &'a Loop<'a>, facts: &LoopFacts<'a>) {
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
        self.trip(the_loop, exit);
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
