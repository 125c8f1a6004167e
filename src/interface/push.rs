//! Chooses the parts of buffers that arrive in registers.
//!
//! There are four ranges. Runs of words that are read become ranges, the nearest are joined until they are few
//! enough, and the least read are cut until they are small enough. What is left out is loaded by the kernel.

use super::{Buffers, Placed};
use crate::artifact::{Buffer, PUSH_UNIT, PushRange};
use crate::ssa::{Kind, Memory};
use crate::{Optimization, Options};

const MAX_RANGES: usize = 4;
/// The most units of literal constants.
const MAX_POOL_UNITS: u32 = 8;
const WORDS_PER_UNIT: u32 = PUSH_UNIT / 4;

/// A range, and how many reads it serves.
#[derive(Clone, Copy)]
struct Run {
    range: PushRange,
    reads: u32,
}

/// What one stage has pushed: ranges of buffers, then a pool of literal constants.
pub struct Pushed {
    ranges: Vec<PushRange>,
    pool: Vec<u32>,
    /// The most words that the pool may come to hold.
    pool_capacity: usize,
}

impl Pushed {
    /// Chooses ranges of at most `room` units in all.
    pub fn choose(stage: &Placed, buffers: &Buffers, room: u32, options: &Options) -> Self {
        if options.compute_runtime {
            let length = buffers.uniform_bytes.div_ceil(PUSH_UNIT).min(room);
            let whole = PushRange { buffer: Buffer::DefaultUniforms, start: 0, length };
            return Self { ranges: Vec::from_iter((length > 0).then_some(whole)), pool: Vec::new(), pool_capacity: 0 };
        }
        let mut runs = runs(stage, buffers);
        let wants_pool = options.enables(Optimization::ConstantPool);
        join(&mut runs, MAX_RANGES - usize::from(wants_pool), 1);
        join(&mut runs, MAX_RANGES, room / 4);
        runs.sort_by_key(|run| std::cmp::Reverse(run.reads));
        runs.truncate(MAX_RANGES);
        runs.sort_by_key(|run| std::cmp::Reverse(run.reads * 16 / run.range.length));
        let mut left = room;
        for run in &mut runs {
            run.range.length = run.range.length.min(left);
            left -= run.range.length;
        }
        let ranges: Vec<PushRange> = runs.iter().map(|run| run.range).filter(|range| range.length > 0).collect();
        let pool_units = if wants_pool && ranges.len() < MAX_RANGES { left.min(MAX_POOL_UNITS) } else { 0 };
        Self { ranges, pool: Vec::new(), pool_capacity: (pool_units * WORDS_PER_UNIT) as usize }
    }

    /// Where a byte of a buffer is among the pushed bytes.
    pub fn find(&self, buffer: Buffer, offset: u32) -> Option<u32> {
        let mut before = 0;
        for range in &self.ranges {
            let within = offset.wrapping_sub(range.start * PUSH_UNIT);
            if range.buffer == buffer && within < range.length * PUSH_UNIT {
                return Some(before + within);
            }
            before += range.length * PUSH_UNIT;
        }
        None
    }

    /// Where a literal constant is among the pushed bytes, if it is in the pool.
    pub fn find_literal(&self, bits: u32) -> Option<u32> {
        Some(self.range_units() * PUSH_UNIT + 4 * self.pool.iter().position(|&word| word == bits)? as u32)
    }

    /// Like [`Self::find_literal`], but adds the constant if there is room.
    pub fn add_literal(&mut self, bits: u32) -> Option<u32> {
        if self.pool.len() < self.pool_capacity && !self.pool.contains(&bits) {
            self.pool.push(bits);
        }
        self.find_literal(bits)
    }

    /// Stops the pool from taking more registers, since every kernel of a stage must find the same layout.
    pub fn freeze(&mut self) {
        self.pool_capacity = self.pool.len().next_multiple_of(WORDS_PER_UNIT as usize);
    }

    /// The units pushed in all.
    pub fn units(&self) -> u32 {
        self.range_units() + (self.pool.len() as u32).div_ceil(WORDS_PER_UNIT)
    }

    /// The final ranges. The pool goes into the constant data.
    pub fn finish(mut self, buffers: &mut Buffers) -> Vec<PushRange> {
        if !self.pool.is_empty() {
            let (start, length) = (buffers.add_constants(&self.pool) / PUSH_UNIT, self.units() - self.range_units());
            self.ranges.push(PushRange { buffer: Buffer::ConstantData, start, length });
        }
        self.ranges
    }

    fn range_units(&self) -> u32 {
        self.ranges.iter().map(|range| range.length).sum()
    }
}

/// The unbroken runs of units that are read, in order.
fn runs(stage: &Placed, buffers: &Buffers) -> Vec<Run> {
    let read = stage.kinds().filter_map(|(_, kind)| match kind {
        Kind::Fixed(word) if matches!(word.memory, Memory::Uniform(_) | Memory::UniformBlock(_)) => {
            let (buffer, start) = buffers.locate(word.memory, word.element.into())?;
            Some((buffer, start.saturating_add(u32::from(word.word) * 4) / PUSH_UNIT))
        }
        _ => None,
    });
    let mut units: Vec<(Buffer, u32)> = read.collect();
    units.sort_unstable();
    let run = |units: &[(Buffer, u32)]| {
        let ((buffer, start), (_, last)) = (units[0], units[units.len() - 1]);
        Run { range: PushRange { buffer, start, length: last + 1 - start }, reads: units.len() as u32 }
    };
    units.chunk_by(|a, b| a.0 == b.0 && b.1 <= a.1 + 1).map(run).collect()
}

/// Joins neighbours, nearest first, until there are only `wanted` or the gaps are wider than `widest_gap`.
fn join(runs: &mut Vec<Run>, wanted: usize, widest_gap: u32) {
    for gap in 1..=widest_gap {
        let mut surplus = runs.len().saturating_sub(wanted);
        runs.dedup_by(|next, run| {
            let end = run.range.start + run.range.length;
            let joins = surplus > 0 && next.range.buffer == run.range.buffer && next.range.start - end <= gap;
            if joins {
                run.range.length = next.range.start + next.range.length - run.range.start;
                run.reads += next.reads;
                surplus -= 1;
            }
            joins
        });
    }
}
