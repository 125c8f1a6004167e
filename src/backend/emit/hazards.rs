//! Which registers earlier instructions may still be reading or writing.
//!
//! An instruction with no lane on may be dropped, and its wait with it. So a masked wait settles a use only for the
//! lanes that it is sure to run for, and never settles one by a NoMask instruction.

use smallvec::SmallVec;

use crate::isa::{ArchSet, Distance, Instruction, Pipe, Target, TokenUse, set_bits};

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
    /// That of an instruction that is never dropped.
    pub const ALWAYS: Self = Self { quads: u8::MAX, implied_by: u8::MAX, unmasked: true };

    /// `is_converged` says that the lanes which are on are the lowest.
    pub fn of(instruction: &Instruction, is_converged: bool) -> Self {
        let from_first = u8::MAX << (instruction.channel_offset / 4);
        let quads = from_first & !from_first.unbounded_shl(instruction.exec_size.div_ceil(4).into());
        match instruction.no_mask {
            true => Self::ALWAYS,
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
    /// Flags and accumulators, which only the instruction's own pipe keeps in order.
    special: ArchSet,
    /// The quads for which it may have run.
    quads: u8,
    /// The quads for which it has been waited for.
    settled: u8,
    unmasked: bool,
}

impl Use {
    fn new(registers: u128, special: ArchSet, by: Presence) -> Self {
        let all = Self { registers, special, quads: by.quads, settled: 0, unmasked: by.unmasked };
        if all.is_empty() { Self::default() } else { all }
    }

    fn is_empty(&self) -> bool {
        self.registers == 0 && self.special == ArchSet::EMPTY
    }

    fn blocks(&self, registers: u128, special: ArchSet, user: Presence) -> bool {
        (self.registers & registers != 0 || self.special.intersects(special)) && user.quads & !self.settled != 0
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
        if !other.is_empty() {
            self.settled = if self.is_empty() { other.settled } else { self.settled & other.settled };
            self.registers |= other.registers;
            self.special |= other.special;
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
        self.reads.is_empty() && self.writes.is_empty()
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
    /// The flags and accumulators, if there are several pipes.
    pub special_reads: ArchSet,
    pub special_writes: ArchSet,
    /// The pipe whose reads its writes cannot overtake.
    pub pipe: Option<Pipe>,
}

/// What an instruction must wait for. Tokens are sets, with a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub distance: Option<Distance>,
    /// A distance that only a NoMask instruction can wait for, if this is not one.
    pub unmasked_distance: Option<Distance>,
    pub destinations: u32,
    pub sources: u32,
    /// Those among the tokens that only a NoMask instruction can wait for, if this is not one.
    pub unmasked_tokens: u32,
}

/// Makes a wait cover another too.
pub fn widen(wait: &mut Option<Distance>, other: Distance) {
    let Distance { pipe, count } = wait.unwrap_or(other);
    *wait = Some(Distance { pipe: if pipe == other.pipe { pipe } else { Pipe::All }, count: count.min(other.count) });
}

/// A ring of the latest instructions in one pipe.
#[derive(Clone)]
struct Ring {
    pipe: Pipe,
    /// How many instructions may be in flight.
    depth: usize,
    uses: [Uses; 16],
    issued: usize,
    /// How many of the latest may be unsettled.
    unsettled: usize,
}

impl Ring {
    fn at_distance(&self, distance: usize) -> usize {
        self.issued.wrapping_sub(distance) % self.uses.len()
    }

    fn absorb(&mut self, distance: usize, theirs: &Uses) {
        let place = self.at_distance(distance);
        if distance > self.unsettled {
            self.uses[place] = *theirs
        } else {
            self.uses[place].absorb(theirs)
        }
        self.unsettled = self.unsettled.max(distance);
    }

    fn settle(&mut self, distance: u8, waiter: Presence) {
        for distance in usize::from(distance)..=self.unsettled {
            let uses = &mut self.uses[self.at_distance(distance)];
            uses.reads.settle(waiter);
            uses.writes.settle(waiter);
        }
        while self.unsettled > 0 && self.uses[self.at_distance(self.unsettled)].is_empty() {
            self.unsettled -= 1;
        }
    }
}

/// Everything that may be in flight. The default stands for a path that is never taken.
#[derive(Clone, Default)]
pub struct InFlight {
    rings: SmallVec<Ring, 1>,
    tokens: [Uses; TOKENS],
    /// The tokens that stand for any use.
    pub busy: u32,
}

impl InFlight {
    pub fn new(target: Target, has_doubles: bool) -> Self {
        let hardware = target.hardware();
        let is_split = hardware.has_split_pipes();
        let pipes = [
            (Pipe::Implied, !is_split),
            (Pipe::Float, is_split),
            (Pipe::Int, is_split),
            (Pipe::Long, has_doubles),
            (Pipe::Math, !hardware.math_uses_token),
        ];
        let rings = pipes.into_iter().filter(|&(_, is_used)| is_used).map(|(pipe, _)| {
            let depth = hardware.pipe_depths[pipe.index()].into();
            Ring { pipe, depth, uses: Default::default(), issued: 0, unsettled: 0 }
        });
        Self { rings: rings.collect(), ..Self::default() }
    }

    /// Adds what is in flight along another path.
    pub fn absorb(&mut self, other: &Self) {
        if self.rings.is_empty() {
            return self.clone_from(other);
        }
        for (ours, theirs) in self.rings.iter_mut().zip(&other.rings) {
            (1..=theirs.unsettled)
                .for_each(|distance| ours.absorb(distance, &theirs.uses[theirs.at_distance(distance)]));
        }
        set_bits(other.busy).for_each(|token| self.tokens[token].absorb(&other.tokens[token]));
        self.busy |= other.busy;
    }

    pub fn waits(&self, touch: &Touch, user: Presence) -> Waits {
        let (mut waits, touched) = (Waits::default(), touch.reads | touch.writes);
        for ring in &self.rings {
            let is_own = touch.pipe == Some(ring.pipe);
            let special = if is_own { ArchSet::EMPTY } else { touch.special_reads | touch.special_writes };
            for count in 1..=ring.unsettled {
                let Uses { reads, writes } = &ring.uses[ring.at_distance(count)];
                let (is_written, distance) =
                    (writes.blocks(touched, special, user), Distance { pipe: ring.pipe, count: count as u8 });
                if is_written && writes.unmasked && !user.unmasked {
                    widen(&mut waits.unmasked_distance, distance);
                } else if is_written || (!is_own && reads.blocks(touch.writes, touch.special_writes, user)) {
                    widen(&mut waits.distance, distance);
                }
            }
        }
        for token in set_bits(self.busy) {
            let Uses { reads, writes } = &self.tokens[token];
            let is_written = writes.blocks(touched, ArchSet::EMPTY, user);
            let is_read = reads.blocks(touch.writes, ArchSet::EMPTY, user);
            let is_unmasked = (is_written && writes.unmasked) || (is_read && reads.unmasked);
            waits.destinations |= u32::from(is_written) << token;
            waits.sources |= u32::from(is_read && !is_written) << token;
            waits.unmasked_tokens |= u32::from(is_unmasked && !user.unmasked) << token;
        }
        waits
    }

    pub fn wait_for_distance(&mut self, Distance { pipe, count }: Distance, waiter: Presence) {
        let awaited = self.rings.iter_mut().filter(|ring| pipe == ring.pipe || pipe == Pipe::All);
        awaited.for_each(|ring| ring.settle(count, waiter));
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
        let Some(ring) = self.rings.iter_mut().find(|ring| Some(ring.pipe) == touch.pipe) else { return };
        // A pipe reads in order, so any later wait that runs shows that these reads are done.
        let reads = Use::new(touch.reads, touch.special_reads, Presence { unmasked: false, ..by });
        ring.uses[ring.at_distance(0)] = Uses { reads, writes: Use::new(touch.writes, touch.special_writes, by) };
        (ring.issued, ring.unsettled) = (ring.issued.wrapping_add(1), ring.depth.min(ring.unsettled + 1));
    }

    /// Notes that a branch which is not counted may have just read these flags, in the integer pipe if there is one.
    pub fn note_flag_reads(&mut self, flags: ArchSet) {
        let reads = Use::new(0, flags, Presence { unmasked: false, ..Presence::ALWAYS });
        let branches = self.rings.iter_mut().filter(|ring| ring.pipe == Pipe::Int);
        branches.for_each(|ring| ring.absorb(1, &Uses { reads, writes: Use::default() }));
    }

    pub fn issue_with_token(&mut self, token: usize, touch: &Touch, by: Presence) {
        let [reads, writes] = [touch.reads, touch.writes].map(|registers| Use::new(registers, ArchSet::EMPTY, by));
        self.tokens[token].absorb(&Uses { reads, writes });
        self.busy |= 1 << token;
    }
}
