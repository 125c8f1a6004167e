//! Text to preprocessing tokens. Keywords and the values of numbers are found after preprocessing.

use std::borrow::Cow;

use logos::{FilterResult, Lexer, Logos};
use memchr::memchr_iter;

use super::names::{Names, Symbol};
use crate::source::Span;

macro_rules! token_kinds {
    ($($kind:ident $text:literal)*) => {
        /// The kind of a preprocessing token.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
        #[logos(skip r"[ \t\x0b\x0c]+")]
        pub enum Kind {
            #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
            Name,
            #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-][0-9])?[A-Za-z0-9_]*")]
            Number,
            #[regex(r#""[^"\n]*""#)]
            String,
            #[regex(r"\n[ \t\n]*")]
            Newline,
            #[token("\\\n")]
            Continuation,
            /// Only a comment with no end is ever a token.
            #[token("//", line_comment)]
            #[token("/*", block_comment)]
            Comment,
            $(#[token($text)] $kind,)*
            /// A character that GLSL has no use for.
            Stray,
            /// In a macro's body, the parameter whose number the symbol holds.
            Parameter,
            /// Follows the expansion of the macro that the symbol names.
            EndOfMacro,
            End,
        }

        impl Kind {
            /// The text of a punctuator.
            pub fn punctuation(self) -> Option<&'static str> {
                match self { $(Self::$kind => Some($text),)* _ => None }
            }
        }
    };
}

token_kinds! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Comma "," Colon ":" Semicolon ";" Question "?" Hash "#" Paste "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" ShiftLeft "<<" ShiftRight ">>"
    Ampersand "&" Bar "|" Caret "^" Tilde "~" Bang "!" And "&&" Or "||" Xor "^^"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Increment "++" Decrement "--" Assign "="
    PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    ShiftLeftAssign "<<=" ShiftRightAssign ">>=" AmpersandAssign "&=" BarAssign "|=" CaretAssign "^="
}

fn line_comment(lexer: &mut Lexer<'_, Kind>) -> logos::Skip {
    let rest = lexer.remainder();
    let mut ends = memchr_iter(b'\n', rest.as_bytes());
    lexer.bump(ends.find(|&at| !rest[..at].ends_with('\\')).unwrap_or(rest.len()));
    logos::Skip
}

fn block_comment(lexer: &mut Lexer<'_, Kind>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    let end = memchr_iter(b'/', rest.as_bytes()).find(|&at| rest[..at].ends_with('*'));
    lexer.bump(end.map_or(rest.len(), |at| at + 1));
    if end.is_some() { FilterResult::Skip } else { FilterResult::Emit(()) }
}

/// A preprocessing token.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Whether white space comes before it.
    pub spaced: bool,
    /// Set on a macro's name met inside that macro's own expansion, which never expands again.
    pub frozen: bool,
    /// The spelling, for all but punctuators.
    pub symbol: Symbol,
    pub span: Span,
}

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, span: Span) -> Self {
        Self { kind, spaced: true, frozen: false, symbol, span }
    }

    pub fn text<'a>(self, names: &Names<'a>) -> &'a str {
        match self.kind {
            Kind::Newline | Kind::End => "",
            kind => kind.punctuation().unwrap_or_else(|| names.text(self.symbol)),
        }
    }
}

/// Moves each line continuation that splits a token to the next white space, so that the lexer finds them only
/// between tokens and all else keeps its offset.
pub fn mend_split_tokens(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| !byte.is_ascii_whitespace();
    let splits = |at: usize| matches!(bytes[at.saturating_sub(1)..], [before, _, b'\n', after, ..] if is_word(before) && is_word(after));
    if !memchr_iter(b'\\', bytes).any(splits) {
        return text.into();
    }
    let mut mended = String::with_capacity(text.len());
    let mut held = 0;
    for (index, mut piece) in text.split("\\\n").enumerate() {
        held += usize::from(index > 0);
        let in_token = mended.ends_with(|c: char| !c.is_ascii_whitespace());
        let token_end = if in_token { piece.find(|c: char| c.is_ascii_whitespace()) } else { Some(0) };
        if let Some(end) = token_end {
            mended.push_str(&piece[..end]);
            mended.extend(std::iter::repeat_n("\\\n", std::mem::take(&mut held)));
            piece = &piece[end..];
        }
        mended.push_str(piece);
    }
    mended.into()
}

/// Names a character that is out of place in code, and says what it was probably meant to be.
pub fn describe_stray(text: &str) -> String {
    let character = text.chars().next().unwrap_or_default();
    let name = match character {
        '\u{a0}' | '\u{202f}' => "no-break space",
        '\u{2000}'..='\u{200a}' | '\u{3000}' => "Unicode space",
        '\u{200b}'..='\u{200d}' | '\u{2060}' => "zero-width character",
        '\u{feff}' => "byte-order mark",
        '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' => "curly quote",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "Unicode dash",
        '\0' => return "zero byte, as in UTF-16 with no byte-order mark".into(),
        '\u{fffd}' => return "byte that is not UTF-8".into(),
        _ if character.is_ascii_graphic() => return format!("character `{character}`"),
        _ if character.is_control() => "control character",
        _ => return format!("character `{character}` (U+{:04X})", character as u32),
    };
    format!("{name} (U+{:04X})", character as u32)
}
