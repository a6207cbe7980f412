//! Plays one replicate after another, for a sample or a point of a sweep.
//!
//! One world is set up again for each replicate where it can be. A small game is mostly played with
//! no world at all, from the [`memory`] of its [`transitions`]. [`checks`] tests that neither
//! shortcut changes a result.

mod checks;
mod memory;
#[cfg(test)]
mod tests;
mod transitions;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::checks::{Trust, checks_memory};
use self::memory::{Budget, Memory};
use super::Control;
use super::rounds::{play, rounds_to_report};
use crate::base::Error;
use crate::engine::{Fields, Needs, Report, RunKey, RunSpec, Simulation, Tier};
use crate::scenario::Scenario;

/// What each thread may remember.
const MOST_BYTES: usize = 32 << 20;

/// Fewer replicates than this on a thread would not repay a memory.
const FEWEST_RUNS: u64 = 200;

/// How many remembered rounds are played between checks for an interrupt.
const STRETCH: u64 = 1 << 20;

/// What came of a replicate.
#[derive(PartialEq)]
pub(super) struct Played {
    pub rounds: u64,
    pub is_finished: bool,
    pub result: Arc<Fields>,
    pub reports: Vec<Report>,
}

pub(super) struct Replicates {
    spec: RunSpec,
    needs: Needs,
    last_round: u64,
    report_at: BTreeSet<u64>,
    world: Simulation,
    /// The used world, while a new one plays the replicate that it has just been tried on.
    set_aside: Option<Simulation>,
    /// The latest replicate that the used world has played to its end since its last trial.
    untried: Option<u64>,
    /// The replicate that the world is set up as, if it has not been played.
    fresh: Option<u64>,
    /// `None` once remembering has been ruled out.
    budget: Option<Budget>,
    memory: Option<Box<Memory>>,
    trust_in_memory: Trust,
    /// `None` once each replicate gets a new world.
    trust_in_reuse: Option<Trust>,
    build_time: Duration,
    first_run_time: Option<Duration>,
    /// How many looks for changes outside the world have taken long.
    slow_looks: u8,
    has_read_metrics: bool,
    tallies: Vec<Vec<u64>>,
    /// Whether the tallies have counts of a run that was interrupted.
    pub has_part_of_a_run: bool,
}

impl Replicates {
    /// Prepares for a thread's share of `samples` replicates, the first of which is likely to be
    /// `first`.
    pub fn new(scenario: &Scenario, first: u64, samples: u64, needs: Needs) -> Result<Self, Error> {
        let needs = Needs { reuse: true, ..needs };
        let spec = RunSpec { replicate: first, ..scenario.spec.clone() };
        let started = Instant::now();
        let mut world = spec.build(needs)?;
        let runs = samples / rayon::current_num_threads() as u64;
        let may_remember = runs >= FEWEST_RUNS
            && spec.warm_up.is_none()
            && spec.changes.list().is_empty()
            && spec.fastest_tier > Tier::Entities;
        Ok(Self {
            spec,
            needs,
            last_round: scenario.settings.rounds,
            report_at: rounds_to_report(scenario),
            tallies: world.blank_tallies(),
            world,
            set_aside: None,
            untried: None,
            fresh: Some(first),
            budget: may_remember.then_some(Budget { runs, bytes: MOST_BYTES }),
            memory: None,
            trust_in_memory: Trust::IN_MEMORY,
            trust_in_reuse: Some(Trust::IN_REUSE),
            build_time: started.elapsed(),
            first_run_time: None,
            slow_looks: 0,
            has_read_metrics: false,
            has_part_of_a_run: false,
        })
    }

    /// The world, which has the model's own state only after [`play_in_world`](Self::play_in_world).
    pub fn world(&mut self) -> &mut Simulation {
        &mut self.world
    }

    /// The counts of each tally over the replicates since the last call.
    pub fn take_tallies(&mut self) -> Vec<Vec<u64>> {
        if let Some(memory) = &mut self.memory {
            memory.transitions.drain_tallies(&mut self.tallies);
        }
        self.tallies.iter_mut().map(|bins| std::mem::replace(bins, vec![0; bins.len()])).collect()
    }

    /// Plays a replicate, or returns `None` on an interrupt.
    #[inline]
    pub fn play(&mut self, replicate: u64, control: &Control) -> Result<Option<Played>, Error> {
        match self.budget {
            _ if control.should_stop() => Ok(None),
            None => self.play_in_world(replicate, control, Simulation::step),
            Some(budget) if self.trust_in_memory.checks(checks_memory(replicate)) => {
                self.play_both_ways(replicate, budget, control)
            }
            Some(_) => self.play_from_memory(replicate, self.last_round, control),
        }
    }

    /// Plays a replicate with every round run by `step`.
    pub fn play_in_world(
        &mut self,
        replicate: u64,
        control: &Control,
        mut step: impl FnMut(&mut Simulation) -> Result<(), Error>,
    ) -> Result<Option<Played>, Error> {
        self.set_up(replicate, control)?;
        self.fresh = None;
        let started = self.first_run_time.is_none().then(Instant::now);
        let played = self.play_on(Vec::new(), self.last_round, control, &mut step);
        self.first_run_time = self.first_run_time.or(started.map(|started| started.elapsed()));
        if self.set_aside.is_none() && matches!(played, Ok(Some(_))) {
            self.untried = Some(replicate);
        }
        played
    }

    /// The world as a replicate has it before round 1, for a caller who will record its rounds.
    pub fn set_up_to_record(
        &mut self,
        replicate: u64,
        control: &Control,
    ) -> Result<&mut Simulation, Error> {
        self.has_read_metrics = true;
        self.set_up(replicate, control)?;
        Ok(&mut self.world)
    }

    fn set_up(&mut self, replicate: u64, control: &Control) -> Result<(), Error> {
        if self.fresh.take() != Some(replicate) {
            self.take_back_the_used_world()?;
            if self.is_due_a_trial(replicate) && self.passes_a_trial(replicate, control)? {
                // The trial's own run may have left something behind, for a later trial to find.
                self.set_aside = Some(self.swap_for_a_new_world(replicate)?);
            } else {
                self.look_outside(replicate)?;
                self.start_anew(replicate)?;
            }
        }
        self.fresh = Some(replicate);
        Ok(())
    }

    fn take_back_the_used_world(&mut self) -> Result<(), Error> {
        match self.set_aside.take() {
            Some(used) => std::mem::replace(&mut self.world, used).refuse_changes_outside(),
            None => Ok(()),
        }
    }

    fn start_anew(&mut self, replicate: u64) -> Result<(), Error> {
        if self.trust_in_reuse.is_none() || !self.world.start_again(self.spec.seed, replicate)? {
            self.build_world(replicate)?;
        }
        Ok(())
    }

    fn spec_of(&self, replicate: u64) -> RunSpec {
        RunSpec { replicate, ..self.spec.clone() }
    }

    fn build_world(&mut self, replicate: u64) -> Result<(), Error> {
        self.world.refuse_changes_outside()?;
        // The old world goes first, so that two large ones are never held.
        self.world.clear();
        self.world = self.spec_of(replicate).build(self.needs)?;
        Ok(())
    }

    /// Puts a new world in the place of the used one, which it returns.
    fn swap_for_a_new_world(&mut self, replicate: u64) -> Result<Simulation, Error> {
        let started = Instant::now();
        let new = self.spec_of(replicate).build(self.needs)?;
        self.build_time = started.elapsed();
        Ok(std::mem::replace(&mut self.world, new))
    }

    /// Runs the world's rounds from where it stands.
    fn play_on(
        &mut self,
        mut reports: Vec<Report>,
        last: u64,
        control: &Control,
        step: &mut impl FnMut(&mut Simulation) -> Result<(), Error>,
    ) -> Result<Option<Played>, Error> {
        let Self { world, report_at, tallies, .. } = self;
        if !play(world, last, control, report_at, &mut reports, |world, _| step(world))? {
            return Ok(None);
        }
        let rounds = world.round();
        let is_finished = world.is_finished();
        let result = Arc::new(world.result()?);
        world.remark(true);
        world.drain_tallies(|tally, bin, count| tallies[tally][bin] += count);
        Ok(Some(Played { rounds, is_finished, result, reports }))
    }

    /// Stops remembering.
    #[cold]
    fn forget(&mut self, objection: &str) {
        if let Some(mut memory) = self.memory.take() {
            memory.transitions.drain_tallies(&mut self.tallies);
        }
        if self.budget.take().is_some() && self.spec.timings_sink.is_some() {
            self.spec.inputs.notes.add(format!("the sample runs every round, since {objection}"));
        }
    }

    fn play_from_memory(
        &mut self,
        replicate: u64,
        last: u64,
        control: &Control,
    ) -> Result<Option<Played>, Error> {
        let Self { world, memory: Some(memory), spec, report_at, .. } = self else {
            return self.play_in_world(replicate, control, Simulation::step);
        };
        let run = RunKey::new(spec.seed, replicate);
        let mut reports = Vec::new();
        let mut due = report_at.iter().copied().peekable();
        let first_stop = due.peek().map_or(last, |&due| due.min(last));
        let mut cursor = memory.transitions.play_first_rounds(spec.seed, replicate, first_stop);
        let objection = loop {
            let is_finished = memory.transitions.is_finished(cursor);
            while let Some(round) = due.next_if(|&due| due == cursor.round || is_finished) {
                reports.push(Report { round, result: (*memory.result(world, cursor)?).clone() });
            }
            if is_finished || cursor.round == last {
                let result = memory.result(world, cursor)?;
                memory.end_run(cursor.round, 0);
                memory.add_set_up_counts(&mut self.tallies);
                return Ok(Some(Played { rounds: cursor.round, is_finished, result, reports }));
            }
            let stop = due.peek().map_or(last, |&due| due.min(last)).min(cursor.round + STRETCH);
            cursor = memory.transitions.walk(cursor, run, stop);
            if memory.transitions.is_finished(cursor) {
                continue;
            } else if control.should_stop() {
                self.has_part_of_a_run = true;
                return Ok(None);
            } else if cursor.round < stop {
                match memory.learn(world, spec.seed, replicate, cursor) {
                    Ok(true) => {}
                    Ok(false) => break None,
                    Err(objection) => break Some(objection),
                }
            }
        };
        if let Some(objection) = objection {
            // What a round depends on may be lost by now, so the world plays this run from its start.
            memory.transitions.take_back(run, cursor.round);
            self.forget(&objection);
            self.build_world(replicate)?;
            return self.play_on(Vec::new(), last, control, &mut Simulation::step);
        }
        memory.load(world, cursor)?;
        memory.add_set_up_counts(&mut self.tallies);
        world.reseed(spec.seed, replicate);
        let played = self.play_on(reports, last, control, &mut Simulation::step)?;
        self.has_part_of_a_run |= played.is_none();
        if let Some((memory, played)) = self.memory.as_mut().zip(played.as_ref()) {
            memory.end_run(played.rounds, played.rounds - cursor.round);
        }
        Ok(played)
    }
}
