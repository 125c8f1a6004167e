//! The cost model for unrolling loops, and for flattening what parts the pixels around a gradient.
//!
//! It only decides. Lowering makes the copies, by walking a body again, when it knows the values on entry.

use super::loops::{Entry, Indexing, LoopFacts};
use super::{Contents, Effects, Loop, LoopHint};
use crate::source::FrontOptions;

/// What all the copies of a loop's body may come to.
#[derive(Clone, Copy)]
struct Budget {
    trips: u32,
    size: u32,
    /// Each message holds registers while it is in flight, and the scheduler starts them early.
    messages: u32,
}

const USUAL: Budget = Budget { trips: 32, size: 1024, messages: 64 };
/// With constant indices, uniforms are pushed and constants fold.
const INDEXING_READ_ONLY: Budget = Budget { trips: 64, size: 2048, messages: 128 };
/// Constant indices save a select for each element, or an array in memory.
const INDEXING_VARIABLE: Budget = Budget { trips: 64, size: 8192, messages: 512 };
/// `[[unroll]]`.
const ASKED: Budget = Budget { trips: 4096, size: 1 << 16, messages: 4096 };
/// Every pixel pays for all trips of a flat loop.
const FLAT_LOOP: Budget = Budget { trips: 16, size: 512, messages: 16 };
const FLAT_BRANCH: Budget = Budget { trips: 1, size: 32, messages: 2 };
/// A partial unrolling, whose purpose is to have several messages in flight.
const PARTIAL: Budget = Budget { trips: 4, size: 48, messages: 4 };
/// The longest loop that is counted for a partial unrolling.
const MOST_COUNTED_TRIPS: u32 = 256;
/// How much more a whole nest may come to than one loop.
const NEST_ALLOWANCE: u32 = 4;

impl Budget {
    /// How many copies of some code it pays for.
    fn copies(self, effects: &Effects<'_>) -> u32 {
        self.trips
            .min(self.size / effects.size.max(1))
            .min(self.messages.checked_div(effects.messages).unwrap_or(u32::MAX))
    }
}

/// What becomes of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    None,
    /// It stays a loop, with this many copies of its body. Only the first keeps the test that it starts with.
    Partial(u32),
    /// There is a copy for each of this many trips.
    Full(u32),
    /// As `Full`, and every pixel runs every copy, so that gradients are well defined.
    Flat(u32),
}

/// Where a loop stands.
pub struct Site<'a, 's> {
    pub options: &'s FrontOptions,
    pub entry: Entry<'a, 's>,
    /// How many copies of it the unrolling of outer loops makes.
    pub copies: u32,
    /// Whether neighbouring pixels can make different numbers of trips. It is asked only if it matters.
    pub is_discontinuous: &'s dyn Fn() -> bool,
}

impl<'a> Loop<'a> {
    pub fn unrolling(&self, facts: &LoopFacts<'a>, site: &Site<'a, '_>) -> Unrolling {
        let (effects, most) = (&facts.effects, site.options.max_unroll.unwrap_or(u32::MAX));
        if !site.options.optimize || self.hint == LoopHint::DontUnroll {
            return Unrolling::None;
        }
        let in_nest = self.budget(facts).size * NEST_ALLOWANCE / effects.size.max(1).saturating_mul(site.copies);
        let affordable = self.affordable_trips(facts).min(in_nest).min(most);
        // A float counter might round otherwise at run time, and miss the trip on which it was counted to stop.
        let has_lone_test = facts.jumps == 1
            && self.condition().is_some()
            && facts.inductions.iter().all(|induction| induction.variable.ty.contains(Contents::INTEGER));
        let may_be_partial = has_lone_test
            && site.copies == 1
            && effects.messages > 0
            && !effects.has_loop
            && PARTIAL.copies(effects).min(most) > 1;
        let limit = if may_be_partial { MOST_COUNTED_TRIPS.max(affordable) } else { affordable };
        let Some(count) = facts.trip_count(limit, site.entry) else { return Unrolling::None };
        if count.trips > affordable {
            let divides = |copies: &u32| count.trips % copies == 0 && facts.terminators[count.limiter].is_first();
            return (2..=PARTIAL.copies(effects).min(most)).rfind(divides).map_or(Unrolling::None, Unrolling::Partial);
        }
        let may_be_flat =
            effects.has_only_gradients() && facts.returns == 0 && count.trips <= FLAT_LOOP.copies(effects);
        if may_be_flat && facts.jumps > 1 && (site.is_discontinuous)() {
            Unrolling::Flat(count.trips)
        } else {
            Unrolling::Full(count.trips)
        }
    }

    /// The most trips that are worth unrolling fully.
    pub(super) fn affordable_trips(&self, facts: &LoopFacts<'a>) -> u32 {
        if self.hint == LoopHint::DontUnroll { 0 } else { self.budget(facts).copies(&facts.effects).max(1) }
    }

    fn budget(&self, facts: &LoopFacts<'a>) -> Budget {
        match facts.indexing {
            _ if self.hint == LoopHint::Unroll => ASKED,
            Indexing::Free => USUAL,
            Indexing::ReadOnly => INDEXING_READ_ONLY,
            Indexing::Variable => INDEXING_VARIABLE,
        }
    }
}

impl Effects<'_> {
    /// Whether the code takes a gradient, and can otherwise run needlessly with no harm.
    fn has_only_gradients(&self) -> bool {
        self.gradient.is_some() && !self.acts && !self.has_loop
    }

    /// Whether the arms of a varying branch should both run, for the sake of a gradient in them.
    pub fn is_worth_flattening(&self) -> bool {
        self.has_only_gradients() && FLAT_BRANCH.copies(self) > 0
    }
}
