//! Macro definition and expansion, by the rules of C++.

use std::cell::Cell;

use logos::Logos;
use smallvec::SmallVec;

use super::Preprocessor;
use crate::glsl::extension::Extension;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::names::Symbol;
use crate::source::{Profile, Span, TargetEnv, limits};

/// What the preprocessor makes of a name.
#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    None,
    /// The implementation may define it.
    Reserved,
    Macro(&'a Macro<'a>),
}

impl Meaning<'_> {
    pub fn initial(text: &str) -> Self {
        if matches!(text.as_bytes(), [b'G', b'L', b'_', ..] | [b'_', b'_', ..] | b"VULKAN") {
            Self::Reserved
        } else {
            Self::None
        }
    }
}

pub(super) struct Macro<'a> {
    span: Span,
    /// `None` for an object-like macro.
    parameters: Option<&'a [Symbol]>,
    body: &'a [Token],
    has_paste: bool,
    /// Set while its expansion is being read.
    active: Cell<bool>,
}

impl Macro<'_> {
    fn same_definition(&self, other: &Self) -> bool {
        let spelling = |(index, token): (usize, &Token)| (token.kind, token.symbol, token.spaced && index > 0);
        self.parameters == other.parameters
            && self.body.iter().enumerate().map(spelling).eq(other.body.iter().enumerate().map(spelling))
    }
}

/// The arguments of one use of a macro, end to end.
#[derive(Default)]
struct Arguments {
    tokens: SmallVec<Token, 32>,
    ends: SmallVec<usize, 8>,
}

impl Arguments {
    fn get(&self, index: usize) -> &[Token] {
        &self.tokens[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

impl<'a> Preprocessor<'a, '_> {
    fn user_macro(&self, symbol: Symbol) -> Option<&'a Macro<'a>> {
        if let Some(&Meaning::Macro(definition)) = self.meanings.get(symbol.index()) { Some(definition) } else { None }
    }

    pub(super) fn is_defined(&self, name: Token) -> bool {
        self.user_macro(name.symbol).is_some() || self.predefined(name).is_some()
    }

    /// The value of a macro that the implementation defines. They are found on demand, so they cost nothing unused.
    #[inline]
    pub(super) fn predefined(&self, name: Token) -> Option<u32> {
        let text = self.names.text(name.symbol);
        if matches!(Meaning::initial(text), Meaning::None) {
            return None;
        }
        let version = self.dialect.version;
        let env = self.context.options.target_env;
        let flag = |set: bool| set.then_some(1);
        match text {
            "__LINE__" => Some(self.context.sources.line(name.span).map_or(0, |(_, line)| line)),
            "__FILE__" => Some(self.file.number),
            "__VERSION__" => Some(version.number.into()),
            "VULKAN" => (env == Some(TargetEnv::Vulkan)).then_some(100),
            "GL_ES" => flag(version.is_es()),
            "GL_es_profile" => flag(version.is_es() && version.number >= 300),
            "GL_core_profile" => flag(!version.is_es() && version.number >= 150 && version.profile == Profile::Core),
            "GL_compatibility_profile" => flag(version.number >= 150 && version.profile == Profile::Compatibility),
            "GL_FRAGMENT_PRECISION_HIGH" => flag(version.is_es() || version.number >= 130),
            _ => flag(self.find_extension(text).is_some()),
        }
    }

    pub(super) fn find_extension(&self, name: &str) -> Option<&'static Extension> {
        let is_opengl = self.context.options.target_env == Some(TargetEnv::OpenGl);
        Extension::find(name, self.dialect.version).filter(|extension| !(is_opengl && extension.is_vulkan_only()))
    }

    /// Handles `#define`, given the tokens after the macro's name.
    pub(super) fn define(&mut self, name: Token, mut rest: &[Token]) {
        let mut parameters = None;
        if let [Token { kind: Kind::LeftParen, spaced: false, .. }, after @ ..] = rest {
            let Some((names, body)) = self.parameter_list(name.span, after) else { return };
            (parameters, rest) = (Some(names), body);
        }
        if let Some(paste) = [rest.first(), rest.last()].into_iter().flatten().find(|end| end.kind == Kind::Paste) {
            return self.error(paste.span, "`##` needs a token on each side");
        }
        if let Some(hash) = rest.iter().find(|token| token.kind == Kind::Hash) {
            self.context.diagnostics.pedantic(hash.span, "GLSL has no strings, so a macro has no use for `#`");
        }
        let body = self.context.arena.alloc_slice_fill_iter(rest.iter().map(|&token| {
            let mut names = parameters.unwrap_or_default().iter();
            match names.position(|&parameter| token.kind == Kind::Name && parameter == token.symbol) {
                Some(index) => Token { kind: Kind::Parameter, symbol: Symbol::from_index(index), ..token },
                None => token,
            }
        }));
        let new = self.context.arena.alloc(Macro {
            span: name.span,
            parameters,
            body,
            has_paste: rest.iter().any(|token| token.kind == Kind::Paste),
            active: Cell::new(false),
        });
        if let Some(old) = self.user_macro(name.symbol).filter(|old| !old.same_definition(new)) {
            let message = format!("macro `{}` is redefined differently", self.text(name));
            self.context.diagnostics.error(name.span, message).note(old.span, "it was defined here");
        }
        self.set_macro(name.symbol, Some(new));
    }

    pub(super) fn set_macro(&mut self, symbol: Symbol, definition: Option<&'a Macro<'a>>) {
        self.meanings[symbol.index()] = definition.map_or(Meaning::initial(self.names.text(symbol)), Meaning::Macro);
    }

    /// Reads a macro's parameters, and gives them with its body.
    fn parameter_list<'t>(&mut self, span: Span, mut rest: &'t [Token]) -> Option<(&'a [Symbol], &'t [Token])> {
        let mut names = SmallVec::<Symbol, 8>::new();
        if let [Token { kind: Kind::RightParen, .. }, body @ ..] = rest {
            return Some((&[], body));
        }
        while let [name @ Token { kind: Kind::Name, .. }, after, more @ ..] = rest {
            if names.contains(&name.symbol) {
                self.error(name.span, format!("there are two parameters called `{}`", self.text(*name)));
            }
            names.push(name.symbol);
            match after.kind {
                Kind::RightParen => return Some((self.context.arena.alloc_slice_copy(&names), more)),
                Kind::Comma if names.len() < limits::NESTING => rest = more,
                _ => break,
            }
        }
        self.error(rest.first().map_or(span, |token| token.span), "expected a list of parameter names, then `)`");
        None
    }

    /// The next token, with no expansion.
    pub(super) fn next_raw(&mut self) -> Token {
        while let Some(mut token) = self.pending.pop() {
            match (token.kind, self.user_macro(token.symbol)) {
                (Kind::EndOfMacro, Some(ended)) => ended.active.set(false),
                (Kind::EndOfMacro, None) => {}
                (Kind::Name, Some(named)) => {
                    token.frozen |= named.active.get();
                    return token;
                }
                _ => return token,
            }
        }
        self.next_in_files()
    }

    /// The next token that is not a macro.
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_raw();
            if let Some(token) = self.expand(token) {
                return token;
            }
        }
    }

    /// Gives the token that `token` stands for, or puts its expansion first in the input.
    #[inline]
    pub(super) fn expand(&mut self, token: Token) -> Option<Token> {
        if token.kind != Kind::Name || token.frozen {
            return Some(token);
        }
        match self.user_macro(token.symbol) {
            Some(definition) => self.invoke(token, definition),
            None => Some(self.predefined(token).map_or(token, |value| self.number(value, token.span))),
        }
    }

    pub(super) fn number(&mut self, value: u32, span: Span) -> Token {
        let text = self.context.arena.alloc_str(&value.to_string());
        Token::new(Kind::Number, self.intern(text), span)
    }

    /// Makes `tokens` and then an end the next input.
    pub(super) fn push_isolated(&mut self, tokens: &[Token]) {
        self.pending.push(Token::new(Kind::End, Symbol::default(), Span::NONE));
        self.pending.extend(tokens.iter().rev());
    }

    /// Appends the full expansion of `tokens`, taken apart from what follows them.
    pub(super) fn expand_into(&mut self, tokens: &[Token], output: &mut impl Extend<Token>) {
        self.nesting += 1;
        self.push_isolated(tokens);
        if self.nesting > limits::NESTING {
            let span = tokens.first().map_or(Span::NONE, |token| token.span);
            self.stop(span, format!("macro arguments nest deeper than the limit of {}", limits::NESTING));
        }
        output.extend(std::iter::from_fn(|| Some(self.next_expanded()).filter(|token| token.kind != Kind::End)));
        self.nesting -= 1;
    }

    fn invoke(&mut self, name: Token, definition: &'a Macro<'a>) -> Option<Token> {
        if definition.parameters.is_none() && !definition.has_paste {
            self.charge(name.span, definition.body.len().max(1))?;
            let place = self.place_body(name, definition);
            self.push_expansion(
                name,
                definition,
                definition.body.iter().map(|&token| Token { span: place(token), ..token }),
            );
            return None;
        }
        let mut arguments = Arguments::default();
        if let Some(parameters) = definition.parameters {
            let next = self.next_raw();
            if next.kind != Kind::LeftParen {
                self.pending.push(next);
                return Some(name);
            }
            self.read_arguments(name, parameters.len(), &mut arguments)?;
        }
        let mut result = SmallVec::new();
        self.substitute(name, definition, &arguments, &mut result)?;
        self.push_expansion(name, definition, result.iter().copied());
        None
    }

    fn push_expansion(&mut self, name: Token, definition: &Macro<'a>, tokens: impl DoubleEndedIterator<Item = Token>) {
        definition.active.set(true);
        self.pending.push(Token { kind: Kind::EndOfMacro, ..name });
        self.pending.extend(tokens.rev());
        self.pending.last_mut().into_iter().for_each(|first| first.spaced = name.spaced);
    }

    /// Records a use of a macro, and gives the span that each token of its body has in this use.
    fn place_body(&mut self, name: Token, definition: &Macro<'a>) -> impl Fn(Token) -> Span + use<> {
        let [first, last] =
            [definition.body.first(), definition.body.last()].map(|end| end.map_or(0, |token| token.span.0));
        let base = self.context.sources.add_expansion(Span(first), last - first, name.span);
        move |token| base.map_or(name.span, |base| Span(base.0 + (token.span.0 - first)))
    }

    fn read_arguments(&mut self, name: Token, expected: usize, arguments: &mut Arguments) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            let token = self.next_raw();
            match token.kind {
                Kind::End => {
                    self.error(name.span, format!("the arguments of macro `{}` have no `)`", self.text(name)));
                    self.pending.push(token);
                    return None;
                }
                Kind::RightParen if depth == 0 => break,
                Kind::Comma if depth == 0 => {
                    arguments.ends.push(arguments.tokens.len());
                    continue;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                _ => {}
            }
            arguments.tokens.push(token);
        }
        if expected > 0 || !arguments.tokens.is_empty() || !arguments.ends.is_empty() {
            arguments.ends.push(arguments.tokens.len());
        }
        let given = arguments.ends.len();
        if given != expected {
            self.error(name.span, format!("macro `{}` takes {expected} argument(s), not {given}", self.text(name)));
            return None;
        }
        self.charge(name.span, arguments.tokens.len())
    }

    /// Counts tokens against the limit on expansion.
    fn charge(&mut self, span: Span, tokens: usize) -> Option<()> {
        self.expanded_tokens += tokens;
        if self.expanded_tokens > limits::EXPANDED_TOKENS {
            self.stop(span, format!("macros expand to more than the limit of {} tokens", limits::EXPANDED_TOKENS));
        }
        (!self.stopped).then_some(())
    }

    /// Gives `result` the body of a macro with its arguments put in and its pastes done.
    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro<'a>,
        arguments: &Arguments,
        result: &mut SmallVec<Token, 32>,
    ) -> Option<()> {
        let (body, place) = (definition.body, self.place_body(name, definition));
        // Whether the left side of a coming `##` has no tokens.
        let mut left_is_empty = true;
        for (index, &token) in body.iter().enumerate().filter(|(_, token)| token.kind != Kind::Paste) {
            let pasted_left = index > 0 && body[index - 1].kind == Kind::Paste;
            let pasted_right = body.get(index + 1).is_some_and(|next| next.kind == Kind::Paste);
            let start = result.len();
            if token.kind != Kind::Parameter {
                result.push(Token { span: place(token), ..token });
            } else if pasted_left || pasted_right || self.is_plain(arguments.get(token.symbol.index())) {
                result.extend(arguments.get(token.symbol.index()));
            } else {
                self.expand_into(arguments.get(token.symbol.index()), result);
            }
            let added = result.len() - start;
            if added > 0 {
                result[start].spaced = token.spaced;
                if pasted_left && !left_is_empty {
                    let right = result.remove(start);
                    result[start - 1] = self.paste(result[start - 1], right)?;
                }
            }
            left_is_empty = added == 0 && (left_is_empty || !pasted_left);
            self.charge(name.span, added.max(1))?;
        }
        Some(())
    }

    /// Whether expansion would leave `tokens` as they are.
    fn is_plain(&self, tokens: &[Token]) -> bool {
        tokens
            .iter()
            .all(|token| token.kind != Kind::Name || matches!(self.meanings[token.symbol.index()], Meaning::None))
    }

    fn paste(&mut self, left: Token, right: Token) -> Option<Token> {
        let text: &str = self.context.arena.alloc_str(&[self.text(left), self.text(right)].concat());
        self.charge(left.span, text.len() / 8)?;
        let mut lexer = Kind::lexer(text);
        match lexer.next() {
            Some(Ok(kind)) if lexer.slice().len() == text.len() && kind != Kind::Comment => {
                let symbol = if kind.punctuation().is_some() { Symbol::default() } else { self.intern(text) };
                Some(Token { kind, symbol, frozen: false, ..left })
            }
            _ => {
                self.error(left.span, format!("pasting gives `{text}`, which is not one token"));
                Some(left)
            }
        }
    }
}
