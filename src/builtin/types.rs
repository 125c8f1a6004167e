//! The types that the language itself names: scalars, vectors, matrices and opaque handles.

use std::fmt;

use super::{Feature, Features};

/// The type of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Self; 12] = {
        use Scalar::*;
        [F32, I32, U32, Bool, F64, I64, U64, F16, I16, U16, I8, U8]
    };

    /// The integer type of 8, 16, 32 or 64 bits.
    pub const fn integer(bits: u32, signed: bool) -> Self {
        let [unsigned_type, signed_type] = match bits {
            8 => [Self::U8, Self::I8],
            16 => [Self::U16, Self::I16],
            32 => [Self::U32, Self::I32],
            _ => [Self::U64, Self::I64],
        };
        if signed { signed_type } else { unsigned_type }
    }

    /// The width in memory.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub const fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether a value takes two words.
    pub const fn is_wide(self) -> bool {
        self.bits() == 64
    }

    /// The feature that a shader needs to have values of this type.
    pub const fn feature(self) -> Feature {
        match self {
            Self::Bool | Self::I32 | Self::F32 => Feature::Always,
            Self::U32 => Feature::Glsl130,
            Self::I8 | Self::U8 => Feature::Int8,
            Self::I16 | Self::U16 => Feature::Int16,
            Self::I64 | Self::U64 => Feature::Int64,
            Self::F16 => Feature::Float16,
            Self::F64 => Feature::Double,
        }
    }

    /// The name of the scalar type, and the prefix of its vectors and matrices.
    pub const fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Bool => ("bool", "b"),
            Self::I8 => ("int8_t", "i8"),
            Self::U8 => ("uint8_t", "u8"),
            Self::I16 => ("int16_t", "i16"),
            Self::U16 => ("uint16_t", "u16"),
            Self::I32 => ("int", "i"),
            Self::U32 => ("uint", "u"),
            Self::I64 => ("int64_t", "i64"),
            Self::U64 => ("uint64_t", "u64"),
            Self::F16 => ("float16_t", "f16"),
            Self::F32 => ("float", ""),
            Self::F64 => ("double", "d"),
        }
    }
}

/// A scalar, vector or matrix type. A vector is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

impl Shape {
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }

    pub const fn vector(scalar: Scalar, rows: u8) -> Self {
        Self { scalar, rows, columns: 1 }
    }

    pub const fn matrix(scalar: Scalar, columns: u8, rows: u8) -> Self {
        Self { scalar, rows, columns }
    }

    /// The same dimensions, of another scalar.
    pub const fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub const fn column(self) -> Self {
        Self::vector(self.scalar, self.rows)
    }

    pub const fn components(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    pub const fn is_scalar(self) -> bool {
        self.rows == 1
    }

    pub const fn is_vector(self) -> bool {
        self.rows > 1 && self.columns == 1
    }

    pub const fn is_matrix(self) -> bool {
        self.columns > 1
    }

    /// The type of that name, and the feature that makes the name a keyword.
    pub fn from_name(name: &str) -> Option<(Self, Feature)> {
        let scalar = |spelled: &str, pick: fn((&'static str, &'static str)) -> &'static str| match spelled {
            "int32_t" | "i32" => Some((Scalar::I32, Feature::ExplicitTypes)),
            "uint32_t" | "u32" => Some((Scalar::U32, Feature::ExplicitTypes)),
            "float32_t" | "f32" => Some((Scalar::F32, Feature::ExplicitTypes)),
            "float64_t" | "f64" => Some((Scalar::F64, Feature::ExplicitTypes)),
            _ => Scalar::ALL.into_iter().find(|scalar| pick(scalar.spelling()) == spelled).map(|it| (it, it.feature())),
        };
        let (prefix, rows, columns, spelled_out) = match *name.as_bytes() {
            [ref prefix @ .., b'v', b'e', b'c', rows @ b'2'..=b'4'] => (prefix, rows, b'1', false),
            [ref prefix @ .., b'm', b'a', b't', size @ b'2'..=b'4'] => (prefix, size, size, false),
            [ref prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
                (prefix, rows, columns, true)
            }
            [b'b' | b'd' | b'f' | b'i' | b'u', _, .., b't' | b'l' | b'e'] => {
                let (scalar, feature) = scalar(name, |it| it.0).filter(|_| name.len() != 3 || name == "int")?;
                return Some((Self::scalar(scalar), feature));
            }
            _ => return None,
        };
        let prefix = Some(&name[..prefix.len()]).filter(|prefix| prefix.len() <= 3)?;
        let (scalar, feature) = scalar(prefix, |it| it.1)?;
        let shape = Self::matrix(scalar, columns - b'0', rows - b'0');
        let feature = if spelled_out && feature == Feature::Always { Feature::Glsl120 } else { feature };
        (scalar.is_float() || !shape.is_matrix()).then_some((shape, feature))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, prefix) = self.scalar.spelling();
        match (self.columns, self.rows) {
            (1, 1) => f.write_str(name),
            (1, rows) => write!(f, "{prefix}vec{rows}"),
            (columns, rows) if columns == rows => write!(f, "{prefix}mat{rows}"),
            (columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
        }
    }
}

/// The dimensionality of a texture or image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Rect,
    Buffer,
    Multisample,
}

impl Dim {
    /// Longer spellings come before their prefixes.
    const SPELLINGS: [(Self, &'static str); 7] = [
        (Self::Rect, "2DRect"),
        (Self::Multisample, "2DMS"),
        (Self::D1, "1D"),
        (Self::D2, "2D"),
        (Self::D3, "3D"),
        (Self::Cube, "Cube"),
        (Self::Buffer, "Buffer"),
    ];

    /// How many coordinates address a texel of one layer.
    pub const fn coordinates(self) -> u8 {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Rect | Self::Multisample => 2,
            Self::D3 | Self::Cube => 3,
        }
    }

    /// Whether there can be more than one level of detail.
    pub const fn has_levels(self) -> bool {
        !matches!(self, Self::Rect | Self::Buffer | Self::Multisample)
    }
}

/// What an opaque type is a handle to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueKind {
    /// A texture together with its sampling state, such as `sampler2D`.
    Combined,
    /// Vulkan's `texture2D` and its like.
    Texture,
    /// Vulkan's `sampler` and `samplerShadow`.
    Sampler,
    Image,
    SubpassInput,
    AtomicCounter,
}

/// An opaque type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub kind: OpaqueKind,
    pub dim: Dim,
    /// The type of a texel's components.
    pub sampled: Scalar,
    pub arrayed: bool,
    pub shadow: bool,
}

impl Opaque {
    pub const ATOMIC_COUNTER: Self = Self::plain(OpaqueKind::AtomicCounter, Dim::Buffer, Scalar::U32);

    const fn plain(kind: OpaqueKind, dim: Dim, sampled: Scalar) -> Self {
        Self { kind, dim, sampled, arrayed: false, shadow: false }
    }

    /// The type of that name.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "atomic_uint" => return Some(Self::ATOMIC_COUNTER),
            "sampler" | "samplerShadow" => return Some(Self::plain(OpaqueKind::Sampler, Dim::D2, Scalar::F32)),
            _ => {}
        }
        let (sampled, name) = match name.as_bytes() {
            [b'i', b's' | b't' | b'i', ..] => (Scalar::I32, &name[1..]),
            [b'u', ..] => (Scalar::U32, &name[1..]),
            _ => (Scalar::F32, name),
        };
        match name {
            "subpassInput" => return Some(Self::plain(OpaqueKind::SubpassInput, Dim::D2, sampled)),
            "subpassInputMS" => return Some(Self::plain(OpaqueKind::SubpassInput, Dim::Multisample, sampled)),
            _ => {}
        }
        let kinds = [(OpaqueKind::Combined, "sampler"), (OpaqueKind::Texture, "texture"), (OpaqueKind::Image, "image")];
        let (kind, name) = kinds.into_iter().find_map(|(kind, prefix)| Some((kind, name.strip_prefix(prefix)?)))?;
        let (dim, name) = Dim::SPELLINGS.into_iter().find_map(|(dim, text)| Some((dim, name.strip_prefix(text)?)))?;
        let (arrayed, shadow) = match name {
            "" => (false, false),
            "Array" => (true, false),
            "Shadow" => (false, true),
            "ArrayShadow" => (true, true),
            _ => return None,
        };
        let can_array = !matches!(dim, Dim::D3 | Dim::Rect | Dim::Buffer);
        let can_shadow = kind == OpaqueKind::Combined
            && sampled == Scalar::F32
            && !matches!(dim, Dim::D3 | Dim::Buffer | Dim::Multisample);
        ((can_array || !arrayed) && (can_shadow || !shadow)).then_some(Self { kind, dim, sampled, arrayed, shadow })
    }

    /// What a shader needs to name this type.
    pub fn features(self) -> Features {
        let kind = match self.kind {
            OpaqueKind::AtomicCounter => return Features::new(&[Feature::AtomicCounters]),
            OpaqueKind::Texture | OpaqueKind::Sampler | OpaqueKind::SubpassInput => Feature::Vulkan,
            OpaqueKind::Image => Feature::Images,
            OpaqueKind::Combined if self.sampled != Scalar::F32 => Feature::Glsl130,
            OpaqueKind::Combined if self.shadow && self.dim == Dim::Cube => Feature::Glsl130,
            OpaqueKind::Combined if self.shadow => Feature::ShadowSamplers,
            OpaqueKind::Combined => Feature::Always,
        };
        let is_image = self.kind == OpaqueKind::Image;
        let dim = match (self.dim, self.arrayed) {
            (Dim::D1, _) => Feature::Desktop,
            (Dim::Rect | Dim::Multisample, _) if is_image => Feature::Desktop,
            (Dim::Cube, true) if is_image => Feature::ImageCubeArrays,
            (Dim::Buffer, _) if is_image => Feature::ImageBuffers,
            (Dim::D2, _) | (Dim::Cube, false) => Feature::Always,
            (Dim::D3, _) => Feature::Texture3D,
            (Dim::Cube, true) => Feature::CubeArrays,
            (Dim::Rect, _) => Feature::Rectangles,
            (Dim::Buffer, _) => Feature::TextureBuffers,
            (Dim::Multisample, false) => Feature::Multisample,
            (Dim::Multisample, true) => Feature::MultisampleArrays,
        };
        Features::new(&[kind, dim, if self.arrayed { Feature::TextureArrays } else { Feature::Always }])
    }
}

impl fmt::Display for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = self.sampled.spelling().1;
        let kind = match self.kind {
            OpaqueKind::AtomicCounter => return f.write_str("atomic_uint"),
            OpaqueKind::Sampler => return f.write_str("sampler"),
            OpaqueKind::SubpassInput => {
                return write!(f, "{prefix}subpassInput{}", if self.dim == Dim::Multisample { "MS" } else { "" });
            }
            OpaqueKind::Combined => "sampler",
            OpaqueKind::Texture => "texture",
            OpaqueKind::Image => "image",
        };
        let dim = Dim::SPELLINGS.iter().find(|(dim, _)| *dim == self.dim).map_or("", |(_, text)| text);
        let array = if self.arrayed { "Array" } else { "" };
        write!(f, "{prefix}{kind}{dim}{array}{}", if self.shadow { "Shadow" } else { "" })
    }
}

/// A type with no parts that the user defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BasicType {
    Void,
    Numeric(Shape),
    Opaque(Opaque),
}
