//! The messages that carry a stage's outputs, the last of which ends the thread.

use std::collections::BTreeMap;

use super::Selector;
use super::messages::{Parts, Request};
use crate::Stage;
use crate::artifact::ComputedDepthMode;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, REGISTER_BYTES, Reg, Simd};
use crate::backend::payload::Input;
use crate::isa::message::{ColorLayout, Direction, Message, RenderTargetWrite, UrbMessage};
use crate::isa::{Opcode, Type};
use crate::ssa::{Kind, Output, Value};

/// A write of up to two slots of the vertex record.
struct SlotPair {
    first_slot: u16,
    dwords: [Value; 8],
    /// The place in the stage's order after which all of them are known.
    ready: usize,
}

/// The outputs that have yet to be written.
#[derive(Default)]
pub(super) struct Pending {
    values: BTreeMap<Output, Value>,
    /// The varyings' slots, with the first to be ready last.
    pairs: Vec<SlotPair>,
    /// The record's first slot, if it is all zeros.
    blank_header: Option<Operand>,
    /// The place in the stage's order of the last instruction that reads other pixels.
    pub last_use_of_helpers: usize,
}

impl Selector<'_, '_> {
    pub(super) fn begin_outputs(&mut self) {
        let stage = self.stage;
        for (position, (value, kind)) in stage.kinds().enumerate() {
            match kind {
                Kind::Output(output) => _ = self.outputs.values.insert(output, self.function.operands(value)[0]),
                _ if kind.needs_helpers() => self.outputs.last_use_of_helpers = position,
                _ => {}
            }
        }
        if self.function.stage == Stage::Vertex {
            self.plan_record();
        }
    }

    fn plan_record(&mut self) {
        let mut positions = self.function.table(0);
        self.stage.order.iter().enumerate().for_each(|(position, &value)| positions[value] = position);
        let varyings = self.outputs.values.iter().filter_map(|(&output, &value)| match output {
            Output::Varying(varying) => Some((self.context.slots.varyings.dword(varying)?, value)),
            _ => None,
        });
        let mut varyings: Vec<(u16, Value)> = varyings.collect();
        varyings.sort_unstable();
        let pairs = &mut self.outputs.pairs;
        for (dword, value) in varyings {
            let pair = match pairs.last_mut() {
                Some(pair) if dword / 4 < pair.first_slot + 2 => pair,
                _ => pairs.push_mut(SlotPair { first_slot: dword / 4, dwords: [Value::UNDEFINED; 8], ready: 0 }),
            };
            pair.dwords[usize::from(dword - 4 * pair.first_slot)] = value;
            pair.ready = pair.ready.max(positions[value]);
        }
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.ready));

        // The hardware reads the header back even if the shader writes nothing to it.
        if [Output::Layer, Output::ViewportIndex, Output::PointSize].iter().all(|output| !self.outputs.values.contains_key(output)) {
            let header = self.code.new_operand(Class::PerPiece(4));
            for bits in [0, 2 * REGISTER_BYTES] {
                self.emit(Op::Alu(Opcode::Mov), Lanes::Fixed(16), &[Operand { bits, ..header }], &[Operand::immediate(0)]);
            }
            self.outputs.blank_header = Some(header);
        }
    }

    /// Writes the slots that are complete, so that they hold no registers.
    pub(super) fn write_finished_slots(&mut self, position: usize) {
        while let Some(pair) = self.outputs.pairs.pop_if(|pair| pair.ready <= position) {
            let dwords = pair.dwords.map(|value| self.output_word(value));
            self.write_slots(pair.first_slot, &dwords, Access::Output);
        }
    }

    pub(super) fn finish(&mut self) {
        match self.function.stage {
            Stage::Vertex => self.finish_vertex(),
            Stage::Fragment => self.finish_fragment(),
            _ => {
                let header = [self.header(Operand::vector(Reg::HEADER))];
                self.send_into(Request::new(Message::EndCompute, Access::Ends, &header), Lanes::Fixed(8), &[]);
            }
        }
    }

    fn output_word(&mut self, value: Value) -> Operand {
        if value == Value::UNDEFINED { Operand::NULL } else { self.settled(value) }
    }

    /// An output's value, or null if the shader does not write it.
    fn output(&mut self, output: Output) -> Operand {
        self.output_word(self.outputs.values.get(&output).copied().unwrap_or(Value::UNDEFINED))
    }

    fn write_slots(&mut self, slot: u16, dwords: &[Operand], access: Access) {
        let written = dwords.iter().rposition(|dword| !dword.is_null()).map_or(1, |last| last + 1);
        let payload: Parts = [Operand::vector(self.input(Input::Handles))].iter().chain(&dwords[..written]).copied().collect();
        let message = Message::Urb(UrbMessage { direction: Direction::Write, slot, per_lane_offsets: false, channel_masks: false });
        self.send(Request { header: true, ..Request::new(message, access, &payload) }, 0);
    }

    fn finish_vertex(&mut self) {
        self.write_finished_slots(usize::MAX);
        let mut dwords = Parts::from_iter(self.outputs.blank_header);
        if dwords.is_empty() {
            let fields = [Output::Layer, Output::ViewportIndex, Output::PointSize].map(|output| self.output(output));
            let or_zero = |field: Operand| if field.is_null() { Operand::immediate(0) } else { field };
            dwords.extend([Operand::NULL].into_iter().chain(fields).map(or_zero));
        }
        dwords.extend((0..4).map(|component| self.output(Output::Position(component))));
        self.write_slots(0, &dwords, Access::Ends);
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
            let mask = self.raw(self.outputs.values[&Output::SampleMask], Type::UD).part(0, Type::UW);
            let packed = self.code.new_operand(Class::PerPiece(1));
            self.emit(Op::Alu(Opcode::Mov), Lanes::ACTIVE, &[Operand { ty: Type::UW, pitch: 2, ..packed }], &[mask]);
            packed
        });
        let depth = (extra.computed_depth_mode != ComputedDepthMode::Off).then(|| self.output(Output::Depth));
        let payload_of = |this: &mut Self, target| {
            let colours = [false, true].into_iter().take(1 + usize::from(dual_source));
            let components = colours.flat_map(|second| (0..4).map(move |component| Output::Colour { target, second, component }));
            sample_mask.into_iter().chain(components.map(|output| this.output(output))).chain(depth).collect()
        };
        let payloads: Vec<Parts> = targets.iter().map(|&target| payload_of(self, target)).collect();
        if self.flow.has_halted {
            self.end_block(Op::Resume, &[], &[]);
        }
        let layout = match self.simd {
            _ if dual_source => ColorLayout::DualSourceLow,
            Simd::X8 => ColorLayout::Simd8,
            _ => ColorLayout::Simd16,
        };
        for (&target, payload) in targets.iter().zip(&payloads) {
            let last = Some(&target) == targets.last();
            let write = RenderTargetWrite { surface: target, target, layout, upper_lanes: false, last, source0_alpha: false, null_target };
            let request = Request::new(Message::RenderTargetWrite(write), if last { Access::Ends } else { Access::Writes }, payload);
            self.send(Request { skips_dead: extra.kills_pixel, ..request }, 0);
        }
    }
}
