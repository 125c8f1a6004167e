//! What kernels cost: as a table or JSON, beside a baseline, and within budgets.

mod baseline;
mod bound;
mod budget;
mod record;
mod table;

use std::path::PathBuf;
use std::time::Instant;

use super::args::{Link, StatsArgs};
use super::batch::Console;
use super::inputs::{self, Job};
use super::{Error, Status, html, output};
use crate::{Compiler, Options};
use baseline::Comparison;
pub(super) use bound::Bound;
pub(super) use budget::{Budget, Tolerance};
use record::{KernelRecord, Record};

/// What is learnt about one program.
struct Measured {
    record: Record,
    /// Why its shaders spill or lose a width.
    pressure: Vec<String>,
    page: Option<html::ProgramView>,
}

pub(super) fn stats(args: &StatsArgs) -> Result<Status, Error> {
    output::refuse_shader_name("--html", args.html.as_deref())?;
    let baseline = args.baseline.as_deref().map(record::read_all).transpose()?;
    let jobs = args.sources.jobs(Link::Name)?;
    let kept = args.keep.as_deref().map(|directory| inputs::mirror(&jobs, directory)).transpose()?;
    // Debug information takes time, and JSON reports the time.
    let options = Options { debug_info: !args.json || args.html.is_some(), ..args.sources.options.to_options() };
    let tasks: Vec<_> =
        jobs.iter().enumerate().map(|(index, job)| (job, kept.as_ref().map(|kept| &kept[index]))).collect();
    let (status, measured) = args.sources.batch().run(&tasks, |compiler, &(job, kept), console| {
        let measured = measure(args, &options, compiler, job, kept, console)?;
        if args.json {
            console.say(serde_json::to_string(&measured.record).expect("a record is plain data"));
        }
        Ok(measured)
    })?;

    let records: Vec<_> = measured.iter().map(|each| &each.record).collect();
    let mut report = Vec::new();
    let mut excesses: Vec<_> = args.budget.iter().flat_map(|budget| budget.excesses(&records)).collect();
    if let Some(baseline) = &baseline {
        let comparison = Comparison::new(baseline, &records);
        report.extend(comparison.describe());
        excesses.extend(comparison.excesses(&args.max_regression));
    } else if !args.json {
        report.extend(table::table(&records));
        report.extend(measured.iter().flat_map(|each| each.pressure.iter().cloned()));
    }
    let mut console = Console::new(args.sources.message_format);
    report.iter().for_each(|line| if args.json { console.remark(line) } else { console.say(line) });
    html::save(&mut console, args.html.as_deref(), measured.into_iter().filter_map(|each| each.page))?;
    console.flush()?;

    let mut console = Console::new(args.sources.message_format);
    excesses.iter().for_each(|excess| console.error(&Error::Failed(excess.clone())));
    console.flush()?;
    Ok(status.max(if excesses.is_empty() { Status::Success } else { Status::OverBudget }))
}

fn measure(
    args: &StatsArgs,
    options: &Options,
    compiler: &mut Compiler,
    job: &Job,
    kept: Option<&PathBuf>,
    console: &mut Console,
) -> Result<Measured, Error> {
    let start = Instant::now();
    let (compilation, units) = args.sources.load_and(job, options, |units, options| compiler.compile(units, options));
    let time = start.elapsed();
    job.report(&compilation, console);
    let mut measured = Measured { record: Record::new(job, &compilation, time), pressure: Vec::new(), page: None };
    let Some(program) = &compilation.program else { return Ok(measured) };
    for (stage, kernel) in program.kernels() {
        let file = kept.map(|name| name.with_added_extension(format!("{stage}.simd{}.bin", kernel.simd)));
        file.iter().try_for_each(|file| console.save(file, &kernel.code))?;
        measured.record.kernels.push(KernelRecord::new(program.target, stage, kernel, file));
    }
    for shader in &program.shaders {
        if let Some(peak) = &shader.pressure_peak {
            let outcome = if shader.kernels.iter().any(|kernel| kernel.statistics.spills > 0) {
                "spills"
            } else {
                "loses a width"
            };
            measured.pressure.push(format!("\n{}: the {} shader {outcome}.", job.label(), shader.stage()));
            measured.pressure.extend(peak.explain(program.target));
        }
    }
    measured.page = args.html.is_some().then(|| html::ProgramView::new(job.label(), program, &units));
    Ok(measured)
}
