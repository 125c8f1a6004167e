//! An execution unit: runs one thread of a kernel, instruction by instruction.
//!
//! Every instruction completes before the next starts. A hostile thread instead refuses a kernel
//! in which timing could matter on any path, and tracks undefined values bit by bit.

mod alu;
mod control;
mod float;
mod integer;
mod operands;
mod program;
mod registers;
mod send;
#[cfg(test)]
mod tests;
mod trace;
mod wide;

pub use program::Program;
use program::Step;
use registers::{Registers, Word, low_bits};
pub use send::{Request, SharedFunctions};

use super::{Config, Dword, Fault, Totals};
use crate::isa::timing::Clock;
use crate::isa::{Opcode, SyncFunction};

/// The lanes with which a thread starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masks {
    /// `sr0.2`: the lanes that have an invocation.
    pub dispatch: u32,
    /// `sr0.3`: those and their quads' helpers.
    pub vector: u32,
    /// Whether the lanes of `vector` run, rather than those of `dispatch`.
    pub use_vector: bool,
}

impl Masks {
    /// The lowest `lanes` lanes, from 1 to 32.
    pub const fn of(lanes: u32) -> Self {
        Self::exactly(low_bits(lanes))
    }

    /// These lanes, with no helpers.
    pub const fn exactly(mask: u32) -> Self {
        Self { dispatch: mask, vector: mask, use_vector: false }
    }
}

/// Why a thread stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It sent its last message.
    Ended,
    /// It waits at `sync.bar`, and goes on when it is next run.
    Barrier,
}

/// A hardware thread. One can be started again and again.
pub struct Thread<'a> {
    program: &'a Program,
    config: Config,
    random: fastrand::Rng,
    registers: Box<Registers>,
    /// The bits of each integer accumulator lane above its lowest 32.
    accumulator_high: [u32; 32],
    /// The index of the next instruction.
    next: usize,
    executed: u64,
    dispatched: u32,
    /// Those of them that only fill a quad.
    helpers: u32,
    /// The lanes that control flow has left enabled.
    active: u32,
    /// The lanes that resume at each instruction.
    parked: Vec<u32>,
    indirect_writes: Option<operands::IndirectWrites>,
    buffers: send::Buffers,
    trace: Option<trace::Trace<'a>>,
    clock: Clock,
}

impl<'a> Thread<'a> {
    /// A thread that has yet to be started.
    pub fn new(program: &'a Program, config: &Config) -> Self {
        Self {
            program,
            config: *config,
            random: fastrand::Rng::with_seed(config.seed),
            registers: Box::new(Registers::filled(program.target, Word::POISON)),
            accumulator_high: [0; 32],
            next: 0,
            executed: 0,
            dispatched: 0,
            helpers: 0,
            active: 0,
            parked: vec![0; program.steps.len() + 2],
            indirect_writes: None,
            buffers: send::Buffers::default(),
            trace: None,
            clock: Clock::new(program.target),
        }
    }

    /// Goes back to the first instruction, with nothing in the registers.
    pub fn start(&mut self, masks: Masks) {
        self.registers.fill(self.admit(Dword::POISON));
        self.registers.write(registers::STATE + 8, 4, Word::new(masks.dispatch));
        self.registers.write(registers::STATE + 12, 4, Word::new(masks.vector));
        self.registers.write(registers::CONTROL, 4, Word::new(0));
        if self.active != self.dispatched {
            self.parked.fill(0);
        }
        self.dispatched = if masks.use_vector { masks.vector } else { masks.dispatch };
        if self.config.timed {
            self.clock = Clock::new(self.program.target);
        }
        self.helpers = self.dispatched & !masks.dispatch;
        (self.active, self.next, self.executed, self.indirect_writes) = (self.dispatched, 0, 0, None);
    }

    /// One dword of a general register.
    pub fn get(&self, grf: usize, dword: usize) -> Dword {
        self.registers.read(grf * self.registers.size + 4 * dword, 4).into()
    }

    /// Sets one dword of a general register.
    pub fn set(&mut self, grf: usize, dword: usize, value: Dword) {
        self.registers.write(grf * self.registers.size + 4 * dword, 4, self.admit(value));
    }

    /// Sets consecutive dwords, from the start of a general register.
    pub fn set_all(&mut self, first_grf: usize, values: &[Dword]) {
        values.iter().enumerate().for_each(|(dword, &value)| self.set(first_grf, dword, value));
    }

    /// A value from outside, as the registers hold it.
    fn admit(&self, value: Dword) -> Word {
        if value.poisoned && !self.config.hostile { Word::new(0) } else { value.into() }
    }

    /// Runs until the thread ends or waits for its work group.
    pub fn run(&mut self, units: &mut impl SharedFunctions) -> Result<Stop, Fault> {
        let program = self.program;
        if let Some(violation) = program.violation.as_ref().filter(|_| self.config.hostile) {
            return Err(violation.clone());
        }
        loop {
            let index = self.next;
            let step = program.steps.get(index).ok_or_else(|| {
                Fault::new("the thread runs past the end of its kernel, where a GPU would execute whatever follows")
            })?;
            self.active |= std::mem::take(&mut self.parked[index]);
            self.next += 1;
            let lanes = self.active;
            let outcome = self.execute(index, step, units);
            if let Some(trace) = &mut self.trace {
                trace.record(index, step, lanes, &self.registers);
            }
            if self.config.timed {
                self.time(index, outcome == Ok(Some(Stop::Ended)));
            }
            if let Some(stop) = outcome.map_err(|fault| program.blame(index, fault))? {
                return Ok(stop);
            }
        }
    }

    fn time(&mut self, index: usize, ends_thread: bool) {
        let (program, (footprint, cost)) = (self.program, &self.program.costs[index]);
        self.clock.issue(&program.steps[index].instruction, footprint, *cost);
        let mut totals = program.totals.get();
        totals += Totals { instructions: 1, issue_cycles: cost.issue.into(), ..Totals::default() };
        if ends_thread {
            totals.invocations += u64::from((self.dispatched & !self.helpers).count_ones());
            totals.cycles += self.clock.now();
        }
        program.totals.set(totals);
    }

    fn execute(&mut self, index: usize, step: &Step, units: &mut dyn SharedFunctions) -> Result<Option<Stop>, Fault> {
        self.executed += 1;
        if self.indirect_writes.is_some() {
            self.await_indirect_writes(&step.instruction)?;
        }
        match step.instruction.opcode {
            opcode if opcode.is_arithmetic() => self.compute(step)?,
            opcode if opcode.is_branch() => self.branch(index, &step.instruction)?,
            opcode if opcode.is_send() => return self.send(step, units),
            Opcode::Sync(SyncFunction::Bar) if self.enabled(&step.instruction)? != 0 => return Ok(Some(Stop::Barrier)),
            Opcode::Illegal => return Err(Fault::new("an illegal instruction raises an exception on a GPU")),
            _ => {}
        }
        Ok(None)
    }
}
