//! Programs that grow without bound when they are inlined or unrolled.

use std::fmt::Write;

use glisa::{Options, Stage};

/// A fragment shader in which each of 40 functions calls the one before it twice.
fn doubling(first_body: &str) -> String {
    let mut text = format!("#version 450\nout float x;\nvoid f0() {{ {first_body} }}\n");
    (1..40).for_each(|n| _ = writeln!(text, "void f{n}() {{ f{0}(); f{0}(); }}", n - 1));
    text + "void main() { x = gl_FragCoord.x; f39(); }"
}

#[test]
fn exponential_inlining_is_refused() {
    for body in ["", "x = sin(x);", "float big[4000]; x += big[1];", "if (x > 0) x = dFdx(x);"] {
        let compilation = super::compile(Stage::Fragment, &doubling(body), &Options::default());
        let message = &compilation.first_error().expect("it is past the limit").message;
        assert!(message.contains("inlining and unrolling") && message.contains("limit"), "{body}: {message}");
    }
}

#[test]
fn a_deep_nest_of_short_loops_is_not_unrolled_whole() {
    let loops = "for (int i = 0; i < 4; i++) ".repeat(30);
    let text = format!("#version 450\nout float x;\nvoid main() {{ x = gl_FragCoord.x; {loops} x = sin(x); }}");
    let compilation = super::compile(Stage::Fragment, &text, &Options { print_ssa: true, ..Options::default() });
    assert_eq!(compilation.first_error(), None);
    assert!(compilation.ssa.matches("fsin").count() <= 1024);
}
