//! The messages that carry a stage's outputs, the last of which ends the thread.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Selector;
use super::messages::{Parts, Request};
use super::records::WINDOW;
use crate::Stage;
use crate::artifact::ComputedDepthMode;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, Reg};
use crate::backend::payload::Input;
use crate::isa::message::{ColorLayout, Message, RenderTargetWrite, WriteParts};
use crate::isa::{GraphicsModel, Opcode, Type};
use crate::ssa::{Kind, Output, Table, Value};

/// From Xe-HPG on, the first dword of a vertex's header is its shading rate. This is one pixel by one.
pub(super) const FULL_RATE: u32 = 0x3c00_3c00;

/// A write of up to two slots of the vertex record.
struct SlotPair {
    first_slot: u16,
    dwords: [Value; WINDOW as usize],
    /// The place in the stage's order after which all of them are known.
    ready: usize,
}

impl SlotPair {
    /// The writes for some dwords, in order. The first takes only so many slots.
    fn cover(placed: &[(u16, Value)], positions: &Table<usize>, first_slots: u16) -> Vec<Self> {
        let blank = |first_slot| Self { first_slot, dwords: [Value::UNDEFINED; WINDOW as usize], ready: 0 };
        let mut pairs = vec![blank(0)];
        for &(dword, value) in placed {
            let pair = match pairs.last_mut() {
                Some(pair) if dword / 4 < pair.first_slot + if pair.first_slot == 0 { first_slots } else { 2 } => pair,
                _ => pairs.push_mut(blank(dword / 4)),
            };
            pair.dwords[usize::from(dword - 4 * pair.first_slot)] = value;
            pair.ready = pair.ready.max(positions[value]);
        }
        pairs
    }
}

/// The outputs that have yet to be written.
pub(super) struct Pending {
    values: BTreeMap<Output, Value>,
    /// The vertex's slots, with the first to be ready last. The first of all ends the thread.
    pairs: Vec<SlotPair>,
    /// The handle of each lane's record, or the copy of `r0` that ends a compute thread.
    pub handles: Operand,
    /// The record's first slot, if it is all zeros.
    blank_header: Option<[Operand; 2]>,
    /// The place in the stage's order of the last instruction that reads other pixels.
    pub last_use_of_helpers: usize,
}

impl Default for Pending {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            pairs: Vec::new(),
            handles: Operand::NULL,
            blank_header: None,
            last_use_of_helpers: 0,
        }
    }
}

impl Selector<'_, '_> {
    pub(super) fn begin_outputs(&mut self) {
        let mut has_header_field = false;
        for (position, (value, kind)) in self.stage.kinds().enumerate() {
            let output = kind.output().map(|element| element.first);
            has_header_field |= matches!(output, Some(Output::Layer | Output::ViewportIndex | Output::PointSize));
            match kind {
                Kind::Output(output) => _ = self.outputs.values.insert(output, self.function.operands(value)[0]),
                _ if kind.needs_helpers() => self.outputs.last_use_of_helpers = position,
                _ => {}
            }
        }
        let stage = self.function.stage;
        if stage == Stage::Compute {
            self.outputs.handles = self.header(Operand::vector(Reg::HEADER));
        }
        if stage >= Stage::Fragment {
            return;
        }
        self.outputs.handles = Operand::vector(self.input(Input::Handles));
        match stage {
            Stage::TessControl => return,
            Stage::Geometry if self.hardware.graphics == GraphicsModel::Xe2 => {
                self.outputs.handles = self.integer(Opcode::And, self.outputs.handles, Operand::immediate(0xff_ffff));
            }
            Stage::Geometry => {
                self.outputs.handles = self.copied(self.outputs.handles.part(0, Type::UW), Class::Vector)
            }
            _ => self.plan_record(),
        }
        // The hardware reads the header back even if the shader writes nothing to it.
        if !has_header_field && self.hardware.graphics == GraphicsModel::XeLp {
            self.outputs.blank_header = Some([(); 2].map(|()| self.copied(Operand::immediate(0), Class::PerPiece(2))));
        }
    }

    fn plan_record(&mut self) {
        let (record, mut positions) = (self.context.slots.record(self.function.stage, true), self.function.table(0));
        self.stage.order.iter().enumerate().for_each(|(position, &value)| positions[value] = position);
        let placed = self.outputs.values.iter().filter_map(|(&output, &value)| Some((record.dword(output)?, value)));
        let mut placed: Vec<(u16, Value)> = placed.collect();
        placed.sort_unstable();
        // The last message must be sent from the top of the file, and any other can send attributes where they are.
        let is_attribute = |value: &&Value| matches!(self.function.kind(**value), Kind::Attribute(_));
        let attributes = |pair: &SlotPair| pair.dwords.iter().filter(is_attribute).count();
        let cost = |pairs: &Vec<SlotPair>| (pairs.len(), pairs.iter().map(attributes).min());
        let mut pairs = SlotPair::cover(&placed, &positions, 2);
        if record.has_header && cost(&pairs).1 > Some(0) {
            pairs = std::cmp::min_by_key(pairs, SlotPair::cover(&placed, &positions, 1), cost);
        }
        let last = pairs.iter_mut().min_by_key(|pair| (attributes(pair), Reverse(pair.ready)));
        last.into_iter().for_each(|last| last.ready = usize::MAX);
        pairs.sort_by_key(|pair| Reverse(pair.ready));
        self.outputs.pairs = pairs;
    }

    /// Writes the slots that are complete, so that they hold no registers.
    pub(super) fn write_finished_slots(&mut self, position: usize) {
        while self.outputs.pairs.len() > 1
            && let Some(pair) = self.outputs.pairs.pop_if(|pair| pair.ready <= position)
        {
            self.write_pair(&pair, Access::Output);
        }
    }

    fn write_pair(&mut self, pair: &SlotPair, access: Access) {
        let is_header = pair.first_slot == 0 && self.context.slots.record(self.function.stage, true).has_header;
        let dwords = self.slot_pair(pair.dwords, is_header);
        self.write_slots(&[self.outputs.handles], pair.first_slot, &dwords, false, access);
    }

    /// The payload for two slots, of which the first may be a vertex's header.
    pub(super) fn slot_pair(&mut self, values: [Value; WINDOW as usize], is_header: bool) -> Parts {
        let mut dwords = Parts::from_iter(values.map(|value| self.output_word(value)));
        match self.outputs.blank_header {
            _ if !is_header => {}
            Some(blank) => dwords = blank.into_iter().chain(dwords.drain(4..)).collect(),
            None => {
                dwords[..4].iter_mut().filter(|field| field.is_null()).for_each(|field| *field = Operand::immediate(0));
                if self.hardware.graphics != GraphicsModel::XeLp {
                    dwords[0] = Operand::immediate(FULL_RATE);
                }
                // Where no wait is dropped, one NoMask move can fill two registers at no other cost.
                if !self.hardware.fused_eus && dwords[1..3] == [Operand::immediate(0); 2] {
                    dwords[1] = self.copied(Operand::immediate(0), Class::PerPiece(2));
                    dwords.remove(2);
                }
            }
        }
        dwords
    }

    pub(super) fn finish(&mut self) {
        if !self.flow.has_halted {
            self.last_fence();
        }
        match self.function.stage {
            Stage::Vertex | Stage::TessEval => {
                self.write_finished_slots(usize::MAX);
                self.outputs.pairs.pop().into_iter().for_each(|last| self.write_pair(&last, Access::Ends));
            }
            Stage::TessControl => self.finish_patch(),
            Stage::Geometry => self.finish_primitives(),
            Stage::Fragment => self.finish_fragment(),
            Stage::Compute => {
                let header = [self.outputs.handles];
                self.send_into(
                    Request::new(Message::EndCompute, Access::Ends, &header),
                    Lanes::Fixed(self.simd.register_lanes()),
                    &[],
                );
            }
        }
    }

    fn output_word(&mut self, value: Value) -> Operand {
        if value == Value::UNDEFINED { Operand::NULL } else { self.settled(value) }
    }

    /// An output's value, or null if the shader does not write it.
    pub(super) fn output(&mut self, output: Output) -> Operand {
        self.output_word(self.outputs.values.get(&output).copied().unwrap_or(Value::UNDEFINED))
    }

    fn finish_fragment(&mut self) {
        let Some(launch) = self.context.payload.fragment() else { return };
        let (extra, dual_source) = (launch.ps_extra, launch.dual_source_blend);
        let colours = self.outputs.values.keys().filter_map(|output| match *output {
            Output::Colour { target, .. } => Some(target),
            _ => None,
        });
        let mut targets: Vec<u8> = colours.collect();
        targets.dedup();
        let null_target = targets.is_empty();
        targets.extend(null_target.then_some(0));

        let sample_mask = extra.omask_present_to_render_target.then(|| {
            let mask = self.raw(self.outputs.values[&Output::SampleMask], Type::UD);
            self.packed_halves(mask, 0)
        });
        let depth = (extra.computed_depth_mode != ComputedDepthMode::Off).then(|| self.output(Output::Depth));
        let payload_of = |this: &mut Self, target| {
            let colours = [false, true].into_iter().take(1 + usize::from(dual_source));
            let components =
                colours.flat_map(|second| (0..4).map(move |component| Output::Colour { target, second, component }));
            sample_mask.into_iter().chain(components.map(|output| this.output(output))).chain(depth).collect()
        };
        let payloads: Vec<Parts> = targets.iter().map(|&target| payload_of(self, target)).collect();
        if self.flow.has_halted {
            self.end_block(Op::Resume, &[], &[]);
            self.last_fence();
        }
        let mut parts = WriteParts::empty();
        parts.set(WriteParts::SAMPLE_MASK, sample_mask.is_some());
        parts.set(WriteParts::DEPTH, depth.is_some());
        let layout = match (self.simd.piece_lanes(), dual_source) {
            (8, true) => ColorLayout::DualSourceLow,
            (8, false) => ColorLayout::Simd8,
            (_, true) => ColorLayout::DualSource16,
            (32, false) => ColorLayout::Simd32,
            _ => ColorLayout::Simd16,
        };
        for (&target, payload) in targets.iter().zip(&payloads) {
            let last = Some(&target) == targets.last();
            let write = RenderTargetWrite {
                surface: target,
                target,
                layout,
                upper_lanes: false,
                last,
                source0_alpha: false,
                null_target,
                parts,
            };
            let request = Request::new(
                Message::RenderTargetWrite(write),
                if last { Access::Ends } else { Access::Writes },
                payload,
            );
            self.send(Request { skips_dead: extra.kills_pixel, ..request }, 0);
        }
    }
}
