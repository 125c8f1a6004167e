//! Machine IR: the hardware's operations, on virtual registers.
//!
//! A thread is one or two *pieces* of at most two registers of lanes. An instruction stands for one machine
//! instruction for each piece, and each piece of a register is allocated on its own, so two widths can share their code.
//!
//! The code starts in SSA form, but for registers that a few instructions in a row fill part by part. The markers
//! of control flow carry the phis: each copies its sources to its destinations, in parallel, along its edge.

use std::ops::Range;

use super::payload::Input;
use crate::isa::message::{Direction, Message};
use crate::isa::{Condition, Format, Opcode, Region, Target, Type};
use crate::side_table::SideTable;
use crate::source::Span;

/// The width of a kernel, and that of the target's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Simd {
    lanes: u8,
    register_lanes: u8,
}

impl Simd {
    /// The width that is nearest to so many lanes, of 8, 16 or 32, on a target.
    pub fn new(lanes: u8, target: Target) -> Self {
        let register_lanes = target.native_width() as u8;
        Self { lanes: lanes.max(register_lanes), register_lanes }
    }

    /// A target's widths, from narrow to wide.
    pub fn all(target: Target) -> impl DoubleEndedIterator<Item = Self> {
        let exists = move |&lanes: &u8| u32::from(lanes) >= target.native_width();
        [8, 16, 32].into_iter().filter(exists).map(move |lanes| Self::new(lanes, target))
    }

    /// Lanes in a thread.
    pub fn lanes(self) -> u8 {
        self.lanes
    }

    /// Lanes in a piece.
    pub fn piece_lanes(self) -> u8 {
        self.lanes.min(2 * self.register_lanes)
    }

    /// Pieces in a thread.
    pub fn pieces(self) -> u8 {
        1 + u8::from(self.lanes > 2 * self.register_lanes)
    }

    /// Words in a general register.
    pub fn register_lanes(self) -> u8 {
        self.register_lanes
    }

    /// Bytes in a general register.
    pub fn register_bytes(self) -> u32 {
        4 * u32::from(self.register_lanes)
    }

    /// The registers in a piece of a vector.
    pub fn piece_registers(self) -> u8 {
        1 + u8::from(self.piece_lanes() > self.register_lanes)
    }

    /// Whether a vector is one register.
    pub fn is_narrowest(self) -> bool {
        self.lanes == self.register_lanes
    }
}

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    /// Stands for no register, in an immediate or a discarded result.
    pub const NONE: Self = Self(0);
    /// The flag of the pixels that write nothing: helpers, and those that have been discarded.
    pub const DEAD_PIXELS: Self = Self(1);
    /// `r0`.
    pub const HEADER: Self = Self(2);

    /// The position in side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Nothing; see [`Reg::NONE`].
    None,
    /// A word for each lane, always written under the lane mask. Only these are spilled.
    Vector,
    /// One word for the thread.
    Scalar,
    /// A bit for each lane.
    Flag,
    /// So many whole registers for each piece.
    PerPiece(u8),
    /// So many whole registers for the thread.
    PerThread(u8),
}

impl Class {
    /// General registers for each copy, and the number of copies. Scalars share registers, so they have none.
    pub fn extent(self, simd: Simd) -> (u8, u8) {
        match self {
            Self::None | Self::Flag | Self::Scalar => (0, 0),
            Self::Vector => (simd.piece_registers(), simd.pieces()),
            Self::PerPiece(registers) => (registers, simd.pieces()),
            Self::PerThread(registers) => (registers, 1),
        }
    }

    /// Whether each piece has its own copy.
    pub fn is_per_piece(self) -> bool {
        matches!(self, Self::Vector | Self::PerPiece(_))
    }

    /// Its share of the register file, in eighths of a register. Scalars count double, since they never pack perfectly.
    pub fn pressure(self, simd: Simd) -> i32 {
        let (registers, copies) = self.extent(simd);
        if self == Self::Scalar { 2 } else { i32::from(registers) * i32::from(copies) * 8 }
    }
}

/// Where a register's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Instructions.
    Computed,
    /// The thread's payload, which also fixes its place.
    Input(Input),
    /// Nowhere: it only fills a gap in a message.
    Padding,
}

/// What is known of a register.
#[derive(Clone, Copy, Debug)]
pub struct RegInfo {
    /// What it holds.
    pub class: Class,
    /// Where that comes from.
    pub origin: Origin,
}

/// A source or a destination: a view of a register, or an immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The register.
    pub reg: Reg,
    /// An immediate's bits, the offset in bytes into a register, or the physical flag once it has one.
    pub bits: u32,
    /// The type of the elements.
    pub ty: Type,
    /// How the lanes of one machine instruction map onto elements.
    pub region: Region,
    /// Bytes by which the view moves for each lane that a machine instruction starts further on.
    pub pitch: u8,
    /// Negates a source, or inverts a predicate.
    pub negate: bool,
    /// Takes a source's absolute value.
    pub abs: bool,
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// A discarded result, or a source whose value does not matter.
    pub const NULL: Self = Self::vector(Reg::NONE);

    /// A word for each lane.
    pub const fn vector(reg: Reg) -> Self {
        Self { reg, bits: 0, ty: Type::UD, region: Region::PACKED, pitch: 4, negate: false, abs: false }
    }

    /// One word, at an offset in bytes, for all lanes. A flag is viewed this way too.
    pub const fn scalar(reg: Reg, offset: u32) -> Self {
        Self { bits: offset, region: Region::SCALAR, pitch: 0, ..Self::vector(reg) }
    }

    /// An immediate word.
    pub const fn immediate(bits: u32) -> Self {
        Self::scalar(Reg::NONE, bits)
    }

    /// The same bits, read as another type of the same size.
    pub const fn typed(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The byte or half-word at this offset in each word.
    pub fn part(self, offset: u32, ty: Type) -> Self {
        if self.is_immediate() {
            return Self { bits: self.bits >> (8 * offset) & u32::MAX >> (32 - 8 * ty.bytes()), ty, ..self };
        }
        let stride = self.region.vertical * (self.ty.bytes() / ty.bytes()) as u8;
        Self { bits: self.bits + offset, ty, region: Region::strided(stride), ..self }
    }

    /// The source with its sign flipped, or the predicate inverted, if `flip`.
    pub fn negated_if(self, flip: bool) -> Self {
        match (self.is_immediate() && flip, self.ty) {
            (true, Type::F) => Self { bits: self.bits ^ 1 << 31, ..self },
            (true, _) => Self { bits: self.bits.wrapping_neg(), ..self },
            (false, _) => Self { negate: self.negate ^ flip, ..self },
        }
    }

    /// The type of the word that a `mov` should copy it to, and the source as that should read it.
    pub fn for_copy(self) -> (Type, Self) {
        // A float move may flush a denormal, so bits travel as integers unless they need a float's modifier.
        let source = if self.is_raw() { self.typed(Type::UD) } else { self };
        (if source.ty.bytes() == 4 { source.ty } else { Type::D }, source)
    }

    /// Whether it is an immediate.
    pub fn is_immediate(self) -> bool {
        self.reg == Reg::NONE && self.pitch == 0
    }

    /// Whether it is [`Self::NULL`], of any type.
    pub fn is_null(self) -> bool {
        self.reg == Reg::NONE && self.pitch != 0
    }

    /// Whether it has a source modifier.
    pub fn is_modified(self) -> bool {
        self.negate || self.abs
    }

    /// Whether it is a whole word as it stands.
    pub fn is_raw(self) -> bool {
        !self.is_modified() && self.ty.bytes() == 4
    }
}

/// The lanes in which an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// The active ones, at most so many to a machine instruction.
    Active(u8),
    /// The active ones and the first, for a condition that scalar instructions may test.
    ActiveAndFirst,
    /// Every one, active or not.
    All,
    /// The first, active or not.
    First,
    /// So many, once for the thread, whatever the lane mask says.
    Fixed(u8),
}

impl Lanes {
    /// The active ones, a piece at a time.
    pub const ACTIVE: Self = Self::Active(32);
}

/// A message. Its sources are its payload, then any addend to its descriptor, then any predicate.
#[derive(Clone, Copy, Debug)]
pub struct Send {
    /// What the first piece asks for.
    pub message: Message,
    /// Whether the payload starts with a header.
    pub header: bool,
    /// How many sources are payload.
    pub parts: u8,
    /// How many of those are in the first of the send's two payloads. For the load-store cache, they are the addresses.
    pub split: u8,
    /// What it does to memory.
    pub access: Access,
    /// For a message that serves only a register of lanes, the registers of its result. Its destination is then room
    /// for both halves of a piece, in which each payload is gathered and each result arrives.
    pub narrow_result: Option<u8>,
}

/// How an instruction must be ordered among the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// By its operands alone.
    Pure,
    /// It reads what effects change.
    Reads,
    /// It has an effect.
    Writes,
    /// It has an effect that nothing in this thread can see.
    Output,
    /// It ends the thread.
    Ends,
}

/// What an instruction does. A flag among the destinations takes the condition modifier's outcome, and a flag
/// among the sources is the predicate; both come last.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Stands first, where the payload arrives.
    Start,
    /// Gives a register that has no value yet a start to its life.
    Reserve,
    /// An arithmetic instruction.
    Alu(Opcode),
    /// An operation on whole masks, for which flags are plain data. `UW` stands for a mask's type.
    Mask(Opcode),
    /// Sets a flag to the active lanes.
    ActiveLanes,
    /// The high half of a product of words.
    MultiplyHigh,
    /// \[registers, offset] The word at an offset in bytes, held in 16 bits. A scalar offset is the first lane's.
    Indirect,
    /// Sorts a piece's barycentrics, which arrive interleaved by eights. The first stays where it is.
    Deinterleave,
    /// Sets [`Reg::DEAD_PIXELS`] from the payload.
    FindHelpers,
    /// A message.
    Send(Send),
    /// \[header, value] Spills a vector to this slot, or \[header] fills one from it. For the load-store cache, each
    /// lane's address stands in place of the header, and the surface state's offset comes last.
    Scratch(Direction, u16),
    /// Waits for its source to arrive.
    Await,
    /// Waits for the rest of the work group.
    AwaitBarrier,
    /// See [`Kind::If`](crate::ssa::Kind::If), and so on.
    If,
    Else,
    EndIf,
    Loop,
    Break,
    EndLoop,
    /// Stops dead pixels until [`Op::Resume`]; only whole quads, if their helpers are still needed.
    Halt {
        whole_quads: bool,
    },
    /// Where halted lanes go on.
    Resume,
}

impl Op {
    /// Whether it ends a block.
    pub fn is_marker(self) -> bool {
        use Op::*;
        matches!(self, Start | If | Else | EndIf | Loop | Break | EndLoop | Halt { .. } | Resume)
    }
}

/// An instruction, less its operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Where it runs.
    pub lanes: Lanes,
    /// Its condition modifier.
    pub condition: Option<Condition>,
    /// Whether its result is clamped.
    pub saturate: bool,
    /// The source that it came from.
    pub span: Span,
    first_operand: u32,
    def_count: u32,
    use_count: u32,
}

impl Inst {
    /// An instruction with no operands yet.
    pub fn new(op: Op, lanes: Lanes, span: Span) -> Self {
        Self { op, lanes, condition: None, saturate: false, span, first_operand: 0, def_count: 0, use_count: 0 }
    }

    /// The places of its destinations in [`Code::operands`].
    pub fn defs(&self) -> Range<usize> {
        self.first_operand as usize..(self.first_operand + self.def_count) as usize
    }

    /// The places of its sources.
    pub fn uses(&self) -> Range<usize> {
        self.defs().end..self.defs().end + self.use_count as usize
    }

    /// The places of both.
    pub fn operands(&self) -> Range<usize> {
        self.defs().start..self.uses().end
    }
}

/// The code of one kernel.
#[derive(Clone, Debug)]
pub struct Code {
    /// The instructions, in order.
    pub insts: Vec<Inst>,
    /// The operands of all of them.
    pub operands: Vec<Operand>,
    regs: Vec<RegInfo>,
    register_lanes: u8,
}

impl Code {
    /// Code with only its start, and room for about so many instructions.
    pub fn with_capacity(capacity: usize, register_lanes: u8) -> Self {
        let (insts, operands) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity * 4));
        let mut code = Self { insts, operands, regs: Vec::with_capacity(capacity), register_lanes };
        code.new_reg(Class::None);
        code.new_reg(Class::Flag);
        code.add_reg(Class::PerThread(1), Origin::Input(Input::Header));
        code.insts.push(Inst::new(Op::Start, Lanes::First, Span::NONE));
        code
    }

    /// A copy with the instructions in another order.
    pub fn with_order(&self, insts: Vec<Inst>) -> Self {
        Self { insts, operands: self.operands.clone(), regs: self.regs.clone(), ..*self }
    }

    /// A new register for instructions to fill.
    pub fn new_reg(&mut self, class: Class) -> Reg {
        self.add_reg(class, Origin::Computed)
    }

    /// A new register.
    pub fn add_reg(&mut self, class: Class, origin: Origin) -> Reg {
        self.regs.push(RegInfo { class, origin });
        Reg(self.regs.len() as u32 - 1)
    }

    /// A view of all of a new vector, scalar or flag.
    pub fn new_operand(&mut self, class: Class) -> Operand {
        let reg = self.new_reg(class);
        if matches!(class, Class::Scalar | Class::Flag) { Operand::scalar(reg, 0) } else { Operand::vector(reg) }
    }

    /// Every register.
    pub fn regs(&self) -> impl Iterator<Item = Reg> + use<> {
        (1..self.regs.len() as u32).map(Reg)
    }

    /// What is known of a register.
    pub fn info(&self, reg: Reg) -> RegInfo {
        self.regs[reg.index()]
    }

    /// What a register holds.
    pub fn class(&self, reg: Reg) -> Class {
        self.regs[reg.index()].class
    }

    /// A side table with an entry for each register.
    pub fn table<T: Clone>(&self, initial: T) -> RegTable<T> {
        RegTable::filled(self.regs.len(), initial)
    }

    /// Gives an instruction operands. It is not yet in the code.
    pub fn attach(&mut self, inst: Inst, defs: &[Operand], uses: &[Operand]) -> Inst {
        let first_operand = self.operands.len() as u32;
        self.operands.extend(defs.iter().chain(uses));
        Inst { first_operand, def_count: defs.len() as u32, use_count: uses.len() as u32, ..inst }
    }

    /// A `mov` of a word, not yet in the code.
    pub fn copy(&mut self, to: Operand, from: Operand, predicate: Option<Operand>, span: Span) -> Inst {
        let lanes = match self.class(to.reg) {
            Class::Scalar => Lanes::First,
            Class::PerPiece(registers) | Class::PerThread(registers) => Lanes::Fixed(self.register_lanes * registers),
            _ => Lanes::ACTIVE,
        };
        let (ty, from) = from.for_copy();
        let to = to.typed(ty);
        let uses = [from, predicate.unwrap_or(from)];
        self.attach(Inst::new(Op::Alu(Opcode::Mov), lanes, span), &[to], &uses[..1 + usize::from(predicate.is_some())])
    }

    /// An instruction's destinations.
    pub fn defs(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.defs()]
    }

    /// An instruction's sources.
    pub fn uses(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.uses()]
    }

    /// The flag among some operands, and the rest.
    pub fn split_flag<'a>(&self, operands: &'a [Operand]) -> (Option<Operand>, &'a [Operand]) {
        match operands {
            [rest @ .., last] if self.class(last.reg) == Class::Flag => (Some(*last), rest),
            _ => (None, operands),
        }
    }

    /// Whether an operand is all of a vector, as it stands.
    pub fn is_plain(&self, operand: Operand) -> bool {
        self.class(operand.reg) == Class::Vector && operand.is_raw() && operand.region == Region::PACKED
    }

    /// How an instruction must be ordered among the others.
    pub fn access(&self, inst: &Inst) -> Access {
        let names_dead_pixels = |operands: &[Operand]| operands.last().is_some_and(|last| last.reg == Reg::DEAD_PIXELS);
        match inst.op {
            Op::Send(send) => send.access,
            Op::Await | Op::AwaitBarrier | Op::Scratch(..) => Access::Writes,
            _ if names_dead_pixels(self.defs(inst)) => Access::Writes,
            Op::Mask(_) if names_dead_pixels(self.uses(inst)) => Access::Reads,
            _ => Access::Pure,
        }
    }

    /// Removes the instructions whose results nothing uses.
    pub fn remove_dead(&mut self) {
        let mut is_used = self.table(false);
        let mut insts = std::mem::take(&mut self.insts);
        let mut kept = insts.len();
        for position in (0..insts.len()).rev() {
            let inst = insts[position];
            let is_wanted = |def: &Operand| def.reg != Reg::NONE && is_used[def.reg];
            if self.defs(&inst).iter().any(is_wanted)
                || inst.op.is_marker()
                || !matches!(self.access(&inst), Access::Pure | Access::Reads)
            {
                self.uses(&inst).iter().for_each(|source| is_used[source.reg] = true);
                kept -= 1;
                insts[kept] = self.without_unused_result(inst, &is_used);
            }
        }
        insts.drain(..kept);
        self.insts = insts;
    }

    /// Of a word and a flag that one instruction computes, drops the one that nothing uses.
    fn without_unused_result(&mut self, inst: Inst, is_used: &RegTable<bool>) -> Inst {
        let (Op::Alu(opcode), &[word, flag]) = (inst.op, self.defs(&inst)) else { return inst };
        if !is_used[flag.reg] && opcode != Opcode::Cmp && flag.reg != Reg::DEAD_PIXELS {
            self.operands[inst.defs().start + 1] = word;
            return Inst { condition: None, first_operand: inst.first_operand + 1, def_count: 1, ..inst };
        }
        if !is_used[word.reg] && opcode.format() != Format::Ternary {
            self.operands[inst.defs().start] = Operand::NULL.typed(word.ty);
        }
        inst
    }
}

/// A table with an entry for each register.
pub type RegTable<T> = SideTable<Reg, T>;

impl<T: Clone> RegTable<T> {
    /// Adds entries for the registers that have been made since.
    pub fn extend_to(&mut self, code: &Code, initial: T) {
        self.resize(code.regs.len(), initial);
    }
}

impl From<Reg> for usize {
    fn from(reg: Reg) -> Self {
        reg.index()
    }
}
