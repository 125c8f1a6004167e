//! Preprocessed tokens as text that compiles to the same program.

use super::Preprocessed;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::names::Names;
use crate::source::SourceMap;

/// The text of a unit, with a line for each source line that has tokens.
pub fn print(unit: &Preprocessed<'_>, sources: &SourceMap) -> String {
    let mut text = String::new();
    let mut kept = unit.kept_lines.iter().peekable();
    let end_line = |text: &mut String| {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    };
    let (mut last_line, mut last_end, mut depth) = (None, 0, 0_usize);
    for index in 0..=unit.tokens.len() {
        while let Some((_, directive, rest)) = kept.next_if(|(before, ..)| *before <= index) {
            end_line(&mut text);
            text.extend(["#", directive, " ", &spell(&unit.names, rest), "\n"]);
        }
        let Some(token) = unit.tokens.get(index) else { break };
        let spelling = token.text(&unit.names);
        depth = depth.saturating_sub(usize::from(token.kind == Kind::RightBrace));
        let line = sources.line(token.span);
        if std::mem::replace(&mut last_line, line) != line {
            end_line(&mut text);
            text.extend(std::iter::repeat_n("    ", depth.min(16)));
        } else if token.spaced || (token.span.0 != last_end && could_merge(&text, spelling)) {
            text.push(' ');
        }
        text.push_str(spelling);
        last_end = token.span.0.wrapping_add(spelling.len() as u32);
        depth += usize::from(token.kind == Kind::LeftBrace);
    }
    end_line(&mut text);
    text
}

/// Tokens of one line, spaced as they were written.
pub(super) fn spell(names: &Names<'_>, tokens: &[Token]) -> String {
    let words = tokens.iter().enumerate();
    words.flat_map(|(index, token)| [if token.spaced && index > 0 { " " } else { "" }, token.text(names)]).collect()
}

/// Whether two tokens that were apart in the source might read as one with no space between them.
fn could_merge(before: &str, after: &str) -> bool {
    let separates = |c: char| "()[]{},;".contains(c);
    !before.ends_with(separates) && !after.starts_with(separates)
}
