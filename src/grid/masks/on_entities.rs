//! Rules over masks where proposals are components, as on the `entities` tier.

use bevy_ecs::change_detection::ContiguousMut;

use super::call::{MaskAction, MaskBuffers, MaskCall, find};
use super::evaluator::{PassExtent, needs_one_cell};
use super::rule::{BoundRule, InputSource};
use super::step_table::{self, StepTable};
use crate::base::Error;
use crate::grid::agents::dense::is_crowded;
use crate::grid::{Bitboard, Board, Direction, Position, Proposal};

/// The agents that have one set of components.
pub(super) struct ProposalTable<'w> {
    pub positions: &'w [Position],
    pub proposals: ContiguousMut<'w, Proposal>,
    /// Whether they are of the kind that the rule is for.
    pub is_of_the_kind: bool,
}

/// The agents that propose one step this way.
fn proposing(board: &Board, tables: &[ProposalTable], way: Direction) -> Result<Bitboard, Error> {
    let mut cells = board.agents().blank();
    let edges = board.edges();
    let locate = |cell| edges.locate(cell).unwrap_or(cell);
    for (position, proposal) in
        tables.iter().flat_map(|table| table.positions.iter().zip(&*table.proposals))
    {
        if proposal.target().map(locate) == Some(locate(position.cell() + way.step())) {
            cells.insert(position.cell())?;
        }
    }
    Ok(cells)
}

pub(super) fn apply(
    MaskCall { action, rule, kind, backend, chance }: MaskCall,
    board: &mut Board,
    buffers: &mut MaskBuffers,
    tables: &mut [ProposalTable],
) -> Result<(), Error> {
    let probed = &rule.probe(chance, true);
    let agents = tables.iter().map(|table| table.positions.len()).sum();
    let mut is_wide = matches!(action, MaskAction::Propose | MaskAction::Step(_))
        && !needs_one_cell(backend, probed.is_enumerated(chance))
        && is_crowded(board.agents().plane.frame(), agents);
    // Near the limit of growth there may be no room for a margin, though there is for the agents.
    is_wide =
        is_wide && board.make_room().is_ok() && is_crowded(board.agents().plane.frame(), agents);

    let mut steps: [Option<Bitboard>; 4] = [const { None }; 4];
    for &(source, _) in &probed.sources {
        if let InputSource::Proposing(way) = source {
            steps[way as usize] = Some(proposing(board, tables, way)?);
        }
    }
    let like = board.agents();
    let steps = steps.each_ref().map(Option::as_ref);
    let inputs =
        &probed.inputs(board.cells_of_kind(kind, "")?, |source| find(source, board, steps))?;
    let of_the_kind = tables.iter_mut().filter(|table| table.is_of_the_kind);
    if is_wide {
        let bound = BoundRule { rule, probed, inputs, like, backend };
        let blocks = like.plane.blocks().len();
        let extent = PassExtent {
            blocks: 0..blocks,
            active: &like.plane.filled(0..blocks),
            limit: Some(&like.plane),
        };
        buffers.evaluator.line_up(bound);
        buffers.evaluator.fill(bound, extent, &mut buffers.answers);
    }
    let planes = Direction::ALL
        .map(|way| probed.ways.has(way).then(|| &buffers.answers[way as usize].cells.plane));
    if is_wide && action == MaskAction::Propose {
        let table = StepTable::new(backend, &like.plane, planes, &mut buffers.steps);
        of_the_kind
            .for_each(|agents| step_table::propose(table, agents.positions, &mut agents.proposals));
        return Ok(());
    }

    let way_at = |cell| match is_wide {
        true => planes[0].is_some_and(|cells| cells.has(cell)).then_some(Direction::North),
        false => rule.at(cell, probed, inputs),
    };
    for (position, proposal) in
        of_the_kind.flat_map(|table| table.positions.iter().zip(&mut *table.proposals))
    {
        let (cell, target) = (position.cell(), proposal.target());
        let step = || way_at(cell).map(|way| Proposal::to(cell + way.step()));
        match action {
            MaskAction::Propose => *proposal = step().unwrap_or(Proposal::NONE),
            MaskAction::Redirect => *proposal = step().unwrap_or(*proposal),
            MaskAction::Step(way) => {
                *proposal = way_at(cell).map_or(*proposal, |_| Proposal::to(cell + way.step()));
            }
            MaskAction::Withdraw | MaskAction::WithdrawOnto => {
                // After a move, a proposal is of the cell where the agent stands.
                let onto = target.and_then(|target| board.edges().locate(target));
                let asked =
                    if action == MaskAction::Withdraw { target.map(|_| cell) } else { onto };
                if asked.and_then(way_at).is_some() {
                    proposal.withdraw();
                }
            }
        }
    }
    Ok(())
}
