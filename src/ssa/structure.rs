//! The nesting of a function's control flow.

use super::{Function, Kind, Table, Value};

/// A run of instructions up to and including a marker or a break. Blocks are numbered in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub u32);

/// An arm, a loop's body, or the function's own body.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The `If` or `Loop` that it belongs to. The function's body has none.
    pub owner: Option<Value>,
    /// The marker that closes it.
    pub end: Value,
    /// The last block in it.
    pub last: Block,
    /// The body of the innermost loop that it lies in, itself included.
    innermost_loop: Option<u32>,
}

/// Blocks, regions, and the breaks of each loop.
pub struct Structure {
    /// The block in which each instruction was built.
    pub block_of: Table<Block>,
    /// The marker or break that ends each block but the last.
    pub terminators: Vec<Value>,
    region_of: Vec<u32>,
    regions: Vec<Region>,
    /// Each break after its loop, in order.
    breaks: Vec<(Value, Value)>,
}

impl Structure {
    /// Finds the structure of `function`.
    pub fn of(function: &Function) -> Self {
        let body = Region { owner: None, end: Value::UNDEFINED, last: Block(u32::MAX), innermost_loop: None };
        let mut this = Self {
            block_of: function.table(Block(0)),
            terminators: Vec::new(),
            region_of: vec![0],
            regions: vec![body],
            breaks: Vec::new(),
        };
        let mut open = vec![0];
        for value in function.values() {
            let (kind, block) = (function.kind(value), Block(this.terminators.len() as u32));
            this.block_of[value] = block;
            if !kind.is_marker() && !matches!(kind, Kind::Break) {
                continue;
            }
            let current = open[open.len() - 1] as usize;
            let mut next = this.regions[current];
            if matches!(kind, Kind::Else | Kind::EndIf | Kind::EndLoop) {
                (this.regions[current].end, this.regions[current].last) = (value, block);
                open.pop();
            }
            match kind {
                Kind::If => next.owner = Some(value),
                Kind::Loop => (next.owner, next.innermost_loop) = (Some(value), Some(this.regions.len() as u32)),
                Kind::Break => this.breaks.extend(this.loop_around(block).and_then(|body| body.owner).zip(Some(value))),
                _ => {}
            }
            if matches!(kind, Kind::If | Kind::Else | Kind::Loop) {
                open.push(this.regions.len() as u32);
                this.regions.push(next);
            }
            this.terminators.push(value);
            this.region_of.push(open[open.len() - 1]);
        }
        this.breaks.sort_unstable();
        this
    }

    /// How many blocks there are.
    pub fn block_count(&self) -> usize {
        self.region_of.len()
    }

    /// The innermost region that holds `block`.
    pub fn region(&self, block: Block) -> &Region {
        &self.regions[self.region_of[block.0 as usize] as usize]
    }

    /// The region that an `If`, an `Else` or a `Loop` opens.
    pub fn opened_by(&self, marker: Value) -> &Region {
        self.region(Block(self.block_of[marker].0 + 1))
    }

    /// The `If` or `Loop` directly around an instruction; for a closing marker, the one that it closes.
    pub fn owner(&self, value: Value) -> Option<Value> {
        self.region(self.block_of[value]).owner
    }

    /// The body of the innermost loop that holds `block`.
    pub fn loop_around(&self, block: Block) -> Option<&Region> {
        self.region(block).innermost_loop.map(|body| &self.regions[body as usize])
    }

    /// The breaks of a loop, in the order of its exit phis' operands.
    pub fn breaks(&self, of_loop: Value) -> impl Iterator<Item = Value> + Clone {
        let first = self.breaks.partition_point(|&(owner, _)| owner < of_loop);
        self.breaks[first..].iter().take_while(move |&&(owner, _)| owner == of_loop).map(|&(_, exit)| exit)
    }

    /// A break's place among those of its loop.
    pub fn break_number(&self, exit: Value) -> usize {
        let of_loop = self.loop_around(self.block_of[exit]).and_then(|body| body.owner).unwrap_or(exit);
        let place = |sought: (Value, Value)| self.breaks.partition_point(|&entry| entry < sought);
        place((of_loop, exit)) - place((of_loop, of_loop))
    }

    /// The marker that a phi follows.
    pub fn marker_of(&self, phi: Value) -> Value {
        self.terminators[self.block_of[phi].0 as usize - 1]
    }

    /// The marker or break at which each of a phi's operands is read.
    pub fn edges(&self, function: &Function, phi: Value) -> impl Iterator<Item = Value> {
        let marker = self.marker_of(phi);
        let owner = self.owner(marker).unwrap_or(marker);
        let (pair, exits) = match function.kind(marker) {
            Kind::Loop => (Some([marker, self.opened_by(marker).end]), None),
            Kind::EndIf => (Some([self.opened_by(owner).end, marker]), None),
            _ => (None, Some(self.breaks(owner))),
        };
        pair.into_iter().flatten().chain(exits.into_iter().flatten())
    }

    /// The last block that always runs before both, and from which values may reach both.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        let (mut earlier, later) = (a.min(b), a.max(b));
        while let &Region { owner: Some(owner), last, .. } = self.region(earlier)
            && last < later
        {
            earlier = self.block_of[owner];
        }
        earlier
    }
}
