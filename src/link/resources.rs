//! Uniforms, blocks and opaque objects: their layouts, locations and bindings.

use rustc_hash::FxHashMap;

use super::layout::{self, Laid, Layouts};
use super::merge::link_key;
use super::numbers::Numbers;
use super::reflect::{self, Leaf, Leaves};
use crate::artifact::{self, Block, BlockKind, OpaqueUniform, Reflection, Subroutine};
use crate::builtin::OpaqueKind;
use crate::builtin::variable::{MAX_COUNTER_BUFFER_SIZE, MAX_UNIFORM_LOCATIONS};
use crate::source::limits;
use crate::ssa::{Resource, UniformId, UniformObject};
use crate::tree::{Contents, Context, ImageFormat, Key, Length, Packing, Signature, Storage, Type, Unit, Variable};
use crate::{Stage, TargetEnv};

/// Where a uniform or a buffer variable lives.
#[derive(Clone, Copy, Debug)]
pub enum Home<'a> {
    /// In the default block or the push constants. Its opaque parts are in groups from `first_group` on: see
    /// [`Resources::groups_before`].
    Default { object: UniformId, laid: Laid<'a>, first_group: u32 },
    /// In a block, or an array of them, of which one is laid out.
    Block { resource: Resource, laid: Laid<'a> },
}

/// The opaque objects that differ only in array indices, such as all of `lights[i].maps[j]`.
#[derive(Clone, Copy, Debug)]
pub struct OpaqueGroup {
    pub resource: Resource,
    pub format: Option<ImageFormat>,
    /// For atomic counters: their binding, and the offset of the first.
    pub binding: u32,
    pub offset: u32,
}

/// The places of all that the application supplies, but for attributes.
pub struct Resources<'a> {
    pub layouts: Layouts<'a>,
    pub objects: Vec<UniformObject>,
    /// The object of each of the reflection's default-block uniforms.
    pub owners: Vec<UniformId>,
    pub groups: Vec<OpaqueGroup>,
    homes: Vec<Option<Home<'a>>>,
    /// How many more entries the reflection may get.
    room: usize,
}

fn is_resource(variable: &Variable<'_>) -> bool {
    matches!(variable.storage(), Storage::Uniform | Storage::Buffer)
}

impl<'a> Resources<'a> {
    pub fn home(&self, variable: &Variable<'_>) -> Home<'a> {
        self.homes[variable.id.index()].expect("linking places every uniform and buffer")
    }

    /// How far on from a structure's first group those of a field are.
    pub fn groups_before(fields: &[crate::tree::Field<'_>]) -> u32 {
        fields.iter().map(|field| reflect::path_count(field.ty)).sum()
    }

    /// The object of a uniform that a driver would supply, which is added if the source does not name it.
    pub fn supplied(&mut self, reflection: &mut Reflection, name: &str, ty: Type<'a>) -> UniformId {
        if let Some(index) = reflection.uniforms.iter().position(|uniform| uniform.name == name) {
            return self.owners[index];
        }

        let laid = self.layouts.of(ty, Packing::Scalar);
        reflection.uniforms.push(reflect::uniform(
            &Leaf { name, ty, offset: 0, laid: Some(laid), start: 0, path: 0, outer_arrays: &[] },
            None,
        ));
        let object = self.add_object(laid.size, false);
        *self.owners.push_mut(object)
    }

    pub(super) fn assign(
        context: &mut Context<'a>,
        stages: &[Unit<'a>],
        api: TargetEnv,
        reflection: &mut Reflection,
    ) -> Self {
        let mut this = Self {
            layouts: Layouts::new(context.arena),
            objects: Vec::new(),
            owners: Vec::new(),
            groups: Vec::new(),
            homes: vec![None; context.variable_count()],
            room: limits::REFLECTED_NAMES,
        };
        let all = || {
            stages
                .iter()
                .flat_map(|unit| unit.globals.iter().map(move |&global| (unit, global)))
                .filter(|it| is_resource(it.1))
        };
        let mut distinct = FxHashMap::<_, &Variable<'a>>::default();
        let mut firsts = Vec::new();
        for (unit, variable) in all() {
            // Each stage has its own subroutines.
            let stage = variable.ty.contains(Contents::SUBROUTINE).then_some(unit.stage);
            let binding =
                (api == TargetEnv::Vulkan).then(|| [Key::Set, Key::Binding].map(|key| variable.layout().get(key)));
            let first = *distinct.entry((link_key(variable), stage, binding)).or_insert(variable);
            let is_same = api == TargetEnv::OpenGl || is_same_descriptor(first, variable);
            firsts.push(if is_same { first } else { variable });
        }
        let originals = all()
            .zip(&firsts)
            .filter(|((_, variable), first)| variable.id == first.id)
            .map(|((_, variable), _)| variable);
        let mut numbering = Numbering::new(context, originals, api);
        if let Some(uniform) = numbering.clash {
            context
                .diagnostics
                .error(uniform.span, format!("`{}` shares a location with another uniform", uniform.name));
        }
        for unit in stages {
            let subroutine = |(index, it): (u32, &Signature<'_>)| Subroutine {
                stage: unit.stage,
                name: it.function.name.into(),
                index,
            };
            reflection.subroutines.extend(unit.subroutines().map(subroutine));
        }
        for ((unit, variable), first) in all().zip(&firsts) {
            let home = this.homes[first.id.index()].unwrap_or_else(|| match variable.ty.block() {
                Some(_) if variable.layout().has(Key::PushConstant) => this.add_push_constants(variable, reflection),
                Some(_) => this.add_block(context, variable, &mut numbering, reflection),
                None => this.add_uniform(context, unit.stage, variable, &mut numbering, reflection),
            });
            this.homes[variable.id.index()] = Some(home);
            let (Home::Default { laid, .. } | Home::Block { laid, .. }) = home;
            if laid.size > limits::BLOCK_BYTES {
                let message =
                    format!("`{}` is larger than the limit of {} bytes", variable.link_name(), limits::BLOCK_BYTES);
                context.diagnostics.error(variable.span, message);
            } else if this.room == 0 {
                let message =
                    format!("the uniforms and buffers have more than {} names in all", limits::REFLECTED_NAMES - 1);
                context.diagnostics.error(variable.span, message);
                break;
            }
        }
        this
    }

    fn add_object(&mut self, size: u32, is_push_constants: bool) -> UniformId {
        self.objects.push(UniformObject { size: size.saturating_add(3) & !3, is_push_constants });
        UniformId(self.objects.len() as u32 - 1)
    }

    /// The layout of one instance of a block, and its leaves.
    fn members(&mut self, variable: &Variable<'a>, api: TargetEnv) -> (Laid<'a>, Vec<artifact::Uniform>) {
        let block = variable.ty.block().expect("only blocks have members");
        let laid = self.layouts.of_block(block, variable.qualifiers.get(), api);
        let mut members = Vec::with_capacity(block.fields.len());
        let visit = &mut |leaf: Leaf<'_, '_>| members.push(reflect::uniform(&leaf, None));
        // OpenGL's applications ask for each member of a uniform block by name.
        let longest_spelled = match (variable.storage(), api) {
            (Storage::Buffer, _) => 0,
            (_, TargetEnv::Vulkan) => 16,
            (_, TargetEnv::OpenGl) => u32::MAX,
        };
        let name = reflect::prefix(variable).into();
        Leaves { name, room: &mut self.room, longest_spelled, visit }.walk(Type::Struct(block), Some(laid));
        (laid, members)
    }

    /// Each stage may declare its own part of the one range.
    fn add_push_constants(&mut self, variable: &Variable<'a>, reflection: &mut Reflection) -> Home<'a> {
        let (laid, mut members) = self.members(variable, TargetEnv::Vulkan);
        let known = self.objects.iter().position(|object| object.is_push_constants);
        let object = known.map_or_else(|| self.add_object(0, true), |index| UniformId(index as u32));
        let size = &mut self.objects[object.0 as usize].size;
        *size = (laid.size.saturating_add(3) & !3).max(*size);
        members.retain(|member| known.is_none() || !reflection.uniforms.contains(member));
        reflection.uniforms.extend(members);
        self.owners.resize(reflection.uniforms.len(), object);
        Home::Default { object, laid, first_group: 0 }
    }

    fn add_block(
        &mut self,
        context: &mut Context<'a>,
        variable: &Variable<'a>,
        numbering: &mut Numbering<'a>,
        reflection: &mut Reflection,
    ) -> Home<'a> {
        let (laid, members) = self.members(variable, numbering.api);
        let array_length = descriptor_count(context, variable, variable.ty);
        let resource = resource(context, variable, reflection.blocks.len(), array_length.unwrap_or(1));
        reflection.blocks.push(Block {
            name: variable.link_name().into(),
            kind: if variable.storage() == Storage::Uniform { BlockKind::Uniform } else { BlockKind::Storage },
            set: variable.layout().get(Key::Set).unwrap_or(0),
            binding: numbering.binding(variable),
            array_length,
            size: laid.size,
            members,
        });
        Home::Block { resource, laid }
    }

    fn add_uniform(
        &mut self,
        context: &mut Context<'a>,
        stage: Stage,
        variable: &Variable<'a>,
        numbering: &mut Numbering<'a>,
        reflection: &mut Reflection,
    ) -> Home<'a> {
        let laid = self.layouts.of(variable.ty, Packing::Scalar);
        let (object, first_group) = (self.add_object(laid.size, false), self.groups.len() as u32);
        let (initial, layout) = (variable.value.get().and_then(|value| value.constant()), variable.layout());
        let mut location = numbering.location(variable);
        let mut opaque = smallvec::SmallVec::<_, 1>::new();
        let visit = &mut |leaf: Leaf<'a, '_>| {
            match leaf.ty.innermost() {
                Type::Opaque(ty) => {
                    opaque.push((leaf.path, ty, String::from(leaf.name), descriptor_count(context, variable, leaf.ty)))
                }
                _ => reflection.uniforms.push(artifact::Uniform { location, ..reflect::uniform(&leaf, initial) }),
            }
            location = location.map(|location| location.saturating_add(leaf.ty.flat_length().unwrap_or(1)));
        };
        // The draw parameters have two spellings.
        let name = variable.name.strip_suffix("ARB").filter(|_| variable.role.is_some()).unwrap_or(variable.name);
        let name = if variable.ty.contains(Contents::SUBROUTINE) { format!("{stage}:{name}") } else { name.into() };
        Leaves { name, room: &mut self.room, longest_spelled: u32::MAX, visit }.walk(variable.ty, Some(laid));
        self.owners.resize(reflection.uniforms.len(), object);

        let is_vulkan = numbering.api == TargetEnv::Vulkan && !opaque.is_empty();
        let (binding, offset) = (
            if is_vulkan { Some(numbering.binding(variable)) } else { layout.get(Key::Binding) },
            layout.get(Key::Offset).unwrap_or(0),
        );
        let mut before = 0_u32;
        opaque.sort_by_key(|leaf| leaf.0);
        for (path, ty, name, array_length) in opaque {
            let (index, count) = (first_group as usize + path as usize, array_length.unwrap_or(1));
            if self.groups.len() <= index {
                let resource = resource(context, variable, reflection.opaque_uniforms.len(), 0);
                self.groups.resize(
                    index + 1,
                    OpaqueGroup { resource, format: layout.format(), binding: binding.unwrap_or(0), offset },
                );
            }
            let group = &mut self.groups[index].resource;
            *group = resource(context, variable, group.index.into(), u32::from(group.elements).saturating_add(count));
            let kind = match ty.kind {
                OpaqueKind::Combined => artifact::OpaqueKind::CombinedSampler,
                OpaqueKind::Texture => artifact::OpaqueKind::Texture,
                OpaqueKind::Sampler => artifact::OpaqueKind::Sampler,
                OpaqueKind::Image => artifact::OpaqueKind::Image,
                OpaqueKind::SubpassInput => {
                    artifact::OpaqueKind::SubpassInput { index: layout.get(Key::InputAttachmentIndex).unwrap_or(0) }
                }
                OpaqueKind::AtomicCounter => {
                    artifact::OpaqueKind::AtomicCounter { offset: offset.saturating_add(before.saturating_mul(4)) }
                }
            };
            let counts_on = !is_vulkan && ty.kind != OpaqueKind::AtomicCounter;
            let binding = binding.map(|first| if counts_on { first.saturating_add(before) } else { first });
            let set = layout.get(Key::Set).unwrap_or(0);
            reflection.opaque_uniforms.push(OpaqueUniform {
                name,
                type_name: ty.to_string(),
                kind,
                array_length,
                set,
                binding,
            });
            before = before.saturating_add(count);
        }
        Home::Default { object, laid, first_group }
    }
}

fn is_same_descriptor<'a>(a: &Variable<'a>, b: &Variable<'a>) -> bool {
    let layouts = |variable: &Variable<'a>| {
        let fields = variable.ty.block().into_iter().flat_map(|block| block.fields);
        fields.map(|field| field.qualifiers.layout.0).chain([variable.layout().0])
    };
    a.ty.matches(b.ty) && layouts(a).eq(layouts(b))
}

/// The length of an array of blocks or of opaque objects.
fn descriptor_count(context: &mut Context<'_>, variable: &Variable<'_>, ty: Type<'_>) -> Option<u32> {
    if ty.length() != Some(Length::Runtime) {
        return ty.flat_length();
    }
    let count = limits::UNSIZED_DESCRIPTORS;
    let warning = context
        .diagnostics
        .warning(variable.span, format!("only the first {count} elements of `{}` are bound", variable.name));
    warning.help("give the array a length to choose how many");
    Some(count)
}

fn resource(context: &mut Context<'_>, variable: &Variable<'_>, index: usize, elements: u32) -> Resource {
    let resource = u16::try_from(index).ok().zip(u16::try_from(elements).ok());
    let (index, elements) = resource.unwrap_or_else(|| {
        context
            .diagnostics
            .error(variable.span, format!("`{}` is past the limit of {} descriptors", variable.link_name(), u16::MAX));
        (0, 1)
    });
    Resource { index, elements }
}

/// The uniform locations and the bindings that are still free.
struct Numbering<'a> {
    api: TargetEnv,
    /// A uniform whose location is taken, which only linking reports.
    clash: Option<&'a Variable<'a>>,
    locations: Numbers,
    /// By descriptor set in Vulkan, and by kind of block in OpenGL.
    bindings: FxHashMap<u32, Numbers>,
}

impl<'a> Numbering<'a> {
    fn new(context: &mut Context<'a>, variables: impl Iterator<Item = &'a Variable<'a>>, api: TargetEnv) -> Self {
        let mut this = Self { api, clash: None, locations: Numbers::default(), bindings: FxHashMap::default() };
        let mut counters = FxHashMap::<_, Numbers>::default();
        for variable in variables.filter(|variable| !variable.layout().0.is_empty()) {
            let (layout, name) = (variable.layout(), variable.link_name());
            let mut fault = |message: String| _ = context.diagnostics.error(variable.span, message);
            if let Some(first) = layout.get(Key::Location).filter(|_| !variable.ty.contains(Contents::SUBROUTINE)) {
                let count = uniform_locations(variable.ty);
                if first.saturating_add(count) > MAX_UNIFORM_LOCATIONS {
                    fault(format!("`{name}` needs locations past the last, which is {}", MAX_UNIFORM_LOCATIONS - 1));
                } else if !this.locations.claim(first, count) {
                    this.clash.get_or_insert(variable);
                }
            }
            let Some(binding) = layout.get(Key::Binding) else { continue };
            if variable.ty.contains(Contents::COUNTER) {
                let (offset, size) =
                    (layout.get(Key::Offset).unwrap_or(0), variable.ty.flat_length().unwrap_or(1).saturating_mul(4));
                if offset.saturating_add(size) > MAX_COUNTER_BUFFER_SIZE {
                    fault(format!("`{name}` ends past the {MAX_COUNTER_BUFFER_SIZE} bytes of its buffer"));
                } else if !counters.entry(binding).or_default().claim(offset, size) {
                    fault(format!("`{name}` overlaps another atomic counter"));
                }
            } else if api == TargetEnv::Vulkan || variable.ty.block().is_some() {
                let (bindings, count) = this.bindings_for(variable);
                bindings.claim(binding, count);
            }
        }
        this
    }

    /// The bindings that a variable draws on, and how many it takes.
    fn bindings_for(&mut self, variable: &Variable<'_>) -> (&mut Numbers, u32) {
        let (space, count) = match self.api {
            TargetEnv::Vulkan => (variable.layout().get(Key::Set).unwrap_or(0), 1),
            TargetEnv::OpenGl => (variable.storage() as u32, variable.ty.flat_length().unwrap_or(1)),
        };
        (self.bindings.entry(space).or_default(), count)
    }

    fn binding(&mut self, variable: &Variable<'_>) -> u32 {
        let (bindings, count) = self.bindings_for(variable);
        variable.layout().get(Key::Binding).unwrap_or_else(|| bindings.take(count))
    }

    fn location(&mut self, variable: &Variable<'_>) -> Option<u32> {
        let has_one = self.api == TargetEnv::OpenGl
            && variable.role.is_none()
            && !variable.ty.contains(Contents::SUBROUTINE | Contents::COUNTER);
        has_one.then(|| {
            variable.layout().get(Key::Location).unwrap_or_else(|| self.locations.take(uniform_locations(variable.ty)))
        })
    }
}

/// Each scalar, vector, matrix and opaque object takes one.
fn uniform_locations(ty: Type<'_>) -> u32 {
    let each = match ty.innermost() {
        Type::Struct(_) if ty.scalar_count() > u64::from(MAX_UNIFORM_LOCATIONS) * 16 => u32::MAX,
        Type::Struct(structure) => {
            structure.fields.iter().map(|field| uniform_locations(field.ty)).fold(0, u32::saturating_add)
        }
        _ => 1,
    };
    each.saturating_mul(ty.flat_length().unwrap_or(1))
}

/// Checks what a unit declares about the places of its resources.
pub(super) fn check<'a>(context: &mut Context<'a>, unit: &Unit<'a>, api: TargetEnv) {
    let resources = || unit.globals.iter().copied().filter(|global| is_resource(global));
    Numbering::new(context, resources(), api);
    let mut layouts = Layouts::new(context.arena);
    for (variable, block) in resources().filter_map(|variable| Some((variable, variable.ty.block()?))) {
        if block.fields.iter().any(|field| field.qualifiers.layout.has(Key::Offset)) {
            layout::check_offsets(
                &mut context.diagnostics,
                block,
                layouts.of_block(block, variable.qualifiers.get(), api),
                api,
            );
        }
    }
}
