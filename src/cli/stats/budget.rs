//! Limits that make a build fail.

use std::str::FromStr;

use strum::VariantArray;

use super::record::{Figure, Record};
use crate::Stage;

fn parse_figure(name: &str) -> Result<Figure, String> {
    name.parse().map_err(|_| {
        let known: Vec<_> = Figure::VARIANTS.iter().map(Figure::to_string).collect();
        format!("`{name}` is not one of {}", known.join(", "))
    })
}

/// A limit on every kernel, or on those of one stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) struct Budget {
    stage: Option<Stage>,
    /// With none, the limit is the least width of a stage's widest kernel.
    figure: Option<Figure>,
    limit: u32,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, limit) = text.split_once('=').ok_or("expected a figure and a limit, as in cycles=900")?;
        let (stage, name) = match name.split_once('.') {
            Some((stage, name)) => (Some(Stage::from_name(stage).ok_or(format!("`{stage}` is not a stage"))?), name),
            None => (None, name),
        };
        let figure = (name != "simd").then(|| parse_figure(name).map_err(|why| why + ", simd")).transpose()?;
        Ok(Self { stage, figure, limit: limit.parse().map_err(|_| format!("`{limit}` is not a whole number"))? })
    }
}

impl Budget {
    /// A message for each kernel that is over this budget.
    pub(super) fn excesses(self, records: &[&Record]) -> Vec<String> {
        let limit = self.limit;
        let kernels = records.iter().flat_map(|&record| record.kernels.iter().map(move |kernel| (record, kernel)));
        let kernels = kernels.filter(|(_, kernel)| self.stage.is_none_or(|stage| stage == kernel.stage));
        let excesses = kernels.filter_map(|(record, kernel)| {
            let has_choice = matches!(kernel.stage, Stage::Fragment | Stage::Compute);
            let fault = match self.figure {
                Some(figure) if kernel.get(figure) > limit => {
                    format!("{figure} {} is over the budget of {limit}", kernel.get(figure))
                }
                None if has_choice
                    && u32::from(kernel.simd) < limit
                    && record.widest(kernel.stage) == Some(kernel.simd) =>
                {
                    format!("the budget asks for SIMD{limit}")
                }
                _ => return None,
            };
            Some(format!("{}: {fault}", record.name_of(kernel)))
        });
        excesses.collect()
    }
}

/// How much worse than its baseline a kernel may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) struct Tolerance {
    /// With none, it is for the figures that say how fast a kernel runs.
    figure: Option<Figure>,
    percent: f64,
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (figure, percent) = match text.split_once('=') {
            Some((name, percent)) => (Some(parse_figure(name)?), percent),
            None => (None, text),
        };
        let parsed =
            percent.trim_end_matches('%').parse().ok().filter(|percent: &f64| percent.is_finite() && *percent >= 0.0);
        Ok(Self { figure, percent: parsed.ok_or(format!("`{percent}` is not a percentage"))? })
    }
}

impl Tolerance {
    /// The percentage by which `figure` may grow. One that names the figure wins over a general one.
    pub(super) fn for_figure(tolerances: &[Self], figure: Figure) -> Option<f64> {
        let is_speed = !matches!(figure, Figure::Registers | Figure::Bytes);
        let last = |named| tolerances.iter().rfind(|tolerance| tolerance.figure == named);
        last(Some(figure)).or(last(None).filter(|_| is_speed)).map(|tolerance| tolerance.percent)
    }
}
