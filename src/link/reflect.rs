//! Spells variables out as the entries of the reflection.

use std::fmt::Write;

use super::layout::{Laid, Parts};
use super::locations::{Wire, declared_location};
use crate::artifact::{Attribute, ComponentType, OuterArray, Uniform, ValueType, Varying};
use crate::builtin::{Bits, Scalar, Shape};
use crate::tree::{Key, Length, Type, Variable};

pub(super) fn value_type(shape: Shape) -> ValueType {
    let component = match shape.scalar {
        Scalar::Bool => ComponentType::Bool,
        Scalar::I8 => ComponentType::Int8,
        Scalar::U8 => ComponentType::Uint8,
        Scalar::I16 => ComponentType::Int16,
        Scalar::U16 => ComponentType::Uint16,
        Scalar::I32 => ComponentType::Int,
        Scalar::U32 => ComponentType::Uint,
        Scalar::I64 => ComponentType::Int64,
        Scalar::U64 => ComponentType::Uint64,
        Scalar::F16 => ComponentType::Float16,
        Scalar::F32 => ComponentType::Float,
        Scalar::F64 => ComponentType::Double,
    };
    ValueType { component, columns: shape.columns, rows: shape.rows }
}

/// A value that is not an aggregate, or an innermost array of them.
pub(super) struct Leaf<'a, 'n> {
    pub name: &'n str,
    pub ty: Type<'a>,
    pub offset: u32,
    /// Where its parts lie, if it is in memory.
    pub laid: Option<Laid<'a>>,
    /// How many components of the variable come before it.
    pub start: usize,
    /// Which of the variable's leaves it is, if all the elements of each array count as one.
    pub path: u32,
    /// The arrays around it of which only the first element is visited.
    pub outer_arrays: &'n [OuterArray],
}

/// How many leaves a type has, if all the elements of each array count as one.
pub fn path_count(ty: Type<'_>) -> u32 {
    match ty.innermost() {
        Type::Struct(structure) => structure.fields.iter().map(|field| path_count(field.ty)).sum(),
        _ => 1,
    }
}

/// A walk over the leaves of a variable.
pub(super) struct Leaves<'v, 'a> {
    pub name: String,
    /// How many more leaves may be visited.
    pub room: &'v mut usize,
    /// Of an outer array that is longer than this, only the first element is visited.
    pub longest_spelled: u32,
    pub visit: &'v mut dyn FnMut(Leaf<'a, '_>),
}

impl<'a> Leaves<'_, 'a> {
    pub fn walk(mut self, ty: Type<'a>, laid: Option<Laid<'a>>) {
        self.part(Leaf { name: "", ty, offset: 0, laid, start: 0, path: 0, outer_arrays: &[] });
    }

    fn part(&mut self, whole: Leaf<'a, '_>) {
        let length = self.name.len();
        match whole.ty {
            _ if *self.room == 0 => {}
            Type::Array(array) if matches!(array.element, Type::Array(_) | Type::Struct(_)) => {
                let (laid, stride) = whole.laid.map(Laid::element).unzip();
                let (count, stride) = (array.length.get().known(), stride.unwrap_or(0));
                let is_abridged = count > self.longest_spelled || array.length.get() == Length::Runtime;
                let own = is_abridged.then_some(OuterArray { length: count, stride });
                let outer_arrays = &whole.outer_arrays.iter().copied().chain(own).collect::<Vec<_>>();
                for index in 0..if is_abridged { 1 } else { count.min(*self.room as u32) } {
                    _ = write!(self.name, "[{index}]");
                    let offset = whole.offset.saturating_add(index.saturating_mul(stride));
                    let start = whole.start + index as usize * array.element.components();
                    self.part(Leaf { ty: array.element, offset, laid, start, outer_arrays, ..whole });
                    self.name.truncate(length);
                }
            }
            Type::Struct(structure) => {
                let (mut start, mut path) = (whole.start, whole.path);
                for (index, field) in structure.fields.iter().enumerate().take(*self.room) {
                    self.name.extend([if length == 0 { "" } else { "." }, field.name]);
                    let (offset, laid) = whole.laid.map(|laid| laid.field(index)).unzip();
                    let offset = whole.offset.saturating_add(offset.unwrap_or(0));
                    self.part(Leaf { ty: field.ty, offset, laid, start, path, ..whole });
                    self.name.truncate(length);
                    if *self.room > 0 {
                        (start, path) = (start + field.ty.components(), path + path_count(field.ty));
                    }
                }
            }
            _ => {
                *self.room -= 1;
                (self.visit)(Leaf { name: &self.name, ..whole });
            }
        }
    }
}

/// The entry for a leaf in memory. `initial` is the value of the whole variable, if it has one.
pub(super) fn uniform(leaf: &Leaf<'_, '_>, initial: Option<&[Bits]>) -> Uniform {
    let shape = leaf.ty.innermost().leaf_shape();
    let (parts, array_stride) = match leaf.laid.map(|laid| laid.parts) {
        Some(Parts::Array { element, stride, .. }) => (Some(element.parts), stride),
        parts => (parts, 0),
    };
    let (matrix_stride, row_major) = match parts {
        Some(Parts::Numbers { column_stride, row_stride, .. }) if shape.is_matrix() => {
            (column_stride.max(row_stride), row_stride > column_stride)
        }
        _ => (0, false),
    };
    let initial = initial.map_or(&[][..], |bits| &bits[leaf.start..][..leaf.ty.components()]);
    Uniform {
        name: leaf.name.into(),
        ty: value_type(shape),
        array_length: leaf.ty.flat_length(),
        offset: Some(leaf.offset),
        array_stride,
        outer_arrays: leaf.outer_arrays.into(),
        matrix_stride,
        row_major,
        location: None,
        initializer: initial.iter().map(|bits| bits.get(shape.scalar)).collect(),
    }
}

pub(super) fn attribute(variable: &Variable<'_>) -> Attribute {
    let small = |key| variable.layout().get(key).unwrap_or(0) as u8;
    Attribute {
        name: variable.name.into(),
        ty: value_type(variable.ty.innermost().leaf_shape()),
        array_length: variable.ty.flat_length(),
        location: variable.location.get().unwrap_or(0),
        component: small(Key::Component),
        index: small(Key::Index),
    }
}

/// Adds the leaves of a varying, whose type for one vertex is `ty`.
pub(super) fn varyings<'a>(variable: &Variable<'a>, ty: Type<'a>, wires: &[Wire], into: &mut Vec<Varying>) {
    let is_declared = declared_location(variable).is_some();
    let visit = &mut |leaf: Leaf<'a, '_>| {
        let wires = &wires[leaf.start..][..leaf.ty.components()];
        into.push(Varying {
            name: leaf.name.into(),
            ty: value_type(leaf.ty.innermost().leaf_shape()),
            array_length: leaf.ty.flat_length(),
            location: wires.first().filter(|_| is_declared).map(|wire| wire.word / 4),
            vue_dwords: wires.iter().flat_map(|wire| wire.words()).map(|word| Some(word as u16)).collect(),
        });
    };
    Leaves { name: prefix(variable).into(), room: &mut wires.len(), longest_spelled: u32::MAX, visit }.walk(ty, None);
}

/// What the names of a variable's leaves start with.
pub(super) fn prefix<'a>(variable: &Variable<'a>) -> &'a str {
    if variable.name.is_empty() { "" } else { variable.link_name() }
}
