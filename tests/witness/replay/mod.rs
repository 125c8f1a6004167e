//! Runs what Mesa would send to a GPU on the simulator, and checks each test's own probes.
//!
//! Mesa's kernels work on real chips, so this tests the simulator's idea of payloads, messages,
//! tiling and branches. The simulator is not told who compiled them.

mod layouts;
mod runtime;
mod script;
mod shaders;
mod stream;
mod tables;
mod vulkan;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use glisa::cli::shader_test::{Command, Failure};
use glisa::sim::{Config, Profile};
use glisa::{Stage, Target};
use layouts::Layouts;
use rayon::prelude::*;
use script::Script;
use stream::Stream;

use crate::forms::Forms;
use crate::peers::{self, peer};
use crate::suites::{self, Test};

/// Tests that Mesa's own kernels fail in hostile mode, each with the reason.
const KNOWN_FAILURES: &str = include_str!("known-failures.txt");

fn unsupported(what: &str) -> Failure {
    Failure::Unsupported(what.into())
}

/// Builds one of the C programs in this folder, against a library of the peers.
fn build_host(name: &str, library: &str) -> PathBuf {
    let (mesa, host) =
        (peers::path("mesa-source"), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-host")));
    let mut compiler = process::Command::new("cc");
    compiler.arg(format!("tests/witness/replay/{name}.c")).arg("-I").arg(mesa.join("include")).arg("-o").arg(&host);
    // The peers' library wants their own C library, which is there only at run time.
    compiler.arg("-Wl,--unresolved-symbols=ignore-in-shared-libs");
    compiler.arg(mesa.with_file_name("root/usr/lib/x86_64-linux-gnu").join(library));
    assert!(compiler.status().expect("there is a C compiler").success());
    host
}

/// What the kernels of a test that passes contain, and what they cost.
#[derive(Default)]
pub struct Replayed {
    pub forms: Forms,
    pub profile: Profile,
    /// The stages of the test's own program that have a loop.
    pub looping: BTreeSet<Stage>,
}

/// Mesa's driver for one target, with the simulator as its GPU.
pub struct Replayer {
    target: Target,
    layouts: Layouts,
}

impl Replayer {
    pub fn new(target: Target) -> Self {
        let generation = match target {
            Target::Tgl => "gen120",
            Target::Dg2 => "gen125",
            Target::Bmg => "xe2",
        };
        let path = peers::path("mesa-source").join(format!("src/intel/genxml/{generation}.xml"));
        Self { target, layouts: Layouts::load(&path) }
    }

    pub fn replay(&self, test: &Test, config: Config) -> Result<Replayed, Failure> {
        if test.is_for_vulkan() {
            return self.replay_vulkan(test, config);
        }
        let (target, commands) = (self.target, test.parse()?.commands()?);
        if !commands.iter().any(|(_, command)| {
            matches!(command, Command::ProbeColor(_) | Command::ProbeDepth(_) | Command::ProbeBuffer(..))
        }) {
            return Err(unsupported("no probe"));
        }
        let capture = peers::cached(&format!("capture-{target}/{}", test.cache_key()), |folder| {
            // A test that Mesa skips leaves no submissions, which shows up below.
            _ = peer(&[&"capture", &"--gpu", &target.to_string(), &"--out", &folder, &test.path]);
            _ = fs::remove_file(folder.join("commands.txt"));
        });
        let mut script = Script::new(Stream::new(target, &self.layouts, &capture), config);
        script.trace = env::var_os("GLISA_TRACE").map(|_| String::new());
        let outcome =
            commands.iter().try_for_each(|(line, command)| script.execute(command).map_err(|why| why.at_line(*line)));
        print!("{}", script.trace.unwrap_or_default());
        outcome.map(|()| script.replayed)
    }

    /// Replays tests in hostile mode, and returns the forms in those that pass. At least `share` of them must.
    pub fn replay_all(&self, tests: &[Test], share: f64) -> Forms {
        let outcomes: Vec<_> = tests.par_iter().map(|test| self.replay(test, Config::default())).collect();
        let (mut forms, mut passed, mut failures, mut left_out) = (Forms::default(), 0, Vec::new(), BTreeMap::new());
        for (Test { name, .. }, outcome) in tests.iter().zip(outcomes) {
            let is_known = KNOWN_FAILURES.lines().any(|line| line == name || line == format!("{} {name}", self.target));
            match outcome {
                Ok(_) if is_known => failures.push(format!("{name}: passes, so it is no longer a known failure")),
                Ok(replayed) => {
                    passed += 1;
                    forms.merge(replayed.forms);
                }
                Err(Failure::Failed(_)) if is_known => *left_out.entry("a known failure".into()).or_insert(0) += 1,
                Err(Failure::Failed(why)) => failures.push(format!("{name}: {why}")),
                Err(Failure::Unsupported(why)) => {
                    *left_out.entry(why.rsplit(": ").next().unwrap_or_default().to_owned()).or_insert(0) += 1
                }
            }
        }
        left_out.iter().for_each(|(why, count)| println!("{}: left out {count}: {why}", self.target));
        peers::expect_none(self.target, &failures, passed + failures.len());
        assert!(passed as f64 >= share * tests.len() as f64, "only {passed} of {} tests were replayed", tests.len());
        forms
    }
}

fn replay_on_each_target(tests: &[Test], share: f64) {
    peers::targets().for_each(|target| _ = Replayer::new(target).replay_all(tests, share));
}

#[test]
#[ignore = "needs the peers"]
fn mesa_passes_piglit() {
    replay_on_each_target(&suites::piglit("run-core"), 0.5);
}

#[test]
#[ignore = "needs the peers"]
fn mesa_passes_geometry_and_tessellation() {
    replay_on_each_target(&suites::piglit("run-all-stages"), 0.5);
}

#[test]
#[ignore = "needs the peers"]
fn mesa_renders_real_shaders() {
    replay_on_each_target(&suites::render(), 0.75);
}
