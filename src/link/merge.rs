//! Makes one unit of each stage's units, and gives every array its final length.

use rustc_hash::FxHashMap;

use super::{agreement, prototypes};
use crate::builtin::variable::MAX_PATCH_VERTICES;
use crate::source::Version;
use crate::tree::{Body, Cloner, Context, Expr, ExprKind, Key, Length, Primitive, Signature, Storage, Type, Unit};
use crate::tree::{Variable, VariableId};
use crate::{Stage, TargetEnv};

/// What a global is known by in other units. Blocks have a space of names for each kind of storage.
pub(super) type LinkKey<'a> = (Option<u8>, &'a str);

pub(super) fn link_key<'a>(variable: &Variable<'a>) -> LinkKey<'a> {
    // A built-in may be both an input and an output.
    let space = (variable.ty.block().is_some() || variable.role.is_some()).then_some(variable.storage() as u8);
    (space, variable.link_name())
}

/// One unit for each stage. `units` are in pipeline order.
pub(super) fn stages<'a>(context: &mut Context<'a>, units: Vec<Unit<'a>>, api: TargetEnv) -> Vec<Unit<'a>> {
    let mut stages: Vec<Unit<'a>> = Vec::with_capacity(units.len());
    // Each declaration that stands for an earlier one, with that one.
    let mut repeats = Vec::new();
    let has_merges = units.array_windows().any(|[first, second]| first.stage == second.stage);
    for unit in units {
        match stages.last_mut().filter(|stage| stage.stage == unit.stage) {
            Some(stage) => absorb(context, stage, unit, &mut repeats),
            None => stages.push(unit),
        }
    }
    // Vulkan's stages share what has one binding, whatever each calls it.
    if api == TargetEnv::OpenGl && stages.len() > 1 {
        reconcile_uniforms(context, &stages, &mut repeats);
    }
    for (repeat, first) in repeats.iter().rev() {
        agreement::unify(repeat.ty, first.ty);
    }
    for stage in &stages {
        if has_merges {
            prototypes::forward(context, stage);
        }
        size_per_vertex_arrays(context, stage);
        check_buffer_lengths(context, stage);
        stage.globals.iter().for_each(|global| fix_lengths(global.ty));
        check_member_names(context, stage);
    }
    for (repeat, first) in repeats {
        agreement::unify(repeat.ty, first.ty);
    }
    stages
}

type Repeats<'a> = Vec<(&'a Variable<'a>, &'a Variable<'a>)>;

fn reconcile<'a>(context: &mut Context<'a>, first: &Variable<'a>, repeat: &Variable<'a>, version: Version) {
    if let Err(what) = agreement::reconcile(first, repeat, version, context.arena) {
        let message = format!("the declarations of `{}` differ in {what}", first.link_name());
        context.diagnostics.error(repeat.span, message).note(first.span, "the other declaration is here");
    }
}

fn reconcile_uniforms<'a>(context: &mut Context<'a>, stages: &[Unit<'a>], repeats: &mut Repeats<'a>) {
    let mut known = FxHashMap::default();
    let mut members = FxHashMap::default();
    for stage in stages {
        let is_shared = |global: &&&Variable<'_>| {
            matches!(global.storage(), Storage::Uniform | Storage::Buffer)
                && !matches!(global.ty.innermost(), Type::Subroutine(_))
        };
        for &global in stage.globals.iter().filter(is_shared) {
            let first = *known.entry(link_key(global)).or_insert(global);
            if first.id != global.id {
                reconcile(context, first, global, stage.version);
                repeats.push((global, first));
            } else if global.name.is_empty() {
                note_members(context, global, &mut members);
            }
        }
    }
    for (name, block) in members {
        if let Some(uniform) = known.get(&(None, name)) {
            report_clash(context, name, block, uniform);
        }
    }
}

/// The members of blocks with no instance name are global names themselves.
fn note_members<'a>(
    context: &mut Context<'a>,
    block: &'a Variable<'a>,
    owners: &mut FxHashMap<&'a str, &'a Variable<'a>>,
) {
    for field in block.ty.block().into_iter().flat_map(|block| block.fields) {
        if let Some(other) = owners.insert(field.name, block) {
            report_clash(context, field.name, block, other);
        }
    }
}

fn report_clash(context: &mut Context<'_>, name: &str, block: &Variable<'_>, other: &Variable<'_>) {
    let message = format!("`{name}` is a member of the block `{}`, and is also declared outside it", block.link_name());
    context.diagnostics.error(block.span, message).note(other.span, "the other declaration is here");
}

fn check_member_names<'a>(context: &mut Context<'a>, stage: &Unit<'a>) {
    let mut owners = FxHashMap::default();
    stage
        .globals
        .iter()
        .filter(|global| global.name.is_empty())
        .for_each(|block| note_members(context, block, &mut owners));
    for global in stage.globals.iter().filter(|_| !owners.is_empty()) {
        if let Some(block) = owners.get(global.name) {
            report_clash(context, global.name, block, global);
        }
    }
}

/// Moves all of `unit` into `stage`.
fn absorb<'a>(context: &mut Context<'a>, stage: &mut Unit<'a>, unit: Unit<'a>, repeats: &mut Repeats<'a>) {
    let known: FxHashMap<_, _> = stage.globals.iter().map(|&global| (link_key(global), global)).collect();
    check_constants(context, stage, &unit);
    check_per_vertex(context, stage, &unit);
    let mut renamed = FxHashMap::<VariableId, _>::default();
    for &global in &unit.globals {
        let Some(&first) = known.get(&link_key(global)) else {
            stage.globals.push(global);
            continue;
        };
        reconcile(context, first, global, unit.version);
        first.note(global.usage.get());
        renamed.insert(global.id, first);
        repeats.push((global, first));
    }
    let mut cloner = Cloner::new(context, renamed);
    for signature in unit.signatures() {
        signature.body.set(signature.body.get().map(|body| cloner.body(body)));
    }
    let initializers = cloner.body(unit.initializers);
    stage.initializers = join_initializers(context, stage.initializers, initializers);
    for (ours, theirs) in stage.signatures().flat_map(|ours| unit.signatures().map(move |theirs| (ours, theirs))) {
        if ours.intrinsic.is_none() && theirs.intrinsic.is_none() && ours.matches(theirs) {
            resolve(context, ours, theirs);
        }
    }
    for &(key, value, span) in &unit.settings {
        let may_differ = matches!(key, Key::BlendSupport | Key::XfbBuffer | Key::XfbStride | Key::Stream);
        if let Some(other) = stage.settings.iter().find(|other| other.0 == key && other.1 != value && !may_differ) {
            let message = format!("the units of this stage differ in `{key}`");
            context.diagnostics.error(span, message).note(other.2, "the other declaration is here");
        }
    }
    for (ours, theirs) in stage.feedback_strides.iter_mut().zip(unit.feedback_strides) {
        if let Some(((first, other), (stride, span))) = ours.zip(theirs).filter(|(ours, theirs)| ours.0 != theirs.0) {
            let error =
                context.diagnostics.error(span, format!("`xfb_stride` is {stride} here, but {first} in another unit"));
            error.note(other, "the other declaration is here");
        }
        *ours = ours.or(theirs);
    }
    stage.settings.extend(unit.settings);
    stage.constants.extend(unit.constants);
    stage.per_vertex.extend(unit.per_vertex);
    stage.functions.extend(unit.functions);
    stage.has_exact |= unit.has_exact;
    stage.version.number = stage.version.number.max(unit.version.number);
}

fn check_constants<'a>(context: &mut Context<'a>, stage: &Unit<'a>, unit: &Unit<'a>) {
    let known: FxHashMap<_, _> = stage.constants.iter().map(|&constant| (constant.name, constant)).collect();
    for constant in &unit.constants {
        known.get(constant.name).inspect(|first| reconcile(context, first, constant, unit.version));
    }
}

fn check_per_vertex<'a>(context: &mut Context<'a>, stage: &Unit<'a>, unit: &Unit<'a>) {
    for storage in [Storage::In, Storage::Out] {
        let fault = match (stage.per_vertex_members(storage), unit.per_vertex_members(storage)) {
            (Some(ours), Some(theirs)) => ours != theirs,
            (Some(_), None) => unit.used_per_vertex(storage).is_some(),
            (None, Some(_)) => stage.used_per_vertex(storage).is_some(),
            (None, None) => false,
        };
        if fault {
            context
                .diagnostics
                .error(unit.span, "the units of this stage that use `gl_PerVertex` must all redeclare it alike");
        }
    }
}

/// Gives a prototype the body of its definition.
fn resolve<'a>(context: &mut Context<'a>, a: &Signature<'a>, b: &Signature<'a>) {
    let modes_agree = a.parameters.iter().zip(b.parameters).all(|(a, b)| a.mode == b.mode);
    let fault = match (a.body.get(), b.body.get()) {
        _ if !a.result.matches(b.result) || !modes_agree => "is declared differently in another unit",
        (Some(first), Some(second)) if !std::ptr::eq(first, second) => "is defined in more than one unit",
        (first, second) => return [a, b].iter().for_each(|signature| signature.body.set(first.or(second))),
    };
    context.diagnostics.error(b.span, format!("`{b}` {fault}")).note(a.span, "the other one is here");
}

fn join_initializers<'a>(context: &mut Context<'a>, first: &'a Body<'a>, second: &'a Body<'a>) -> &'a Body<'a> {
    let assignments = |body: &'a Body<'a>| {
        body.statements.iter().filter_map(|statement| match statement.expr()?.kind {
            ExprKind::Assign(None, &Expr { kind: ExprKind::Variable(variable), .. }, value) => Some((variable, value)),
            _ => None,
        })
    };
    let known: FxHashMap<_, _> = assignments(first).map(|(variable, value)| (variable.id, value)).collect();
    for (variable, value) in assignments(second) {
        if let Some(other) = known.get(&variable.id)
            && (value.constant().is_none() || value.constant() != other.constant())
        {
            let message = format!("`{}` has several initializers, which must be one constant", variable.name);
            context.diagnostics.error(value.span, message).note(other.span, "the other one is here");
        }
    }
    let statements = context.arena.alloc_slice_copy(&[first.statements, second.statements].concat());
    let calls = context.arena.alloc_slice_copy(&[first.calls, second.calls].concat());
    context.arena.alloc(Body::new(&[], statements, calls, first.depth.max(second.depth)))
}

/// The layout that sizes them may have come from another unit.
fn size_per_vertex_arrays(context: &mut Context<'_>, stage: &Unit<'_>) {
    for global in stage.globals.iter().filter(|global| global.is_per_vertex(stage.stage)) {
        let vertices = match (stage.stage, global.storage()) {
            (Stage::Geometry, _) => stage.setting(Key::Primitive).and_then(|it| Primitive::from_value(it).vertices()),
            (Stage::TessControl, Storage::Out) => stage.setting(Key::Vertices),
            (Stage::Fragment, _) => Some(3),
            _ => Some(MAX_PATCH_VERTICES),
        };
        let (Type::Array(array), Some(vertices)) = (global.ty, vertices) else { continue };
        match array.length.get() {
            Length::Implicit(needed) if needed <= vertices => array.length.set(Length::Fixed(vertices)),
            Length::Fixed(length) if length == vertices || stage.stage == Stage::Fragment => {}
            _ => {
                let message = format!("`{}` must have one element for each of {vertices} vertices", global.name);
                context.diagnostics.error(global.span, message);
            }
        }
    }
}

/// An array in a storage block sets the offsets of all that follows, so its length cannot be left to chance.
fn check_buffer_lengths(context: &mut Context<'_>, stage: &Unit<'_>) {
    let members =
        stage.globals_in(Storage::Buffer).filter_map(|global| global.ty.block()).flat_map(|block| block.fields);
    for member in members.filter(|member| member.ty.length() == Some(Length::Implicit(0))) {
        context
            .diagnostics
            .error(member.span, format!("`{}` needs a length, since it is not the last member", member.name));
    }
}

fn fix_lengths(ty: Type<'_>) {
    for array in ty.dimensions() {
        if let Length::Implicit(needed) = array.length.get() {
            array.length.set(Length::Fixed(needed.max(1)));
        }
    }
    ty.block().into_iter().flat_map(|block| block.fields).for_each(|field| fix_lengths(field.ty));
}
