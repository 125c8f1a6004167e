//! Declarations and definitions of functions, and of subroutine types.

use std::cell::Cell;

use super::Analyzer;
use super::layout::Site;
use super::lint::EarlyRead;
use super::qualifier::Specifiers;
use super::scope::Entity;
use super::types::without_brackets;
use crate::builtin::variable::MAX_SUBROUTINES;
use crate::builtin::{BasicType, Builtin, Feature, Mode};
use crate::glsl::ast::{self, Name, Prototype, Word};
use crate::source::{Span, limits};
use crate::tree::{
    Body, Contents, Expr, Flags, Function, Key, Length, Parameter, Qualifiers, Signature, Stmt, Storage, Type, Variable,
};

/// What is known about the function whose body is being analysed.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub signature: Option<&'a Signature<'a>>,
    /// Of functions that are not built in.
    pub calls: Vec<&'a Expr<'a>>,
    pub locals: Vec<&'a Variable<'a>>,
    pub early_reads: Vec<EarlyRead<'a>>,
    /// The deepest nesting so far.
    pub depth: usize,
    /// How many of each kind of statement the present one is inside.
    pub loops: usize,
    pub switches: usize,
    pub branches: usize,
    pub has_return: bool,
}

impl Frame<'_> {
    /// Whether every invocation plainly runs the present statement, and just once.
    pub fn runs_once(&self) -> bool {
        let is_main = self.signature.is_some_and(|signature| signature.function.name == "main");
        is_main && self.loops + self.switches + self.branches == 0 && !self.has_return
    }
}

/// The parameters as written, less a lone `void`.
fn written_parameters<'a>(prototype: &Prototype<'a>) -> &'a [&'a ast::Variables<'a>] {
    match prototype.parameters {
        [
            ast::Variables {
                qualifiers: [],
                ty: ast::Expr { kind: ast::ExprKind::Type(BasicType::Void), .. },
                declarators: [],
            },
        ] => &[],
        all => all,
    }
}

fn have_same_types<'a>(a: &[Parameter<'a>], b: &[Parameter<'a>]) -> bool {
    a.iter().map(|parameter| parameter.ty).eq(b.iter().map(|parameter| parameter.ty))
}

impl<'a> Analyzer<'a, '_> {
    pub(super) fn declare_function(&mut self, prototype: &Prototype<'a>) {
        let (name, specifiers) = (prototype.name, self.specifiers(prototype.qualifiers));
        if !self.scopes.is_global() && self.version.number != 110 {
            self.pedantic(name.span, "a function cannot be declared inside another");
        }
        let signature = self.signature(prototype, &specifiers);
        match specifiers.subroutine {
            None => _ = self.add_signature(name, signature, false),
            Some([]) => {
                let signature = signature.function.add(self.arena, signature);
                self.subroutine_types.insert(signature.function.name, signature);
                self.declare(name, Entity::Type(Type::Subroutine(&signature.function.name)));
            }
            Some(_) => _ = self.error(name.span, "a function with `subroutine(...)` needs a body"),
        }
    }

    pub(super) fn define_function(&mut self, prototype: &Prototype<'a>, body: &[&ast::Stmt<'a>]) {
        let (name, specifiers) = (prototype.name, self.specifiers(prototype.qualifiers));
        if specifiers.subroutine.is_some_and(<[_]>::is_empty) {
            self.error(name.span, "a subroutine type has no body");
        }
        let signature = self.signature(prototype, &specifiers);
        let parameters = signature.parameters;
        let signature = self.add_signature(name, signature, true);
        let outer = std::mem::replace(&mut self.frame, Frame { signature: Some(signature), ..Frame::default() });
        let body = self.scoped(|this| {
            let pairs = written_parameters(prototype).iter().zip(parameters);
            let variables =
                this.arena.alloc_slice_fill_iter(pairs.map(|(syntax, it)| this.declare_parameter(syntax, it)));
            // Only GLSL ES 1.00 lets the body hide a parameter.
            let statements = match this.version.number {
                100 => this.scoped(|this| this.statements(body)),
                _ => this.statements(body),
            };
            this.finish_body(variables, statements)
        });
        if !self.frame.has_return && !matches!(signature.result, Type::Void | Type::Error) {
            self.error(name.span, format!("`{}` has no `return`", signature.function.name));
        }
        self.lint_locals();
        for array in self.frame.locals.iter().filter_map(|local| local.ty.dimensions().next()) {
            array.length.set(Length::Fixed(array.length.get().known().max(1)));
        }
        self.frame = outer;
        signature.body.set(Some(body));
    }

    pub(super) fn finish_body(
        &mut self,
        parameters: &'a [&'a Variable<'a>],
        statements: &'a [Stmt<'a>],
    ) -> &'a Body<'a> {
        let calls = self.arena.alloc_slice_copy(&self.frame.calls);
        self.arena.alloc(Body::new(parameters, statements, calls, self.frame.depth))
    }

    fn declare_parameter(&mut self, syntax: &ast::Variables<'a>, parameter: &Parameter<'a>) -> &'a Variable<'a> {
        let name = syntax.declarators.first().map(|declarator| declarator.name);
        let (text, span) = name.map_or(("", syntax.ty.span), |name| (self.text(name.symbol), name.span));
        let qualifiers = Qualifiers { flags: parameter.flags, ..Qualifiers::default() };
        let variable = &*self.context.variable(text, span, parameter.ty, qualifiers);
        match name {
            Some(name) => self.declare(name, Entity::Variable(variable)),
            None => _ = self.pedantic(span, "a parameter of a definition needs a name"),
        }
        variable
    }

    /// What a prototype says, as a signature that no function has yet.
    fn signature(&mut self, prototype: &Prototype<'a>, specifiers: &Specifiers<'a>) -> Signature<'a> {
        let (name, span) = (self.text(prototype.name.symbol), prototype.name.span);
        let plain = Specifiers { layout: &[], subroutine: None, ..*specifiers };
        if specifiers.flags.contains(Flags::CONST) {
            self.pedantic(specifiers.span, "the result of a function cannot be `const`");
        }
        self.allow_only(
            &plain,
            Flags::PRECISION | Flags::PRECISE | Flags::CONST | Flags::NONUNIFORM,
            "the result of a function",
        );
        self.check_layout(specifiers.layout, Site::Function, Storage::Global);
        let result = self.result_type(prototype.result);
        let flags = self.with_precision(specifiers.flags - Flags::CONST, result, prototype.result.span);
        let parameters = written_parameters(prototype).iter();
        let parameters = &*self.arena.alloc_slice_fill_iter(parameters.map(|syntax| self.declared_parameter(syntax)));
        if name == "main" && (result != Type::Void || !parameters.is_empty()) {
            self.error(span, "`main` must be `void main()`");
        }
        let is_type = specifiers.subroutine.is_some_and(<[_]>::is_empty);
        let declared = self.callees[prototype.name.symbol.index()].declared.filter(|_| !is_type);
        let mut signature = Signature {
            function: declared.unwrap_or_else(|| self.arena.alloc(Function { name, signatures: Cell::new(&[]) })),
            span,
            result,
            flags,
            parameters,
            intrinsic: None,
            body: Cell::new(None),
            subroutine_types: &[],
            subroutine_index: specifiers.get(Key::Index),
        };
        signature.subroutine_types = self.implemented_types(specifiers.subroutine.unwrap_or_default(), &signature);
        signature
    }

    fn result_type(&mut self, syntax: &ast::Expr<'a>) -> Type<'a> {
        let (ty, span) = (self.resolve_type(syntax), syntax.span);
        if ty.is_unsized() || ty.contains(Contents::OPAQUE | Contents::SUBROUTINE) {
            return self.fail(span, format!("a function cannot return a `{ty}`")).ty;
        } else if ty.contains(Contents::ARRAY) {
            self.expect(Feature::Glsl120, span, "returning an array");
        }
        if self.has(Feature::Es300) && matches!(without_brackets(syntax).kind, ast::ExprKind::Struct(_)) {
            self.pedantic(span, "in GLSL ES, a structure cannot be defined as the result of a function");
        }
        if self.check_value_size(ty, span) { ty } else { Type::Error }
    }

    fn declared_parameter(&mut self, syntax: &ast::Variables<'a>) -> Parameter<'a> {
        let (specifiers, span) = (self.specifiers(syntax.qualifiers), syntax.ty.span);
        let (mode, keyword) = match specifiers.keyword {
            None | Some(Word::In) => (Mode::In, None),
            Some(Word::Out) => (Mode::Out, None),
            Some(Word::InOut) => (Mode::InOut, None),
            other => (Mode::In, other),
        };
        if matches!(without_brackets(syntax.ty).kind, ast::ExprKind::Struct(_)) {
            self.pedantic(span, "a structure cannot be defined in a list of parameters");
        }
        let base = self.resolve_type(syntax.ty);
        let mut ty = syntax.declarators.first().map_or(base, |declarator| self.declared_type(base, declarator));
        if ty == Type::Void || ty.is_unsized() || ty.contains(Contents::SUBROUTINE) {
            ty = self.fail(span, format!("a parameter cannot be a `{ty}`")).ty;
        } else if ty.contains(Contents::OPAQUE) && mode != Mode::In {
            self.error(span, format!("a `{ty}` can only be passed in"));
        } else if !self.check_value_size(ty, span) {
            ty = Type::Error;
        } else if ty.is_array() && mode != Mode::In {
            self.expect(Feature::Glsl120OrEs, span, "passing an array out");
        }
        if let Some(initializer) = syntax.declarators.first().and_then(|declarator| declarator.initializer) {
            self.error(initializer.span, "a parameter has no default value");
        }
        let mut allowed = Flags::PRECISION | Flags::PRECISE | Flags::NONUNIFORM;
        allowed.set(Flags::CONST, mode == Mode::In);
        allowed.set(Flags::MEMORY, ty.contains(Contents::IMAGE) || matches!(ty, Type::Reference(_) | Type::Error));
        self.allow_only(&Specifiers { keyword, layout: &[], ..specifiers }, allowed, "this parameter");
        self.check_layout(specifiers.layout, Site::Variable(ty), Storage::Local);
        Parameter { ty, mode, flags: self.with_precision(specifiers.flags, ty, span) }
    }

    /// Checks that a function can stand for each of the subroutine types `names`.
    fn implemented_types(&mut self, names: &[Name], signature: &Signature<'a>) -> &'a [&'a str] {
        match signature.subroutine_index {
            Some(_) if names.is_empty() => _ = self.error(signature.span, "only a subroutine has an `index`"),
            Some(MAX_SUBROUTINES..) => {
                _ = self.error(signature.span, format!("an `index` must be below {MAX_SUBROUTINES}"))
            }
            _ => {}
        }
        self.arena.alloc_slice_fill_iter(names.iter().map(|name| {
            let text = self.text(name.symbol);
            let modes = |signature: &Signature<'a>| signature.parameters.iter().map(|it| (it.ty, it.mode));
            match self.subroutine_types.get(text) {
                Some(ty) if ty.result == signature.result && modes(ty).eq(modes(signature)) => {}
                Some(&ty) => _ = self.error(name.span, format!("`{signature}` does not match `{ty}`")),
                None => _ = self.error(name.span, format!("`{text}` is not a subroutine type")),
            }
            text
        }))
    }

    /// Adds a signature to its function, or gives the one that an earlier prototype added.
    fn add_signature(&mut self, name: Name, signature: Signature<'a>, is_definition: bool) -> &'a Signature<'a> {
        let (function, span) = (signature.function, name.span);
        self.declare(name, Entity::Function);
        if self.callees[name.symbol.index()].declared.replace(function).is_none() {
            self.unit.functions.push(function);
        }
        self.check_against_builtins(name, &signature);
        let overloads = function.signatures.get();
        let is_sound = !signature.parameters.iter().any(|parameter| parameter.ty.is_error());
        let old =
            overloads.iter().copied().find(|old| is_sound && have_same_types(old.parameters, signature.parameters));
        if let Some(old) = old {
            self.check_agreement(old, &signature, is_definition, span);
            return if old.result == signature.result { old } else { self.arena.alloc(signature) };
        } else if overloads.len() >= limits::OVERLOADS {
            self.error(span, format!("`{}` has more overloads than the limit of {}", function.name, limits::OVERLOADS));
            return self.arena.alloc(signature);
        } else if overloads
            .first()
            .is_some_and(|old| !old.subroutine_types.is_empty() || !signature.subroutine_types.is_empty())
        {
            self.error(span, "a subroutine cannot be overloaded");
        }
        function.add(self.arena, signature)
    }

    fn check_against_builtins(&mut self, name: Name, signature: &Signature<'a>) {
        let text = signature.function.name;
        if self.has(Feature::Es300) && Builtin::find(text).is_some_and(|it| it.missing_feature(self.features).is_none())
        {
            self.pedantic(name.span, format!("in GLSL ES, the built-in function `{text}` cannot be overloaded"));
        } else if self.is_es() && self.is_built_in(name, signature.parameters) {
            self.pedantic(name.span, format!("in GLSL ES, the built-in function `{text}` cannot be redefined"));
        }
    }

    fn check_agreement(&mut self, old: &Signature<'a>, new: &Signature<'a>, is_definition: bool, span: Span) {
        let compared = if self.is_es() { Flags::all() } else { !Flags::PRECISION } - Flags::PRECISE;
        let qualifiers =
            |signature: &Signature<'a>| signature.parameters.iter().map(move |it| (it.mode, it.flags & compared));
        let why = if is_definition && old.body.get().is_some() {
            "is already defined"
        } else if old.result != new.result || old.flags & compared != new.flags & compared {
            "is already declared with another result"
        } else if !qualifiers(old).eq(qualifiers(new)) || old.subroutine_types != new.subroutine_types {
            "is already declared with other qualifiers"
        } else if self.version.number == 100 && !is_definition && old.body.get().is_none() {
            self.pedantic(span, "GLSL ES 1.00 allows one prototype of a function");
            return;
        } else {
            return;
        };
        self.error(span, format!("`{new}` {why}")).note(old.span, "it was first declared here");
    }
}
