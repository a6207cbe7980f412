//! Times each system of each round, in memory that does not grow with the run.
//!
//! The histogram is a few lines, where a crate's would be thousands to compile.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use serde::Serialize;

use crate::base::lock;
use crate::engine::tiers::choice::Choice;
use crate::engine::{Stage, Tier};

/// Buckets to each doubling of a duration, which puts a quantile within about 3% of the truth.
const STEPS: u64 = 16;

/// The rounds kept for a trace.
const TRACED_ROUNDS: usize = 10_000;

/// A histogram of durations in nanoseconds.
#[derive(Clone, Default)]
pub(crate) struct Durations {
    pub total: u64,
    pub count: u64,
    buckets: Vec<u64>,
}

impl Durations {
    fn add(&mut self, nanoseconds: u64) {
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

    fn merge(&mut self, other: &Self) {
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
pub(crate) struct TimingsSink(Arc<Mutex<Option<Timings>>>, Arc<Mutex<Vec<SearchProfile>>>);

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
        lock(&self.1).push(SearchProfile {
            name,
            states: states as u64,
            exploring_seconds: exploring.as_secs_f64(),
            solving_seconds: whole.saturating_sub(exploring).as_secs_f64(),
        });
    }

    pub fn take_searches(&self) -> Vec<SearchProfile> {
        mem::take(&mut lock(&self.1))
    }

    pub fn take(&self) -> Option<Timings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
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

/// The timers of one simulation.
pub(crate) struct Timers {
    timings_sink: TimingsSink,
    timings: Timings,
    /// When the round began, and when a system last ended.
    began: Instant,
    lapped: Instant,
    /// The time of each system in this round.
    spent: Vec<Duration>,
    /// The same for the coming rounds, of work that has been done ahead.
    ahead: VecDeque<Vec<Duration>>,
}

impl Timers {
    pub fn new<'a>(
        timings_sink: &TimingsSink,
        choice: &Choice,
        schedule: impl Iterator<Item = (Stage, &'a str)>,
    ) -> Self {
        let timings = Timings {
            tier: choice.tier,
            tier_reason: choice.reason.clone(),
            load: Duration::ZERO,
            setup: Duration::ZERO,
            systems: schedule
                .map(|(stage, name)| (stage, name.to_owned(), Durations::default()))
                .collect(),
            stages: Default::default(),
            agent_rounds: 0,
            trace: Vec::new(),
        };
        let (began, spent) = (Instant::now(), vec![Duration::ZERO; timings.systems.len()]);
        Self {
            timings_sink: timings_sink.clone(),
            timings,
            began,
            lapped: began,
            spent,
            ahead: VecDeque::new(),
        }
    }

    pub fn note_build(&mut self, load: Duration, setup: Duration) {
        (self.timings.load, self.timings.setup) = (load, setup);
    }

    /// Each system, with its nanoseconds so far.
    pub fn totals(&self) -> impl Iterator<Item = (&str, u64)> {
        self.timings.systems.iter().map(|(_, name, durations)| (name.as_str(), durations.total))
    }

    /// Notes that the plain systems have taken over.
    pub fn fall_back(&mut self) {
        if mem::replace(&mut self.timings.tier, Tier::Entities) != Tier::Entities {
            self.timings.tier_reason =
                Some("a rule for one agent does more than withdraw".to_owned());
        }
    }

    #[inline]
    pub fn start_round(&mut self) {
        self.spent.fill(Duration::ZERO);
        self.began = Instant::now();
        self.lapped = self.began;
    }

    /// Books the time since the last lap to a system.
    #[inline]
    pub fn lap(&mut self, system: usize) {
        let before = mem::replace(&mut self.lapped, Instant::now());
        self.spent[system] += self.lapped - before;
    }

    fn share_out(&mut self, WorkAhead { systems, weights }: WorkAhead) -> Option<()> {
        let place = |name| self.timings.systems.iter().position(|(_, own, _)| own == name);
        let places: Vec<usize> = systems.into_iter().map(place).collect::<Option<_>>()?;
        let total = Some(weights.iter().flatten().sum::<f64>()).filter(|&total| total > 0.0)?;
        let whole = mem::take(&mut self.spent[*places.first()?]);
        self.ahead = vec![vec![Duration::ZERO; self.spent.len()]; weights.len()].into();
        for (times, weights) in self.ahead.iter_mut().zip(weights) {
            places
                .iter()
                .zip(weights)
                .for_each(|(&place, weight)| times[place] = whole.mul_f64(weight / total));
        }
        Some(())
    }

    pub fn end_round(&mut self, world: &mut World, round: u64, agents: u64) {
        self.share_out(mem::take(&mut world.resource_mut::<WorkAhead>()));
        let ahead = self.ahead.pop_front().into_iter().flatten();
        self.spent.iter_mut().zip(ahead).for_each(|(spent, ahead)| *spent += ahead);
        let mut stages = [0; 5];
        for ((stage, _, durations), spent) in self.timings.systems.iter_mut().zip(&self.spent) {
            let nanoseconds = spent.as_nanos() as u64;
            durations.add(nanoseconds);
            stages[*stage as usize] += nanoseconds;
        }
        self.timings.stages.iter_mut().zip(stages).for_each(|(stage, total)| stage.add(total));
        self.timings.agent_rounds += agents;
        if self.timings.trace.len() < TRACED_ROUNDS {
            let thread = rayon::current_thread_index().unwrap_or(0);
            let mut marks = vec![self.began];
            self.spent.iter().for_each(|&spent| marks.push(marks[marks.len() - 1] + spent));
            self.timings.trace.push(TracedRound { round, thread, marks });
        }
    }
}

impl Drop for Timers {
    fn drop(&mut self) {
        // The run may have stopped before the rounds that some work was for.
        for (place, time) in self.ahead.drain(..).flat_map(|times| times.into_iter().enumerate()) {
            let (stage, _, durations) = &mut self.timings.systems[place];
            durations.total += time.as_nanos() as u64;
            self.timings.stages[*stage as usize].total += time.as_nanos() as u64;
        }
        let mut collected = self.timings_sink.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(all) = &mut *collected else {
            *collected = Some(self.timings.clone());
            return;
        };
        for (all, own) in all.systems.iter_mut().zip(mem::take(&mut self.timings.systems)) {
            all.2.merge(&own.2);
        }
        all.stages.iter_mut().zip(&self.timings.stages).for_each(|(all, own)| all.merge(own));
        all.agent_rounds += self.timings.agent_rounds;
        all.load += self.timings.load;
        all.setup += self.timings.setup;
        all.trace.extend(self.timings.trace.drain(..).take(TRACED_ROUNDS - all.trace.len()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_is_done_ahead_is_booked_to_its_systems_and_rounds() {
        let (choice, sink) = (Choice { tier: Tier::Shared, reason: None }, TimingsSink::default());
        let schedule = [(Stage::Propose, "choose"), (Stage::Move, "prune")];
        let (mut timers, mut world) =
            (Timers::new(&sink, &choice, schedule.into_iter()), World::new());
        let weights = vec![vec![1.0, 1.0], vec![2.0, 4.0]];
        world.insert_resource(WorkAhead { systems: vec!["choose", "prune"], weights });
        let mut round = |seconds| {
            timers.start_round();
            timers.spent[0] = Duration::from_secs(seconds);
            timers.end_round(&mut world, 0, 0);
            Vec::from_iter(timers.spent.iter().map(Duration::as_secs))
        };
        assert_eq!([round(8), round(1), round(1)], [[1, 1], [3, 4], [1, 0]]);
    }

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
