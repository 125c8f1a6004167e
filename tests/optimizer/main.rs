//! Each use of the analyses on SSA, beside a near miss that it leaves alone.

use glisa::{Optimization, Options, Stage, Unit};

const PRELUDE: &str = "#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 0) in vec4 v; layout(location = 1) flat in ivec4 flats; layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D map;
layout(binding = 1) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 2) readonly buffer Floats { float floats[]; };
layout(binding = 3) uniform Uniforms { vec4 u; };
";

fn compile(units: &[Unit]) -> glisa::Compilation {
    let compilation = glisa::compile(units, &Options { print_ssa: true, simd: Some(16), ..Options::default() });
    assert!(compilation.program.is_some(), "{:?}", compilation.diagnostics);
    compilation
}

fn fragment(body: &str) -> glisa::Compilation {
    let text = format!(
        "{PRELUDE}void main() {{ float x = v.x, y = v.y; int i = floatBitsToInt(v.z), j = floatBitsToInt(v.w);\n{body} }}"
    );
    compile(&[Unit::new(Stage::Fragment, "shader", text)])
}

fn ssa(body: &str) -> String {
    let text = fragment(body).ssa;
    text.lines().filter(|line| !line.contains("barycentric")).collect::<Vec<_>>().join("\n")
}

/// The operations of the machine code, with their operands' types.
fn operations(body: &str) -> String {
    let text = fragment(body).program.unwrap().to_string();
    let lines = text.lines().filter(|line| !line.starts_with("//") && line.contains('|')).map(|line| {
        let words = line.split("//").next().unwrap().split_whitespace();
        let kept = words.filter(|word| !word.starts_with('{') && !word.starts_with("0x0") && !word.starts_with('L'));
        kept.map(|word| word.rfind(':').map_or(word, |colon| &word[colon..])).collect::<Vec<_>>().join(" ")
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The SSA of both stages, and where the varyings lie. Each half of `stages` is declarations, `|`, and a body.
fn linked(stages: &str) -> String {
    let units = stages.split("=>").zip([Stage::Vertex, Stage::Fragment]).map(|(text, stage)| {
        let (declarations, body) = text.split_once('|').unwrap();
        let own = if stage == Stage::Vertex { "in vec4 p;" } else { "out vec4 colour; uniform sampler2D map;" };
        Unit::new(
            stage,
            "shader",
            format!("#version 450\nuniform vec4 u; {own} {declarations}\nvoid main() {{ {body} }}"),
        )
    });
    let compilation = compile(&units.collect::<Vec<_>>());
    let varyings = compilation.program.unwrap().reflection.varyings;
    let places = varyings.iter().map(|varying| format!("{}: {:?}\n", varying.name, varying.vue_dwords));
    places.collect::<String>() + &compilation.ssa
}

macro_rules! pairs {
    ($($name:ident($show:ident): $taken:literal, $missed:literal;)*) => {$(
        #[test]
        fn $name() {
            let [taken, missed] = [$taken, $missed].map(|source| format!("{source}\n\n{}", $show(source)));
            insta::assert_snapshot!(format!("{taken}\n\n==== near miss ====\n{missed}"));
        }
    )*};
}

pairs! {
    classes_drop_abs(ssa): "colour.x = abs(x * x);", "colour.x = abs(x * y);";
    classes_drop_min_and_max(ssa): "colour.x = min(clamp(x, 0, 1), 1.5) + max(clamp(y, 0, 1), -2);", "colour.x = min(clamp(x, 0, 1), 0.5) + max(clamp(y, 0, 1), 0.5);";
    classes_drop_a_clamp(ssa): "colour.x = clamp(clamp(x, 0, 1) * clamp(y, 0, 1), 0, 1);", "colour.x = clamp(clamp(x, 0, 1) + clamp(y, 0, 1), 0, 1);";
    classes_drop_floor(ssa): "colour.x = floor(floor(x) * 3 + float(i));", "colour.x = floor(floor(x) * 3.5 + float(i));";
    classes_decide_a_sign_test(ssa): "colour.x = exp2(x) < 0 ? x : y;", "colour.x = log2(x) < 0 ? x : y;";
    classes_decide_a_comparison(ssa): "colour.x = clamp(x, 0, 1) < 2 ? x : y;", "colour.x = clamp(x, 0, 1) < 1 ? x : y;";
    classes_pass_round_a_loop(ssa):
        "float sum = 0; while (sum < y) sum += x * x; colour.x = abs(sum);",
        "float sum = 0; while (sum < y) sum += x; colour.x = abs(sum);";

    unread_bits_drop_a_mask(ssa): "colour.x = float((i & 0xffff) << 16);", "colour.x = float((i & 0xffff) << 15);";
    a_range_drops_a_mask(ssa): "colour.x = float(uint(i) % 200u & 255u);", "colour.x = float(uint(i) % 300u & 255u);";
    a_range_drops_conversions(ssa): "colour.x = intBitsToFloat(int(float(i >> 8)));", "colour.x = intBitsToFloat(int(float(i >> 4)));";
    a_range_picks_the_short_multiply(operations): "colour.x = intBitsToFloat(i * (j & 1023));", "colour.x = intBitsToFloat(i * (j & 131071));";
    a_range_simplifies_division(ssa): "colour.x = float((i & 1023) / 8);", "colour.x = float(i / 8);";
    a_range_decides_a_comparison(ssa): "colour.x = (i & 7) < 8 ? x : y;", "colour.x = (i & 7) < 7 ? x : y;";
    alignment_widens_loads(ssa):
        "colour.x = float(uint(bytes[4 * i]) + uint(bytes[4 * i + 1]));",
        "colour.x = float(uint(bytes[3 * i]) + uint(bytes[3 * i + 1]));";
    neighbouring_loads_merge(ssa): "colour.x = floats[i] + floats[i + 3];", "colour.x = floats[i] + floats[i + 4];";

    exact_code_is_not_reassociated(ssa): "colour.x = (x + 1) + 2;", "precise float sum = (x + 1) + 2; colour.x = sum;";
    a_clamp_is_a_modifier(operations): "colour.x = clamp(floor(x), 0, 1);", "precise float part = clamp(fract(x), 0, 1); colour.x = part;";
    exact_code_is_not_fused(operations): "colour.x = x * y + u.x;", "precise float sum = x * y + u.x; colour.x = sum;";
    uniform_factors_gather(ssa): "colour.x = u.x * x * u.y;", "colour.x = u.x * x * y;";
    a_shared_factor_goes_first(ssa): "colour.xy = v.xy * 0.5 * v.z;", "colour.xy = v.xy * 0.5 * v.zw;";
    a_dot_product_takes_the_scale(ssa):
        "vec3 n = normalize(v.xyz); colour.xy = vec2(dot(n, u.xyz), dot(n, u.wzy));",
        "vec3 n = normalize(v.xyz); colour = vec4(dot(n, u.xyz), n);";
    a_choice_takes_the_scale(ssa): "colour.xy = v.w > 0 ? v.xy * v.z : v.xy;", "colour = vec4(v.w > 0 ? v.xy * v.z : v.xy, v.xy * v.z);";
    a_step_becomes_a_select_unless_it_would_fuse(ssa): "colour.xy = step(0.5, v.z) * v.xy;", "colour.xy = step(0.5, v.z) * v.xy + u.xy;";
    a_short_branch_is_flattened(ssa): "colour.x = y; if (x > 0) colour.x = y * y;", "colour.x = y; if (x > 0) colour.x = floats[i];";
    helpers_stop_unless_a_gradient_follows(operations):
        "if (x > 0) discard; colour = textureLod(map, v.xy, 0);",
        "if (x > 0) discard; colour = texture(map, v.xy);";

    varyings_of_one_class_share_a_slot(linked):
        "out vec2 a; out float b; | a = p.xy; b = p.z; => in vec2 a; in float b; | colour.xyz = vec3(a, b);",
        "out vec2 a; sample out float b; | a = p.xy; b = p.z; => in vec2 a; sample in float b; | colour.xyz = vec3(a, b);";
    an_unread_output_is_removed(linked):
        "out float a, b; | a = p.x; b = sin(p.y); => in float a, b; | colour.x = a;",
        "out float a, b; | a = p.x; b = sin(p.y); => in float a, b; | colour.x = a * b;";
    constants_and_duplicates_cross_stages(linked):
        "out vec4 a; | a = vec4(p.x, p.x, 0.5, u.x); => in vec4 a; | colour = a;",
        "out float a; flat out float b; | a = b = p.x; => in float a; flat in float b; | colour.xy = vec2(a, b);";
    a_varying_of_uniforms_is_flat(linked):
        "out float a; | a = sin(u.x); => in float a; | colour.x = a;",
        "out float a; | a = sin(p.x); => in float a; | colour.x = a;";
    copies_of_attributes_keep_their_order(linked):
        "out float a, b, c; | a = sin(p.x); b = p.z; c = p.y; => in float a, b, c; | colour.xyz = vec3(a, b, c);",
        "out float a, b, c; | a = sin(p.x); b = -p.z; c = -p.y; => in float a, b, c; | colour.xyz = vec3(a, b, c);";
    linear_arithmetic_moves_to_the_vertex_shader(linked):
        "out vec2 a; | a = p.xy; => in vec2 a; | colour.x = sin(a.x * u.x + a.y);",
        "out vec2 a; | a = p.xy; => in vec2 a; | colour.x = sin(a.x * a.y + a.y);";
}

/// Value numbering would hold all of the sums from the first product to the second.
#[test]
fn cheap_values_are_computed_again_to_keep_a_width() {
    let product = |factor: &str| (1..70).map(|term| format!(" * sin({factor} * (v.x + {term}.5))")).collect::<String>();
    let arms = format!("colour = vec4(v.y{}); if (colour.x > 0) colour.y = v.y{};", product("v.z"), product("v.w"));
    let text = format!("{PRELUDE}void main() {{ {arms} }}");
    let widest = |options: &Options| {
        let program = glisa::compile(&[Unit::new(Stage::Fragment, "shader", &*text)], options).program.unwrap();
        program.kernels().map(|(_, kernel)| kernel.simd).max()
    };
    let without = Options { disabled: [Optimization::Recomputation].into_iter().collect(), ..Options::default() };
    assert!(widest(&Options::default()) >= Some(16));
    assert_eq!(widest(&without), Some(8));
}
