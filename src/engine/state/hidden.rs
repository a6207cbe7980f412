//! Finds state in the world that a snapshot would miss, and that no system declares.
//!
//! `&mut World`, `Commands`, hooks and observers can write anything. So after each system that has
//! such a way in, the change ticks of the unregistered resources are held against their last ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;

use super::types::StateTypes;
use crate::base::Error;
use crate::engine::agents::ids::agents_by_id;
use crate::engine::run::names::type_name;
use crate::engine::run::rule::Footprint;
use crate::engine::{AgentId, Chance, Simulation};

#[derive(Default)]
pub(crate) struct UnregisteredWrites {
    ticks: Vec<(ComponentId, Tick)>,
    /// The first one, as in "system `deal` changed `Deck`, which is not registered".
    pub first: Option<String>,
}

fn ticks(world: &World, state: &StateTypes) -> impl Iterator<Item = (ComponentId, Tick)> {
    let unregistered = world.resource_entities().iter().filter(|&(id, _)| !state.knows(id));
    unregistered
        .filter_map(|(id, _)| Some((id, world.get_resource_change_ticks_by_id(id)?.changed)))
}

impl UnregisteredWrites {
    /// Looks for writes from now on.
    pub fn from_now(world: &mut World, state: &StateTypes) -> Self {
        // A system that takes the world writes at the current tick, which must be a new one.
        world.increment_change_tick();
        Self { ticks: ticks(world, state).collect(), first: None }
    }

    pub fn after_system(&mut self, world: &World, state: &StateTypes, title: impl Fn() -> String) {
        if self.first.is_some() || ticks(world, state).eq(self.ticks.iter().copied()) {
            return;
        }
        let now: Vec<_> = ticks(world, state).collect();
        let mut all = now.iter().chain(&self.ticks);
        let changed = all.find(|entry| !now.contains(entry) || !self.ticks.contains(entry));
        self.first = changed.map(|&(id, _)| {
            format!("{} changed `{}`, which is not registered", title(), type_name(world, id))
        });
    }
}

/// Describes an observer, or another entity that is neither an agent nor a resource.
pub(crate) fn other_entity(world: &World) -> Option<String> {
    let agent = world.component_id::<AgentId>()?;
    let mut others = world.archetypes().iter().filter(|archetype| {
        !archetype.is_empty() && !archetype.contains(agent) && !archetype.contains(IS_RESOURCE)
    });
    let entity = others.next()?.entities()[0].id();
    Some(match world.get::<Observer>(entity) {
        Some(observer) => format!("`{}` is an observer", observer.system_name().shortname()),
        None => "there are entities that are not agents".to_owned(),
    })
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

    /// Why the rounds of a sample, or its results, may not follow from the state and the draws alone.
    pub(crate) fn objection_to_remembering(&mut self) -> Option<String> {
        let is_users_unsaved = |&id: &ComponentId| {
            let name = self.world.components().get_name(id);
            !(self.state.is_saved(id) || self.state.is_scratch(id))
                && name.is_some_and(|name| !name.starts_with("spinney::"))
        };
        let in_round = self.footprints.iter().find_map(|system| {
            if system.structural {
                return Some(format!("{} can spawn, despawn or insert", system.title()));
            }
            let accesses = system.access.to_filtered_access_set();
            let writes = accesses.combined_access().writes().as_finite_set().into_iter().flatten();
            let name = type_name(&self.world, writes.into_iter().find(is_users_unsaved)?);
            Some(format!("{} writes `{name}`, which is neither state nor scratch", system.title()))
        });
        let chance = self.world.component_id::<Chance>()?;
        let in_results = || {
            let mut reports = self.other_footprints.iter().filter(|own| !own.origin.is_preparation);
            Some(format!("{} can draw", reports.find(|system| system.reads(chance))?.title()))
        };
        let derived = self.has_users_derived_types().then(|| "it has a derived type".to_owned());
        (in_round.or_else(in_results).or(derived))
            .or_else(|| self.systems.all().find_map(|rule| rule.might_keep_state()))
            .or_else(|| self.unsaved_in_the_world().next())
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
        let replaced = (self.fixtures() != self.fixtures_after_set_up)
            .then(|| "a round replaced the board".to_owned());
        written.into_iter().chain(replaced).chain(other_entity(&self.world)).chain(lost)
    }

    /// See [`Upkeep::fixtures`](crate::engine::Upkeep::fixtures).
    pub(crate) fn fixtures(&self) -> u64 {
        self.upkeep.map_or(0, |upkeep| (upkeep.fixtures)(&self.world))
    }

    pub(crate) fn has_users_systems(&self) -> bool {
        self.has_users_systems
    }

    pub(crate) fn has_users_derived_types(&self) -> bool {
        self.systems.rebuild.iter().any(|rule| !rule.origin.signature.is_built_in())
    }

    /// Why a snapshot could not tell one outcome of set-up's draws from another.
    pub(crate) fn unsaved_in_set_up(&self) -> Result<(), Error> {
        let set_up = &self.other_footprints[..self.systems.setup.len()];
        let chance = self.world.component_id::<Chance>();
        let may_draw = |system: &Footprint| chance.is_some_and(|id| system.reads(id));
        let first_to_draw = set_up.iter().position(may_draw).unwrap_or(0);
        self.state.check_writes(&self.world, &set_up[first_to_draw..])?;
        match self.has_unregistered_set_up {
            true => Err(Error::run("set-up changes a resource that is not registered")
                .help("register it with `plan.state`")),
            false => Ok(()),
        }
    }

    /// A hash of what set-up has decided, and a restore would not bring back: the board's walls,
    /// which resources there are, and which agents have components that are not saved.
    pub(crate) fn unsaved_shape(&mut self) -> u64 {
        let mut hash = DefaultHasher::new();
        self.fixtures().hash(&mut hash);
        self.state.late_resources().for_each(|is_late| is_late.hash(&mut hash));
        if self.state.unsaved_component(&self.world).is_some() {
            for (id, agent) in agents_by_id(&mut self.world) {
                let agent = self.world.entity(agent);
                let types = agent.archetype().components().iter();
                let mut unsaved = Vec::from_iter(types.filter(|&&id| !self.state.is_saved(id)));
                unsaved.sort_unstable();
                (id, unsaved).hash(&mut hash);
            }
        }
        hash.finish()
    }

    /// Whether a round can spawn, despawn, insert or take the whole world.
    pub(crate) fn has_structural_rules(&self) -> bool {
        self.structural
    }
}
