//! Who is on which cell, and the upkeep that holds the board and the entities together.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;

use super::clash::Vacated;
use crate::base::Error;
use crate::engine::AgentId;
use crate::grid::{Board, Clash, Layer, Position};

const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    agent: Entity,
    id: AgentId,
    cell: IVec2,
    /// The entry of the next agent on this cell, in id order.
    next: u32,
}

/// The index from cells to entities. It is kept only if cells are shared or a system takes `Grid`.
#[derive(Resource, Default)]
pub struct CellIndex {
    /// The first entry on each cell. `None` while the index is not kept.
    first: Option<Layer<u32>>,
    /// By entity index.
    entries: Vec<Option<Entry>>,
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
    fn entries_on(&self, cell: IVec2) -> impl Iterator<Item = &Entry> {
        let first = self.first.as_ref().and_then(|first| self.entry(*first.get(cell)));
        std::iter::successors(first, |entry| self.entry(entry.next))
    }

    #[inline]
    pub(crate) fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        self.entries_on(cell).map(|entry| entry.agent)
    }

    #[inline]
    pub(crate) fn find(&self, agent: Entity) -> Option<(AgentId, IVec2)> {
        self.entry(agent.index_u32())
            .filter(|entry| entry.agent == agent)
            .map(|entry| (entry.id, entry.cell))
    }

    /// The link in the list of `cell` that leads to the first agent whose id is `id` or higher.
    #[inline]
    fn link_to(&mut self, id: AgentId, cell: IVec2) -> Result<Option<&mut u32>, Error> {
        match self
            .entries_on(cell)
            .take_while(|entry| entry.id < id)
            .last()
            .map(|entry| entry.agent.index_u32())
        {
            Some(before) => Ok(self.entries[before as usize].as_mut().map(|entry| &mut entry.next)),
            None => self.first.as_mut().map(|first| first.get_mut(cell)).transpose(),
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, agent: Entity, id: AgentId, cell: IVec2) -> Result<(), Error> {
        let index = agent.index_u32();
        if let Some(link) = self.link_to(id, cell)? {
            let next = std::mem::replace(link, index);
            if self.entries.len() <= index as usize {
                self.entries.resize(index as usize + 1, None);
            }
            self.entries[index as usize] = Some(Entry { agent, id, cell, next });
        }
        Ok(())
    }

    /// Takes an agent out of the index, and says who and where it was.
    #[inline]
    pub(crate) fn remove(&mut self, agent: Entity) -> Option<(AgentId, IVec2)> {
        let (id, cell) = self.find(agent)?;
        let next = self.entries[agent.index_u32() as usize].take()?.next;
        *self.link_to(id, cell).ok()?? = next;
        Some((id, cell))
    }

    #[inline]
    pub(crate) fn is_empty(&self, cell: IVec2) -> bool {
        self.entries_on(cell).next().is_none()
    }
}

/// Starts to keep the index, if the world has a board.
pub(crate) fn keep_cell_index(world: &mut World) -> Result<(), Error> {
    let Some(edges) = world.get_resource::<Board>().map(Board::edges) else { return Ok(()) };
    let mut index = CellIndex { first: Some(Layer::new(edges, NOBODY)), entries: Vec::new() };
    for (agent, &id, position) in world.query::<(Entity, &AgentId, &Position)>().iter(world) {
        index.insert(agent, id, position.0)?;
    }
    world.insert_resource(index);
    Ok(())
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
    for (_, _, position) in &agents {
        board.agents.insert(position.0)?;
    }
    if index.is_kept() || *clash == Clash::Share {
        index.first = Some(Layer::new(board.edges(), NOBODY));
        index.entries.clear();
        agents.iter().try_for_each(|(agent, &id, position)| index.insert(agent, id, position.0))?;
    }
    Ok(())
}

/// Runs whenever a `Position` goes, so that any way of despawning keeps the board true.
pub(crate) fn leave_board(mut world: DeferredWorld, context: HookContext) {
    let position = world.get::<Position>(context.entity).map(Position::cell);
    let Some(mut index) = world.get_resource_mut::<CellIndex>() else { return };
    let cell =
        if index.is_kept() { index.remove(context.entity).map(|(_, cell)| cell) } else { position };
    if let Some(cell) = cell.filter(|&cell| index.is_empty(cell)) {
        world.resource_mut::<Board>().agents.remove(cell);
        world.resource_mut::<Vacated>().0.push(cell);
    }
}
