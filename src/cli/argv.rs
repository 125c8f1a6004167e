//! The command line before clap sees it: `@FILE` is expanded, and glslc's one-dash options get a second dash.

use std::ffi::OsString;
use std::path::Path;

use super::Error;
use crate::Source;

/// How deep `@FILE` may nest.
const MAX_DEPTH: usize = 16;

/// Options that glslc spells with one dash and several letters.
const ONE_DASH: [&str; 8] = ["-std", "-fshader-stage", "-pedantic", "-Werror", "-MD", "-MF", "-MT", "-MP"];

pub(super) fn prepare(words: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, Error> {
    let mut prepared = Vec::new();
    expand(&mut words.into_iter(), 0, &mut prepared)?;
    for word in prepared.iter_mut().take_while(|word| *word != "--") {
        if let Some(spelling) = word.to_str().and_then(respell) {
            *word = spelling.into();
        }
    }
    Ok(prepared)
}

fn expand(words: &mut dyn Iterator<Item = OsString>, depth: usize, expanded: &mut Vec<OsString>) -> Result<(), Error> {
    for word in words {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        if depth == MAX_DEPTH {
            return Err(Error::Usage(format!("`@{path}` is nested more than {MAX_DEPTH} deep; does it name itself?")));
        }
        let bytes =
            std::fs::read(path).map_err(|why| Error::Usage(Error::file("read", Path::new(path), why).to_string()))?;
        let inner = shlex::split(&Source::new(path, bytes).text());
        let inner = inner.ok_or_else(|| Error::Usage(format!("`{path}` has a quote that is never closed")))?;
        expand(&mut inner.into_iter().map(OsString::from), depth + 1, expanded)?;
    }
    Ok(())
}

fn respell(word: &str) -> Option<String> {
    let name = word.split('=').next().unwrap_or(word);
    match word.split_at_checked(3) {
        _ if ONE_DASH.contains(&name) => Some(format!("-{word}")),
        Some((option @ ("-MF" | "-MT"), value)) => Some(format!("-{option}={value}")),
        _ => (word == "-O").then(|| "-O2".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_dash_options_are_respelled_until_a_double_dash() {
        let words = ["-std=450", "-MFa=b.d", "-O", "-Dstd", "-MD", "--", "-MD"].map(OsString::from);
        assert_eq!(prepare(words).unwrap(), ["--std=450", "--MF=a=b.d", "-O2", "-Dstd", "--MD", "--", "-MD"]);
    }
}
