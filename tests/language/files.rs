//! Files as people save them give the same program as a clean one.

use glisa::{Stage, Unit};

use crate::with_headers;

const HEADER: &str = "// Half.\n#define HALF(x) \\\n    ((x) * 0.5)\n";
const SHADER: &str = "#version 450\n#include \"half.glsl\"\n/* Größe */ in vec4 tint; out vec4 color;\n\
                      void main() { color = HALF(tint); }\n";

fn binary(save: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let options = with_headers([("half.glsl", save(HEADER))]);
    glisa::compile(&[Unit::new(Stage::Fragment, "shader", save(SHADER))], &options).into_program().unwrap().to_elf()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(&str, Save); 7] = [
        ("a UTF-8 mark", |text| format!("\u{feff}{text}").into()),
        ("UTF-16 LE", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16 BE", |text| utf16(text, u16::to_be_bytes)),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("CR", |text| text.replace('\n', "\r").into()),
        ("no final newline", |text| text.trim_end().into()),
        ("any bytes in comments", |text| [b"/* \0\xff\xe9\xc3*/ // \x80\xe2\n", text.as_bytes()].concat()),
    ];
    let clean = binary(|text| text.into());
    for (way, save) in ways {
        assert!(binary(save) == clean, "{way} changes the program");
    }
}

#[test]
fn one_header_by_several_routes_is_included_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("größe und licht")).unwrap();
    std::fs::write(folder.path().join("größe und licht/one.glsl"), "#pragma once\nconst float one = 1.0;").unwrap();
    let includes =
        ["größe und licht/one.glsl", "./größe und licht\\one.glsl"].map(|name| format!("#include \"{name}\"\n"));
    let path = folder.path().join("Main.FRAG.glsl");
    std::fs::write(&path, includes.concat() + "void main() { gl_FragColor = vec4(one); }").unwrap();
    let compilation = glisa::compile(&[Unit::read(path).unwrap()], &Default::default());
    assert_eq!((compilation.diagnostics, compilation.includes.len()), (Vec::new(), 1));
}

#[test]
fn lines_are_counted_alike_for_every_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["void main() {", "", "    oops;", "}"].join(end);
        let compilation = crate::check(Stage::Vertex, &text, &Default::default());
        let location = compilation.diagnostics[0].location.clone().unwrap();
        assert_eq!((location.line, location.column, location.text.as_str()), (3, 5, "    oops;"));
    }
}
