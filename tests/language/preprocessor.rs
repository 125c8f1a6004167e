//! Text in, text out.

use glisa::{Compiler, Options, Stage, Unit};

use crate::with_headers;

/// The output with each run of white space made one space, or else the first error.
fn preprocess_with(text: &str, options: &Options) -> String {
    let compilation =
        Compiler::scope(|compiler| compiler.preprocess(&[Unit::new(Stage::Vertex, "shader", text)], options));
    match compilation.first_error() {
        Some(error) => format!("error: {}", error.message),
        None => compilation.preprocessed.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

#[track_caller]
fn assert_each(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(preprocess_with(text, &Options::default()), *expected, "from {text:?}");
    }
}

#[test]
fn macros() {
    assert_each(&[
        ("#define A B\n#define B 1\nA", "1"),
        ("#define A A + B\n#define B A\nA", "A + A"),
        ("#define F(x) [x]\nF(F(1)) F F (2)", "[[1]] F [2]"),
        ("#define F(x, y) y x\nF((a, b),\nc)", "c (a, b)"),
        ("#define F(x) x\n#define G F\nG(1)", "1"),
        ("#define F (x)\nF", "(x)"),
        ("#define N -1\n-N", "- -1"),
        ("#define A 1\n#undef A\nA", "A"),
        ("#define F(x) x\nF(1, 2)", "error: macro `F` takes 1 argument(s), not 2"),
        ("#define A 1\n#define A 2", "error: macro `A` is redefined differently"),
    ]);
}

#[test]
fn pasting() {
    assert_each(&[
        ("#define CAT(a, b) a ## b\nCAT(vec, 3) CAT(, x) CAT(y, ) CAT(+, =)", "vec3 x y +="),
        ("#define N 2\n#define CAT(a, b) a ## b\n#define JOIN(a, b) CAT(a, b)\nCAT(v, N) JOIN(v, N)", "vN v2"),
        ("#define AB 7\n#define P A ## B\nP", "7"),
        ("#define CAT(a, b) a ## b\nCAT(x, +)", "error: pasting gives `x+`, which is not one token"),
    ]);
}

#[test]
fn conditions() {
    assert_each(&[
        ("#if 1 + 2 * 3 == 7 && (1 << 4) > 0xf\nyes\n#endif", "yes"),
        ("#if 0\na\n#elif defined X || !defined(Y)\nb\n#elif 1 / 0\nc\n#else\nd\n#endif", "b"),
        ("#if 0 && 1 / 0\na\n#endif", ""),
        ("#if 0\n#if $ '\n#else\na\n#endif\n#else\nb\n#endif", "b"),
        ("#if 0\nx / y /*\n#endif\n*/ \\\n#endif\n#endif\na", "a"),
        ("#if 1 % 0\n#endif", "error: division by zero"),
        ("#ifdef A", "error: this conditional has no `#endif`"),
    ]);
}

#[test]
fn continuations_may_split_anything() {
    assert_each(&[("ab\\\ncd +\\\n= 1", "abcd += 1"), ("// a \\\nb\nc", "c"), ("#def\\\nine A \\\n 1\nA", "1")]);
}

#[test]
fn predefined_macros() {
    assert_each(&[
        ("\n\n__LINE__ __VERSION__ GL_ES", "3 110 GL_ES"),
        ("#version 300 es\nGL_ES GL_ARB_gpu_shader5", "#version 300 es 1 GL_ARB_gpu_shader5"),
        ("#version 450\nGL_ARB_gpu_shader5 GL_EXT_ray_query", "#version 450 1 GL_EXT_ray_query"),
        ("#version 330\n#line 40 2\n\n__LINE__ __FILE__", "#version 330 41 2"),
        ("#version 150\n#line 40\n__LINE__", "#version 150 41"),
    ]);
}

#[test]
fn includes_and_options() {
    let options = with_headers([("once", "#pragma once\na"), ("twice", "b")]).define("F(x)", "x x");
    let text = "#define NAME \"twice\"\n#include \"once\"\n#include <once>\n#include NAME\n#include NAME\nF(c)";
    assert_eq!(preprocess_with(text, &options), "a b b c c");
}
