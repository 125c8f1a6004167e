//! Gives each floating instruction a block.
//!
//! It goes as late as its uses allow, so that an arm alone pays for what only it needs. But one that makes one value
//! of several does not just pass over control flow, across which they would all be held. Then it leaves the loops
//! whose trips cannot change it. A value that leaves a loop holds a register throughout, so only uniform values,
//! which are small, leave long loops that they were written in.

use super::{Block, Function, Kind, Rank, Structure, Table, Usage, Value};

/// The most instructions in a loop from which a varying value is lifted.
const SHORT_LOOP: usize = 400;
const UNPLACED: Block = Block(u32::MAX);

/// A function's structure, its live instructions, and the block of each.
pub struct Layout {
    /// The nesting of the control flow.
    pub structure: Structure,
    /// What is live.
    pub usage: Usage,
    /// The block of each live instruction.
    pub block: Table<Block>,
}

impl Layout {
    /// Lays `function` out.
    pub fn of(function: &Function) -> Self {
        Self::lifting_from(function, SHORT_LOOP)
    }

    /// Lays `function` out, lifting varying values only from loops of at most so many instructions.
    pub fn lifting_from(function: &Function, longest: usize) -> Self {
        let structure = Structure::of(function);
        let usage = Usage::of(function, &structure);
        let block = match structure.block_count() {
            1 => function.table(Block(0)),
            _ => place(function, &structure, &usage, longest),
        };
        Self { structure, usage, block }
    }

    /// The live instructions in the order in which they run. Phis still follow their markers.
    pub fn order(&self, function: &Function) -> Vec<Value> {
        let mut order: Vec<Value> = function.values().filter(|&value| self.usage.is_live(value)).collect();
        if self.structure.block_count() > 1 {
            order.sort_by_cached_key(|&value| {
                let stage = match function.kind(value) {
                    Kind::Phi => 0,
                    kind => 1 + u64::from(kind.is_marker() || matches!(kind, Kind::Break)),
                };
                u64::from(self.block[value].0) << 2 | stage
            });
        }
        order
    }
}

fn place(function: &Function, structure: &Structure, usage: &Usage, longest: usize) -> Table<Block> {
    let live = || function.values().filter(|&value| usage.is_live(value));
    let mut earliest = structure.block_of.clone();
    let mut block = function.table(UNPLACED);
    let use_in = |block: &mut Table<Block>, value: Value, user: Block| {
        block[value] = if block[value] == UNPLACED { user } else { structure.common_dominator(block[value], user) };
    };
    for value in live() {
        let operands = function.operands(value);
        match function.kind(value) {
            Kind::Phi => {
                for (&operand, edge) in operands.iter().zip(structure.edges(function, value)) {
                    use_in(&mut block, operand, structure.block_of[edge]);
                }
            }
            kind if kind.floats() => {
                earliest[value] = operands.iter().map(|&operand| earliest[operand]).max().unwrap_or_default()
            }
            _ => {}
        }
    }
    for value in live().rev() {
        let kind = function.kind(value);
        block[value] = match kind.floats() {
            true => {
                let written = structure.block_of[value];
                let stays = (earliest[value]..block[value]).contains(&written)
                    && structure.region(written).end == structure.region(block[value]).end
                    && combines(function, value);
                lift(function, structure, value, if stays { written } else { block[value] }, earliest[value], longest)
            }
            false => structure.block_of[value],
        };
        if !matches!(kind, Kind::Phi) {
            let user = block[value];
            function.operands(value).iter().for_each(|&operand| use_in(&mut block, operand, user));
        }
    }
    block
}

/// Whether it is arithmetic that makes one word of several that vary.
fn combines(function: &Function, value: Value) -> bool {
    let varying = function.operands(value).iter().filter(|&&operand| function[operand].rank == Rank::Varying);
    matches!(function.kind(value), Kind::Alu(_)) && !function[value].is_bool && varying.count() > 1
}

/// Moves `value` from `block` to before each loop that it should not be in.
fn lift(
    function: &Function,
    structure: &Structure,
    value: Value,
    mut block: Block,
    earliest: Block,
    longest: usize,
) -> Block {
    while let Some(body) = structure.loop_around(block)
        && let Some(start) = body.owner
        && earliest <= structure.block_of[start]
        && (value < start || function[value].rank != Rank::Varying || body.end.index() - start.index() <= longest)
    {
        block = structure.block_of[start];
    }
    block
}
