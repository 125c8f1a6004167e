//! Attributes, varyings and system values.

use super::Selector;
use super::messages::Request;
use crate::Stage;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, REGISTER_BYTES, Reg, Simd};
use crate::backend::payload::{Input, barycentric};
use crate::isa::message::{InterpolateAt, InterpolatorMessage, Message};
use crate::isa::{Opcode, Region, Type};
use crate::ssa::{InterpolationPoint, Kind, System, Value, Varying};

/// Sorting barycentrics takes three moves, and reading them unsorted takes two more instructions a component.
const MOST_UNSORTED_COMPONENTS: u32 = 2;

impl Selector<'_, '_> {
    /// Sets up what must be ready before any control flow.
    pub(super) fn begin_inputs(&mut self) {
        let Some(launch) = self.context.payload.fragment() else { return };
        let stage = self.stage;
        if launch.ps_extra.kills_pixel
            || launch.ps_extra.has_uav
            || stage.kinds().any(|(_, kind)| matches!(kind, Kind::IsHelper))
        {
            let lit = Operand::scalar(self.input(Input::Quads), 28).typed(Type::UW);
            self.emit(Op::FindHelpers, Lanes::ACTIVE, &[Operand::scalar(Reg::DEAD_PIXELS, 0)], &[lit]);
        }
        for (value, kind) in stage.kinds() {
            let Kind::System(System::Barycentric(how, 0)) = kind else { continue };
            if self.simd == Simd::X8 || stage.layout.usage.uses(value) > MOST_UNSORTED_COMPONENTS {
                let [first, second] =
                    [0, 1].map(|half| Operand::vector(self.input(Input::Weight(barycentric(how), half))));
                if self.simd != Simd::X8 {
                    let sorted = self.code.new_operand(Class::Vector);
                    self.emit(Op::Deinterleave, Lanes::ACTIVE, &[first, sorted], &[first, second]);
                    self.inputs.insert(Input::Weight(barycentric(how), 1), sorted.reg);
                }
            }
        }
    }

    /// A value that the hardware supplies.
    pub(super) fn supplied(&mut self, value: Value, kind: Kind) -> Operand {
        let system = match kind {
            Kind::Flat(varying) => return self.plane(varying, 3).typed(Type::UD),
            Kind::System(system) if !matches!(system, System::VertexId | System::InstanceId) => system,
            _ => return Operand::vector(self.input(self.context.payload.attribute(kind))),
        };
        match system {
            System::Barycentric(how, half) => match self.inputs.get(&Input::Weight(barycentric(how), half)) {
                Some(&sorted) => Operand::vector(sorted),
                None => interleaved(self.input(Input::Weights(barycentric(how))), half),
            },
            System::PatchVertex => {
                self.integer(Opcode::And, Operand::scalar(Reg::HEADER, 10).typed(Type::UW), Operand::immediate(0x7f))
            }
            System::Invocation => {
                let handles = Operand::vector(self.input(Input::Handles));
                self.integer(Opcode::Shr, handles, Operand::immediate(27))
            }
            System::Primitive if self.function.stage == Stage::TessEval => Operand::scalar(Reg::HEADER, 4),
            System::Primitive => Operand::vector(self.input(Input::PrimitiveIds)),
            System::TessCoord(component) => Operand::vector(self.input(Input::TessCoord(component))),
            System::SourceDepth => Operand::vector(self.input(Input::SourceDepth)),
            System::SourceW => Operand::vector(self.input(Input::SourceW)),
            System::Coverage => Operand::vector(self.input(Input::Coverage)),
            System::Pixel(axis) => {
                // Each quad has an origin, and its pixels lie in two rows of two.
                let quads = self.input(Input::Quads);
                let origins =
                    Operand { bits: 8 + 2 * u32::from(axis), region: Region::new(2, 4, 0), pitch: 1, ..halves(quads) };
                let steps = Operand::immediate([0x1010_1010, 0x1100_1100][usize::from(axis)]).typed(Type::V);
                self.half_words(Opcode::Add, &[origins, steps])
            }
            System::SampleId => {
                let ids = Operand {
                    ty: Type::UB,
                    region: Region::new(1, 8, 0),
                    pitch: 0,
                    ..halves(self.input(Input::Quads))
                };
                let nibbles = self.half_words(Opcode::Shr, &[ids, Operand::immediate(0x4444_0000).typed(Type::V)]);
                self.alu(Opcode::And, Lanes::ACTIVE, Type::UD, &[nibbles, Operand::immediate(15)])
            }
            System::SamplePosition(axis) => halves(self.input(Input::SamplePositions)).part(axis.into(), Type::UB),
            System::FrontFacing => Operand::scalar(self.input(Input::Primitive), 4),
            System::Layer | System::ViewportIndex => {
                let field = Operand::scalar(self.input(Input::Primitive), 6).typed(Type::UW);
                let (shift, mask) = if system == System::Layer { (0, 0x7ff) } else { (11, 15) };
                let shifted = self.integer(Opcode::Shr, field, Operand::immediate(shift));
                self.integer(Opcode::And, shifted, Operand::immediate(mask))
            }
            System::LocalId(axis) => halves(self.input(Input::LocalId(axis))),
            System::GroupId(axis) => Operand::scalar(Reg::HEADER, [4, 24, 28][usize::from(axis)]),
            System::SubgroupId => self.subgroup_id(),
            System::SubgroupSize => {
                let size = Operand::immediate(self.width().into());
                self.in_register(size)
            }
            System::Lane => self.lane_numbers(),
            System::VertexId | System::InstanceId => unreachable!("{value:?} is an attribute"),
        }
    }

    /// An operation on packed half-words, which is all that a vector immediate allows.
    fn half_words(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = halves(self.code.new_reg(Class::PerPiece(1)));
        self.emit(Op::Alu(opcode), Lanes::ACTIVE, &[result], sources);
        result
    }

    fn subgroup_id(&mut self) -> Operand {
        if self.context.payload.has_thread_index() {
            return Operand::scalar(self.input(Input::ThreadIndex), 0);
        }
        let mut index = Operand::immediate(0);
        for axis in (0..3).rev() {
            let size = Operand::immediate(self.function.properties.local_size[usize::from(axis)]).typed(Type::UW);
            let (scaled, id) = (self.integer(Opcode::Mul, index, size), self.input(Input::LocalId(axis)));
            index = self.integer(Opcode::Add, scaled, Operand::scalar(id, 0).typed(Type::UW));
        }
        let shift = Operand::immediate(self.width().ilog2());
        self.integer(Opcode::Shr, index, shift)
    }

    /// Each lane's number, in 16 bits.
    pub(super) fn lane_numbers(&mut self) -> Operand {
        if let Some(numbers) = self.local.lane_numbers {
            return numbers;
        }
        let width = self.width();
        let numbers = halves(self.code.new_reg(Class::PerThread(width.div_ceil(16))));
        self.emit(Op::Alu(Opcode::Mov), Lanes::Fixed(8), &[numbers], &[Operand::immediate(0x7654_3210).typed(Type::V)]);
        for done in [8, 16].into_iter().filter(|&done| done < width) {
            let (next, step) =
                (Operand { bits: 2 * u32::from(done), ..numbers }, Operand::immediate(done.into()).typed(Type::UW));
            self.emit(Op::Alu(Opcode::Add), Lanes::Fixed(done), &[next], &[numbers, step]);
        }
        *self.local.lane_numbers.insert(numbers)
    }

    /// A dword of a varying's plane: the differences to the second and third vertex, or at 3 the first's value.
    fn plane(&mut self, varying: Varying, dword: u32) -> Operand {
        let component = self.context.slots.varyings.attribute_component(varying);
        let planes = self.input(Input::Planes((component / 2) as u8));
        Operand::scalar(planes, u32::from(component % 2) * 16 + 4 * dword).typed(Type::F)
    }

    pub(super) fn interpolate(&mut self, value: Value, varying: Varying, weights: &[Value]) -> Operand {
        let mut sum = self.plane(varying, 3);
        for (dword, &weight) in (0..).zip(weights) {
            // A `pervertexEXT` input has constant weights.
            let weight = self.float(weight);
            let sources = [sum, self.in_register(weight), self.plane(varying, dword)];
            sum = self.alu(Opcode::Mad, Lanes::ACTIVE, Type::F, &sources);
        }
        self.produced(value, sum)
    }

    pub(super) fn barycentrics_at(&mut self, point: InterpolationPoint, operands: &[Value]) -> [Operand; 4] {
        let constants: Option<Vec<u32>> = operands.iter().map(|&operand| self.function.constant(operand)).collect();
        let (mut payload, mut addend) = (vec![Operand::vector(Reg::HEADER)], None);
        let at = match (point.at_sample, constants.as_deref()) {
            (true, Some(&[sample])) => InterpolateAt::Sample(sample as u8 & 15),
            (true, _) => {
                let sample = self.scalar(operands[0]);
                let sample = self.integer(Opcode::And, sample, Operand::immediate(15));
                addend = Some(self.integer(Opcode::Shl, sample, Operand::immediate(4)));
                InterpolateAt::Sample(0)
            }
            (false, Some(&[x, y])) => InterpolateAt::SharedOffset(x as i8, y as i8),
            (false, _) => {
                payload = operands.iter().map(|&offset| self.settled(offset)).collect();
                InterpolateAt::PerLaneOffset
            }
        };
        let lanes = self.simd.piece_lanes();
        let message =
            Message::Interpolator(InterpolatorMessage { at, linear: point.linear, lanes, upper_lanes: false });
        let result = self.code.new_operand(Class::PerPiece(lanes / 4));
        self.send_into(Request { addend, ..Request::new(message, Access::Pure, &payload) }, Lanes::ACTIVE, &[result]);
        let [first, second] = [0, 1].map(|half| interleaved(result.reg, half));
        [first, second, Operand::NULL, Operand::NULL]
    }
}

/// A register as packed unsigned half-words.
fn halves(reg: Reg) -> Operand {
    Operand { ty: Type::UW, pitch: 2, ..Operand::vector(reg) }
}

/// One of two vectors whose registers alternate.
fn interleaved(reg: Reg, half: u8) -> Operand {
    Operand { bits: u32::from(half) * REGISTER_BYTES, pitch: 8, ..Operand::vector(reg) }
}
