//! Each metric's mean, spread and quantiles by round, over many runs.
//!
//! A run's last values are kept once, at the first row that they hold for, and are carried forward
//! only when the rows are read. So a run costs its own rounds, not those of the longest.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Statistics;
use crate::engine::{Fields, flatten, numeric};
use crate::output::{Line, Point};

/// This keeps enough distinct values for the quantiles of a thousand runs to be exact.
type Spread = Statistics<1024>;

const SHARES: [f64; 3] = [0.05, 0.5, 0.95];
const COLUMNS: [&str; 5] = ["mean", "sd", "p05", "p50", "p95"];

/// The most rounds that a chart has. A series that is only for a chart keeps no more.
const MOST_DRAWN: usize = 250;

fn place_of(names: &mut Vec<String>, name: &str, guess: usize) -> usize {
    let known = (guess..names.len()).chain(0..guess).find(|&place| names[place] == name);
    known.unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

/// The numeric metrics of one run.
#[derive(Clone, Default)]
pub(in crate::drive) struct Series {
    every: u64,
    /// Whether `every` may double, to keep the rows few.
    may_thin: bool,
    names: Vec<String>,
    /// A round, a name's place and a value, in order of rounds.
    values: Vec<(u64, usize, f64)>,
    last_round: u64,
    is_finished: bool,
}

impl Series {
    /// A series that wants every so many rounds, or else just enough for a chart.
    pub fn new(every: Option<u64>) -> Self {
        Self { every: every.unwrap_or(1), may_thin: every.is_none(), ..Self::default() }
    }

    pub fn wants(&self, round: u64) -> bool {
        round.is_multiple_of(self.every)
    }

    pub fn add(&mut self, round: u64, metrics: &Fields) {
        flatten(metrics, &mut |name, value| {
            if let Some(value) = numeric(value) {
                self.add_one(round, name, value);
            }
        });
        if self.may_thin && self.wants(round) && round / self.every > MOST_DRAWN as u64 {
            self.every *= 2;
            self.values.retain(|&(kept, ..)| kept.is_multiple_of(self.every) || kept == round);
        }
    }

    pub fn add_one(&mut self, round: u64, name: &str, value: f64) {
        let before = self.values.last().filter(|&&(latest, ..)| latest == round);
        let place = place_of(&mut self.names, name, before.map_or(0, |&(_, place, _)| place + 1));
        self.values.push((round, place, value));
    }

    /// Ends the series. The metrics of `last_round` must have been added.
    pub fn end(mut self, last_round: u64, is_finished: bool) -> Self {
        self.values.shrink_to_fit();
        Self { last_round, is_finished, ..self }
    }
}

#[derive(Default)]
struct Round {
    /// By the place of each name: the values of runs that go on, and those of runs that end here.
    passing: Vec<Spread>,
    ending: Vec<Spread>,
    finished: u64,
}

#[derive(Default)]
pub(in crate::drive) struct Bands {
    pub names: Vec<String>,
    every: u64,
    rounds: BTreeMap<u64, Round>,
    runs: u64,
    longest: u64,
}

/// The statistics of a round.
pub(in crate::drive) struct BandRow {
    round: u64,
    /// For each name, those in [`COLUMNS`].
    metrics: Vec<[Option<f64>; 5]>,
    running: u64,
}

impl BandRow {
    pub fn cells(&self) -> impl Iterator<Item = Value> {
        let metrics = self.metrics.as_flattened().iter().map(|&value| value.into());
        [self.round.into()].into_iter().chain(metrics).chain([self.running.into()])
    }
}

fn merge(all: &mut [Spread], more: &[Spread]) {
    all.iter_mut().zip(more).for_each(|(all, more)| all.merge(more));
}

impl Bands {
    /// Bands that list these metrics first, whether or not a run has them.
    pub fn of(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn add(&mut self, series: &Series) {
        let names = series.names.iter().enumerate();
        let places: Vec<usize> = names
            .map(|(guess, name)| {
                let guess = guess.min(self.names.len());
                place_of(&mut self.names, name, guess)
            })
            .collect();
        self.runs += 1;
        self.longest = self.longest.max(series.last_round);
        if series.every > self.every {
            self.every = series.every;
            let left_out =
                self.rounds.iter_mut().filter(|(round, _)| !round.is_multiple_of(series.every));
            left_out.for_each(|(_, round)| round.passing = Vec::new());
        }
        let end = series.last_round.next_multiple_of(self.every);
        self.rounds.entry(end).or_default().finished += u64::from(series.is_finished);
        for &(round, place, value) in &series.values {
            let spreads = if round == series.last_round {
                &mut self.rounds.entry(end).or_default().ending
            } else if round.is_multiple_of(self.every) {
                &mut self.rounds.entry(round).or_default().passing
            } else {
                continue;
            };
            if spreads.len() <= places[place] {
                spreads.resize(places[place] + 1, Spread::default());
            }
            spreads[places[place]].add(value);
        }
    }

    pub fn headings(&self) -> impl Iterator<Item = String> {
        let metrics =
            self.names.iter().flat_map(|name| COLUMNS.map(|column| format!("{name}.{column}")));
        ["round".to_owned()].into_iter().chain(metrics).chain(["running".to_owned()])
    }

    /// A row for each round that was kept, and with `has_ends` for round 0 and the last too.
    pub fn rows(&self, has_ends: bool) -> impl Iterator<Item = BandRow> {
        let every = self.every.max(1);
        let mut running = self.runs;
        let mut carried = vec![Spread::default(); self.names.len()];
        let mut rounds = self.rounds.iter().peekable();
        let last = if has_ends { self.longest.div_ceil(every) } else { self.longest / every };
        let numbers = (u64::from(!has_ends)..=last).filter(|_| self.runs > 0);
        numbers.map(move |number| {
            let round = number * every;
            let mut passing = &[][..];
            while let Some((_, spreads)) = rounds.next_if(|&(&kept, _)| kept <= round) {
                merge(&mut carried, &spreads.ending);
                running -= spreads.finished;
                passing = &spreads.passing;
            }
            let mut all = carried.clone();
            merge(&mut all, passing);
            let describe = |spread: &Spread| {
                let moments = spread.moments.describe();
                let [low, middle, high] = SHARES.map(|share| spread.smooth_quantile(share));
                [moments.mean, moments.sd, low, middle, high]
            };
            BandRow {
                round: round.min(self.longest),
                metrics: all.iter().map(describe).collect(),
                running,
            }
        })
    }

    /// For each name a line of means, in a band from the 5th to the 95th percentile.
    pub fn lines(&self, has_ends: bool) -> Vec<Line> {
        let step = (self.longest / self.every.max(1)).div_ceil(MOST_DRAWN as u64).max(1);
        let rows: Vec<BandRow> = self.rows(has_ends).step_by(step as usize).collect();
        let line = |(place, name): (usize, &String)| {
            let points = rows.iter().filter_map(|row| {
                let [mean, _, low, _, high] = row.metrics[place];
                Some(Point { x: row.round as f64, y: mean?, interval: Some([low?, high?]) })
            });
            Line { name: name.clone(), points: points.collect() }
        };
        self.names.iter().enumerate().map(line).collect()
    }
}
