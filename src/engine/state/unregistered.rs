//! Notices writes to resources that are not registered.
//!
//! `&mut World`, `Commands`, hooks and observers can write anything. So after each system that has such
//! a way in, the change ticks of the unregistered resources are compared with their last ones.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use super::types::StateTypes;
use crate::engine::basics::names::type_name;

#[derive(Default)]
pub(crate) struct UnregisteredWrites {
    /// Every resource that there was at the last look.
    resources: Vec<ComponentId>,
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
        Self { resources: Vec::new(), ticks: ticks(world, state).collect(), first: None }
    }

    pub fn after_system(&mut self, world: &World, state: &StateTypes, title: impl Fn() -> String) {
        let resources = || world.resource_entities().iter().map(|(id, _)| id);
        let is_as_it_was = |&(id, tick): &(ComponentId, Tick)| {
            world.get_resource_change_ticks_by_id(id).is_some_and(|now| now.changed == tick)
        };
        let are_the_same = resources().eq(self.resources.iter().copied());
        if self.first.is_some() || are_the_same && self.ticks.iter().all(is_as_it_was) {
            return;
        }
        self.resources = resources().collect();
        let now: Vec<_> = ticks(world, state).collect();
        let mut all = now.iter().chain(&self.ticks);
        let changed = all.find(|entry| !now.contains(entry) || !self.ticks.contains(entry));
        self.first = changed.map(|&(id, _)| {
            format!("{} changed `{}`, which is not registered", title(), type_name(world, id))
        });
    }
}
