//! Finds state in the world that a snapshot would miss, and that no system declares.
//!
//! `&mut World`, `Commands`, hooks and observers can write anything. So after each system that has
//! such a way in, the change ticks of the unregistered resources are held against their last ones.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;

use super::AgentId;
use super::state::StateTypes;
use super::tier::type_name;

#[derive(Default)]
pub(super) struct UnregisteredWrites {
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
pub(super) fn other_entity(world: &World) -> Option<String> {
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
