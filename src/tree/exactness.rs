//! Finds the variables that must be computed exactly: those that are `precise` or `invariant`, and all that feed them.
//!
//! One sweep builds a graph of what each variable is computed from, taking no account of order, and a search follows
//! it backwards. Conditions count, so that an invariant result does not hang on a test that was optimized otherwise.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Body, Expr, ExprKind, Flags, Stmt, StmtKind, Unit, Variable};

/// Which variables, and which conditions, are exact.
#[derive(Debug, Default)]
pub struct Exactness {
    nodes: FixedBitSet,
    /// The nodes of things other than variables, by address. They are numbered after the variables.
    others: FxHashMap<usize, usize>,
}

impl Exactness {
    /// Analyzes a linked stage.
    pub fn of(unit: &Unit<'_>, variables: usize) -> Self {
        if !unit.has_exact {
            return Self::default();
        }
        let mut graph =
            Graph { unit, sources: vec![Vec::new(); variables], others: FxHashMap::default(), exact: Vec::new() };
        graph.body(unit.initializers);
        for signature in unit.signatures() {
            let Some(body) = signature.body.get() else { continue };
            let node = graph.body(body);
            graph.exact.extend(signature.flags.contains(Flags::PRECISE).then_some(node));
        }
        let Graph { sources, others, mut exact, .. } = graph;
        let mut nodes = FixedBitSet::with_capacity(sources.len());
        while let Some(node) = exact.pop() {
            if !nodes.put(node) {
                exact.extend(&sources[node]);
            }
        }
        Self { nodes, others }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn has_variable(&self, variable: &Variable<'_>) -> bool {
        self.nodes.contains(variable.id.index())
    }

    /// Whether what a function returns is exact.
    pub fn has_result(&self, body: &Body<'_>) -> bool {
        self.others.get(&address(body)).is_some_and(|&node| self.nodes.contains(node))
    }

    /// Whether the condition of an `if` or a `switch` is exact.
    pub fn has_condition(&self, condition: &Expr<'_>) -> bool {
        self.others.get(&address(condition)).is_some_and(|&node| self.nodes.contains(node))
    }

    /// Whether an assignment to `target` is exact.
    pub fn has_target(&self, target: &Expr<'_>) -> bool {
        !self.is_empty() && (target.root().is_some_and(|root| self.has_variable(root)) || is_exact_member(target))
    }
}

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

fn is_exact_member(target: &Expr<'_>) -> bool {
    target.path().any(|part| match part.kind {
        ExprKind::Field(&Expr { ty: super::Type::Struct(whole), .. }, field) => {
            whole.fields[field].qualifiers.flags.intersects(Flags::EXACT)
        }
        _ => false,
    })
}

struct Graph<'a, 'u> {
    unit: &'u Unit<'a>,
    /// For each node, the nodes that it is computed from.
    sources: Vec<Vec<usize>>,
    others: FxHashMap<usize, usize>,
    exact: Vec<usize>,
}

impl<'a> Graph<'a, '_> {
    fn node<T>(&mut self, item: &T) -> usize {
        *self.others.entry(address(item)).or_insert_with(|| {
            self.sources.push(Vec::new());
            self.sources.len() - 1
        })
    }

    fn variable(&mut self, variable: &Variable<'a>) -> usize {
        self.exact.extend(variable.flags().intersects(Flags::EXACT).then_some(variable.id.index()));
        variable.id.index()
    }

    fn target(&mut self, target: &'a Expr<'a>) -> usize {
        let node = match target.root() {
            Some(root) => self.variable(root),
            None => self.node(target),
        };
        self.exact.extend(is_exact_member(target).then_some(node));
        node
    }

    /// Adds a function, and gives the node of its result.
    fn body(&mut self, body: &'a Body<'a>) -> usize {
        let result = self.node(body);
        body.statements.iter().for_each(|statement| self.statement(statement, result, None));
        result
    }

    /// `control` is the node of the innermost condition around the statement.
    fn statement(&mut self, statement: &'a Stmt<'a>, result: usize, mut control: Option<usize>) {
        if let Some(expr) = statement.expr() {
            let user = match statement.kind {
                StmtKind::Declare(variable, _) => Some(self.variable(variable)),
                StmtKind::Return(_) => Some(result),
                StmtKind::If(..) | StmtKind::Switch(..) => Some(self.node(expr)),
                _ => None,
            };
            self.feed(user, control);
            self.expr(expr, user, control);
            if matches!(statement.kind, StmtKind::If(..) | StmtKind::Switch(..)) {
                control = user;
            }
        }
        statement.children().for_each(|child| self.statement(child, result, control));
    }

    fn feed(&mut self, user: Option<usize>, source: Option<usize>) {
        if let Some((user, source)) = user.zip(source) {
            self.sources[user].push(source);
        }
    }

    /// Adds an expression whose value goes into `user`.
    fn expr(&mut self, expr: &'a Expr<'a>, user: Option<usize>, control: Option<usize>) {
        match expr.kind {
            ExprKind::Variable(variable) => self.feed(user, Some(variable.id.index())),
            ExprKind::Assign(_, target, value) | ExprKind::Postfix(_, target, value) => {
                let node = Some(self.target(target));
                self.feed(user, node);
                self.feed(node, control);
                self.expr(target, node, control);
                self.expr(value, node, control);
            }
            ExprKind::Call(signature, arguments) | ExprKind::Dispatch(signature, arguments)
                if signature.intrinsic.is_none() =>
            {
                let unit = self.unit;
                for body in unit.callees(expr) {
                    let result = self.node(body);
                    self.feed(user, Some(result));
                    for ((formal, parameter), &argument) in
                        body.parameters.iter().zip(signature.parameters).rev().zip(arguments.iter().rev())
                    {
                        let (formal, actual) = (Some(self.variable(formal)), Some(self.node(argument)));
                        self.feed(formal, actual);
                        if parameter.is_written() {
                            let target = Some(self.target(argument));
                            self.feed(target, formal);
                        }
                    }
                }
                for &argument in arguments {
                    let actual = Some(self.node(argument));
                    self.expr(argument, actual, control);
                }
            }
            _ => {
                // A built-in's `out` arguments are computed from the others, as its result is.
                let mut shared = user;
                for target in expr.targets() {
                    let (call, target) = (Some(self.node(expr)), Some(self.target(target)));
                    self.feed(target, call);
                    self.feed(user, call);
                    shared = call;
                }
                expr.operands().for_each(|operand| self.expr(operand, shared, control));
            }
        }
    }
}
