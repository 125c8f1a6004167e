//! Branches, their targets, and what is in flight where their paths meet.

use super::hazards::InFlight;
use super::{Emitter, flag, predicate};
use crate::backend::mir::{Op, Operand};
use crate::isa::{ArchSet, Branch, Detail, Instruction, Opcode, Predicate, PredicateGroup, Workarounds};

/// The constructs that are open.
pub struct Flow {
    open: Vec<Construct>,
    /// The `halt`s, and what is in flight when they jump.
    halts: Construct,
    is_packed: bool,
}

impl Flow {
    pub fn new(is_packed: bool) -> Self {
        Self { open: Vec::new(), halts: Construct::default(), is_packed }
    }
}

#[derive(Default)]
struct Construct {
    /// The `if`, or a loop's first instruction.
    start: usize,
    is_loop: bool,
    /// The `else`, once there is one.
    middle: Option<usize>,
    /// The branches that skip the rest of the current arm or body when no lane is left.
    skips: Vec<usize>,
    /// The branches whose lanes resume at the end.
    exits: Vec<usize>,
    /// What is in flight on the jump over the current arm.
    skipping: InFlight,
    /// What is in flight when a `break` or a `halt` within it jumps.
    arriving: InFlight,
}

impl Emitter<'_> {
    pub(super) fn marker(&mut self, position: usize) {
        let inst = &self.code.insts[position];
        let test = self.code.uses(inst).first().copied();
        let next = self.code.insts[position + 1..].iter().map(|next| next.op).find(|next| !matches!(next, Op::Reserve));
        match (inst.op, next) {
            (Op::If, Some(Op::Else)) => self.open_if(test.map(|test| test.negated_if(true))),
            (Op::If, _) => self.open_if(test),
            (Op::Else, Some(Op::EndIf)) => {}
            (Op::Else, _) => self.switch_arms(),
            (Op::EndIf, _) => self.close_if(),
            (Op::Loop, _) => {
                // The `while` drains everything but its own read.
                self.board.in_flight.note_flag_reads(ArchSet::FLAGS);
                self.flow.open.push(Construct {
                    start: self.board.output.len(),
                    is_loop: true,
                    ..Construct::default()
                });
            }
            (Op::Break, Some(Op::EndLoop)) if test.is_some() => {}
            (Op::Break, _) => self.leave_loop(test),
            (Op::EndLoop, _) => {
                let last = self.code.insts[..position].iter().rfind(|last| !matches!(last.op, Op::Reserve));
                self.close_loop(
                    last.filter(|last| matches!(last.op, Op::Break))
                        .and_then(|exit| self.code.uses(exit).first().copied()),
                );
            }
            (Op::Halt { whole_quads }, _) => self.halt(whole_quads),
            _ => self.resume(),
        }
        self.board.is_converged = self.flow.is_packed && self.flow.open.is_empty() && self.flow.halts.exits.is_empty();
        self.board.start_block();
    }

    fn branch(&self, opcode: Opcode, test: Option<Operand>) -> Instruction {
        let branch = Instruction::branch(opcode, self.simd.lanes(), 0, 0);
        test.map_or(branch, |test| branch.predicated(predicate(test), flag(test)))
    }

    fn targets(&mut self, index: usize) -> &mut Branch {
        match &mut self.board.output[index].detail {
            Detail::Branch(targets) => targets,
            _ => unreachable!("only branches are recorded"),
        }
    }

    fn open_if(&mut self, test: Option<Operand>) {
        let start = self.issue(self.branch(Opcode::If, test));
        self.flow.open.push(Construct { start, skipping: self.board.in_flight.clone(), ..Construct::default() });
    }

    /// Emits the instruction that ends an arm, for which the skips within it have been waiting.
    fn end_arm(&mut self, opcode: Opcode, construct: &mut Construct) -> usize {
        self.board.in_flight.absorb(&construct.arriving);
        let end = self.issue(self.branch(opcode, None));
        construct.skips.drain(..).for_each(|skip| self.targets(skip).jip = end as u32);
        end
    }

    fn switch_arms(&mut self) {
        let Some(mut construct) = self.flow.open.pop() else { return };
        // An empty first arm has been dropped, by inverting the test.
        if construct.start + 1 < self.board.output.len() {
            construct.middle = Some(self.end_arm(Opcode::Else, &mut construct));
            let skipped_first = std::mem::replace(&mut construct.skipping, self.board.in_flight.clone());
            self.board.in_flight.absorb(&skipped_first);
        }
        self.flow.open.push(construct);
    }

    fn close_if(&mut self) {
        let Some(mut construct) = self.flow.open.pop() else { return };
        self.board.in_flight.absorb(&construct.skipping);
        let end = self.end_arm(Opcode::EndIf, &mut construct) as u32;
        *self.targets(construct.start) =
            Branch { jip: construct.middle.map_or(end, |middle| middle as u32 + 1), uip: end };
        construct.middle.into_iter().for_each(|middle| *self.targets(middle) = Branch { jip: end, uip: end });
        self.targets(end as usize).jip = end + 1;
        self.flow.open.last_mut().into_iter().for_each(|outer| outer.skips.push(end as usize));
    }

    fn leave_loop(&mut self, test: Option<Operand>) {
        let exit = self.issue(self.branch(Opcode::Break, test));
        self.flow.open.last_mut().into_iter().for_each(|innermost| innermost.skips.push(exit));
        // With no lane left, the thread hops from the end of one arm to the next.
        for construct in self.flow.open.iter_mut().rev() {
            construct.arriving.absorb(&self.board.in_flight);
            if construct.is_loop {
                return construct.exits.push(exit);
            }
        }
    }

    /// `exit` is the test of a `Break` that stands last, which the `while` can make.
    fn close_loop(&mut self, exit: Option<Operand>) {
        let Some(construct) = self.flow.open.pop() else { return };
        if self.needs(Workarounds::BRANCH_BEFORE_WHILE)
            && self.board.output.last().is_some_and(|last| last.opcode.is_branch())
        {
            self.issue(Instruction::bare(Opcode::Nop, 1));
        }
        // The body was annotated with nothing arriving along the back edge.
        let end = self.board.issue(self.branch(Opcode::While, exit.map(|test| test.negated_if(true))), 0, true);
        self.targets(end).jip = construct.start as u32;
        construct.skips.iter().for_each(|&skip| self.targets(skip).jip = end as u32);
        construct.exits.iter().for_each(|&exit| self.targets(exit).uip = end as u32);
        self.board.in_flight.absorb(&construct.arriving);
    }

    fn halt(&mut self, whole_quads: bool) {
        let dead = Predicate {
            group: if whole_quads { PredicateGroup::All4H } else { PredicateGroup::Lane },
            inverted: false,
        };
        let halt = self.issue(self.branch(Opcode::Halt, None).predicated(dead, crate::backend::flags::DEAD_PIXELS));
        self.flow.halts.exits.push(halt);
        self.flow.halts.arriving.absorb(&self.board.in_flight);
    }

    /// Halted lanes come back only once all lanes have halted for the same place.
    fn resume(&mut self) {
        let last = self.issue(self.branch(Opcode::Halt, None));
        let (halts, target) = (std::mem::take(&mut self.flow.halts), last as u32 + 1);
        halts.exits.iter().chain([&last]).for_each(|&halt| *self.targets(halt) = Branch { jip: target, uip: target });
        self.board.in_flight.absorb(&halts.arriving);
    }
}
