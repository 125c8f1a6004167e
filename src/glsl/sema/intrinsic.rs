//! The rules for calls of built-in functions that their signatures cannot express.

use std::ops::RangeInclusive;

use super::Analyzer;
use super::access::{flags_of, name_of, storage_of};
use crate::Stage;
use crate::builtin::Componentwise::{Abs, Clamp, Max, Min, Sign};
use crate::builtin::variable::{GATHER_OFFSETS, TEXEL_OFFSETS};
use crate::builtin::{
    Atomic, Barrier, Exchange, Feature, ImageFunction, Intrinsic, Lookup, Mode, Offset, TextureFunction,
};
use crate::source::Span;
use crate::tree::{Contents, Expr, ExprKind, Flags, Signature, Storage};

impl<'a> Analyzer<'a, '_> {
    pub(super) fn check_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        signature: &Signature<'a>,
        arguments: &[&'a Expr<'a>],
        span: Span,
    ) {
        let name = signature.function.name;
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            if parameter.mode == Mode::Constant && argument.constant().is_none() {
                self.error(argument.span, format!("this argument of `{name}` must be a constant"));
            }
        }
        match (intrinsic, arguments) {
            (Intrinsic::Each(Min | Max | Clamp | Abs | Sign), _)
                if !self.has(Feature::ImplicitConversions) && signature.result.contains(Contents::INTEGER) =>
            {
                self.expect(Feature::Glsl130, span, format_args!("`{name}` of integers"));
            }
            (Intrinsic::Texture(function), _) => self.check_texture(function, signature, arguments),
            (Intrinsic::Image(function), [image, ..]) => self.check_image(function, image, name),
            (Intrinsic::Atomic(atomic), [place, ..]) => match storage_of(place) {
                Some(Storage::Buffer | Storage::Shared) if atomic == Atomic::Load => {}
                Some(Storage::Buffer | Storage::Shared) => self.write(place),
                _ => _ = self.error(place.span, format!("`{name}` needs a variable in a buffer or in shared memory")),
            },
            (Intrinsic::Interpolate(_), [place, ..]) => self.check_interpolant(place, name),
            (Intrinsic::Barrier(Barrier::WorkGroup), _)
                if self.stage == Stage::TessControl && !self.frame.runs_once() =>
            {
                self.error(span, "here `barrier` must be in `main`, outside all control flow and before any `return`");
            }
            (Intrinsic::Subgroup(Exchange::Combine(..)), [_, size])
            | (Intrinsic::Subgroup(Exchange::Rotate), [_, _, size])
                if size.integer().is_some_and(|size| size.count_ones() != 1) && !size.is_specialized =>
            {
                self.error(size.span, "the size of a cluster must be a power of two");
            }
            _ => {}
        }
    }

    fn check_texture(&mut self, function: TextureFunction, signature: &Signature<'a>, arguments: &[&'a Expr<'a>]) {
        let pairs = signature.parameters.iter().zip(arguments);
        let mut constants = pairs.filter(|(parameter, _)| parameter.mode == Mode::Constant);
        let is_gather = function.lookup == Lookup::Gather;
        if function.offset != Offset::None
            && let Some((_, offset)) = constants.clone().find(|(it, _)| !is_gather || it.ty.components() > 1)
        {
            self.check_bounds(offset, if is_gather { GATHER_OFFSETS } else { TEXEL_OFFSETS }, "a texel offset");
        }
        if is_gather && let Some((_, component)) = constants.find(|(it, _)| it.ty.components() == 1) {
            self.check_bounds(component, 0..=3, "the component to gather");
        }
    }

    /// Checks each component of an `int` value, if it is a constant.
    fn check_bounds(&mut self, value: &Expr<'a>, bounds: RangeInclusive<i64>, what: &str) {
        let mut components = value.constant().unwrap_or_default().iter();
        if components.any(|bits| !bounds.contains(&bits.low.cast_signed().into())) {
            self.error(value.span, format!("{what} must be from {} to {}", bounds.start(), bounds.end()));
        }
    }

    fn check_image(&mut self, function: ImageFunction, image: &Expr<'a>, name: &str) {
        let forbidden = match function {
            ImageFunction::Load => Flags::WRITEONLY,
            ImageFunction::Store => Flags::READONLY,
            ImageFunction::Atomic(_) => Flags::ACCESS,
            ImageFunction::Size | ImageFunction::Samples => return,
        };
        let found = flags_of(image) & forbidden;
        if !found.is_empty() {
            self.error(
                image.span,
                format!("`{name}` cannot use `{}`, which is `{}`", name_of(image), found.spelling()),
            );
        }
    }

    fn check_interpolant(&mut self, place: &Expr<'a>, name: &str) {
        let is_swizzle = |part: &Expr<'_>| matches!(part.kind, ExprKind::Swizzle(..));
        let is_in_struct = |part: &Expr<'_>| part.ty.contains(Contents::STRUCT) && part.ty.block().is_none();
        if storage_of(place) != Some(Storage::In) {
            self.error(place.span, format!("`{name}` needs an input, or a part of one"));
        } else if place.path().any(is_swizzle) && (self.is_es() || self.version.number < 440) {
            self.pedantic(place.span, format!("`{name}` takes a swizzle only from GLSL 4.40 on"));
        } else if self.is_es() && place.path().any(is_in_struct) {
            self.pedantic(place.span, format!("in GLSL ES, `{name}` does not take a member of a structure"));
        }
    }
}
