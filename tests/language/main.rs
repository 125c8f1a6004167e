//! The language as users meet it: its rules, messages, files and limits.

mod files;
mod limits;
mod messages;
mod mutation;
mod preprocessor;
#[path = "../fuzz/properties.rs"]
mod properties;
mod rules;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use glisa::{Compilation, Compiler, IncludeKind, Includer, Options, Source, Stage, Unit};

fn check(stage: Stage, text: &str, options: &Options) -> Compilation {
    Compiler::scope(|compiler| compiler.check(&[Unit::new(stage, "shader", text)], options))
}

/// The files under a folder of the project, in order of name.
fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name();
    walk.into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

/// Headers by name.
struct Headers(Vec<(&'static str, Vec<u8>)>);

impl Includer for Headers {
    fn include(&self, name: &str, _: IncludeKind, _: &str) -> io::Result<Source> {
        let found = self.0.iter().find(|header| header.0 == name).ok_or(io::ErrorKind::NotFound)?;
        Ok(Source::new(name, found.1.clone()))
    }
}

fn with_headers<T: Into<Vec<u8>>>(headers: impl IntoIterator<Item = (&'static str, T)>) -> Options {
    let headers = Headers(headers.into_iter().map(|(name, text)| (name, text.into())).collect());
    Options { includer: Arc::new(headers), ..Options::default() }
}

/// Each input in `tests/fuzz/findings` once broke the property that its folder is named for.
#[test]
fn what_the_fuzzers_found_stays_fixed() {
    let findings = files_in("tests/fuzz/findings");
    assert!(!findings.is_empty());
    for path in findings {
        let property = match path.parent().and_then(Path::file_name).unwrap().to_str().unwrap() {
            "preprocess" => properties::preprocess,
            "parse" => properties::parse,
            "compile" => properties::compile,
            "elf" => properties::elf,
            "decode" => properties::decode,
            other => panic!("`{other}` is not a fuzz target"),
        };
        println!("{}", path.display());
        property(&fs::read(path).unwrap());
    }
}
