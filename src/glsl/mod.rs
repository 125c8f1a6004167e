//! The GLSL front end: from the text of one compilation unit to its typed tree.

mod ast;
mod extension;
mod lexer;
mod literal;
mod names;
mod parse;
mod preprocess;
mod terminal;

use crate::source::{Includer, Source};
use crate::tree::Context;

/// The text of a unit after preprocessing. `None` means that errors were reported.
pub fn preprocess_only(context: &mut Context<'_>, source: &Source, includer: &dyn Includer) -> Option<String> {
    let errors_before = context.diagnostics.error_count();
    let unit = preprocess::preprocess(context, source, includer)?;
    (context.diagnostics.error_count() == errors_before).then(|| preprocess::print(&unit, &context.sources))
}
