//! What one game is made of.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::dictionary::WordId;
use super::groups::Candidates;
use super::{Dictionary, Letter, Word};

/// One game: its secret and all that has happened in it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[require(Guess, Candidates)]
pub struct Game {
    pub(super) secret: WordId,
    pub(super) guessed: SmallVec<[Letter; 16]>,
    /// A bit for each position that shows.
    pub(super) revealed: u64,
    pub(super) misses: u16,
    pub(super) status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Status {
    Running,
    Won,
    Lost,
}

impl Game {
    pub(super) fn new(secret: WordId) -> Self {
        Self { secret, guessed: SmallVec::new(), revealed: 0, misses: 0, status: Status::Running }
    }

    /// The word to be guessed.
    pub fn secret<'a>(&self, dictionary: &'a Dictionary) -> Word<'a> {
        dictionary.word(self.secret)
    }

    /// The letters tried, in order.
    pub fn guessed(&self) -> &[Letter] {
        &self.guessed
    }

    /// What the player sees at each position of the secret.
    pub fn pattern<'a>(
        &self,
        dictionary: &'a Dictionary,
    ) -> impl ExactSizeIterator<Item = Option<Letter>> + Clone + use<'a> {
        let (revealed, marks) = (self.revealed, self.secret(dictionary).0);
        marks.iter().enumerate().map(move |(position, &mark)| {
            (revealed >> position & 1 == 1).then_some(Letter(mark >> 1))
        })
    }

    /// How many guesses showed nothing new.
    pub fn misses(&self) -> u16 {
        self.misses
    }

    /// Whether it is neither won nor lost.
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// Whether every letter shows.
    pub fn is_won(&self) -> bool {
        self.status == Status::Won
    }
}

/// A running game's guess in this round, from `choose_letter` until `retire`.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Guess {
    /// The letter. Change it before `check_guess`. With none, the game is given up.
    pub letter: Option<Letter>,
    /// Where the secret has it.
    pub(super) positions: u64,
}
