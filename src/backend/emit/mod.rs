//! Turns allocated machine IR into the hardware's instructions.

mod control;
mod hazards;
mod scoreboard;
mod sends;

use smallvec::SmallVec;

use self::scoreboard::Scoreboard;
use super::allocate::Allocation;
use super::mir::{Class, Code, Inst, Lanes, Op, Operand, Simd};
use crate::isa::{
    self, Condition, Flag, GrfRange, Instruction, Opcode, Options, Predicate, Region, Register, SyncFunction, Target,
    Type, Workarounds,
};

/// A kernel's instructions.
pub struct Emitted {
    pub instructions: Vec<Instruction>,
    /// For each instruction of the machine IR, how many have been made by the end of it.
    pub ends: Vec<u32>,
}

/// Emits a kernel. `is_packed` says that a thread's lanes are filled from the first.
pub fn emit(code: &Code, allocation: &Allocation, simd: Simd, target: Target, is_packed: bool) -> Emitted {
    let has_doubles = target.hardware().float64 && code.operands.iter().any(|operand| operand.ty == Type::DF);
    let board = Scoreboard::new(target, code.insts.len() * usize::from(simd.pieces()) * 9 / 8 + 8, has_doubles);
    let flow = control::Flow::new(is_packed);
    let mut emitter = Emitter { code, allocation, simd, target, board, flow, has_used_accumulator: false };
    emitter.board.is_converged = is_packed;
    let ends = code.insts.iter().enumerate().map(|(position, inst)| {
        emitter.instruction(position, inst);
        emitter.board.output.len() as u32
    });
    Emitted { ends: ends.collect(), instructions: emitter.board.output }
}

/// The lanes of one machine instruction.
#[derive(Clone, Copy)]
struct Slice {
    first: u8,
    count: u8,
    unmasked: bool,
}

impl Slice {
    const fn unmasked(count: u8) -> Self {
        Self { first: 0, count, unmasked: true }
    }

    /// Which 16 lanes it starts in.
    fn half(self) -> u8 {
        self.first / 16
    }

    fn apply(self, instruction: Instruction) -> Instruction {
        Instruction { channel_offset: self.first, no_mask: self.unmasked, ..instruction }
    }

    fn instruction(self, opcode: Opcode, dst: isa::Operand, sources: &[isa::Operand]) -> Instruction {
        let instruction = Instruction::new(opcode, self.count, dst, sources);
        // A half is the low end of a word, and only with a word's stride may a lone one start anywhere.
        let dst = if dst.ty == Type::HF { dst.strided(2) } else { instruction.dst };
        self.apply(Instruction { dst, ..instruction })
    }
}

struct Emitter<'a> {
    code: &'a Code,
    allocation: &'a Allocation,
    simd: Simd,
    target: Target,
    board: Scoreboard,
    flow: control::Flow,
    has_used_accumulator: bool,
}

impl Emitter<'_> {
    fn instruction(&mut self, position: usize, inst: &Inst) {
        let (defs, uses) = (self.code.defs(inst), self.code.uses(inst));
        match inst.op {
            Op::Start | Op::Reserve => {}
            Op::Alu(opcode) => self.arithmetic(opcode, inst),
            Op::Mask(opcode) => self.mask(opcode, defs[0], uses),
            Op::ActiveLanes => self.active_lanes(defs[0]),
            Op::MultiplyHigh => self
                .slices(inst.lanes, self.simd.register_lanes())
                .for_each(|slice| self.multiply_high(slice, defs[0], uses)),
            Op::Indirect => {
                self.slices(inst.lanes, 16).for_each(|slice| self.indirect(slice, defs[0], uses[0], uses[1]))
            }
            Op::Deinterleave => self.deinterleave(defs, uses),
            Op::FindHelpers => {
                for slice in self.slices(Lanes::ACTIVE, 16) {
                    let dead = isa::Operand::flag(Flag(flag(defs[0]).0 + slice.half()), Type::UW);
                    self.issue(Slice::unmasked(1).instruction(Opcode::Not, dead, &[self.operand(uses[0], slice)]));
                }
            }
            Op::Send(send) => self.send(inst, send),
            Op::Scratch(direction, slot) => self.scratch(inst, direction, slot),
            Op::Await => {
                let once = Slice::unmasked(1);
                self.issue(once.instruction(Opcode::Mov, isa::Operand::null(Type::UD), &[self.operand(uses[0], once)]));
            }
            Op::AwaitBarrier => _ = self.issue(Instruction::sync(SyncFunction::Bar)),
            Op::If | Op::Else | Op::EndIf | Op::Loop | Op::Break | Op::EndLoop | Op::Halt { .. } | Op::Resume => {
                self.marker(position)
            }
        }
    }

    fn needs(&self, workaround: Workarounds) -> bool {
        self.target.hardware().workarounds.contains(workaround)
    }

    fn issue(&mut self, instruction: Instruction) -> usize {
        let needs_spacer = match self.board.output.last() {
            None => {
                self.needs(Workarounds::FUSED_THREADS)
                    && !instruction.no_mask
                    && instruction.exec_size < self.simd.lanes()
            }
            Some(last) => self.needs(Workarounds::SHARED_MULTIPLIER) && shares_multiplier(last, &instruction),
        };
        if needs_spacer {
            let nothing =
                Slice::unmasked(1).instruction(Opcode::Mov, isa::Operand::null(Type::UD), &[isa::Operand::ud(0)]);
            self.board.issue(nothing, 0, false);
        }
        self.board.issue(instruction, 0, false)
    }

    /// The machine instructions, of at most so many lanes, that one stands for.
    fn slices(&self, lanes: Lanes, widest: u8) -> impl Iterator<Item = Slice> + use<> {
        let (width, piece, diverges) =
            (self.simd.lanes(), self.simd.piece_lanes().min(widest), !self.board.is_converged);
        let (end, count, unmasked) = match lanes {
            Lanes::Active(most) => (width, piece.min(most), false),
            Lanes::ActiveAndFirst => (width, piece, diverges),
            Lanes::All => (width, piece, true),
            Lanes::First => (1, 1, diverges),
            Lanes::Fixed(count) => (count, count, true),
        };
        (0..end).step_by(count.into()).map(move |first| Slice { first, count, unmasked })
    }

    /// The byte address of what a slice's first lane sees.
    fn address(&self, operand: Operand, slice: Slice) -> u32 {
        let within = slice.first & (self.simd.piece_lanes() - 1);
        let lane = if self.code.class(operand.reg).is_per_piece() { within } else { slice.first };
        let start = self.allocation.addresses[operand.reg][usize::from(within != slice.first)];
        u32::from(start) + operand.bits + u32::from(lane) * u32::from(operand.pitch)
    }

    fn operand(&self, operand: Operand, slice: Slice) -> isa::Operand {
        let Operand { ty, region, negate, abs, .. } = operand;
        let plain = match self.code.class(operand.reg) {
            Class::None if operand.is_null() => return isa::Operand::null(ty),
            Class::None => return isa::Operand::immediate(operand.bits.into(), ty),
            Class::Flag => isa::Operand::flag(flag(operand), ty),
            _ => isa::Operand::grf_at(self.target, self.address(operand, slice), ty),
        };
        isa::Operand { region, negate, abs, ..plain }
    }

    fn arithmetic(&mut self, opcode: Opcode, inst: &Inst) {
        let (outcome, results) = self.code.split_flag(self.code.defs(inst));
        let (test, sources) = self.code.split_flag(self.code.uses(inst));
        // An operand spans at most two registers.
        let is_sparse = results.iter().chain(sources).any(|operand| operand.pitch > 4);
        for slice in self.slices(inst.lanes, if is_sparse { self.simd.register_lanes() } else { 32 }) {
            let mut operands = [isa::Operand::NONE; 3];
            operands.iter_mut().zip(sources).for_each(|(operand, &source)| *operand = self.operand(source, slice));
            self.issue(Instruction {
                predicate: test.map(predicate),
                condition: inst.condition,
                flag: outcome.or(test).map_or(Flag(0), flag),
                saturate: inst.saturate,
                ..slice.instruction(opcode, self.operand(results[0], slice), &operands[..sources.len()])
            });
        }
    }

    fn mask_type(&self) -> Type {
        if self.simd.lanes() == 32 { Type::UD } else { Type::UW }
    }

    fn mask(&mut self, opcode: Opcode, result: Operand, sources: &[Operand]) {
        let (once, ty) = (Slice::unmasked(1), self.mask_type());
        let typed = |source: &Operand| if source.is_immediate() { source.part(0, ty) } else { source.typed(ty) };
        let mut sources: SmallVec<_, 2> = sources.iter().map(|source| self.operand(typed(source), once)).collect();
        // Only the logic operations take negation to mean inversion.
        let inverts = opcode == Opcode::Mov && sources[0].negate;
        sources[0].negate &= !inverts;
        let result = result.typed(if self.code.class(result.reg) == Class::Flag { ty } else { Type::UD });
        self.issue(once.instruction(if inverts { Opcode::Not } else { opcode }, self.operand(result, once), &sources));
    }

    fn active_lanes(&mut self, result: Operand) {
        self.mask(Opcode::Mov, result, &[Operand::immediate(0)]);
        let all = Slice { first: 0, count: self.simd.lanes(), unmasked: false };
        let test = all.instruction(Opcode::Mov, isa::Operand::null(Type::UW), &[isa::Operand::uw(1)]);
        self.issue(test.with_condition(Condition::Ne, flag(result)));
    }

    fn multiply_high(&mut self, slice: Slice, result: Operand, factors: &[Operand]) {
        let [a, b, low_half] =
            [factors[0], factors[1], factors[1].part(0, Type::UW)].map(|factor| self.operand(factor, slice));
        self.issue(slice.instruction(Opcode::Mul, isa::Operand::accumulator(0, result.ty), &[a, low_half]));
        let mut high = slice.instruction(Opcode::Mach, self.operand(result, slice), &[a, b]);
        high.options.set(Options::ACCUMULATOR_WRITE, self.target.hardware().accumulator_write_control);
        self.issue(high);
        self.has_used_accumulator = true;
    }

    fn indirect(&mut self, slice: Slice, result: Operand, run: Operand, offset: Operand) {
        let start = self.address(run, Slice::unmasked(1));
        let (addresses, base) = (isa::Operand::register(Register::Address, Type::UW), isa::Operand::uw(start as u16));
        if offset.pitch == 0 {
            let once = Slice::unmasked(1);
            self.issue(once.instruction(Opcode::Add, addresses, &[self.operand(offset, once), base]));
        } else {
            // The addresses of idle lanes are followed too.
            self.issue(Slice::unmasked(slice.count).instruction(Opcode::Mov, addresses, &[base]));
            self.issue(slice.instruction(Opcode::Add, addresses, &[self.operand(offset, slice), base]));
        }
        let word = isa::Operand::indirect(0, 0, Type::UD).with_region(if offset.pitch == 0 {
            result.region
        } else {
            Region::PER_LANE
        });
        let first = (start / self.simd.register_bytes()) as u16;
        let reads =
            GrfRange { start: first, end: first + u16::from(self.code.class(run.reg).extent(self.simd).0) }.mask();
        self.board.issue(slice.instruction(Opcode::Mov, self.operand(result, slice), &[word]), reads, false);
    }

    /// A piece's four registers hold the first weight and the second for eight lanes, then for the other eight.
    fn deinterleave(&mut self, sorted: &[Operand], arrived: &[Operand]) {
        for piece in self.slices(Lanes::ACTIVE, 16) {
            let [low, high] = [0, 8].map(|lane| Slice { first: piece.first + lane, count: 8, unmasked: false });
            // If it opens the kernel, the first move copies more than it must, which saves a workaround.
            let first = if self.board.output.is_empty() && self.simd.pieces() == 1 { piece } else { low };
            for (to, lanes, from, held_at) in [(1, first, 0, high), (0, high, 1, low), (1, high, 1, high)] {
                let (to, from) = (self.operand(sorted[to], lanes), self.operand(arrived[from], held_at));
                self.issue(lanes.instruction(Opcode::Mov, to, &[from]));
            }
        }
    }
}

/// Whether a multiply reads, lane for lane, the register that the one before it has read in another way.
fn shares_multiplier(last: &Instruction, next: &Instruction) -> bool {
    let (before, now) = (last.src[1], next.src[1]);
    let is_same_register = now.grf_number().is_some() && now.grf_number() == before.grf_number();
    [last.opcode, next.opcode] == [Opcode::Mul; 2]
        && is_same_register
        && before.region.stride(last.exec_size) != Some(1)
        && now.region.stride(next.exec_size) == Some(1)
}

fn flag(operand: Operand) -> Flag {
    Flag(operand.bits as u8)
}

fn predicate(operand: Operand) -> Predicate {
    if operand.negate { Predicate::CLEAR } else { Predicate::SET }
}
