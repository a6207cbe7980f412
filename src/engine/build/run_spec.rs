//! All that it takes to build the same simulation again.

use std::sync::Arc;

use crate::engine::{
    Backend, BestOptions, Changes, Fields, LastSearch, Mode, ModelEntry, Policy, Tier, TimingsSink,
};
use crate::input::Inputs;

/// A model with its parameters, inputs and seed. Drivers build as many worlds from it as they need.
#[derive(Clone)]
pub(crate) struct RunSpec {
    pub model: Arc<ModelEntry>,
    /// The parameters of set-up, and of each round until a change.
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
    /// The parameters once so many changes have been made.
    pub fn params_after(&self, changes: usize) -> Fields {
        let mut params = self.params.clone();
        for (name, value) in self.changes.list()[..changes].iter().flat_map(|change| &change.values)
        {
            let groups = self.model.alternatives.iter().filter(|group| group.contains(&&**name));
            for &rival in groups.flat_map(|group| *group) {
                params.shift_remove(rival);
            }
            params.insert(name.clone(), value.clone());
        }
        params
    }
}
