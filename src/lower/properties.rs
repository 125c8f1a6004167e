//! What a stage says of itself besides its code, and the control shader that stands in for a missing one.

use super::Lowerer;
use super::memory::supplied;
use crate::artifact::{Domain, GeometryTopology, Partitioning, Reflection, Te, TessTopology};
use crate::builtin::variable::{MAX_CLIP_DISTANCES, Special};
use crate::link::Resources;
use crate::ssa::{Builder, DepthLayout, Function, Kind, Location, Output, System, Value};
use crate::tree::{Flags, Key, Length, Primitive, Storage, Type, Unit, Variable};
use crate::{Options, Stage, TargetEnv};

/// The size of a patch when neither the options nor a control shader give one.
const USUAL_PATCH_VERTICES: u8 = 3;

/// The stages next to one, as far as they are linked with it.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<'a, 'l> {
    pub previous: Option<&'l Unit<'a>>,
    pub next: Option<&'l Unit<'a>>,
    /// The clip distances that come in.
    pub clip_distances: u8,
}

fn primitive(unit: &Unit<'_>, key: Key) -> Option<Primitive> {
    unit.setting(key).map(Primitive::from_value)
}

fn outer_level(evaluation: Option<&Unit<'_>>, index: u8) -> Output {
    let is_isolines = evaluation.and_then(|unit| primitive(unit, Key::Primitive)) == Some(Primitive::Isolines);
    Output::TessLevel(if is_isolines && index < 2 { 1 - index } else { index })
}

/// How many clip distances a stage has among its inputs or among its outputs.
pub(super) fn clip_distances(unit: &Unit<'_>, storage: Storage) -> u8 {
    let length = |name| {
        let used = unit.globals_in(storage).filter(|global| global.role.is_some() && global.is_used());
        let mut arrays = used.filter_map(|global| match global.ty.block() {
            Some(block) => Some(block.fields.iter().find(|member| member.name == name)?.ty),
            None => (global.name == name).then_some(global.ty),
        });
        arrays.next().map_or(0, |array| array.components() as u8)
    };
    let (clip, cull) = (length("gl_ClipDistance"), length("gl_CullDistance"));
    // A member of `gl_PerVertex` has an element even if it is never used.
    if cull > 1 { clip.min(MAX_CLIP_DISTANCES as u8 - cull) } else { clip }
}

fn tessellation(unit: &Unit<'_>, api: TargetEnv) -> Te {
    let domain = match primitive(unit, Key::Primitive) {
        Some(Primitive::Triangles) => Domain::Tri,
        Some(Primitive::Isolines) => Domain::Isoline,
        _ => Domain::Quad,
    };
    let output_topology = match domain {
        _ if unit.setting(Key::PointMode).is_some() => TessTopology::Point,
        Domain::Isoline => TessTopology::Line,
        _ if (unit.setting(Key::Winding) == Some(1)) == (api == TargetEnv::Vulkan) => TessTopology::TriCw,
        _ => TessTopology::TriCcw,
    };
    let partitioning = unit.setting(Key::Spacing).and_then(|spacing| Partitioning::from_repr(spacing as usize));
    Te { domain, partitioning: partitioning.unwrap_or_default(), output_topology }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn describe_stage(&mut self) {
        let (unit, interface) = (self.unit, self.interface);
        let properties = self.builder.properties();
        properties.clip_distances = clip_distances(unit, Storage::Out);
        // What a buffer reference points to has qualifiers of its own.
        properties.has_coherent_memory = self.lessons.writes_by_address
            || unit.globals.iter().any(|global| {
                let members =
                    global.ty.block().into_iter().flat_map(|block| block.fields).map(|field| field.qualifiers.flags);
                members.chain([global.flags()]).any(|flags| flags.intersects(Flags::COHERENT | Flags::VOLATILE))
            });
        let is_captured = |output: &&Variable<'a>| {
            let mut members = output.ty.block().into_iter().flat_map(|block| block.fields);
            output.layout().has(Key::XfbOffset) || members.any(|member| member.qualifiers.layout.has(Key::XfbOffset))
        };
        let words = |variables: &mut dyn Iterator<Item = &'a Variable<'a>>| {
            let wires = variables.flat_map(|variable| interface.wires(variable));
            wires.flat_map(|wire| wire.words()).map(|word| Location(word as u16)).collect()
        };
        properties.captured = words(&mut unit.globals_in(Storage::Out).filter(is_captured));
        match unit.stage {
            Stage::Vertex => {}
            Stage::TessControl => {
                properties.output_vertices = unit.setting(Key::Vertices).unwrap_or(1) as u16;
                properties.input_vertices =
                    self.options.front.patch_vertices.unwrap_or(properties.output_vertices as u8);
            }
            Stage::TessEval => properties.tessellation = tessellation(unit, self.api),
            Stage::Geometry => {
                properties.input_vertices =
                    primitive(unit, Key::Primitive).and_then(Primitive::vertices).unwrap_or(1) as u8;
                properties.output_vertices = unit.setting(Key::MaxVertices).unwrap_or(0) as u16;
                properties.invocations = unit.setting(Key::Invocations).unwrap_or(1) as u8;
                properties.topology = match primitive(unit, Key::OutputPrimitive) {
                    Some(Primitive::LineStrip) => GeometryTopology::LineStrip,
                    Some(Primitive::TriangleStrip) => GeometryTopology::TriangleStrip,
                    _ => GeometryTopology::PointList,
                };
            }
            Stage::Fragment => {
                let is_per_sample = |input: &Variable<'a>| {
                    matches!(input.special(), Some(Special::SampleId | Special::SamplePosition))
                        || interface.wires(input).iter().any(|wire| wire.flags.contains(Flags::SAMPLE))
                };
                let is_shaded = |input: &&Variable<'a>| {
                    input.role.is_some()
                        && input.name.ends_with("Color")
                        && !input.flags().intersects(Flags::INTERPOLATION)
                };
                properties.shaded = words(&mut unit.globals_in(Storage::In).filter(is_shaded));
                properties.clip_distances = self.neighbours.clip_distances;
                properties.early_fragment_tests = unit.setting(Key::EarlyFragmentTests).is_some();
                properties.per_sample =
                    unit.globals_in(Storage::In).any(|input| input.is_used() && is_per_sample(input));
                properties.depth_layout = match unit.globals_in(Storage::Out).find_map(|it| it.layout().get(Key::Depth))
                {
                    Some(1) => DepthLayout::Greater,
                    Some(2) => DepthLayout::Less,
                    _ => DepthLayout::Any,
                };
            }
            Stage::Compute => properties.local_size = unit.local_size().unwrap_or([1; 3]),
        }
    }

    /// An element of `gl_TessLevelOuter`.
    pub(super) fn outer_level(&self, index: u8) -> Output {
        outer_level(if self.unit.stage == Stage::TessEval { Some(self.unit) } else { self.neighbours.next }, index)
    }

    /// `gl_PatchVerticesIn`, unless only a driver can know it.
    pub(super) fn patch_vertices(&self) -> Option<u32> {
        match (self.unit.stage, self.neighbours.previous) {
            (Stage::TessControl, _) => Some(self.builder.function().properties.input_vertices.into()),
            (_, previous) => {
                Some(previous?.setting(Key::Vertices).unwrap_or(patch_without_control(self.options).into()))
            }
        }
    }
}

fn patch_without_control(options: &Options) -> u8 {
    options.front.patch_vertices.unwrap_or(USUAL_PATCH_VERTICES)
}

/// A control shader that hands the vertex shader's outputs on, with the levels that a driver supplies.
pub(super) fn pass_through<'a>(
    vertex: &Function,
    evaluation: &Unit<'a>,
    resources: &mut Resources<'a>,
    reflection: &mut Reflection,
    options: &Options,
) -> Function {
    let mut builder = Builder::new(Stage::TessControl, options.front.optimize);
    let (properties, size) = (builder.properties(), patch_without_control(options));
    (properties.input_vertices, properties.output_vertices, properties.clip_distances) =
        (size, size.into(), vertex.properties.clip_distances);
    let own = builder.emit(Kind::System(System::PatchVertex), &[]);
    for element in vertex.values().filter_map(|value| vertex.kind(value).output()) {
        let value = builder.read_input(element, own, Value::ZERO);
        builder.write_output(element, own, Value::ZERO, value);
    }
    let arena = resources.layouts.arena();
    let mut levels = |name, count| {
        supplied(&mut builder, resources, reflection, name, Type::FLOAT.array(arena, Length::Fixed(count)))
    };
    let (outer, inner) = (levels("gl_DefaultTessLevelOuter", 4), levels("gl_DefaultTessLevelInner", 2));
    for (index, level) in (0..).zip(outer.into_iter().chain(inner)) {
        builder.write_output(outer_level(Some(evaluation), index).into(), Value::ZERO, Value::ZERO, level.low);
    }
    builder.finish()
}
