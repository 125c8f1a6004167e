//! The GPU's address space, with a record of which bytes hold nothing meaningful.

use rustc_hash::FxHashMap;

const PAGE: usize = 4096;

/// Thirty-two bits, or poison: a value that a real GPU might give as anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dword {
    /// The value. It means nothing when `poisoned`.
    pub bits: u32,
    /// Some of it was never defined.
    pub poisoned: bool,
}

impl Dword {
    /// A defined zero.
    pub const ZERO: Self = Self::new(0);
    /// An undefined value.
    pub const POISON: Self = Self { bits: u32::from_ne_bytes([POISON_BYTE; 4]), poisoned: true };

    /// A defined value.
    pub const fn new(bits: u32) -> Self {
        Self { bits, poisoned: false }
    }

    /// A defined float.
    pub const fn float(value: f32) -> Self {
        Self::new(value.to_bits())
    }

    /// The bits as a float.
    pub const fn as_float(self) -> f32 {
        f32::from_bits(self.bits)
    }

    /// The same value, poisoned too if `poisoned`.
    pub const fn tainted(self, poisoned: bool) -> Self {
        Self { bits: self.bits, poisoned: self.poisoned | poisoned }
    }
}

const POISON_BYTE: u8 = 0xcd;

#[derive(Clone)]
struct Page {
    bytes: [u8; PAGE],
    poisoned: [bool; PAGE],
}

static POISONED_PAGE: Page = Page { bytes: [POISON_BYTE; PAGE], poisoned: [true; PAGE] };
static ZERO_PAGE: Page = Page { bytes: [0; PAGE], poisoned: [false; PAGE] };

/// Sparse memory. Every address can be written.
#[derive(Clone)]
pub struct Memory {
    pages: FxHashMap<u64, Box<Page>>,
    untouched: &'static Page,
    next_free: u64,
}

impl Memory {
    /// Memory in which whatever was never written is poison.
    pub fn poisoned() -> Self {
        Self { pages: FxHashMap::default(), untouched: &POISONED_PAGE, next_free: 1 << 20 }
    }

    /// Memory in which whatever was never written is zero.
    pub fn zeroed() -> Self {
        Self { untouched: &ZERO_PAGE, ..Self::poisoned() }
    }

    /// Reserves whole pages that no earlier call returned, with an unused page after them.
    pub fn allocate(&mut self, size: u64) -> u64 {
        let address = self.next_free;
        self.next_free += size.next_multiple_of(PAGE as u64) + PAGE as u64;
        address
    }

    /// Fills `bytes` from `address`, and says whether any of them is poison.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> bool {
        let mut any_poison = false;
        for (page, in_page, in_slice) in pieces(address, bytes.len()) {
            let page = self.pages.get(&page).map_or(self.untouched, |page| page);
            bytes[in_slice].copy_from_slice(&page.bytes[in_page.clone()]);
            any_poison |= page.poisoned[in_page].contains(&true);
        }
        any_poison
    }

    /// Stores `bytes` at `address`, as poison if `poisoned`.
    pub fn write(&mut self, address: u64, bytes: &[u8], poisoned: bool) {
        for (page, in_page, in_slice) in pieces(address, bytes.len()) {
            let page = self.pages.entry(page).or_insert_with(|| Box::new(self.untouched.clone()));
            page.bytes[in_page.clone()].copy_from_slice(&bytes[in_slice]);
            page.poisoned[in_page].fill(poisoned);
        }
    }

    /// The dword at `address`.
    pub fn read_dword(&self, address: u64) -> Dword {
        let mut bytes = [0; 4];
        let poisoned = self.read(address, &mut bytes);
        Dword { bits: u32::from_le_bytes(bytes), poisoned }
    }

    /// Stores a dword at `address`.
    pub fn write_dword(&mut self, address: u64, value: Dword) {
        self.write(address, &value.bits.to_le_bytes(), value.poisoned);
    }
}

type Range = std::ops::Range<usize>;

/// Splits an access at page ends: the page, the range within it, and the range within the access.
fn pieces(address: u64, length: usize) -> impl Iterator<Item = (u64, Range, Range)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let start = (at % PAGE as u64) as usize;
        let size = (length - done).min(PAGE - start);
        done += size;
        (size > 0).then(|| (at / PAGE as u64, start..start + size, done - size..done))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_across_pages_defines_only_its_own_bytes() {
        let mut memory = Memory::poisoned();
        memory.write(4094, &[1, 2, 3, 4], false);
        assert_eq!(memory.read_dword(4094), Dword::new(0x0403_0201));
        assert!(memory.read_dword(4093).poisoned && memory.read_dword(4095).poisoned);
    }

    #[test]
    fn poison_can_be_stored_in_zeroed_memory() {
        let mut memory = Memory::zeroed();
        memory.write_dword(8, Dword::POISON);
        assert_eq!([4, 8, 12].map(|at| memory.read_dword(at).poisoned), [false, true, false]);
    }
}
