//! Loads, stores and atomic operations, by byte offset or by texel.

use super::payload::{REGISTER, Vectors, bad_lengths};
use super::space::Space;
use crate::isa::message::{AtomicOp, Direction};
use crate::isa::set_bits;
use crate::sim::eu::Request;
use crate::sim::{Dword, Fault, Location, Memory, Surface, SurfaceType};

/// What each lane of a scattered message moves.
#[derive(Clone, Copy)]
pub struct Shape {
    /// A bit for each of up to eight consecutive elements.
    pub channels: u8,
    /// Bytes in an element.
    pub bytes: u8,
    /// Bytes in a unit of the lanes' offsets.
    pub scale: u64,
    /// What the byte offsets must be multiples of.
    pub alignment: u64,
}

/// The numbers of data and result vectors in a message that moves these channels.
pub fn vector_counts(direction: Direction, channels: u8) -> (usize, usize) {
    let count = channels.count_ones() as usize;
    if direction == Direction::Read { (0, count) } else { (count, 0) }
}

pub fn aligned(offset: u64, alignment: u64) -> Result<u64, Fault> {
    let misaligned =
        || Fault::new(format!("offset {offset} is not a multiple of {alignment}, so a GPU would round it"));
    offset.is_multiple_of(alignment).then_some(offset).ok_or_else(misaligned)
}

pub fn scattered(
    space: &mut Space<'_>,
    vectors: &Vectors<'_>,
    shape: Shape,
    result: &mut [Dword],
) -> Result<(), Fault> {
    let bytes = usize::from(shape.bytes);
    // Above a narrow element, a load leaves garbage.
    let garbage = Dword::POISON.bits.checked_shl(8 * u32::from(shape.bytes)).unwrap_or(0);
    for lane in vectors.enabled() {
        let start = aligned(vectors.address(lane)? * shape.scale, shape.alignment)?;
        for (vector, channel) in set_bits(shape.channels.into()).enumerate() {
            let offset = start + 4 * channel as u64;
            if let Some(slot) = result.get_mut(vector * vectors.lanes + lane) {
                *slot = space.load(offset, bytes);
                slot.bits |= garbage;
            } else {
                space.store(offset, bytes, vectors.data(vector, lane).bits, vectors.undefined(vector, lane))?;
            }
        }
    }
    Ok(())
}

/// Consecutive dwords. A read ignores the lanes; in a write each lane enables every sixteenth dword.
pub fn block(
    space: &mut Space<'_>,
    request: &Request<'_>,
    direction: Direction,
    (start, alignment): (u64, u64),
    dwords: usize,
    result: &mut [Dword],
) -> Result<(), Fault> {
    let (start, padded) = (aligned(start, alignment)?, dwords.next_multiple_of(REGISTER));
    let (data, answer) = if direction == Direction::Read { (0, padded) } else { (padded, 0) };
    if request.payload.len() != REGISTER + data || result.len() != answer {
        return Err(bad_lengths());
    }
    result.fill(Dword::POISON);
    for (index, offset) in (start..).step_by(4).take(dwords).enumerate() {
        if direction == Direction::Read {
            result[index] = space.load(offset, 4);
        } else if request.enabled >> (index % 16) & 1 != 0 {
            space.store(offset, 4, request.payload[REGISTER + index].bits, request.undefined[REGISTER + index])?;
        }
    }
    Ok(())
}

/// Runs an atomic operation for each lane in turn, at the offset that `locate` gives.
/// A lane with no offset is out of bounds, and gets zero.
pub fn atomic(
    space: &mut Space<'_>,
    vectors: &Vectors<'_>,
    op: AtomicOp,
    locate: impl Fn(usize) -> Result<Option<u64>, Fault>,
    result: &mut [Dword],
) -> Result<(), Fault> {
    for lane in vectors.enabled() {
        let mut answer = Dword::ZERO;
        if let Some(offset) = locate(lane)? {
            let old = space.load(aligned(offset, 4)?, 4);
            let new = combine(op, old, vectors.data(0, lane), vectors.data(1, lane));
            space.store(offset, 4, new.bits, if new.poisoned { u32::MAX } else { 0 })?;
            answer = if op == AtomicOp::PreDecrement { new } else { old };
        }
        if let Some(slot) = result.get_mut(lane) {
            *slot = answer;
        }
    }
    Ok(())
}

fn combine(op: AtomicOp, old: Dword, first: Dword, second: Dword) -> Dword {
    let (a, b) = (old.bits, first.bits);
    let exchange_if = |equal: bool| (if equal { second } else { old }).tainted(old.poisoned | first.poisoned);
    let bits = match op {
        AtomicOp::Exchange => return first,
        AtomicOp::CompareExchange => return exchange_if(a == b),
        AtomicOp::FloatCompareExchange => return exchange_if(old.as_float() == first.as_float()),
        AtomicOp::And => a & b,
        AtomicOp::Or => a | b,
        AtomicOp::Xor => a ^ b,
        AtomicOp::Increment => a.wrapping_add(1),
        AtomicOp::Decrement | AtomicOp::PreDecrement => a.wrapping_sub(1),
        AtomicOp::Add => a.wrapping_add(b),
        AtomicOp::Subtract => a.wrapping_sub(b),
        AtomicOp::ReverseSubtract => b.wrapping_sub(a),
        AtomicOp::SignedMax => (a as i32).max(b as i32) as u32,
        AtomicOp::SignedMin => (a as i32).min(b as i32) as u32,
        AtomicOp::UnsignedMax => a.max(b),
        AtomicOp::UnsignedMin => a.min(b),
        AtomicOp::FloatAdd => (old.as_float() + first.as_float()).to_bits(),
        AtomicOp::FloatMax => old.as_float().max(first.as_float()).to_bits(),
        AtomicOp::FloatMin => old.as_float().min(first.as_float()).to_bits(),
    };
    Dword::new(bits).tainted(old.poisoned | first.poisoned)
}

/// The texel that a lane of a typed message names. Coordinates that the surface lacks are ignored.
pub fn texel_location(surface: &Surface, vectors: &Vectors<'_>, lane: usize) -> Result<Location, Fault> {
    let coordinate = |component: usize| vectors.coordinate(component, lane);
    let (y, layer) = match surface.surface_type {
        SurfaceType::Buffer | SurfaceType::Null => (0, 0),
        SurfaceType::OneD => (0, if surface.surface_array { coordinate(1)? } else { 0 }),
        SurfaceType::TwoD if !surface.surface_array => (coordinate(1)?, 0),
        _ => (coordinate(1)?, coordinate(2)?),
    };
    let level = if surface.surface_type == SurfaceType::Buffer { 0 } else { surface.mip_count_lod };
    Ok(Location { x: coordinate(0)?, y, layer, level, sample: 0 })
}

pub fn typed(
    memory: &mut Memory,
    surface: &Surface,
    vectors: &Vectors<'_>,
    channels: u8,
    result: &mut [Dword],
) -> Result<(), Fault> {
    for lane in vectors.enabled() {
        let at = texel_location(surface, vectors, lane)?;
        let moved = set_bits(channels.into()).enumerate();
        if result.is_empty() {
            let mut texel = [Dword::POISON; 4];
            moved.for_each(|(vector, channel)| texel[channel] = vectors.data(vector, lane));
            surface.store(memory, at, texel);
        } else {
            let alpha = if surface.format.has_component(3) { Dword::ZERO } else { surface.format.one() };
            let texel = surface.load(memory, at).unwrap_or([Dword::ZERO, Dword::ZERO, Dword::ZERO, alpha]);
            moved.for_each(|(vector, channel)| result[vector * vectors.lanes + lane] = texel[channel]);
        }
    }
    Ok(())
}
