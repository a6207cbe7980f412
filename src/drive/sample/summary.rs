//! What is kept of many replicates, and the outcome that it makes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::json;

use crate::drive::replicates::Played;
use crate::drive::result_shape::ResultShape;
use crate::drive::statistics::{Statistics, wilson_interval};
use crate::drive::{Outputs, blank_outcome};
use crate::engine::{DEFAULT_ROUNDS, Fields, Outcome, Report, Simulation, View, WINNER, flatten};
use crate::output::number;
use crate::scenario::Scenario;

/// The statistics of each numeric field, in the order first seen. True counts as 1, false as 0.
#[derive(Clone, Default)]
struct FieldStatistics {
    list: Vec<(String, Statistics)>,
    places: HashMap<String, usize>,
}

impl FieldStatistics {
    /// Fields nearly always come in the same order, so `guess` is tried before any look-up.
    fn entry(&mut self, name: &str, guess: usize) -> &mut Statistics {
        let place = match self.list.get(guess) {
            Some((known, _)) if known == name => guess,
            _ => *self.places.entry(name.to_owned()).or_insert_with(|| {
                self.list.push((name.to_owned(), Statistics::default()));
                self.list.len() - 1
            }),
        };
        &mut self.list[place].1
    }

    fn add(&mut self, result: &Fields) {
        let mut place = 0;
        flatten(result, &mut |name, value| {
            if !value.is_string() {
                let statistics = self.entry(name, place);
                if let Some(flag) = value.as_bool() {
                    statistics.add_flag(flag);
                } else if let Some(value) = value.as_f64() {
                    statistics.add(value);
                }
                place += 1;
            }
        });
    }

    fn merge(&mut self, other: &Self) {
        for (place, (name, statistics)) in other.list.iter().enumerate() {
            self.entry(name, place).merge(statistics);
        }
    }

    fn describe(&self) -> Fields {
        self.list
            .iter()
            .map(|(name, statistics)| (name.clone(), json!(statistics.describe())))
            .collect()
    }
}

#[derive(Clone, Default)]
pub(super) struct Summary {
    pub runs: u64,
    longest: u64,
    /// The lengths of the runs that finished.
    rounds: Statistics,
    wins: Vec<u64>,
    fields: FieldStatistics,
    reports: BTreeMap<u64, FieldStatistics>,
    pub tallies: Vec<Vec<u64>>,
}

impl Summary {
    pub fn new(simulation: &mut Simulation) -> Self {
        Self {
            wins: vec![0; simulation.game().seats.unwrap_or(0)],
            tallies: simulation.blank_tallies(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn add(&mut self, Played { rounds, is_finished, result, reports }: &Played) {
        self.runs += 1;
        self.longest = self.longest.max(*rounds);
        if *is_finished {
            self.rounds.add(*rounds as f64);
            let seat =
                || result.iter().find(|(name, _)| *name == WINNER)?.1.as_u64()?.checked_sub(1);
            if let Some(wins) = seat().and_then(|seat| self.wins.get_mut(seat as usize)) {
                *wins += 1;
            }
        }
        self.fields.add(result);
        for report in reports {
            self.reports.entry(report.round).or_default().add(&report.result);
        }
    }

    /// What to do about the runs that have not finished, if there are any.
    pub fn advice_on_rounds(&self) -> Option<String> {
        let limit = self.longest;
        let unfinished = self.runs - self.rounds.count();
        let so_far = format!(
            "{unfinished} of the first {} runs reached round {limit} unfinished",
            self.runs
        );
        // A round number that leaves much room for a longer game.
        let roomy = |rounds: u64| 10u64.pow((rounds.max(1) * 3).ilog10() + 1);
        Some(match self.rounds.describe().max.map(|longest| longest as u64) {
            _ if unfinished == 0 => return None,
            Some(longest) if roomy(longest) < limit => format!(
                "{so_far}, though no other took over {longest} rounds, so they look stuck; \
                 `rounds = {}` would end them sooner",
                roomy(longest)
            ),
            Some(longest) if longest < limit / 3 => {
                format!("{so_far}, though no other took over {longest} rounds, so they look stuck")
            }
            None if limit >= DEFAULT_ROUNDS => {
                format!("{so_far}, so they look stuck; `rounds = 1000` would end them sooner")
            }
            _ => format!("{so_far}; they may need more, such as `rounds = {}`", roomy(limit)),
        })
    }

    pub fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.longest = self.longest.max(other.longest);
        self.rounds.merge(&other.rounds);
        self.fields.merge(&other.fields);
        for (&round, fields) in &other.reports {
            self.reports.entry(round).or_default().merge(fields);
        }
        let counts = self.wins.iter_mut().chain(self.tallies.iter_mut().flatten());
        counts
            .zip(other.wins.iter().chain(other.tallies.iter().flatten()))
            .for_each(|(sum, count)| *sum += count);
    }

    fn share(&self, count: u64) -> f64 {
        count as f64 / self.runs.max(1) as f64
    }

    pub fn outcome(
        mut self,
        scenario: &Scenario,
        shape: &ResultShape,
        outputs: &Outputs,
    ) -> Outcome {
        if self.fields.list.iter().all(|(name, _)| name != "rounds") {
            self.fields.list.insert(0, ("rounds".to_owned(), self.rounds.clone()));
        }
        let mean_rounds = self.rounds.describe().mean;
        let unfinished = self.runs - self.rounds.count();
        let mut result = Fields::new();
        result.insert("samples".into(), self.runs.into());
        result.insert("mean_rounds".into(), json!(mean_rounds));
        if shape.seats.is_some() {
            result.insert(
                "win_probability".into(),
                self.wins.iter().map(|&wins| self.share(wins)).collect(),
            );
            result.insert(
                "win_ci95".into(),
                self.wins.iter().map(|&wins| json!(wilson_interval(wins, self.runs))).collect(),
            );
        }
        result.insert("unfinished".into(), unfinished.into());
        for (tally, bins) in shape.tallies.iter().zip(&self.tallies) {
            let mean = match tally.net(bins) {
                Some(net) => (net as f64 / self.runs.max(1) as f64).into(),
                None => tally.field(bins.iter().map(|&count| self.share(count))),
            };
            result.insert(tally.name.clone(), mean);
        }
        result.insert("stats".into(), self.fields.describe().into());
        let lengths: Vec<_> = self
            .rounds
            .histogram()
            .map(|(rounds, count)| (rounds as u64, self.share(count)))
            .collect();
        result.insert("distribution".into(), json!({ "rounds": lengths }));

        let mut outcome = blank_outcome(scenario);
        if outputs.views {
            outcome.views = [shape.views(mean_rounds, &result), self.views(shape)].concat();
        }
        let report = |(&round, fields): (&u64, &FieldStatistics)| Report {
            round,
            result: Fields::from_iter([("stats".into(), fields.describe().into())]),
        };
        outcome.reports = self.reports.iter().map(report).collect();
        outcome.interrupted = self.runs < scenario.settings.sample_count();
        outcome.finished = unfinished == 0 && !outcome.interrupted;
        Outcome { rounds: self.longest, result, is_open_ended: !shape.has_end, ..outcome }
    }

    fn views(&self, shape: &ResultShape) -> Vec<View> {
        let show = |value: Option<f64>| value.map_or("-".to_owned(), |value| number(value, 5));
        let interval = |ends: Option<[f64; 2]>| {
            ends.map_or("-".to_owned(), |[low, high]| {
                format!("{} to {}", number(low, 5), number(high, 5))
            })
        };
        let wins = (1..).zip(&self.wins).map(|(seat, &wins): (u32, _)| {
            vec![
                seat.to_string(),
                number(self.share(wins), 5),
                interval(Some(wilson_interval(wins, self.runs))),
            ]
        });
        let wins =
            shape.seats.map(|_| View::table("", &["player", "win rate", "95% interval"], wins));
        let is_shown = |(name, _): &&(String, Statistics)| shape.seats.is_none() || name != WINNER;
        let table = |title: &str, fields: &FieldStatistics| {
            let rows = fields.list.iter().filter(is_shown).map(|(name, statistics)| {
                let all = statistics.describe();
                let first = [name.clone(), all.n.to_string(), show(all.mean), interval(all.ci95)];
                first
                    .into_iter()
                    .chain([all.sd, all.min, all.median, all.p95, all.max].map(show))
                    .collect()
            });
            View::table(
                title,
                &["", "n", "mean", "95% interval", "sd", "min", "median", "p95", "max"],
                rows,
            )
        };
        let earlier = self
            .reports
            .iter()
            .map(|(round, fields)| table(&format!("After round {round}"), fields));
        let lengths =
            self.rounds.histogram().map(|(rounds, count)| (rounds, self.share(count))).collect();
        let lengths = View::Histogram {
            values: "rounds".to_owned(),
            amounts: "share of runs".to_owned(),
            bars: lengths,
        };
        wins.into_iter().chain([table("", &self.fields)]).chain(earlier).chain([lengths]).collect()
    }
}
