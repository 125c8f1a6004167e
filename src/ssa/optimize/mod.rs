//! Optimizes a function by building it again.
//!
//! The builder folds and numbers values as it did the first time, but now the whole function is known: which
//! instructions are live, how often each is used, what each arm costs, and what holds round loops. Dead code is
//! simply not copied. One sweep is enough unless it changes the control flow, which earns another.

mod control;
mod flatten;
mod loads;
mod products;
mod reassociate;
mod stores;

use smallvec::SmallVec;

use super::facts::{Facts, demanded_bits};
use super::rules::Surroundings;
use super::{Address, Builder, FenceScope, Function, Kind, Layout, Memory, Table, Value};
use crate::builtin::{Emitter, Op};
use crate::{Optimization, Options};

const MAX_SWEEPS: usize = 3;

/// Gives a function that does the same with less.
pub fn optimize(mut function: Function, options: &Options) -> Function {
    for _ in 0..MAX_SWEEPS {
        debug_assert_eq!(function.validate(), Ok(()));
        let (rebuilt, reshaped) = Sweep::new(&function, options).run();
        function = rebuilt;
        if !reshaped || !options.front.optimize {
            break;
        }
    }
    debug_assert_eq!(function.validate(), Ok(()));
    function
}

/// One copy of a function.
struct Sweep<'a> {
    old: &'a Function,
    layout: Layout,
    facts: Facts,
    /// The bits of each old word that are read, if there is a mask that they could make needless.
    demanded: Option<Table<u32>>,
    /// The old `If`s whose arms are both to run.
    flattened: Vec<Value>,
    trees: reassociate::Trees,
    merged_loads: loads::Merges,
    stores: stores::Waiting,
    /// The fences since memory was last used or control flow last met.
    fences: SmallVec<FenceScope, 2>,
    builder: Builder,
    /// What each old value has become. Those that were never reached have nothing.
    new: Table<Option<Value>>,
    control: control::State,
}

impl<'a> Sweep<'a> {
    fn new(old: &'a Function, options: &Options) -> Self {
        let layout = Layout::of(old);
        let mut builder = Builder::with_capacity(old.stage, options.front.optimize, old.len());
        builder.disabled = options.disabled;
        *builder.properties() = old.properties.clone();
        let has_mask = old.values().any(|value| matches!(old.kind(value), Kind::Alu(Op::And)));
        let enabled = |optimization| options.enables(optimization);
        Self {
            old,
            facts: Facts::of(old),
            demanded: (has_mask && enabled(Optimization::IntegerFacts)).then(|| demanded_bits(old, &layout.usage)),
            flattened: if enabled(Optimization::IfConversion) { flatten::choose(old, &layout) } else { Vec::new() },
            trees: match enabled(Optimization::Reassociation) {
                true => reassociate::trees(old, &layout),
                false => reassociate::Trees::none(old),
            },
            merged_loads: match enabled(Optimization::AccessMerging) {
                true => loads::Merges::find(old, &layout),
                false => loads::Merges::default(),
            },
            stores: stores::Waiting::default(),
            fences: SmallVec::new(),
            layout,
            builder,
            new: old.table(None),
            control: control::State::default(),
        }
    }

    /// The new function, and whether its control flow differs from the old one's.
    fn run(mut self) -> (Function, bool) {
        for value in self.old.values() {
            let inst = &self.old[value];
            if !self.layout.usage.is_live(value) || self.trees.absorbed[value] {
                continue;
            }
            (self.builder.exact, self.builder.span) = (inst.exact, inst.span);
            self.builder.surroundings = self.surroundings(value);
            if !inst.kind.floats() {
                self.before(inst.kind);
                self.fences.retain(|_| inst.kind.is_repeatable() || matches!(inst.kind, Kind::Fence(_)));
            }
            match inst.kind {
                Kind::If | Kind::Else | Kind::EndIf | Kind::Loop | Kind::EndLoop | Kind::Break => {
                    self.copy_control(value)
                }
                // A phi is copied with its marker.
                Kind::Phi => {}
                // What floats may be used outside the unreachable code in which it was first built.
                kind if kind.floats() || self.control.is_reachable() => self.new[value] = self.copy(value),
                _ => {}
            }
        }
        self.flush_stores();
        (self.builder.finish(), self.control.reshaped)
    }

    fn surroundings(&self, value: Value) -> Surroundings {
        let Kind::Alu(op @ (Op::FMul | Op::Select)) = self.old.kind(value) else { return Surroundings::default() };
        let sole = |place| self.old.operands(value).get(place).filter(|&&old| self.layout.usage.uses(old) == 1);
        Surroundings {
            sole_operands: [0, 1, 2].map(|place| sole(place).and_then(|&old| self.new[old])),
            is_not_summed: op == Op::FMul && self.trees.sums[value].is_none(),
        }
    }

    fn copy(&mut self, value: Value) -> Option<Value> {
        let (kind, old_operands) = (self.old.kind(value), self.old.operands(value));
        if let Kind::Alu(op @ (Op::FAdd | Op::FMul | Op::IAdd)) = kind
            && old_operands.iter().any(|&operand| self.trees.absorbed[operand])
        {
            return self.reassociate(op, value);
        }
        if let Kind::Extract(word) = kind {
            return self.extract(old_operands[0], word);
        }
        let mut operands = SmallVec::<Value, 8>::new();
        for &operand in old_operands {
            operands.push(self.new[operand]?);
        }
        Some(match (kind, &operands[..]) {
            (Kind::Alu(Op::And), &[masked, mask]) if self.mask_is_needless(value, mask) => masked,
            (Kind::Discard, &[condition]) => {
                let guarded = self.builder.apply(Op::BAnd, &[self.control.guard(), condition]);
                self.builder.emit(kind, &[guarded])
            }
            (Kind::Load(memory, size), &[element, offset]) => {
                self.load(value, Address { memory, element, offset }, size)
            }
            (Kind::Store(memory, size), &[element, offset, ref values @ ..])
                if self.builder.enables(Optimization::AccessMerging) && !matches!(memory, Memory::Private(_)) =>
            {
                self.store(Address { memory, element, offset }, size, values);
                Value::UNDEFINED
            }
            (Kind::Fence(scope), _) if self.fences.contains(&scope) => Value::UNDEFINED,
            (Kind::Fence(scope), _) => {
                self.fences.push(scope);
                self.builder.emit(kind, &[])
            }
            _ => self.builder.emit(kind, &operands),
        })
    }

    fn mask_is_needless(&self, masking: Value, mask: Value) -> bool {
        self.demanded
            .as_ref()
            .zip(self.builder.constant(mask))
            .is_some_and(|(demanded, mask)| demanded[masking] & !mask == 0)
    }
}
