//! Every rule against concrete evaluation.

use super::{Bindings, Class, Fact, Knowledge, Name, Pattern, Range, Rule, table};
use crate::builtin::{Op, Reading};
use crate::ssa::facts::tests::Samples;

/// A rule's names, bound to constants.
struct Concrete(Bindings<u32>);

impl Knowledge for Concrete {
    fn class(&mut self, name: Name) -> Class {
        Class::constant(self.bits(name))
    }

    fn range(&mut self, name: Name) -> Range {
        Range::constant(self.bits(name))
    }

    fn bits(&self, name: Name) -> u32 {
        self.0[name as usize].expect("a rule uses only the names that it binds")
    }

    fn is_alone(&self) -> bool {
        true
    }

    fn is_not_summed(&self) -> bool {
        true
    }
}

impl Concrete {
    /// Draws a value for each name in `pattern`, of the type that reads it.
    fn bind(&mut self, pattern: Pattern, reading: Reading, draw: &mut impl FnMut(Reading) -> u32) {
        match pattern {
            Pattern::Named(name) => _ = self.0[name as usize].get_or_insert_with(|| draw(reading)),
            Pattern::Apply(op, operands) => {
                operands.iter().zip(op.operands()).for_each(|(&operand, &reading)| self.bind(operand, reading, draw));
            }
            Pattern::Word(_) | Pattern::Bool(_) => {}
        }
    }
}

/// Inexact rules claim to hold for real numbers, so they get modest ones, and may be off by a few roundings.
fn modest(samples: &mut Samples, reading: Reading) -> u32 {
    match reading {
        Reading::Float => {
            samples.pick(&[0.25f32, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 7.0, -0.5, -1.0, -2.0, -2.5]).to_bits()
        }
        Reading::Integer => samples.pick(&[0.5f32, 3.0, -7.0]).to_bits() | 0x3c00,
        Reading::Bool => samples.operand(reading),
    }
}

fn agree(op: Op, rule: &Rule, before: u32, after: u32) -> bool {
    let [x, y] = [before, after].map(f32::from_bits);
    let is_float = op.result() == Reading::Float || op == Op::Select;
    // Outside an operation's domain GLSL leaves the result undefined.
    let is_close = rule.inexact && (x.is_nan() || (x - y).abs() <= 1e-6 * x.abs().max(1.0));
    before == after || is_float && (x.is_nan() && y.is_nan() || is_close)
}

#[test]
fn rules_preserve_meaning() {
    let mut samples = Samples::new();
    for &op in Op::ALL {
        for rule in table::rules_for(op) {
            let (whole, mut admitted) = (Pattern::Apply(op, rule.operands), 0);
            for _ in 0..3000 {
                let mut known = Concrete(Bindings::default());
                let mut draw =
                    |reading| if rule.inexact { modest(&mut samples, reading) } else { samples.operand(reading) };
                known.bind(whole, op.result(), &mut draw);
                if rule.guards.iter().all(|guard| guard.holds(&mut known)) {
                    admitted += 1;
                    let (before, after) = (whole.evaluate(&known), rule.result.evaluate(&known));
                    assert!(agree(op, rule, before, after), "{op:?} {rule:?} on {:x?}: {before:x}, {after:x}", known.0);
                }
            }
            assert!(admitted >= 20, "too few inputs satisfy the guards of {op:?} {rule:?}");
        }
    }
}
