//! The entities of a query in the order of their ids.
//!
//! Bevy stores entities in an order that depends on all that the world has been through. Most often
//! that is the order of their ids already, which takes one quick look to tell.

#![expect(unsafe_code, reason = "the kernel of every query reads the column of ids")]

use std::sync::OnceLock;

use bevy_ecs::archetype::{Archetype, ArchetypeGeneration, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::Table;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::sort::sort_by_id;
use crate::engine::AgentId;

/// Up to this many ids, checking their order in each loop is quicker than remembering the answer.
const FEW: usize = 32;

/// While the ids span no more than so many for each agent, a bit for each id beats sorting.
const MOST_BITS: usize = 512;

/// What a query knows of the order of its entities.
pub struct Orders {
    agent_id: ComponentId,
    /// Whether Bevy goes through whole tables.
    is_dense: bool,
    archetypes: Vec<ArchetypeId>,
    generation: ArchetypeGeneration,
    /// The order for this call of the system, once it is asked for. `None` if the stored order will do.
    now: OnceLock<Option<Vec<Entity>>>,
}

impl Orders {
    pub fn new(world: &mut World, is_dense: bool) -> Self {
        Self {
            agent_id: world.register_component::<AgentId>(),
            is_dense,
            archetypes: Vec::new(),
            generation: ArchetypeGeneration::initial(),
            now: OnceLock::new(),
        }
    }

    /// Starts a call of the system.
    ///
    /// # Safety
    ///
    /// No entity of `world` may come, go or change its set of components during `'w`.
    #[inline]
    pub(super) unsafe fn begin<'w, 's>(
        &'s mut self,
        world: UnsafeWorldCell<'w>,
        matched: impl Iterator<Item = ArchetypeId>,
    ) -> Lineup<'w, 's> {
        let generation = world.archetypes().generation();
        if self.generation != generation {
            (self.generation, self.archetypes) = (generation, matched.collect());
        }
        self.now.take();
        Lineup { world, orders: self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lineup<'w, 's> {
    world: UnsafeWorldCell<'w>,
    orders: &'s Orders,
}

impl<'w, 's> Lineup<'w, 's> {
    /// The entities by id, or `None` if Bevy gives them in that order.
    #[inline]
    pub fn other_order(self) -> Option<&'s [Entity]> {
        if let [only] = self.orders.archetypes[..]
            && let ids = self.ids(&self.world.archetypes()[only])
            && ids.len() <= FEW
            && self.orders.is_dense
            && ids.is_sorted()
        {
            return None;
        }
        self.remembered_order()
    }

    fn remembered_order(self) -> Option<&'s [Entity]> {
        let find = || (!self.is_stored_by_id()).then(|| self.by_id());
        self.orders.now.get_or_init(find).as_deref()
    }

    fn archetypes(self) -> impl Iterator<Item = &'w Archetype> {
        let all = self.orders.archetypes.iter().map(move |&id| &self.world.archetypes()[id]);
        all.filter(|archetype| !archetype.is_empty())
    }

    #[inline]
    fn table(self, archetype: &Archetype) -> &'w Table {
        // SAFETY: only `ids` reads a column of it.
        unsafe { &self.world.storages().tables[archetype.table_id()] }
    }

    /// The ids in an archetype's table, by row. There are none if it holds no agents.
    #[inline]
    fn ids(self, archetype: &Archetype) -> &'w [AgentId] {
        // SAFETY: that is the column's type, and `UnsafeCell` adds nothing to it. No system can write
        // to it, since the component is immutable, and `begin` has been promised that no row moves.
        unsafe {
            let cells = self.table(archetype).get_data_slice_for::<AgentId>(self.orders.agent_id);
            cells
                .map_or(&[], |cells| std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()))
        }
    }

    fn is_stored_by_id(self) -> bool {
        let mut archetypes = self.archetypes();
        let Some(first) = archetypes.next() else { return true };
        self.orders.is_dense && archetypes.next().is_none() && self.ids(first).is_sorted()
    }

    /// The entities in id order. Those that are not agents come last.
    pub fn by_id(self) -> Vec<Entity> {
        let is_of_agents = |archetype: &&Archetype| archetype.contains(self.orders.agent_id);
        let (mut count, mut lowest, mut highest) = (0, u32::MAX, 0);
        for archetype in self.archetypes().filter(is_of_agents) {
            count += archetype.len() as usize;
            // Its table may have other agents too, which only widens the span.
            for id in self.ids(archetype) {
                (lowest, highest) = (lowest.min(id.0), highest.max(id.0));
            }
        }
        let agents = || {
            self.archetypes().filter(is_of_agents).flat_map(|archetype| {
                let (ids, entities) = (self.ids(archetype), archetype.entities().iter());
                entities.map(move |entity| (ids[entity.table_row().index()].0, entity.id()))
            })
        };
        let span = highest.saturating_sub(lowest) as usize + 1;
        let mut sorted = if span <= MOST_BITS * count {
            // A bit for each id gives each agent its place: how many bits come before its own.
            let mut words = vec![(0u64, 0u32); span.div_ceil(64)];
            let place = |id: u32| ((id - lowest) as usize / 64, 1u64 << ((id - lowest) % 64));
            agents().for_each(|(id, _)| words[place(id).0].0 |= place(id).1);
            let mut before = 0;
            for (bits, earlier) in &mut words {
                (*earlier, before) = (before, before + bits.count_ones());
            }
            let mut sorted = vec![Entity::PLACEHOLDER; count];
            agents().for_each(|(id, agent)| {
                let (word, bit) = place(id);
                let (bits, earlier) = words[word];
                sorted[(earlier + (bits & (bit - 1)).count_ones()) as usize] = agent;
            });
            sorted
        } else {
            let (mut keys, mut stored) = (Vec::with_capacity(count), Vec::with_capacity(count));
            agents().for_each(|(id, agent)| {
                keys.push(u64::from(id) << 32 | stored.len() as u64);
                stored.push(agent);
            });
            sort_by_id(&mut keys);
            keys.iter().map(|&key| stored[key as u32 as usize]).collect()
        };
        let others = self.archetypes().filter(|archetype| !is_of_agents(archetype));
        sorted.extend(others.flat_map(Archetype::entities).map(|entity| entity.id()));
        sorted
    }
}
