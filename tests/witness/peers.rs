//! The outside compilers and suites, and how much of them to use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use glisa::Target;
use strum::VariantArray;

/// The folder that holds the `peer` tool, the corpus and the test lists.
pub fn shared() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    env::var_os("GLISA_SHARED").map_or_else(beside, PathBuf::from)
}

/// Runs `peer`, and returns what it prints or why it failed.
pub fn peer(arguments: &[&dyn AsRef<OsStr>]) -> Result<String, String> {
    let tool = shared().join("peers/peer");
    let output = Command::new(&tool).args(arguments).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {}: {error}; set GLISA_SHARED", tool.display()));
    let [printed, complaint] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    if output.status.success() { Ok(printed) } else { Err(complaint + &printed) }
}

/// Where `piglit` or `mesa-source` is installed.
pub fn path(what: &str) -> PathBuf {
    peer(&[&"path", &what]).unwrap().trim().into()
}

/// The target that `GLISA_TARGET` names, or all of them.
pub fn targets() -> impl Iterator<Item = Target> {
    let chosen = env::var("GLISA_TARGET").ok().map(|name| name.parse::<Target>().expect("GLISA_TARGET is a target"));
    Target::VARIANTS.iter().copied().filter(move |&target| chosen.is_none_or(|chosen| chosen == target))
}

/// One in every `GLISA_SAMPLE` items, or all of them.
pub fn sample<T>(items: Vec<T>) -> Vec<T> {
    items.into_iter().step_by(sampling()).collect()
}

fn sampling() -> usize {
    env::var("GLISA_SAMPLE").map_or(1, |every| every.parse().expect("GLISA_SAMPLE is a number"))
}

/// The files below a folder that have an extension, in order.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.expect("the folder can be read").into_path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// A folder of the peers' output, which `fill` makes the first time that it is needed.
pub fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let root = env::var_os("GLISA_WITNESS_CACHE").map_or_else(|| env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from);
    let folder = root.join(name);
    fs::create_dir_all(&folder).expect("the cache can be written");
    let done =
        fs::File::options().create(true).append(true).open(folder.join("done")).expect("the cache can be written");
    done.lock().expect("the cache can be locked");
    if done.metadata().expect("the file is open").len() == 0 {
        fill(&folder);
        done.set_len(1).expect("the cache can be written");
    }
    folder
}

/// The corpus's programs, or a sample of them, each by its one or its last file.
pub fn corpus() -> Vec<PathBuf> {
    sample(["shader_test", "frag", "comp"].map(|kind| files(&shared().join("corpus"), kind)).concat())
}

/// Mesa's kernels for the corpus, or for a sample of it.
pub fn corpus_kernels(target: Target) -> Vec<PathBuf> {
    let folder = cached(&format!("mesa-{target}-{}", sampling()), |folder| {
        let (programs, gpu) = (corpus(), target.to_string());
        let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"mesa", &"--gpu", &gpu, &"--out", &folder];
        arguments.extend(programs.iter().map(|path| path as &dyn AsRef<OsStr>));
        peer(&arguments).unwrap();
    });
    let kernels = files(&folder, "bin");
    assert!(!kernels.is_empty(), "Mesa compiled nothing");
    kernels
}

/// Fails, showing the first of the failures, unless there are none.
pub fn expect_none(target: Target, failures: &[String], total: usize) {
    println!("{target}: {} of {total} pass", total - failures.len());
    assert!(
        failures.is_empty(),
        "{target}: {} of {total} fail:\n{}",
        failures.len(),
        failures[..failures.len().min(2000)].join("\n")
    );
}
