//! Checks the software scoreboard along every path.
//!
//! A forward data-flow analysis finds, before each instruction, the registers that earlier ones
//! may still be reading or writing. It knows nothing of how annotations are chosen: it only plays
//! them. Joins take the union, and states only grow, so the sweeps end.

use std::borrow::Cow;
use std::ops::BitOrAssign;

use smallvec::SmallVec;

use super::{Report, Rule, Violation};
use crate::isa::{ArchSet, Branch, Instruction, Opcode, Pipe, Register, Target, set_bits};

/// General registers that earlier instructions may still be using, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InFlight {
    /// Those that may not have been read yet.
    pub read: u128,
    /// Those that may not have been written yet.
    pub written: u128,
}

impl BitOrAssign for InFlight {
    fn bitor_assign(&mut self, other: Self) {
        self.read |= other.read;
        self.written |= other.written;
    }
}

/// What the instructions behind one distance or token may still be using.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Pending {
    masked: InFlight,
    /// Uses by NoMask instructions, which run even where masked ones are dropped with their waits.
    unmasked: InFlight,
}

impl Pending {
    /// Forgets the reads, and also the writes if `complete`.
    fn retire(&mut self, complete: bool, wait_always_runs: bool) {
        let retire =
            |uses: &mut InFlight| *uses = InFlight { read: 0, written: if complete { 0 } else { uses.written } };
        retire(&mut self.masked);
        if wait_always_runs {
            retire(&mut self.unmasked);
        }
    }
}

impl BitOrAssign for Pending {
    fn bitor_assign(&mut self, other: Self) {
        self.masked |= other.masked;
        self.unmasked |= other.unmasked;
    }
}

/// The deepest of any target's pipes.
const DEPTH: usize = 14;
const TOKENS: usize = 16;

/// Flags and accumulators in use. Each pipe keeps its own accesses to them in order, but not another's. Mesa never
/// waits for `a0`, so the hardware must.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct ArchUses {
    read: ArchSet,
    written: ArchSet,
}

impl BitOrAssign for ArchUses {
    fn bitor_assign(&mut self, other: Self) {
        self.read |= other.read;
        self.written |= other.written;
    }
}

/// What the instructions in one pipe may still be using, the latest first.
type Stages = [(Pending, ArchUses); DEPTH];

#[derive(Clone, PartialEq, Eq)]
struct State {
    pipes: SmallVec<Stages, 1>,
    tokens: [Pending; TOKENS],
}

impl State {
    fn new(target: Target) -> Self {
        Self {
            pipes: std::iter::repeat_n(Stages::default(), target.hardware().pipe_depths.len()).collect(),
            tokens: Default::default(),
        }
    }

    /// Says whether anything was added.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.clone();
        for (own, other) in self.pipes.as_flattened_mut().iter_mut().zip(other.pipes.as_flattened()) {
            own.0 |= other.0;
            own.1 |= other.1;
        }
        self.tokens.iter_mut().zip(other.tokens).for_each(|(own, other)| *own |= other);
        *self != before
    }

    fn wait(&mut self, target: Target, instruction: &Instruction, uses: &Uses, always_runs: bool) {
        let (pipes, distance) = instruction.awaited_pipes(target);
        for pipe in pipes {
            for (pending, arch) in &mut self.pipes[pipe][usize::from(distance) - 1..] {
                pending.retire(true, always_runs);
                *arch = ArchUses::default();
            }
        }
        let waits = instruction.token_waits();
        for id in set_bits(waits.sources).take_while(|&id| id < TOKENS) {
            // A masked wait that is there for another holder of the token counts too: Mesa relies on it.
            let incidental = uses.hazard(self.tokens[id].unmasked).is_none();
            self.tokens[id].retire(waits.destinations >> id & 1 != 0, always_runs || incidental);
        }
    }

    fn issue(&mut self, target: Target, instruction: &Instruction, uses: &Uses) {
        if instruction.opcode.is_branch() {
            // Nothing follows a branch until it has its predicate.
            self.pipes
                .as_flattened_mut()
                .iter_mut()
                .for_each(|(_, arch)| arch.written = arch.written.without(uses.arch.read));
        }
        let mut own = Pending::default();
        if let Some(pipe) = uses.pipe {
            own.masked.read = uses.general.read;
            (if instruction.no_mask { &mut own.unmasked } else { &mut own.masked }).written = uses.general.written;
            let stages = &mut self.pipes[pipe][..target.hardware().pipe_depths[pipe].into()];
            stages.rotate_right(1);
            stages[0] = (own, uses.arch);
        } else if let Some(id) = instruction.token_set() {
            *(if instruction.no_mask { &mut own.unmasked } else { &mut own.masked }) = uses.general;
            self.tokens[usize::from(id)] |= own;
        }
    }

    /// What an instruction must keep clear of. A pipe reads its own operands in order.
    fn in_flight(&self, uses: &Uses) -> (InFlight, ArchUses) {
        let (mut all, mut others) = (Pending::default(), ArchUses::default());
        for (pipe, stages) in self.pipes.iter().enumerate() {
            let is_own = uses.pipe == Some(pipe);
            for &(mut pending, arch) in stages {
                if is_own {
                    pending.masked.read = 0;
                } else if self.pipes.len() > 1 {
                    others |= arch;
                }
                all |= pending;
            }
        }
        self.tokens.iter().for_each(|&pending| all |= pending);
        all.masked |= all.unmasked;
        (all.masked, others)
    }
}

/// The registers that one instruction uses.
struct Uses {
    general: InFlight,
    arch: ArchUses,
    /// The index of its in-order pipe.
    pipe: Option<usize>,
}

impl Uses {
    fn of(target: Target, instruction: &Instruction, part: u32) -> Self {
        let footprint = instruction.footprint(target);
        let [read, written] = instruction.registers_by_part(target, part);
        // Mesa counts `nop` and `halt` like a branch.
        let like_branch = Instruction { opcode: Opcode::EndIf, ..*instruction };
        let counted = if matches!(instruction.opcode, Opcode::Nop | Opcode::Halt) { &like_branch } else { instruction };
        Self {
            general: InFlight { read, written },
            arch: ArchUses {
                read: footprint.arch_reads.without(ArchSet::ADDRESS),
                written: footprint.arch_writes.without(ArchSet::ADDRESS),
            },
            pipe: counted.pipe(target).map(Pipe::index),
        }
    }

    /// The first hazard between these uses and the general registers in flight.
    fn hazard(&self, busy: InFlight) -> Option<Rule> {
        let first = |registers: u128| (registers != 0).then(|| Register::Grf(registers.trailing_zeros() as u8));
        let InFlight { read, written } = self.general;
        first(read & busy.written)
            .map(Rule::ReadAfterWrite)
            .or(first(written & busy.written).map(Rule::WriteAfterWrite))
            .or(first(written & busy.read).map(Rule::WriteAfterRead))
    }

    fn arch_hazard(&self, busy: ArchUses) -> Option<Rule> {
        let ArchUses { read, written } = self.arch;
        (read.shared_with(busy.written).map(Rule::ReadAfterWrite))
            .or(written.shared_with(busy.written).map(Rule::WriteAfterWrite))
            .or(written.shared_with(busy.read).map(Rule::WriteAfterRead))
    }
}

/// A step on a branch's way.
#[derive(Clone, Copy)]
enum Step {
    /// Lanes may go on from this instruction.
    Land(usize),
    /// This instruction issues with no lane on.
    Pass(usize),
}

/// Where a branch can send the thread, other than onwards.
///
/// Only `break`, `cont` and `halt` can leave no lane running. The thread then hops from one block's
/// end to the next until it finds some, so those hops count as the first branch's own. Taken by
/// themselves they would be paths on which nothing just before them has run.
fn jumps(kernel: &[Instruction], index: usize) -> SmallVec<Step, 4> {
    let (opcode, Some(Branch { jip, uip })) = (kernel[index].opcode, kernel[index].targets()) else {
        return SmallVec::new();
    };
    let (mut at, mut hop, uip) = (index, jip as usize, uip as usize);
    let mut steps = match opcode {
        Opcode::EndIf => return SmallVec::new(),
        Opcode::Break => SmallVec::from([Step::Land(uip + 1)]),
        Opcode::Continue | Opcode::Halt => [Step::Land(uip)].into(),
        _ => return [Step::Land(hop)].into(),
    };
    while let Some(next) = kernel.get(hop).filter(|next| at < hop && next.opcode != Opcode::While) {
        match next.opcode {
            Opcode::Else => steps.extend([Step::Pass(hop), Step::Land(hop + 1)]),
            // Neither arm has a lane, so their `endif` finds none.
            _ if kernel[at].opcode == Opcode::Else => steps.push(Step::Pass(hop)),
            _ => steps.extend([Step::Land(hop), Step::Pass(hop)]),
        }
        (at, hop) = (hop, next.targets().filter(|_| hop < uip).map_or(0, |targets| targets.jip as usize));
    }
    if opcode == Opcode::Halt && at < hop {
        steps.push(Step::Land(hop + 1));
    }
    steps
}

/// Whether no lane can go straight on from an instruction.
fn is_dead_end(instruction: &Instruction) -> bool {
    instruction.ends_thread() || (instruction.opcode == Opcode::While && instruction.predicate.is_none())
}

/// Reports hazards, and returns what is in flight at each instruction in even and in odd runs of 32 bytes.
///
/// Mesa's kernels show that the halves of a 64-byte register are independent, so each is checked by itself.
pub fn check(target: Target, kernel: &[Instruction], violations: &mut Vec<Violation>) -> Vec<[InFlight; 2]> {
    let mut check_part = |part| {
        let uses: Vec<_> = kernel.iter().map(|instruction| Uses::of(target, instruction, part)).collect();
        if part == 0 {
            annotations(target, kernel, &uses, violations);
        }
        sweep(target, kernel, &uses, violations)
    };
    let low = check_part(0);
    let high = if target.grf_bytes() > 32 { check_part(1) } else { low.clone() };
    low.into_iter().zip(high).map(Into::into).collect()
}

fn sweep(target: Target, kernel: &[Instruction], all_uses: &[Uses], violations: &mut Vec<Violation>) -> Vec<InFlight> {
    let mut arriving: Vec<Option<Box<State>>> = vec![None; kernel.len()];
    let (mut in_flight, mut hazards) = (Vec::new(), Vec::new());
    let mut settled = false;
    while !settled {
        settled = true;
        in_flight.clear();
        hazards.clear();
        let mut state = State::new(target);
        for (index, (instruction, uses)) in kernel.iter().zip(all_uses).enumerate() {
            if let Some(jumped) = &arriving[index] {
                state.absorb(jumped);
            }
            state.wait(target, instruction, uses, instruction.no_mask || !target.hardware().fused_eus);
            let (mut busy, busy_arch) = state.in_flight(uses);
            if index > 0 && (patches(&kernel[index - 1], instruction) || continues(&kernel[index - 1], instruction)) {
                busy.written &= !uses.general.written | uses.general.read;
            }
            in_flight.push(busy);
            if let Some(rule) = uses.hazard(busy) {
                hazards.push(Violation { index, rule: explain(target, rule, &state, instruction, uses) });
            }
            hazards.extend(uses.arch_hazard(busy_arch).map(|rule| Violation { index, rule }));
            state.issue(target, instruction, uses);
            let mut jumping = Cow::Borrowed(&state);
            for step in jumps(kernel, index) {
                match step {
                    Step::Pass(at) => jumping.to_mut().issue(target, &kernel[at], &all_uses[at]),
                    Step::Land(to) if to < kernel.len() => {
                        let is_news = arriving[to].get_or_insert_with(|| Box::new(State::new(target))).absorb(&jumping);
                        settled &= !(is_news && to <= index);
                    }
                    Step::Land(_) => {}
                }
            }
            if is_dead_end(instruction) {
                state = State::new(target);
            }
        }
    }
    violations.append(&mut hazards);
    in_flight
}

/// Tells a wait that is missing from one that only lacks NoMask.
fn explain(target: Target, rule: Rule, state: &State, instruction: &Instruction, uses: &Uses) -> Rule {
    let mut state = state.clone();
    state.wait(target, instruction, uses, true);
    match (rule, uses.hazard(state.in_flight(uses).0)) {
        (Rule::ReadAfterWrite(register) | Rule::WriteAfterWrite(register) | Rule::WriteAfterRead(register), None) => {
            Rule::MaskedWait(register)
        }
        _ => rule,
    }
}

/// The rules that do not depend on the path.
fn annotations(target: Target, kernel: &[Instruction], uses: &[Uses], violations: &mut Vec<Violation>) {
    for (index, instruction) in kernel.iter().enumerate() {
        let mut report = Report { index, violations };
        let (needs, has) = (instruction.is_out_of_order(target), instruction.token_set().is_some());
        report.require(needs == has || instruction.ends_thread(), Rule::TokenUse);
        let near_state = uses[index.saturating_sub(1)..=index]
            .iter()
            .any(|uses| (uses.arch.read | uses.arch.written).intersects(ArchSet::THREAD_STATE));
        let drains = instruction.swsb.distance.is_some_and(|distance| distance.count == 1);
        report.require(drains || !near_state, Rule::ThreadStateDistance);
    }
}

/// Whether an instruction copies over part of what the NoMask one just before it wrote. Mesa builds
/// headers and fills disabled lanes so with no wait, which shows that such writes land in order.
fn patches(before: &Instruction, instruction: &Instruction) -> bool {
    let is_bitwise = |instruction: &Instruction| instruction.opcode == Opcode::Mov || instruction.opcode.is_logic();
    let alike = before.dst.grf_number() == instruction.dst.grf_number() && before.dst.ty == instruction.dst.ty;
    before.no_mask
        && is_bitwise(before)
        && is_bitwise(instruction)
        && alike
        && instruction.exec_size <= before.exec_size
}

/// Whether an instruction is the one before it again, for the next few lanes of the same register. Mesa takes
/// derivatives so, a quad at a time with no wait.
fn continues(before: &Instruction, instruction: &Instruction) -> bool {
    let next = before.dst.byte_offset() + before.dst.span(before.exec_size);
    before.opcode == instruction.opcode && instruction.dst == before.dst.at_byte(next as u8)
}
