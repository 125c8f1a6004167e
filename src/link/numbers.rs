//! Hands out locations and bindings, around those that the source has claimed.

use std::collections::BTreeMap;

/// A range of numbers that is filled from the bottom.
#[derive(Default)]
pub(super) struct Numbers {
    /// The end of each claimed run, by its start.
    claimed: BTreeMap<u32, u32>,
    next: u32,
}

impl Numbers {
    /// Takes `count` numbers from `first` on, and says whether they were all free.
    pub fn claim(&mut self, first: u32, count: u32) -> bool {
        let (mut start, mut end, mut was_free) = (first, first.saturating_add(count), true);
        while let Some((other_start, other_end)) = self.overlap(start, end) {
            self.claimed.remove(&other_start);
            (start, end, was_free) = (start.min(other_start), end.max(other_end), false);
        }
        self.claimed.insert(start, end);
        was_free
    }

    /// The first of `count` numbers that are free. All claims must come first.
    pub fn take(&mut self, count: u32) -> u32 {
        while let Some((_, end)) = self.overlap(self.next, self.next.saturating_add(count))
            && end > self.next
        {
            self.next = end;
        }
        let first = self.next;
        self.next = first.saturating_add(count);
        first
    }

    fn overlap(&self, start: u32, end: u32) -> Option<(u32, u32)> {
        self.claimed.range(..end).next_back().map(|(&start, &end)| (start, end)).filter(|run| run.1 > start)
    }
}
