//! The entities of a query in the order of their ids.
//!
//! Bevy stores entities in an order that depends on all that the world has been through. Most often
//! that is the order of their ids already, which takes one quick look to tell.

#![expect(unsafe_code, reason = "the kernel of every query reads the column of ids")]

use std::sync::{Arc, Mutex, OnceLock};

use bevy_ecs::archetype::{Archetype, ArchetypeGeneration, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::Table;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::by_id::sort_by_id;
use crate::base::lock;
use crate::engine::AgentId;

/// So few ids are quicker to look at for each loop than to remember an answer about.
const FEW: usize = 32;

/// What a query keeps, only to save sorting again.
pub struct Orders {
    agent_id: ComponentId,
    /// Whether Bevy goes through whole tables.
    is_dense: bool,
    archetypes: Vec<ArchetypeId>,
    generation: ArchetypeGeneration,
    /// For this call of the system, once it is asked for. `None` if the stored order will do.
    now: OnceLock<Option<Arc<[Entity]>>>,
    earlier: Mutex<Sorted>,
}

#[derive(Default)]
struct Sorted {
    /// As they were stored: each entity, and its id beside its place.
    entities: Vec<Entity>,
    keys: Vec<u64>,
    by_id: Arc<[Entity]>,
}

impl Orders {
    pub fn new(world: &mut World, is_dense: bool) -> Self {
        Self {
            agent_id: world.register_component::<AgentId>(),
            is_dense,
            archetypes: Vec::new(),
            generation: ArchetypeGeneration::initial(),
            now: OnceLock::new(),
            earlier: Mutex::default(),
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

    /// Entities that are not agents come last.
    pub fn by_id(self) -> Arc<[Entity]> {
        let count = self.archetypes().map(|archetype| archetype.len() as usize).sum();
        let (mut entities, mut keys) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for archetype in self.archetypes() {
            let ids = self.ids(archetype);
            let places = archetype.entities().iter().zip(entities.len() as u64..);
            keys.extend(places.map(|(entity, place)| {
                let id = ids.get(entity.table_row().index()).map_or(u32::MAX, |id| id.0);
                u64::from(id) << 32 | place
            }));
            entities.extend(archetype.entities().iter().map(|entity| entity.id()));
        }
        let mut earlier = lock(&self.orders.earlier);
        if earlier.keys != keys || earlier.entities != entities {
            let mut sorted = keys.clone();
            sort_by_id(&mut sorted);
            let by_id = sorted.iter().map(|&key| entities[key as u32 as usize]).collect();
            *earlier = Sorted { entities, keys, by_id };
        }
        earlier.by_id.clone()
    }
}
