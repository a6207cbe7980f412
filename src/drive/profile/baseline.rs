//! Compares a profile with an earlier one, and tells a real change from noise.

use serde::{Deserialize, Serialize};

use super::{ENOUGH_TIMED_RUNS, Profile, median};
use crate::base::Error;
use crate::engine::Fields;
use crate::input::Text;

/// A smaller change than this comes and goes between one process and the next.
const LEAST_RATIO: f64 = 1.1;

/// What is needed of an earlier `profile --json`.
#[derive(Deserialize)]
pub(crate) struct Baseline {
    model: String,
    threads: usize,
    backend: String,
    tier: String,
    rounds: u64,
    result: Fields,
    stages: Vec<EarlierStage>,
}

#[derive(Deserialize)]
struct EarlierStage {
    name: String,
    systems: Vec<EarlierSystem>,
}

#[derive(Deserialize)]
struct EarlierSystem {
    name: String,
    seconds: f64,
    seconds_by_run: Option<Vec<f64>>,
}

/// One system in both profiles. Times are medians over the timed runs.
#[derive(Serialize)]
pub(crate) struct Change {
    pub stage: String,
    pub name: String,
    pub baseline_seconds: Option<f64>,
    pub seconds: Option<f64>,
    pub verdict: &'static str,
}

/// Noise only adds time, so each side's slowest fifth is left out. The rest must not overlap.
fn verdict(before: &[f64], now: &[f64]) -> &'static str {
    let is_below = |one: &[f64], other: &[f64]| {
        one[one.len() - 1 - one.len() / 5] < other[0]
            && median(one).map(|seconds| seconds * LEAST_RATIO) < median(other)
    };
    match (before.len(), now.len()) {
        (0, _) => "new",
        (_, 0) => "gone",
        (one, other) if one.min(other) < ENOUGH_TIMED_RUNS => "too few runs",
        _ if is_below(now, before) => "faster",
        _ if is_below(before, now) => "slower",
        _ => "within noise",
    }
}

impl Baseline {
    /// Reads a baseline for each thread count that the file has.
    pub fn read(text: &Text) -> Result<Vec<Self>, Error> {
        let json = text.as_str();
        let all = match json.trim_start().starts_with('[') {
            true => serde_json::from_str(json),
            false => serde_json::from_str(json).map(|one| vec![one]),
        };
        let problem = match all {
            Ok(all) if !Vec::is_empty(&all) => return Ok(all),
            Ok(_) => "it is an empty list".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::input(format!("`{}` is not a profile: {problem}", text.origin()))
            .help("`spinney profile SCENARIO --json > FILE` writes one"))
    }

    /// The baseline with the same count of threads, or else the first.
    pub fn nearest<'a>(all: &'a [Self], profile: &Profile) -> &'a Self {
        all.iter().find(|baseline| baseline.threads == profile.threads).unwrap_or(&all[0])
    }

    /// How the two jobs differ, apart from their times.
    pub fn differences(&self, profile: &Profile) -> impl Iterator<Item = String> {
        let facts = [
            ("model", self.model.clone(), profile.model.clone()),
            ("threads", self.threads.to_string(), profile.threads.to_string()),
            ("backend", self.backend.clone(), profile.backend.to_owned()),
            ("tier", self.tier.clone(), profile.tier.name().to_owned()),
            ("rounds", self.rounds.to_string(), profile.rounds.to_string()),
        ];
        let unequal = facts.into_iter().filter(|(_, before, now)| before != now);
        let other_job = "the result differs from the baseline's, so it may be another job";
        (unequal.map(|(name, before, now)| {
            format!("`{name}` was {before} in the baseline, and is {now}")
        }))
        .chain((self.result != profile.result).then(|| other_job.to_owned()))
    }

    /// Systems are matched by stage and name, in order.
    pub fn compare(&self, profile: &Profile) -> Vec<Change> {
        let mut earlier = Vec::new();
        for EarlierStage { name: stage, systems } in &self.stages {
            earlier.extend(systems.iter().map(|system| {
                (stage, &system.name, system.seconds_by_run.clone().unwrap_or(vec![system.seconds]))
            }));
        }
        let change = |stage: &String, name: &String, mut runs: [Vec<f64>; 2]| {
            runs.iter_mut().for_each(|runs| runs.sort_by(f64::total_cmp));
            let [before, now] = &runs;
            let stage = stage.clone();
            let name = name.clone();
            Change {
                stage,
                name,
                baseline_seconds: median(before),
                seconds: median(now),
                verdict: verdict(before, now),
            }
        };
        let mut changes = Vec::new();
        for stage in &profile.stages {
            for system in &stage.systems {
                let stage = &stage.total.name;
                let name = &system.name;
                let place = earlier.iter().position(|entry| (entry.0, entry.1) == (stage, name));
                let before = place.map(|place| earlier.remove(place).2).unwrap_or_default();
                changes.push(change(stage, name, [before, system.seconds_by_run.clone()]));
            }
        }
        changes.extend(
            earlier.into_iter().map(|(stage, name, runs)| change(stage, name, [runs, Vec::new()])),
        );
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::verdict;

    #[test]
    fn a_change_must_stand_clear_of_the_noise() {
        let before = [1.0, 1.01, 1.02, 1.05, 9.0];
        assert_eq!(verdict(&before, &[1.2, 1.2, 1.3, 1.3, 1.4]), "slower");
        assert_eq!(verdict(&before, &[0.8, 0.8, 0.8, 0.9, 5.0]), "faster");
        assert_eq!(verdict(&before, &[1.0, 1.2, 1.3, 1.3, 1.4]), "within noise");
        assert_eq!(verdict(&before, &[1.06, 1.06, 1.07, 1.07, 1.08]), "within noise");
        assert_eq!(verdict(&before, &[5.0]), "too few runs");
    }
}
