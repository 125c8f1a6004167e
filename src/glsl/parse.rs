//! Drives the generated parser, and words its errors.

use lalrpop_util::{ParseError, lalrpop_mod};

use super::ast::{Stmt, Word};
use super::extension::requirement;
use super::lexer::{Kind, Token, describe_stray};
use super::preprocess::Preprocessed;
use super::terminal::{Keyword, Terminal};
use crate::builtin::Features;
use crate::source::{Diagnostics, Span, limits};
use crate::tree::Context;

lalrpop_mod!(
    #[allow(clippy::all, missing_docs)]
    grammar,
    "/glsl.rs"
);

/// The declarations of a unit, if it has no syntax error.
pub fn parse<'a>(context: &mut Context<'a>, unit: &Preprocessed<'a>, features: Features) -> Option<&'a [&'a Stmt<'a>]> {
    let errors_before = context.diagnostics.error_count();
    let mut reader =
        Reader { unit, features, words: vec![None; unit.names.count()], diagnostics: &mut context.diagnostics };
    // A token's end is never needed, so its place carries the token's number, for messages.
    let terminals = unit.tokens.iter().enumerate().map_while(|(index, &token)| {
        Some(Ok((token.span, reader.terminal(token, unit.tokens.get(index + 1))?, Span(index as u32))))
    });
    let mut recovered = Vec::new();
    let result = grammar::UnitParser::new().parse(context.arena, &mut recovered, terminals);
    if reader.diagnostics.error_count() > errors_before {
        return None;
    }
    let mut last_reported = None;
    for error in recovered.iter().map(|recovery| &recovery.error).chain(result.as_ref().err()).take(limits::ERRORS) {
        reader.report(error, &mut last_reported);
    }
    result.ok().filter(|_| recovered.is_empty())
}

struct Reader<'r, 'a> {
    unit: &'r Preprocessed<'a>,
    features: Features,
    /// The terminal of each name met so far, by symbol.
    words: Vec<Option<Terminal>>,
    diagnostics: &'r mut Diagnostics,
}

impl Reader<'_, '_> {
    /// `None` after reporting a token that cannot be part of any program.
    #[inline]
    fn terminal(&mut self, token: Token, next: Option<&Token>) -> Option<Terminal> {
        let is_called = || next.is_some_and(|next| next.kind == Kind::LeftParen);
        match token.kind {
            Kind::Name => Some(match self.words[token.symbol.index()].unwrap_or_else(|| self.classify(token)) {
                Terminal::Subroutine if is_called() => Terminal::SubroutineList,
                Terminal::Word(Word::NonUniform) if is_called() => Terminal::Name(token.symbol),
                terminal => terminal,
            }),
            Kind::Number => Some(Terminal::Number(token.symbol)),
            kind => Terminal::from_punctuator(kind).or_else(|| {
                let what = if kind == Kind::String { "string".into() } else { describe_stray(self.text(token)) };
                self.diagnostics.error(token.span, format!("unexpected {what}"));
                None
            }),
        }
    }

    fn text(&self, token: Token) -> &str {
        token.kind.punctuation().unwrap_or_else(|| self.unit.names.text(token.symbol))
    }

    fn classify(&mut self, token: Token) -> Terminal {
        let (text, version) = (self.unit.names.text(token.symbol), self.unit.dialect.version);
        let mut terminal = Terminal::Name(token.symbol);
        if let Some(keyword) = Keyword::find(text, self.features) {
            match (keyword.terminal, self.features.first_missing(keyword.needs)) {
                (Some(meaning), None) => terminal = meaning,
                _ if !keyword.is_reserved(version) => {}
                (Some(meaning), Some(feature)) => {
                    self.diagnostics.error(token.span, format!("`{text}` {}", requirement(feature, version)));
                    terminal = meaning;
                }
                (None, _) => _ = self.diagnostics.error(token.span, format!("`{text}` is a reserved word")),
            }
        }
        *self.words[token.symbol.index()].insert(terminal)
    }

    fn report(&mut self, error: &ParseError<Span, Terminal, ()>, last_reported: &mut Option<usize>) {
        let tokens = &self.unit.tokens;
        let (index, expected) = match error {
            ParseError::UnrecognizedToken { token: (_, _, index), expected } => (index.0 as usize, expected.as_slice()),
            ParseError::ExtraToken { token: (_, _, index) } => (index.0 as usize, &[][..]),
            ParseError::UnrecognizedEof { expected, .. } => (tokens.len(), expected.as_slice()),
            ParseError::InvalidToken { .. } | ParseError::User { .. } => (tokens.len(), &[][..]),
        };
        // Recovery skips to a `;`, so it may leave braces unmatched: what follows from that is noise.
        let skipped_brace = |from: usize| {
            let mut skipped = tokens[from..].iter().take_while(|token| token.kind != Kind::Semicolon);
            skipped.any(|token| matches!(token.kind, Kind::LeftBrace | Kind::RightBrace | Kind::RightParen))
        };
        if last_reported.is_some_and(|last| index == tokens.len() || skipped_brace(last)) {
            return;
        }
        *last_reported = Some(index);
        let (span, found) = match tokens.get(index) {
            Some(&token) => (token.span, format!("`{}`", self.text(token))),
            None => (self.unit.end, "the end of the file".into()),
        };
        let hint = tokens[index.saturating_sub(8)..tokens.len().min(index + 1)].iter().rev().find_map(|&token| {
            Some(format!(
                "as a keyword, {}",
                Keyword::explain(self.text(token), self.features, self.unit.dialect.version)?
            ))
        });
        let message = match summarize(expected) {
            Some(expected) => format!("expected {expected}, found {found}"),
            None => format!("unexpected {found}"),
        };
        let error = self.diagnostics.error(span, message);
        if let Some(hint) = hint {
            error.help(hint);
        }
    }
}

/// Puts a list of terminals into words, leaving out those that would only lengthen what came before.
fn summarize(expected: &[String]) -> Option<String> {
    let has = |terminal: &str| expected.iter().any(|quoted| quoted.trim_matches('"') == terminal);
    let kinds =
        [("if", "a statement"), ("precision", "a declaration"), ("struct", "a type"), ("number", "an expression")];
    if let Some((_, kind)) = kinds.into_iter().find(|(terminal, _)| has(terminal)) {
        return Some(kind.into());
    }
    let marks =
        |marks: &[&str]| marks.iter().filter(|mark| has(mark)).map(|mark| format!("`{mark}`")).collect::<Vec<_>>();
    let mut words = marks(&[";", ")", "]", "}", ":", "{"]);
    if has("name") && (words.is_empty() || !has("infix")) {
        words.insert(0, "a name".into());
    }
    if words.is_empty() {
        words = marks(&["(", "[", ",", "while"]);
    }
    (!words.is_empty()).then(|| words.join(" or "))
}
