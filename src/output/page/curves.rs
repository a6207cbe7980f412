//! Metrics over time, for a report.

use serde::{Deserialize, Serialize};

use super::chart::{Chart, Line, Point};
use crate::engine::Fields;
use crate::output::tables::rows::{flatten, numeric};
use crate::output::thinned::Thinned;

const MOST_METRICS: usize = 24;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Curves {
    names: Vec<String>,
    /// A value for each name, or NaN.
    rows: Thinned<Vec<f64>, 1000>,
}

impl Curves {
    #[inline]
    pub fn wants(&self, round: u64) -> bool {
        self.rows.wants(round)
    }

    pub fn push(&mut self, round: u64, metrics: Fields) {
        let mut row = vec![f64::NAN; MOST_METRICS];
        flatten(&metrics, &mut |name, value| {
            let Some(value) = numeric(value) else { return };
            if self.names.len() < MOST_METRICS && self.names.iter().all(|known| known != name) {
                self.names.push(name.to_owned());
            }
            self.names.iter().position(|known| known == name).inspect(|&place| row[place] = value);
        });
        row.truncate(self.names.len());
        self.rows.push(round, row);
    }

    /// A chart for each metric. The items of a list share one.
    pub(crate) fn charts(&self) -> Vec<Chart> {
        let stem = |name: &'_ str| name.split('.').next().unwrap_or_default().to_owned();
        let names: Vec<(usize, &String)> = self.names.iter().enumerate().collect();
        let line = |&(place, name): &(usize, &String)| {
            let points = self.rows.items.iter().filter_map(|(round, row)| {
                Some(Point::at(*round as f64, *row.get(place).filter(|value| value.is_finite())?))
            });
            Line { name: name.clone(), points: points.collect() }
        };
        let groups = names.chunk_by(|one, other| stem(one.1) == stem(other.1));
        groups
            .map(|group| Chart::lines("round", &stem(group[0].1), group.iter().map(line).collect()))
            .collect()
    }
}
