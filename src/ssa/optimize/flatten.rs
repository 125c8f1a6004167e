//! If-conversion: chooses the `If`s whose arms cost less to run always than to branch round.
//!
//! A branch takes the issue time of about five instructions, and stops the scheduler. In exchange, flattening
//! runs both arms, and adds a select for each result that an arm would have written in place. What is then the same
//! in every lane is computed once, which in a wide thread costs a fraction.

use crate::Stage;
use crate::builtin::Op;
use crate::ssa::{Function, Kind, Layout, Rank, Table, Value};

/// What a simple instruction costs for all lanes, if it costs 1 for the thread.
const VECTOR: u32 = 3;
/// The greatest cost of two flattened arms.
const BUDGET: u32 = 20 * VECTOR;
/// What a select costs beyond the instruction that it replaces, if it replaces none.
const ADDED_SELECT: u32 = 4 * VECTOR;
/// The greatest cost of arms that leave a loop, since every trip will pay it.
const BREAK_BUDGET: u32 = 3 * VECTOR;

/// What an open `If` or `Loop` holds so far.
#[derive(Default)]
struct Contents {
    cost: u32,
    breaks: bool,
}

/// The `If`s to flatten, in order.
pub(super) fn choose(function: &Function, layout: &Layout) -> Vec<Value> {
    let structure = &layout.structure;
    if structure.block_count() == 1 {
        return Vec::new();
    }
    let scalar = scalar_if_flattened(function, layout);
    let weight = |value: Value| if scalar[value] { 1 } else { VECTOR };
    let mut block_costs = vec![0u32; structure.block_count()];
    for value in function.values().filter(|&value| layout.usage.is_live(value)) {
        let total = &mut block_costs[layout.block[value].0 as usize];
        *total = total.saturating_add(cost(function.kind(value)).saturating_mul(weight(value)));
    }
    let (mut chosen, mut open, mut current) = (Vec::new(), Vec::new(), Contents::default());
    for (&terminator, block_cost) in structure.terminators.iter().zip(block_costs) {
        current.cost = current.cost.saturating_add(block_cost);
        match function.kind(terminator) {
            Kind::If | Kind::Loop => open.push(std::mem::take(&mut current)),
            Kind::Break => current.breaks = true,
            kind @ (Kind::EndIf | Kind::EndLoop) => {
                let inner = std::mem::replace(&mut current, open.pop().unwrap_or_default());
                let Some(start) = structure.owner(terminator).filter(|&start| layout.usage.is_live(start)) else {
                    continue;
                };
                let phis = || function.phis(terminator).filter(|&phi| layout.usage.is_live(phi));
                let added =
                    phis().filter(|&phi| !scalar[phi] && needs_select(function, layout, start, phi)).count() as u32;
                let total = inner.cost.saturating_add(added.saturating_mul(ADDED_SELECT));
                if kind == Kind::EndIf && if inner.breaks { inner.cost <= BREAK_BUDGET } else { total <= BUDGET } {
                    chosen.push(start);
                    current.cost = current.cost.saturating_add(inner.cost + phis().map(weight).sum::<u32>());
                    current.breaks |= inner.breaks;
                } else {
                    current.cost = u32::MAX;
                }
            }
            _ => {}
        }
    }
    chosen.sort_unstable();
    chosen
}

/// The values that would be computed once for the thread if there were no branches.
fn scalar_if_flattened(function: &Function, layout: &Layout) -> Table<bool> {
    let (structure, mut scalar) = (&layout.structure, function.table(false));
    // The other stages are so narrow that a scalar saves nothing.
    for value in function.values().filter(|_| function.stage >= Stage::Fragment) {
        let of_operands = |user: Value| function.operands(user).iter().all(|&operand| scalar[operand]);
        scalar[value] = match function.kind(value) {
            Kind::Alu(_) => of_operands(value),
            Kind::Phi => structure.owner(structure.marker_of(value)).is_some_and(|start| {
                function.kind(structure.marker_of(value)) == Kind::EndIf && of_operands(start) && of_operands(value)
            }),
            _ => function[value].rank != Rank::Varying,
        };
    }
    scalar
}

/// Whether a phi would cost nothing behind a branch, because each arm computes its value or leaves it alone.
fn needs_select(function: &Function, layout: &Layout, start: Value, phi: Value) -> bool {
    let in_arm =
        |&operand: &Value| layout.block[operand] > layout.structure.block_of[start] && cost(function.kind(operand)) > 0;
    let operands = function.operands(phi);
    operands.iter().any(in_arm) && !operands.contains(&Value::UNDEFINED)
}

/// The cost of running an instruction needlessly, in simple instructions.
fn cost(kind: Kind) -> u32 {
    match kind {
        Kind::Alu(Op::FNeg | Op::FAbs | Op::FSat | Op::INeg | Op::BNot) => 0,
        Kind::Alu(Op::FRcp | Op::FRsq | Op::FSqrt | Op::FExp2 | Op::FLog2 | Op::FSin | Op::FCos) => 2,
        Kind::Alu(Op::IDiv | Op::UDiv | Op::IRem | Op::URem) => 8,
        Kind::Interpolate(_) => 2,
        Kind::Double(_) => 4,
        Kind::Alu(_) | Kind::Derivative(_) | Kind::Discard => 1,
        Kind::Phi | Kind::Break | Kind::Extract(_) => 0,
        _ if kind.floats() || kind.is_marker() => 0,
        _ => u32::MAX,
    }
}
