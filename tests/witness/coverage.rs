//! Whether the witnesses have seen everything that glisa emits.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use glisa::cli::shader_test::ShaderTest;
use glisa::{Compiler, Options, Target, Unit};
use rayon::prelude::*;

use crate::forms::Forms;
use crate::replay::Replayer;
use crate::{peers, suites};

/// Names, in backquotes, each form that has no witness, beside the source that allows it.
const MANUAL: &str = include_str!("../../docs/verification.md");

fn merged(all: impl ParallelIterator<Item = Forms>) -> Forms {
    all.reduce(Forms::default, |mut forms, more| {
        forms.merge(more);
        forms
    })
}

fn mesas_corpus(target: Target) -> Forms {
    merged(peers::corpus_kernels(target).par_iter().map(|path| {
        let mut forms = Forms::default();
        forms.add_code(target, &fs::read(path).expect("the kernel can be read"), &path.to_string_lossy());
        forms
    }))
}

fn replayed(target: Target) -> Forms {
    let tests: Vec<_> = suites::own().into_iter().chain(suites::loops()).collect();
    Replayer::new(target).replay_all(&tests, 1.0)
}

/// The forms in what glisa makes of a file. Whether it should compile is for other tests to say.
fn compiled(target: Target, path: &Path) -> Forms {
    let (unit, options) = (Unit::read(path).expect("the shader can be read"), Options { target, ..Options::default() });
    let (units, options) = match unit.stage.is_none().then(|| ShaderTest::parse(&unit.source).ok()).flatten() {
        Some(test) => (test.units.clone(), test.options(&options)),
        None => (vec![unit], options),
    };
    let mut forms = Forms::default();
    let program = Compiler::scope(|compiler| compiler.compile(&units, &options)).program;
    for (_, kernel) in program.iter().flat_map(|program| program.kernels()) {
        forms.add_code(target, &kernel.code, &path.to_string_lossy());
    }
    forms
}

/// So the simulator's idea of each opcode and message has been checked against code that works.
#[test]
#[ignore = "needs the peers"]
fn replays_cover_each_kind_in_mesas_corpus() {
    for target in peers::targets() {
        let (covered, used) = (replayed(target).kinds, mesas_corpus(target).kinds);
        let missing = used.iter().filter(|(kind, _)| !covered.contains_key(*kind));
        let missing = missing.filter(|(kind, _)| !MANUAL.contains(&format!("`{kind}`")));
        let missing: Vec<_> = missing.map(|(kind, example)| format!("`{kind}`, as in {example}")).collect();
        peers::expect_none(target, &missing, used.len());
    }
}

/// Mesa's side needs the whole corpus, so this cannot be sampled.
#[test]
#[ignore = "needs the peers"]
fn each_unwitnessed_form_is_in_the_manual() {
    let own = suites::own().into_iter().chain(suites::loops()).map(|test| test.path);
    let paths: Vec<_> = peers::corpus().into_iter().chain(own).collect();
    for target in peers::targets() {
        let ours = merged(paths.par_iter().map(|path| compiled(target, path)));
        let (replayed, corpus) = (replayed(target), mesas_corpus(target));
        let witnessed: BTreeSet<_> = replayed.details.keys().chain(corpus.details.keys()).collect();
        let unwitnessed = ours.details.iter().filter(|(form, _)| !witnessed.contains(form));
        let unreplayed = ours.kinds.iter().filter(|(kind, _)| !replayed.kinds.contains_key(*kind));
        let unlisted = unreplayed.chain(unwitnessed).filter(|(form, _)| !MANUAL.contains(&format!("`{form}`")));
        let unlisted: Vec<_> = unlisted.map(|(form, example)| format!("`{form}`, as in {example}")).collect();
        assert!(!ours.kinds.is_empty(), "nothing compiles for {target}");
        peers::expect_none(target, &unlisted, ours.kinds.len() + ours.details.len());
    }
}
