//! Statistics for people.

use strum::VariantArray;

use super::record::{Figure, Record};

/// Columns up to this one hold words, and stand to the left.
const WORD_COLUMNS: usize = 3;

/// A heading, then a line for each kernel.
pub(super) fn table(records: &[&Record]) -> Vec<String> {
    let heading = ["program", "stage", "bound", "SIMD"].map(String::from).into_iter();
    let mut rows = vec![heading.chain(Figure::VARIANTS.iter().map(Figure::to_string)).collect::<Vec<_>>()];
    for record in records {
        for (index, kernel) in record.kernels.iter().enumerate() {
            let name = if index == 0 { record.name() } else { String::new() };
            let words = [name, kernel.stage.to_string(), kernel.bound.to_string(), kernel.simd.to_string()];
            rows.push(
                words
                    .into_iter()
                    .chain(Figure::VARIANTS.iter().map(|&figure| kernel.get(figure).to_string()))
                    .collect(),
            );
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
