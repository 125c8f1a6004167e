//! The codes of scoreboard annotations.

use super::layout::Field;
use crate::isa::Pipe::{self, All, Float, Implied, Int, Long, Math};
use crate::isa::TokenUse::{self, Destination, Set, Source};
use crate::isa::{Distance, Instruction, Swsb, Target, Token};

/// The kinds of instruction that read the code of a distance beside a token differently.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Message,
    OutOfOrder,
    InOrder,
}
use Carrier::{InOrder, Message, OutOfOrder};

/// One generation's codes. A count or a token's number is added to each.
pub struct Annotations {
    pub field: Field,
    distances: &'static [(Pipe, u32)],
    tokens: [(TokenUse, u32); 3],
    /// For a distance beside a token, whose count lies above the token's number.
    pairs: &'static [(Carrier, Pipe, TokenUse, u32)],
    token_bits: u32,
}

pub const XE_LP: Annotations = Annotations {
    field: Field(15, 8),
    distances: &[(Implied, 0)],
    tokens: [(Destination, 0x20), (Source, 0x30), (Set, 0x40)],
    pairs: &[(InOrder, Implied, Destination, 0x80), (Message, Implied, Set, 0x80), (OutOfOrder, Implied, Set, 0x80)],
    token_bits: 4,
};

pub const XE_HPG: Annotations = Annotations {
    distances: &[(Implied, 0), (All, 0x08), (Float, 0x10), (Int, 0x18), (Long, 0x50)],
    pairs: &[(InOrder, Implied, Destination, 0x80), (Message, All, Set, 0x80), (OutOfOrder, Implied, Set, 0x80)],
    ..XE_LP
};

pub const XE2: Annotations = Annotations {
    field: Field(17, 8),
    distances: &[(Implied, 0), (All, 0x08), (Float, 0x10), (Int, 0x18), (Long, 0x20), (Math, 0x28)],
    tokens: [(Destination, 0x80), (Source, 0xa0), (Set, 0xc0)],
    pairs: &[
        (InOrder, Implied, Destination, 0x100),
        (InOrder, Implied, Source, 0x200),
        (InOrder, All, Destination, 0x300),
        (Message, All, Set, 0x100),
        (Message, Float, Set, 0x200),
        (Message, Int, Set, 0x300),
    ],
    token_bits: 5,
};

const COUNT_MASK: u32 = 7;

impl Annotations {
    fn pairs_for(&self, target: Target, instruction: &Instruction) -> impl Iterator<Item = (Pipe, TokenUse, u32)> {
        let own = match instruction.is_out_of_order(target) {
            true if instruction.opcode.is_send() => Message,
            true => OutOfOrder,
            false => InOrder,
        };
        self.pairs.iter().filter(move |pair| pair.0 == own).map(|&(_, pipe, usage, code)| (pipe, usage, code))
    }

    #[inline(always)]
    pub fn encode(&self, target: Target, instruction: &Instruction) -> Option<u128> {
        let (hardware, Swsb { distance, token }) = (target.hardware(), instruction.swsb);
        if distance.is_some_and(|distance| !(1..=hardware.max_distance).contains(&distance.count))
            || token.is_some_and(|token| token.id >= hardware.tokens)
        {
            return None;
        }
        let code = match (distance, token) {
            (None, None) => 0,
            (Some(Distance { pipe, count }), None) => {
                self.distances.iter().find(|entry| entry.0 == pipe)?.1 | u32::from(count)
            }
            (None, Some(Token { id, usage })) => self.tokens.iter().find(|entry| entry.0 == usage)?.1 | u32::from(id),
            (Some(Distance { pipe, count }), Some(Token { id, usage })) => {
                let (.., code) = self.pairs_for(target, instruction).find(|pair| (pair.0, pair.1) == (pipe, usage))?;
                code | u32::from(count) << self.token_bits | u32::from(id)
            }
        };
        Some(self.field.put(code))
    }

    /// The annotation in `word`, on an instruction with this one's opcode.
    pub fn decode(&self, target: Target, instruction: &Instruction, word: u128) -> Option<Swsb> {
        let (code, id_mask) = (self.field.get(word), (1 << self.token_bits) - 1);
        let id = (code & id_mask) as u8;
        let distance = |pipe, count: u32| Some(Distance { pipe, count: (count & COUNT_MASK) as u8 });
        let head = code & !(COUNT_MASK << self.token_bits | id_mask);
        let swsb = if let Some((pipe, usage, _)) = self.pairs_for(target, instruction).find(|pair| pair.2 == head) {
            Swsb { distance: distance(pipe, code >> self.token_bits), ..Swsb::token(id, usage) }
        } else if let Some(&(usage, _)) = self.tokens.iter().find(|entry| entry.1 == code & !id_mask) {
            Swsb::token(id, usage)
        } else {
            let &(pipe, _) = self.distances.iter().find(|entry| entry.1 == code & !COUNT_MASK)?;
            Swsb { distance: distance(pipe, code), token: None }
        };
        if code == 0 { Some(Swsb::NONE) } else { swsb.distance.is_none_or(|wait| wait.count > 0).then_some(swsb) }
    }
}
