//! Texture functions: sorts their arguments into the parts of a request.

use super::expression::unset;
use super::place::Descriptor;
use super::{Lowerer, Values, narrow};
use crate::builtin::{Dim, Lookup, Offset, Op, TextureFunction};
use crate::link::OpaqueGroup;
use crate::ssa::{Handle, System, TextureOp, TextureRequest, Value, Words};
use crate::tree::{Expr, ExprKind, Type};

impl<'a> Lowerer<'a, '_> {
    /// The group of a descriptor. There is none only after an error.
    pub(super) fn group(&self, descriptor: Descriptor) -> Option<OpaqueGroup> {
        self.resources.groups.get(descriptor.group as usize).copied()
    }

    /// The texture and the sampler that an expression stands for.
    fn handles(&mut self, expr: &'a Expr<'a>) -> Option<[Handle; 2]> {
        match expr.kind {
            ExprKind::Construct(&[texture, sampler]) => Some([self.handles(texture)?[0], self.handles(sampler)?[0]]),
            ExprKind::NonUniform(inner) => {
                self.builder.keys_may_differ = true;
                self.handles(inner)
            }
            _ => {
                let descriptor = self.place(expr).descriptor;
                Some([Handle { resource: self.group(descriptor)?.resource, element: descriptor.element }; 2])
            }
        }
    }

    pub(super) fn texture(
        &mut self,
        function: TextureFunction,
        arguments: &'a [&'a Expr<'a>],
        result: Type<'a>,
    ) -> Values {
        let (Type::Opaque(ty), Some([texture, sampler])) = (arguments[0].ty, self.handles(arguments[0])) else {
            return unset(result);
        };
        let evaluated: smallvec::SmallVec<Words, 4> =
            arguments[1..].iter().map(|argument| self.words(argument)).collect();
        let mut rest = evaluated.into_iter();
        let mut next = |is_given: bool| if is_given { rest.next().unwrap_or_default() } else { Words::new() };
        let lookup = function.lookup;

        let mut coordinates = match lookup {
            Lookup::Subpass => [0, 1].map(|axis| self.system(System::Pixel(axis))).into_iter().collect(),
            _ => next(!matches!(lookup, Lookup::Size | Lookup::Levels | Lookup::Samples)),
        };
        if function.projective
            && let Some(divisor) = coordinates.pop()
        {
            coordinates.iter_mut().for_each(|coordinate| *coordinate = self.apply(Op::FDiv, [*coordinate, divisor]));
        }
        let compares = ty.shadow && matches!(lookup, Lookup::Sample | Lookup::Lod | Lookup::Gradient | Lookup::Gather);
        let reference = match compares {
            true if function.has_separate_reference(ty) => next(true).pop(),
            true => coordinates.pop(),
            false => None,
        };
        coordinates.truncate(usize::from(ty.dim.coordinates() + u8::from(ty.arrayed)));
        let has_level = match lookup {
            Lookup::Fetch => ty.dim.has_levels() || ty.dim == Dim::Multisample,
            _ => matches!(lookup, Lookup::Lod | Lookup::Size | Lookup::Subpass),
        };
        let level = next(has_level).pop();
        let gradients: Vec<_> = [(); 2].into_iter().flat_map(|()| next(lookup == Lookup::Gradient)).collect();
        let offsets = next(function.offset != Offset::None);
        let bias_or_component = next(true).pop();

        let op = match lookup {
            Lookup::Sample if bias_or_component.is_some() => TextureOp::Bias,
            Lookup::Sample => TextureOp::Sample,
            Lookup::Lod => TextureOp::Lod,
            Lookup::Gradient => TextureOp::Gradient,
            Lookup::Fetch | Lookup::Subpass => TextureOp::Fetch,
            Lookup::Gather => {
                TextureOp::Gather(bias_or_component.and_then(|it| self.builder.constant(it)).unwrap_or(0) as u8)
            }
            Lookup::Size | Lookup::Levels => TextureOp::Size,
            Lookup::QueryLod => TextureOp::QueryLod,
            Lookup::Samples => TextureOp::Samples,
        };
        let level = level.or(bias_or_component.filter(|_| op == TextureOp::Bias)).unwrap_or(Value::ZERO);
        let (dimension, coordinates, gradients) = (ty.dim, &coordinates[..], &gradients[..]);
        let request = TextureRequest {
            op,
            dimension,
            texture,
            sampler,
            coordinates,
            reference,
            level,
            gradients,
            offsets: &offsets,
        };
        match (lookup, function.offset) {
            (_, Offset::Four) => {
                narrow(offsets.chunks(2).map(|offsets| self.builder.texture(TextureRequest { offsets, ..request })[3]))
            }
            (Lookup::Levels, _) => narrow([self.builder.texture(request)[3]]),
            _ => narrow(self.builder.texture(request).into_iter().take(result.components())),
        }
    }
}
