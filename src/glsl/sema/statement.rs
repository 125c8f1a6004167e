//! Statements.

use bumpalo::collections::Vec as List;
use rustc_hash::FxHashMap;

use super::Analyzer;
use crate::Stage;
use crate::builtin::{Bits, Feature, Scalar};
use crate::glsl::ast::{self, Declaration, Name};
use crate::source::Span;
use crate::tree::{Case, Expr, Jump, Loop, LoopHint, Stmt, StmtKind, Type};

/// The labels of a `switch` so far. The default's key is `None`.
type Labels = FxHashMap<Option<Bits>, Span>;

impl<'a> Analyzer<'a, '_> {
    /// A list of statements, in the present scope.
    pub(super) fn statements(&mut self, statements: &[&ast::Stmt<'a>]) -> &'a [Stmt<'a>] {
        self.collect(|this| statements.iter().for_each(|statement| this.statement(statement)))
    }

    /// The statement that another governs, in the present scope whether or not it has braces.
    fn governed(&mut self, statement: &ast::Stmt<'a>) {
        match statement.kind {
            ast::StmtKind::Block(body) => body.iter().for_each(|statement| self.statement(statement)),
            _ => self.statement(statement),
        }
    }

    fn branch(&mut self, statement: &ast::Stmt<'a>) -> &'a [Stmt<'a>] {
        self.scoped(|this| this.collect(|this| this.governed(statement)))
    }

    fn statement(&mut self, statement: &ast::Stmt<'a>) {
        self.nested(statement.span, "statements", |this| this.hinted_statement(statement, LoopHint::None));
    }

    fn hinted_statement(&mut self, statement: &ast::Stmt<'a>, hint: LoopHint) {
        use ast::StmtKind as Syntax;
        let span = statement.span;
        let kind = match statement.kind {
            Syntax::Empty | Syntax::Function(..) => return,
            Syntax::Declaration(declaration) => return self.declaration(declaration, span),
            Syntax::Expr(ty) if self.is_type(ty) => {
                self.resolve_type(ty);
                return;
            }
            Syntax::Expr(expr) => StmtKind::Expr(self.value(expr)),
            Syntax::Block(body) => StmtKind::Block(self.scoped(|this| this.statements(body))),
            Syntax::If(condition, yes, no) => {
                let condition = self.condition(condition);
                self.frame.branches += 1;
                let (yes, no) = (self.branch(yes), no.map_or(&[][..], |no| self.branch(no)));
                self.frame.branches -= 1;
                StmtKind::If(condition, yes, no)
            }
            Syntax::Switch(selector, body) => {
                let selector = self.value(selector);
                StmtKind::Block(self.scoped(|this| this.collect(|this| this.switch(selector, body, span))))
            }
            Syntax::Label(_) => {
                self.error(span, "a label must stand directly inside a `switch`");
                return;
            }
            Syntax::For { start, condition, step, body } => StmtKind::Block(self.scoped(|this| {
                this.collect(|this| {
                    start.inspect(|start| this.statement(start));
                    this.for_loop(condition, step, body, hint, span);
                })
            })),
            Syntax::Do(body, condition) => {
                self.frame.loops += 1;
                let (body, condition) = (self.branch(body), self.condition(condition));
                let continuing = self.collect(|this| this.break_unless(condition));
                self.frame.loops -= 1;
                StmtKind::Loop(self.arena.alloc(Loop::new(body, continuing, hint)))
            }
            Syntax::Attributed(names, inner) => {
                let hint = names.iter().fold(hint, |hint, &name| self.attribute(name).unwrap_or(hint));
                self.nested(span, "statements", |this| this.hinted_statement(inner, hint));
                return;
            }
            Syntax::Jump(jump) => self.jump(jump, span),
            Syntax::Return(value) => self.return_statement(value, span),
        };
        match kind {
            StmtKind::Block(&[only @ Stmt { kind: StmtKind::Loop(_) | StmtKind::Switch(..), .. }]) => {
                self.statements.push(only)
            }
            _ => self.emit(span, kind),
        }
    }

    fn attribute(&mut self, name: Name) -> Option<LoopHint> {
        self.expect(Feature::Attributes, name.span, "an attribute");
        match self.text(name.symbol) {
            "unroll" => return Some(LoopHint::Unroll),
            "dont_unroll" | "loop" => return Some(LoopHint::DontUnroll),
            "flatten"
            | "dont_flatten"
            | "branch"
            | "dependency_infinite"
            | "dependency_length"
            | "min_iterations"
            | "max_iterations"
            | "iteration_multiple"
            | "peel_count"
            | "partial_count" => {}
            other => _ = self.context.diagnostics.warning(name.span, format!("the attribute `{other}` is not known")),
        }
        None
    }

    fn for_loop(
        &mut self,
        condition: Option<&ast::Stmt<'a>>,
        step: Option<&ast::Expr<'a>>,
        body: &ast::Stmt<'a>,
        hint: LoopHint,
        span: Span,
    ) {
        self.frame.loops += 1;
        let mut continuing = &[][..];
        let body = self.collect(|this| {
            if let Some(condition) = condition {
                let condition = this.loop_condition(condition);
                this.break_unless(condition);
            }
            // The step comes first in the text, so it does not see what the body declares.
            if let Some(step) = step.map(|step| this.value(step)) {
                continuing = this.collect(|this| this.emit(step.span, StmtKind::Expr(step)));
            }
            this.governed(body);
        });
        self.frame.loops -= 1;
        self.emit(span, StmtKind::Loop(self.arena.alloc(Loop::new(body, continuing, hint))));
    }

    fn loop_condition(&mut self, condition: &ast::Stmt<'a>) -> &'a Expr<'a> {
        let span = condition.span;
        match condition.kind {
            ast::StmtKind::Expr(condition) => self.condition(condition),
            ast::StmtKind::Declaration(Declaration::Variables(
                line @ ast::Variables { declarators: [ast::Declarator { initializer: Some(_), .. }], .. },
            )) => {
                let value = self.declare_variables(line, span).map_or(self.invalid(span), |it| self.variable(it, span));
                self.read(value);
                self.check_condition(value)
            }
            _ => self.fail(span, "a condition can declare one variable, with an initializer"),
        }
    }

    fn break_unless(&mut self, condition: &'a Expr<'a>) {
        if condition.constant().is_none_or(|bits| bits[0].low == 0) {
            let exit = self.collect(|this| this.emit(condition.span, StmtKind::Jump(Jump::Break)));
            self.emit(condition.span, StmtKind::If(condition, &[], exit));
        }
    }

    fn jump(&mut self, jump: Jump, span: Span) -> StmtKind<'a> {
        let misplaced = match jump {
            Jump::Break => (self.frame.loops + self.frame.switches == 0).then_some("a loop or a `switch`"),
            Jump::Continue => (self.frame.loops == 0).then_some("a loop"),
            Jump::Discard | Jump::Demote => (self.stage != Stage::Fragment).then_some("a fragment shader"),
        };
        if let Some(place) = misplaced {
            self.error(span, format!("`{jump}` must be in {place}"));
        }
        StmtKind::Jump(jump)
    }

    fn return_statement(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> StmtKind<'a> {
        let result = self.frame.signature.map_or(Type::Error, |signature| signature.result);
        let value = value.map(|value| self.value(value));
        self.frame.has_return = true;
        StmtKind::Return(match (value, result) {
            (None, Type::Void | Type::Error) => None,
            (None, _) => Some(self.fail(span, format!("expected a `{result}` to return"))),
            (Some(value), Type::Void) if value.ty == Type::Void => {
                self.pedantic(span, "a `void` function returns no value, not even a `void` one");
                self.emit(span, StmtKind::Expr(value));
                None
            }
            (Some(value), _) => {
                let converted = self.coerce(value, result);
                if converted.ty != value.ty && !converted.ty.is_error() && !self.is_es() {
                    self.expect(Feature::Pack420, value.span, "converting the value of a `return`");
                }
                Some(converted)
            }
        })
    }

    /// Emits a `switch`, after the declarations of the variables that more than one of its cases can see.
    fn switch(&mut self, mut selector: &'a Expr<'a>, body: &[&ast::Stmt<'a>], span: Span) {
        if !selector.ty.is_error() && !selector.ty.as_scalar().is_some_and(Scalar::is_integer) {
            selector = self.fail(selector.span, format!("a `switch` needs an integer, not `{}`", selector.ty));
        }
        let is_label = |statement: &&&ast::Stmt<'a>| matches!(statement.kind, ast::StmtKind::Label(_));
        if let Some(first) = body.first().filter(|first| !is_label(first)) {
            self.error(first.span, "a `switch` must begin with a label");
        } else if let Some(last) = body.last().filter(is_label) {
            self.pedantic(last.span, "the last label of a `switch` needs a statement");
        }
        self.frame.switches += 1;
        let (mut cases, mut seen, mut rest) = (List::new_in(self.arena), Labels::default(), body);
        while !rest.is_empty() {
            let (labels, after) = rest.split_at(rest.iter().take_while(is_label).count());
            let (statements, after) = after.split_at(after.iter().take_while(|it| !is_label(it)).count());
            let mut case = self.labels(labels, selector, &mut seen);
            case.body = self.statements(statements);
            if !after.is_empty() {
                case.body = self.hoist_declarations(case.body);
            }
            cases.push(case);
            rest = after;
        }
        self.frame.switches -= 1;
        self.emit(span, StmtKind::Switch(selector, cases.into_bump_slice()));
    }

    /// A case with these labels and no statements yet.
    fn labels(&mut self, labels: &[&ast::Stmt<'a>], selector: &Expr<'a>, seen: &mut Labels) -> Case<'a> {
        let (mut values, mut is_default) = (List::new_in(self.arena), false);
        for label in labels {
            let key = match label.kind {
                ast::StmtKind::Label(Some(value)) => match self.case_value(value, selector.ty) {
                    Some(bits) => Some(bits),
                    None => continue,
                },
                _ => None,
            };
            values.extend(key);
            is_default |= key.is_none();
            if let Some(old) = seen.insert(key, label.span) {
                self.error(label.span, "the `switch` already has this label").note(old, "it is here");
            }
        }
        Case { values: values.into_bump_slice(), is_default, body: &[] }
    }

    fn case_value(&mut self, value: &ast::Expr<'a>, selector: Type<'a>) -> Option<Bits> {
        let (value, scalar) = (self.value(value), selector.as_scalar()?);
        let Some(own) = value.ty.as_scalar().filter(|_| value.integer().is_some()) else {
            if !value.ty.is_error() {
                self.error(value.span, "a `case` needs a constant integer");
            }
            return None;
        };
        if self.common_scalar(own, scalar).is_none() {
            self.error(value.span, format!("expected `{selector}`, found `{}`", value.ty));
        }
        let converted = self.convert(value, scalar);
        // A label too wide for the selector can never be chosen.
        (self.convert(converted, own).constant() == value.constant()).then_some(converted.constant()?[0])
    }

    /// Emits the declarations among `statements` here, and gives the statements with assignments in their place.
    fn hoist_declarations(&mut self, statements: &'a [Stmt<'a>]) -> &'a [Stmt<'a>] {
        for statement in statements {
            if let StmtKind::Declare(variable, _) = statement.kind {
                self.emit(statement.span, StmtKind::Declare(variable, None));
            }
        }
        self.collect(|this| {
            for statement in statements {
                match statement.kind {
                    StmtKind::Declare(variable, value) => {
                        _ = value.inspect(|value| this.emit_assignment(variable, value))
                    }
                    _ => this.statements.push(*statement),
                }
            }
        })
    }
}
