//! Reads and writes of the records of vertices and patches, in tessellation and geometry shaders.
//!
//! SSA names one component at a time, and a message moves up to eight. So a read fetches all of those near it that
//! its block wants, and writes wait for their neighbours.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Selector;
use super::messages::{Parts, Request};
use super::outputs::FULL_RATE;
use crate::Stage;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, Reg};
use crate::backend::payload::Input;
use crate::isa::message::{Addressing, Direction, ElementSize, Elements, LscMessage, LscOp, Message, UrbMessage};
use crate::isa::{GraphicsModel, Opcode, SharedFunction, Type};
use crate::ssa::{Block, Element, Kind, Output, Value};

/// The most dwords in a message.
pub(super) const WINDOW: u16 = 8;
/// In a patch's header. It is reserved, so a thread with nothing left to write ends by clearing it.
const SPARE_DWORD: u16 = 6;

/// What is chosen at run time in an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Base {
    is_output: bool,
    vertex: Value,
    offset: Value,
}

impl Base {
    const OUTPUT: Self = Self { is_output: true, vertex: Value::ZERO, offset: Value::ZERO };
}

#[derive(Default)]
pub(super) struct Records {
    /// A bit for each dword of a window that a block reads.
    wanted: FxHashMap<(Block, Base, u16), u8>,
    /// The windows that this block has read.
    held: FxHashMap<(Base, u16), [Operand; WINDOW as usize]>,
    /// The handles and offsets that this block has used.
    controls: FxHashMap<Base, Parts>,
    unwritten: BTreeMap<(Base, u16), Value>,
    /// The vertex that a geometry shader wrote to last.
    vertex: Option<Value>,
}

impl Selector<'_, '_> {
    pub(super) fn begin_records(&mut self) {
        for (value, kind) in self.stage.kinds() {
            if let Kind::Input(element) | Kind::ReadOutput(element) = kind
                && let Some((base, dword)) = self.place(value, element)
            {
                let window = (self.stage.layout.block[value], base, dword / WINDOW);
                *self.records.wanted.entry(window).or_default() |= 1 << (dword % WINDOW);
            }
        }
    }

    /// Where an instruction's element lies, if anywhere.
    fn place(&self, access: Value, element: Element) -> Option<(Base, u16)> {
        let (is_output, operands) =
            (!matches!(self.function.kind(access), Kind::Input(_)), self.function.operands(access));
        let (record, shape) =
            (self.context.slots.record(self.function.stage, is_output), self.context.payload.shape(is_output));
        let (base, dword) =
            (Base { is_output, vertex: operands[0], offset: operands[1] }, record.dword(element.first)?);
        let Some(shape) = shape.filter(|_| !element.first.is_per_patch()) else { return Some((base, dword)) };
        let known = self.function.constant(base.vertex).map(|vertex| vertex.min(shape.last_vertex.into()) as u16);
        let slot = shape.first_slot + known.unwrap_or(0) * shape.vertex_slots;
        Some((Base { vertex: known.map_or(base.vertex, |_| Value::ZERO), ..base }, 4 * slot + dword))
    }

    pub(super) fn read_record(&mut self, value: Value, element: Element) -> Operand {
        let Some((base, dword)) = self.place(value, element) else { return Operand::immediate(0) };
        let is_fixed = !base.is_output && base.offset == Value::ZERO;
        let vertex = self.function.constant(base.vertex).filter(|_| is_fixed);
        match vertex.and_then(|vertex| self.context.payload.pushed_input(vertex, dword)) {
            Some(input @ Input::Patch(_)) => {
                return Operand::scalar(self.input(input), 4 * u32::from(dword) % self.simd.register_bytes());
            }
            Some(input) => return Operand::vector(self.input(input)),
            None => {}
        }
        if base.is_output {
            self.flush_records(Access::Writes);
        }
        let window = dword / WINDOW;
        let dwords = self.records.held.get(&(base, window)).copied().unwrap_or_else(|| self.read_window(base, window));
        dwords[usize::from(dword % WINDOW)]
    }

    fn read_window(&mut self, base: Base, window: u16) -> [Operand; WINDOW as usize] {
        let wanted = self.records.wanted[&(self.block, base, window)];
        let mut range = wanted.trailing_zeros() as usize & !3..wanted.ilog2() as usize + 1;
        if self.takes_addresses() && range.len() > 4 {
            range.end = WINDOW.into();
        }
        let mut dwords = [Operand::NULL; WINDOW as usize];
        dwords[range.clone()].iter_mut().for_each(|dword| *dword = self.code.new_operand(Class::Vector));
        let (controls, slot) = (self.controls(base), 2 * window + range.start as u16 / 4);
        let read =
            UrbMessage { direction: Direction::Read, slot, per_lane_offsets: controls.len() > 1, channel_masks: false };
        let message = match self.takes_addresses() {
            true => by_address(Direction::Read, slot, Elements::Vector(range.len() as u8)),
            false => Message::Urb(read),
        };
        let request = Request::new(message, if base.is_output { Access::Reads } else { Access::Pure }, &controls);
        self.send_into(Request { header: !self.takes_addresses(), ..request }, Lanes::ACTIVE, &dwords[range]);
        self.records.held.insert((base, window), dwords);
        dwords
    }

    /// Whether handles are byte addresses, to which offsets are added.
    fn takes_addresses(&self) -> bool {
        self.hardware.graphics == GraphicsModel::Xe2
    }

    /// The handle of each lane's record, and its offset there in slots if it has one.
    fn controls(&mut self, base: Base) -> Parts {
        if let Some(controls) = self.records.controls.get(&base) {
            return controls.clone();
        }
        let shape = self.context.payload.shape(base.is_output);
        let mut handles = match (base.is_output, shape) {
            (true, _) => self.outputs.handles,
            (false, Some(_)) => Operand::scalar(Reg::HEADER, 0),
            (false, None) => self.vertex_handles(base.vertex),
        };
        let mut offsets = (base.offset != Value::ZERO).then(|| self.raw(base.offset, Type::UD));
        if let Some(shape) = shape.filter(|_| base.vertex != Value::ZERO) {
            let factors =
                [self.raw(base.vertex, Type::UD), Operand::immediate(shape.vertex_slots.into()).typed(Type::UW)];
            let start = self.alu(Opcode::Mul, Lanes::ACTIVE, Type::UD, &factors);
            offsets = Some(offsets.map_or(start, |offsets| self.integer(Opcode::Add, start, offsets)));
        }
        if let Some(slots) = offsets.take_if(|_| self.takes_addresses()) {
            let bytes = self.integer(Opcode::Shl, slots, Operand::immediate(4));
            handles = self.integer(Opcode::Add, handles, bytes);
        }
        // A write's controls stand side by side, so the handles get a copy that can stay there.
        let is_paired = base.is_output && offsets.is_some();
        let mut controls = Parts::from_iter([handles].into_iter().chain(offsets));
        for (place, control) in controls.iter_mut().enumerate() {
            if !self.code.is_plain(*control) || (is_paired && place == 0) {
                *control = self.copied(*control, Class::Vector);
            }
        }
        self.records.controls.insert(base, controls.clone());
        controls
    }

    fn vertex_handles(&mut self, vertex: Value) -> Operand {
        let (table, vertex) = (self.context.payload.handle_table(), self.raw(vertex, Type::UD));
        let Some(table) = table else { return Operand::vector(self.input(Input::VertexHandle(vertex.bits as u8))) };
        // Instances share one primitive, whose handles are packed.
        let is_packed = self.function.properties.invocations > 1;
        let (run, stride) = (self.input(table), if is_packed { 4 } else { self.simd.register_bytes() });
        if vertex.is_immediate() {
            let first = Operand::scalar(run, vertex.bits * stride);
            return if is_packed { first } else { Operand { bits: first.bits, ..Operand::vector(run) } };
        }
        let mut offset = self.integer(Opcode::Shl, vertex, Operand::immediate(stride.ilog2()));
        if is_packed && offset.pitch == 0 {
            offset = self.copied(offset, Class::Vector);
        } else if !is_packed && offset.pitch != 0 {
            let lanes = self.lane_numbers();
            let within = self.integer(Opcode::Shl, lanes, Operand::immediate(2));
            offset = self.integer(Opcode::Add, offset, within);
        }
        let handles = self.code.new_operand(Class::Vector);
        self.emit(Op::Indirect, Lanes::ACTIVE, &[handles], &[Operand::vector(run), offset.part(0, Type::UW)]);
        handles
    }

    pub(super) fn write_record(&mut self, write: Value, element: Element) {
        let Some((base, dword)) = self.place(write, element) else { return };
        // Writes to different bases may overlap, if either has an offset.
        let conflicts = |other: Base| other != base && (other.offset != Value::ZERO || base.offset != Value::ZERO);
        let vertex = self.function.operands(write)[0];
        let starts_vertex =
            self.function.stage == Stage::Geometry && self.records.vertex.replace(vertex) != Some(vertex);
        if starts_vertex || self.records.unwritten.keys().any(|&(other, _)| conflicts(other)) {
            self.flush_records(Access::Writes);
        }
        self.records.unwritten.insert((base, dword), self.function.operands(write)[2]);
    }

    /// Makes the writes that are waiting, the last of them with this access. Says whether there were any.
    pub(super) fn flush_records(&mut self, last: Access) -> bool {
        if self.records.unwritten.is_empty() {
            return false;
        }
        self.records.held.retain(|(base, _), _| !base.is_output);
        let is_vertex = self.function.stage == Stage::Geometry;
        let mut unwritten = std::mem::take(&mut self.records.unwritten).into_iter().peekable();
        let mut is_header = is_vertex && self.context.slots.record(Stage::Geometry, true).has_header;
        let shape = self.context.payload.shape(true);
        while let Some(&((base, first), _)) = unwritten.peek() {
            let slot = match shape.filter(|_| is_header) {
                Some(shape) => first / 4 - (first / 4 - shape.first_slot) % shape.vertex_slots,
                None => first / 4,
            };
            let mut values = [Value::UNDEFINED; WINDOW as usize];
            while let Some(((_, dword), value)) =
                unwritten.next_if(|&((other, dword), _)| other == base && dword < 4 * slot + WINDOW)
            {
                values[usize::from(dword - 4 * slot)] = value;
            }
            let dwords = self.slot_pair(values, std::mem::take(&mut is_header));
            let access = if unwritten.peek().is_some() { Access::Writes } else { last };
            let controls = self.controls(base);
            self.write_slots(&controls, slot, &dwords, !is_vertex, access);
        }
        true
    }

    /// Forgets what other threads may change, or what the next block may not see.
    pub(super) fn settle_records(&mut self, ends_block: bool) {
        self.flush_records(Access::Writes);
        self.records.held.retain(|(base, _), _| !ends_block && !base.is_output);
        if ends_block {
            self.records.controls.clear();
        }
    }

    /// Writes dwords from a slot on. Null ones are left as they were if `preserves`, and are otherwise undefined.
    pub(super) fn write_slots(
        &mut self,
        controls: &[Operand],
        slot: u16,
        dwords: &[Operand],
        preserves: bool,
        access: Access,
    ) {
        let mask = (0..).zip(dwords).fold(0u32, |mask, (bit, dword)| mask | u32::from(!dword.is_null()) << bit);
        let written = dwords.iter().rposition(|dword| !dword.is_null()).map_or(dwords.len().min(1), |last| last + 1);
        let channel_masks = preserves && !matches!(mask, 0xf | 0xff);
        if self.takes_addresses() {
            return self.store_slots(controls[0], slot, &dwords[..written], channel_masks, access);
        }
        let masks = channel_masks.then(|| Operand::immediate(mask << 16));
        let payload: Parts = controls.iter().copied().chain(masks).chain(dwords[..written].iter().copied()).collect();
        let write =
            UrbMessage { direction: Direction::Write, slot, per_lane_offsets: controls.len() > 1, channel_masks };
        self.send(Request { header: true, ..Request::new(Message::Urb(write), access, &payload) }, 0);
    }

    /// The load-store cache's form of the write: up to four dwords or else eight, or some of one slot's.
    fn store_slots(&mut self, address: Operand, slot: u16, dwords: &[Operand], is_masked: bool, access: Access) {
        let mut payload = Parts::from([address]);
        if !is_masked {
            // A message that only ends the thread must still write something.
            payload.extend(dwords.iter().copied().chain(dwords.is_empty().then_some(Operand::immediate(FULL_RATE))));
            let filled: u8 = payload[1..].iter().map(|part| self.code.class(part.reg).extent(self.simd).0.max(1)).sum();
            let count = if filled > 4 { WINDOW as u8 } else { filled };
            payload.extend(std::iter::repeat_n(Operand::NULL, usize::from(count - filled)));
            let message = by_address(Direction::Write, slot, Elements::Vector(count));
            self.send(Request::new(message, access, &payload), 0);
            return;
        }
        for (index, part) in (0..).zip(dwords.chunks(4)) {
            let mask = (0..).zip(part).fold(0, |mask, (bit, dword)| mask | u8::from(!dword.is_null()) << bit);
            payload.truncate(1);
            payload.extend(part.iter().copied().filter(|dword| !dword.is_null()));
            let access = if index == 0 && dwords.len() > 4 { Access::Writes } else { access };
            self.send(
                Request::new(by_address(Direction::Write, slot + index, Elements::Channels(mask)), access, &payload),
                0,
            );
        }
    }

    pub(super) fn finish_patch(&mut self) {
        if !self.flush_records(Access::Ends) {
            self.records.unwritten.insert((Base::OUTPUT, SPARE_DWORD), Value::ZERO);
            self.flush_records(Access::Ends);
        }
    }

    /// Writes the control bits and the count of vertices, unless the launch state says it all.
    pub(super) fn finish_primitives(&mut self) {
        let Some(launch) = self.context.payload.geometry() else { return };
        let (is_static, handles) = (launch.static_output_vertex_count.is_some(), [self.outputs.handles]);
        let words = if launch.control_data_header_size > 0 { self.control_words() } else { Vec::new() };
        let is_last = is_static && words.is_empty();
        if self.flush_records(if is_last { Access::Ends } else { Access::Writes }) && is_last {
            return;
        }
        for (pair, dwords) in (u16::from(!is_static)..).zip(words.chunks(WINDOW.into())) {
            let is_last = is_static && usize::from((pair + 1) * WINDOW) >= words.len();
            self.write_slots(&handles, 2 * pair, dwords, false, if is_last { Access::Ends } else { Access::Writes });
        }
        if words.is_empty() || !is_static {
            let count = Vec::from_iter((!is_static).then(|| self.output(Output::VertexCount)));
            self.write_slots(&handles, 0, &count, false, Access::Ends);
        }
    }

    fn control_words(&mut self) -> Vec<Operand> {
        (0..).map(|word| self.output(Output::Control(word))).take_while(|word| !word.is_null()).collect()
    }
}

fn by_address(direction: Direction, slot: u16, elements: Elements) -> Message {
    let op = LscOp::Transfer(direction, ElementSize::Dword, elements);
    Message::Lsc(LscMessage {
        offset: 16 * i32::from(slot),
        ..LscMessage::new(SharedFunction::Urb, op, Addressing::Flat)
    })
}
