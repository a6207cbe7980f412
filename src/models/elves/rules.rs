//! The elves' rules. Clashes and steps are the grid's own systems.

use serde::{Deserialize, Serialize};

use super::{Elf, Order};
use crate::grid::Moved;
use crate::prelude::*;

/// The first round in which nobody moved.
#[derive(Resource, Serialize, Deserialize)]
pub(super) struct SettledRound(pub Option<u64>);

/// An elf with no neighbour stays. Any other proposes a step towards the first side that is clear.
pub(super) fn propose(mut elves: Masks<Elf>, order: Res<Order>) -> Result {
    elves.propose(rule!(|near| {
        let others = near.agents();
        let north = others.at(-1, -1) | others.at(0, -1) | others.at(1, -1);
        let south = others.at(-1, 1) | others.at(0, 1) | others.at(1, 1);
        let west = others.at(-1, -1) | others.at(-1, 0) | others.at(-1, 1);
        let east = others.at(1, -1) | others.at(1, 0) | others.at(1, 1);
        let has_neighbour = north | south | west | east;
        Steps::new(!north, !south, !west, !east).in_order(order.0).only(has_neighbour)
    }))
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
    if moved.count() == 0 {
        settled.0 = Some(round.get());
    }
    moved.count() == 0
}
