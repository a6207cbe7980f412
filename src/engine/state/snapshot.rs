//! Saves a simulation between two rounds, and puts it back.

use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::engine::run::failure::catch_failure;
use crate::engine::run::names::type_name;
use crate::engine::{LaterMeans, Simulation};

/// A simulation between two rounds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub round: u64,
    pub finished: bool,
    state: Vec<u8>,
    tallies: Vec<Vec<u64>>,
    /// A checkpoint keeps these apart, since the layout of the rest is fixed.
    #[serde(skip)]
    pub later_means: LaterMeans,
}

impl Snapshot {
    /// How often each byte occurs in it, which the order of a `HashMap`'s entries does not change.
    pub fn byte_counts(&self) -> [u64; 256] {
        let mut counts = [0; 256];
        let bytes = postcard::to_stdvec(self).unwrap_or_default();
        bytes.into_iter().for_each(|byte| counts[usize::from(byte)] += 1);
        counts
    }

    pub fn hash_of_state(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.state)
    }

    /// Whether two are equal, but perhaps for the order of their state's bytes.
    pub fn is_like(&self, other: &Self) -> bool {
        self == other
            || (self.tallies == other.tallies && self.byte_counts() == other.byte_counts())
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.state.len() + self.tallies.iter().map(|bins| size_of_val(&bins[..])).sum::<usize>()
    }
}

impl Simulation {
    /// A hash of the registered state, equal for equal states on any machine and tier.
    pub fn digest(&mut self) -> Result<u64, Error> {
        Ok(self.snapshot()?.hash_of_state())
    }

    /// Refuses rules that write to a type which is not registered.
    pub(crate) fn check_registered(&self) -> Result<(), Error> {
        self.state.check_writes(&self.world, &self.footprints)
    }

    pub(crate) fn snapshot(&mut self) -> Result<Snapshot, Error> {
        self.check_registered()?;
        let mut state = Vec::new();
        self.save_state(&mut state)?;
        let tallies =
            self.tallies.iter().map(|tally| (tally.counts)(&mut self.world).bins.clone()).collect();
        let later_means = self.later_means.clone();
        Ok(Snapshot { round: self.round, finished: self.finished, state, tallies, later_means })
    }

    /// A line for each thing that tells these rules from others. A system's body is not among them.
    pub(crate) fn describe_rules(&self) -> Vec<String> {
        let systems =
            self.schedule().map(|(stage, name)| format!("the system `{name}` in {}", stage.name()));
        let state = self.state.names().map(|name| format!("the state `{name}`"));
        let tallies = self.tally_shapes().map(|tally| format!("the tally `{}`", tally.name));
        let changes = self
            .changed_types
            .iter()
            .map(|&id| format!("a changed `{}`", type_name(&self.world, id)));
        systems.chain(state).chain(tallies).chain(changes).collect()
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        catch_failure(|| self.load_state(&snapshot.state, snapshot.round))?;
        if snapshot.tallies.iter().flatten().any(|&count| count >= 1 << 53) {
            return Err(Error::run("a tally is higher than any run could make it"));
        }
        (self.finished, self.later_means) = (snapshot.finished, snapshot.later_means.clone());
        for (tally, saved) in self.tallies.iter().zip(&snapshot.tallies) {
            let counts = (tally.counts)(&mut self.world);
            counts.bins.iter_mut().zip(saved).for_each(|(count, &saved)| *count = saved);
            counts.touched = (0..counts.bins.len()).filter(|&bin| counts.bins[bin] > 0).collect();
        }
        Ok(())
    }

    /// Appends the registered state to `bytes`.
    #[inline]
    pub(crate) fn save_state(&mut self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.state.save(&mut self.world, bytes)
    }

    /// Makes this an unfinished run that has `bytes` as its state after `round`.
    #[inline]
    pub(crate) fn load_state(&mut self, bytes: &[u8], round: u64) -> Result<(), Error> {
        self.state.load(&mut self.world, bytes)?;
        self.go_on_from(round)
    }

    /// Makes the state that has just been loaded that of an unfinished run after `round`.
    #[inline]
    pub(super) fn go_on_from(&mut self, round: u64) -> Result<(), Error> {
        (self.round, self.finished, self.failure) = (round, false, None);
        if !self.systems.rebuild.is_empty() {
            self.publish_round();
            for rule in &mut self.systems.rebuild {
                rule.run_as_rebuild(&mut self.world, round)?;
            }
        }
        Ok(())
    }
}
