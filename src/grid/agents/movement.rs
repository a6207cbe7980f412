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

/// The system for `Stage::Move`: puts each agent on the cell that it still proposes.
///
/// All leave before any arrives, so the order of agents does not matter. It fails if two would end
/// on a cell that they may not share. Add it to a plan, and do not call it: its parameters are
/// private, and may change.
pub fn move_agents(
    mut agents: Query<(Entity, &AgentId, &mut Position, &Proposal)>,
    (mut board, mut index, mut moved): (ResMut<Board>, ResMut<CellIndex>, ResMut<Moved>),
    (clash, backend, tick): (Res<Clash>, Res<Backend>, SystemChangeTick),
    (mut cell_bytes, mut arrivals): (Local<CellBytes>, Local<Vec<IVec2>>),
) -> Result {
    let (board, index) = (&mut *board, &mut *index);
    if !index.is_kept() {
        let split = |(_, _, positions, proposals)| {
            (ContiguousMut::bypass_change_detection_split(positions), proposals)
        };
        let mut columns: SmallVec<[_; 4]> = agents.contiguous_iter_mut()?.map(split).collect();
        let tables = columns.iter_mut().map(|((positions, ticks), proposals)| Movers {
            positions,
            proposals,
            changed: ticks.changed_mut(),
        });
        if let Some(count) = cell_bytes.move_all(
            *backend,
            board,
            &mut tables.collect::<SmallVec<[_; 4]>>(),
            tick.this_run(),
        ) {
            moved.0 += count;
            return Ok(());
        }
    }

    arrivals.clear();
    for (agent, &id, mut position, proposal) in &mut agents {
        let Some(target) = proposal.target() else { continue };
        let (from, to) = (position.0, board.edges().locate(target).unwrap_or(target));
        if to == from {
            continue;
        }
        if index.is_kept() {
            index.remove(agent);
            index.insert(agent, id, to)?;
        }
        if *clash != Clash::Share || index.is_empty(from) {
            board.agents.remove(from);
        }
        position.0 = to;
        arrivals.push(to);
    }
    moved.0 += arrivals.len() as u64;
    Ok(arrivals.iter().try_for_each(|&cell| enter(board, *clash, cell).map(drop))?)
}
