//! The rules on messages.

use super::{Report, Rule};
use crate::isa::message::{Descriptor, SamplerMessage};
use crate::isa::{Detail, GrfRange, Instruction, Opcode, Operand, Register, SharedFunction, Target, Workarounds};

const MAX_RESULT: u8 = 16;

pub fn check(target: Target, instruction: &Instruction, report: &mut Report<'_>) {
    let Some(send) = instruction.send_fields() else { return };
    let (hardware, lengths, unit) = (target.hardware(), send.descriptor.lengths(), send.descriptor.unit);
    let operands = [
        (instruction.src[0], lengths.payload),
        (instruction.src[1], lengths.second_payload),
        (instruction.dst, lengths.result),
    ];
    report.require(unit.exists_on(target), Rule::UnsupportedOperation);
    let ranges = operands.map(|(operand, length)| GrfRange::whole(operand, length));
    for ((operand, length), range) in operands.into_iter().zip(ranges) {
        let in_file = operand.grf_number().is_some() && u32::from(range.end) <= hardware.grf_count;
        report.require(in_file || (operand.is_null() && length == 0), Rule::MessageRegisters);
    }
    report.require(lengths.payload > 0 || send.descriptor_in_a0, Rule::MessageRegisters);
    let too_long = lengths.payload + lengths.second_payload > SamplerMessage::MAX_PAYLOAD;
    report.forbid(lengths.result > MAX_RESULT || (too_long && unit == SharedFunction::Sampler), Rule::MessageLength);
    report.forbid(ranges[0].overlaps(ranges[1]), Rule::PayloadOverlap);

    if instruction.ends_thread() {
        let high =
            |operand: &Operand| operand.grf_number().is_none_or(|first| u32::from(first) >= hardware.first_eot_grf);
        report.require(instruction.sources().iter().all(high), Rule::EndOfThreadRange);
        let can_end = matches!(
            unit,
            SharedFunction::Urb | SharedFunction::RenderCache | SharedFunction::Spawner | SharedFunction::Gateway
        );
        report.require(can_end && lengths.result == 0, Rule::EndOfThreadMessage);
        let drains = instruction.awaited_pipes(target) == (0..hardware.pipe_depths.len(), 1);
        report.require(drains || !hardware.workarounds.contains(Workarounds::FUSED_THREADS), Rule::EndOfThreadDistance);
    }
}

/// The kernel with likely values for the descriptors that are read from `a0`.
///
/// Compilers make such a descriptor by combining a surface index with an immediate that has all
/// of its other fields, so the lengths are those of the last immediate put in that dword of `a0`.
pub fn with_inferred_descriptors(target: Target, kernel: &[Instruction]) -> Vec<Instruction> {
    let mut immediates = [0; 8];
    let mut kernel = kernel.to_vec();
    for instruction in &mut kernel {
        let is_all_in_a0 = instruction.encoded_extended_bits(target) == 0;
        if let Detail::Send(send) = &mut instruction.detail {
            let Descriptor { unit, mut bits, mut extended } = send.descriptor;
            if send.descriptor_in_a0 && bits == 0 {
                bits = immediates[0];
            }
            if let Some(dword) = send.extended_in_a0.filter(|_| is_all_in_a0 && extended == 0) {
                extended = immediates[usize::from(dword) % 8] & !0x3f;
            }
            send.descriptor = Descriptor { unit, bits, extended };
        } else if instruction.dst.named_register() == Some(Register::Address) {
            let combines = matches!(instruction.opcode, Opcode::Or | Opcode::Add | Opcode::Mov);
            let immediate =
                instruction.sources().last().and_then(|source| source.immediate_bits()).filter(|_| combines);
            immediates[instruction.dst.byte_offset() as usize / 4 % 8] = immediate.unwrap_or(0) as u32;
        }
    }
    kernel
}
