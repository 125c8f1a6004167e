//! Statistics for people.

use std::fmt::Display;

use strum::VariantArray;

use super::record::{Figure, Record};

/// Columns up to this one hold words, and stand to the left.
const WORD_COLUMNS: usize = 4;

/// A heading, then a line for each kernel. A stage's kernels for all targets stand together.
pub(super) fn table(records: &[&Record]) -> Vec<String> {
    let heading = ["program", "stage", "target", "bound", "SIMD"].map(String::from).into_iter();
    let mut rows = vec![heading.chain(Figure::VARIANTS.iter().map(Figure::to_string)).collect::<Vec<_>>()];
    for program in records.chunk_by(|left, right| left.sources == right.sources) {
        let kernels = program.iter().flat_map(|record| record.kernels.iter().map(move |kernel| (record, kernel)));
        let mut kernels: Vec<_> = kernels.collect();
        kernels.sort_by_key(|(_, kernel)| kernel.stage);
        for (index, (record, kernel)) in kernels.into_iter().enumerate() {
            let name = if index == 0 { record.name() } else { String::new() };
            let words: [&dyn Display; _] = [&name, &kernel.stage, &record.target, &kernel.bound, &kernel.simd];
            let figures = Figure::VARIANTS.iter().map(|&figure| kernel.get(figure).to_string());
            rows.push(words.iter().map(ToString::to_string).chain(figures).collect());
        }
    }
    if rows.len() == 1 {
        return Vec::new();
    }
    let widths: Vec<_> =
        (0..rows[0].len()).map(|n| rows.iter().map(|row| row[n].chars().count()).max().unwrap_or(0)).collect();
    let cell = |(n, (text, &width)): (usize, (&String, &usize))| {
        if n < WORD_COLUMNS { format!("{text:width$}") } else { format!("{text:>width$}") }
    };
    rows.iter().map(|row| row.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>().join("  ")).collect()
}
