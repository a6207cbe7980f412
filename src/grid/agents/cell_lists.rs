//! For each cell, a doubly linked list of the agents on it.
//!
//! A list is in no order, so that a move walks none and has no branch. A crowded cell has its agents
//! sorted by id as well, so that one of them can be drawn with no walk.

use std::hint::select_unpredictable;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use glam::IVec2;
use smallvec::SmallVec;

use crate::base::Error;
use crate::engine::AgentId;
use crate::grid::{Edges, Layer};

/// A cell with more agents than this is crowded.
const CROWD: u32 = 32;

/// With more cells than this to an agent, the lists are emptied agent by agent.
const MOST_CELLS_PER_AGENT: usize = 32;

/// An agent and its cell.
#[derive(Clone, Copy)]
pub struct Occupant {
    pub agent: Entity,
    pub id: AgentId,
    pub cell: IVec2,
}

/// An agent in a list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Listed {
    pub id: u32,
    /// Its entity's index.
    pub index: u32,
    /// Where whoever listed it found it stored, which spares asking Bevy. It may be out of date.
    pub hint: u32,
}

/// An entry's number is one more than its entity's index. Entry 0 is nobody's, and may be written.
#[derive(Clone, Copy, Default)]
struct Entry {
    next: u32,
    previous: u32,
    id: u32,
    hint: u32,
}

/// A cell's first entry, and how many it has. As an array, a layer of them needs no filling.
type Head = [u32; 2];

pub(crate) struct CellLists {
    heads: Layer<Head>,
    entries: Vec<Entry>,
    /// By an entity's index, if agents are to be found by their entities.
    occupants: Option<Vec<Option<Occupant>>>,
    crowds: HashMap<IVec2, Vec<Listed>>,
}

/// The agents on one cell.
#[derive(Clone, Copy)]
pub struct Cellmates<'a> {
    lists: &'a CellLists,
    cell: IVec2,
    head: Head,
}

impl<'a> Cellmates<'a> {
    #[inline(always)]
    pub fn count(self) -> usize {
        self.head[1] as usize
    }

    /// Gives the agents in an order that depends on how the lists were made.
    #[inline(always)]
    pub(crate) fn in_any_order(self) -> impl Iterator<Item = Listed> {
        let entries = &self.lists.entries[..];
        let mut next = self.head[0];
        // By the count, the end is known before the entries have come from memory.
        (0..self.head[1]).map(move |_| {
            let (index, entry) = (next.wrapping_sub(1), entries[next as usize]);
            next = entry.next;
            Listed { id: entry.id, index, hint: entry.hint }
        })
    }

    #[inline(always)]
    pub(crate) fn by_id(self) -> impl Iterator<Item = Listed> {
        let several = (self.count() > 1).then(|| self.lists.sorted(self.cell));
        let only = self.in_any_order().next().filter(|_| several.is_none());
        only.into_iter().chain(several.into_iter().flatten())
    }

    /// All of them in id order, if the cell is crowded.
    #[inline(always)]
    pub(crate) fn crowd(self) -> Option<&'a [Listed]> {
        (self.head[1] > CROWD).then(|| self.lists.crowd(self.cell))
    }
}

/// Puts an agent first in a list, and returns the next entry, whose `previous` the caller must set.
#[inline(always)]
fn link(head: &mut Head, entries: &mut [Entry], Listed { id, index, hint }: Listed) -> u32 {
    let [next, count] = *head;
    *head = [index + 1, count + 1];
    entries[index as usize + 1] = Entry { next, previous: 0, id, hint };
    next
}

impl CellLists {
    pub fn new(edges: Edges) -> Self {
        let heads = Layer::new(edges, [0; 2]);
        let entries = vec![Entry::default()];
        Self { heads, entries, occupants: Some(Vec::new()), crowds: HashMap::default() }
    }

    pub fn edges(&self) -> Edges {
        self.heads.edges()
    }

    /// Empties every list. `agents` is how many are to come, if none will be looked for by its entity.
    pub fn clear(&mut self, agents: Option<usize>) {
        let cells = self.heads.values().len();
        let is_sparse = |agents: usize| cells > MOST_CELLS_PER_AGENT * agents;
        match self.occupants.as_ref().filter(|all| is_sparse(all.len())) {
            Some(all) => {
                all.iter().flatten().for_each(|occupant| self.heads[occupant.cell] = [0; 2])
            }
            None => self.heads.values_mut().fill([0; 2]),
        }
        self.occupants = agents.is_none_or(is_sparse).then(|| vec![None; self.entries.len()]);
        self.crowds.clear();
    }

    #[inline(always)]
    pub fn on(&self, cell: IVec2) -> Cellmates<'_> {
        Cellmates { lists: self, cell, head: *self.heads.get(cell) }
    }

    fn sorted(&self, cell: IVec2) -> SmallVec<[Listed; 4]> {
        let mut all: SmallVec<[Listed; 4]> = self.on(cell).in_any_order().collect();
        all.sort_unstable_by_key(|listed| listed.id);
        all
    }

    #[cold]
    #[inline(never)]
    fn crowd(&self, cell: IVec2) -> &[Listed] {
        &self.crowds[&cell]
    }

    /// Prefetches the entry of a listed agent.
    #[inline(always)]
    pub fn prefetch(&self, agent: Entity) {
        crate::base::prefetch(self.entries.as_ptr().wrapping_add(agent.index_u32() as usize + 1));
    }

    pub fn knows_entities(&self) -> bool {
        self.occupants.is_some()
    }

    /// Who has the entity of this index, if the lists know entities.
    #[inline(always)]
    pub fn occupant(&self, index: u32) -> Option<Occupant> {
        *self.occupants.as_ref()?.get(index as usize)?
    }

    #[inline(always)]
    pub fn find(&self, agent: Entity) -> Option<Occupant> {
        self.occupant(agent.index_u32()).filter(|occupant| occupant.agent == agent)
    }

    /// Lists an agent that is in no list.
    #[inline(always)]
    pub fn insert(&mut self, occupant: Occupant, hint: u32) -> Result<(), Error> {
        let id = occupant.id.0;
        let index = occupant.agent.index_u32();
        if self.entries.len() <= index as usize + 1 {
            self.make_room(index);
        }
        let head = self.heads.get_mut(occupant.cell)?;
        let count = head[1];
        let next = link(head, &mut self.entries, Listed { id, index, hint });
        self.entries[next as usize].previous = index + 1;
        if let Some(all) = &mut self.occupants {
            all[index as usize] = Some(occupant);
        }
        if count >= CROWD {
            self.join_crowd(Listed { id, index, hint }, occupant.cell);
        }
        Ok(())
    }

    /// Lists many agents that are on the board and in no list, each with its hint.
    #[inline(always)]
    pub fn insert_all(
        &mut self,
        all: impl Iterator<Item = (Occupant, u32)> + Clone,
    ) -> Result<(), Error> {
        let mut left = all.clone();
        while let Some((occupant, hint)) = self.insert_while_plain(&mut left) {
            self.insert(occupant, hint)?;
        }
        // In the first pass, each read of a head would wait to learn where these writes go.
        let entries = &mut self.entries[..];
        for entry in all.map(|(occupant, _)| occupant.agent.index_u32() + 1) {
            entries[entries[entry as usize].next as usize].previous = entry;
        }
        Ok(())
    }

    /// Links agents in until one needs more than that, and returns that one.
    #[inline(always)]
    fn insert_while_plain(
        &mut self,
        all: &mut impl Iterator<Item = (Occupant, u32)>,
    ) -> Option<(Occupant, u32)> {
        let Some(area) = self.edges().area().filter(|_| !self.knows_entities()) else {
            return all.next();
        };
        let width = area.size.x as usize;
        let heads = self.heads.values_mut();
        let entries = &mut self.entries[..];
        for (occupant, hint) in all {
            let (id, index, cell) =
                (occupant.id.0, occupant.agent.index_u32(), occupant.cell.as_uvec2());
            match heads.get_mut(cell.y as usize * width + cell.x as usize) {
                Some(head) if head[1] < CROWD && index as usize + 1 < entries.len() => {
                    link(head, entries, Listed { id, index, hint });
                }
                _ => return Some((occupant, hint)),
            }
        }
        None
    }

    /// Takes a listed agent out, and returns how many are left on its cell.
    #[inline(always)]
    pub fn remove(&mut self, Occupant { agent, id, cell }: Occupant) -> usize {
        let head = &mut self.heads[cell];
        let entries = &mut self.entries[..];
        let Entry { next, previous, .. } = entries[agent.index_u32() as usize + 1];
        entries[next as usize].previous = previous;
        entries[previous as usize].next = next;
        let left = head[1] - 1;
        *head = [select_unpredictable(previous == 0, next, head[0]), left];
        if let Some(all) = &mut self.occupants {
            all[agent.index_u32() as usize] = None;
        }
        if left >= CROWD {
            self.leave_crowd(id.0, cell);
        }
        left as usize
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self, index: u32) {
        let length = (index as usize + 2).next_multiple_of(256);
        self.entries.resize(length, Entry::default());
        if let Some(all) = &mut self.occupants {
            all.resize(length, None);
        }
    }

    #[cold]
    #[inline(never)]
    fn join_crowd(&mut self, listed: Listed, cell: IVec2) {
        match self.crowds.get_mut(&cell) {
            Some(crowd) => {
                crowd.insert(crowd.partition_point(|other| other.id < listed.id), listed)
            }
            None => _ = self.crowds.insert(cell, self.sorted(cell).into_vec()),
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_crowd(&mut self, id: u32, cell: IVec2) {
        let is_still_crowded = self.heads[cell][1] > CROWD;
        match self.crowds.get_mut(&cell).filter(|_| is_still_crowded) {
            Some(crowd) => _ = crowd.remove(crowd.partition_point(|other| other.id < id)),
            None => _ = self.crowds.remove(&cell),
        }
    }
}
