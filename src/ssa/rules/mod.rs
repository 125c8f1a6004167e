//! Rewrite rules, and how the builder applies them.
//!
//! The rules themselves are data, in [`table`]. Unless a guard says otherwise, none may add instructions even if
//! every value that it looks through has other users, because only the optimizer's sweeps know of those.

mod outline;
mod table;
#[cfg(test)]
mod tests;

pub(super) use self::outline::Outline;
use self::outline::{Operands, Sieve};
use super::facts::{Class, Fact, Range};
use super::{Builder, Function, Kind, Value};
use crate::builtin::{Emitter, Op};

/// A name in a rule. `j` and `k` stand for constants, and the others for any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(non_camel_case_types)]
enum Name {
    a,
    b,
    c,
    d,
    j,
    k,
}

type Bindings<T> = [Option<T>; 6];

/// A shape to look for, or to build.
#[derive(Clone, Copy, Debug)]
enum Pattern {
    Named(Name),
    Word(u32),
    Bool(bool),
    Apply(Op, &'static [Pattern]),
}

/// What must be known of a match for its rule to be right.
#[derive(Clone, Copy, Debug)]
enum Guard {
    /// The float is of these classes only.
    Is(Name, Class),
    /// Neither float is NaN, and the first is no greater than the second.
    AtMost(Name, Name),
    /// Neither float is NaN, and the first is less than the second.
    Below(Name, Name),
    /// The signed integer lies in this range.
    Between(Name, i32, i32),
    /// The first signed integer is no greater than the second.
    NoGreater(Name, Name),
    /// The first signed integer is less than the second.
    Less(Name, Name),
    /// Every bit that the value may have is set in the constant expression.
    Fits(Name, Pattern),
    /// The constant expression is true.
    Holds(Pattern),
    /// The operands that the rule looks through have no other use.
    Alone,
    /// The result is not just a term of a sum, into which a product would be fused.
    NotSummed,
}

/// How the operation being built and its operands are used. By default, in the way that allows the least.
#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings {
    /// The operands that have no other use.
    pub sole_operands: [Option<Value>; 3],
    pub is_not_summed: bool,
}

/// Replaces an operation whose operands have a certain shape.
#[derive(Debug)]
struct Rule {
    operands: &'static [Pattern],
    sieve: Sieve,
    result: Pattern,
    guards: &'static [Guard],
    /// The result may differ in rounding, in the sign of a zero, or for infinities and NaN.
    inexact: bool,
}

/// What guards ask about the values that a rule has matched.
trait Knowledge {
    fn class(&mut self, name: Name) -> Class;
    fn range(&mut self, name: Name) -> Range;
    fn bits(&self, name: Name) -> u32;
    fn is_alone(&self) -> bool;
    fn is_not_summed(&self) -> bool;
}

impl Pattern {
    fn evaluate(self, known: &impl Knowledge) -> u32 {
        match self {
            Self::Named(name) => known.bits(name),
            Self::Word(bits) => bits,
            Self::Bool(value) => value.into(),
            Self::Apply(op, operands) => {
                op.evaluate(&[0, 1, 2].map(|place| operands.get(place).map_or(0, |operand| operand.evaluate(known))))
            }
        }
    }

    fn matches(&self, function: &Function, value: Value, bound: &mut Bindings<Value>) -> bool {
        match *self {
            Self::Named(Name::j | Name::k) if function.constant(value).is_none() => false,
            Self::Named(name) => *bound[name as usize].get_or_insert(value) == value,
            Self::Word(bits) => matches!(function.kind(value), Kind::Const(found) if found == bits),
            Self::Bool(wanted) => matches!(function.kind(value), Kind::Bool(found) if found == wanted),
            Self::Apply(op, patterns) => function.result_of(op, value).is_some_and(|operands| {
                let before = *bound;
                all_match(function, patterns, operands, false, bound)
                    || op.is_commutative() && {
                        *bound = before;
                        all_match(function, patterns, operands, true, bound)
                    }
            }),
        }
    }

    /// Whether it looks through an exact instruction, whose rounding must stay.
    fn covers_exact(&self, function: &Function, value: Value) -> bool {
        let Self::Apply(_, patterns) = self else { return false };
        let below =
            |pattern: &Self| function.operands(value).iter().any(|&operand| pattern.covers_exact(function, operand));
        function[value].exact || patterns.iter().any(below)
    }
}

fn all_match(
    function: &Function,
    patterns: &[Pattern],
    operands: &[Value],
    swap: bool,
    bound: &mut Bindings<Value>,
) -> bool {
    patterns.iter().enumerate().all(|(place, pattern)| pattern.matches(function, operands[swapped(place, swap)], bound))
}

fn swapped(place: usize, swap: bool) -> usize {
    if swap && place < 2 { 1 - place } else { place }
}

impl Guard {
    fn holds(self, known: &mut impl Knowledge) -> bool {
        let mut float_ends = |low: Name, high: Name| {
            let mut span = |name| Some(known.class(name)).filter(|class| !class.contains(Class::NAN))?.span();
            Some((span(low)?[1], span(high)?[0]))
        };
        match self {
            Self::AtMost(low, high) => float_ends(low, high).is_some_and(|(low, high)| low.total_cmp(&high).is_le()),
            Self::Below(low, high) => float_ends(low, high).is_some_and(|(low, high)| low < high),
            Self::Is(name, classes) => classes.contains(known.class(name)),
            Self::Between(name, min, max) => known.range(name).is_within(min, max),
            Self::NoGreater(low, high) => known.range(low).max <= known.range(high).min,
            Self::Less(low, high) => known.range(low).max < known.range(high).min,
            Self::Fits(name, mask) => known.range(name).possible_bits() & !mask.evaluate(known) == 0,
            Self::Holds(condition) => condition.evaluate(known) != 0,
            Self::Alone => known.is_alone(),
            Self::NotSummed => known.is_not_summed(),
        }
    }
}

/// A rule's names, bound to values of the function being built.
struct Match<'a> {
    builder: &'a mut Builder,
    bound: Bindings<Value>,
    /// The operands that the rule looks through.
    opened: [Option<Value>; 3],
}

impl Match<'_> {
    fn value(&self, name: Name) -> Value {
        self.bound[name as usize].expect("a rule uses only the names that it binds")
    }

    fn build(&mut self, pattern: Pattern) -> Value {
        match pattern {
            Pattern::Named(name) => self.value(name),
            Pattern::Word(bits) => self.builder.word(bits),
            Pattern::Bool(value) => self.builder.boolean(value),
            Pattern::Apply(op, patterns) => {
                let mut operands = [Value::UNDEFINED; 3];
                operands.iter_mut().zip(patterns).for_each(|(operand, &pattern)| *operand = self.build(pattern));
                self.builder.apply(op, &operands[..patterns.len()])
            }
        }
    }
}

impl Knowledge for Match<'_> {
    fn class(&mut self, name: Name) -> Class {
        let value = self.value(name);
        self.builder.constant(value).map_or_else(|| self.builder.class(value), Class::constant)
    }

    fn range(&mut self, name: Name) -> Range {
        let value = self.value(name);
        self.builder.constant(value).map_or_else(|| self.builder.range(value), Range::constant)
    }

    fn bits(&self, name: Name) -> u32 {
        self.builder.constant(self.value(name)).expect("constant expressions name only constants")
    }

    fn is_alone(&self) -> bool {
        self.opened.iter().all(|opened| opened.is_none() || self.builder.surroundings.sole_operands.contains(opened))
    }

    fn is_not_summed(&self) -> bool {
        self.builder.surroundings.is_not_summed
    }
}

impl Builder {
    /// What the first rule that fits makes of an operation.
    pub(super) fn rewrite(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let [a, b, c] = [0, 1, 2].map(|place| self.outlines[operands[place.min(operands.len() - 1)].index()]);
        let is_twice = operands.get(1) == operands.first();
        let straight = Operands::new([a, b, c], is_twice);
        let swapped = op.is_commutative().then(|| Operands::new([b, a, c], is_twice));
        for rule in table::rules_for(op) {
            if rule.sieve.passes(straight)
                && let Some(value) = self.try_rule(rule, operands, false)
            {
                return Some(value);
            }
            if swapped.is_some_and(|swapped| rule.sieve.passes(swapped))
                && let Some(value) = self.try_rule(rule, operands, true)
            {
                return Some(value);
            }
        }
        None
    }

    fn try_rule(&mut self, rule: &Rule, operands: &[Value], swap: bool) -> Option<Value> {
        let (function, mut bound) = (self.function(), Bindings::default());
        if !all_match(function, rule.operands, operands, swap, &mut bound) {
            return None;
        }
        let covers_exact = |pattern: &Pattern| operands.iter().any(|&operand| pattern.covers_exact(function, operand));
        if rule.inexact && (self.exact || rule.operands.iter().any(covers_exact)) {
            return None;
        }
        let opened = [0, 1, 2].map(|place| match rule.operands.get(place) {
            Some(Pattern::Apply(..)) => Some(operands[swapped(place, swap)]),
            _ => None,
        });
        let mut found = Match { builder: self, bound, opened };
        rule.guards.iter().all(|guard| guard.holds(&mut found)).then(|| found.build(rule.result))
    }
}
