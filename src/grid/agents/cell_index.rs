//! Who is on which cell, and the upkeep that holds the board and the entities together.

use std::cmp::Reverse;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;
use smallvec::SmallVec;

use super::clash::Vacated;
use super::movement::move_agents;
use crate::base::Error;
use crate::engine::{AgentId, Footprint, Query, fail};
use crate::grid::{Board, Clash, Layer, Position};

const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    agent: Entity,
    id: AgentId,
    cell: IVec2,
    /// The entries beside it in its cell's list.
    next: u32,
    previous: u32,
}

/// The index from cells to entities. It is kept only while cells are shared or a system may use it.
#[derive(Resource, Default)]
pub struct CellIndex {
    /// The first entry on each cell. `None` while the index is not kept.
    first: Option<Layer<u32>>,
    /// By entity index.
    entries: Vec<Option<Entry>>,
    /// Whether set-up asked for it, though the rounds do without.
    is_resting: bool,
}

impl CellIndex {
    #[inline]
    pub(crate) fn is_kept(&self) -> bool {
        self.first.is_some()
    }

    #[inline]
    fn entry(&self, index: u32) -> Option<&Entry> {
        self.entries.get(index as usize)?.as_ref()
    }

    #[inline]
    pub(super) fn any_on(&self, cell: IVec2, test: impl Fn(Entity) -> bool) -> bool {
        self.entries_on(cell).any(|entry| test(entry.agent))
    }

    #[inline]
    fn entries_on(&self, cell: IVec2) -> impl Iterator<Item = &Entry> + Clone {
        let first = self.first.as_ref().and_then(|first| self.entry(*first.get(cell)));
        std::iter::successors(first, |entry| self.entry(entry.next))
    }

    /// In id order. The lists are not, since a move would then have to walk one.
    #[inline(always)]
    pub(crate) fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        let mut entries = self.entries_on(cell);
        let (first, second) = (entries.next(), entries.next());
        let (mut few, mut crowd) = match (first, second, entries.next()) {
            (_, _, Some(_)) => ([None; 2], self.sorted(cell)),
            (Some(one), Some(other), _) if one.id > other.id => ([second, first], SmallVec::new()),
            _ => ([first, second], SmallVec::new()),
        };
        std::iter::from_fn(move || {
            let next = few[0].or_else(|| crowd.pop());
            few = [few[1], None];
            next.map(|entry| entry.agent)
        })
    }

    /// The highest id first.
    fn sorted(&self, cell: IVec2) -> SmallVec<[&Entry; 6]> {
        let mut entries: SmallVec<[&Entry; 6]> = self.entries_on(cell).collect();
        entries.sort_unstable_by_key(|entry| Reverse(entry.id));
        entries
    }

    #[inline]
    pub(crate) fn find(&self, agent: Entity) -> Option<(AgentId, IVec2)> {
        self.entry(agent.index_u32())
            .filter(|entry| entry.agent == agent)
            .map(|entry| (entry.id, entry.cell))
    }

    #[cold]
    fn make_room(&mut self, index: u32) {
        self.entries.resize((index as usize + 1).next_multiple_of(256), None);
    }

    /// Puts an agent first in its cell's list. It must be in no other.
    #[inline(always)]
    pub(crate) fn insert(&mut self, agent: Entity, id: AgentId, cell: IVec2) -> Result<(), Error> {
        let (Some(first), index) = (&mut self.first, agent.index_u32()) else { return Ok(()) };
        let next = std::mem::replace(first.get_mut(cell)?, index);
        if self.entries.len() <= index as usize {
            self.make_room(index);
        }
        self.entries[index as usize] = Some(Entry { agent, id, cell, next, previous: NOBODY });
        // With nobody after it, it writes to itself, which spares a branch.
        let (after, link) = if next == NOBODY { (index, NOBODY) } else { (next, index) };
        self.entries[after as usize].iter_mut().for_each(|entry| entry.previous = link);
        Ok(())
    }

    /// Takes an agent out of the index, and says who and where it was.
    #[inline(always)]
    pub(crate) fn remove(&mut self, agent: Entity) -> Option<(AgentId, IVec2)> {
        let own = self.entries.get_mut(agent.index_u32() as usize)?;
        let Entry { id, cell, next, previous, .. } = own.take_if(|entry| entry.agent == agent)?;
        match self.entries.get_mut(previous as usize) {
            Some(Some(before)) => before.next = next,
            _ => *self.first.as_mut()?.get_mut(cell).ok()? = next,
        }
        if let Some(Some(after)) = self.entries.get_mut(next as usize) {
            after.previous = previous;
        }
        Some((id, cell))
    }

    /// Drops every list. All agents must be inserted again.
    pub(crate) fn clear_cells(&mut self) {
        self.first.iter_mut().for_each(|first| first.values_mut().fill(NOBODY));
    }

    #[inline]
    pub(crate) fn is_empty(&self, cell: IVec2) -> bool {
        self.entries_on(cell).next().is_none()
    }
}

/// Starts to keep the index, if the world has a board.
pub(crate) fn keep_cell_index(world: &mut World) -> Result<(), Error> {
    let Some(edges) = world.get_resource::<Board>().map(Board::edges) else { return Ok(()) };
    let mut index = CellIndex { first: Some(Layer::new(edges, NOBODY)), ..CellIndex::default() };
    for (agent, &id, position) in world.query::<(Entity, &AgentId, &Position)>().iter(world) {
        index.insert(agent, id, position.0)?;
    }
    world.insert_resource(index);
    Ok(())
}

/// Lets the index rest while none of `systems` could use it, and otherwise has it kept as before.
pub(crate) fn keep_index_for(world: &mut World, systems: &mut dyn Iterator<Item = &Footprint>) {
    let (Some(id), Some(&clash)) =
        (world.component_id::<CellIndex>(), world.get_resource::<Clash>())
    else {
        return;
    };
    let only_keeps =
        |system: &Footprint| system.origin.is(move_agents) || system.origin.is(rebuild_board);
    let may_use =
        |system: &Footprint| system.is_structural || (system.reads(id) && !only_keeps(system));
    let is_needed = clash == Clash::Share || Iterator::any(&mut &mut *systems, may_use);
    let mut index = world.resource_mut::<CellIndex>();
    if is_needed && index.is_resting {
        keep_cell_index(world).unwrap_or_else(|error| fail(error));
    } else if !is_needed && index.is_kept() {
        *index = CellIndex { is_resting: true, ..CellIndex::default() };
    }
}

/// Works the board out from the agents' positions.
pub(crate) fn rebuild_board(
    agents: Query<(Entity, &AgentId, &Position)>,
    clash: Res<Clash>,
    mut board: ResMut<Board>,
    mut index: ResMut<CellIndex>,
    mut vacated: ResMut<Vacated>,
) -> Result {
    vacated.0.clear();
    board.agents.clear();
    for (_, _, position) in agents.in_any_order() {
        board.agents.insert(position.0)?;
    }
    if index.is_kept() || *clash == Clash::Share {
        index.first = Some(Layer::new(board.edges(), NOBODY));
        index.entries.clear();
        agents
            .in_any_order()
            .iter()
            .try_for_each(|(agent, &id, position)| index.insert(agent, id, position.0))?;
    }
    Ok(())
}

/// Runs whenever a `Position` goes, so that any way of despawning keeps the board true.
pub(crate) fn leave_board(mut world: DeferredWorld, context: HookContext) {
    let Some(mut index) = world.get_resource_mut::<CellIndex>() else { return };
    let left = match index.is_kept() {
        true => {
            index.remove(context.entity).map(|(_, cell)| cell).filter(|&cell| index.is_empty(cell))
        }
        false => world.get::<Position>(context.entity).map(Position::cell),
    };
    if let Some(cell) = left {
        world.resource_mut::<Board>().agents.remove(cell);
        world.resource_mut::<Vacated>().0.push(cell);
    }
}
