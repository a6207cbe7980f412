//! The parameters of a race.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// A race to the last square, with ladders, chutes, and lost and extra turns.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Ladders {
    /// How many play. Without it, 2, or as many as `starts` has.
    #[schemars(range(min = 1, max = 8))]
    pub players: Option<u8>,
    /// How many squares there are. Reaching the last wins.
    #[schemars(range(min = 1, max = 100_000))]
    pub squares: u32,
    /// How many faces the die has.
    #[schemars(range(min = 1, max = 1000), extend("changeable" = true))]
    pub sides: u32,
    /// The die's faces, in place of `sides`. A roll of 0 is no move.
    #[schemars(length(min = 1, max = 1000), inner(range(min = 0, max = 1000)))]
    #[schemars(extend("changeable" = true))]
    pub faces: Option<Vec<i32>>,
    /// How many rolls are summed in a turn.
    #[schemars(range(min = 1, max = 100))]
    pub rolls_per_turn: u32,
    /// Ladders and chutes, each as `[from, to]`.
    pub jumps: Vec<[u32; 2]>,
    /// Whether a jump that ends on another goes on to the end of that one.
    pub chain: bool,
    /// A roll past the last square is lost, counts back from it, or wins.
    #[schemars(extend("changeable" = true))]
    pub overshoot: Overshoot,
    /// Whether others on the square where a player ends go back to 0.
    #[schemars(extend("changeable" = true))]
    pub bump: bool,
    /// Each player's first square. Without it, 0, off the board.
    #[schemars(length(min = 1, max = 8))]
    pub starts: Option<Vec<u32>>,
    /// Squares on which a player loses their next turn.
    pub skip: Vec<u32>,
    /// Squares on which the next turn is the same player's.
    pub again: Vec<u32>,
    /// Rolls that give the next round too, even if the roll was lost.
    pub again_on: Vec<u32>,
    /// The roll of `again_on` that is this many in a row is not played, and sends the player to 0.
    #[schemars(range(min = 1, max = 100))]
    pub streak: Option<u8>,
    /// If any are given, a player on 0 loses every other roll.
    pub start_on: Vec<u32>,
}

impl Default for Ladders {
    fn default() -> Self {
        Self {
            players: None,
            squares: 100,
            sides: 6,
            faces: None,
            rolls_per_turn: 1,
            jumps: Vec::new(),
            chain: false,
            overshoot: Overshoot::Stay,
            bump: false,
            starts: None,
            skip: Vec::new(),
            again: Vec::new(),
            again_on: Vec::new(),
            streak: None,
            start_on: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Overshoot {
    Stay,
    Bounce,
    Win,
}
