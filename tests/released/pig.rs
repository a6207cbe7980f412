//! Pig, as a model from outside: roll on for a higher total, but a 1 loses the turn's points.
//!
//! ```sh
//! cargo run --release --example pig -- run pig --set 'holds=[20, 25]' --set samples=100000
//! cargo run --release --example pig -- run pig --set target=50 --set mode=exact
//! cargo run --release --example pig -- run pig --set 'holds=[20]' --set one_turn=true --set mode=exact
//! ```

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

/// Pig between players who each hold at a fixed total. A round is one roll.
#[derive(Resource, Clone, Deserialize, JsonSchema)]
#[serde(default)]
struct Pig {
    /// For each player, the turn total at which they hold.
    #[schemars(length(min = 1, max = 8), inner(range(min = 1, max = 10_000)))]
    holds: Vec<u32>,
    /// The score that wins. A player holds as soon as that would reach it.
    #[schemars(range(min = 1, max = 10_000))]
    target: u32,
    /// Stop after the first turn.
    one_turn: bool,
}

impl Default for Pig {
    fn default() -> Self {
        Self { holds: vec![20, 20], target: 100, one_turn: false }
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Score(u32);

#[derive(Resource, Default, Serialize, Deserialize)]
struct Turn {
    seat: u64,
    total: u32,
}

#[derive(Resource, Default)]
struct TurnIsOver(bool);

fn roll(chance: Res<Chance>, mut turn: ResMut<Turn>, mut over: ResMut<TurnIsOver>) {
    match chance.shared("die").dice(1, 6) {
        1 => (turn.total, over.0) = (0, true),
        face => turn.total += face as u32,
    }
}

fn hold(
    mut players: Query<(&AgentId, &mut Score)>,
    turn: Res<Turn>,
    pig: Res<Pig>,
    mut over: ResMut<TurnIsOver>,
) {
    for (_, mut score) in players.iter_mut().filter(|(id, _)| id.get() == turn.seat) {
        if turn.total >= pig.holds[turn.seat as usize] || score.0 + turn.total >= pig.target {
            (score.0, over.0) = (score.0 + turn.total, true);
        }
    }
}

fn pass_the_die(mut turn: ResMut<Turn>, over: Res<TurnIsOver>, pig: Res<Pig>) {
    if over.0 {
        *turn = Turn { seat: (turn.seat + 1) % pig.holds.len() as u64, total: 0 };
    }
}

fn game_over(scores: Query<&Score>, over: Res<TurnIsOver>, pig: Res<Pig>) -> bool {
    (pig.one_turn && over.0) || scores.iter().any(|score| score.0 >= pig.target)
}

fn winner(players: Query<(&AgentId, &Score)>, pig: Res<Pig>) -> Option<usize> {
    players.iter().find(|(_, score)| score.0 >= pig.target).map(|(id, _)| id.get() as usize + 1)
}

impl Model for Pig {
    const NAME: &'static str = "pig";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(self.clone()).insert(Turn::default());
        plan.state::<Score>().state::<Turn>().scratch::<TurnIsOver>();
        plan.setup(|mut agents: Agents, pig: Res<Pig>| {
            pig.holds.iter().for_each(|_| agents.spawn(Score(0)))
        });
        plan.add(Stage::Propose, roll).add(Stage::Move, hold).add(Stage::Rotate, pass_the_die);
        plan.finish_when(game_over).winner(self.holds.len(), winner);
        plan.result("best_score", |scores: Query<&Score>| scores.iter().map(|score| score.0).max());
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Pig>())
}
