//! Buffers and other memory, before they have slots.

use super::{Builder, Kind, Rank, Value, Words};
use crate::builtin::{Emitter, Op};

/// An entry of the reflection's blocks or of its opaque uniforms, to be indexed by an operand.
///
/// Elements count on through the entries that follow, so the samplers in an array of structures can be
/// indexed if their entries are consecutive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    /// The entry's index.
    pub index: u16,
    /// How many elements the operand may choose among; 1 if it is not an array.
    pub elements: u16,
}

/// A part of the default uniform block that moves as one: an index into [`Module::uniforms`](super::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UniformId(pub u32);

/// Something addressed by byte offset. Only blocks and `Global` use the element operand; the rest take zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Memory {
    /// Part of the default uniform block, or the push constants.
    Uniform(UniformId),
    /// A uniform block.
    UniformBlock(Resource),
    /// A storage block that this stage does not write, under its own name or another.
    ReadOnlyBlock(Resource),
    /// Any other storage block.
    StorageBlock(Resource),
    /// The buffer of the atomic counters with this binding.
    AtomicCounters(u32),
    /// A constant array, from [`Builder::table`].
    Table(u32),
    /// The work group's shared variables.
    Shared,
    /// An array of each invocation's own, from [`Builder::private_array`]. Accesses are of whole words.
    Private(u32),
    /// `buffer_reference`: the element is the high half of the address, and the offset is the low half.
    Global,
}

impl Memory {
    /// Whether it stays the same while the stage runs.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Uniform(_) | Self::UniformBlock(_) | Self::ReadOnlyBlock(_) | Self::Table(_))
    }

    /// Whether a write to `other` may change it.
    pub fn may_alias(self, other: Self) -> bool {
        let is_apart = |memory| matches!(memory, Self::Shared | Self::Private(_));
        !self.is_read_only() && (self == other || !(is_apart(self) || is_apart(other)))
    }
}

/// A place in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Which memory.
    pub memory: Memory,
    /// The element of an array of blocks.
    pub element: Value,
    /// The offset in bytes, a multiple of the size of each unit accessed.
    pub offset: Value,
}

/// A word of read-only memory at a constant address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FixedWord {
    /// Which memory.
    pub memory: Memory,
    /// The element of an array of blocks.
    pub element: u16,
    /// The offset in words.
    pub word: u16,
}

/// How much is loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    /// One byte, zero-extended.
    Byte,
    /// Two bytes, zero-extended.
    Short,
    /// One to four words.
    Words(u8),
}

impl Size {
    /// The bytes of each of its values.
    pub fn unit_bytes(self) -> u8 {
        match self {
            Self::Byte => 1,
            Self::Short => 2,
            Self::Words(_) => 4,
        }
    }

    /// How many values hold it.
    pub fn values(self) -> usize {
        match self {
            Self::Byte | Self::Short => 1,
            Self::Words(count) => count.into(),
        }
    }
}

/// What an atomic operation does to a word. `CompareExchange` takes \[expected, new], and the rest one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AtomicOp {
    Add,
    IMin,
    IMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

/// The memory that a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FenceScope {
    /// Buffers, images and atomic counters.
    Global,
    /// Shared variables.
    Shared,
}

impl Builder {
    /// Makes a constant array that can be indexed at run time.
    pub fn table(&mut self, words: &[u32]) -> Memory {
        let tables = &mut self.properties().tables;
        let index = tables.iter().position(|table| table == words).unwrap_or_else(|| {
            tables.push(words.to_vec());
            tables.len() - 1
        });
        Memory::Table(index as u32)
    }

    /// Makes an array of each invocation's own. Each access is a message, so this suits only arrays that are too
    /// large for [`Builder::pick`].
    pub fn private_array(&mut self, words: u32) -> Memory {
        let arrays = &mut self.properties().private_arrays;
        arrays.push(words);
        Memory::Private(arrays.len() as u32 - 1)
    }

    /// `choices[index]`, by a tree of selects. An index out of range gives any of them.
    pub fn pick(&mut self, choices: &[Value], index: Value) -> Value {
        if let Some(index) = self.constant(index) {
            return choices[(index as usize).min(choices.len() - 1)];
        }
        if let [only] = *choices {
            return only;
        }
        // Testing bits takes a test a level, where comparing would take one a choice.
        let half = choices.len().next_power_of_two() / 2;
        let (low, high) = (self.pick(&choices[..half], index), self.pick(&choices[half..], index));
        let bit = self.word(half as u32);
        let masked = self.apply(Op::And, &[index, bit]);
        let is_high = self.apply(Op::INe, &[masked, Value::ZERO]);
        self.apply(Op::Select, &[is_high, high, low])
    }

    /// Reads memory. Neighbouring accesses are merged later, and unused words are dropped.
    pub fn load(&mut self, address: Address, size: Size) -> Words {
        if let Some(words) = self.load_fixed(address, size) {
            return words;
        }
        if let Some((offset, byte)) = self.word_around(address.offset).filter(|_| !matches!(size, Size::Words(_))) {
            let word = self.load(Address { offset, ..address }, Size::Words(1))[0];
            return [self.part(word, byte, size)].into();
        }
        self.access(address, size.values(), |builder, element| {
            builder.emit(Kind::Load(address.memory, size), &[element, address.offset])
        })
    }

    /// The offset of the word that holds a byte, and the byte's place in it, if that is known. Whole words can be
    /// loaded together.
    fn word_around(&mut self, offset: Value) -> Option<(Value, u32)> {
        let (base, added) = self.function().split_constant(offset);
        if self.range(base).low_zeros < 2 {
            return None;
        }
        let words = self.word(added & !3);
        Some((self.apply(Op::IAdd, &[base, words]), added % 4))
    }

    /// What starts at a byte of a word.
    fn part(&mut self, word: Value, byte: u32, size: Size) -> Value {
        let mask = match size {
            Size::Byte => 0xff,
            Size::Short => 0xffff,
            Size::Words(_) => return word,
        };
        let (shift, mask) = (self.word(8 * byte), self.word(mask));
        let shifted = self.apply(Op::UShr, &[word, shift]);
        self.apply(Op::And, &[shifted, mask])
    }

    /// Writes memory.
    pub fn store(&mut self, address: Address, size: Size, values: &[Value]) {
        self.access(address, 0, |builder, element| {
            let operands: Words = [element, address.offset].iter().chain(values).copied().collect();
            builder.emit(Kind::Store(address.memory, size), &operands)
        });
    }

    /// Changes a word atomically, and gives what it held.
    pub fn atomic(&mut self, address: Address, op: AtomicOp, values: &[Value]) -> Value {
        self.access(address, 1, |builder, element| {
            let operands: Words = [element, address.offset].iter().chain(values).copied().collect();
            builder.emit(Kind::Atomic(address.memory, op), &operands)
        })[0]
    }

    /// The size in bytes of the buffer bound to a storage block.
    pub fn buffer_size(&mut self, memory: Memory, element: Value) -> Value {
        self.for_each_distinct(&[element], 1, |builder, element| builder.emit(Kind::BufferSize(memory), element))[0]
    }

    fn access(&mut self, address: Address, results: usize, emit: impl FnOnce(&mut Self, Value) -> Value) -> Words {
        if address.memory == Memory::Global {
            let tuple = emit(self, address.element);
            return self.extract(tuple, results);
        }
        self.for_each_distinct(&[address.element], results, |builder, element| emit(builder, element[0]))
    }

    /// The words at a constant address of read-only memory, each a value of its own.
    pub(super) fn load_fixed(&mut self, address: Address, size: Size) -> Option<Words> {
        let memory = address.memory;
        if !memory.is_read_only() || self.function()[address.offset].rank != Rank::Constant {
            return None;
        }
        let element = u16::try_from(self.constant(address.element)?).ok()?;
        let offset = self.constant(address.offset)?;
        let first = u16::try_from(offset / 4).ok().filter(|first| first.checked_add(4).is_some())?;
        let mut words: Words = (first..first + size.values() as u16)
            .map(|word| match memory {
                Memory::Table(table) => {
                    let bits = self.properties().tables[table as usize].get(usize::from(word)).copied();
                    self.word(bits.unwrap_or(0))
                }
                _ => self.emit(Kind::Fixed(FixedWord { memory, element, word }), &[]),
            })
            .collect();
        words[0] = self.part(words[0], offset % 4, size);
        Some(words)
    }
}
