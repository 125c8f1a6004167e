//! The subgroup functions, in terms of ballots, shuffles and reductions of words. A subgroup has at most 32 lanes.

use super::{Lowerer, Values, map_words, narrow};
use crate::builtin::Scalar::{self, Bool, U32};
use crate::builtin::{Bits, Component, Emitter, Exchange, Extent, Number, Op, Reduction};
use crate::ssa::{Kind, Subgroup, System, Value};
use crate::tree::{Expr, Type};

const ALL_LANES: u8 = 32;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn exchange(&mut self, exchange: Exchange, arguments: &'a [&'a Expr<'a>], result: Type<'a>) -> Values {
        let scalar = arguments.first().map_or(Bool, |first| first.ty.leaf_shape().scalar);
        let value = arguments.first().map_or_else(|| narrow([Value::TRUE]), |first| self.value(first));
        let (first, second) = (value[0].low, arguments.get(1).map(|second| self.word(second)));
        let lane = self.system(System::Lane);
        let operands = [lane, second.unwrap_or(lane)];
        let source = match exchange {
            Exchange::Combine(reduction, extent) => {
                let cluster = second.and_then(|size| self.builder.constant(size)).unwrap_or(u32::MAX);
                let cluster = cluster.clamp(1, ALL_LANES.into()) as u8;
                return value.into_iter().map(|each| self.combine(reduction, extent, cluster, scalar, each)).collect();
            }
            Exchange::Ballot => {
                let bits = self.ballot(first);
                return match result.components() {
                    1 => [Component { low: bits, high: Value::ZERO }].into(),
                    _ => narrow([bits, Value::ZERO, Value::ZERO, Value::ZERO]),
                };
            }
            Exchange::First => None,
            Exchange::Shuffle => second,
            Exchange::ShuffleXor => Some(self.apply(Op::Xor, operands)),
            Exchange::ShuffleUp => Some(self.compute_word(U32, operands, |[lane, step]| lane - step)),
            Exchange::ShuffleDown => Some(self.apply(Op::IAdd, operands)),
            Exchange::Rotate => {
                let size = match arguments.get(2) {
                    Some(cluster) => self.word(cluster),
                    None => self.system(System::SubgroupSize),
                };
                let rotate = [lane, operands[1], size];
                Some(self.compute_word(U32, rotate, |[lane, step, size]| lane & -size | (lane + step) & (size - 1)))
            }
            Exchange::QuadBroadcast => Some(self.compute_word(U32, operands, |[lane, corner]| lane & !3 | corner)),
            Exchange::QuadSwap(bits) => Some(self.apply_to_bits(Op::Xor, lane, bits.into())),
            _ => return narrow([self.vote(exchange, scalar, &value, operands[1])]),
        };
        value.into_iter().map(|each| self.in_lane(scalar, each, source)).collect()
    }

    /// The functions that give one word or boolean. `bit` is the second argument, or else this lane's number.
    fn vote(&mut self, exchange: Exchange, scalar: Scalar, value: &[Component<Value>], bit: Value) -> Value {
        let first = value[0].low;
        let mut ballot_bits = |below, own, above| {
            let mask = self.lane_mask(below, own, above);
            self.apply(Op::And, [first, mask])
        };
        match exchange {
            Exchange::BallotCount(extent) => {
                let bits = ballot_bits(true, extent != Extent::Exclusive, extent == Extent::Every);
                self.apply(Op::BitCount, [bits])
            }
            Exchange::BallotLowest => self.apply(Op::FindLsb, [first]),
            Exchange::BallotHighest => {
                let bits = ballot_bits(true, true, true);
                self.compute_word(U32, [bits], |[bits]| bits.literal(31) - bits.unary(Op::LeadingZeros))
            }
            Exchange::InverseBallot | Exchange::BallotBit => {
                self.compute_word(U32, [first, bit], |[bits, bit]| (bits >> bit & 1).ne(0))
            }
            Exchange::Elect => {
                let active = self.ballot(Value::TRUE);
                self.compute_word(U32, [active, bit], |[active, lane]| active.unary(Op::FindLsb).eq(lane))
            }
            Exchange::Any => {
                let holds = self.ballot(first);
                self.apply(Op::INe, [holds, Value::ZERO])
            }
            _ => {
                let fails = match exchange {
                    Exchange::AllEqual => value.iter().fold(Value::FALSE, |any, &own| {
                        let leader = self.in_lane(scalar, own, None);
                        let differs = self.compute(scalar, [own, leader], |[own, leader]| own.ne(leader));
                        self.apply(Op::BOr, [any, differs.low])
                    }),
                    _ => self.apply(Op::BNot, [first]),
                };
                let fails = self.ballot(fails);
                self.apply(Op::IEq, [fails, Value::ZERO])
            }
        }
    }

    /// A bit for each lane of the subgroup that is below this one, is this one, or is above it, as asked.
    pub(super) fn lane_mask(&mut self, below: bool, own: bool, above: bool) -> Value {
        let operands = [System::Lane, System::SubgroupSize].map(|system| self.system(system));
        self.compute_word(U32, operands, |[lane, size]| {
            let (bit, all) = (lane.literal(1) << lane, lane.literal(-1) >> -size);
            match (below, own, above) {
                (true, true, true) => all,
                (true, _, _) => (bit << i64::from(own)) - 1,
                (_, _, true) => -(bit << i64::from(!own)) & all,
                _ => bit,
            }
        })
    }

    fn ballot(&mut self, holds: Value) -> Value {
        self.builder.emit(Kind::Subgroup(Subgroup::Ballot), &[holds])
    }

    /// A scalar as another lane has it, or else as the first active one does.
    fn in_lane(&mut self, scalar: Scalar, value: Component<Value>, lane: Option<Value>) -> Component<Value> {
        match lane {
            Some(lane) => self.as_words(scalar, value, |word| (Subgroup::Shuffle, [word, lane].into())),
            None => self.as_words(scalar, value, |word| (Subgroup::First, [word].into())),
        }
    }

    /// Makes an exchange for each word of a scalar. A boolean travels as a word.
    fn as_words(
        &mut self,
        scalar: Scalar,
        value: Component<Value>,
        exchange: impl Fn(Value) -> (Subgroup, crate::ssa::Words),
    ) -> Component<Value> {
        let words = if scalar == Bool { self.compute(Bool, [value], |[truth]| truth.stored()) } else { value };
        let words = map_words(words, |word| {
            let (exchange, operands) = exchange(word);
            self.builder.emit(Kind::Subgroup(exchange), &operands)
        });
        if scalar == Bool { self.compute(U32, [words], |[word]| word.ne(0)) } else { words }
    }

    fn combine(
        &mut self,
        reduction: Reduction,
        extent: Extent,
        cluster: u8,
        scalar: Scalar,
        value: Component<Value>,
    ) -> Component<Value> {
        let by_kind = |float, signed, unsigned| match scalar {
            _ if scalar.is_float() => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        let op = match reduction {
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
            _ if scalar.is_wide() => return self.combine_lane_by_lane(reduction, extent, cluster, scalar, value),
            Reduction::Add => by_kind(Op::FAdd, Op::IAdd, Op::IAdd),
            Reduction::Mul => by_kind(Op::FMul, Op::IMul, Op::IMul),
            Reduction::Min => by_kind(Op::FMin, Op::IMin, Op::UMin),
            Reduction::Max => by_kind(Op::FMax, Op::IMax, Op::UMax),
        };
        let exchange = match extent {
            Extent::Every => Subgroup::Reduce(op, cluster),
            Extent::Inclusive => Subgroup::InclusiveScan(op),
            Extent::Exclusive => Subgroup::ExclusiveScan(op),
        };
        let combined = self.as_words(scalar, value, |word| (exchange, [word].into()));
        if scalar.bits() >= 32 {
            return combined;
        }
        // The first lane of an exclusive scan got the identity of whole words, not that of the narrow type.
        let identity = self.constant(identity(reduction, scalar), scalar);
        self.compute(scalar, [combined, identity], |[combined, identity]| match reduction {
            Reduction::Min | Reduction::Max => reduce(reduction, combined, identity),
            _ => combined.wrapped(),
        })
    }

    /// The arithmetic of 64-bit scalars, by a loop over the active lanes.
    fn combine_lane_by_lane(
        &mut self,
        reduction: Reduction,
        extent: Extent,
        cluster: u8,
        scalar: Scalar,
        value: Component<Value>,
    ) -> Component<Value> {
        let (own, active) = (self.system(System::Lane), self.ballot(Value::TRUE));
        let start = self.constant(identity(reduction, scalar), scalar);
        self.builder.begin_loop();
        let phis @ [left, low, high] = [active, start.low, start.high].map(|entry| self.builder.loop_phi(entry));
        let is_done = self.apply(Op::IEq, [left, Value::ZERO]);
        self.builder.break_if(is_done);
        let (lane, so_far) = (self.apply(Op::FindLsb, [left]), Component { low, high });
        let counts = self.compute_word(U32, [lane, own], |[lane, own]| match extent {
            Extent::Every => (lane ^ own).lt(i64::from(cluster)),
            Extent::Inclusive => lane.le(own),
            Extent::Exclusive => lane.lt(own),
        });
        let term = self.in_lane(scalar, value, Some(lane));
        let with_term = self.compute(scalar, [so_far, term], |[so_far, term]| reduce(reduction, so_far, term));
        let (next, rest) =
            (self.select(counts, with_term, so_far), self.compute_word(U32, [left], |[left]| left & (left - 1)));
        phis.into_iter().zip([rest, next.low, next.high]).for_each(|(phi, next)| self.builder.set_back_edge(phi, next));
        self.builder.end_loop();
        map_words(so_far, |word| self.builder.phi(&[word]))
    }
}

fn reduce<'e, E: Emitter>(reduction: Reduction, a: Number<'e, E>, b: Number<'e, E>) -> Number<'e, E> {
    match reduction {
        Reduction::Add => a + b,
        Reduction::Mul => a * b,
        Reduction::Min => a.min(b),
        Reduction::Max => a.max(b),
        Reduction::And => a & b,
        Reduction::Or => a | b,
        Reduction::Xor => a ^ b,
    }
}

/// The value that a reduction leaves any other unchanged by.
fn identity(reduction: Reduction, scalar: Scalar) -> Bits {
    let float = |value: f64| if scalar.is_wide() { value.to_bits() } else { (value as f32).to_bits().into() };
    let greatest = u64::MAX >> (64 - scalar.bits() + u32::from(scalar.is_signed()));
    let bits = match reduction {
        Reduction::Mul if scalar.is_float() => float(1.0),
        Reduction::Min if scalar.is_float() => float(f64::INFINITY),
        Reduction::Max if scalar.is_float() => float(f64::NEG_INFINITY),
        Reduction::Mul => 1,
        Reduction::Min => greatest,
        Reduction::Max if scalar.is_signed() => !greatest,
        Reduction::And => u64::MAX,
        Reduction::Add | Reduction::Max | Reduction::Or | Reduction::Xor => 0,
    };
    Bits::new(scalar, bits)
}
