//! Decides who gets a cell that several agents propose.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use glam::IVec2;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::dense::CellBytes;
use super::losses::{Losses, count_moves};
use crate::engine::{AgentId, Backend, Buffer, Chance, Query, on_backend};
use crate::grid::{Board, Position, Priority, Proposal};

/// What happens when agents propose the same cell.
///
/// Under every policy, a proposal onto an obstacle or past a wall is withdrawn. Under all but
/// `Share`, so is one onto a cell that holds an agent, or that one has left in this round
/// other than through [`move_agents`](crate::grid::move_agents).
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

/// One agent's proposal of a free cell that another may want too.
#[derive(Clone, Copy)]
struct Claim {
    cell: IVec2,
    id: AgentId,
    table: u32,
    row: u32,
}

/// Buffers that last from round to round.
#[derive(Default)]
pub struct Claims {
    all: Vec<Claim>,
    /// The table and the row of each proposal that the dense pass has left undecided.
    rivals: Vec<[u32; 2]>,
    /// For each 64 cells of the board's frame, those that are claimed and those that are claimed
    /// again. A cell with only the second bit has been vacated. All are zero between uses.
    marks: Vec<[u64; 2]>,
}

/// The columns of the agents that have one set of components.
struct ClashTable<'a> {
    ids: &'a [AgentId],
    priorities: Option<&'a [Priority]>,
    proposals: &'a mut [Proposal],
}

/// All that decides a clash, beside the proposals.
struct ClashContext<'a> {
    board: &'a Board,
    clash: Clash,
    vacated: &'a Vacated,
    chance: &'a Chance,
    backend: Backend,
}

/// The system for `Stage::Resolve`: withdraws each proposal that the [`Clash`] policy turns down.
///
/// Add it to a plan, and do not call it: its parameters are private, and may change.
pub fn resolve_clashes(
    mut agents: Query<(&AgentId, Option<&Priority>, &Position, &mut Proposal)>,
    (board, clash, vacated): (Res<Board>, Res<Clash>, Res<Vacated>),
    (chance, backend, mut losses): (Res<Chance>, Res<Backend>, Losses),
    (mut cell_bytes, mut claims): (Buffer<CellBytes>, Buffer<Claims>),
) -> Result {
    let mut positions = SmallVec::<[&[Position]; 4]>::new();
    let mut tables = SmallVec::<[ClashTable; 4]>::new();
    for (ids, priorities, column, proposals) in agents.in_any_order_mut().contiguous_iter_mut()? {
        positions.push(column);
        let (proposals, _) = ContiguousMut::bypass_change_detection_split(proposals);
        tables.push(ClashTable { ids, priorities, proposals });
    }
    let count = |tables: &[ClashTable]| {
        let each = positions.iter().zip(tables);
        each.map(|(positions, table)| count_moves(*backend, positions, table.proposals)).sum()
    };
    if !tables.iter().all(|table| are_none(table.proposals)) {
        let proposed = count(&tables);
        let context = ClashContext {
            board: &board,
            clash: *clash,
            vacated: &vacated,
            chance: &chance,
            backend: *backend,
        };
        resolve(&mut tables, context, &mut cell_bytes, &mut claims);
        losses.add(proposed, proposed - count(&tables));
    }
    Ok(())
}

/// Whether the board has no obstacles, and every cell that is proposed is on it with no wrapping.
pub(super) fn are_on_open_ground(backend: Backend, board: &Board, proposals: &[Proposal]) -> bool {
    let edges = board.edges();
    let is_inside = move |all, proposal: &Proposal| {
        all & (edges.hold(proposal.0) | proposal.target().is_none())
    };
    board.obstacles().is_none()
        && on_backend!(backend, _simd => proposals.iter().fold(true, is_inside))
}

/// Whether nobody proposes anything.
pub(crate) fn are_none(proposals: &[Proposal]) -> bool {
    let is_none = |all, proposal: &Proposal| all & (*proposal == Proposal::NONE);
    proposals.chunks(64).all(|some| some.iter().fold(true, is_none))
}

fn resolve(
    tables: &mut [ClashTable],
    ClashContext { board, clash, vacated, chance, backend }: ClashContext,
    cell_bytes: &mut CellBytes,
    claims: &mut Claims,
) {
    if clash == Clash::Share {
        let may_be_barred = |some: &&mut [Proposal]| !are_on_open_ground(backend, board, some);
        let parts = tables.iter_mut().flat_map(|table| table.proposals.chunks_mut(256));
        for proposal in parts.filter(may_be_barred).flatten() {
            *proposal = proposal
                .target()
                .and_then(|cell| board.ground(cell))
                .map_or(Proposal::NONE, Proposal);
        }
        return;
    }
    let mut proposals: SmallVec<[_; 4]> =
        tables.iter_mut().map(|table| &mut *table.proposals).collect();
    let rivals = (clash != Clash::Withdraw).then_some(&mut claims.rivals);
    let is_sifted = cell_bytes.withdraw_clashes(backend, board, &vacated.0, &mut proposals, rivals);
    drop(proposals);
    let contested = match is_sifted {
        Some(()) => claims.of_rivals(board, &vacated.0, tables),
        None => claims.find_contested(board, &vacated.0, tables),
    };
    contested.sort_unstable_by_key(|claim| {
        (claim.cell.y as u32 as u64) << 32 | claim.cell.x as u32 as u64
    });
    let groups = contested.chunk_by_mut(|one, other| one.cell == other.cell);
    for rivals in groups.filter(|rivals| rivals.len() > 1) {
        rivals.sort_unstable_by_key(|rival| rival.id);
        let priority = |claim: Claim| {
            tables[claim.table as usize].priorities.map_or(0, |all| all[claim.row as usize].0)
        };
        let winner = clash.winner(rivals, priority, chance);
        for (_, loser) in rivals.iter().enumerate().filter(|&(index, _)| Some(index) != winner) {
            tables[loser.table as usize].proposals[loser.row as usize].withdraw();
        }
    }
}

impl Claims {
    /// Turns `rivals` into claims. The dense pass takes a cell for free if enough agents want it,
    /// so each is checked again here.
    fn of_rivals(
        &mut self,
        board: &Board,
        vacated: &[IVec2],
        tables: &mut [ClashTable],
    ) -> &mut [Claim] {
        let vacated: foldhash::HashSet<&IVec2> = vacated.iter().collect();
        self.all.clear();
        for [table, row] in self.rivals.drain(..) {
            let ClashTable { ids, proposals, .. } = &mut tables[table as usize];
            let (id, proposal) = (ids[row as usize], &mut proposals[row as usize]);
            if board.is_free(proposal.0) && !vacated.contains(&proposal.0) {
                self.all.push(Claim { cell: proposal.0, id, table, row });
            } else {
                proposal.withdraw();
            }
        }
        &mut self.all
    }

    /// Withdraws each proposal of a cell that is not free, and returns those that may have a rival.
    fn find_contested(
        &mut self,
        board: &Board,
        vacated: &[IVec2],
        tables: &mut [ClashTable],
    ) -> &mut [Claim] {
        let Self { all, marks, .. } = self;
        let plane = &board.agents.plane;
        let place =
            |cell| plane.frame().index_of(cell).map(|index| (index / 64, 1u64 << (index % 64)));
        marks.resize(plane.words().len(), [0; 2]);
        vacated
            .iter()
            .filter_map(|&cell| place(cell))
            .for_each(|(word, bit)| marks[word][1] |= bit);
        all.clear();
        for (table, ClashTable { ids, proposals, .. }) in (0..).zip(tables) {
            for (row, (&id, proposal)) in (0..).zip(ids.iter().zip(&mut **proposals)) {
                let Some(target) = proposal.target() else { continue };
                let is_free = |&cell: &IVec2| match place(cell) {
                    Some((word, bit)) => {
                        (plane.words()[word] | marks[word][1] & !marks[word][0]) & bit == 0
                    }
                    None => !vacated.contains(&cell),
                };
                let Some(cell) = board.ground(target).filter(is_free) else {
                    proposal.withdraw();
                    continue;
                };
                if let Some((word, bit)) = place(cell) {
                    let [once, twice] = &mut marks[word];
                    (*once, *twice) = (*once | bit, *twice | *once & bit);
                }
                *proposal = Proposal::to(cell);
                all.push(Claim { cell, id, table, row });
            }
        }
        let mut contested = 0;
        for claim in 0..all.len() {
            all.swap(claim, contested);
            let place = place(all[contested].cell);
            contested += usize::from(place.is_none_or(|(word, bit)| marks[word][1] & bit != 0));
        }
        let touched = all.iter().map(|claim| claim.cell).chain(vacated.iter().copied());
        touched.filter_map(place).for_each(|(word, _)| marks[word] = [0; 2]);
        &mut all[..contested]
    }
}

impl Clash {
    /// Which of `rivals`, in id order, gets their cell. The draws belong to the first of them.
    fn winner(
        self,
        rivals: &[Claim],
        priority: impl Fn(Claim) -> i64,
        chance: &Chance,
    ) -> Option<usize> {
        let draws = || chance.afresh(rivals[0].id, "spinney.clash");
        match self {
            Self::Withdraw | Self::Share => None,
            Self::Random => Some(draws().below(rivals.len())),
            Self::Priority => (0..rivals.len()).rev().max_by_key(|&index| priority(rivals[index])),
            Self::Friction(friction) => {
                let mut draws = draws();
                (!draws.flip(friction)).then(|| draws.below(rivals.len()))
            }
        }
    }
}
