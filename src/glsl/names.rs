//! Interned spellings.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// The spelling of an identifier, number or string. Ids are dense, so tables about names are vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// A stand-in that holds a small number in place of a spelling.
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

/// The spellings of one compilation unit.
#[derive(Debug)]
pub struct Names<'a> {
    symbols: HashTable<Symbol>,
    texts: Vec<&'a str>,
}

#[inline(always)]
fn hash(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

impl<'a> Names<'a> {
    /// About how many spellings a source of so many bytes has.
    pub fn expected(bytes: usize) -> usize {
        (bytes / 16).clamp(56, 896)
    }

    /// A table sized for a source of so many bytes.
    pub fn for_source(bytes: usize) -> Self {
        let expected = Self::expected(bytes);
        Self { symbols: HashTable::with_capacity(expected), texts: Vec::with_capacity(expected) }
    }

    #[inline(always)]
    pub fn intern(&mut self, text: &'a str) -> Symbol {
        self.find(text).unwrap_or_else(|| self.add(text))
    }

    #[inline(never)]
    fn add(&mut self, text: &'a str) -> Symbol {
        let symbol = Symbol::from_index(self.texts.len());
        self.texts.push(text);
        *self.symbols.insert_unique(hash(text), symbol, |old| hash(self.texts[old.index()])).get()
    }

    /// The symbol of `text`, if the source has spelled it.
    #[inline(always)]
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.symbols.find(hash(text), |&symbol| self.text(symbol) == text).copied()
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.texts[symbol.index()]
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }
}
