//! Which registers an instruction reads and writes.

use std::ops::{BitOr, BitOrAssign, Range};

use super::{Instruction, Operand, Place, Register, Target, set_bits};

/// Consecutive general registers, perhaps none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GrfRange {
    /// The first register.
    pub start: u16,
    /// One past the last.
    pub end: u16,
}

impl GrfRange {
    /// The registers' numbers.
    pub const fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether there are none.
    pub const fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether the two share a register.
    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    /// A bit for each register.
    pub const fn mask(self) -> u128 {
        u128::MAX.unbounded_shl(self.start as u32) & !u128::MAX.unbounded_shl(self.end as u32)
    }

    /// So many registers from the one that an operand names, if that is a general one.
    pub fn whole(operand: Operand, count: u8) -> Self {
        operand
            .grf_number()
            .map_or_else(Self::default, |first| Self { start: first.into(), end: u16::from(first) + u16::from(count) })
    }
}

/// A set of architecture registers. Flags are tracked by the byte, which serves eight lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArchSet(u32);

impl ArchSet {
    /// One more than the largest of [`ArchSet::indices`].
    pub const CAPACITY: usize = 22;
    /// No register.
    pub const EMPTY: Self = Self(0);
    /// Every flag.
    pub const FLAGS: Self = Self(0xffff);
    /// Every accumulator.
    pub const ACCUMULATORS: Self = Self(0xf << 16);
    /// `a0`.
    pub const ADDRESS: Self = Self(1 << 20);
    /// `sr0`, `cr0`, `ce0` and `tm0`.
    pub const THREAD_STATE: Self = Self(1 << 21);

    /// The flag bytes that hold these bits, counting from bit 0 of `f0`.
    pub fn flag_bits(bits: Range<u32>) -> Self {
        Self(ones(bits.start / 8..bits.end.div_ceil(8)) & Self::FLAGS.0)
    }

    /// These accumulators.
    pub fn accumulators(numbers: Range<u32>) -> Self {
        Self((ones(numbers) << 16) & Self::ACCUMULATORS.0)
    }

    /// Whether the two share a register.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The registers that are not in `other`.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// One of the registers that the two share, if they share any.
    pub fn shared_with(self, other: Self) -> Option<Register> {
        Some(match set_bits(self.0 & other.0).next()? as u8 {
            byte @ 0..16 => Register::Flag(byte / 4),
            index @ 16..20 => Register::Accumulator(index - 16),
            20 => Register::Address,
            _ => Register::State,
        })
    }

    /// A small number for each member, to index tables with.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        set_bits(self.0)
    }
}

fn ones(bits: Range<u32>) -> u32 {
    ((1u64 << bits.end.min(32)) - (1u64 << bits.start.min(32))) as u32
}

impl BitOr for ArchSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for ArchSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The registers that an instruction touches, in whole or in part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The general registers of each direct source.
    pub reads: [GrfRange; 3],
    /// The general registers of a direct destination.
    pub writes: GrfRange,
    /// Architecture registers read, by name or implicitly.
    pub arch_reads: ArchSet,
    /// Architecture registers written, by name or implicitly.
    pub arch_writes: ArchSet,
    /// Whether a source is indirect, and so may read general registers not listed here.
    pub reads_indirectly: bool,
    /// Whether the destination is indirect.
    pub writes_indirectly: bool,
}

impl Instruction {
    /// The registers that the instruction touches.
    pub fn footprint(&self, target: Target) -> Footprint {
        let mut footprint = Footprint { arch_reads: self.predicate_bytes(), ..Footprint::default() };
        if let Some(send) = self.send_fields() {
            let lengths = send.descriptor.lengths();
            footprint.reads[0] = GrfRange::whole(self.src[0], lengths.payload);
            footprint.reads[1] = GrfRange::whole(self.src[1], lengths.second_payload);
            footprint.writes = GrfRange::whole(self.dst, lengths.result);
            if send.descriptor_in_a0 || send.extended_in_a0.is_some() {
                footprint.arch_reads |= ArchSet::ADDRESS;
            }
        } else if self.opcode.is_arithmetic() {
            self.add_operands(target, &mut footprint);
        }
        footprint
    }

    /// The general registers read and those written, counting only the 32 bytes of each from `32 * part`.
    pub fn registers_by_part(&self, target: Target, part: u32) -> [u128; 2] {
        let (footprint, parts) = (self.footprint(target), target.grf_bytes() / 32);
        let mask = |(mut range, operand): (GrfRange, Operand)| {
            if self.opcode.is_arithmetic() && !range.is_empty() {
                let last = operand.byte_offset() + operand.span(self.exec_size) - 1;
                range.start += u16::from(operand.byte_offset() / 32 % parts > part);
                range.end -= u16::from(last / 32 % parts < part);
            }
            range.mask()
        };
        let reads = footprint.reads.into_iter().zip(self.src).map(mask).fold(0, |all, one| all | one);
        [reads, mask((footprint.writes, self.dst))]
    }

    fn add_operands(&self, target: Target, footprint: &mut Footprint) {
        for (range, &source) in footprint.reads.iter_mut().zip(self.sources()) {
            *range = self.touched(target, source, &mut footprint.arch_reads);
            footprint.reads_indirectly |= matches!(source.place, Place::Indirect { .. });
        }
        footprint.writes = self.touched(target, self.dst, &mut footprint.arch_writes);
        footprint.writes_indirectly = matches!(self.dst.place, Place::Indirect { .. });
        if footprint.reads_indirectly || footprint.writes_indirectly {
            footprint.arch_reads |= ArchSet::ADDRESS;
        }
        if self.writes_flag() {
            footprint.arch_writes |= self.flag_bytes(self.flag.0, 1);
        }
        let implicit = || {
            let bytes = u32::from(self.exec_size) * self.dst.ty.bytes();
            ArchSet::accumulators(0..bytes.div_ceil(target.grf_bytes()))
        };
        if self.opcode.accumulates() {
            footprint.arch_reads |= implicit();
        }
        if self.writes_accumulator(target) {
            footprint.arch_writes |= implicit();
        }
    }

    /// An operand's general registers; its architecture registers are added to `arch`.
    fn touched(&self, target: Target, operand: Operand, arch: &mut ArchSet) -> GrfRange {
        let Place::Direct { register, offset } = operand.place else { return GrfRange::default() };
        let end = u32::from(offset) + operand.span(self.exec_size);
        let count = (end + target.grf_bytes() - 1) >> target.grf_bytes().trailing_zeros();
        *arch |= match register {
            Register::Grf(first) => return GrfRange { start: first.into(), end: u16::from(first) + count as u16 },
            Register::Null => ArchSet::EMPTY,
            Register::Address => ArchSet::ADDRESS,
            Register::Accumulator(first) => ArchSet::accumulators(first.into()..u32::from(first) + count),
            Register::Flag(number) => {
                let base = u32::from(number) * 32;
                ArchSet::flag_bits(base + u32::from(offset) * 8..base + end * 8)
            }
            Register::ChannelEnable | Register::State | Register::Control | Register::Timestamp => {
                ArchSet::THREAD_STATE
            }
        };
        GrfRange::default()
    }

    fn predicate_bytes(&self) -> ArchSet {
        match self.predicate {
            None => ArchSet::EMPTY,
            Some(predicate) if predicate.group.is_vertical() => {
                self.flag_bytes(self.flag.half(), 1) | self.flag_bytes(self.flag.half() + 2, 1)
            }
            Some(predicate) => self.flag_bytes(self.flag.0, predicate.group.width(self.exec_size)),
        }
    }

    /// The bytes of a flag that serve this instruction's lanes, taken in aligned groups.
    fn flag_bytes(&self, flag: u8, group: u32) -> ArchSet {
        let first = (u32::from(flag) * 16 + u32::from(self.channel_offset)) & !(group - 1);
        ArchSet::flag_bits(first..first + u32::from(self.exec_size).max(group))
    }
}
