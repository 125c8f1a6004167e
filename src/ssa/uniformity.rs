//! Divergence analysis: which values are the same in every active lane.
//!
//! Lanes that are still in a loop have all made the same number of trips, so a loop's phi is uniform if both of
//! its operands are. The phis after an `if` or a loop never are: two fused threads run each other's arms, so even
//! a uniform choice has to be made under the lane mask.

use super::{Function, Kind, Layout, Memory, Rank, Size, Table, Value};

/// The most sweeps that are spent on loops' phis before all are taken to diverge.
const SWEEPS: usize = 6;

/// Whether each live value is uniform.
pub fn uniform_values(function: &Function, layout: &Layout) -> Table<bool> {
    let live = || function.values().filter(|&value| layout.usage.is_live(value));
    let mut uniform = function.table(true);
    for sweep in 0.. {
        let mut carried = Vec::new();
        for value in live() {
            let of_operands = || function.operands(value).iter().all(|&operand| uniform[operand]);
            uniform[value] = match function.kind(value) {
                _ if function[value].rank != Rank::Varying => true,
                Kind::Phi if matches!(function.kind(layout.structure.marker_of(value)), Kind::Loop) => {
                    carried.push(value);
                    uniform[value] && sweep < SWEEPS && !function[value].is_bool && of_operands()
                }
                Kind::Alu(_) | Kind::Extract(_) => of_operands(),
                Kind::Load(memory, Size::Words(_)) => loads_as_block(memory) && of_operands(),
                Kind::Subgroup(exchange) => exchange.is_uniform(),
                _ => false,
            };
        }
        let holds = |&phi: &Value| !uniform[phi] || uniform[function.operands(phi)[1]];
        if carried.iter().all(holds) {
            break;
        }
    }
    uniform
}

/// Whether one message can fetch words of this memory for the whole thread.
fn loads_as_block(memory: Memory) -> bool {
    memory.is_read_only() || memory == Memory::Shared
}
