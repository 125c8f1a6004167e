//! Qualifiers, once their spelling and order no longer matter.

use strum::VariantArray;

use crate::builtin::Scalar;

/// Where a variable lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Storage {
    /// In a function, as its parameters do.
    #[default]
    Local,
    Global,
    In,
    Out,
    Uniform,
    Buffer,
    Shared,
}

bitflags::bitflags! {
    /// The qualifiers that are either there or not.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const CONST = 1;
        const FLAT = 1 << 1;
        const SMOOTH = 1 << 2;
        const NOPERSPECTIVE = 1 << 3;
        const PERVERTEX = 1 << 4;
        const CENTROID = 1 << 5;
        const SAMPLE = 1 << 6;
        const PATCH = 1 << 7;
        const INVARIANT = 1 << 8;
        const PRECISE = 1 << 9;
        const COHERENT = 1 << 10;
        const VOLATILE = 1 << 11;
        const RESTRICT = 1 << 12;
        const READONLY = 1 << 13;
        const WRITEONLY = 1 << 14;
        const NONUNIFORM = 1 << 15;
        const LOWP = 1 << 16;
        const MEDIUMP = 1 << 17;
        const HIGHP = 1 << 18;
    }
}

impl Flags {
    pub const INTERPOLATION: Self = Self::FLAT.union(Self::SMOOTH).union(Self::NOPERSPECTIVE).union(Self::PERVERTEX);
    pub const AUXILIARY: Self = Self::CENTROID.union(Self::SAMPLE).union(Self::PATCH);
    pub const ACCESS: Self = Self::READONLY.union(Self::WRITEONLY);
    pub const MEMORY: Self = Self::COHERENT.union(Self::VOLATILE).union(Self::RESTRICT).union(Self::ACCESS);
    pub const PRECISION: Self = Self::LOWP.union(Self::MEDIUMP).union(Self::HIGHP);
    pub const EXACT: Self = Self::INVARIANT.union(Self::PRECISE);

    /// The keywords, with spaces between them.
    pub fn spelling(self) -> String {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers<'a> {
    pub storage: Storage,
    pub flags: Flags,
    pub layout: Layout<'a>,
}

/// One thing that `layout(...)` can set. Qualifiers that exclude each other share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Key {
    Location,
    Component,
    Index,
    Binding,
    Set,
    Offset,
    Align,
    /// A [`Packing`].
    Packing,
    /// 1 for `row_major` and 0 for `column_major`.
    RowMajor,
    /// An [`ImageFormat`].
    Format,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    Stream,
    PushConstant,
    ConstantId,
    InputAttachmentIndex,
    BufferReference,
    BufferReferenceAlign,
    OriginUpperLeft,
    PixelCenterInteger,
    /// 0 for `depth_any`, 1 for `depth_greater`, 2 for `depth_less` and 3 for `depth_unchanged`.
    Depth,
    EarlyFragmentTests,
    BlendSupport,
    LocalSizeX,
    LocalSizeY,
    LocalSizeZ,
    LocalSizeXId,
    LocalSizeYId,
    LocalSizeZId,
    /// A [`Primitive`].
    Primitive,
    OutputPrimitive,
    MaxVertices,
    Invocations,
    Vertices,
    Spacing,
    Winding,
    PointMode,
}

impl Key {
    pub const LOCAL_SIZE: [Self; 3] = [Self::LocalSizeX, Self::LocalSizeY, Self::LocalSizeZ];
}

/// Layout qualifiers in order. The last with a key counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout<'a>(pub &'a [(Key, u32)]);

impl Layout<'_> {
    pub fn get(self, key: Key) -> Option<u32> {
        self.0.iter().rev().find(|item| item.0 == key).map(|item| item.1)
    }

    pub fn has(self, key: Key) -> bool {
        self.get(key).is_some()
    }

    pub fn packing(self) -> Option<Packing> {
        self.get(Key::Packing).map(|index| Packing::VARIANTS[index as usize])
    }

    pub fn is_row_major(self) -> bool {
        self.get(Key::RowMajor) == Some(1)
    }

    pub fn format(self) -> Option<ImageFormat> {
        self.get(Key::Format).map(ImageFormat)
    }
}

/// The rules that place a block's members. `shared` and `packed` are laid out as `std140`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Packing {
    Shared,
    Packed,
    Std140,
    Std430,
    Scalar,
    /// As `Scalar`, but no scalar is smaller than a word. For arrays that an invocation keeps in memory.
    Words,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, strum::EnumString, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Primitive {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
    LineStrip,
    TriangleStrip,
    Quads,
    Isolines,
}

impl Primitive {
    pub fn from_value(value: u32) -> Self {
        Self::VARIANTS[value as usize]
    }

    /// How many vertices a geometry shader gets, if it can take this primitive.
    pub fn vertices(self) -> Option<u32> {
        [1, 2, 4, 3, 6].get(self as usize).copied()
    }
}

/// The format of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat(pub u32);

impl ImageFormat {
    /// Those that GLSL ES has come first.
    const NAMES: [&'static str; 39] = [
        "rgba32f",
        "rgba16f",
        "r32f",
        "rgba8",
        "rgba8_snorm",
        "rgba32i",
        "rgba16i",
        "rgba8i",
        "r32i",
        "rgba32ui",
        "rgba16ui",
        "rgba8ui",
        "r32ui",
        "rg32f",
        "rg16f",
        "r11f_g11f_b10f",
        "r16f",
        "rgba16",
        "rgb10_a2",
        "rg16",
        "rg8",
        "r16",
        "r8",
        "rgba16_snorm",
        "rg16_snorm",
        "rg8_snorm",
        "r16_snorm",
        "r8_snorm",
        "rg32i",
        "rg16i",
        "rg8i",
        "r16i",
        "r8i",
        "rgb10_a2ui",
        "rg32ui",
        "rg16ui",
        "rg8ui",
        "r16ui",
        "r8ui",
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&known| known == name).map(|index| Self(index as u32))
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self.0 as usize]
    }

    pub fn is_in_es(self) -> bool {
        self.0 < 13
    }

    /// The type that its texels are read as.
    pub fn scalar(self) -> Scalar {
        match self.name().as_bytes() {
            [.., b'u', b'i'] => Scalar::U32,
            [.., b'i'] => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    pub fn channels(self) -> usize {
        match self.name() {
            "r11f_g11f_b10f" => 3,
            "rgb10_a2" | "rgb10_a2ui" => 4,
            name => name.bytes().take_while(u8::is_ascii_alphabetic).count(),
        }
    }

    /// Whether a texel is one 32-bit channel.
    pub fn is_one_word(self) -> bool {
        self.name().starts_with("r32")
    }

    /// Whether its channels differ in width.
    pub fn is_packed(self) -> bool {
        matches!(self.name(), "r11f_g11f_b10f" | "rgb10_a2" | "rgb10_a2ui")
    }
}
