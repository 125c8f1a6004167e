//! The cycles that `glisa stats` gives Mesa's kernels, beside Mesa's own estimate for them.

use std::ffi::OsStr;
use std::path::PathBuf;

use glisa::Target;
use glisa::isa::Statistics;
use serde::Deserialize;

use crate::{kernels, peers};

#[derive(Deserialize)]
struct Program {
    #[serde(default)]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    cycles: u64,
    file: PathBuf,
}

/// Ours and Mesa's, for each kernel of the OpenGL corpus.
fn estimates(target: Target) -> Vec<[f64; 2]> {
    let (folder, gpu) = (tempfile::tempdir().unwrap(), target.to_string());
    let (out, programs) =
        (folder.path(), peers::sample(peers::files(&peers::shared().join("corpus/gl"), "shader_test")));
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"mesa", &"--gpu", &gpu, &"--out", &out];
    arguments.extend(programs.iter().map(|path| path as &dyn AsRef<OsStr>));
    let report = peers::peer(&arguments).unwrap();
    let compiled = report.lines().flat_map(|line| serde_json::from_str::<Program>(line).unwrap().kernels);
    let ours = |kernel: &Kernel| Statistics::of(target, &kernels::load(target, &kernel.file).unwrap()).cycles;
    compiled.filter(|kernel| kernel.cycles > 0).map(|kernel| [ours(&kernel) as f64, kernel.cycles as f64]).collect()
}

fn correlation(pairs: &[[f64; 2]]) -> f64 {
    let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let moment = |a: usize, b: usize| pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum::<f64>();
    moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()
}

#[test]
#[ignore = "needs the peers"]
fn cycles_track_mesas_estimate() {
    for target in peers::targets() {
        let pairs = estimates(target);
        let mut ratios: Vec<f64> = pairs.iter().map(|[ours, mesas]| ours / mesas).collect();
        ratios.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 5, 9].map(|tenths| ratios[ratios.len() * tenths / 10]);
        let correlation = correlation(&pairs.iter().map(|pair| pair.map(f64::ln)).collect::<Vec<_>>());
        println!(
            "{target}, {} kernels: median {median:.2}, tenths {low:.2} to {high:.2}, correlation {correlation:.3}",
            pairs.len()
        );
        assert!(correlation > 0.9);
    }
}
