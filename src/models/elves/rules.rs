//! The elves' rules, elf by elf. Clashes and steps are the grid's own systems.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Elf, Order};
use crate::engine::Round;
use crate::grid::{Direction, Moved, Position, Proposal, Step, Windows};

/// The first round in which nobody moved.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct SettledRound(pub Option<u64>);

/// The bits of a 3×3 window that are on one side. They run from the bottom right to the top left.
fn side(direction: Direction) -> u32 {
    match direction {
        Direction::North => 0b000_000_111,
        Direction::South => 0b111_000_000,
        Direction::West => 0b001_001_001,
        Direction::East => 0b100_100_100,
    }
}

const NEIGHBOURS: u32 = 0b111_101_111;

/// An elf with no neighbour stays. Any other proposes a step towards the first side that is clear.
pub(super) fn propose(
    mut elves: Query<(&Position, &mut Proposal), With<Elf>>,
    mut windows: Windows,
    order: Res<Order>,
) -> Result {
    let ways = order.0.map(|direction| (side(direction), Step::from(direction)));
    windows.propose(&mut elves, move |window| {
        // Going from the last way to the first leaves the first clear one, with no branch.
        let mut step = Step::STAY;
        for (side, way) in [ways[3], ways[2], ways[1], ways[0]] {
            step = if window & side == 0 { way } else { step };
        }
        if window & NEIGHBOURS == 0 { Step::STAY } else { step }
    })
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
