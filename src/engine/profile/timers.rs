//! Times each system of each round of one simulation.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;

use super::timings::{Durations, Timings, TimingsSink, TracedRound, WorkAhead};
use crate::base::lock;
use crate::engine::tiers::tier::TierChoice;
use crate::engine::{Stage, Tier};

/// The rounds kept for a trace.
const TRACED_ROUNDS: usize = 10_000;

/// The timers of one simulation.
pub(crate) struct Timers {
    timings_sink: TimingsSink,
    timings: Timings,
    /// When the round began, and when a system last ended.
    began: Instant,
    lapped: Instant,
    /// The time of each system in this round.
    spent: Vec<Duration>,
    /// The time of each system in each coming round, for work that has been done ahead.
    ahead: VecDeque<Vec<Duration>>,
}

impl Timers {
    pub fn new<'a>(
        timings_sink: &TimingsSink,
        choice: &TierChoice,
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
        let began = Instant::now();
        let spent = vec![Duration::ZERO; timings.systems.len()];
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
        self.timings.load = load;
        self.timings.setup = setup;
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
        let place = |name| self.timings.systems.iter().position(|(_, known, _)| known == name);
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
        let mut collected = lock(&self.timings_sink.timings);
        let Some(all) = &mut *collected else {
            *collected = Some(self.timings.clone());
            return;
        };
        for ((.., sum), (.., durations)) in all.systems.iter_mut().zip(&self.timings.systems) {
            sum.merge(durations);
        }
        all.stages.iter_mut().zip(&self.timings.stages).for_each(|(sum, stage)| sum.merge(stage));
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
        let choice = TierChoice { tier: Tier::Shared, reason: None };
        let sink = TimingsSink::default();
        let schedule = [(Stage::Propose, "choose"), (Stage::Move, "prune")];
        let mut timers = Timers::new(&sink, &choice, schedule.into_iter());
        let mut world = World::new();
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
}
