//! Decides who gets a cell that several agents propose.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use foldhash::HashSet;
use glam::IVec2;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::{AgentId, Backend, Chance};
use crate::grid::simd::dense::CellBytes;
use crate::grid::{Board, Priority, Proposal};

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
pub struct Vacated(pub(crate) Vec<IVec2>);

/// One agent's proposal of a free cell.
pub struct Claim {
    cell: IVec2,
    id: AgentId,
    priority: Priority,
    agent: Entity,
}

/// The system for `Stage::Resolve`: withdraws each proposal that the [`Clash`] policy turns down.
///
/// Add it to a plan, and do not call it: its parameters are private, and may change.
pub fn resolve_clashes(
    mut agents: Query<(Entity, &AgentId, Option<&Priority>, &mut Proposal)>,
    (board, clash, vacated): (Res<Board>, Res<Clash>, Res<Vacated>),
    (chance, backend): (Res<Chance>, Res<Backend>),
    (mut cell_bytes, mut claims): (Local<CellBytes>, Local<Vec<Claim>>),
) -> Result {
    if *clash == Clash::Withdraw && vacated.0.is_empty() {
        let tables = agents
            .contiguous_iter_mut()?
            .map(|(.., column)| ContiguousMut::bypass_change_detection_split(column).0);
        if cell_bytes
            .withdraw_clashes(*backend, &board, &mut tables.collect::<SmallVec<[_; 4]>>())
            .is_some()
        {
            return Ok(());
        }
    }

    let left: HashSet<IVec2> = if *clash == Clash::Share {
        HashSet::default()
    } else {
        vacated.0.iter().copied().collect()
    };
    claims.clear();
    for (agent, &id, priority, mut proposal) in &mut agents {
        let Some(target) = proposal.target() else { continue };
        match board.ground(target) {
            Some(cell) if *clash == Clash::Share => *proposal = Proposal::to(cell),
            Some(cell) if !board.agents.contains(cell) && !left.contains(&cell) => {
                *proposal = Proposal::to(cell);
                claims.push(Claim {
                    cell,
                    id,
                    priority: priority.copied().unwrap_or_default(),
                    agent,
                });
            }
            _ => proposal.withdraw(),
        }
    }
    claims.sort_unstable_by_key(|claim| {
        (claim.cell.y as u32 as u64) << 32 | claim.cell.x as u32 as u64
    });
    for rivals in
        claims.chunk_by_mut(|one, other| one.cell == other.cell).filter(|rivals| rivals.len() > 1)
    {
        rivals.sort_unstable_by_key(|rival| rival.id);
        let winner = clash.winner(rivals, &chance);
        for (_, loser) in rivals.iter().enumerate().filter(|&(index, _)| Some(index) != winner) {
            agents.get_mut(loser.agent)?.3.withdraw();
        }
    }
    Ok(())
}

impl Clash {
    /// Which of `rivals`, in id order, gets their cell. The draws belong to the first of them.
    fn winner(self, rivals: &[Claim], chance: &Chance) -> Option<usize> {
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
