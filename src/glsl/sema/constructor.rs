//! Constructors, and initializers in braces.

use super::Analyzer;
use crate::builtin::{Combining, Feature, Intrinsic, Opaque, OpaqueKind, Scalar, Shape};
use crate::glsl::ast;
use crate::source::{Span, limits};
use crate::tree::{Contents, Expr, ExprKind, Length, Type};

impl<'a> Analyzer<'a, '_> {
    pub(super) fn construct(&mut self, ty: Type<'a>, arguments: &[&ast::Expr<'a>], span: Span) -> &'a Expr<'a> {
        let arguments = self.arena.alloc_slice_fill_iter(arguments.iter().map(|argument| self.value(argument)));
        if ty.is_error() || arguments.iter().any(|argument| argument.ty.is_error()) {
            return self.invalid(span);
        }
        match (ty, &*arguments) {
            (_, []) => self.fail(span, format!("a constructor of `{ty}` needs arguments")),
            (Type::Reference(_), &[from]) | (Type::Numeric(_), &[from @ Expr { ty: Type::Reference(_), .. }]) => {
                self.convert_reference(from, ty, span)
            }
            (Type::Numeric(shape), _) => self.construct_numeric(shape, arguments, span),
            (Type::Opaque(opaque), _) if self.has(Feature::Vulkan) => self.combine(opaque, arguments, span),
            (Type::Array(_) | Type::Struct(_), _) if !ty.contains(Contents::OPAQUE) => {
                if ty.is_array() {
                    self.require(Feature::Glsl120, span, "an array constructor");
                }
                self.construct_from_parts(ty, arguments, span)
            }
            _ => self.fail(span, format!("`{ty}` has no constructor")),
        }
    }

    fn construct_numeric(&mut self, shape: Shape, arguments: &'a mut [&'a Expr<'a>], span: Span) -> &'a Expr<'a> {
        let (mut given, count) = (0, arguments.len());
        for argument in arguments.iter_mut() {
            let Type::Numeric(from) = argument.ty else {
                return self.fail(argument.span, format!("a `{shape}` cannot be made from a `{}`", argument.ty));
            };
            if given >= shape.components() {
                return self.fail(argument.span, format!("`{shape}` has all its components before this argument"));
            }
            given += from.components();
            if shape.is_matrix() && from.is_matrix() {
                if count > 1 {
                    return self.fail(argument.span, "a matrix that a matrix is made from must be the only argument");
                }
                self.require(Feature::Glsl120OrEs, argument.span, "making a matrix from a matrix");
                given = shape.components();
            }
            *argument = self.convert(argument, shape.scalar);
        }
        match *arguments {
            _ if given < shape.components() && given != 1 => {
                self.fail(span, format!("`{shape}` needs {} components, and gets {given}", shape.components()))
            }
            [only @ Expr { kind: ExprKind::Convert(_), .. }] if only.ty == Type::Numeric(shape) => only,
            _ => self.make(span, Type::Numeric(shape), ExprKind::Construct(arguments)),
        }
    }

    /// A value from its elements, columns or members. They give an array any lengths that its type leaves out.
    fn construct_from_parts(&mut self, mut ty: Type<'a>, parts: &'a mut [&'a Expr<'a>], span: Span) -> &'a Expr<'a> {
        if let Type::Array(array) = ty
            && ty.is_unsized()
        {
            let length = if let Length::Fixed(length) = array.length.get() { length } else { parts.len() as u32 };
            ty = self.sized_like(array.element, parts[0].ty).array(self.arena, Length::Fixed(length));
        }
        let wanted = match ty {
            Type::Struct(structure) => structure.fields.len(),
            _ => ty.element().map_or(0, |(_, count)| count as usize),
        };
        if parts.len() != wanted {
            return self.fail(span, format!("`{ty}` needs {wanted} values, and gets {}", parts.len()));
        }
        for (index, part) in parts.iter_mut().enumerate() {
            *part = self.coerce(part, part_type(ty, index));
        }
        if parts.iter().any(|part| part.ty.is_error()) || !self.check_value_size(ty, span) || !self.may_fold(ty, span) {
            return self.invalid(span);
        }
        self.make(span, ty, ExprKind::Construct(parts))
    }

    /// `declared`, with the lengths that it leaves out taken from `actual`.
    pub(super) fn sized_like(&self, declared: Type<'a>, actual: Type<'a>) -> Type<'a> {
        match (declared, actual) {
            (Type::Array(array), Type::Array(like)) => {
                let length = if let Length::Implicit(_) = array.length.get() { like } else { array }.length.get();
                self.sized_like(array.element, like.element).array(self.arena, length)
            }
            _ => declared,
        }
    }

    /// Counts a value of type `ty` against the limit on constant evaluation, and says whether it is within it.
    pub(super) fn may_fold(&mut self, ty: Type<'a>, span: Span) -> bool {
        let was_within = self.folded_scalars <= limits::AGGREGATE_SCALARS;
        self.folded_scalars += ty.components();
        let is_within = self.folded_scalars <= limits::AGGREGATE_SCALARS;
        if was_within && !is_within {
            let limit = limits::AGGREGATE_SCALARS;
            self.error(span, format!("constructors and comparisons handle more than the limit of {limit} scalars"));
        }
        is_within
    }

    /// The initial value of something declared as `ty`. Its type is `ty` with any missing lengths filled in.
    pub(super) fn initializer(&mut self, ty: Type<'a>, initializer: &ast::Expr<'a>) -> &'a Expr<'a> {
        let span = initializer.span;
        let ast::ExprKind::List(items) = initializer.kind else {
            let value = self.value(initializer);
            if value.ty.is_error() || !self.check_whole_value(value, value.span, "an initial value") {
                return self.invalid(span);
            }
            return self.coerce(value, self.sized_like(ty, value.ty));
        };
        self.require(Feature::Pack420, span, "an initializer in braces");
        if !matches!(ty, Type::Struct(_) | Type::Error) && ty.element().is_none() {
            return self.fail(span, format!("a `{ty}` cannot be initialized from a list"));
        }
        let parts = self.nested(span, "initializers", |this| {
            let parts = items.iter().enumerate().map(|(index, item)| (part_type(ty, index), item));
            this.arena.alloc_slice_fill_iter(parts.map(|(ty, item)| this.initializer(ty, item)))
        });
        match parts {
            // Parts past the last member have no type, which is reported as their being too many.
            Some(parts) if !ty.is_error() && !parts[0].ty.is_error() => self.construct_from_parts(ty, parts, span),
            _ => self.invalid(span),
        }
    }

    /// Vulkan's `sampler2D(texture, sampler)` and its like.
    fn combine(&mut self, combined: Opaque, arguments: &'a [&'a Expr<'a>], span: Span) -> &'a Expr<'a> {
        let texture = Opaque { kind: OpaqueKind::Texture, shadow: false, ..combined };
        match arguments {
            _ if combined.kind != OpaqueKind::Combined => self.fail(span, format!("`{combined}` has no constructor")),
            [first, Expr { ty: Type::Opaque(Opaque { kind: OpaqueKind::Sampler, .. }), .. }]
                if first.ty == Type::Opaque(texture) =>
            {
                self.make(span, Type::Opaque(combined), ExprKind::Construct(arguments))
            }
            _ => self.fail(span, format!("a `{combined}` is made from a `{texture}` and a `sampler`")),
        }
    }

    /// A conversion to or from a buffer reference, by way of its address.
    fn convert_reference(&mut self, from: &'a Expr<'a>, to: Type<'a>, span: Span) -> &'a Expr<'a> {
        let (uvec2, uint64) = (Type::Numeric(Shape::vector(Scalar::U32, 2)), Type::scalar(Scalar::U64));
        let is_address = |ty| matches!(ty, Type::Reference(_)) || ty == uint64 || ty == uvec2;
        if !is_address(from.ty) || !is_address(to) {
            return self.fail(span, format!("a `{to}` cannot be made from a `{}`", from.ty));
        }
        let reinterpret =
            |name, value, ty| self.call_intrinsic(name, Intrinsic::Whole(Combining::Reinterpret), value, ty);
        let address =
            if from.ty == uvec2 { reinterpret("packUint2x32", from, uint64) } else { self.convert(from, Scalar::U64) };
        match to {
            Type::Reference(_) => self.make(span, to, ExprKind::Convert(address)),
            _ if to == uvec2 => reinterpret("unpackUint2x32", address, uvec2),
            _ => address,
        }
    }
}

/// The type of an element, column or member.
fn part_type(whole: Type<'_>, index: usize) -> Type<'_> {
    match whole {
        Type::Struct(structure) => structure.fields.get(index).map(|field| field.ty),
        _ => whole.element().map(|(element, _)| element),
    }
    .unwrap_or(Type::Error)
}
