//! Runs rounds with other chance than the seed gives: another replicate's, or each outcome in turn.

use crate::base::{Error, inside};
use crate::engine::chance::watcher::Watcher;
use crate::engine::{Enumerator, Recording, RunKey, Simulation};

impl Simulation {
    #[inline]
    fn watcher(&mut self) -> &mut Option<Watcher> {
        &mut self.chance().watcher
    }

    /// Has chance draw as another replicate would from here on.
    pub(crate) fn reseed(&mut self, seed: u64, replicate: u64) {
        self.recipe.spec.seed = seed;
        self.recipe.spec.replicate = replicate;
        self.start.state = None;
        self.chance().reseed(RunKey::new(seed, replicate));
    }

    /// Has chance give each outcome of its draws in turn, up to so many for a round. With `None` it
    /// draws from the seed again.
    pub(crate) fn enumerate_chance(&mut self, most_outcomes: Option<u64>) {
        self.is_enumerated = most_outcomes.is_some();
        let watcher = self.watcher();
        *watcher = most_outcomes.map(|most_outcomes| {
            let mut enumerator = match watcher.take() {
                Some(Watcher::Enumerator(enumerator)) => enumerator,
                _ => Enumerator::default(),
            };
            enumerator.most_outcomes = most_outcomes;
            Watcher::Enumerator(enumerator)
        });
    }

    /// Has chance give the outcomes that `enumerator` has in hand.
    pub(crate) fn enumerate_with(&mut self, enumerator: Enumerator) {
        *self.watcher() = Some(Watcher::Enumerator(enumerator));
    }

    /// Does `work` with draws from the seed, in the middle of an enumeration.
    pub(crate) fn with_the_seed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let watcher = self.watcher().take();
        let was_enumerated = std::mem::take(&mut self.is_enumerated);
        let output = work(self);
        *self.watcher() = watcher;
        self.is_enumerated = was_enumerated;
        output
    }

    /// Has any draw fail with `error`, until chance is enumerated or drawn from the seed again.
    pub(crate) fn ban_draws(&mut self, error: fn() -> Error) {
        self.is_enumerated = false;
        *self.watcher() = Some(Watcher::Ban(error));
    }

    /// What gives the outcomes, since [`enumerate_chance`](Self::enumerate_chance).
    #[inline]
    pub(crate) fn enumerator(&mut self) -> Result<&mut Enumerator, Error> {
        match self.watcher() {
            Some(Watcher::Enumerator(enumerator)) => Ok(enumerator),
            _ => Err(Error::run("a system replaced `Chance`")),
        }
    }

    /// Does `work`, and leaves the draws that it made in `recording`.
    pub(crate) fn record_draws<T>(
        &mut self,
        recording: &mut Recording,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        recording.draws.clear();
        recording.has_gap = false;
        *self.watcher() = Some(Watcher::Recording(std::mem::take(recording).into()));
        let output = work(self);
        match self.watcher().take() {
            Some(Watcher::Recording(mut made)) => std::mem::swap(recording, inside(&mut made)),
            _ => recording.has_gap = true,
        }
        output
    }
}
