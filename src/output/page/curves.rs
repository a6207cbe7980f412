//! Metrics over time, for a report.

use serde::{Deserialize, Serialize};

use super::chart::{Chart, Line, Point};
use crate::base::Notes;
use crate::engine::{Fields, SharedAxes, flatten, numeric};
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
            if let Some(place) = self.names.iter().position(|known| known == name) {
                row[place] = value;
            }
        });
        row.truncate(self.names.len());
        self.rows.push(round, row);
    }

    pub(crate) fn charts(&self, shared_axes: &SharedAxes, notes: &Notes) -> Vec<Chart> {
        let line = |(place, name): (usize, &String)| {
            let points = self.rows.items.iter().filter_map(|(round, row)| {
                Some(Point::at(*round as f64, *row.get(place).filter(|value| value.is_finite())?))
            });
            Line { name: name.clone(), points: points.collect() }
        };
        let lines = self.names.iter().enumerate().map(line);
        let chart = |name: &str, lines| Chart::lines("round", name, lines);
        chart_each_metric(lines, (shared_axes, notes), chart)
    }
}

/// A chart for each of the first metrics. The items of a list share one, as do those that the model names.
pub(crate) fn chart_each_metric(
    lines: impl IntoIterator<Item = Line>,
    (shared_axes, notes): (&SharedAxes, &Notes),
    chart: impl Fn(&str, Vec<Line>) -> Chart,
) -> Vec<Chart> {
    let lines = Vec::from_iter(lines.into_iter().take(MOST_METRICS));
    let stem = |line: &Line| line.name.split('.').next().unwrap_or_default().to_owned();
    let is_named = |line: &Line, name: &String| *name == line.name || *name == stem(line);
    let mut groups: Vec<(String, Vec<Line>)> = Vec::new();
    for (title, names) in shared_axes.iter().filter(|_| !lines.is_empty()) {
        for name in names.iter().filter(|name| !lines.iter().any(|line| is_named(line, name))) {
            notes.add(format!(
                "warning: the chart `{title}` has no line `{name}`: that is no metric, no number, \
                 or not among the first {MOST_METRICS}"
            ));
        }
        let named = |name| lines.iter().filter(move |line| is_named(line, name)).cloned();
        groups.push((title.clone(), names.iter().flat_map(named).collect()));
    }
    let shared = groups.len();
    let names = || shared_axes.iter().flat_map(|(_, names)| names);
    for line in lines.into_iter().filter(|line| !names().any(|name| is_named(line, name))) {
        match groups[shared..].last_mut().filter(|(last, _)| *last == stem(&line)) {
            Some((_, group)) => group.push(line),
            None => groups.push((stem(&line), vec![line])),
        }
    }
    groups.into_iter().map(|(name, lines)| chart(&name, lines)).collect()
}
