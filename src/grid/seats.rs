//! Who is on which cell, and the upkeep that holds the board and the entities together.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;

use super::clash::Vacated;
use super::{Board, Clash, Layer, Position};
use crate::engine::AgentId;
use crate::input::Error;

const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Seat {
    agent: Entity,
    id: AgentId,
    cell: IVec2,
    /// The seat of the next agent on this cell, in id order.
    next: u32,
}

/// The index from cells to entities. It is kept only if cells are shared or a system takes `Grid`.
#[derive(Resource, Default)]
pub struct Seats {
    /// The first seat on each cell. `None` while the index is not kept.
    first: Option<Layer<u32>>,
    /// By entity index.
    seats: Vec<Option<Seat>>,
}

impl Seats {
    #[inline]
    pub(super) fn is_kept(&self) -> bool {
        self.first.is_some()
    }

    #[inline]
    fn seat(&self, index: u32) -> Option<&Seat> {
        self.seats.get(index as usize)?.as_ref()
    }

    #[inline]
    fn seats_on(&self, cell: IVec2) -> impl Iterator<Item = &Seat> {
        let first = self.first.as_ref().and_then(|first| self.seat(*first.get(cell)));
        std::iter::successors(first, |seat| self.seat(seat.next))
    }

    #[inline]
    pub(super) fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        self.seats_on(cell).map(|seat| seat.agent)
    }

    #[inline]
    pub(super) fn find(&self, agent: Entity) -> Option<(AgentId, IVec2)> {
        self.seat(agent.index_u32())
            .filter(|seat| seat.agent == agent)
            .map(|seat| (seat.id, seat.cell))
    }

    /// The link in the list of `cell` that leads to the first agent whose id is `id` or higher.
    #[inline]
    fn link_to(&mut self, id: AgentId, cell: IVec2) -> Result<Option<&mut u32>, Error> {
        match self
            .seats_on(cell)
            .take_while(|seat| seat.id < id)
            .last()
            .map(|seat| seat.agent.index_u32())
        {
            Some(before) => Ok(self.seats[before as usize].as_mut().map(|seat| &mut seat.next)),
            None => self.first.as_mut().map(|first| first.get_mut(cell)).transpose(),
        }
    }

    #[inline]
    pub(super) fn sit(&mut self, agent: Entity, id: AgentId, cell: IVec2) -> Result<(), Error> {
        let index = agent.index_u32();
        if let Some(link) = self.link_to(id, cell)? {
            let next = std::mem::replace(link, index);
            if self.seats.len() <= index as usize {
                self.seats.resize(index as usize + 1, None);
            }
            self.seats[index as usize] = Some(Seat { agent, id, cell, next });
        }
        Ok(())
    }

    /// Takes an agent out of the index, and says who and where it was.
    #[inline]
    pub(super) fn rise(&mut self, agent: Entity) -> Option<(AgentId, IVec2)> {
        let (id, cell) = self.find(agent)?;
        let next = self.seats[agent.index_u32() as usize].take()?.next;
        *self.link_to(id, cell).ok()?? = next;
        Some((id, cell))
    }

    #[inline]
    pub(super) fn is_empty(&self, cell: IVec2) -> bool {
        self.seats_on(cell).next().is_none()
    }
}

/// Starts to keep the index, if the world has a board.
pub(super) fn keep_seats(world: &mut World) -> Result<(), Error> {
    let Some(edges) = world.get_resource::<Board>().map(Board::edges) else { return Ok(()) };
    let mut seats = Seats { first: Some(Layer::new(edges, NOBODY)), seats: Vec::new() };
    for (agent, &id, position) in world.query::<(Entity, &AgentId, &Position)>().iter(world) {
        seats.sit(agent, id, position.0)?;
    }
    world.insert_resource(seats);
    Ok(())
}

/// Works the board out from the agents' positions.
pub(super) fn rebuild_board(
    agents: Query<(Entity, &AgentId, &Position)>,
    clash: Res<Clash>,
    mut board: ResMut<Board>,
    mut seats: ResMut<Seats>,
    mut vacated: ResMut<Vacated>,
) -> Result {
    vacated.0.clear();
    board.agents.clear();
    for (_, _, position) in &agents {
        board.agents.insert(position.0)?;
    }
    if seats.is_kept() || *clash == Clash::Share {
        seats.first = Some(Layer::new(board.edges(), NOBODY));
        seats.seats.clear();
        agents.iter().try_for_each(|(agent, &id, position)| seats.sit(agent, id, position.0))?;
    }
    Ok(())
}

/// Runs whenever a `Position` goes, so that any way of despawning keeps the board true.
pub(super) fn leave_board(mut world: DeferredWorld, context: HookContext) {
    let position = world.get::<Position>(context.entity).map(Position::cell);
    let Some(mut seats) = world.get_resource_mut::<Seats>() else { return };
    let cell =
        if seats.is_kept() { seats.rise(context.entity).map(|(_, cell)| cell) } else { position };
    if let Some(cell) = cell.filter(|&cell| seats.is_empty(cell)) {
        world.resource_mut::<Board>().agents.remove(cell);
        world.resource_mut::<Vacated>().0.push(cell);
    }
}
