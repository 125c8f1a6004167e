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
use crate::{Compiler, Options, Program};
use baseline::Comparison;
pub(super) use bound::Bound;
pub(super) use budget::{Budget, Tolerance};
use record::{KernelRecord, Record};

/// What is learnt about one program on one target.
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
    let debug_info = !args.json || args.html.is_some();
    let targets = args.sources.options.for_each_target().into_iter();
    let targets: Vec<_> = targets.map(|options| Options { debug_info, ..options }).collect();
    let tasks: Vec<_> =
        jobs.iter().enumerate().map(|(index, job)| (job, kept.as_ref().map(|kept| &kept[index]))).collect();
    let (status, programs) = (args.sources.batch())
        .run(&tasks, |compiler, &(job, kept), console| measure(args, &targets, compiler, job, kept, console))?;
    let measured: Vec<_> = programs.into_iter().flatten().collect();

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
    targets: &[Options],
    compiler: &mut Compiler,
    job: &Job,
    kept: Option<&PathBuf>,
    console: &mut Console,
) -> Result<Vec<Measured>, Error> {
    let mut shown = Vec::new();
    let for_target = |options: &Options| {
        let start = Instant::now();
        let (mut compilation, units) =
            args.sources.load_and(job, options, |units, options| compiler.compile(units, options));
        let record = Record::new(job, options.target, &compilation, start.elapsed());
        // Most messages are the same for every target.
        compilation.diagnostics.retain(|diagnostic| !shown.contains(diagnostic));
        job.report(&compilation, console);
        shown.append(&mut compilation.diagnostics);

        let mut measured = Measured { record, pressure: Vec::new(), page: None };
        if let Some(program) = &compilation.program {
            let (label, kept) = match (targets.len(), options.target) {
                (1, _) => (job.label(), kept.cloned()),
                (_, target) => (
                    format!("{} on {target}", job.label()),
                    kept.map(|name| name.with_added_extension(target.to_string())),
                ),
            };
            for (stage, kernel) in program.kernels() {
                let file =
                    kept.as_ref().map(|name| name.with_added_extension(format!("{stage}.simd{}.bin", kernel.simd)));
                file.iter().try_for_each(|file| console.save(file, &kernel.code))?;
                measured.record.kernels.push(KernelRecord::new(program.target, stage, kernel, file));
            }
            measured.pressure = explain_pressure(&label, program);
            measured.page = args.html.is_some().then(|| html::ProgramView::new(label, program, &units));
        }
        if args.json {
            console.say(serde_json::to_string(&measured.record).expect("a record is plain data"));
        }
        Ok(measured)
    };
    targets.iter().map(for_target).collect()
}

fn explain_pressure(label: &str, program: &Program) -> Vec<String> {
    let mut lines = Vec::new();
    for shader in &program.shaders {
        let Some(peak) = &shader.pressure_peak else { continue };
        let spills = shader.kernels.iter().any(|kernel| kernel.statistics.spills > 0);
        let outcome = if spills { "spills" } else { "loses a width" };
        lines.push(format!("\n{label}: the {} shader {outcome}.", shader.stage()));
        lines.extend(peak.explain(program.target));
    }
    lines
}
