//! Drives the generated parser, words its errors and recovers from them.

use bumpalo::Bump;
use lalrpop_util::{ParseError, lalrpop_mod};

use super::ast::{Stmt, Word};
use super::extension::requirement;
use super::lexer::{Kind, Token, describe_stray};
use super::preprocess::Preprocessed;
use super::terminal::{Keyword, Terminal};
use crate::builtin::{BasicType, Features};
use crate::source::{Pending, Span};
use crate::tree::Context;

lalrpop_mod!(
    #[allow(clippy::all, missing_docs)]
    grammar,
    "/glsl.rs"
);

/// How far before an error a word may be and still explain it.
const HINT_REACH: usize = 8;

type Lexeme = (Span, Terminal);

/// The number of the token that the grammar has no place for, and the terminals that it has one for.
struct Mismatch {
    index: usize,
    expected: Vec<String>,
}

/// The declarations of a unit, if it has no syntax error.
pub fn parse<'a>(context: &mut Context<'a>, unit: &Preprocessed<'a>, features: Features) -> Option<&'a [&'a Stmt<'a>]> {
    let (arena, errors_before) = (context.arena, context.diagnostics.error_count());
    let mut reader = Reader { unit, features, words: vec![None; unit.names.count()], context };
    let lexemes: Vec<_> =
        unit.tokens.iter().enumerate().map(|(index, token)| (token.span, reader.terminal(index, token))).collect();
    if reader.context.diagnostics.error_count() > errors_before {
        return None;
    }
    parse_from(arena, &lexemes, 0).map_err(|mismatch| reader.report_all(mismatch, lexemes)).ok()
}

fn parse_from<'a>(arena: &'a Bump, lexemes: &[Lexeme], start: usize) -> Result<&'a [&'a Stmt<'a>], Mismatch> {
    // A token's end is never needed, so its place carries the token's number.
    let numbered =
        lexemes[start..].iter().zip(start as u32..).map(|(&(span, terminal), index)| (span, terminal, Span(index)));
    grammar::UnitParser::new().parse(arena, numbered).map_err(|error| match error {
        ParseError::UnrecognizedToken { token: (.., index), expected } => {
            Mismatch { index: index.0 as usize, expected }
        }
        ParseError::UnrecognizedEof { expected, .. } => Mismatch { index: lexemes.len(), expected },
        _ => Mismatch { index: lexemes.len(), expected: Vec::new() },
    })
}

/// How many more braces open than close.
fn open_braces(tokens: &[Token]) -> isize {
    tokens
        .iter()
        .map(|token| isize::from(token.kind == Kind::LeftBrace) - isize::from(token.kind == Kind::RightBrace))
        .sum()
}

/// The start of the first statement after the token at `index`.
fn next_statement(tokens: &[Token], index: usize) -> Option<usize> {
    let ends = (index..tokens.len()).filter(|&at| tokens[at].kind == Kind::Semicolon);
    // A `;` in the head of a `for` has that head's `)` before two more have passed.
    let is_in_head = |start: usize| {
        let (mut depth, mut semicolons) = (0_isize, 0);
        let nearby = tokens[start..].iter().take_while(|token| {
            semicolons += usize::from(token.kind == Kind::Semicolon);
            semicolons < 2
        });
        nearby.into_iter().any(|token| {
            depth += isize::from(token.kind == Kind::LeftParen) - isize::from(token.kind == Kind::RightParen);
            depth < 0
        })
    };
    ends.map(|end| end + 1).find(|&start| !is_in_head(start))
}

struct Reader<'r, 'a> {
    unit: &'r Preprocessed<'a>,
    features: Features,
    /// The terminal of each name met so far, by symbol.
    words: Vec<Option<Terminal>>,
    context: &'r mut Context<'a>,
}

impl<'a> Reader<'_, 'a> {
    #[inline]
    fn terminal(&mut self, index: usize, token: &Token) -> Terminal {
        let is_called = || self.unit.tokens.get(index + 1).is_some_and(|next| next.kind == Kind::LeftParen);
        match token.kind {
            Kind::Name => match self.words[token.symbol.index()].unwrap_or_else(|| self.classify(index, *token)) {
                Terminal::Subroutine if is_called() => Terminal::SubroutineList,
                Terminal::Word(Word::NonUniform) if is_called() => Terminal::Name(token.symbol),
                terminal => terminal,
            },
            Kind::Number => Terminal::Number(token.symbol),
            kind => Terminal::from_punctuator(kind).unwrap_or_else(|| self.report_stray(*token)),
        }
    }

    #[cold]
    fn report_stray(&mut self, token: Token) -> Terminal {
        let what = if token.kind == Kind::String { "string".into() } else { describe_stray(self.text(token)) };
        self.context.diagnostics.error(token.span, format!("unexpected {what}"));
        Terminal::Semicolon
    }

    fn text(&self, token: Token) -> &'a str {
        token.text(&self.unit.names)
    }

    #[inline(never)]
    fn classify(&mut self, index: usize, token: Token) -> Terminal {
        let (text, version) = (self.unit.names.text(token.symbol), self.unit.dialect.version);
        let mut terminal = Terminal::Name(token.symbol);
        if let Some(keyword) = Keyword::find(text, self.features) {
            let diagnostics = &mut self.context.diagnostics;
            match (keyword.terminal, self.features.first_missing(keyword.needs)) {
                (Some(meaning), None) => terminal = meaning,
                // Shaders that are shared with GLSL ES have precisions in any version.
                (
                    Some(meaning @ (Terminal::Precision | Terminal::Word(Word::LowP | Word::MediumP | Word::HighP))),
                    Some(feature),
                ) if self.unit.tokens.get(index + 1).is_some_and(|next| next.kind == Kind::Name) => {
                    diagnostics.pedantic(token.span, format!("`{text}` {}", requirement(feature, version)));
                    terminal = meaning;
                }
                _ if !keyword.is_reserved(version) => {}
                (Some(_), Some(feature)) => {
                    _ = diagnostics.error(token.span, format!("`{text}` {}", requirement(feature, version)))
                }
                (None, _) => _ = diagnostics.error(token.span, format!("`{text}` is a reserved word")),
            }
        }
        *self.words[token.symbol.index()].insert(terminal)
    }

    /// Reports `first` and the errors after it.
    ///
    /// Parsing starts again at the next statement, behind a made-up head of a function that opens as many braces as
    /// are open there. So no text is parsed twice.
    #[cold]
    fn report_all(&mut self, first: Mismatch, mut lexemes: Vec<Lexeme>) {
        use Terminal::{Else, LeftBrace, LeftParen, Name, RightParen, Semicolon, Type};
        let tokens = &self.unit.tokens;
        let error = self.report(&first);
        // With a brace missing, all that follows would be noise.
        let unmatched = open_braces(tokens);
        if unmatched != 0 {
            error.help(if unmatched > 0 {
                "the shader has more `{` than `}`"
            } else {
                "the shader has more `}` than `{`"
            });
            return;
        }
        // The `if` of an `else` may be passed over.
        lexemes.iter_mut().filter(|lexeme| lexeme.1 == Else).for_each(|lexeme| lexeme.1 = Semicolon);
        let (mut index, mut counted, mut depth) = (first.index, 0, 0);
        while !self.context.diagnostics.is_full() {
            let Some(resume) = next_statement(tokens, index) else { return };
            depth += open_braces(&tokens[std::mem::replace(&mut counted, resume)..resume]);
            let Ok(braces) = usize::try_from(depth) else { return };
            let head = [Type(BasicType::Void), Name(Default::default()), LeftParen, RightParen];
            let head = &head[..if braces > 0 { head.len() } else { 0 }];
            let Some(start) = resume.checked_sub(head.len() + braces) else { return };
            let made_up = head.iter().copied().chain(std::iter::repeat_n(LeftBrace, braces));
            lexemes[start..].iter_mut().zip(made_up).for_each(|(lexeme, terminal)| lexeme.1 = terminal);
            match parse_from(self.context.arena, &lexemes, start) {
                Err(mismatch) if mismatch.index < tokens.len() => {
                    self.report(&mismatch);
                    index = mismatch.index;
                }
                _ => return,
            }
        }
    }

    fn report(&mut self, &Mismatch { index, ref expected }: &Mismatch) -> &mut Pending {
        let tokens = &self.unit.tokens;
        let (mut span, found) = match tokens.get(index) {
            Some(&token) => (token.span, format!("`{}`", self.text(token))),
            None => (self.unit.end, "the end of the file".into()),
        };
        let line = |span| self.context.sources.line(span);
        let before = index.checked_sub(1).map(|before| tokens[before]).filter(|before| line(before.span) != line(span));
        let message = match (summarize(expected), before) {
            // What is missing belongs at the end of the line before.
            (Some(expected), Some(before)) if expected.starts_with("`;`") => {
                span = before.span;
                format!("expected {expected} after `{}`", self.text(before))
            }
            (Some(expected), _) => format!("expected {expected}, found {found}"),
            (None, _) => format!("unexpected {found}"),
        };
        let mut nearby = tokens[index.saturating_sub(HINT_REACH)..tokens.len().min(index + 1)].iter().rev();
        let hint =
            nearby.find_map(|&token| Keyword::explain(self.text(token), self.features, self.unit.dialect.version));
        let error = self.context.diagnostics.error(span, message);
        if let Some(hint) = hint {
            error.help(format!("as a keyword, {hint}"));
        }
        error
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
