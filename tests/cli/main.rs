//! The command line, run as a user would run it.

mod compile;
mod depfiles;
mod formats;
mod kernels;
mod readme;
mod run;
mod samples;
mod snapshot;
mod stats;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const VERTEX: &str = "#version 330\nin vec4 p;\nout vec2 uv;\nvoid main() { uv = p.zw; gl_Position = p; }\n";
const FRAGMENT: &str = "#version 330\nin vec2 uv;\nout vec4 c;\nvoid main() { c = vec4(uv, uv * uv); }\n";
const COMPUTE: &str = "#version 430\nlayout(local_size_x = 8) in;\nbuffer B { uint n[]; };\n\
    void main() { n[gl_GlobalInvocationID.x] += 1u; }\n";
const BROKEN: &str = "#version 330\nout vec4 c;\nvoid main() { c = missing; }\n";

/// A directory to work in.
struct Project(TempDir);

/// What a command did.
#[derive(Debug)]
struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A project with a copy of the samples in `shaders`.
    fn with_samples() -> Self {
        let project = Self::new(&[]);
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")).unwrap() {
            let entry = entry.unwrap();
            project.write(&format!("shaders/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|why| panic!("{name}: {why}"))
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The files below a directory, in order.
    fn files(&self, directory: &str) -> Vec<String> {
        let root = self.path(directory);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| file.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/")).collect()
    }

    /// Runs a command line, quoted as for a shell.
    fn run(&self, line: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_glisa"));
        let output =
            command.args(shlex::split(line).unwrap()).current_dir(&self.0).env("NO_COLOR", "1").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.code, 0, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    /// Runs a command that must exit with `code`, and say `words` on stderr.
    #[track_caller]
    fn fail(&self, line: &str, code: i32, words: &str) -> Outcome {
        let outcome = self.run(line);
        assert!(outcome.code == code && outcome.stderr.contains(words), "{line}\n{outcome:#?}");
        outcome
    }
}
