//! Runs what Mesa would send to a GPU on the simulator, and checks each test's own probes.
//!
//! Mesa's kernels work on real chips, so this tests the simulator's idea of payloads, messages,
//! tiling and branches. The simulator is not told who compiled them.

mod layouts;
mod script;
mod shaders;
mod stream;
mod tables;
mod work;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use glisa::cli::shader_test::{Command, Failure, ShaderTest};
use glisa::sim::Config;
use glisa::{Source, Target};
use layouts::Layouts;
use rayon::prelude::*;
use script::Script;
use stream::Stream;

use crate::forms::Forms;
use crate::peers::{self, peer};

/// Tests that Mesa's own kernels fail in hostile mode, each with the reason.
const KNOWN_FAILURES: &str = include_str!("known-failures.txt");

fn unsupported(what: &str) -> Failure {
    Failure::Unsupported(what.into())
}

fn peer_path(what: &str) -> PathBuf {
    peer(&[&"path", &what]).unwrap().trim().into()
}

fn replay(target: Target, layouts: &Layouts, root: &Path, name: &str) -> Result<Forms, Failure> {
    let path = root.join(name);
    let commands = ShaderTest::parse(&Source::new(name, fs::read(&path).expect("the test can be read")))?.commands()?;
    if !commands.iter().any(|(_, command)| {
        matches!(command, Command::ProbeColor(_) | Command::ProbeDepth(_) | Command::ProbeBuffer(..))
    }) {
        return Err(unsupported("no probe"));
    }
    let capture = peers::cached(&format!("capture-{target}/{name}"), |folder| {
        // A test that Mesa skips leaves no submissions, which shows up below.
        _ = peer(&[&"capture", &"--gpu", &target.to_string(), &"--out", &folder, &path]);
        _ = fs::remove_file(folder.join("commands.txt"));
    });
    let mut script = Script::new(Stream::new(target, layouts, &capture), Config::default());
    script.trace = env::var_os("GLISA_TRACE").map(|_| String::new());
    let outcome =
        commands.iter().try_for_each(|(line, command)| script.execute(command).map_err(|why| why.at_line(*line)));
    print!("{}", script.trace.unwrap_or_default());
    outcome.map(|()| script.forms)
}

/// Replays tests, and returns the forms in those that pass. At least `share` of them must.
fn replay_all(target: Target, root: &Path, mut names: Vec<String>, share: f64) -> Forms {
    if let Ok(part) = env::var("GLISA_ONLY") {
        names.retain(|name| format!("/{name}").contains(&part));
    }
    let layouts = Layouts::load(&peer_path("mesa-source").join("src/intel/genxml/gen120.xml"));
    let outcomes: Vec<_> = names.par_iter().map(|name| replay(target, &layouts, root, name)).collect();
    let (mut forms, mut passed, mut failures, mut left_out) = (Forms::default(), 0, Vec::new(), BTreeMap::new());
    for (name, outcome) in names.iter().zip(outcomes) {
        let is_known = KNOWN_FAILURES.lines().any(|line| line == name);
        match outcome {
            Ok(_) if is_known => failures.push(format!("{name}: passes, so it is no longer a known failure")),
            Ok(used) => (passed, ()) = (passed + 1, forms.merge(used)),
            Err(Failure::Failed(_)) if is_known => *left_out.entry("a known failure".into()).or_insert(0) += 1,
            Err(Failure::Failed(why)) => failures.push(format!("{name}: {why}")),
            Err(Failure::Unsupported(why)) => {
                *left_out.entry(why.rsplit(": ").next().unwrap_or_default().to_owned()).or_insert(0) += 1
            }
        }
    }
    left_out.iter().for_each(|(why, count)| println!("left out {count}: {why}"));
    peers::expect_none(&failures, passed + failures.len());
    assert!(passed as f64 >= share * names.len() as f64, "only {passed} of {} tests could be replayed", names.len());
    forms
}

fn tests_below(root: &Path) -> Vec<String> {
    let name = |path: PathBuf| path.strip_prefix(root).expect("it was found there").to_string_lossy().into_owned();
    peers::files(root, "shader_test").into_iter().map(name).collect()
}

/// One of the lists of piglit's tests.
pub fn piglit(target: Target, list: &str) -> Forms {
    let list = fs::read_to_string(peers::shared().join(format!("piglit/{list}.txt"))).expect("the list can be read");
    replay_all(target, &peer_path("piglit"), peers::sample(list.lines().map(String::from).collect()), 0.5)
}

pub fn real_shaders(target: Target) -> Forms {
    let root = peers::shared().join("render");
    replay_all(target, &root, peers::sample(tests_below(&root)), 0.75)
}

/// Our own small tests, for what piglit leaves out.
pub fn own_shaders(target: Target) -> Forms {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/witness/shaders");
    replay_all(target, &root, tests_below(&root), 1.0)
}

#[test]
#[ignore = "needs the peers"]
fn mesa_passes_piglit() {
    piglit(Target::Tgl, "run-core");
}

#[test]
#[ignore = "needs the peers"]
fn mesa_passes_geometry_and_tessellation() {
    piglit(Target::Tgl, "run-all-stages");
}

#[test]
#[ignore = "needs the peers"]
fn mesa_renders_real_shaders() {
    real_shaders(Target::Tgl);
}

#[test]
#[ignore = "needs the peers"]
fn mesa_passes_our_own_tests() {
    own_shaders(Target::Tgl);
}
