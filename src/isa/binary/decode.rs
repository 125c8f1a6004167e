//! One instruction from its 16-byte form, with any branch targets left in bytes.

use super::BadField;
use super::dialect::Dialect;
use super::layout::{self, Field, PlaceFields, SourceFields, TernaryFields};
use crate::isa::message::Descriptor;
use crate::isa::{
    Branch, Condition, Detail, Flag, Format, Instruction, Opcode, Operand, Options, Place, Predicate, Region, Send,
    SharedFunction, Target, Type,
};

pub fn decode(target: Target, word: u128) -> Result<Instruction, BadField> {
    let dialect = Dialect::of(target);
    let opcode = match Opcode::from_code(layout::OPCODE.byte(word), layout::FUNCTION.byte(word)).ok_or("opcode")? {
        Opcode::Bfn(_) => Opcode::Bfn(layout::TRUTH_TABLE.get(word) as u8),
        opcode => opcode,
    };
    let mut instruction = Instruction::bare(opcode, 1);
    instruction.swsb = dialect.annotations.decode(target, &instruction, word).ok_or("scoreboard annotation")?;
    match opcode.format() {
        Format::Nullary => return Ok(instruction),
        Format::Unary | Format::Binary => simple(dialect, word, &mut instruction)?,
        Format::Ternary => ternary(dialect, word, &mut instruction)?,
        Format::Send => send(target, word, &mut instruction)?,
        format @ (Format::Jump | Format::JumpAndResume) => {
            let uip = if format == Format::Jump { 0 } else { layout::UIP.get(word) };
            instruction.detail = Detail::Branch(Branch { jip: layout::JIP.get(word), uip });
        }
        Format::Sync if layout::SOURCES[0].is_immediate.is_set(word) => {
            instruction.src[0] = Operand::ud(layout::IMMEDIATE.get(word));
        }
        Format::Sync => {}
    }
    if opcode.is_arithmetic() {
        arithmetic(dialect, word, &mut instruction)?;
    }
    lanes(dialect, word, &mut instruction)?;
    Ok(instruction)
}

fn lanes(dialect: &Dialect, word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    instruction.exec_size =
        Some(1 << dialect.exec_size.get(word)).filter(|&size| size <= 32).ok_or("execution size")?;
    instruction.channel_offset = dialect.channel_offset.byte(word) * dialect.channel_unit;
    instruction.no_mask = layout::NO_MASK.is_set(word);
    instruction.options.set(Options::ATOMIC, layout::ATOMIC.is_set(word));
    if let Some(index) = dialect.predicate.get(word).checked_sub(1) {
        let &group = dialect.predicate_groups.get(index as usize).ok_or("predicate")?;
        instruction.predicate = Some(Predicate { group, inverted: layout::PREDICATE_INVERTED.is_set(word) });
    }
    if instruction.predicate.is_some() || instruction.condition.is_some() {
        instruction.flag = Flag(dialect.flag.byte(word));
    }
    Ok(())
}

fn arithmetic(dialect: &Dialect, word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    instruction.saturate = layout::SATURATE.is_set(word);
    instruction.options.set(Options::ACCUMULATOR_WRITE, dialect.accumulator_write.is_set(word));
    let wide_immediate = instruction.src[0].is_immediate() && instruction.src[0].ty.bytes() == 8;
    instruction.condition = match instruction.opcode {
        Opcode::Bfn(_) => {
            instruction.src.iter_mut().for_each(|source| (source.negate, source.abs) = (false, false));
            layout::TRUTH_CONDITIONS[layout::TRUTH_CONDITION.get(word) as usize]
        }
        Opcode::Math(_) => None,
        _ if wide_immediate || !layout::FUNCTION.is_set(word) => None,
        _ => Some(Condition::from_repr(layout::FUNCTION.byte(word)).ok_or("condition modifier")?),
    };
    Ok(())
}

fn stride(field: Field, word: u128) -> u8 {
    (1u32 << field.get(word) >> 1) as u8
}

/// An offset in bytes, from a field of bytes or of words.
fn offset(dialect: &Dialect, field: Field, odd_byte: Field, word: u128) -> u32 {
    if dialect.offsets_in_words { field.get(word) << 1 | odd_byte.get(word) } else { field.get(word) }
}

fn direct(dialect: &Dialect, fields: &PlaceFields, word: u128) -> Result<Place, BadField> {
    let register = layout::register_from_code(fields.number.byte(word), fields.is_grf.is_set(word));
    let offset = offset(dialect, fields.offset, fields.odd_byte, word) as u8;
    Ok(Place::Direct { register: register.ok_or("register")?, offset })
}

fn place(dialect: &Dialect, fields: &PlaceFields, indirect: Field, word: u128) -> Result<Place, BadField> {
    if !indirect.is_set(word) {
        return direct(dialect, fields, word);
    }
    let spare = i16::BITS - fields.indirect_offset.width() - u32::from(dialect.offsets_in_words);
    let offset = (offset(dialect, fields.indirect_offset, fields.odd_byte, word) << spare) as i16 >> spare;
    Ok(Place::Indirect { address: fields.address.byte(word), offset })
}

fn simple(dialect: &Dialect, word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let ty = layout::type_from_code(layout::DST_TYPE.get(word), false).ok_or("type")?;
    let dst = Operand::new(place(dialect, &layout::DST, layout::DST_INDIRECT, word)?, ty);
    instruction.dst = dst.strided(stride(layout::DST.horizontal, word));
    let count = instruction.opcode.source_count();
    for (index, fields) in layout::SOURCES[..count].iter().enumerate() {
        let operand = source(dialect, fields, word)?;
        if operand.is_immediate() && count == 2 && (index == 0 || operand.ty.bytes() == 8) {
            return Err("immediate");
        }
        instruction.src[index] = operand;
    }
    Ok(())
}

fn source(dialect: &Dialect, fields: &SourceFields, word: u128) -> Result<Operand, BadField> {
    let is_immediate = fields.is_immediate.is_set(word);
    let ty = layout::type_from_code(fields.ty.get(word), is_immediate).ok_or("type")?;
    if is_immediate {
        let bits = u64::from(layout::IMMEDIATE_HIGH.get(word)) << 32 | u64::from(layout::IMMEDIATE.get(word));
        return Ok(Operand::immediate(bits, ty));
    }
    let vertical = match fields.vertical.get(word) & dialect.row_addresses {
        code if code == dialect.row_addresses && fields.indirect.is_set(word) => Region::ROW_ADDRESSES,
        code @ 0..=6 => (1u32 << code >> 1) as u8,
        _ => return Err("region"),
    };
    let width = Some(1 << fields.width.get(word)).filter(|&width| width <= 16).ok_or("region")?;
    Ok(Operand {
        place: place(dialect, &fields.place, fields.indirect, word)?,
        ty,
        region: Region::new(vertical, width, stride(fields.place.horizontal, word)),
        negate: fields.negate.is_set(word),
        abs: fields.abs.is_set(word),
    })
}

fn ternary_type(field: Field, word: u128) -> Result<Type, BadField> {
    layout::type_from_code(layout::TERNARY_FLOAT.get(word) << 3 | field.get(word), false).ok_or("type")
}

fn ternary(dialect: &Dialect, word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let dst = Operand::new(direct(dialect, &layout::TERNARY_DST, word)?, ternary_type(layout::TERNARY_DST_TYPE, word)?);
    instruction.dst = dst.strided(1 + layout::TERNARY_DST_STRIDE_2.byte(word));
    for (operand, fields) in instruction.src.iter_mut().zip(&layout::TERNARY_SOURCES) {
        *operand = ternary_source(dialect, fields, word)?;
    }
    Ok(())
}

fn ternary_source(dialect: &Dialect, fields: &TernaryFields, word: u128) -> Result<Operand, BadField> {
    let ty = ternary_type(fields.ty, word)?;
    if fields.is_immediate.is_some_and(|field| field.is_set(word)) {
        let immediate = Operand::immediate(fields.place.short_immediate.get(word).into(), ty);
        return if ty.bytes() == 2 { Ok(immediate) } else { Err("immediate") };
    }
    let horizontal = stride(fields.place.horizontal, word);
    let region = fields.vertical.map_or(Region::strided(horizontal), |vertical| {
        Region::ternary(layout::TERNARY_VERTICALS[vertical.get(word) as usize], horizontal)
    });
    let (negate, abs) = (fields.negate.is_set(word), fields.abs.is_set(word));
    Ok(Operand { place: direct(dialect, &fields.place, word)?, ty, region, negate, abs })
}

fn send(target: Target, word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let dialect = Dialect::of(target);
    let whole = |fields| direct(dialect, fields, word).map(|place| Operand::new(place, Type::UD).at_byte(0));
    let [result, first, second] = &layout::SEND_OPERANDS;
    (instruction.dst, instruction.src[0], instruction.src[1]) = (whole(result)?, whole(first)?, whole(second)?);
    instruction.options.set(Options::END_OF_THREAD, layout::END_OF_THREAD.is_set(word));
    instruction.options.set(Options::SERIALIZE, layout::SERIALIZE.is_set(word));

    let descriptor_in_a0 = layout::DESCRIPTOR_IN_A0.is_set(word);
    let extended_in_a0 = layout::EXTENDED_IN_A0.is_set(word).then(|| layout::EXTENDED_A0_DWORD.byte(word));
    let descriptor = Descriptor {
        unit: SharedFunction::from_repr(layout::FUNCTION.byte(word)).ok_or("shared function")?,
        bits: if descriptor_in_a0 { 0 } else { layout::DESCRIPTOR.get(word) as u32 },
        extended: (layout::EXTENDED.get(word) as u32) << layout::EXTENDED_SHIFT,
    };
    let mut send = Send { descriptor, descriptor_in_a0, extended_in_a0 };
    instruction.detail = Detail::Send(send);
    // Where a send has room for an offset, that bit is part of it.
    let may_be_state = instruction.encoded_extended_bits(target) == 0;
    instruction.options.set(Options::SURFACE_STATE, may_be_state && dialect.surface_state_in_a0.is_set(word));
    send.descriptor.extended &= instruction.encoded_extended_bits(target);
    instruction.detail = Detail::Send(send);
    Ok(())
}
