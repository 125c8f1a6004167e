//! Loads that fetch consecutive words once for the whole thread.

use std::ops::Range;

use super::Selector;
use super::cache::Place;
use super::memory::data;
use super::messages::{Request, TableIndex};
use crate::artifact::Buffer;
use crate::backend::mir::{Access, Class, Lanes, Operand, Reg};
use crate::isa::message::{DataOp, Direction, Surface};
use crate::isa::{Opcode, Type};
use crate::ssa::{FixedWord, Kind, Memory, Value};

/// Words at constant addresses that are not pushed are loaded so many bytes at a time.
const CHUNK_BYTES: u32 = 64;
/// How many such loads are kept for later use. They cannot be spilled.
const CHUNKS_KEPT: usize = 6;
/// How many instructions are searched for another load from a chunk of shared memory.
const LOOKAHEAD: usize = 64;

/// Part of a buffer, in registers.
pub(super) struct Chunk {
    base: Base,
    start: u32,
    reg: Reg,
}

/// What the offset of a chunk counts from.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Buffer(Buffer),
    /// An element of some memory, and an offset that is the same in every lane.
    Computed(Memory, [Value; 2]),
}

impl Chunk {
    fn holds(&self, base: Base, bytes: &Range<u32>) -> bool {
        self.base == base && self.start <= bytes.start && bytes.end - self.start <= CHUNK_BYTES
    }

    /// Whether no store or barrier can outdate it.
    pub fn is_lasting(&self) -> bool {
        !matches!(self.base, Base::Computed(Memory::Shared, _))
    }
}

/// What a load from a surface must stay in order with.
pub(super) fn access(surface: TableIndex) -> Access {
    if surface.first == Surface::SHARED.0 { Access::Reads } else { Access::Pure }
}

impl Selector<'_, '_> {
    /// A word at a constant address.
    pub(super) fn fixed(&mut self, word: FixedWord) -> Operand {
        let Some((buffer, start)) = self.context.slots.buffers.locate(word.memory, word.element.into()) else {
            unreachable!("only buffers are read-only")
        };
        let offset = start.saturating_add(4 * u32::from(word.word));
        if let Some(pushed) = self.context.pushed.find(buffer, offset) {
            return self.pushed(pushed);
        }
        let start = offset - offset % CHUNK_BYTES;
        let (reg, within) = self.chunk(Base::Buffer(buffer), offset..offset.saturating_add(4), |this| {
            let first = this.context.tables.buffer(buffer).unwrap_or_else(|refusal| this.refuse(refusal));
            let (op, surface) =
                (DataOp::ConstantBlock { owords: (CHUNK_BYTES / 16) as u8 }, TableIndex { first, addend: None });
            let reg = match this.hardware.load_store_cache {
                true => this.load_words(surface, Operand::immediate(start), (CHUNK_BYTES / 4) as u8),
                false => this.load_block(op, surface, Operand::immediate(start / 16), CHUNK_BYTES),
            };
            (start, reg)
        });
        Operand::scalar(reg, within)
    }

    /// The register that holds some bytes, and their offset there. If none does, `load` gives one and its start.
    fn chunk(&mut self, base: Base, bytes: Range<u32>, load: impl FnOnce(&mut Self) -> (u32, Reg)) -> (Reg, u32) {
        let held = self.local.chunks.iter().position(|chunk| chunk.holds(base, &bytes));
        let chunk = held.map(|place| self.local.chunks.remove(place)).unwrap_or_else(|| {
            let (start, reg) = load(self);
            Chunk { base, start, reg }
        });
        let place = (chunk.reg, bytes.start - chunk.start);
        self.local.chunks.insert(0, chunk);
        self.local.chunks.truncate(CHUNKS_KEPT);
        place
    }

    /// Whether a load whose lanes agree on the address is better made once for the thread.
    pub(super) fn suits_block(&mut self, memory: Memory, operands: &[Value], words: u8) -> bool {
        self.location(operands[1]).pitch == 0 && (memory != Memory::Shared || self.shares_a_chunk(operands, words))
    }

    /// Whether a load from shared memory has its words in a chunk, or can start one that serves another load.
    fn shares_a_chunk(&mut self, operands: &[Value], words: u8) -> bool {
        let (function, (base, first)) = (self.function, self.function.split_constant(operands[1]));
        let Some(end) = first.checked_add(4 * u32::from(words)) else { return false };
        let key = Base::Computed(Memory::Shared, [operands[0], base]);
        let is_neighbour = |&later: &Value| {
            matches!(function.kind(later), Kind::Load(Memory::Shared, _))
                && matches!(function.split_constant(function.operands(later)[1]),
                    (same, offset) if same == base && (first..first.saturating_add(CHUNK_BYTES)).contains(&offset))
        };
        let is_quiet = |&&later: &&Value| !function.kind(later).has_effect() && !function.kind(later).is_marker();
        // The older port counts its offset in units of 16 bytes.
        let is_aligned = self.hardware.load_store_cache || self.facts.ranges.get(function, operands[1]).low_zeros >= 4;
        self.local.chunks.iter().any(|chunk| chunk.holds(key, &(first..end)))
            || (is_aligned && self.ahead.iter().take(LOOKAHEAD).take_while(is_quiet).any(is_neighbour))
    }

    /// Loads words once for the thread. If their base has other uses, it fetches those that follow too.
    pub(super) fn load_uniform(&mut self, memory: Memory, operands: &[Value], words: u8) -> [Operand; 4] {
        let fetch = |this: &mut Self, words: u8| {
            let (Place { surface, .. }, address) = this.address(memory, operands, false);
            let address = if address.is_raw() { address.typed(Type::UD) } else { this.copied(address, Class::Scalar) };
            let (owords, bytes) = (words.div_ceil(4), 4 * u32::from(words));
            match memory {
                _ if this.hardware.load_store_cache => this.load_words(surface, address, words),
                Memory::Shared => {
                    let units = match address.is_immediate() {
                        true => Operand::immediate(address.bits / 16),
                        false => this.integer(Opcode::Shr, address, Operand::immediate(4)),
                    };
                    this.load_block(DataOp::Block { direction: Direction::Read, owords }, surface, units, bytes)
                }
                _ => this.load_block(DataOp::UnalignedBlock { owords, constant_cache: false }, surface, address, bytes),
            }
        };
        let (base, first) = self.function.split_constant(operands[1]);
        let (reg, within) = match first
            .checked_add(4 * u32::from(words))
            .filter(|_| memory == Memory::Shared || self.stage.layout.usage.uses(base) > 1)
        {
            Some(end) => self.chunk(Base::Computed(memory, [operands[0], base]), first..end, |this| {
                (first, fetch(this, (CHUNK_BYTES / 4) as u8))
            }),
            None => (fetch(self, words), 0),
        };
        [0, 4, 8, 12].map(|offset| Operand::scalar(reg, within + offset))
    }

    fn load_block(&mut self, op: DataOp, surface: TableIndex, address: Operand, bytes: u32) -> Reg {
        let header = [self.header(Operand::immediate(0))];
        if address != Operand::immediate(0) {
            self.patch(header[0], 2, Opcode::Mov, &[address]);
        }
        let result = self.code.new_operand(Class::PerThread(bytes.div_ceil(self.simd.register_bytes()) as u8));
        let request = Request::new(data(op, surface.first), access(surface), &header);
        self.send_into(Request { header: true, addend: surface.addend, ..request }, Lanes::Fixed(8), &[result]);
        result.reg
    }
}
