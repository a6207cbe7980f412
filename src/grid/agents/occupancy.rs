//! Keeps the board, its kinds and the index true as single agents come, move and go.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use glam::IVec2;

use super::kinds::{Kind, Stale};
use crate::base::Error;
use crate::engine::{AgentId, fail};
use crate::grid::{Board, CellIndex, CellLists, Clash, Listed, Occupant, Position, Vacated};

/// All that says who is where. If cells are shared and the board is not stale, the index must have its
/// lists.
pub(crate) struct Occupancy<'a> {
    pub board: &'a mut Board,
    pub index: &'a mut CellIndex,
    pub vacated: &'a mut Vacated,
    pub clash: Clash,
}

impl Occupancy<'_> {
    /// Takes an agent off its cell, to another that [`enter`] has given or else off the board. `kinds`
    /// are the indices of its kinds among the board's, and `has` says whether a listed agent is of
    /// a kind.
    #[inline(always)]
    pub fn shift(
        self,
        (occupant, hint): (Occupant, u32),
        to: Option<IVec2>,
        kinds: impl Iterator<Item = usize>,
        has: impl Fn(&CellLists, Listed, ComponentId) -> bool,
    ) -> Result<(), Error> {
        let Self { board, index, vacated, clash } = self;
        let from = occupant.cell;
        let mut lists = index.get_mut();
        let left_behind = lists.as_mut().map_or(0, |lists| lists.remove(occupant));
        board.agents.set(from, left_behind > 0);
        if clash != Clash::Share && left_behind == 0 {
            vacated.0.push(from);
        }
        for place in kinds {
            let Kind { component, count, cells, .. } = &mut board.kinds[place];
            *count -= usize::from(to.is_none());
            if let Some(cells) = cells {
                let is_left = |lists: &CellLists| {
                    lists.on(from).in_any_order().any(|listed| has(lists, listed, *component))
                };
                cells.set(from, clash == Clash::Share && lists.as_deref().is_some_and(is_left));
                if let Some(to) = to {
                    cells.insert_located(to)?;
                }
            }
        }
        match lists.zip(to) {
            Some((lists, cell)) => lists.insert(Occupant { cell, ..occupant }, hint),
            None => Ok(()),
        }
    }
}

#[cold]
pub(crate) fn cannot_stand(IVec2 { x, y }: IVec2, is_ground: bool) -> Error {
    if is_ground {
        Error::run(format!("two agents would stand on the cell ({x}, {y})")).help(
            "choose a cell that `is_free`, or use `Clash::Share`; a proposal must come before `resolve_clashes`",
        )
    } else {
        Error::run(format!(
            "an agent would stand on ({x}, {y}), which is an obstacle or past a wall"
        ))
    }
}

/// Marks a cell as taken, and returns it wrapped.
#[inline(always)]
pub(crate) fn enter(board: &mut Board, clash: Clash, cell: IVec2) -> Result<IVec2, Error> {
    let cell = board.ground(cell).ok_or_else(|| cannot_stand(cell, false))?;
    enter_ground(board, clash, cell)
}

/// Marks a cell that [`Board::ground`] has given as taken. Fails if it is taken and cannot be shared.
#[inline(always)]
pub(crate) fn enter_ground(board: &mut Board, clash: Clash, cell: IVec2) -> Result<IVec2, Error> {
    if board.agents.insert_located(cell)? | (clash == Clash::Share) {
        Ok(cell)
    } else {
        Err(cannot_stand(cell, true))
    }
}

/// Tells the board and the index of agents on cells that [`enter`] has allowed. They have just been
/// spawned from one type of bundle.
pub(crate) fn welcome_newborns(world: &mut World, born: &[Entity]) {
    let is_shared = *world.resource::<Clash>() == Clash::Share;
    let has_lists = world.resource::<CellIndex>().get().is_some();
    let mut board = world.resource_mut::<Board>();
    board.stale.add(Stale::Kinds);
    if !has_lists && (board.stale == Stale::All || !is_shared) {
        return;
    }
    let occupant = |(agent, &id, position): (Entity, &AgentId, &Position)| Occupant {
        agent,
        id,
        cell: position.0,
    };
    let occupants: Vec<Occupant> = if born.len() < 64 {
        born.iter()
            .filter_map(|&agent| Some((agent, world.get(agent)?, world.get(agent)?)))
            .map(occupant)
            .collect()
    } else {
        // A query costs more to make, and less for each agent.
        world
            .query::<(Entity, &AgentId, &Position)>()
            .iter_many(world, born)
            .flatten()
            .map(occupant)
            .collect()
    };
    let mut board = world.resource_mut::<Board>();
    // The last agent to share a cell may have left it since.
    let marked = occupants
        .iter()
        .try_for_each(|newborn| board.agents.insert_located(newborn.cell).map(drop));
    marked.unwrap_or_else(|error| fail(error));
    if let Some(lists) = world.resource_mut::<CellIndex>().get_mut() {
        // A hook may have had the lists made since they were spawned.
        let listed =
            occupants.into_iter().try_for_each(|newborn| match lists.find(newborn.agent) {
                Some(_) => Ok(()),
                None => lists.insert(newborn, 0),
            });
        listed.unwrap_or_else(|error| fail(error));
    }
}
