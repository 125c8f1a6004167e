//! A few bits about each value, by which most rules are turned away without a look at their patterns.

use super::{Name, Pattern};
use crate::builtin::Op;
use crate::ssa::Kind;

/// What an instruction does, and the like of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Outline(u16);

impl Outline {
    /// Holds one more than an operation's number, or for a constant that rules name, one more than its place.
    const NUMBER: u16 = 0xff;
    const CONSTANT: u16 = 1 << 8;
    const HAS_CONSTANT: u16 = 1 << 9;
    const HAS_NEGATION: u16 = 1 << 10;
    const HAS_SELECT: u16 = 1 << 11;
    const IDENTITY: u16 = Self::NUMBER | Self::CONSTANT;

    /// That of an instruction, given those of its operands.
    pub fn of(kind: Kind, operands: impl Iterator<Item = Self>) -> Self {
        match kind {
            Kind::Alu(op) => Self(operands.fold(Self::operation(op), |bits, operand| bits | operand.as_operand())),
            Kind::Const(bits) => Self(Self::word(bits)),
            Kind::Bool(_) => Self(Self::CONSTANT),
            _ => Self(0),
        }
    }

    const fn operation(op: Op) -> u16 {
        op as u16 + 1
    }

    const fn word(bits: u32) -> u16 {
        Self::CONSTANT
            | match bits {
                0 => 1,
                1 => 2,
                0x3f80_0000 => 3,
                0xbf80_0000 => 4,
                0x8000_0000 => 5,
                _ => 0,
            }
    }

    /// What it adds to the outline of an operation on it.
    const fn as_operand(self) -> u16 {
        match self.0 & Self::IDENTITY {
            Self::CONSTANT.. => Self::HAS_CONSTANT,
            number if number == Self::operation(Op::FNeg) => Self::HAS_NEGATION,
            number if number == Self::operation(Op::Select) => Self::HAS_SELECT,
            _ => 0,
        }
    }

    /// The outline that a pattern needs, and the bits of it that count.
    const fn wanted_by(pattern: &Pattern) -> (u16, u16) {
        match *pattern {
            Pattern::Named(Name::j | Name::k) | Pattern::Bool(_) => (Self::CONSTANT, Self::CONSTANT),
            Pattern::Named(_) => (0, 0),
            Pattern::Word(bits) => (Self::word(bits), Self::IDENTITY),
            Pattern::Apply(op, mut operands) => {
                let mut traits = 0;
                while let [first, rest @ ..] = operands {
                    (traits, operands) = (traits | Self(Self::wanted_by(first).0).as_operand(), rest);
                }
                (Self::operation(op) | traits, Self::IDENTITY | traits)
            }
        }
    }
}

/// The outlines of an operation's operands, and whether the first two are one value.
#[derive(Clone, Copy, Debug)]
pub struct Operands(u64);

impl Operands {
    const TWICE: u64 = 1 << 48;

    pub fn new([first, second, third]: [Outline; 3], is_twice: bool) -> Self {
        Self(
            u64::from(first.0)
                | u64::from(second.0) << 16
                | u64::from(third.0) << 32
                | (u64::from(is_twice) * Self::TWICE),
        )
    }
}

/// Passes the operands that may match a rule.
#[derive(Clone, Copy, Debug)]
pub struct Sieve {
    wanted: u64,
    counted: u64,
}

impl Sieve {
    pub(super) const fn new(patterns: &[Pattern]) -> Self {
        let is_twice = matches!(patterns, [Pattern::Named(Name::a), Pattern::Named(Name::a), ..]);
        let twice = if is_twice { Operands::TWICE } else { 0 };
        let (mut this, mut place) = (Self { wanted: twice, counted: twice }, 0);
        while place < patterns.len() {
            let (wanted, counted) = Outline::wanted_by(&patterns[place]);
            this.wanted |= (wanted as u64) << (16 * place);
            this.counted |= (counted as u64) << (16 * place);
            place += 1;
        }
        this
    }

    pub fn passes(self, operands: Operands) -> bool {
        operands.0 & self.counted == self.wanted
    }
}
