//! Carries out the proposals that are left.

use bevy_ecs::change_detection::{ContiguousMut, Tick};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use smallvec::SmallVec;

use super::clash::{are_none, are_on_open_ground};
use super::dense::{CellBytes, Movers, move_unmarked};
use super::kinds::Stale;
use super::losses::count_moves;
use crate::base::Error;
use crate::engine::{AgentId, Backend, Buffer, Peek, Query};
use crate::grid::{Board, CellIndex, CellLists, Clash, Occupant, Position, Proposal, enter};

/// Moving one agent in the index costs about as much as listing so many anew.
const LISTED_FOR_A_MOVE: u64 = 4;

/// How many agents [`move_agents`] has moved in this round. Read it in a system or a metric.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moved(pub(crate) u64);

impl Moved {
    /// How many agents have moved.
    pub fn count(self) -> u64 {
        Peek::Scratch.note();
        self.0
    }
}

/// The entities of a table, and their ids.
type Names<'a> = (&'a [Entity], &'a [AgentId]);

/// The system for `Stage::Move`: puts each agent on the cell that it still proposes.
///
/// All leave before any arrives, so the order of agents does not matter. It fails if two would end
/// on a cell that they may not share. Add it to a plan, and do not call it: its parameters are
/// private, and may change.
pub fn move_agents(
    mut agents: Query<(Entity, &AgentId, &mut Position, &Proposal)>,
    (mut board, mut index, mut moved): (ResMut<Board>, ResMut<CellIndex>, ResMut<Moved>),
    (clash, backend, tick): (Res<Clash>, Res<Backend>, SystemChangeTick),
    (mut cell_bytes, mut arrivals): (Buffer<CellBytes>, Buffer<Vec<Occupant>>),
) -> Result {
    let split = |(agents, ids, positions, proposals)| {
        (agents, ids, ContiguousMut::bypass_change_detection_split(positions), proposals)
    };
    let mut columns: SmallVec<[_; 4]> =
        agents.in_any_order_mut().contiguous_iter_mut()?.map(split).collect();
    let mut names = SmallVec::<[Names; 4]>::new();
    let mut tables = SmallVec::<[Movers; 4]>::new();
    for (agents, ids, (positions, ticks), proposals) in &mut columns {
        names.push((agents, ids));
        tables.push(Movers { positions, proposals, changed: ticks.changed_mut() });
    }
    if tables.iter().all(|table| are_none(table.proposals)) {
        return Ok(());
    }
    let board = &mut *board;
    let index = &mut *index;
    let now = tick.this_run();
    board.stale.add(Stale::Kinds);
    let are_many = || {
        let moves =
            tables.iter().map(|table| count_moves(*backend, table.positions, table.proposals));
        LISTED_FOR_A_MOVE * moves.sum::<u64>()
            > names.iter().map(|(agents, _)| agents.len() as u64).sum()
    };
    if index.get().is_some() && are_many() {
        index.forget();
    }
    let may_share = *clash == Clash::Share;
    if board.stale == Stale::All
        && index.get().is_none()
        && tables.iter().all(|table| are_on_open_ground(*backend, board, table.proposals))
    {
        moved.0 += move_unmarked(*backend, &mut tables, now);
        return Ok(());
    }
    let dense = index
        .get()
        .is_none()
        .then(|| cell_bytes.move_all(*backend, board, may_share, &mut tables, now));
    moved.0 += match dense.flatten() {
        Some(count) => count,
        None => move_one_by_one(
            &mut tables,
            &names,
            board,
            *clash,
            index.get_mut(),
            now,
            &mut arrivals,
        )?,
    };
    if index.is_kept() {
        index.get_or_fill(board.edges(), None, |lists| {
            let mut all =
                tables.iter().zip(&names).flat_map(|(table, &names)| occupants(table, names));
            all.try_for_each(|occupant| lists.insert(occupant, 0))
        });
    }
    Ok(())
}

fn occupants<'a>(table: &'a Movers, (agents, ids): Names<'a>) -> impl Iterator<Item = Occupant> {
    let all = agents.iter().zip(ids).zip(&*table.positions);
    all.map(|((&agent, &id), position)| Occupant { agent, id, cell: position.0 })
}

/// Moves the agents with a branch on each, which suits any board, and returns how many moved.
fn move_one_by_one(
    tables: &mut [Movers],
    names: &[Names],
    board: &mut Board,
    clash: Clash,
    mut lists: Option<&mut CellLists>,
    now: Tick,
    arrivals: &mut Vec<Occupant>,
) -> Result<u64, Error> {
    arrivals.clear();
    let edges = board.edges();
    for (Movers { positions, proposals, changed }, &(agents, ids)) in tables.iter_mut().zip(names) {
        for (row, (position, proposal)) in positions.iter_mut().zip(*proposals).enumerate() {
            let from = position.0;
            let to = proposal.target().map_or(from, |cell| edges.locate(cell).unwrap_or(cell));
            if to != from {
                let occupant = Occupant { agent: agents[row], id: ids[row], cell: from };
                let left_behind = lists.as_mut().map_or(0, |lists| lists.remove(occupant));
                board.agents.set(from, left_behind > 0);
                (position.0, changed[row]) = (to, now);
                arrivals.push(Occupant { cell: to, ..occupant });
            }
        }
    }
    for &occupant in &*arrivals {
        enter(board, clash, occupant.cell)?;
        if let Some(lists) = &mut lists {
            lists.insert(occupant, 0)?;
        }
    }
    if lists.is_none() && clash == Clash::Share {
        // Some may have stayed on a cell that another has left.
        let all = tables.iter().flat_map(|table| &*table.positions);
        all.for_each(|position| board.agents.set(position.0, true));
    }
    Ok(arrivals.len() as u64)
}
