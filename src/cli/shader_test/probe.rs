//! Checks on pixels and buffers.

use std::cmp::Ordering;

use super::words::Words;
use super::{Failure, fail};
use crate::artifact::{ComponentType, ValueType};
use crate::sim::{Location, Memory, Numeric, Surface};

/// How far each channel may be from what a probe expects, until a `tolerance` command.
pub const DEFAULT_TOLERANCE: [f32; 4] = [0.01; 4];

/// Pixels of a framebuffer, as x, y, width and height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Area {
    /// In pixels.
    Absolute([u32; 4]),
    /// In fractions of the framebuffer.
    Relative([f32; 4]),
    /// One pixel, at fractions of the framebuffer.
    RelativePixel([f32; 2]),
}

impl Area {
    fn pixels(self, size: [u32; 3]) -> [u32; 4] {
        let scale = |fraction: f32, n: usize| (fraction * size[n % 2] as f32) as u32;
        match self {
            Self::Absolute(area) => area,
            Self::Relative(area) => std::array::from_fn(|n| scale(area[n], n)),
            Self::RelativePixel(at) => {
                let [x, y] = [0, 1].map(|n| scale(at[n], n).min(size[n].saturating_sub(1)));
                [x, y, 1, 1]
            }
        }
    }
}

/// A check that pixels have one colour, or one depth.
#[derive(Clone, Debug, PartialEq)]
pub struct PixelProbe {
    /// Where to look.
    pub area: Area,
    /// The first one, three or four channels.
    pub expected: Vec<f32>,
}

impl PixelProbe {
    /// Parses what follows `probe` or `relative probe`.
    pub(super) fn parse(words: &mut Words<'_>, relative: bool) -> Result<Self, Failure> {
        let (all, rect) = (words.eat("all"), words.eat("rect"));
        let channels = match words.word()? {
            "depth" => 1,
            "rgb" => 3,
            "rgba" => 4,
            other => return Err(Failure::Unsupported(format!("a probe of `{other}`"))),
        };
        words.eat("int");
        let area = match (relative, rect) {
            _ if all => Area::Relative([0.0, 0.0, 1.0, 1.0]),
            (true, true) => Area::Relative(words.floats()?),
            (true, false) => Area::RelativePixel(words.floats()?),
            (false, true) => Area::Absolute(words.integers()?),
            (false, false) => Area::Absolute([words.integer()?, words.integer()?, 1, 1]),
        };
        Ok(Self { area, expected: (0..channels).map(|_| words.float()).collect::<Result<_, _>>()? })
    }

    /// Checks a surface whose first row is the bottom of the picture.
    pub fn check(&self, memory: &Memory, surface: &Surface, tolerance: [f32; 4]) -> Result<(), Failure> {
        let level = surface.mip_count_lod;
        let [left, bottom, width, height] = self.area.pixels(surface.size(level));
        let columns = left..left.saturating_add(width);
        for (x, y) in (bottom..bottom.saturating_add(height)).flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let Some(texel) = surface.load(memory, Location { x, y, level, ..Location::default() }) else {
                fail!("pixel ({x}, {y}) is outside the framebuffer");
            };
            let channels = self.expected.len();
            if let Some(channel) = texel[..channels].iter().position(|value| value.poisoned) {
                fail!("channel {channel} of pixel ({x}, {y}) is undefined, so a GPU might show anything");
            }
            let found = texel.map(|value| match surface.format.numeric() {
                Numeric::Uint => value.bits as f32,
                Numeric::Sint => value.bits as i32 as f32,
                _ => value.as_float(),
            });
            if !(0..channels).all(|n| (found[n] - self.expected[n]).abs() <= tolerance[n]) {
                fail!("pixel ({x}, {y}) is {:.3?}, not {:.3?}", &found[..channels], self.expected);
            }
        }
        Ok(())
    }
}

/// How a value is to compare with the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[allow(missing_docs)]
pub enum Relation {
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
}

impl Relation {
    fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::NotEqual => order.is_none_or(Ordering::is_ne),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }
}

/// A check on one number in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordProbe {
    /// The buffer's binding.
    pub binding: u32,
    /// In bytes.
    pub offset: u32,
    /// The number's type.
    pub ty: ComponentType,
    /// How it is to compare.
    pub relation: Relation,
    /// The bits of the expected value.
    pub expected: u64,
}

/// A number, as its type orders it.
#[derive(PartialEq, PartialOrd, Debug)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

/// Reads the name of a scalar type, as `ssbo` commands spell it.
pub(super) fn scalar_type(words: &mut Words<'_>) -> Result<ComponentType, Failure> {
    if words.eat("int64") {
        Ok(ComponentType::Int64)
    } else if words.eat("uint64") {
        Ok(ComponentType::Uint64)
    } else {
        words.name().map(|ty: ValueType| ty.component)
    }
}

impl WordProbe {
    pub(super) fn parse(words: &mut Words<'_>, ty: ComponentType, binding: u32, offset: u32) -> Result<Self, Failure> {
        Ok(Self { binding, offset, ty, relation: words.name()?, expected: words.bits(ty)? })
    }

    /// Checks a buffer surface.
    pub fn check(&self, memory: &Memory, buffer: &Surface) -> Result<(), Failure> {
        let Self { offset, ty, relation, .. } = *self;
        let Some(address) = buffer.buffer_address(offset, ty.size()) else {
            fail!("offset {offset} is outside the buffer")
        };
        let mut bytes = [0; 8];
        if memory.read(address, &mut bytes[..ty.size() as usize]) {
            fail!("the value at offset {offset} is undefined, so a GPU might give anything");
        }
        let [found, expected] = [u64::from_le_bytes(bytes), self.expected].map(|bits| match ty {
            ComponentType::Float16 => Number::Float(half::f16::from_bits(bits as u16).into()),
            ComponentType::Float => Number::Float(f32::from_bits(bits as u32).into()),
            ComponentType::Double => Number::Float(f64::from_bits(bits)),
            ComponentType::Int8 | ComponentType::Int16 | ComponentType::Int | ComponentType::Int64 => {
                let spare = 64 - 8 * ty.size();
                Number::Integer(((bits << spare) as i64 >> spare).into())
            }
            _ => Number::Integer(bits.into()),
        });
        if !relation.holds(found.partial_cmp(&expected)) {
            fail!("the value at offset {offset} is {found}, which is not {relation} {expected}");
        }
        Ok(())
    }
}
