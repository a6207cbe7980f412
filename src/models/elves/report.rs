//! What a run of the elves reports.

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::Elf;
use super::rules::SettledRound;
use crate::engine::{Plan, View};
use crate::grid::{Area, Board, Moved, Position};

pub(super) fn add(plan: &mut Plan) {
    plan.result("elves", |elves: Query<(), With<Elf>>| elves.count())
        .results(box_around_elves)
        .result("settled_round", |settled: Res<SettledRound>| settled.0)
        .metric("moved", |moved: Res<Moved>| moved.count())
        .metrics(|board: Res<Board>| Spread::new(board.agents().bounds(), &board))
        .show(settling);
}

/// The smallest box around all elves.
#[derive(Serialize)]
struct Spread {
    width: i32,
    height: i32,
    empty_ground: u64,
}

impl Spread {
    fn new(area: Area, board: &Board) -> Self {
        let empty_ground = area.count() - board.agents().count() as u64;
        Self { width: area.size.x, height: area.size.y, empty_ground }
    }
}

fn box_around_elves(positions: Query<&Position>, board: Res<Board>) -> Spread {
    Spread::new(Area::around(positions.iter().map(Position::cell)), &board)
}

fn settling(settled: Res<SettledRound>) -> Vec<View> {
    let sentence =
        |round| View::Text(format!("The elves settled in round {round}: nobody moved in it."));
    settled.0.map(sentence).into_iter().collect()
}
