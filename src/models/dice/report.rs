//! What a dice race reports.

use std::cmp::Reverse;

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::{Score, Seat, Settings, Square, Throw};
use crate::engine::{Mode, Plan, Query, Round};

pub(super) fn add(plan: &mut Plan, settings: Settings) {
    plan.winner(settings.players.into(), winner);
    // The totals can take millions of values, which is no distribution to print.
    if plan.mode() != Mode::Exact {
        plan.results(totals);
    }
    plan.metric("roll", |throw: Res<Throw>| throw.sum)
        .metric("scores", |players: Query<(&Seat, &Score)>| scores(&players))
        .column("seat", |seat: &Seat| seat.0)
        .column("square", |square: &Square| square.0)
        .column("score", |score: &Score| score.0);
}

fn winner(players: Query<(&Seat, &Score)>, settings: Res<Settings>) -> Option<usize> {
    let (seat, score) = players.iter().max_by_key(|&(seat, score)| (score, Reverse(seat)))?;
    (score.0 >= settings.target).then_some(seat.0.into())
}

fn scores(players: &Query<(&Seat, &Score)>) -> Vec<u32> {
    players.iter().sort::<&Seat>().map(|(_, score)| score.0).collect()
}

#[derive(Serialize)]
struct Totals {
    scores: Vec<u32>,
    rolls: u64,
    losing_score_times_rolls: u64,
}

fn totals(players: Query<(&Seat, &Score)>, round: Res<Round>, settings: Res<Settings>) -> Totals {
    let scores = scores(&players);
    let rolls = round.get().saturating_mul(settings.rolls_per_turn.into());
    let lowest = scores.iter().copied().min().unwrap_or(0);
    Totals { scores, rolls, losing_score_times_rolls: rolls.saturating_mul(lowest.into()) }
}
