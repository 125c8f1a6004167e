//! One machine instruction, as the back end builds it and the decoder returns it.

use bitflags::bitflags;
use strum::{EnumString, FromRepr, IntoStaticStr};

use super::message::{Descriptor, Lengths, Message};
use super::{Format, MathFunction, Opcode, Operand, Pipe, Region, Swsb, SyncFunction, Target, Type};

/// Sixteen flag bits: 0 is `f0.0`, 1 is `f0.1`, 2 is `f1.0`, and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flag(pub u8);

impl Flag {
    /// `f{register}.{half}`.
    pub const fn new(register: u8, half: u8) -> Self {
        Self(register * 2 + half)
    }

    /// The 32-bit register.
    pub const fn register(self) -> u8 {
        self.0 / 2
    }

    /// The half of that register.
    pub const fn half(self) -> u8 {
        self.0 % 2
    }
}

/// Which flag bits decide for a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum PredicateGroup {
    /// The lane's own.
    #[strum(serialize = "")]
    Lane = 1,
    /// The lane's own in either of `f0` and `f1`.
    AnyV,
    /// The lane's own in both of `f0` and `f1`.
    AllV,
    /// Any in its aligned group of 2.
    Any2H,
    /// All in its aligned group of 2.
    All2H,
    /// Any in its aligned group of 4.
    Any4H,
    /// All in its aligned group of 4.
    All4H,
    /// Any in its aligned group of 8.
    Any8H,
    /// All in its aligned group of 8.
    All8H,
    /// Any in its aligned group of 16.
    Any16H,
    /// All in its aligned group of 16.
    All16H,
    /// Any of the 32.
    Any32H,
    /// All of the 32.
    All32H,
    /// Any of the instruction's lanes. Xe2 has this and the next in place of those above.
    Any,
    /// All of the instruction's lanes.
    All,
}

impl PredicateGroup {
    /// The number of neighbouring bits that an instruction of so many lanes combines.
    pub const fn width(self, exec_size: u8) -> u32 {
        if matches!(self, Self::Any | Self::All) { exec_size as u32 } else { 1 << (self as u32 / 2).saturating_sub(1) }
    }

    /// Whether all of the combined bits must be set, rather than any.
    pub const fn needs_all(self) -> bool {
        self as u8 % 2 == 1
    }

    /// Whether bits are combined across flag registers.
    pub const fn is_vertical(self) -> bool {
        matches!(self, Self::AnyV | Self::AllV)
    }
}

/// A test of the instruction's flag that turns lanes off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// Which bits decide for a lane.
    pub group: PredicateGroup,
    /// Whether the outcome is inverted.
    pub inverted: bool,
}

impl Predicate {
    /// Lanes whose bit is set.
    pub const SET: Self = Self { group: PredicateGroup::Lane, inverted: false };
    /// Lanes whose bit is clear.
    pub const CLEAR: Self = Self { group: PredicateGroup::Lane, inverted: true };
}

/// A condition modifier: a test of the result against zero, or of the two sources of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Condition {
    /// Equal.
    Eq = 1,
    /// Not equal, or unordered.
    Ne = 2,
    /// Greater.
    Gt = 3,
    /// Greater or equal.
    Ge = 4,
    /// Less.
    Lt = 5,
    /// Less or equal.
    Le = 6,
    /// Signed overflow.
    #[strum(serialize = "ov")]
    Overflow = 8,
    /// Unordered: a NaN.
    #[strum(serialize = "un")]
    Unordered = 9,
}

bitflags! {
    /// An instruction's rarer control bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Options: u8 {
        /// The result also goes to the accumulator.
        const ACCUMULATOR_WRITE = 1;
        /// The message ends the thread.
        const END_OF_THREAD = 1 << 1;
        /// Fused threads send the message one after the other, as their descriptors may differ.
        const SERIALIZE = 1 << 2;
        /// No other thread issues between this instruction and the next.
        const ATOMIC = 1 << 3;
        /// The instruction keeps its 16-byte form, so that a loader can patch it.
        const NO_COMPACT = 1 << 4;
        /// The extended descriptor in `a0` is only a surface state's offset. The send holds the second length.
        const SURFACE_STATE = 1 << 5;
    }
}

/// A unit that receives messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, FromRepr, IntoStaticStr)]
#[repr(u8)]
pub enum SharedFunction {
    /// Nothing.
    #[strum(serialize = "null")]
    Null = 0,
    /// The texture sampler.
    #[strum(serialize = "smpl")]
    Sampler = 2,
    /// The message gateway, which runs barriers.
    #[strum(serialize = "gtwy")]
    Gateway = 3,
    /// The render cache.
    #[strum(serialize = "rc")]
    RenderCache = 5,
    /// The unified return buffer, which holds vertices and patches.
    #[strum(serialize = "urb")]
    Urb = 6,
    /// The thread spawner.
    #[strum(serialize = "ts")]
    Spawner = 7,
    /// The read-only constant cache.
    #[strum(serialize = "dcro")]
    ConstantCache = 9,
    /// Data cache port 0.
    #[strum(serialize = "dc0")]
    DataCache0 = 10,
    /// The pixel interpolator.
    #[strum(serialize = "pixi")]
    Interpolator = 11,
    /// Data cache port 1.
    #[strum(serialize = "dc1")]
    DataCache1 = 12,
    /// The load-store cache, for images.
    #[strum(serialize = "tgm")]
    Typed = 13,
    /// The load-store cache, for shared local memory.
    #[strum(serialize = "slm")]
    Shared = 14,
    /// The load-store cache, for buffers and scratch.
    #[strum(serialize = "ugm")]
    Untyped = 15,
}

/// The fields of a `send`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Send {
    /// The unit and the two descriptors. A descriptor that is read from `a0` is not encoded, but
    /// its lengths here still give the instruction's footprint.
    pub descriptor: Descriptor,
    /// Whether the descriptor is read from `a0.0`.
    pub descriptor_in_a0: bool,
    /// The dword of `a0` from which the extended descriptor is read, if any.
    pub extended_in_a0: Option<u8>,
}

/// A branch's targets, as indices into its kernel's instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Branch {
    /// Where to go when no lane remains enabled; for `while`, the loop's first instruction.
    pub jip: u32,
    /// Where the parked lanes resume. `endif` and `while` have none.
    pub uip: u32,
}

/// The fields that only some instructions have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Nothing more.
    None,
    /// A message's descriptors.
    Send(Send),
    /// A branch's targets.
    Branch(Branch),
}

/// A machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation.
    pub opcode: Opcode,
    /// The number of lanes: a power of two up to 32.
    pub exec_size: u8,
    /// The first lane's place in the execution mask and the flag.
    pub channel_offset: u8,
    /// Whether lanes run whatever the execution mask says.
    pub no_mask: bool,
    /// The test of `flag` that turns lanes off.
    pub predicate: Option<Predicate>,
    /// The test whose outcome goes to `flag`, or by which `sel` and `csel` choose.
    pub condition: Option<Condition>,
    /// The flag that the predicate reads and the condition writes.
    pub flag: Flag,
    /// Whether the result is clamped: a float to [0, 1], an integer to its type's range.
    pub saturate: bool,
    /// The rarer control bits.
    pub options: Options,
    /// The scoreboard annotation.
    pub swsb: Swsb,
    /// The destination, whose region is [`Region::strided`].
    pub dst: Operand,
    /// The sources; see [`Instruction::sources`].
    pub src: [Operand; 3],
    /// Descriptors or branch targets.
    pub detail: Detail,
}

const _: () = assert!(size_of::<Instruction>() <= 96);

impl Instruction {
    /// An instruction with no operands yet.
    pub const fn bare(opcode: Opcode, exec_size: u8) -> Self {
        Self {
            opcode,
            exec_size,
            channel_offset: 0,
            no_mask: false,
            predicate: None,
            condition: None,
            flag: Flag(0),
            saturate: false,
            options: Options::empty(),
            swsb: Swsb::NONE,
            dst: Operand::null(Type::UD),
            src: [Operand::NONE; 3],
            detail: Detail::None,
        }
    }

    /// An arithmetic instruction of one, two or three sources.
    ///
    /// Regions are rewritten to equivalent ones that the instruction can hold: a scalar
    /// destination gets stride 1, the sources of a single lane become scalars, and rows are eight
    /// wide where they can be, as Xe-LP's compaction tables favour. See [`Instruction::regions_for`].
    pub fn new(opcode: Opcode, exec_size: u8, dst: Operand, sources: &[Operand]) -> Self {
        debug_assert_eq!(sources.len(), opcode.source_count(), "{opcode:?}");
        let dst = dst.strided(dst.region.stride(exec_size).unwrap_or(1).max(1));
        let mut instruction = Self { dst, ..Self::bare(opcode, exec_size) };
        for (index, (slot, source)) in instruction.src.iter_mut().zip(sources).enumerate() {
            *slot = source.with_region(match (source.region.stride(exec_size), sources.len(), index) {
                (Some(_), ..) if exec_size == 1 => Region::SCALAR,
                (Some(stride), 3, 2) => Region::strided(stride),
                (Some(1), ..) | (Some(2 | 4), 1 | 2, _) if let Some(rows) = source.rows_of_eight(exec_size) => rows,
                (Some(2), 3, _) => Region::ternary(4, 2),
                _ => source.region,
            });
        }
        instruction
    }

    /// The instruction with the equivalent regions that a target's compaction tables favour.
    pub fn regions_for(mut self, target: Target) -> Self {
        if target.hardware().aligned_regions && self.opcode.is_arithmetic() {
            let is_ternary = self.opcode.format() == Format::Ternary;
            for source in &mut self.src[..self.opcode.source_count()] {
                let stride = source.region.stride(self.exec_size).filter(|&stride| stride < 2 || !is_ternary);
                source.region = stride.map_or(source.region, Region::strided);
            }
        }
        self
    }

    /// `mov`.
    pub fn mov(exec_size: u8, dst: Operand, source: Operand) -> Self {
        Self::new(Opcode::Mov, exec_size, dst, &[source])
    }

    /// `math`.
    pub fn math(function: MathFunction, exec_size: u8, dst: Operand, sources: &[Operand]) -> Self {
        Self::new(Opcode::Math(function), exec_size, dst, sources)
    }

    /// A `send` between general registers, each `None` if its length is zero.
    pub fn send(exec_size: u8, result: Option<u8>, payloads: [Option<u8>; 2], descriptor: Descriptor) -> Self {
        let operand = |grf: Option<u8>| grf.map_or(Operand::null(Type::UD), |number| Operand::grf(number, Type::UD));
        Self {
            dst: operand(result),
            src: [operand(payloads[0]), operand(payloads[1]), Operand::NONE],
            detail: Detail::Send(Send { descriptor, descriptor_in_a0: false, extended_in_a0: None }),
            ..Self::bare(Opcode::Send, exec_size)
        }
    }

    /// A branch to the instructions with these indices.
    pub const fn branch(opcode: Opcode, exec_size: u8, jip: u32, uip: u32) -> Self {
        Self { detail: Detail::Branch(Branch { jip, uip }), ..Self::bare(opcode, exec_size) }
    }

    /// A `sync` that runs whatever the execution mask says.
    pub const fn sync(function: SyncFunction) -> Self {
        Self::bare(Opcode::Sync(function), 1).unmasked()
    }

    /// `sync.allrd` or `sync.allwr` on the tokens whose bits are set.
    pub const fn sync_tokens(function: SyncFunction, tokens: u32) -> Self {
        Self { src: [Operand::ud(tokens), Operand::NONE, Operand::NONE], ..Self::sync(function) }
    }

    /// The instruction with NoMask set.
    pub const fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    /// The instruction on the lanes from `channel_offset` up.
    pub const fn at_channel(self, channel_offset: u8) -> Self {
        Self { channel_offset, ..self }
    }

    /// The instruction under a predicate.
    pub const fn predicated(self, predicate: Predicate, flag: Flag) -> Self {
        Self { predicate: Some(predicate), flag, ..self }
    }

    /// The instruction with a condition modifier.
    pub const fn with_condition(self, condition: Condition, flag: Flag) -> Self {
        Self { condition: Some(condition), flag, ..self }
    }

    /// The instruction with its result clamped.
    pub const fn saturated(self) -> Self {
        Self { saturate: true, ..self }
    }

    /// The instruction with more control bits set.
    pub const fn with_options(self, options: Options) -> Self {
        Self { options: self.options.union(options), ..self }
    }

    /// The instruction with a scoreboard annotation.
    pub const fn with_swsb(self, swsb: Swsb) -> Self {
        Self { swsb, ..self }
    }

    /// The sources in use.
    pub fn sources(&self) -> &[Operand] {
        &self.src[..self.opcode.source_count()]
    }

    /// A send's fields.
    pub const fn send_fields(&self) -> Option<&Send> {
        match &self.detail {
            Detail::Send(send) => Some(send),
            _ => None,
        }
    }

    /// A send's payload and result lengths.
    pub fn lengths(&self) -> Option<Lengths> {
        self.send_fields().map(|send| send.descriptor.lengths())
    }

    /// What a send asks for, if its descriptor is a known one.
    pub fn message(&self, target: Target) -> Option<Message> {
        Message::decode(target, self.send_fields()?.descriptor)
    }

    /// A branch's targets.
    pub const fn targets(&self) -> Option<Branch> {
        match self.detail {
            Detail::Branch(branch) => Some(branch),
            _ => None,
        }
    }

    /// The indices that a branch names: its JIP, then its UIP if it has one.
    pub fn branch_targets(&self) -> impl Iterator<Item = u32> + use<> {
        let count = if self.opcode.format() == Format::JumpAndResume { 2 } else { 1 };
        self.targets().into_iter().flat_map(move |Branch { jip, uip }| [jip, uip].into_iter().take(count))
    }

    /// Whether this is the send that ends its thread.
    pub const fn ends_thread(&self) -> bool {
        self.options.contains(Options::END_OF_THREAD)
    }

    /// Whether the condition modifier writes the flag.
    pub const fn writes_flag(&self) -> bool {
        self.condition.is_some() && !matches!(self.opcode, Opcode::Sel | Opcode::Csel)
    }

    /// Whether the instruction completes out of order, and so is tracked by a token.
    pub const fn is_out_of_order(&self, target: Target) -> bool {
        self.opcode.is_send() || (matches!(self.opcode, Opcode::Math(_)) && target.hardware().math_uses_token)
    }

    /// The in-order pipe in whose distances the instruction counts, if any.
    ///
    /// Intel's and Mesa's compilers disagree about `nop` and `halt`. Leaving them out is safe
    /// either way, as it only shortens distances.
    pub const fn pipe(&self, target: Target) -> Option<Pipe> {
        match self.opcode {
            Opcode::Sync(_) | Opcode::Nop | Opcode::Halt | Opcode::Illegal => None,
            _ if self.is_out_of_order(target) => None,
            _ if !target.hardware().has_split_pipes() => Some(Pipe::Implied),
            Opcode::Math(_) => Some(Pipe::Math),
            _ if matches!(self.dst.ty, Type::DF) => Some(Pipe::Long),
            _ if self.dst.ty.is_float() => Some(Pipe::Float),
            _ => Some(Pipe::Int),
        }
    }

    /// Whether the instruction writes the accumulator without naming it.
    pub fn writes_accumulator(&self, target: Target) -> bool {
        let must = matches!(self.opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb);
        self.options.contains(Options::ACCUMULATOR_WRITE) || (must && !target.hardware().accumulator_write_control)
    }

    /// Whether an arithmetic instruction takes two passes, of which the first writes before the second reads.
    pub fn runs_as_halves(&self, target: Target) -> bool {
        let lane_bytes = self.execution_bytes().max(self.dst.ty.bytes() * u32::from(self.dst.region.vertical));
        self.exec_size > 1 && u32::from(self.exec_size) * lane_bytes > target.grf_bytes()
    }

    /// The size in bytes of the type that the instruction computes in: its widest source's, and
    /// at least a word.
    pub fn execution_bytes(&self) -> u32 {
        self.sources().iter().map(|source| source.ty.bytes()).fold(2, u32::max)
    }
}
