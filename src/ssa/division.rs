//! Division by a constant, as multiplication by its reciprocal in fixed point.
//!
//! With m = ceil(2^s / d) and e = m d - 2^s, floor(n m / 2^s) is n / d whenever n e < 2^s (Granlund and Montgomery,
//! "Division by invariant integers using multiplication", 1994). A dividend with a known range needs a smaller m.

use super::{Builder, Value};
use crate::builtin::{Emitter, Op};

/// The multiplier and the least shift from `least_shift` up that serve dividends up to `greatest`.
fn reciprocal(divisor: u32, greatest: u32, least_shift: u32) -> (u64, u32) {
    let (divisor, greatest) = (u128::from(divisor), u128::from(greatest));
    let candidate = |shift: u32| {
        let multiplier = (1u128 << shift).div_ceil(divisor);
        (greatest * (multiplier * divisor - (1 << shift)) < 1 << shift).then_some((multiplier as u64, shift))
    };
    (least_shift..=64).find_map(candidate).expect("a shift of 64 serves every dividend")
}

impl Builder {
    /// A quotient or remainder without the hardware's divider, if the divisor allows.
    pub(super) fn divide_by_constant(&mut self, op: Op, dividend: Value, divisor: u32) -> Option<Value> {
        if !(2..1 << 31).contains(&divisor) {
            return None;
        }
        let quotient = match op {
            Op::UDiv | Op::URem => self.unsigned_quotient(dividend, divisor),
            _ => self.signed_quotient(dividend, divisor),
        };
        if matches!(op, Op::UDiv | Op::IDiv) {
            return Some(quotient);
        }
        let whole = self.with_word(Op::IMul, quotient, divisor);
        let less_whole = self.apply(Op::INeg, &[whole]);
        Some(self.apply(Op::IAdd, &[dividend, less_whole]))
    }

    /// `op(value, bits)`.
    pub(super) fn with_word(&mut self, op: Op, value: Value, bits: u32) -> Value {
        let constant = self.word(bits);
        self.apply(op, &[value, constant])
    }

    fn unsigned_quotient(&mut self, dividend: Value, divisor: u32) -> Value {
        let range = self.range(dividend);
        let greatest = if range.min < 0 { u32::MAX } else { range.max as u32 };
        let (multiplier, shift) = reciprocal(divisor, greatest, 0);
        if shift < 32 && multiplier.saturating_mul(greatest.into()) <= u32::MAX.into() {
            let product = self.with_word(Op::IMul, dividend, multiplier as u32);
            return self.with_word(Op::UShr, product, shift);
        }
        let (multiplier, shift) = reciprocal(divisor, greatest, 32);
        let high = self.with_word(Op::UMulHigh, dividend, multiplier as u32);
        if multiplier <= u32::MAX.into() {
            return self.with_word(Op::UShr, high, shift - 32);
        }
        // The multiplier's 33rd bit adds the dividend once more. Halving first keeps the sum from overflowing.
        let less_high = self.apply(Op::INeg, &[high]);
        let difference = self.apply(Op::IAdd, &[dividend, less_high]);
        let half = self.with_word(Op::UShr, difference, 1);
        let mean = self.apply(Op::IAdd, &[half, high]);
        self.with_word(Op::UShr, mean, shift - 33)
    }

    fn signed_quotient(&mut self, dividend: Value, divisor: u32) -> Value {
        let sign = self.with_word(Op::IShr, dividend, 31);
        if divisor.is_power_of_two() {
            let bias = self.with_word(Op::And, sign, divisor - 1);
            let biased = self.apply(Op::IAdd, &[dividend, bias]);
            return self.with_word(Op::IShr, biased, divisor.ilog2());
        }
        let (multiplier, shift) = reciprocal(divisor, 1 << 31, 32);
        let mut high = self.with_word(Op::IMulHigh, dividend, multiplier as u32);
        if multiplier >= 1 << 31 {
            high = self.apply(Op::IAdd, &[high, dividend]);
        }
        let rounded_down = self.with_word(Op::IShr, high, shift - 32);
        let correction = self.apply(Op::INeg, &[sign]);
        self.apply(Op::IAdd, &[rounded_down, correction])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stage;
    use crate::builtin::Reading;
    use crate::ssa::facts::tests::Samples;

    #[test]
    fn products_give_what_division_does() {
        let mut samples = Samples::new();
        let mut builder = Builder::new(Stage::Compute, true);
        for _ in 0..40_000 {
            let op = samples.pick(&[Op::UDiv, Op::IDiv, Op::URem, Op::IRem]);
            let [dividend, divisor] = [(); 2].map(|()| samples.operand(Reading::Integer));
            let divisor = divisor.wrapping_add(samples.bits() % 8);
            let value = builder.word(dividend);
            if let Some(result) = builder.divide_by_constant(op, value, divisor) {
                assert_eq!(
                    builder.constant(result),
                    Some(op.evaluate(&[dividend, divisor])),
                    "{op:?} {dividend} {divisor}"
                );
            }
        }
    }
}
