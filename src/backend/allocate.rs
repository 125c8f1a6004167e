//! Gives each register its place in the file.
//!
//! A timeline holds the set of general registers in use after each machine instruction. Placing something is a
//! union over its life and a search for a gap, so a group costs no more than its members would alone, and there is
//! no interference graph. The lives add up to at most the file's size times the code's length.

use std::ops::Range;

use super::groups::Groups;
use super::intervals::{self, Interval};
use super::mir::{Access, Class, Code, Op, Origin, Reg, RegTable, Simd};
use super::payload::Payload;
use super::scalars::{self, Bundle};
use crate::isa::Hardware;

const EVEN_REGISTERS: u128 = u128::MAX / 3;
/// A life of more instructions than this is placed early, and out of the way of the short ones.
const LONG_LIFE: u32 = 48;
/// Machine instructions to leave between two uses of a register, so that a message has read it, from best to worst.
const COOLING: [usize; 2] = [10, 4];
/// Registers that scalars leave alone, for the gaps that groups cannot fill.
const SLACK: u32 = 16;

/// Where everything lies.
pub struct Allocation {
    /// The address in bytes of each piece's copy of each register.
    pub addresses: RegTable<[u16; 2]>,
    /// The registers in use after each piece of each instruction.
    timeline: Vec<u128>,
    pieces: usize,
}

impl Allocation {
    /// How many registers are in use after the instruction at a position.
    pub fn live_after(&self, position: usize) -> u16 {
        self.timeline[(position + 1) * self.pieces - 1].count_ones() as u16
    }

    /// The most registers that are in use at once.
    pub fn peak(&self) -> u32 {
        self.timeline.iter().map(|used| used.count_ones()).max().unwrap_or(0)
    }
}

/// How to choose the order and the gaps. The first makes the best code, and the others pack more tightly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// Short lives go round the file, so that a register has cooled before it is written again.
    Rotating,
    /// Like the next, but each goes where its neighbours in time are furthest off, if it can.
    Spaced,
    /// Whatever covers the most of the timeline goes first, as low as it can.
    LargestFirst,
    /// In the order of the code, with groups from the top and the rest from the bottom.
    InOrder,
}

/// What is placed as one.
struct Item {
    parts: Range<usize>,
    start: u32,
    /// The registers times the instructions that it covers.
    area: u32,
    is_long: bool,
    is_final: bool,
}

impl Item {
    /// The least is placed first.
    fn rank(&self, strategy: Strategy) -> u32 {
        match strategy {
            _ if self.is_final => 0,
            Strategy::Rotating => {
                u32::from(!self.is_long) << 31 | u32::from(self.parts.len() == 1) << 30 | (self.start + 1)
            }
            Strategy::Spaced | Strategy::LargestFirst => !self.area,
            Strategy::InOrder => self.start + 1,
        }
    }
}

/// A register or a bundle of scalars, within an item.
struct Part {
    owner: Owner,
    offset: u32,
    size: u32,
    class: Class,
    interval: Interval,
    is_final: bool,
}

#[derive(Clone, Copy)]
enum Owner {
    Reg(Reg),
    Bundle(usize),
}

/// Places every register, or fails if there is no room.
pub fn allocate(
    code: &Code,
    groups: &Groups,
    simd: Simd,
    payload: &Payload,
    hardware: &Hardware,
) -> Option<Allocation> {
    let intervals = &groups.intervals;
    let held = || intervals::peak(&intervals::pressure(code, intervals, simd)).registers();
    let bundles = scalars::pack(code, intervals, || hardware.grf_count.saturating_sub(held() + SLACK) as usize);
    let (parts, items) = (Vec::with_capacity(code.insts.len() + 16), Vec::with_capacity(code.insts.len()));
    let mut allocator = Allocator { code, simd, hardware, bundles, parts, items };
    let pinned = allocator.collect(groups, intervals, payload);
    [Strategy::Rotating, Strategy::Spaced, Strategy::LargestFirst, Strategy::InOrder]
        .into_iter()
        .find_map(|strategy| allocator.attempt(strategy, &pinned))
}

struct Allocator<'a> {
    code: &'a Code,
    simd: Simd,
    hardware: &'a Hardware,
    bundles: Vec<Bundle>,
    parts: Vec<Part>,
    items: Vec<Item>,
}

impl Allocator<'_> {
    /// Makes the items, and gives the parts whose places are fixed, each with its register for each piece.
    fn collect(&mut self, groups: &Groups, intervals: &RegTable<Interval>, payload: &Payload) -> Vec<(Part, [u32; 2])> {
        let (code, simd) = (self.code, self.simd);
        let last = &code.insts[code.insts.len() - 1];
        let sent_last = match last.op {
            Op::Send(send) if send.access == Access::Ends => &code.uses(last)[..send.parts.into()],
            _ => &[],
        };
        let part = |reg: Reg, offset: i32| Part {
            owner: Owner::Reg(reg),
            offset: offset as u32,
            size: code.class(reg).extent(simd).0.into(),
            class: code.class(reg),
            interval: intervals[reg],
            is_final: intervals[reg].end as usize == code.insts.len() - 1
                && sent_last.iter().any(|sent| sent.reg == reg),
        };
        let mut pinned: Vec<_> =
            groups.members[0].iter().map(|member| (part(member.reg, 0), [member.offset as u32; 2])).collect();
        for members in &groups.members[1..] {
            let least = members.iter().map(|member| member.offset).min().unwrap_or(0);
            self.add_item(members.iter().map(|member| part(member.reg, member.offset - least)));
        }
        for reg in code.regs().filter(|&reg| intervals[reg].is_used() && groups.homes[reg].is_none()) {
            match (code.class(reg), code.info(reg).origin) {
                (Class::Flag | Class::Scalar, _) => {}
                (_, Origin::Input(input)) => {
                    // It may be on an odd register, where a result must not overlap it by half.
                    let interval = Interval { ends_written: true, ..intervals[reg] };
                    pinned.push((
                        Part { interval, ..part(reg, 0) },
                        [0, 1].map(|piece| payload.register(input, simd, piece)),
                    ));
                }
                _ => self.add_item([part(reg, 0)]),
            }
        }
        for index in 0..self.bundles.len() {
            let (class, interval) = (Class::PerThread(1), self.bundles[index].interval);
            self.add_item([Part { owner: Owner::Bundle(index), offset: 0, size: 1, class, interval, is_final: false }]);
        }
        pinned
    }

    fn add_item(&mut self, parts: impl IntoIterator<Item = Part>) {
        let first = self.parts.len();
        self.parts.extend(parts);
        let mut item =
            Item { parts: first..self.parts.len(), start: u32::MAX, area: 0, is_long: false, is_final: false };
        for Part { interval, size, is_final, .. } in &self.parts[first..] {
            item.start = item.start.min(interval.start);
            item.area += size * (interval.end + 1 - interval.start);
            item.is_long |= interval.end - interval.start > LONG_LIFE;
            item.is_final |= is_final;
        }
        self.items.push(item);
    }

    fn attempt(&self, strategy: Strategy, pinned: &[(Part, [u32; 2])]) -> Option<Allocation> {
        let pieces = usize::from(self.simd.pieces());
        let timeline = vec![0; self.code.insts.len() * pieces];
        let mut allocation = Allocation { addresses: self.code.table([0; 2]), timeline, pieces };
        for (part, registers) in pinned {
            for (piece, &register) in registers.iter().enumerate().take(self.copies(part)) {
                (register + part.size <= self.hardware.grf_count).then_some(())?;
                self.claim(&mut allocation, part, piece, register);
            }
        }
        let mut order: Vec<u64> =
            (0..).zip(&self.items).map(|(index, item)| u64::from(item.rank(strategy)) << 32 | index).collect();
        order.sort_unstable();
        let mut cursor = 0;
        for item in order.into_iter().map(|key| &self.items[key as u32 as usize]) {
            let parts = &self.parts[item.parts.clone()];
            for piece in (0..self.copies(&parts[0])).rev() {
                let is_final = item.is_final && piece + 1 == self.copies(&parts[0]);
                let gaps = parts
                    .iter()
                    .fold(u128::MAX, |gaps, part| gaps & self.gaps(&allocation, part, piece, is_final) >> part.offset);
                let gaps = if strategy == Strategy::Spaced && !is_final {
                    self.coolest(&allocation, parts, piece, gaps)
                } else {
                    gaps
                };
                let (lowest, highest) = (gaps.trailing_zeros(), gaps.checked_ilog2()?);
                let base = match strategy {
                    _ if is_final => highest,
                    Strategy::Rotating if !item.is_long => {
                        let onward = gaps & u128::MAX.unbounded_shl(cursor);
                        let base = if onward == 0 { lowest } else { onward.trailing_zeros() };
                        cursor = base + parts[parts.len() - 1].offset + parts[0].size;
                        base
                    }
                    Strategy::InOrder if parts.len() > 1 => highest,
                    _ => lowest,
                };
                parts.iter().for_each(|part| self.claim(&mut allocation, part, piece, base + part.offset));
            }
        }
        Some(allocation)
    }

    fn copies(&self, part: &Part) -> usize {
        part.class.extent(self.simd).1.into()
    }

    /// The part of the timeline that a piece's copy covers. Only a vector, whose lanes line up with those of other
    /// vectors, can take the place of an operand of the same instruction.
    fn life(&self, part: &Part, piece: usize) -> Range<usize> {
        let (pieces, Interval { start, end, ends_written }) = (usize::from(self.simd.pieces()), part.interval);
        let (start, end) = (start as usize * pieces, end as usize * pieces);
        match part.class {
            Class::Vector if start == 0 => 0..end + piece + usize::from(ends_written),
            Class::Vector => start + piece..end + piece + usize::from(ends_written),
            Class::PerPiece(_) => start.saturating_sub(1)..end + piece + 1,
            _ => start.saturating_sub(1)..end + pieces,
        }
    }

    /// The registers at which a part could start.
    fn gaps(&self, allocation: &Allocation, part: &Part, piece: usize, is_final: bool) -> u128 {
        let free = !allocation.timeline[self.life(part, piece)].iter().fold(0, |used, now| used | now);
        let mut gaps = (1..part.size).fold(free, |gaps, offset| gaps & free >> offset);
        if part.class == Class::Vector && part.size == 2 {
            gaps &= EVEN_REGISTERS;
        }
        if is_final && part.is_final { gaps & u128::MAX << self.hardware.first_eot_grf } else { gaps }
    }

    /// Those of the gaps that are also free for a while before and after, unless there are none.
    fn coolest(&self, allocation: &Allocation, parts: &[Part], piece: usize, gaps: u128) -> u128 {
        let clear_for = |margin: usize| {
            parts.iter().fold(gaps, |gaps, part| {
                let (life, timeline) = (self.life(part, piece), &allocation.timeline);
                let around = timeline[life.start.saturating_sub(margin)..life.start]
                    .iter()
                    .chain(timeline[life.end..].iter().take(margin));
                let used = around.fold(0, |used, now| used | now);
                (part.offset..part.offset + part.size).fold(gaps, |gaps, offset| gaps & !(used >> offset))
            })
        };
        COOLING.into_iter().map(clear_for).find(|&cool| cool != 0).unwrap_or(gaps)
    }

    fn claim(&self, allocation: &mut Allocation, part: &Part, piece: usize, register: u32) {
        let claimed = !(u128::MAX << part.size) << register;
        allocation.timeline[self.life(part, piece)].iter_mut().for_each(|used| *used |= claimed);
        let address = (register * self.hardware.grf_bytes) as u16;
        match part.owner {
            Owner::Reg(reg) if part.class.is_per_piece() => allocation.addresses[reg][piece] = address,
            Owner::Reg(reg) => allocation.addresses[reg] = [address; 2],
            Owner::Bundle(bundle) => {
                for &(reg, dword) in &self.bundles[bundle].scalars {
                    allocation.addresses[reg] = [address + 4 * u16::from(dword); 2];
                }
            }
        }
    }
}
