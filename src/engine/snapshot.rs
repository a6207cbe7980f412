//! Saves a simulation and puts it back: for digests, checkpoints, exact mode and reused worlds.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::resource::IS_RESOURCE;
use serde::{Deserialize, Serialize};

use super::rule::guarded;
use super::tier::type_name;
use super::{AgentId, Chance, Likelihood, Round, Simulation, TallyShape};
use crate::input::Error;

/// A simulation between two rounds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub round: u64,
    finished: bool,
    state: Vec<u8>,
    tallies: Vec<Vec<u64>>,
}

impl Simulation {
    /// A hash of the registered state, equal for equal states on any machine and tier.
    pub fn digest(&mut self) -> Result<u64, Error> {
        Ok(xxhash_rust::xxh3::xxh3_64(&self.snapshot()?.state))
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
        Ok(Snapshot { round: self.round, finished: self.finished, state, tallies })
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
        guarded(|| self.load_state(&snapshot.state, snapshot.round))?;
        if snapshot.tallies.iter().flatten().any(|&count| count >= 1 << 53) {
            return Err(Error::run("a tally is higher than any run could make it"));
        }
        self.finished = snapshot.finished;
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
        (self.round, self.finished, self.failure) = (round, false, None);
        if !self.systems.rebuild.is_empty() {
            self.publish_round();
            for rule in &mut self.systems.rebuild {
                rule.run_guarded(&mut self.world, round)?;
            }
        }
        Ok(())
    }

    /// Whether the same state may go differently in different rounds.
    pub(crate) fn rules_read_the_round(&self) -> bool {
        self.uses_round
    }

    /// Whether the same state may have different results in different rounds.
    pub(crate) fn results_read_the_round(&self) -> bool {
        let round = self.world.component_id::<Round>();
        self.other_footprints
            .iter()
            .any(|system| round.is_some_and(|id| system.reads(id)) && !system.access.is_exclusive())
    }

    /// Has chance follow scripts from the first on, or draw from the seed again.
    pub(crate) fn follow_scripts(&mut self, follow: bool) {
        let mut chance = self.world.resource_mut::<Chance>();
        chance.script = follow.then(|| chance.script.take().unwrap_or_default());
    }

    /// Runs a round by the current script. Returns its likelihood, and whether another script follows.
    #[inline]
    pub(crate) fn step_by_script(&mut self) -> Result<(Likelihood, bool), Error> {
        self.step()?;
        let script = self
            .world
            .resource_mut::<Chance>()
            .into_inner()
            .script
            .get_or_insert_with(Mutex::default);
        let script = script.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok((script.likelihood(), script.advance()))
    }

    /// Hands `visit` each count as its tally, bin and value, and sets them all to zero.
    #[inline]
    pub(crate) fn drain_tallies(&mut self, mut visit: impl FnMut(usize, usize, u64)) {
        for (index, tally) in self.tallies.iter().enumerate() {
            let counts = (tally.counts)(&mut self.world);
            for bin in counts.touched.drain(..) {
                visit(index, bin, std::mem::take(&mut counts.bins[bin]));
            }
        }
    }

    /// A zero for each bin of each tally.
    pub(crate) fn blank_tallies<T: Clone + Default>(&mut self) -> Vec<Vec<T>> {
        self.tallies
            .iter()
            .map(|tally| vec![T::default(); (tally.counts)(&mut self.world).bins.len()])
            .collect()
    }

    /// The counts of each tally that is a plain list.
    pub(crate) fn listed_tallies(&mut self) -> impl Iterator<Item = (String, serde_json::Value)> {
        self.tallies.iter().filter(|tally| tally.shape.width.is_none()).map(|tally| {
            (tally.shape.name.clone(), (tally.counts)(&mut self.world).bins.clone().into())
        })
    }

    pub(crate) fn tally_shapes(&self) -> impl Iterator<Item = &TallyShape> {
        self.tallies.iter().map(|tally| &tally.shape)
    }

    /// Remembers the world before set-up, if the registered state is all that can change in it.
    pub(super) fn remember_blank(&mut self) {
        let is_registered = |systems| self.state.check_writes(&self.world, systems).is_ok();
        let takes_world = self.footprints.iter().any(|system| system.access.is_exclusive());
        if is_registered(&self.footprints) && is_registered(&self.other_footprints) && !takes_world
        {
            let mut state = Vec::new();
            self.blank =
                self.save_state(&mut state).ok().map(|()| (state, self.count_other_entities()));
        }
    }

    /// Entities that are not agents. Resources are among them.
    fn count_other_entities(&self) -> u32 {
        let id = self.world.component_id::<AgentId>().unwrap_or(IS_RESOURCE);
        self.world
            .archetypes()
            .iter()
            .filter(|archetype| !archetype.contains(id))
            .map(|archetype| archetype.len())
            .sum()
    }

    /// Sets this world up as another replicate, or returns false if it cannot safely be reused.
    pub(crate) fn start_again(&mut self, seed: u64, replicate: u64) -> Result<bool, Error> {
        let others = self.count_other_entities();
        let Some((blank, _)) =
            self.blank.as_ref().filter(|&&(_, before)| before == others && self.failure.is_none())
        else {
            return Ok(false);
        };
        self.state.load(&mut self.world, blank)?;
        self.drain_tallies(|_, _, _| ());
        *self.world.resource_mut::<Chance>() = Chance::new(seed, replicate);
        (self.round, self.finished) = (0, false);
        self.publish_round();
        self.set_up().map(|()| true)
    }
}
