//! Spinney's command line, with dice players who wipe out the score of anyone they land on.
//!
//! `cargo run --release --example bumping_dice -- run dirac`
//!
//! The game can now loop, so it has probabilities but no universe counts.

use spinney::models::dice::{Score, Seat, Square, Throw, Turn};
use spinney::prelude::*;

fn bump(mut players: Query<(&Seat, &Square, &mut Score)>, turn: Res<Turn>, throw: Res<Throw>) {
    for (&seat, square, mut score) in &mut players {
        if seat != turn.0 && square.0 == throw.landing {
            score.0 = 0;
        }
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("dice", |plan| {
        plan.add_after("advance", bump);
    }))
}
