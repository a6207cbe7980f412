//! One guess in every running game.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use rayon::prelude::*;

use super::dictionary::WordId;
use super::game::{Candidates, Cursor, Lives, Status};
use super::knowledge::Candidate;
use super::{Dictionary, Game, Guess, Knowledge, Letter, Pruning, Strategies, Strategy, Word};
use crate::base::{Error, set_bits};
use crate::prelude::Query;

/// How many games go to a thread at a time.
const CHUNK: usize = 1 << 12;

/// The most candidates that games which keep their own may start with, all told.
const MOST_CANDIDATES: usize = 1 << 30;

pub(super) type Games<'w, 's> =
    Query<'w, 's, (&'static mut Game, &'static mut Guess, &'static mut Cursor)>;

/// Visits every running game, across threads, and marks it and its guess as changed.
pub(super) fn each_running(
    games: &mut Games,
    visit: impl Fn(&mut Game, &mut Guess, &mut Cursor) + Sync,
) -> Result {
    for (games, guesses, mut cursors) in games.contiguous_iter_mut()? {
        let (games, mut game_ticks) = ContiguousMut::bypass_change_detection_split(games);
        let (guesses, mut guess_ticks) = ContiguousMut::bypass_change_detection_split(guesses);
        let now = game_ticks.this_run();
        let shares = (
            games.par_chunks_mut(CHUNK),
            guesses.par_chunks_mut(CHUNK),
            cursors.bypass_change_detection().par_chunks_mut(CHUNK),
            game_ticks.changed_mut().par_chunks_mut(CHUNK),
            guess_ticks.changed_mut().par_chunks_mut(CHUNK),
        );
        shares.into_par_iter().for_each(|(games, guesses, cursors, game_ticks, guess_ticks)| {
            // Which games still run is as good as random, so they are found 32 at a time with no branch.
            for (first, cursors) in (0..).step_by(32).zip(cursors.chunks_mut(32)) {
                let running = |cursors: &[Cursor]| {
                    let rows = cursors.iter().enumerate();
                    rows.fold(0u32, |bits, (row, cursor)| {
                        bits | u32::from(cursor.is_running()) << row
                    })
                };
                let running = cursors
                    .first_chunk::<32>()
                    .map_or_else(|| running(cursors), |whole| running(whole));
                for row in set_bits(running.into()).map(|row| first + row) {
                    visit(&mut games[row], &mut guesses[row], &mut cursors[row - first]);
                    (game_ticks[row], guess_ticks[row]) = (now, now);
                }
            }
        });
    }
    Ok(())
}

/// The strategy's letter or, if it has none, the dictionary's most frequent one that is left.
#[inline]
pub(super) fn next_letter(strategy: &dyn Strategy, knowledge: Knowledge) -> Option<Letter> {
    let chosen = strategy.choose(knowledge).filter(|&letter| knowledge.is_open(letter));
    chosen.or_else(|| knowledge.most_frequent_open())
}

/// Picks each game's letter from its candidates.
pub(super) fn choose_letter(
    mut games: Query<(&Game, &mut Candidates, &mut Guess)>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
) -> Result {
    let strategy = strategies.chosen()?;
    let dictionary = &*dictionary;
    let all = dictionary.by_shape();
    let running: Vec<_> = games.iter_mut().filter(|(game, ..)| game.is_running()).collect();
    let words =
        running.iter().map(|(game, candidates, _)| candidates.words(game, dictionary, &all).len());
    if words.sum::<usize>() > MOST_CANDIDATES {
        return Err(Error::run("each game keeps its own candidates here, and they would not fit in memory")
            .help("play fewer `games`, or let games share: no `--no-shortcuts`, and no system that changes a game")
            .into());
    }
    running.into_par_iter().for_each(|(game, mut candidates, mut guess)| {
        if candidates.0.is_none() {
            candidates.prune(game, &all, dictionary, strategy.pruning());
        }
        let words = candidates.words(game, dictionary, &all).iter();
        let words: Vec<Candidate> =
            words.map(|&id| Candidate::new(id, false, dictionary)).collect();
        guess.letter = next_letter(strategy, Knowledge::new(dictionary, game, &words));
    });
    Ok(())
}

/// Finds where each secret has its letter.
pub(super) fn check_guess(mut games: Games, dictionary: Res<Dictionary>) -> Result {
    let dictionary = &*dictionary;
    each_running(&mut games, |game, guess, _| {
        guess.positions =
            guess.letter.map_or(0, |letter| game.secret(dictionary).positions(letter));
    })
}

/// Shows the letter, or counts a miss.
pub(super) fn reveal(mut games: Games) -> Result {
    each_running(&mut games, |game, guess, _| game.reveal(*guess))
}

/// Whether a word is still a candidate once `letter` has shown at these positions.
fn fits(word: Word, letter: Letter, shown: u64, pruning: Pruning) -> bool {
    let positions = word.positions(letter);
    positions == shown || (pruning == Pruning::AtLeast && shown != 0 && positions & shown == shown)
}

/// Drops the candidates that no longer fit the game's guesses.
pub(super) fn prune(
    mut games: Query<(&Game, &mut Candidates)>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
) -> Result {
    let pruning = strategies.chosen()?.pruning();
    let dictionary = &*dictionary;
    let all = dictionary.by_shape();
    let running: Vec<_> = games.iter_mut().filter(|(game, _)| game.is_running()).collect();
    running
        .into_par_iter()
        .for_each(|(game, mut candidates)| candidates.prune(game, &all, dictionary, pruning));
    Ok(())
}

impl Candidates {
    /// The game's own list or, until it has one, every word of its shape.
    fn words<'a>(
        &'a self,
        game: &Game,
        dictionary: &Dictionary,
        all: &'a [Vec<WordId>],
    ) -> &'a [WordId] {
        self.0.as_deref().unwrap_or(&all[dictionary.shape(game.secret)])
    }

    /// Keeps the words that fit the game's guesses: its last, or all if it has no list yet.
    fn prune(
        &mut self,
        game: &Game,
        all: &[Vec<WordId>],
        dictionary: &Dictionary,
        pruning: Pruning,
    ) {
        let first = if self.0.is_some() { game.guessed.len().saturating_sub(1) } else { 0 };
        for &letter in &game.guessed[first..] {
            let shown = game.secret(dictionary).positions(letter);
            let words = self.words(game, dictionary, all).iter().copied();
            self.0 = Some(
                words.filter(|&id| fits(dictionary.word(id), letter, shown, pruning)).collect(),
            );
        }
    }
}

/// Ends the games that are won, out of lives or out of letters.
pub(super) fn retire(mut games: Games, lives: Res<Lives>, dictionary: Res<Dictionary>) -> Result {
    let dictionary = &*dictionary;
    let lives = *lives;
    each_running(&mut games, |game, guess, cursor| {
        retire_if_over(game, *guess, cursor, lives, dictionary);
        *guess = Guess::default();
    })
}

#[inline]
pub(super) fn retire_if_over(
    game: &mut Game,
    guess: Guess,
    cursor: &mut Cursor,
    lives: Lives,
    dictionary: &Dictionary,
) {
    game.judge(lives, dictionary);
    if guess.letter.is_none() {
        game.status = Status::Lost;
    }
    *cursor = if game.is_running() { *cursor } else { Cursor::RETIRED };
}

pub(super) fn all_over(games: Query<&Cursor>) -> bool {
    !games.iter().any(|cursor| cursor.is_running())
}

/// Checks restored games, and drops what they derive, to be worked out when it is next needed.
pub(super) fn forget_candidates(
    mut games: Query<(&Game, &mut Cursor, &mut Candidates)>,
    dictionary: Res<Dictionary>,
) -> Result {
    let letters = dictionary.letters().len();
    for (game, mut cursor, mut candidates) in &mut games {
        if game.secret as usize >= dictionary.word_count()
            || game.guessed.iter().any(|letter| letter.index() >= letters)
            || usize::from(game.length) != game.secret(&dictionary).letters().len()
            || game.hidden > game.secret(&dictionary).all_positions()
        {
            return Err(Error::input("a saved game does not belong to this dictionary").into());
        }
        *cursor.bypass_change_detection() =
            if game.is_running() { Cursor::default() } else { Cursor::RETIRED };
        candidates.bypass_change_detection().0 = None;
    }
    Ok(())
}
