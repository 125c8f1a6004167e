//! Programs that keep many doubles live through branches and a loop. Nothing in them is fused or reassociated.

use std::fmt::Write;

use fastrand::Rng;

const LANES: usize = 40;
const TRIPS: usize = 2;

/// Sets the first variable from the others, by their numbers.
struct Step([usize; 4], usize);

/// An expression of `A`, `B` and `C`, and its value. Each keeps numbers between -2 and 2.
type Form = (&'static str, fn(f64, f64, f64) -> f64);

const FORMS: [Form; 7] = [
    ("(A - abs(B)) * 0.5", |a, b, _| (a - b.abs()) * 0.5),
    ("fma(A, -B, C) * 0.25 + 0.5", |a, b, c| a.mul_add(-b, c) * 0.25 + 0.5),
    ("A < B ? C : -abs(A)", |a, b, c| if a < b { c } else { -a.abs() }),
    ("double(float(A))", |a, _, _| f64::from(a as f32)),
    ("double(int(A * 1000.0)) * 0.0009765625", |a, _, _| f64::from((a * 1000.0) as i32) * 0.0009765625),
    ("max(A, B) * scale", |a, b, _| a.max(b) * 0.75),
    ("floor(A * 3.0) * 0.125 + 0.3125", |a, _, _| (a * 3.0).floor() * 0.125 + 0.3125),
];

/// A `.shader_test` whose probes hold the host's results.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let count = rng.usize(2..40);
    let steps: Vec<_> = (0..24).map(|_| Step([(); 4].map(|()| rng.usize(..count)), rng.usize(..FORMS.len()))).collect();
    let is_guarded = |number: usize| number.is_multiple_of(5);

    let mut body: String = (0..count).map(|it| format!("double v{it} = double(lane + {it}u) * 0.01lf;\n")).collect();
    writeln!(body, "for (int trip = 0; trip < trips; trip++) {{").unwrap();
    for (number, &Step([to, a, b, c], form)) in steps.iter().enumerate() {
        let named = [("A", a), ("B", b), ("C", c)].into_iter();
        let value = named.fold(FORMS[form].0.to_owned(), |text, (name, it)| text.replace(name, &format!("v{it}")));
        let guard = if is_guarded(number) { format!("[[dont_flatten]] if (v{c} >= v{to}) ") } else { String::new() };
        writeln!(body, "{guard}v{to} = {value};").unwrap();
    }
    body += "}\nuint hash = 0u;\n";
    body.extend(
        (0..count).map(|it| format!("hash = (hash ^ unpackDouble2x32(v{it}).x) * 3u + unpackDouble2x32(v{it}).y;\n")),
    );

    let probes = (0..LANES).map(|lane| {
        let mut values: Vec<f64> = (0..count).map(|it| (lane + it) as f64 * 0.01).collect();
        for (number, &Step([to, a, b, c], form)) in (0..TRIPS).flat_map(|_| steps.iter().enumerate()) {
            if !is_guarded(number) || values[c] >= values[to] {
                values[to] = FORMS[form].1(values[a], values[b], values[c]);
            }
        }
        let mix = |hash: u32, bits: u64| (hash ^ bits as u32).wrapping_mul(3).wrapping_add((bits >> 32) as u32);
        format!("probe ssbo uint 0 {} == {}\n", 4 * lane, values.into_iter().map(f64::to_bits).fold(0, mix))
    });
    format!(
        "[compute shader]\n#version 450\n#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = {LANES}) in; uniform double scale; uniform int trips;
layout(std430, binding = 0) buffer Results {{ uint hashes[]; }};
void main() {{\nuint lane = gl_LocalInvocationIndex;\n{body}hashes[lane] = hash;\n}}
[test]\nssbo 0 {}\nuniform double scale 0.75\nuniform int trips {TRIPS}\ncompute 1 1 1\n{}",
        4 * LANES,
        probes.collect::<String>()
    )
}
