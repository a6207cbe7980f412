//! A second simulation in the same state, and the metrics of the rounds so far.

use super::changes::TRIAL_ROUNDS;
use crate::base::Error;
use crate::engine::run::simulation::Recipe;
use crate::engine::{KeptTable, Simulation, Values};

impl Simulation {
    /// A copy that goes on by itself. Until one of the two is changed, both give the same bytes.
    ///
    /// If the model may have state that is not registered, the copy runs the rounds so far again.
    pub fn fork(&mut self) -> Result<Self, Error> {
        if let Some(failure) = &self.progress.failure {
            return Err(failure.clone());
        }
        let mut fork = match self.restored_copy()? {
            Some(copy) => copy,
            None => self.run_again(self.reports.history.is_some())?,
        };
        fork.reports.history = self.reports.history.clone().map(|history| history.copy());
        Ok(fork)
    }

    /// The table that `--metrics` writes, for the rounds so far, a column at a time.
    ///
    /// Metrics cost time and memory, so they are kept only from the first call on. That call runs the
    /// earlier rounds again in a copy; make it before the first round to spare that.
    pub fn metrics(&mut self) -> Result<Vec<(String, Values)>, Error> {
        if self.reports.history.is_none() {
            self.reports.history = match self.progress.round {
                0 => Some(KeptTable::default()),
                _ => self.run_again(true)?.reports.history.take(),
            };
        }
        let table = self.reports.history.iter().flat_map(|history| history.copy().take());
        let mut table = Vec::from_iter(table);
        if table.is_empty() {
            table.push(("round".to_owned(), Values::Whole(Vec::new())));
        }
        Ok(table)
    }

    /// A new world that is restored to this state, or `None` if a restore may not be enough.
    fn restored_copy(&mut self) -> Result<Option<Self>, Error> {
        let (None, Ok(snapshot)) = (self.hidden_state()?, self.snapshot()) else { return Ok(None) };
        if !self.recipe.spec.model.code.is_built_in() {
            // The trial would take longer than the rounds so far.
            if snapshot.round <= 3 * TRIAL_ROUNDS {
                return Ok(None);
            }
            let result = self.hash_of_result();
            let Recipe { spec, needs, .. } = &self.recipe;
            if spec.doubt(*needs, (&snapshot, result), TRIAL_ROUNDS)?.is_some() {
                return Ok(None);
            }
        }
        let mut copy = self.recipe.spec.build_for(self.recipe.needs, true)?;
        copy.restore(&snapshot)?;
        copy.start.restored_at = Some(snapshot.round);
        Ok(copy.is_at(&snapshot)?.then_some(copy))
    }

    /// Another world after the same rounds, or after those that did not fail.
    fn run_again(&mut self, keeps_metrics: bool) -> Result<Self, Error> {
        let mut again = self.recipe.spec.build(self.recipe.needs)?;
        again.reports.history = keeps_metrics.then(KeptTable::default);
        let rounds = self.progress.last_whole_round();
        while again.progress.round < rounds && !again.progress.finished {
            again.step()?;
        }
        let is_same = match self.snapshot() {
            _ if self.progress.failure.is_some() => true,
            Ok(snapshot) => again.is_at(&snapshot)?,
            Err(_) => again.hash_of_result() == self.hash_of_result(),
        };
        is_same.then_some(again).ok_or_else(|| {
            Error::run(format!("running the {rounds} rounds again gives another state"))
                .help("`spinney conform` finds what varies")
        })
    }
}
