//! One instruction to its 16-byte form, with any branch targets left zero.

use super::BadField;
use super::layout::{self, Field, PlaceFields, SourceFields, TernaryFields};
use crate::isa::{
    Format, Instruction, Opcode, Operand, Options, Place, Region, Register, Target, Token, TokenUse, Type,
};

pub fn encode(target: Target, instruction: &Instruction) -> Result<u128, BadField> {
    let Instruction { opcode, dst, src, .. } = instruction;
    let swsb = swsb(target, instruction).ok_or("scoreboard annotation")?;
    let start = layout::OPCODE.put(opcode.code().into()) | layout::SWSB.put(swsb.into());
    let operands = match opcode.format() {
        Format::Nullary => return Ok(start),
        Format::Unary => arithmetic(instruction)? | destination(dst)? | only_source(instruction)?,
        Format::Binary => {
            if src[0].is_immediate() || (src[1].is_immediate() && src[1].ty.bytes() == 8) {
                return Err("immediate");
            }
            let [first, second] = &layout::SOURCES;
            arithmetic(instruction)? | destination(dst)? | source(first, &src[0])? | source(second, &src[1])?
        }
        Format::Ternary => arithmetic(instruction)? | ternary(instruction)?,
        Format::Send => send(instruction)?,
        Format::Jump => layout::SOURCES[0].is_immediate.flag(true),
        Format::JumpAndResume => {
            layout::SOURCES[0].is_immediate.flag(true) | layout::SOURCES[1].is_immediate.flag(true)
        }
        Format::Sync if src[0].is_null() => function(instruction)? | layout::DST.horizontal.put(1),
        Format::Sync => function(instruction)? | layout::DST.horizontal.put(1) | source(&layout::SOURCES[0], &src[0])?,
    };
    Ok(start | lanes(instruction)? | operands)
}

fn swsb(target: Target, instruction: &Instruction) -> Option<u8> {
    let (hardware, swsb) = (target.hardware(), instruction.swsb);
    let count = swsb.distance.map(|distance| distance.count);
    if count.is_some_and(|count| count == 0 || count > hardware.max_distance) {
        return None;
    }
    let Some(Token { id, usage }) = swsb.token else { return Some(count.unwrap_or(0)) };
    let implied = if instruction.is_out_of_order(target) { TokenUse::Set } else { TokenUse::Destination };
    let code = match (count, usage) {
        (Some(count), _) => (usage == implied).then_some(layout::SWSB_BOTH | count << 4)?,
        (None, TokenUse::Set) => layout::SWSB_SET,
        (None, TokenUse::Source) => layout::SWSB_SOURCE,
        (None, TokenUse::Destination) => layout::SWSB_DESTINATION,
    };
    (id < hardware.tokens).then_some(code | id)
}

/// The fields that choose which lanes run.
fn lanes(instruction: &Instruction) -> Result<u128, BadField> {
    let size = instruction.exec_size;
    if !size.is_power_of_two() || size > 32 {
        return Err("execution size");
    }
    if instruction.channel_offset & !0b11100 != 0 {
        return Err("channel offset");
    }
    let mut word = layout::EXEC_SIZE.put(size.trailing_zeros())
        | layout::CHANNEL_OFFSET.put(u32::from(instruction.channel_offset / 4))
        | layout::NO_MASK.flag(instruction.no_mask)
        | layout::ATOMIC.flag(instruction.options.contains(Options::ATOMIC));
    if let Some(predicate) = instruction.predicate {
        word |= layout::PREDICATE.put(predicate.group as u32) | layout::PREDICATE_INVERTED.flag(predicate.inverted);
    }
    if instruction.predicate.is_some() || instruction.condition.is_some() {
        word |= layout::FLAG.fit(instruction.flag.0).ok_or("flag")?;
    }
    Ok(word)
}

fn function(instruction: &Instruction) -> Result<u128, BadField> {
    Ok(layout::FUNCTION.put(match (instruction.opcode, instruction.condition) {
        (Opcode::Math(_) | Opcode::Sync(_), Some(_)) => return Err("condition modifier"),
        (Opcode::Math(function), None) => function as u32,
        (Opcode::Sync(function), None) => function as u32,
        (_, condition) => condition.map_or(0, |condition| condition as u32),
    }))
}

fn arithmetic(instruction: &Instruction) -> Result<u128, BadField> {
    let accumulator_write = instruction.options.contains(Options::ACCUMULATOR_WRITE);
    Ok(function(instruction)?
        | layout::SATURATE.flag(instruction.saturate)
        | layout::ACCUMULATOR_WRITE.flag(accumulator_write))
}

/// 0 for 0, and otherwise one more than the logarithm.
#[inline(always)]
fn stride(field: Field, stride: u8) -> Option<u128> {
    (stride & stride.wrapping_sub(1) == 0 && stride <= 32).then(|| field.fit(u8::BITS - stride.leading_zeros()))?
}

#[inline(always)]
fn direct(fields: &PlaceFields, place: Place) -> Option<u128> {
    let Place::Direct { register, offset } = place else { return None };
    let is_grf = fields.is_grf.flag(matches!(register, Register::Grf(_)));
    Some(is_grf | fields.number.put(layout::register_code(register).into()) | fields.offset.fit(offset)?)
}

#[inline(always)]
fn place(fields: &PlaceFields, indirect: Field, place: Place) -> Option<u128> {
    let Place::Indirect { address, offset } = place else { return direct(fields, place) };
    let word = indirect.flag(true) | fields.address.fit(address)? | fields.indirect_offset.put(offset as u32);
    (-512..512).contains(&offset).then_some(word)
}

fn destination(dst: &Operand) -> Result<u128, BadField> {
    Ok(place(&layout::DST, layout::DST_INDIRECT, dst.place).ok_or("destination")?
        | stride(layout::DST.horizontal, dst.region.vertical).ok_or("destination stride")?
        | layout::DST_TYPE.put(layout::type_code(dst.ty)))
}

fn only_source(instruction: &Instruction) -> Result<u128, BadField> {
    let operand = &instruction.src[0];
    let wide = operand.is_immediate() && operand.ty.bytes() == 8;
    if wide && (instruction.condition.is_some() || matches!(instruction.opcode, Opcode::Math(_))) {
        return Err("immediate");
    }
    source(&layout::SOURCES[0], operand)
}

#[inline(always)]
fn source(fields: &SourceFields, operand: &Operand) -> Result<u128, BadField> {
    let ty = fields.ty.put(layout::type_code(operand.ty));
    if let Some(bits) = operand.immediate_bits() {
        return Ok(ty | fields.is_immediate.flag(true) | immediate(operand, bits)?);
    }
    if operand.ty.is_vector() {
        return Err("source type");
    }
    Ok(ty
        | place(&fields.place, fields.indirect, operand.place).ok_or("source")?
        | region(fields, operand.region).ok_or("source region")?
        | fields.abs.flag(operand.abs)
        | fields.negate.flag(operand.negate))
}

#[inline(always)]
fn region(fields: &SourceFields, region: Region) -> Option<u128> {
    let vertical = match region.vertical {
        Region::ROW_ADDRESSES => fields.vertical.put(layout::ROW_ADDRESSES),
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

fn ternary(instruction: &Instruction) -> Result<u128, BadField> {
    let Instruction { dst, src, .. } = instruction;
    if src.iter().any(|source| source.ty.is_float() != dst.ty.is_float() || source.ty.is_vector()) {
        return Err("mix of types");
    }
    if !matches!(dst.region.vertical, 1 | 2) {
        return Err("destination stride");
    }
    let [first, second, third] = &layout::TERNARY_SOURCES;
    Ok(direct(&layout::DST, dst.place).ok_or("destination")?
        | layout::TERNARY_FLOAT.flag(dst.ty.is_float())
        | layout::TERNARY_DST_TYPE.put(layout::type_code(dst.ty))
        | layout::TERNARY_DST_STRIDE_2.flag(dst.region.vertical == 2)
        | ternary_source(first, &src[0])?
        | ternary_source(second, &src[1])?
        | ternary_source(third, &src[2])?)
}

#[inline(always)]
fn ternary_source(fields: &TernaryFields, operand: &Operand) -> Result<u128, BadField> {
    let ty = fields.ty.put(layout::type_code(operand.ty));
    if let Some(bits) = operand.immediate_bits() {
        let allowed = operand.ty.bytes() == 2 && !operand.negate && !operand.abs;
        let is_immediate = fields.is_immediate.filter(|_| allowed).ok_or("immediate")?;
        return Ok(ty | is_immediate.flag(true) | fields.place.short_immediate.put(bits as u32));
    }
    Ok(ty
        | direct(&fields.place, operand.place).ok_or("source")?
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

fn send(instruction: &Instruction) -> Result<u128, BadField> {
    let send = instruction.send_fields().ok_or("descriptor")?;
    let whole = |fields, operand: &Operand| direct(fields, operand.place).filter(|_| operand.byte_offset() == 0);
    let descriptor = if send.descriptor_in_a0 {
        layout::DESCRIPTOR_IN_A0.flag(true)
    } else {
        layout::DESCRIPTOR.put(send.descriptor.bits.into())
    };
    let extended = match send.extended_in_a0 {
        Some(dword) => layout::EXTENDED_IN_A0.flag(true) | layout::EXTENDED_A0_DWORD.fit(dword).ok_or("descriptor")?,
        None => layout::EXTENDED.put((send.descriptor.extended >> layout::EXTENDED_SHIFT).into()),
    };
    Ok(descriptor
        | extended
        | layout::FUNCTION.put(send.descriptor.unit as u32)
        | layout::END_OF_THREAD.flag(instruction.ends_thread())
        | layout::SERIALIZE.flag(instruction.options.contains(Options::SERIALIZE))
        | whole(&layout::DST, &instruction.dst).ok_or("destination")?
        | whole(&layout::SOURCES[0].place, &instruction.src[0]).ok_or("payload")?
        | whole(&layout::SOURCES[1].place, &instruction.src[1]).ok_or("payload")?)
}
