//! The sums over a point's runs, and the statistics that `summary.csv` has of them.

use serde_json::{Value, json};

use crate::drive::statistics::Moments;

/// The summary has these columns for each numeric column of the results.
pub(super) const STATISTICS: [&str; 10] = [
    "n",
    "mean",
    "sd",
    "ci95_low",
    "ci95_high",
    "min",
    "max",
    "diff",
    "diff_ci95_low",
    "diff_ci95_high",
];

#[derive(Default)]
pub(super) struct Sums {
    pub runs: u64,
    pub failed: u64,
    pub first_failure: Option<String>,
    /// The sums of each numeric column.
    pub fields: Vec<FieldSums>,
}

#[derive(Clone, Default)]
pub(super) struct FieldSums {
    pub values: Moments,
    /// Each value less that of the same replicate at the first point.
    pub differences: Moments,
}

impl Sums {
    pub fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.failed += other.failed;
        self.first_failure = self.first_failure.take().or(other.first_failure);
        self.fields.resize(other.fields.len(), FieldSums::default());
        for (field, other) in self.fields.iter_mut().zip(&other.fields) {
            field.values.merge(&other.values);
            field.differences.merge(&other.differences);
        }
    }

    /// The counts of runs and of failures, and then the [`STATISTICS`] of each field.
    pub fn cells(&self) -> impl Iterator<Item = Value> {
        let statistics = self.fields.iter().flat_map(|FieldSums { values, differences }| {
            let all = values.describe();
            let mut paired = differences.describe();
            if values.is_rate() {
                paired.ci95 = paired.ci95.map(|ends| ends.map(|end| end.clamp(-1.0, 1.0)));
            }
            let [[low, high], [diff_low, diff_high]] =
                [all.ci95, paired.ci95].map(|ends| ends.map_or([None; 2], |ends| ends.map(Some)));
            let rest =
                [all.mean, all.sd, low, high, all.min, all.max, paired.mean, diff_low, diff_high];
            [json!(all.n)].into_iter().chain(rest.map(Value::from))
        });
        [self.runs.into(), self.failed.into()].into_iter().chain(statistics)
    }
}
