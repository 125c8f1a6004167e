//! The names, types and places of everything that a program shares with its application.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A program's interface.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reflection {
    /// The size in bytes of [`Buffer::DefaultUniforms`](super::Buffer::DefaultUniforms).
    pub default_uniforms_size: u32,
    /// The leaves of the default uniform block, or of Vulkan's push constants.
    ///
    /// Names that start with `gl_` are values that a driver would supply, such as `gl_NumWorkGroups`.
    pub uniforms: Vec<Uniform>,
    /// Uniform and storage blocks.
    pub blocks: Vec<Block>,
    /// Samplers, textures, images and atomic counters.
    pub opaque_uniforms: Vec<OpaqueUniform>,
    /// Vertex attributes. Those of the compatibility profile go by their `gl_` names.
    pub inputs: Vec<Attribute>,
    /// Values passed from the vertex shader to the fragment shader.
    pub varyings: Vec<Varying>,
    /// Colour outputs.
    pub outputs: Vec<Attribute>,
    /// The functions that subroutine uniforms can choose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subroutines: Vec<Subroutine>,
    /// The outputs that declare where transform feedback puts them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub feedback: Vec<Capture>,
}

/// An output, or a member of a block of outputs, that has an `xfb_offset`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capture {
    /// The name that its entries among the varyings start with, or that of a built-in such as `gl_Position`.
    pub name: String,
    /// The stream that it is emitted to.
    pub stream: u32,
    /// The transform-feedback buffer.
    pub buffer: u32,
    /// The buffer's bytes for each vertex.
    pub stride: u32,
    /// Where it starts among those bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

/// A function that a subroutine uniform can choose.
///
/// Such a uniform is a `uint` of the default block, named as in `fragment:shade`, that holds a function's index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subroutine {
    /// The stage that it belongs to.
    pub stage: crate::Stage,
    /// Its name.
    pub name: String,
    /// Its index within that stage, declared or assigned.
    pub index: u32,
}

/// The type of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum ComponentType {
    /// 32 bits, and true if any is set.
    Bool,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    Float16,
    Float,
    Double,
}

impl ComponentType {
    /// The size in memory, in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::Int8 | Self::Uint8 => 1,
            Self::Int16 | Self::Uint16 | Self::Float16 => 2,
            Self::Bool | Self::Int | Self::Uint | Self::Float => 4,
            Self::Int64 | Self::Uint64 | Self::Double => 8,
        }
    }

    /// The scalar's name, and the prefix of its vectors and matrices.
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Bool => ("bool", "b"),
            Self::Int8 => ("int8_t", "i8"),
            Self::Uint8 => ("uint8_t", "u8"),
            Self::Int16 => ("int16_t", "i16"),
            Self::Uint16 => ("uint16_t", "u16"),
            Self::Int => ("int", "i"),
            Self::Uint => ("uint", "u"),
            Self::Int64 => ("int64_t", "i64"),
            Self::Uint64 => ("uint64_t", "u64"),
            Self::Float16 => ("float16_t", "f16"),
            Self::Float => ("float", ""),
            Self::Double => ("double", "d"),
        }
    }
}

/// A scalar, vector or matrix type. It is written as in GLSL, in JSON too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// The type of each component.
    pub component: ComponentType,
    /// Columns of a matrix; 1 for scalars and vectors.
    pub columns: u8,
    /// Rows of a matrix, or components of a vector; 1 for scalars.
    pub rows: u8,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scalar, prefix) = self.component.spelling();
        match (self.columns, self.rows) {
            (1, 1) => f.write_str(scalar),
            (1, rows) => write!(f, "{prefix}vec{rows}"),
            (columns, rows) if columns == rows => write!(f, "{prefix}mat{rows}"),
            (columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
        }
    }
}

/// A name that is not that of a scalar, vector or matrix type.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a scalar, vector or matrix type")]
pub struct UnknownType(String);

impl std::str::FromStr for ValueType {
    type Err = UnknownType;

    fn from_str(name: &str) -> Result<Self, UnknownType> {
        let size = |digit: u8| digit - b'0';
        let parse = |&component: &ComponentType| {
            let (scalar, prefix) = component.spelling();
            let (columns, rows) = match name.strip_prefix(prefix).map(str::as_bytes) {
                _ if name == scalar => (1, 1),
                Some(&[b'v', b'e', b'c', rows @ b'2'..=b'4']) => (1, size(rows)),
                Some(&[b'm', b'a', b't', rows @ b'2'..=b'4']) => (size(rows), size(rows)),
                Some(&[b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4']) => {
                    (size(columns), size(rows))
                }
                _ => return None,
            };
            Some(Self { component, columns, rows })
        };
        <ComponentType as strum::VariantArray>::VARIANTS.iter().find_map(parse).ok_or_else(|| UnknownType(name.into()))
    }
}

impl Serialize for ValueType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ValueType {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A leaf of the default block or of a named block: a value, or an innermost array of values.
///
/// Structures and outer arrays are spelled out, as in `lights[1].colour`, but see `outer_arrays`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uniform {
    /// The name, without a subscript for the innermost array. The members of a block that has an
    /// instance name start with the block's name and a dot.
    pub name: String,
    /// The type of the value, or of an element.
    #[serde(rename = "type")]
    pub ty: ValueType,
    /// The length, if it is an array; zero if the buffer's size decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array_length: Option<u32>,
    /// The offset in bytes. A default-block uniform that no kernel reads has none.
    pub offset: Option<u32>,
    /// Bytes between elements; zero if it is not an array.
    #[serde(default, skip_serializing_if = "is_default")]
    pub array_stride: u32,
    /// The outer arrays of which only element 0 is listed, from the outermost: all those in a storage block, and
    /// those of more than 16 elements in a Vulkan uniform block.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outer_arrays: Vec<OuterArray>,
    /// Bytes between columns, or between rows if `row_major`; zero if it is not a matrix.
    #[serde(default, skip_serializing_if = "is_default")]
    pub matrix_stride: u32,
    /// It is a matrix stored by rows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub row_major: bool,
    /// The location, in the default block of an OpenGL program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The bits of each component of the initial value, element by element and column by column.
    /// Without one, it starts as zero.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub initializer: Vec<u64>,
}

/// An array of structures or of arrays, around a [`Uniform`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OuterArray {
    /// The length; zero if the buffer's size decides.
    pub length: u32,
    /// Bytes between elements.
    pub stride: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Uniform {
    /// The offset in bytes of each component from `first_element` on, in the order of `initializer`.
    pub fn component_offsets(&self, first_element: u32) -> impl Iterator<Item = u32> {
        let (columns, rows) = (u32::from(self.ty.columns), u32::from(self.ty.rows));
        let size = self.ty.component.size();
        let (column_stride, row_stride) =
            if self.row_major { (size, self.matrix_stride) } else { (self.matrix_stride, size) };
        let end = match self.array_length {
            Some(0) => u32::MAX,
            length => length.unwrap_or(1),
        };
        let elements = self.offset.into_iter().flat_map(move |offset| {
            (first_element..end).map_while(move |element| element.checked_mul(self.array_stride)?.checked_add(offset))
        });
        elements.flat_map(move |start| {
            (0..columns * rows).map(move |n| start.saturating_add(n / rows * column_stride + n % rows * row_stride))
        })
    }
}

/// Whether a block is declared `uniform` or `buffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum BlockKind {
    Uniform,
    Storage,
}

/// A uniform or storage block, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// The block's name, not the instance's.
    pub name: String,
    /// How it is declared.
    pub kind: BlockKind,
    /// The descriptor set; zero in OpenGL.
    pub set: u32,
    /// The binding, declared or assigned. In OpenGL, element n of an array is at `binding + n`.
    pub binding: u32,
    /// The length, if it is an array, with arrays of arrays flattened.
    pub array_length: Option<u32>,
    /// The size in bytes, less any array that the buffer's size decides.
    pub size: u32,
    /// The leaves.
    pub members: Vec<Uniform>,
}

/// What an opaque uniform stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpaqueKind {
    /// A texture with its sampler, such as `sampler2D`.
    CombinedSampler,
    /// A texture alone, such as `texture2D`.
    Texture,
    /// A sampler alone.
    Sampler,
    /// An image.
    Image,
    /// A subpass input.
    SubpassInput {
        /// Its `input_attachment_index`.
        index: u32,
    },
    /// An atomic counter. The elements of an array are 4 bytes apart.
    AtomicCounter {
        /// The offset in its buffer, in bytes.
        offset: u32,
    },
}

/// A leaf uniform of opaque type, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpaqueUniform {
    /// The name, spelled as for a [`Uniform`].
    pub name: String,
    /// The GLSL type, such as `usampler2DArray`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What it stands for.
    pub kind: OpaqueKind,
    /// The length, if it is an array.
    pub array_length: Option<u32>,
    /// The descriptor set; zero in OpenGL.
    pub set: u32,
    /// The declared binding, or the one assigned for Vulkan. In OpenGL, element n of an array of
    /// samplers or images starts at unit `binding + n`, or at unit 0 if there is no binding.
    pub binding: Option<u32>,
}

/// A vertex input or a fragment output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribute {
    /// The name.
    pub name: String,
    /// The type of the value, or of an element.
    #[serde(rename = "type")]
    pub ty: ValueType,
    /// The length, if it is an array, with arrays of arrays flattened.
    pub array_length: Option<u32>,
    /// The first location. Each column of each element takes one. For an output it is the render target.
    pub location: u32,
    /// The first component within a location.
    pub component: u8,
    /// 1 for the second colour of dual-source blending, otherwise 0.
    pub index: u8,
}

/// A value passed between stages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varying {
    /// The name.
    pub name: String,
    /// The type of the value, or of an element.
    #[serde(rename = "type")]
    pub ty: ValueType,
    /// The length, if it is an array.
    pub array_length: Option<u32>,
    /// The declared location.
    pub location: Option<u32>,
    /// The dword of the vertex record that holds each component: four times its slot, plus its place
    /// there. A component has none if it is unread, or if linking replaced it with a constant.
    pub vue_dwords: Vec<Option<u16>>,
}
