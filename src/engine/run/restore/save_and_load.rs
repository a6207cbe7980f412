//! Saves a simulation between two rounds, and puts it back.

use crate::base::Error;
use crate::engine::basics::names::type_name;
use crate::engine::{Simulation, Snapshot, catch_failure};

impl Simulation {
    /// A hash of the registered state, equal for equal states on any machine and tier.
    pub fn digest(&mut self) -> Result<u64, Error> {
        Ok(self.snapshot()?.hash_of_state())
    }

    /// Whether two snapshots have the same bytes, but for the order within hash maps and hash sets.
    pub(crate) fn are_alike(&self, one: &Snapshot, other: &Snapshot) -> bool {
        let contents = |snapshot: &Snapshot| self.state.contents(&self.world, &snapshot.state).ok();
        let has_same_contents =
            || contents(one).zip(contents(other)).is_some_and(|(one, other)| one.are_like(&other));
        one.round == other.round
            && one.finished == other.finished
            && one.tallies == other.tallies
            && (one.state == other.state || has_same_contents())
    }

    /// Whether it is in the state of a snapshot.
    pub(crate) fn is_at(&mut self, snapshot: &Snapshot) -> Result<bool, Error> {
        let now = self.snapshot()?;
        Ok(self.are_alike(&now, snapshot))
    }

    /// Whether the same state could have other bytes, as it can if it holds a hash map.
    pub(crate) fn has_no_fixed_order(&self, snapshot: &Snapshot) -> bool {
        self.state.contents(&self.world, &snapshot.state).is_ok_and(|all| all.have_no_fixed_order())
    }

    /// Refuses rules that write to a type which is not registered.
    pub(crate) fn check_registered(&self) -> Result<(), Error> {
        self.state.check_writes(&self.world, &self.footprints.round)
    }

    pub(crate) fn snapshot(&mut self) -> Result<Snapshot, Error> {
        self.check_registered()?;
        let mut state = Vec::new();
        self.save_state(&mut state)?;
        let tallies = self
            .reports
            .tallies
            .iter()
            .map(|tally| (tally.counts)(&mut self.world).bins.clone())
            .collect();
        let later_means = self.reports.later_means.clone();
        Ok(Snapshot {
            round: self.progress.round,
            finished: self.progress.finished,
            state,
            tallies,
            later_means,
        })
    }

    /// A line for each thing that tells these rules from others. A system's body is not among them.
    pub(crate) fn describe_rules(&self) -> Vec<String> {
        let systems =
            self.schedule().map(|(stage, name)| format!("the system `{name}` in {}", stage.name()));
        let state = self.state.names().map(|name| format!("the state `{name}`"));
        let tallies = self.tally_shapes().map(|tally| format!("the tally `{}`", tally.name));
        let changes = self
            .reports
            .changed_types
            .iter()
            .map(|&id| format!("a changed `{}`", type_name(&self.world, id)));
        systems.chain(state).chain(tallies).chain(changes).collect()
    }

    /// Gives the run a state, and the parameters of the round that left it.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if self.lacks_the_changes_of(snapshot.round) {
            self.build_again_for(snapshot.round)?;
        }
        self.load(snapshot)
    }

    pub(in crate::engine) fn load(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        catch_failure(|| self.load_state(&snapshot.state, snapshot.round))?;
        if snapshot.tallies.iter().flatten().any(|&count| count >= 1 << 53) {
            return Err(Error::run("a tally is higher than any run could make it"));
        }
        self.progress.finished = snapshot.finished;
        self.reports.later_means = snapshot.later_means.clone();
        for (tally, saved) in self.reports.tallies.iter().zip(&snapshot.tallies) {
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
        if self.state.load(&mut self.world, bytes)? {
            self.drain_tallies(|_, _, _| ());
        }
        self.go_on_from(round)
    }

    /// Makes the state that has just been loaded that of an unfinished run after `round`.
    #[inline]
    pub(super) fn go_on_from(&mut self, round: u64) -> Result<(), Error> {
        self.progress.round = round;
        self.progress.finished = false;
        self.progress.failure = None;
        if !self.systems.rebuild.is_empty() {
            self.publish_round();
            for rule in &mut self.systems.rebuild {
                rule.run_as_rebuild(&mut self.world, round)?;
            }
        }
        Ok(())
    }
}
