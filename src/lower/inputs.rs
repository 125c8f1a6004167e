//! Attributes, varyings and built-in inputs. Each is read where it is used, and the builder shares the reads.

use super::{Lowerer, Values};
use crate::artifact::Domain;
use crate::builtin::Scalar::{F32, U32};
use crate::builtin::variable::Special;
use crate::builtin::{Component, Emitter, InterpolateAt, Op, Scalar};
use crate::ssa::{Interpolation, Kind, Location, Sampling, System, Value, Varying};
use crate::tree::{Expr, Flags, Key, Type, Usage, Variable};
use crate::{Stage, TargetEnv};

/// Where an `interpolateAt` function asks for its argument.
#[derive(Clone, Copy)]
pub(super) enum Point {
    Centroid,
    Sample(Value),
    Offset([Value; 2]),
}

impl<'a> Lowerer<'a, '_> {
    /// The scalar of an input at `position`.
    pub(super) fn input(&mut self, variable: &'a Variable<'a>, position: usize) -> Component<Value> {
        if let Some(special) = variable.special() {
            let low = self.special_input(variable, special, position as u8);
            return Component {
                low,
                high: if variable.ty.innermost().leaf_shape().scalar.is_wide() { Value::ZERO } else { low },
            };
        }
        let wires = self.interface.wires(variable);
        let Some(mut wire) = wires.get(position % wires.len().max(1)).copied() else { return super::UNDEFINED };
        let shape = variable.ty.innermost().leaf_shape();
        if self.unit.stage == Stage::Vertex && shape.scalar.is_wide() && shape.rows > 2 {
            // Vertex fetch knows each column by one location, though in Vulkan it takes two.
            let (column, row) = (position as u32 / u32::from(shape.rows), position as u32 % u32::from(shape.rows));
            let first = wires[0].word + 4 * column * if self.api == TargetEnv::Vulkan { 2 } else { 1 };
            wire.word = first + row % 2 * 2 + row / 2 * u32::from(Location::UPPER_HALF);
        }
        let mut read = |word: u32| {
            let location = Location(word as u16);
            match self.unit.stage {
                Stage::Vertex => self.builder.emit(Kind::Attribute(location), &[]),
                _ if wire.flags.contains(Flags::PERVERTEX) => {
                    self.at_vertex(location, wire.scalar, position / wires.len())
                }
                _ if wire.scalar.is_wide() || !wire.scalar.is_float() => {
                    self.varying(Varying::Generic(location), Flags::FLAT)
                }
                _ => self.varying(Varying::Generic(location), wire.flags),
            }
        };
        let low = read(wire.word);
        match wire.scalar {
            scalar if scalar.is_wide() => Component { low, high: read(wire.word + 1) },
            Scalar::Bool => self.compute(U32, [Component::narrow(low)], |[word]| word.ne(0)),
            scalar => self.compute(scalar, [Component::narrow(low)], |[number]| number.wrapped()),
        }
    }

    pub(super) fn interpolate_at(&mut self, at: InterpolateAt, arguments: &'a [&'a Expr<'a>]) -> Values {
        let place = self.place(arguments[0]);
        let operands = arguments.get(1).map(|argument| self.words(argument)).unwrap_or_default();
        self.interpolation_point = Some(match at {
            InterpolateAt::Centroid => Point::Centroid,
            InterpolateAt::Sample => Point::Sample(operands[0]),
            InterpolateAt::Offset => Point::Offset([operands[0], operands[1]]),
        });
        let value = self.read(&place);
        self.interpolation_point = None;
        value
    }

    fn varying(&mut self, varying: Varying, flags: Flags) -> Value {
        let linear = flags.contains(Flags::NOPERSPECTIVE);
        let sampling = match self.interpolation_point {
            _ if flags.contains(Flags::FLAT) => return self.builder.emit(Kind::Flat(varying), &[]),
            Some(Point::Sample(sample)) => return self.builder.interpolate_at_sample(varying, linear, sample),
            Some(Point::Offset(offset)) => return self.builder.interpolate_at_offset(varying, linear, offset),
            Some(Point::Centroid) => Sampling::Centroid,
            None => sampling(flags),
        };
        self.builder.interpolate(varying, Interpolation { linear, sampling })
    }

    /// A `pervertexEXT` input, which is the varying where one vertex has all the weight.
    fn at_vertex(&mut self, location: Location, scalar: Scalar, vertex: usize) -> Value {
        if !scalar.is_float() || scalar.is_wide() {
            self.error(self.builder.span, "a `pervertexEXT` input of integers or doubles is not supported");
        }
        let weights = [1, 2].map(|weighted| self.builder.float(f32::from(vertex == weighted)));
        self.builder.emit(Kind::Interpolate(Varying::Generic(location)), &weights)
    }

    pub(super) fn system(&mut self, system: System) -> Value {
        self.builder.emit(Kind::System(system), &[])
    }

    fn counted_from(&mut self, system: System, first: &str) -> Value {
        let operands = [self.system(system), self.supplied(first, Type::INT)[0].low];
        self.apply(Op::IAdd, operands)
    }

    fn special_input(&mut self, variable: &'a Variable<'a>, special: Special, index: u8) -> Value {
        let size = self.builder.properties().local_size.map(i64::from);
        let system = match special {
            Special::VertexIndex => return self.counted_from(System::VertexId, "gl_FirstVertex"),
            Special::InstanceIndex => return self.counted_from(System::InstanceId, "gl_BaseInstance"),
            Special::ClipDistance => return self.varying(Varying::Distance(index), Flags::empty()),
            Special::CullDistance => {
                let first = self.builder.properties().clip_distances;
                return self.varying(Varying::Distance(first + index), Flags::empty());
            }
            Special::PrimitiveId if self.unit.stage != Stage::Fragment => System::Primitive,
            Special::PrimitiveId => {
                let own = self.neighbours.previous.and_then(|previous| previous.global("gl_PrimitiveID"));
                let is_written = own.is_some_and(|id| id.is(Usage::WRITTEN));
                return self
                    .varying(if is_written { super::ports::PRIMITIVE_ID } else { Varying::PrimitiveId }, Flags::FLAT);
            }
            Special::PatchVertices => {
                return match self.patch_vertices() {
                    Some(count) => self.builder.word(count),
                    None => self.supplied("gl_PatchVerticesIn", Type::INT)[0].low,
                };
            }
            Special::InvocationId if self.unit.stage == Stage::Geometry => System::Invocation,
            Special::InvocationId => System::PatchVertex,
            Special::TessCoord if index == 2 && self.builder.properties().tessellation.domain != Domain::Tri => {
                return Value::ZERO;
            }
            Special::TessCoord => System::TessCoord(index),
            Special::PointCoord => return self.varying(Varying::PointCoord(index), Flags::empty()),
            Special::FragCoord => return self.fragment_coordinate(variable, index),
            Special::SamplePosition => return self.sample_position(index),
            Special::SampleMaskIn if self.builder.properties().per_sample => {
                let operands = [System::Coverage, System::SampleId].map(|system| self.system(system));
                return self.compute_word(U32, operands, |[covered, sample]| covered & sample.literal(1) << sample);
            }
            Special::HelperInvocation => return self.builder.emit(Kind::IsHelper, &[]),
            Special::Barycentrics { linear } => {
                let how = Interpolation { linear, sampling: sampling(variable.flags()) };
                let weights = [0, 1].map(|weight| self.system(System::Barycentric(how, weight)));
                let first = self.compute_word(F32, weights, |[second, third]| 1.0 - second - third);
                return [first, weights[0], weights[1]][usize::from(index)];
            }
            Special::LocalIndex => {
                let id = [0, 1, 2].map(|axis| self.system(System::LocalId(axis)));
                return self.compute_word(U32, id, |[x, y, z]| (z * size[1] + y) * size[0] + x);
            }
            Special::GlobalId => {
                let ids = [System::GroupId(index), System::LocalId(index)].map(|system| self.system(system));
                return self.compute_word(U32, ids, |[group, local]| group * size[usize::from(index)] + local);
            }
            Special::SubgroupCount => {
                let (width, lanes) = (self.system(System::SubgroupSize), size.iter().product::<i64>());
                return self.compute_word(U32, [width], |[width]| (width + (lanes - 1)) >> width.unary(Op::FindLsb));
            }
            Special::LaneMask { .. } if index > 0 => return Value::ZERO,
            Special::LaneMask { below, own, above } => return self.lane_mask(below, own, above),
            Special::InstanceId => System::InstanceId,
            Special::Layer => System::Layer,
            Special::ViewportIndex => System::ViewportIndex,
            Special::FrontFacing => System::FrontFacing,
            Special::SampleId => System::SampleId,
            Special::SampleMaskIn => System::Coverage,
            Special::LocalId => System::LocalId(index),
            Special::GroupId => System::GroupId(index),
            Special::SubgroupId => System::SubgroupId,
            Special::SubgroupSize => System::SubgroupSize,
            Special::Lane => System::Lane,
            _ => unreachable!("`{}` is not a system value", variable.name),
        };
        self.system(system)
    }

    fn sample_position(&mut self, axis: u8) -> Value {
        let sixteenths = self.system(System::SamplePosition(axis));
        self.compute_word(U32, [sixteenths], |[sixteenths]| sixteenths.to(F32) * (1.0 / 16.0))
    }

    fn fragment_coordinate(&mut self, variable: &Variable<'a>, index: u8) -> Value {
        let pixel = match index {
            2 => return self.system(System::SourceDepth),
            3 => {
                let w = self.system(System::SourceW);
                return self.apply(Op::FRcp, [w]);
            }
            axis => self.system(System::Pixel(axis)),
        };
        let within =
            if self.builder.properties().per_sample { self.sample_position(index) } else { self.builder.float(0.5) };
        let mut position = self.compute_word(F32, [pixel, within], |[pixel, within]| pixel.unary(Op::UToF) + within);
        if index == 1 && self.api == TargetEnv::OpenGl && variable.layout().has(Key::OriginUpperLeft) {
            let height = self.supplied("gl_FramebufferHeight", Type::INT)[0].low;
            position = self.compute_word(F32, [height, position], |[height, y]| height.unary(Op::IToF) - y);
        }
        if variable.layout().has(Key::PixelCenterInteger) {
            position = self.compute_word(F32, [position], |[position]| position - 0.5);
        }
        position
    }
}

fn sampling(flags: Flags) -> Sampling {
    if flags.contains(Flags::SAMPLE) {
        Sampling::Sample
    } else if flags.contains(Flags::CENTROID) {
        Sampling::Centroid
    } else {
        Sampling::Pixel
    }
}
