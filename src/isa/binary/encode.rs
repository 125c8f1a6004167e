//! One instruction to its 16-byte form, with any branch targets left zero.

use super::BadField;
use super::dialect::{BESIDE_UNTYPED_SURFACE_STATE, Dialect};
use super::layout::{self, Field, PlaceFields, SourceFields, TernaryFields};
use crate::isa::{
    Format, Instruction, Opcode, Operand, Options, Place, Region, Register, SharedFunction, Target, Type,
};

#[inline(always)]
pub fn encode(target: Target, instruction: &Instruction) -> Result<u128, BadField> {
    let (dialect, Instruction { opcode, dst, src, .. }) = (Dialect::of(target), instruction);
    let swsb = dialect.annotations.encode(target, instruction).ok_or("scoreboard annotation")?;
    let start = layout::OPCODE.put(opcode.code().into()) | swsb;
    let [first, second] = &layout::SOURCES;
    let operands = match opcode.format() {
        Format::Nullary => return Ok(start),
        Format::Unary => {
            arithmetic(dialect, instruction)? | destination(dialect, dst)? | only_source(dialect, instruction)?
        }
        Format::Binary => {
            if src[0].is_immediate() || (src[1].is_immediate() && src[1].ty.bytes() == 8) {
                return Err("immediate");
            }
            let sources = source(dialect, first, &src[0])? | source(dialect, second, &src[1])?;
            arithmetic(dialect, instruction)? | destination(dialect, dst)? | sources
        }
        Format::Ternary => arithmetic(dialect, instruction)? | ternary(dialect, instruction)?,
        Format::Send => send(target, instruction)?,
        Format::Jump => first.is_immediate.flag(true),
        Format::JumpAndResume => first.is_immediate.flag(true) | second.is_immediate.flag(true),
        Format::Sync if src[0].is_null() => function(instruction)? | layout::DST.horizontal.put(1),
        Format::Sync => function(instruction)? | layout::DST.horizontal.put(1) | source(dialect, first, &src[0])?,
    };
    Ok(start | lanes(dialect, instruction)? | operands)
}

/// The fields that choose which lanes run.
#[inline(always)]
fn lanes(dialect: &Dialect, instruction: &Instruction) -> Result<u128, BadField> {
    let (size, first) = (instruction.exec_size, instruction.channel_offset);
    if !size.is_power_of_two() || size > 32 {
        return Err("execution size");
    }
    let units = first >> dialect.channel_unit.trailing_zeros();
    let channels = dialect.channel_offset.fit(units).filter(|_| units * dialect.channel_unit == first);
    let mut word = dialect.exec_size.put(size.trailing_zeros())
        | channels.ok_or("channel offset")?
        | layout::NO_MASK.flag(instruction.no_mask)
        | layout::ATOMIC.flag(instruction.options.contains(Options::ATOMIC));
    if let Some(predicate) = instruction.predicate {
        let index = dialect.predicate_groups.iter().position(|&group| group == predicate.group).ok_or("predicate")?;
        word |= dialect.predicate.put(index as u32 + 1) | layout::PREDICATE_INVERTED.flag(predicate.inverted);
    }
    if instruction.predicate.is_some() || instruction.condition.is_some() {
        word |= dialect.flag.fit(instruction.flag.0).ok_or("flag")?;
    }
    Ok(word)
}

fn function(instruction: &Instruction) -> Result<u128, BadField> {
    Ok(layout::FUNCTION.put(match (instruction.opcode, instruction.condition) {
        (Opcode::Math(_) | Opcode::Sync(_), Some(_)) => return Err("condition modifier"),
        (Opcode::Bfn(table), condition) => {
            if instruction.sources().iter().any(|source| source.negate || source.abs) {
                return Err("source modifier");
            }
            let code =
                layout::TRUTH_CONDITIONS.iter().position(|&each| each == condition).ok_or("condition modifier")?;
            return Ok(layout::TRUTH_TABLE.put(table.into()) | layout::TRUTH_CONDITION.put(code as u32));
        }
        (Opcode::Math(function), None) => function as u32,
        (Opcode::Sync(function), None) => function as u32,
        (_, condition) => condition.map_or(0, |condition| condition as u32),
    }))
}

#[inline(always)]
fn arithmetic(dialect: &Dialect, instruction: &Instruction) -> Result<u128, BadField> {
    let accumulator_write = instruction.options.contains(Options::ACCUMULATOR_WRITE);
    Ok(function(instruction)?
        | layout::SATURATE.flag(instruction.saturate)
        | dialect.accumulator_write.fit(accumulator_write).ok_or("accumulator write")?)
}

/// 0 for 0, and otherwise one more than the logarithm.
#[inline(always)]
fn stride(field: Field, stride: u8) -> Option<u128> {
    (stride & stride.wrapping_sub(1) == 0 && stride <= 32).then(|| field.fit(stride.bit_width()))?
}

/// An offset in bytes, in a field of bytes or of words.
#[inline(always)]
fn offset(dialect: &Dialect, field: Field, odd_byte: Field, bytes: u32) -> Option<u128> {
    if dialect.offsets_in_words { Some(field.fit(bytes >> 1)? | odd_byte.fit(bytes & 1)?) } else { field.fit(bytes) }
}

#[inline(always)]
fn direct(dialect: &Dialect, fields: &PlaceFields, place: Place) -> Option<u128> {
    let Place::Direct { register, offset: bytes } = place else { return None };
    let is_grf = fields.is_grf.flag(matches!(register, Register::Grf(_)));
    let number = fields.number.put(layout::register_code(register).into());
    Some(is_grf | number | offset(dialect, fields.offset, fields.odd_byte, bytes.into())?)
}

#[inline(always)]
fn place(dialect: &Dialect, fields: &PlaceFields, indirect: Field, place: Place) -> Option<u128> {
    let Place::Indirect { address, offset: bytes } = place else { return direct(dialect, fields, place) };
    let reach = 512 << u32::from(dialect.offsets_in_words);
    let shift = offset(dialect, fields.indirect_offset, fields.odd_byte, (bytes & (2 * reach - 1)) as u32)?;
    (-reach..reach).contains(&bytes).then_some(indirect.flag(true) | fields.address.fit(address)? | shift)
}

#[inline(always)]
fn destination(dialect: &Dialect, dst: &Operand) -> Result<u128, BadField> {
    Ok(place(dialect, &layout::DST, layout::DST_INDIRECT, dst.place).ok_or("destination")?
        | stride(layout::DST.horizontal, dst.region.vertical).ok_or("destination stride")?
        | layout::DST_TYPE.put(layout::type_code(dst.ty)))
}

#[inline(always)]
fn only_source(dialect: &Dialect, instruction: &Instruction) -> Result<u128, BadField> {
    let operand = &instruction.src[0];
    let wide = operand.is_immediate() && operand.ty.bytes() == 8;
    if wide && (instruction.condition.is_some() || matches!(instruction.opcode, Opcode::Math(_))) {
        return Err("immediate");
    }
    source(dialect, &layout::SOURCES[0], operand)
}

#[inline(always)]
fn source(dialect: &Dialect, fields: &SourceFields, operand: &Operand) -> Result<u128, BadField> {
    let ty = fields.ty.put(layout::type_code(operand.ty));
    if let Some(bits) = operand.immediate_bits() {
        return Ok(ty | fields.is_immediate.flag(true) | immediate(operand, bits)?);
    }
    if operand.ty.is_vector() {
        return Err("source type");
    }
    Ok(ty
        | place(dialect, &fields.place, fields.indirect, operand.place).ok_or("source")?
        | region(dialect, fields, operand.region).ok_or("source region")?
        | fields.abs.flag(operand.abs)
        | fields.negate.flag(operand.negate))
}

#[inline(always)]
fn region(dialect: &Dialect, fields: &SourceFields, region: Region) -> Option<u128> {
    let vertical = match region.vertical {
        Region::ROW_ADDRESSES => fields.vertical.put(dialect.row_addresses),
        vertical => stride(fields.vertical, vertical)?,
    };
    let width = (region.width.is_power_of_two() && region.width <= 16).then(|| region.width.trailing_zeros())?;
    Some(vertical | fields.width.put(width) | stride(fields.place.horizontal, region.horizontal)?)
}

fn immediate(operand: &Operand, bits: u64) -> Result<u128, BadField> {
    if operand.negate || operand.abs {
        return Err("immediate's modifier");
    }
    Ok(match operand.ty {
        Type::UB | Type::B => return Err("byte immediate"),
        Type::UW | Type::W | Type::HF => layout::IMMEDIATE.put(bits as u32 & 0xffff | (bits as u32) << 16),
        _ => layout::IMMEDIATE.put(bits as u32) | layout::IMMEDIATE_HIGH.put((bits >> 32) as u32),
    })
}

#[inline(always)]
fn ternary(dialect: &Dialect, instruction: &Instruction) -> Result<u128, BadField> {
    let Instruction { dst, src, .. } = instruction;
    if src.iter().any(|source| source.ty.is_float() != dst.ty.is_float() || source.ty.is_vector()) {
        return Err("mix of types");
    }
    if !matches!(dst.region.vertical, 1 | 2) {
        return Err("destination stride");
    }
    let [first, second, third] = &layout::TERNARY_SOURCES;
    Ok(direct(dialect, &layout::TERNARY_DST, dst.place).ok_or("destination")?
        | layout::TERNARY_FLOAT.flag(dst.ty.is_float())
        | layout::TERNARY_DST_TYPE.put(layout::type_code(dst.ty))
        | layout::TERNARY_DST_STRIDE_2.flag(dst.region.vertical == 2)
        | ternary_source(dialect, first, &src[0])?
        | ternary_source(dialect, second, &src[1])?
        | ternary_source(dialect, third, &src[2])?)
}

#[inline(always)]
fn ternary_source(dialect: &Dialect, fields: &TernaryFields, operand: &Operand) -> Result<u128, BadField> {
    let ty = fields.ty.put(layout::type_code(operand.ty));
    if let Some(bits) = operand.immediate_bits() {
        let allowed = operand.ty.bytes() == 2 && !operand.negate && !operand.abs;
        let is_immediate = fields.is_immediate.filter(|_| allowed).ok_or("immediate")?;
        return Ok(ty | is_immediate.flag(true) | fields.place.short_immediate.put(bits as u32));
    }
    Ok(ty
        | direct(dialect, &fields.place, operand.place).ok_or("source")?
        | ternary_region(fields, operand.region).ok_or("source region")?
        | fields.abs.flag(operand.abs)
        | fields.negate.flag(operand.negate))
}

#[inline(always)]
fn ternary_region(fields: &TernaryFields, region: Region) -> Option<u128> {
    let Some(vertical) = fields.vertical else {
        return stride(fields.place.horizontal, region.vertical).filter(|_| region.width == 1);
    };
    let code = layout::TERNARY_VERTICALS.iter().position(|&stride| stride == region.vertical)?;
    let word = vertical.put(code as u64) | stride(fields.place.horizontal, region.horizontal)?;
    (region == Region::ternary(region.vertical, region.horizontal)).then_some(word)
}

fn send(target: Target, instruction: &Instruction) -> Result<u128, BadField> {
    let (dialect, send) = (Dialect::of(target), instruction.send_fields().ok_or("descriptor")?);
    let [result, first, second] = &layout::SEND_OPERANDS;
    let whole =
        |fields, operand: &Operand| direct(dialect, fields, operand.place).filter(|_| operand.byte_offset() == 0);
    let descriptor = if send.descriptor_in_a0 {
        layout::DESCRIPTOR_IN_A0.flag(true)
    } else {
        layout::DESCRIPTOR.put(send.descriptor.bits.into())
    };
    let is_state = instruction.options.contains(Options::SURFACE_STATE);
    let (from_a0, kept) = match send.extended_in_a0 {
        Some(dword) => {
            let dword = layout::EXTENDED_A0_DWORD.fit(dword).zip(dialect.surface_state_in_a0.fit(is_state));
            let (dword, state) = dword.ok_or("descriptor")?;
            (layout::EXTENDED_IN_A0.flag(true) | dword | state, encoded_beside_a0(target, instruction))
        }
        None if is_state => return Err("descriptor"),
        None => (0, u32::MAX),
    };
    Ok(descriptor
        | from_a0
        | layout::EXTENDED.put(((send.descriptor.extended & kept) >> layout::EXTENDED_SHIFT).into())
        | layout::FUNCTION.put(send.descriptor.unit as u32)
        | layout::END_OF_THREAD.flag(instruction.ends_thread())
        | layout::SERIALIZE.flag(instruction.options.contains(Options::SERIALIZE))
        | whole(result, &instruction.dst).ok_or("destination")?
        | whole(first, &instruction.src[0]).ok_or("payload")?
        | whole(second, &instruction.src[1]).ok_or("payload")?)
}

/// The bits of an extended descriptor that a send holds itself, though the rest is read from `a0`.
pub fn encoded_beside_a0(target: Target, instruction: &Instruction) -> u32 {
    let is_untyped = instruction.send_fields().is_some_and(|send| send.descriptor.unit == SharedFunction::Untyped);
    if is_untyped && target.hardware().immediate_offsets {
        BESIDE_UNTYPED_SURFACE_STATE
    } else if instruction.options.contains(Options::SURFACE_STATE) {
        Dialect::of(target).beside_surface_state
    } else {
        0
    }
}
