//! Vertex fetch, the vertex shader's payload, and the URB that its threads write.

use super::state::{ComponentControl, Draw, VertexElementState};
use super::{REGISTER, Runner, StageFunctions, lanes_of};
use crate::artifact::VertexLaunch;
use crate::isa::message::{Direction, Message, UrbMessage};
use crate::sim::eu::{Masks, Request};
use crate::sim::{Dword, Fault, Memory, Texel};

/// A vertex's URB entry, four dwords to a slot.
pub(super) type Record = Vec<Dword>;

const LANES: usize = 8;
/// Dwords in a unit of URB Entry Allocation Size.
const ALLOCATION_UNIT: usize = 16;
/// The handle of lane 0's entry. It is not zero, so a header that is not copied from `r1` is caught.
const FIRST_HANDLE: u32 = 0x140;

pub(super) struct VertexStage<'a> {
    pub draw: &'a Draw<'a>,
    pub launch: &'a VertexLaunch,
    /// None when the stage is disabled.
    pub runner: Option<Runner<'a>>,
}

impl VertexStage<'_> {
    /// The record of each vertex of one instance.
    pub fn run(&mut self, memory: &mut Memory, instance: u32) -> Result<Vec<Record>, Fault> {
        let ids = &self.draw.primitive.vertex_ids;
        let mut records: Vec<_> = ids.iter().map(|&vertex| self.fetch(memory, vertex, instance)).collect();
        let Some(runner) = &mut self.runner else { return Ok(records) };
        let entry_size = usize::from(self.launch.urb_entry_allocation_size) * ALLOCATION_UNIT;
        let read_length = usize::from(self.launch.vertex_urb_entry_read_length) * 8;
        for entries in records.chunks_mut(LANES) {
            if entries[0].len() > entry_size {
                return Err(Fault::new("a vertex's inputs overflow its URB entry"));
            }
            let mut inputs = vec![Dword::POISON; read_length * REGISTER];
            runner.start(Masks::of(entries.len() as u32));
            for (lane, entry) in entries.iter_mut().enumerate() {
                runner.thread.set(1, lane, Dword::new(FIRST_HANDLE + lane as u32));
                inputs.chunks_exact_mut(REGISTER).zip(&*entry).for_each(|(register, &input)| register[lane] = input);
                *entry = vec![Dword::POISON; entry_size];
            }
            runner.deliver(&self.draw.vertex.bindings.push_constants, &inputs)?;
            runner.run(memory, &mut Urb { entries })?;
        }
        Ok(records)
    }

    fn fetch(&self, memory: &Memory, vertex: u32, instance: u32) -> Record {
        let primitive = &self.draw.primitive;
        let mut elements: Vec<_> = (self.draw.vertex_elements.iter())
            .map(|element| match element.instance_step_rate {
                Some(rate) => element.fetch(memory, primitive.first_instance + instance.checked_div(rate).unwrap_or(0)),
                None => element.fetch(memory, primitive.first_vertex.wrapping_add(vertex)),
            })
            .collect();
        for (place, id) in [(self.launch.vertex_id, vertex), (self.launch.instance_id, instance)] {
            if let Some(place) = place {
                let element = usize::from(place.element_offset);
                elements.resize(elements.len().max(element + 1), [Dword::POISON; 4]);
                elements[element][usize::from(place.component_number & 3)] = Dword::new(id);
            }
        }
        let enables = |element: usize| match self.launch.vertex_elements.get(element) {
            Some(element) if self.launch.component_packing_enable => element.component_enables,
            _ => 15,
        };
        let components = elements.as_flattened().iter().enumerate();
        components.filter(|(n, _)| enables(n / 4) >> (n % 4) & 1 == 1).map(|(_, &component)| component).collect()
    }
}

impl VertexElementState {
    fn fetch(&self, memory: &Memory, index: u32) -> Texel {
        let offset = u64::from(index) * u64::from(self.buffer_pitch) + u64::from(self.offset);
        let source = match offset + u64::from(self.format.size()) <= u64::from(self.buffer_size) {
            true => self.format.read(memory, self.buffer_address + offset),
            false => [Dword::ZERO; 4],
        };
        std::array::from_fn(|n| match self.component_control[n] {
            ComponentControl::NoStore => Dword::POISON,
            ComponentControl::StoreSource => source[n],
            ComponentControl::Store0 => Dword::ZERO,
            ComponentControl::Store1Float => Dword::float(1.0),
            ComponentControl::Store1Int => Dword::new(1),
        })
    }
}

/// The entries of one thread.
struct Urb<'a> {
    entries: &'a mut [Record],
}

impl StageFunctions for Urb<'_> {
    fn send(&mut self, _: &mut Memory, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        let Message::Urb(message) = request.message else {
            return Err(Fault::new("a vertex shader cannot send this message"));
        };
        let controls = 1 + usize::from(message.per_lane_offsets) + usize::from(message.channel_masks);
        let data = request.payload.get(controls * REGISTER..).filter(|data| data.len() <= 8 * REGISTER);
        let Some(data) = data.filter(|_| request.lengths.header && usize::from(request.exec_size) == LANES) else {
            return Err(Fault::new("a URB message is SIMD8, with a header and at most eight dwords for each lane"));
        };
        if request.ends_thread && request.enabled.count_ones() as usize != self.entries.len() {
            return Err(Fault::new("the thread's last URB write leaves out some of its vertices"));
        }
        for lane in lanes_of(request.enabled) {
            let (entry, channels) = self.locate(message, request.payload, lane)?;
            let overflow = || Fault::new("the access passes the end of the URB entry, into another vertex's");
            match message.direction {
                Direction::Write => {
                    for (n, register) in data.chunks_exact(REGISTER).enumerate().filter(|(n, _)| channels >> n & 1 == 1)
                    {
                        *entry.get_mut(n).ok_or_else(overflow)? = register[lane];
                    }
                }
                Direction::Read => {
                    for (n, register) in result.chunks_exact_mut(REGISTER).enumerate() {
                        register[lane] = *entry.get(n).ok_or_else(overflow)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Urb<'_> {
    /// The part of an entry from where a lane's access starts, and the mask of the dwords that it writes.
    fn locate(&mut self, message: UrbMessage, payload: &[Dword], lane: usize) -> Result<(&mut [Dword], u32), Fault> {
        let mut controls = payload.chunks_exact(REGISTER).map(|register| register[lane]);
        let mut next = |present: bool, default: u32| match present.then(|| controls.next()).flatten() {
            Some(value) if value.poisoned => Err(Fault::new("a live lane's URB handle, offset or mask is undefined")),
            value => Ok(value.map_or(default, |value| value.bits)),
        };
        let (handle, offset) = (next(true, 0)?, next(message.per_lane_offsets, 0)?);
        let channels = next(message.channel_masks, u32::MAX)? >> 16;
        let entry = self.entries.get_mut(handle.wrapping_sub(FIRST_HANDLE) as usize);
        let entry = entry.ok_or_else(|| Fault::new("a live lane's URB handle is not one that the thread was given"))?;
        let start = (usize::from(message.slot) + offset as usize) * 4;
        Ok((entry.get_mut(start..).unwrap_or_default(), channels))
    }
}
