//! Saves a simulation and puts it back: for digests, checkpoints, exact mode and reused worlds.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::resource::IS_RESOURCE;
use serde::{Deserialize, Serialize};

use super::hidden::other_entity;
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

impl Snapshot {
    /// How often each byte occurs in it, which the order of a `HashMap`'s entries does not change.
    pub fn byte_counts(&self) -> [u64; 256] {
        let mut counts = [0; 256];
        let bytes = postcard::to_stdvec(self).unwrap_or_default();
        bytes.into_iter().for_each(|byte| counts[usize::from(byte)] += 1);
        counts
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
    /// Each reason so far to think that the rounds depend on more than a snapshot holds.
    pub(crate) fn possible_hidden_state(&mut self) -> Vec<String> {
        if !self.has_users_systems {
            return Vec::new();
        }
        let set_up = self.systems.setup.len();
        let own = self.systems.all().skip(set_up).filter_map(|rule| rule.might_keep_state());
        own.collect::<Vec<_>>().into_iter().chain(self.unsaved_in_the_world()).collect()
    }

    /// Those of the reasons that lie in the world, and not in a system.
    pub(crate) fn unsaved_in_the_world(&self) -> impl Iterator<Item = String> {
        let written = self.checks.writes.as_ref().and_then(|writes| writes.first.clone());
        // While nobody comes, goes or gains a component, set-up gives each agent all that it had.
        let lost =
            self.state.unsaved_component(&self.world).filter(|_| self.structural).map(|id| {
                format!(
                    "agents have `{}`, which is neither saved nor required",
                    type_name(&self.world, id)
                )
            });
        written.into_iter().chain(other_entity(&self.world)).chain(lost)
    }

    pub(crate) fn has_users_systems(&self) -> bool {
        self.has_users_systems
    }

    /// Whether a round can spawn, despawn, insert or take the whole world.
    pub(crate) fn has_structural_rules(&self) -> bool {
        self.structural
    }

    /// What messages call a system of the round, by its place.
    pub(crate) fn system_title(&self, place: usize) -> Option<String> {
        self.footprints.get(place).map(|system| system.title())
    }

    /// Has chance draw as another replicate would from here on.
    pub(crate) fn reseed(&mut self, seed: u64, replicate: u64) {
        *self.world.resource_mut::<Chance>() = Chance::new(seed, replicate);
        self.checks.connect(&mut self.world);
    }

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
        // A round that is run again starts the same streams again.
        self.checks.stop_looking_for_repeats(&mut self.world);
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

    /// Has chance follow scripts from the first on, or draw from the seed again.
    pub(crate) fn follow_scripts(&mut self, follow: bool) {
        self.is_scripted = follow;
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
        // Set-up would find a user's derived resource as the last replicate left it.
        let reads_derived = self.world.resource_entities().iter().any(|(id, _)| {
            let name = || self.world.components().get_name(id);
            self.state.is_derived(id)
                && name().is_some_and(|name| !name.starts_with("spinney::"))
                && self
                    .other_footprints
                    .iter()
                    .any(|system| system.origin.is_set_up && system.reads(id))
        });
        if is_registered(&self.footprints)
            && is_registered(&self.other_footprints)
            && !takes_world
            && !reads_derived
            && self.systems.all().all(|rule| rule.might_keep_state().is_none())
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
        let is_sound = self.failure.is_none()
            && !self.has_unregistered_set_up
            && self.checks.writes.as_ref().is_none_or(|writes| writes.first.is_none());
        let Some((blank, _)) =
            self.blank.as_ref().filter(|&&(_, before)| before == others && is_sound)
        else {
            return Ok(false);
        };
        self.state.load(&mut self.world, blank)?;
        self.drain_tallies(|_, _, _| ());
        self.reseed(seed, replicate);
        if self.has_users_systems {
            // To a system that has never run, everything is new and changed.
            let long_ago = Tick::new(self.world.change_tick().get().wrapping_sub(Tick::MAX.get()));
            self.systems.all().for_each(|rule| rule.set_last_run(long_ago));
        }
        (self.round, self.finished) = (0, false);
        self.publish_round();
        self.set_up().map(|()| true)
    }
}
