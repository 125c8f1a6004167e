//! Builds functions, folding, rewriting and numbering values as it goes.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::facts::Facts;
use super::rules::{Outline, Surroundings};
use super::{Function, Inst, Kind, Properties, Rank, Subgroup, System, Value};
use crate::builtin::{Component, DoubleOp, Emitter, Op, Reading, Scalar};
use crate::isa::GraphicsModel;
use crate::source::Span;
use crate::{Optimization, Optimizations, Stage};

/// A few words, such as the results of one message.
pub type Words = SmallVec<Value, 4>;

/// An arm or a loop body, numbered in the order of opening. The function's own body is 0.
type Region = u32;

/// Builds a [`Function`] from first instruction to last.
///
/// Scalar operations come through [`Emitter`], messages through methods such as [`Builder::load`] and
/// [`Builder::texture`], and everything else through [`Builder::emit`]. A value made inside an arm or a loop
/// may be used after it only by way of a phi:
///
/// ```text
/// begin_if(c)  ...  begin_else()  ...  end_if()  phi(&[a, b])...
/// begin_loop()  loop_phi(entry)...  ...  break_if(c)  ...  set_back_edge(phi, next)...  end_loop()  phi(&[..])...
/// ```
///
/// Nothing else may be built, not even a constant, between a marker and its phis.
pub struct Builder {
    /// Instructions built while this is set are exact, as is all that they are rewritten to.
    pub exact: bool,
    /// The source of the instructions being built.
    pub span: Span,
    /// Set this while building an access through `nonuniformEXT`. Otherwise the index of a block, texture or
    /// image is taken to be the same in all active lanes.
    pub keys_may_differ: bool,
    /// Optimizations to leave out.
    pub disabled: Optimizations,
    /// The sampler for which texture functions are built.
    pub graphics: GraphicsModel,
    /// Whether the hardware has doubles.
    pub has_doubles: bool,
    pub(super) optimize: bool,
    pub(super) facts: Facts,
    /// How many rewrites are under way, one inside another.
    pub(super) rewrite_depth: u8,
    pub(super) surroundings: Surroundings,
    pub(super) outlines: Vec<Outline>,
    function: Function,
    numbered: HashTable<Value>,
    /// For each value, the innermost region that it needs to be open.
    regions: Vec<Region>,
    is_open: Vec<bool>,
    open: Vec<Region>,
}

impl Builder {
    /// Starts a function. Without `optimize`, only constants are folded.
    pub fn new(stage: Stage, optimize: bool) -> Self {
        Self::with_capacity(stage, optimize, 448)
    }

    pub(super) fn with_capacity(stage: Stage, optimize: bool, capacity: usize) -> Self {
        let (insts, operands) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity * 2));
        let mut builder = Self {
            exact: false,
            span: Span::NONE,
            keys_may_differ: false,
            disabled: Optimizations::default(),
            graphics: GraphicsModel::XeLp,
            has_doubles: false,
            optimize,
            facts: Facts::default(),
            rewrite_depth: 0,
            surroundings: Surroundings::default(),
            function: Function { stage, properties: Properties::default(), insts, operands },
            numbered: HashTable::with_capacity(capacity),
            outlines: Vec::with_capacity(capacity),
            regions: Vec::with_capacity(capacity),
            is_open: vec![true],
            open: vec![0],
        };
        for kind in [Kind::Undefined, Kind::Bool(false), Kind::Bool(true), Kind::Const(0)] {
            builder.intern(kind, &[]);
        }
        builder
    }

    /// The finished function.
    pub fn finish(self) -> Function {
        debug_assert_eq!(self.open, [0], "an arm or a loop is still open");
        self.function
    }

    /// The function so far.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub(super) fn enables(&self, optimization: Optimization) -> bool {
        self.optimize && !self.disabled.contains(optimization)
    }

    pub(super) fn function_and_facts(&mut self) -> (&Function, &mut Facts) {
        (&self.function, &mut self.facts)
    }

    /// What is known of the stage besides its code.
    pub fn properties(&mut self) -> &mut Properties {
        &mut self.function.properties
    }

    /// The bits of a constant word, or 0 or 1 for a constant boolean.
    pub fn constant(&self, value: Value) -> Option<u32> {
        self.function.constant(value)
    }

    /// Adds an instruction that is not control flow, or finds a value that is as good.
    pub fn emit(&mut self, kind: Kind, operands: &[Value]) -> Value {
        match (kind, operands) {
            (Kind::Alu(op), _) => self.apply(op, operands),
            (Kind::Output(_), [Value::UNDEFINED]) | (Kind::Discard, [Value::FALSE]) => Value::UNDEFINED,
            (Kind::Derivative(_), &[value]) if self.function[value].rank != Rank::Varying => Value::ZERO,
            (Kind::Subgroup(Subgroup::First | Subgroup::Shuffle), &[value, ..])
                if self.function[value].rank != Rank::Varying =>
            {
                value
            }
            (Kind::System(System::LocalId(axis)), _) if self.function.properties.local_size[usize::from(axis)] == 1 => {
                Value::ZERO
            }
            (Kind::Input(element), _) if let Some(read) = self.fold_offset(Kind::Input, element, operands) => read,
            (Kind::ReadOutput(element), _)
                if let Some(read) = self.fold_offset(Kind::ReadOutput, element, operands) =>
            {
                read
            }
            (Kind::WriteOutput(element), _)
                if let Some(write) = self.fold_offset(Kind::WriteOutput, element, operands) =>
            {
                write
            }
            _ if kind.is_repeatable() => self.intern(kind, operands),
            _ => self.push(kind, operands),
        }
    }

    /// The first `count` words of a tuple.
    pub(super) fn extract(&mut self, tuple: Value, count: usize) -> Words {
        (0..count as u8).map(|word| self.intern(Kind::Extract(word), &[tuple])).collect()
    }

    /// Opens the arm that runs when `condition` holds.
    pub fn begin_if(&mut self, condition: Value) {
        self.push(Kind::If, &[condition]);
        self.open_region();
    }

    /// Opens the other arm. It must be opened even if it is empty.
    pub fn begin_else(&mut self) {
        self.close_region();
        self.push(Kind::Else, &[]);
        self.open_region();
    }

    /// Closes the second arm.
    pub fn end_if(&mut self) {
        self.close_region();
        self.push(Kind::EndIf, &[]);
    }

    /// Opens a loop's body.
    pub fn begin_loop(&mut self) {
        self.push(Kind::Loop, &[]);
        self.open_region();
    }

    /// A value that is `entry` on the first trip round the loop just opened. Until it is given a back edge, it
    /// keeps its value.
    pub fn loop_phi(&mut self, entry: Value) -> Value {
        let phi = Value::from_index(self.function.len());
        let made = self.push(Kind::Phi, &[entry, entry]);
        self.set_back_edge(phi, phi);
        made
    }

    /// Says what a loop's phi is on later trips.
    pub fn set_back_edge(&mut self, phi: Value, next: Value) {
        let first = self.function[phi].first_operand as usize;
        self.function.operands[first + 1] = next;
    }

    /// Leaves the innermost loop if `condition` holds. Each call is one operand of the phis after the loop.
    pub fn break_if(&mut self, condition: Value) {
        self.push(Kind::Break, &[condition]);
    }

    /// Closes a loop's body.
    pub fn end_loop(&mut self) {
        self.close_region();
        self.push(Kind::EndLoop, &[]);
    }

    /// Joins the values of both arms, or of each break. Give [`Value::UNDEFINED`] for an arm that ends in an
    /// unconditional break, even among booleans.
    pub fn phi(&mut self, incoming: &[Value]) -> Value {
        let mut defined = incoming.iter().copied().filter(|&value| value != Value::UNDEFINED);
        match defined.next() {
            None => Value::UNDEFINED,
            Some(only) if self.is_visible(only) && defined.all(|value| value == only) => only,
            Some(_) => self.push(Kind::Phi, incoming),
        }
    }

    /// Whether `value` may be used here.
    pub fn is_visible(&self, value: Value) -> bool {
        self.is_open[self.regions[value.index()] as usize]
    }

    fn open_region(&mut self) {
        self.open.push(self.is_open.len() as Region);
        self.is_open.push(true);
    }

    fn close_region(&mut self) {
        let region = self.open.pop().expect("markers come in pairs");
        self.is_open[region as usize] = false;
    }

    /// The value of an equal instruction that may be used here, if there is one.
    #[inline(always)]
    fn find_hashed(&self, hash: u64, kind: Kind, operands: &[Value]) -> Option<Value> {
        let function = &self.function;
        let is_equal = |&value: &Value| {
            let inst = &function[value];
            // Exact code is kept apart, so that it is computed the same whatever else the program holds.
            inst.kind == kind
                && function.operands(value) == operands
                && inst.exact == self.is_exact(kind)
                && self.is_visible(value)
        };
        self.numbered.find(hash, is_equal).copied()
    }

    /// Adds an instruction as it stands, unless an equal one may be used here.
    #[inline(always)]
    pub(super) fn intern(&mut self, kind: Kind, operands: &[Value]) -> Value {
        let key = hash(kind, operands);
        self.find_hashed(key, kind, operands).unwrap_or_else(|| {
            let value = self.push(kind, operands);
            let function = &self.function;
            self.numbered.insert_unique(key, value, |&value| hash(function.kind(value), function.operands(value)));
            value
        })
    }

    fn is_exact(&self, kind: Kind) -> bool {
        self.exact
            && matches!(kind, Kind::Alu(op) if op.result() == Reading::Float || op.operands()[0] == Reading::Float)
    }

    fn push(&mut self, kind: Kind, operands: &[Value]) -> Value {
        let function = &self.function;
        let is_bool = match kind {
            Kind::Alu(op) => op.result() == Reading::Bool,
            Kind::Phi => operands.iter().any(|&operand| function[operand].is_bool),
            Kind::Bool(_) | Kind::IsHelper | Kind::System(System::FrontFacing) => true,
            _ => false,
        };
        let of_operands = operands.iter().fold(Rank::Uniform, |rank, &operand| rank.max(function[operand].rank));
        let outline = Outline::of(kind, operands.iter().map(|operand| self.outlines[operand.index()]));
        let rank = match kind {
            Kind::Undefined | Kind::Bool(_) | Kind::Const(_) => Rank::Constant,
            Kind::Alu(_) | Kind::Fixed(_) | Kind::Flat(_) => of_operands,
            // An evaluation shader's thread has one patch.
            Kind::Input(_) if function.stage == Stage::TessEval => of_operands,
            Kind::System(system) if system.is_uniform() => Rank::Uniform,
            _ => Rank::Varying,
        };
        // Regions that are open together nest, and inner ones have the greater numbers.
        let region = if kind.floats() {
            operands.iter().map(|operand| self.regions[operand.index()]).max().unwrap_or(0)
        } else {
            self.open[self.open.len() - 1]
        };
        let inst = Inst {
            kind,
            exact: self.is_exact(kind),
            is_bool,
            rank,
            span: self.span,
            first_operand: function.operands.len() as u32,
            operand_count: operands.len() as u32,
        };
        self.regions.push(region);
        self.outlines.push(outline);
        self.function.operands.extend_from_slice(operands);
        self.function.insts.push(inst);
        Value::from_index(self.function.len() - 1)
    }
}

#[inline(always)]
fn hash(kind: Kind, operands: &[Value]) -> u64 {
    let mut hasher = FxHasher::default();
    match kind {
        // The commonest need no look at the rest of the kind.
        Kind::Alu(op) => hasher.write_u8(op as u8),
        Kind::Const(bits) => hasher.write_u32(bits),
        _ => kind.hash(&mut hasher),
    }
    operands.iter().for_each(|operand| operand.hash(&mut hasher));
    hasher.finish()
}

impl Emitter for Builder {
    type Value = Value;

    fn word(&mut self, bits: u32) -> Value {
        self.intern(Kind::Const(bits), &[])
    }

    fn rounds_each_step(&self) -> bool {
        self.exact
    }

    fn has_doubles(&self) -> bool {
        self.has_doubles
    }

    fn apply_double(&mut self, op: DoubleOp, operands: &[Component<Value>]) -> Option<Component<Value>> {
        let words: SmallVec<Value, 6> = operands.iter().flat_map(|operand| [operand.low, operand.high]).collect();
        // Integer code on constants folds away.
        if !self.has_doubles || words.iter().all(|&word| self.function[word].rank == Rank::Constant) {
            return None;
        }
        let tuple = self.emit(Kind::Double(op), &words);
        let words = self.extract(tuple, 2);
        Some(match op.result() {
            Scalar::F64 => Component { low: words[0], high: words[1] },
            Scalar::Bool => Component::narrow(self.apply(Op::INe, &[words[0], Value::ZERO])),
            _ => Component::narrow(words[0]),
        })
    }

    fn boolean(&mut self, value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }

    fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        debug_assert_eq!(operands.len(), op.operands().len(), "operands of {op:?}");
        self.simplify(op, operands)
    }
}
