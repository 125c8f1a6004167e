//! Help that no rule of the language demands: suggestions for unknown names, and warnings about variables.

use super::Analyzer;
use super::scope::Entity;
use crate::builtin::{Builtin, variable};
use crate::glsl::ast::Name;
use crate::glsl::terminal::Keyword;
use crate::source::{Pending, Span};
use crate::tree::{Usage, Variable};

/// Longer names are not compared, since that takes quadratic time.
const LONGEST_SUGGESTION: usize = 64;

const MOST_COMPARISONS: usize = 4096;

/// What an unknown name was used as.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Wanted {
    Variable,
    Function,
    Type,
}

/// A read of a local variable that no earlier line sets.
pub(super) struct EarlyRead<'a> {
    variable: &'a Variable<'a>,
    span: Span,
    /// A later line may set it for the next iteration.
    in_loop: bool,
}

/// Adds the candidate that `name` is most likely a slip for, if any is close.
pub(super) fn suggest<'n>(error: &mut Pending, name: &str, candidates: impl IntoIterator<Item = &'n str>) {
    let (folded, allowed) = (name.to_lowercase(), name.len() / 3);
    let is_comparable = |it: &&str| name.len() <= LONGEST_SUGGESTION && it.len().abs_diff(name.len()) <= allowed;
    let distance = |it: &'n str| (strsim::osa_distance(&folded, &it.to_lowercase()), it);
    let comparable = candidates.into_iter().filter(|&it| it != name).filter(is_comparable);
    let closest = comparable.take(MOST_COMPARISONS).map(distance).min();
    if let Some((_, candidate)) = closest.filter(|&(distance, _)| distance <= allowed) {
        error.help(format!("did you mean `{candidate}`?"));
    }
}

impl<'a> Analyzer<'a, '_> {
    /// Reports a name that means nothing.
    #[cold]
    pub(super) fn report_unknown(&mut self, name: Name, wanted: Wanted) {
        let text = self.text(name.symbol);
        let mut candidates = Vec::new();
        let suits = |entity: &Entity<'_>| match entity {
            Entity::Variable(variable) => wanted == Wanted::Variable && !variable.ty.is_error(),
            Entity::Member(..) => wanted == Wanted::Variable,
            Entity::Type(_) => wanted != Wanted::Variable,
            Entity::Function => wanted == Wanted::Function,
            Entity::Constant(_) | Entity::Block => false,
        };
        candidates.extend(self.scopes.visible().filter(|(_, it)| suits(it)).map(|(symbol, _)| self.text(symbol)));
        let builtins = variable::declarations().filter(|it| it.stages.has(self.stage) && self.has(it.feature));
        match wanted {
            Wanted::Variable => candidates.extend(builtins.map(|declaration| declaration.name)),
            Wanted::Function => Builtin::names().for_each(|name| candidates.push(name)),
            Wanted::Type => candidates.extend(["float", "int", "uint", "bool", "vec2", "vec3", "vec4", "mat4"]),
        }
        match Keyword::explain(text, self.features, self.version) {
            Some(explanation) => _ = self.error(name.span, explanation),
            None => suggest(self.error(name.span, format!("there is no {wanted} called `{text}`")), text, candidates),
        }
    }

    /// Notes the first use of a variable with no initializer, which is a read.
    #[cold]
    pub(super) fn note_early_read(&mut self, variable: &'a Variable<'a>, span: Span) {
        self.frame.early_reads.push(EarlyRead { variable, span, in_loop: self.frame.loops > 0 });
    }

    /// Warns about the locals of the function that has just ended.
    pub(super) fn lint_locals(&mut self) {
        let diagnostics = &mut self.context.diagnostics;
        // An error may have hidden a use.
        if !diagnostics.wants_warnings() || diagnostics.has_errors() {
            return;
        }
        for variable in self.frame.locals.iter().filter(|local| !local.is_used() && !local.name.starts_with('_')) {
            diagnostics.warning(variable.span, format!("`{}` is never used", variable.name));
        }
        for read in self.frame.early_reads.iter().filter(|read| !read.in_loop || !read.variable.is(Usage::WRITTEN)) {
            let message = format!("`{}` is read before it is given a value", read.variable.name);
            diagnostics.warning(read.span, message).note(read.variable.span, "it is declared here");
        }
    }
}
