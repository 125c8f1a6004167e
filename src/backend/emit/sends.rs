//! Messages.

use super::{Emitter, Slice, flag, predicate};
use crate::backend::mir::{Access, Class, Inst, Lanes, Operand, Send};
use crate::isa::message::{
    Addressing, DataMessage, DataOp, Direction, ElementSize, Elements, Lengths, LscMessage, LscOp, Message, Surface,
};
use crate::isa::{
    self, Detail, Instruction, Opcode, Options, Predicate, PredicateGroup, Register, SharedFunction, SyncFunction,
    Type, Workarounds,
};

/// The first of some general registers, and their number.
type Run = (u8, u8);

const EMPTY: Run = (0, 0);
/// The dword of `a0` that holds an extended descriptor.
const EXTENDED_DWORD: u8 = 2;

impl Emitter<'_> {
    pub(super) fn send(&mut self, inst: &Inst, send: Send) {
        let (test, sources) = self.code.split_flag(self.code.uses(inst));
        let (parts, addend) = sources.split_at(send.parts.into());
        let results = self.code.defs(inst);
        for slice in self.slices(inst.lanes, 32) {
            let runs = match send.narrow_result {
                Some(length) => self.gather(slice, parts.split_at(send.header.into()), results[0], length),
                None => {
                    [&parts[..send.split.into()], &parts[send.split.into()..], results].map(|run| self.run(run, slice))
                }
            };
            let mut instruction = message(self.target, slice, for_lanes(send.message, slice), send.header, runs);
            if let Some(test) = test {
                let group = if matches!(inst.lanes, Lanes::Fixed(_)) { self.any_lane() } else { PredicateGroup::Lane };
                instruction = instruction.predicated(Predicate { group, ..predicate(test) }, flag(test));
            }
            if let Some(&addend) = addend.first() {
                self.add_to_descriptor(&mut instruction, send.message, addend);
            }
            if let Message::Lsc(LscMessage { unit: SharedFunction::Shared, op: LscOp::Fence(..), .. }) = send.message
                && self.needs(Workarounds::FENCES)
            {
                self.issue(Instruction::sync(SyncFunction::AllWr));
            }
            if send.access == Access::Ends && (slice.unmasked || slice.first + slice.count == self.simd.lanes()) {
                self.clear_accumulator();
                instruction.options |= Options::END_OF_THREAD;
            }
            self.issue(instruction);
        }
    }

    /// Has a send read a descriptor from `a0`. The load-store cache's surface is in the extended one.
    fn add_to_descriptor(&mut self, instruction: &mut Instruction, message: Message, addend: Operand) {
        let (hardware, once) = (self.target.hardware(), Slice::unmasked(1));
        let Detail::Send(mut fields) = instruction.detail else { return };
        let (dword, constant) = if let Message::Lsc(message) = message {
            fields.extended_in_a0 = Some(EXTENDED_DWORD);
            instruction.detail = Detail::Send(fields);
            let is_state = { message.addressing } == Addressing::SurfaceState;
            instruction.options.set(Options::SURFACE_STATE, is_state && !hardware.immediate_offsets);
            (EXTENDED_DWORD, fields.descriptor.extended & !instruction.encoded_extended_bits(self.target))
        } else {
            instruction.detail = Detail::Send(isa::Send { descriptor_in_a0: true, ..fields });
            (0, fields.descriptor.bits)
        };
        let descriptor = isa::Operand::register(Register::Address, Type::UD).at_byte(4 * dword);
        let terms = [self.operand(addend.typed(Type::UD), once), isa::Operand::ud(constant)];
        self.issue(once.instruction(Opcode::Add, descriptor, &terms));
        instruction.options.set(Options::SERIALIZE, hardware.fused_eus);
    }

    pub(super) fn scratch(&mut self, inst: &Inst, direction: Direction, slot: u16) {
        let (parts, surface) = self.code.uses(inst).split_at(1 + usize::from(direction == Direction::Write));
        let registers = Class::Vector.extent(self.simd).0;
        for slice in self.slices(Lanes::ACTIVE, 32) {
            let runs = [&parts[..1], &parts[1..], self.code.defs(inst)].map(|run| self.run(run, slice));
            if let Some(&surface) = surface.first() {
                let op = LscOp::Transfer(direction, ElementSize::Dword, Elements::Vector(1));
                let request = Message::Lsc(LscMessage::new(SharedFunction::Untyped, op, Addressing::SurfaceState));
                let mut instruction = message(self.target, slice, request, false, runs);
                self.add_to_descriptor(&mut instruction, request, surface);
                self.issue(instruction);
            } else {
                let op = DataOp::Scratch { direction, registers, offset: slot + u16::from(slice.half() * registers) };
                let request = Message::Data(DataMessage { op, surface: Surface::STATELESS });
                self.issue(message(self.target, slice, request, true, runs));
            }
        }
    }

    /// The registers of operands that the allocator has put side by side.
    fn run(&self, operands: &[Operand], slice: Slice) -> Run {
        let Some(first) = operands.first() else { return EMPTY };
        let register = |operand: &Operand| {
            (self.allocation.addresses[operand.reg][usize::from(slice.first >= self.simd.piece_lanes())]
                / self.simd.register_bytes() as u16) as u8
        };
        let end = operands.iter().fold(register(first), |next, operand| {
            debug_assert_eq!(register(operand), next, "a run has a gap");
            next + self.code.class(operand.reg).extent(self.simd).0
        });
        (register(first), end - register(first))
    }

    /// Copies a register of lanes of each part to their half of `room`, where the result will also arrive.
    fn gather(
        &mut self,
        slice: Slice,
        (header, parts): (&[Operand], &[Operand]),
        room: Operand,
        result_length: u8,
    ) -> [Run; 3] {
        let (start, length) = self.run(&[room], slice);
        let first = start + slice.first / slice.count % 2 * length / 2;
        for (register, &part) in (first..).zip(parts) {
            let (ty, part) = part.for_copy();
            self.issue(slice.instruction(Opcode::Mov, isa::Operand::grf(register, ty), &[self.operand(part, slice)]));
        }
        let (gathered, result) = ((first, parts.len() as u8), (first, result_length));
        if header.is_empty() { [gathered, EMPTY, result] } else { [self.run(header, slice), gathered, result] }
    }

    fn any_lane(&self) -> PredicateGroup {
        match self.simd.lanes() {
            8 => PredicateGroup::Any8H,
            16 => PredicateGroup::Any16H,
            _ => PredicateGroup::Any32H,
        }
    }

    /// Workaround 14010017096.
    fn clear_accumulator(&mut self) {
        if self.has_used_accumulator && self.needs(Workarounds::ACCUMULATOR) {
            self.issue(Slice::unmasked(16).instruction(
                Opcode::Mov,
                isa::Operand::accumulator(0, Type::F),
                &[isa::Operand::f(0.0)],
            ));
        }
    }
}

fn message(
    target: isa::Target,
    slice: Slice,
    message: Message,
    header: bool,
    [payload, second, result]: [Run; 3],
) -> Instruction {
    let descriptor =
        message.encode(target, Lengths { header, payload: payload.1, second_payload: second.1, result: result.1 });
    let named = |(first, length): Run| (length > 0).then_some(first);
    let send = slice.apply(Instruction::send(slice.count, named(result), [named(payload), named(second)], descriptor));
    if matches!(message, Message::RenderTargetWrite(_)) { Instruction { opcode: Opcode::Sendc, ..send } } else { send }
}

/// Some messages name the lanes that they serve.
fn for_lanes(mut message: Message, slice: Slice) -> Message {
    match &mut message {
        Message::RenderTargetWrite(write) => write.upper_lanes = slice.half() == 1,
        Message::Interpolator(request) => request.upper_lanes = slice.half() == 1,
        Message::Data(DataMessage {
            op: DataOp::Typed { high_lanes, .. } | DataOp::TypedAtomic { high_lanes, .. },
            ..
        }) => {
            *high_lanes = slice.first % 16 == 8;
        }
        _ => {}
    }
    message
}
