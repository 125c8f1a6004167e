//! Checks the software scoreboard along every path.
//!
//! A forward data-flow analysis finds, before each instruction, the registers that earlier ones
//! may still be reading or writing. It knows nothing of how annotations are chosen: it only plays
//! them. Joins take the union, and states only grow, so the sweeps end.

use std::ops::BitOrAssign;

use super::{Report, Rule, Violation};
use crate::isa::{ArchSet, GrfRange, Instruction, Opcode, Register, Target, set_bits};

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
    writes_address: bool,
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
        self.writes_address &= !complete;
    }
}

impl BitOrAssign for Pending {
    fn bitor_assign(&mut self, other: Self) {
        self.masked |= other.masked;
        self.unmasked |= other.unmasked;
        self.writes_address |= other.writes_address;
    }
}

const DEPTH: usize = 10;
const TOKENS: usize = 16;

#[derive(Clone, Default, PartialEq, Eq)]
struct State {
    /// The latest in-order instruction first.
    in_order: [Pending; DEPTH],
    tokens: [Pending; TOKENS],
}

impl State {
    /// Says whether anything was added.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.clone();
        let pairs = self.in_order.iter_mut().zip(other.in_order).chain(self.tokens.iter_mut().zip(other.tokens));
        pairs.for_each(|(own, other)| *own |= other);
        *self != before
    }

    fn wait(&mut self, instruction: &Instruction, always_runs: bool) {
        if let Some(distance) = instruction.swsb.distance {
            for pending in self.in_order.iter_mut().skip(usize::from(distance.count) - 1) {
                pending.retire(true, always_runs);
            }
        }
        let waits = instruction.token_waits();
        for id in set_bits(waits.sources).take_while(|&id| id < TOKENS) {
            self.tokens[id].retire(waits.destinations >> id & 1 != 0, always_runs);
        }
    }

    fn issue(&mut self, target: Target, instruction: &Instruction, uses: &Uses) {
        let mut own = Pending { writes_address: uses.writes_address, ..Pending::default() };
        if instruction.is_out_of_order(target) {
            *(if instruction.no_mask { &mut own.unmasked } else { &mut own.masked }) = uses.general;
            if let Some(id) = instruction.token_set() {
                self.tokens[usize::from(id)] |= own;
            }
        } else if !matches!(instruction.opcode, Opcode::Sync(_)) {
            own.masked.read = uses.general.read;
            (if instruction.no_mask { &mut own.unmasked } else { &mut own.masked }).written = uses.general.written;
            self.in_order.rotate_right(1);
            self.in_order[0] = own;
        }
    }

    /// What an instruction must keep clear of. A pipe reads its own operands in order.
    fn in_flight(&self, in_order: bool) -> (InFlight, bool) {
        let mut all = Pending::default();
        self.in_order.iter().for_each(|&pending| all |= pending);
        if in_order {
            all.masked.read = 0;
        }
        self.tokens.iter().for_each(|&pending| all |= pending);
        all.masked |= all.unmasked;
        (all.masked, all.writes_address)
    }
}

/// The registers that one instruction uses.
struct Uses {
    general: InFlight,
    reads_address: bool,
    writes_address: bool,
    thread_state: bool,
}

impl Uses {
    fn of(target: Target, instruction: &Instruction) -> Self {
        let footprint = instruction.footprint(target);
        let read = footprint.reads.into_iter().map(GrfRange::mask).fold(0, |all, one| all | one);
        Self {
            general: InFlight { read, written: footprint.writes.mask() },
            reads_address: footprint.arch_reads.intersects(ArchSet::ADDRESS),
            writes_address: footprint.arch_writes.intersects(ArchSet::ADDRESS),
            thread_state: (footprint.arch_reads | footprint.arch_writes).intersects(ArchSet::THREAD_STATE),
        }
    }

    /// The first hazard between these uses and what is in flight.
    fn hazard(&self, (busy, address_busy): (InFlight, bool)) -> Option<Rule> {
        let first = |registers: u128| (registers != 0).then(|| Register::Grf(registers.trailing_zeros() as u8));
        let InFlight { read, written } = self.general;
        (first(read & busy.written).or((self.reads_address && address_busy).then_some(Register::Address)))
            .map(Rule::ReadAfterWrite)
            .or(first(written & busy.written).map(Rule::WriteAfterWrite))
            .or(first(written & busy.read).map(Rule::WriteAfterRead))
    }
}

/// Where a branch can send the thread, besides onwards: it goes on even with no lane running,
/// if its fused partner has some.
fn jumps(instruction: &Instruction) -> impl Iterator<Item = usize> {
    let targets = instruction.targets();
    let past_everything = targets.and_then(|targets| match instruction.opcode {
        Opcode::Break => Some(targets.uip.saturating_add(1)),
        Opcode::Continue | Opcode::Halt => Some(targets.uip),
        _ => None,
    });
    targets.map(|targets| targets.jip).into_iter().chain(past_everything).map(|index| index as usize)
}

/// Reports hazards, and returns what is in flight at each instruction.
pub fn check(target: Target, kernel: &[Instruction], violations: &mut Vec<Violation>) -> Vec<InFlight> {
    let uses: Vec<_> = kernel.iter().map(|instruction| Uses::of(target, instruction)).collect();
    annotations(target, kernel, &uses, violations);
    let mut arriving: Vec<Option<Box<State>>> = vec![None; kernel.len()];
    let (mut in_flight, mut hazards) = (Vec::new(), Vec::new());
    let mut settled = false;
    while !settled {
        settled = true;
        in_flight.clear();
        hazards.clear();
        let mut state = State::default();
        for (index, (instruction, uses)) in kernel.iter().zip(&uses).enumerate() {
            if let Some(jumped) = &arriving[index] {
                state.absorb(jumped);
            }
            let in_order = !instruction.is_out_of_order(target);
            state.wait(instruction, instruction.no_mask || !target.hardware().fused_eus);
            let busy = state.in_flight(in_order);
            in_flight.push(busy.0);
            if let Some(rule) = uses.hazard(busy) {
                hazards.push(Violation { index, rule: explain(rule, &state, instruction, uses, in_order) });
            }
            state.issue(target, instruction, uses);
            for to in jumps(instruction).filter(|&to| to < kernel.len()) {
                settled &= !(arriving[to].get_or_insert_default().absorb(&state) && to <= index);
            }
            if instruction.ends_thread() {
                state = State::default();
            }
        }
    }
    violations.append(&mut hazards);
    in_flight
}

/// Tells a wait that is missing from one that only lacks NoMask.
fn explain(rule: Rule, state: &State, instruction: &Instruction, uses: &Uses, in_order: bool) -> Rule {
    let mut state = state.clone();
    state.wait(instruction, true);
    match (rule, uses.hazard(state.in_flight(in_order))) {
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
        let near_state = uses[index.saturating_sub(1)..=index].iter().any(|uses| uses.thread_state);
        let drains = instruction.swsb.distance.is_some_and(|distance| distance.count == 1);
        report.require(drains || !near_state, Rule::ThreadStateDistance);
    }
}
