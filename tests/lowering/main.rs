//! Linking, the analyses of the tree, and lowering: what they say, and what the code that comes of them computes.

mod analyses;
mod limits;
mod linking;
mod subgroups;
mod trip_counts;

use std::fs;
use std::path::Path;

use glisa::cli::shader_test::{self, Record, Settings, ShaderTest};
use glisa::{Compilation, Compiler, Options, Source, Stage, Target, Unit};
use strum::VariantArray;

fn compile(stage: Stage, text: &str, options: &Options) -> Compilation {
    glisa::compile(&[Unit::new(stage, "shader", text)], options)
}

/// Runs a `.shader_test` on the simulator, and says why it fails if it does.
fn fault(text: &str, options: &Options) -> Option<String> {
    let test = ShaderTest::parse(&Source::new("test", text)).unwrap();
    let run = |compiler: &mut Compiler| {
        shader_test::run(compiler, &test, options, Settings::default(), &mut Record::default())
    };
    Compiler::scope(run).err().map(|why| why.to_string())
}

#[test]
fn programs_give_their_values_optimized_or_not() {
    let mut unoptimized = Options::default();
    unoptimized.front.optimize = false;
    let mut ways = Vec::from_iter(
        Target::VARIANTS.iter().map(|&target| (target.to_string(), Options { target, ..Options::default() })),
    );
    ways.push(("-O0".to_owned(), unoptimized));
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lowering/programs")).unwrap() {
        let path = entry.unwrap().path();
        // Only the optimizer gives a meaning to gradients that GLSL leaves undefined.
        let count = ways.len() - usize::from(path.ends_with("flattened-gradients.shader_test"));
        for (way, options) in &ways[..count] {
            let fault = fault(&fs::read_to_string(&path).unwrap(), options);
            faults.extend(fault.map(|why| format!("{} ({way}): {why}", path.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
