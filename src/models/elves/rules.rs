//! The elves' rules, elf by elf. Clashes and steps are the grid's own systems.

use bevy_ecs::prelude::*;
use glam::IVec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Elf, Order};
use crate::engine::Round;
use crate::grid::{Board, Direction, Moved, Position, Proposal};

/// Elves to a thread's share of the work. Fewer stay on one thread.
const CHUNK: usize = 1 << 14;

/// The first round in which nobody moved.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct SettledRound(pub Option<u64>);

/// An elf with no neighbour stays. Any other steps towards the first side that is clear.
fn choose(window: u16, order: Order) -> Option<Direction> {
    const NEIGHBOURS: u16 = 0b111_101_111;
    // A window's bits run from the bottom right to the top left.
    let side = |direction| match direction {
        Direction::North => 0b000_000_111,
        Direction::South => 0b111_000_000,
        Direction::West => 0b001_001_001,
        Direction::East => 0b100_100_100,
    };
    let first_clear = order.0.into_iter().find(|&direction| window & side(direction) == 0);
    first_clear.filter(|_| window & NEIGHBOURS != 0)
}

/// Each elf looks at the 3×3 cells around it and proposes a step.
pub(super) fn propose(
    mut elves: Query<(&Position, &mut Proposal), With<Elf>>,
    board: Res<Board>,
    order: Res<Order>,
    mut choices: Local<Choices>,
) -> Result {
    let (board, steps) = (board.agents(), choices.under(*order));
    let propose_all = |(positions, proposals): (&[Position], &mut [Proposal])| {
        for (position, proposal) in positions.iter().zip(proposals) {
            let step = steps[usize::from(board.window(position.cell())) % steps.len()];
            let target = Proposal::to(position.cell() + step);
            *proposal =
                std::hint::select_unpredictable(step == IVec2::ZERO, Proposal::NONE, target);
        }
    };
    for (positions, mut proposals) in elves.contiguous_iter_mut()? {
        if positions.len() <= CHUNK {
            propose_all((positions, &mut proposals));
        } else {
            positions.par_chunks(CHUNK).zip(proposals.par_chunks_mut(CHUNK)).for_each(propose_all);
        }
    }
    Ok(())
}

/// The step that [`choose`] gives for each window, under each order seen so far.
#[derive(Default)]
pub(super) struct Choices(Vec<(Order, [IVec2; 512])>);

impl Choices {
    fn under(&mut self, order: Order) -> &[IVec2; 512] {
        let index = self.0.iter().position(|(known, _)| *known == order).unwrap_or_else(|| {
            let step = |window| choose(window as u16, order).map_or(IVec2::ZERO, Direction::step);
            self.0.push((order, std::array::from_fn(step)));
            self.0.len() - 1
        });
        &self.0[index].1
    }
}

/// The first direction goes last.
pub(super) fn rotate(mut order: ResMut<Order>) {
    let [first, second, third, fourth] = order.0;
    order.0 = [second, third, fourth, first];
}

/// The run is over in the first round in which nobody moves.
pub(super) fn settled(
    moved: Res<Moved>,
    round: Res<Round>,
    mut settled: ResMut<SettledRound>,
) -> bool {
    settled.note(moved.count() > 0, *round)
}

impl SettledRound {
    pub fn note(&mut self, anyone_moved: bool, round: Round) -> bool {
        if !anyone_moved {
            self.0 = Some(round.get());
        }
        !anyone_moved
    }
}
