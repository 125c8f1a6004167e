//! Image functions.
//!
//! The data port cannot read a format whose channels differ in width. Such an image is bound as `R32_UINT`, and its
//! texels are packed and unpacked here.

use super::expression::unset;
use super::{Lowerer, Values, narrow};
use crate::builtin::Scalar::{F16, F32, U32};
use crate::builtin::{Dim, Emitter, ImageFunction, Op};
use crate::ssa::{Handle, ImageOp, Value, Words};
use crate::tree::{Expr, ImageFormat, Type};

/// Where each channel of a packed format starts, and its width.
fn fields(format: ImageFormat) -> &'static [(i64, i64)] {
    if format.channels() == 3 { &[(0, 11), (11, 11), (22, 10)] } else { &[(0, 10), (10, 10), (20, 10), (30, 2)] }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn image(&mut self, function: ImageFunction, arguments: &'a [&'a Expr<'a>], result: Type<'a>) -> Values {
        let descriptor = self.place(arguments[0]).descriptor;
        let (Type::Opaque(ty), Some(group)) = (arguments[0].ty, self.group(descriptor)) else { return unset(result) };
        if ty.dim == Dim::Multisample {
            self.error(arguments[0].span, "multisample images are not supported: `gl_MaxImageSamples` is 0");
            return unset(result);
        }
        let image = Handle { resource: group.resource, element: descriptor.element };
        let packed = group.format.filter(|format| format.is_packed());
        let coordinates = arguments.get(1).map(|argument| self.words(argument)).unwrap_or_default();
        let mut data: Words = arguments.iter().skip(2).flat_map(|argument| self.words(argument)).collect();
        let op = match function {
            ImageFunction::Load => ImageOp::Load,
            ImageFunction::Store => {
                match packed {
                    Some(format) => data = Words::from([self.pack(format, &data)]),
                    None => data.truncate(group.format.map_or(4, ImageFormat::channels)),
                }
                ImageOp::Store
            }
            ImageFunction::Atomic(atomic) => ImageOp::Atomic(self.atomic_op(atomic, ty.sampled, &mut data)),
            ImageFunction::Size | ImageFunction::Samples => ImageOp::Size,
        };
        let mut words = self.builder.image(op, image, packed.is_some(), &coordinates, &data);
        match (op, packed) {
            (ImageOp::Load, Some(format)) => words = self.unpack(format, words[0]),
            // A cube is bound as an array of its faces.
            (ImageOp::Size, _) if ty.dim == Dim::Cube => words[2] = self.apply_to_bits(Op::UDiv, words[2], 6),
            _ => {}
        }
        narrow(words.into_iter().take(result.components()))
    }

    fn unpack(&mut self, format: ImageFormat, texel: Value) -> Words {
        let channel = |&(start, width): &(i64, i64)| {
            self.compute_word(U32, [texel], |[texel]| {
                let greatest = (1 << width) - 1;
                let field = texel >> start & greatest;
                match format.scalar() {
                    // A small float is a half with no sign and a shorter fraction.
                    F32 if format.channels() == 3 => (field << (15 - width)).loaded(F16),
                    F32 => field.to(F32) / greatest,
                    _ => field,
                }
            })
        };
        let mut channels: Words = fields(format).iter().map(channel).collect();
        channels.resize(4, self.builder.float(1.0));
        channels
    }

    fn pack(&mut self, format: ImageFormat, channels: &[Value]) -> Value {
        fields(format).iter().zip(channels).fold(Value::ZERO, |texel, (&(start, width), &channel)| {
            self.compute_word(format.scalar(), [texel, channel], |[texel, channel]| {
                let greatest = (1 << width) - 1;
                let field = match format.scalar() {
                    F32 if format.channels() == 3 => channel.max(0.0).cast(F16).stored() >> (15 - width) & greatest,
                    F32 => (channel.unary(Op::FSat) * greatest).unary(Op::FRoundEven).to(U32),
                    _ => channel.min(greatest),
                };
                texel.cast(U32) | field << start
            })
        })
    }
}
