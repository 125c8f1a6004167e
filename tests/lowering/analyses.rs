//! Each use of the tree's analyses, and a near miss that it leaves alone.

use std::fmt::Write;

use glisa::{Options, Stage};

const PRELUDE: &str = "#version 450
#extension GL_EXT_control_flow_attributes : require
in vec2 uv; flat in int kind; out vec4 colour; uniform sampler2D map; uniform int count; uniform float weights[40];
#line 1
";

/// The messages, the analyses' remarks in the tree, and the skeleton of the SSA, for a fragment shader's functions.
fn report_with(functions: &str, options: Options) -> String {
    let options = Options { print_tree: true, print_ssa: true, ..options };
    let compilation = super::compile(Stage::Fragment, &format!("{PRELUDE}{functions}"), &options);
    assert!(compilation.program.is_some(), "{:?}", compilation.diagnostics);
    let mut text = format!("{functions}\n---\n");
    compilation.diagnostics.iter().for_each(|diagnostic| _ = writeln!(text, "{diagnostic}"));
    let remarks =
        compilation.tree.lines().map(str::trim).filter(|line| line.starts_with("//") || line.contains("[exact]"));
    remarks.for_each(|remark| _ = writeln!(text, "{remark}"));
    let is_structure =
        |word: &&str| ["if", "else", "loop", "break", "discard"].contains(word) || word.starts_with("texture");
    let words = compilation.ssa.lines().filter_map(|line| line.split([' ', '.', '(']).find(is_structure));
    text + "--- " + &words.collect::<Vec<_>>().join(" ")
}

fn report(body: &str) -> String {
    report_with(&format!("void main() {{\ncolour = vec4(0);\n{body}\n}}"), Options::default())
}

macro_rules! snapshots {
    ($($name:ident: $body:literal;)*) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(report($body));
        }
    )*};
}

snapshots! {
    a_counted_loop_unrolls: "for (int i = 8; i > 0; i >>= 1) colour += texture(map, uv * i);";
    a_uniform_bound_stays_a_loop: "for (int i = count; i > 0; i >>= 1) colour += texture(map, uv * i);";
    a_counter_that_the_body_may_change_stays_a_loop: "for (int i = 0; i < 4; i++) { if (count > i) i++; colour += i; }";
    extra_exits_and_continue_unroll:
        "for (int i = 0; i < 3; i++) {\nif (i == count) break;\nif (kind > i) continue;\ncolour += textureLod(map, uv, i);\n}";
    a_nest_unrolls: "for (int y = 0; y < 2; y++) for (int x = 0; x <= y; x++) colour += texture(map, uv + vec2(x, y));";
    a_large_nest_unrolls_only_inside: "for (int y = 0; y < 30; y++) for (int x = 0; x < 4; x++) colour += texture(map, uv + vec2(x, y));";
    indexing_earns_more_trips: "for (int i = 0; i < 40; i++) colour.x = colour.x * uv.x + weights[i];";
    without_indexing_as_many_trips_stay_a_loop: "for (int i = 0; i < 40; i++) colour.x = colour.x * uv.x + weights[0];";
    the_unroll_attribute_is_honoured: "[[unroll]] for (int i = 0; i < 40; i++) colour.x = colour.x * uv.x + weights[0];";
    the_dont_unroll_attribute_is_honoured: "[[dont_unroll]] for (int i = 0; i < 2; i++) colour += texture(map, uv * i);";
    a_long_loop_of_messages_unrolls_partly: "for (int i = 0; i < 100; i++) colour += texture(map, uv * i);";
    a_prime_number_of_trips_does_not: "for (int i = 0; i < 101; i++) colour += texture(map, uv * i);";

    a_gradient_under_a_varying_branch_is_flattened: "if (uv.x > 0.5)\ncolour = texture(map, uv * 2);";
    a_gradient_under_a_flat_branch_is_left_alone: "if (kind > 0)\ncolour = texture(map, uv * 2);";
    an_explicit_level_under_a_varying_branch_is_left_alone: "if (uv.x > 0.5)\ncolour = textureLod(map, uv * 2, 1);";
    a_costly_arm_only_gets_the_warning: "if (uv.x > 0.5)\ncolour = texture(map, texture(map, textureLod(map, uv, 0).xy).xy);";
    a_short_discontinuous_loop_is_flattened: "for (int i = 0; i < 3; i++) {\ncolour += texture(map, uv * i);\nif (colour.a > 1) break;\n}";
    an_uncounted_discontinuous_loop_only_gets_the_warning:
        "for (int i = 0; i < count; i++) {\ncolour += texture(map, uv * i);\nif (colour.a > 1) break;\n}";
    a_gradient_after_a_discontinuous_loop_is_sound: "while (colour.x < uv.x) colour.x += 0.125;\ncolour += texture(map, uv);";
    discard_spoils_no_gradient: "if (uv.x > 0.5) discard;\ncolour = texture(map, uv);";
}

#[test]
fn a_bound_that_inlining_makes_constant_unrolls() {
    let functions = "vec4 blur(int taps) { vec4 sum = vec4(0); for (int i = 0; i < taps; i++) sum += texture(map, uv * i); return sum; }
void main() { colour = blur(2) + blur(count); }";
    insta::assert_snapshot!(report_with(functions, Options::default()));
}

#[test]
fn a_varying_return_spoils_a_gradient_in_a_callee() {
    let functions = "float edge(float x) { return fwidth(x); }\nvoid main() {\nif (uv.x > 0.5) return;\ncolour = vec4(edge(uv.y));\n}";
    insta::assert_snapshot!(report_with(functions, Options::default()));
}

#[test]
fn helpers_outlive_discard_only_for_a_gradient() {
    let halts = ["texture(map, uv)", "textureLod(map, uv, 0)"].map(|sample| {
        let text =
            format!("{PRELUDE}void main() {{ if (uv.x > 0.5) discard; colour = textureLod(map, {sample}.xy, 0); }}");
        let program = super::compile(Stage::Fragment, &text, &Options { simd: Some(16), ..Options::default() })
            .into_program()
            .unwrap();
        let halt = program.to_string().lines().find_map(|line| Some(line.split_once("halt")?.0.trim().to_owned()));
        format!("{sample}: {} halt", halt.unwrap())
    });
    insta::assert_snapshot!(halts.join("\n"));
}

#[test]
fn matrices_multiply_from_the_vector_unless_exact_or_shared() {
    let products = |body: &str| {
        let text = format!("{PRELUDE}uniform mat4 a, b; void main() {{ {body} }}");
        let compilation = super::compile(Stage::Fragment, &text, &Options { print_ssa: true, ..Options::default() });
        compilation.ssa.matches("fmul").count()
    };
    assert!(products("colour = a * b * uv.xyxy;") <= 32);
    assert!(products("mat4 m = a * b; colour = m * uv.xyxy;") <= 32);
    assert_eq!(products("precise vec4 exact = a * b * uv.xyxy; colour = exact;"), 80);
    assert!(products("mat4 m = a * b; colour = m * uv.xyxy + m[0];") > 64);
}

#[test]
fn max_unroll_bounds_unrolling() {
    let mut options = Options::default();
    options.front.max_unroll = Some(2);
    let functions = "void main() {
for (int i = 0; i < 2; i++) colour += texture(map, uv * i);
for (int i = 0; i < 3; i++) colour *= texture(map, uv + i);
}";
    insta::assert_snapshot!(report_with(functions, options));
}

#[test]
fn exactness_reaches_back_through_calls_and_no_further() {
    let functions = "float scaled(float x) { return x * 3 + 1; }
void main() { float fed = uv.x * uv.y + 2, free = uv.y * 5 + 1; precise float sum = scaled(fed); colour = vec4(sum, free, 0, 1); }";
    insta::assert_snapshot!(report_with(functions, Options::default()));
}
