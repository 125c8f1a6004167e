//! Computes values again where they are needed, in place of holding them where too much is held.
//!
//! Value numbering shares a value between distant uses, and lifts it out of loops, with no thought of registers. One
//! that takes a few instructions from what is held anyway is *cut* before a crowded stretch, and made anew in each
//! block that reads it after that.

use smallvec::SmallVec;

use super::intervals::{Load, Loops, Occupancy};
use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Reg, RegTable, Simd};
use crate::isa::Opcode;

/// The most instructions that make a value again.
const LONGEST_RECIPE: u32 = 5;
/// A register with so many readers may be held for longer, since it will stand in for several.
const WIDELY_READ: usize = 4;
/// Code that holds more than so many times its budget is beyond this.
const MOST_EXCESS: i32 = 4;
const NEVER: u32 = u32::MAX;

/// Brings what is held down towards `budget` dwords. Says whether the code has changed.
pub fn recompute(code: &mut Code, simd: Simd, budget: i32) -> bool {
    let occupancy = Occupancy::least(code, simd);
    if !(budget + 1..=MOST_EXCESS * budget).contains(&occupancy.peak.dwords) {
        return false;
    }
    let mut chooser = Chooser::new(code, simd, occupancy, budget);
    let mut candidates: Vec<Candidate> = code.regs().filter_map(|reg| chooser.candidate(reg)).collect();
    candidates.sort_by(|a, b| a.price.total_cmp(&b.price));
    let cut = candidates.into_iter().filter(|candidate| chooser.try_cut(candidate)).count();
    let Chooser { makers, cuts, is_relied_on, .. } = chooser;
    if cut > 0 {
        Rewriter { code, makers, cuts, is_relied_on, made: Vec::new(), output: Vec::new() }.rewrite();
    }
    cut > 0
}

/// A value that could be dropped after a position.
struct Candidate {
    reg: Reg,
    cut: u32,
    /// The instructions that it would add, for each crowded position that it would relieve.
    price: f32,
}

struct Chooser<'a> {
    code: &'a Code,
    simd: Simd,
    budget: i32,
    occupancy: Occupancy,
    loops: Loops,
    /// How many crowded positions come before each.
    crowded_before: Vec<u32>,
    /// The instruction that alone makes each register, if it can be repeated.
    makers: RegTable<Option<Inst>>,
    /// The positions at which each register is read.
    reads: RegTable<SmallVec<u32, 4>>,
    /// The position after which each register is made anew.
    cuts: RegTable<u32>,
    /// Whether a recipe counts on a register being held.
    is_relied_on: RegTable<bool>,
}

impl<'a> Chooser<'a> {
    fn new(code: &'a Code, simd: Simd, occupancy: Occupancy, budget: i32) -> Self {
        let (mut makers, mut reads) = (code.table(None), code.table(SmallVec::new()));
        for (position, inst) in (0..).zip(&code.insts) {
            code.uses(inst).iter().for_each(|source| reads[source.reg].push(position));
            for result in code.defs(inst) {
                let is_first = occupancy.intervals[result.reg].start == position;
                makers[result.reg] = (is_first && is_repeatable(code, inst)).then_some(*inst);
            }
        }
        let mut crowded_before = vec![0];
        for (position, held) in occupancy.profile.iter().enumerate() {
            crowded_before.push(crowded_before[position] + u32::from(held.dwords > budget));
        }
        let (loops, cuts, is_relied_on) = (Loops::of(code), code.table(NEVER), code.table(false));
        Self { code, simd, budget, occupancy, loops, crowded_before, makers, reads, cuts, is_relied_on }
    }

    /// The cheapest place to cut a register, if there is one that helps.
    fn candidate(&self, reg: Reg) -> Option<Candidate> {
        self.makers[reg]?;
        let (interval, reads) = (self.occupancy.intervals[reg], &self.reads[reg]);
        let length = self.recipe(reg, *reads.last()?, LONGEST_RECIPE, &mut Vec::new())?;
        let (mut repeats, mut best) = (0.0, None::<Candidate>);
        for (place, &next) in reads.iter().enumerate().rev() {
            repeats += 4f32.powi(self.loops.around(next).count() as i32);
            let cut = place.checked_sub(1).map_or(interval.start, |before| reads[before]);
            // What a loop reads is held through all of it.
            if self.loops.around(cut).any(|body| body.start > interval.start) {
                continue;
            }
            let relieved = self.crowded_before[interval.end as usize] - self.crowded_before[cut as usize];
            let price = repeats * length as f32 / relieved as f32;
            if relieved > 0 && next > cut + 1 && best.as_ref().is_none_or(|best| price < best.price) {
                best = Some(Candidate { reg, cut, price });
            }
        }
        best
    }

    /// How many instructions make a register again up to a position, if at most `most` do. Lists what they read.
    fn recipe(&self, reg: Reg, until: u32, most: u32, held: &mut Vec<Reg>) -> Option<u32> {
        let (maker, mut length) = (self.makers[reg].filter(|_| most > 0)?, 1);
        for source in self.code.uses(&maker).iter().map(|source| source.reg).filter(|&source| source != Reg::NONE) {
            let is_held = self.is_relied_on[source]
                || self.occupancy.intervals[source].end >= until
                || self.code.class(source) != Class::Vector
                || self.reads[source].len() >= WIDELY_READ;
            if is_held && self.cuts[source] == NEVER {
                held.push(source);
            } else {
                length += self.recipe(source, until, most - length, held)?;
            }
        }
        Some(length)
    }

    /// Makes a cut if it still helps, and is still possible.
    fn try_cut(&mut self, &Candidate { reg, cut, .. }: &Candidate) -> bool {
        let (end, mut held) = (self.occupancy.intervals[reg].end, Vec::new());
        let stretch = cut as usize..end as usize;
        if self.is_relied_on[reg]
            || self.occupancy.profile[stretch.clone()].iter().all(|load| load.dwords <= self.budget)
            || self.recipe(reg, self.reads[reg][self.reads[reg].len() - 1], LONGEST_RECIPE, &mut held).is_none()
        {
            return false;
        }
        let Occupancy { intervals, profile, .. } = &mut self.occupancy;
        profile[stretch].iter_mut().for_each(|load| *load -= Load::of(self.code, reg, self.simd));
        for source in held {
            let longer = intervals[source].end.min(end) as usize..end as usize;
            profile[longer].iter_mut().for_each(|load| *load += Load::of(self.code, source, self.simd));
            (intervals[source].end, self.is_relied_on[source]) = (intervals[source].end.max(end), true);
        }
        self.cuts[reg] = cut;
        true
    }
}

/// Whether an instruction gives each lane the same word wherever it runs.
fn is_repeatable(code: &Code, inst: &Inst) -> bool {
    let is_own = |source: &Operand| {
        let step = u32::from(source.region.vertical) * source.ty.bytes();
        // A recipe must not keep what is scarce and cannot be spilled.
        let may_be_kept = !matches!(code.class(source.reg), Class::Flag | Class::PerPiece(_));
        source.region.width == 1 && step == u32::from(source.pitch) && may_be_kept
    };
    matches!(inst.op, Op::Alu(opcode) if !matches!(opcode, Opcode::Math(_)))
        && inst.lanes == Lanes::ACTIVE
        && matches!(code.defs(inst), &[result] if code.is_plain(result))
        && code.uses(inst).iter().all(is_own)
}

struct Rewriter<'a> {
    code: &'a mut Code,
    makers: RegTable<Option<Inst>>,
    cuts: RegTable<u32>,
    is_relied_on: RegTable<bool>,
    /// What this block has made anew, the register that holds it, and where that was last read.
    made: Vec<(Reg, Reg, u32)>,
    output: Vec<Inst>,
}

impl Rewriter<'_> {
    /// How many instructions a value that has been made anew is kept for.
    const KEPT_FOR: u32 = 16;

    fn rewrite(mut self) {
        for (position, inst) in (0..).zip(std::mem::take(&mut self.code.insts)) {
            self.made.retain(|&(.., last_read)| position - last_read <= Self::KEPT_FOR);
            let mut sources: SmallVec<Operand, 8> = self.code.uses(&inst).into();
            for source in &mut sources {
                if self.cuts[source.reg] < position {
                    source.reg = self.make(source.reg, position);
                }
            }
            let results: SmallVec<Operand, 8> = self.code.defs(&inst).into();
            self.output.push(self.code.attach(inst, &results, &sources));
            self.made.retain(|_| !inst.op.is_marker());
        }
        self.code.insts = self.output;
        self.code.remove_dead();
    }

    /// A register with the same value as one that is no longer held.
    fn make(&mut self, reg: Reg, position: u32) -> Reg {
        if let Some((_, copy, last_read)) = self.made.iter_mut().find(|(original, ..)| *original == reg) {
            *last_read = position;
            return *copy;
        }
        let Some(maker) = self.makers[reg].filter(|_| !self.is_relied_on[reg]) else { return reg };
        let mut sources: SmallVec<Operand, 3> = self.code.uses(&maker).into();
        sources.iter_mut().for_each(|source| source.reg = self.make(source.reg, position));
        let copy = Operand { reg: self.code.new_reg(Class::Vector), ..self.code.defs(&maker)[0] };
        self.output.push(self.code.attach(maker, &[copy], &sources));
        self.made.push((reg, copy.reg, position));
        copy.reg
    }
}
