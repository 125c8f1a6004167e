//! The typed tree IR, and the analyses on it.
//!
//! Trees live in one arena for the whole compilation, and are never changed: the few facts that come to light late,
//! such as the length of an implicitly sized array, are in cells. Every conversion is explicit, and every constant
//! expression is already folded.

mod clone;
mod declaration;
pub mod discontinuity;
mod effects;
pub mod exactness;
mod fold;
mod ir;
pub mod loops;
mod print;
mod qualifier;
mod types;
pub mod unroll;
mod validate;

use std::cell::Cell;

use bumpalo::Bump;

use crate::source::{Diagnostics, FrontOptions, SourceMap, Span, limits};
pub use clone::Cloner;
pub use declaration::{Body, Function, Parameter, Signature, Unit, Usage, Variable, VariableId};
pub use effects::Effects;
pub use ir::{Case, Expr, ExprKind, Jump, Loop, LoopHint, Node, Stmt, StmtKind, Swizzle};
pub use print::print;
pub use qualifier::{Flags, ImageFormat, Key, Layout, Packing, Primitive, Qualifiers, Storage};
pub use types::{Contents, Field, Length, ReferenceType, StructType, Type};
pub use validate::validate;

/// What every phase of the front end shares.
pub struct Context<'a> {
    pub arena: &'a Bump,
    pub options: &'a FrontOptions,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    /// Set once something nests past [`limits::NESTING`].
    pub is_too_deep: bool,
    variables: Cell<u32>,
}

impl<'a> Context<'a> {
    pub fn new(arena: &'a Bump, options: &'a FrontOptions) -> Self {
        let (sources, diagnostics) = (SourceMap::default(), Diagnostics::new(options));
        Self { arena, options, sources, diagnostics, is_too_deep: false, variables: Cell::new(0) }
    }

    /// Whether recursion may go to `depth`. If not, it reports that `what` nest too deeply.
    #[inline]
    pub fn allows_depth(&mut self, depth: usize, span: Span, what: &str) -> bool {
        if depth > limits::NESTING && !std::mem::replace(&mut self.is_too_deep, true) {
            self.diagnostics.error(span, format!("{what} nest deeper than the limit of {}", limits::NESTING));
        }
        depth <= limits::NESTING
    }

    /// A variable that nothing has used yet.
    pub fn variable(
        &self,
        name: &'a str,
        span: Span,
        ty: Type<'a>,
        qualifiers: Qualifiers<'a>,
    ) -> &'a mut Variable<'a> {
        let id = VariableId(self.variables.replace(self.variables.get() + 1));
        self.arena.alloc(Variable::new(id, name, span, ty, qualifiers))
    }

    /// The length of a table with an entry for each [`VariableId`].
    pub fn variable_count(&self) -> usize {
        self.variables.get() as usize
    }
}
