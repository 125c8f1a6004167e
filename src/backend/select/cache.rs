//! The messages to memory, on the targets that have a load-store cache.

use super::messages::{Request, TableIndex};
use super::{Selector, blocks};
use crate::backend::mir::{Class, Lanes, Operand, Reg};
use crate::isa::message::{
    self, Addressing, Caching, Direction, ElementSize, Elements, Flush, LscMessage, LscOp, Message, Surface,
};
use crate::isa::{GraphicsModel, Opcode, SharedFunction, Workarounds};
use crate::ssa::{FenceScope, Kind, Memory, Size, Value};

/// Where the extended descriptor has its index into the binding table.
const TABLE_SHIFT: u32 = 24;

/// A surface, and the bytes that a message to it adds to each lane's address.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub surface: TableIndex,
    pub offset: i32,
}

pub(super) fn transfer(direction: Direction, size: Size) -> LscOp {
    match size {
        Size::Byte => LscOp::Transfer(direction, ElementSize::Byte, Elements::Vector(1)),
        Size::Short => LscOp::Transfer(direction, ElementSize::Word, Elements::Vector(1)),
        Size::Words(count) => LscOp::Transfer(direction, ElementSize::Dword, Elements::Vector(count)),
    }
}

fn fence(unit: SharedFunction, scope: message::FenceScope, flush: Flush) -> Message {
    Message::Lsc(LscMessage::new(unit, LscOp::Fence(scope, flush), Addressing::Flat))
}

impl Selector<'_, '_> {
    /// A message to a surface in the binding table, and any addend to its descriptor.
    pub(super) fn table_message(
        &mut self,
        unit: SharedFunction,
        op: LscOp,
        surface: TableIndex,
    ) -> (LscMessage, Option<Operand>) {
        let Some(mut index) = surface.addend else {
            return (LscMessage::new(unit, op, Addressing::Table(surface.first)), None);
        };
        if surface.first > 0 {
            index = self.integer(Opcode::Add, index, Operand::immediate(surface.first.into()));
        }
        let addend = self.integer(Opcode::Shl, index, Operand::immediate(TABLE_SHIFT));
        (LscMessage::new(unit, op, Addressing::Table(0)), Some(addend))
    }

    /// A message to a buffer, to shared memory or to an address, and any addend to its descriptor.
    pub(super) fn memory_message(
        &mut self,
        op: LscOp,
        Place { surface, offset }: Place,
        may_change: bool,
    ) -> (Message, Option<Operand>) {
        let (mut message, addend) = match Surface(surface.first) {
            Surface::SHARED => (LscMessage::new(SharedFunction::Shared, op, Addressing::Flat), None),
            Surface::STATELESS => (LscMessage::new(SharedFunction::Untyped, op, Addressing::Flat64), None),
            _ => self.table_message(SharedFunction::Untyped, op, surface),
        };
        if may_change && self.function.properties.has_coherent_memory && message.unit != SharedFunction::Shared {
            message.caching = Caching::SharedOnly;
        }
        (Message::Lsc(LscMessage { offset, ..message }), addend)
    }

    /// Whether a message to this surface can add a constant to `base` itself. Its sum does not wrap round.
    pub(super) fn carries_offset(&mut self, surface: TableIndex, base: Value, constant: u32) -> bool {
        let addressing = if surface.first == Surface::SHARED.0 { Addressing::Flat } else { Addressing::Table(0) };
        let fits = constant.is_multiple_of(4) && constant < 1 << (addressing.offset_bits() - 1);
        self.hardware.immediate_offsets && fits && surface.addend.is_none() && {
            let range = self.facts.ranges.get(self.function, base);
            range.min >= 0 || constant.unbounded_shr(range.low_zeros.into()) == 0
        }
    }

    /// Notes a write that the thread's end could overtake.
    pub(super) fn note_change(&mut self, memory: Memory, is_atomic: bool, returns: bool) {
        let is_exposed = if is_atomic { !returns } else { self.function.properties.has_coherent_memory };
        self.needs_last_fence |=
            is_exposed && memory != Memory::Shared && self.hardware.workarounds.contains(Workarounds::FENCES);
    }

    pub(super) fn last_fence(&mut self) {
        if self.needs_last_fence {
            self.await_fence(fence(SharedFunction::Untyped, message::FenceScope::Tile, Flush::WideNone));
        }
    }

    /// Loads consecutive words at one address.
    pub(super) fn load_words(&mut self, surface: TableIndex, address: Operand, words: u8) -> Reg {
        let op = LscOp::Transfer(Direction::Read, ElementSize::Dword, Elements::Block(words));
        let ((message, addend), payload) = (
            self.memory_message(op, Place { surface, offset: 0 }, false),
            [self.code.new_operand(Class::PerThread(1))],
        );
        self.patch(payload[0], 0, Opcode::Mov, &[address]);
        let result = self.code.new_operand(Class::PerThread(words.div_ceil(self.simd.register_lanes())));
        self.send_into(
            Request { addend, ..Request::new(message, blocks::access(surface), &payload) },
            Lanes::Fixed(1),
            &[result],
        );
        result.reg
    }

    /// The offset of the surface state of the thread's scratch.
    pub(super) fn scratch_surface(&mut self) -> Operand {
        let base = self.integer(Opcode::Shr, Operand::scalar(Reg::HEADER, 20), Operand::immediate(10));
        self.integer(Opcode::Shl, base, Operand::immediate(6))
    }

    /// Each of the cache's units has its own fence.
    pub(super) fn fence_cache(&mut self, scope: FenceScope) {
        if scope == FenceScope::Shared {
            return self.await_fence(fence(SharedFunction::Shared, message::FenceScope::Group, Flush::None));
        }
        let has_images = self.stage.kinds().any(|(_, kind)| matches!(kind, Kind::Image(_)));
        for unit in [SharedFunction::Untyped].into_iter().chain(has_images.then_some(SharedFunction::Typed)) {
            self.await_fence(fence(unit, message::FenceScope::Tile, Flush::Evict));
        }
    }

    /// Makes a control shader's outputs visible to the other threads of its patch.
    pub(super) fn fence_records(&mut self) {
        match self.hardware.graphics {
            GraphicsModel::XeLp => {}
            GraphicsModel::XeHpg => self.await_fence(Message::UrbFence),
            GraphicsModel::Xe2 => self.await_fence(fence(SharedFunction::Urb, message::FenceScope::Group, Flush::None)),
        }
    }
}
