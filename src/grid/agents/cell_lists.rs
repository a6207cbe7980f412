//! For each cell, the agents on it in id order.
//!
//! The lists lie in one vector. A cell keeps its room there when it empties, so agents that go to and
//! fro allocate nothing. All are laid out anew once that room is mostly waste.

use bevy_ecs::prelude::*;
use glam::IVec2;

use crate::base::Error;
use crate::engine::AgentId;
use crate::grid::{Edges, Layer};

/// An agent and its cell.
#[derive(Clone, Copy)]
pub struct Occupant {
    pub agent: Entity,
    pub id: AgentId,
    pub cell: IVec2,
}

impl Occupant {
    /// Its id over its entity's index, so that keys sort by id.
    #[inline(always)]
    fn key(self) -> u64 {
        self.id.get() << 32 | u64::from(self.agent.index_u32())
    }
}

/// Where a list starts, and its length. Its first word is how many keys it has room for.
type Span = [u32; 2];

/// Lists up to so long are searched from one end.
const SHORT: usize = 8;

pub(crate) struct CellLists {
    spans: Layer<Span>,
    /// Every cell with no room starts at the first of these, which is 0.
    keys: Vec<u64>,
    /// The cells that have room.
    used: Vec<IVec2>,
    /// By an entity's index.
    occupants: Vec<Option<Occupant>>,
    /// The room that a cell gets at first.
    first_room: usize,
}

impl CellLists {
    pub fn new(edges: Edges, are_cells_shared: bool) -> Self {
        let (used, occupants) = Default::default();
        let first_room = if are_cells_shared { 3 } else { 1 };
        Self { spans: Layer::new(edges, [0; 2]), keys: vec![0], used, occupants, first_room }
    }

    pub fn edges(&self) -> Edges {
        self.spans.edges()
    }

    /// The keys of a cell's agents.
    #[inline(always)]
    pub fn keys_on(&self, cell: IVec2) -> &[u64] {
        let &[start, length] = self.spans.get(cell);
        &self.keys[start as usize + 1..][..length as usize]
    }

    #[inline(always)]
    pub fn count_on(&self, cell: IVec2) -> usize {
        self.spans.get(cell)[1] as usize
    }

    /// Who has one of those keys.
    #[inline(always)]
    pub fn agent_with(&self, key: u64) -> (Entity, AgentId) {
        let agent =
            self.occupants[key as u32 as usize].map_or(Entity::PLACEHOLDER, |own| own.agent);
        (agent, AgentId((key >> 32) as u32))
    }

    #[inline(always)]
    pub fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = (Entity, AgentId)> {
        self.keys_on(cell).iter().map(|&key| self.agent_with(key))
    }

    #[inline(always)]
    pub fn find(&self, agent: Entity) -> Option<Occupant> {
        self.occupants.get(agent.index_u32() as usize)?.filter(|own| own.agent == agent)
    }

    /// Lists an agent that is in no list.
    #[inline(always)]
    pub fn insert(&mut self, occupant: Occupant) -> Result<(), Error> {
        let (index, key) = (occupant.agent.index_u32() as usize, occupant.key());
        let mut span = self.spans.get_mut(occupant.cell)?;
        if u64::from(span[1]) == self.keys[span[0] as usize] {
            self.make_room(occupant.cell)?;
            span = self.spans.get_mut(occupant.cell)?;
        }
        span[1] += 1;
        let keys = &mut self.keys[span[0] as usize + 1..][..span[1] as usize];
        let last = keys.len() - 1;
        if last < SHORT {
            let mut highest = key;
            for own in &mut keys[..last] {
                (*own, highest) = (highest.min(*own), highest.max(*own));
            }
            keys[last] = highest;
        } else {
            let place = keys[..last].partition_point(|&own| own < key);
            keys.copy_within(place..last, place + 1);
            keys[place] = key;
        }
        if self.occupants.len() <= index {
            self.occupants.resize((index + 1).next_multiple_of(256), None);
        }
        self.occupants[index] = Some(occupant);
        Ok(())
    }

    /// Takes a listed agent out, and returns how many are left on its cell.
    #[inline(always)]
    pub fn remove(&mut self, occupant: Occupant) -> usize {
        let (Ok(span), key) = (self.spans.get_mut(occupant.cell), occupant.key()) else { return 0 };
        let keys = &mut self.keys[span[0] as usize + 1..][..span[1] as usize];
        if keys.len() <= SHORT {
            for place in 1..keys.len() {
                keys[place - 1] = if keys[place] > key { keys[place] } else { keys[place - 1] };
            }
        } else {
            let place = keys.partition_point(|&own| own < key);
            keys.copy_within(place + 1.., place);
        }
        span[1] -= 1;
        self.occupants[occupant.agent.index_u32() as usize] = None;
        span[1] as usize
    }

    /// Empties every list.
    pub fn clear(&mut self) {
        if self.spans.values().len() < 4 * self.used.len() {
            self.spans.values_mut().iter_mut().for_each(|span| span[1] = 0);
        } else {
            self.used.iter().for_each(|&cell| self.spans[cell][1] = 0);
        }
        self.occupants.fill(None);
    }

    /// Gives a full list more room.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, cell: IVec2) -> Result<(), Error> {
        if self.keys.len() > 16 * self.occupants.len() + (1 << 17) {
            let old = std::mem::replace(&mut self.keys, vec![0]);
            for cell in std::mem::take(&mut self.used) {
                let [start, length] = std::mem::take(&mut self.spans[cell]);
                if length > 0 {
                    self.add_list(cell, &old[start as usize + 1..][..length as usize])?;
                }
            }
        }
        self.add_list(cell, &smallvec::SmallVec::<[u64; SHORT]>::from_slice(self.keys_on(cell)))
    }

    fn add_list(&mut self, cell: IVec2, keys: &[u64]) -> Result<(), Error> {
        let (start, room) = (self.keys.len(), self.first_room.max(2 * keys.len() + 1));
        let too_many = |_| Error::run("there are too many agents to list them by their cells");
        u32::try_from(start + room).map_err(too_many)?;
        let earlier =
            std::mem::replace(self.spans.get_mut(cell)?, [start as u32, keys.len() as u32]);
        self.used.extend((earlier[0] == 0).then_some(cell));
        self.keys.push(room as u64);
        self.keys.extend(keys);
        self.keys.resize(start + 1 + room, 0);
        Ok(())
    }
}
