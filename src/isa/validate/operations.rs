//! The rules on which types, modifiers and widths each operation takes.

use super::regions::{dst_step, element_bytes};
use super::{Report, Rule};
use crate::isa::{Condition, Format, Instruction, Opcode, Operand, Register, Target, Type, Workarounds};

pub fn check(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    types(target, instruction, report);
    half_floats(target, instruction, report);
    modifiers(instruction, report);
    conditions(instruction, report);
    accumulators(target, instruction, report);
    match instruction.opcode {
        Opcode::Mul | Opcode::Mac => multiply(instruction, instruction.src[0], instruction.src[1], report),
        Opcode::Mad => multiply(instruction, instruction.src[1], instruction.src[2], report),
        Opcode::Math(_) => math(target, instruction, report),
        _ => {}
    }
    if instruction.opcode.format() == Format::Ternary {
        ternary(target, instruction, report);
    }
}

fn operand_types(instruction: &Instruction) -> impl Iterator<Item = Type> {
    instruction.sources().iter().chain([&instruction.dst]).map(|operand| operand.ty)
}

fn types(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    use Opcode::*;
    let (hardware, sources, dst) = (target.hardware(), instruction.sources(), instruction.dst.ty);
    let all = |test: &dyn Fn(Type) -> bool| operand_types(instruction).all(test);
    let exists = |ty: Type| ty.bytes() < 8 || if ty.is_float() { hardware.float64 } else { hardware.int64 };
    report.require(all(&exists), Rule::UnsupportedType);
    let is_missing = match instruction.opcode {
        Add3 | Bfn(_) => !hardware.three_source_integers,
        Macl => hardware.accumulator_write_control,
        Math(function) => function.is_division() && !hardware.integer_divide,
        _ => false,
    };
    report.forbid(is_missing, Rule::UnsupportedOperation);
    report.forbid(sources.iter().any(|source| source.ty.is_float() != sources[0].ty.is_float()), Rule::MixedSources);
    report.forbid(sources[1..].iter().any(|source| source.ty.bytes() == 1), Rule::ByteSource);

    let dwords = || all(&|ty| matches!(ty, Type::D | Type::UD));
    let suits = match instruction.opcode {
        Not | And | Or | Xor | Shr | Shl | Asr | Avg | Cbit | Lzd | Add3 | Bfn(_) => all(&|ty| !ty.is_float()),
        Rol | Ror => all(&|ty| !ty.is_float()) && dst.bytes() == sources[0].ty.bytes(),
        Bfrev | Fbh | Fbl | Mach | Macl | Dp4a => dwords(),
        Bfe | Bfi1 => all(&|ty| !ty.is_float()) && dst.bytes() == 4,
        Bfi2 => dwords() && all(&|ty| ty == dst),
        Addc | Subb => all(&|ty| matches!(ty, Type::UD | Type::UW)),
        Frc | Rndu | Rndd | Rnde | Rndz => all(&Type::is_float),
        Mul => sources[0].ty.is_float() || !dst.is_float(),
        Mov if sources[0].ty.bytes().max(dst.bytes()) == 8 => all(&|ty| ty.bytes() > 1 && ty != Type::HF),
        Mov if sources[0].ty.bytes() == 1 && dst.is_float() => {
            !hardware.aligned_regions || sources[0].region.stride(instruction.exec_size) != Some(0)
        }
        Csel => all(&|ty| ty.bytes() == dst.bytes()),
        Math(function) if function.is_division() => dwords() && sources[0].ty == dst,
        Math(_) => all(&|ty| matches!(ty, Type::F | Type::HF)),
        _ => true,
    };
    report.require(suits, Rule::OperandTypes);
}

fn half_floats(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let has = |test: &dyn Fn(Type) -> bool| operand_types(instruction).any(test);
    if instruction.opcode.format() == Format::Ternary || !has(&|ty| ty == Type::HF) {
        return;
    }
    let (dst, step) = (instruction.dst, dst_step(instruction));
    if has(&|ty| !ty.is_float()) && !matches!(instruction.opcode, Opcode::Cmp | Opcode::Cmpn) {
        let strided = step == 4 && dst.byte_offset().is_multiple_of(4);
        report.require(strided || instruction.exec_size == 1, Rule::HalfConversion);
    } else if has(&|ty| ty == Type::F) {
        let narrow = u32::from(instruction.exec_size) <= target.native_width();
        let result_fits = match (dst.ty, step) {
            (Type::HF, 2) => narrow && dst.byte_offset().is_multiple_of(16),
            (Type::HF, _) => step == 4,
            _ => narrow || instruction.opcode == Opcode::Mov,
        };
        let direct =
            instruction.sources().iter().all(|source| source.named_register().is_some() || source.is_immediate());
        report.require(result_fits && direct, Rule::MixedFloat);
    }
}

/// The operations on bit patterns, which take no modifier of any kind.
fn is_bitwise(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Bfe | Bfi1 | Bfi2 | Bfrev | Cbit | Fbh | Fbl | Rol | Ror)
}

fn modifiers(instruction: &Instruction, report: &mut Report<'_>) {
    let opcode = instruction.opcode;
    let divides = matches!(opcode, Opcode::Math(function) if function.is_division());
    let takes_none = is_bitwise(opcode) || divides || matches!(opcode, Opcode::Addc | Opcode::Subb | Opcode::Dp4a);
    for source in instruction.sources().iter().filter(|source| source.negate || source.abs) {
        let bad_logic = opcode.is_logic() && (source.abs || source.is_accumulator());
        report.forbid(takes_none || bad_logic, Rule::SourceModifier);
    }
    let cannot_saturate =
        is_bitwise(opcode) || opcode.is_logic() || matches!(opcode, Opcode::Cmp | Opcode::Cmpn | Opcode::Frc);
    report.forbid(instruction.saturate && cannot_saturate, Rule::Saturation);
}

fn conditions(instruction: &Instruction, report: &mut Report<'_>) {
    let (opcode, predicated) = (instruction.opcode, instruction.predicate.is_some());
    let complete = match opcode {
        Opcode::Cmp | Opcode::Cmpn => instruction.condition.is_some(),
        Opcode::Csel => instruction.condition.is_some() && !predicated,
        Opcode::Sel => instruction.condition.is_some() != predicated,
        _ => true,
    };
    report.require(complete, Rule::ConditionNeeded);
    let Some(condition) = instruction.condition else { return };
    let bad_logic = opcode.is_logic() && matches!(condition, Condition::Overflow | Condition::Unordered);
    report.forbid(is_bitwise(opcode) || bad_logic, Rule::ConditionNotAllowed);
    let negates_unsigned = instruction.sources().iter().any(|source| source.negate && source.ty == Type::UD);
    report.forbid(negates_unsigned && !opcode.is_logic(), Rule::NegatedUnsignedCondition);
}

fn accumulators(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let (opcode, dst) = (instruction.opcode, instruction.dst);
    let reads_twice = opcode.accumulates() && instruction.sources().iter().any(|source| source.is_accumulator());
    let loses_carry = matches!(opcode, Opcode::Addc | Opcode::Subb) && !instruction.writes_accumulator(target);
    let must_pack = target.hardware().workarounds.contains(Workarounds::ACCUMULATOR);
    let strided = must_pack && dst.is_accumulator() && dst.byte_offset() == 0 && dst.region.vertical != 1;
    report.forbid(reads_twice || loses_carry || strided, Rule::AccumulatorUse);
    let is_wide = u32::from(instruction.exec_size) > target.native_width();
    report.forbid(
        is_wide && matches!(opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb),
        Rule::TooManyLanes,
    );
}

fn multiply(instruction: &Instruction, first: Operand, second: Operand, report: &mut Report<'_>) {
    if first.ty.is_float() {
        return;
    }
    let widens = instruction.dst.ty.bytes() == 8 && first.ty.bytes() == 4 && second.ty.bytes() == 4;
    report.forbid(
        (second.ty.bytes() > 2 && !widens) || first.is_accumulator() || second.is_accumulator(),
        Rule::MultiplyOperands,
    );
    let modified = instruction.saturate || instruction.condition.is_some() || second.negate || second.abs;
    report.forbid(modified && first.ty.bytes() == 4, Rule::MultiplyModifiers);
}

fn math(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let (dst, lanes) = (instruction.dst, instruction.exec_size);
    let in_first = (0..lanes).filter(|&lane| element_bytes(dst, lane).start < target.grf_bytes()).count() as u8;
    let packed = dst.grf_number().is_some() && dst.region.vertical == 1 && (in_first == lanes || 2 * in_first == lanes);
    report.require(packed && !instruction.sources().iter().any(|source| source.is_accumulator()), Rule::MathOperands);
    let scalar_half =
        instruction.src[0].ty == Type::HF && instruction.src[0].region.stride(lanes) == Some(0) && lanes > 1;
    report.forbid(
        scalar_half && target.hardware().workarounds.contains(Workarounds::SCALAR_HALF_MATH),
        Rule::MathOperands,
    );
    let is_single = operand_types(instruction).all(|ty| ty == Type::F);
    report.require(u32::from(lanes) <= target.native_width() << u32::from(is_single), Rule::TooManyLanes);
}

fn ternary(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let (hardware, Instruction { opcode, dst, src, .. }) = (target.hardware(), instruction);
    let in_registers = dst.grf_number().is_some() || dst.is_accumulator();
    report.require(
        in_registers && (hardware.aligned_regions || dst.byte_offset().is_multiple_of(8)),
        Rule::TernaryDestination,
    );
    for (index, source) in src.iter().enumerate() {
        let allowed = match source.named_register() {
            Some(Register::Grf(_)) => true,
            Some(Register::Accumulator(_)) => index < 2 || (dst.ty.is_float() && !hardware.accumulator_write_control),
            Some(_) => false,
            None if *opcode == Opcode::Bfi2 => false,
            None if hardware.three_source_integers => dst.ty != Type::F,
            None => index == 0 || !(src[0].is_immediate() || dst.ty == Type::F),
        };
        report.require(allowed, Rule::TernarySource);
    }
}
