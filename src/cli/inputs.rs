//! From the paths on a command line to programs: which files belong together, and what their outputs are called.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use walkdir::WalkDir;

use super::Error;
use super::args::{Link, SourceArgs};
use super::batch::{Batch, Console};
use super::output::is_standard_stream;
use super::shader_test::ShaderTest;
use crate::{Compilation, Diagnostic, Errors, Options, Source, Stage, Unit, limits};

/// The files of one program.
pub(super) struct Job {
    /// As they were given.
    pub sources: Vec<PathBuf>,
    /// The one file, or what several have in common. An output's name adds a suffix to it.
    pub name: PathBuf,
}

pub(super) fn is_shader_test(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("shader_test"))
}

pub(super) fn is_shader(path: &Path) -> bool {
    is_shader_test(path) || Stage::from_path(path).is_some()
}

/// Replaces each directory with the wanted files below it, in order of name.
pub(super) fn expand(paths: &[PathBuf], wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
    let mut files = IndexSet::new();
    for path in paths {
        // A suffix is taken at its word, which saves a system call for each file.
        if wanted(path) || !path.is_dir() {
            files.insert(path.clone());
            continue;
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
        let entries = entries.map_err(|why| Error::file("list", path, why))?.into_iter();
        let found = entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
        let mut found = found.filter(|path| wanted(path)).peekable();
        if found.peek().is_none() {
            return Err(Error::Failed(format!("`{}` holds no file that this command takes", path.display())));
        }
        files.extend(found);
    }
    Ok(files.into_iter().collect())
}

impl SourceArgs {
    pub fn batch(&self) -> Batch {
        Batch { threads: self.options.jobs, format: self.message_format }
    }

    /// The programs, in the order of their first files. A plain `--link` means `automatic`.
    pub fn jobs(&self, automatic: Link) -> Result<Vec<Job>, Error> {
        #[derive(PartialEq, Eq, Hash)]
        enum Key {
            Alone(usize),
            Stem(PathBuf),
            All,
        }
        let link = self.link.map(|link| if link == Link::Auto { automatic } else { link });
        let mut groups = IndexMap::<Key, Vec<PathBuf>>::new();
        for (index, path) in expand(&self.files, is_shader)?.into_iter().enumerate() {
            let key = match (link, Stage::split_path(&path)) {
                (Some(Link::All), _) if !is_shader_test(&path) => Key::All,
                (Some(Link::Name), Some((stem, stage))) if stage != Stage::Compute => Key::Stem(stem),
                _ => Key::Alone(index),
            };
            groups.entry(key).or_default().push(path);
        }
        let job = |sources: Vec<PathBuf>| {
            let stem = Stage::split_path(&sources[0]).filter(|_| sources.len() > 1).map(|(stem, _)| stem);
            let name = if is_standard_stream(&sources[0]) { "stdin".into() } else { sources[0].clone() };
            Job { name: stem.unwrap_or(name), sources }
        };
        Ok(groups.into_values().map(job).collect())
    }

    /// Reads a program's files and hands them to `action`.
    pub fn load_and(
        &self,
        job: &Job,
        options: &Options,
        action: impl FnOnce(&[Unit], &Options) -> Compilation,
    ) -> (Compilation, Vec<Unit>) {
        match self.load(job, options) {
            Ok((units, options)) => (action(&units, &options), units),
            Err(Errors(diagnostics)) => (Compilation { diagnostics, ..Compilation::default() }, Vec::new()),
        }
    }

    fn load<'a>(&self, job: &Job, options: &'a Options) -> Result<(Vec<Unit>, Cow<'a, Options>), Errors> {
        let mut units = job.sources.iter().map(|path| read_unit(path)).collect::<Result<Vec<_>, _>>()?;
        if is_shader_test(&job.sources[0]) {
            let test = ShaderTest::parse(&units[0].source).map_err(|why| Diagnostic::error(why.to_string()))?;
            let options = test.options(options);
            return Ok((test.units, Cow::Owned(options)));
        }
        units.iter_mut().for_each(|unit| unit.stage = self.stage.or(unit.stage));
        Ok((units, Cow::Borrowed(options)))
    }
}

/// Reads a file, or stdin for `-`.
pub(super) fn read_unit(path: &Path) -> Result<Unit, Errors> {
    if !is_standard_stream(path) {
        return Unit::read(path);
    }
    // One byte past the limit is enough for the compiler to refuse it.
    let mut bytes = Vec::new();
    let read = io::stdin().take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|why| Diagnostic::error(format!("cannot read stdin: {why}")))?;
    Ok(Unit { stage: None, source: Source::new("<stdin>", bytes) })
}

impl Job {
    /// The sources, for a message.
    pub fn label(&self) -> String {
        self.sources.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" + ")
    }

    /// Shows a compilation's messages. One that has no place of its own names the program.
    pub fn report(&self, compilation: &Compilation, console: &mut Console) {
        for diagnostic in &compilation.diagnostics {
            let label = if diagnostic.location.is_none() { self.label() } else { String::new() };
            match diagnostic.message.contains(&label) {
                true => console.diagnostic(diagnostic),
                false => console.diagnostic(&Diagnostic {
                    message: format!("{label}: {}", diagnostic.message),
                    ..diagnostic.clone()
                }),
            }
        }
    }
}

/// Each job's name in `directory`, keeping its path below the directory that holds them all.
pub(super) fn mirror(jobs: &[Job], directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let here = std::env::current_dir().map_err(|why| Error::file("find", Path::new("."), why))?;
    let names: Vec<_> = jobs.iter().map(|job| tidy(&here.join(&job.name))).collect();
    let mut common = names.first().and_then(|name| name.parent()).unwrap_or(&here);
    for name in &names {
        while !name.parent().unwrap_or(name).starts_with(common)
            && let Some(parent) = common.parent()
        {
            common = parent;
        }
    }
    let below = |name: &PathBuf| {
        let parts = name.strip_prefix(common).unwrap_or(name).components();
        directory.join(parts.filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    };
    distinct(jobs, names.iter().map(below).collect())
}

/// `paths`, one for each job, if no two are the same.
pub(super) fn distinct(jobs: &[Job], paths: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
    let mut owners = HashMap::with_capacity(paths.len());
    for (job, path) in jobs.iter().zip(&paths) {
        if let Some(other) = owners.insert(path, job) {
            let (first, second, path) = (other.label(), job.label(), path.display());
            return Err(Error::Usage(format!(
                "the outputs of `{first}` and `{second}` would both be named after `{path}`"
            )));
        }
    }
    Ok(paths)
}

/// A path with `.` and `..` resolved by its text alone.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn mirrored(names: &[&str]) -> Result<Vec<PathBuf>, Error> {
        let jobs: Vec<_> = names.iter().map(|name| Job { sources: vec![name.into()], name: name.into() }).collect();
        mirror(&jobs, Path::new("out"))
    }

    #[test]
    fn outputs_stay_inside_their_directory() {
        assert_eq!(mirrored(&["a/b/x.frag"]).unwrap(), [Path::new("out/x.frag")]);
        assert_eq!(
            mirrored(&["a/b/x", "a/b/../c/x", "./a/b"]).unwrap(),
            ["out/b/x", "out/c/x", "out/b"].map(PathBuf::from)
        );
    }

    #[test]
    fn two_programs_of_one_name_clash() {
        assert_matches!(mirrored(&["a/x", "a/b/../x"]), Err(Error::Usage(_)));
    }
}
