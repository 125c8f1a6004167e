//! The lines that begin with `#`.

use smallvec::SmallVec;

use super::print::spell;
use super::{Conditional, Preprocessor, open};
use crate::Stage;
use crate::builtin::Feature;
use crate::glsl::extension::{Extension, refusal, requirement};
use crate::glsl::lexer::{Kind, Token};
use crate::source::{IncludeKind, Span, Version, limits};

type Line = Vec<Token>;

impl Preprocessor<'_, '_> {
    /// Reads and obeys the directive whose `#` was just read.
    #[inline(never)]
    pub(super) fn directive(&mut self, hash: Span) {
        let line = self.rest_of_line();
        if let [name, rest @ ..] = line.as_slice() {
            match self.text(*name) {
                "define" | "undef" => self.define_or_undefine(*name, rest),
                "if" | "ifdef" | "ifndef" => {
                    let taken = self.condition(*name, rest);
                    self.conditionals.push(Conditional { span: hash, taken, seen_else: false });
                    if !taken {
                        self.skip_branches();
                    }
                }
                "elif" | "else" | "endif" => {
                    if !self.next_branch(*name, rest) {
                        self.skip_branches();
                    }
                }
                "version" => self.version(name.span, rest),
                "extension" => self.extension(name.span, rest),
                "pragma" => self.pragma(name.span, rest),
                "line" => self.line(name.span, rest),
                "include" => self.include(name.span, rest),
                "error" => self.error(hash, format!("#{}", spell(&self.names, &line))),
                "warning" => {
                    let message = format!("#{}", spell(&self.names, &line));
                    self.context.diagnostics.pedantic(hash, message);
                }
                other => self.error(name.span, format!("`#{other}` is not a directive")),
            }
        }
        self.seen_directive = true;
        self.spare_line = line;
    }

    fn rest_of_line(&mut self) -> Line {
        self.file.at_line_start = true;
        let mut line = std::mem::take(&mut self.spare_line);
        line.clear();
        loop {
            match self.lex() {
                Token { kind: Kind::Newline | Kind::End, .. } => return line,
                token => line.push(token),
            }
        }
    }

    fn keep(&mut self, directive: &'static str, rest: &[Token]) {
        self.kept_lines.push((self.output.len(), directive, self.context.arena.alloc_slice_copy(rest)));
    }

    fn expect_no_more(&mut self, rest: &[Token]) {
        if let Some(extra) = rest.first() {
            self.context.diagnostics.pedantic(extra.span, "the directive should end here");
        }
    }

    fn define_or_undefine(&mut self, directive: Token, rest: &[Token]) {
        let [name @ Token { kind: Kind::Name, .. }, rest @ ..] = rest else {
            return self.error(rest.first().unwrap_or(&directive).span, "expected the name of a macro");
        };
        let (text, defines) = (self.text(*name), self.text(directive) == "define");
        if text == "defined" || (text.starts_with("__") && self.predefined(*name).is_some()) {
            return self.error(name.span, format!("`{text}` cannot be defined or undefined"));
        } else if text.starts_with("GL_") {
            self.context.diagnostics.pedantic(name.span, "macro names that begin with `GL_` are reserved");
        }
        if defines {
            self.define(*name, rest);
        } else {
            self.expect_no_more(rest);
            self.set_macro(name.symbol, None);
        }
    }

    fn condition(&mut self, directive: Token, rest: &[Token]) -> bool {
        match (self.text(directive), rest) {
            ("if" | "elif", _) => self.evaluate(directive.span, rest).is_some_and(|value| value != 0),
            (kind, [name @ Token { kind: Kind::Name, .. }, extra @ ..]) => {
                self.expect_no_more(extra);
                self.is_defined(*name) == (kind == "ifdef")
            }
            _ => {
                self.error(directive.span, "expected the name of a macro");
                false
            }
        }
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the text after it counts.
    fn next_branch(&mut self, directive: Token, rest: &[Token]) -> bool {
        let kind = self.text(directive);
        let in_this_file = self.conditionals.len() > self.file.outer_conditionals;
        let Some(mut conditional) = self.conditionals.pop_if(|_| in_this_file) else {
            self.error(directive.span, format!("this `#{kind}` has no `#if`"));
            return true;
        };
        if kind != "elif" {
            self.expect_no_more(rest);
        }
        if kind == "endif" {
            return true;
        }
        if conditional.seen_else {
            self.error(directive.span, format!("`#{kind}` cannot follow `#else`"));
        }
        let chosen = !conditional.taken && (kind == "else" || self.condition(directive, rest));
        conditional.taken |= chosen;
        conditional.seen_else |= kind == "else";
        self.conditionals.push(conditional);
        chosen
    }

    /// Passes over text until a branch of the innermost conditional is chosen, or it ends.
    fn skip_branches(&mut self) {
        self.is_skipping = true;
        self.find_branch();
        self.is_skipping = false;
    }

    fn find_branch(&mut self) {
        let mut depth = 0_usize;
        while !self.stopped {
            let mut kind = self.lex_kind();
            if kind == Kind::Hash {
                let name = self.lex();
                kind = name.kind;
                match self.text(name) {
                    "if" | "ifdef" | "ifndef" => depth += 1,
                    "endif" if depth > 0 => depth -= 1,
                    "elif" | "else" | "endif" if depth == 0 => {
                        let rest = self.rest_of_line();
                        let is_chosen = self.next_branch(name, &rest);
                        self.spare_line = rest;
                        if is_chosen {
                            return;
                        }
                        continue;
                    }
                    _ => {}
                }
            }
            while kind != Kind::Newline {
                if kind == Kind::End {
                    return;
                }
                // Only a comment or a continuation can hide the end of the line.
                let rest = self.file.lexer.remainder().as_bytes();
                self.file.lexer.bump(memchr::memchr3(b'\n', b'/', b'\\', rest).unwrap_or(rest.len()));
                kind = self.lex_kind();
            }
        }
    }

    fn version(&mut self, span: Span, rest: &[Token]) {
        if std::mem::replace(&mut self.seen_version, true) || !self.output.is_empty() {
            return self.error(span, "`#version` must come once, before any code");
        } else if self.seen_directive {
            self.context.diagnostics.pedantic(span, "`#version` must be the first directive");
        }
        let words: SmallVec<&str, 2> = rest.iter().map(|&token| self.text(token)).collect();
        let profile = words.get(1).map(|word| word.parse()).transpose();
        let selected = match (words.first().map(|word| word.parse()), profile) {
            (Some(Ok(number)), Ok(profile)) if words.len() <= 2 => Version::select(number, profile),
            _ => Err("expected a version number, then perhaps `core`, `compatibility` or `es`".into()),
        };
        match self.context.options.forced_version.map_or(selected, Ok) {
            Ok(version) => self.dialect.version = version,
            Err(message) => self.stop(rest.first().map_or(span, |token| token.span), message),
        }
        self.keep("version", rest);
    }

    fn extension(&mut self, span: Span, rest: &[Token]) {
        let [name @ Token { kind: Kind::Name, .. }, Token { kind: Kind::Colon, .. }, behavior] = *rest else {
            return self.error(span, "expected `#extension NAME : BEHAVIOR`");
        };
        let follows_code = !self.output.is_empty();
        if follows_code {
            self.context.diagnostics.pedantic(span, "`#extension` must come before any code");
        }
        self.keep("extension", rest);
        let (text, version) = (self.text(name), self.dialect.version);
        let found = self.find_extension(text);
        if text == "GL_ARB_texture_rectangle" && !follows_code {
            self.dialect.has_rectangles = self.text(behavior) != "disable";
        }
        let enabled = &mut self.dialect.extensions;
        match (text, self.names.text(behavior.symbol), found) {
            (_, word, _)
                if behavior.kind != Kind::Name || !["require", "enable", "warn", "disable"].contains(&word) =>
            {
                self.error(behavior.span, "expected `require`, `enable`, `warn` or `disable`");
            }
            ("all", "require" | "enable", _) => self.error(behavior.span, "`all` can only be `warn` or `disable`"),
            ("all", "warn", _) => {
                enabled.retain(|it| it.is_vulkan_only());
                enabled.extend(Extension::all(version).filter(|it| !it.is_vulkan_only()));
            }
            // Features hold for a whole unit, so code that has used one keeps it.
            (_, "disable", _) => enabled.retain(|it| follows_code || (text != "all" && it.name != text)),
            (_, _, Some(extension)) if enabled.iter().any(|it| std::ptr::eq(*it, extension)) => {}
            (_, _, Some(extension)) => enabled.push(extension),
            (_, "require", None) if Extension::is_redundant(text, version) => {
                self.context.diagnostics.pedantic(name.span, refusal(text, version));
            }
            (_, "require", None) => self.stop(name.span, refusal(text, version)),
            (_, _, None) => {
                self.context.diagnostics.warning(name.span, refusal(text, version));
                self.dialect.refused.get_or_insert((name.span, refusal(text, version)));
            }
        }
    }

    fn pragma(&mut self, span: Span, rest: &[Token]) {
        let words: SmallVec<&str, 8> = rest.iter().map(|&token| self.text(token)).collect();
        match words.as_slice() {
            ["once"] => {
                self.once.insert(self.context.sources.file_name(self.file.id).into());
                return;
            }
            ["shader_stage", "(", name, ")"] => {
                self.dialect.stage.get_or_insert(match *name {
                    "vertex" => Stage::Vertex,
                    "tesscontrol" => Stage::TessControl,
                    "tesseval" => Stage::TessEval,
                    "geometry" => Stage::Geometry,
                    "fragment" => Stage::Fragment,
                    "compute" => Stage::Compute,
                    _ => return self.error(rest[2].span, format!("`{name}` is not a supported stage")),
                });
            }
            [name @ ("debug" | "optimize"), "(", "on" | "off", ")"] if self.is_in_braces() => {
                self.context.diagnostics.pedantic(span, format!("`#pragma {name}` must stand outside functions"));
            }
            ["STDGL", "invariant", "(", "all", ")"] => self.dialect.all_invariant = Some(span),
            _ => {}
        }
        self.keep("pragma", rest);
    }

    fn is_in_braces(&mut self) -> bool {
        let (counted, open) = &mut self.braces;
        for token in &self.output[std::mem::replace(counted, self.output.len())..] {
            *open += isize::from(token.kind == Kind::LeftBrace) - isize::from(token.kind == Kind::RightBrace);
        }
        *open > 0
    }

    fn line(&mut self, span: Span, rest: &[Token]) {
        let Some((line, after)) = self.evaluate_prefix(span, rest) else { return };
        let name = match after.as_slice() {
            [] => None,
            [name @ Token { kind: Kind::String, .. }] => {
                if !self.dialect.features().has(Feature::NamedLines) {
                    let needs = requirement(Feature::NamedLines, self.dialect.version);
                    self.context.diagnostics.pedantic(name.span, format!("a file's name in `#line` {needs}"));
                }
                Some(self.text(*name).trim_matches('"').to_owned())
            }
            number => {
                self.file.number = self.evaluate(span, number).unwrap_or(0) as u32;
                None
            }
        };
        // Early desktop versions number the directive's own line.
        let version = self.dialect.version;
        let line = (line as u32).saturating_add(u32::from(!version.is_es() && version.number < 330));
        let newline = self.file.lexer.span();
        let next_line = Span(self.file.start.0 + newline.end.min(newline.start + 1) as u32);
        self.context.sources.renumber(self.file.id, next_line, line, name);
    }

    fn include(&mut self, span: Span, rest: &[Token]) {
        let mut line = rest.to_vec();
        if rest.first().is_some_and(|token| token.kind == Kind::Name) {
            line.clear();
            self.expand_into(rest, &mut line);
        }
        let (name, kind) = match line.as_slice() {
            [name @ Token { kind: Kind::String, .. }] => {
                (self.text(*name).trim_matches('"').into(), IncludeKind::Quoted)
            }
            [Token { kind: Kind::Less, .. }, name @ .., Token { kind: Kind::Greater, .. }] => {
                (spell(&self.names, name), IncludeKind::Angled)
            }
            _ => return self.error(span, "expected `#include \"FILE\"` or `#include <FILE>`"),
        };
        self.includes += 1;
        if self.includes > limits::INCLUDES {
            return self.stop(span, format!("there are more includes than the limit of {}", limits::INCLUDES));
        }
        let source = match self.includer.include(&name, kind, self.context.sources.file_name(self.file.id)) {
            Ok(source) if self.once.contains(&source.name) => return,
            Ok(source) => source,
            Err(error) => return self.stop(line[0].span, format!("cannot include `{name}`: {error}")),
        };
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            let mut open_names = self.includers.iter().map(|file| self.context.sources.file_name(file.id));
            let message = match open_names.any(|open| open == source.name) {
                true => format!("`{name}` includes itself; it needs `#pragma once` or a guard"),
                false => format!("includes nest deeper than the limit of {}", limits::INCLUDE_DEPTH),
            };
            return self.stop(span, message);
        }
        match open(self.context, &source, span) {
            Some(mut file) => {
                file.outer_conditionals = self.conditionals.len();
                self.includers.push(std::mem::replace(&mut self.file, file));
            }
            None => self.stopped = true,
        }
    }
}
