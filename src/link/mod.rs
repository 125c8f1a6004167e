//! Linking: the units of each stage become one, the stages are matched, and all that they declare gets its place.
//!
//! Nothing here looks at what code computes, so every declaration is placed whether or not it turns out to be dead.

mod agreement;
mod calls;
mod feedback;
mod interface;
mod layout;
mod locations;
mod matching;
mod merge;
mod numbers;
mod prototypes;
mod reflect;
mod resources;
mod stage;

use crate::artifact::Reflection;
use crate::tree::{Context, Key, Storage, Unit, Variable};
use crate::{Stage, TargetEnv};
pub use interface::Interface;
pub use layout::{Laid, Parts};
pub use locations::{MAX_LOCATIONS, vertex_type};
pub use resources::{Home, OpaqueGroup, Resources};

/// A linked program.
pub struct Program<'a> {
    pub api: TargetEnv,
    /// One unit for each stage, in pipeline order.
    pub stages: Vec<Unit<'a>>,
    pub interface: Interface<'a>,
    pub resources: Resources<'a>,
    pub reflection: Reflection,
}

/// Makes those checks of one unit that need its calls followed, or its declarations placed.
pub fn check<'a>(context: &mut Context<'a>, unit: &Unit<'a>, api: TargetEnv) {
    calls::check_recursion(context, unit);
    feedback::captures(context, unit);
    resources::check(context, unit, api);
    stage::check_outputs(context, unit);
}

/// Whether units that were taken for OpenGL's place all that they declare themselves, as Vulkan's must.
pub fn could_be_vulkan(units: &[Unit<'_>]) -> bool {
    let is_placed = |global: &Variable<'_>| match global.storage() {
        _ if global.role.is_some() => true,
        Storage::In | Storage::Out => locations::declared_location(global).is_some(),
        Storage::Uniform | Storage::Buffer => global.layout().has(Key::Binding),
        Storage::Local | Storage::Global | Storage::Shared => true,
    };
    let is_recent = |unit: &Unit<'_>| unit.version.number >= if unit.version.is_es() { 310 } else { 140 };
    units.iter().all(|unit| {
        unit.env == TargetEnv::OpenGl && is_recent(unit) && unit.globals.iter().all(|global| is_placed(global))
    })
}

/// Links `units`. `None` means that errors were reported.
pub fn link<'a>(context: &mut Context<'a>, mut units: Vec<Unit<'a>>) -> Option<Program<'a>> {
    if units.is_empty() {
        context.diagnostics.error(crate::source::Span::NONE, "there is no shader to compile");
        return None;
    }
    let api =
        if units.iter().any(|unit| unit.env == TargetEnv::Vulkan) { TargetEnv::Vulkan } else { TargetEnv::OpenGl };
    let is_sound = |context: &Context<'_>| (!context.diagnostics.has_errors()).then_some(());
    units.sort_by_key(|unit| unit.stage);
    stage::check_mix(context, &units, api);
    let stages = merge::stages(context, units, api);
    is_sound(context)?;
    for unit in &stages {
        check(context, unit, api);
        locations::check_range(context, unit, api);
        stage::check_complete(context, unit);
    }
    is_sound(context)?;
    stages.iter().for_each(|unit| locations::check_overlaps(context, unit, api));
    is_sound(context)?;
    let captured = stages.iter().rfind(|unit| unit.stage < Stage::Fragment);
    let feedback = captured.map(|unit| feedback::captures(context, unit)).unwrap_or_default();
    let mut reflection = Reflection { feedback, ..Reflection::default() };
    let interface = Interface::assign(context, &stages, api, &mut reflection);
    let resources = Resources::assign(context, &stages, api, &mut reflection);
    is_sound(context)?;
    debug_assert_eq!(stages.iter().try_for_each(crate::tree::validate), Ok(()));
    Some(Program { api, stages, interface, resources, reflection })
}
