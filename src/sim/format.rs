//! Surface formats: how a texel or a vertex element lies in memory.

use half::f16;

use super::memory::{Dword, Memory};

/// Red, green, blue and alpha: floats, or integers for an integer format.
pub type Texel = [Dword; 4];

/// What a channel's bits stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    /// From 0 to 1.
    Unorm,
    /// From 0 to 1, with the colours on the sRGB curve.
    Srgb,
    /// From -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float of 10, 11, 16 or 32 bits.
    Float,
}

/// Where a field of a texel goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    R,
    G,
    B,
    A,
    /// Luminance: red, green and blue.
    L,
    /// Intensity: all four.
    I,
    /// Padding.
    X,
}

impl Channel {
    fn components(self) -> std::ops::Range<usize> {
        match self {
            Self::L => 0..3,
            Self::I => 0..4,
            Self::X => 0..0,
            single => single as usize..single as usize + 1,
        }
    }
}

macro_rules! formats {
    ($($name:ident = $number:literal, $numeric:ident, $($channel:ident $bits:literal)*;)*) => {
        /// `SURFACE_FORMAT`, by the hardware's names and numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumString, strum::VariantArray)]
        #[repr(u16)]
        #[allow(missing_docs, non_camel_case_types)]
        pub enum Format { $($name = $number),* }

        impl Format {
            /// What the bits of each channel stand for.
            pub fn numeric(self) -> Numeric {
                match self { $(Self::$name => Numeric::$numeric),* }
            }

            /// Bytes in a texel.
            pub fn size(self) -> u32 {
                match self { $(Self::$name => (0 $(+ $bits)*) / 8),* }
            }

            /// Each field and its width, from the lowest bit up.
            fn fields(self) -> &'static [(Channel, u32)] {
                match self { $(Self::$name => &[$((Channel::$channel, $bits)),*]),* }
            }
        }
    };
}

formats! {
    R32G32B32A32_FLOAT = 0, Float, R 32 G 32 B 32 A 32;
    R32G32B32A32_SINT = 1, Sint, R 32 G 32 B 32 A 32;
    R32G32B32A32_UINT = 2, Uint, R 32 G 32 B 32 A 32;
    R32G32B32X32_FLOAT = 6, Float, R 32 G 32 B 32 X 32;
    R32G32B32_FLOAT = 64, Float, R 32 G 32 B 32;
    R32G32B32_SINT = 65, Sint, R 32 G 32 B 32;
    R32G32B32_UINT = 66, Uint, R 32 G 32 B 32;
    R16G16B16A16_UNORM = 128, Unorm, R 16 G 16 B 16 A 16;
    R16G16B16A16_SNORM = 129, Snorm, R 16 G 16 B 16 A 16;
    R16G16B16A16_SINT = 130, Sint, R 16 G 16 B 16 A 16;
    R16G16B16A16_UINT = 131, Uint, R 16 G 16 B 16 A 16;
    R16G16B16A16_FLOAT = 132, Float, R 16 G 16 B 16 A 16;
    R32G32_FLOAT = 133, Float, R 32 G 32;
    R32G32_SINT = 134, Sint, R 32 G 32;
    R32G32_UINT = 135, Uint, R 32 G 32;
    B8G8R8A8_UNORM = 192, Unorm, B 8 G 8 R 8 A 8;
    B8G8R8A8_UNORM_SRGB = 193, Srgb, B 8 G 8 R 8 A 8;
    R10G10B10A2_UNORM = 194, Unorm, R 10 G 10 B 10 A 2;
    R10G10B10A2_UINT = 196, Uint, R 10 G 10 B 10 A 2;
    R8G8B8A8_UNORM = 199, Unorm, R 8 G 8 B 8 A 8;
    R8G8B8A8_UNORM_SRGB = 200, Srgb, R 8 G 8 B 8 A 8;
    R8G8B8A8_SNORM = 201, Snorm, R 8 G 8 B 8 A 8;
    R8G8B8A8_SINT = 202, Sint, R 8 G 8 B 8 A 8;
    R8G8B8A8_UINT = 203, Uint, R 8 G 8 B 8 A 8;
    R16G16_UNORM = 204, Unorm, R 16 G 16;
    R16G16_SNORM = 205, Snorm, R 16 G 16;
    R16G16_SINT = 206, Sint, R 16 G 16;
    R16G16_UINT = 207, Uint, R 16 G 16;
    R16G16_FLOAT = 208, Float, R 16 G 16;
    R11G11B10_FLOAT = 211, Float, R 11 G 11 B 10;
    R32_SINT = 214, Sint, R 32;
    R32_UINT = 215, Uint, R 32;
    R32_FLOAT = 216, Float, R 32;
    R24_UNORM_X8_TYPELESS = 217, Unorm, R 24 X 8;
    B8G8R8X8_UNORM = 233, Unorm, B 8 G 8 R 8 X 8;
    R8G8B8X8_UNORM = 235, Unorm, R 8 G 8 B 8 X 8;
    B5G6R5_UNORM = 256, Unorm, B 5 G 6 R 5;
    R8G8_UNORM = 262, Unorm, R 8 G 8;
    R8G8_SNORM = 263, Snorm, R 8 G 8;
    R8G8_SINT = 264, Sint, R 8 G 8;
    R8G8_UINT = 265, Uint, R 8 G 8;
    R16_UNORM = 266, Unorm, R 16;
    R16_SNORM = 267, Snorm, R 16;
    R16_SINT = 268, Sint, R 16;
    R16_UINT = 269, Uint, R 16;
    R16_FLOAT = 270, Float, R 16;
    R8_UNORM = 320, Unorm, R 8;
    R8_SNORM = 321, Snorm, R 8;
    R8_SINT = 322, Sint, R 8;
    R8_UINT = 323, Uint, R 8;
    A8_UNORM = 324, Unorm, A 8;
    I8_UNORM = 325, Unorm, I 8;
    L8_UNORM = 326, Unorm, L 8;
    RAW = 511, Uint, R 8;
}

impl Format {
    /// Whether texels are integers.
    pub fn is_integer(self) -> bool {
        matches!(self.numeric(), Numeric::Uint | Numeric::Sint)
    }

    /// One, as a float or an integer.
    pub fn one(self) -> Dword {
        if self.is_integer() { Dword::new(1) } else { Dword::float(1.0) }
    }

    /// Whether `component` (0 for red) is stored.
    pub fn has_component(self, component: usize) -> bool {
        self.fields().iter().any(|(channel, _)| channel.components().contains(&component))
    }

    /// Reads a texel. Missing colours are zero, and a missing alpha is one.
    pub fn read(self, memory: &Memory, address: u64) -> Texel {
        let mut bytes = [0; 16];
        let any_poison = memory.read(address, &mut bytes[..self.size() as usize]);
        let packed = u128::from_le_bytes(bytes);
        let mut texel = [Dword::ZERO, Dword::ZERO, Dword::ZERO, self.one()];
        for (channel, shift, width) in self.placed_fields() {
            let bits = self.numeric_of(channel).decode((packed >> shift) as u32 & mask(width), width);
            let span = byte_span(shift, width);
            let poisoned = any_poison && memory.read(address + span.start as u64, &mut bytes[span]);
            texel[channel.components()].fill(Dword { bits, poisoned });
        }
        texel
    }

    /// Converts and writes a texel.
    pub fn write(self, memory: &mut Memory, address: u64, texel: Texel) {
        let stored = || {
            let fields = self.placed_fields().filter(|&(channel, ..)| channel != Channel::X);
            fields.map(|(channel, shift, width)| (texel[channel.components().start], channel, shift, width))
        };
        let packed = stored().fold(0, |packed, (value, channel, shift, width)| {
            packed | u128::from(self.numeric_of(channel).encode(value.bits, width) & mask(width)) << shift
        });
        let bytes = packed.to_le_bytes();
        memory.write(address, &bytes[..self.size() as usize], false);
        for (.., shift, width) in stored().filter(|(value, ..)| value.poisoned) {
            let span = byte_span(shift, width);
            memory.write(address + span.start as u64, &bytes[span], true);
        }
    }

    fn placed_fields(self) -> impl Iterator<Item = (Channel, u32, u32)> {
        self.fields().iter().scan(0, |shift, &(channel, width)| {
            *shift += width;
            Some((channel, *shift - width, width))
        })
    }

    fn numeric_of(self, channel: Channel) -> Numeric {
        match self.numeric() {
            Numeric::Srgb if channel == Channel::A => Numeric::Unorm,
            numeric => numeric,
        }
    }
}

fn mask(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

fn byte_span(shift: u32, width: u32) -> std::ops::Range<usize> {
    (shift / 8) as usize..(shift + width).div_ceil(8) as usize
}

/// The low `width` bits of `bits`, as a signed number.
pub(super) fn sign_extend(bits: u32, width: u32) -> i32 {
    (bits << (32 - width)) as i32 >> (32 - width)
}

impl Numeric {
    fn decode(self, bits: u32, width: u32) -> u32 {
        let unit = || bits as f32 / mask(width) as f32;
        match self {
            Self::Uint => bits,
            Self::Sint => sign_extend(bits, width) as u32,
            Self::Unorm => unit().to_bits(),
            Self::Srgb if unit() <= 0.04045 => (unit() / 12.92).to_bits(),
            Self::Srgb => libm::powf((unit() + 0.055) / 1.055, 2.4).to_bits(),
            Self::Snorm => (sign_extend(bits, width) as f32 / mask(width - 1) as f32).max(-1.0).to_bits(),
            Self::Float if width == 32 => bits,
            // The 10- and 11-bit floats are halves with no sign and a shorter fraction.
            Self::Float => f16::from_bits((bits << 15u32.saturating_sub(width)) as u16).to_f32().to_bits(),
        }
    }

    fn encode(self, bits: u32, width: u32) -> u32 {
        let value = f32::from_bits(bits);
        let unorm = |value: f32| (f64::from(value.clamp(0.0, 1.0)) * f64::from(mask(width)) + 0.5) as u32;
        match self {
            Self::Uint => bits.min(mask(width)),
            Self::Sint => (bits as i32).clamp(!mask(width - 1) as i32, mask(width - 1) as i32) as u32,
            Self::Unorm => unorm(value),
            Self::Srgb if value <= 0.003_130_8 => unorm(value * 12.92),
            Self::Srgb => unorm(1.055 * libm::powf(value, 1.0 / 2.4) - 0.055),
            Self::Snorm => (value.clamp(-1.0, 1.0) * mask(width - 1) as f32).round() as i32 as u32,
            Self::Float if width == 32 => bits,
            Self::Float if width == 16 => f16::from_f32(value).to_bits().into(),
            Self::Float if value < 0.0 => 0,
            Self::Float => u32::from(f16::from_f32(value).to_bits() & 0x7fff) >> (15 - width),
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_format_keeps_zero_and_one() {
        for &format in Format::VARIANTS {
            for value in [Dword::ZERO, format.one()] {
                let mut memory = Memory::poisoned();
                format.write(&mut memory, 0, [value; 4]);
                let texel = format.read(&memory, 0);
                assert!((0..4).all(|n| !format.has_component(n) || texel[n] == value), "{format:?}: {texel:?}");
            }
        }
    }

    #[test]
    fn fields_are_packed_from_the_low_bits() {
        let mut memory = Memory::poisoned();
        Format::B8G8R8A8_UNORM.write(&mut memory, 0, [1.0, 0.5, 0.0, 2.0].map(Dword::float));
        Format::R11G11B10_FLOAT.write(&mut memory, 4, [1.0, -1.0, 2.0, 0.0].map(Dword::float));
        assert_eq!([0, 4].map(|at| memory.read_dword(at).bits), [0xffff_8000, 0x8000_03c0]);
    }

    #[test]
    fn poison_stays_in_its_channel() {
        let mut memory = Memory::zeroed();
        Format::R8G8B8A8_UNORM.write(&mut memory, 0, [Dword::ZERO, Dword::ZERO, Dword::ZERO, Dword::POISON]);
        assert_eq!(Format::R8G8B8A8_UNORM.read(&memory, 0).map(|c| c.poisoned), [false, false, false, true]);
    }
}
