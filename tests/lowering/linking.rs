//! What linking refuses, and the places that it gives.

use glisa::Stage::{Fragment, Geometry, Vertex};
use glisa::{Compilation, Options, Stage, TargetEnv, Unit};

fn link(units: &[(Stage, &str)]) -> Compilation {
    link_with(units, &Options::default())
}

fn link_with(units: &[(Stage, &str)], options: &Options) -> Compilation {
    let units: Vec<_> =
        units.iter().map(|&(stage, text)| Unit::new(stage, stage.suffix(), format!("#version 450\n{text}"))).collect();
    glisa::compile(&units, options)
}

#[test]
fn faults_name_their_cause() {
    const EMPTY: &str = "void main() {}";
    let faulty: &[&[(Stage, &str)]] = &[
        &[(Vertex, "void f(); void main() { f(); }")],
        &[(Vertex, "void g(); void f() { g(); } void main() { f(); }"), (Vertex, "void f(); void g() { f(); }")],
        &[(Vertex, "void f() {} void main() { f(); }"), (Vertex, "void f() {}")],
        &[(Vertex, "float scale; void main() {}"), (Vertex, "int scale;")],
        &[(Vertex, "void f() {}")],
        &[(Vertex, EMPTY), (Fragment, "in vec2 uv; out vec2 colour; void main() { colour = uv; }")],
        &[(Vertex, "out vec3 uv; void main() {}"), (Fragment, "in vec2 uv; void main() {}")],
        &[(Vertex, "uniform B { vec4 a; }; void main() {}"), (Fragment, "uniform B { vec3 a; }; void main() {}")],
        &[(
            Fragment,
            "layout(location = 0) out vec3 a; layout(location = 0, component = 2) out vec2 b; void main() {}",
        )],
        &[(Vertex, "layout(location = 3) uniform vec4 a[2]; layout(location = 4) uniform int b; void main() {}")],
        &[(Geometry, "layout(points) in; layout(points, max_vertices = 1) out; void main() {}"), (Fragment, EMPTY)],
        &[(
            Geometry,
            "layout(points) in; layout(line_strip, max_vertices = 1) out; void main() { EmitStreamVertex(1); }",
        )],
    ];
    let mut opengl = Options::default();
    opengl.front.target_env = Some(TargetEnv::OpenGl);
    let messages: Vec<_> = faulty
        .iter()
        .map(|units| link_with(units, &opengl).first_error().expect("it is faulty").message.clone())
        .collect();
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_program_that_links_only_as_vulkans_is_taken_for_that() {
    let block =
        |binding, member| format!("layout(binding = {binding}) uniform Frame {{ {member}; }}; void main() {{}}");
    let compilation = link(&[(Vertex, &block(0, "mat4 view")), (Fragment, &block(1, "vec4 light"))]);
    assert!(compilation.diagnostics[0].message.contains("Vulkan"), "{:?}", compilation.diagnostics);
    assert_eq!(compilation.program.unwrap().reflection.blocks.len(), 2);
}

#[test]
fn members_follow_their_packing() {
    let offsets = |packing: &str| {
        let text = format!(
            "#extension GL_EXT_scalar_block_layout : require
            struct S {{ vec2 v; float f; }};
            layout({packing}, binding = 0) buffer B {{ float a; vec3 b; float c[2]; mat2 d; S e; double last; }};
            void main() {{ a = 1; }}"
        );
        let program = link(&[(Vertex, &text)]).into_program().unwrap();
        program.reflection.blocks[0].members.iter().map(|member| member.offset.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(offsets("std140"), [0, 16, 32, 64, 96, 104, 112]);
    assert_eq!(offsets("std430"), [0, 16, 28, 40, 56, 64, 72]);
    assert_eq!(offsets("scalar"), [0, 4, 16, 24, 40, 48, 56]);
}

#[test]
fn a_long_array_of_structures_is_listed_once_with_its_stride() {
    let text = "struct S { vec3 v; }; struct T { int n; S all[5000]; }; layout(std430) buffer B { T t[]; }; void main() { t[1].n = 1; }";
    let reflection = link(&[(Vertex, text)]).into_program().unwrap().reflection;
    let [_, last] = &reflection.blocks[0].members[..] else { panic!("{reflection:?}") };
    let outer: Vec<_> = last.outer_arrays.iter().map(|array| (array.length, array.stride)).collect();
    assert_eq!((&last.name[..], last.offset, outer), ("t[0].all[0].v", Some(16), vec![(0, 80016), (5000, 16)]));
}

#[test]
fn transform_feedback_reaches_the_reflection() {
    let vertex = "layout(xfb_buffer = 1, xfb_offset = 4) out Block { vec3 a; double b; } block;";
    assert!(
        link(&[(Vertex, &format!("{vertex} void main() {{}}"))]).first_error().is_some(),
        "4 does not align a double"
    );
    let vertex = vertex.replace('4', "8") + "void main() { block.a = vec3(gl_VertexID); block.b = 2; }";
    let reflection = link(&[(Vertex, &vertex), (Fragment, "void main() {}")]).into_program().unwrap().reflection;
    let captures: Vec<_> =
        reflection.feedback.iter().map(|it| (&it.name[..], it.buffer, it.offset, it.size, it.stride)).collect();
    assert_eq!(captures, [("Block.a", 1, 8, 12, 32), ("Block.b", 1, 24, 8, 32)]);
    assert!(reflection.varyings.iter().flat_map(|varying| &varying.vue_dwords).all(Option::is_some));
}
