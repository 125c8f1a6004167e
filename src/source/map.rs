//! One address space for all the text of a compilation.
//!
//! Each file takes a range of the low half. Each macro expansion takes a range of the high half as long as the
//! macro's body, so that a token's one `u32` tells both where it was spelled and where the macro was used.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Each message holds a copy of its line, and a minified shader is one line.
const LONGEST_LINE_SHOWN: usize = 16 << 10;

/// Where a token starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub u32);

impl Span {
    /// No place in the source.
    pub const NONE: Self = Self(0);
    const FIRST_EXPANDED: u32 = 1 << 31;
}

/// A file in a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A place in a file, as `#line` would have it named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of the line, or nothing if that is over 16 KiB.
    pub text: String,
}

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    start: u32,
    included_at: Span,
    /// In order of offset. The first is at offset 0.
    numberings: Vec<Numbering>,
    line_starts: OnceLock<Vec<u32>>,
}

/// From the line that starts at `offset`, lines count up from `line`.
#[derive(Debug)]
struct Numbering {
    offset: u32,
    line: u32,
    name: Option<String>,
}

#[derive(Debug)]
struct Expansion {
    start: u32,
    body: Span,
    call: Span,
}

/// The files and macro expansions that spans point into.
#[derive(Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
    expansions: Vec<Expansion>,
    file_bytes: u32,
    expanded_bytes: u32,
}

impl SourceMap {
    /// Adds a file, and gives the span of its first byte. The caller keeps within `limits::SOURCE_BYTES`.
    pub fn add_file(&mut self, name: &str, text: String, first_line: u32, included_at: Span) -> (FileId, Span) {
        let start = self.file_bytes + 1;
        self.file_bytes = start + text.len() as u32;
        let numberings = vec![Numbering { offset: 0, line: first_line, name: None }];
        self.files.push(File { name: name.into(), text, start, included_at, numberings, line_starts: OnceLock::new() });
        (FileId(self.files.len() as u32 - 1), Span(start))
    }

    /// The bytes of all files so far.
    pub fn total_bytes(&self) -> usize {
        self.file_bytes as usize
    }

    /// The name that a file was added under.
    pub fn file_name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    /// The names of the included files, with repeats.
    pub fn included_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| file.included_at != Span::NONE).map(|file| file.name.as_str())
    }

    /// Records a `#line` that takes effect at `next_line`.
    pub fn renumber(&mut self, file: FileId, next_line: Span, line: u32, name: Option<String>) {
        let file = &mut self.files[file.0 as usize];
        let name = name.or_else(|| file.numberings.last()?.name.clone());
        file.numberings.push(Numbering { offset: next_line.0 - file.start, line, name });
    }

    /// Records a use at `call` of the macro whose body is `len` bytes from `body`, and gives the span that stands for
    /// `body` in this expansion. `None` means that the address space is full.
    pub fn add_expansion(&mut self, body: Span, len: u32, call: Span) -> Option<Span> {
        let start = Span::FIRST_EXPANDED + self.expanded_bytes;
        self.expanded_bytes = start.checked_add(len + 1)? - Span::FIRST_EXPANDED;
        self.expansions.push(Expansion { start, body, call });
        Some(Span(start))
    }

    /// For a token from a macro's body: where it was spelled, and where the macro was used.
    pub fn expansion(&self, span: Span) -> Option<(Span, Span)> {
        let index = self.expansions.partition_point(|expansion| expansion.start <= span.0).checked_sub(1)?;
        let expansion = &self.expansions[index];
        Some((Span(expansion.body.0 + (span.0 - expansion.start)), expansion.call))
    }

    /// The span in a file that gave rise to `span`: itself, or the outermost macro use.
    pub fn call_site(&self, mut span: Span) -> Span {
        while let Some((_, call)) = self.expansion(span) {
            span = call;
        }
        span
    }

    /// The `#include` that brought in the file that holds `span`.
    pub fn included_at(&self, span: Span) -> Option<Span> {
        Some(self.find(span)?.0.included_at).filter(|&at| at != Span::NONE)
    }

    /// The file name and line of `span`.
    pub fn line(&self, span: Span) -> Option<(&str, u32)> {
        let (file, offset) = self.find(span)?;
        Some(file.numbered_line(offset))
    }

    /// The full place of `span`.
    pub fn location(&self, span: Span) -> Option<Location> {
        let (file, offset) = self.find(span)?;
        let (name, line) = file.numbered_line(offset);
        let (starts, index) = (file.line_starts(), file.line_index(offset) as usize);
        let (start, end) =
            (starts[index] as usize, starts.get(index + 1).map_or(file.text.len(), |&next| next as usize - 1));
        let text = &file.text[start..end];
        let before = text[..text.floor_char_boundary(offset as usize - start)].chars().count();
        let text = if text.len() > LONGEST_LINE_SHOWN { "" } else { text };

        Some(Location { file: name.into(), line, column: before as u32 + 1, text: text.into() })
    }

    fn find(&self, span: Span) -> Option<(&File, u32)> {
        let span = self.call_site(span);
        let file = &self.files[self.files.partition_point(|file| file.start <= span.0).checked_sub(1)?];
        Some((file, span.0 - file.start))
    }
}

impl File {
    fn line_starts(&self) -> &[u32] {
        let after_newlines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_newlines()).collect())
    }

    fn line_index(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32 - 1
    }

    fn numbered_line(&self, offset: u32) -> (&str, u32) {
        let numbering = &self.numberings[self.numberings.partition_point(|numbering| numbering.offset <= offset) - 1];
        let line = numbering.line.saturating_add(self.line_index(offset) - self.line_index(numbering.offset));
        (numbering.name.as_deref().unwrap_or(&self.name), line)
    }
}
