//! The locations and components that an input or output takes.

use rustc_hash::FxHashMap;

use super::agreement::interpolation;
use crate::builtin::Scalar;
use crate::builtin::variable::{MAX_DRAW_BUFFERS, MAX_VARYING_VECTORS, MAX_VERTEX_ATTRIBUTES};
use crate::tree::{Contents, Context, Flags, Key, Layout, Storage, Type, Unit, Variable};
use crate::{Stage, TargetEnv};

/// The most locations that the inputs or outputs of a stage may be given, before the dead are dropped and the rest
/// are packed.
pub const MAX_LOCATIONS: u32 = 4096;

/// One scalar of an input or output.
#[derive(Clone, Copy, Debug)]
pub struct Wire {
    /// Four times the location, plus the component. A 64-bit scalar takes the next one too.
    pub word: u32,
    pub scalar: Scalar,
    pub flags: Flags,
}

impl Wire {
    pub fn words(self) -> std::ops::Range<u32> {
        self.word..self.word + 1 + u32::from(self.scalar.is_wide())
    }
}

/// Whether a variable is passed by location, not with a meaning of its own.
pub(super) fn is_generic(variable: &Variable<'_>) -> bool {
    variable.special().is_none()
}

/// The type of a variable for one vertex.
pub fn vertex_type<'a>(variable: &Variable<'a>, stage: Stage) -> Type<'a> {
    match variable.ty {
        Type::Array(array) if variable.is_per_vertex(stage) => array.element,
        ty => ty,
    }
}

/// The first location, if the source gives it.
pub(super) fn declared_location(variable: &Variable<'_>) -> Option<u32> {
    let (own, members) =
        (variable.layout().get(Key::Location), variable.ty.block().map_or(&[][..], |block| block.fields));
    let locations = members.iter().map(|member| member.qualifiers.layout.get(Key::Location));
    // A block's own location counts only for the members before the first that has one.
    let first = locations.clone().next().flatten().or(own);
    locations.flatten().chain(first).min()
}

/// How many locations a type takes.
pub(super) fn location_count(ty: Type<'_>) -> u32 {
    match ty {
        Type::Array(array) => location_count(array.element).saturating_mul(array.length.get().known()),
        Type::Struct(_) if ty.scalar_count() > u64::from(MAX_LOCATIONS) * 4 => u32::MAX,
        Type::Struct(structure) => structure.fields.iter().map(|it| location_count(it.ty)).fold(0, u32::saturating_add),
        _ => {
            let shape = ty.leaf_shape();
            u32::from(shape.columns) * if shape.scalar.is_wide() && shape.rows > 2 { 2 } else { 1 }
        }
    }
}

/// Visits the scalars of a variable whose first location is `first`, in order.
pub(super) fn visit_wires(variable: &Variable<'_>, stage: Stage, first: u32, visit: &mut impl FnMut(Wire)) {
    let (ty, qualifiers) = (vertex_type(variable, stage), variable.qualifiers.get());
    let (Some(block), Some(declared)) = (ty.block(), declared_location(variable)) else {
        return visit_type(ty, qualifiers.flags, qualifiers.layout, &mut { first }, visit);
    };
    let mut start = first;
    for _ in 0..ty.flat_length().unwrap_or(1) {
        let own = qualifiers.layout.get(Key::Location).unwrap_or(declared);
        let (mut next, mut end) = (start + own.saturating_sub(declared).min(MAX_LOCATIONS), start);
        for field in block.fields {
            let layout = field.qualifiers.layout;
            next = layout.get(Key::Location).map_or(next, |location| (start + location - declared).min(MAX_LOCATIONS));
            visit_type(field.ty, qualifiers.flags | field.qualifiers.flags, layout, &mut next, visit);
            end = end.max(next);
        }
        start = end;
    }
}

fn visit_type(ty: Type<'_>, flags: Flags, layout: Layout<'_>, next: &mut u32, visit: &mut impl FnMut(Wire)) {
    match ty {
        Type::Array(array) => {
            (0..array.length.get().known()).for_each(|_| visit_type(array.element, flags, layout, next, visit))
        }
        Type::Struct(structure) => {
            for field in structure.fields {
                visit_type(field.ty, flags | field.qualifiers.flags, field.qualifiers.layout, next, visit);
            }
        }
        _ => {
            let (shape, component) = (ty.leaf_shape(), layout.get(Key::Component).unwrap_or(0));
            let width = 1 + u32::from(shape.scalar.is_wide());
            for _ in 0..shape.columns {
                let words = (0..u32::from(shape.rows)).map(|row| *next * 4 + component + row * width);
                words.for_each(|word| visit(Wire { word, scalar: shape.scalar, flags }));
                *next += (u32::from(shape.rows) * width).div_ceil(4);
            }
        }
    }
}

/// How many locations there are for variables that declare one.
pub(super) fn location_limit(stage: Stage, variable: &Variable<'_>, api: TargetEnv) -> u32 {
    match (stage, variable.storage()) {
        (Stage::Vertex, Storage::In) if api == TargetEnv::OpenGl => MAX_VERTEX_ATTRIBUTES,
        (Stage::Fragment, Storage::Out) if variable.layout().get(Key::Index) == Some(1) => 1,
        (Stage::Fragment, Storage::Out) => MAX_DRAW_BUFFERS,
        _ => MAX_VARYING_VECTORS,
    }
}

/// The inputs and outputs that declare a location, each with that.
fn located<'a>(unit: &Unit<'a>) -> impl Iterator<Item = (&'a Variable<'a>, u32)> {
    let passed = unit.globals.iter().filter(|global| matches!(global.storage(), Storage::In | Storage::Out));
    passed.filter_map(|&variable| Some((variable, declared_location(variable)?)))
}

fn is_desktop_attribute(unit: &Unit<'_>, variable: &Variable<'_>, api: TargetEnv) -> bool {
    (unit.stage, variable.storage(), api) == (Stage::Vertex, Storage::In, TargetEnv::OpenGl) && !unit.version.is_es()
}

/// Checks that declared locations are in range.
pub(super) fn check_range<'a>(context: &mut Context<'a>, unit: &Unit<'a>, api: TargetEnv) {
    for (variable, first) in located(unit) {
        let limit = location_limit(unit.stage, variable, api);
        let mut fits = first < limit && location_count(vertex_type(variable, unit.stage)) <= MAX_LOCATIONS;
        // There a `dvec4` takes one location, though its wires span two.
        let is_doubled = is_desktop_attribute(unit, variable, api) && variable.ty.contains(Contents::WIDE);
        if fits {
            visit_wires(variable, unit.stage, first, &mut |wire| {
                fits &= wire.word / 4 < limit << u32::from(is_doubled)
            });
        }
        if !fits {
            let message = format!("`{}` needs locations past the last, which is {}", variable.link_name(), limit - 1);
            context.diagnostics.error(variable.span, message);
        }
    }
}

/// Checks that variables which share a location may do so.
pub(super) fn check_overlaps<'a>(context: &mut Context<'a>, unit: &Unit<'a>, api: TargetEnv) {
    let kind = |wire: Wire| {
        (wire.scalar.is_float(), wire.scalar.bits(), interpolation(wire.flags), wire.flags & Flags::AUXILIARY)
    };
    // For each location: the components that are taken, one scalar there, and its variable.
    let mut taken = FxHashMap::<_, (u32, Wire, &Variable<'_>)>::default();
    for (variable, first) in located(unit) {
        // Desktop OpenGL lets attributes alias, so long as no run of the shader reads both.
        let may_alias = is_desktop_attribute(unit, variable, api);
        let space = (variable.storage() == Storage::In, variable.layout().get(Key::Index).unwrap_or(0));
        let mut fault = None;
        visit_wires(variable, unit.stage, first, &mut |wire| {
            let (location, mask) = (wire.word / 4, wire.words().fold(0, |mask, word| mask | 1 << (word % 4)));
            let (components, other, owner) = taken.entry((space, location)).or_insert((0, wire, variable));
            let why = match *components & mask {
                0 => (kind(wire) != kind(*other) && !may_alias)
                    .then_some("differ in scalar type or interpolation, so they cannot share"),
                _ => (!may_alias).then_some("overlap at"),
            };
            fault = fault.or(why.map(|why| (why, *owner, location)));
            *components |= mask;
        });
        if let Some((why, owner, location)) = fault {
            let message = format!("`{}` and `{}` {why} location {location}", variable.link_name(), owner.link_name());
            context.diagnostics.error(variable.span, message).note(owner.span, "the other one is here");
        }
    }
}
