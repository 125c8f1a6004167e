//! A table with an entry for each of the things that an IR numbers.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense side table. Its key's type keeps one IR's numbers out of another's tables.
#[derive(Clone, Debug)]
pub struct SideTable<K, T>(Vec<T>, PhantomData<K>);

impl<K, T: Clone> SideTable<K, T> {
    /// A table of `len` entries, all alike.
    pub fn filled(len: usize, initial: T) -> Self {
        Self(vec![initial; len], PhantomData)
    }

    /// Adds entries until there are `len`.
    pub fn resize(&mut self, len: usize, initial: T) {
        self.0.resize(len, initial);
    }
}

impl<K, T> Default for SideTable<K, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Into<usize>, T> Index<K> for SideTable<K, T> {
    type Output = T;

    fn index(&self, key: K) -> &T {
        &self.0[key.into()]
    }
}

impl<K: Into<usize>, T> IndexMut<K> for SideTable<K, T> {
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[key.into()]
    }
}
