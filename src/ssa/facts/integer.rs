//! Integer facts: a word's range and alignment, and which of its bits are read.

use std::fmt;

use super::Fact;
use crate::builtin::Op;
use crate::ssa::{Function, Kind, Size, System, Table, Usage};

/// The signed range of a word, and how many of its low bits are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least value.
    pub min: i32,
    /// The greatest value.
    pub max: i32,
    /// From 0 to 32.
    pub low_zeros: u8,
}

impl Range {
    /// Whether every value lies from `min` to `max`.
    pub fn is_within(self, min: i32, max: i32) -> bool {
        min <= self.min && self.max <= max
    }

    /// The bits that may be set.
    pub fn possible_bits(self) -> u32 {
        let high = if self.min < 0 { u32::MAX } else { ones_through(self.max as u32) };
        high & u32::MAX.unbounded_shl(self.low_zeros.into())
    }

    /// From `min` to `max`, or anything if that wraps.
    fn between(min: i64, max: i64) -> Self {
        match (i32::try_from(min), i32::try_from(max)) {
            (Ok(min), Ok(max)) => Self { min, max, low_zeros: 0 },
            _ => Self::ANY,
        }
    }

    /// From zero to `max`, as unsigned.
    pub fn up_to(max: u32) -> Self {
        Self::between(0, max.into())
    }

    fn with_bits(possible: u32) -> Self {
        Self::up_to(possible).aligned(possible.trailing_zeros() as u8)
    }

    fn aligned(self, low_zeros: u8) -> Self {
        Self { low_zeros: low_zeros.min(32), ..self }
    }

    fn ends(self) -> [i64; 2] {
        [self.min.into(), self.max.into()]
    }

    /// The greatest value when it is read as unsigned.
    fn unsigned_max(self) -> u32 {
        if self.min < 0 { u32::MAX } else { self.max as u32 }
    }

    fn product(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.ends(), other.ends());
        let corners = [a * c, a * d, b * c, b * d];
        let (min, max) = corners.into_iter().fold((i64::MAX, i64::MIN), |(min, max), x| (min.min(x), max.max(x)));
        Self::between(min, max).aligned(self.low_zeros + other.low_zeros)
    }

    fn as_shift(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min as u32 % 32)
    }
}

/// The highest set bit and all below it.
fn ones_through(bits: u32) -> u32 {
    u32::MAX.unbounded_shr(bits.leading_zeros())
}

impl Fact for Range {
    const ANY: Self = Self { min: i32::MIN, max: i32::MAX, low_zeros: 0 };

    fn constant(bits: u32) -> Self {
        Self { min: bits.cast_signed(), max: bits.cast_signed(), low_zeros: bits.trailing_zeros() as u8 }
    }

    fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            low_zeros: self.low_zeros.min(other.low_zeros),
        }
    }

    fn widen(self, other: Self) -> Self {
        let min = if other.min < self.min { i32::MIN } else { self.min };
        let max = if other.max > self.max { i32::MAX } else { self.max };
        Self { min, max, ..self.join(other) }
    }

    fn follows(op: Op) -> bool {
        use Op::*;
        matches!(
            op,
            IAdd | INeg
                | IAbs
                | IMul
                | UMulHigh
                | UDiv
                | URem
                | IMin
                | IMax
                | UMin
                | UMax
                | And
                | Or
                | Xor
                | Shl
                | IShr
                | UShr
        )
    }

    fn apply(op: Op, [a, b, _]: [Self; 3], _: bool) -> Self {
        let ([a_min, a_max], [b_min, b_max]) = (a.ends(), b.ends());
        let common_zeros = a.low_zeros.min(b.low_zeros);
        match (op, b.as_shift()) {
            (Op::IAdd, _) => Self::between(a_min + b_min, a_max + b_max).aligned(common_zeros),
            (Op::INeg, _) => Self::between(-a_max, -a_min).aligned(a.low_zeros),
            (Op::IAbs, _) => Self::between(0, a_max.max(-a_min)).aligned(a.low_zeros),
            (Op::IMul, _) => a.product(b),
            (Op::UMulHigh, _) => Self::up_to(op.evaluate(&[a.unsigned_max(), b.unsigned_max()])),
            (Op::UDiv, _) if b.min > 0 => Self::up_to(a.unsigned_max() / b.min as u32),
            (Op::URem, _) if b.min > 0 => Self::up_to(a.unsigned_max().min(b.max as u32 - 1)),
            (Op::IMin, _) => Self { max: a.max.min(b.max), ..a.join(b) },
            (Op::IMax, _) => Self { min: a.min.max(b.min), ..a.join(b) },
            (Op::UMin, _) => Self::up_to(a.unsigned_max().min(b.unsigned_max())).aligned(common_zeros),
            (Op::UMax, _) => a.join(b),
            (Op::And, _) => Self::with_bits(a.possible_bits() & b.possible_bits()),
            (Op::Or | Op::Xor, _) => Self::with_bits(a.possible_bits() | b.possible_bits()),
            (Op::Shl, Some(count)) => Self::between(a_min << count, a_max << count).aligned(a.low_zeros + count as u8),
            (Op::Shl, None) => Self::ANY.aligned(a.low_zeros),
            (Op::IShr, Some(count)) => {
                Self::between(a_min >> count, a_max >> count).aligned(a.low_zeros.saturating_sub(count as u8))
            }
            (Op::IShr, None) => Self::between(a_min.min(0), a_max.max(0)),
            (Op::UShr, Some(count)) => {
                Self::up_to(a.unsigned_max() >> count).aligned(a.low_zeros.saturating_sub(count as u8))
            }
            (Op::UShr, None) => Self::up_to(a.unsigned_max()),
            (Op::BitCount | Op::LeadingZeros, _) => Self::up_to(32),
            (Op::FindLsb, _) => Self::between(-1, 31),
            (Op::FToHalf, _) => Self::up_to(0xffff),
            _ => Self::ANY,
        }
    }

    fn of_input(function: &Function, kind: Kind) -> Self {
        let local_size = function.properties.local_size;
        match kind {
            Kind::System(System::LocalId(axis)) => Self::up_to(local_size[usize::from(axis)].wrapping_sub(1)),
            Kind::System(System::PatchVertex) => {
                Self::up_to(u32::from(function.properties.output_vertices).wrapping_sub(1))
            }
            Kind::System(System::Invocation) => Self::up_to(u32::from(function.properties.invocations).wrapping_sub(1)),
            Kind::Load(_, Size::Byte) => Self::up_to(0xff),
            Kind::Load(_, Size::Short) | Kind::System(System::Pixel(_)) => Self::up_to(0xffff),
            Kind::System(System::Lane) => Self::up_to(31),
            Kind::System(System::SubgroupSize) => Self::between(8, 32).aligned(3),
            Kind::System(System::SubgroupId) => Self::up_to(127),
            Kind::System(System::SampleId | System::SamplePosition(_) | System::ViewportIndex) => Self::up_to(15),
            _ => Self::ANY,
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_within(i32::MIN + 1, i32::MAX), self.low_zeros) {
            (true, 0) => write!(f, "{}..={}", self.min, self.max),
            (true, zeros) => write!(f, "{}..={}, {zeros} low zeros", self.min, self.max),
            (false, zeros) => write!(f, "{zeros} low zeros"),
        }
    }
}

/// The bits of each word that its users read.
pub fn demanded_bits(function: &Function, usage: &Usage) -> Table<u32> {
    let mut demanded = function.table(0);
    // A back edge is the one use that stands before its operand, so phis go first and demand everything.
    for phi in function.values().filter(|&value| matches!(function.kind(value), Kind::Phi)) {
        function.operands(phi).iter().for_each(|&operand| demanded[operand] = u32::MAX);
    }
    for user in function.values().rev().filter(|&value| usage.is_live(value)) {
        let operands = function.operands(user);
        let second = operands.get(1).and_then(|&operand| function.constant(operand));
        for (place, &operand) in operands.iter().enumerate() {
            demanded[operand] |= match function.kind(user) {
                Kind::Alu(op) => operand_demand(op, place, second, demanded[user]),
                Kind::Store(_, Size::Byte) if place == 2 => 0xff,
                Kind::Store(_, Size::Short) if place == 2 => 0xffff,
                _ => u32::MAX,
            };
        }
    }
    demanded
}

/// The bits of the operand at `place` on which the bits `wanted` of the result depend.
pub(super) fn operand_demand(op: Op, place: usize, second_operand: Option<u32>, wanted: u32) -> u32 {
    match (op, place, second_operand) {
        (Op::And, 0, Some(mask)) => wanted & mask,
        (Op::And | Op::Or | Op::Xor | Op::Not, ..) | (Op::Select, 1.., _) => wanted,
        (Op::Shl | Op::IShr | Op::UShr, 1, _) => 31,
        (Op::Shl, 0, Some(count)) => wanted.wrapping_shr(count),
        (Op::UShr, 0, Some(count)) => wanted.wrapping_shl(count),
        (Op::IAdd | Op::INeg | Op::IMul | Op::Shl, ..) => ones_through(wanted),
        (Op::HalfToF, ..) => 0xffff,
        _ => u32::MAX,
    }
}
