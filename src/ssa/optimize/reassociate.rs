//! Reorders sums and products.
//!
//! Constant and uniform terms are gathered, so that they fold or are computed once for the thread. Factors that
//! many products share go together, so that their own product is shared too. A sum starts from a term that is not
//! a product, so that every product can be fused into its addition. Exact code is left as written.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Sweep;
use super::products::{self, Pairs};
use crate::builtin::{Emitter, Op};
use crate::ssa::{Function, Kind, Layout, Rank, Table, Value};

/// The most operations in one tree. Longer chains are cut, so no term moves far and stays live for long.
const MAX_OPERATIONS: u8 = 7;

/// An operand of a whole tree.
#[derive(Clone, Copy)]
struct Term {
    old: Value,
    value: Value,
    rank: Rank,
    uses: u32,
    is_product: bool,
}

type Terms = SmallVec<Term, 8>;

/// The trees of sums and of products.
pub(super) struct Trees {
    /// The operations that are rebuilt as part of their users. Only a product can have several.
    pub absorbed: Table<bool>,
    /// The sum of which each value is a term, if that is its only use.
    pub sums: Table<Option<Value>>,
    pairs: Pairs,
}

impl Trees {
    /// Each operation on its own.
    pub fn none(function: &Function) -> Self {
        Self { absorbed: function.table(false), sums: function.table(None), pairs: Pairs::default() }
    }
}

pub(super) fn trees(function: &Function, layout: &Layout) -> Trees {
    let (Trees { mut absorbed, mut sums, .. }, mut sizes) = (Trees::none(function), function.table(1u8));
    for value in function.values().filter(|&value| layout.usage.is_live(value) && !function[value].exact) {
        let Kind::Alu(op @ (Op::FAdd | Op::FMul | Op::IAdd)) = function.kind(value) else { continue };
        for &operand in function.operands(value).iter().filter(|&&operand| layout.usage.uses(operand) == 1) {
            sums[operand] = (op == Op::FAdd).then_some(value);
            if function.result_of(op, operand).is_some()
                && !function[operand].exact
                && layout.block[operand] == layout.block[value]
                && sizes[value] + sizes[operand] <= MAX_OPERATIONS
            {
                absorbed[operand] = true;
                sizes[value] += sizes[operand];
            }
        }
    }
    let whole_sum = |term: Value| std::iter::successors(sums[term], |&sum| sums[sum].filter(|_| absorbed[sum])).last();
    for product in products::worth_dissolving(function, layout, whole_sum) {
        // One that dissolves into several users brings only its own two factors, so that trees stay small.
        absorbed[product] |= function.operands(product).iter().all(|&factor| !absorbed[factor]);
    }
    Trees { pairs: Pairs::count(function, layout, &absorbed), absorbed, sums }
}

impl Sweep<'_> {
    pub(super) fn reassociate(&mut self, op: Op, root: Value) -> Option<Value> {
        let mut terms = Terms::new();
        self.gather(root, &mut terms)?;
        if op == Op::FAdd {
            self.factor(&mut terms)?;
        }
        match op {
            Op::FMul => return Some(self.multiply(terms)?.value),
            // A constant stays outermost, where neighbouring addresses differ.
            Op::IAdd => terms.sort_by_key(|term| (term.rank == Rank::Constant, term.rank, Reverse(term.uses))),
            _ if terms.len() < 3 => {}
            _ if terms.iter().filter(|term| term.rank != Rank::Varying).count() > 1
                || terms.iter().any(|term| term.is_product) =>
            {
                order_sum(&mut terms);
            }
            _ => {}
        }
        Some(self.combine(op, &terms)?.value)
    }

    /// Takes out the factors that all of a sum's longer products share, as in a dot product with a normalized vector.
    fn factor(&mut self, terms: &mut Terms) -> Option<()> {
        let is_long = |term: &Term| {
            self.old.result_of(Op::FMul, term.old).is_some_and(|factors| {
                term.is_product
                    && !self.old[term.old].exact
                    && factors.iter().any(|&factor| self.trees.absorbed[factor])
            })
        };
        if terms.iter().filter(|term| is_long(term)).count() < 2 {
            return Some(());
        }
        let mut products = SmallVec::<Terms, 4>::new();
        for term in terms.iter().filter(|term| is_long(term)) {
            products.push(Terms::new());
            self.gather(term.old, products.last_mut()?)?;
        }
        let (mut common, mut others): (Terms, Terms) =
            (Terms::new(), terms.iter().copied().filter(|term| !is_long(term)).collect());
        for factor in products[0].clone() {
            let place = |product: &Terms| {
                product.iter().position(|other| other.value == factor.value).filter(|_| product.len() > 2)
            };
            if let Some(places) = products.iter().map(place).collect::<Option<SmallVec<usize, 4>>>() {
                products.iter_mut().zip(places).for_each(|(product, place)| _ = product.remove(place));
                common.push(factor);
            }
        }
        if !common.is_empty() {
            let rests: Terms = products.into_iter().map(|product| self.multiply(product)).collect::<Option<_>>()?;
            common.push(self.combine(Op::FAdd, &rests)?);
            others.push(self.multiply(common)?);
            *terms = others;
        }
        Some(())
    }

    fn multiply(&mut self, mut factors: Terms) -> Option<Term> {
        factors.sort_by_key(|factor| (factor.rank, Reverse(factor.uses)));
        let fixed = factors.partition_point(|factor| factor.rank != Rank::Varying);
        if fixed > 1 {
            factors[0] = self.combine(Op::FMul, &factors[..fixed])?;
            factors.drain(1..fixed);
        }
        // The pair that most other products have goes first.
        let pairs = (1..factors.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let shared =
            |&(first, second): &(usize, usize)| Reverse(self.trees.pairs.get(factors[first].old, factors[second].old));
        if factors.len() > 2
            && let Some((first, second)) = pairs.min_by_key(shared)
        {
            factors[..=first].rotate_right(1);
            factors[1..=second].rotate_right(1);
        }
        self.combine(Op::FMul, &factors)
    }

    fn combine(&mut self, op: Op, terms: &[Term]) -> Option<Term> {
        let value = terms.iter().map(|term| term.value).reduce(|total, term| self.builder.apply(op, &[total, term]))?;
        Some(Term { value, rank: self.builder.function()[value].rank, uses: 1, is_product: op == Op::FMul, ..terms[0] })
    }

    /// Adds a tree's terms, in the order in which they were first combined.
    fn gather(&self, node: Value, terms: &mut Terms) -> Option<()> {
        let operands = self.old.operands(node);
        for &inner in operands.iter().filter(|&&operand| self.trees.absorbed[operand]) {
            self.gather(inner, terms)?;
        }
        for &leaf in operands.iter().filter(|&&operand| !self.trees.absorbed[operand]) {
            let (value, usage) = (self.new[leaf]?, &self.layout.usage);
            let unsigned = self.old.result_of(Op::FNeg, leaf).map_or(leaf, |operands| operands[0]);
            let is_product = self.old.result_of(Op::FMul, unsigned).is_some() && usage.uses(unsigned) == 1;
            terms.push(Term {
                old: leaf,
                value,
                rank: self.builder.function()[value].rank,
                uses: usage.uses(leaf),
                is_product,
            });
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
