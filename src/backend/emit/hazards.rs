//! Which registers earlier instructions may still be reading or writing.
//!
//! An instruction with no lane on may be dropped, and its wait with it. So a masked wait settles a use only for the
//! lanes that it is sure to run for, and never settles one by a NoMask instruction.

use crate::isa::{Instruction, TokenUse, set_bits};

/// How many in-order instructions may be in flight.
const DEPTH: usize = 10;
pub const TOKENS: usize = 16;

/// When an instruction runs, with a bit for each quad of lanes.
#[derive(Clone, Copy, Default)]
pub struct Presence {
    /// It runs only if one of these has a lane on.
    quads: u8,
    /// It runs if any of these has.
    implied_by: u8,
    pub unmasked: bool,
}

impl Presence {
    /// `is_converged` says that the lanes which are on are the lowest.
    pub fn of(instruction: &Instruction, is_converged: bool) -> Self {
        let from_first = u8::MAX << (instruction.channel_offset / 4);
        let quads = from_first & !from_first.unbounded_shl(instruction.exec_size.div_ceil(4).into());
        match instruction.no_mask {
            true => Self { quads: u8::MAX, implied_by: u8::MAX, unmasked: true },
            false => Self { quads, implied_by: if is_converged { from_first } else { quads }, unmasked: false },
        }
    }

    /// Whether this runs whenever `other` does.
    pub fn accompanies(self, other: Self) -> bool {
        self.unmasked || (!other.unmasked && other.quads & !self.implied_by == 0)
    }
}

/// Registers that one instruction may still be using, a bit for each.
#[derive(Clone, Copy, Default)]
struct Use {
    registers: u128,
    /// The quads for which it may have run.
    quads: u8,
    /// The quads for which it has been waited for.
    settled: u8,
    unmasked: bool,
}

impl Use {
    fn new(registers: u128, by: Presence) -> Self {
        if registers == 0 {
            Self::default()
        } else {
            Self { registers, quads: by.quads, settled: 0, unmasked: by.unmasked }
        }
    }

    fn blocks(&self, registers: u128, user: Presence) -> bool {
        self.registers & registers != 0 && user.quads & !self.settled != 0
    }

    fn settle(&mut self, waiter: Presence) {
        if waiter.unmasked || !self.unmasked {
            self.settled |= waiter.implied_by;
            if self.quads & !self.settled == 0 {
                *self = Self::default();
            }
        }
    }

    fn absorb(&mut self, other: &Self) {
        if other.registers != 0 {
            self.settled = if self.registers == 0 { other.settled } else { self.settled & other.settled };
            self.registers |= other.registers;
            self.quads |= other.quads;
            self.unmasked |= other.unmasked;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    reads: Use,
    writes: Use,
}

impl Uses {
    fn is_empty(&self) -> bool {
        self.reads.registers | self.writes.registers == 0
    }

    fn absorb(&mut self, other: &Self) {
        self.reads.absorb(&other.reads);
        self.writes.absorb(&other.writes);
    }
}

/// The registers that an instruction is about to use.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub reads: u128,
    pub writes: u128,
    /// Whether its writes can overtake the reads of the in-order pipe.
    pub is_out_of_order: bool,
}

/// What an instruction must wait for. Tokens are sets, with a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub distance: Option<u8>,
    /// A distance that only a NoMask instruction can wait for, if this is not one.
    pub unmasked_distance: Option<u8>,
    pub destinations: u32,
    pub sources: u32,
    /// Those among the tokens that only a NoMask instruction can wait for, if this is not one.
    pub unmasked_tokens: u32,
}

/// Everything that may be in flight.
#[derive(Clone, Default)]
pub struct InFlight {
    /// A ring of the latest in-order instructions.
    pipe: [Uses; 16],
    issued: usize,
    /// How many of the latest may be unsettled.
    unsettled: usize,
    tokens: [Uses; TOKENS],
    /// The tokens that stand for any use.
    pub busy: u32,
}

impl InFlight {
    fn at_distance(&self, distance: usize) -> usize {
        self.issued.wrapping_sub(distance) % self.pipe.len()
    }

    /// Adds what is in flight along another path.
    pub fn absorb(&mut self, other: &Self) {
        for distance in 1..=other.unsettled {
            let (place, theirs) = (self.at_distance(distance), &other.pipe[other.at_distance(distance)]);
            if distance > self.unsettled { self.pipe[place] = *theirs } else { self.pipe[place].absorb(theirs) }
        }
        self.unsettled = self.unsettled.max(other.unsettled);
        set_bits(other.busy).for_each(|token| self.tokens[token].absorb(&other.tokens[token]));
        self.busy |= other.busy;
    }

    pub fn waits(&self, touch: &Touch, user: Presence) -> Waits {
        let (mut waits, touched) = (Waits::default(), touch.reads | touch.writes);
        for distance in (1..=self.unsettled).rev() {
            let Uses { reads, writes } = &self.pipe[self.at_distance(distance)];
            let is_written = writes.blocks(touched, user);
            if is_written && writes.unmasked && !user.unmasked {
                waits.unmasked_distance = Some(distance as u8);
            } else if is_written || (touch.is_out_of_order && reads.blocks(touch.writes, user)) {
                waits.distance = Some(distance as u8);
            }
        }
        for token in set_bits(self.busy) {
            let Uses { reads, writes } = &self.tokens[token];
            let (is_written, is_read) = (writes.blocks(touched, user), reads.blocks(touch.writes, user));
            let is_unmasked = (is_written && writes.unmasked) || (is_read && reads.unmasked);
            waits.destinations |= u32::from(is_written) << token;
            waits.sources |= u32::from(is_read && !is_written) << token;
            waits.unmasked_tokens |= u32::from(is_unmasked && !user.unmasked) << token;
        }
        waits
    }

    pub fn wait_for_distance(&mut self, distance: u8, waiter: Presence) {
        for distance in usize::from(distance)..=self.unsettled {
            let uses = &mut self.pipe[self.at_distance(distance)];
            uses.reads.settle(waiter);
            uses.writes.settle(waiter);
        }
        while self.unsettled > 0 && self.pipe[self.at_distance(self.unsettled)].is_empty() {
            self.unsettled -= 1;
        }
    }

    pub fn wait_for_token(&mut self, token: usize, usage: TokenUse, waiter: Presence) {
        let uses = &mut self.tokens[token];
        uses.reads.settle(waiter);
        if usage != TokenUse::Source {
            uses.writes.settle(waiter);
        }
        self.busy &= !(u32::from(uses.is_empty()) << token);
    }

    pub fn issue_in_order(&mut self, touch: &Touch, by: Presence) {
        // The pipe reads in order, so any later instruction that runs shows that these reads are done.
        let reads = Use::new(touch.reads, Presence { unmasked: false, ..by });
        self.pipe[self.at_distance(0)] = Uses { reads, writes: Use::new(touch.writes, by) };
        (self.issued, self.unsettled) = (self.issued.wrapping_add(1), DEPTH.min(self.unsettled + 1));
    }

    pub fn issue_with_token(&mut self, token: usize, touch: &Touch, by: Presence) {
        self.tokens[token].absorb(&Uses { reads: Use::new(touch.reads, by), writes: Use::new(touch.writes, by) });
        self.busy |= 1 << token;
    }
}
