//! Gives parameters new values between two rounds.
//!
//! The model is built again with them, and the state is restored into that world. So whatever `build`
//! works out from a parameter follows it. A change that would lose state is refused before round 1.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{Error, listed};
use crate::engine::run::simulation::Recipe;
use crate::engine::{Change, Changes, Fields, Mode, Needs, Peek, RunSpec, Simulation, Snapshot};

/// The most rounds with which a restore is tried out, before a change or a fork rests on it.
pub(super) const TRIAL_ROUNDS: u64 = 8;

/// What a change has to leave as it is.
struct Invariants {
    start: Snapshot,
    shape: u64,
    rules: Vec<String>,
}

impl Invariants {
    fn of(simulation: &mut Simulation) -> Result<Self, Error> {
        let shape = simulation.unsaved_shape();
        let rules = simulation.describe_rules();
        Ok(Self { start: simulation.snapshot()?, shape, rules })
    }
}

fn cannot_carry(reason: &str) -> Error {
    Error::run(format!("{reason}, so a change of parameters could lose some state")).help(
        "keep all state in `plan.state`, read parameters through `Parameters`, and add a system \
         whose `Local` or captured variable holds no state with `.stateless()`",
    )
}

fn changes_too_much(changes: &[Change], effect: &str) -> Error {
    let names = changes.iter().flat_map(|change| change.values.keys());
    let names = listed(BTreeSet::from_iter(names.map(String::as_str)), "and");
    Error::input(format!("{names} cannot change, since the run's {effect} would differ"))
        .about("change")
}

fn changes_the_start(changes: &[Change]) -> Error {
    changes_too_much(changes, "start")
        .help("give set-up a parameter of its own, and keep no copy in the state")
}

impl RunSpec {
    /// Refuses changes that would not take effect in full, unless that has been ruled out.
    #[inline]
    pub(in crate::engine) fn vet_changes(&self, needs: Needs) -> Result<(), Error> {
        if !self.changes.list().is_empty() && !self.changes.are_vetted.load(Relaxed) {
            // Which replicate a thread builds first must not matter.
            let replicate = if self.mode == Mode::Run { self.replicate } else { 0 };
            Self { replicate, ..self.clone() }.vet_changes_from(0, needs)?;
        }
        Ok(())
    }

    fn vet_changes_from(&self, first: usize, needs: Needs) -> Result<(), Error> {
        if self.best_options.is_some() {
            return Err(Error::input("best play is worked out for rules that do not change")
                .about("change")
                .help("choose another `policy`"));
        }
        let needs = Needs { reuse: false, ..needs }.for_changes();
        let plain = Self { changes: Changes::default(), timings_sink: None, ..self.clone() };
        let mut world = plain.build(needs)?;
        let usual = Invariants::of(&mut world)?;
        world.refuse_state_that_would_be_lost()?;
        drop(world);
        if first == 0
            && !self.model.code.is_built_in()
            && let Some(reason) = plain.doubt_early_rounds(needs, TRIAL_ROUNDS, &usual.start)
        {
            return Err(cannot_carry(&reason));
        }
        for (place, Change { after, .. }) in self.changes.list().iter().enumerate().skip(first) {
            let changed = Self { params: self.params_after(place + 1), ..plain.clone() };
            let within = |error: Error| error.within(format!("the change after round {after}"));
            let mut world = changed.build(needs).map_err(|error| within(error.about("change")))?;
            world.refuse_state_that_would_be_lost()?;
            let invariants = Invariants::of(&mut world)?;
            let change = &self.changes.list()[place..=place];
            if invariants.rules != usual.rules {
                return Err(changes_too_much(change, "systems or state")
                    .help("add them in any case, and have a system test the parameter"));
            } else if invariants.shape != usual.shape
                || !world.are_alike(&invariants.start, &usual.start)
            {
                return Err(changes_the_start(change));
            }
        }
        self.changes.are_vetted.store(true, Relaxed);
        Ok(())
    }
}

impl Simulation {
    fn refuse_state_that_would_be_lost(&mut self) -> Result<(), Error> {
        self.hidden_state()?.map_or(Ok(()), |reason| Err(cannot_carry(&reason)))
    }

    /// Gives parameters these values from the next round on. An error leaves the run as it was.
    pub(crate) fn add_change(&mut self, values: Fields) -> Result<(), Error> {
        if let Some(failure) = &self.progress.failure {
            return Err(failure.clone());
        }
        if self.progress.finished {
            return Err(Error::input("the run has finished, so a change would have no effect"));
        }
        self.refuse_state_that_would_be_lost()?;
        let Recipe { spec, needs, .. } = &self.recipe;
        let after = self.progress.round;
        let mut list = spec.changes.list().to_vec();
        let mut place = spec.changes.count_in(after + 1);
        let is_a_repeat =
            |last: &Change| last.after == after && last.values.keys().eq(values.keys());
        if list[..place].last().is_some_and(is_a_repeat) {
            place -= 1;
            list.remove(place);
        }
        list.insert(place, Change { after, values });
        let spec = RunSpec { changes: Changes::new(list), ..spec.clone() };
        spec.vet_changes_from(place, *needs)?;
        self.recipe.spec = spec;
        Ok(())
    }

    /// The parameters that the next round will have, as far as they are given.
    pub(crate) fn coming_params(&self) -> Fields {
        let spec = &self.recipe.spec;
        spec.params_after(spec.changes.count_in(self.progress.round + 1))
    }

    /// Whether this world has other parameters than a round needs.
    #[inline]
    pub(in crate::engine) fn lacks_the_changes_of(&self, round: u64) -> bool {
        self.recipe.spec.changes.count_in(round) != self.recipe.changes_made
    }

    /// Replaces this with a world that has the parameters of a round, and is ready for a restore.
    pub(in crate::engine) fn build_again_for(&mut self, round: u64) -> Result<(), Error> {
        let Recipe { spec, needs, .. } = &self.recipe;
        let needs = needs.for_changes();
        let changes_made = spec.changes.count_in(round);
        let params = spec.params_after(changes_made);
        let changes = Changes::default();
        let changed = RunSpec { params, changes, ..spec.clone() };
        let mut new = changed.build_for(Needs { reuse: false, ..needs }, true)?;
        // Only one replicate has been vetted, and its draws may have hidden this.
        if let Some(start) = &self.start.state
            && !new.is_at(start)?
        {
            return Err(changes_the_start(&spec.changes.list()[..changes_made]));
        }
        new.start.state = self.start.state.take();
        new.recipe = Recipe { spec: spec.clone(), needs, changes_made };
        new.reports.history = self.reports.history.take();
        std::mem::swap(&mut new.checks.timers, &mut self.checks.timers);
        *self = new;
        Ok(())
    }

    /// Carries the state over to the parameters of the next round.
    #[cold]
    pub(in crate::engine) fn make_changes(&mut self) -> Result<(), Error> {
        self.refuse_state_that_would_be_lost()?;
        let snapshot = self.snapshot()?;
        self.build_again_for(snapshot.round + 1)?;
        self.load(&snapshot)?;
        self.start.restored_at = Some(snapshot.round);
        match self.is_at(&snapshot)? {
            true => Ok(()),
            false => Err(cannot_carry("a restore does not give back the state that was saved")),
        }
    }

    /// Refuses a system that asks what has changed, since after a restore everything seems to have.
    #[cold]
    pub(in crate::engine) fn refuse_lost_ticks(&self) -> Result<(), Error> {
        self.systems.first_system_to(Peek::Changes).map_or(Ok(()), |peek| Err(cannot_carry(&peek)))
    }
}
