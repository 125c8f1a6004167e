//! Lowers the trees of a linked program to SSA.
//!
//! One walk runs from `main`, as an interpreter would, with SSA values in place of numbers. Calls are inlined and
//! loops unrolled by walking their trees again, and the builder folds as it goes, so an arm that a constant rules out
//! is never visited. Variables live in [`cells`]; [`flow`] turns branches and jumps into structured control flow.

mod call;
mod cells;
mod expression;
mod flow;
mod gradients;
mod image;
mod inputs;
mod loops;
mod memory;
mod outputs;
mod place;
mod ports;
mod products;
mod properties;
mod statement;
mod subgroup;
mod texture;

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use self::properties::Neighbours;
use crate::artifact::Reflection;
use crate::builtin::{Component, Components, Emitter, Number, Op, Scalar};
use crate::link::{Interface, Program, Resources};
use crate::source::{Span, limits};
use crate::ssa::{Builder, Function, Memory, Module, Value};
use crate::tree::exactness::Exactness;
use crate::tree::{Context, Storage, Unit, VariableId};
use crate::{Options, Stage, TargetEnv};

/// The scalars of a value of any type.
type Values = Components<Value>;

const UNDEFINED: Component<Value> = Component::narrow(Value::UNDEFINED);

/// Lowers each stage. `None` means that errors were reported.
pub fn lower<'a>(context: &mut Context<'a>, program: Program<'a>, options: &Options) -> Option<(Module, Reflection)> {
    let Program { api, stages, interface, mut resources, mut reflection } = program;
    let mut functions = Vec::<Function>::with_capacity(stages.len());
    for (index, unit) in stages.iter().enumerate() {
        if let (Stage::TessEval, [vertex @ Function { stage: Stage::Vertex, .. }]) = (unit.stage, &functions[..]) {
            functions.push(properties::pass_through(vertex, unit, &mut resources, &mut reflection, options));
        }
        let neighbours = Neighbours {
            previous: stages[..index].last(),
            next: stages.get(index + 1),
            clip_distances: functions
                .last()
                .map_or_else(|| properties::clip_distances(unit, Storage::In), |it| it.properties.clip_distances),
        };
        let exactness = Exactness::of(unit, context.variable_count());
        let mut lessons = Lessons::default();
        let function = loop {
            let mut lowerer = Lowerer {
                builder: Builder::new(unit.stage, options.front.optimize),
                places: vec![None; context.variable_count()],
                context,
                options,
                api,
                unit,
                neighbours,
                emission: 0..0,
                interface: &interface,
                resources: &mut resources,
                reflection: &mut reflection,
                exactness: &exactness,
                lessons: &mut lessons,
                cells: cells::Cells::default(),
                flow: flow::Flow::default(),
                frame: call::Frame::default(),
                private_arrays: FxHashMap::default(),
                factored: FxHashMap::default(),
                interpolation_point: None,
                gradients: gradients::Gradients::default(),
                copies: 1,
                work: 0,
            };
            lowerer.stage();
            let function = lowerer.builder.finish();
            if context.diagnostics.has_errors() {
                return None;
            } else if !std::mem::take(&mut lessons.is_news) {
                break function;
            }
            lessons.restarts += 1;
        };
        functions.push(function);
    }
    Some((Module { functions, uniforms: resources.objects, uniform_owners: resources.owners }, reflection))
}

/// What only a walk finds out, but should have known from its start. A walk that learns something is done again.
#[derive(Default)]
struct Lessons {
    /// The variables with long arrays whose indices are not constant even after unrolling.
    in_memory: FxHashSet<VariableId>,
    /// Whether anything is written through a buffer reference, which may point into any block.
    writes_by_address: bool,
    is_news: bool,
    restarts: u32,
}

/// One walk over one stage.
struct Lowerer<'a, 'l> {
    context: &'l mut Context<'a>,
    options: &'l Options,
    api: TargetEnv,
    unit: &'l Unit<'a>,
    neighbours: Neighbours<'a, 'l>,
    interface: &'l Interface<'a>,
    resources: &'l mut Resources<'a>,
    reflection: &'l mut Reflection,
    exactness: &'l Exactness,
    lessons: &'l mut Lessons,
    builder: Builder,
    /// Where each variable is. Each run of a declaration or of a call gives its variables new places.
    places: Vec<Option<place::Place<'a>>>,
    cells: cells::Cells,
    /// A geometry shader's count of vertices, and their control bits.
    emission: std::ops::Range<cells::Cell>,
    flow: flow::Flow,
    frame: call::Frame<'a>,
    private_arrays: FxHashMap<VariableId, Memory>,
    /// The matrices that have no place, and stand for the factors of their values.
    factored: FxHashMap<VariableId, products::Factors>,
    /// Set while the argument of an `interpolateAt` function is read.
    interpolation_point: Option<inputs::Point>,
    gradients: gradients::Gradients,
    /// How many copies of this code the unrolling of the loops around it makes.
    copies: u32,
    /// How many statements and scalars have been handled.
    work: usize,
}

impl Lowerer<'_, '_> {
    fn stage(&mut self) {
        let unit = self.unit;
        self.builder.disabled = self.options.disabled;
        self.builder.has_doubles = self.options.target.hardware().float64;
        self.builder.graphics = self.options.target.hardware().graphics;
        self.describe_stage();
        if unit.stage == Stage::Geometry {
            self.emission = self.cells.add(&narrow(std::iter::repeat_n(Value::ZERO, self.builder.emission_words())));
        }
        for &global in &unit.globals {
            // A control shader's outputs are shared by the whole patch.
            let is_own_output = global.storage() == Storage::Out && unit.stage != Stage::TessControl;
            if (is_own_output || global.storage() == Storage::Global) && global.is_used() {
                self.declare(global, None);
            }
        }
        for body in [Some(unit.initializers), unit.main()].into_iter().flatten() {
            self.run(body, crate::tree::Type::Void);
        }
        self.finish_outputs();
        if !self.lessons.is_news {
            self.warn_of_gradients();
        }
        if self.is_exhausted() {
            let (limit, what) = if self.work > limits::LOWERED_STEPS {
                (limits::LOWERED_STEPS, "steps")
            } else {
                (limits::LOWERED_OPERATIONS, "operations")
            };
            self.error(unit.span, format!("inlining and unrolling make more than the limit of {limit} {what}"));
        }
    }

    /// Whether the stage has grown past the limit, so that the walk should only find its way out.
    fn is_exhausted(&self) -> bool {
        self.work > limits::LOWERED_STEPS || self.builder.function().len() > limits::LOWERED_OPERATIONS
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.context.diagnostics.error(span, message);
    }

    fn apply<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        self.builder.apply(op, &operands)
    }

    /// An operation whose second operand is a constant word.
    fn apply_to_bits(&mut self, op: Op, first: Value, bits: u32) -> Value {
        let second = self.builder.word(bits);
        self.apply(op, [first, second])
    }

    /// Computes with typed scalars and Rust's operators.
    fn compute<const N: usize>(
        &mut self,
        scalar: Scalar,
        operands: [Component<Value>; N],
        formula: impl for<'e, 'b> FnOnce([Number<'e, &'b mut Builder>; N]) -> Number<'e, &'b mut Builder>,
    ) -> Component<Value> {
        let emitter = RefCell::new(&mut self.builder);
        formula(operands.map(|operand| Number::new(&emitter, scalar, operand))).value
    }

    /// As [`Lowerer::compute`], on single words.
    fn compute_word<const N: usize>(
        &mut self,
        scalar: Scalar,
        operands: [Value; N],
        formula: impl for<'e, 'b> FnOnce([Number<'e, &'b mut Builder>; N]) -> Number<'e, &'b mut Builder>,
    ) -> Value {
        self.compute(scalar, operands.map(Component::narrow), formula).low
    }
}

/// The value whose scalars are these words.
fn narrow(words: impl IntoIterator<Item = Value>) -> Values {
    words.into_iter().map(Component::narrow).collect()
}

/// Applies `each` to the word of a scalar, or to both if they differ.
fn map_words(scalar: Component<Value>, mut each: impl FnMut(Value) -> Value) -> Component<Value> {
    let low = each(scalar.low);
    Component { low, high: if scalar.high == scalar.low { low } else { each(scalar.high) } }
}

/// Makes one scalar of several, by applying `combine` to their low words, and to their high words if those differ.
fn combine_words(
    scalars: impl Iterator<Item = Component<Value>> + Clone,
    mut combine: impl FnMut(&[Value]) -> Value,
) -> Component<Value> {
    let lows: smallvec::SmallVec<Value, 16> = scalars.clone().map(|scalar| scalar.low).collect();
    let low = combine(&lows);
    if scalars.clone().all(|scalar| scalar.high == scalar.low) {
        return Component::narrow(low);
    }
    Component { low, high: combine(&scalars.map(|scalar| scalar.high).collect::<Vec<_>>()) }
}
