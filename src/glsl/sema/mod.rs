//! Semantic analysis: one pass over the syntax tree, which checks it and builds the typed tree.
//!
//! What is wrong gets [`Type::Error`], which every check lets through, so one fault gives one message. Built-in
//! functions and variables are looked up when a name is first met, so a unit pays only for those that it uses.

mod access;
mod block;
mod builtin;
mod call;
mod constructor;
mod conversion;
mod expression;
mod function;
mod interface;
mod intrinsic;
mod layout;
mod lint;
mod operator;
mod precision;
mod qualifier;
mod scope;
mod settings;
mod specialization;
mod statement;
mod types;
mod variable;

use std::fmt::Display;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::ast;
use super::extension::requirement;
use super::names::{Names, Symbol};
use super::preprocess::Preprocessed;
use crate::Stage;
use crate::builtin::{Feature, Features};
use crate::source::{Pending, Span, Version};
use crate::tree::{Body, Context, Expr, ExprKind, Signature, Stmt, StmtKind, Storage, Type, Unit};

/// The state of the analysis of one unit.
struct Analyzer<'a, 'c> {
    context: &'c mut Context<'a>,
    arena: &'a Bump,
    names: &'c Names<'a>,
    stage: Stage,
    version: Version,
    features: Features,
    /// The result so far.
    unit: Unit<'a>,
    scopes: scope::Scopes<'a>,
    /// By symbol.
    callees: Vec<call::Callee<'a>>,
    subroutine_types: FxHashMap<&'a str, &'a Signature<'a>>,
    /// Where each interface declares each name of a block.
    block_names: FxHashMap<(Storage, Symbol), Span>,
    /// Where each `constant_id` is declared.
    constant_ids: FxHashMap<u32, Span>,
    member_tables: access::MemberTables<'a>,
    builtins: builtin::Builtins<'a>,
    defaults: settings::Defaults,
    precisions: precision::Precisions<'a>,
    /// The function that is being analysed, or the initializers of globals.
    frame: function::Frame<'a>,
    /// The statements of all open lists, the innermost last.
    statements: Vec<Stmt<'a>>,
    depth: usize,
    /// How many scalars of constant aggregates have been copied or compared.
    folded_scalars: usize,
    /// Tells whether an initializer has called a built-in function.
    last_builtin_call: Option<Span>,
}

/// The typed tree of `declarations`. It is whole only if no error was reported.
pub fn analyze<'a>(
    context: &mut Context<'a>,
    source: &Preprocessed<'a>,
    declarations: &[&ast::Stmt<'a>],
    stage: Stage,
    features: Features,
) -> Unit<'a> {
    let (arena, names, dialect) = (context.arena, &source.names, &source.dialect);
    let version = dialect.version;
    let unit = Unit {
        stage,
        version,
        env: dialect.env,
        span: source.start,
        globals: Vec::new(),
        constants: Vec::new(),
        functions: Vec::new(),
        initializers: arena.alloc(Body::new(&[], &[], &[], 0)),
        settings: Vec::new(),
        feedback_strides: Default::default(),
        has_exact: false,
        per_vertex: Vec::new(),
    };
    let mut analyzer = Analyzer {
        context,
        arena,
        names,
        stage,
        version,
        features,
        unit,
        scopes: scope::Scopes::new(names.count()),
        callees: vec![call::Callee::default(); names.count()],
        subroutine_types: Default::default(),
        block_names: Default::default(),
        constant_ids: Default::default(),
        member_tables: Default::default(),
        builtins: Default::default(),
        defaults: Default::default(),
        precisions: Default::default(),
        frame: Default::default(),
        statements: Vec::with_capacity(64),
        depth: 0,
        folded_scalars: 0,
        last_builtin_call: None,
    };
    analyzer.check_stage();
    let statements = analyzer.collect(|this| declarations.iter().for_each(|declaration| this.external(declaration)));
    analyzer.unit.initializers = analyzer.finish_body(&[], statements);
    analyzer.finish_settings();
    analyzer.check_block_arrays();
    analyzer.apply_invariant_all(dialect.all_invariant);
    analyzer.unit
}

impl<'a> Analyzer<'a, '_> {
    fn check_stage(&mut self) {
        let stage = self.stage_name();
        self.require(Feature::of_stage(self.stage), self.unit.span, format_args!("a {stage} shader"));
    }

    fn external(&mut self, statement: &ast::Stmt<'a>) {
        match statement.kind {
            _ if self.context.diagnostics.is_full() => {}
            ast::StmtKind::Function(prototype, body) => self.define_function(prototype, body),
            ast::StmtKind::Declaration(declaration) => self.declaration(declaration, statement.span),
            ast::StmtKind::Expr(ty) if self.is_type(ty) => _ = self.resolve_type(ty),
            ast::StmtKind::Empty => {}
            _ => _ = self.error(statement.span, "only declarations can stand outside a function"),
        }
    }

    fn declaration(&mut self, declaration: ast::Declaration<'a>, span: Span) {
        match declaration {
            ast::Declaration::Variables(variables) => _ = self.declare_variables(variables, span),
            ast::Declaration::Block(block) => self.declare_block(block),
            ast::Declaration::Prototype(prototype) => self.declare_function(prototype),
            ast::Declaration::Qualify(qualifiers, []) => self.declare_defaults(qualifiers, span),
            ast::Declaration::Qualify(qualifiers, names) => self.requalify(qualifiers, names),
            ast::Declaration::Precision(word, ty) => self.declare_precision(word, ty, span),
        }
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.names.text(symbol)
    }

    fn stage_name(&self) -> &'static str {
        match self.stage {
            Stage::Vertex => "vertex",
            Stage::TessControl => "tessellation control",
            Stage::TessEval => "tessellation evaluation",
            Stage::Geometry => "geometry",
            Stage::Fragment => "fragment",
            Stage::Compute => "compute",
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    fn is_es(&self) -> bool {
        self.version.is_es()
    }

    /// Whether the version is at least `desktop`, or for GLSL ES at least `es`.
    fn is_at_least(&self, desktop: u16, es: u16) -> bool {
        self.version.number >= if self.is_es() { es } else { desktop }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Pending {
        self.context.diagnostics.error(span, message)
    }

    /// Reports what the specification forbids, but has a plain meaning that some compilers give it.
    fn pedantic(&mut self, span: Span, message: impl Into<String>) -> &mut Pending {
        self.context.diagnostics.pedantic(span, message)
    }

    /// Reports an error unless the shader has `feature`, which `what` needs.
    #[inline]
    fn require(&mut self, feature: Feature, span: Span, what: impl Display) {
        if !self.has(feature) {
            self.error(span, format!("{what} {}", requirement(feature, self.version)));
        }
    }

    /// As [`Self::require`], but only [pedantic](Self::pedantic).
    #[inline]
    fn expect(&mut self, feature: Feature, span: Span, what: impl Display) {
        if !self.has(feature) {
            self.pedantic(span, format!("{what} {}", requirement(feature, self.version)));
        }
    }

    #[inline(always)]
    fn make(&self, span: Span, ty: Type<'a>, kind: ExprKind<'a>) -> &'a Expr<'a> {
        Expr::new(self.arena, span, ty, kind)
    }

    /// Stands for an expression whose fault has been reported.
    #[cold]
    fn invalid(&self, span: Span) -> &'a Expr<'a> {
        self.make(span, Type::Error, ExprKind::Error)
    }

    /// Reports an error in an expression.
    #[cold]
    fn fail(&mut self, span: Span, message: impl Into<String>) -> &'a Expr<'a> {
        self.error(span, message);
        self.invalid(span)
    }

    /// Runs `work` one level deeper, unless that is past the limit or there are errors enough.
    #[inline]
    fn nested<T>(&mut self, span: Span, what: &str, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if !self.context.allows_depth(self.depth + 1, span, what) || self.context.diagnostics.is_full() {
            return None;
        }
        self.depth += 1;
        self.frame.depth = self.frame.depth.max(self.depth);
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    /// Adds a statement to the innermost open list.
    fn emit(&mut self, span: Span, kind: StmtKind<'a>) {
        self.statements.push(Stmt { kind, span });
    }

    /// The statements that `work` emits.
    fn collect(&mut self, work: impl FnOnce(&mut Self)) -> &'a [Stmt<'a>] {
        let start = self.statements.len();
        work(self);
        let list = self.arena.alloc_slice_copy(&self.statements[start..]);
        self.statements.truncate(start);
        list
    }
}
