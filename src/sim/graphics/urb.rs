//! The unified return buffer, as one thread sees it: the records that it reads, and those that it writes.

use super::runner::{Runner, StageFunctions};
use crate::isa::message::{Addressing, Direction, ElementSize, Elements, LscMessage, LscOp, Message, UrbMessage};
use crate::isa::{GraphicsModel, set_bits};
use crate::sim::data_port::Vectors;
use crate::sim::eu::Request;
use crate::sim::{Dword, Fault, Memory};

/// The entry of a vertex or a patch, four dwords to a slot.
pub(super) type Record = Vec<Dword>;

/// Dwords in a unit of URB Entry Allocation Size.
const ALLOCATION_UNIT: usize = 16;
/// Slot offsets have 11 bits, and their sum wraps: Mesa relies on a negative offset for a lane.
const SLOT_RANGE: u32 = 1 << 11;
/// The handle of lane 0's output. It is not zero, so a handle that is not taken from the payload is caught.
const FIRST_HANDLE: u32 = 0x140;
/// Where handles are byte addresses: the distance between them, which is the largest entry.
const HANDLE_SPACING: u32 = 32 << 10;

/// The entries of one thread, or of the threads of the same patches.
pub(super) struct Urb<'a> {
    register: usize,
    by_address: bool,
    /// One for each lane.
    pub outputs: Vec<Record>,
    inputs: Vec<&'a Record>,
}

impl<'a> Urb<'a> {
    /// Undefined outputs for so many lanes.
    pub fn new(runner: &Runner<'_>, lanes: usize, allocation_size: u16) -> Self {
        let outputs = vec![vec![Dword::POISON; usize::from(allocation_size) * ALLOCATION_UNIT]; lanes];
        let by_address = runner.target.hardware().graphics == GraphicsModel::Xe2;
        Self { register: runner.register, by_address, outputs, inputs: Vec::new() }
    }

    /// The handle of each lane's output.
    pub fn output_handles(&self) -> impl Iterator<Item = Dword> {
        (0..self.outputs.len()).map(|index| self.handle(index))
    }

    /// Lets the thread read a record, and returns its handle.
    pub fn lend(&mut self, record: &'a Record) -> Dword {
        self.inputs.push(record);
        self.handle(self.outputs.len() + self.inputs.len() - 1)
    }

    fn handle(&self, index: usize) -> Dword {
        Dword::new(if self.by_address { (1 + index as u32) * HANDLE_SPACING } else { FIRST_HANDLE + index as u32 })
    }

    /// The entry that a lane names, the dword at which its access starts, and the mask of those that it writes.
    fn locate(&self, message: UrbMessage, payload: &[Dword], lane: usize) -> Result<(usize, usize, u32), Fault> {
        let mut controls = payload.chunks_exact(self.register).map(|register| register[lane]);
        let mut next = |present: bool, default: u32| match present.then(|| controls.next()).flatten() {
            Some(value) if value.poisoned => Err(Fault::new("a live lane's URB handle, offset or mask is undefined")),
            value => Ok(value.map_or(default, |value| value.bits)),
        };
        let (handle, offset) = (next(true, 0)?, next(message.per_lane_offsets, 0)?);
        let channels = next(message.channel_masks, u32::MAX)? >> 16;
        let slot = offset.wrapping_add(message.slot.into()) % SLOT_RANGE;
        Ok((handle.wrapping_sub(FIRST_HANDLE) as usize, slot as usize * 4, channels))
    }

    /// Past an entry's end lies another's, which is harmless until its value is used.
    fn read(&self, entry: usize, dword: usize) -> Result<Dword, Fault> {
        let record = self.outputs.get(entry).or_else(|| self.inputs.get(entry - self.outputs.len()).copied());
        let record =
            record.ok_or_else(|| Fault::new("a live lane's URB handle is not one that the thread was given"))?;
        Ok(record.get(dword).copied().unwrap_or(Dword::POISON))
    }

    fn write(&mut self, entry: usize, dword: usize, value: Dword) -> Result<(), Fault> {
        let place = self.outputs.get_mut(entry).and_then(|record| record.get_mut(dword));
        *place
            .ok_or_else(|| Fault::new("the write is outside the thread's URB entries, and would corrupt another"))? =
            value;
        Ok(())
    }
}

impl StageFunctions for Urb<'_> {
    fn send(&mut self, _: &mut Memory, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        if request.ends_thread && (request.enabled.trailing_ones() as usize) < self.outputs.len() {
            return Err(Fault::new("the thread's last URB write leaves out some of its lanes"));
        }
        match request.message {
            Message::UrbFence | Message::Lsc(LscMessage { op: LscOp::Fence(..), .. }) if !request.ends_thread => {
                result.fill(Dword::POISON);
                Ok(())
            }
            Message::Urb(message) => self.by_slot(message, request, result),
            Message::Lsc(message) => self.by_address(message, request, result),
            _ => Err(Fault::new("a shader of this stage cannot send this message")),
        }
    }
}

impl Urb<'_> {
    fn by_address(&mut self, message: LscMessage, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        let (
            LscOp::Transfer(direction, ElementSize::Dword, elements @ (Elements::Vector(_) | Elements::Channels(_))),
            Addressing::Flat,
        ) = (message.op, message.addressing)
        else {
            return Err(Fault::new("the URB takes loads and stores of dwords, at each lane's flat address"));
        };
        let vectors = Vectors::of_message(request, message)?;
        for lane in vectors.enabled() {
            let address = vectors.address(lane)? as u32;
            let (entry, start) =
                ((address / HANDLE_SPACING).wrapping_sub(1) as usize, (address % HANDLE_SPACING / 4) as usize);
            for (vector, dword) in set_bits(elements.mask().into()).enumerate() {
                match direction {
                    Direction::Write => self.write(entry, start + dword, vectors.data(vector, lane))?,
                    Direction::Read => result[vector * vectors.lanes + lane] = self.read(entry, start + dword)?,
                }
            }
        }
        Ok(())
    }

    fn by_slot(&mut self, message: UrbMessage, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        let register = self.register;
        let controls = 1 + usize::from(message.per_lane_offsets) + usize::from(message.channel_masks);
        let data =
            request.payload.get(controls * register..).filter(|data| data.len().max(result.len()) <= 8 * register);
        let Some(data) = data.filter(|_| request.lengths.header && usize::from(request.exec_size) == register) else {
            return Err(Fault::new("a URB message is SIMD8, with a header and at most eight dwords for each lane"));
        };
        for lane in set_bits(request.enabled) {
            let (entry, start, channels) = self.locate(message, request.payload, lane)?;
            match message.direction {
                Direction::Write => {
                    for (n, vector) in data.chunks_exact(register).enumerate().filter(|(n, _)| channels >> n & 1 == 1) {
                        self.write(entry, start + n, vector[lane])?;
                    }
                }
                Direction::Read => {
                    for (n, vector) in result.chunks_exact_mut(register).enumerate() {
                        vector[lane] = self.read(entry, start + n)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A dword that the fixed pipeline acts on, which must therefore be defined.
pub(super) fn defined(record: &[Dword], dword: usize, what: &str) -> Result<Dword, Fault> {
    let value = record.get(dword).copied().filter(|value| !value.poisoned);
    value.ok_or_else(|| Fault::new(format!("{what} is undefined, so a GPU might draw anything")))
}
