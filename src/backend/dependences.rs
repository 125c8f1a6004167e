//! What must run before what within a block, and how long each instruction takes.
//!
//! Registers are written once, or part by part before anything else reads them, so only reads and later parts
//! depend on a write.

use super::mir::{Access, Class, Code, Inst, Lanes, Op, RegTable, Simd};
use crate::isa::message::{Message, Surface};
use crate::isa::timing::Timing;
use crate::isa::{Opcode, SharedFunction};

const NO_EDGE: u32 = u32::MAX;

/// An instruction of the block.
#[derive(Clone, Copy)]
pub struct Node {
    /// Cycles for which it holds the issue port.
    pub issue: u32,
    /// Further cycles until its results can be read.
    latency: u32,
    /// Cycles on the longest path from it to the end of the block.
    pub height: u32,
    /// The first cycle at which what has been placed lets it start.
    pub earliest: u32,
    /// How many of its edges come from instructions that have not been placed.
    pub waits_for: u32,
    pub is_placed: bool,
    first_edge: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    latency: u32,
    next: u32,
}

/// The dependences of one block. Its memory serves each block in turn.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The latest instruction to write each register, counting from 1 through all blocks.
    writers: RegTable<u32>,
    instructions_seen: u32,
    /// The reads of memory since the last effect.
    reads: Vec<usize>,
}

impl Graph {
    pub fn new(code: &Code) -> Self {
        let (nodes, edges) = (Vec::with_capacity(code.insts.len()), Vec::with_capacity(2 * code.insts.len()));
        Self { nodes, edges, writers: code.table(0), instructions_seen: 0, reads: Vec::new() }
    }

    /// Replaces the graph with that of another block.
    pub fn build(&mut self, code: &Code, body: &[Inst], simd: Simd, timing: &Timing) {
        self.nodes.clear();
        self.edges.clear();
        self.reads.clear();
        let (first, mut last_effect) = (self.instructions_seen + 1, None);
        for (index, inst) in body.iter().enumerate() {
            let (issue, latency) = cost(code, inst, simd, timing);
            // A masked reader that comes soon after a NoMask write needs a `sync`, so those go early.
            let is_urgent = matches!((inst.op, inst.lanes), (Op::Alu(_), Lanes::Fixed(_)));
            let (height, first_edge) = (issue + latency + if is_urgent { timing.sampler_latency } else { 0 }, NO_EDGE);
            self.nodes.push(Node { issue, latency, height, earliest: 0, waits_for: 0, is_placed: false, first_edge });
            for operand in &code.operands[inst.operands()] {
                if let Some(writer) = self.writers[operand.reg].checked_sub(first) {
                    self.add_edge(writer as usize, index, self.nodes[writer as usize].latency);
                }
            }
            for result in code.defs(inst).iter().filter(|result| !result.is_null()) {
                self.writers[result.reg] = first + index as u32;
            }
            let access = code.access(inst);
            if let (Access::Reads | Access::Writes, Some(effect)) = (access, last_effect) {
                self.add_edge(effect, index, 0);
            }
            if access == Access::Reads {
                self.reads.push(index);
            } else if access == Access::Writes {
                last_effect = Some(index);
                while let Some(read) = self.reads.pop() {
                    self.add_edge(read, index, 0);
                }
            }
        }
        self.instructions_seen += body.len() as u32;
        self.measure_heights();
    }

    fn add_edge(&mut self, from: usize, to: usize, latency: u32) {
        let next = std::mem::replace(&mut self.nodes[from].first_edge, self.edges.len() as u32);
        self.edges.push(Edge { to: to as u32, latency, next });
        self.nodes[to].waits_for += 1;
    }

    /// The instructions that wait for one, once for each edge.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let edge = |number: u32| self.edges.get(number as usize);
        std::iter::successors(edge(self.nodes[index].first_edge), move |last| edge(last.next))
            .map(|edge| edge.to as usize)
    }

    /// The graph with each edge turned round.
    pub fn reversed(&self) -> Self {
        let nodes = self.nodes.iter().map(|&node| Node { first_edge: NO_EDGE, ..node }).collect();
        let mut reversed = Self { nodes, edges: Vec::with_capacity(self.edges.len()), ..Self::default() };
        for index in 0..self.nodes.len() {
            self.successors(index).for_each(|successor| reversed.add_edge(successor, index, 0));
        }
        reversed
    }

    fn measure_heights(&mut self) {
        for index in (0..self.nodes.len()).rev() {
            let Node { issue, mut height, mut first_edge, .. } = self.nodes[index];
            while let Some(edge) = self.edges.get(first_edge as usize) {
                height = height.max(issue + edge.latency + self.nodes[edge.to as usize].height);
                first_edge = edge.next;
            }
            self.nodes[index].height = height;
        }
    }

    /// Notes that an instruction has issued by `now`, and reports those that were waiting only for it.
    pub fn release(&mut self, index: usize, now: u32, mut on_ready: impl FnMut(usize, &Node)) {
        let mut next = self.nodes[index].first_edge;
        while let Some(edge) = self.edges.get(next as usize) {
            let successor = &mut self.nodes[edge.to as usize];
            successor.earliest = successor.earliest.max(now + edge.latency);
            successor.waits_for -= 1;
            if successor.waits_for == 0 {
                on_ready(edge.to as usize, successor);
            }
            next = edge.next;
        }
    }
}

/// The cycles that all of an instruction's pieces take to issue, and those that a reader must then wait.
fn cost(code: &Code, inst: &Inst, simd: Simd, timing: &Timing) -> (u32, u32) {
    let (registers, pieces) = match inst.lanes {
        Lanes::First => (1, 1),
        Lanes::Fixed(lanes) => (u32::from(lanes.div_ceil(simd.register_lanes())), 1),
        _ => (u32::from(simd.piece_registers()), u32::from(simd.pieces())),
    };
    let (issue, latency) = match inst.op {
        Op::Send(send) => {
            let latency = match send.message {
                _ if inst.defs().is_empty() => 0,
                Message::Sampler(_) => timing.sampler_latency,
                Message::Data(data) if data.surface == Surface::SHARED => timing.shared_memory_latency,
                Message::Lsc(request) if { request.unit } == SharedFunction::Shared => timing.shared_memory_latency,
                _ => timing.memory_latency,
            };
            (timing.send_issue + registers * u32::from(send.parts), latency)
        }
        Op::Alu(Opcode::Math(_)) => (timing.math_issue * registers, timing.math_latency),
        Op::Alu(_) if matches!(inst.lanes, Lanes::Fixed(_)) => (timing.alu_issue * registers, 3 * timing.alu_latency),
        _ if code.defs(inst).last().is_some_and(|last| code.class(last.reg) == Class::Flag) => {
            (timing.alu_issue * registers, timing.flag_latency)
        }
        _ => (timing.alu_issue * registers, timing.alu_latency),
    };
    // A reader's first piece needs only the first piece of the result.
    (issue * pieces, latency.saturating_sub(issue * (pieces - 1)))
}
