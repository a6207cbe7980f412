//! Carries out the proposals that are left.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use glam::IVec2;

use super::access::enter;
use super::{Board, Clash, Position, Proposal, Seats};
use crate::engine::AgentId;

/// How many agents [`move_agents`] has moved in this round.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moved(pub(crate) u64);

impl Moved {
    /// The number.
    pub fn count(self) -> u64 {
        self.0
    }
}

/// The rows that propose a move. Who does is as good as random, so it is found without a branch.
pub(super) fn proposers<'a>(proposals: &[Proposal], rows: &'a mut Vec<u32>) -> &'a [u32] {
    rows.resize(rows.len().max(proposals.len()), 0);
    let mut count = 0;
    for (row, proposal) in proposals.iter().enumerate() {
        rows[count] = row as u32;
        count += usize::from(proposal.target().is_some());
    }
    &rows[..count]
}

/// The system for `Stage::Move`: puts each agent on the cell that it still proposes.
///
/// All leave before any arrives, so the order of agents does not matter. It fails if two would end
/// on a cell that they may not share.
pub fn move_agents(
    mut agents: Query<(Entity, &AgentId, &mut Position, &Proposal)>,
    (mut board, mut seats, mut moved): (ResMut<Board>, ResMut<Seats>, ResMut<Moved>),
    clash: Res<Clash>,
    (mut rows, mut arrivals): (Local<Vec<u32>>, Local<Vec<IVec2>>),
) -> Result {
    let (edges, board, seats) = (board.edges(), &mut *board, &mut *seats);
    arrivals.clear();
    for (entities, ids, positions, proposals) in agents.contiguous_iter_mut()? {
        let (positions, mut ticks) = ContiguousMut::bypass_change_detection_split(positions);
        let now = ticks.this_run();
        let changed = ticks.changed_mut();
        for row in proposers(proposals, &mut rows).iter().map(|&row| row as usize) {
            let from = positions[row].0;
            let target = proposals[row].target().unwrap_or(from);
            let to = edges.locate(target).unwrap_or(target);
            if to == from {
                continue;
            }
            if seats.is_kept() {
                seats.rise(entities[row]);
                seats.sit(entities[row], ids[row], to)?;
            }
            if *clash != Clash::Share || seats.is_empty(from) {
                board.agents.remove(from);
            }
            (positions[row].0, changed[row]) = (to, now);
            arrivals.push(to);
        }
    }
    moved.0 += arrivals.len() as u64;
    Ok(arrivals.iter().try_for_each(|&cell| enter(board, *clash, cell).map(drop))?)
}
