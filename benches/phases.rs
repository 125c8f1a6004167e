//! Times each phase of compilation, on the samples or on the files and directories given:
//!
//!     cargo bench -- PATH...
//!
//! Each file is its own program. A phase's time is the least of several runs, which is the least disturbed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glisa::cli::shader_test::ShaderTest;
use glisa::{Compiler, Options, Stage, Unit};
use indexmap::IndexMap;
use walkdir::WalkDir;

const RUNS: usize = 5;
const WHOLE: &str = "whole compilation";

type Times = IndexMap<&'static str, Duration>;

fn main() {
    let mut roots: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(PathBuf::from).collect();
    if roots.is_empty() {
        roots.push(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders"));
    }
    let files = roots.iter().flat_map(|root| WalkDir::new(root).sort_by_file_name());
    let programs: Vec<_> = files.filter_map(|entry| load(entry.expect("the path should be readable").path())).collect();
    let times: Vec<_> =
        Compiler::scope(|compiler| programs.iter().filter_map(|program| time(compiler, program)).collect());

    println!("{} of {} programs compile", times.len(), programs.len());
    println!("{:<24}{:>12}{:>12}{:>12}{:>8}", "phase", "median us", "worst us", "total ms", "share");
    let mut phases = IndexMap::<_, Vec<_>>::new();
    for (phase, time) in times.into_iter().flatten() {
        phases.entry(phase).or_default().push(time.as_secs_f64() * 1e6);
    }
    let whole: f64 = phases.get(WHOLE).into_iter().flatten().sum();
    for (phase, mut times) in phases {
        times.sort_by(f64::total_cmp);
        let (median, worst, total) = (times[times.len() / 2], times[times.len() - 1], times.iter().sum::<f64>());
        println!("{phase:<24}{median:>12.1}{worst:>12.1}{:>12.2}{:>7.1}%", total / 1e3, 100.0 * total / whole);
    }
}

fn load(path: &Path) -> Option<(Vec<Unit>, Options)> {
    let options = Options { time_phases: true, ..Options::default() };
    let read = || Unit::read(path).expect("the file should be readable");
    if path.extension()? == "shader_test" {
        let test = ShaderTest::parse(&read().source).ok()?;
        let options = test.options(&options);
        return Some((test.units, options));
    }
    Stage::from_path(path).map(|_| (vec![read()], options))
}

fn time(compiler: &mut Compiler, (units, options): &(Vec<Unit>, Options)) -> Option<Times> {
    let mut least = Times::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        let compilation = compiler.compile(units, options);
        let whole = start.elapsed();
        let program = compilation.program?;
        let start = Instant::now();
        std::hint::black_box(program.to_elf());
        let writing = start.elapsed();

        let mut run = Times::new();
        for (phase, time) in compilation.phases.into_iter().chain([(WHOLE, whole), ("ELF, afterwards", writing)]) {
            *run.entry(phase).or_default() += time;
        }
        run.into_iter().for_each(|(phase, time)| {
            _ = least.entry(phase).and_modify(|best| *best = time.min(*best)).or_insert(time)
        });
    }
    Some(least)
}
