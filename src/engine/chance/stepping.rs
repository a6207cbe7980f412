//! Runs rounds with other chance than the seed gives: another replicate's, or each outcome in turn.

use std::sync::{Mutex, PoisonError};

use crate::base::Error;
use crate::engine::{Chance, Likelihood, Round, Simulation};

impl Simulation {
    /// Has chance draw as another replicate would from here on.
    pub(crate) fn reseed(&mut self, seed: u64, replicate: u64) {
        *self.world.resource_mut::<Chance>() = Chance::new(seed, replicate);
        self.checks.connect(&mut self.world);
    }

    /// Has chance give each outcome of its draws in turn, or draw from the seed again.
    pub(crate) fn enumerate_chance(&mut self, follow: bool) {
        self.is_enumerated = follow;
        let mut chance = self.world.resource_mut::<Chance>();
        chance.enumerator = follow.then(|| chance.enumerator.take().unwrap_or_default());
    }

    /// Runs a round with the outcomes in hand. Returns its likelihood, and whether others follow.
    #[inline]
    pub(crate) fn step_next_outcome(&mut self) -> Result<(Likelihood, bool), Error> {
        self.step()?;
        let enumerator = self
            .world
            .resource_mut::<Chance>()
            .into_inner()
            .enumerator
            .get_or_insert_with(Mutex::default);
        let enumerator = enumerator.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok((enumerator.likelihood(), enumerator.advance()))
    }

    /// Whether the same state may go differently in different rounds.
    pub(crate) fn rules_read_the_round(&self) -> bool {
        self.uses_round
    }

    /// Takes the rules to read the round, though none declares it.
    pub(crate) fn assume_rules_read_the_round(&mut self) {
        self.uses_round = true;
    }

    /// Whether the same state may have different results in different rounds.
    pub(crate) fn results_read_the_round(&self) -> bool {
        let round = self.world.component_id::<Round>();
        self.other_footprints
            .iter()
            .any(|system| round.is_some_and(|id| system.reads(id)) && !system.access.is_exclusive())
    }
}
