//! One instruction from its 16-byte form, with any branch targets left in bytes.

use super::BadField;
use super::layout::{self, Field, PlaceFields, SourceFields, TernaryFields};
use crate::isa::message::Descriptor;
use crate::isa::{
    Branch, Condition, Detail, Flag, Format, Instruction, Opcode, Operand, Options, Place, Predicate, PredicateGroup,
    Region, Send, SharedFunction, Swsb, Target, TokenUse, Type,
};

pub fn decode(target: Target, word: u128) -> Result<Instruction, BadField> {
    let opcode = Opcode::from_code(layout::OPCODE.byte(word), layout::FUNCTION.byte(word)).ok_or("opcode")?;
    let mut instruction = Instruction::bare(opcode, 1);
    instruction.swsb = swsb(layout::SWSB.byte(word), instruction.is_out_of_order(target))?;
    match opcode.format() {
        Format::Nullary => return Ok(instruction),
        Format::Unary | Format::Binary => simple(word, &mut instruction)?,
        Format::Ternary => ternary(word, &mut instruction)?,
        Format::Send => send(word, &mut instruction)?,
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
        arithmetic(word, &mut instruction)?;
    }
    lanes(word, &mut instruction)?;
    Ok(instruction)
}

fn swsb(code: u8, out_of_order: bool) -> Result<Swsb, BadField> {
    let id = code & 15;
    Ok(match code & 0xf0 {
        0 if code == 0 => Swsb::NONE,
        0 if code < 8 => Swsb::distance(code),
        layout::SWSB_SET => Swsb::token(id, TokenUse::Set),
        layout::SWSB_SOURCE => Swsb::token(id, TokenUse::Source),
        layout::SWSB_DESTINATION => Swsb::token(id, TokenUse::Destination),
        both if both > layout::SWSB_BOTH => {
            let usage = if out_of_order { TokenUse::Set } else { TokenUse::Destination };
            Swsb::token(id, usage).and_distance(code >> 4 & 7)
        }
        _ => return Err("scoreboard annotation"),
    })
}

fn lanes(word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    instruction.exec_size =
        Some(1 << layout::EXEC_SIZE.get(word)).filter(|&size| size <= 32).ok_or("execution size")?;
    instruction.channel_offset = layout::CHANNEL_OFFSET.byte(word) * 4;
    instruction.no_mask = layout::NO_MASK.is_set(word);
    instruction.options.set(Options::ATOMIC, layout::ATOMIC.is_set(word));
    if layout::PREDICATE.is_set(word) {
        let group = PredicateGroup::from_repr(layout::PREDICATE.byte(word)).ok_or("predicate")?;
        instruction.predicate = Some(Predicate { group, inverted: layout::PREDICATE_INVERTED.is_set(word) });
    }
    if instruction.predicate.is_some() || instruction.condition.is_some() {
        instruction.flag = Flag(layout::FLAG.byte(word));
    }
    Ok(())
}

fn arithmetic(word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    instruction.saturate = layout::SATURATE.is_set(word);
    instruction.options.set(Options::ACCUMULATOR_WRITE, layout::ACCUMULATOR_WRITE.is_set(word));
    let wide_immediate = instruction.src[0].is_immediate() && instruction.src[0].ty.bytes() == 8;
    if layout::FUNCTION.is_set(word) && !wide_immediate && !matches!(instruction.opcode, Opcode::Math(_)) {
        instruction.condition = Some(Condition::from_repr(layout::FUNCTION.byte(word)).ok_or("condition modifier")?);
    }
    Ok(())
}

fn stride(field: Field, word: u128) -> u8 {
    (1u32 << field.get(word) >> 1) as u8
}

fn direct(fields: &PlaceFields, word: u128) -> Result<Place, BadField> {
    let register = layout::register_from_code(fields.number.byte(word), fields.is_grf.is_set(word));
    Ok(Place::Direct { register: register.ok_or("register")?, offset: fields.offset.byte(word) })
}

fn place(fields: &PlaceFields, indirect: Field, word: u128) -> Result<Place, BadField> {
    if !indirect.is_set(word) {
        return direct(fields, word);
    }
    let offset = (fields.indirect_offset.get(word) << 6) as i16 >> 6;
    Ok(Place::Indirect { address: fields.address.byte(word), offset })
}

fn simple(word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let ty = layout::type_from_code(layout::DST_TYPE.get(word), false).ok_or("type")?;
    let dst = Operand::new(place(&layout::DST, layout::DST_INDIRECT, word)?, ty);
    instruction.dst = dst.strided(stride(layout::DST.horizontal, word));
    let count = instruction.opcode.source_count();
    for (index, fields) in layout::SOURCES[..count].iter().enumerate() {
        let operand = source(fields, word)?;
        if operand.is_immediate() && count == 2 && (index == 0 || operand.ty.bytes() == 8) {
            return Err("immediate");
        }
        instruction.src[index] = operand;
    }
    Ok(())
}

fn source(fields: &SourceFields, word: u128) -> Result<Operand, BadField> {
    let is_immediate = fields.is_immediate.is_set(word);
    let ty = layout::type_from_code(fields.ty.get(word), is_immediate).ok_or("type")?;
    if is_immediate {
        let bits = u64::from(layout::IMMEDIATE_HIGH.get(word)) << 32 | u64::from(layout::IMMEDIATE.get(word));
        return Ok(Operand::immediate(bits, ty));
    }
    let vertical = match fields.vertical.get(word) {
        layout::ROW_ADDRESSES if fields.indirect.is_set(word) => Region::ROW_ADDRESSES,
        0..=6 => stride(fields.vertical, word),
        _ => return Err("region"),
    };
    let width = Some(1 << fields.width.get(word)).filter(|&width| width <= 16).ok_or("region")?;
    Ok(Operand {
        place: place(&fields.place, fields.indirect, word)?,
        ty,
        region: Region::new(vertical, width, stride(fields.place.horizontal, word)),
        negate: fields.negate.is_set(word),
        abs: fields.abs.is_set(word),
    })
}

fn ternary_type(field: Field, word: u128) -> Result<Type, BadField> {
    layout::type_from_code(layout::TERNARY_FLOAT.get(word) << 3 | field.get(word), false).ok_or("type")
}

fn ternary(word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let dst = Operand::new(direct(&layout::DST, word)?, ternary_type(layout::TERNARY_DST_TYPE, word)?);
    instruction.dst = dst.strided(1 + layout::TERNARY_DST_STRIDE_2.byte(word));
    for (operand, fields) in instruction.src.iter_mut().zip(&layout::TERNARY_SOURCES) {
        *operand = ternary_source(fields, word)?;
    }
    Ok(())
}

fn ternary_source(fields: &TernaryFields, word: u128) -> Result<Operand, BadField> {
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
    Ok(Operand { place: direct(&fields.place, word)?, ty, region, negate, abs })
}

fn send(word: u128, instruction: &mut Instruction) -> Result<(), BadField> {
    let whole = |fields| direct(fields, word).map(|place| Operand::new(place, Type::UD).at_byte(0));
    instruction.dst = whole(&layout::DST)?;
    instruction.src[0] = whole(&layout::SOURCES[0].place)?;
    instruction.src[1] = whole(&layout::SOURCES[1].place)?;
    instruction.options.set(Options::END_OF_THREAD, layout::END_OF_THREAD.is_set(word));
    instruction.options.set(Options::SERIALIZE, layout::SERIALIZE.is_set(word));

    let descriptor_in_a0 = layout::DESCRIPTOR_IN_A0.is_set(word);
    let extended_in_a0 = layout::EXTENDED_IN_A0.is_set(word).then(|| layout::EXTENDED_A0_DWORD.byte(word));
    let descriptor = Descriptor {
        unit: SharedFunction::from_repr(layout::FUNCTION.byte(word)).ok_or("shared function")?,
        bits: if descriptor_in_a0 { 0 } else { layout::DESCRIPTOR.get(word) as u32 },
        extended: extended_in_a0.map_or(layout::EXTENDED.get(word) as u32, |_| 0) << layout::EXTENDED_SHIFT,
    };
    instruction.detail = Detail::Send(Send { descriptor, descriptor_in_a0, extended_in_a0 });
    Ok(())
}
