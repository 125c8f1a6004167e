//! Snapshots of each sample's tree IR, SSA and assembly.

use glisa::{Options, Unit};

fn snapshot(name: &str, files: &[&str]) {
    let units: Vec<_> = files.iter().map(|file| Unit::read(format!("shaders/{file}")).unwrap()).collect();
    let options = Options { simd: Some(16), print_tree: true, print_ssa: true, ..Options::default() };
    let compilation = glisa::compile(&units, &options);
    assert_eq!(compilation.diagnostics, []);
    insta::assert_snapshot!(format!("{name}.tree"), compilation.tree);
    insta::assert_snapshot!(format!("{name}.ssa"), compilation.ssa);
    insta::assert_snapshot!(format!("{name}.asm"), compilation.program.unwrap());
}

#[test]
fn tonemap() {
    snapshot("tonemap", &["tonemap.frag"]);
}

#[test]
fn lit() {
    snapshot("lit", &["lit.vert", "lit.frag"]);
}

#[test]
fn reduce() {
    snapshot("reduce", &["reduce.comp"]);
}
