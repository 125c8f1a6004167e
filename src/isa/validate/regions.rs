//! The rules on where operands lie.

use std::ops::Range;

use super::{Report, Rule};
use crate::isa::{Format, Instruction, Opcode, Operand, Place, Region, Register, Target, Type};

pub fn check(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let (hardware, Instruction { exec_size, dst, .. }) = (target.hardware(), *instruction);
    placement(target, dst, exec_size, report);
    report.forbid(dst.region.vertical == 0 && !dst.is_null(), Rule::DestinationStride);
    for (index, &source) in instruction.sources().iter().enumerate() {
        report.forbid(source.is_null(), Rule::NullSource);
        if source.ty.is_vector() {
            let aligned = dst.byte_offset().is_multiple_of(16) && dst_step(instruction) == source.ty.bytes();
            report.require(aligned, Rule::VectorImmediate);
        } else if source.region.vertical == Region::ROW_ADDRESSES {
            let rows = exec_size.div_ceil(source.region.width);
            let fits = matches!(source.place, Place::Indirect { address, .. } if address + rows <= 16);
            report.require(fits && index == 0, Rule::IndirectRows);
            let is_wide_or_float = hardware.aligned_regions && (source.ty.is_float() || source.ty.bytes() == 8);
            report.forbid(
                is_wide_or_float || (hardware.aligned_narrow_regions && source.ty.bytes() == 1),
                Rule::IndirectType,
            );
        } else if !source.is_immediate() {
            placement(target, source, exec_size, report);
            if instruction.opcode.format() != Format::Ternary {
                rows(target, source, exec_size, report);
            }
            if exec_size > 1 && source.region.stride(exec_size) != Some(0) && source.named_register().is_some() {
                report.forbid(hardware.aligned_regions && is_misaligned(instruction, source), Rule::AlignedRegion);
                let is_moved = hardware.aligned_narrow_regions && is_misplaced(target, instruction, index);
                report.forbid(is_moved, Rule::NarrowRegion);
            }
            report.forbid(halves_overlap(target, instruction, source), Rule::HalvesOverlap);
        }
    }
    if exec_size > 1 && instruction.opcode.format() != Format::Ternary {
        narrow_destination(instruction, report);
    }
}

/// Bytes between the destination's elements.
pub fn dst_step(instruction: &Instruction) -> u32 {
    u32::from(instruction.dst.region.vertical) * instruction.dst.ty.bytes()
}

/// Bytes between a source's elements, if that is the same throughout.
fn source_step(instruction: &Instruction, source: Operand) -> Option<u32> {
    source.region.stride(instruction.exec_size).map(|stride| u32::from(stride) * source.ty.bytes())
}

/// Whether a float or 64-bit operation would have to move a source's lanes within their register.
fn is_misaligned(instruction: &Instruction, source: Operand) -> bool {
    let dst = instruction.dst;
    let is_strict = dst.ty.is_float() || dst.ty.bytes() == 8 || instruction.execution_bytes() == 8;
    is_strict
        && (source_step(instruction, source), source.byte_offset()) != (Some(dst_step(instruction)), dst.byte_offset())
}

/// Whether packed bytes or words are made from strided ones in a way that Xe2 cannot route.
fn is_misplaced(target: Target, instruction: &Instruction, index: usize) -> bool {
    let (dst, source, step) = (instruction.dst, instruction.src[index], dst_step(instruction));
    let is_narrow = |operand: Operand| !operand.ty.is_float() && operand.ty.bytes() < 4;
    let Some(source_step) = source_step(instruction, source).filter(|&step| step >= 4) else { return false };
    let lane = |offset: u32, step: u32| offset / step.max(1) % (target.grf_bytes() / source_step).max(1);
    let keeps_lanes = index == 0 && lane(dst.byte_offset(), step) == lane(source.byte_offset(), source_step);
    is_narrow(dst) && is_narrow(source) && step < 4 && !keeps_lanes
}

fn placement(target: Target, operand: Operand, exec_size: u8, report: &mut Report<'_>) {
    let (hardware, end) = (target.hardware(), operand.byte_offset() + operand.span(exec_size));
    let left = |count: u32, number: u8| count.saturating_sub(number.into());
    let room = match operand.named_register() {
        Some(Register::Null) => return,
        None => u32::MAX,
        Some(Register::Grf(number)) => left(hardware.grf_count, number) * hardware.grf_bytes,
        Some(Register::Accumulator(number)) => left(hardware.accumulators.into(), number) * hardware.grf_bytes,
        Some(Register::Flag(number)) => left(hardware.flag_registers.into(), number).min(1) * 4,
        Some(Register::Address) => 32,
        Some(Register::ChannelEnable) => 4,
        Some(Register::State | Register::Control | Register::Timestamp) => 20,
    };
    report.require(end <= room, Rule::NoSuchRegister);
    report.require(end <= 2 * hardware.grf_bytes, Rule::OperandSpan);
    report.require(operand.byte_offset().is_multiple_of(operand.ty.bytes()), Rule::OperandAlignment);
}

fn rows(target: Target, source: Operand, exec_size: u8, report: &mut Report<'_>) {
    let Region { vertical, width, horizontal } = source.region;
    if !report.require(width <= exec_size, Rule::RegionWidth) {
        return;
    }
    let strides_fit = match (width, horizontal) {
        (1, _) => horizontal == 0 && (exec_size > 1 || vertical == 0),
        (_, 0) => vertical != 0,
        _ => width < exec_size || vertical == width * horizontal,
    };
    report.require(strides_fit, Rule::RegionStrides);
    let register = |lane: u8| element_bytes(source, lane).start / target.grf_bytes();
    let crosses = (0..exec_size).step_by(width.into()).any(|first| register(first) != register(first + width - 1));
    report.forbid(crosses && source.grf_number().is_some(), Rule::RowCrossesRegister);
}

/// The bytes of a lane's element, from the start of the operand's first register.
pub fn element_bytes(operand: Operand, lane: u8) -> Range<u32> {
    let start = operand.byte_offset() + operand.region.element(lane.into()) * operand.ty.bytes();
    start..start + operand.ty.bytes()
}

fn halves_overlap(target: Target, instruction: &Instruction, source: Operand) -> bool {
    let (Some(written), Some(read)) = (instruction.dst.grf_number(), source.grf_number()) else { return false };
    if written.abs_diff(read) > 1 || !instruction.runs_as_halves(target) {
        return false;
    }
    let bytes = |operand: Operand, first: u8, lane: u8| {
        let (skip, bytes) = (u32::from(first) * target.grf_bytes(), element_bytes(operand, lane));
        skip + bytes.start..skip + bytes.end
    };
    let half = instruction.exec_size / 2;
    let first_half = bytes(instruction.dst, written, 0).start..bytes(instruction.dst, written, half - 1).end;
    let overlap = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
    let mut near = (half..2 * half).map(|lane| bytes(source, read, lane)).filter(|late| overlap(late, &first_half));
    near.any(|late| (0..half).any(|lane| overlap(&late, &bytes(instruction.dst, written, lane))))
}

fn narrow_destination(instruction: &Instruction, report: &mut Report<'_>) {
    let (dst, source) = (instruction.dst, instruction.src[0]);
    let is_copy = instruction.opcode == Opcode::Mov
        && dst.ty.bytes() == source.ty.bytes()
        && dst.ty.is_float() == source.ty.is_float()
        && !(instruction.saturate || source.negate || source.abs);
    if dst_step(instruction) == 1 {
        report.require(is_copy, Rule::PackedBytes);
        return;
    }
    let execution = instruction.execution_bytes();
    // Half floats made from floats have rules of their own.
    if execution > dst.ty.bytes() && !is_copy && !(dst.ty == Type::HF && source.ty.is_float()) {
        let slack = u32::from(dst.ty.bytes() == 1);
        let fits = dst_step(instruction) == execution && dst.byte_offset() % execution <= slack;
        report.require(fits, Rule::NarrowDestination);
    }
}
