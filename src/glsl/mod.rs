//! The GLSL front end: from the text of one compilation unit to its typed tree.
//!
//! Each phase runs only if those before it found no error, since what it said of broken input would be noise.

mod ast;
mod environment;
mod extension;
mod lexer;
mod literal;
mod names;
mod parse;
mod preprocess;
mod sema;
mod terminal;

use crate::Stage;
use crate::builtin::Feature;
use crate::source::{Diagnostics, Includer, Source, Span};
use crate::tree::{Context, Unit};

/// The text of a unit after preprocessing. `None` means that errors were reported.
pub fn preprocess_only(context: &mut Context<'_>, source: &Source, includer: &dyn Includer) -> Option<String> {
    let unit = without_errors(context, |context| preprocess::preprocess(context, source, None, includer))?;
    Some(preprocess::print(&unit, &context.sources))
}

/// The typed tree of a unit. `None` means that errors were reported.
///
/// `#pragma shader_stage` gives the stage if `stage` does not.
pub fn compile<'a>(
    context: &mut Context<'a>,
    source: &Source,
    stage: Option<Stage>,
    includer: &dyn Includer,
) -> Option<Unit<'a>> {
    let mut unit = without_errors(context, |context| preprocess::preprocess(context, source, stage, includer))?;
    let Some(stage) = unit.dialect.stage else {
        report_unknown_stage(&mut context.diagnostics, unit.start, &source.name);
        return None;
    };
    unit.dialect.env = context.options.target_env.unwrap_or_else(|| environment::detect(&unit));
    let (mut features, messages_before) = (unit.dialect.features(), context.diagnostics.message_count());
    // GLSL 1.40 has no profiles, and drivers give it the fixed-function built-ins unasked.
    if unit.dialect.version.number == 140 && !context.options.pedantic {
        features = features.with(Feature::Compatibility);
    }
    if features.has(Feature::GpuShader4) {
        unit.join_unsigned_int();
    }
    let tree = without_errors(context, |context| {
        let declarations = parse::parse(context, &unit, features)?;
        Some(sema::analyze(context, &unit, declarations, stage, features))
    });
    if let Some((span, why)) = unit.dialect.refused
        && let Some(error) = context.diagnostics.first_error_after(messages_before)
    {
        error.note(span, format!("this may be the cause: {why}"));
    }
    tree
}

fn report_unknown_stage(diagnostics: &mut Diagnostics, span: Span, file: &str) {
    let file = file.to_ascii_lowercase();
    match file.trim_end_matches(".glsl").rsplit_once('.').map(|(_, suffix)| suffix) {
        Some("rgen" | "rint" | "rahit" | "rchit" | "rmiss" | "rcall") => {
            diagnostics.error(span, "ray tracing is not supported")
        }
        Some("mesh" | "task") => diagnostics.error(span, "mesh and task shaders are not supported"),
        _ => diagnostics
            .error(span, "the stage of this shader is not known")
            .help("give it a suffix such as `.frag`, or use `#pragma shader_stage` or `-fshader-stage`"),
    };
}

/// The result of `phase`, unless it reports an error.
fn without_errors<'a, T>(context: &mut Context<'a>, phase: impl FnOnce(&mut Context<'a>) -> Option<T>) -> Option<T> {
    let errors_before = context.diagnostics.error_count();
    phase(context).filter(|_| context.diagnostics.error_count() == errors_before)
}
