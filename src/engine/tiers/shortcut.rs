//! Systems that stand in for a model's own.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::footprints::system::{Author, Origin};
use crate::engine::state::types::StateTypes;
use crate::engine::systems::lists::{Fallback, Systems};
use crate::engine::systems::rule::Rule;
use crate::engine::{Footprint, ParameterList, Signal};

type Install = Box<dyn FnOnce(&mut World)>;

/// Systems that go again when a flag is raised.
struct Repeat {
    flag: Signal,
    /// The first and the last place of each run of such systems.
    runs: Vec<(usize, usize)>,
}

/// What a faster tier changes. Systems keep the names of those that they stand in for.
#[derive(Default)]
pub(crate) struct Shortcut {
    rules: Vec<(usize, Rule)>,
    skipped: Vec<usize>,
    rebuild: Vec<Rule>,
    install: Option<Install>,
    repeat: Option<Repeat>,
    fallback: Option<Signal>,
    unused_scratch: Option<fn(&World) -> Option<ComponentId>>,
}

impl Shortcut {
    /// Stands in for the system at this place in the round.
    pub fn instead_at<M: ParameterList>(
        mut self,
        place: usize,
        system: impl IntoSystem<(), (), M>,
    ) -> Self {
        self.rules.push((place, Rule::new(system, Author::BuiltInModel)));
        self
    }

    /// Leaves out the system at this place, since another does its work.
    pub fn skipping(mut self, place: usize) -> Self {
        self.skipped.push(place);
        self
    }

    /// Adds a system that runs after set-up and after each restore.
    pub fn prepare<M: ParameterList>(mut self, system: impl IntoSystem<(), (), M>) -> Self {
        let mut rule = Rule::new(system, Author::BuiltInModel);
        rule.origin.is_bookkeeping = true;
        self.rebuild.push(rule);
        self
    }

    /// Changes the world once, before set-up.
    pub fn installing(self, install: impl FnOnce(&mut World) + 'static) -> Self {
        Self { install: Some(Box::new(install)), ..self }
    }

    /// Has each run of systems, from its first place to its last, go again when `flag` is raised.
    pub fn repeating(self, flag: Signal, runs: Vec<(usize, usize)>) -> Self {
        Self { repeat: Some(Repeat { flag, runs }), ..self }
    }

    /// Has the plain systems come back after a system that raises `flag`.
    pub fn until(self, flag: Signal) -> Self {
        Self { fallback: Some(flag), ..self }
    }

    /// Spares the reset of a scratch type that nothing writes on this tier.
    pub fn never_resets<T: Component>(self) -> Self {
        Self { unused_scratch: Some(World::component_id::<T>), ..self }
    }

    /// Swaps the shortcut's systems in, and brings the footprints of the round up to date.
    pub(crate) fn apply(
        self,
        world: &mut World,
        state: &mut StateTypes,
        systems: &mut Systems,
        footprints: &mut [Footprint],
    ) -> Result<(), Error> {
        if let Some(install) = self.install {
            install(world);
        }
        let mut plain_rules = Vec::new();
        for (place, fast) in self.rules {
            let rule = &mut systems.rules[place].1;
            let origin = Origin { outline: fast.origin.outline, ..rule.origin };
            let mut fast = Rule::with_origin(fast.system, origin);
            fast.name.clone_from(&rule.name);
            footprints[place] = fast.initialize(world, None)?;
            plain_rules.push((place, std::mem::replace(rule, fast)));
        }
        systems.fallback = self.fallback.map(|flag| Fallback { flag, plain_rules });
        for place in self.skipped {
            systems.rules[place].1.is_skipped = true;
            footprints[place].take_out_of_the_round();
        }
        for mut rule in self.rebuild {
            rule.initialize(world, None)?;
            systems.rebuild.push(rule);
        }
        if let Some(Repeat { flag, runs }) = self.repeat {
            for (first, last) in runs {
                systems.rules[last].1.repeat = Some((flag.clone(), first));
            }
        }
        if let Some(id) = self.unused_scratch.and_then(|id_in| id_in(world)) {
            state.pause_reset(id);
        }
        Ok(())
    }
}
