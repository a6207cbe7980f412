//! Metrics over time, for a report.

use serde::{Deserialize, Serialize};

use super::chart::{Chart, Line, Point};
use crate::engine::{Fields, flatten, numeric};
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

    pub(crate) fn charts(&self) -> Vec<Chart> {
        let line = |(place, name): (usize, &String)| {
            let points = self.rows.items.iter().filter_map(|(round, row)| {
                Some(Point::at(*round as f64, *row.get(place).filter(|value| value.is_finite())?))
            });
            Line { name: name.clone(), points: points.collect() }
        };
        let lines = self.names.iter().enumerate().map(line);
        chart_each_metric(lines, |name, lines| Chart::lines("round", name, lines))
    }
}

/// A chart for each of the first metrics. The items of a list share one.
pub(crate) fn chart_each_metric(
    lines: impl IntoIterator<Item = Line>,
    chart: impl Fn(&str, Vec<Line>) -> Chart,
) -> Vec<Chart> {
    let mut groups: Vec<(String, Vec<Line>)> = Vec::new();
    for line in lines.into_iter().take(MOST_METRICS) {
        let stem = line.name.split('.').next().unwrap_or_default();
        match groups.last_mut().filter(|(last, _)| last == stem) {
            Some((_, group)) => group.push(line),
            None => groups.push((stem.to_owned(), vec![line])),
        }
    }
    groups.into_iter().map(|(name, lines)| chart(&name, lines)).collect()
}
