//! Turns values into operands of the form that an instruction can take.

use super::Selector;
use crate::backend::mir::{Class, Lanes, Op, Operand, Origin, Reg};
use crate::backend::payload::Input;
use crate::builtin::{self, Reading};
use crate::interface::Placed;
use crate::isa::{Opcode, Type};
use crate::ssa::{Kind, Table, Value};

bitflags::bitflags! {
    /// What a value's users do with it.
    #[derive(Clone, Copy, Default)]
    pub struct Users: u8 {
        /// A bit for each word of a tuple that is used.
        const WORDS = 0xf;
        /// One of them can read a scalar, as a message or an output cannot.
        const TAKES_SCALAR = 1 << 4;
        /// One of them may read it as something other than a float.
        const READS_BITS = 1 << 5;
        /// One of them is not a sum, so a product must be computed on its own.
        const CANNOT_FUSE = 1 << 6;
    }
}

impl Users {
    /// The words of a tuple up to the last that is used.
    pub fn words(self) -> u8 {
        (self & Self::WORDS).bits().bit_width() as u8
    }
}

/// What the users of each value do with it.
pub(super) fn users(stage: &Placed) -> Table<Users> {
    use builtin::Op::{FAdd, FNeg, Select};
    let function = &stage.function;
    let mut users = function.table(Users::empty());
    for &user in stage.order.iter().rev() {
        let kind = function.kind(user);
        for (place, &operand) in function.operands(user).iter().enumerate() {
            let elsewhere = if stage.layout.block[operand] == stage.layout.block[user] {
                Users::empty()
            } else {
                Users::CANNOT_FUSE
            };
            let usage = match kind {
                Kind::Extract(word) => Users::from_bits_retain(1 << word),
                Kind::Alu(FAdd) if !function[user].exact => Users::TAKES_SCALAR | elsewhere,
                Kind::Alu(FNeg) => (users[user] & Users::CANNOT_FUSE) | Users::TAKES_SCALAR | elsewhere,
                Kind::Alu(Select) => (users[user] & Users::READS_BITS) | Users::TAKES_SCALAR | Users::CANNOT_FUSE,
                Kind::Alu(op) if op.operands()[place] == Reading::Float => Users::TAKES_SCALAR | Users::CANNOT_FUSE,
                Kind::Output(_) => Users::READS_BITS | Users::CANNOT_FUSE,
                Kind::Texture(_) | Kind::Store(..) | Kind::Image(_) | Kind::WriteOutput(_) if place >= 2 => {
                    Users::READS_BITS | Users::CANNOT_FUSE
                }
                Kind::Load(memory, _) | Kind::Store(memory, _) | Kind::Atomic(memory, _)
                    if place >= 1 && !memory.is_read_only() =>
                {
                    Users::READS_BITS | Users::CANNOT_FUSE
                }
                _ => Users::WORDS.complement(),
            };
            users[operand] |= usage;
        }
    }
    users
}

impl Selector<'_, '_> {
    /// A value as it is found, perhaps with a modifier or in part of a word.
    pub(super) fn location(&mut self, value: Value) -> Operand {
        match self.function.kind(value) {
            Kind::Undefined => Operand::immediate(0),
            Kind::Fixed(word) => self.fixed(word),
            _ => self.locations[value],
        }
    }

    /// A value as a whole word with no modifier.
    pub(super) fn raw(&mut self, value: Value, ty: Type) -> Operand {
        let location = self.location(value);
        if location.is_raw() {
            return location.typed(ty);
        }
        let copy = self
            .copied(location, if location.pitch == 0 && self.uniform[value] { Class::Scalar } else { Class::Vector });
        if self.stage.layout.block[value] == self.block {
            self.locations[value] = copy;
        }
        copy.typed(ty)
    }

    /// A value as a float source, which may have modifiers.
    pub(super) fn float(&mut self, value: Value) -> Operand {
        match self.location(value) {
            location if location.ty == Type::F => location,
            _ => self.raw(value, Type::F),
        }
    }

    /// A value as an integer source, which may be an unsigned half-word.
    pub(super) fn word_or_half(&mut self, value: Value, ty: Type) -> Operand {
        match self.location(value) {
            location if location.ty == Type::UW && !location.is_modified() => location,
            _ => self.raw(value, ty),
        }
    }

    /// Like [`Self::word_or_half`], for a first source, which may also be a byte.
    pub(super) fn word_or_part(&mut self, value: Value, ty: Type) -> Operand {
        match self.location(value) {
            location if location.ty == Type::UB && !location.is_modified() && self.simd.register_lanes() == 8 => {
                location
            }
            _ => self.word_or_half(value, ty),
        }
    }

    /// A value that is to be copied or sent. A negation that has no other use goes into what it negates.
    pub(super) fn settled(&mut self, value: Value) -> Operand {
        if let Some(&[negated]) = self.function.result_of(builtin::Op::FNeg, value)
            && self.stage.layout.usage.uses(value) == 1
            && self.locations[value].negate
            && let Some(producer) = self.sole_producer(negated)
        {
            let inst = self.code.insts[producer];
            let flipped = match inst.op {
                _ if inst.saturate || inst.condition.is_some() => 0,
                Op::Alu(Opcode::Mul) => 1,
                // A sum of negations differs in the sign of a zero.
                Op::Alu(Opcode::Add | Opcode::Mad) if !self.function[negated].exact => 2,
                _ => 0,
            };
            let sources = &mut self.code.operands[inst.uses()][..flipped];
            if flipped > 0 && sources.iter().all(|source| source.ty == Type::F) {
                sources.iter_mut().for_each(|source| *source = source.negated_if(true));
                (self.locations[value].negate, self.producers[value]) = (false, producer as u32);
            }
        }
        self.location(value)
    }

    /// The instruction that computes `value`, if it may be changed because only one user reads the result.
    pub(super) fn sole_producer(&self, value: Value) -> Option<usize> {
        Some(self.producers[value] as usize)
            .filter(|&producer| producer != 0 && self.stage.layout.usage.uses(value) == 1)
    }

    /// A new register of this class with a copy of `source`.
    pub(super) fn copied(&mut self, source: Operand, class: Class) -> Operand {
        let copy = self.code.new_operand(class);
        let inst = self.code.copy(copy, source, None, self.span);
        self.code.insts.push(inst);
        copy
    }

    /// The lanes in which to compute a value from these sources: only the first, if that is enough and it pays.
    pub(super) fn lanes_for(&self, value: Value, sources: &[Operand]) -> Lanes {
        let is_scalar = self.uniform[value]
            && self.users[value].contains(Users::TAKES_SCALAR)
            && self.scalars_pay()
            && self.serve_first_lane(sources);
        if is_scalar { Lanes::First } else { Lanes::ACTIVE }
    }

    /// Whether the first lane may read all of these even if it is off. A uniform value need not be such: it may
    /// have been computed in the active lanes alone.
    pub(super) fn serve_first_lane(&self, sources: &[Operand]) -> bool {
        sources.iter().all(|source| match self.code.class(source.reg) {
            Class::Flag => self.first_lane_flags.contains(&source.reg),
            _ => source.pitch == 0,
        })
    }

    /// The operand itself, or for an immediate, a register that holds it.
    pub(super) fn in_register(&mut self, operand: Operand) -> Operand {
        if !operand.is_immediate() {
            return operand;
        }
        let (pushed, ty) = (&mut self.context.pushed, operand.ty);
        let negation = (ty == Type::F).then(|| pushed.find_literal(operand.bits ^ 1 << 31)).flatten();
        if let Some(offset) = negation.or_else(|| pushed.add_literal(operand.bits)) {
            return self.pushed(offset).typed(ty).negated_if(negation.is_some());
        }
        if let Some(held) = self.local.constants.get(&operand.bits) {
            return held.typed(ty);
        }
        // Scalars are never spilled, so only a few are kept for later.
        if self.local.constants.len() == 32 {
            self.local.constants.clear();
        }
        let held = self.copied(Operand::immediate(operand.bits), Class::Scalar);
        self.local.constants.insert(operand.bits, held);
        held.typed(ty)
    }

    /// The word at an offset among the pushed bytes.
    pub(super) fn pushed(&mut self, offset: u32) -> Operand {
        let shift = self.simd.register_bytes().ilog2();
        Operand::scalar(self.input(Input::Push((offset >> shift) as u8)), offset & ((1 << shift) - 1))
    }

    /// The register that holds a part of the payload.
    pub(super) fn input(&mut self, input: Input) -> Reg {
        *self.inputs.entry(input).or_insert_with(|| self.code.add_reg(input.class(self.simd), Origin::Input(input)))
    }
}
