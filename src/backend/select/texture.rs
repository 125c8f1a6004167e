//! Sampler and image messages.

use super::Selector;
use super::memory::atomic_op;
use super::messages::{Parts, Request, TableIndex};
use crate::artifact::Binding;
use crate::backend::mir::{Access, Operand};
use crate::isa::message::{
    Caching, DataMessage, DataOp, Direction, ElementSize, Elements, LscOp, Message, SamplerMessage, SamplerOp, Surface,
};
use crate::isa::{GraphicsModel, Opcode, SharedFunction, Type};
use crate::ssa::{ImageInst, ImageOp, TextureForm, TextureInst, TextureOp, Value};

/// A descriptor can name this many samplers. A header's pointer chooses among such sets.
const SAMPLERS_PER_SET: u8 = 16;
const SAMPLER_STATE_BYTES: u32 = 16;
/// How many headers are kept for later use.
const HEADERS_KEPT: usize = 3;

fn sampler_op(texture: TextureInst) -> SamplerOp {
    let has = |form| texture.form.contains(form);
    let [plain, comparing] = match texture.op {
        TextureOp::Sample => [SamplerOp::Sample, SamplerOp::Compare],
        TextureOp::Bias => [SamplerOp::SampleBias, SamplerOp::CompareBias],
        TextureOp::Lod if has(TextureForm::LEVEL_ZERO) => [SamplerOp::SampleLevelZero, SamplerOp::CompareLevelZero],
        TextureOp::Lod => [SamplerOp::SampleLod, SamplerOp::CompareLod],
        TextureOp::Gradient => [SamplerOp::SampleGradients, SamplerOp::CompareGradients],
        TextureOp::Gather(_) if has(TextureForm::LANE_OFFSETS) => {
            [SamplerOp::GatherOffsets, SamplerOp::GatherOffsetsCompare]
        }
        TextureOp::Gather(_) => [SamplerOp::Gather, SamplerOp::GatherCompare],
        TextureOp::Fetch if has(TextureForm::MULTISAMPLE) => return SamplerOp::FetchMultisample,
        TextureOp::Fetch if has(TextureForm::LEVEL_ZERO) => return SamplerOp::FetchLevelZero,
        TextureOp::Fetch => return SamplerOp::Fetch,
        TextureOp::QueryLod => return SamplerOp::QueryLod,
        TextureOp::Size => return SamplerOp::QuerySize,
        TextureOp::Samples => return SamplerOp::QuerySamples,
        TextureOp::MultisampleControl => return SamplerOp::FetchControl,
    };
    if has(TextureForm::COMPARE) { comparing } else { plain }
}

impl Selector<'_, '_> {
    pub(super) fn texture(&mut self, texture: TextureInst, operands: &[Value], words: u8) -> [Operand; 4] {
        let bind = |this: &mut Self, elements| this.context.tables.opaque(Binding::Texture, texture.texture, elements);
        let surface = self.table_index(texture.texture, operands[0], bind);
        let filters = !matches!(
            texture.op,
            TextureOp::Fetch | TextureOp::Size | TextureOp::Samples | TextureOp::MultisampleControl
        );
        let bind = |this: &mut Self, elements| this.context.tables.sampler(texture.sampler, elements);
        let sampler =
            if filters { self.table_index(texture.sampler, operands[1], bind) } else { TableIndex::default() };
        let (sampler, set_offset) = self.split_sampler(sampler, texture.sampler.elements);

        let channel = if let TextureOp::Gather(channel) = texture.op { u32::from(channel) } else { 0 };
        // With a header, the result's length must match the channels that it enables. A gather has all of them.
        let is_gather = matches!(texture.op, TextureOp::Gather(_));
        let words = if is_gather { 4 } else { words };
        let unwanted = 0xf << words & 0xf;
        let has_header = texture.offsets != 0
            || set_offset.is_some()
            || matches!(texture.op, TextureOp::Gather(_) | TextureOp::Samples);
        let mut payload = Parts::from_iter(
            has_header
                .then(|| self.sampler_header(channel << 16 | unwanted << 12 | u32::from(texture.offsets), set_offset)),
        );
        // Parameters that are left off the end read as zero.
        let parameters = &operands[2..];
        let is_needed = |&parameter: &Value| parameter != Value::ZERO || texture.form.contains(TextureForm::WHOLE);
        let kept = parameters.iter().rposition(is_needed).map_or(1, |last| last + 1);
        let op = sampler_op(texture);
        let half_parameters = self.hardware.graphics != GraphicsModel::XeLp
            && matches!(op, SamplerOp::FetchMultisample | SamplerOp::FetchControl);
        for (place, &parameter) in parameters.iter().take(kept).enumerate() {
            if half_parameters {
                // Each control word becomes two parameters.
                let (word, is_control) =
                    (self.raw(parameter, Type::UD), op == SamplerOp::FetchMultisample && matches!(place, 1 | 2));
                payload.extend(
                    [0, 2].into_iter().take(1 + usize::from(is_control)).map(|offset| self.packed_halves(word, offset)),
                );
            } else {
                payload.push(self.settled(parameter));
            }
        }

        let addend =
            match (surface.addend, sampler.addend.map(|index| self.integer(Opcode::Shl, index, Operand::immediate(8))))
            {
                (Some(surface), Some(sampler)) => Some(self.integer(Opcode::Or, surface, sampler)),
                (surface, sampler) => surface.or(sampler),
            };
        let is_narrow = texture.op == TextureOp::Gradient
            || (!half_parameters && 2 * kept + usize::from(has_header) > SamplerMessage::MAX_PAYLOAD.into());
        let lanes = if is_narrow { self.simd.register_lanes() } else { self.simd.piece_lanes() };
        let message = Message::Sampler(SamplerMessage {
            half_parameters,
            ..SamplerMessage::new(op, surface.first, sampler.first, lanes)
        });
        let request = Request { header: has_header, addend, ..Request::new(message, Access::Pure, &payload) };
        if is_narrow { self.send_narrow(request, words) } else { self.send(request, words) }
    }

    /// A sampler's index within its set, and the offset in bytes of any set but the first.
    fn split_sampler(&mut self, index: TableIndex, elements: u16) -> (TableIndex, Option<Operand>) {
        let first = u32::from(index.first);
        match index.addend {
            None => {
                let within = index.first % SAMPLERS_PER_SET;
                let offset = (index.first != within)
                    .then(|| Operand::immediate((first - u32::from(within)) * SAMPLER_STATE_BYTES));
                (TableIndex { first: within, addend: None }, offset)
            }
            Some(_) if first + u32::from(elements) <= SAMPLERS_PER_SET.into() => (index, None),
            Some(addend) => {
                let whole = self.integer(Opcode::Add, addend, Operand::immediate(first));
                let [within, set] = [0x0f, 0xf0].map(|mask| self.integer(Opcode::And, whole, Operand::immediate(mask)));
                let offset = self.integer(Opcode::Shl, set, Operand::immediate(SAMPLER_STATE_BYTES.ilog2()));
                (TableIndex { first: 0, addend: Some(within) }, Some(offset))
            }
        }
    }

    /// A header with these offsets and channel, copied from an earlier one if there is one.
    fn sampler_header(&mut self, control: u32, set_offset: Option<Operand>) -> Operand {
        let kept = &self.local.sampler_headers;
        if let Some(&(_, header)) = kept.iter().find(|&&(held, _)| held == control && set_offset.is_none()) {
            return header;
        }
        let model = kept.first().copied();
        let header = self.header(model.map_or(Operand::immediate(0), |(_, header)| header));
        if model.is_none() {
            self.patch_from_thread(header, 3, !31);
        }
        if control != model.map_or(0, |(held, _)| held) {
            self.patch(header, 2, Opcode::Mov, &[Operand::immediate(control)]);
        }
        match set_offset {
            Some(offset) => self.patch(header, 3, Opcode::Add, &[Operand::scalar(header.reg, 12), offset]),
            None => {
                self.local.sampler_headers.truncate(HEADERS_KEPT - 1);
                self.local.sampler_headers.push((control, header));
            }
        }
        header
    }

    pub(super) fn image(&mut self, image: ImageInst, operands: &[Value], words: u8) -> [Operand; 4] {
        let binding = if image.is_packed { Binding::PackedImage } else { Binding::Image };
        let bind = |this: &mut Self, elements| this.context.tables.opaque(binding, image.image, elements);
        let surface = self.table_index(image.image, operands[0], bind);
        let (coordinates, mut data) = operands[1..].split_at(image.coordinates.into());
        let typed = |direction, count: usize| {
            let channels = (1 << count) - 1;
            let by_cache = LscOp::Transfer(direction, ElementSize::Dword, Elements::Channels(channels));
            (DataOp::Typed { direction, channels, high_lanes: false }, by_cache)
        };
        let (by_port, by_cache) = match image.op {
            ImageOp::Size => return self.surface_size(surface, words),
            ImageOp::Load => typed(Direction::Read, words.into()),
            ImageOp::Store => typed(Direction::Write, data.len()),
            ImageOp::Atomic(op) => {
                let op = atomic_op(op, self.function.constant(data[0]));
                data = &data[..op.operands().into()];
                (
                    DataOp::TypedAtomic { op, high_lanes: false, returns: words > 0 },
                    LscOp::Atomic(op, ElementSize::Dword),
                )
            }
        };
        let payload: Parts = coordinates.iter().chain(data).map(|&operand| self.settled(operand)).collect();
        let access = if image.op.writes() { Access::Writes } else { Access::Reads };
        let request = |message, addend| Request {
            addend,
            skips_dead: image.op.writes(),
            ..Request::new(message, access, &payload)
        };
        if self.hardware.data_cache {
            let message = Message::Data(DataMessage { op: by_port, surface: Surface(surface.first) });
            return self.send_narrow(request(message, surface.addend), words);
        }
        let (mut message, addend) = self.table_message(SharedFunction::Typed, by_cache, surface);
        if self.function.properties.has_coherent_memory {
            message.caching = Caching::SharedOnly;
        }
        self.send(Request { addresses: image.coordinates, ..request(Message::Lsc(message), addend) }, words)
    }
}
