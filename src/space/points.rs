//! The index of a space: its agents, in bins of about equal area.
//!
//! No answer depends on the bins, so they are laid out anew as agents come, go or crowd together.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::world::DeferredWorld;
use glam::{DVec2, UVec2};

use super::bins::{Bin, Blocks, Entry};
use super::{Point, Region};
use crate::base::Error;
use crate::engine::{AgentId, Backend, Query};

const AGENTS_IN_A_BIN: f64 = 10.0;

/// Where the agents of a space are. [`Space`](super::Space) and [`SpaceView`](super::SpaceView)
/// deref to it.
pub struct Points {
    pub(super) region: Region,
    pub(super) backend: Backend,
    /// The bins, in reading order.
    pub(super) bins: Vec<Bin>,
    pub(super) blocks: Blocks,
    pub(super) across: UVec2,
    /// How many times the bins [repeat](super::folds) along each side. It is a power of two.
    pub(super) folds: u32,
    /// How many more changes there may be before `folds` is looked at again.
    changes_until_refit: usize,
    /// Bins to a unit of length.
    pub(super) scale: DVec2,
    /// Each entity's slot and bin, by its index. The place is here too, so a search waits for memory only once.
    pub(super) homes: Vec<Option<Home>>,
    count: usize,
    /// The count that the bins were laid out for.
    planned: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Home {
    agent: Entity,
    pub slot: u32,
    bin: u32,
    pub place: DVec2,
}

/// The resource that holds the index. Only the engine can name it, so no system can replace it.
#[derive(Resource)]
pub(crate) struct PointIndex(pub Points);

impl Points {
    pub(super) fn new(region: Region, backend: Backend, planned: usize) -> Self {
        let size = region.size();
        let bins = (planned as f64 / AGENTS_IN_A_BIN).max(1.0);
        let side = (size.element_product() / bins).sqrt();
        let across = (size / side).round().clamp(DVec2::ONE, DVec2::splat(bins)).as_uvec2();
        let bins = vec![Bin::default(); across.element_product() as usize];
        let scale = across.as_dvec2() / size;
        Self {
            region,
            backend,
            bins,
            blocks: Blocks::default(),
            across,
            folds: 1,
            changes_until_refit: 0,
            scale,
            homes: Vec::new(),
            count: 0,
            planned,
        }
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
        self.home(agent).map(|home| home.place)
    }

    /// How an agent faces now, or `None` if it has been despawned.
    #[inline]
    pub fn heading_of(&self, agent: Entity) -> Option<DVec2> {
        self.home(agent).map(|home| self.blocks.get(home.slot).heading)
    }

    /// Lists the agents, in no defined order.
    pub(crate) fn agents(&self) -> Vec<Entity> {
        self.homes.iter().flatten().map(|home| home.agent).collect()
    }

    #[inline]
    pub(super) fn home(&self, agent: Entity) -> Option<Home> {
        self.homes.get(agent.index_u32() as usize)?.filter(|home| home.agent == agent)
    }

    #[inline]
    fn bin_of(&self, place: DVec2) -> u32 {
        let mut bin = (place * self.scale).as_uvec2().min(self.across * self.folds - 1);
        if self.folds > 1 {
            bin %= self.across;
        }
        bin.y * self.across.x + bin.x
    }

    fn put(&mut self, entry: Entry) {
        let bin = self.bin_of(entry.place);
        let index = entry.agent.index_u32() as usize;
        if index >= self.homes.len() {
            self.homes.resize(index + 1, None);
        }
        let slot = self.bins[bin as usize].push(entry, &mut self.blocks);
        self.homes[index] = Some(Home { agent: entry.agent, slot, bin, place: entry.place });
    }

    fn take(&mut self, home: Home) {
        let last = self.bins[home.bin as usize].swap_remove(home.slot, &mut self.blocks);
        if let Some(moved) = &mut self.homes[last.index_u32() as usize] {
            moved.slot = home.slot;
        }
        self.homes[home.agent.index_u32() as usize] = None;
    }

    /// Lays the bins out anew, if they were for far more or far fewer agents than `count`.
    fn plan_for(&mut self, count: usize) {
        if count > 2 * self.planned + 8 || 4 * count + 8 < self.planned {
            self.lay_out(count, 1);
        }
        self.count = count;
    }

    fn lay_out(&mut self, planned: usize, folds: u32) {
        let old = std::mem::replace(self, Self::new(self.region, self.backend, planned));
        self.count = old.count;
        self.folds = folds;
        self.scale *= f64::from(folds);
        old.homes.iter().flatten().for_each(|home| self.put(old.blocks.get(home.slot)));
    }

    /// Counts changes, and now and then fits the bins to how crowded the agents are.
    #[inline(always)]
    fn note_changes(&mut self, changes: usize) {
        match self.changes_until_refit.checked_sub(changes) {
            Some(left) => self.changes_until_refit = left,
            None => self.fit_to_crowds(),
        }
    }

    #[cold]
    fn fit_to_crowds(&mut self) {
        let folds = self.best_folds();
        if folds != self.folds {
            self.lay_out(self.planned, folds);
        }
        self.changes_until_refit = if self.count < 256 { 256 } else { (self.count / 2).max(4096) };
    }

    pub(super) fn add(&mut self, entries: Vec<Entry>) {
        self.plan_for(self.count + entries.len());
        entries.iter().for_each(|&entry| self.put(entry));
        self.note_changes(entries.len());
    }

    /// Removes an agent, and says whether it was there.
    pub(crate) fn remove(&mut self, agent: Entity) -> bool {
        let Some(home) = self.home(agent) else { return false };
        self.take(home);
        self.plan_for(self.count - 1);
        self.note_changes(1);
        true
    }

    /// Moves an agent and turns it, and returns what its point is now.
    #[inline(always)]
    pub(crate) fn change(
        &mut self,
        agent: Entity,
        place: Option<DVec2>,
        heading: Option<DVec2>,
    ) -> Result<Point, Error> {
        let home = self
            .home(agent)
            .ok_or_else(|| Error::run("it moved an entity that is not in the space"))?;
        let heading = heading.unwrap_or_else(|| self.blocks.get(home.slot).heading);
        let point =
            Point { place: place.map_or(home.place, |place| self.region.locate(place)), heading };
        if place.is_none() || self.bin_of(point.place) == home.bin {
            self.blocks.change(home.slot, &point);
            self.homes[agent.index_u32() as usize] = Some(Home { place: point.place, ..home });
        } else {
            let entry = Entry { place: point.place, heading, ..self.blocks.get(home.slot) };
            self.take(home);
            self.put(entry);
        }
        self.note_changes(usize::from(place.is_some()));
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
    let entries = agents
        .in_any_order()
        .iter()
        .map(|(agent, &id, &Point { place, heading })| Entry { place, heading, agent, id });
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
