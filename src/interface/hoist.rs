//! Moves linear arithmetic on varyings from the fragment shader to the stage before it.
//!
//! Interpolation is a weighted mean, so it commutes with sums and with uniform factors, but for rounding. Each
//! connected piece of such arithmetic moves whole or not at all, and only if it leaves no more varyings than it
//! reads. Exact code stays where it is.

use rustc_hash::FxHashMap;

use super::Placed;
use crate::builtin::Op;
use crate::ssa::{Function, Kind, Location, Memory, Output, System, Table, Value, Varying};

/// The fragment shader must shrink by one instruction in so many, since the other stage grows.
const WORTHWHILE: i32 = 30;

#[derive(Clone, Copy, PartialEq)]
enum Nature {
    /// Either stage can compute it, and it is the same in both.
    Uniform,
    /// It is linear in varyings that have these weights.
    Linear {
        weights: Value,
    },
    Other,
}

/// What moving a piece would do to the fragment shader.
#[derive(Clone, Copy, Default)]
struct Balance {
    varyings_saved: i32,
    operations_saved: i32,
}

/// Gives the fragment shader without what `producer` now computes for it.
pub(super) fn hoist(producer: &mut Function, fragment: Placed) -> Placed {
    let outputs = producer.values().filter_map(|value| match producer.kind(value) {
        Kind::Output(Output::Varying(varying @ Varying::Generic(_))) => Some((varying, producer.operands(value)[0])),
        _ => None,
    });
    let outputs: FxHashMap<Varying, Value> = outputs.collect();
    let roots = roots(&fragment, &outputs);
    let Some(Varying::Generic(Location(last))) = outputs.keys().max().copied().filter(|_| !roots.is_empty()) else {
        return fragment;
    };
    let (mut function, mut wanted) = (fragment.function, Vec::from_iter(roots.iter().map(|&(root, _)| root)));
    let mut is_moved = function.table(false);
    while let Some(value) = wanted.pop() {
        if !std::mem::replace(&mut is_moved[value], true) && matches!(function.kind(value), Kind::Alu(_)) {
            wanted.extend(function.operands(value));
        }
    }
    let mut moved = function.table(Value::UNDEFINED);
    for value in function.values().filter(|&value| is_moved[value]) {
        let operands: Vec<Value> = function.operands(value).iter().map(|&operand| moved[operand]).collect();
        moved[value] = match function.kind(value) {
            Kind::Interpolate(varying) => outputs[&varying],
            kind => producer.append(kind, &function[value], &operands),
        };
    }
    for ((root, model), location) in roots.into_iter().zip(last + 1..) {
        let varying = Varying::Generic(Location(location));
        producer.append(Kind::Output(Output::Varying(varying)), &function[root], &[moved[root]]);
        function.imitate(root, model, Kind::Interpolate(varying));
    }
    Placed::new(function)
}

/// The values that are to become varyings, each with one that is interpolated as it will be.
fn roots(fragment: &Placed, outputs: &FxHashMap<Varying, Value>) -> Vec<(Value, Value)> {
    let function = &fragment.function;
    let (mut natures, mut pieces) = (function.table(Nature::Other), Pieces(function.table(None)));
    let (mut linear, mut is_root) = (Vec::new(), function.table(false));
    for &value in &fragment.order {
        natures[value] = nature(function, value, &natures, outputs);
        let is_linear = matches!(natures[value], Nature::Linear { .. });
        linear.extend(is_linear.then_some(value));
        for &operand in function.operands(value) {
            is_root[operand] |= !is_linear;
            if is_linear && matches!(natures[operand], Nature::Linear { .. }) {
                pieces.join(operand, value);
            }
        }
    }
    let mut balances: FxHashMap<Value, Balance> = FxHashMap::default();
    for &value in &linear {
        let (balance, kind) = (balances.entry(pieces.leader(value)).or_default(), function.kind(value));
        let is_fused =
            |operand: &Value| function.result_of(Op::FMul, *operand).is_some() && natures[*operand] != Nature::Uniform;
        balance.varyings_saved += i32::from(matches!(kind, Kind::Interpolate(_))) - i32::from(is_root[value]);
        balance.operations_saved += match kind {
            Kind::Alu(Op::FAdd) => i32::from(!function.operands(value).iter().any(is_fused)),
            Kind::Alu(Op::FMul | Op::FFma) => 1,
            _ => 0,
        };
    }
    // Each varying takes two instructions to interpolate.
    let saving = |balance: &Balance| {
        if balance.varyings_saved < 0 { 0 } else { balance.operations_saved + 2 * balance.varyings_saved }
    };
    let size = fragment.kinds().filter(|(_, kind)| matches!(kind, Kind::Alu(_) | Kind::Interpolate(_))).count();
    if balances.values().map(saving).sum::<i32>() * WORTHWHILE < size as i32 {
        return Vec::new();
    }
    let computed = linear.into_iter().filter(|&value| is_root[value] && matches!(function.kind(value), Kind::Alu(_)));
    let led = computed.map(|root| (root, pieces.leader(root)));
    led.filter(|(_, leader)| saving(&balances[leader]) > 0).collect()
}

fn nature(function: &Function, value: Value, natures: &Table<Nature>, outputs: &FxHashMap<Varying, Value>) -> Nature {
    use Nature::{Linear, Other, Uniform};
    let sum = |a, b| match (a, b) {
        (Uniform, term) | (term, Uniform) => term,
        _ => {
            if a == b {
                a
            } else {
                Other
            }
        }
    };
    let product = |a, b| if a == Uniform || b == Uniform { sum(a, b) } else { Other };
    let operands = function.operands(value);
    let of = |place: usize| natures[operands[place]];
    match function.kind(value) {
        Kind::Const(_) => Uniform,
        Kind::Fixed(word) if !matches!(word.memory, Memory::ReadOnlyBlock(_)) => Uniform,
        Kind::Interpolate(varying)
            if outputs.contains_key(&varying)
                && matches!(function.kind(operands[0]), Kind::System(System::Barycentric(..))) =>
        {
            Linear { weights: operands[0] }
        }
        _ if function[value].exact => Other,
        Kind::Alu(Op::FNeg) => of(0),
        Kind::Alu(Op::FAdd) => sum(of(0), of(1)),
        Kind::Alu(Op::FMul) => product(of(0), of(1)),
        Kind::Alu(Op::FFma) => sum(product(of(0), of(1)), of(2)),
        Kind::Alu(_) if (0..operands.len()).all(|place| of(place) == Uniform) => Uniform,
        _ => Other,
    }
}

/// Sets of connected values. Each is led by its first, which reads a varying.
struct Pieces(Table<Option<Value>>);

impl Pieces {
    fn leader(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.0[value] {
            self.0[value] = self.0[parent].or(Some(parent));
            value = parent;
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a != b {
            self.0[a.max(b)] = Some(a.min(b));
        }
    }
}
