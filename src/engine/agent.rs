//! Agents: entities with an id that means the same in every run.

use std::fmt;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;
use serde::{Deserialize, Serialize};

use super::rule::abandon;
use crate::input::Error;

/// The most agents that a model may start with.
pub(crate) const MOST_AGENTS: usize = 64_000_000;

/// An agent's number, counted from 0 in order of birth and never reused.
///
/// Query order and `Entity` values change with despawns and checkpoints. Key on this instead.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[component(immutable)]
pub struct AgentId(pub(super) u32);

impl AgentId {
    /// The number.
    pub fn get(self) -> u64 {
        self.0.into()
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The id that the next agent will get.
#[derive(Resource, Default)]
pub(super) struct NextId(pub u32);

/// Spawns an agent for each bundle, with ids in that order.
pub(crate) fn spawn_agents<B: Bundle<Effect: NoBundleEffect>>(
    world: &mut World,
    bundles: impl ExactSizeIterator<Item = B>,
) -> impl Iterator<Item = (AgentId, Entity)> {
    let mut next = world.resource_mut::<NextId>();
    let first = next.0;
    next.0 = u32::try_from(u64::from(first) + bundles.len() as u64)
        .unwrap_or_else(|_| abandon(Error::run("the run has used all 2³² agent ids")));
    let ids = (first..next.0).map(AgentId);
    ids.clone().zip(world.spawn_batch(ids.zip(bundles)))
}

type Birth = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// Spawns that wait for the end of a system, each with its parent if it has one.
#[derive(Default)]
struct Births(Vec<(Option<AgentId>, Birth)>);

impl SystemBuffer for Births {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.0.sort_by_key(|&(parent, _)| parent);
        for (_, birth) in self.0.drain(..) {
            birth(world);
        }
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        self.0.sort_by_key(|&(parent, _)| parent);
        for (_, birth) in self.0.drain(..) {
            world.commands().queue(birth);
        }
    }
}

/// A system parameter that spawns agents and gives them ids. They appear when the system ends.
///
/// Agents on a board come from [`Grid`](crate::grid::Grid) instead. Remove an agent with
/// `Commands`.
#[derive(SystemParam)]
pub struct Agents<'s> {
    births: Deferred<'s, Births>,
}

impl Agents<'_> {
    /// Spawns an agent. Ids follow the order of the calls, so inside a loop over a query use
    /// [`spawn_child`](Self::spawn_child).
    pub fn spawn(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.defer(None, |world| drop(spawn_agents(world, [bundle].into_iter())));
    }

    /// Spawns a newborn. Newborns get ids in their parents' order, whatever the order of the calls.
    pub fn spawn_child(&mut self, parent: AgentId, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.defer(Some(parent), |world| drop(spawn_agents(world, [bundle].into_iter())));
    }

    pub(crate) fn defer(
        &mut self,
        parent: Option<AgentId>,
        birth: impl FnOnce(&mut World) + Send + Sync + 'static,
    ) {
        self.births.0.push((parent, Box::new(birth)));
    }
}

/// Every agent, in id order.
pub(super) fn roster(world: &mut World) -> Vec<(AgentId, Entity)> {
    let mut query = world.query::<(&AgentId, Entity)>();
    let mut agents: Vec<_> = query.iter(world).map(|(&id, entity)| (id, entity)).collect();
    agents.sort_unstable_by_key(|&(id, _)| id);
    agents
}
