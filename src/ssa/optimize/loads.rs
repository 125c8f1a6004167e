//! Merges loads of neighbouring words into one message, and drops the words that nobody uses.
//!
//! Loads merge when they share a block and a base address, and nothing between them can change memory.
//! The merged load stands where the first of them did.

use rustc_hash::FxHashMap;

use super::Sweep;
use crate::builtin::{Emitter, Op};
use crate::ssa::{Address, Function, Kind, Layout, Memory, Size, Value, Words};

/// The most words that a message loads for each lane.
const MAX_WORDS: i64 = 4;

/// One message, and the words that it gave once it has been built.
struct Message {
    /// Byte offsets from the base.
    bytes: std::ops::Range<i64>,
    words: Option<Words>,
}

/// The message that serves each old load of whole words.
#[derive(Default)]
pub(super) struct Merges {
    messages: Vec<Message>,
    /// The message's index, and the load's offset from the base.
    members: FxHashMap<Value, (usize, i64)>,
}

impl Merges {
    pub fn find(function: &Function, layout: &Layout) -> Self {
        let (mut this, mut epochs) = (Self::default(), [0u32; 2]);
        let mut latest = FxHashMap::default();
        let mut used: FxHashMap<Value, u8> = FxHashMap::default();
        let live = || function.values().filter(|&value| layout.usage.is_live(value));
        for value in live() {
            if let (Kind::Extract(word), &[tuple]) = (function.kind(value), function.operands(value))
                && matches!(function.kind(tuple), Kind::Load(..))
            {
                *used.entry(tuple).or_default() |= 1 << word;
            }
        }
        if used.is_empty() {
            return this;
        }
        for value in live() {
            // How often buffers, and shared memory, may have changed.
            match function.kind(value) {
                Kind::Store(Memory::Private(_), _) | Kind::WriteOutput(_) => {}
                Kind::Store(memory, _) => epochs[usize::from(memory == Memory::Shared)] += 1,
                kind => epochs = epochs.map(|epoch| epoch + u32::from(kind.has_effect())),
            }
            let (Kind::Load(memory, Size::Words(_)), &[element, address]) =
                (function.kind(value), function.operands(value))
            else {
                continue;
            };
            let (base, offset) = function.split_constant(address);
            let offset = i64::from(offset.cast_signed());
            let words = used.get(&value).copied().unwrap_or(1);
            let bytes = offset + 4 * i64::from(words.trailing_zeros())..offset + 4 * i64::from(words.ilog2() + 1);
            let key = (
                memory,
                element,
                base,
                layout.block[value].0,
                if memory.is_read_only() { 0 } else { epochs[usize::from(memory == Memory::Shared)] },
            );
            let candidates: &mut Vec<usize> = latest.entry(key).or_default();
            let joins = |&index: &usize| {
                let held = &this.messages[index].bytes;
                let fits = held.end.max(bytes.end) - held.start.min(bytes.start) <= 4 * MAX_WORDS;
                // Private words are not neighbours in memory, so each is a message anyway.
                fits && (held.start - bytes.start) % 4 == 0 && !matches!(memory, Memory::Private(_))
            };
            let index = candidates.iter().rev().take(16).copied().find(joins).unwrap_or_else(|| {
                candidates.push(this.messages.len());
                this.messages.push(Message { bytes: bytes.clone(), words: None });
                this.messages.len() - 1
            });
            let held = &mut this.messages[index].bytes;
            *held = held.start.min(bytes.start)..held.end.max(bytes.end);
            this.members.insert(value, (index, offset));
        }
        this
    }
}

impl Sweep<'_> {
    /// Builds the message for an old load, unless an earlier one already has. Its words come from [`Self::extract`].
    pub(super) fn load(&mut self, old: Value, address: Address, size: Size) -> Value {
        let (index, offset) = *self.merged_loads.members.entry(old).or_insert_with(|| {
            self.merged_loads.messages.push(Message { bytes: 0..4 * size.values() as i64, words: None });
            (self.merged_loads.messages.len() - 1, 0)
        });
        let message = &mut self.merged_loads.messages[index];
        if message.words.is_none() {
            let builder = &mut self.builder;
            let shift = builder.word((message.bytes.start - offset) as u32);
            let offset =
                if shift == Value::ZERO { address.offset } else { builder.apply(Op::IAdd, &[address.offset, shift]) };
            let count = (message.bytes.end - message.bytes.start) as u8 / 4;
            let size = if matches!(size, Size::Words(_)) { Size::Words(count) } else { size };
            message.words = Some(builder.load_fixed(Address { offset, ..address }, size).unwrap_or_else(|| {
                let tuple = builder.emit(Kind::Load(address.memory, size), &[address.element, offset]);
                builder.extract(tuple, size.values())
            }));
        }
        Value::UNDEFINED
    }

    /// A word of an old tuple.
    pub(super) fn extract(&mut self, tuple: Value, word: u8) -> Option<Value> {
        let Some(&(index, offset)) = self.merged_loads.members.get(&tuple) else {
            return Some(self.builder.emit(Kind::Extract(word), &[self.new[tuple]?]));
        };
        let message = &self.merged_loads.messages[index];
        Some(message.words.as_ref()?[((offset - message.bytes.start) / 4 + i64::from(word)) as usize])
    }
}
