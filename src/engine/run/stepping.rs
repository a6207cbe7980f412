//! Advances a simulation by one round.
//!
//! The rules are run straight from their list. They are a chain already, so Bevy's `Schedule`
//! would add only the cost of building and walking its graph.

use bevy_ecs::prelude::*;

use super::simulation::Simulation;
use crate::base::Error;
use crate::engine::agents::ids::count_agents;
use crate::engine::systems::errors::name_the_system;
use crate::engine::{Fields, Round, catch_failure, fail};

/// Rounds between looks at Bevy's change ticks, which must not be left to wrap around.
const TICK_CHECK_ROUNDS: u32 = 1 << 12;

impl Simulation {
    /// Runs one round, unless the run has finished.
    #[inline]
    pub fn step(&mut self) -> Result<(), Error> {
        if self.reports.warm_up.is_some() || self.reports.history.is_some() {
            return self.step_with_metrics_if(|_| false).map(drop);
        }
        if !self.progress.finished {
            self.run_systems(None)?;
            self.state.reset_scratch(&mut self.world);
        }
        Ok(())
    }

    /// Runs one round like [`step`](Self::step), and returns the model's metrics as it ends.
    pub(crate) fn step_with_metrics(&mut self) -> Result<Fields, Error> {
        self.step_with_metrics_if(|_| true).map(Option::unwrap_or_default)
    }

    /// Runs one round, and returns its metrics if `wants` says so. That is told whether the run has finished.
    pub(crate) fn step_with_metrics_if(
        &mut self,
        wants: impl FnOnce(bool) -> bool,
    ) -> Result<Option<Fields>, Error> {
        if self.progress.finished {
            return wants(true).then(|| self.read_metrics()).transpose();
        }
        self.run_systems(None)?;
        self.end_round(wants(self.progress.finished))
    }

    /// Reads the metrics, while what lasts only for the round is still there, and clears that.
    fn end_round(&mut self, wants_metrics: bool) -> Result<Option<Fields>, Error> {
        let is_warm = self.reports.warm_up.is_some_and(|last| self.progress.round > last);
        let is_read = wants_metrics || is_warm || self.reports.history.is_some();
        let metrics = is_read.then(|| self.read_metrics()).transpose();
        self.state.reset_scratch(&mut self.world);
        if let Some(history) = &self.reports.history {
            // A round whose metrics fail has an empty row.
            let round = ("round".to_owned(), self.progress.round.into());
            let read = metrics.iter().flatten().flatten();
            history.add([(&round.0, &round.1)].into_iter().chain(read));
        }
        let metrics = metrics?;
        if is_warm && let Some(metrics) = &metrics {
            self.reports.later_means.add(metrics);
        }
        Ok(metrics.filter(|_| wants_metrics))
    }

    /// Runs one round, and returns a digest of the registered state after each of its systems,
    /// and the metrics if they are wanted.
    pub(crate) fn step_with_digests(
        &mut self,
        reads_metrics: bool,
    ) -> Result<(Vec<u64>, Fields), Error> {
        let mut digests = Vec::new();
        self.run_systems(Some(&mut digests))?;
        Ok((digests, self.end_round(reads_metrics)?.unwrap_or_default()))
    }

    #[inline]
    fn run_systems(&mut self, digests: Option<&mut Vec<u64>>) -> Result<(), Error> {
        if let Some(failure) = &self.progress.failure {
            return Err(failure.clone());
        }
        let round = self.progress.round + 1;
        if !self.lacks_the_changes_of(round) {
            return self.run_round(digests);
        }
        let ran = self
            .make_changes()
            .and_then(|()| self.run_round(digests))
            .and_then(|()| self.refuse_lost_ticks());
        if let Err(error) = &ran {
            self.progress.round = round;
            self.progress.failure = Some(error.clone());
        }
        ran
    }

    fn run_round(&mut self, digests: Option<&mut Vec<u64>>) -> Result<(), Error> {
        self.progress.round += 1;
        self.progress.steps = self.progress.steps.wrapping_add(1);
        if self.footprints.reads_round || self.footprints.is_structural {
            let is_withheld = self.is_enumerated && !self.footprints.reads_round;
            *self.world.resource_mut() =
                if is_withheld { Round::WITHHELD } else { Round(self.progress.round) };
        }
        if self.footprints.reads_chance || self.footprints.is_structural {
            let round = self.progress.round;
            self.chance().begin_round(round);
        }
        let mut running = 0;
        let ran = catch_failure(|| {
            self.progress.finished = match self.checks.are_on() || digests.is_some() {
                true => self.run_with_checks(&mut running, digests)?,
                false => self.systems.run_round(&mut self.world, &mut running, |_, _| ())?,
            };
            Ok(())
        });
        ran.map_err(|error| self.fail_at(running, error))?;
        if self.footprints.is_structural {
            self.end_a_structural_round()?;
        }
        if self.progress.steps.is_multiple_of(TICK_CHECK_ROUNDS) {
            self.systems.check_change_ticks(&mut self.world);
        }
        Ok(())
    }

    #[inline(never)]
    fn run_with_checks(
        &mut self,
        running: &mut usize,
        mut digests: Option<&mut Vec<u64>>,
    ) -> Result<bool, Error> {
        let Self { world, systems, state, checks, progress, .. } = self;
        let agents = checks.timers.as_ref().map_or(0, |_| count_agents(world));
        if let Some(timers) = &mut checks.timers {
            timers.start_round();
        }
        let finished = systems.run_round(world, running, |world, system| {
            checks
                .look_at_messages(world, Some(system.place), system)
                .unwrap_or_else(|error| fail(error));
            checks.after_system(world, state, system);
            if let Some(timers) = &mut checks.timers {
                timers.lap(system.place);
            }
            if let Some(digests) = &mut digests {
                digests.push(state.digest(world));
            }
        });
        if let Some(timers) = &mut checks.timers {
            timers.end_round(world, progress.round, agents);
            if systems.has_fallen_back {
                timers.fall_back();
            }
        }
        finished
    }

    /// Names the system at a place in the round in its error, with which every later round will fail.
    #[cold]
    fn fail_at(&mut self, place: usize, error: Error) -> Error {
        let title = self.systems.at(place).map(|(name, origin)| origin.title(name));
        let error = name_the_system(error, &title.unwrap_or_default(), self.progress.round);
        self.progress.failure.insert(error).clone()
    }

    #[inline(never)]
    fn end_a_structural_round(&mut self) -> Result<(), Error> {
        if self.systems.has_fallen_back {
            self.state.resume_resets();
        }
        self.state.forget_agents();
        self.world.clear_trackers();
        let refused = self.checks.unused_declarations.refuse(&self.world);
        refused.map_err(|error| self.progress.failure.insert(error).clone())?;
        self.refuse_a_lost_order()
    }
}
