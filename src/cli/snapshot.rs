//! Golden files: a program's text form, kept beside its source.

use std::io::ErrorKind;

use similar::TextDiff;

use super::args::{Link, SnapshotArgs};
use super::batch::Console;
use super::{Error, Status, inputs};
use crate::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Same,
    Changed,
    Missing,
    Broken,
}

pub(super) fn snapshot(args: &SnapshotArgs) -> Result<Status, Error> {
    let jobs = args.sources.jobs(Link::Name)?;
    let options = args.sources.options.to_options()?;
    let suffix = format!("{}.golden", options.target);
    let goldens = inputs::distinct(&jobs, jobs.iter().map(|job| job.name.with_added_extension(&suffix)).collect())?;
    let tasks: Vec<_> = jobs.iter().zip(&goldens).collect();
    let (status, outcomes) = args.sources.batch().run(&tasks, |compiler, &(job, path), console| {
        let (compilation, _) = args.sources.load_and(job, &options, |units, options| compiler.compile(units, options));
        job.report(&compilation, console);
        let Some(text) = compilation.program.map(|program| program.to_string()) else { return Ok(Outcome::Broken) };
        let golden = match std::fs::read(path) {
            Ok(bytes) => Some(Source::new("", bytes).text().into_owned()),
            Err(why) if why.kind() == ErrorKind::NotFound => None,
            Err(why) => return Err(Error::file("read", path, why)),
        };
        match &golden {
            Some(golden) if golden.trim_end() == text.trim_end() => return Ok(Outcome::Same),
            _ if args.update => {
                console.save(path, text.as_bytes())?;
                console.say(format_args!("updated {}", path.display()));
            }
            Some(golden) => {
                let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(golden, &text);
                console.say(diff.unified_diff().header(&path.to_string_lossy(), &job.label()));
            }
            None => console.say(format_args!("missing {}", path.display())),
        }
        console.raise(if args.update { Status::Success } else { Status::Failed });
        Ok(if golden.is_some() { Outcome::Changed } else { Outcome::Missing })
    })?;

    let count = |outcome| outcomes.iter().filter(|&&each| each == outcome).count();
    let (same, changed, new) = (count(Outcome::Same), count(Outcome::Changed), count(Outcome::Missing));
    let mut console = Console::default();
    console.say(format_args!(
        "{same} unchanged, {changed} changed, {new} new, {} failed",
        jobs.len() - same - changed - new
    ));
    if !args.update && changed + new > 0 {
        console.say("Run again with --update to accept the changes.");
    }
    console.flush()?;
    Ok(status)
}
