//! Rules over masks where proposals are components, as on the `entities` tier.

use bevy_ecs::change_detection::ContiguousMut;

use super::call::{Action, Buffers, Call, find};
use super::evaluator::{Region, needs_one_cell};
use super::rule::{Bound, Source};
use super::step_table::{self, StepTable};
use crate::base::Error;
use crate::grid::agents::dense::is_crowded;
use crate::grid::{Bitboard, Board, Direction, Position, Proposal};

/// The agents that have one set of components.
pub(super) struct Table<'w> {
    pub positions: &'w [Position],
    pub proposals: ContiguousMut<'w, Proposal>,
    /// Whether they are of the kind that the rule is for.
    pub is_own: bool,
}

/// The agents that propose one step this way.
fn proposing(board: &Board, tables: &[Table], way: Direction) -> Result<Bitboard, Error> {
    let (mut cells, edges) = (board.agents().blank(), board.edges());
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
    Call { action, rule, kind, backend, chance }: Call,
    board: &mut Board,
    buffers: &mut Buffers,
    tables: &mut [Table],
) -> Result<(), Error> {
    let probed = &rule.probe(chance, true);
    let agents = tables.iter().map(|table| table.positions.len()).sum();
    let mut is_wide = matches!(action, Action::Propose | Action::Step(_))
        && !needs_one_cell(backend, probed.is_enumerated(chance))
        && is_crowded(board.agents().plane.frame(), agents);
    // Near the limit of growth there may be no room for a margin, though there is for the agents.
    is_wide =
        is_wide && board.make_room().is_ok() && is_crowded(board.agents().plane.frame(), agents);

    let mut steps: [Option<Bitboard>; 4] = [const { None }; 4];
    for &(source, _) in &probed.sources {
        if let Source::Proposing(way) = source {
            steps[way as usize] = Some(proposing(board, tables, way)?);
        }
    }
    let (like, steps) = (board.agents(), steps.each_ref().map(Option::as_ref));
    let inputs =
        &probed.inputs(board.cells_of_kind(kind, "")?, |source| find(source, board, steps))?;
    let own = tables.iter_mut().filter(|table| table.is_own);
    if is_wide {
        let (bound, blocks) =
            (Bound { rule, probed, inputs, like, backend }, like.plane.blocks().len());
        let region = Region {
            blocks: 0..blocks,
            active: &like.plane.filled(0..blocks),
            limit: Some(&like.plane),
        };
        buffers.evaluator.line_up(bound);
        buffers.evaluator.fill(bound, region, &mut buffers.answers);
    }
    let planes = Direction::ALL
        .map(|way| probed.ways.has(way).then(|| &buffers.answers[way as usize].cells.plane));
    if is_wide && action == Action::Propose {
        let table = StepTable::new(backend, &like.plane, planes, &mut buffers.steps);
        own.for_each(|own| step_table::propose(table, own.positions, &mut own.proposals));
        return Ok(());
    }

    let way_at = |cell| match is_wide {
        true => planes[0].is_some_and(|cells| cells.has(cell)).then_some(Direction::North),
        false => rule.at(cell, probed, inputs),
    };
    for (position, proposal) in own.flat_map(|own| own.positions.iter().zip(&mut *own.proposals)) {
        let (cell, target) = (position.cell(), proposal.target());
        let step = || way_at(cell).map(|way| Proposal::to(cell + way.step()));
        match action {
            Action::Propose => *proposal = step().unwrap_or(Proposal::NONE),
            Action::Redirect => *proposal = step().unwrap_or(*proposal),
            Action::Step(way) => {
                *proposal = way_at(cell).map_or(*proposal, |_| Proposal::to(cell + way.step()));
            }
            Action::Withdraw | Action::WithdrawOnto => {
                // After a move, a proposal is of the cell where the agent stands.
                let onto = target.and_then(|target| board.edges().locate(target));
                let asked = if action == Action::Withdraw { target.map(|_| cell) } else { onto };
                if asked.and_then(way_at).is_some() {
                    proposal.withdraw();
                }
            }
        }
    }
    Ok(())
}
