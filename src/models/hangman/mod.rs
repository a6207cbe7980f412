//! Many games of hangman at once, each an entity.
//!
//! The rules are `choose_letter`, `check_guess`, `reveal`, `prune` and `retire`, and the finishing
//! condition is `all_over`. A round is one guess in every running game. To add a way of guessing,
//! implement [`Strategy`] and add it to the [`Strategies`].
//!
#![doc = include_str!("details.md")]

mod advice;
mod dictionary;
mod game;
mod knowledge;
mod lists;
mod report;
mod rules;
mod secrets;
mod sharing;
mod stopwatch;
mod strategies;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::dictionary::{Dictionary, Letter, Word};
use self::game::{Candidates, Cursor};
pub use self::game::{Game, Guess};
pub use self::knowledge::Knowledge;
pub use self::strategies::{Pruning, Strategies, Strategy};
use crate::base::Error;
use crate::engine::{Model, Plan, Stage};
use crate::input::{Column, InputPath};

/// Many games of hangman at once, played by a strategy over a dictionary.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Hangman {
    /// Play each word once, or this many words drawn from the seed.
    games: Games,
    /// The words to play.
    secrets: Option<Secrets>,
    /// A real game to get help with, such as `_a__a_`.
    pattern: Option<String>,
    /// The letters that have missed in that game, such as `eo`.
    missed: Option<String>,
    /// The words that the player knows. Without it, a built-in English list.
    dictionary: Option<InputPath>,
    /// The encoding of the word lists, such as `iso-8859-2` or `windows-1251`.
    encoding: Option<String>,
    /// The column of a table that has the words: its heading, or its place from 1. Without it, `word`.
    column: Option<Column>,
    /// The code of the words' language. `tr` and `az` make I the capital of ı, and `zxx` is for none.
    language: Option<String>,
    /// Whether a secret may have spaces, hyphens and apostrophes, which show from the start.
    phrases: bool,
    /// The only letters allowed, spelled out. Without it, any letter.
    alphabet: Option<String>,
    /// Play only words of this many letters.
    #[schemars(range(min = 1, max = 64))]
    length: Option<u8>,
    /// How to guess: `frequency`, `presence`, `optimal` or `ngram`.
    strategy: String,
    /// How many nodes `optimal` may search for each length of word.
    #[schemars(range(max = 1_000_000_000))]
    budget: u64,
    /// A game is lost at this many misses. Without it there is no limit.
    #[schemars(range(min = 1, max = 65_535))]
    lives: Option<u16>,
}

impl Default for Hangman {
    fn default() -> Self {
        Self {
            games: Games::All(All::All),
            secrets: None,
            pattern: None,
            missed: None,
            budget: 3_000_000,
            dictionary: None,
            encoding: None,
            column: None,
            language: None,
            phrases: false,
            alphabet: None,
            length: None,
            strategy: "frequency".to_owned(),
            lives: None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Games {
    All(All),
    Drawn(#[schemars(range(min = 1, max = 64_000_000))] u32),
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Secrets {
    Listed(#[schemars(length(min = 1))] Vec<String>),
    File(InputPath),
}

impl Model for Hangman {
    const NAME: &'static str = "hangman";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["games", "secrets", "pattern"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("hangman", include_str!("hangman.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(game::Lives(self.lives));
        plan.state::<Game>().unsaved::<Guess>().unsaved::<Cursor>();
        plan.derived::<Candidates, _>(rules::forget_candidates).stateless();
        strategies::add(self, plan);
        report::add(plan);
        secrets::add(self, plan)?;

        plan.add(Stage::Propose, rules::choose_letter)
            .add(Stage::Resolve, rules::check_guess)
            .add(Stage::Move, rules::reveal)
            .add(Stage::Move, rules::prune)
            .add(Stage::Rotate, rules::retire)
            .finish_when(rules::all_over);

        sharing::add(plan);
        Ok(())
    }
}
