//! Declarations of variables.

use super::Analyzer;
use super::layout::Site;
use super::qualifier::Specifiers;
use super::scope::Entity;
use crate::builtin::Feature;
use crate::glsl::ast::{self, Declarator, Name, Word};
use crate::source::Span;
use crate::tree::{Contents, Expr, ExprKind, Flags, Key, Length, Qualifiers, StmtKind, Storage, Type, Usage, Variable};

/// The extensions that bring `in` and `out` to versions before GLSL 1.30.
const EARLY_IN_AND_OUT: [Feature; 3] =
    [Feature::ExplicitAttributeLocation, Feature::FragCoordConventions, Feature::SeparateShaders];

impl<'a> Analyzer<'a, '_> {
    /// Declares a line of variables, and gives the last.
    pub(super) fn declare_variables(&mut self, line: &ast::Variables<'a>, span: Span) -> Option<&'a Variable<'a>> {
        if line.declarators.is_empty() {
            self.declare_nothing(line, span);
            return None;
        }
        let mut specifiers = self.specifiers(line.qualifiers);
        let storage = self.storage(&specifiers);
        if let Some(keyword @ (Word::In | Word::Out)) = specifiers.keyword
            && !EARLY_IN_AND_OUT.iter().any(|&feature| self.has(feature))
        {
            self.expect(Feature::Glsl130, specifiers.span, format_args!("`{keyword}` on a global variable"));
        }
        let base = self.resolve_type(line.ty);
        specifiers.flags = self.with_precision(specifiers.flags, base, line.ty.span);
        line.declarators
            .iter()
            .fold(None, |_, declarator| self.declare_variable(&specifiers, storage, base, declarator))
    }

    /// Qualifiers and then a type or a name, with no declarator.
    fn declare_nothing(&mut self, line: &ast::Variables<'a>, span: Span) {
        let name = match line.ty.kind {
            ast::ExprKind::Name(symbol) => Some(Name { symbol, span: line.ty.span }),
            _ => None,
        };
        let is_buffer = line.qualifiers.iter().any(|it| matches!(it.kind, ast::QualifierKind::Word(Word::Buffer)));
        match name {
            Some(name) if is_buffer => return self.declare_reference(line.qualifiers, name),
            Some(name) if !self.is_type(line.ty) => return self.requalify(line.qualifiers, &[name]),
            _ => {}
        }
        let specifiers = self.specifiers(line.qualifiers);
        let (storage, ty) = (self.storage(&specifiers), self.resolve_type(line.ty));
        self.check_layout(specifiers.layout, Site::Variable(ty), storage);
        if specifiers.flags.intersects(Flags::PRECISION) {
            self.with_precision(specifiers.flags, ty, span);
        }
        if let (Some(binding), Some(offset)) = (specifiers.get(Key::Binding), specifiers.get(Key::Offset)) {
            self.defaults.counter_offsets.insert(binding, offset);
        } else if ty.is_unsized() && self.is_es() {
            self.error(span, "in GLSL ES, an array needs a length or an initializer");
        }
    }

    fn declare_variable(
        &mut self,
        specifiers: &Specifiers<'a>,
        storage: Storage,
        base: Type<'a>,
        declarator: &Declarator<'a>,
    ) -> Option<&'a Variable<'a>> {
        let name = declarator.name;
        let (text, span) = (self.text(name.symbol), name.span);
        let mut ty = self.declared_type(base, declarator);
        self.last_builtin_call = None;
        // The name is not in scope in its own initializer.
        let value = declarator.initializer.map(|initializer| self.initializer(ty, initializer));
        if let Some(value) = value.filter(|_| ty.is_unsized()) {
            ty = value.ty;
        }
        self.check_layout(specifiers.layout, Site::Variable(ty), storage);
        let layout = self.make_layout(self.inherited_by_output(storage), specifiers.layout);
        let mut qualifiers = Qualifiers { storage, flags: specifiers.flags, layout };
        if text.starts_with("gl_") && self.scopes.is_global() && value.is_none() {
            self.redeclare_builtin(name, ty, qualifiers);
            return None;
        } else if let Some(old) = self.resize(name, ty, qualifiers) {
            value.inspect(|value| self.initialize(old, value));
            return Some(old);
        }
        if !ty.is_error() {
            self.check_variable(specifiers, &mut qualifiers, ty, span);
            ty = if self.check_lengths(ty, qualifiers, span) { ty } else { Type::Error };
        }
        let variable = &*self.context.variable(text, span, ty, qualifiers);
        self.declare(name, Entity::Variable(variable));
        let is_const = specifiers.flags.contains(Flags::CONST);
        if is_const && let Some(call) = self.last_builtin_call {
            self.expect(Feature::Glsl120OrEs, call, "a call in a constant expression");
        }
        match value {
            Some(value) if is_const && value.constant().is_some() => {
                variable.value.set(Some(value));
                self.unit.constants.extend((storage != Storage::Local).then_some(variable));
            }
            Some(value) if is_const && value.ty.is_error() => variable.value.set(Some(value)),
            _ if storage == Storage::Local => self.declare_local(variable, value),
            _ => {
                self.add_global(variable);
                value.inspect(|value| self.initialize(variable, value));
            }
        }
        if is_const && value.is_none() {
            self.error(span, format!("`{text}` is `const`, so it needs an initializer"));
            variable.value.set(Some(self.invalid(span)));
        }
        if storage == Storage::Local {
            self.frame.locals.push(variable);
        } else if let Some(id) = layout.get(Key::ConstantId) {
            self.specialize(variable, id);
        }
        Some(variable)
    }

    pub(super) fn add_global(&mut self, variable: &'a Variable<'a>) {
        self.size_per_vertex(variable, variable.span);
        self.unit.globals.push(variable);
    }

    fn declare_local(&mut self, variable: &'a Variable<'a>, value: Option<&'a Expr<'a>>) {
        match value {
            None => variable.note(Usage::UNINITIALIZED),
            Some(value) if variable.flags().contains(Flags::CONST) => {
                self.require(Feature::Pack420, value.span, "a `const` variable whose value is not a constant");
            }
            Some(_) => {}
        }
        self.emit(variable.span, StmtKind::Declare(variable, value));
    }

    /// Gives its initial value to a variable that has been declared with none.
    fn initialize(&mut self, variable: &'a Variable<'a>, value: &'a Expr<'a>) {
        let (span, is_constant) = (value.span, value.constant().is_some());
        match variable.storage() {
            _ if value.ty.is_error() => {}
            _ if variable.flags().contains(Flags::CONST) => {
                self.error(span, "the value of a global `const` must be a constant expression");
                variable.value.set(Some(self.invalid(span)));
            }
            Storage::Uniform if self.is_es() || !self.has(Feature::Glsl120) => {
                self.error(span, format!("a uniform has no initializer in {}", self.version));
            }
            Storage::Uniform if is_constant => variable.value.set(Some(value)),
            Storage::Uniform => _ = self.error(span, "the initializer of a uniform must be a constant expression"),
            Storage::Global | Storage::Local => {
                if !is_constant {
                    self.expect(Feature::GlobalInitializers, span, "a global whose initializer is not a constant");
                }
                self.emit_assignment(variable, value);
            }
            storage => _ = self.error(span, format!("a variable that is `{storage}` has no initializer")),
        }
    }

    pub(super) fn emit_assignment(&mut self, variable: &'a Variable<'a>, value: &'a Expr<'a>) {
        let span = variable.span;
        let target = self.make(span, variable.ty, ExprKind::Variable(variable));
        variable.note(Usage::WRITTEN);
        self.emit(span, StmtKind::Expr(self.make(span, variable.ty, ExprKind::Assign(None, target, value))));
    }

    /// The array that this declaration declares again to give it a length, if it does.
    fn resize(&mut self, name: Name, ty: Type<'a>, qualifiers: Qualifiers<'a>) -> Option<&'a Variable<'a>> {
        let Type::Array(new) = ty else { return None };
        let Entity::Variable(variable) = self.scopes.get_innermost(name.symbol)?.entity else { return None };
        let Type::Array(old) = variable.ty else { return None };
        let was_sized_by_layout = variable.is_per_vertex(self.stage) && old.length == new.length;
        let is_open = matches!(old.length.get(), Length::Implicit(_)) || was_sized_by_layout;
        if !is_open || old.element != new.element || variable.storage() != qualifiers.storage {
            return None;
        }
        self.fix_length(variable, new.length.get(), name.span);
        Some(variable)
    }

    /// Gives an array the length that a later declaration states.
    pub(super) fn fix_length(&mut self, variable: &Variable<'a>, length: Length, span: Span) {
        let (Type::Array(array), Length::Fixed(length)) = (variable.ty, length) else { return };
        let needed = array.length.replace(Length::Fixed(length)).known();
        if needed > length {
            self.error(span, format!("`{}` needs a length of at least {needed}", variable.name));
        }
        self.size_per_vertex(variable, span);
    }

    fn check_variable(
        &mut self,
        specifiers: &Specifiers<'a>,
        qualifiers: &mut Qualifiers<'a>,
        ty: Type<'a>,
        span: Span,
    ) {
        let mut anywhere = Flags::PRECISION | Flags::PRECISE | Flags::NONUNIFORM;
        anywhere.set(Flags::MEMORY, matches!(ty.innermost(), Type::Reference(_)));
        let (storage, flags) = (qualifiers.storage, qualifiers.flags);
        if ty.contains(Contents::OPAQUE) && storage != Storage::Uniform {
            self.error(span, format!("a `{ty}` must be a uniform or a parameter"));
        }
        let is_subroutine = ty.contains(Contents::SUBROUTINE);
        let is_declared_so = specifiers.subroutine.is_some_and(<[_]>::is_empty) && storage == Storage::Uniform;
        if is_subroutine != is_declared_so || (!is_subroutine && specifiers.subroutine.is_some()) {
            self.error(span, "a subroutine variable is declared as `subroutine uniform TYPE NAME`");
        }
        match storage {
            Storage::Local => self.allow_flags(flags, anywhere | Flags::CONST, span, "a local variable"),
            Storage::Global => {
                self.allow_flags(flags, anywhere | Flags::CONST, span, "a variable that is not an input or output")
            }
            Storage::Shared => {
                self.allow_flags(flags, anywhere | Flags::COHERENT | Flags::VOLATILE, span, "a shared variable")
            }
            Storage::Buffer => _ = self.error(span, "a `buffer` variable must be in a block"),
            Storage::Uniform => self.check_uniform(qualifiers, ty, span),
            Storage::In | Storage::Out => {
                self.check_stage_variable(specifiers, *qualifiers, ty, span);
                self.record_strides(specifiers.layout, specifiers.get(Key::XfbBuffer));
            }
        }
    }

    /// Checks the lengths that a declaration leaves out, and its size. Says whether the type can be used.
    pub(super) fn check_lengths(&mut self, ty: Type<'a>, qualifiers: Qualifiers<'a>, span: Span) -> bool {
        let is_resource = ty.block().is_some() || matches!(ty.innermost(), Type::Opaque(_));
        if let Type::Array(array) = ty
            && ty.is_unsized()
        {
            if array.element.is_unsized() {
                self.error(span, "only the first length of an array can be left out");
                return false;
            } else if is_resource
                && self.has(Feature::NonUniform)
                && !matches!(qualifiers.storage, Storage::In | Storage::Out)
            {
                array.length.set(Length::Runtime);
            } else if self.is_es() && !qualifiers.is_per_vertex(self.stage) {
                self.error(span, "in GLSL ES, an array needs a length or an initializer");
            }
        }
        is_resource || qualifiers.storage == Storage::Shared || self.check_value_size(ty, span)
    }
}
