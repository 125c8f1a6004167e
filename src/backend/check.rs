//! Proves an allocation right, knowing nothing of how it was made.
//!
//! It follows which register each dword of the file holds, for the lanes that are running and for those that wait
//! at each open branch or loop. A write reaches the waiting lanes too, since it may ignore the lane mask. Paths
//! meet by keeping what they agree on, and the sweep repeats until the loops have settled.

use super::mir::{Class, Code, Op, Origin, Reg, RegTable, Simd};

/// What each dword holds: a register, and the piece that it is for.
#[derive(Clone, PartialEq)]
struct Contents(Vec<(Reg, u8)>);

const GARBAGE: (Reg, u8) = (Reg::NONE, 0);
/// What the thread started with. Several inputs may be views of it.
const PAYLOAD: (Reg, u8) = (Reg::NONE, 1);

/// The contents that some lanes see, or `None` if no lane comes this way.
type Lanes = Option<Contents>;

fn meet(ours: &mut Lanes, theirs: &Lanes) {
    match (ours.as_mut(), theirs) {
        (Some(ours), Some(theirs)) => {
            ours.0
                .iter_mut()
                .zip(&theirs.0)
                .filter(|(held, other)| *held != *other)
                .for_each(|(held, _)| *held = GARBAGE);
        }
        (None, _) => ours.clone_from(theirs),
        (_, None) => {}
    }
}

/// A source that may not hold its value when it is read.
#[derive(Debug, PartialEq, Eq)]
pub struct StaleRead {
    pub position: usize,
    pub reg: Reg,
}

/// Finds the first read that breaks when the pieces of each register lie at these addresses.
pub fn check(code: &Code, addresses: &RegTable<[u16; 2]>, simd: Simd) -> Result<(), StaleRead> {
    let checker = Checker { code, addresses, simd };
    let mut back_edges = vec![None; code.insts.len()];
    loop {
        let before = back_edges.clone();
        checker.sweep(&mut back_edges)?;
        if back_edges == before {
            return Ok(());
        }
    }
}

struct Checker<'a> {
    code: &'a Code,
    addresses: &'a RegTable<[u16; 2]>,
    simd: Simd,
}

impl Checker<'_> {
    fn sweep(&self, back_edges: &mut [Lanes]) -> Result<(), StaleRead> {
        let start = Contents(vec![PAYLOAD; 2048]);
        let (mut running, mut waiting, mut loops) = (Some(start), Vec::<Lanes>::new(), Vec::new());
        for (position, inst) in self.code.insts.iter().enumerate() {
            for piece in 0..self.simd.pieces() {
                let sources = self.code.uses(inst).iter().map(|source| source.reg);
                for reg in sources.filter(|&reg| self.code.info(reg).origin != Origin::Padding) {
                    // What serves the whole thread is read once if the result does too.
                    let is_repeated =
                        self.code.defs(inst).iter().all(|result| self.code.class(result.reg).is_per_piece());
                    let holds = |lanes: &Contents| {
                        lanes.0[self.dwords(reg, piece)].iter().all(|&held| held == self.name(reg, piece))
                    };
                    if (piece == 0 || is_repeated) && !running.as_ref().is_none_or(holds) {
                        return Err(StaleRead { position, reg });
                    }
                }
                for result in self.code.defs(inst) {
                    let (dwords, name) = (self.dwords(result.reg, piece), self.name(result.reg, piece));
                    running.iter_mut().for_each(|lanes| lanes.0[dwords.clone()].fill(name));
                    let seen = waiting.iter_mut().flatten().flat_map(|lanes| &mut lanes.0[dwords.clone()]);
                    seen.filter(|held| **held != name).for_each(|held| *held = GARBAGE);
                }
            }
            match (inst.op, waiting.last_mut()) {
                (Op::If, _) => waiting.push(running.clone()),
                (Op::Else, Some(other_arm)) => std::mem::swap(&mut running, other_arm),
                (Op::EndIf, _) => meet(&mut running, &waiting.pop().flatten()),
                (Op::Loop, _) => {
                    meet(&mut running, &back_edges[position]);
                    loops.push((position, waiting.len()));
                    waiting.push(None);
                }
                (Op::Break, _) => {
                    meet(&mut waiting[loops[loops.len() - 1].1], &running);
                    running = running.filter(|_| !inst.uses().is_empty());
                }
                (Op::EndLoop, _) => {
                    let (start, _) = loops.pop().unwrap_or_default();
                    meet(&mut back_edges[start], &running);
                    running = waiting.pop().flatten();
                    self.run_on(&mut running, start..position);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Lanes that have left a loop wait while the others run all of it again.
    fn run_on(&self, left: &mut Lanes, body: std::ops::Range<usize>) {
        let Some(left) = left else { return };
        for result in self.code.insts[body].iter().flat_map(|inst| self.code.defs(inst)) {
            for piece in 0..self.simd.pieces() {
                let seen = left.0[self.dwords(result.reg, piece)].iter_mut();
                seen.filter(|held| **held != self.name(result.reg, piece)).for_each(|held| *held = GARBAGE);
            }
        }
    }

    fn name(&self, reg: Reg, piece: u8) -> (Reg, u8) {
        if matches!(self.code.info(reg).origin, Origin::Input(_)) {
            return PAYLOAD;
        }
        (reg, if self.code.class(reg).is_per_piece() { piece } else { 0 })
    }

    fn dwords(&self, reg: Reg, piece: u8) -> std::ops::Range<usize> {
        let (class, first) = (self.code.class(reg), usize::from(self.addresses[reg][usize::from(piece)] / 4));
        first
            ..first
                + if class == Class::Scalar {
                    1
                } else {
                    usize::from(self.simd.register_lanes()) * usize::from(class.extent(self.simd).0)
                }
    }
}

#[cfg(test)]
mod tests {
    use super::super::mir::{Inst, Lanes, Operand};
    use super::*;
    use crate::Target;
    use crate::isa::Opcode;
    use crate::source::Span;

    enum Step {
        Write(usize),
        Read(usize),
        Marker(Op),
    }
    use Step::{Marker, Read, Write};

    /// The position of the first stale read, when two vectors have these general registers.
    fn stale(steps: &[Step], places: [u16; 2]) -> Option<usize> {
        let simd = Simd::new(8, Target::Tgl);
        let mut code = Code::with_capacity(steps.len(), simd.register_lanes());
        let vectors = [(); 2].map(|()| code.new_operand(Class::Vector));
        let condition = code.new_operand(Class::Flag);
        for step in steps {
            let (op, defs, uses) = match *step {
                Write(vector) => (Op::Alu(Opcode::Mov), vec![vectors[vector]], vec![Operand::immediate(0)]),
                Read(vector) => (Op::Alu(Opcode::Mov), vec![Operand::NULL], vec![vectors[vector]]),
                Marker(op) => (op, vec![], vec![condition]),
            };
            let inst = code.attach(Inst::new(op, Lanes::ACTIVE, Span::NONE), &defs, &uses);
            code.insts.push(inst);
        }
        let mut addresses = code.table([0; 2]);
        vectors.iter().zip(places).for_each(|(vector, place)| addresses[vector.reg] = [32 * place; 2]);
        check(&code, &addresses, simd).err().map(|fault| fault.position)
    }

    #[test]
    fn a_place_can_be_reused_only_after_its_last_read() {
        assert_eq!(stale(&[Write(0), Read(0), Write(1), Read(1)], [4, 4]), None);
        assert_eq!(stale(&[Write(0), Write(1), Read(0)], [4, 4]), Some(3));
    }

    #[test]
    fn a_write_in_one_arm_reaches_the_other() {
        let steps = [Write(0), Marker(Op::If), Write(1), Marker(Op::Else), Read(0), Marker(Op::EndIf)];
        assert_eq!([stale(&steps, [4, 5]), stale(&steps, [4, 4])], [None, Some(5)]);
    }

    #[test]
    fn a_write_late_in_a_loop_reaches_the_next_trip() {
        let steps = [Write(0), Marker(Op::Loop), Read(0), Marker(Op::Break), Write(1), Marker(Op::EndLoop)];
        assert_eq!([stale(&steps, [4, 5]), stale(&steps, [4, 4])], [None, Some(3)]);
    }
}
