//! Races: games whose seats take turns and cannot affect each other, so that each is followed alone.
//!
//! `chain.rs` finds the Markov chain of one player. `odds.rs` combines the players, each a `solo.rs`, and
//! `universes.rs` does so in whole numbers.

mod chain;
mod odds;
mod solo;
mod universes;

pub(crate) use self::chain::Chain;

/// How a turn of a [race](crate::Plan::race) ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TurnEnd {
    /// The next seat has the next turn.
    Passes,
    /// This seat has the next turn too.
    GoesAgain,
    /// This seat has won, and the game is over.
    Wins,
}
