//! The present value of each scalar of each variable.
//!
//! Writes made inside an arm go into a journal. So leaving the arm costs as much as it changed, however many
//! variables there are, and it yields just the cells that need phis.

use std::ops::Range;

use crate::builtin::Component;
use crate::ssa::Value;

/// A scalar's place among the [`Cells`]. None is used twice.
pub(super) type Cell = usize;

/// Cells with their new values, in order.
pub(super) type Changes = Vec<(Cell, Component<Value>)>;

#[derive(Default)]
pub(super) struct Cells {
    values: Vec<Component<Value>>,
    /// Cells with their old values, in order of writing.
    journal: Changes,
    /// How many cells are older than the innermost arm. The others end with it.
    lasting: usize,
}

/// The start of an arm.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    entries: usize,
    outer_lasting: usize,
}

impl Cells {
    pub fn add(&mut self, values: &[Component<Value>]) -> Range<Cell> {
        let first = self.values.len();
        self.values.extend_from_slice(values);
        first..self.values.len()
    }

    pub fn get(&self, cell: Cell) -> Component<Value> {
        self.values[cell]
    }

    pub fn slice(&self, cells: Range<Cell>) -> &[Component<Value>] {
        &self.values[cells]
    }

    pub fn set(&mut self, cell: Cell, value: Component<Value>) {
        let old = std::mem::replace(&mut self.values[cell], value);
        if cell < self.lasting && old != value {
            self.journal.push((cell, old));
        }
    }

    pub fn mark(&mut self) -> Mark {
        Mark { entries: self.journal.len(), outer_lasting: std::mem::replace(&mut self.lasting, self.values.len()) }
    }

    /// Takes back the writes since `mark`, and gives them.
    pub fn rewind(&mut self, mark: Mark) -> Changes {
        let mut changes: Changes =
            self.journal[mark.entries..].iter().map(|&(cell, _)| (cell, self.values[cell])).collect();
        for (cell, old) in self.journal.drain(mark.entries..).rev() {
            self.values[cell] = old;
        }
        self.lasting = mark.outer_lasting;
        changes.sort_unstable_by_key(|change| change.0);
        changes.dedup_by_key(|change| change.0);
        changes
    }
}
