//! Input within a limit is taken, and input past it is refused by name.

use glisa::limits::{ERRORS, INCLUDE_DEPTH, INCLUDES, MEMBERS, NESTING, OVERLOADS, SOURCE_BYTES, WARNINGS};
use glisa::{Options, Stage};

use crate::{check, with_headers};

fn error(text: &str, options: &Options) -> Option<String> {
    let compilation = check(Stage::Fragment, &format!("#version 450\nin float x;\n{text}"), options);
    compilation.first_error().map(|error| error.message.clone())
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[track_caller]
fn assert_limit(within: usize, past: usize, message: &str, shader: impl Fn(usize) -> String) {
    assert_eq!(error(&shader(within), &Options::default()), None);
    let error = error(&shader(past), &Options::default()).expect("input past the limit should be refused");
    assert!(error.contains(message) && error.contains("limit"), "{error}");
}

#[test]
fn nesting() {
    let nests = |message, shader: fn(usize) -> String| assert_limit(NESTING - 8, 4 * NESTING, message, shader);
    nests("expressions nest", |depth| format!("float y = x{};", " + x".repeat(depth)));
    nests("expressions nest", |depth| format!("float y = {}x{};", "sin(".repeat(depth), ")".repeat(depth)));
    nests("statements nest", |depth| format!("void f() {}{}", "{".repeat(depth), "}".repeat(depth)));
    nests("nest", |depth| format!("void f() {{ {}; }}", "if (x > 0.0) discard; else ".repeat(depth)));
    nests("types nest", |depth| format!("float y{};", "[1]".repeat(depth)));
    nests("nests", |depth| format!("#if {}1{}\n#endif", "(".repeat(depth), ")".repeat(depth)));
}

#[test]
fn parentheses_alone_do_not_nest() {
    let text = format!("float y = {}x{};", "(".repeat(100_000), ")".repeat(100_000));
    assert_eq!(error(&text, &Options::default()), None);
}

#[test]
fn macro_expansion() {
    assert_limit(10, 60, "macros expand", |levels| {
        format!("#define M0\n{}M{levels}", each(levels, |level| format!("#define M{} M{level} M{level}\n", level + 1)))
    });
}

#[test]
fn sizes() {
    assert_limit(1, SOURCE_BYTES, "source", |bytes| " ".repeat(bytes));
    assert_limit(1 << 18, (1 << 18) + 1, "outside a buffer", |length| format!("float y[{length}];"));
    assert_limit(1 << 10, 1 << 15, "this type", |length| format!("buffer B {{ float y[{length}][{length}]; }};"));
    assert_limit(MEMBERS, MEMBERS + 1, "members", |count| {
        format!("struct S {{ {} }};", each(count, |it| format!("int m{it};")))
    });
    assert_limit(OVERLOADS, OVERLOADS + 1, "overloads", |count| each(count, |it| format!("void f(int[{}]);", it + 1)));
}

#[test]
fn includes() {
    let cycle = with_headers([("a", "#include \"b\""), ("b", "#include \"a\"")]);
    assert_eq!(error("#include \"a\"", &cycle).unwrap(), "`a` includes itself; it needs `#pragma once` or a guard");

    let message = error(&"#include <a>\n".repeat(INCLUDES + 1), &with_headers([("a", "")])).unwrap();
    assert_eq!(message, format!("there are more includes than the limit of {INCLUDES}"));

    let name = |level: usize| &*format!("h{level}").leak();
    let chain = with_headers((0..=INCLUDE_DEPTH).map(|level| (name(level + 1), format!("#include \"h{level}\""))));
    let message = error(&format!("#include \"h{}\"", INCLUDE_DEPTH + 1), &chain).unwrap();
    assert_eq!(message, format!("includes nest deeper than the limit of {INCLUDE_DEPTH}"));
}

#[test]
fn messages_end_with_word_of_those_left_out() {
    let kinds = [(ERRORS, "= 1.0 +;", "errors"), (ERRORS, "= true;", "errors"), (WARNINGS, ";", "warnings")];
    for (limit, ending, kind) in kinds {
        let text = format!("void main() {{\n{}}}", each(10 * limit, |it| format!("float v{it} {ending}\n")));
        let messages = check(Stage::Fragment, &text, &Options::default()).diagnostics;
        assert_eq!(messages.len(), limit + 1);
        assert_eq!(messages[limit].message, format!("more {kind} follow the first {limit}"));
    }
}
