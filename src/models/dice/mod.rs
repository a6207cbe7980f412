//! Players race round a circular track, and score the squares that they land on.
//!
//! The rules are `roll`, `find_landing`, `advance` and `next_player`, and the finishing condition
//! is `target_reached`. A round is one player's turn.

mod report;
mod rules;
mod starts;

use bevy_ecs::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::turns::{Seat, Square, Turn};
use crate::base::Error;
use crate::engine::{Agents, Chain, Draws, Limits, Mode, Model, Odds, Plan, Stage, TurnEnd};
use crate::input::InputPath;

/// Players race round a circular track, and score the squares that they land on.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Dice {
    /// Each player's first square.
    #[schemars(length(min = 2, max = 8), inner(range(min = 1, max = 1_000_000)))]
    starts: Option<Vec<u32>>,
    /// A file of lines like `Player 1 starting position: 4`.
    input: Option<InputPath>,
    /// How many squares the track has. They are numbered from 1.
    #[schemars(range(min = 1, max = 1_000_000))]
    track: u32,
    /// The score that wins.
    #[schemars(range(min = 1, max = 1_000_000), extend("changeable" = true))]
    target: u32,
    /// A counting die gives 1, 2, 3 and so on, and a fair one draws from the seed.
    die: Die,
    /// How many faces the die has.
    #[schemars(range(min = 1, max = 1_000_000), extend("changeable" = true))]
    sides: u32,
    /// How many rolls are summed in a turn.
    #[schemars(range(min = 1, max = 1000))]
    rolls_per_turn: u32,
}

impl Default for Dice {
    fn default() -> Self {
        Self {
            starts: None,
            input: None,
            track: 10,
            target: 1000,
            die: Die::Counting,
            sides: 100,
            rolls_per_turn: 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "comments here would change the schema, whose `die` explains them")]
pub enum Die {
    Counting,
    Fair,
}

/// The parameters of the game, for systems to read.
#[derive(Resource, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// How many players there are.
    pub players: u8,
    /// How many squares the track has.
    pub track: u32,
    /// The score that wins.
    pub target: u32,
    /// How many faces the die has.
    pub sides: u32,
    /// How many rolls are summed in a turn.
    pub rolls_per_turn: u32,
    /// Whether the die counts or is fair.
    pub die: Die,
}

/// A player's score.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Score(pub u32);

/// This round's move. Change it between the systems that fill it in and use it.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Throw {
    /// The sum of the rolls, from `roll` on.
    pub sum: u64,
    /// The square that the player lands on, from `find_landing` on.
    pub landing: u32,
}

impl Model for Dice {
    const NAME: &'static str = "dice";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["starts", "input"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("dice", include_str!("dice.toml")), ("dirac", include_str!("dirac.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let &Self { track, target, die, sides, rolls_per_turn, .. } = self;
        if plan.mode() == Mode::Exact && die == Die::Counting {
            return Err(Error::input(
                "the counting die leaves nothing to chance, so there are no odds to work out",
            )
            .about("mode")
            .help("try `spinney run dirac`, or set `die = \"fair\"`"));
        }
        let starts = starts::read(self, plan)?;
        let settings =
            Settings { players: starts.len() as u8, track, target, sides, rolls_per_turn, die };
        plan.insert(settings).insert(Turn::FIRST).scratch::<Throw>();
        plan.state::<Seat>().state::<Square>().state::<Score>().state::<Turn>();
        plan.insert(rules::LastFace(0)).state::<rules::LastFace>();

        let players = starts.clone();
        plan.setup(move |mut agents: Agents| {
            (1..)
                .zip(&players)
                .for_each(|(seat, &start)| agents.spawn((Seat(seat), Square(start), Score(0))));
        })
        .stateless();
        plan.add(Stage::Propose, rules::roll)
            .add(Stage::Resolve, rules::find_landing)
            .add(Stage::Move, rules::advance)
            .add(Stage::Rotate, rules::next_player)
            .finish_when(rules::target_reached);

        report::add(plan, settings);
        // Every turn scores, which bounds the length of a game.
        plan.takes_turns().count_universes(u64::from(target) * u64::from(settings.players));
        plan.solver(move |limits| odds_of_lone_players(settings, &starts, limits));
        Ok(())
    }
}

/// The shortcut for exact mode, since no player affects another. Each is a square and a score.
fn odds_of_lone_players(
    Settings { track, target, sides, rolls_per_turn, .. }: Settings,
    starts: &[u32],
    limits: Limits,
) -> Result<Option<Odds>, Error> {
    limits.admit(u64::from(track) * u64::from(target), 0)?;
    let turn = |(square, score): &mut (u32, u32), draws: &mut Draws| {
        let reach = u64::from(*square) + draws.dice(rolls_per_turn, sides);
        *square = ((reach - 1) % u64::from(track)) as u32 + 1;
        *score += *square;
        (if *score >= target { TurnEnd::Wins } else { TurnEnd::Passes }, None)
    };
    let starts = Vec::from_iter(starts.iter().map(|&square| (square, 0)));
    Chain::of(&starts, turn, limits)?.map(|chain| chain.odds_and_universes(limits)).transpose()
}
