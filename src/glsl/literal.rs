//! The values of numeric literals.

use crate::builtin::Scalar;

/// A number as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Literal {
    pub scalar: Scalar,
    /// For an integer its whole value, which may be too large for its type. For a float, its bits as constants hold them.
    pub bits: u64,
    pub has_suffix: bool,
    pub is_decimal: bool,
}

/// Reads a number, or says what is wrong with it.
pub fn parse(text: &str) -> Result<Literal, &'static str> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let digits = hex.unwrap_or(text);
    let is_suffix = |c: char| c.is_ascii_alphabetic() && !(hex.is_some() && c.is_ascii_hexdigit());
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(is_suffix).len());
    let is_float = hex.is_none() && digits.bytes().any(|byte| !byte.is_ascii_digit());
    let scalar = match (suffix, is_float) {
        ("" | "f" | "F", true) => Scalar::F32,
        ("lf" | "LF" | "lF" | "Lf", true) => Scalar::F64,
        ("hf" | "HF", true) => Scalar::F16,
        ("", false) => Scalar::I32,
        ("u" | "U", false) => Scalar::U32,
        ("l" | "L", false) => Scalar::I64,
        ("ul" | "UL", false) => Scalar::U64,
        ("s" | "S", false) => Scalar::I16,
        ("us" | "US", false) => Scalar::U16,
        ("f" | "F", false) => return Err("a float needs a decimal point or an exponent"),
        _ => return Err("its suffix is not valid"),
    };
    let radix = if hex.is_some() {
        16
    } else if digits.starts_with('0') {
        8
    } else {
        10
    };
    let malformed = "it is malformed";
    let bits = match scalar {
        Scalar::F32 => digits.parse::<f32>().or(Err(malformed))?.to_bits().into(),
        Scalar::F64 => digits.parse::<f64>().or(Err(malformed))?.to_bits(),
        Scalar::F16 => half::f16::from_f64(digits.parse().or(Err(malformed))?).to_f32().to_bits().into(),
        _ => u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
            std::num::IntErrorKind::PosOverflow => "it does not fit in 64 bits",
            _ if radix == 8 => "a leading 0 makes it octal, which has no 8 or 9",
            _ => malformed,
        })?,
    };
    Ok(Literal { scalar, bits, has_suffix: !suffix.is_empty(), is_decimal: radix == 10 })
}
