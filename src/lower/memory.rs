//! Loads, stores, atomics and barriers.

use smallvec::SmallVec;

use super::expression::scalars_of;
use super::place::Data;
use super::{Lowerer, UNDEFINED, Values, narrow};
use crate::artifact::Reflection;
use crate::builtin::variable::MAX_SHARED_BYTES;
use crate::builtin::{Atomic, Barrier, Bits, Component, Emitter, Op, Scalar};
use crate::link::{Laid, Parts, Resources};
use crate::ssa::{Address, AtomicOp, Builder, FenceScope, Kind, Memory, Resource, Size, Value, Words};
use crate::tree::{Contents, Expr, Flags, Key, Length, Packing, Storage, Swizzle, Type, Usage, Variable};
use crate::{Stage, TargetEnv};

/// A value in memory.
#[derive(Clone, Copy)]
pub(super) struct Pointer<'a> {
    pub memory: Memory,
    /// The element of an array of blocks, or the high half of a buffer reference.
    pub element: Value,
    /// The low half of a buffer reference.
    pub base: Value,
    /// The part of the offset that is not constant.
    pub offset: Value,
    pub fixed_offset: u32,
    pub laid: Laid<'a>,
}

impl<'a> Pointer<'a> {
    pub fn new(memory: Memory, laid: Laid<'a>) -> Self {
        Self { memory, element: Value::ZERO, base: Value::ZERO, offset: Value::ZERO, fixed_offset: 0, laid }
    }

    pub fn field(self, index: usize) -> Self {
        let (offset, laid) = self.laid.field(index);
        Self { fixed_offset: self.fixed_offset.wrapping_add(offset), laid, ..self }
    }

    /// How many bytes a scalar takes here.
    fn width(&self, scalar: Scalar) -> u32 {
        (scalar.bits() / 8).max(if matches!(self.memory, Memory::Private(_) | Memory::Table(_)) { 4 } else { 1 })
    }

    /// Its words and smaller scalars, in order.
    fn pieces(&self, swizzle: Option<Swizzle>) -> Pieces {
        let mut pieces = Pieces::new();
        match (swizzle, self.laid.parts) {
            (Some(swizzle), Parts::Numbers { shape, row_stride, .. }) => {
                for &lane in swizzle.lanes() {
                    self.add_scalar(shape.scalar, u32::from(lane) * row_stride, &mut pieces);
                }
            }
            _ => self.add_pieces(self.laid, 0, &mut pieces),
        }
        pieces
    }

    fn add_pieces(&self, laid: Laid<'_>, offset: u32, pieces: &mut Pieces) {
        match laid.parts {
            Parts::Numbers { shape, column_stride, row_stride } => {
                for column in 0..u32::from(shape.columns) {
                    for row in 0..u32::from(shape.rows) {
                        self.add_scalar(shape.scalar, offset + column * column_stride + row * row_stride, pieces);
                    }
                }
            }
            Parts::Opaque => pieces.push(Piece { offset, bytes: 0, scalar: Scalar::U32 }),
            Parts::Array { element, stride, length } => {
                (0..length).for_each(|index| self.add_pieces(*element, offset + index * stride, pieces));
            }
            Parts::Fields(fields) => {
                fields.iter().for_each(|&(start, field)| self.add_pieces(field, offset + start, pieces))
            }
        }
    }

    fn add_scalar(&self, scalar: Scalar, offset: u32, pieces: &mut Pieces) {
        let bytes = self.width(scalar);
        pieces.extend((0..bytes).step_by(4).map(|skip| Piece { offset: offset + skip, bytes: bytes.min(4), scalar }));
    }
}

/// A word of a scalar, or all of a smaller one. An opaque object is a piece of no bytes.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    bytes: u32,
    scalar: Scalar,
}

type Pieces = SmallVec<Piece, 16>;

/// The runs of pieces that one access can move.
fn accesses(pieces: &[Piece]) -> impl Iterator<Item = (u32, Option<Size>)> {
    let runs = pieces.chunk_by(|a, b| a.bytes == 4 && b.bytes == 4 && a.offset + 4 == b.offset);
    runs.flat_map(|run| run.chunks(4)).map(|run| {
        let size = match run[0].bytes {
            0 => None,
            1 => Some(Size::Byte),
            2 => Some(Size::Short),
            _ => Some(Size::Words(run.len() as u8)),
        };
        (run[0].offset, size)
    })
}

/// The words of a uniform that a driver would supply.
pub(super) fn supplied<'a>(
    builder: &mut Builder,
    resources: &mut Resources<'a>,
    reflection: &mut Reflection,
    name: &str,
    ty: Type<'a>,
) -> Values {
    let memory = Memory::Uniform(resources.supplied(reflection, name, ty));
    narrow((0..ty.components() as u32).map(|word| {
        let offset = builder.word(4 * word);
        builder.load(Address { memory, element: Value::ZERO, offset }, Size::Words(1))[0]
    }))
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn supplied(&mut self, name: &str, ty: Type<'a>) -> Values {
        supplied(&mut self.builder, self.resources, self.reflection, name, ty)
    }

    /// The memory of a variable. All inlined copies of it share that, since no two are alive at once.
    pub(super) fn private_array(&mut self, variable: &Variable<'a>) -> Pointer<'a> {
        let laid = self.resources.layouts.of(variable.ty, Packing::Words);
        let memory =
            self.private_arrays.entry(variable.id).or_insert_with(|| self.builder.private_array(laid.size / 4));
        Pointer::new(*memory, laid)
    }

    pub(super) fn shared(&mut self, variable: &Variable<'a>) -> Pointer<'a> {
        let laid = self.resources.layouts.of(variable.ty, Packing::Scalar);
        let used = &mut self.builder.properties().shared_bytes;
        let start = used.next_multiple_of(laid.alignment.max(4));
        *used = start.saturating_add(laid.size).min(MAX_SHARED_BYTES + 1);
        if *used > MAX_SHARED_BYTES {
            self.error(
                variable.span,
                format!("`{}` is past the limit of {MAX_SHARED_BYTES} shared bytes", variable.name),
            );
        }
        Pointer { fixed_offset: start, ..Pointer::new(Memory::Shared, laid) }
    }

    pub(super) fn block_memory(&self, block: &Variable<'a>, resource: Resource) -> Memory {
        if block.storage() == Storage::Uniform {
            return Memory::UniformBlock(resource);
        }
        let members =
            || block.ty.block().into_iter().flat_map(|block| block.fields).map(|field| field.qualifiers.flags);
        let all_are = |flag| block.flags().contains(flag) || members().all(|flags| flags.contains(flag));
        let is_watched =
            members().chain([block.flags()]).any(|flags| flags.intersects(Flags::COHERENT | Flags::VOLATILE));
        let binding =
            |variable: &Variable<'a>| [Key::Set, Key::Binding].map(|key| variable.layout().get(key).unwrap_or(0));
        let may_write_it = |global: &&Variable<'a>| match global.storage() {
            // Vulkan lets a compiler take different descriptors to be different memory.
            _ if self.api == TargetEnv::Vulkan => {
                global.is(Usage::WRITTEN) && global.storage() == Storage::Buffer && binding(global) == binding(block)
            }
            Storage::Buffer => global.is(Usage::WRITTEN),
            _ => global.ty.contains(Contents::IMAGE | Contents::COUNTER) && !global.flags().contains(Flags::READONLY),
        };
        let may_alias = || self.lessons.writes_by_address || self.unit.globals.iter().any(may_write_it);
        if !block.is(Usage::WRITTEN) && !is_watched && (all_are(Flags::RESTRICT) || !may_alias()) {
            Memory::ReadOnlyBlock(resource)
        } else {
            Memory::StorageBlock(resource)
        }
    }

    /// The block at an address, which is a value of the type `reference`.
    pub(super) fn dereference(&mut self, reference: Type<'a>, address: Component<Value>) -> Pointer<'a> {
        Pointer { element: address.high, base: address.low, ..Pointer::new(Memory::Global, self.referent(reference).0) }
    }

    /// The bytes from one block of a reference type to the next.
    pub(super) fn reference_stride(&mut self, reference: Type<'a>) -> u32 {
        let (laid, alignment) = self.referent(reference);
        laid.size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
    }

    /// The layout of what a reference type points at, and the alignment of its addresses.
    fn referent(&mut self, reference: Type<'a>) -> (Laid<'a>, u32) {
        const USUAL_ALIGNMENT: u32 = 16;
        let target = if let Type::Reference(reference) = reference { reference.target.get() } else { None };
        let Some(&(block, qualifiers)) = target else {
            self.error(self.builder.span, format!("`{reference}` is declared but never defined"));
            return (self.resources.layouts.of(Type::Void, Packing::Scalar), USUAL_ALIGNMENT);
        };
        let alignment = qualifiers.layout.get(Key::BufferReferenceAlign).unwrap_or(USUAL_ALIGNMENT);
        (self.resources.layouts.of_block(block, qualifiers, TargetEnv::Vulkan), alignment)
    }

    /// An element of the `count` that `whole` has.
    pub(super) fn advance(&mut self, whole: Pointer<'a>, mut index: Value, count: u32) -> Pointer<'a> {
        let (laid, stride) = whole.laid.element();
        if let Some(index) = self.builder.constant(index) {
            return Pointer {
                fixed_offset: whole.fixed_offset.wrapping_add(index.wrapping_mul(stride)),
                laid,
                ..whole
            };
        }
        if matches!(whole.memory, Memory::Private(_)) {
            // Beyond the array lie other threads' arrays and spilled registers.
            index = self.apply_to_bits(Op::UMin, index, count.saturating_sub(1));
        }
        let bytes = self.apply_to_bits(Op::IMul, index, stride);
        let offset = if whole.offset == Value::ZERO { bytes } else { self.apply(Op::IAdd, [whole.offset, bytes]) };
        Pointer { offset, laid, ..whole }
    }

    fn address(&mut self, pointer: &Pointer<'a>, skip: u32) -> Address {
        let Pointer { memory, element, base, .. } = *pointer;
        let fixed = self.builder.word(pointer.fixed_offset.wrapping_add(skip));
        let offset = if pointer.offset == Value::ZERO { fixed } else { self.apply(Op::IAdd, [pointer.offset, fixed]) };
        if memory != Memory::Global {
            return Address { memory, element, offset };
        }
        let operands = [Component { low: base, high: element }, Component { low: offset, high: Value::ZERO }];
        let sum = self.compute(Scalar::U64, operands, |[base, offset]| base + offset);
        Address { memory, element: sum.high, offset: sum.low }
    }

    pub(super) fn load(&mut self, pointer: Pointer<'a>, swizzle: Option<Swizzle>) -> Values {
        let pieces = pointer.pieces(swizzle);
        let mut words = SmallVec::<Value, 16>::new();
        for (skip, size) in accesses(&pieces) {
            let address = self.address(&pointer, skip);
            match size {
                Some(size) => words.extend(&self.builder.load(address, size)),
                None => words.push(Value::UNDEFINED),
            }
        }
        let (mut rest, mut value) = (pieces.iter().zip(words), Values::new());
        while let Some((&Piece { scalar, .. }, low)) = rest.next() {
            value.push(match scalar {
                _ if scalar.is_wide() => rest.next().map_or(UNDEFINED, |(_, high)| Component { low, high }),
                Scalar::F32 | Scalar::I32 | Scalar::U32 => Component::narrow(low),
                _ => self.compute(Scalar::U32, [Component::narrow(low)], |[bits]| bits.loaded(scalar)),
            });
        }
        value
    }

    pub(super) fn store(&mut self, pointer: Pointer<'a>, swizzle: Option<Swizzle>, value: &[Component<Value>]) {
        self.note_write(pointer.memory);
        let pieces = pointer.pieces(swizzle);
        let mut words = SmallVec::<Value, 16>::new();
        for &scalar in value {
            let ty = pieces[words.len()].scalar;
            let stored = self.compute(ty, [scalar], |[number]| number.stored());
            words.extend([stored.low].into_iter().chain(ty.is_wide().then_some(stored.high)));
        }
        let mut rest = &words[..];
        for (skip, size) in accesses(&pieces) {
            let address = self.address(&pointer, skip);
            let (data, after) = rest.split_at(size.map_or(1, Size::values));
            size.inspect(|&size| self.builder.store(address, size, data));
            rest = after;
        }
    }

    fn note_write(&mut self, memory: Memory) {
        if memory == Memory::Global && !std::mem::replace(&mut self.lessons.writes_by_address, true) {
            self.lessons.is_news |= self.unit.globals_in(Storage::Buffer).next().is_some();
        }
    }

    /// Element `index` of a constant array, whose elements have type `ty`.
    pub(super) fn look_up(&mut self, array: &[Bits], ty: Type<'a>, index: Value) -> Values {
        let mut words = Vec::with_capacity(array.len());
        for (bits, &scalar) in array.iter().zip(scalars_of(ty).iter().cycle()) {
            words.push(if scalar == Scalar::F16 { Op::FToHalf.evaluate(&[bits.low]) } else { bits.low });
            words.extend(scalar.is_wide().then_some(bits.high));
        }
        let laid = self.resources.layouts.of(ty, Packing::Words);
        let (table, offset) = (self.builder.table(&words), self.apply_to_bits(Op::IMul, index, laid.size));
        self.load(Pointer { offset, ..Pointer::new(table, laid) }, None)
    }

    /// The length of an array, which a buffer's size may decide.
    pub(super) fn length(&mut self, array: &'a Expr<'a>) -> Value {
        let pointer = match (array.ty.length(), self.place(array).data) {
            (Some(Length::Runtime), Data::Memory(pointer)) => pointer,
            (length, _) => return self.builder.word(length.map_or(0, Length::known)),
        };
        let is_in_buffer = matches!(pointer.memory, Memory::StorageBlock(_) | Memory::ReadOnlyBlock(_));
        if !is_in_buffer || array.ty.block().is_some() {
            self.error(array.span, "only an array at the end of a storage block has a length at run time");
            return Value::ZERO;
        }
        let size = self.builder.buffer_size(pointer.memory, pointer.element);
        let (start, stride) = (i64::from(pointer.fixed_offset), i64::from(pointer.laid.element().1));
        self.compute_word(Scalar::U32, [size], |[size]| (size.max(start) - start) / stride)
    }

    /// An atomic function of a variable or of a counter. Scopes and semantics are taken at their strongest.
    pub(super) fn atomic(&mut self, atomic: Atomic, arguments: &'a [&'a Expr<'a>]) -> Values {
        let place = self.place(arguments[0]);
        let address = match (place.ty, place.data) {
            (Type::Opaque(_), _) => {
                let Some(group) = self.group(place.descriptor) else { return narrow([Value::ZERO]) };
                let (element, start) = (place.descriptor.element, i64::from(group.offset));
                let offset = self.compute_word(Scalar::U32, [element], |[element]| element * 4 + start);
                Address { memory: Memory::AtomicCounters(group.binding), element: Value::ZERO, offset }
            }
            (_, Data::Memory(pointer)) => self.address(&pointer, pointer.pieces(place.swizzle)[0].offset),
            (_, Data::Scalars { .. }) => unreachable!("atomic functions take only what is in memory"),
        };
        self.note_write(address.memory);
        let mut operands: Words = arguments[1..].iter().map(|argument| self.word(argument)).collect();
        let scopes = match atomic {
            Atomic::Load | Atomic::Increment | Atomic::Decrement => operands.drain(..),
            Atomic::CompareExchange => operands.drain(2..),
            _ => operands.drain(1..),
        };
        // After the scope come storage semantics and ordering semantics, in pairs.
        let is_ordered = scopes.skip(2).step_by(2).any(|semantics| semantics != Value::ZERO);
        self.fence([is_ordered; 2]);
        let old = match atomic {
            Atomic::Load => self.builder.load(address, Size::Words(1))[0],
            _ => {
                let op = self.atomic_op(atomic, place.ty.leaf_shape().scalar, &mut operands);
                self.builder.atomic(address, op, &operands)
            }
        };
        self.fence([is_ordered; 2]);
        match atomic {
            Atomic::Store => Values::new(),
            Atomic::Decrement => narrow([self.apply(Op::IAdd, [old, operands[0]])]),
            _ => narrow([old]),
        }
    }

    /// The hardware's operation for an atomic function, whose operands are changed to suit it.
    pub(super) fn atomic_op(&mut self, atomic: Atomic, scalar: Scalar, operands: &mut Words) -> AtomicOp {
        match atomic {
            Atomic::Load => operands.push(Value::ZERO),
            Atomic::Increment => operands.push(self.builder.word(1)),
            Atomic::Decrement => operands.push(self.builder.word(u32::MAX)),
            Atomic::Subtract => operands[0] = self.apply(Op::INeg, [operands[0]]),
            _ => {}
        }
        match atomic {
            Atomic::Load | Atomic::Increment | Atomic::Decrement | Atomic::Add | Atomic::Subtract => AtomicOp::Add,
            Atomic::Min if scalar.is_signed() => AtomicOp::IMin,
            Atomic::Max if scalar.is_signed() => AtomicOp::IMax,
            Atomic::Min => AtomicOp::UMin,
            Atomic::Max => AtomicOp::UMax,
            Atomic::And => AtomicOp::And,
            Atomic::Or => AtomicOp::Or,
            Atomic::Xor => AtomicOp::Xor,
            Atomic::Store | Atomic::Exchange => AtomicOp::Exchange,
            Atomic::CompareExchange => AtomicOp::CompareExchange,
        }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier, arguments: &[&Expr<'a>]) {
        const SCOPE_WORKGROUP: i64 = 2;
        const SHARED_STORAGE: i64 = 0x100;
        let argument = |index: usize| arguments[index].integer().unwrap_or(0);
        let fences = |storage: i64| [storage & !SHARED_STORAGE != 0, storage & SHARED_STORAGE != 0];
        let (fences, waits) = match barrier {
            Barrier::WorkGroup => ([false, true], true),
            Barrier::AllMemory => ([true, true], false),
            Barrier::GlobalMemory => ([true, false], false),
            Barrier::SharedMemory => ([false, true], false),
            Barrier::ScopedMemory => (fences(argument(1)), false),
            Barrier::ScopedControl => (fences(argument(2)), argument(0) <= SCOPE_WORKGROUP),
        };
        self.fence(fences);
        if waits && matches!(self.unit.stage, Stage::Compute | Stage::TessControl) {
            self.builder.emit(Kind::Barrier, &[]);
        }
    }

    fn fence(&mut self, [global, shared]: [bool; 2]) {
        if global {
            self.builder.emit(Kind::Fence(FenceScope::Global), &[]);
        }
        if shared && self.unit.globals_in(Storage::Shared).next().is_some() {
            self.builder.emit(Kind::Fence(FenceScope::Shared), &[]);
        }
    }
}
