//! Messages as the compiler collects them: cheap, and placed by span.

use super::{Diagnostic, FrontOptions, Note, Severity, SourceMap, Span, Warnings, limits};

/// How many steps of a chain of macros or includes a message shows.
const CHAIN_SHOWN: usize = 6;

/// A message whose spans are not yet turned into files and lines.
#[derive(Clone, Debug)]
pub struct Pending {
    severity: Severity,
    span: Span,
    message: String,
    notes: Vec<(Span, String)>,
}

impl Pending {
    /// Adds a remark about another place.
    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Self {
        self.notes.push((span, message.into()));
        self
    }

    /// Adds a remark about no place.
    pub fn help(&mut self, message: impl Into<String>) -> &mut Self {
        self.note(Span::NONE, message)
    }

    fn resolve(self, map: &SourceMap) -> Diagnostic {
        let expansions = std::iter::successors(map.expansion(self.span), |&(_, call)| map.expansion(call));
        let expansions = expansions.map(|(spelled, _)| (spelled, "expanded from this macro".into()));
        let includes = std::iter::successors(map.included_at(self.span), |&at| map.included_at(at));
        let includes = includes.map(|at| (at, "included from here".into()));
        let notes = expansions.take(CHAIN_SHOWN).chain(includes.take(CHAIN_SHOWN)).chain(self.notes);
        Diagnostic {
            severity: self.severity,
            message: self.message,
            location: map.location(self.span),
            notes: notes.map(|(span, message)| Note { message, location: map.location(span) }).collect(),
        }
    }
}

/// The messages of one compilation.
#[derive(Debug, Default)]
pub struct Diagnostics {
    pending: Vec<Pending>,
    /// Takes the notes of a message that is not reported.
    dropped: Option<Pending>,
    errors: usize,
    warning_count: usize,
    warnings: Warnings,
    pedantic: bool,
}

impl Diagnostics {
    /// An empty list that treats warnings as `options` say.
    pub fn new(options: &FrontOptions) -> Self {
        Self { warnings: options.warnings, pedantic: options.pedantic, ..Self::default() }
    }

    /// Reports an error.
    #[cold]
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Pending {
        self.errors += 1;
        self.push(self.errors <= limits::ERRORS, Severity::Error, span, message.into())
    }

    /// Reports a warning.
    #[cold]
    pub fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Pending {
        match self.warnings {
            Warnings::Deny => self.error(span, message),
            warnings => {
                self.warning_count += usize::from(warnings == Warnings::Report);
                self.push((1..=limits::WARNINGS).contains(&self.warning_count), Severity::Warning, span, message.into())
            }
        }
    }

    /// Reports what the specification forbids but drivers accept: a warning, or an error when pedantic.
    #[cold]
    pub fn pedantic(&mut self, span: Span, message: impl Into<String>) -> &mut Pending {
        if self.pedantic { self.error(span, message) } else { self.warning(span, message) }
    }

    /// How many errors there have been.
    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether further errors would be dropped, so that there is no use in looking for them.
    pub fn is_full(&self) -> bool {
        self.errors > limits::ERRORS
    }

    /// How many messages have been kept.
    pub fn message_count(&self) -> usize {
        self.pending.len()
    }

    /// The first error after so many messages.
    pub fn first_error_after(&mut self, messages: usize) -> Option<&mut Pending> {
        self.pending[messages..].iter_mut().find(|pending| pending.severity == Severity::Error)
    }

    /// Whether there has been an error.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether a warning would be seen, so that analyses that only warn can be skipped.
    pub fn wants_warnings(&self) -> bool {
        self.warnings != Warnings::Ignore
    }

    /// The messages in the order of their reporting, with files and lines.
    pub fn finish(self, map: &SourceMap) -> Vec<Diagnostic> {
        let mut all: Vec<_> = self.pending.into_iter().map(|pending| pending.resolve(map)).collect();
        if self.warning_count > limits::WARNINGS {
            let message = format!("more warnings follow the first {}", limits::WARNINGS);
            all.push(Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) });
        }
        if self.errors > limits::ERRORS {
            all.push(Diagnostic::error(format!("more errors follow the first {}", limits::ERRORS)));
        }
        all
    }

    fn push(&mut self, keep: bool, severity: Severity, span: Span, message: String) -> &mut Pending {
        let pending = Pending { severity, span, message, notes: Vec::new() };
        // Inlining and unrolling can come upon one fault many times.
        let recent = self.pending.iter().rev().take(limits::ERRORS);
        if keep && !recent.into_iter().any(|old| old.span == span && old.message == pending.message) {
            self.pending.push_mut(pending)
        } else {
            self.dropped.insert(pending)
        }
    }
}
