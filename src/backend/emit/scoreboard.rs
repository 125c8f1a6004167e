//! Annotates instructions with their waits as they are appended.
//!
//! An instruction has room for one distance and one token. A wait that does not fit goes on an instruction just
//! before it that has room, and only failing that on a `sync`. An out-of-order instruction takes the token of one
//! that it must wait for anyway, since taking a token waits for its last holder.

use super::hazards::{InFlight, Presence, TOKENS, Touch, Waits, widen};
use crate::isa::{
    ArchSet, Distance, Instruction, Opcode, Pipe, Swsb, SyncFunction, Target, Token, TokenUse, Workarounds, set_bits,
};

/// How many instructions back a wait may be moved.
const REACH: usize = 6;

/// A kernel in the making.
pub struct Scoreboard {
    target: Target,
    pub output: Vec<Instruction>,
    pub in_flight: InFlight,
    /// Whether the lanes that are on are the lowest of the thread, and include the first.
    pub is_converged: bool,
    /// The first instruction that is on every path to the next.
    block_start: usize,
    /// The instruction that last took each token.
    holders: [usize; TOKENS],
    /// The tokens whose holders complete soon after they have read their sources.
    quick: u32,
    next_token: u32,
}

impl Scoreboard {
    pub fn new(target: Target, capacity: usize, has_doubles: bool) -> Self {
        let (output, in_flight) = (Vec::with_capacity(capacity), InFlight::new(target, has_doubles));
        Self {
            target,
            output,
            in_flight,
            is_converged: false,
            block_start: 0,
            holders: [0; TOKENS],
            quick: 0,
            next_token: 0,
        }
    }

    /// Notes that the next instruction may be reached by a jump.
    pub fn start_block(&mut self) {
        self.block_start = self.output.len();
    }

    /// Appends an instruction that also reads the `hidden` registers, and gives its index. If it `drains`, it waits
    /// for everything.
    pub fn issue(&mut self, instruction: Instruction, hidden: u128, drains: bool) -> usize {
        let (mut instruction, hardware) = (instruction.regions_for(self.target), self.target.hardware());
        let footprint = instruction.footprint(self.target);
        let special =
            |set: ArchSet| if hardware.has_split_pipes() { set.without(ArchSet::ADDRESS) } else { ArchSet::EMPTY };
        let own = Touch {
            reads: footprint.reads.iter().fold(hidden, |reads, range| reads | range.mask()),
            writes: footprint.writes.mask(),
            special_reads: special(footprint.arch_reads),
            special_writes: special(footprint.arch_writes),
            pipe: instruction.pipe(self.target),
        };
        let everything =
            Touch { writes: u128::MAX, special_writes: ArchSet::FLAGS | ArchSet::ACCUMULATORS, pipe: None, ..own };
        let presence = self.presence(&instruction);
        let mut waits = self.in_flight.waits(if drains { &everything } else { &own }, presence);
        if instruction.ends_thread() && hardware.workarounds.contains(Workarounds::FUSED_THREADS) {
            let pipe = if hardware.has_split_pipes() { Pipe::All } else { Pipe::Implied };
            waits.distance = Some(Distance { pipe, count: 1 });
        }
        let token = self.own_token(&instruction, &mut waits);
        if waits.unmasked_distance.is_some() || waits.destinations | waits.sources != 0 {
            self.wait_earlier(&mut waits, presence);
        }
        let swsb = self.wait(waits.distance, token, presence);
        instruction.swsb = token.and_then(|token| self.with_token(&instruction, swsb.distance, token)).unwrap_or(swsb);
        match instruction.token_set().map(usize::from) {
            Some(token) => {
                self.in_flight.issue_with_token(token, &own, presence);
                self.holders[token] = self.output.len();
                self.quick = self.quick & !(1 << token) | u32::from(!instruction.opcode.is_send()) << token;
            }
            None if instruction.opcode == Opcode::Halt => self.in_flight.note_flag_reads(own.special_reads),
            None => self.in_flight.issue_in_order(&own, presence),
        }
        self.output.push(instruction);
        self.output.len() - 1
    }

    fn presence(&self, instruction: &Instruction) -> Presence {
        if self.target.hardware().fused_eus { Presence::of(instruction, self.is_converged) } else { Presence::ALWAYS }
    }

    /// An instruction's annotation with this token too, if they fit together.
    fn with_token(&self, instruction: &Instruction, distance: Option<Distance>, token: Token) -> Option<Swsb> {
        let distance = match distance {
            Some(_) if token.usage == TokenUse::Source => return None,
            Some(Distance { pipe, count }) => {
                Some(Distance { pipe: instruction.pipe_beside_token(self.target, pipe)?, count })
            }
            None => None,
        };
        Some(Swsb { distance, token: Some(token) })
    }

    /// Chooses what the instruction itself does with a token, and takes that off `waits`.
    fn own_token(&mut self, instruction: &Instruction, waits: &mut Waits) -> Option<Token> {
        let is_out_of_order = instruction.is_out_of_order(self.target);
        if !is_out_of_order && waits.destinations | waits.sources == 0 {
            return None;
        }
        if let Some(distance) =
            waits.distance.filter(|it| instruction.pipe_beside_token(self.target, it.pipe).is_none())
        {
            is_out_of_order.then_some(())?;
            widen(&mut waits.unmasked_distance, distance);
            waits.distance = None;
        }
        let latest = |tokens: u32| set_bits(tokens & !waits.unmasked_tokens).max_by_key(|&token| self.holders[token]);
        let completes = waits.destinations | (waits.sources & self.quick);
        let (token, usage) = if is_out_of_order {
            // Intel's assembler wants a token beside the distance of a last message on Xe2.
            let needs_token = !instruction.ends_thread() || !self.target.hardware().math_uses_token;
            (latest(completes).or_else(|| needs_token.then(|| self.free_token()))?, TokenUse::Set)
        } else if waits.distance.is_some() || waits.destinations & !waits.unmasked_tokens != 0 {
            (latest(completes)?, TokenUse::Destination)
        } else {
            (latest(waits.sources)?, TokenUse::Source)
        };
        let settled = 1 << token & !waits.unmasked_tokens;
        (waits.destinations, waits.sources) = (waits.destinations & !settled, waits.sources & !settled);
        Some(Token { id: token as u8, usage })
    }

    /// The tokens go round, passing over those in use unless all are.
    fn free_token(&mut self) -> usize {
        let free = (!self.in_flight.busy as u16).rotate_right(self.next_token);
        let token = (self.next_token + free.trailing_zeros()) % TOKENS as u32;
        self.next_token = (token + 1) % TOKENS as u32;
        token as usize
    }

    /// Places the waits for which the instruction has no room.
    fn wait_earlier(&mut self, waits: &mut Waits, user: Presence) {
        waits.unmasked_distance = waits.unmasked_distance.filter(|&distance| !self.lift_distance(distance));
        for (tokens, usage) in
            [(&mut waits.destinations, TokenUse::Destination), (&mut waits.sources, TokenUse::Source)]
        {
            for token in set_bits(*tokens) {
                let needs_no_mask = waits.unmasked_tokens >> token & 1 != 0;
                *tokens &= !(u32::from(self.lift_token(token, usage, user, needs_no_mask)) << token);
            }
        }
        let Waits { mut unmasked_distance, mut destinations, mut sources, .. } = *waits;
        if destinations != 0 || unmasked_distance.is_some() {
            (destinations, sources) = (destinations | (sources & self.quick), sources & !self.quick);
        }
        let lists = [
            (destinations, SyncFunction::AllWr, TokenUse::Destination),
            (sources, SyncFunction::AllRd, TokenUse::Source),
        ];
        for (tokens, function, usage) in lists.into_iter().filter(|&(tokens, ..)| tokens != 0) {
            let distance = unmasked_distance.take();
            if tokens.count_ones() == 1
                && (distance.is_none() || (usage == TokenUse::Destination && !self.target.hardware().has_split_pipes()))
            {
                self.sync_nop(distance, Some(Token { id: tokens.trailing_zeros() as u8, usage }));
            } else {
                self.sync(Instruction::sync_tokens(function, tokens), distance, tokens, usage);
            }
        }
        if unmasked_distance.is_some() {
            self.sync_nop(unmasked_distance, None);
        }
    }

    /// The latest instructions that could take a wait. One that moved above a message would delay it.
    fn carriers(&self) -> impl Iterator<Item = usize> {
        let latest = (self.block_start..self.output.len()).rev().take(REACH);
        latest.take_while(|&index| !self.output[index].opcode.is_send())
    }

    fn lift_token(&mut self, token: usize, usage: TokenUse, user: Presence, needs_no_mask: bool) -> bool {
        let usage_on = |carrier: &Instruction| match carrier.swsb.distance {
            None => Some(usage),
            Some(_) => {
                (usage == TokenUse::Destination || self.quick >> token & 1 != 0).then_some(TokenUse::Destination)
            }
        };
        let found = self.carriers().take_while(|&index| index > self.holders[token]).find_map(|index| {
            let carrier = &self.output[index];
            let presence = self.presence(carrier);
            let suits =
                carrier.swsb.token.is_none() && presence.accompanies(user) && (presence.unmasked || !needs_no_mask);
            let usage = usage_on(carrier).filter(|_| suits)?;
            Some((
                index,
                presence,
                usage,
                self.with_token(carrier, carrier.swsb.distance, Token { id: token as u8, usage })?,
            ))
        });
        let Some((index, presence, usage, swsb)) = found else { return false };
        self.output[index].swsb = swsb;
        self.in_flight.wait_for_token(token, usage, presence);
        true
    }

    fn lift_distance(&mut self, distance: Distance) -> bool {
        let pipe = distance.pipe;
        let counted = self.carriers().filter(|&index| self.output[index].pipe(self.target) == Some(pipe));
        let found = (1..distance.count).zip(counted).find(|&(_, index)| {
            let Instruction { no_mask, swsb, .. } = self.output[index];
            let has_room = swsb.token.is_none_or(|token| token.usage == TokenUse::Destination && pipe == Pipe::Implied);
            no_mask && has_room && swsb.distance.is_none_or(|own| own.pipe == pipe)
        });
        let Some((back, index)) = found else { return false };
        let count = self.target.hardware().max_distance.min(distance.count - back);
        widen(&mut self.output[index].swsb.distance, Distance { pipe, count });
        self.in_flight.wait_for_distance(distance, Presence::ALWAYS);
        true
    }

    fn sync_nop(&mut self, distance: Option<Distance>, token: Option<Token>) {
        let sync = Instruction::bare(Opcode::Sync(SyncFunction::Nop), 1).unmasked();
        let swsb = self.wait(distance, token, Presence::ALWAYS);
        self.output.push(sync.with_swsb(swsb));
    }

    fn sync(&mut self, sync: Instruction, distance: Option<Distance>, tokens: u32, usage: TokenUse) {
        let presence = Presence::ALWAYS;
        set_bits(tokens).for_each(|token| self.in_flight.wait_for_token(token, usage, presence));
        let swsb = self.wait(distance, None, presence);
        self.output.push(sync.with_swsb(swsb));
    }

    /// Records an annotation's effect, and gives the annotation.
    fn wait(&mut self, distance: Option<Distance>, token: Option<Token>, waiter: Presence) -> Swsb {
        let limit = self.target.hardware().max_distance;
        let distance = distance.map(|distance| Distance { count: distance.count.min(limit), ..distance });
        distance.into_iter().for_each(|distance| self.in_flight.wait_for_distance(distance, waiter));
        token.into_iter().for_each(|token| self.in_flight.wait_for_token(token.id.into(), token.usage, waiter));
        Swsb { distance, token }
    }
}
