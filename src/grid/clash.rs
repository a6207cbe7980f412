//! Decides who gets a cell that several agents propose.

use bevy_ecs::prelude::*;
use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::movement::proposers;
use super::{Bitboard, Board, Priority, Proposal};
use crate::engine::{AgentId, Chance};
use crate::input::Error;

/// What happens when agents propose the same cell.
///
/// Under every policy, a proposal onto an obstacle or past a wall is withdrawn. Under all but
/// `Share`, so is one onto a cell that has held an agent at any time in this round.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Clash {
    /// They all withdraw.
    Withdraw,
    /// One of them wins, each as likely.
    Random,
    /// The highest [`Priority`] wins, and among equals the lowest id.
    Priority,
    /// With this probability nobody moves. Otherwise one of them wins, each as likely.
    Friction(f64),
    /// They all move: any number of agents may stand on a cell.
    Share,
}

/// Cells that agents have left outside `move_agents` in this round.
#[derive(Resource, Default)]
pub struct Vacated(pub(super) Vec<IVec2>);

/// The working memory of [`resolve_clashes`]. Its boards are empty between calls.
#[derive(Default)]
pub struct Claims {
    rows: Vec<u32>,
    claimed: Bitboard,
    contested: Bitboard,
    /// Each cell in `claimed`, once for each claim, with the agent that made it.
    claims: Vec<(IVec2, Entity)>,
}

/// One of several agents that want the same cell.
struct Rival {
    cell: IVec2,
    id: AgentId,
    priority: Priority,
    agent: Entity,
}

/// The system for `Stage::Resolve`: withdraws each proposal that the [`Clash`] policy turns down.
pub fn resolve_clashes(
    mut proposals: Query<(Entity, &mut Proposal)>,
    ranks: Query<(&AgentId, Option<&Priority>)>,
    (board, clash, vacated): (Res<Board>, Res<Clash>, Res<Vacated>),
    chance: Res<Chance>,
    mut memory: Local<Claims>,
) -> Result {
    let Claims { rows, claimed, contested, claims } = &mut *memory;
    let mut blocked = vacated.0.clone();
    blocked.sort_unstable_by_key(|cell| cell.to_array());
    let was_left = |cell: IVec2| {
        blocked.binary_search_by_key(&cell.to_array(), |cell| cell.to_array()).is_ok()
    };
    let is_shared = *clash == Clash::Share;

    for (agents, mut proposals) in proposals.contiguous_iter_mut()? {
        let proposals = proposals.bypass_change_detection();
        for &row in proposers(proposals, rows) {
            let proposal = &mut proposals[row as usize];
            match proposal.target().and_then(|cell| board.ground(cell)) {
                Some(cell) if is_shared => *proposal = Proposal::to(cell),
                Some(cell) if !board.agents.contains(cell) && !was_left(cell) => {
                    *proposal = Proposal::to(cell);
                    claims.push((cell, agents[row as usize]));
                }
                _ => proposal.withdraw(),
            }
        }
    }

    let mut rivals = Vec::new();
    for (cell, agent) in contested_claims(claims, claimed, contested, &board.agents)? {
        let (&id, priority) = ranks.get(agent)?;
        rivals.push(Rival { cell, id, priority: priority.copied().unwrap_or_default(), agent });
    }
    if *clash != Clash::Withdraw {
        rivals.sort_unstable_by_key(|rival| (rival.cell.to_array(), rival.id));
    }
    for rivals in rivals.chunk_by(|one, other| one.cell == other.cell) {
        let winner = clash.winner(rivals, &chance);
        for (_, loser) in rivals.iter().enumerate().filter(|&(index, _)| Some(index) != winner) {
            proposals.get_mut(loser.agent)?.1.withdraw();
        }
    }
    Ok(())
}

/// Empties `claims`, and returns those that share their cell with another.
fn contested_claims(
    claims: &mut Vec<(IVec2, Entity)>,
    claimed: &mut Bitboard,
    contested: &mut Bitboard,
    like: &Bitboard,
) -> Result<Vec<(IVec2, Entity)>, Error> {
    if claimed.plane.frame().count() < like.plane.frame().count() / 2 {
        claimed.plane = super::Plane::new(like.plane.frame());
        contested.plane = claimed.plane.clone();
    }
    for &(cell, _) in claims.iter() {
        if !claimed.insert(cell)? {
            contested.insert(cell)?;
        }
    }
    let shared: Vec<_> =
        claims.iter().copied().filter(|&(cell, _)| contested.contains(cell)).collect();
    claims.drain(..).for_each(|(cell, _)| _ = claimed.remove(cell));
    shared.iter().for_each(|&(cell, _)| _ = contested.remove(cell));
    Ok(shared)
}

impl Clash {
    /// Which of `rivals`, in id order, gets their cell. The draws belong to the first of them.
    fn winner(self, rivals: &[Rival], chance: &Chance) -> Option<usize> {
        let draws = || chance.of(rivals[0].id, "spinney.clash");
        match self {
            Self::Withdraw | Self::Share => None,
            Self::Random => Some(draws().below(rivals.len())),
            Self::Priority => (0..rivals.len()).rev().max_by_key(|&index| rivals[index].priority),
            Self::Friction(friction) => {
                let mut draws = draws();
                (!draws.flip(friction)).then(|| draws.below(rivals.len()))
            }
        }
    }
}
