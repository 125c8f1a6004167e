//! Software scoreboard annotations, which stand in for hazard detection in the hardware.

use super::{Instruction, Opcode, SyncFunction};

/// An in-order pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pipe {
    /// The pipe that the instruction's own sources imply; on a target with one pipe, that one.
    Implied,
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
/// Beside a distance, an out-of-order instruction can only set a token, and any other instruction
/// can only wait for a token's destination.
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
