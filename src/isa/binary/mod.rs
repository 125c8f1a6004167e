//! Instructions to bytes and back.
//!
//! An instruction is 16 bytes, or 8 when its fields match entries of the hardware's compaction
//! tables. Bits that the hardware ignores are filled as Intel's assembler fills them, so that a
//! kernel survives a trip through its text unchanged.

mod annotation;
mod compact;
mod decode;
mod dialect;
mod encode;
mod layout;

use dialect::Dialect;
use thiserror::Error;

use super::{Branch, Detail, Format, Instruction, Options, Target};

const FULL_BYTES: u32 = 16;
const COMPACT_BYTES: u32 = 8;

/// An instruction that no bit pattern expresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("instruction {index}: its {field} cannot be encoded")]
pub struct EncodeError {
    /// The instruction's place in its kernel.
    pub index: usize,
    /// The part at fault.
    pub field: &'static str,
}

/// Bytes that are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("the instruction at byte {offset} has an invalid {field}")]
pub struct DecodeError {
    /// Where the instruction starts.
    pub offset: usize,
    /// The part at fault.
    pub field: &'static str,
}

/// The name of a part of an instruction that cannot be encoded or decoded.
type BadField = &'static str;

/// A kernel's machine code, and where each instruction lies in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembled {
    /// The instructions, unpadded.
    pub bytes: Vec<u8>,
    /// Each instruction's byte offset, then the total size.
    pub offsets: Vec<u32>,
}

/// Encodes a kernel, compacting what can be compacted and turning branch targets into offsets.
pub fn assemble(target: Target, instructions: &[Instruction]) -> Result<Assembled, EncodeError> {
    // With the target known, each field's place is a constant.
    match target {
        Target::Tgl => assemble_for(Target::Tgl, instructions),
        Target::Dg2 => assemble_for(Target::Dg2, instructions),
        Target::Bmg => assemble_for(Target::Bmg, instructions),
    }
}

#[inline(always)]
fn assemble_for(target: Target, instructions: &[Instruction]) -> Result<Assembled, EncodeError> {
    let mut bytes = Vec::with_capacity(instructions.len() * FULL_BYTES as usize);
    let mut offsets = Vec::with_capacity(instructions.len() + 1);
    let mut branches = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        offsets.push(bytes.len() as u32);
        let full = encode::encode(target, instruction).map_err(|field| EncodeError { index, field })?;
        match compacted(target, instruction, full) {
            Some(short) => bytes.extend_from_slice(&short.to_le_bytes()),
            None => bytes.extend_from_slice(&full.to_le_bytes()),
        }
        branches.extend(instruction.targets().map(|targets| (index, targets, full)));
    }
    offsets.push(bytes.len() as u32);

    // Branches are never compacted, so filling in their targets moves nothing.
    for (index, targets, mut full) in branches {
        let from = offsets[index];
        let distance = |to: u32| {
            let to = offsets.get(to as usize).ok_or(EncodeError { index, field: "branch target" })?;
            Ok(to.wrapping_sub(from))
        };
        full |= layout::JIP.put(distance(targets.jip)?);
        if instructions[index].opcode.format() == Format::JumpAndResume {
            full |= layout::UIP.put(distance(targets.uip)?);
        }
        bytes[from as usize..][..FULL_BYTES as usize].copy_from_slice(&full.to_le_bytes());
    }
    Ok(Assembled { bytes, offsets })
}

#[inline(always)]
fn compacted(target: Target, instruction: &Instruction, full: u128) -> Option<u64> {
    let allowed = !instruction.options.contains(Options::NO_COMPACT);
    if allowed { compact::compact(Dialect::of(target), instruction.opcode, full) } else { None }
}

impl Instruction {
    /// The bits of a send's extended descriptor that are encoded, and not read from `a0`.
    pub fn encoded_extended_bits(&self, target: Target) -> u32 {
        let in_a0 = self.send_fields().is_some_and(|send| send.extended_in_a0.is_some());
        if in_a0 { encode::encoded_beside_a0(target, self) } else { u32::MAX }
    }

    /// The instruction's size once assembled, or the part of it that cannot be encoded.
    pub fn encoded_size(&self, target: Target) -> Result<u32, &'static str> {
        let full = encode::encode(target, self)?;
        Ok(if compacted(target, self, full).is_some() { COMPACT_BYTES } else { FULL_BYTES })
    }
}

/// Decodes a kernel. Instructions of 16 bytes get [`Options::NO_COMPACT`], so that assembling the
/// result keeps the layout.
pub fn decode(target: Target, bytes: &[u8]) -> Result<Vec<Instruction>, DecodeError> {
    let (mut instructions, mut offsets) = (Vec::new(), Vec::new());
    let mut offset = 0;
    while offset < bytes.len() {
        let (instruction, size) = decode_at(target, bytes, offset)?;
        instructions.push(instruction);
        offsets.push(offset);
        offset += size;
    }
    offsets.push(offset);

    for (instruction, &offset) in instructions.iter_mut().zip(&offsets) {
        let has_uip = instruction.opcode.format() == Format::JumpAndResume;
        let Detail::Branch(Branch { jip, uip }) = &mut instruction.detail else { continue };
        for distance in [Some(jip), has_uip.then_some(uip)].into_iter().flatten() {
            let index = offsets.binary_search(&landing(offset, *distance));
            *distance = index.map_err(|_| DecodeError { offset, field: "branch target" })? as u32;
        }
    }
    Ok(instructions)
}

/// The size of the kernel that starts a longer stretch of memory: up to the first end of thread
/// that no branch jumps over.
pub fn kernel_size(target: Target, bytes: &[u8]) -> Result<usize, DecodeError> {
    let (mut offset, mut furthest) = (0, 0);
    loop {
        let (instruction, size) = decode_at(target, bytes, offset)?;
        if let Some(Branch { jip, uip }) = instruction.targets() {
            furthest = furthest.max(landing(offset, jip)).max(landing(offset, uip));
        }
        offset += size;
        if instruction.ends_thread() && furthest < offset {
            return Ok(offset);
        }
    }
}

/// Where a branch at `offset` lands, given the signed distance that it holds.
fn landing(offset: usize, distance: u32) -> usize {
    offset.wrapping_add_signed(distance as i32 as isize)
}

/// One instruction, with any branch targets still in bytes, and its size.
fn decode_at(target: Target, bytes: &[u8], offset: usize) -> Result<(Instruction, usize), DecodeError> {
    let rest = &bytes[offset..];
    let decoded = || {
        let start = u64::from_le_bytes(*rest.first_chunk().ok_or("length")?);
        if layout::COMPACTED.is_set(start.into()) {
            return Ok((decode::decode(target, compact::expand(Dialect::of(target), start)?)?, COMPACT_BYTES as usize));
        }
        let full = u128::from_le_bytes(*rest.first_chunk().ok_or("length")?);
        Ok((decode::decode(target, full)?.with_options(Options::NO_COMPACT), FULL_BYTES as usize))
    };
    decoded().map_err(|field| DecodeError { offset, field })
}
