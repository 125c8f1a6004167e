//! Attributes, varyings and system values.

use super::Selector;
use super::messages::Request;
use crate::Stage;
use crate::backend::mir::{Access, Class, Lanes, Op, Operand, Reg};
use crate::backend::payload::{Input, XE2_PLANES, barycentric};
use crate::isa::message::{InterpolateAt, InterpolatorMessage, Message};
use crate::isa::{Condition, GraphicsModel, MathFunction, Opcode, Region, ThreadModel, Type};
use crate::ssa::{Interpolation, InterpolationPoint, Kind, Sampling, System, Value, Varying};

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
            let lit = Operand {
                pitch: 4,
                ty: Type::UW,
                ..Operand::scalar(self.input(Input::Quads), self.quads_start() + 28)
            };
            self.emit(Op::FindHelpers, Lanes::ACTIVE, &[Operand::scalar(Reg::DEAD_PIXELS, 0)], &[lit]);
        }
        if self.simd.piece_lanes() == 32 {
            return;
        }
        for (value, kind) in stage.kinds() {
            let Kind::System(System::Barycentric(how, 0)) = kind else { continue };
            if self.simd.piece_registers() == 1 || stage.layout.usage.uses(value) > MOST_UNSORTED_COMPONENTS {
                let [first, second] =
                    [0, 1].map(|half| Operand::vector(self.input(Input::Weight(barycentric(how), half))));
                if self.simd.piece_registers() == 2 {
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
            System::Barycentric(how, half) if self.simd.piece_lanes() == 32 => {
                let is_often_read = self.stage.layout.usage.uses(value) > MOST_UNSORTED_COMPONENTS;
                self.for_each_pixel(Input::Weight(barycentric(how), half), is_often_read)
            }
            System::Barycentric(how, half) => match self.inputs.get(&Input::Weight(barycentric(how), half)) {
                Some(&sorted) => Operand::vector(sorted),
                None => interleaved(self.input(Input::Weights(barycentric(how))), half),
            },
            System::PatchVertex | System::SubgroupId if self.hardware.threads != ThreadModel::Spawner => {
                self.thread_index()
            }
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
            System::SourceDepth => self.for_each_pixel(Input::SourceDepth, true),
            System::SourceW => self.for_each_pixel(Input::SourceW, true),
            System::Coverage => self.for_each_pixel(Input::Coverage, true),
            System::Pixel(axis) => self.pixel(axis),
            System::SampleId => {
                let ids = Operand {
                    bits: self.quads_start(),
                    ty: Type::UB,
                    region: Region::new(1, 8, 0),
                    pitch: 0,
                    ..halves(self.input(Input::Quads))
                };
                let nibbles = self.half_words(Opcode::Shr, &[ids, Operand::immediate(0x4444_0000).typed(Type::V)]);
                self.alu(Opcode::And, Lanes::ACTIVE, Type::UD, &[nibbles, Operand::immediate(15)])
            }
            System::SamplePosition(axis) => halves(self.input(Input::SamplePositions)).part(axis.into(), Type::UB),
            System::FrontFacing if self.hardware.graphics == GraphicsModel::Xe2 => {
                let facts = Operand::scalar(self.input(Input::Primitive), 36);
                self.integer(Opcode::Shl, facts, Operand::immediate(4))
            }
            System::FrontFacing => Operand::scalar(self.input(Input::Primitive), 4),
            System::Layer | System::ViewportIndex => {
                let (offset, viewport) = if self.hardware.graphics == GraphicsModel::Xe2 { (36, 12) } else { (6, 11) };
                let field = Operand::scalar(self.input(Input::Primitive), offset).typed(Type::UW);
                let (shift, mask) = if system == System::Layer { (0, 0x7ff) } else { (viewport, 15) };
                let shifted = self.integer(Opcode::Shr, field, Operand::immediate(shift));
                self.integer(Opcode::And, shifted, Operand::immediate(mask))
            }
            System::LocalId(axis) if self.context.payload.has_local_ids() => halves(self.input(Input::LocalId(axis))),
            System::LocalId(axis) => self.local_id(axis.into()),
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

    /// An input with a word for each pixel. They arrive by sixteens, which a piece of 32 reads where they are unless
    /// it `gathers` them.
    fn for_each_pixel(&mut self, input: Input, gathers: bool) -> Operand {
        if self.simd.piece_lanes() < 32 {
            return Operand::vector(self.input(input));
        }
        let [first, second] = [0, 1].map(|half| self.context.payload.register(input, self.simd, half) as u8);
        let both = self.input(Input::Halves { first, count: second + 1 - first });
        let spread = Operand { pitch: 4 * (second - first), ..Operand::vector(both) };
        if gathers { self.copied(spread, Class::Vector) } else { spread }
    }

    /// The byte of its register at which [`Input::Quads`] starts.
    fn quads_start(&self) -> u32 {
        self.simd.register_bytes() - 32
    }

    /// Each quad has an origin, and its pixels lie in two rows of two.
    fn pixel(&mut self, axis: u8) -> Operand {
        let (quads, bits) = (self.input(Input::Quads), self.quads_start() + 8 + 2 * u32::from(axis));
        let origins = Operand { bits, region: Region::new(2, 4, 0), pitch: 4, ..halves(quads) };
        let steps = Operand::immediate([0x1010_1010, 0x1100_1100][usize::from(axis)]).typed(Type::V);
        self.half_words(Opcode::Add, &[origins, steps])
    }

    /// The thread's number in its group or patch, as the walker gives it.
    fn thread_index(&mut self) -> Operand {
        self.integer(Opcode::And, Operand::scalar(Reg::HEADER, 8), Operand::immediate(0xff))
    }

    /// An axis of the local ids, made from the thread's index.
    fn local_id(&mut self, axis: usize) -> Operand {
        let (sizes, thread, shift) = (self.function.properties.local_size, self.thread_index(), self.width().ilog2());
        let (first, lanes) = (self.integer(Opcode::Shl, thread, Operand::immediate(shift)), self.lane_numbers());
        let index = self.integer(Opcode::Add, first, lanes).part(0, Type::UW);
        // Twenty bits of reciprocal are exact for indices and divisors up to 1,024.
        let [steps, rounds] = [axis, axis + 1].map(|end| {
            let reciprocal = (1u32 << 20).div_ceil(sizes[..end].iter().product());
            let scaled = self.integer(Opcode::Mul, Operand::immediate(reciprocal), index);
            self.integer(Opcode::Shr, scaled, Operand::immediate(20))
        });
        let counted = self.integer(Opcode::Mul, rounds, Operand::immediate(sizes[axis]).typed(Type::UW));
        self.each(Opcode::Add, Type::D, &[steps.typed(Type::D), counted.typed(Type::D).negated_if(true)])
    }

    /// An operation on packed half-words, which is all that a vector immediate allows.
    fn half_words(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = halves(self.code.new_reg(Class::PerPiece(1)));
        self.emit(Op::Alu(opcode), Lanes::Active(16), &[result], sources);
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
        let numbers = halves(self.code.new_reg(Class::PerThread(width.div_ceil(2 * self.simd.register_lanes()))));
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
        let (register, place) = match (self.hardware.graphics, u32::from(component)) {
            (GraphicsModel::Xe2, component) => (component / XE2_PLANES, component % XE2_PLANES * 3 + (dword + 1) % 4),
            (_, component) => (component / 2, component % 2 * 4 + dword),
        };
        Operand::scalar(self.input(Input::Planes(register as u8)), 4 * place).typed(Type::F)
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
        if self.hardware.graphics == GraphicsModel::Xe2 {
            return self.evaluate_weights(point, operands);
        }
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

    /// Without an interpolator, the barycentrics come from planes. Each is its slopes in y and x and its value at an
    /// origin, which follows the first two. The plane of 1/W is the fourth.
    fn evaluate_weights(&mut self, point: InterpolationPoint, operands: &[Value]) -> [Operand; 4] {
        let offsets = [0, 1].map(|axis| match point.at_sample {
            true => self.sample_offset(operands[0], axis),
            false => self.raw(operands[axis as usize], Type::D),
        });
        let planes = self.input(Input::WeightPlanes { linear: point.linear });
        let term = |dword: u32| Operand::scalar(planes, 4 * dword).typed(Type::F);
        let number = |number: f32| Operand::immediate(number.to_bits()).typed(Type::F);
        let [x, y] = [0, 1].map(|axis| {
            let (pixel, offset) = (self.pixel(axis), offsets[usize::from(axis)]);
            let corner = self.each(Opcode::Shl, Type::UD, &[pixel, Operand::immediate(4)]).typed(Type::D);
            let sixteenths = self.each(Opcode::Add, Type::D, &[corner, offset]);
            let sixteenths = self.each(Opcode::Mov, Type::F, &[sixteenths]);
            let start = self.each(Opcode::Add, Type::F, &[term(6 + u32::from(axis)).negated_if(true), number(0.5)]);
            let scale = self.in_register(number(0.0625));
            self.each(Opcode::Mad, Type::F, &[start, sixteenths, scale])
        });
        let [mut first, mut second, inverse_w] = [0, 3, 11].map(|plane| {
            let across = self.each(Opcode::Mad, Type::F, &[term(plane + 2), x, term(plane + 1)]);
            self.each(Opcode::Mad, Type::F, &[across, y, term(plane)])
        });
        if !point.linear {
            let w = self.each(Opcode::Math(MathFunction::Inv), Type::F, &[inverse_w]);
            [first, second] = [first, second].map(|weight| self.each(Opcode::Mul, Type::F, &[weight, w]));
        }
        // At the centre they must equal those of the payload, to the last bit.
        let [x, y] = offsets.map(|offset| offset.typed(Type::UD));
        let (either, is_moved) = ([self.in_register(x), y], self.code.new_operand(Class::Flag));
        self.emit(Op::Alu(Opcode::Or), Lanes::ACTIVE, &[Operand::NULL, is_moved], &either).condition =
            Some(Condition::Ne);
        let kind = barycentric(Interpolation { linear: point.linear, sampling: Sampling::Pixel });
        let [first, second] = [(0, first), (1, second)].map(|(half, moved)| {
            let centre = self.for_each_pixel(Input::Weight(kind, half), false).typed(Type::F);
            self.each(Opcode::Sel, Type::F, &[moved, centre, is_moved])
        });
        [first, second, Operand::NULL, Operand::NULL]
    }

    /// How far a sample is from the centre of its pixel along an axis, in sixteenths.
    fn sample_offset(&mut self, sample: Value, axis: u32) -> Operand {
        let (sample, table) = (self.scalar(sample), Operand::vector(self.input(Input::SampleOffsets)));
        let dword = self.integer(Opcode::And, sample, Operand::immediate(12)).part(0, Type::UW);
        let four = self.code.new_operand(Class::Scalar);
        self.emit(Op::Indirect, Lanes::First, &[four], &[Operand { bits: 16 * axis, ..table }, dword]);
        // A shift takes only the low five bits of its count.
        let shift = self.integer(Opcode::Shl, sample, Operand::immediate(3));
        let place = self.integer(Opcode::Shr, four, shift).part(0, Type::UB);
        self.alu(Opcode::Add, Lanes::First, Type::D, &[place, Operand::immediate(8).typed(Type::D).negated_if(true)])
    }
}

/// A register as packed unsigned half-words.
fn halves(reg: Reg) -> Operand {
    Operand { ty: Type::UW, pitch: 2, ..Operand::vector(reg) }
}

/// One of two vectors whose registers alternate.
fn interleaved(reg: Reg, half: u8) -> Operand {
    Operand { bits: u32::from(half) * 32, pitch: 8, ..Operand::vector(reg) }
}
