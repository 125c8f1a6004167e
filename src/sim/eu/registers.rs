//! A thread's registers, with a record of which bits are undefined.
//!
//! The architecture registers follow the general ones in one array, so an operand is just an address.

use std::array;

use crate::isa::{Register, Target, set_bits};
use crate::sim::Dword;

/// The lanes that are computed together.
pub const GROUP: usize = 8;
/// Room for the largest register of any target.
const SLOT: usize = 64;
pub const GRF_COUNT: usize = 128;
pub const ADDRESS: usize = GRF_COUNT * SLOT;
pub const ACCUMULATORS: usize = ADDRESS + SLOT;
pub const FLAGS: usize = ACCUMULATORS + 4 * SLOT;
pub const CHANNEL_ENABLE: usize = FLAGS + SLOT;
pub const STATE: usize = CHANNEL_ENABLE + SLOT;
pub const CONTROL: usize = STATE + SLOT;
pub const TIMESTAMP: usize = CONTROL + SLOT;
const DWORDS: usize = (TIMESTAMP + SLOT) / 4;

/// A register's byte address, and the address that an operand starting there may not pass.
pub fn locate(target: Target, register: Register) -> Option<(usize, usize)> {
    let (size, single) = (target.grf_bytes() as usize, |address| (address, address + SLOT));
    Some(match register {
        Register::Null => return None,
        Register::Grf(number) => (usize::from(number) * size, GRF_COUNT * size),
        Register::Accumulator(number) => (ACCUMULATORS + usize::from(number) * size, ACCUMULATORS + 4 * size),
        Register::Flag(number) => (FLAGS + usize::from(number) * 4, CHANNEL_ENABLE),
        Register::Address => single(ADDRESS),
        Register::ChannelEnable => single(CHANNEL_ENABLE),
        Register::State => single(STATE),
        Register::Control => single(CONTROL),
        Register::Timestamp => single(TIMESTAMP),
    })
}

/// Up to 32 bits, of which some may be undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    pub undefined: u32,
}

impl Word {
    pub const POISON: Self = Self { bits: Dword::POISON.bits, undefined: u32::MAX };

    pub const fn new(bits: u32) -> Self {
        Self { bits, undefined: 0 }
    }

    /// Applies a rearrangement of bits.
    pub fn map(self, arrange: impl Fn(u32) -> u32) -> Self {
        Self { bits: arrange(self.bits), undefined: arrange(self.undefined) }
    }
}

impl From<Dword> for Word {
    fn from(dword: Dword) -> Self {
        Self { bits: dword.bits, undefined: all_if(dword.poisoned) }
    }
}

impl From<Word> for Dword {
    fn from(word: Word) -> Self {
        Self { bits: word.bits, poisoned: word.undefined != 0 }
    }
}

/// All ones or zero.
pub const fn all_if(condition: bool) -> u32 {
    (condition as u32).wrapping_neg()
}

/// A mask of `count` low bits, from 1 to 32.
pub const fn low_bits(count: u32) -> u32 {
    u32::MAX >> (32 - count)
}

/// An element for each lane of a group, zero-extended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vector {
    pub bits: [u32; GROUP],
    pub undefined: [u32; GROUP],
}

impl Vector {
    pub const fn splat(word: Word) -> Self {
        Self { bits: [word.bits; GROUP], undefined: [word.undefined; GROUP] }
    }

    pub fn from_fn(element: impl FnMut(usize) -> Word) -> Self {
        let words: [Word; GROUP] = array::from_fn(element);
        Self { bits: words.map(|word| word.bits), undefined: words.map(|word| word.undefined) }
    }

    pub const fn lane(&self, lane: usize) -> Word {
        Word { bits: self.bits[lane], undefined: self.undefined[lane] }
    }
}

#[derive(Clone)]
pub struct Registers {
    /// Bytes in a general register.
    pub size: usize,
    bits: [u32; DWORDS],
    undefined: [u32; DWORDS],
}

impl Registers {
    pub const fn filled(target: Target, word: Word) -> Self {
        Self { size: target.grf_bytes() as usize, bits: [word.bits; DWORDS], undefined: [word.undefined; DWORDS] }
    }

    pub fn fill(&mut self, word: Word) {
        for dwords in [0..GRF_COUNT * self.size / 4, ADDRESS / 4..DWORDS] {
            self.bits[dwords.clone()].fill(word.bits);
            self.undefined[dwords].fill(word.undefined);
        }
    }

    /// The aligned element of 1, 2 or 4 bytes at an address.
    #[inline]
    pub fn read(&self, address: usize, bytes: u32) -> Word {
        let dword = Word { bits: self.bits[address / 4], undefined: self.undefined[address / 4] };
        dword.map(|bits| bits >> (address % 4 * 8) & low_bits(8 * bytes))
    }

    #[inline]
    pub fn write(&mut self, address: usize, bytes: u32, value: Word) {
        let shift = address % 4 * 8;
        self.write_bits(address, low_bits(8 * bytes) << shift, value.map(|bits| bits << shift));
    }

    /// Writes the bits of `mask` in the dword that holds an address.
    #[inline]
    pub fn write_bits(&mut self, address: usize, mask: u32, value: Word) {
        let (bits, undefined) = (&mut self.bits[address / 4], &mut self.undefined[address / 4]);
        *bits = *bits & !mask | value.bits & mask;
        *undefined = *undefined & !mask | value.undefined & mask;
    }

    /// Consecutive dwords, one for each lane of a group.
    #[inline]
    pub fn read_packed(&self, address: usize) -> Vector {
        let group = |dwords: &[u32]| *dwords[address / 4..].first_chunk().expect("operands are checked on decoding");
        Vector { bits: group(&self.bits), undefined: group(&self.undefined) }
    }

    #[inline]
    pub fn write_packed(&mut self, address: usize, lanes: u32, value: &Vector) {
        if lanes == low_bits(GROUP as u32) {
            self.bits[address / 4..][..GROUP].copy_from_slice(&value.bits);
            self.undefined[address / 4..][..GROUP].copy_from_slice(&value.undefined);
        } else {
            set_bits(lanes).for_each(|lane| self.write(address + 4 * lane, 4, value.lane(lane)));
        }
    }

    /// The dwords of consecutive general registers.
    pub fn dwords(&self, registers: std::ops::Range<usize>) -> impl Iterator<Item = Word> {
        let dwords = registers.start * self.size / 4..registers.end * self.size / 4;
        let pairs = self.bits[dwords.clone()].iter().zip(&self.undefined[dwords]);
        pairs.map(|(&bits, &undefined)| Word { bits, undefined })
    }
}
