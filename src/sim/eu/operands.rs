//! Reading and writing regions, a group of lanes at a time.

use super::Thread;
use super::program::{Access, Step};
use super::registers::{ADDRESS, GRF_COUNT, GROUP, Vector, Word};
use crate::isa::{GrfRange, Instruction, Operand, Pipe, Region, set_bits};
use crate::sim::Fault;

/// Registers written through `a0` and not yet waited for.
#[derive(Clone, Copy)]
pub(super) struct IndirectWrites {
    registers: u128,
    /// The index of the pipe that wrote them, and its instructions since.
    pipe: usize,
    age: u8,
}

impl Thread<'_> {
    /// A source's elements for the group that starts at lane `first`.
    #[inline]
    pub(super) fn read(&self, step: &Step, source: usize, first: usize) -> Vector {
        let operand = &step.instruction.src[source];
        match step.src[source] {
            Access::Packed(address) if first.is_multiple_of(GROUP) => self.registers.read_packed(address + 4 * first),
            Access::Scalar(address) => Vector::splat(self.registers.read(address, operand.ty.bytes())),
            Access::Constant(bits) => Vector::splat(Word::new(bits)),
            access => self.gather(step, operand, access, first),
        }
    }

    fn gather(&self, step: &Step, operand: &Operand, access: Access, first: usize) -> Vector {
        let (bytes, last) = (operand.ty.bytes(), usize::from(step.instruction.exec_size) - 1);
        let nothing = self.admit(crate::sim::Dword::POISON);
        Vector::from_fn(|lane| {
            let lane = last.min(first + lane);
            match access {
                Access::Constants(values) => Word::new(values[lane % GROUP]),
                Access::Packed(start) | Access::Region(start) => {
                    self.registers.read(start + offset(operand, lane), bytes)
                }
                // An index out of range is the shader's fault, and harmless until its value is used.
                Access::Indirect(word, shift) => (self.indirect_address(operand, word, shift, lane))
                    .filter(|address| {
                        !self.config.hostile
                            || step.in_flight[address / 32 % 2].written >> (address / self.registers.size) & 1 == 0
                    })
                    .map_or(nothing, |address| self.registers.read(address, bytes)),
                _ => nothing,
            }
        })
    }

    /// Writes some lanes of the group that starts at lane `first`.
    #[inline]
    pub(super) fn write(&mut self, step: &Step, first: usize, lanes: u32, value: &Vector) -> Result<(), Fault> {
        let dst = &step.instruction.dst;
        match step.dst {
            Access::Packed(address) => self.registers.write_packed(address + 4 * first, lanes, value),
            Access::Scalar(start) | Access::Region(start) => {
                for lane in set_bits(lanes) {
                    self.registers.write(start + offset(dst, first + lane), dst.ty.bytes(), value.lane(lane));
                }
            }
            Access::Indirect(word, shift) => {
                for lane in set_bits(lanes) {
                    let address = self.indirect_address(dst, word, shift, first + lane).ok_or_else(|| {
                        Fault::new("the destination's address is undefined or invalid, so a GPU could write anywhere")
                    })?;
                    let register = 1 << (address / self.registers.size);
                    self.check_free(step, 0, register)?;
                    let registers = self.indirect_writes.map_or(0, |earlier| earlier.registers) | register;
                    let pipe = step.instruction.pipe(self.program.target).map_or(0, Pipe::index);
                    self.indirect_writes = Some(IndirectWrites { registers, pipe, age: 0 });
                    self.registers.write(address, dst.ty.bytes(), value.lane(lane));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The word of `a0` that a lane uses, and its element's distance from the address there.
    fn address_word(&self, operand: &Operand, word: u8, lane: usize) -> (Word, usize) {
        let (row, within) = match operand.region {
            Region { vertical: Region::ROW_ADDRESSES, width, .. } => {
                (lane / usize::from(width), lane % usize::from(width))
            }
            _ => (0, lane),
        };
        (self.registers.read(ADDRESS + 2 * ((usize::from(word) + row) % 16), 2), offset(operand, within))
    }

    pub(super) fn indirect_address(&self, operand: &Operand, word: u8, shift: i16, lane: usize) -> Option<usize> {
        let (base, distance) = self.address_word(operand, word, lane);
        let address = usize::from((base.bits as u16).wrapping_add_signed(shift)) + distance;
        let valid = base.undefined == 0
            && address < GRF_COUNT * self.registers.size
            && address.is_multiple_of(operand.ty.bytes() as usize);
        valid.then_some(address)
    }

    /// The hardware fetches through every lane's address, even where the lane is off.
    pub(super) fn check_addresses(&self, step: &Step) -> Result<(), Fault> {
        let instruction = &step.instruction;
        for (operand, access) in instruction.src.iter().zip(&step.src) {
            let &Access::Indirect(word, _) = access else { continue };
            let undefined = |&lane: &usize| self.address_word(operand, word, lane).0.undefined != 0;
            if let Some(lane) = (0..instruction.exec_size.into()).find(undefined).filter(|_| !instruction.no_mask) {
                return Err(Fault::new(format!("lane {lane}'s register address is undefined, which can hang a GPU")));
            }
        }
        Ok(())
    }

    /// Checks registers that are only known at run time against the instructions still in flight.
    pub(super) fn check_free(&self, step: &Step, reads: u128, writes: u128) -> Result<(), Fault> {
        let [low, high] = step.in_flight.map(|half| (reads | writes) & half.written | writes & half.read);
        let busy = low | high;
        if busy != 0 && self.config.hostile { Err(missing_wait(busy)) } else { Ok(()) }
    }

    /// Follows writes through `a0`, which no static check can, until they are waited for.
    pub(super) fn await_indirect_writes(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let target = self.program.target;
        let (pipes, distance) = instruction.awaited_pipes(target);
        self.indirect_writes.take_if(|&mut IndirectWrites { pipe, age, .. }| {
            let is_awaited = pipes.contains(&pipe) && distance <= age + 1;
            is_awaited || !self.config.hostile || age >= target.hardware().pipe_depths[pipe]
        });
        let Some(IndirectWrites { registers, pipe, age }) = &mut self.indirect_writes else { return Ok(()) };
        *age += u8::from(instruction.pipe(target).map(Pipe::index) == Some(*pipe));
        let read = instruction.footprint(target).reads.into_iter().map(GrfRange::mask).fold(0, |all, one| all | one);
        if read & *registers != 0 { Err(missing_wait(read & *registers)) } else { Ok(()) }
    }
}

fn missing_wait(registers: u128) -> Fault {
    let first = registers.trailing_zeros();
    Fault::new(format!("r{first} is still in use by an earlier instruction, so on a GPU the result depends on timing"))
}

/// Bytes from an operand's first element to a lane's.
pub(super) fn offset(operand: &Operand, lane: usize) -> usize {
    (operand.region.element(lane as u32) * operand.ty.bytes()) as usize
}
