//! Writes the registered state as bytes, and reads it back.
//!
//! A snapshot is the next id and the agents' ids in order, then each state type in the order of
//! registration: a resource's value, or for every agent an `Option` of its component. It is all
//! postcard, so it holds nothing of Bevy's or of one machine's, and equal states give equal bytes.
//!
//! A resource that is not there after set-up takes its place like a component that no agent has.
//! While any such late resource is there, an `Option` of each of them follows at the end.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use super::codec::{Holders, put, take};
use super::contents::Contents;
use super::types::{StateType, StateTypes};
use crate::base::Error;
use crate::engine::agents::ids::{NextId, agents_by_id};
use crate::engine::{AgentId, Chance, short_name};

const MOST_PASSES: usize = 8;

impl StateTypes {
    /// Appends a snapshot to `bytes`.
    pub fn save(&mut self, world: &mut World, bytes: &mut Vec<u8>) -> Result<(), Error> {
        if self.agents.is_none() {
            self.check_entities(world)?;
        }
        let agents = self.agents.get_or_insert_with(|| agents_by_id(world));
        let failed =
            |name, error| Error::run(format!("cannot save `{}`: {error}", short_name(name)));
        put(bytes, &(world.resource::<NextId>().0, agents.len() as u64))
            .and_then(|()| agents.iter().try_for_each(|(id, _)| put(bytes, id)))
            .map_err(|error| failed("AgentId", error))?;
        let mut has_late = false;
        for StateType { id, name, saved, is_late, .. } in &mut self.saved {
            has_late |= *is_late && world.contains_resource_by_id(*id);
            let holders =
                if *is_late { Holders::Agents(agents) } else { holders(world, *id, agents) };
            saved.save(world, holders, bytes).map_err(|error| failed(name, error))?;
        }
        for StateType { id, name, saved, .. } in
            self.saved.iter_mut().filter(|saved| has_late && saved.is_late)
        {
            let holder = world.resource_entities().get(*id).unwrap_or(Entity::PLACEHOLDER);
            saved
                .save(world, Holders::Resource(holder), bytes)
                .map_err(|error| failed(name, error))?;
        }
        Ok(())
    }

    /// A hash of the state in the middle of a round. What cannot be saved then is left out.
    pub fn digest(&mut self, world: &mut World) -> u64 {
        let mut bytes = Vec::new();
        self.forget_agents();
        _ = self.save(world, &mut bytes);
        xxhash_rust::xxh3::xxh3_64(&bytes)
    }

    /// Each saved type's values in a snapshot, in a form that the order of a hash map does not change.
    /// The world only says which types are resources.
    pub fn contents(&self, world: &World, mut bytes: &[u8]) -> postcard::Result<Contents> {
        let (next_id, ids): (u32, Vec<AgentId>) = take(&mut bytes)?;
        let mut values = Vec::new();
        for StateType { id, saved, is_late, .. } in &self.saved {
            let is_one = !is_late && world.resource_entities().get(*id).is_some();
            for _ in 0..if is_one { 1 } else { ids.len() } {
                values.push(saved.content(&mut bytes)?);
            }
        }
        let has_late = !bytes.is_empty();
        for StateType { saved, .. } in self.saved.iter().filter(|saved| has_late && saved.is_late) {
            values.push(saved.content(&mut bytes)?);
        }
        Ok(Contents { next_id, ids, values })
    }

    /// Puts the world in the state of a snapshot, keeping its entities if their ids match. Says whether
    /// hooks may have run.
    pub fn load(&mut self, world: &mut World, bytes: &[u8]) -> Result<bool, Error> {
        // A component that comes or goes can bring those that it requires, or run a hook that changes
        // what has been loaded already. Loading again undoes that.
        for pass in 0..MOST_PASSES {
            if !self.load_once(world, bytes)? {
                return Ok(pass > 0);
            }
        }
        Err(Error::run(
            "the state cannot be restored, since hooks keep adding or removing components",
        ))
    }

    /// Says whether any entity has gained or lost a component, or is gone.
    fn load_once(&mut self, world: &mut World, mut bytes: &[u8]) -> Result<bool, Error> {
        let failed =
            |name, error| Error::run(format!("cannot restore `{}`: {error}", short_name(name)));
        let agents = self.agents.get_or_insert_with(|| agents_by_id(world));
        let are_new =
            load_agents(world, agents, &mut bytes).map_err(|error| failed("AgentId", error))?;
        let mut reshaped = Vec::new();
        for StateType { id, name, saved, is_late, .. } in &mut self.saved {
            let holders =
                if *is_late { Holders::Agents(agents) } else { holders(world, *id, agents) };
            saved
                .load(world, holders, &mut bytes, &mut reshaped)
                .map_err(|error| failed(name, error))?;
        }
        for StateType { id, name, saved, .. } in self.saved.iter_mut().filter(|saved| saved.is_late)
        {
            if bytes.first() == Some(&1) {
                let holder =
                    world.resource_entities().get(*id).unwrap_or_else(|| world.spawn_empty().id());
                saved
                    .load(world, Holders::Resource(holder), &mut bytes, &mut reshaped)
                    .map_err(|error| failed(name, error))?;
            } else {
                bytes.split_off_first();
                world.remove_resource_by_id(*id);
            }
        }
        // What a component required goes with it, as an agent that is restored from nothing lacks it.
        for &agent in reshaped.iter().filter(|_| !are_new) {
            while let Some(id) = world
                .get_entity(agent)
                .ok()
                .and_then(|agent| self.unsaved_among(world, agent.archetype().components()))
                && self.is_required_by_state(world, id)
            {
                world.entity_mut(agent).remove_by_id(id);
            }
        }
        Ok(are_new || !reshaped.is_empty())
    }
}

/// Says whether the agents had to be spawned anew.
fn load_agents(
    world: &mut World,
    agents: &mut Vec<(AgentId, Entity)>,
    bytes: &mut &[u8],
) -> postcard::Result<bool> {
    let (next, count): (u32, u64) = take(bytes)?;
    world.resource_mut::<NextId>().0 = next;
    let mut ids = *bytes;
    if count == agents.len() as u64 && agents.iter().all(|&(id, _)| take(&mut ids) == Ok(id)) {
        *bytes = ids;
        return Ok(false);
    }
    let ids: Vec<AgentId> = (0..count).map(|_| take(bytes)).collect::<Result<_, _>>()?;
    for (_, agent) in agents.drain(..) {
        world.despawn(agent);
    }
    world.clear_trackers();
    world.resource_mut::<Chance>().starts.make_room(next);
    agents.extend(ids.iter().copied().zip(world.spawn_batch(ids.iter().copied())));
    Ok(true)
}

#[inline]
fn holders<'a>(world: &World, id: ComponentId, agents: &'a [(AgentId, Entity)]) -> Holders<'a> {
    world.resource_entities().get(id).map_or(Holders::Agents(agents), Holders::Resource)
}
