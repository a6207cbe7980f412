//! Pig for two, with the choice to roll on or hold, and best play found from these same rules.
//!
//! ```sh
//! cargo run --release --example best_pig -- run best_pig --set 'scores=[60, 85]' --set total=22
//! cargo run --release --example best_pig -- run best_pig --set 'policy=["best", "hold_20"]' --set mode=exact
//! cargo run --release --example best_pig -- run best_pig --set target=30 --choices pig.csv
//! ```

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// Roll on for a higher total or hold to score it, but a 1 loses it. A round is a roll or a hold.
    struct BestPig {
        /// The score that wins.
        #[schemars(range(min = 1, max = 10_000))]
        target: u32 = 100,
        /// The die's faces.
        #[schemars(range(min = 2, max = 100))]
        sides: u32 = 6,
        /// The scores to start from. Seat 1 is to play.
        scores: [u32; 2] = [0, 0],
        /// What seat 1 has rolled so far in this turn.
        total: u32 = 0,
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Table {
    seat: usize,
    turn: Turn,
}

/// The game as the player with the die sees it.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Turn {
    own: u32,
    other: u32,
    total: u32,
}

#[derive(PartialEq, Serialize)]
enum Action {
    Roll,
    Hold,
}

fn play(table: ResMut<Table>, pig: Parameters<BestPig>, chance: Res<Chance>) {
    let (Table { seat, turn }, mut draws) = (table.into_inner(), chance.shared("turn"));
    let holds = turn.total > 0
        && draws.choose(*seat, turn, &[Action::Roll, Action::Hold]) == Some(&Action::Hold);
    if !holds {
        let face = draws.range(1..=pig.sides);
        turn.total = if face == 1 { 0 } else { turn.total + face };
    }
    if holds || turn.total == 0 || turn.own + turn.total >= pig.target {
        *turn = Turn { own: turn.other, other: turn.own + turn.total, total: 0 };
        *seat = 3 - *seat;
    }
}

/// Only the player who has just passed the die can have won.
fn winner(table: Res<Table>, pig: Parameters<BestPig>) -> Option<usize> {
    (table.turn.other >= pig.target).then_some(3 - table.seat)
}

impl Model for BestPig {
    const NAME: &'static str = "best_pig";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("best_pig", "model = 'best_pig'\npolicy = 'best'")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let Self { scores: [own, other], total, target, .. } = *self;
        if own.saturating_add(total).max(other) >= target {
            return Err(Error::param("scores", "this game has been won already"));
        }
        plan.insert(Table { seat: 1, turn: Turn { own, other, total } }).state::<Table>();
        plan.add(Stage::Move, play)
            .finish_when(winner.map(|seat| seat.is_some()))
            .winner(2, winner);
        plan.policy(
            "hold_20",
            |turn: &Turn, _: &[Action]| {
                if turn.total >= 20 { Action::Hold } else { Action::Roll }
            },
        );
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<BestPig>())
}
