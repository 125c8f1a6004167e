//! Exchanges among the lanes of a thread.

use smallvec::SmallVec;

use super::{Builder, Kind, Rank, Value, Words};
use crate::builtin::{Emitter, Op};

/// An exchange among the active lanes. Operands and results are words unless said otherwise.
///
/// The other subgroup functions are written over these: votes and `subgroupElect` compare a ballot, relative
/// and quad shuffles compute a lane, and booleans travel as words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgroup {
    /// \[boolean] A bit for each active lane in which it holds.
    Ballot,
    /// \[value] The value in the first active lane.
    First,
    /// \[value, lane] The value in another lane. Lane numbers wrap at the subgroup's size.
    Shuffle,
    /// \[value] The operation over each cluster of this many lanes; 32 or more is the whole subgroup.
    Reduce(Op, u8),
    /// \[value] The operation over the lanes up to and including this one.
    InclusiveScan(Op),
    /// \[value] The operation over the lanes before this one.
    ExclusiveScan(Op),
}

impl Subgroup {
    /// Whether every active lane gets the same result.
    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Ballot | Self::First | Self::Reduce(_, 32..))
    }
}

impl Builder {
    /// Emits a message whose descriptor depends on `keys`, and gives the first `results` words of its tuple.
    ///
    /// One descriptor serves all lanes. Where the keys may differ between lanes, a loop serves the lanes that
    /// agree with the first active one, until none is left.
    pub(super) fn for_each_distinct(
        &mut self,
        keys: &[Value],
        results: usize,
        emit: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Words {
        if keys.iter().all(|&key| self.function()[key].rank != Rank::Varying) {
            let tuple = emit(self, keys);
            return self.extract(tuple, results);
        }
        if !self.keys_may_differ {
            let firsts: Words = keys.iter().map(|&key| self.first(key)).collect();
            let tuple = emit(self, &firsts);
            return self.extract(tuple, results);
        }
        self.begin_loop();
        let firsts: Words = keys.iter().map(|&key| self.first(key)).collect();
        let agreements: SmallVec<Value, 2> =
            keys.iter().zip(&firsts).map(|(&key, &first)| self.apply(Op::IEq, &[key, first])).collect();
        let agrees = agreements.into_iter().fold(Value::TRUE, |all, one| self.apply(Op::BAnd, &[all, one]));
        self.begin_if(agrees);
        let tuple = emit(self, &firsts);
        let words = self.extract(tuple, results);
        self.break_if(Value::TRUE);
        self.begin_else();
        self.end_if();
        self.end_loop();
        words.iter().map(|&word| self.phi(&[word])).collect()
    }

    fn first(&mut self, value: Value) -> Value {
        self.emit(Kind::Subgroup(Subgroup::First), &[value])
    }
}
