//! The exact odds of a game, whether a model's shortcut or the general explorer found them.

use std::sync::atomic::{AtomicBool, Ordering};

use dashu_int::UBig;
use serde_json::Value;

use super::policies::{Aim, Policies};
use crate::base::{DoubleDouble, Error, has_room_to_double};

/// The result field that holds the winning seat, counted from 1.
pub(crate) const WINNER: &str = "winner";

/// For each result field, the probability of each of its values.
pub(crate) type ByField = Vec<(String, Vec<(Value, DoubleDouble)>)>;

#[derive(Default)]
pub(crate) struct Odds {
    /// The probability of finishing in each round, from round 1 to the last one followed.
    pub by_round: Vec<DoubleDouble>,
    /// The probabilities of the result fields' values, over the finished runs.
    pub by_field: ByField,
    /// The probability of still being able to finish when the last round ended.
    pub running: DoubleDouble,
    /// The probability of having reached a state from which no run finishes.
    pub endless: DoubleDouble,
    /// How many universes each seat wins, if they were counted and are finite.
    pub universes: Option<Vec<UBig>>,
    /// The expected count in each bin of each tally.
    pub tallies: Vec<Vec<DoubleDouble>>,
    /// For a model with no end, the expected counts over the cycle that it settles into, if it was seen to.
    pub tallies_in_cycle: Option<Vec<Vec<DoubleDouble>>>,
}

impl Odds {
    /// Sets the odds of a game whose only result field is its winner.
    pub fn set_wins(&mut self, by_seat: Vec<DoubleDouble>) {
        let seats = (1u64..).map(Value::from).zip(by_seat);
        self.by_field =
            vec![(WINNER.to_owned(), seats.filter(|(_, weight)| !weight.is_zero()).collect())];
    }
}

/// When to stop following a game.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub rounds: u64,
    pub tolerance: f64,
    pub max_states: u64,
    pub most_bytes: u64,
    /// How many multiplications a model's solver may make before the general explorer has a try.
    pub most_work: u64,
    pub stop: &'a AtomicBool,
}

impl Limits<'_> {
    /// The memory allowed for `max_states`, so that a few huge states are stopped too.
    pub fn bytes_for(max_states: u64) -> u64 {
        max_states.saturating_mul(400).max(1 << 28)
    }

    pub fn is_interrupted(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Refuses work that has outgrown `max_states`.
    pub fn admit(&self, states: u64, bytes: u64) -> Result<(), Error> {
        let problem = if states > self.max_states {
            format!("the game has more than {} states", self.max_states)
        } else if bytes > self.most_bytes {
            format!("the game's states need more than {} MiB", self.most_bytes >> 20)
        } else if !has_room_to_double(bytes) {
            return Err(Error::run("the game's states would not fit in the memory at hand")
                .help("estimate the odds with `mode = \"sample\"`")
                .transient());
        } else {
            return Ok(());
        };
        Err(Error::run(format!("{problem}, the limit that `max_states` sets"))
            .help("estimate the odds with `mode = \"sample\"`, or raise `max_states` if there is memory to spare"))
    }
}

/// A model's own way to its odds, which must equal the general explorer's. It declines with `None`,
/// or with an error if larger limits might do. No user sees that error.
pub(crate) type Solver = Box<dyn Fn(Limits) -> Result<Option<Odds>, Error> + Send + Sync>;

/// What a model says about its results besides their fields.
#[derive(Default)]
pub(crate) struct GameInfo {
    /// How many seats can win, if the model has a winner.
    pub seats: Option<usize>,
    /// Whether a round is one player's turn.
    pub takes_turns: bool,
    /// If exact mode is to count universes too: the most rounds that a game with no loop can take.
    pub longest_game: Option<u64>,
    pub solver: Option<Solver>,
    /// Whether `solver` is that of [`Plan::race`](crate::Plan::race).
    pub is_a_race: bool,
    pub policies: Policies,
    /// What best play is after, if not a win.
    pub aim: Option<Aim>,
}
