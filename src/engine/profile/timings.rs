//! The timings that a profile collects, in memory that does not grow with the run.
//!
//! The histogram is a few lines, where a crate's would be thousands to compile.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use serde::Serialize;

use crate::base::lock;
use crate::engine::{Stage, Tier};

/// Buckets to each doubling of a duration, which puts a quantile within about 3% of the truth.
const STEPS: u64 = 16;

/// A histogram of durations in nanoseconds.
#[derive(Clone, Default)]
pub(crate) struct Durations {
    pub total: u64,
    pub count: u64,
    buckets: Vec<u64>,
}

impl Durations {
    pub(super) fn add(&mut self, nanoseconds: u64) {
        let shift = (nanoseconds / STEPS).max(1).ilog2();
        self.fill((u64::from(shift) * STEPS + (nanoseconds >> shift)) as usize, 1);
        self.total += nanoseconds;
    }

    fn fill(&mut self, bucket: usize, count: u64) {
        if self.buckets.len() <= bucket {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += count;
        self.count += count;
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.buckets.iter().enumerate().for_each(|(bucket, &count)| self.fill(bucket, count));
        self.total += other.total;
    }

    /// The middle of the bucket in which this share of the durations is reached.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut seen = 0;
        let bucket = self.buckets.iter().position(|&count| {
            seen += count;
            seen as f64 >= share * self.count as f64
        });
        let bucket = bucket.unwrap_or(0) as u64;
        let shift = (bucket / STEPS).saturating_sub(1);
        ((bucket - shift * STEPS) << shift) as f64 + ((1u64 << shift) - 1) as f64 / 2.0
    }
}

/// The timings of one simulation, or of several with the same rules.
#[derive(Clone)]
pub(crate) struct Timings {
    pub tier: Tier,
    pub tier_reason: Option<String>,
    pub load: Duration,
    pub setup: Duration,
    pub systems: Vec<(Stage, String, Durations)>,
    pub stages: [Durations; 5],
    /// The number of agents, summed over the rounds.
    pub agent_rounds: u64,
    pub trace: Vec<TracedRound>,
}

/// When a round began, and when each of its systems ended. One that ran in parts is shown whole.
#[derive(Clone, Debug)]
pub(crate) struct TracedRound {
    pub round: u64,
    pub thread: usize,
    pub marks: Vec<Instant>,
}

/// Collects the timings of every simulation built from one `RunSpec`, as each is dropped.
#[derive(Clone, Default)]
pub(crate) struct TimingsSink {
    pub(super) timings: Arc<Mutex<Option<Timings>>>,
    searches: Arc<Mutex<Vec<SearchProfile>>>,
}

/// The cost of a search over a game's states.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SearchProfile {
    /// What it was for: "best play" or "exact odds".
    pub name: &'static str,
    /// How many states it found.
    pub states: u64,
    /// The time of running rounds from states, and of finding where they end.
    pub exploring_seconds: f64,
    /// The time of all else, which is working out values or probabilities.
    pub solving_seconds: f64,
}

impl TimingsSink {
    /// Notes a search that took `whole` in all.
    pub fn add_search(
        &self,
        name: &'static str,
        states: usize,
        exploring: Duration,
        whole: Duration,
    ) {
        lock(&self.searches).push(SearchProfile {
            name,
            states: states as u64,
            exploring_seconds: exploring.as_secs_f64(),
            solving_seconds: whole.saturating_sub(exploring).as_secs_f64(),
        });
    }

    pub fn take_searches(&self) -> Vec<SearchProfile> {
        mem::take(&mut lock(&self.searches))
    }

    pub fn take(&self) -> Option<Timings> {
        lock(&self.timings).take()
    }
}

/// How a system that has done later rounds' work wants its time in this round to be shared out.
///
/// It is in the world only while that is being profiled.
#[derive(Resource, Default)]
pub(crate) struct WorkAhead {
    /// The one that did the work, and then others that it stood for.
    pub systems: Vec<&'static str>,
    /// For this round and each later one, a weight for each of `systems`.
    pub weights: Vec<Vec<f64>>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_within_a_bucket_of_the_truth() {
        let mut durations = Durations::default();
        (1..=100_000).for_each(|nanoseconds| durations.add(nanoseconds));
        for share in [0.0001, 0.01, 0.5, 0.99] {
            assert!((durations.quantile(share) / (share * 1e5) - 1.0).abs() < 0.035, "{share}");
        }
        assert!(durations.buckets.len() < 250);
    }
}
