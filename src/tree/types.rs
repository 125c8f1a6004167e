//! Types.

use std::cell::{Cell, OnceCell};
use std::fmt;

use bumpalo::Bump;

use super::Qualifiers;
use crate::builtin::{BasicType, Opaque, OpaqueKind, Scalar, Shape};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub enum Type<'a> {
    /// The type of what has been reported as wrong. It fits anywhere, so that one fault gives one message.
    Error,
    Void,
    Numeric(Shape),
    Opaque(Opaque),
    Array(&'a ArrayType<'a>),
    /// A structure or an interface block.
    Struct(&'a StructType<'a>),
    /// A `buffer_reference`.
    Reference(&'a ReferenceType<'a>),
    /// A `subroutine` type, by name.
    Subroutine(&'a &'a str),
}

#[derive(Debug)]
pub struct ArrayType<'a> {
    pub element: Type<'a>,
    pub length: Cell<Length>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u32),
    /// Not declared; the constant indices so far need this many elements. Linking fixes it.
    Implicit(u32),
    /// Set by the size of a buffer, or by the descriptors that are bound.
    Runtime,
}

#[derive(Debug)]
pub struct StructType<'a> {
    pub name: &'a str,
    pub fields: &'a [Field<'a>],
    pub is_block: bool,
    /// Whether a member is an array whose length is still to be found.
    can_grow: bool,
    contents: Contents,
    depth: usize,
    /// How many components come before each field, and last how many there are in all.
    starts: &'a [u64],
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    pub span: Span,
    pub ty: Type<'a>,
    /// A block's members hold what they inherit from it too.
    pub qualifiers: Qualifiers<'a>,
}

pub struct ReferenceType<'a> {
    pub name: &'a str,
    /// The block and its qualifiers. It comes late, since a block may refer to itself.
    pub target: OnceCell<(&'a StructType<'a>, Qualifiers<'a>)>,
}

impl fmt::Debug for ReferenceType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

bitflags::bitflags! {
    /// What a type is, or has anywhere inside it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Contents: u16 {
        const BOOL = 1;
        const INTEGER = 1 << 1;
        /// A 64-bit scalar.
        const WIDE = 1 << 2;
        const MATRIX = 1 << 3;
        const OPAQUE = 1 << 4;
        const IMAGE = 1 << 5;
        const COUNTER = 1 << 6;
        const ARRAY = 1 << 7;
        const STRUCT = 1 << 8;
        const SUBROUTINE = 1 << 9;
        /// Anything that is not opaque.
        const DATA = 1 << 10;
    }
}

impl<'a> StructType<'a> {
    pub fn new(arena: &'a Bump, name: &'a str, fields: &'a [Field<'a>], is_block: bool) -> &'a Self {
        let types = || fields.iter().map(|field| field.ty);
        let starts = arena.alloc_slice_fill_copy(fields.len() + 1, 0_u64);
        for (index, ty) in types().enumerate() {
            starts[index + 1] = starts[index].saturating_add(ty.scalar_count());
        }
        arena.alloc(Self {
            name,
            fields,
            is_block,
            can_grow: types().any(|ty| matches!(ty.length(), Some(Length::Implicit(_)))),
            contents: types().fold(Contents::STRUCT, |all, ty| all | ty.contents()),
            depth: types().map(Type::depth).max().unwrap_or(0) + 1,
            starts,
        })
    }

    /// How many components come before a field.
    pub fn start_of(&self, field: usize) -> usize {
        self.scalars_before(field) as usize
    }

    fn scalars_before(&self, field: usize) -> u64 {
        // A block's members may have grown since it was declared.
        if self.can_grow {
            self.fields[..field].iter().map(|field| field.ty.scalar_count()).sum()
        } else {
            self.starts[field]
        }
    }
}

impl<'a> Type<'a> {
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const INT: Self = Self::scalar(Scalar::I32);
    pub const UINT: Self = Self::scalar(Scalar::U32);
    pub const FLOAT: Self = Self::scalar(Scalar::F32);

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::Numeric(Shape::scalar(scalar))
    }

    pub fn array(self, arena: &'a Bump, length: Length) -> Self {
        if self.is_error() {
            self
        } else {
            Self::Array(arena.alloc(ArrayType { element: self, length: length.into() }))
        }
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Error)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn shape(self) -> Option<Shape> {
        if let Self::Numeric(shape) = self { Some(shape) } else { None }
    }

    /// The type of a lone scalar.
    pub fn as_scalar(self) -> Option<Scalar> {
        self.shape().filter(|shape| shape.is_scalar()).map(|shape| shape.scalar)
    }

    /// The length of an array.
    pub fn length(self) -> Option<Length> {
        if let Self::Array(array) = self { Some(array.length.get()) } else { None }
    }

    /// The type that indexing gives, and how many of them are known to exist.
    pub fn element(self) -> Option<(Self, u32)> {
        match self {
            Self::Array(array) => Some((array.element, array.length.get().known())),
            Self::Numeric(shape) if shape.is_matrix() => Some((Self::Numeric(shape.column()), shape.columns.into())),
            Self::Numeric(shape) if shape.is_vector() => Some((Self::scalar(shape.scalar), shape.rows.into())),
            _ => None,
        }
    }

    /// Each level of array, from the outermost.
    pub fn dimensions(self) -> impl Iterator<Item = &'a ArrayType<'a>> {
        let array = |ty| if let Self::Array(array) = ty { Some(array) } else { None };
        std::iter::successors(array(self), move |outer| array(outer.element))
    }

    /// The type without any arrays.
    pub fn innermost(self) -> Self {
        self.dimensions().last().map_or(self, |array| array.element)
    }

    /// The product of all lengths, if it is an array.
    pub fn flat_length(self) -> Option<u32> {
        self.dimensions().map(|array| array.length.get().known()).reduce(u32::saturating_mul)
    }

    /// Whether some level of array has no declared length.
    pub fn is_unsized(self) -> bool {
        self.dimensions().any(|array| !matches!(array.length.get(), Length::Fixed(_)))
    }

    /// The block that this is, or is an array of.
    pub fn block(self) -> Option<&'a StructType<'a>> {
        match self.innermost() {
            Self::Struct(block) if block.is_block => Some(block),
            _ => None,
        }
    }

    pub fn contents(self) -> Contents {
        let when = |condition: bool, contents: Contents| if condition { contents } else { Contents::empty() };
        match self {
            Self::Error | Self::Void => Contents::empty(),
            Self::Numeric(Shape { scalar, columns, .. }) => {
                Contents::DATA
                    | when(scalar == Scalar::Bool, Contents::BOOL)
                    | when(scalar.is_integer(), Contents::INTEGER)
                    | when(scalar.is_wide(), Contents::WIDE)
                    | when(columns > 1, Contents::MATRIX)
            }
            Self::Opaque(Opaque { kind, .. }) => {
                Contents::OPAQUE
                    | when(kind == OpaqueKind::Image, Contents::IMAGE)
                    | when(kind == OpaqueKind::AtomicCounter, Contents::COUNTER)
            }
            Self::Array(_) => Contents::ARRAY | self.innermost().contents(),
            Self::Struct(structure) => structure.contents,
            Self::Reference(_) => Contents::DATA | Contents::WIDE | Contents::INTEGER,
            Self::Subroutine(_) => Contents::DATA | Contents::SUBROUTINE,
        }
    }

    /// Whether it has any of `contents`.
    pub fn contains(self, contents: Contents) -> bool {
        self.contents().intersects(contents)
    }

    /// How many arrays and structures nest in it.
    pub fn depth(self) -> usize {
        self.dimensions().count() + if let Self::Struct(structure) = self.innermost() { structure.depth } else { 0 }
    }

    /// As [`Type::components`], for a type that may be past the limit.
    pub fn scalar_count(self) -> u64 {
        match self {
            Self::Error | Self::Void => 0,
            Self::Numeric(shape) => shape.components() as u64,
            Self::Opaque(_) | Self::Reference(_) | Self::Subroutine(_) => 1,
            Self::Array(array) => array.element.scalar_count().saturating_mul(array.length.get().known().into()),
            Self::Struct(structure) => structure.scalars_before(structure.fields.len()),
        }
    }

    /// How many scalars and handles a value has.
    #[inline]
    pub fn components(self) -> usize {
        if let Self::Numeric(shape) = self { shape.components() } else { self.scalar_count() as usize }
    }

    /// The shape of a value that is not an aggregate. A handle takes two words.
    pub fn leaf_shape(self) -> Shape {
        match self {
            Self::Numeric(shape) => shape,
            Self::Subroutine(_) => Shape::scalar(Scalar::U32),
            _ => Shape::scalar(Scalar::U64),
        }
    }

    /// Appends the type of each component.
    pub fn scalars(self, into: &mut impl Extend<Scalar>) {
        match self {
            Self::Error | Self::Void => {}
            Self::Array(array) => (0..array.length.get().known()).for_each(|_| array.element.scalars(into)),
            Self::Struct(structure) => structure.fields.iter().for_each(|field| field.ty.scalars(into)),
            _ => into.extend(std::iter::repeat_n(self.leaf_shape().scalar, self.components())),
        }
    }

    /// Whether types from different units are the same. Structures go by their names and members.
    pub fn matches(self, other: Self) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Self::Array(a), Self::Array(b)) => a.length == b.length && a.element.matches(b.element),
            (Self::Struct(a), Self::Struct(b)) => a.name == b.name && a.has_members_of(b),
            _ => false,
        }
    }
}

impl<'a> StructType<'a> {
    /// Whether the members have the same names and matching types.
    pub fn has_members_of(&self, other: &Self) -> bool {
        self.fields.len() == other.fields.len()
            && self.fields.iter().zip(other.fields).all(|(a, b)| a.name == b.name && a.ty.matches(b.ty))
    }
}

impl Length {
    /// How many elements are known to exist.
    pub fn known(self) -> u32 {
        match self {
            Self::Fixed(length) | Self::Implicit(length) => length,
            Self::Runtime => 0,
        }
    }
}

impl PartialEq for Type<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Numeric(a), Self::Numeric(b)) => a == b,
            (a, b) => a.equals_out_of_line(b),
        }
    }
}

impl Type<'_> {
    /// Keeps the recursion out of `==`, so that comparing numeric types is inline.
    #[inline(never)]
    fn equals_out_of_line(self, other: Self) -> bool {
        match (self, other) {
            (Self::Opaque(a), Self::Opaque(b)) => a == b,
            (Self::Error, Self::Error) | (Self::Void, Self::Void) => true,
            (Self::Array(a), Self::Array(b)) => a.length == b.length && a.element == b.element,
            (Self::Struct(a), Self::Struct(b)) => std::ptr::eq(a, b),
            (Self::Reference(a), Self::Reference(b)) => a.name == b.name,
            (Self::Subroutine(a), Self::Subroutine(b)) => a == b,
            _ => false,
        }
    }
}

impl From<BasicType> for Type<'_> {
    fn from(ty: BasicType) -> Self {
        match ty {
            BasicType::Void => Self::Void,
            BasicType::Numeric(shape) => Self::Numeric(shape),
            BasicType::Opaque(opaque) => Self::Opaque(opaque),
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.innermost() {
            Self::Numeric(shape) => shape.fmt(f),
            Self::Opaque(opaque) => opaque.fmt(f),
            Self::Struct(StructType { name: "", .. }) => f.write_str("struct"),
            Self::Struct(StructType { name, .. })
            | Self::Reference(ReferenceType { name, .. })
            | Self::Subroutine(name) => f.write_str(name),
            Self::Void => f.write_str("void"),
            Self::Error | Self::Array(_) => f.write_str("?"),
        }?;
        self.dimensions().try_for_each(|array| match array.length.get() {
            Length::Fixed(length) => write!(f, "[{length}]"),
            Length::Implicit(_) | Length::Runtime => f.write_str("[]"),
        })
    }
}
