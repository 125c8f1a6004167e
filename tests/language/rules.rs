//! The shaders in `rules/` say which messages they get.
//!
//! A line that ends in `// error: TEXT` or `// warning: TEXT` must get one such message, with TEXT in it. With
//! `// pedantic: TEXT` that is a warning, and an error under `-pedantic`. No other line may get any.

use std::fs;

use glisa::{Options, Severity, Stage};

use crate::{check, files_in};

fn expected(text: &str, pedantic: bool) -> Vec<(u32, Severity, &str)> {
    let expectation = |(line, text)| {
        let (kind, part) = str::rsplit_once(text, "// ")?.1.split_once(": ")?;
        match kind {
            "error" => Some((line, Severity::Error, part)),
            "pedantic" if pedantic => Some((line, Severity::Error, part)),
            "pedantic" | "warning" => Some((line, Severity::Warning, part)),
            _ => None,
        }
    };
    (1..).zip(text.lines()).filter_map(expectation).collect()
}

#[test]
fn each_line_gets_the_message_that_it_names() {
    let mut faults = Vec::new();
    for path in files_in("tests/language/rules") {
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.file_name().unwrap().display());
        for pedantic in [false, true] {
            let mut options = Options::default();
            options.front.pedantic = pedantic;
            let mut missing = expected(&text, pedantic);
            for message in check(Stage::from_path(&path).unwrap(), &text, &options).diagnostics {
                let place = (message.location.as_ref().map_or(0, |location| location.line), message.severity);
                match missing
                    .iter()
                    .position(|&(line, severity, part)| (line, severity) == place && message.message.contains(part))
                {
                    Some(index) => _ = missing.remove(index),
                    None => faults.push(format!("{name}:{}: unexpected {}: {}", place.0, place.1, message.message)),
                }
            }
            faults.extend(
                missing.iter().map(|(line, severity, part)| format!("{name}:{line}: missing {severity}: {part}")),
            );
        }
    }
    faults.sort();
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
