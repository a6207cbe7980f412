//! What one game is made of.

use std::hint::select_unpredictable;

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::dictionary::WordId;
use super::{Dictionary, Letter, Word};

/// The misses at which a game is lost.
#[derive(Resource, Clone, Copy)]
pub(super) struct Lives(pub Option<u16>);

/// One game: its secret and all that has happened in it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[require(Guess, Candidates, Cursor)]
pub struct Game {
    pub(super) secret: WordId,
    pub(super) guessed: SmallVec<[Letter; 16]>,
    /// A bit for each position that does not show yet.
    pub(super) hidden: u64,
    pub(super) length: u8,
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
    pub(super) fn new(secret: WordId, dictionary: &Dictionary) -> Self {
        let word = dictionary.word(secret);
        let hidden = dictionary.blanks(word);
        let length = word.letters().len() as u8;
        Self {
            secret,
            guessed: SmallVec::new(),
            hidden,
            length,
            misses: 0,
            status: Status::Running,
        }
    }

    #[inline]
    pub(super) fn reveal(&mut self, guess: Guess) {
        let Some(letter) = guess.letter else { return };
        self.guessed.push(letter);
        self.misses = self.misses.saturating_add(u16::from(guess.positions & self.hidden == 0));
        self.hidden &= !guess.positions;
    }

    /// Ends the game if every letter shows, or if it is out of lives or of letters.
    #[inline]
    pub(super) fn judge(&mut self, lives: Lives, dictionary: &Dictionary) {
        let letters = &dictionary.by_frequency;
        let is_spent = self.guessed.len() >= letters.len()
            && letters.iter().all(|&letter| self.has_guessed(letter));
        let is_lost = is_spent | (self.misses >= lives.0.unwrap_or(u16::MAX));
        self.status = select_unpredictable(
            self.hidden == 0,
            Status::Won,
            if is_lost { Status::Lost } else { Status::Running },
        );
    }

    /// Whether a letter has been tried. The test has no branch on any one guess, so it is vectorized.
    #[inline]
    pub(super) fn has_guessed(&self, letter: Letter) -> bool {
        self.guessed.iter().fold(false, |found, &guessed| found | (guessed == letter))
    }

    /// The word to be guessed.
    #[inline]
    pub fn secret<'a>(&self, dictionary: &'a Dictionary) -> Word<'a> {
        dictionary.word(self.secret)
    }

    /// The letters tried, in order.
    #[inline]
    pub fn guessed(&self) -> &[Letter] {
        &self.guessed
    }

    /// What the player sees at each position of the secret.
    pub fn pattern<'a>(
        &self,
        dictionary: &'a Dictionary,
    ) -> impl ExactSizeIterator<Item = Option<Letter>> + Clone + use<'a> {
        let hidden = self.hidden;
        let letters = self.secret(dictionary).letters();
        letters
            .enumerate()
            .map(move |(position, letter)| (hidden >> position & 1 == 0).then_some(letter))
    }

    /// How many guesses showed nothing new.
    pub fn misses(&self) -> u16 {
        self.misses
    }

    /// Whether it is neither won nor lost.
    #[inline]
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

/// The words that still fit a game, once it has needed a list of its own.
#[derive(Component, Clone, Default)]
pub(super) struct Candidates(pub Option<Box<[WordId]>>);

/// Whether a game runs, in a column small enough to scan, and its place in its shared list of guesses.
#[derive(Component, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Cursor(pub u32);

impl Cursor {
    pub const RETIRED: Self = Self(u32::MAX);

    #[inline]
    pub fn is_running(self) -> bool {
        self != Self::RETIRED
    }
}
