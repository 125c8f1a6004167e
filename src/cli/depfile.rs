//! Dependency files, in the syntax that Make and Ninja share.

use super::Error;

/// A rule that makes `targets` depend on the sources and includes; with `phony`, an empty rule for each include too.
pub(super) fn rule(targets: &[String], sources: &[String], includes: &[String], phony: bool) -> Result<String, Error> {
    let escape_all = |paths: &[String]| paths.iter().map(|path| escape(path)).collect::<Result<Vec<_>, _>>();
    let mut rule = escape_all(targets)?.join(" ") + ":";
    for prerequisite in [escape_all(sources)?, escape_all(includes)?].concat() {
        rule = rule + " " + &prerequisite;
    }
    rule.push('\n');
    if phony {
        rule.extend(escape_all(includes)?.into_iter().map(|include| include + ":\n"));
    }
    Ok(rule)
}

fn escape(path: &str) -> Result<String, Error> {
    if path.contains(['\n', '\r']) {
        return Err(Error::Failed(format!("a dependency file cannot hold the path {path:?}, which has a line break")));
    }
    let (mut escaped, mut backslashes) = (String::new(), 0);
    for character in path.chars() {
        match character {
            // Backslashes are themselves only when no blank follows.
            ' ' | '\t' => escaped.extend(std::iter::repeat_n('\\', backslashes + 1)),
            '#' | ':' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(character);
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_characters_are_escaped() {
        let rule = rule(&["a b.elf".into()], &["$x#.frag".into()], &[r"c:d\ e.h".into()], true).unwrap();
        assert_eq!(rule, "a\\ b.elf: $$x\\#.frag c\\:d\\\\\\ e.h\nc\\:d\\\\\\ e.h:\n");
    }
}
