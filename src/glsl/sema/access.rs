//! Picking parts of values, and the rules for reading and writing them.

use rustc_hash::FxHashMap;

use super::Analyzer;
use super::lint::suggest;
use crate::Stage;
use crate::builtin::{BinaryOp, Feature, Scalar, Shape};
use crate::glsl::ast::{self, Name};
use crate::source::Span;
use crate::tree::{Contents, Expr, ExprKind, Flags, Length, Storage, StructType, Swizzle, Type, Usage, Variable};

/// Up to so many members, a search is quicker than a table.
const FEW_MEMBERS: usize = 32;

/// The members by name of the large structures that have been picked from.
#[derive(Default)]
pub(super) struct MemberTables<'a>(FxHashMap<*const StructType<'a>, FxHashMap<&'a str, usize>>);

impl<'a> MemberTables<'a> {
    fn find(&mut self, structure: &'a StructType<'a>, name: &str) -> Option<usize> {
        let mut names = structure.fields.iter().map(|field| field.name);
        if names.len() <= FEW_MEMBERS {
            return names.position(|it| it == name);
        }
        self.0.entry(structure).or_insert_with(|| names.zip(0..).collect()).get(name).copied()
    }
}

/// The qualifiers of a variable and of each member on the way to `place`.
pub(super) fn flags_of(place: &Expr<'_>) -> Flags {
    let flags = |part: &Expr<'_>| match part.kind {
        ExprKind::Variable(variable) => variable.flags(),
        ExprKind::Field(&Expr { ty: Type::Struct(structure), .. }, index) => structure.fields[index].qualifiers.flags,
        _ => Flags::empty(),
    };
    place.path().map(flags).collect()
}

/// Where `place` lives, if it is a variable or a part of one.
pub(super) fn storage_of(place: &Expr<'_>) -> Option<Storage> {
    match place.path().last()?.kind {
        ExprKind::Variable(variable) => Some(variable.storage()),
        ExprKind::Dereference(_) => Some(Storage::Buffer),
        _ => None,
    }
}

/// The name that the source knows `place` by.
pub(super) fn name_of<'a>(place: &Expr<'a>) -> &'a str {
    let name = |part: &Expr<'a>| match part.kind {
        ExprKind::Variable(variable) => Some(variable.name),
        ExprKind::Field(&Expr { ty: Type::Struct(block), .. }, index) if block.is_block => {
            Some(block.fields[index].name)
        }
        _ => None,
    };
    place.path().find_map(name).unwrap_or("this")
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn index(&mut self, whole: &ast::Expr<'a>, index: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        let (whole, index) = (self.expr(whole), self.value(index));
        if whole.ty.is_error() || index.ty.is_error() {
            return self.invalid(span);
        } else if !index.ty.as_scalar().is_some_and(Scalar::is_integer) {
            return self.fail(index.span, format!("an index must be an integer, not `{}`", index.ty));
        } else if let Type::Reference(_) = whole.ty {
            self.read(whole);
            return self.offset_reference(BinaryOp::Add, whole, index, span);
        }
        let Some((element, count)) = whole.ty.element() else {
            return self.fail(span, format!("`{}` has no elements to index", whole.ty));
        };
        match (index.integer(), whole.ty.length()) {
            (None, _) => self.check_dynamic_index(whole, index.span),
            (Some(at @ 0..), Some(Length::Implicit(_))) => self.grow(whole, at, index.span),
            (Some(0..), Some(Length::Runtime)) => {}
            // Code that a specialization constant turns off may hold any index.
            (Some(at), _) if (0..count.into()).contains(&at) || index.is_specialized => {}
            (Some(at), _) => return self.fail(index.span, format!("index {at} is out of range for `{}`", whole.ty)),
        }
        self.make(span, element, ExprKind::Index(whole, index))
    }

    /// Makes room for element `at` in an array with no declared length.
    fn grow(&mut self, array: &'a Expr<'a>, at: i64, span: Span) {
        let Type::Array(ty) = array.ty else { return };
        let needed = u32::try_from(at.saturating_add(1)).unwrap_or(u32::MAX);
        let old = ty.length.replace(Length::Implicit(ty.length.get().known().max(needed)));
        if !self.check_builtin_length(name_of(array), needed, span) || !self.check_size(array.ty, span) {
            ty.length.set(old);
        }
    }

    fn check_dynamic_index(&mut self, whole: &'a Expr<'a>, span: Span) {
        let Some(length) = whole.ty.length() else { return };
        let storage = storage_of(whole);
        let is_patch_output = || self.stage == Stage::TessControl && self.is_per_vertex(whole);
        if matches!(length, Length::Implicit(_)) && !is_patch_output() {
            self.error(span, format!("`{}` has no declared length, so its index must be a constant", name_of(whole)));
        } else if whole.ty.block().is_some() {
            if storage == Some(Storage::Uniform) || (storage == Some(Storage::Buffer) && self.is_es()) {
                self.expect(Feature::GpuShader5, span, "a variable index into an array of blocks");
            }
        } else if let Type::Opaque(_) = whole.ty.innermost() {
            let is_sampler = !whole.ty.contains(Contents::IMAGE | Contents::COUNTER);
            if (is_sampler && self.has(Feature::Glsl130)) || (self.is_es() && whole.ty.contains(Contents::IMAGE)) {
                self.expect(Feature::GpuShader5, span, format_args!("a variable index into `{}`", whole.ty));
            }
        } else if self.is_es()
            && self.has(Feature::Es300)
            && self.stage == Stage::Fragment
            && storage == Some(Storage::Out)
        {
            self.pedantic(span, "in GLSL ES, the index of a fragment output must be a constant");
        }
    }

    /// Whether `expr` is a whole input or output with an element for each vertex.
    fn is_per_vertex(&self, expr: &Expr<'a>) -> bool {
        matches!(expr.kind, ExprKind::Variable(variable) if variable.is_per_vertex(self.stage))
    }

    pub(super) fn field(&mut self, whole: &ast::Expr<'a>, name: Name) -> &'a Expr<'a> {
        let (mut whole, text, span) = (self.expr(whole), self.text(name.symbol), name.span);
        if let Type::Reference(reference) = whole.ty {
            let Some(&(block, _)) = reference.target.get() else {
                return self.fail(span, format!("`{}` has no members yet", reference.name));
            };
            self.read(whole);
            whole = self.make(span, Type::Struct(block), ExprKind::Dereference(whole));
        }
        match whole.ty {
            Type::Error => whole,
            Type::Numeric(shape) if !shape.is_matrix() => self.swizzle(whole, shape, text, span),
            Type::Struct(structure) => match self.member_tables.find(structure, text) {
                Some(index) => self.member(whole, index, span),
                None => {
                    let error = self.error(span, format!("`{}` has no member called `{text}`", whole.ty));
                    suggest(error, text, structure.fields.iter().map(|field| field.name));
                    self.invalid(span)
                }
            },
            ty => self.fail(span, format!("`{ty}` has no members")),
        }
    }

    pub(super) fn member(&self, whole: &'a Expr<'a>, index: usize, span: Span) -> &'a Expr<'a> {
        match whole.ty {
            Type::Struct(structure) => self.make(span, structure.fields[index].ty, ExprKind::Field(whole, index)),
            _ => self.invalid(span),
        }
    }

    fn swizzle(&mut self, whole: &'a Expr<'a>, shape: Shape, letters: &str, span: Span) -> &'a Expr<'a> {
        let set = match letters.as_bytes()[0] {
            b'w'..=b'z' => b"xyzw",
            b'p'..=b't' if !letters.starts_with('r') => b"stpq",
            _ => b"rgba",
        };
        let lane = |letter: u8| set.iter().position(|&it| it == letter).map_or(u8::MAX, |lane| lane as u8);
        let swizzle = Swizzle::new(letters.bytes().map(lane));
        let highest = swizzle.lanes().iter().copied().max().unwrap_or(0);
        if letters.len() > 4 || highest == u8::MAX {
            return self.fail(span, format!("`{letters}` is not a swizzle: up to four of `xyzw`, `rgba` or `stpq`"));
        } else if highest >= shape.rows {
            return self.fail(span, format!("`{shape}` has no component `{}`", char::from(set[usize::from(highest)])));
        } else if shape.is_scalar() {
            self.expect(Feature::Pack420, span, "a swizzle of a scalar");
        }
        let ty = Type::Numeric(Shape::vector(shape.scalar, letters.len() as u8));
        self.make(span, ty, ExprKind::Swizzle(whole, swizzle))
    }

    /// `whole.length()`.
    pub(super) fn length(&mut self, whole: &ast::Expr<'a>, span: Span) -> &'a Expr<'a> {
        let whole = self.expr(whole);
        self.require(Feature::Glsl120, span, "`length()`");
        whole.root().inspect(|root| root.note(Usage::READ));
        let count = match (whole.ty.length(), whole.ty.element()) {
            _ if whole.ty.is_error() => return whole,
            (Some(Length::Runtime), _) => return self.make(span, Type::INT, ExprKind::Length(whole)),
            (Some(Length::Implicit(_)), _) if self.has(Feature::StorageBuffers) && !self.is_per_vertex(whole) => {
                return self.make(span, Type::INT, ExprKind::Length(whole));
            }
            (Some(Length::Implicit(_)), _) => {
                return self.fail(span, format!("`{}` has no length yet", name_of(whole)));
            }
            (Some(Length::Fixed(length)), _) => length,
            (None, Some((_, count))) => {
                if !self.is_es() {
                    self.require(Feature::Pack420, span, "`length()` of a vector or matrix");
                }
                count
            }
            (None, None) => return self.fail(span, format!("`{}` has no length", whole.ty)),
        };
        let length = Expr::scalar(self.arena, span, Scalar::I32, count.into());
        if has_effects(whole) { self.make(span, Type::INT, ExprKind::Comma(whole, length)) } else { length }
    }

    /// Records that the value of `place` is read.
    #[inline]
    pub(super) fn read(&mut self, place: &'a Expr<'a>) {
        let is_in_buffer = match place.path().last().map(|root| root.kind) {
            Some(ExprKind::Variable(variable)) => {
                if variable.usage.get() == Usage::UNINITIALIZED {
                    self.note_early_read(variable, place.span);
                }
                variable.note(Usage::READ);
                variable.storage() == Storage::Buffer
            }
            root => matches!(root, Some(ExprKind::Dereference(_))),
        };
        if is_in_buffer && flags_of(place).contains(Flags::WRITEONLY) {
            self.error(place.span, format!("`{}` is `writeonly`, so it cannot be read", name_of(place)));
        }
    }

    /// As [`Self::read`], for an argument or the target of a compound assignment, which other compilers let be `writeonly`.
    pub(super) fn read_leniently(&mut self, place: &'a Expr<'a>) {
        if storage_of(place) == Some(Storage::Buffer) && flags_of(place).contains(Flags::WRITEONLY) {
            place.root().inspect(|root| root.note(Usage::READ));
            self.pedantic(place.span, format!("`{}` is `writeonly`, but this reads it", name_of(place)));
        } else {
            self.read(place);
        }
    }

    /// Records that `place` is written, and checks that it can be.
    pub(super) fn write(&mut self, place: &'a Expr<'a>) {
        let root = place.root();
        root.inspect(|root| root.note(Usage::WRITTEN));
        let repeats = |part: &Expr<'_>| matches!(part.kind, ExprKind::Swizzle(_, swizzle) if swizzle.has_repeats());
        let why = match storage_of(place) {
            _ if place.ty.is_error() => return,
            None if place.constant().is_some() => {
                self.error(place.span, "a constant cannot be written");
                return;
            }
            None => {
                self.error(place.span, "only a variable, or a part of one, can be written");
                return;
            }
            Some(Storage::In) => "it is an input",
            Some(Storage::Uniform) => "it is a uniform",
            Some(Storage::Buffer) if flags_of(place).contains(Flags::READONLY) => "it is `readonly`",
            _ if root.is_some_and(|root| root.flags().contains(Flags::CONST)) => "it is `const`",
            _ if place.ty.contains(Contents::OPAQUE) => "its type is opaque",
            _ if place.path().any(repeats) => "the swizzle names a component twice",
            Some(Storage::Out) if self.stage == Stage::TessControl && !self.is_own_vertex(place) => {
                "an invocation may write only the vertex at `gl_InvocationID`"
            }
            _ => return,
        };
        self.error(place.span, format!("`{}` cannot be written: {why}", name_of(place)));
    }

    /// Whether a tessellation control shader's output belongs to the whole patch or to this invocation's vertex.
    fn is_own_vertex(&self, place: &Expr<'a>) -> bool {
        let is_own = |part: &Expr<'a>| match part.kind {
            ExprKind::Index(whole, index) if self.is_per_vertex(whole) => {
                matches!(index.kind, ExprKind::Variable(Variable { name: "gl_InvocationID", .. }))
            }
            _ => false,
        };
        !place.path().any(|part| self.is_per_vertex(part)) || place.path().any(is_own)
    }
}

/// Whether evaluating `expr` might change anything.
pub(super) fn has_effects(expr: &Expr<'_>) -> bool {
    expr.any(&|part| match part.kind {
        ExprKind::Call(signature, _) if !signature.intrinsic.is_some_and(|it| it.is_pure()) => true,
        ExprKind::Dispatch(..) => true,
        _ => part.targets().next().is_some(),
    })
}
