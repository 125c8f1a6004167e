//! Takes single waits out of Mesa's kernels, to see that the rule checker misses them.

use glisa::Target;
use glisa::isa::{self, Footprint, Instruction, Listing, Pipe, TokenUse};

use crate::{kernels, peers};

const TRIES: usize = 1000;

/// Takes an instruction's distance or its token wait away, if it has one.
fn remove_wait(instruction: &mut Instruction, distance: bool) -> bool {
    let swsb = &mut instruction.swsb;
    if distance {
        swsb.distance.take().is_some()
    } else {
        swsb.token.take_if(|token| token.usage != TokenUse::Set).is_some()
    }
}

/// Whether `user` touches a register that `producer` is left to finish with, in straight-line code.
///
/// This is a second opinion on what is needed. It walks back from one instruction, where the
/// checker carries a state forward.
fn is_exposed(target: Target, kernel: &[Instruction], user: usize) -> bool {
    let reads = |footprint: &Footprint| footprint.reads.iter().fold(0, |all, range| all | range.mask());
    let own = kernel[user].footprint(target);
    let (mut sources_done, mut results_done) = (0, 0);
    // For each pipe: the instructions passed so far, and how far back a wait among them reaches.
    let (mut distances, mut covered) = ([0u8; Pipe::CAPACITY], [u8::MAX; Pipe::CAPACITY]);
    for index in (0..user).rev() {
        let (producer, later) = (&kernel[index], &kernel[index + 1]);
        if producer.opcode.is_branch() {
            return false;
        }
        sources_done |= later.token_waits().sources;
        results_done |= later.token_waits().destinations;
        let (pipes, count) = later.awaited_pipes(target);
        pipes.for_each(|pipe| covered[pipe] = covered[pipe].min(count.saturating_add(distances[pipe])));
        let theirs = producer.footprint(target);
        let needs_result = theirs.writes.mask() & (reads(&own) | own.writes.mask()) != 0;
        let needs_sources = reads(&theirs) & own.writes.mask() != 0;
        let exposed = if let Some(token) = producer.token_set() {
            (needs_result && results_done >> token & 1 == 0) || (needs_sources && sources_done >> token & 1 == 0)
        } else if let Some(pipe) = producer.pipe(target) {
            let distance = &mut distances[pipe.index()];
            *distance = distance.saturating_add(1);
            let in_flight =
                *distance < covered[pipe.index()] && *distance <= target.hardware().pipe_depths[pipe.index()];
            let overtakes = needs_sources && kernel[user].pipe(target) != Some(pipe);
            in_flight && (theirs.writes.mask() & reads(&own) != 0 || overtakes)
        } else {
            false
        };
        if exposed {
            return true;
        }
    }
    false
}

#[test]
#[ignore = "needs the peers"]
fn a_needed_wait_is_missed() {
    for target in peers::targets() {
        let paths = peers::corpus_kernels(target);
        let mut random = fastrand::Rng::with_seed(3);
        let (mut needed, mut removed, mut rejected, mut unnoticed) = (0, 0, 0, Vec::new());
        while needed < TRIES {
            let path = random.choice(&paths).expect("there are kernels");
            let mut kernel = kernels::load(target, path).unwrap();
            let index = random.usize(..kernel.len());
            let user = (index..kernel.len())
                .find(|&user| !matches!(kernel[user].opcode, isa::Opcode::Sync(_)))
                .unwrap_or(index);
            if is_exposed(target, &kernel, user) || !remove_wait(&mut kernel[index], random.bool()) {
                continue;
            }
            let is_rejected = !isa::validate(target, &kernel).is_empty();
            (removed, rejected) = (removed + 1, rejected + usize::from(is_rejected));
            if is_exposed(target, &kernel, user) {
                needed += 1;
                if !is_rejected {
                    unnoticed.push(format!("{}: {}", path.display(), Listing::new(target, &kernel).quote(index)));
                }
            }
        }
        println!("{target}: {rejected} of {removed} removals are rejected, needed or not");
        peers::expect_none(target, &unnoticed, TRIES);
    }
}
