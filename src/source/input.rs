//! Source text as the caller hands it over, and how `#include` finds more.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::limits;

/// A named piece of GLSL, as it was saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The name in messages, and the path that relative includes start from.
    pub name: String,
    /// UTF-8, or UTF-16 with a byte-order mark. Comments may hold any bytes.
    pub bytes: Vec<u8>,
    /// The number of the first line, for a shader cut from a larger file.
    pub first_line: u32,
}

impl Source {
    /// A whole file.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), first_line: 1 }
    }

    /// The text, with no byte-order mark and with every line ended by `\n`.
    pub fn text(&self) -> Cow<'_, str> {
        let (text, ..) = encoding_rs::UTF_8.decode(&self.bytes);
        if memchr::memchr(b'\r', text.as_bytes()).is_none() {
            return text;
        }
        let mut pieces = text.split('\r');
        let mut unix = String::with_capacity(text.len());
        unix.extend(pieces.next());
        unix.extend(pieces.flat_map(|piece| ["\n", piece.strip_prefix('\n').unwrap_or(piece)]));
        unix.into()
    }
}

/// The two spellings of `#include`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncludeKind {
    /// `#include "name"`: beside the including file, then on the search path.
    Quoted,
    /// `#include <name>`: on the search path only.
    Angled,
}

/// Finds the files that `#include` names.
pub trait Includer: Send + Sync {
    /// The file that the source called `from` means by `name`.
    ///
    /// `#pragma once` and cycle detection take two sources of one name for one file.
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> io::Result<Source>;
}

/// Refuses every `#include`.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl Includer for NoIncludes {
    fn include(&self, _: &str, _: IncludeKind, _: &str) -> io::Result<Source> {
        Err(io::Error::other("includes are turned off"))
    }
}

/// Reads includes from the file system.
#[derive(Clone, Debug, Default)]
pub struct FileIncluder {
    /// The directories to search, in order.
    pub search_path: Vec<PathBuf>,
}

impl Includer for FileIncluder {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> io::Result<Source> {
        let beside = Path::new(from).parent().filter(|_| kind == IncludeKind::Quoted);
        let directories = beside.into_iter().chain(self.search_path.iter().map(PathBuf::as_path));
        // Shaders from Windows have its separator.
        let name = name.replace('\\', "/");
        let path = directories.map(|directory| directory.join(&name)).find(|path| path.is_file());
        let path = path.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file on the search path"))?;
        // One file reached by two routes must get one name.
        let canonical = path.canonicalize()?;
        let here = std::env::current_dir()?;
        let name = canonical.strip_prefix(here).unwrap_or(&canonical).to_string_lossy();
        // One byte past the limit is enough to be refused.
        let mut bytes = Vec::with_capacity(16 << 10);
        File::open(&path)?.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Source::new(name, bytes))
    }
}
