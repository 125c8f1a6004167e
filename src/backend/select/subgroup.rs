//! Exchanges among the lanes of a thread. They work on a copy of the value that holds all lanes in one run.

use super::Selector;
use crate::backend::mir::{Class, Lanes, Op, Operand};
use crate::builtin;
use crate::interface::Refusal;
use crate::isa::{Condition, Opcode, Region, Type};
use crate::ssa::{Kind, Subgroup, System, Value};

pub(super) const EVEN_LANES: u32 = 0x5555_5555;
/// The first two lanes of each quad.
const FIRST_PAIRS: u32 = 0x3333_3333;

/// An operation that combines lanes.
#[derive(Clone, Copy)]
struct Combiner {
    opcode: Opcode,
    condition: Option<Condition>,
    ty: Type,
    identity: u32,
}

impl Combiner {
    fn of(op: builtin::Op) -> Option<Self> {
        use builtin::Op::*;
        let (least, greatest) = (Some(Condition::Lt), Some(Condition::Ge));
        let (opcode, condition, ty, identity) = match op {
            FAdd => (Opcode::Add, None, Type::F, 0),
            FMul => (Opcode::Mul, None, Type::F, 1f32.to_bits()),
            FMin => (Opcode::Sel, least, Type::F, f32::INFINITY.to_bits()),
            FMax => (Opcode::Sel, greatest, Type::F, f32::NEG_INFINITY.to_bits()),
            IAdd => (Opcode::Add, None, Type::D, 0),
            IMul => (Opcode::Mul, None, Type::UD, 1),
            IMin => (Opcode::Sel, least, Type::D, i32::MAX.cast_unsigned()),
            IMax => (Opcode::Sel, greatest, Type::D, i32::MIN.cast_unsigned()),
            UMin => (Opcode::Sel, least, Type::UD, u32::MAX),
            UMax => (Opcode::Sel, greatest, Type::UD, 0),
            And => (Opcode::And, None, Type::UD, u32::MAX),
            Or => (Opcode::Or, None, Type::UD, 0),
            Xor => (Opcode::Xor, None, Type::UD, 0),
            _ => return None,
        };
        Some(Self { opcode, condition, ty, identity })
    }
}

/// Every `stride`th word of a run, from the one for `lane`.
fn from_lane(run: Operand, lane: u8, stride: u8) -> Operand {
    Operand { bits: run.bits + 4 * u32::from(lane), region: Region::strided(stride), ..run }
}

impl Selector<'_, '_> {
    pub(super) fn subgroup(&mut self, exchange: Subgroup, operands: &[Value]) -> Operand {
        let (op, cluster) = match exchange {
            Subgroup::Ballot => {
                let active = self.active_lanes();
                if operands[0] == Value::TRUE {
                    return self.mask(Opcode::Mov, Class::Scalar, &[active]);
                }
                let flags = [self.condition(operands[0]), active];
                let both = self.mask(Opcode::And, Class::Flag, &flags);
                return self.mask(Opcode::Mov, Class::Scalar, &[both]);
            }
            Subgroup::First => return self.scalar(operands[0]),
            Subgroup::Shuffle if let Some(moved) = self.within_quads(operands[0], operands[1]) => return moved,
            Subgroup::Shuffle => {
                let [value, lane] = [operands[0], operands[1]].map(|operand| self.raw(operand, Type::UD));
                let run = self.run_of(value, None);
                return self.read_lane(run, lane);
            }
            Subgroup::Reduce(op, cluster) => (op, cluster),
            Subgroup::InclusiveScan(op) | Subgroup::ExclusiveScan(op) => (op, 32),
        };
        let Some(combiner) = Combiner::of(op) else {
            self.refuse::<()>(Refusal::new(format!("`{}` across a subgroup is not supported", op.name())));
            return Operand::immediate(0);
        };
        let (width, value) = (self.width(), self.raw(operands[0], Type::UD));
        let run = self.run_of(value, Some(combiner.identity));
        match exchange {
            Subgroup::Reduce(..) if cluster >= width => {
                for count in [16, 8, 4, 2, 1].into_iter().filter(|&count| count < width) {
                    self.combine(combiner, count, run, from_lane(run, count, 1));
                }
                self.copied(Operand::scalar(run.reg, 0), Class::Scalar)
            }
            Subgroup::InclusiveScan(_) => {
                self.scan(combiner, run, width);
                self.copied(run, Class::Vector)
            }
            Subgroup::Reduce(..) => {
                self.scan(combiner, run, cluster);
                let lanes = self.lane_numbers();
                let last = self.integer(Opcode::Or, lanes, Operand::immediate(u32::from(cluster.max(1) - 1)));
                self.read_lane(run, last)
            }
            _ => {
                // The first lane reads round to the last, which no lane needs, so that can hold the identity.
                self.scan(combiner, run, width);
                let identity = [Operand::immediate(combiner.identity)];
                self.emit(Op::Alu(Opcode::Mov), Lanes::Fixed(1), &[from_lane(run, width - 1, 1)], &identity);
                let lanes = self.lane_numbers();
                let previous = self.integer(Opcode::Add, lanes, Operand::immediate(u32::from(width - 1)));
                self.read_lane(run, previous)
            }
        }
    }

    /// A shuffle in which every quad swaps or broadcasts alike. Regions can do that, with no address for each lane.
    fn within_quads(&mut self, value: Value, lane: Value) -> Option<Operand> {
        let function = self.function;
        let with_constant = |op, value| {
            let &[other, constant] = function.result_of(op, value)? else { return None };
            Some((other, function.constant(constant)?))
        };
        let is_own = |lane| function.kind(lane) == Kind::System(System::Lane);
        let source = self.location(value);
        if !self.code.is_plain(source) {
            return None;
        }
        let pick = |first: u32, width| Operand {
            bits: 4 * first,
            region: Region::new(width, width, 0),
            ..source.typed(Type::UD)
        };
        if let Some((own, distance @ 1..=3)) = with_constant(builtin::Op::Xor, lane) {
            is_own(own).then_some(())?;
            if distance == 1 {
                return Some(self.by_lane(EVEN_LANES, [pick(1, 2), pick(0, 2)]));
            }
            let pairs =
                [0, 2].map(|first| self.by_lane(EVEN_LANES, [first, first + 1].map(|to| pick(to ^ distance, 4))));
            return Some(self.by_lane(FIRST_PAIRS, pairs));
        }
        let (quad, member) = with_constant(builtin::Op::Or, lane).unwrap_or((lane, 0));
        let (own, mask) = with_constant(builtin::Op::And, quad)?;
        (is_own(own) && mask & 31 == 28 && member < 4).then(|| self.each(Opcode::Mov, Type::UD, &[pick(member, 4)]))
    }

    /// The first of two words in the lanes of a constant mask, and the second in the others.
    pub(super) fn by_lane(&mut self, lanes: u32, [first, second]: [Operand; 2]) -> Operand {
        let known = self.local.masks.iter().find(|&&(bits, _)| bits == lanes).map(|&(_, flag)| flag);
        let flag = known.unwrap_or_else(|| {
            let flag = self.mask(Opcode::Mov, Class::Flag, &[Operand::immediate(lanes)]);
            self.local.masks.push_mut((lanes, flag)).1
        });
        self.each(Opcode::Sel, Type::UD, &[first, second, flag])
    }

    /// A value that is the same in all active lanes, as a whole word that every lane can read.
    pub(super) fn scalar(&mut self, value: Value) -> Operand {
        let location = self.raw(value, Type::UD);
        if location.pitch == 0 {
            return location;
        }
        if self.is_converged() {
            return self.copied(Operand::scalar(location.reg, location.bits), Class::Scalar);
        }
        let (run, active) = (self.run_of(location, None), self.active_lanes());
        let lanes = self.mask(Opcode::Mov, Class::Scalar, &[active]);
        let first = self.alu(Opcode::Fbl, Lanes::First, Type::UD, &[lanes]);
        self.read_lane(run, first)
    }

    /// The words of all active lanes side by side, with `filler` for the others if they are to be read.
    fn run_of(&mut self, value: Operand, filler: Option<u32>) -> Operand {
        let registers = self.width() / self.simd.register_lanes();
        let run = self.code.new_operand(Class::PerThread(registers));
        if let Some(filler) = filler {
            self.emit(Op::Alu(Opcode::Mov), Lanes::All, &[run], &[Operand::immediate(filler)]);
        }
        self.emit(Op::Alu(Opcode::Mov), Lanes::ACTIVE, &[run], &[value]);
        run
    }

    fn read_lane(&mut self, run: Operand, lane: Operand) -> Operand {
        let last = u32::from(self.width() - 1);
        if lane.is_immediate() {
            return self.copied(Operand::scalar(run.reg, 4 * (lane.bits & last)), Class::Scalar);
        }
        let offset = self.local.last_lane.filter(|&(known, _)| known == lane).map_or_else(
            || {
                let wrapped = self.integer(Opcode::And, lane, Operand::immediate(last));
                self.integer(Opcode::Shl, wrapped, Operand::immediate(2)).part(0, Type::UW)
            },
            |(_, offset)| offset,
        );
        self.local.last_lane = Some((lane, offset));
        let (class, lanes) =
            if lane.pitch == 0 { (Class::Scalar, Lanes::First) } else { (Class::Vector, Lanes::ACTIVE) };
        let result = self.code.new_operand(class);
        self.emit(Op::Indirect, lanes, &[result], &[run, offset]);
        result
    }

    /// Combines each lane with those before it in its cluster, doubling the reach at each step.
    fn scan(&mut self, combiner: Combiner, run: Operand, cluster: u8) {
        let width = self.width();
        let piece = width.min(16);
        for first in (0..width).step_by(piece.into()) {
            let steps = [(2, 1, 0), (4, 2, 1), (4, 3, 1)].into_iter().filter(|&(stride, ..)| stride <= cluster);
            for (stride, to, from) in steps {
                self.combine(
                    combiner,
                    piece / stride,
                    from_lane(run, first + to, stride),
                    from_lane(run, first + from, stride),
                );
            }
        }
        for reach in [4, 8, 16].into_iter().filter(|&reach| reach < cluster.min(width)) {
            for first in (reach..width).step_by(2 * usize::from(reach)) {
                self.combine(combiner, reach, from_lane(run, first, 1), from_lane(run, first - 1, 0));
            }
        }
    }

    fn combine(&mut self, combiner: Combiner, count: u8, into: Operand, other: Operand) {
        let (lanes, [into, mut other]) = (Lanes::Fixed(count), [into, other].map(|operand| operand.typed(combiner.ty)));
        if combiner.ty == Type::F && self.hardware.aligned_regions && count > 1 && other.region != Region::SCALAR {
            let moved = Operand { reg: self.code.new_reg(self.code.class(into.reg)), ..into };
            self.emit(Op::Alu(Opcode::Mov), lanes, &[moved.typed(Type::UD)], &[other.typed(Type::UD)]);
            other = moved;
        }
        if combiner.opcode != Opcode::Mul || combiner.ty == Type::F {
            self.emit(Op::Alu(combiner.opcode), lanes, &[into], &[into, other]).condition = combiner.condition;
            return;
        }
        // The multiplier takes 32 bits by 16, and cannot stride far enough to read halves of scattered words.
        let [factor, low, high] = [(); 3].map(|()| self.code.new_operand(Class::PerThread(count.div_ceil(8))));
        self.emit(Op::Alu(Opcode::Mov), lanes, &[factor], &[other]);
        self.emit(Op::Alu(Opcode::Mul), lanes, &[low], &[into, factor.part(0, Type::UW)]);
        self.emit(Op::Alu(Opcode::Mul), lanes, &[high], &[into, factor.part(2, Type::UW)]);
        self.emit(Op::Alu(Opcode::Shl), lanes, &[high], &[high, Operand::immediate(16)]);
        self.emit(Op::Alu(Opcode::Add), lanes, &[into], &[low, high]);
    }
}
