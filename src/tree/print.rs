//! The tree as text, with the results of its analyses.

use std::fmt::{self, Display, Write};

use rustc_hash::FxHashMap;

use super::discontinuity::Discontinuities;
use super::exactness::Exactness;
use super::unroll::{Site, Unrolling};
use super::{
    Context, Effects, Expr, ExprKind, Key, Loop, Qualifiers, Stmt, StmtKind, Storage, Type, Unit, Variable, VariableId,
};
use crate::builtin::{Bits, Scalar};
use crate::source::Span;

/// The most trips that a printed count follows a loop for.
const COUNTED_TRIPS: u32 = 1 << 16;

/// A linked stage, in a notation close to GLSL.
pub fn print<'a>(context: &Context<'a>, unit: &Unit<'a>) -> String {
    let discontinuities = Discontinuities::of(context.arena, unit, context.variable_count());
    let exactness = Exactness::of(unit, context.variable_count());
    let mut printer = Printer {
        context,
        unit,
        discontinuities,
        exactness,
        known: FxHashMap::default(),
        text: String::new(),
        indent: 0,
    };
    printer.stage();
    printer.text
}

struct Printer<'a, 'p> {
    context: &'p Context<'a>,
    unit: &'p Unit<'a>,
    discontinuities: Discontinuities,
    exactness: Exactness,
    /// The variables that plainly hold constants here.
    known: FxHashMap<VariableId, &'a [Bits]>,
    text: String,
    indent: usize,
}

impl<'a> Printer<'a, '_> {
    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{:1$}{line}", "", 4 * self.indent.min(32));
    }

    fn place(&self, span: Span) -> String {
        format!("line {}", self.context.sources.line(span).map_or(0, |(_, line)| line))
    }

    fn stage(&mut self) {
        let unit = self.unit;
        self.line(format_args!("stage {}, {}", unit.stage, unit.version));
        unit.settings
            .iter()
            .for_each(|&(key, value, _)| self.line(format_args!("layout({})", layout_item(key, value))));
        for global in &unit.globals {
            let value = global.value.get().map(|value| format!(" = {value}")).unwrap_or_default();
            self.line(format_args!("{}{value}", self.declaration(global)));
        }
        self.statements(unit.initializers.statements);
        for signature in unit.signatures() {
            let Some(body) = signature.body.get() else { continue };
            let names: Vec<_> = body.parameters.iter().map(|parameter| parameter.name).collect();
            self.text.push('\n');
            self.line(format_args!("{signature} as ({}) {{", names.join(", ")));
            self.effects(body.effects(self.context.arena, unit));
            self.block(body.statements, "}");
        }
        for hazard in self.discontinuities.hazards.clone() {
            let (gradient, cause) = (self.place(hazard.gradient), self.place(hazard.cause));
            self.line(format_args!("// the gradient on {gradient} is in flow that {cause} makes vary"));
        }
    }

    fn declaration(&self, variable: &Variable<'a>) -> String {
        let exact = if self.exactness.has_variable(variable) { "[exact] " } else { "" };
        format!("{exact}{}{} {}", variable.qualifiers.get(), variable.ty, variable.name).trim_end().into()
    }

    fn effects(&mut self, effects: &Effects<'a>) {
        let facts = [
            (effects.has_call, "calls"),
            (effects.has_loop, "loops"),
            (effects.gradient.is_some(), "gradients"),
            (effects.discards, "discard"),
        ];
        self.list("contains", facts.iter().filter(|fact| fact.0).map(|fact| fact.1));
    }

    fn list(&mut self, title: &str, items: impl Iterator<Item = impl Display>) {
        let items: Vec<_> = items.map(|item| item.to_string()).collect();
        if !items.is_empty() {
            self.line(format_args!("    // {title}: {}", items.join(", ")));
        }
    }

    fn block(&mut self, statements: &'a [Stmt<'a>], end: &str) {
        self.indent += 1;
        self.known.clear();
        self.statements(statements);
        self.indent -= 1;
        self.known.clear();
        self.line(end);
    }

    fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        match statement.kind {
            StmtKind::Declare(variable, None) => self.line(self.declaration(variable)),
            StmtKind::Declare(variable, Some(value)) => {
                self.line(format_args!("{} = {value}", self.declaration(variable)))
            }
            StmtKind::Expr(expr) => self.line(expr),
            StmtKind::Block(body) => {
                self.line("{");
                self.indent += 1;
                self.statements(body);
                self.indent -= 1;
                self.line("}");
            }
            StmtKind::If(condition, yes, no) => {
                self.line(format_args!("if {condition} {{"));
                self.block(yes, if no.is_empty() { "}" } else { "} else {" });
                if !no.is_empty() {
                    self.block(no, "}");
                }
            }
            StmtKind::Loop(inner) => self.the_loop(inner),
            StmtKind::Switch(selector, cases) => {
                self.line(format_args!("switch {selector}"));
                for case in cases {
                    let values = case.values.iter().map(|&bits| scalar(selector.ty.leaf_shape().scalar, bits));
                    let labels: Vec<_> = values.chain(case.is_default.then(|| "default".into())).collect();
                    self.line(format_args!("case {} {{", labels.join(", ")));
                    self.block(case.body, "}");
                }
            }
            StmtKind::Jump(jump) => self.line(jump),
            StmtKind::Return(None) => self.line("return"),
            StmtKind::Return(Some(value)) => self.line(format_args!("return {value}")),
        }
        self.track_constants(statement);
    }

    fn track_constants(&mut self, statement: &'a Stmt<'a>) {
        let Some(expr) = statement.expr() else { return };
        if expr.any(&|part| self.unit.callees(part).next().is_some()) {
            self.known.clear();
        }
        expr.walk(&mut |part| part.targets().filter_map(Expr::root).for_each(|root| _ = self.known.remove(&root.id)));
        self.known.extend(statement.constant_assignment().map(|(variable, bits)| (variable.id, bits)));
    }

    fn the_loop(&mut self, the_loop: &'a Loop<'a>) {
        let facts = the_loop.facts(self.context.arena, self.unit);
        let entry = &|variable: &Variable<'a>, component: usize| self.known.get(&variable.id)?.get(component).copied();
        let count = facts.trip_count(COUNTED_TRIPS, entry);
        let is_discontinuous = &|| self.discontinuities.cause(the_loop).is_some();
        let unrolling = match the_loop
            .unrolling(facts, &Site { options: self.context.options, entry, copies: 1, is_discontinuous })
        {
            Unrolling::None => None,
            Unrolling::Partial(copies) => Some(format!("{copies} times")),
            Unrolling::Full(_) => Some("fully".into()),
            Unrolling::Flat(_) => Some("fully, and flattened".into()),
        };
        let is_induction =
            |variable: &Variable<'_>| facts.inductions.iter().any(|induction| induction.variable.id == variable.id);
        let (mut constants, mut locals) = (Vec::new(), Vec::new());
        for statement in the_loop.body.iter().chain(the_loop.continuing) {
            statement.walk(&mut |node| match node {
                super::Node::Stmt(Stmt { kind: StmtKind::Declare(variable, _), .. }) => locals.push(variable.id),
                super::Node::Expr(Expr { kind: ExprKind::Variable(it), .. })
                    if !facts.effects.assigns(it) && !locals.contains(&it.id) =>
                {
                    constants.extend(Some(it.link_name()).filter(|name| !constants.contains(name)));
                }
                _ => {}
            });
        }
        self.line("loop {");
        self.list("constants", constants.iter());
        self.list("induction variables", facts.inductions.iter().map(|induction| induction.step));
        self.list(
            "other variables",
            facts.effects.assigned.iter().filter(|it| !is_induction(it)).map(|it| it.link_name()),
        );
        let terminators = facts.terminators.iter().enumerate().map(|(index, terminator)| {
            let limits = if count.is_some_and(|count| count.limiter == index) { " (limiting)" } else { "" };
            format!("{}{}{limits}", if terminator.exits_when { "" } else { "!" }, Nested(terminator.condition))
        });
        self.list("terminators", terminators);
        self.list("most iterations", [count.map_or("unknown".into(), |count| count.trips.to_string())].iter());
        self.list("jumps", [facts.jumps].iter());
        self.effects(&facts.effects);
        let cause = self.discontinuities.cause(the_loop).map(|cause| self.place(cause));
        self.list("discontinuous because of", cause.iter());
        self.list("unrolled", unrolling.iter());
        self.block(the_loop.body, if the_loop.continuing.is_empty() { "}" } else { "} continuing {" });
        if !the_loop.continuing.is_empty() {
            self.block(the_loop.continuing, "}");
        }
    }
}

fn layout_item(key: Key, value: u32) -> String {
    let layout = super::Layout(&[(key, value)]);
    match (layout.packing(), layout.format(), key) {
        (Some(packing), ..) => packing.to_string(),
        (_, Some(format), _) => format.name().into(),
        (.., Key::Primitive | Key::OutputPrimitive) => super::Primitive::from_value(value).to_string(),
        _ => format!("{key} = {value}"),
    }
}

impl Display for Qualifiers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.layout.0.is_empty() {
            let items: Vec<_> = self.layout.0.iter().map(|&(key, value)| layout_item(key, value)).collect();
            write!(f, "layout({}) ", items.join(", "))?;
        }
        if !self.flags.is_empty() {
            write!(f, "{} ", self.flags.spelling())?;
        }
        if matches!(self.storage, Storage::Local | Storage::Global) { Ok(()) } else { write!(f, "{} ", self.storage) }
    }
}

fn scalar(scalar: Scalar, bits: Bits) -> String {
    match scalar {
        Scalar::Bool => (bits.low != 0).to_string(),
        Scalar::F16 | Scalar::F32 => format!("{:?}", f32::from_bits(bits.low)),
        Scalar::F64 => format!("{:?}lf", f64::from_bits(bits.get(scalar))),
        _ if scalar.is_signed() => bits.integer(scalar).to_string(),
        _ => format!("{}u", bits.get(scalar)),
    }
}

/// An operand, in parentheses if it has an operator of its own.
struct Nested<'e, 'a>(&'e Expr<'a>);

impl Display for Nested<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ExprKind::*;
        match self.0.kind {
            Unary(..) | Binary(..) | Select(..) | Comma(..) | Assign(..) => write!(f, "({})", self.0),
            _ => self.0.fmt(f),
        }
    }
}

impl Display for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ExprKind::*;
        let operands = || self.operands().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        match self.kind {
            Error => f.write_str("?"),
            Constant(bits) => {
                let mut scalars = Vec::new();
                self.ty.scalars(&mut scalars);
                let values: Vec<_> = scalars.into_iter().zip(bits).map(|(ty, &bits)| scalar(ty, bits)).collect();
                if self.ty.as_scalar().is_some() {
                    f.write_str(&values[0])
                } else {
                    write!(f, "{}({})", self.ty, values.join(", "))
                }
            }
            Variable(variable) => {
                f.write_str(if variable.name.is_empty() { variable.link_name() } else { variable.name })
            }
            Index(whole, index) => write!(f, "{}[{index}]", Nested(whole)),
            Field(whole @ &Expr { ty: Type::Struct(structure), .. }, field) => {
                write!(f, "{}.{}", Nested(whole), structure.fields[field].name)
            }
            Field(whole, field) => write!(f, "{}.{field}", Nested(whole)),
            Swizzle(whole, swizzle) => {
                let letters: String =
                    swizzle.lanes().iter().map(|&lane| char::from(b"xyzw"[usize::from(lane)])).collect();
                write!(f, "{}.{letters}", Nested(whole))
            }
            Dereference(reference) => write!(f, "(*{})", Nested(reference)),
            Length(array) => write!(f, "{}.length()", Nested(array)),
            Stride(ty) => write!(f, "sizeof({ty})"),
            Unary(op, operand) => write!(f, "{}{}", op.spelling(), Nested(operand)),
            Binary(op, a, b) => write!(f, "{} {} {}", Nested(a), op.spelling(), Nested(b)),
            Select(condition, yes, no) => write!(f, "{} ? {} : {}", Nested(condition), Nested(yes), Nested(no)),
            Comma(..) => f.write_str(&operands()),
            Convert(_) | Construct(_) => write!(f, "{}({})", self.ty, operands()),
            Assign(op, target, value) => write!(f, "{target} {}= {value}", op.map_or("", |op| op.spelling())),
            Postfix(op, target, _) => write!(f, "{target}{0}{0}", op.spelling()),
            Call(signature, _) | Dispatch(signature, _) => write!(f, "{}({})", signature.function.name, operands()),
            NonUniform(operand) => write!(f, "nonuniformEXT({operand})"),
        }
    }
}
