//! What a stage must and must not have, once all its units are together.

use super::calls;
use crate::builtin::Intrinsic;
use crate::builtin::variable::{MAX_CLIP_DISTANCES, MAX_STREAMS, Special};
use crate::tree::{Context, Expr, ExprKind, Key, Node, Primitive, Storage, Type, Unit, Usage};
use crate::{Stage, TargetEnv};

/// Checks that units, in pipeline order, may be in one program at all.
pub(super) fn check_mix(context: &mut Context<'_>, units: &[Unit<'_>], api: TargetEnv) {
    if let [first, .., last] = units
        && first.stage != last.stage
        && first.stage != Stage::Vertex
        && last.stage != Stage::Compute
        && api == TargetEnv::OpenGl
        && !context.options.separable
    {
        let error = context
            .diagnostics
            .error(first.span, format!("a program with a {} shader needs a vertex shader", first.stage));
        error.help("or it must be linked with `--separable`");
    }
    for [first, second] in units.array_windows() {
        let (a, b) = (first.version, second.version);
        let fault = if second.stage == Stage::Compute && first.stage != Stage::Compute {
            "a compute shader cannot be linked with other stages".into()
        } else if api == TargetEnv::OpenGl
            && (a.is_es() != b.is_es() || (a.is_es() && (a.number == 100) != (b.number == 100)))
        {
            format!("{b} cannot be linked with {a}")
        } else {
            continue;
        };
        context.diagnostics.error(second.span, fault).note(first.span, "the other shader is here");
    }
}

/// Checks the outputs that exclude each other.
pub(super) fn check_outputs(context: &mut Context<'_>, unit: &Unit<'_>) {
    let written = unit.globals_in(Storage::Out).filter(|output| output.is(Usage::WRITTEN));
    let named = |name| written.clone().find(|output| output.name == name);
    let declared = written.clone().find(|output| output.role.is_none());
    let pairs = match unit.stage {
        Stage::Fragment => {
            let (colour, data) = (named("gl_FragColor"), named("gl_FragData"));
            [(colour, data), (colour.or(data), declared)]
        }
        _ => ["gl_ClipDistance", "gl_CullDistance"].map(|distance| (named("gl_ClipVertex"), named(distance))),
    };
    for (a, b) in pairs.into_iter().filter_map(|(a, b)| a.zip(b)) {
        context.diagnostics.error(b.span, format!("a shader cannot write both `{}` and `{}`", a.name, b.name));
    }
    for storage in [Storage::In, Storage::Out] {
        let is_distance = |special| matches!(special, Special::ClipDistance | Special::CullDistance);
        let distances = unit.globals_in(storage).filter(|global| global.special().is_some_and(is_distance));
        if distances.map(|distance| distance.ty.components()).sum::<usize>() > MAX_CLIP_DISTANCES as usize {
            let message = format!("there can be at most {MAX_CLIP_DISTANCES} clip and cull distances in all");
            context.diagnostics.error(unit.span, message);
        }
    }
}

/// Checks that nothing is missing from a whole stage.
pub(super) fn check_complete<'a>(context: &mut Context<'a>, unit: &Unit<'a>) {
    if unit.stage == Stage::Geometry {
        check_streams(context, unit);
    }
    let mut missing =
        |what: &str| _ = context.diagnostics.error(unit.span, format!("the {} shader has no {what}", unit.stage));
    let needed: &[_] = match unit.stage {
        // Vulkan's work groups have one invocation unless they say otherwise.
        Stage::Compute if unit.env == TargetEnv::Vulkan => &[],
        Stage::Compute => &[(Key::LocalSizeX, "`local_size_x`, `local_size_y` or `local_size_z`")],
        Stage::TessControl => &[(Key::Vertices, "`layout(vertices = N) out`")],
        Stage::TessEval => &[(Key::Primitive, "primitive, such as `layout(triangles) in`")],
        Stage::Geometry => &[
            (Key::Primitive, "input primitive, such as `layout(triangles) in`"),
            (Key::OutputPrimitive, "output primitive, such as `layout(triangle_strip) out`"),
            (Key::MaxVertices, "`layout(max_vertices = N) out`"),
        ],
        Stage::Vertex | Stage::Fragment => &[],
    };
    needed.iter().filter(|(key, _)| unit.setting(*key).is_none()).for_each(|(_, what)| missing(what));
    for uniform in unit.globals_in(Storage::Uniform) {
        if let Type::Subroutine(ty) = uniform.ty.innermost()
            && !unit.subroutines().any(|(_, function)| function.subroutine_types.contains(ty))
        {
            missing(&format!("function of the subroutine type `{ty}`"));
        }
    }
    let needs_position = unit.stage == Stage::Vertex && !unit.version.is_es() && unit.version.number < 140;
    if needs_position && unit.main().is_some() && !unit.global("gl_Position").is_some_and(|it| it.is(Usage::WRITTEN)) {
        missing(&format!("assignment to `gl_Position`, which {} requires", unit.version));
    }

    match unit.main() {
        Some(main) => calls::check_definitions(context, unit, main),
        None => missing("`main`"),
    }
}

fn check_streams<'a>(context: &mut Context<'a>, unit: &Unit<'a>) {
    let emits_points =
        unit.setting(Key::OutputPrimitive).is_none_or(|it| Primitive::from_value(it) == Primitive::Points);
    let mut visit = |node: Node<'a>| {
        let Node::Expr(&Expr { kind: ExprKind::Call(signature, &[stream]), .. }) = node else { return };
        let fault = match stream.integer() {
            _ if !matches!(signature.intrinsic, Some(Intrinsic::EmitVertex | Intrinsic::EndPrimitive)) => return,
            Some(number) if !(0..MAX_STREAMS.into()).contains(&number) => {
                format!("a stream must be from 0 to {}", MAX_STREAMS - 1)
            }
            Some(1..) if !emits_points => "only `points` can be emitted to a stream other than 0".into(),
            _ => return,
        };
        context.diagnostics.error(stream.span, fault);
    };
    let bodies = unit.signatures().filter_map(|signature| signature.body.get());
    bodies.flat_map(|body| body.statements).for_each(|statement| statement.walk(&mut visit));
}
