//! Buffers, shared memory and private arrays.

use super::cache::Place;
use super::messages::{Parts, Request, TableIndex};
use super::{Selector, cache};
use crate::Stage;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, Reg};
use crate::isa::message::{
    self, Addressing, DataMessage, DataOp, Direction, ElementSize, LscMessage, LscOp, Message, SamplerMessage,
    SamplerOp, Surface,
};
use crate::isa::{Condition, Opcode, Region, SharedFunction, ThreadModel, Type};
use crate::ssa::{AtomicOp, FenceScope, Memory, Size, Value};

/// In a barrier message: it says how many threads take part.
const HAS_COUNT: u32 = 1 << 15;

/// Where private arrays lie in scratch. The lanes' copies of each word are side by side.
#[derive(Default)]
pub(super) struct Private {
    /// Each array that has been used, and its first dword.
    starts: Vec<(u32, u32)>,
    dwords: u32,
}

impl Private {
    pub fn bytes(&self) -> u32 {
        self.dwords.saturating_mul(4)
    }
}

pub(super) fn data(op: DataOp, surface: u8) -> Message {
    Message::Data(DataMessage { op, surface: Surface(surface) })
}

/// The hardware's operation, and how many of the operands it needs. Adding one needs none.
pub(super) fn atomic_op(op: AtomicOp, constant: Option<u32>) -> message::AtomicOp {
    match (op, constant) {
        (AtomicOp::Add, Some(1)) => message::AtomicOp::Increment,
        (AtomicOp::Add, Some(u32::MAX)) => message::AtomicOp::Decrement,
        (AtomicOp::Add, _) => message::AtomicOp::Add,
        (AtomicOp::IMin, _) => message::AtomicOp::SignedMin,
        (AtomicOp::IMax, _) => message::AtomicOp::SignedMax,
        (AtomicOp::UMin, _) => message::AtomicOp::UnsignedMin,
        (AtomicOp::UMax, _) => message::AtomicOp::UnsignedMax,
        (AtomicOp::And, _) => message::AtomicOp::And,
        (AtomicOp::Or, _) => message::AtomicOp::Or,
        (AtomicOp::Xor, _) => message::AtomicOp::Xor,
        (AtomicOp::Exchange, _) => message::AtomicOp::Exchange,
        (AtomicOp::CompareExchange, _) => message::AtomicOp::CompareExchange,
    }
}

impl Selector<'_, '_> {
    /// The surface that holds an element of some memory, and the offset at which it starts there.
    fn surface(&mut self, memory: Memory, element: Value) -> (TableIndex, u32) {
        match (memory, self.context.slots.buffers.locate(memory, 0)) {
            (Memory::UniformBlock(block) | Memory::ReadOnlyBlock(block) | Memory::StorageBlock(block), _) => {
                (self.table_index(block, element, |this, elements| this.context.tables.blocks(block, elements)), 0)
            }
            (_, Some((buffer, start))) => {
                let first = self.context.tables.buffer(buffer).unwrap_or_else(|refusal| self.refuse(refusal));
                (TableIndex { first, addend: None }, start)
            }
            (Memory::Shared, _) => (TableIndex { first: Surface::SHARED.0, addend: None }, 0),
            _ => (TableIndex { first: Surface::STATELESS.0, addend: None }, 0),
        }
    }

    /// Where a message goes, and each lane's address there.
    pub(super) fn address(&mut self, memory: Memory, operands: &[Value], takes_offset: bool) -> (Place, Operand) {
        let (surface, start) = self.surface(memory, operands[0]);
        let place = Place { surface, offset: 0 };
        if memory == Memory::Global {
            let pairs = self.code.new_reg(Class::PerPiece(2 * self.simd.piece_registers()));
            for (bits, half) in [(0, operands[1]), (4, operands[0])] {
                let (to, from) = (
                    Operand { bits, region: Region::strided(2), pitch: 8, ..Operand::vector(pairs) },
                    self.raw(half, Type::UD),
                );
                self.emit(Op::Alu(Opcode::Mov), Lanes::ACTIVE, &[to], &[from]);
            }
            return (place, Operand::vector(pairs));
        }
        let (base, constant) = self.function.split_constant(operands[1]);
        let constant = start.wrapping_add(constant);
        if takes_offset && self.carries_offset(surface, base, constant) {
            return (Place { offset: constant.cast_signed(), ..place }, self.settled(base));
        }
        if start == 0 {
            return (place, self.settled(operands[1]));
        }
        let base = self.raw(base, Type::UD);
        (place, self.integer(Opcode::Add, base, Operand::immediate(constant)))
    }

    /// The message for a load or a store, any addend to its descriptor, and each lane's address.
    fn transfer(
        &mut self,
        memory: Memory,
        operands: &[Value],
        size: Size,
        direction: Direction,
    ) -> ((Message, Option<Operand>), Operand) {
        let (place, address) = self.address(memory, operands, true);
        if self.hardware.load_store_cache {
            return (self.memory_message(cache::transfer(direction, size), place, !memory.is_read_only()), address);
        }
        let (lanes, bytes) = (self.simd.piece_lanes(), if size == Size::Byte { 1 } else { 2 });
        let op = match (size, memory == Memory::Global) {
            (Size::Words(count), false) => DataOp::Untyped { direction, channels: (1 << count) - 1, lanes },
            (Size::Words(count), true) => DataOp::Untyped64 { direction, channels: (1 << count) - 1, lanes },
            (_, false) => DataOp::ByteScattered { direction, bytes, lanes },
            (_, true) => DataOp::ByteScattered64 { direction, bytes, lanes },
        };
        ((data(op, place.surface.first), place.surface.addend), address)
    }

    pub(super) fn load(&mut self, value: Value, memory: Memory, size: Size, operands: &[Value]) -> [Operand; 4] {
        let words = self.users[value].words().max(1);
        if let Memory::Private(array) = memory {
            return self.private_access(array, operands[1], words, &[]);
        }
        if self.uniform[value] && self.suits_block(memory, operands, words) {
            return self.load_uniform(memory, operands, words);
        }
        let size = if matches!(size, Size::Words(_)) { Size::Words(words) } else { size };
        let ((message, addend), address) = self.transfer(memory, operands, size, Direction::Read);
        let access = if memory.is_read_only() { Access::Pure } else { Access::Reads };
        let mut results = self.send(Request { addend, ..Request::new(message, access, &[address]) }, words);
        // The rest of the word that a byte or a half-word arrives in is undefined.
        match size {
            Size::Byte => results[0] = results[0].part(0, Type::UB),
            Size::Short => results[0] = results[0].part(0, Type::UW),
            Size::Words(_) => {}
        }
        results
    }

    pub(super) fn store(&mut self, memory: Memory, size: Size, operands: &[Value]) -> [Operand; 4] {
        if let Memory::Private(array) = memory {
            return self.private_access(array, operands[1], 0, &operands[2..]);
        }
        let (message, address) = self.transfer(memory, operands, size, Direction::Write);
        self.note_change(memory, false, false);
        self.change(message, address, &operands[2..], 0)
    }

    pub(super) fn atomic(&mut self, memory: Memory, op: AtomicOp, operands: &[Value], words: u8) -> [Operand; 4] {
        let (op, returns) = (atomic_op(op, self.function.constant(operands[2])), words > 0);
        let (place, address) = self.address(memory, operands, true);
        let by_port = |op| (data(op, place.surface.first), place.surface.addend);
        let message = match memory {
            _ if self.hardware.load_store_cache => {
                self.memory_message(LscOp::Atomic(op, ElementSize::Dword), place, false)
            }
            Memory::Global => by_port(DataOp::UntypedAtomic64 { op, returns }),
            _ => by_port(DataOp::UntypedAtomic { op, lanes: self.simd.piece_lanes(), returns }),
        };
        self.note_change(memory, true, returns);
        self.change(message, address, &operands[2..][..op.operands().into()], words)
    }

    fn change(
        &mut self,
        (message, addend): (Message, Option<Operand>),
        address: Operand,
        data: &[Value],
        words: u8,
    ) -> [Operand; 4] {
        let payload: Parts = std::iter::once(address).chain(data.iter().map(|&word| self.settled(word))).collect();
        self.send(Request { addend, skips_dead: true, ..Request::new(message, Access::Writes, &payload) }, words)
    }

    fn reach_scratch(&mut self) -> [Operand; 2] {
        let scratch = if self.hardware.load_store_cache {
            self.scratch_surface()
        } else {
            let header = self.header(Operand::immediate(0));
            self.patch_from_thread(header, 3, 0xf);
            self.patch_from_thread(header, 5, !0x3ff);
            header
        };
        let lanes = self.lane_numbers();
        let offsets = self.integer(Opcode::Shl, lanes, Operand::immediate(2));
        *self.local.scratch.insert([scratch, offsets])
    }

    /// Loads so many words of a private array, or stores these.
    fn private_access(&mut self, array: u32, offset: Value, loaded: u8, stored: &[Value]) -> [Operand; 4] {
        let (width, length) = (u32::from(self.width()), self.function.properties.private_arrays[array as usize]);
        let known = self.private.starts.iter().find(|&&(known, _)| known == array).map(|&(_, start)| start);
        let start = known.unwrap_or_else(|| {
            let start = self.private.dwords;
            self.private.starts.push((array, start));
            self.private.dwords = start.saturating_add(length.saturating_mul(width));
            start
        });
        let [scratch, lanes] = self.local.scratch.unwrap_or_else(|| self.reach_scratch());
        // Scratch has no bounds check, and what lies beyond an array belongs to other threads.
        let count = usize::from(loaded).max(stored.len()) as u32;
        let last = 4 * length.saturating_sub(count);
        let mut first = self.raw(offset, Type::UD);
        let mut constant = start;
        if first.is_immediate() {
            constant = constant.wrapping_add((first.bits.min(last) / 4).wrapping_mul(width));
            first = lanes;
        } else {
            if !self.facts.ranges.get(self.function, offset).is_within(0, last.cast_signed()) {
                first = self.integer(Opcode::Sel, first, Operand::immediate(last));
                self.last().condition = Some(Condition::Lt);
            }
            let row = self.integer(Opcode::Shl, first, Operand::immediate(width.ilog2()));
            first = self.integer(Opcode::Add, row, lanes);
        }
        let mut results = [Operand::NULL; 4];
        for (word, result) in results.iter_mut().enumerate().take(count as usize) {
            let added = constant.wrapping_add(word as u32 * width).wrapping_mul(4);
            let address = if added == 0 { first } else { self.integer(Opcode::Add, first, Operand::immediate(added)) };
            let payload: Parts =
                [scratch, address].into_iter().chain(stored.get(word).map(|&word| self.settled(word))).collect();
            let (direction, access) =
                if loaded > 0 { (Direction::Read, Access::Reads) } else { (Direction::Write, Access::Writes) };
            let request = if self.hardware.load_store_cache {
                let op = cache::transfer(direction, Size::Words(1));
                let message = Message::Lsc(LscMessage::new(SharedFunction::Untyped, op, Addressing::SurfaceState));
                Request { addend: Some(scratch), ..Request::new(message, access, &payload[1..]) }
            } else {
                let op = DataOp::ByteScattered { direction, bytes: 4, lanes: self.simd.piece_lanes() };
                Request { header: true, ..Request::new(data(op, Surface::STATELESS.0), access, &payload) }
            };
            *result = self.send(request, loaded.min(1))[0];
        }
        results
    }

    pub(super) fn buffer_size(&mut self, memory: Memory, element: Value) -> [Operand; 4] {
        let (surface, _) = self.surface(memory, element);
        self.surface_size(surface, 1)
    }

    /// The sampler knows the size of any surface.
    pub(super) fn surface_size(&mut self, surface: TableIndex, words: u8) -> [Operand; 4] {
        let message =
            Message::Sampler(SamplerMessage::new(SamplerOp::QuerySize, surface.first, 0, self.simd.piece_lanes()));
        self.send(
            Request { addend: surface.addend, ..Request::new(message, Access::Pure, &[Operand::immediate(0)]) },
            words,
        )
    }

    pub(super) fn fence(&mut self, scope: FenceScope) {
        // One thread's accesses to shared memory are in order already.
        if scope == FenceScope::Shared
            && self.function.properties.local_size.iter().product::<u32>() <= self.width().into()
        {
            return;
        }
        if self.hardware.load_store_cache {
            return self.fence_cache(scope);
        }
        let surface = if scope == FenceScope::Shared { Surface::SHARED.0 } else { 0 };
        self.await_fence(data(DataOp::Fence { commit: true }, surface));
    }

    pub(super) fn await_fence(&mut self, fence: Message) {
        let (header, commit) = ([Operand::vector(Reg::HEADER)], self.code.new_operand(Class::PerThread(1)));
        let request = Request::new(fence, Access::Writes, &header);
        self.send_into(Request { header: !matches!(fence, Message::Lsc(_)), ..request }, Lanes::Fixed(1), &[commit]);
        self.emit(Op::Await, Lanes::Fixed(1), &[], &[commit]);
    }

    pub(super) fn barrier(&mut self) {
        self.settle_records(false);
        let (properties, is_compute) = (&self.function.properties, self.function.stage == Stage::Compute);
        let invocations: u32 = properties.local_size.iter().product();
        let threads =
            if is_compute { invocations.div_ceil(self.width().into()) } else { properties.output_vertices.into() };
        // The lanes of one thread are in step already.
        if threads == 1 {
            return;
        }
        if !is_compute {
            self.fence_records();
        }
        let header = [self.header(Operand::immediate(0))];
        if let ThreadModel::Walker { barrier_bits } = self.hardware.threads {
            self.patch(header[0], 2, Opcode::Mov, &[Operand::immediate(threads << 24 | threads << 16 | barrier_bits)]);
        } else {
            self.patch_from_thread(header[0], 2, 0x7f00_0000);
            if !is_compute {
                let terms = [Operand::scalar(header[0].reg, 8), Operand::immediate(HAS_COUNT | threads << 8)];
                self.patch(header[0], 2, Opcode::Or, &terms);
            }
        }
        self.send_into(Request::new(Message::Barrier, Access::Writes, &header), Lanes::Fixed(1), &[]);
        self.emit(Op::AwaitBarrier, Lanes::Fixed(1), &[], &[]);
    }
}
