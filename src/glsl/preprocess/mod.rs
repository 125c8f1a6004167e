//! The preprocessor. It works on tokens, so the text is read once.

mod condition;
mod directive;
mod expand;
mod print;

use logos::Logos;
use rustc_hash::FxHashSet;

use super::extension::Extension;
use super::lexer::{Kind, Token, mend_split_tokens};
use super::names::{Names, Symbol};
use crate::Stage;
use crate::builtin::{Feature, Features};
use crate::source::{FileId, Includer, MacroOption, Source, Span, TargetEnv, Version, limits};
use crate::tree::Context;
use expand::Meaning;
pub use print::print;

/// A compilation unit after preprocessing.
pub struct Preprocessed<'a> {
    pub tokens: Vec<Token>,
    pub names: Names<'a>,
    pub dialect: Dialect,
    /// The `#version`, `#extension` and `#pragma` lines that a later compilation of the tokens would need.
    kept_lines: Vec<KeptLine<'a>>,
    /// The start and the end of the main file.
    pub start: Span,
    pub end: Span,
}

/// The number of tokens before a directive, its name, and the rest of its line.
type KeptLine<'a> = (usize, &'static str, &'a [Token]);

impl Preprocessed<'_> {
    /// Respells the `unsigned int` of `GL_EXT_gpu_shader4` as `uint`.
    pub fn join_unsigned_int(&mut self) {
        let Some((unsigned, int)) = self.names.find("unsigned").zip(self.names.find("int")) else { return };
        let uint = self.names.intern("uint");
        self.tokens.dedup_by(|second, first| {
            let is_pair = [(first.kind, first.symbol), (second.kind, second.symbol)]
                == [(Kind::Name, unsigned), (Kind::Name, int)];
            if is_pair {
                first.symbol = uint;
            }
            is_pair
        });
    }
}

/// What the directives of a unit say about its language.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub version: Version,
    pub env: TargetEnv,
    pub extensions: Vec<&'static Extension>,
    /// Every driver has rectangle textures on until `#extension` turns them off.
    has_rectangles: bool,
    /// From the caller, or else from `#pragma shader_stage`.
    pub stage: Option<Stage>,
    /// The first extension that is enabled in vain, and why that is.
    pub refused: Option<(Span, String)>,
    /// Where `#pragma STDGL invariant(all)` stands.
    pub all_invariant: Option<Span>,
}

impl Dialect {
    /// What the version and the extensions give.
    pub fn features(&self) -> Features {
        let mut features = Features::of(self.version);
        if self.has_rectangles && !self.version.is_es() {
            features = features.with(Feature::Rectangles);
        }
        if self.env == TargetEnv::Vulkan {
            features = features.with(Feature::Vulkan).with(Feature::MemberOffsets);
        }
        self.extensions.iter().fold(features, |all, extension| all.union(extension.features))
    }
}

/// A file that is being read.
struct OpenFile<'a> {
    id: FileId,
    lexer: logos::Lexer<'a, Kind>,
    start: Span,
    /// Where the last token ended.
    last_end: usize,
    at_line_start: bool,
    /// How many conditionals were open when the file began.
    outer_conditionals: usize,
    /// The value of `__FILE__`.
    number: u32,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    span: Span,
    /// Whether some branch has been chosen.
    taken: bool,
    seen_else: bool,
}

struct Preprocessor<'a, 'c> {
    context: &'c mut Context<'a>,
    includer: &'c dyn Includer,
    names: Names<'a>,
    file: OpenFile<'a>,
    includers: Vec<OpenFile<'a>>,
    once: FxHashSet<String>,
    conditionals: Vec<Conditional>,
    /// By symbol.
    meanings: Vec<Meaning<'a>>,
    /// Tokens to read before any more of the file, the next one last.
    pending: Vec<Token>,
    expanded_tokens: usize,
    includes: usize,
    nesting: usize,
    /// Set once a limit is passed. All further reading finds the end.
    stopped: bool,
    dialect: Dialect,
    seen_version: bool,
    seen_directive: bool,
    seen_continuation: bool,
    /// Set while a conditional passes over text.
    is_skipping: bool,
    /// How many tokens of the output have had their braces counted, and how many of those are open.
    braces: (usize, isize),
    /// Room for the tokens of the next directive.
    spare_line: Vec<Token>,
    output: Vec<Token>,
    kept_lines: Vec<KeptLine<'a>>,
}

/// Runs the preprocessor over `source`. `None` means that a limit was passed.
pub fn preprocess<'a>(
    context: &mut Context<'a>,
    source: &Source,
    stage: Option<Stage>,
    includer: &dyn Includer,
) -> Option<Preprocessed<'a>> {
    let options = context.options;
    let file = open(context, source, Span::NONE)?;
    let (start, size) = (file.start, file.lexer.source().len());
    let end = Span(file.start.0 + file.lexer.source().trim_end().len() as u32);
    // With no `#version`, a stage that the default version lacks takes the first version that has it.
    let for_stage = stage.and_then(|stage| Feature::of_stage(stage).first_version(options.default_version));
    let for_stage = for_stage.filter(|first| first.number > options.default_version.number);
    let version = options.forced_version.or(for_stage).unwrap_or(options.default_version);
    let mut preprocessor = Preprocessor {
        context,
        includer,
        names: Names::for_source(size),
        file,
        includers: Vec::new(),
        once: FxHashSet::default(),
        conditionals: Vec::new(),
        meanings: Vec::with_capacity(Names::expected(size)),
        pending: Vec::new(),
        expanded_tokens: 0,
        includes: 0,
        nesting: 0,
        stopped: false,
        dialect: Dialect {
            version,
            env: TargetEnv::OpenGl,
            extensions: Vec::new(),
            has_rectangles: true,
            stage,
            refused: None,
            all_invariant: None,
        },
        seen_version: false,
        seen_directive: false,
        seen_continuation: false,
        is_skipping: false,
        braces: (0, 0),
        spare_line: Vec::with_capacity(16),
        output: Vec::with_capacity(size / 4),
        kept_lines: Vec::new(),
    };
    preprocessor.apply_options(&options.macros);
    preprocessor.run();
    let Preprocessor { output: tokens, names, dialect, kept_lines, stopped, .. } = preprocessor;
    (!stopped).then_some(Preprocessed { tokens, names, dialect, kept_lines, start, end })
}

fn open<'a>(context: &mut Context<'a>, source: &Source, included_at: Span) -> Option<OpenFile<'a>> {
    if context.sources.total_bytes() + source.bytes.len() > limits::SOURCE_BYTES {
        let message =
            format!("`{}` takes the source past the limit of {} MiB", source.name, limits::SOURCE_BYTES >> 20);
        context.diagnostics.error(included_at, message);
        return None;
    }
    let text = source.text();
    let lexer = Kind::lexer(context.arena.alloc_str(&mend_split_tokens(&text)));
    let (id, start) = context.sources.add_file(&source.name, text.into_owned(), source.first_line, included_at);
    Some(OpenFile { id, lexer, start, last_end: 0, at_line_start: true, outer_conditionals: 0, number: 0 })
}

impl<'a> Preprocessor<'a, '_> {
    fn run(&mut self) {
        loop {
            // Most tokens come straight from a file and are not macros. Their path is all inline.
            let token = if self.pending.is_empty() { self.next_in_files() } else { self.next_raw() };
            match token.kind {
                Kind::End => return,
                Kind::Name if !matches!(self.meanings[token.symbol.index()], Meaning::None) => {
                    let kept = self.expand(token);
                    self.output.extend(kept);
                }
                _ => self.output.push(token),
            }
        }
    }

    #[inline(always)]
    fn intern(&mut self, text: &'a str) -> Symbol {
        let symbol = self.names.intern(text);
        if symbol.index() == self.meanings.len() {
            self.meanings.push(Meaning::initial(text));
        }
        symbol
    }

    /// Reads `-D` and `-U` as the directives of a file of their own.
    fn apply_options(&mut self, macros: &[MacroOption]) {
        if macros.is_empty() {
            return;
        }
        let line = |option: &MacroOption| match option {
            MacroOption::Define { name, value } => format!("#define {name} {value}").replace(['\n', '\r'], " ") + " \n",
            MacroOption::Undefine(name) => format!("#undef {name}").replace(['\n', '\r'], " ") + " \n",
        };
        let source = Source::new("<command line>", macros.iter().map(line).collect::<String>());
        let Some(file) = open(self.context, &source, Span::NONE) else { return };
        let main = std::mem::replace(&mut self.file, file);
        while self.next_raw().kind != Kind::End {}
        self.file = main;
        self.seen_directive = false;
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.stopped {
            self.context.diagnostics.error(span, message);
        }
    }

    /// Reports that a limit is passed, and ends the work.
    fn stop(&mut self, span: Span, message: String) {
        self.error(span, message);
        self.stopped = true;
        self.pending.clear();
    }

    fn text(&self, token: Token) -> &'a str {
        token.text(&self.names)
    }

    /// The kind of the next token of the current file, which stays in the lexer.
    #[inline(always)]
    fn lex_kind(&mut self) -> Kind {
        loop {
            match self.file.lexer.next() {
                None => return Kind::End,
                Some(Err(())) => return Kind::Stray,
                Some(Ok(Kind::Continuation)) => self.note_continuation(),
                Some(Ok(Kind::Comment)) => self.error(self.lexed_span(), "this comment has no `*/`"),
                Some(Ok(kind)) => return kind,
            }
        }
    }

    fn lexed_span(&self) -> Span {
        Span(self.file.start.0 + self.file.lexer.span().start as u32)
    }

    #[cold]
    fn note_continuation(&mut self) {
        if self.is_skipping || std::mem::replace(&mut self.seen_continuation, true) {
            return;
        }
        let (features, version) = (self.dialect.features(), self.dialect.version);
        if !features.has(Feature::Pack420) && !version.is_es() {
            let message = format!("a line continuation {}", super::extension::requirement(Feature::Pack420, version));
            let span = self.lexed_span();
            self.context.diagnostics.pedantic(span, message);
        }
    }

    /// The next token of the current file.
    #[inline(always)]
    fn lex(&mut self) -> Token {
        let kind = self.lex_kind();
        let symbol = match kind {
            Kind::Name | Kind::Number | Kind::String | Kind::Stray => self.intern(self.file.lexer.slice()),
            _ => Symbol::default(),
        };
        let range = self.file.lexer.span();
        let spaced = std::mem::replace(&mut self.file.last_end, range.end) != range.start;
        Token { kind, spaced, frozen: false, symbol, span: self.lexed_span() }
    }

    /// The next token outside directives and skipped text.
    #[inline(always)]
    fn next_in_files(&mut self) -> Token {
        while !self.stopped {
            let token = self.lex();
            let first_on_line = std::mem::replace(&mut self.file.at_line_start, token.kind == Kind::Newline);
            match token.kind {
                Kind::Newline => {}
                Kind::Hash if first_on_line => self.directive(token.span),
                Kind::End if self.close_file() => {}
                _ => return Token { spaced: token.spaced || first_on_line, ..token },
            }
        }
        Token::new(Kind::End, Symbol::default(), Span::NONE)
    }

    /// Ends the current file, and says whether another goes on.
    #[cold]
    fn close_file(&mut self) -> bool {
        for conditional in self.conditionals.split_off(self.file.outer_conditionals) {
            self.error(conditional.span, "this conditional has no `#endif`");
        }
        self.includers.pop().map(|outer| self.file = outer).is_some()
    }
}
