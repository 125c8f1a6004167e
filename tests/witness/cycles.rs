//! Cycles that glisa's kernels execute, beside those of Mesa's, on the same tests at the same widths.

use glisa::isa::Target;
use glisa::sim::{Config, Totals};
use glisa::{Options, Stage};
use rayon::prelude::*;

use crate::replay::Replayer;
use crate::suites::Test;
use crate::{peers, suites};

/// One stage of one test, under both compilers.
struct Pair {
    name: String,
    has_loop: bool,
    ours: Totals,
    mesas: Totals,
}

impl Pair {
    /// Ours over Mesa's, for one invocation.
    fn ratio(&self, sum: fn(&Totals) -> u64) -> f64 {
        let each = |totals: &Totals| sum(totals) as f64 / totals.invocations as f64;
        each(&self.ours) / each(&self.mesas)
    }
}

/// The stages of a test that passes under both compilers, with the width that Mesa chose asked of glisa.
fn measure(target: Target, replayer: &Replayer, test: &Test) -> Option<Vec<Pair>> {
    let config = Config { hostile: false, timed: true, ..Config::default() };
    let replayed = replayer.replay(test, config).ok()?;
    let chosen = replayed.profile.0.keys().find(|(stage, _)| matches!(stage, Stage::Fragment | Stage::Compute));
    let options = Options { target, simd: chosen.map(|&(_, simd)| simd), ..Options::default() };
    let ours = test.run(&options, config).inspect_err(|why| println!("left out {}: {why}", test.name)).ok()?;
    let pair = |(&(stage, simd), &mesas): (&(Stage, u8), &Totals)| {
        let (name, has_loop) = (format!("{} {stage} SIMD{simd}", test.name), replayed.looping.contains(&stage));
        Some(Pair { name, has_loop, ours: *ours.0.get(&(stage, simd))?, mesas })
    };
    Some(replayed.profile.0.iter().filter_map(pair).collect())
}

fn summarize(what: &str, pairs: &[&Pair]) {
    let mean = |sum| (pairs.iter().map(|pair| pair.ratio(sum).ln()).sum::<f64>() / pairs.len() as f64).exp();
    let sums: [fn(&Totals) -> u64; 3] = [|all| all.cycles, |all| all.issue_cycles, |all| all.instructions];
    let [cycles, issue, instructions] = sums.map(mean);
    println!("{what}, {} kernels: cycles {cycles:.3}, issue {issue:.3}, instructions {instructions:.3}", pairs.len());
}

/// A measurement: it prints each kernel's ratios, worst first, and their geometric means.
#[test]
#[ignore = "needs the peers"]
fn executed_cycles_beside_mesas() {
    let tests: Vec<_> = suites::render().into_iter().chain(suites::loops()).collect();
    for target in peers::targets() {
        let replayer = Replayer::new(target);
        let measured: Vec<_> = tests.par_iter().filter_map(|test| measure(target, &replayer, test)).collect();
        let mut pairs: Vec<_> = measured.iter().flatten().collect();
        pairs.sort_by(|a, b| b.ratio(|all| all.cycles).total_cmp(&a.ratio(|all| all.cycles)));
        for pair in &pairs {
            let (cycles, issue) = (pair.ratio(|all| all.cycles), pair.ratio(|all| all.issue_cycles));
            println!("cycles {cycles:.3}, issue {issue:.3}: {}", pair.name);
        }
        summarize(&format!("{target}, all"), &pairs);
        pairs.retain(|pair| pair.has_loop);
        summarize(&format!("{target}, with loops"), &pairs);
        assert!(
            4 * measured.len() >= 3 * tests.len(),
            "only {} of {} tests were measured",
            measured.len(),
            tests.len()
        );
    }
}
