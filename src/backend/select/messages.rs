//! What all messages share: results, headers, surfaces chosen at run time, and predicates.

use smallvec::SmallVec;

use super::Selector;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, Origin, Reg, Send};
use crate::interface::Refusal;
use crate::isa::message::Message;
use crate::isa::{Condition, Opcode, Type};
use crate::ssa::{Resource, Value};

/// The parts of a payload.
pub(super) type Parts = SmallVec<Operand, 12>;

/// A message to be sent.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub message: Message,
    pub access: Access,
    pub payload: &'a [Operand],
    /// Whether the payload starts with a header.
    pub header: bool,
    /// For the load-store cache, how many of its parts are addresses.
    pub addresses: u8,
    /// A scalar to add to the descriptor.
    pub addend: Option<Operand>,
    /// Whether dead pixels are left out.
    pub skips_dead: bool,
}

impl<'a> Request<'a> {
    pub fn new(message: Message, access: Access, payload: &'a [Operand]) -> Self {
        Self { message, access, payload, header: false, addresses: 1, addend: None, skips_dead: false }
    }
}

/// An index into a binding or sampler table: a constant, and perhaps a scalar to add to it.
#[derive(Clone, Copy, Default)]
pub(super) struct TableIndex {
    pub first: u8,
    pub addend: Option<Operand>,
}

impl Selector<'_, '_> {
    /// Sends a message for each piece, whose result is so many vectors.
    pub(super) fn send(&mut self, request: Request<'_>, words: u8) -> [Operand; 4] {
        let mut results = [Operand::NULL; 4];
        results[..words.into()].iter_mut().for_each(|result| *result = self.code.new_operand(Class::Vector));
        self.send_into(request, Lanes::ACTIVE, &results[..words.into()]);
        results
    }

    /// Like [`Self::send`], for a message that serves only a register of lanes.
    pub(super) fn send_narrow(&mut self, request: Request<'_>, words: u8) -> [Operand; 4] {
        if self.simd.piece_registers() == 1 {
            return self.send(request, words);
        }
        let room = words.max(request.payload.len() as u8 - u8::from(request.header));
        let halves = self.code.new_operand(Class::PerPiece(2 * room));
        self.send_into(request, Lanes::Active(self.simd.register_lanes()), &[halves]);
        if let Op::Send(send) = &mut self.last().op {
            send.narrow_result = Some(words);
        }
        let mut results = [Operand::NULL; 4];
        for (word, result) in (0..).zip(&mut results[..words.into()]) {
            *result = self
                .copied(Operand { bits: word * self.simd.register_bytes(), pitch: 4 * room, ..halves }, Class::Vector);
        }
        results
    }

    pub(super) fn send_into(&mut self, request: Request<'_>, lanes: Lanes, results: &[Operand]) {
        let Request { message, access, payload, header, addresses, addend, skips_dead } = request;
        let (mut uses, is_narrow) = (Parts::from(payload), lanes == Lanes::Active(self.simd.register_lanes()));
        let is_alike = self.local.last_payload.len() == payload.len();
        for place in (0..uses.len()).filter(|_| !is_narrow) {
            uses[place] = match self.local.last_payload.get(place) {
                // A constant that the last message had in the same place may be sent from there again.
                Some(&(part, copy)) if part == uses[place] && part.pitch == 0 && is_alike => copy,
                _ => self.whole_registers(uses[place], &uses[..place]),
            };
        }
        if !is_narrow {
            self.local.last_payload = payload.iter().copied().zip(uses.iter().copied()).collect();
        }
        uses.extend(addend);
        if skips_dead && self.context.payload.fragment().is_some() {
            uses.push(Operand::scalar(Reg::DEAD_PIXELS, 0).negated_if(true));
        } else if matches!(lanes, Lanes::Fixed(_)) && self.may_be_idle() && self.hardware.fused_eus {
            // Workaround 1407528679: a NoMask message must not run in a block that no lane has entered.
            uses.push(self.active_lanes());
        }
        let parts = payload.len() as u8;
        let split = if matches!(message, Message::Lsc(_)) { addresses } else { parts };
        self.emit(Op::Send(Send { message, header, parts, split, access, narrow_result: None }), lanes, results, &uses);
    }

    /// A part of a payload in registers of its own, since a message has no regions or modifiers.
    fn whole_registers(&mut self, part: Operand, earlier: &[Operand]) -> Operand {
        let is_whole = part.typed(Type::UD) == Operand::vector(part.reg) && part.is_raw();
        match part {
            _ if part.is_null() => Operand::vector(self.code.add_reg(Class::Vector, Origin::Padding)),
            _ if is_whole && earlier.iter().all(|other| other.reg != part.reg) => part,
            _ => self.copied(part, Class::Vector),
        }
    }

    /// The low or the high halves of some words, packed into one register for each piece.
    pub(super) fn packed_halves(&mut self, words: Operand, offset: u32) -> Operand {
        let packed = self.code.new_operand(Class::PerPiece(1));
        let halves = Operand { ty: Type::UW, pitch: 2, ..packed };
        self.emit(Op::Alu(Opcode::Mov), Lanes::ACTIVE, &[halves], &[words.part(offset, Type::UW)]);
        packed
    }

    /// A new header: a copy of `base`, which is another header or an immediate.
    pub(super) fn header(&mut self, base: Operand) -> Operand {
        let header = self.code.new_operand(Class::PerThread(1));
        self.emit(Op::Alu(Opcode::Mov), Lanes::Fixed(self.simd.register_lanes()), &[header], &[base]);
        header
    }

    /// Sets one dword of a header.
    pub(super) fn patch(&mut self, header: Operand, dword: u32, opcode: Opcode, sources: &[Operand]) {
        self.emit(Op::Alu(opcode), Lanes::Fixed(1), &[Operand::scalar(header.reg, 4 * dword)], sources);
    }

    /// Sets one dword of a header to some bits of the same dword of `r0`.
    pub(super) fn patch_from_thread(&mut self, header: Operand, dword: u32, mask: u32) {
        self.patch(header, dword, Opcode::And, &[Operand::scalar(Reg::HEADER, 4 * dword), Operand::immediate(mask)]);
    }

    /// The table index of an element of a resource. `bind` makes entries for a range of its elements.
    pub(super) fn table_index(
        &mut self,
        resource: Resource,
        element: Value,
        bind: impl FnOnce(&mut Self, std::ops::Range<u32>) -> Result<u8, Refusal>,
    ) -> TableIndex {
        let last = u32::from(resource.elements).saturating_sub(1);
        let (elements, addend) = match self.function.constant(element) {
            _ if last == 0 => (0..1, None),
            Some(element) => (element.min(last)..element.min(last) + 1, None),
            None => {
                // An index out of range must not reach the descriptor's other fields.
                let element = self.scalar(element).typed(Type::UD);
                let clamped = self.integer(Opcode::Sel, element, Operand::immediate(last));
                self.last().condition = Some(Condition::Lt);
                (0..last + 1, Some(clamped))
            }
        };
        TableIndex { first: bind(self, elements).unwrap_or_else(|refusal| self.refuse(refusal)), addend }
    }
}
