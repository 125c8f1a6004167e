//! Runs an arithmetic instruction: its halves, its predicate, and where its results go.

use std::array;

use super::program::{Access, Step};
use super::registers::{self, ACCUMULATORS, GROUP, Vector, Word, all_if, low_bits};
use super::{Thread, float, integer};
use crate::isa::{Condition, Instruction, Opcode, Type, set_bits};
use crate::sim::Fault;

/// One group's inputs.
pub(super) struct Inputs<'a> {
    pub instruction: &'a Instruction,
    pub sources: [Vector; 3],
    /// The accumulator, for the operations that read it implicitly.
    pub accumulator: Vector,
    pub accumulator_high: [u32; GROUP],
    /// The lanes that pass the predicate.
    pub passing: Word,
}

/// One group's results.
#[derive(Clone, Copy, Default)]
pub(super) struct Outputs {
    /// In the destination's type.
    pub value: Vector,
    /// What an implicit write leaves in the accumulator, if that is not `value`.
    pub accumulator: Option<[u32; GROUP]>,
    /// The bits of an integer result that only the accumulator has room for.
    pub high: [u32; GROUP],
}

impl Inputs<'_> {
    /// For each lane, all ones if any input has an undefined bit.
    #[inline]
    pub fn any_undefined(&self) -> [u32; GROUP] {
        self.undefined_bits().map(|bits| all_if(bits != 0))
    }

    /// For each lane, the bits that are undefined in some input.
    #[inline]
    pub fn undefined_bits(&self) -> [u32; GROUP] {
        let [a, b, c] = &self.sources;
        array::from_fn(|n| a.undefined[n] | b.undefined[n] | c.undefined[n] | self.accumulator.undefined[n])
    }

    /// The choice of a predicated `sel`, or of a `csel` whose test is `holds`, between two values
    /// and their undefined bits.
    pub fn choose<T: Copy + PartialEq>(
        &self,
        options: [(&[T; GROUP], &[u32; GROUP]); 2],
        holds: impl Fn(usize) -> bool,
    ) -> ([T; GROUP], [u32; GROUP]) {
        let [(a, a_undefined), (b, b_undefined)] = options;
        let lanes: [_; GROUP] = array::from_fn(|n| {
            let (first, unknown) = match self.instruction.opcode {
                Opcode::Csel => (holds(n), self.sources[2].undefined[n] != 0),
                _ => (self.passing.bits >> n & 1 != 0, self.passing.undefined >> n & 1 != 0),
            };
            let doubt = if unknown { a_undefined[n] | b_undefined[n] | all_if(a[n] != b[n]) } else { 0 };
            if first { (a[n], a_undefined[n] | doubt) } else { (b[n], b_undefined[n] | doubt) }
        });
        (lanes.map(|(value, _)| value), lanes.map(|(_, undefined)| undefined))
    }
}

/// Whether two values stand in a relation. Overflow is not simulated.
#[inline]
pub(super) fn holds<T: PartialOrd>(condition: Option<Condition>, a: T, b: T) -> bool {
    match condition {
        Some(Condition::Eq) => a == b,
        Some(Condition::Ne) => a != b,
        Some(Condition::Gt) => a > b,
        Some(Condition::Ge) => a >= b,
        Some(Condition::Lt) => a < b,
        Some(Condition::Le) => a <= b,
        Some(Condition::Unordered) => a.partial_cmp(&b).is_none(),
        Some(Condition::Overflow) | None => false,
    }
}

impl Thread<'_> {
    pub(super) fn compute(&mut self, step: &Step) -> Result<(), Fault> {
        let instruction = &step.instruction;
        let passing = self.predicate(instruction);
        let gate = if instruction.opcode == Opcode::Sel { Word::new(u32::MAX) } else { passing };
        let lanes = self.unmasked(instruction) & (gate.bits | gate.undefined);
        if lanes == 0 {
            return Ok(());
        }
        if step.reads_thread_state {
            self.refresh_state(instruction);
        }
        if step.src.iter().any(|access| matches!(access, Access::Indirect(..))) {
            self.check_addresses(step)?;
        }
        if step.is_wide {
            return self.compute_wide(step, lanes, passing);
        }
        let group_lanes = |first: usize| lanes >> first & low_bits(step.pass_lanes.min(GROUP) as u32);
        for pass in (0..usize::from(instruction.exec_size)).step_by(step.pass_lanes) {
            if step.pass_lanes <= GROUP {
                let outputs = self.evaluate(step, pass, passing)?;
                self.retire(step, pass, group_lanes(pass), gate.undefined >> pass, outputs)?;
                continue;
            }
            let groups = || (pass..pass + step.pass_lanes).step_by(GROUP);
            let mut results = [Outputs::default(); 32 / GROUP];
            for (outputs, first) in results.iter_mut().zip(groups()) {
                *outputs = self.evaluate(step, first, passing)?;
            }
            for (outputs, first) in results.into_iter().zip(groups()) {
                self.retire(step, first, group_lanes(first), gate.undefined >> first, outputs)?;
            }
        }
        Ok(())
    }

    /// `ce0` knows nothing of the dispatch mask, so lanes that never started show as enabled.
    fn refresh_state(&mut self, instruction: &Instruction) {
        let enabled = (self.active | !self.dispatched) >> instruction.channel_offset;
        self.registers.write(registers::CHANNEL_ENABLE, 4, Word::new(enabled));
        for (dword, bits) in [self.executed as u32, (self.executed >> 32) as u32, 0].into_iter().enumerate() {
            self.registers.write(registers::TIMESTAMP + 4 * dword, 4, Word::new(bits));
        }
    }

    #[inline]
    fn evaluate(&self, step: &Step, first: usize, passing: Word) -> Result<Outputs, Fault> {
        let instruction = &step.instruction;
        let mut inputs = Inputs {
            instruction,
            sources: [Vector::default(); 3],
            accumulator: Vector::default(),
            accumulator_high: [0; GROUP],
            passing: passing.map(|bits| bits >> first),
        };
        for (index, source) in inputs.sources[..instruction.opcode.source_count()].iter_mut().enumerate() {
            *source = self.read(step, index, first);
        }
        if is_copy(instruction) {
            return Ok(Outputs { value: inputs.sources[0], ..Outputs::default() });
        }
        if instruction.opcode.accumulates() {
            let bytes = instruction.dst.ty.bytes();
            inputs.accumulator =
                Vector::from_fn(|n| self.registers.read(implicit_accumulator(first + n, bytes), bytes));
            inputs.accumulator_high = array::from_fn(|n| self.accumulator_high[(first + n) % 32]);
        }
        if instruction.condition == Some(Condition::Overflow) {
            return Err(Fault::new("the overflow condition is not simulated"));
        }
        if instruction.src[0].ty.is_float() {
            let mode = float::Mode::new(self.registers.read(registers::CONTROL, 4), &self.config)?;
            float::evaluate(&inputs, mode)
        } else {
            integer::evaluate(&inputs)
        }
    }

    /// Writes a group's results. The lanes of `doubtful` have an undefined predicate.
    #[inline]
    fn retire(&mut self, step: &Step, first: usize, lanes: u32, doubtful: u32, outputs: Outputs) -> Result<(), Fault> {
        let (instruction, mut value) = (&step.instruction, outputs.value);
        set_bits(doubtful & lanes).for_each(|lane| value.undefined[lane] = u32::MAX);
        self.write(step, first, lanes, &value)?;
        if instruction.writes_flag() {
            self.write_flag(instruction, lanes << first, test(instruction, &value).map(|bits| bits << first));
        }
        let implicit = step.writes_accumulator;
        if implicit || instruction.dst.is_accumulator() {
            let (bytes, kept) = (instruction.dst.ty.bytes(), outputs.accumulator.unwrap_or(value.bits));
            for lane in set_bits(lanes) {
                self.accumulator_high[first + lane] = outputs.high[lane];
                if implicit {
                    let word = Word { bits: kept[lane], undefined: value.undefined[lane] };
                    self.registers.write(implicit_accumulator(first + lane, bytes), bytes, word);
                }
            }
        }
        Ok(())
    }
}

fn implicit_accumulator(lane: usize, bytes: u32) -> usize {
    ACCUMULATORS + lane % 32 * bytes as usize
}

/// Whether an instruction moves bits unchanged.
fn is_copy(instruction: &Instruction) -> bool {
    let (dst, source) = (&instruction.dst, &instruction.src[0]);
    let plain = !instruction.saturate && !source.negate && !source.abs && !dst.is_accumulator();
    instruction.opcode == Opcode::Mov && dst.ty == source.ty && plain
}

/// A condition modifier's outcome for each lane. It tests the result as it is written.
fn test(instruction: &Instruction, value: &Vector) -> Word {
    let (condition, ty) = match instruction.opcode {
        Opcode::Cmp | Opcode::Cmpn => (Some(Condition::Ne), Type::UB),
        _ => (instruction.condition, instruction.dst.ty),
    };
    let mask = low_bits(8 * ty.bytes());
    let equality = matches!(condition, Some(Condition::Eq | Condition::Ne)) && !ty.is_float();
    (0..GROUP).fold(Word::default(), |outcome, lane| {
        let Word { bits, undefined } = value.lane(lane).map(|bits| bits & mask);
        let met = match ty.is_float() {
            true => holds(condition, float::flush(float::widen(bits, ty)), 0.0),
            false => holds(condition, integer::widen(bits, ty), 0),
        };
        let unknown = undefined != 0 && !(equality && bits & !undefined != 0);
        Word { bits: outcome.bits | u32::from(met) << lane, undefined: outcome.undefined | u32::from(unknown) << lane }
    })
}
