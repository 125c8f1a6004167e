//! Decides which registers must lie side by side, so that payloads and results need no copies.
//!
//! A *group* fixes the offsets of its members, and the allocator places it as one. A message's run of operands can
//! join the group of any one of them, and members that are not live together can have the same offset: so a colour
//! computed from a texel can overwrite it. A send has two payloads, and is split where that saves the most copies.

use std::ops::Range;

use smallvec::SmallVec;

use super::intervals::{self, Interval};
use super::mir::{Access, Class, Code, Inst, Op, Operand, Origin, Reg, RegTable, Simd};
use super::payload::Payload;
use crate::isa::message::Message;

/// The most registers that a group may span.
const WIDEST: i32 = 16;

/// A register's place in a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub reg: Reg,
    /// In general registers, from an arbitrary origin.
    pub offset: i32,
    size: i32,
    life: Life,
}

/// When a register is live, in half positions: copies before and after an instruction take the odd ones.
#[derive(Clone, Copy)]
struct Life(u32, u32);

/// The constraints that messages put on the allocator.
pub struct Groups {
    /// The members of each group. The first group is the thread's payload, whose offsets are register numbers.
    pub members: Vec<SmallVec<Member, 4>>,
    /// The group and offset of each register that has one.
    pub homes: RegTable<Option<(u32, i32)>>,
    /// When each register is in use.
    pub intervals: RegTable<Interval>,
}

/// Forms the groups, adding the copies that cannot be avoided. Without `sharing`, each group serves one run.
pub fn form(code: &mut Code, simd: Simd, payload: &Payload, sharing: bool) -> Groups {
    let measure = if sharing { intervals::until_answered } else { intervals::intervals };
    let groups = Groups { members: vec![SmallVec::new()], homes: code.table(None), intervals: measure(code) };
    let mut former = Former { groups, simd, sharing, copies: Vec::new(), code };
    if simd.is_narrowest() {
        for reg in former.code.regs() {
            if let (Origin::Input(input), true) = (former.code.info(reg).origin, former.groups.intervals[reg].is_used())
            {
                former.enrol(reg, 0, payload.register(input, simd, 0) as i32, former.life(reg));
            }
        }
    }
    for position in 0..former.code.insts.len() {
        former.message(position);
    }
    let Former { mut groups, copies, .. } = former;
    if !copies.is_empty() {
        let mut merged: Vec<(u32, Inst)> =
            (0..).step_by(2).zip(std::mem::take(&mut code.insts)).chain(copies).collect();
        merged.sort_by_key(|&(moment, _)| moment);
        code.insts = merged.into_iter().map(|(_, inst)| inst).collect();
        groups.intervals = measure(code);
    }
    groups
}

/// Operands that must be side by side.
#[derive(Clone)]
struct Run {
    places: Range<usize>,
    /// When a copy that stood in for one of them would be live.
    copy_life: Life,
    is_result: bool,
    /// Whether they end the thread, and so must lie at the top of the file.
    is_final: bool,
}

/// Where a run could go.
#[derive(Clone, Copy)]
struct Plan {
    /// An existing group, and the offset there of the first operand.
    anchor: Option<(u32, i32)>,
    /// A bit for each operand that must be copied.
    copied: u16,
}

struct Former<'a> {
    code: &'a mut Code,
    simd: Simd,
    sharing: bool,
    groups: Groups,
    /// The copies to add, each with its half position.
    copies: Vec<(u32, Inst)>,
}

impl Former<'_> {
    fn message(&mut self, position: usize) {
        let inst = self.code.insts[position];
        let Op::Send(mut send) = inst.op else { return };
        if send.narrow_result.is_some() {
            return;
        }
        let (moment, first, parts) = (2 * position as u32, inst.uses().start, usize::from(send.parts));
        let payload = |places: Range<usize>| Run {
            places: first + places.start..first + places.end,
            copy_life: Life(moment - 1, moment),
            is_result: false,
            is_final: send.access == Access::Ends,
        };
        let halves = |split: usize| [payload(0..split), payload(split..parts)];
        let split = match self.code.class(self.code.operands[first].reg) {
            _ if matches!(send.message, Message::Lsc(_)) => send.split.into(),
            // Headers serve many messages, and would put the vectors that follow them on odd registers.
            Class::Vector if parts > 2 => {
                let cost = |split| halves(split).iter().map(|run| self.cost(run, position)).sum::<u32>();
                let (middle, mut best) = (parts / 2, (u32::MAX, 1));
                let outwards = (0..=parts - middle).flat_map(|away| [middle.wrapping_sub(away + 1), middle + away + 1]);
                for split in [middle].into_iter().chain(outwards).filter(|split| (1..=parts).contains(split)) {
                    best = std::cmp::min_by_key(best, (cost(split), split), |&(cost, _)| cost);
                    if best.0 == 0 {
                        break;
                    }
                }
                best.1
            }
            _ => 1,
        };
        let result = Run { places: inst.defs(), copy_life: Life(moment, moment + 1), is_result: true, is_final: false };
        halves(split).iter().chain([&result]).for_each(|run| self.commit(run, &inst));
        send.split = split as u8;
        self.code.insts[position].op = Op::Send(send);
    }

    /// Counts copies, and less heavily, the values that later messages might want elsewhere.
    fn cost(&self, run: &Run, position: usize) -> u32 {
        let outlives = |operand: &&Operand| self.groups.intervals[operand.reg].end as usize > position;
        let tied = if run.places.len() > 1 {
            self.code.operands[run.places.clone()].iter().filter(outlives).count()
        } else {
            0
        };
        16 * self.plan(run).copied.count_ones() + tied as u32
    }

    fn plan(&self, run: &Run) -> Plan {
        let operands = &self.code.operands[run.places.clone()];
        let is_free =
            |reg: Reg| self.groups.homes[reg].is_none() && !matches!(self.code.info(reg).origin, Origin::Input(_));
        if operands.len() == 1 && !run.is_final {
            return Plan { anchor: None, copied: 0 };
        }
        let copied =
            (0..).zip(operands).fold(0, |copied, (bit, operand)| copied | u16::from(!is_free(operand.reg)) << bit);
        let (mut best, mut offset) = (Plan { anchor: None, copied }, 0);
        for operand in operands.iter().filter(|_| self.sharing && copied != 0) {
            if let Some((group, home)) =
                self.groups.homes[operand.reg].filter(|&(group, _)| group != 0 || !run.is_final)
                && best.anchor != Some((group, home - offset))
                && let Some(copied) = self.copies_to_join(run, group, home - offset, is_free)
                && copied.count_ones() < best.copied.count_ones()
            {
                best = Plan { anchor: Some((group, home - offset)), copied };
            }
            offset += self.size(operand.reg);
        }
        best
    }

    /// The operands that must be copied for a run to start at `offset` in a group, if it can.
    fn copies_to_join(&self, run: &Run, group: u32, start: i32, is_free: impl Fn(Reg) -> bool) -> Option<u16> {
        let (members, mut copied, mut offset) = (&self.groups.members[group as usize], 0, start);
        for (bit, operand) in self.code.operands[run.places.clone()].iter().enumerate() {
            let size = self.size(operand.reg);
            let is_vacant = |life: Life| {
                let meets = |other: &Member| other.offset < offset + size && offset < other.offset + other.size;
                !members.iter().any(|other| meets(other) && other.life.0 < life.1 && life.0 < other.life.1)
            };
            let stays = self.groups.homes[operand.reg] == Some((group, offset));
            if !(stays || (is_free(operand.reg) && is_vacant(self.life(operand.reg)))) {
                (self.code.class(operand.reg) == Class::Vector && is_vacant(run.copy_life)).then_some(())?;
                copied |= 1 << bit;
            }
            offset += size;
        }
        let is_near = |other: &Member| offset - other.offset <= WIDEST && other.offset + other.size - start <= WIDEST;
        (if group == 0 { start > 1 } else { members.iter().all(is_near) }).then_some(copied)
    }

    fn commit(&mut self, run: &Run, message: &Inst) {
        let plan = self.plan(run);
        if run.places.len() <= 1 && plan.copied == 0 {
            return;
        }
        let (group, mut offset) = plan.anchor.unwrap_or_else(|| {
            self.groups.members.push(SmallVec::new());
            (self.groups.members.len() as u32 - 1, 0)
        });
        for (bit, place) in run.places.clone().enumerate() {
            let operand = self.code.operands[place];
            if plan.copied >> bit & 1 != 0 {
                let copy = self.code.new_operand(self.code.class(operand.reg));
                self.groups.homes.extend_to(self.code, None);
                let (moment, to, from) = match run.is_result {
                    true => (run.copy_life.1, operand, copy),
                    false => (run.copy_life.0, copy, operand),
                };
                self.copies.push((moment, self.code.copy(to, from, None, message.span)));
                self.code.operands[place] = copy;
                self.enrol(copy.reg, group, offset, run.copy_life);
            } else if self.groups.homes[operand.reg].is_none() {
                self.enrol(operand.reg, group, offset, self.life(operand.reg));
            }
            offset += self.size(operand.reg);
        }
    }

    fn enrol(&mut self, reg: Reg, group: u32, offset: i32, life: Life) {
        let member = Member { reg, offset, size: self.size(reg), life };
        self.groups.members[group as usize].push(member);
        self.groups.homes[reg] = Some((group, offset));
    }

    fn size(&self, reg: Reg) -> i32 {
        self.code.class(reg).extent(self.simd).0.into()
    }

    fn life(&self, reg: Reg) -> Life {
        let interval = self.groups.intervals[reg];
        // The allocator keeps anything but a vector apart from the other operands of its first and last instruction.
        let margin = u32::from(self.code.class(reg) != Class::Vector);
        Life((2 * interval.start).saturating_sub(margin), 2 * interval.end + margin.max(interval.ends_written.into()))
    }
}
