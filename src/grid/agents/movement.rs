//! Carries out the proposals that are left.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use glam::IVec2;
use smallvec::SmallVec;

use super::access::enter;
use crate::engine::{AgentId, Backend};
use crate::grid::simd::dense::{CellBytes, Movers};
use crate::grid::{Board, CellIndex, Clash, Position, Proposal};

/// How many agents [`move_agents`] has moved in this round.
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
    (mut cell_bytes, mut arrivals): (Local<CellBytes>, Local<Vec<Arrival>>),
) -> Result {
    let (board, index, moved, arrivals) = (&mut *board, &mut *index, &mut *moved, &mut *arrivals);
    let split = |(agents, ids, positions, proposals)| {
        (agents, ids, ContiguousMut::bypass_change_detection_split(positions), proposals)
    };
    let mut columns: SmallVec<[_; 4]> = agents.contiguous_iter_mut()?.map(split).collect();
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
    let is_anew = *clash == Clash::Share && {
        let all = || tables.iter().flat_map(|table| table.proposals);
        !index.is_kept()
            || 2 * all().filter(|proposal| proposal.target().is_some()).count() > all().count()
    };
    let edges = board.edges();
    arrivals.clear();
    for (table, &(agents, ids)) in tables.iter_mut().zip(&names) {
        let rows = table.positions.iter_mut().zip(table.proposals).zip(&mut *table.changed);
        for (row, ((position, proposal), changed)) in rows.enumerate() {
            let from = position.0;
            if is_anew {
                index.clear_cell(from);
                board.agents.remove(from);
            }
            let to = proposal.target().map_or(from, |cell| edges.locate(cell).unwrap_or(cell));
            if to == from {
                continue;
            }
            (position.0, *changed, moved.0) = (to, now, moved.0 + 1);
            if !is_anew {
                index.remove(agents[row]);
                if index.is_empty(from) {
                    board.agents.remove(from);
                }
                arrivals.push((agents[row], ids[row], to));
            }
        }
    }
    for (table, &(agents, ids)) in tables.iter().zip(&names).filter(|_| is_anew) {
        for ((position, &agent), &id) in table.positions.iter().zip(agents).zip(ids) {
            index.insert(agent, id, enter(board, Clash::Share, position.0)?)?;
        }
    }
    for &(agent, id, cell) in &*arrivals {
        index.insert(agent, id, enter(board, *clash, cell)?)?;
    }
    Ok(())
}
