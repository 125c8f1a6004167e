//! Interned spellings.

use rustc_hash::FxHashMap;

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
    symbols: FxHashMap<&'a str, Symbol>,
    texts: Vec<&'a str>,
}

impl<'a> Names<'a> {
    /// A table sized for a source of so many bytes.
    pub fn for_source(bytes: usize) -> Self {
        let expected = (bytes / 16).clamp(32, 1024);
        Self {
            symbols: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            texts: Vec::with_capacity(expected),
        }
    }

    pub fn intern(&mut self, text: &'a str) -> Symbol {
        *self.symbols.entry(text).or_insert_with(|| {
            self.texts.push(text);
            Symbol::from_index(self.texts.len() - 1)
        })
    }

    /// The symbol of `text`, if the source has spelled it.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.texts[symbol.index()]
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }
}
