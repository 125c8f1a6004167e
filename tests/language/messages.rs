//! Messages in full, as a user reads them.

use glisa::{Options, Stage, TargetEnv, Unit, Warnings};
use insta::assert_snapshot;

use crate::{check, with_headers};

fn shown_with(text: &str, options: &Options) -> String {
    glisa::Errors(check(Stage::Fragment, text, options).diagnostics).to_string()
}

fn shown(text: &str) -> String {
    shown_with(text, &Options::default())
}

#[test]
fn chain_of_macros_and_includes() {
    let header = "#define INNER(v) v.q\n#define OUTER(v) INNER(v)\nfloat f(vec2 v) { return OUTER(v); }\n";
    assert_snapshot!(shown_with("#include \"util.glsl\"\n", &with_headers([("util.glsl", header)])));
}

#[test]
fn candidates() {
    assert_snapshot!(shown(
        "#version 330\nfloat f(vec2 v) { return v.x; }\nfloat f(int a, int b) { return 0.0; }\n\
         void main() {\n    f(vec3(1));\n    mix(vec2(0), vec3(0), 0.5);\n}\n"
    ));
}

#[test]
fn suggestions() {
    assert_snapshot!(shown(
        "struct Light { vec3 position; };\nuniform Light light;\nvoid main() {\n    gl_FragColour = vec4(0);\n    \
         normalise(light.position);\n    light.postion;\n    Ligth other;\n}\n"
    ));
}

#[test]
fn what_a_feature_needs() {
    assert_snapshot!(shown(
        "#version 330\nuniform sampler2D s;\nvoid main() {\n    textureGather(s, vec2(0));\n    subgroupAdd(1);\n    \
         gl_SampleID;\n    uint u = 1;\n}\n"
    ));
}

#[test]
fn syntax_errors_in_turn() {
    assert_snapshot!(shown(
        "struct S { float a float b; };\nvoid f() {\n    float x = 1.0\n    x = 2.0;\n    if (x > ) x = 1.0; else x = 2.0;\n    \
         for (int i = ; i < 2; i++) { x++; }\n}\nvoid g() { return (1; }\n"
    ));
}

#[test]
fn a_missing_brace_is_one_error() {
    assert_snapshot!(shown("void f() {\n    if (true) {\n}\nvoid g() { f(); }\nvoid main() { g(); }\n"));
}

#[test]
fn characters_from_a_word_processor() {
    assert_snapshot!(shown("float\u{a0}a = \u{2212}1.0;\nfloat b = \u{201c};\n"));
}

#[test]
fn what_is_not_supported() {
    let required = ["GL_EXT_ray_query", "GL_EXT_mesh_shader", "GL_KHR_cooperative_matrix", "GL_NV_viewport_array2"];
    let mut all = required.map(|name| shown(&format!("#version 460\n#extension {name} : require\n"))).to_vec();
    all.push(shown("#version 460\n#extension GL_ARB_sparse_texture2 : enable\nbool b = sparseTexelsResidentARB(0);\n"));
    assert_snapshot!(all.join("\n"));
}

#[test]
fn stages_that_are_not_supported_are_named() {
    let message = |name| {
        let unit = Unit { stage: None, source: glisa::Source::new(name, "void main() {}") };
        glisa::compile(&[unit], &Options::default()).diagnostics.remove(0).message
    };
    assert_eq!(message("primary.rgen"), "ray tracing is not supported");
    assert_eq!(message("cull.TASK.glsl"), "mesh and task shaders are not supported");
    assert_eq!(message("mesh.glsl"), "the stage of this shader is not known");
}

#[test]
fn options_decide_what_a_warning_is() {
    let severities = |warnings| {
        let mut options = Options::default();
        options.front.warnings = warnings;
        let messages = check(Stage::Fragment, "void main() { float unused; }", &options).diagnostics;
        messages.iter().map(|message| message.severity.to_string()).collect::<String>()
    };
    assert_eq!([Warnings::Ignore, Warnings::Report, Warnings::Deny].map(severities), ["", "warning", "error"]);
}

#[test]
fn glsl_140_has_the_fixed_function_built_ins_unless_pedantic() {
    let (text, mut options) = ("#version 140\nvec4 f() { return gl_Color; }", Options::default());
    assert_eq!(shown_with(text, &options), "");
    options.front.pedantic = true;
    assert!(shown_with(text, &options).contains("`gl_Color` needs the compatibility profile"));
}

#[test]
fn what_only_vulkan_has_chooses_vulkan() {
    let api = |declaration: &str| {
        let text = format!("#version 450\n{declaration}\nvoid main() {{}}");
        glisa::compile(&[Unit::new(Stage::Fragment, "shader", text)], &Options::default()).into_program().unwrap().api
    };
    assert_eq!(api("layout(binding = 1) uniform sampler2D sampler; const int set = 0;"), TargetEnv::OpenGl);
    assert_eq!(api("layout(binding = 1, set = 0) uniform sampler2D s;"), TargetEnv::Vulkan);
    assert_eq!(api("layout(binding = 1) uniform texture2D t;"), TargetEnv::Vulkan);
    assert_eq!(api("#extension GL_EXT_scalar_block_layout : enable"), TargetEnv::Vulkan);
}
