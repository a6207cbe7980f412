//! Carries out the proposals that are left.

use bevy_ecs::change_detection::{ContiguousMut, Tick};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use glam::IVec2;
use smallvec::SmallVec;

use super::access::enter;
use crate::base::Error;
use crate::engine::{AgentId, Backend, Buffer, Query};
use crate::grid::simd::dense::{CellBytes, Movers, is_crowded};
use crate::grid::{Board, CellIndex, Clash, Edges, Position, Proposal};

/// How many agents [`move_agents`] has moved in this round. It is 0 again when results are read.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moved(pub(crate) u64);

impl Moved {
    /// The number.
    pub fn count(self) -> u64 {
        self.0
    }
}

type Arrival = (Entity, AgentId, IVec2);

/// The system for `Stage::Move`: puts each agent on the cell that it still proposes.
///
/// All leave before any arrives, so the order of agents does not matter. It fails if two would end
/// on a cell that they may not share. Add it to a plan, and do not call it: its parameters are
/// private, and may change.
pub fn move_agents(
    mut agents: Query<(Entity, &AgentId, &mut Position, &Proposal)>,
    (mut board, mut index, mut moved): (ResMut<Board>, ResMut<CellIndex>, ResMut<Moved>),
    (clash, backend, tick): (Res<Clash>, Res<Backend>, SystemChangeTick),
    (mut cell_bytes, mut arrivals): (Buffer<CellBytes>, Buffer<Vec<Arrival>>),
) -> Result {
    let (board, index, moved, arrivals) = (&mut *board, &mut *index, &mut *moved, &mut *arrivals);
    let split = |(agents, ids, positions, proposals)| {
        (agents, ids, ContiguousMut::bypass_change_detection_split(positions), proposals)
    };
    let mut columns: SmallVec<[_; 4]> =
        agents.in_any_order_mut().contiguous_iter_mut()?.map(split).collect();
    let (mut names, mut tables) =
        (SmallVec::<[(&[Entity], &[AgentId]); 4]>::new(), SmallVec::<[_; 4]>::new());
    for (agents, ids, (positions, ticks), proposals) in &mut columns {
        names.push((agents, ids));
        tables.push(Movers { positions, proposals, changed: ticks.changed_mut() });
    }
    let now = tick.this_run();
    if !index.is_kept()
        && let Some(count) = cell_bytes.move_all(*backend, board, &mut tables, now)
    {
        moved.0 += count;
        return Ok(());
    }

    // Where most of those who share cells move, it is quicker to list everyone anew.
    let proposals = || tables.iter().flat_map(|table| table.proposals);
    let is_anew = *clash == Clash::Share && {
        let proposed = proposals().filter(|proposal| proposal.target().is_some()).count();
        let is_busy =
            2 * proposed > proposals().count() && is_crowded(board.agents.plane.frame(), proposed);
        !index.is_kept() || is_busy
    };
    if is_anew {
        index.clear_cells();
        board.agents.clear();
    }
    arrivals.clear();
    for (table, &(agents, ids)) in tables.iter_mut().zip(&names) {
        let names = agents.iter().copied().zip(ids.iter().copied());
        moved.0 += match is_anew {
            true => move_and_list_anew(table, names, now, (board, index))?,
            false => leave(table, names, now, (board, index), arrivals)?,
        };
    }
    for &(agent, id, cell) in &*arrivals {
        index.insert(agent, id, enter(board, *clash, cell)?)?;
    }
    Ok(())
}

/// Gives each agent its new position, hands `visit` its name and its old and new cells, and returns
/// how many moved.
#[inline(always)]
fn reposition(
    Movers { positions, proposals, changed }: &mut Movers,
    names: impl Iterator<Item = (Entity, AgentId)>,
    (edges, now): (Edges, Tick),
    mut visit: impl FnMut((Entity, AgentId), IVec2, IVec2) -> Result<(), Error>,
) -> Result<u64, Error> {
    let mut moved = 0;
    for (((position, proposal), changed), name) in
        positions.iter_mut().zip(*proposals).zip(&mut **changed).zip(names)
    {
        let from = position.0;
        let to = proposal.target().map_or(from, |cell| edges.locate(cell).unwrap_or(cell));
        if to != from {
            (position.0, *changed, moved) = (to, now, moved + 1);
        }
        visit(name, from, to)?;
    }
    Ok(moved)
}

#[inline(never)]
fn move_and_list_anew(
    table: &mut Movers,
    names: impl Iterator<Item = (Entity, AgentId)>,
    now: Tick,
    (board, index): (&mut Board, &mut CellIndex),
) -> Result<u64, Error> {
    reposition(table, names, (board.edges(), now), |(agent, id), _, to| {
        index.insert(agent, id, enter(board, Clash::Share, to)?)
    })
}

#[inline(never)]
fn leave(
    table: &mut Movers,
    names: impl Iterator<Item = (Entity, AgentId)>,
    now: Tick,
    (board, index): (&mut Board, &mut CellIndex),
    arrivals: &mut Vec<Arrival>,
) -> Result<u64, Error> {
    reposition(table, names, (board.edges(), now), |(agent, id), from, to| {
        if to != from {
            index.remove(agent);
            if index.is_empty(from) {
                board.agents.remove(from);
            }
            arrivals.push((agent, id, to));
        }
        Ok(())
    })
}
