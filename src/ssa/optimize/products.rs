//! Finds the factors that products have in common.
//!
//! A vector that is scaled, and then only multiplied, need not be scaled at all: a dot product can take the scale once,
//! and so can a factor that all of the components meet.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::builtin::Op;
use crate::ssa::{Function, Layout, Rank, Table, Value};

/// A product that has another among its factors.
#[derive(Clone, Copy)]
struct Use {
    /// A factor of the inner product.
    scale: Value,
    inner: Value,
    outer: Value,
}

/// The factors of a live product that may be reordered.
fn factors(function: &Function, layout: &Layout, value: Value) -> Option<[Value; 2]> {
    let factors = function.result_of(Op::FMul, value).filter(|_| layout.usage.is_live(value) && !function[value].exact);
    factors?.try_into().ok()
}

/// The products with several users that are better made part of each. `sum_of` gives the whole sum of which a product
/// is a term, if it has no other use.
pub(super) fn worth_dissolving(
    function: &Function,
    layout: &Layout,
    sum_of: impl Fn(Value) -> Option<Value>,
) -> Vec<Value> {
    let mut uses = Vec::new();
    for outer in function.values() {
        for inner in factors(function, layout, outer).into_iter().flatten() {
            let is_shared = layout.usage.uses(inner) > 1 && function[inner].rank == Rank::Varying;
            let scales =
                factors(function, layout, inner).filter(|_| is_shared && layout.block[inner] == layout.block[outer]);
            uses.extend(scales.into_iter().flatten().map(|scale| Use { scale, inner, outer }));
        }
    }
    uses.sort_unstable_by_key(|found| (found.scale, found.inner));
    let mut dissolved = Vec::new();
    for scaled in uses.chunk_by(|a, b| a.scale == b.scale) {
        let components = scaled.chunk_by(|a, b| a.inner == b.inner);
        let components: SmallVec<&[Use], 4> =
            components.filter(|all| all.len() as u32 == layout.usage.uses(all[0].inner)).collect();
        if !(2..=4).contains(&components.len()) || components.iter().any(|all| all.len() > 4) {
            continue;
        }
        let uses = || components.iter().copied().flatten();
        // Where each use would take the scale: in a sum with other uses, or else in its other factor.
        let taker = |found: &Use| {
            let is_shared = |&sum: &Value| uses().filter(|other| sum_of(other.outer) == Some(sum)).count() > 1;
            let other = function.operands(found.outer).iter().copied().find(|&factor| factor != found.inner);
            sum_of(found.outer).filter(is_shared).or(other).unwrap_or(found.inner)
        };
        let mut takers: SmallVec<Value, 16> = uses().map(taker).collect();
        takers.sort_unstable();
        takers.dedup();
        if takers.len() < components.len() {
            dissolved.extend(components.iter().map(|all| all[0].inner));
        }
    }
    dissolved
}

/// How many products have each pair of factors.
#[derive(Default)]
pub(super) struct Pairs(FxHashMap<(Value, Value), u32>);

impl Pairs {
    /// Counts those of the products that have absorbed others.
    pub fn count(function: &Function, layout: &Layout, absorbed: &Table<bool>) -> Self {
        let mut this = Self::default();
        for root in function.values().filter(|&value| !absorbed[value]) {
            let Some(top) = factors(function, layout, root).filter(|top| top.iter().any(|&factor| absorbed[factor]))
            else {
                continue;
            };
            let mut leaves = SmallVec::<Value, 8>::from(&top);
            while let Some(place) = leaves.iter().position(|&leaf| absorbed[leaf]) {
                let inner = leaves.swap_remove(place);
                leaves.extend(function.operands(inner));
            }
            for (place, &a) in leaves.iter().enumerate() {
                leaves[..place].iter().for_each(|&b| *this.0.entry((a.min(b), a.max(b))).or_default() += 1);
            }
        }
        this
    }

    pub fn get(&self, a: Value, b: Value) -> u32 {
        self.0.get(&(a.min(b), a.max(b))).copied().unwrap_or(0)
    }
}
