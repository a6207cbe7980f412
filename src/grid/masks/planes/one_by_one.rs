//! What a rule for one agent can do with proposals that are on planes.

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::proposals::{Edit, live};
use super::state::PlaneState;
use crate::grid::{Board, Direction, Proposal};

impl PlaneState {
    /// Readies the proposals for single cells to be read or changed. Returns `false` if they have been
    /// handed to the entities.
    pub(crate) fn open_to_agents(&mut self, board: &Board) -> bool {
        self.drop_withdrawn(board.agents(), 0..board.agents().plane.block_count());
        !self.is_given_up
    }

    /// What the agent on a cell proposes.
    #[inline]
    pub(crate) fn proposal_from(&self, cell: IVec2) -> Proposal {
        let steps = live(&self.proposals.steps, self.proposals.ways);
        let is_taken =
            |way: &Direction| steps[*way as usize].is_some_and(|cells| cells.contains(cell));
        Direction::ALL
            .into_iter()
            .find(is_taken)
            .map_or(Proposal::NONE, |way| Proposal::to(cell + way.step()))
    }

    /// Withdraws the proposals of the agents on these cells.
    pub(crate) fn withdraw_from(&mut self, board: &Board, cells: &[IVec2]) {
        if cells.is_empty() || self.proposals.are_none() {
            return;
        }
        self.is_resolved = false;
        let like = board.agents();
        let withdrawn = &mut self.withdrawn;
        withdrawn.fit(like.plane.frame());
        let frame = withdrawn.frame();
        let bytes = withdrawn.bytes_mut();
        bytes.fill(0);
        // Every agent is within the frame.
        for offset in cells.iter().map(|&cell| cell.wrapping_sub(frame.min).as_uvec2()) {
            let index = offset.y as usize * frame.size.x as usize + offset.x as usize;
            bytes[index / 8] |= 1 << (index % 8);
        }
        self.proposals.edit(self.backend, like, 0..like.plane.block_count(), Edit::Drop(withdrawn));
    }

    /// Notes that every proposal has been copied to its entity.
    pub(crate) fn give_up(&mut self) {
        self.is_given_up = true;
    }

    /// Has the plain systems take over, if the planes have been given up.
    pub(crate) fn retire_if_given_up(world: &mut World) {
        if let Some(state) = world.get_resource::<Self>().filter(|state| state.is_given_up) {
            state.fallback.raise();
            world.remove_resource::<Self>();
        }
    }
}
