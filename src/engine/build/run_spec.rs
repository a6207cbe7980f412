//! All that it takes to build the same simulation again.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use crate::base::Error;
use crate::engine::run::failure::catch_failure;
use crate::engine::{
    Backend, BestOptions, Changes, Fields, LastSearch, Mode, ModelEntry, Plan, Policy, Simulation,
    Tier, TimingsSink,
};
use crate::input::Inputs;

/// A model with its parameters, inputs and seed. Drivers build as many worlds from it as they need.
#[derive(Clone)]
pub(crate) struct RunSpec {
    pub model: Arc<ModelEntry>,
    /// Those of set-up, and of each round until a change.
    pub params: Fields,
    pub changes: Changes,
    pub inputs: Inputs,
    pub mode: Mode,
    pub seed: u64,
    pub replicate: u64,
    pub policy: Option<Policy>,
    pub warm_up: Option<u64>,
    /// A driver fills this in before any round is run, if the policy needs it.
    pub best_options: Option<Arc<BestOptions>>,
    /// The points of a sweep share this.
    pub last_search: LastSearch,
    /// `Tier::Entities` also switches off a model's own way to its exact odds.
    pub fastest_tier: Tier,
    pub backend: Backend,
    /// Where simulations leave their timings, when they are being profiled.
    pub timings_sink: Option<TimingsSink>,
}

/// What a driver will ask of a simulation besides its result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// Who must be able to tell one agent from another, if anyone.
    pub identities: Option<&'static str>,
    /// Whether the world will be set up again for other replicates.
    pub reuse: bool,
}

impl Needs {
    pub(in crate::engine) fn for_changes(self) -> Self {
        Self { identities: self.identities.or(Some("`change`")), ..self }
    }
}

impl RunSpec {
    /// Builds a world and sets it up, ready for round 1.
    pub fn build(&self, needs: Needs) -> Result<Simulation, Error> {
        self.build_for(needs, false)
    }

    /// The same, or else a world that is only ready to be restored.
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
