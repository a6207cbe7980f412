//! Has a model and its extensions fill in a plan, and makes a simulation of that.

use std::borrow::Cow;
use std::time::Instant;

use crate::base::Error;
use crate::engine::{Needs, Plan, RunSpec, Simulation, catch_failure};

impl RunSpec {
    /// Builds a world and sets it up, ready for round 1.
    pub fn build(&self, needs: Needs) -> Result<Simulation, Error> {
        self.build_for(needs, false)
    }

    /// Builds a world that is ready for round 1, or with `is_for_restore` only ready to be restored.
    pub fn build_for(&self, needs: Needs, is_for_restore: bool) -> Result<Simulation, Error> {
        self.build_then(needs, |simulation| simulation.set_up(is_for_restore))
    }

    /// Builds a world, and has `set_up` set it up.
    pub fn build_then(
        &self,
        needs: Needs,
        set_up: impl FnOnce(&mut Simulation) -> Result<(), Error>,
    ) -> Result<Simulation, Error> {
        self.vet_changes(needs)?;
        let needs = if self.changes.list().is_empty() { needs } else { needs.for_changes() };
        let started = Instant::now();
        let mut plan = Plan::new(self);
        let mut params = Cow::Borrowed(&self.params);
        if let Some(converter) = self.inputs.converter() {
            converter.params(self.model.name, params.to_mut());
        }
        for (index, part) in self.model.parts.iter().enumerate() {
            if index == 1 {
                plan.begin_extensions();
            }
            catch_failure(|| part.build(&params, &mut plan))?;
        }
        let loaded = Instant::now();
        let identities = needs.identities.or(self.best_options.as_ref().map(|_| "best play"));
        let needs = Needs { identities, ..needs };
        let mut simulation = Simulation::assemble(plan, self, needs)?;
        if needs.reuse {
            simulation.remember_blank();
        }
        set_up(&mut simulation)?;
        if let Some(timers) = &mut simulation.checks.timers {
            timers.note_build(loaded - started, loaded.elapsed());
        }
        Ok(simulation)
    }
}
