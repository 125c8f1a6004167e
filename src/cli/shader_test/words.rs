//! The words of one line of a script.

use std::str::FromStr;

use super::{Failure, fail};
use crate::artifact::ComponentType;

/// A cursor over a line. Brackets, commas and semicolons only separate words.
pub(super) struct Words<'a> {
    words: Vec<&'a str>,
    next: usize,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        let words = line.split(|c: char| c.is_whitespace() || "(),;".contains(c));
        Self { words: words.filter(|word| !word.is_empty()).collect(), next: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.next == self.words.len()
    }

    /// Skips `phrase` if it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let matches = phrase.split(' ').enumerate().all(|(n, word)| self.words.get(self.next + n) == Some(&word));
        self.next += if matches { phrase.split(' ').count() } else { 0 };
        matches
    }

    pub fn word(&mut self) -> Result<&'a str, Failure> {
        let Some(word) = self.words.get(self.next) else { fail!("the command ends too soon") };
        self.next += 1;
        Ok(word)
    }

    /// A name from a fixed set.
    pub fn name<T: FromStr>(&mut self) -> Result<T, Failure> {
        let word = self.word()?;
        word.strip_prefix("GL_").unwrap_or(word).parse().map_err(|_| Failure::Unsupported(format!("`{word}`")))
    }

    /// The bits of a number of the given type. In hexadecimal, a float is given by its bits.
    pub fn bits(&mut self, ty: ComponentType) -> Result<u64, Failure> {
        let word = self.word()?;
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let float = || word.parse::<f64>().or_else(|_| word.trim_end_matches(['f', 'F']).parse()).ok();
        let bits = match (digits.strip_prefix("0x"), ty) {
            (Some(hex), _) => i128::from_str_radix(hex, 16).ok().map(|value| (sign * value) as u64),
            (None, ComponentType::Double) => float().map(f64::to_bits),
            (None, ComponentType::Float) => float().map(|value| (value as f32).to_bits().into()),
            (None, ComponentType::Float16) => float().map(|value| half::f16::from_f64(value).to_bits().into()),
            (None, _) => word
                .trim_end_matches(['u', 'U', 'l', 'L'])
                .parse::<i128>()
                .ok()
                .or_else(|| float().map(|value| value as i128))
                .map(|value| value as u64),
        };
        let bits = bits.ok_or_else(|| Failure::Failed(format!("`{word}` is not a number")))?;
        Ok(bits & u64::MAX >> (64 - 8 * ty.size()))
    }

    pub fn integer(&mut self) -> Result<u32, Failure> {
        self.bits(ComponentType::Uint).map(|bits| bits as u32)
    }

    pub fn float(&mut self) -> Result<f32, Failure> {
        self.bits(ComponentType::Float).map(|bits| f32::from_bits(bits as u32))
    }

    pub fn integers<const N: usize>(&mut self) -> Result<[u32; N], Failure> {
        self.several(Self::integer)
    }

    pub fn floats<const N: usize>(&mut self) -> Result<[f32; N], Failure> {
        self.several(Self::float)
    }

    /// Reads up to the end of the line.
    pub fn rest<T>(&mut self, read: impl Fn(&mut Self) -> Result<T, Failure>) -> Result<Vec<T>, Failure> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| read(self))).collect()
    }

    fn several<T: Copy + Default, const N: usize>(
        &mut self,
        read: fn(&mut Self) -> Result<T, Failure>,
    ) -> Result<[T; N], Failure> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = read(self)?;
        }
        Ok(values)
    }
}
