//! Running `.shader_test` files on the simulator.

use std::path::Path;

use super::args::RunArgs;
use super::batch::Batch;
use super::shader_test::{self, Failure, Picture, Record, Settings, ShaderTest};
use super::{Error, Status, inputs, output};
use crate::{Compiler, Options, sim};

pub(super) fn run(args: &RunArgs) -> Result<Status, Error> {
    output::refuse_shader_name("--png", args.png.as_deref())?;
    let tests = inputs::expand(&args.tests, inputs::is_shader_test)?;
    if args.png.is_some() && tests.len() > 1 {
        return Err(Error::Usage(format!("--png takes one test, and there are {}", tests.len())));
    }
    let options = args.options.to_options()?;
    let simulator = sim::Config {
        seed: args.seed,
        hostile: !args.lenient,
        perturb_math: args.perturb_math,
        timed: args.cycles,
        ..sim::Config::default()
    };
    let settings = Settings { simulator, keep_picture: args.png.is_some(), trace: args.trace };
    let batch = Batch { threads: args.options.jobs, ..Batch::default() };
    let (status, _) = batch.run(&tests, |compiler, path, console| {
        let mut record = Record::default();
        let outcome = run_one(compiler, path, &options, settings, &mut record);
        console.stdout.extend(record.trace.bytes());
        for (&(stage, simd), totals) in &record.profile.0 {
            let [cycles, issue, instructions] = [totals.cycles, totals.issue_cycles, totals.instructions]
                .map(|sum| sum as f64 / totals.invocations as f64);
            console.say(format_args!(
                "// {stage} SIMD{simd}, for each of {} invocations: {cycles:.2} cycles, {issue:.2} issuing, \
                 {instructions:.2} instructions",
                totals.invocations
            ));
        }
        let one_line = |why: &str| why.split_whitespace().collect::<Vec<_>>().join(" ");
        match &outcome {
            Ok(()) => console.say(format_args!("pass {}", path.display())),
            Err(Failure::Failed(why)) => console.say(format_args!("fail {}: {}", path.display(), one_line(why))),
            Err(Failure::Unsupported(why)) => {
                console.say(format_args!("unsupported {}: {}", path.display(), one_line(why)))
            }
        }
        console.raise(if outcome.is_ok() { Status::Success } else { Status::Failed });
        match (&args.png, &record.picture) {
            (Some(file), Some(picture)) => {
                console.save(file, &to_png(picture).map_err(|why| Error::file("write", file, why))?)
            }
            (Some(file), None) => Err(Error::file("write", file, "the test drew no picture")),
            (None, _) => Ok(()),
        }
    })?;
    Ok(status)
}

fn run_one(
    compiler: &mut Compiler,
    path: &Path,
    options: &Options,
    settings: Settings,
    record: &mut Record,
) -> Result<(), Failure> {
    let file = inputs::read_unit(path).map_err(|errors| Failure::Failed(errors.0[0].message.clone()))?.source;
    shader_test::run(compiler, &ShaderTest::parse(&file)?, options, settings, record)
}

fn to_png(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.pixels)?;
    writer.finish()?;
    Ok(file)
}
