//! The phases of compilation, in order.

use bumpalo::Bump;

pub(crate) use crate::front::Goal;
use crate::{Compilation, Options, Unit, front};

/// Memory that one thread reuses from program to program.
#[derive(Default)]
pub(crate) struct Scratch {
    trees: Bump,
}

/// Takes `units` as far as `goal`.
pub(crate) fn run(scratch: &mut Scratch, units: &[Unit], options: &Options, goal: Goal) -> Compilation {
    front::run(&mut scratch.trees, units, options, goal).0
}
