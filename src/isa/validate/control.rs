//! The rules on a kernel's shape: its lanes, its branches, and how it starts and ends.

use super::{Report, Rule, Violation};
use crate::isa::{ArchSet, Branch, Instruction, Opcode, Target, Workarounds};

pub fn check(target: Target, kernel: &[Instruction], violations: &mut Vec<Violation>) {
    let masked = kernel.iter().filter(|instruction| !instruction.no_mask && instruction.opcode != Opcode::Nop);
    let width = masked.map(|instruction| instruction.channel_offset + instruction.exec_size).max().unwrap_or(0);
    let mut nest = Nest::new(kernel);
    let mut accumulator_dirty = false;
    let needs = |workaround| target.hardware().workarounds.contains(workaround);
    for (index, instruction) in kernel.iter().enumerate() {
        let report = &mut Report { index, violations };
        lanes(instruction, report);
        nest.visit(index, report);
        report.forbid(instruction.opcode == Opcode::Illegal, Rule::IllegalInstruction);
        let may_start_idle = index == 0 && !instruction.no_mask && instruction.exec_size < width;
        report.forbid(may_start_idle && needs(Workarounds::FUSED_THREADS), Rule::FirstInstruction);
        let follows_branch = index > 0 && kernel[index - 1].opcode.is_branch() && instruction.opcode == Opcode::While;
        report.forbid(follows_branch && needs(Workarounds::BRANCH_BEFORE_WHILE), Rule::BranchBeforeWhile);
        if needs(Workarounds::ACCUMULATOR)
            && instruction.footprint(target).arch_writes.intersects(ArchSet::ACCUMULATORS)
        {
            let zeroes = instruction.opcode == Opcode::Mov && instruction.src[0].immediate_bits() == Some(0);
            accumulator_dirty = !(zeroes && instruction.no_mask);
        }
        report.forbid(accumulator_dirty && instruction.ends_thread(), Rule::AccumulatorAtEnd);
    }
    let report = &mut Report { index: kernel.len().saturating_sub(1), violations };
    report.require(kernel.last().is_some_and(Instruction::ends_thread), Rule::MissingEndOfThread);
    report.require(nest.open.is_empty(), Rule::Nesting);
}

fn lanes(instruction: &Instruction, report: &mut Report<'_>) {
    let Instruction { exec_size, channel_offset, flag, .. } = *instruction;
    report.require(channel_offset.is_multiple_of(exec_size), Rule::ChannelOffset);
    let uses_flag = instruction.predicate.is_some() || instruction.writes_flag();
    report.forbid(uses_flag && flag.half() * 16 + channel_offset + exec_size > 32, Rule::FlagRange);
}

/// A construct that has begun and not ended.
#[derive(Clone, Copy)]
struct Open {
    /// The `else`, `endif` or `while` at which its current block should end.
    block_end: usize,
    /// Its `endif` or `while`.
    end: usize,
    /// The `while` of the innermost loop at or around it.
    loop_end: Option<usize>,
}

/// Follows the nesting of a kernel's constructs.
struct Nest<'a> {
    kernel: &'a [Instruction],
    /// The start and the `while` of each loop that has yet to begin, the next one last.
    loops: Vec<(usize, usize)>,
    open: Vec<Open>,
    /// Where the lanes that have halted so far resume.
    halt_target: Option<usize>,
}

impl<'a> Nest<'a> {
    fn new(kernel: &'a [Instruction]) -> Self {
        let ends = kernel.iter().enumerate().filter(|(_, instruction)| instruction.opcode == Opcode::While);
        let mut loops: Vec<_> = ends.filter_map(|(end, branch)| Some((branch.targets()?.jip as usize, end))).collect();
        loops.retain(|&(start, end)| start <= end);
        loops.sort_by_key(|&(start, end)| (std::cmp::Reverse(start), end));
        Self { kernel, loops, open: Vec::new(), halt_target: None }
    }

    fn opcode_at(&self, index: usize) -> Option<Opcode> {
        self.kernel.get(index).map(|instruction| instruction.opcode)
    }

    fn visit(&mut self, index: usize, report: &mut Report<'_>) {
        while let Some((_, end)) = self.loops.pop_if(|(start, _)| *start == index) {
            self.open.push(Open { block_end: end, end, loop_end: Some(end) });
        }
        self.halt_target = self.halt_target.filter(|&resume| resume > index);
        let instruction = &self.kernel[index];
        let Some(Branch { jip, uip }) = instruction.targets() else { return };
        let (jip, uip) = (jip as usize, uip as usize);
        let loop_end = self.open.last().and_then(|open| open.loop_end);
        let lands_well = match instruction.opcode {
            Opcode::If => {
                let has_else = jip > index + 1 && self.opcode_at(jip - 1) == Some(Opcode::Else);
                self.open.push(Open { block_end: jip - usize::from(has_else), end: uip, loop_end });
                index < jip && jip <= uip && (has_else || jip == uip) && self.opcode_at(uip) == Some(Opcode::EndIf)
            }
            Opcode::Else => match self.open.last_mut().filter(|open| open.block_end == index) {
                Some(open) => {
                    open.block_end = open.end;
                    jip == open.end && uip == open.end
                }
                None => !report.require(false, Rule::Nesting),
            },
            Opcode::EndIf | Opcode::While => {
                report.require(self.open.pop().is_some_and(|open| open.block_end == index), Rule::Nesting);
                if instruction.opcode == Opcode::While { jip <= index } else { self.stays_in_block(index, jip) }
            }
            Opcode::Halt => {
                let closing = uip.checked_sub(1).and_then(|last| self.kernel.get(last));
                let closes = closing.is_some_and(|last| last.opcode == Opcode::Halt && last.predicate.is_none());
                let shared = self.halt_target.replace(uip).is_none_or(|earlier| earlier == uip);
                report.require(closes && shared && index < uip, Rule::HaltTarget);
                self.stays_in_block(index, jip)
            }
            _ => loop_end == Some(uip) && self.stays_in_block(index, jip),
        };
        report.require(lands_well, Rule::BranchTarget);
    }

    /// Whether a jump taken with no lane running passes no place where lanes resume.
    fn stays_in_block(&self, index: usize, jip: usize) -> bool {
        let limit = self.open.last().map(|open| open.block_end).or(self.halt_target).unwrap_or(self.kernel.len() - 1);
        index < jip && jip <= limit
    }
}
