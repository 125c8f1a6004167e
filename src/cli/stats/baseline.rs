//! One run beside a saved one.

use std::cmp::Ordering;

use indexmap::IndexMap;
use strum::VariantArray;

use super::budget::Tolerance;
use super::record::{Figure, KernelRecord, Record};

/// The figures that decide whether a kernel is better or worse. The first that differs counts.
const DECIDING: [Figure; 5] = [Figure::Cycles, Figure::Instructions, Figure::Spills, Figure::Fills, Figure::Sends];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Verdict {
    Better,
    Worse,
    Added,
    Removed,
    Unchanged,
}

/// A kernel in either run or in both.
struct Pair<'a> {
    name: String,
    before: Option<&'a KernelRecord>,
    after: Option<&'a KernelRecord>,
    /// Its stage is still there, with only narrower kernels.
    width_lost: bool,
}

impl Pair<'_> {
    fn verdict(&self) -> Verdict {
        match (self.before, self.after) {
            (Some(before), Some(after)) => {
                match DECIDING.map(|figure| after.get(figure)).cmp(&DECIDING.map(|figure| before.get(figure))) {
                    Ordering::Less => Verdict::Better,
                    Ordering::Equal => Verdict::Unchanged,
                    Ordering::Greater => Verdict::Worse,
                }
            }
            _ if self.width_lost => Verdict::Worse,
            (None, _) => Verdict::Added,
            (_, None) => Verdict::Removed,
        }
    }

    /// Each figure that differs, with its old and new values.
    fn changes(&self) -> impl Iterator<Item = Change> {
        let changes = self.before.zip(self.after).into_iter().flat_map(|(before, after)| {
            Figure::VARIANTS.iter().map(|&figure| Change {
                figure,
                before: before.get(figure).into(),
                after: after.get(figure).into(),
            })
        });
        changes.filter(|change| change.before != change.after)
    }
}

struct Change {
    figure: Figure,
    before: u64,
    after: u64,
}

impl Change {
    fn percent(&self) -> f64 {
        (self.after as f64 - self.before as f64) * 100.0 / self.before as f64
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} -> {}", self.figure, self.before, self.after)?;
        if self.before == 0 { Ok(()) } else { write!(f, " ({:+.1}%)", self.percent()) }
    }
}

pub(super) struct Comparison<'a> {
    pairs: Vec<Pair<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(baseline: &'a [Record], records: &[&'a Record]) -> Self {
        let mut programs = IndexMap::<_, [Option<&Record>; 2]>::new();
        for (side, record) in records.iter().map(|&record| (1, record)).chain(baseline.iter().map(|record| (0, record)))
        {
            programs.entry(record.identity()).or_default()[side] = Some(record);
        }
        let mut pairs = Vec::new();
        for [old, new] in programs.into_values() {
            let twin = |record: Option<&'a Record>, kernel: &KernelRecord| {
                record?.kernels.iter().find(|other| (other.stage, other.simd) == (kernel.stage, kernel.simd))
            };
            let kernels = |record: Option<&'a Record>| {
                record.into_iter().flat_map(|record| record.kernels.iter().map(move |kernel| (record, kernel)))
            };
            for (record, kernel) in kernels(new) {
                pairs.push(Pair {
                    name: record.name_of(kernel),
                    before: twin(old, kernel),
                    after: Some(kernel),
                    width_lost: false,
                });
            }
            for (record, kernel) in kernels(old).filter(|(_, kernel)| twin(new, kernel).is_none()) {
                let width_lost =
                    new.and_then(|new| new.widest(kernel.stage)).is_some_and(|widest| widest < kernel.simd);
                pairs.push(Pair { name: record.name_of(kernel), before: Some(kernel), after: None, width_lost });
            }
        }
        pairs.sort_by_key(Pair::verdict);
        Self { pairs }
    }

    /// A line for each kernel that changed, then the totals.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for pair in self.pairs.iter().filter(|pair| pair.verdict() != Verdict::Unchanged) {
            let lost = pair.width_lost.then(|| "this width is lost".to_owned());
            let details: Vec<_> = pair.changes().map(|change| change.to_string()).chain(lost).collect();
            let colon = if details.is_empty() { "" } else { ": " };
            lines.push(format!("{:8}{}{colon}{}", pair.verdict(), pair.name, details.join(", ")));
        }
        let count = |&verdict: &Verdict| {
            format!("{} {verdict}", self.pairs.iter().filter(|pair| pair.verdict() == verdict).count())
        };
        lines.push(format!("kernels: {}", Verdict::VARIANTS.iter().map(count).collect::<Vec<_>>().join(", ")));
        let in_both = || self.pairs.iter().filter_map(|pair| pair.before.zip(pair.after));
        let total = |figure| Change {
            figure,
            before: in_both().map(|(before, _)| u64::from(before.get(figure))).sum(),
            after: in_both().map(|(_, after)| u64::from(after.get(figure))).sum(),
        };
        lines.push(format!(
            "in both: {}, {}, {}",
            total(Figure::Instructions),
            total(Figure::Cycles),
            total(Figure::Spills)
        ));
        lines
    }

    /// A message for each regression that is past its tolerance.
    pub fn excesses(&self, tolerances: &[Tolerance]) -> Vec<String> {
        let mut excesses = Vec::new();
        if !tolerances.is_empty()
            && self.pairs.iter().all(|pair| pair.verdict() == Verdict::Added || pair.verdict() == Verdict::Removed)
        {
            excesses.push(
                "no kernel is in the baseline, so nothing was compared; are the paths and the target as they were then?"
                    .into(),
            );
        }
        for pair in &self.pairs {
            if pair.width_lost && !tolerances.is_empty() {
                excesses.push(format!("{}: this width is lost", pair.name));
            }
            for change in pair.changes() {
                if let Some(allowed) =
                    Tolerance::for_figure(tolerances, change.figure).filter(|&allowed| change.percent() > allowed)
                {
                    excesses.push(format!("{}: {change} is past the {allowed}% allowed", pair.name));
                }
            }
        }
        excesses
    }
}
