//! Hands out agents' ids, and spawns, lists and counts agents.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use crate::base::{Error, has_room_for};
use crate::engine::{AgentId, Chance, fail};

/// The most agents that a model may start with.
pub(crate) const MOST_AGENTS: usize = 64_000_000;

/// The id that the next agent will get.
#[derive(Resource, Default)]
pub(crate) struct NextId(pub u32);

/// Whether an agent is being despawned by a restore to before its birth, which replaces all state.
pub(crate) fn is_being_undone(world: &World, agent: Entity) -> bool {
    world.get::<AgentId>(agent).is_some_and(|id| id.0 >= world.resource::<NextId>().0)
}

/// Hands out the next `count` ids.
pub(crate) fn take_ids(
    world: &mut World,
    count: usize,
) -> impl ExactSizeIterator<Item = AgentId> + Clone + use<> {
    let mut next = world.resource_mut::<NextId>();
    let first = next.0;
    next.0 = u32::try_from(u64::from(first) + count as u64)
        .unwrap_or_else(|_| fail(Error::run("the run has used all 2³² agent ids")));
    let ids = first..next.0;
    world.resource_mut::<Chance>().starts.make_room(ids.end);
    ids.map(AgentId)
}

/// Refuses so many agents, each with components of so many bytes, if they would not fit.
pub(crate) fn check_room_for_agents(count: usize, bytes: usize) -> Result<(), Error> {
    // Beside the components go their change ticks, and Bevy's records of the entity.
    let each = bytes + 80;
    has_room_for(count as u64 * each as u64).then_some(()).ok_or_else(|| {
        Error::run(format!("{count} agents do not fit in the memory at hand"))
            .help(format!("each takes about {each} bytes"))
    })
}

/// Spawns an agent for each bundle, with ids in that order.
pub(crate) fn spawn_agents<B: Bundle<Effect: NoBundleEffect>>(
    world: &mut World,
    bundles: impl ExactSizeIterator<Item = B>,
) {
    check_room_for_agents(bundles.len(), size_of::<B>()).unwrap_or_else(|error| fail(error));
    let ids = take_ids(world, bundles.len());
    drop(world.spawn_batch(ids.zip(bundles)));
}

/// Every agent, in id order.
pub(crate) fn agents_by_id(world: &mut World) -> Vec<(AgentId, Entity)> {
    let mut query = world.query_filtered::<(&AgentId, Entity), Allow<Disabled>>();
    let mut agents: Vec<_> = query.iter(world).map(|(&id, entity)| (id, entity)).collect();
    agents.sort_unstable_by_key(|&(id, _)| id);
    agents
}

/// How many agents a tier keeps as no more than bits.
#[derive(Resource, Default)]
pub(crate) struct UnspawnedAgents(pub u64);

pub(crate) fn count_agents(world: &World) -> u64 {
    let Some(id) = world.component_id::<AgentId>() else { return 0 };
    let of_agents = world.archetypes().iter().filter(|archetype| archetype.contains(id));
    of_agents.map(|archetype| u64::from(archetype.len())).sum::<u64>()
        + world.get_resource::<UnspawnedAgents>().map_or(0, |agents| agents.0)
}
