//! Where the parts of a value lie in memory, under each of the packing rules.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::TargetEnv;
use crate::builtin::Shape;
use crate::source::Diagnostics;
use crate::tree::{Key, Packing, Qualifiers, Storage, StructType, Type};

/// A type with its offsets and strides, all in bytes. Sizes saturate.
#[derive(Clone, Copy, Debug)]
pub struct Laid<'a> {
    pub size: u32,
    pub alignment: u32,
    pub parts: Parts<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Parts<'a> {
    /// A scalar, a vector or a matrix.
    Numbers { shape: Shape, column_stride: u32, row_stride: u32 },
    /// A sampler or the like, which takes no room.
    Opaque,
    /// The length is zero if a buffer's size decides it.
    Array { element: &'a Laid<'a>, stride: u32, length: u32 },
    /// Each field, after its offset.
    Fields(&'a [(u32, Laid<'a>)]),
}

impl Laid<'_> {
    /// What indexing gives, and the bytes from one to the next.
    pub fn element(self) -> (Self, u32) {
        match self.parts {
            Parts::Array { element, stride, .. } => (*element, stride),
            Parts::Numbers { shape, column_stride, row_stride } => {
                let (shape, stride) = match shape.is_matrix() {
                    true => (shape.column(), column_stride),
                    false => (Shape::scalar(shape.scalar), row_stride),
                };
                (Self { parts: Parts::Numbers { shape, column_stride, row_stride }, ..self }, stride)
            }
            Parts::Opaque | Parts::Fields(_) => (self, 0),
        }
    }

    /// A field's offset and layout.
    pub fn field(self, index: usize) -> (u32, Self) {
        if let Parts::Fields(fields) = self.parts { fields[index] } else { (0, self) }
    }
}

/// Lays types out. Structures are remembered, since one may occur in another any number of times.
pub struct Layouts<'a> {
    arena: &'a Bump,
    structures: FxHashMap<(usize, Packing, bool), Laid<'a>>,
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl<'a> Layouts<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { arena, structures: FxHashMap::default() }
    }

    pub fn arena(&self) -> &'a Bump {
        self.arena
    }

    /// The layout of one instance of a uniform or storage block.
    pub fn of_block(&mut self, block: &'a StructType<'a>, qualifiers: Qualifiers<'a>, api: TargetEnv) -> Laid<'a> {
        let is_tight = qualifiers.storage != Storage::Uniform || qualifiers.layout.has(Key::PushConstant);
        let packing = match qualifiers.layout.packing() {
            None if is_tight && api == TargetEnv::Vulkan => Packing::Std430,
            None | Some(Packing::Shared | Packing::Packed) => Packing::Std140,
            Some(packing) => packing,
        };
        self.lay(Type::Struct(block), packing, qualifiers.layout.is_row_major())
    }

    pub fn of(&mut self, ty: Type<'a>, packing: Packing) -> Laid<'a> {
        self.lay(ty, packing, false)
    }

    fn lay(&mut self, ty: Type<'a>, packing: Packing, row_major: bool) -> Laid<'a> {
        match ty {
            Type::Error | Type::Void | Type::Opaque(_) => Laid { size: 0, alignment: 1, parts: Parts::Opaque },
            Type::Numeric(_) | Type::Reference(_) | Type::Subroutine(_) => numbers(ty.leaf_shape(), packing, row_major),
            Type::Array(array) => {
                let element = self.lay(array.element, packing, row_major);
                let (element, length) = (&*self.arena.alloc(element), array.length.get().known());
                let alignment = aggregate_alignment(element.alignment, packing);
                let stride = round_up(element.size, alignment);
                let padding = if packing == Packing::Scalar { stride - element.size } else { 0 };
                let size = stride.checked_mul(length).map_or(u32::MAX, |size| size.saturating_sub(padding));
                Laid { size, alignment, parts: Parts::Array { element, stride, length } }
            }
            Type::Struct(structure) => {
                let key = (std::ptr::from_ref(structure).addr(), packing, row_major);
                if let Some(&laid) = self.structures.get(&key) {
                    return laid;
                }
                let laid = self.structure(structure, packing, row_major);
                *self.structures.entry(key).or_insert(laid)
            }
        }
    }

    fn structure(&mut self, structure: &'a StructType<'a>, packing: Packing, row_major: bool) -> Laid<'a> {
        let (mut next, mut end, mut alignment) = (0, 0, 1);
        let arena = self.arena;
        let fields = arena.alloc_slice_fill_iter(structure.fields.iter().map(|field| {
            let layout = field.qualifiers.layout;
            let laid = self.lay(field.ty, packing, layout.get(Key::RowMajor).map_or(row_major, |set| set == 1));
            let start = layout.get(Key::Offset).unwrap_or(round_up(next, laid.alignment));
            let offset = round_up(start, layout.get(Key::Align).unwrap_or(1).max(1));
            next = offset.saturating_add(laid.size);
            (end, alignment) = (end.max(next), alignment.max(laid.alignment));
            (offset, laid)
        }));
        let alignment = aggregate_alignment(alignment, packing);
        let size = if packing == Packing::Scalar { end } else { round_up(end, alignment) };
        Laid { size, alignment, parts: Parts::Fields(fields) }
    }
}

fn aggregate_alignment(of_parts: u32, packing: Packing) -> u32 {
    if packing == Packing::Std140 { of_parts.max(16) } else { of_parts }
}

fn numbers(shape: Shape, packing: Packing, row_major: bool) -> Laid<'static> {
    let unit = (shape.scalar.bits() / 8).max(if packing == Packing::Words { 4 } else { 1 });
    let by_rows = row_major && shape.is_matrix();
    let (vectors, length) = if by_rows { (shape.rows, shape.columns) } else { (shape.columns, shape.rows) };
    let mut size = unit * u32::from(length);
    let mut alignment =
        if matches!(packing, Packing::Scalar | Packing::Words) { unit } else { size.next_power_of_two() };
    if shape.is_matrix() {
        alignment = aggregate_alignment(alignment, packing);
        size = round_up(size, alignment);
    }
    let (column_stride, row_stride) = if by_rows { (unit, size) } else { (size, unit) };
    Laid { size: size * u32::from(vectors), alignment, parts: Parts::Numbers { shape, column_stride, row_stride } }
}

/// Checks the offsets that a block's members declare.
pub(super) fn check_offsets(diagnostics: &mut Diagnostics, block: &StructType<'_>, laid: Laid<'_>, api: TargetEnv) {
    let Parts::Fields(places) = laid.parts else { return };
    let mut members: Vec<_> = block.fields.iter().zip(places).collect();
    for (field, (_, laid)) in &members {
        // Vulkan lets a vector start at any multiple of its component's size.
        let alignment = match laid.parts {
            Parts::Numbers { shape, row_stride, .. } if api == TargetEnv::Vulkan && !shape.is_matrix() => row_stride,
            _ => laid.alignment,
        };
        if let Some(offset) = field.qualifiers.layout.get(Key::Offset).filter(|offset| offset % alignment != 0) {
            let message = format!("the offset of `{}` must be a multiple of {alignment}, not {offset}", field.name);
            diagnostics.error(field.span, message);
        }
    }
    if let Some([_, (field, _)]) = members.array_windows().find(|[(_, first), (_, second)]| second.0 < first.0)
        && api == TargetEnv::OpenGl
    {
        diagnostics
            .pedantic(field.span, format!("in OpenGL, `{}` cannot lie before the member that it follows", field.name));
    }
    members.sort_by_key(|(_, (offset, _))| offset);
    for (&(before, &(start, laid)), &(field, &(offset, _))) in members.iter().zip(members.iter().skip(1)) {
        let end = start.saturating_add(laid.size);
        if field.qualifiers.layout.get(Key::Offset).unwrap_or(offset) < end {
            let message = format!("`{}` starts before the end of `{}`, at offset {end}", field.name, before.name);
            diagnostics.error(field.span, message);
        }
    }
}
