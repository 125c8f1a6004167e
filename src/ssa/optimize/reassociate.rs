//! Reorders sums and products.
//!
//! Constant and uniform terms are gathered, so that they fold or are computed once for the thread. Factors that
//! many products share go together, so that their own product is shared too. A sum starts from a term that is not
//! a product, so that every product can be fused into its addition. Exact code is left as written.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Sweep;
use crate::builtin::{Emitter, Op};
use crate::ssa::{Function, Kind, Layout, Rank, Table, Value};

/// The most operations in one tree. Longer chains are cut, so no term moves far and stays live for long.
const MAX_OPERATIONS: u8 = 7;

/// An operand of a whole tree.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    rank: Rank,
    uses: u32,
    is_product: bool,
}

/// The operations that belong to the tree of their only user.
pub(super) fn absorbed(function: &Function, layout: &Layout) -> Table<bool> {
    let (mut absorbed, mut sizes) = (function.table(false), function.table(1u8));
    for value in function.values().filter(|&value| layout.usage.is_live(value) && !function[value].exact) {
        let Kind::Alu(op @ (Op::FAdd | Op::FMul | Op::IAdd)) = function.kind(value) else { continue };
        for &operand in function.operands(value) {
            if function.result_of(op, operand).is_some()
                && layout.usage.uses(operand) == 1
                && !function[operand].exact
                && layout.block[operand] == layout.block[value]
                && sizes[value] + sizes[operand] <= MAX_OPERATIONS
            {
                absorbed[operand] = true;
                sizes[value] += sizes[operand];
            }
        }
    }
    absorbed
}

impl Sweep<'_> {
    pub(super) fn reassociate(&mut self, op: Op, root: Value) -> Option<Value> {
        let mut terms = SmallVec::<[Term; 8]>::new();
        self.gather(root, &mut terms)?;
        match op {
            Op::FMul => terms.sort_by_key(|term| (term.rank, Reverse(term.uses))),
            // A constant stays outermost, where neighbouring addresses differ.
            Op::IAdd => terms.sort_by_key(|term| (term.rank == Rank::Constant, term.rank, Reverse(term.uses))),
            _ if terms.iter().filter(|term| term.rank != Rank::Varying).count() > 1
                || terms.iter().any(|term| term.is_product) =>
            {
                order_sum(&mut terms);
            }
            _ => {}
        }
        terms.iter().map(|term| term.value).reduce(|total, term| self.builder.apply(op, &[total, term]))
    }

    /// Adds a tree's terms, in the order in which they were first combined.
    fn gather(&self, node: Value, terms: &mut SmallVec<[Term; 8]>) -> Option<()> {
        let operands = self.old.operands(node);
        for &inner in operands.iter().filter(|&&operand| self.absorbed[operand]) {
            self.gather(inner, terms)?;
        }
        for &leaf in operands.iter().filter(|&&operand| !self.absorbed[operand]) {
            let (value, usage) = (self.new[leaf]?, &self.layout.usage);
            let unsigned = self.old.result_of(Op::FNeg, leaf).map_or(leaf, |operands| operands[0]);
            let is_product = self.old.result_of(Op::FMul, unsigned).is_some() && usage.uses(unsigned) == 1;
            terms.push(Term { value, rank: self.builder.function()[value].rank, uses: usage.uses(leaf), is_product });
        }
        Some(())
    }
}

fn order_sum(terms: &mut [Term]) {
    terms.sort_by_key(|term| term.rank);
    if terms[0].is_product
        && terms[1].is_product
        && let Some(plain) = terms.iter().position(|term| !term.is_product && term.rank == terms[0].rank)
    {
        terms[..=plain].rotate_right(1);
    }
}
