//! When each register is in use, and how full that leaves the register file.
//!
//! The hardware runs both arms of a branch one after the other, and a write that ignores the lane mask reaches the
//! lanes that wait. So a register is held over one unbroken stretch of the code, and through all of any loop that
//! it enters or leaves.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use super::mir::{Class, Code, Inst, Op, Origin, Reg, RegTable, Simd};

/// After so many instructions, a message has probably been answered.
const ANSWERED_WITHIN: usize = 64;

/// The positions of the first and last instructions that need a register.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub start: u32,
    pub end: u32,
    /// Whether the last of them writes it, so that its other results cannot have the same place.
    pub ends_written: bool,
}

impl Interval {
    const UNUSED: Self = Self { start: u32::MAX, end: 0, ends_written: false };

    /// Whether any instruction names the register.
    pub fn is_used(self) -> bool {
        self.start <= self.end
    }

    /// The first position after which the register is free.
    pub fn release(self) -> u32 {
        self.end + u32::from(self.ends_written)
    }
}

/// The positions of a loop's markers.
#[derive(Clone, Copy)]
pub struct Loop {
    pub start: u32,
    pub end: u32,
    parent: Option<usize>,
}

/// The loops of some code, in the order in which they start.
pub struct Loops(Vec<Loop>);

impl Loops {
    pub fn of(code: &Code) -> Self {
        let (mut loops, mut open) = (Vec::<Loop>::new(), None);
        for (position, inst) in (0..).zip(&code.insts) {
            match (inst.op, open) {
                (Op::Loop, parent) => {
                    open = Some(loops.len());
                    loops.push(Loop { start: position, end: position, parent });
                }
                (Op::EndLoop, Some(innermost)) => (loops[innermost].end, open) = (position, loops[innermost].parent),
                _ => {}
            }
        }
        Self(loops)
    }

    /// The loops that hold a position, from the innermost outwards.
    pub fn around(&self, position: u32) -> impl Iterator<Item = Loop> {
        let latest = self.0.partition_point(|body| body.start < position).checked_sub(1);
        std::iter::successors(latest, |&index| self.0[index].parent)
            .map(|index| self.0[index])
            .filter(move |body| position <= body.end)
    }
}

/// The interval of each register.
pub fn intervals(code: &Code) -> RegTable<Interval> {
    let mut intervals = code.table(Interval::UNUSED);
    let mut has_loops = false;
    for (position, inst) in (0..).zip(&code.insts) {
        has_loops |= matches!(inst.op, Op::Loop);
        for source in code.uses(inst) {
            let interval = &mut intervals[source.reg];
            if !interval.is_used() {
                interval.start = if code.info(source.reg).origin == Origin::Padding { position - 1 } else { 0 };
            }
            (interval.end, interval.ends_written) = (position, false);
        }
        for result in code.defs(inst) {
            let interval = &mut intervals[result.reg];
            *interval = Interval { start: interval.start.min(position), end: position, ends_written: true };
        }
    }
    intervals[Reg::NONE] = Interval::UNUSED;
    if has_loops {
        extend_over_loops(code, &mut intervals);
    }
    intervals
}

fn extend_over_loops(code: &Code, intervals: &mut RegTable<Interval>) {
    let (mut unopened, mut open, mut closed) = (Loops::of(code).0.into_iter(), Vec::<Loop>::new(), Vec::new());
    for (position, inst) in (0..).zip(&code.insts) {
        for operand in code.operands[inst.operands()].iter().filter(|_| !open.is_empty()) {
            let interval = &mut intervals[operand.reg];
            let entered = open.get(open.partition_point(|body| body.start <= interval.start));
            if let Some(body) = entered.filter(|_| interval.end == position) {
                (interval.end, interval.ends_written) = (body.end, false);
            }
        }
        match inst.op {
            Op::Loop => open.extend(unopened.next()),
            Op::EndLoop => closed.extend(open.pop()),
            _ => {}
        }
    }
    for (position, inst) in code.insts.iter().enumerate().rev() {
        match inst.op {
            Op::EndLoop => open.extend(closed.pop()),
            Op::Loop => _ = open.pop(),
            _ => {}
        }
        for result in code.defs(inst).iter().filter(|_| !open.is_empty()) {
            let interval = &mut intervals[result.reg];
            let left = open.get(open.partition_point(|body| interval.end <= body.end));
            if let Some(body) = left.filter(|_| interval.start as usize == position) {
                interval.start = body.start;
            }
        }
    }
}

/// Like [`intervals`], but the results of a message that nothing reads are held until one of the others is read.
/// Anything that took their place sooner would have to wait for the message.
pub fn until_answered(code: &Code) -> RegTable<Interval> {
    let mut intervals = intervals(code);
    for (position, inst) in code.insts.iter().enumerate().filter(|(_, inst)| matches!(inst.op, Op::Send(_))) {
        let results = code.defs(inst);
        let is_unread = |interval: Interval| interval.end as usize == position;
        if !results.iter().any(|result| is_unread(intervals[result.reg])) {
            continue;
        }
        let reads_result =
            |later: &Inst| code.uses(later).iter().any(|source| results.iter().any(|result| result.reg == source.reg));
        let later = code.insts[position + 1..].iter().take(ANSWERED_WITHIN);
        let end = position + later.take_while(|later| !later.op.is_marker() && !reads_result(later)).count();
        for result in results {
            if is_unread(intervals[result.reg]) {
                intervals[result.reg].end = end as u32;
            }
        }
    }
    intervals
}

/// How much of the registers and flags some values take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Dwords of the general registers.
    pub dwords: i32,
    /// Flags, each as wide as the thread.
    pub flags: i32,
}

impl Load {
    /// What one register takes.
    pub fn of(code: &Code, reg: Reg, simd: Simd) -> Self {
        let class = code.class(reg);
        Self { dwords: class.pressure(simd), flags: i32::from(class == Class::Flag && reg != Reg::DEAD_PIXELS) }
    }

    /// The greater of each figure.
    pub fn max(self, other: Self) -> Self {
        Self { dwords: self.dwords.max(other.dwords), flags: self.flags.max(other.flags) }
    }

    /// The general registers, rounded up.
    pub fn registers(self) -> u32 {
        self.dwords.cast_unsigned().div_ceil(8)
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { dwords: self.dwords + other.dwords, flags: self.flags + other.flags }
    }
}

impl Sub for Load {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { dwords: self.dwords - other.dwords, flags: self.flags - other.flags }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// When each register is in use, and what that adds up to.
#[derive(Clone)]
pub struct Occupancy {
    pub intervals: RegTable<Interval>,
    /// What is held just after each instruction.
    pub profile: Vec<Load>,
    pub peak: Load,
}

impl Occupancy {
    /// By [`intervals`].
    pub fn least(code: &Code, simd: Simd) -> Self {
        Self::new(code, intervals(code), simd)
    }

    /// By [`until_answered`].
    pub fn roomy(code: &Code, simd: Simd) -> Self {
        Self::new(code, until_answered(code), simd)
    }

    fn new(code: &Code, intervals: RegTable<Interval>, simd: Simd) -> Self {
        let profile = pressure(code, &intervals, simd);
        Self { intervals, peak: peak(&profile), profile }
    }
}

/// What is held just after each instruction.
pub fn pressure(code: &Code, intervals: &RegTable<Interval>, simd: Simd) -> Vec<Load> {
    let mut profile = vec![Load::default(); code.insts.len() + 1];
    for reg in code.regs().filter(|&reg| intervals[reg].is_used()) {
        let load = Load::of(code, reg, simd);
        profile[intervals[reg].start as usize] += load;
        profile[intervals[reg].release() as usize] -= load;
    }
    profile.pop();
    let mut held = Load::default();
    for change in &mut profile {
        held += *change;
        *change = held;
    }
    profile
}

/// The most that is held at once.
pub fn peak(profile: &[Load]) -> Load {
    profile.iter().copied().fold(Load::default(), Load::max)
}
