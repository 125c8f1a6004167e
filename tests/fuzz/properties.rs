//! What must hold of any bytes at all. Each public function is a fuzz target, and panics if its property fails.

use std::sync::Arc;

use glisa::isa::{self, Listing};
use glisa::{Compilation, Compiler, NoIncludes, Options, Program, Stage, Target, Unit};

fn options() -> Options {
    Options { includer: Arc::new(NoIncludes), ..Options::default() }
}

/// A shader of the stage that its words suggest, so that any shader can seed the fuzzer.
fn unit(input: &[u8]) -> Unit {
    let text = String::from_utf8_lossy(input);
    let telling = [
        ("local_size", Stage::Compute),
        ("EmitVertex", Stage::Geometry),
        ("gl_TessCoord", Stage::TessEval),
        ("gl_out", Stage::TessControl),
        ("gl_Position", Stage::Vertex),
    ];
    let stage = telling.into_iter().find(|(word, _)| text.contains(word)).map_or(Stage::Fragment, |(_, stage)| stage);
    Unit::new(stage, "input", input)
}

/// Every message can be shown, none is a fault of the compiler, and any kernel keeps the hardware's rules.
pub fn assert_sound(compilation: &Compilation) {
    for diagnostic in &compilation.diagnostics {
        let shown = diagnostic.to_string();
        assert!(!diagnostic.message.starts_with("internal compiler error"), "{shown}");
    }
    if let Some(program) = &compilation.program {
        for (stage, kernel) in program.kernels() {
            let instructions = isa::decode(program.target, &kernel.code).expect("a kernel should decode");
            let violations = isa::validate(program.target, &instructions);
            assert!(violations.is_empty(), "the {stage} kernel breaks rules: {violations:?}");
        }
    }
}

/// The preprocessor gives text or an error.
pub fn preprocess(input: &[u8]) {
    assert_sound(&Compiler::scope(|compiler| compiler.preprocess(&[unit(input)], &options())));
}

/// The parser and semantic analysis give a verdict.
pub fn parse(input: &[u8]) {
    assert_sound(&Compiler::scope(|compiler| compiler.check(&[unit(input)], &options())));
}

/// The whole compiler gives a valid program or an error.
pub fn compile(input: &[u8]) {
    let compilation = glisa::compile(&[unit(input)], &options());
    assert_sound(&compilation);
    assert_ne!(compilation.program.is_some(), compilation.first_error().is_some());
}

/// A file that reads as a program can be written again, and reads back the same.
pub fn elf(input: &[u8]) {
    if let Ok(program) = Program::from_elf(input) {
        let again = Program::from_elf(&program.to_elf()).expect("what was written should read back");
        assert_eq!(again.to_json(), program.to_json());
        assert_eq!(again.to_string(), program.to_string());
    }
}

/// Bytes that decode can be listed and checked, and still decode once they are assembled again.
pub fn decode(input: &[u8]) {
    for target in [Target::Tgl, Target::Dg2, Target::Bmg] {
        let Ok(instructions) = isa::decode(target, input) else { continue };
        Listing::new(target, &instructions).to_string();
        isa::validate(target, &instructions);
        if let Ok(assembled) = isa::assemble(target, &instructions) {
            let again = isa::decode(target, &assembled.bytes).expect("what was assembled should decode");
            assert_eq!(again.len(), instructions.len());
        }
    }
}
