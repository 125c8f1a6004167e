//! Messages as the user gets them: owned, serializable and printable.

use std::fmt;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::Location;

/// How grave a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The shader compiles, but may not do what its author meant.
    Warning,
    /// The shader does not compile.
    Error,
}

/// A remark that goes with a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What it says.
    pub message: String,
    /// The place that it is about.
    pub location: Option<Location>,
}

/// An error or a warning. It displays as `file:line:col: error: ...`, then the source line and a caret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, if it has a place.
    pub location: Option<Location>,
    /// The chains of macros and includes, related places, and suggestions.
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// An error with no place.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), location: None, notes: Vec::new() }
    }

    /// The message as text with no final newline, with ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let (level, tint) = match self.severity {
            Severity::Error => (Level::ERROR, AnsiColor::BrightRed),
            Severity::Warning => (Level::WARNING, AnsiColor::Yellow),
        };
        let style = |tint: AnsiColor| if color { tint.on_default().bold() } else { Style::new() };
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let part = |label: &str, style: Style, level: Level<'_>, message: &str, location: &Option<Location>| {
            let heading = format!("{style}{label}{style:#}: {message}");
            let Some(location) = location else { return heading };
            let heading = format!("{}:{}:{}: {heading}", location.file, location.line, location.column);
            if location.text.is_empty() {
                return heading;
            }
            heading + "\n" + &renderer.render(&[Group::with_level(level).element(snippet(location))])
        };
        let mut text = part(&self.severity.to_string(), style(tint), level, &self.message, &self.location);
        for note in &self.notes {
            text.push('\n');
            text += &part("note", style(AnsiColor::BrightGreen), Level::NOTE, &note.message, &note.location);
        }
        text
    }
}

/// The line of `location`, with the word or character there underlined.
fn snippet(location: &Location) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let text = location.text.as_str();
    let start = text.char_indices().nth(location.column.saturating_sub(1) as usize).map_or(text.len(), |(at, _)| at);
    let rest = &text[start..];
    let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    let len = word.max(rest.chars().next().map_or(0, char::len_utf8));
    let underline = AnnotationKind::Primary.span(start..start + len);
    Snippet::source(text).line_start(location.line as usize).annotation(underline)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
