//! Random expressions, each with its text and a way to evaluate it.
//!
//! A float only ever holds a whole number below 2^22, so nothing rounds however it is reassociated. The host keeps
//! it as an integer.

use crate::program::{Generator, Machine, Type};

/// The greatest size of a float variable.
pub const FLOAT_BOUND: i32 = 64;

pub struct Expression {
    pub text: String,
    pub value: Box<dyn Fn(&Machine) -> u32>,
}

impl Expression {
    pub fn new(text: String, value: impl Fn(&Machine) -> u32 + 'static) -> Self {
        Self { text, value: Box::new(value) }
    }
}

/// An operation: its text, in which `#0` and so on stand for the operands; their types; and its meaning.
type Form = (&'static str, &'static [Type], fn([u32; 3]) -> u32);

fn signed(word: u32) -> i32 {
    word.cast_signed()
}

const U: Type = Type::Uint;
const F: Type = Type::Float;
const B: Type = Type::Bool;

const UINT_FORMS: &[Form] = &[
    ("(#0 + #1)", &[U, U], |[a, b, _]| a.wrapping_add(b)),
    ("(#0 - #1)", &[U, U], |[a, b, _]| a.wrapping_sub(b)),
    ("(#0 * #1)", &[U, U], |[a, b, _]| a.wrapping_mul(b)),
    ("(#0 * #1 + #2)", &[U, U, U], |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
    ("(#0 & #1)", &[U, U], |[a, b, _]| a & b),
    ("(#0 | #1)", &[U, U], |[a, b, _]| a | b),
    ("(#0 ^ #1)", &[U, U], |[a, b, _]| a ^ b),
    ("(~#0)", &[U], |[a, ..]| !a),
    ("(-#0)", &[U], |[a, ..]| a.wrapping_neg()),
    ("(#0 << (#1 & 31u))", &[U, U], |[a, b, _]| a.wrapping_shl(b)),
    ("(#0 >> (#1 & 31u))", &[U, U], |[a, b, _]| a.wrapping_shr(b)),
    ("uint(int(#0) >> (#1 & 31u))", &[U, U], |[a, b, _]| signed(a).wrapping_shr(b).cast_unsigned()),
    ("(#0 / max(#1, 1u))", &[U, U], |[a, b, _]| a / b.max(1)),
    ("(#0 % max(#1, 1u))", &[U, U], |[a, b, _]| a % b.max(1)),
    ("uint(int(#0) / max(int(#1), 1))", &[U, U], |[a, b, _]| (signed(a) / signed(b).max(1)).cast_unsigned()),
    ("min(#0, #1)", &[U, U], |[a, b, _]| a.min(b)),
    ("max(#0, #1)", &[U, U], |[a, b, _]| a.max(b)),
    ("uint(min(int(#0), int(#1)))", &[U, U], |[a, b, _]| signed(a).min(signed(b)).cast_unsigned()),
    ("uint(abs(int(#0) >> 1))", &[U], |[a, ..]| (signed(a) >> 1).unsigned_abs()),
    ("uint(bitCount(#0))", &[U], |[a, ..]| a.count_ones()),
    ("uint(findMSB(#0))", &[U], |[a, ..]| a.checked_ilog2().unwrap_or(u32::MAX)),
    ("bitfieldReverse(#0)", &[U], |[a, ..]| a.reverse_bits()),
    ("bitfieldExtract(#0, int(#1 & 24u), 8)", &[U, U], |[a, b, _]| a >> (b & 24) & 0xff),
    ("(#0 ? #1 : #2)", &[B, U, U], |[c, a, b]| if c != 0 { a } else { b }),
    ("uint(#0)", &[B], |[a, ..]| a),
    ("uint(int(#0))", &[F], |[a, ..]| a),
];

/// None gives more than `FLOAT_BOUND` from operands within it.
const FLOAT_FORMS: &[Form] = &[
    ("clamp(#0 * #1 + #2, -64.0, 64.0)", &[F, F, F], |[a, b, c]| bounded(signed(a) * signed(b) + signed(c))),
    ("clamp(#0 - #1 * #2, -64.0, 64.0)", &[F, F, F], |[a, b, c]| bounded(signed(a) - signed(b) * signed(c))),
    ("floor((#0 + #1 + #2) * 0.25)", &[F, F, F], |[a, b, c]| {
        (signed(a.wrapping_add(b).wrapping_add(c)) >> 2).cast_unsigned()
    }),
    ("(fract(#0 * #1 * #2 / 64.0) * 64.0)", &[F, F, F], |[a, b, c]| a.wrapping_mul(b).wrapping_mul(c) & 63),
    ("trunc((#0 - #1) * 0.5)", &[F, F], |[a, b, _]| ((signed(a) - signed(b)) / 2).cast_unsigned()),
    ("clamp(#0, 0.0, 1.0)", &[F], |[a, ..]| signed(a).clamp(0, 1).cast_unsigned()),
    ("(-#0)", &[F], |[a, ..]| a.wrapping_neg()),
    ("abs(#0)", &[F], |[a, ..]| signed(a).unsigned_abs()),
    ("sign(#0)", &[F], |[a, ..]| signed(a).signum().cast_unsigned()),
    ("min(#0, #1)", &[F, F], |[a, b, _]| signed(a).min(signed(b)).cast_unsigned()),
    ("max(#0, #1)", &[F, F], |[a, b, _]| signed(a).max(signed(b)).cast_unsigned()),
    ("step(#0, #1)", &[F, F], |[a, b, _]| (signed(b) >= signed(a)).into()),
    ("mix(#1, #2, float(#0))", &[B, F, F], |[c, a, b]| if c != 0 { b } else { a }),
    ("(#0 ? #1 : #2)", &[B, F, F], |[c, a, b]| if c != 0 { a } else { b }),
    ("float(#0 & 63u)", &[U], |[a, ..]| a & 63),
    ("float(int(#0) >> 26)", &[U], |[a, ..]| (signed(a) >> 26).cast_unsigned()),
];

const BOOL_FORMS: &[Form] = &[
    ("(#0 < #1)", &[U, U], |[a, b, _]| (a < b).into()),
    ("(int(#0) >= int(#1))", &[U, U], |[a, b, _]| (signed(a) >= signed(b)).into()),
    ("((#0 & 3u) == (#1 & 3u))", &[U, U], |[a, b, _]| (a & 3 == b & 3).into()),
    ("((#0 & 5u) != 0u)", &[U], |[a, ..]| (a & 5 != 0).into()),
    ("(#0 < #1)", &[F, F], |[a, b, _]| (signed(a) < signed(b)).into()),
    ("(#0 >= #1)", &[F, F], |[a, b, _]| (signed(a) >= signed(b)).into()),
    ("(#0 + #1 > 0.0)", &[F, F], |[a, b, _]| (signed(a) + signed(b) > 0).into()),
    ("(#0 != #1)", &[F, F], |[a, b, _]| (a != b).into()),
    ("(#0 && #1)", &[B, B], |[a, b, _]| a & b),
    ("(#0 || #1)", &[B, B], |[a, b, _]| a | b),
    ("(#0 ^^ #1)", &[B, B], |[a, b, _]| a ^ b),
    ("(!#0)", &[B], |[a, ..]| a ^ 1),
];

fn bounded(number: i32) -> u32 {
    number.clamp(-FLOAT_BOUND, FLOAT_BOUND).cast_unsigned()
}

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: u32) -> Expression {
        if ty == U && depth > 0 && self.random.u8(..8) == 0 {
            let (array, index) = self.element(false, depth - 1);
            return Expression::new(index.text, move |machine| machine.words[array + (index.value)(machine) as usize]);
        }
        if depth == 0 || self.random.u8(..5) == 0 {
            return self.leaf(ty);
        }
        let (text, types, meaning) = *self.pick(match ty {
            U => UINT_FORMS,
            F => FLOAT_FORMS,
            B => BOOL_FORMS,
        });
        let operands: Vec<Expression> = types.iter().map(|&ty| self.expression(ty, depth - 1)).collect();
        let text = operands
            .iter()
            .enumerate()
            .fold(text.to_owned(), |text, (n, operand)| text.replace(&format!("#{n}"), &operand.text));
        Expression::new(text, move |machine| {
            meaning([0, 1, 2].map(|n| operands.get(n).map_or(0, |operand| (operand.value)(machine))))
        })
    }

    /// An array's first word, and an index whose text is that of the whole element.
    pub fn element(&mut self, is_written: bool, depth: u32) -> (usize, Expression) {
        let arrays: Vec<_> = self.arrays.iter().filter(|array| array.is_writable || !is_written).cloned().collect();
        let (array, index) = (self.pick(&arrays).clone(), self.expression(U, depth));
        let text = format!("{}[{} % {}u]", array.name, index.text, array.length);
        (array.word, Expression::new(text, move |machine| (index.value)(machine) % array.length))
    }

    fn leaf(&mut self, ty: Type) -> Expression {
        let variables: Vec<_> = self.variables.iter().filter(|variable| variable.ty == ty).cloned().collect();
        if !variables.is_empty() && self.random.u8(..4) > 0 {
            let variable = self.pick(&variables).clone();
            return Expression::new(variable.name, move |machine| machine.words[variable.word]);
        }
        let (text, word) = self.constant(ty);
        Expression::new(text, move |_| word)
    }

    pub fn constant(&mut self, ty: Type) -> (String, u32) {
        let word = match (ty, self.random.u8(..4)) {
            (B, choice) => u32::from(choice % 2),
            (F, 0 | 1) => self.random.i32(-1..3).cast_unsigned(),
            (F, _) => self.random.i32(-FLOAT_BOUND..=FLOAT_BOUND).cast_unsigned(),
            (U, 0) => self.random.u32(..),
            (U, 1) => *self.pick(&[8, 16, 24, 31, 0xff, 0xffff, 0x1_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX]),
            (U, _) => self.random.u32(..12),
        };
        let text = match ty {
            U => format!("{word}u"),
            F => format!("({}.0)", signed(word)),
            B => (word != 0).to_string(),
        };
        (text, word)
    }
}
