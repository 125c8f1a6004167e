//! The forms in which a program is stored or embedded, and the library's way to them.

use std::io;
use std::process::Command;
use std::sync::Arc;

use glisa::artifact::ReadError;
use glisa::build::Build;
use glisa::{IncludeKind, Includer, Options, Program, Source, Stage, Unit};

/// Names that differ only in case or punctuation, or that the generated code uses itself.
const AWKWARD_NAMES: &str = include_str!("../shaders/awkward-names.frag");

fn lit(options: &Options) -> Program {
    let units = ["shaders/lit.vert", "shaders/lit.frag"].map(|path| Unit::read(path).unwrap());
    glisa::compile(&units, options).into_program().unwrap()
}

#[test]
fn elf_keeps_everything() {
    for debug_info in [false, true] {
        let program = lit(&Options { debug_info, ..Options::default() });
        assert_eq!(Program::from_elf(&program.to_elf()), Ok(program));
    }
}

#[test]
fn a_file_of_the_first_format_still_opens() {
    let program = Program::from_elf(include_bytes!("stored/format-1.elf")).unwrap();
    assert_eq!(
        program.shaders.iter().map(|shader| shader.stage()).collect::<Vec<_>>(),
        [Stage::Vertex, Stage::Fragment]
    );
    assert_eq!(program.reflection.blocks[0].members[0].name, "eye");
    assert!(program.to_string().contains("EOT"));
}

#[test]
fn a_later_format_is_refused_by_name() {
    let mut file = lit(&Options::default()).to_elf();
    let key = b"\"format_version\":1";
    let at = file.windows(key.len()).position(|window| window == key).unwrap();
    file[at + key.len() - 1] = b'7';
    assert_eq!(Program::from_elf(&file), Err(ReadError::TooNew(7)));
}

#[test]
fn damage_never_panics() {
    let file = lit(&Options::default()).to_elf();
    assert!((0..file.len()).step_by(37).all(|length| Program::from_elf(&file[..length]).is_err()));
    for at in (0..file.len()).step_by(29) {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        if let Ok(program) = Program::from_elf(&damaged) {
            assert!(program.to_string().starts_with("// target"));
        }
    }
}

#[test]
fn json_places_each_kernel_in_the_image() {
    let program = lit(&Options::default());
    let (json, image) = (serde_json::from_str::<serde_json::Value>(&program.to_json()).unwrap(), program.code_image());
    let entries = json["shaders"].as_array().unwrap().iter().flat_map(|shader| shader["kernels"].as_array().unwrap());
    let placed = entries.map(|entry| {
        let [start, size] = ["kernel_start_pointer", "size"].map(|key| entry[key].as_u64().unwrap() as usize);
        assert_eq!(start % 64, 0);
        &image[start..start + size]
    });
    assert!(placed.eq(program.kernels().map(|(_, kernel)| &kernel.code[..])));
    assert!(glisa::isa::decode(program.target, &image).is_ok());
}

#[test]
fn generated_rust_compiles_cleanly_whatever_the_names() {
    let program = glisa::compile(&[Unit::new(Stage::Fragment, "a", AWKWARD_NAMES)], &Options::default());
    let (program, directory) = (program.into_program().unwrap(), tempfile::tempdir().unwrap());
    let offset =
        |name| program.reflection.uniforms.iter().find(|uniform| uniform.name == name).unwrap().offset.unwrap();
    let library = format!(
        "//! A loader.\n#![no_std]\n#![deny(warnings, missing_docs)]\nmod private {{ {0} }}\n/// A program.\npub mod public {{ {0} }}\n\
         const _: () = assert!(public::UNIFORM_A_B_OFFSET == {1} && public::UNIFORM_A_B_2_OFFSET == {2});",
        program.to_rust(),
        offset("a_b"),
        offset("A_B"),
    );
    std::fs::write(directory.path().join("loader.rs"), library).unwrap();
    let words = ["--edition=2021", "--crate-type=lib", "--emit=metadata", "loader.rs"];
    let output = Command::new("rustc").args(words).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn includes_can_come_from_memory() {
    struct Library;
    impl Includer for Library {
        fn include(&self, name: &str, _: IncludeKind, _: &str) -> io::Result<Source> {
            Ok(Source::new(name, "const vec4 RED = vec4(1, 0, 0, 1);"))
        }
    }
    let unit = Unit::new(Stage::Fragment, "a", "#include <colors>\nvoid main() { gl_FragColor = RED; }");
    let compilation = glisa::compile(&[unit], &Options { includer: Arc::new(Library), ..Options::default() });
    assert_eq!((compilation.program.is_some(), compilation.includes), (true, vec!["colors".into()]));
}

#[test]
fn a_build_writes_what_compiles_and_reports_the_rest() {
    let directory = tempfile::tempdir().unwrap();
    let build = Build::new().out_dir(directory.path()).file("shaders/absent.frag").file("shaders/tonemap.frag");
    let errors = build.clone().try_compile().unwrap_err();
    assert!(errors.to_string().starts_with("error: cannot read `shaders/absent.frag`"), "{errors}");
    assert!(["tonemap.frag.rs", "tonemap.frag.elf"].iter().all(|name| directory.path().join(name).is_file()));
    assert!(build.file("other/tonemap.frag").try_compile().unwrap_err().to_string().contains("two programs"));
}
