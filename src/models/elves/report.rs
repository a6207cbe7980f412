//! What a run of the elves reports.

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::Elf;
use super::rules::SettledRound;
use crate::engine::{Plan, View};
use crate::grid::{Board, Moved};

pub(super) fn add(plan: &mut Plan) {
    plan.result("elves", |board: Res<Board>| board.count::<Elf>())
        .results(box_around_elves)
        .result("settled_round", |settled: Res<SettledRound>| settled.0)
        .metric("moved", |moved: Res<Moved>| moved.count())
        .metrics(box_around_elves)
        .show(settling);
}

/// The smallest box around all elves.
#[derive(Serialize)]
struct Spread {
    width: i32,
    height: i32,
    empty_ground: u64,
}

fn box_around_elves(board: Res<Board>) -> Spread {
    let area = board.agents().bounds();
    let empty_ground = area.count() - board.agents().count() as u64;
    Spread { width: area.size.x, height: area.size.y, empty_ground }
}

fn settling(settled: Res<SettledRound>) -> Vec<View> {
    let sentence =
        |round| View::Text(format!("The elves settled in round {round}: nobody moved in it."));
    settled.0.map(sentence).into_iter().collect()
}
