//! Reads what a simulation reports: its result, metrics, views, tallies and notes.

use bevy_ecs::prelude::*;
use serde_json::Value;

use crate::base::Error;
use crate::engine::build::reward::name_is_taken;
use crate::engine::report::warm_up::AFTER_WARM_UP;
use crate::engine::systems::readout::read_fields;
use crate::engine::{Fields, Mode, Simulation, TallyShape, View, WINNER};

impl Simulation {
    /// The result as it stands.
    pub fn result(&mut self) -> Result<Fields, Error> {
        self.publish_round();
        let mut result = self.read_results()?;
        self.systems.results.iter().try_for_each(|result| result.rule.refuse_scratch_counts())?;
        self.refuse_a_lost_order()?;
        if let Some(last) = self.reports.warm_up {
            if self.systems.metrics.is_empty() {
                self.checks.notes.add("warning: the model has no metrics for `warm_up` to average");
            } else if self.progress.finished
                && self.progress.round <= last
                && self.reports.later_means.is_empty()
            {
                self.checks.notes.add(format!(
                    "warning: one run or more finished within its `warm_up`; `{AFTER_WARM_UP}` leaves those out"
                ));
            }
            result.insert(AFTER_WARM_UP.to_owned(), self.reports.later_means.field());
        }
        if let Some(seats) = self.reports.game.seats
            && let Some(seat) = result.get(WINNER).and_then(Value::as_u64)
            && !(1..=seats as u64).contains(&seat)
        {
            return Err(Error::run(format!("the winner is {seat}, which is no seat")).help(
                format!("seats count from 1 to {seats}; return `None` where nobody has won"),
            ));
        }
        Ok(result)
    }

    /// Runs the results, of which the reward is the last in run mode.
    fn read_results(&mut self) -> Result<Fields, Error> {
        let world = &mut self.world;
        let readouts = &mut self.systems.results;
        let round = self.progress.round;
        let Some(reward) = self.reports.tallies.last().filter(|last| last.shape.is_a_reward) else {
            return read_fields(readouts, world, round);
        };
        let count = readouts.len() - usize::from(self.recipe.spec.mode == Mode::Run);
        let (others, of_reward) = readouts.split_at_mut(count);
        let mut result = read_fields(others, world, round)?;
        if result.contains_key(&reward.shape.name) {
            return Err(name_is_taken(&reward.shape.name));
        }
        result.extend(read_fields(of_reward, world, round)?);
        Ok(result)
    }

    /// A hash of the result as it stands, which leaves no trace in the run. `None` if it fails.
    pub(crate) fn hash_of_result(&mut self) -> Option<u64> {
        let results = self.systems.results.iter();
        let last_runs: Vec<_> = results.map(|result| result.rule.system.get_last_run()).collect();
        self.publish_round();
        let result = read_fields(&mut self.systems.results, &mut self.world, self.progress.round);
        for (result, tick) in self.systems.results.iter_mut().zip(last_runs) {
            result.rule.system.set_last_run(tick);
        }
        Some(xxhash_rust::xxh3::xxh3_64(Value::from(result.ok()?).to_string().as_bytes()))
    }

    /// The views of the state for which the result was last read: those above the result, and those below.
    pub(crate) fn views(&mut self) -> Result<[Vec<View>; 2], Error> {
        let mut views = [Vec::new(), Vec::new()];
        for (place, rule) in self.systems.views.iter_mut().enumerate() {
            let shown =
                rule.run_as_report(&mut self.world, self.progress.round)?.unwrap_or_default();
            rule.refuse_scratch_counts()?;
            views[usize::from(place >= self.systems.first_views)].extend(shown);
        }
        Ok(views)
    }

    pub(crate) fn read_metrics(&mut self) -> Result<Fields, Error> {
        self.publish_round();
        let Self { systems, world, progress, .. } = self;
        let metrics = read_fields(&mut systems.metrics, world, progress.round)?;
        self.refuse_a_lost_order().map(|()| metrics)
    }

    /// Leaves the engine's notes on a run that has ended.
    pub(crate) fn remark(&self, is_one_of_many: bool) {
        let notes =
            self.reports.remarks.iter().filter_map(|note| note(&self.world, is_one_of_many));
        let since = self.start.restored_at.filter(|&round| round > 0);
        let since = since.map_or(String::new(), |round| format!(" (counted after round {round})"));
        notes.for_each(|note| self.checks.notes.add(note + &since));
        if let Some(change) = self.recipe.spec.changes.list().get(self.recipe.changes_made) {
            let subject = if is_one_of_many { "one run or more" } else { "the run" };
            self.checks.notes.add(format!(
                "warning: {subject} ended before the change after round {} took effect",
                change.after
            ));
        }
    }

    /// Hands `visit` each count as its tally, bin and value, and sets them all to zero.
    #[inline]
    pub(crate) fn drain_tallies(&mut self, mut visit: impl FnMut(usize, usize, u64)) {
        for (index, tally) in self.reports.tallies.iter().enumerate() {
            let counts = (tally.counts)(&mut self.world);
            for bin in counts.touched.drain(..) {
                visit(index, bin, std::mem::take(&mut counts.bins[bin]));
            }
        }
    }

    /// A zero for each bin of each tally.
    pub(crate) fn blank_tallies<T: Clone + Default>(&mut self) -> Vec<Vec<T>> {
        self.reports
            .tallies
            .iter()
            .map(|tally| vec![T::default(); (tally.counts)(&mut self.world).bins.len()])
            .collect()
    }

    pub(crate) fn tally_shapes(&self) -> impl Iterator<Item = &TallyShape> {
        self.reports.tallies.iter().map(|tally| &tally.shape)
    }
}
