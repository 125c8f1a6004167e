//! Types as the source spells them.

use bumpalo::collections::Vec as List;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Analyzer;
use super::lint::Wanted;
use super::scope::Entity;
use crate::builtin::Feature;
use crate::glsl::ast::{self, Dimension, ExprKind, Name};
use crate::source::{Span, limits};
use crate::tree::{Field, Flags, Length, Qualifiers, StructType, Type};

/// The expression without any brackets after it.
pub(super) fn without_brackets<'e, 'a>(mut expr: &'e ast::Expr<'a>) -> &'e ast::Expr<'a> {
    while let ExprKind::Index(inner, _) = expr.kind {
        expr = inner;
    }
    expr
}

impl<'a> Analyzer<'a, '_> {
    fn named_type(&mut self, name: Name) -> Option<Type<'a>> {
        match self.scopes.get(name.symbol) {
            Some(Entity::Type(ty)) => Some(ty),
            Some(_) => None,
            None => self.builtin_struct_named(self.text(name.symbol)),
        }
    }

    pub(super) fn is_type(&mut self, expr: &ast::Expr<'a>) -> bool {
        match without_brackets(expr).kind {
            ExprKind::Type(_) | ExprKind::Struct(_) => true,
            ExprKind::Name(symbol) => self.named_type(Name { symbol, span: expr.span }).is_some(),
            _ => false,
        }
    }

    pub(super) fn resolve_type(&mut self, mut expr: &ast::Expr<'a>) -> Type<'a> {
        let mut dimensions = SmallVec::<Dimension<'a>, 2>::new();
        while let ExprKind::Index(inner, size) = expr.kind {
            dimensions.push(Dimension { size, span: expr.span });
            expr = inner;
        }
        let span = expr.span;
        let element = match expr.kind {
            ExprKind::Type(basic) => basic.into(),
            ExprKind::Struct(it) => self.nested(span, "types", |this| this.define_struct(it)).unwrap_or(Type::Error),
            ExprKind::Name(symbol) => self.named_type(Name { symbol, span }).unwrap_or_else(|| {
                match self.scopes.get(symbol) {
                    Some(_) => _ = self.error(span, format!("`{}` is not a type", self.text(symbol))),
                    None => {
                        self.report_unknown(Name { symbol, span }, Wanted::Type);
                        self.scopes.bind(Name { symbol, span }, Entity::Type(Type::Error));
                    }
                }
                Type::Error
            }),
            _ => self.fail(span, "expected a type, or `;` after this expression").ty,
        };
        if let Some(first) = dimensions.last() {
            self.require(Feature::Glsl120OrEs, first.span, "an array length after a type");
        }
        dimensions.reverse();
        self.with_dimensions(element, &dimensions)
    }

    /// Arrays of `element`, the outermost first.
    #[inline]
    pub(super) fn with_dimensions(&mut self, element: Type<'a>, dimensions: &[Dimension<'a>]) -> Type<'a> {
        let Some(&Dimension { span, .. }) = dimensions.first() else { return element };
        if !self.context.allows_depth(element.depth() + dimensions.len(), span, "types") {
            return Type::Error;
        } else if element == Type::Void {
            return self.fail(span, "there are no arrays of `void`").ty;
        } else if dimensions.len() > 1 || element.is_array() {
            self.require(Feature::ArraysOfArrays, span, "an array of arrays");
        }
        let ty = dimensions.iter().rev().fold(element, |ty, dimension| match dimension.size {
            None => ty.array(self.arena, Length::Implicit(0)),
            Some(size) => self.array_length(size).map_or(Type::Error, |it| ty.array(self.arena, Length::Fixed(it))),
        });
        if self.check_size(ty, span) { ty } else { Type::Error }
    }

    fn array_length(&mut self, size: &ast::Expr<'a>) -> Option<u32> {
        let is_sequence = match size.kind {
            ExprKind::Parenthesized(inner) => matches!(inner.kind, ExprKind::Comma(..)) && self.has(Feature::Glsl120),
            kind => matches!(kind, ExprKind::Comma(..)),
        };
        if is_sequence {
            self.error(size.span, "an array has one length");
            return None;
        }
        let value = self.value(size);
        let length = self.constant_integer(value, "the length of an array")?;
        if length == 0 && value.is_specialized {
            // Shaders whose constants are always specialized may have defaults that make no sense.
            self.pedantic(size.span, "the specialization constants make this length 0, so it is taken as 1");
            return Some(1);
        } else if length < 1 {
            self.error(size.span, format!("the length of an array must be at least 1, not {length}"));
        }
        (length >= 1).then(|| length.try_into().unwrap_or(u32::MAX))
    }

    /// Checks a type against the limit on all types, and says whether it is within it.
    pub(super) fn check_size(&mut self, ty: Type<'a>, span: Span) -> bool {
        // An array with no length yet will have at least one element.
        let inner = ty.dimensions().map(|array| array.element.scalar_count()).next().unwrap_or(0);
        let is_within = ty.scalar_count().max(inner) <= limits::TYPE_SCALARS;
        if !is_within {
            self.error(span, format!("this type has more than the limit of {} scalars", limits::TYPE_SCALARS));
        }
        is_within
    }

    /// As [`Self::check_size`], for a value that is not in a buffer or in shared memory.
    #[inline]
    pub(super) fn check_value_size(&mut self, ty: Type<'a>, span: Span) -> bool {
        let limit = limits::VALUE_SCALARS;
        let is_within = ty.components() <= limit as usize;
        if !is_within {
            self.error(span, format!("`{ty}` has more than the limit of {limit} scalars for a value outside a buffer"));
        }
        is_within
    }

    fn define_struct(&mut self, definition: &ast::Struct<'a>) -> Type<'a> {
        let fields = self.members(definition.members, |this, member, specifiers| {
            if matches!(without_brackets(member.ty).kind, ExprKind::Struct(_)) && this.version.number != 110 {
                this.pedantic(member.ty.span, "a structure cannot be defined inside another");
            }
            this.allow_only(specifiers, Flags::PRECISION | Flags::PRECISE, "a member of a structure");
        });
        let fields = self.arena.alloc_slice_fill_iter(fields.into_iter().map(|(_, _, field)| field));
        for field in fields.iter().filter(|field| field.ty.is_unsized()) {
            self.error(field.span, "an array in a structure needs a length");
        }
        let name = definition.name.map_or("", |name| self.text(name.symbol));
        let mut ty = Type::Struct(StructType::new(self.arena, name, fields, false));
        let span = definition.name.map_or(definition.members[0].ty.span, |name| name.span);
        let is_sound = !fields.iter().any(|field| field.ty.is_error() || field.ty.is_unsized());
        if !is_sound || !self.check_size(ty, span) || !self.context.allows_depth(ty.depth(), span, "types") {
            ty = Type::Error;
        }
        if let Some(name) = definition.name {
            self.declare(name, Entity::Type(ty));
        }
        ty
    }

    /// The members of a structure or block, each with its name and with its qualifiers as written. `check` sees each
    /// line of members.
    pub(super) fn members(
        &mut self,
        lines: &[&ast::Variables<'a>],
        mut check: impl FnMut(&mut Self, &ast::Variables<'a>, &super::qualifier::Specifiers<'a>),
    ) -> List<'a, (Name, super::qualifier::Specifiers<'a>, Field<'a>)> {
        let mut members = List::with_capacity_in(lines.len(), self.arena);
        let mut seen = FxHashSet::with_capacity_and_hasher(lines.len(), Default::default());
        for line in lines {
            let specifiers = self.specifiers(line.qualifiers);
            check(self, line, &specifiers);
            let base = self.resolve_type(line.ty);
            let flags = self.with_precision(specifiers.flags, base, line.ty.span);
            for declarator in line.declarators {
                let (name, span) = (self.text(declarator.name.symbol), declarator.name.span);
                let ty = self.declared_type(base, declarator);
                if let Some(initializer) = declarator.initializer {
                    self.error(initializer.span, "a member cannot have an initializer");
                }
                if !seen.insert(declarator.name.symbol) {
                    self.error(span, format!("there are two members called `{name}`"));
                } else if seen.len() > limits::MEMBERS {
                    self.error(span, format!("there are more members than the limit of {}", limits::MEMBERS));
                    return members;
                }
                let field = Field { name, span, ty, qualifiers: Qualifiers { flags, ..Qualifiers::default() } };
                members.push((declarator.name, specifiers, field));
            }
        }
        members
    }

    /// The type of one declarator in a list whose type is `base`.
    pub(super) fn declared_type(&mut self, base: Type<'a>, declarator: &ast::Declarator<'a>) -> Type<'a> {
        match base {
            Type::Void => {
                self.fail(declarator.name.span, format!("`{}` cannot be `void`", self.text(declarator.name.symbol))).ty
            }
            // Each array that the source sizes by using it needs a length of its own.
            Type::Array(array) if declarator.dimensions.is_empty() => {
                array.element.array(self.arena, array.length.get())
            }
            _ => self.with_dimensions(base, declarator.dimensions),
        }
    }
}
