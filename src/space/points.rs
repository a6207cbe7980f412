//! The index of a space: its agents, in bins of about equal area.
//!
//! No answer depends on the bins, so they are laid out anew as the number of agents changes.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::world::DeferredWorld;
use glam::{DVec2, UVec2};

use super::{Point, Region};
use crate::base::Error;
use crate::engine::{AgentId, Backend};

const AGENTS_IN_A_BIN: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub place: DVec2,
    pub heading: DVec2,
    pub agent: Entity,
    pub id: AgentId,
}

/// Where the agents of a space are. [`Space`](super::Space) and [`SpaceView`](super::SpaceView)
/// deref to it.
pub struct Points {
    pub(super) region: Region,
    pub(super) backend: Backend,
    /// In reading order.
    pub(super) bins: Vec<Vec<Entry>>,
    pub(super) across: UVec2,
    /// Bins to a unit of length.
    pub(super) scale: DVec2,
    /// By an entity's index, its bin and its place in that. It is checked before it is believed.
    places: Vec<(u32, u32)>,
    count: usize,
    /// The count that the bins were laid out for.
    planned: usize,
}

/// Only the engine can name it, so no system can put another in its place.
#[derive(Resource)]
pub(super) struct PointIndex(pub Points);

impl Points {
    pub(super) fn new(region: Region, backend: Backend, planned: usize) -> Self {
        let (size, bins) = (region.size(), (planned as f64 / AGENTS_IN_A_BIN).max(1.0));
        let side = (size.element_product() / bins).sqrt();
        let across = (size / side).round().clamp(DVec2::ONE, DVec2::splat(bins)).as_uvec2();
        let (bins, scale) =
            (vec![Vec::new(); across.element_product() as usize], across.as_dvec2() / size);
        Self { region, backend, bins, across, scale, places: Vec::new(), count: 0, planned }
    }

    pub(crate) fn of(world: &World) -> Option<&Self> {
        world.get_resource::<PointIndex>().map(|index| &index.0)
    }

    /// The rectangle, and its edges.
    #[inline]
    pub fn region(&self) -> Region {
        self.region
    }

    /// How many agents there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Where an agent is now, or `None` if it has been despawned.
    #[inline]
    pub fn place_of(&self, agent: Entity) -> Option<DVec2> {
        self.entry(agent).map(|entry| entry.place)
    }

    /// How an agent faces now, or `None` if it has been despawned.
    #[inline]
    pub fn heading_of(&self, agent: Entity) -> Option<DVec2> {
        self.entry(agent).map(|entry| entry.heading)
    }

    /// In no defined order.
    pub(crate) fn agents(&self) -> Vec<Entity> {
        self.bins.iter().flatten().map(|entry| entry.agent).collect()
    }

    #[inline]
    fn find(&self, agent: Entity) -> Option<(usize, usize)> {
        let (bin, at) = self
            .places
            .get(agent.index_u32() as usize)
            .map(|&(bin, at)| (bin as usize, at as usize))?;
        (self.bins.get(bin)?.get(at)?.agent == agent).then_some((bin, at))
    }

    #[inline]
    pub(super) fn entry(&self, agent: Entity) -> Option<&Entry> {
        self.find(agent).map(|(bin, at)| &self.bins[bin][at])
    }

    #[inline]
    fn bin_of(&self, place: DVec2) -> usize {
        let bin = (place * self.scale).as_uvec2().min(self.across - 1);
        (bin.y * self.across.x + bin.x) as usize
    }

    #[inline]
    fn put(&mut self, entry: Entry) {
        let (bin, index) = (self.bin_of(entry.place), entry.agent.index_u32() as usize);
        if index >= self.places.len() {
            self.places.resize(index + 1, (u32::MAX, 0));
        }
        self.places[index] = (bin as u32, self.bins[bin].len() as u32);
        self.bins[bin].push(entry);
    }

    #[inline]
    fn take(&mut self, (bin, at): (usize, usize)) -> Entry {
        let entry = self.bins[bin].swap_remove(at);
        if let Some(other) = self.bins[bin].get(at) {
            self.places[other.agent.index_u32() as usize].1 = at as u32;
        }
        entry
    }

    /// Lays the bins out anew, if they were for far more or far fewer agents than `count`.
    fn plan_for(&mut self, count: usize) {
        if count > 2 * self.planned + 8 || 4 * count + 8 < self.planned {
            let old = std::mem::replace(self, Self::new(self.region, self.backend, count));
            old.bins.into_iter().flatten().for_each(|entry| self.put(entry));
        }
        self.count = count;
    }

    pub(super) fn add(&mut self, entries: Vec<Entry>) {
        self.plan_for(self.count + entries.len());
        entries.into_iter().for_each(|entry| self.put(entry));
    }

    /// Says whether it was there.
    pub(super) fn remove(&mut self, agent: Entity) -> bool {
        let Some(at) = self.find(agent) else { return false };
        self.take(at);
        self.plan_for(self.count - 1);
        true
    }

    /// Moves an agent and turns it, and returns what its point is now.
    #[inline(always)]
    pub(super) fn change(
        &mut self,
        agent: Entity,
        place: Option<DVec2>,
        heading: Option<DVec2>,
    ) -> Result<Point, Error> {
        let Some((bin, at)) = self.find(agent) else {
            return Err(Error::run("it moved an entity that is not in the space"));
        };
        let entry = &mut self.bins[bin][at];
        entry.place = place.map_or(entry.place, |place| self.region.locate(place));
        entry.heading = heading.unwrap_or(entry.heading);
        let point = Point { place: entry.place, heading: entry.heading };
        if place.is_some() && self.bin_of(point.place) != bin {
            let entry = self.take((bin, at));
            self.put(entry);
        }
        Ok(point)
    }
}

pub(super) fn rebuild_points(
    agents: Query<(Entity, &AgentId, &Point), Allow<Disabled>>,
    mut index: ResMut<PointIndex>,
) -> Result {
    let Points { region, backend, .. } = index.0;
    if agents
        .iter()
        .any(|(.., point)| region.locate(point.place) != point.place || !point.heading.is_finite())
    {
        return Err(Error::run("an agent lies outside the space").into());
    }
    let entries = agents.iter().map(|(agent, &id, &Point { place, heading })| Entry {
        place,
        heading,
        agent,
        id,
    });
    index.0 = Points::new(region, backend, agents.count());
    index.0.add(entries.collect());
    Ok(())
}

/// Keeps the index true when `Commands` despawn an agent.
pub(super) fn leave_space(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut index) = world.get_resource_mut::<PointIndex>() {
        index.0.remove(context.entity);
    }
}
