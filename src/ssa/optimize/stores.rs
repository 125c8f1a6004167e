//! Merges stores to neighbouring bytes into one message, and drops those that are overwritten at once.
//!
//! Stores to one base address wait, until something comes that could tell whether they have been made.

use std::collections::BTreeMap;

use super::Sweep;
use crate::builtin::{Emitter, Op};
use crate::ssa::{Address, Kind, Memory, Size, Value, Words};

/// The most values that wait, since each holds a register.
const MOST_WAITING: usize = 16;

/// The stores that wait.
#[derive(Default)]
pub(super) struct Waiting {
    /// What their offsets count from.
    base: Option<Address>,
    /// Each byte, half-word or word, with its size in bytes.
    units: BTreeMap<i64, (u8, Value)>,
}

impl Sweep<'_> {
    pub(super) fn store(&mut self, address: Address, size: Size, values: &[Value]) {
        let (offset, first) = self.builder.function().split_constant(address.offset);
        let (base, first, bytes) = (Address { offset, ..address }, i64::from(first.cast_signed()), size.unit_bytes());
        let Waiting { base: held, units } = &self.stores;
        if *held != Some(base) || units.len() >= MOST_WAITING || units.values().any(|&(other, _)| other != bytes) {
            self.flush_stores();
        }
        self.stores.base = Some(base);
        self.stores.units.extend((first..).step_by(4).zip(values.iter().map(|&value| (bytes, value))));
    }

    /// Makes the stores that wait, if an instruction could tell that they had not been made.
    pub(super) fn before(&mut self, kind: Kind) {
        let Some(Address { memory: held, .. }) = self.stores.base else { return };
        let is_blind = match kind {
            Kind::Load(memory, _) => !memory.may_alias(held),
            Kind::Store(memory, _) => !matches!(memory, Memory::Private(_)),
            _ => kind.is_repeatable() || matches!(kind, Kind::Phi),
        };
        if !is_blind {
            self.flush_stores();
        }
    }

    pub(super) fn flush_stores(&mut self) {
        let Waiting { base: Some(base), mut units } = std::mem::take(&mut self.stores) else { return };
        if self.builder.range(base.offset).low_zeros >= 2 {
            self.join_into_words(&mut units);
        }
        while let Some((first, (bytes, value))) = units.pop_first() {
            let mut values = Words::from([value]);
            while bytes == 4
                && values.len() < 4
                && let Some(&(4, next)) = units.get(&(first + 4 * values.len() as i64))
            {
                units.remove(&(first + 4 * values.len() as i64));
                values.push(next);
            }
            let size = match bytes {
                1 => Size::Byte,
                2 => Size::Short,
                _ => Size::Words(values.len() as u8),
            };
            let added = self.builder.word(first as u32);
            let offset = self.builder.apply(Op::IAdd, &[base.offset, added]);
            self.builder.store(Address { offset, ..base }, size, &values);
        }
    }

    /// Replaces the bytes or half-words that fill a word with that word.
    fn join_into_words(&mut self, units: &mut BTreeMap<i64, (u8, Value)>) {
        let starts = units.iter().filter(|&(offset, &(bytes, _))| offset % 4 == 0 && bytes < 4);
        for (start, bytes) in starts.map(|(&start, &(bytes, _))| (start, u32::from(bytes))).collect::<Vec<_>>() {
            let places = || (0..4).step_by(bytes as usize);
            if !places().all(|place| units.contains_key(&(start + place))) {
                continue;
            }
            let (mask, mut word) = (self.builder.word(u32::MAX >> (32 - 8 * bytes)), Value::ZERO);
            for (place, (_, value)) in
                places().filter_map(|place| Some((place as u32, units.remove(&(start + place))?)))
            {
                let kept = if place + bytes == 4 { value } else { self.builder.apply(Op::And, &[value, mask]) };
                let shift = self.builder.word(8 * place);
                let shifted = self.builder.apply(Op::Shl, &[kept, shift]);
                word = self.builder.apply(Op::Or, &[word, shifted]);
            }
            units.insert(start, (4, word));
        }
    }
}
