//! Software scoreboard annotations, which stand in for hazard detection in the hardware.

use std::ops::Range;

use super::{Instruction, Opcode, SyncFunction, Target};

/// An in-order pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pipe {
    /// The pipe that the instruction's own sources imply; on a target with one pipe, that one.
    Implied,
    /// Results that are 16- or 32-bit floats.
    Float,
    /// Integer results, and branches.
    Int,
    /// Results that are 64-bit floats.
    Long,
    /// `math`, where that runs in order.
    Math,
    /// In a distance: each pipe, counted by itself.
    All,
}

impl Pipe {
    /// The most in-order pipes that a target has.
    pub const CAPACITY: usize = 4;

    /// The place among [`Hardware::pipe_depths`](super::Hardware::pipe_depths) of a pipe that instructions run in.
    pub const fn index(self) -> usize {
        match self {
            Self::Implied | Self::Float | Self::All => 0,
            Self::Int => 1,
            Self::Long => 2,
            Self::Math => 3,
        }
    }
}

/// A wait for an earlier in-order instruction, and so for all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distance {
    /// The pipe in which instructions are counted.
    pub pipe: Pipe,
    /// 1 for the pipe's latest instruction, 2 for the one before, and so on.
    pub count: u8,
}

/// What an instruction does with a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenUse {
    /// Takes it, first waiting until its last holder has completed.
    Set,
    /// Waits until its holder has read its sources.
    Source,
    /// Waits until its holder has completed.
    Destination,
}

/// A use of one of the tokens that track out-of-order instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// The token's number.
    pub id: u8,
    /// What is done with it.
    pub usage: TokenUse,
}

/// An instruction's annotation.
///
/// A distance and a token fit together only in a few ways. An out-of-order instruction sets the token, and any
/// other waits for its destination; the distance is in the implied pipe, or for a send in all of several pipes.
/// Xe2 adds a send that waits in the float or integer pipe, a wait for sources, and a destination with all pipes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swsb {
    /// The in-order instruction to wait for.
    pub distance: Option<Distance>,
    /// The token to set or wait for.
    pub token: Option<Token>,
}

impl Swsb {
    /// No annotation.
    pub const NONE: Self = Self { distance: None, token: None };

    /// `{@count}`.
    pub const fn distance(count: u8) -> Self {
        Self::NONE.and_distance(count)
    }

    /// `{$id}`, `{$id.src}` or `{$id.dst}`.
    pub const fn token(id: u8, usage: TokenUse) -> Self {
        Self { distance: None, token: Some(Token { id, usage }) }
    }

    /// This annotation with a distance too.
    pub const fn and_distance(self, count: u8) -> Self {
        Self { distance: Some(Distance { pipe: Pipe::Implied, count }), ..self }
    }
}

/// The tokens that an instruction waits for before it issues, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenWaits {
    /// Those whose holders must have read their sources. It includes `destinations`.
    pub sources: u32,
    /// Those whose holders must have completed.
    pub destinations: u32,
}

impl Instruction {
    /// The pipe that [`Pipe::Implied`] stands for in this instruction's annotation. With several pipes, a send has none.
    pub fn implied_pipe(&self, target: Target) -> Option<Pipe> {
        let types = || self.sources().iter().map(|source| source.ty);
        match self.opcode {
            _ if !target.hardware().has_split_pipes() => Some(Pipe::Implied),
            Opcode::Send | Opcode::Sendc => None,
            _ if types().any(|ty| ty.bytes() == 8) => Some(Pipe::Long),
            _ if types().any(|ty| !ty.is_float()) => Some(Pipe::Int),
            _ => Some(Pipe::Float),
        }
    }

    /// How to name a pipe so that a distance in it fits beside a token that the instruction takes, or whose
    /// destination it waits for.
    pub fn pipe_beside_token(&self, target: Target, pipe: Pipe) -> Option<Pipe> {
        let hardware = target.hardware();
        // The annotation grew by two bits when `math` became a pipe.
        let is_long = !hardware.math_uses_token;
        match (self.opcode, pipe) {
            _ if !hardware.has_split_pipes() => Some(Pipe::Implied),
            (Opcode::Send | Opcode::Sendc, Pipe::Float | Pipe::Int) if is_long => Some(pipe),
            (Opcode::Send | Opcode::Sendc, _) => Some(Pipe::All),
            (opcode, _) if !opcode.is_arithmetic() => None,
            (_, Pipe::Implied) => Some(pipe),
            _ if self.implied_pipe(target) == Some(pipe) => Some(Pipe::Implied),
            _ => is_long.then_some(Pipe::All),
        }
    }

    /// The indices of the pipes in which the instruction waits, and its distance in each.
    pub fn awaited_pipes(&self, target: Target) -> (Range<usize>, u8) {
        let Some(Distance { pipe, count }) = self.swsb.distance else { return (0..0, 0) };
        let pipes = match if pipe == Pipe::Implied { self.implied_pipe(target) } else { Some(pipe) } {
            Some(Pipe::All) => 0..target.hardware().pipe_depths.len(),
            Some(pipe) => pipe.index()..pipe.index() + 1,
            None => 0..0,
        };
        (pipes, count)
    }

    /// The tokens that the instruction waits for, by its annotation or as a `sync`.
    pub fn token_waits(&self) -> TokenWaits {
        let listed = || self.src[0].immediate_bits().map_or(u32::MAX, |tokens| tokens as u32);
        let (mut sources, mut destinations) = match self.opcode {
            Opcode::Sync(SyncFunction::AllRd) => (listed(), 0),
            Opcode::Sync(SyncFunction::AllWr) => (0, listed()),
            _ => (0, 0),
        };
        if let Some(Token { id, usage }) = self.swsb.token {
            *(if usage == TokenUse::Source { &mut sources } else { &mut destinations }) |= 1 << (id % 32);
        }
        TokenWaits { sources: sources | destinations, destinations }
    }

    /// The token that the instruction takes.
    pub fn token_set(&self) -> Option<u8> {
        self.swsb.token.filter(|token| token.usage == TokenUse::Set).map(|token| token.id)
    }
}
