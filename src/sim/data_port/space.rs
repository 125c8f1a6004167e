//! The kinds of memory that a message can address by byte.

use crate::sim::{Dword, Fault, Memory, Surface};

/// Memory that belongs to one thread or work group, and starts out undefined.
#[derive(Clone, Debug, Default)]
pub struct LocalMemory {
    size: usize,
    /// As far as has been written. `None` is undefined.
    bytes: Vec<Option<u8>>,
}

impl LocalMemory {
    pub fn new(size: u32) -> Self {
        Self { size: size as usize, bytes: Vec::new() }
    }

    pub fn size(&self) -> u32 {
        self.size as u32
    }

    /// Makes all of it undefined again.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    fn load(&self, offset: u64, length: usize) -> Dword {
        let bytes = self.bytes.get(offset as usize..).and_then(|rest| rest.get(..length));
        let value =
            bytes.and_then(|bytes| bytes.iter().rev().try_fold(0, |bits, &byte| Some(bits << 8 | u32::from(byte?))));
        value.map_or(Dword::POISON, Dword::new)
    }

    /// Says whether the bytes lie within the memory.
    fn store(&mut self, offset: u64, bytes: &[u8], undefined: u32) -> bool {
        let Some(end) = (offset as usize).checked_add(bytes.len()).filter(|&end| end <= self.size) else {
            return false;
        };
        self.bytes.resize(self.bytes.len().max(end), None);
        for ((slot, &byte), undefined) in
            self.bytes[offset as usize..].iter_mut().zip(bytes).zip(undefined.to_le_bytes())
        {
            *slot = (undefined == 0).then_some(byte);
        }
        true
    }
}

/// What a message's offsets count from.
pub enum Space<'a> {
    /// A buffer surface. Outside it, reads give zero and writes are dropped.
    Buffer(&'a mut Memory, &'a Surface),
    /// All of memory.
    Flat(&'a mut Memory),
    /// The work group's memory. Outside it, reads give anything and writes are dropped.
    Shared(&'a mut LocalMemory),
    /// The thread's scratch, after skipping so many bytes.
    Scratch(&'a mut LocalMemory, u32),
}

impl Space<'_> {
    /// Reads up to four bytes.
    pub fn load(&self, offset: u64, length: usize) -> Dword {
        let from = |memory: &Memory, address| {
            let mut bytes = [0; 4];
            let poisoned = memory.read(address, &mut bytes[..length]);
            Dword { bits: u32::from_le_bytes(bytes), poisoned }
        };
        match self {
            Self::Buffer(memory, surface) => within(surface, offset, length).map_or(Dword::ZERO, |at| from(memory, at)),
            Self::Flat(memory) => from(memory, offset),
            Self::Shared(local) => local.load(offset, length),
            Self::Scratch(local, skip) => local.load(skip.wrapping_add(offset as u32).into(), length),
        }
    }

    /// Writes the low bytes of `bits`, of which those of `undefined` mean nothing.
    pub fn store(&mut self, offset: u64, length: usize, bits: u32, undefined: u32) -> Result<(), Fault> {
        let bytes = &bits.to_le_bytes()[..length];
        let poisoned = undefined << (32 - 8 * length) != 0;
        match self {
            Self::Buffer(memory, surface) => {
                if let Some(address) = within(surface, offset, length) {
                    memory.write(address, bytes, poisoned);
                }
            }
            Self::Flat(memory) => memory.write(offset, bytes, poisoned),
            Self::Shared(local) => _ = local.store(offset, bytes, undefined),
            Self::Scratch(local, skip) => {
                if !local.store(skip.wrapping_add(offset as u32).into(), bytes, undefined) {
                    return Err(Fault::new("the write is outside the thread's scratch, and would corrupt another's"));
                }
            }
        }
        Ok(())
    }
}

fn within(surface: &Surface, offset: u64, length: usize) -> Option<u64> {
    surface.buffer_address(offset.try_into().ok()?, length as u32)
}
