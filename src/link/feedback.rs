//! The layout that outputs declare for transform feedback.

use rustc_hash::FxHashMap;

use super::numbers::Numbers;
use super::reflect::prefix;
use crate::artifact::Capture;
use crate::builtin::variable::MAX_FEEDBACK_COMPONENTS;
use crate::source::Span;
use crate::tree::{Contents, Context, Field, Key, Qualifiers, Storage, Type, Unit};

#[derive(Default)]
struct Buffer {
    bytes: Numbers,
    /// Where the last output ends, and that output.
    end: (u32, Span),
    has_wide: bool,
    stride: Option<(u32, Span)>,
}

fn captured_size(ty: Type<'_>) -> u32 {
    match ty {
        _ if !ty.contains(Contents::WIDE) => ty.components() as u32 * 4,
        Type::Array(array) => captured_size(array.element).saturating_mul(array.length.get().known()),
        Type::Struct(structure) => {
            let end =
                structure.fields.iter().fold(0, |end, it| aligned(end, it.ty).saturating_add(captured_size(it.ty)));
            aligned(end, ty)
        }
        _ => ty.components() as u32 * 8,
    }
}

fn aligned(offset: u32, ty: Type<'_>) -> u32 {
    offset.checked_next_multiple_of(if ty.contains(Contents::WIDE) { 8 } else { 4 }).unwrap_or(u32::MAX)
}

/// What a unit's outputs capture. Any fault in their layout is reported.
pub(super) fn captures<'a>(context: &mut Context<'a>, unit: &Unit<'a>) -> Vec<Capture> {
    let mut check = Check { context, buffers: FxHashMap::default(), captures: Vec::new() };
    for (buffer, declared) in (0..).zip(unit.feedback_strides) {
        declared.inspect(|&(stride, span)| check.stride(buffer, stride, span));
    }
    for output in unit.globals_in(Storage::Out) {
        let (layout, buffer) = (output.layout(), output.layout().get(Key::XfbBuffer).unwrap_or(0));
        let Some(block) = output.ty.block() else {
            check.output(
                buffer,
                layout.get(Key::XfbOffset),
                "",
                Field { name: output.name, span: output.span, ty: output.ty, qualifiers: output.qualifiers.get() },
            );
            continue;
        };
        layout.get(Key::XfbStride).into_iter().for_each(|stride| check.stride(buffer, stride, output.span));
        // With an offset on the block, every member is captured.
        let mut next = layout.get(Key::XfbOffset);
        if let Some(offset) = next.filter(|&offset| offset != aligned(offset, output.ty)) {
            check.misaligned(offset, output.ty, output.span);
        }
        for field in block.fields {
            let layout = field.qualifiers.layout;
            let offset = layout.get(Key::XfbOffset).or(next.map(|next| aligned(next, field.ty)));
            check.output(buffer, offset, prefix(output), *field);
            next = next.and(offset).map(|offset| offset.saturating_add(captured_size(field.ty)));
        }
    }
    let (mut buffers, mut captures): (Vec<_>, _) = (check.buffers.into_iter().collect(), check.captures);
    buffers.sort_by_key(|(number, _)| *number);
    for (number, Buffer { end, has_wide, stride, .. }) in buffers {
        let unit = if has_wide { 8 } else { 4 };
        for capture in captures.iter_mut().filter(|capture| capture.buffer == number) {
            capture.stride = stride.map_or(end.0.div_ceil(unit).saturating_mul(unit), |declared| declared.0);
        }
        let (span, fault) = match stride.unwrap_or(end) {
            (bytes, span) if bytes > 4 * MAX_FEEDBACK_COMPONENTS => {
                (span, format!("is past the limit of {} bytes", 4 * MAX_FEEDBACK_COMPONENTS))
            }
            (bytes, span) if stride.is_some() && bytes % unit != 0 => (span, format!("must be a multiple of {unit}")),
            (bytes, _) if bytes < end.0 => (end.1, format!("is {bytes}, but this output ends at {}", end.0)),
            _ => continue,
        };
        context.diagnostics.error(span, format!("the stride of transform feedback buffer {number} {fault}"));
    }
    captures
}

struct Check<'a, 'c> {
    context: &'c mut Context<'a>,
    buffers: FxHashMap<u32, Buffer>,
    captures: Vec<Capture>,
}

impl Check<'_, '_> {
    fn stride(&mut self, buffer: u32, stride: u32, span: Span) {
        let (known, other) = *self.buffers.entry(buffer).or_default().stride.get_or_insert((stride, span));
        if known != stride {
            let message = format!("transform feedback buffer {buffer} already has a stride of {known}");
            self.context.diagnostics.error(span, message).note(other, "it is declared here");
        }
    }

    fn misaligned(&mut self, offset: u32, ty: Type<'_>, span: Span) {
        self.context
            .diagnostics
            .error(span, format!("`xfb_offset` must be a multiple of {}, not {offset}", aligned(1, ty)));
    }

    fn output(&mut self, buffer: u32, offset: Option<u32>, block: &str, output: Field<'_>) {
        let Field { name, span, ty, qualifiers: Qualifiers { layout, .. } } = output;
        layout.get(Key::XfbStride).into_iter().for_each(|stride| self.stride(buffer, stride, span));
        let Some(offset) = offset else { return };
        if offset != aligned(offset, ty) {
            return self.misaligned(offset, ty, span);
        }
        let name = if block.is_empty() { name.into() } else { format!("{block}.{name}") };
        let (size, stream) = (captured_size(ty), layout.get(Key::Stream).unwrap_or(0));
        self.captures.push(Capture { name, stream, buffer, stride: 0, offset, size });
        let buffer = self.buffers.entry(buffer).or_default();
        buffer.end = buffer.end.max((offset.saturating_add(size), span));
        buffer.has_wide |= ty.contains(Contents::WIDE);
        if !buffer.bytes.claim(offset, size) {
            self.context.diagnostics.error(span, "this output overlaps another in its transform feedback buffer");
        }
    }
}
