//! What the games in which players take turns have in common.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// A player's place in the order of turns, from 1.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seat(pub u8);

/// The square that a player is on.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Square(pub u32);

/// Whose turn this round is.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn(pub Seat);

impl Turn {
    /// The turn of seat 1.
    pub const FIRST: Self = Self(Seat(1));

    /// Passes it to the next of so many seats.
    #[inline]
    pub fn pass(&mut self, players: u8) {
        self.0.0 = self.0.0 % players.max(1) + 1;
    }
}
