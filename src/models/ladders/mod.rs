//! Race games with ladders and chutes.
//!
//! The rules are `roll`, `find_landing`, `jump`, `advance`, `bump` and `next_player`, and the
//! finishing condition is `last_square_reached`. A round is one player's turn.

mod course;
mod independent;
mod rules;
mod solo;

use bevy_ecs::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::course::Course;
pub use super::turns::{Seat, Square, Turn};
use crate::base::Error;
use crate::engine::{Agents, Model, Plan, Stage};

/// A race to the last square, with ladders, chutes, and lost and extra turns.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Ladders {
    /// How many play. Without it, 2, or as many as `starts` has.
    #[schemars(range(min = 1, max = 8))]
    players: Option<u8>,
    /// How many squares there are. Reaching the last wins.
    #[schemars(range(min = 1, max = 100_000))]
    squares: u32,
    /// How many faces the die has.
    #[schemars(range(min = 1, max = 1000))]
    sides: u32,
    /// How many rolls are summed in a turn.
    #[schemars(range(min = 1, max = 100))]
    rolls_per_turn: u32,
    /// Ladders and chutes, each as `[from, to]`.
    jumps: Vec<[u32; 2]>,
    /// A roll past the last square is lost, counts back from it, or wins.
    overshoot: Overshoot,
    /// Whether others on the square where a player ends go back to 0.
    bump: bool,
    /// Each player's first square. Without it, 0, off the board.
    #[schemars(length(min = 1, max = 8))]
    starts: Option<Vec<u32>>,
    /// Squares on which a player loses their next turn.
    skip: Vec<u32>,
    /// Squares on which the next turn is the same player's.
    again: Vec<u32>,
}

impl Default for Ladders {
    fn default() -> Self {
        Self {
            players: None,
            squares: 100,
            sides: 6,
            rolls_per_turn: 1,
            jumps: Vec::new(),
            overshoot: Overshoot::Stay,
            bump: false,
            starts: None,
            skip: Vec::new(),
            again: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Overshoot {
    Stay,
    Bounce,
    Win,
}

/// Whether a player will lose their next turn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting(pub bool);

/// This round's move. Change it between the systems that fill it in and use it.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Throw {
    /// The sum of the rolls, from `roll` on. `None` in a lost turn.
    pub sum: Option<u64>,
    /// The square landed on from `find_landing` on, and the final square from `jump` on. `None` if
    /// the player does not move.
    pub square: Option<u32>,
}

impl Model for Ladders {
    const NAME: &'static str = "ladders";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("ladders", include_str!("ladders.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let course = Course::new(self)?;
        for &square in
            self.skip.iter().chain(&self.again).filter(|&&square| !course.can_rest_on(square))
        {
            plan.notes().add(format!(
                "`skip` and `again` do nothing on square {square}, where no player stays"
            ));
        }
        plan.insert(course.clone()).insert(Turn::FIRST).scratch::<Throw>();
        plan.state::<Seat>().state::<Square>().state::<Waiting>().state::<Turn>();
        plan.setup(|mut agents: Agents, course: Res<Course>| {
            (1..).zip(&course.starts).for_each(|(seat, &start)| {
                agents.spawn((Seat(seat), Square(start), Waiting(false)))
            });
        });

        plan.add(Stage::Propose, rules::roll)
            .add(Stage::Resolve, rules::find_landing)
            .add(Stage::Resolve, rules::jump)
            .add(Stage::Move, rules::advance)
            .add(Stage::Move, rules::bump)
            .add(Stage::Rotate, rules::next_player)
            .finish_when(rules::last_square_reached);

        plan.winner(course.starts.len(), rules::winner).takes_turns();
        plan.tally_from_one::<rules::Landings>("landings", self.squares as usize);
        plan.metric("squares", |players: Query<(&Seat, &Square)>| {
            Vec::from_iter(players.iter().sort::<&Seat>().map(|(_, square)| square.0))
        });
        plan.column("seat", |seat: &Seat| seat.0).column("square", |square: &Square| square.0);
        if !self.bump || course.starts.len() == 1 {
            plan.solver(move |limits| independent::solve(&course, limits));
        }
        Ok(())
    }
}
