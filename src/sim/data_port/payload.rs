//! The parts of a data port message.

use crate::isa::message::{Addressing, LscMessage};
use crate::isa::{SharedFunction, set_bits};
use crate::sim::eu::Request;
use crate::sim::{Dword, Fault};

/// Dwords in a register, and so in a header, on the targets that have the data cache.
pub const REGISTER: usize = 8;

/// A dword of a message's header, on which an address depends.
pub fn header_dword(request: &Request<'_>, index: usize, mask: u32) -> Result<u32, Fault> {
    match request.payload.get(index).filter(|_| request.lengths.header) {
        Some(dword) if request.undefined[index] & mask == 0 => Ok(dword.bits & mask),
        _ => Err(Fault::new(format!(
            "dword {index} of the header is missing or undefined, so a GPU could access anything"
        ))),
    }
}

pub fn bad_lengths() -> Fault {
    Fault::new("the payload's or the result's length does not fit the message, which can hang a GPU")
}

/// A message with a vector of each address component, and then of each data component.
pub struct Vectors<'a> {
    request: &'a Request<'a>,
    /// Dwords in a vector.
    pub lanes: usize,
    addresses: usize,
    data: usize,
    /// Whether addresses have 64 bits.
    is_wide: bool,
    /// Added to each byte address.
    offset: i32,
}

impl<'a> Vectors<'a> {
    /// `counts` are the vectors of addresses (any from one to four, if `None`), of data, and of the result.
    pub fn new(request: &'a Request<'a>, lanes: u8, counts: (Option<usize>, usize, usize)) -> Result<Self, Fault> {
        let (lanes, (address_vectors, data_vectors, result_vectors)) = (usize::from(lanes), counts);
        let addresses = usize::from(request.lengths.header) * REGISTER;
        let data = request.payload.len().saturating_sub(data_vectors * lanes);
        let given = data.saturating_sub(addresses);
        let fits = address_vectors.map_or((1..=4).contains(&(given / lanes)), |count| given == count * lanes);
        if !fits || usize::from(request.lengths.result) * REGISTER != result_vectors * lanes {
            return Err(bad_lengths());
        }
        if usize::from(request.exec_size) > lanes {
            return Err(Fault::new("the instruction has more lanes than its message"));
        }
        Ok(Self { request, lanes, addresses, data, is_wide: address_vectors == Some(2), offset: 0 })
    }

    /// The parts of a message to the load-store cache, with `counts` vectors of data and of the result.
    pub fn of_cache(request: &'a Request<'a>, message: LscMessage, counts: (usize, usize)) -> Result<Self, Fault> {
        let (register, lengths, is_wide) =
            (request.register(), request.lengths, { message.addressing } == Addressing::Flat64);
        let registers = |dwords: usize| (dwords * usize::from(request.exec_size)).div_ceil(register);
        let [first, second, result] = [lengths.payload, lengths.second_payload, lengths.result].map(usize::from);
        let (addresses, fits) = match message.unit {
            // Mesa lets the coordinates of a read run on into the second payload.
            SharedFunction::Typed if counts.0 == 0 => (first + second, (first + second).is_multiple_of(registers(1))),
            SharedFunction::Typed => (first, first.is_multiple_of(registers(1))),
            _ => (first, first == registers(1 + usize::from(is_wide))),
        };
        if !fits || second < counts.0 * registers(1) || result != counts.1 * registers(1) {
            return Err(bad_lengths());
        }
        let (lanes, offset) = (registers(1) * register, message.offset);
        Ok(Self { request, lanes, addresses: 0, data: addresses * register, is_wide, offset })
    }

    pub fn enabled(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.request.enabled)
    }

    /// A component of a lane's address. One that the message leaves out is zero.
    pub fn coordinate(&self, component: usize, lane: usize) -> Result<u32, Fault> {
        self.address_dword(component * self.lanes + lane, lane)
    }

    /// A lane's byte offset, or its 64-bit address if the message has those.
    pub fn address(&self, lane: usize) -> Result<u64, Fault> {
        if !self.is_wide {
            return Ok(self.coordinate(0, lane)?.wrapping_add_signed(self.offset).into());
        }
        let base = address(self.address_dword(2 * lane, lane)?, self.address_dword(2 * lane + 1, lane)?);
        Ok(base.wrapping_add_signed(self.offset.into()))
    }

    fn address_dword(&self, index: usize, lane: usize) -> Result<u32, Fault> {
        match self.request.payload[self.addresses..self.data].get(index) {
            Some(dword) if dword.poisoned => {
                Err(Fault::new(format!("lane {lane}'s address is undefined, so a GPU could access anything")))
            }
            dword => Ok(dword.map_or(0, |dword| dword.bits)),
        }
    }

    /// A lane's part of a data vector, or zero if there is no such vector.
    pub fn data(&self, vector: usize, lane: usize) -> Dword {
        self.request.payload.get(self.data + vector * self.lanes + lane).copied().unwrap_or(Dword::ZERO)
    }

    /// The undefined bits of a lane's part of a data vector.
    pub fn undefined(&self, vector: usize, lane: usize) -> u32 {
        self.request.undefined[self.data + vector * self.lanes + lane]
    }
}

/// A 64-bit address, of which the hardware uses 48 bits.
pub fn address(low: u32, high: u32) -> u64 {
    u64::from(high & 0xffff) << 32 | u64::from(low)
}
