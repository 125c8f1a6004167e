//! What names mean. Each symbol has one slot with its innermost meaning, so a look-up is one load.

use super::Analyzer;
use crate::glsl::ast::Name;
use crate::glsl::names::Symbol;
use crate::source::Span;
use crate::tree::{Expr, Type, Variable};

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Entity<'a> {
    Variable(&'a Variable<'a>),
    /// A member of a block that has no instance name.
    Member(&'a Variable<'a>, usize),
    /// A built-in constant or a literal, kept from its first use.
    Constant(&'a Expr<'a>),
    Type(Type<'a>),
    Function,
    /// The name of an interface block, which nothing can refer to.
    Block,
}

#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub entity: Entity<'a>,
    pub span: Span,
    /// How many scopes are open around it; none for a global.
    level: u32,
}

pub(super) struct Scopes<'a> {
    /// By symbol.
    bindings: Vec<Option<Binding<'a>>>,
    /// What each local declaration has hidden, in order.
    hidden: Vec<(Symbol, Option<Binding<'a>>)>,
    level: u32,
}

impl<'a> Scopes<'a> {
    pub fn new(symbols: usize) -> Self {
        Self { bindings: vec![None; symbols], hidden: Vec::with_capacity(32), level: 0 }
    }

    pub fn is_global(&self) -> bool {
        self.level == 0
    }

    #[inline]
    pub fn get(&self, symbol: Symbol) -> Option<Entity<'a>> {
        self.bindings[symbol.index()].map(|binding| binding.entity)
    }

    /// The declaration of `symbol` in the innermost scope.
    pub fn get_innermost(&self, symbol: Symbol) -> Option<Binding<'a>> {
        self.bindings[symbol.index()].filter(|binding| binding.level == self.level)
    }

    /// Gives a symbol that has no meaning one that lasts to the end of the unit.
    pub fn remember(&mut self, symbol: Symbol, entity: Entity<'a>) {
        self.bindings[symbol.index()] = Some(Binding { entity, span: Span::NONE, level: 0 });
    }

    /// Gives a name a meaning in the innermost scope, whatever it had.
    pub fn bind(&mut self, name: Name, entity: Entity<'a>) {
        let old = self.bindings[name.symbol.index()].replace(Binding { entity, span: name.span, level: self.level });
        if self.level > 0 {
            self.hidden.push((name.symbol, old));
        }
    }

    /// Every symbol that means something here.
    pub fn visible(&self) -> impl Iterator<Item = (Symbol, Entity<'a>)> {
        let bindings = self.bindings.iter().enumerate();
        bindings.filter_map(|(index, binding)| Some((Symbol::from_index(index), binding.as_ref()?.entity)))
    }
}

impl<'a> Analyzer<'a, '_> {
    /// Runs `work` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (hidden, precisions) = (self.scopes.hidden.len(), self.precisions.open_scope());
        self.scopes.level += 1;
        let result = work(self);
        self.scopes.level -= 1;
        for (symbol, old) in self.scopes.hidden.drain(hidden..).rev() {
            self.scopes.bindings[symbol.index()] = old;
        }
        self.precisions.close_scope(precisions);
        result
    }

    /// Declares a name in the innermost scope, where it must be new.
    pub(super) fn declare(&mut self, name: Name, entity: Entity<'a>) {
        self.check_name(name);
        if let Some(old) = self.scopes.get_innermost(name.symbol) {
            let message = || format!("`{}` is already declared in this scope", self.names.text(name.symbol));
            let diagnostics = &mut self.context.diagnostics;
            match (old.entity, entity) {
                (Entity::Function, Entity::Function) | (Entity::Block, Entity::Block) => return,
                // GLSL 1.10 keeps functions and variables apart.
                (Entity::Variable(_), Entity::Function) if self.version.number == 110 => return,
                (Entity::Function, Entity::Variable(_)) if self.version.number == 110 => {}
                (Entity::Variable(variable), _) if variable.ty.is_error() => {}
                (Entity::Block, _) => _ = diagnostics.pedantic(name.span, message()).note(old.span, "as a block, here"),
                (_, Entity::Block) => {
                    diagnostics.pedantic(name.span, message()).note(old.span, "it was declared here");
                    return;
                }
                _ => _ = diagnostics.error(name.span, message()).note(old.span, "it was declared here"),
            }
        }
        self.scopes.bind(name, entity);
    }

    /// Checks that a shader may give something this name.
    pub(super) fn check_name(&mut self, name: Name) {
        if self.text(name.symbol).starts_with("gl_") {
            self.error(name.span, "names that begin with `gl_` are reserved");
        }
    }
}
