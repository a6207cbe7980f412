//! The shortcut: games with one history share their candidates and their choice of letter.
//!
//! All games of one length start alike. A guess splits them by where the letter shows, and each
//! part goes on alone, so together they are a tree. Walking it depth first keeps a part's words in
//! the cache until it is played out. That gives each game its script of letters, which the rounds
//! then play. It holds while nothing but the built-in rules changes a game or a guess.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use rayon::prelude::*;

use super::dictionary::WordId;
use super::game::Cursor;
use super::knowledge::Candidate;
use super::rules::{Games, Lives, each_running, next_letter, retire_if_over};
use super::{Dictionary, Game, Guess, Knowledge, Letter, Pruning, Strategies, Strategy};
use crate::engine::{Plan, Shortcut, Tier};

/// A part with more words than this hands its own parts to other threads.
const LARGE: usize = 1 << 10;

pub(super) fn add(plan: &mut Plan) {
    let shortcut = Shortcut::new(Tier::Shared)
        .prepare(|mut scripts: ResMut<Scripts>| scripts.0 = None)
        .instead_of("choose_letter", follow_scripts)
        .instead_of("prune", || ())
        .instead_of("retire", retire_at_the_end)
        .unaffected_by::<Strategies>();
    plan.insert(Scripts(None)).unsaved::<Scripts>().shortcut(shortcut);
}

/// Every game's letters, end to end. Each game's [`Cursor`] is at its next one.
#[derive(Resource)]
struct Scripts(Option<Vec<Letter>>);

fn follow_scripts(
    mut games: Games,
    mut scripts: ResMut<Scripts>,
    (strategies, dictionary, lives): (Res<Strategies>, Res<Dictionary>, Res<Lives>),
) -> Result {
    let letters = match &mut scripts.0 {
        Some(letters) => letters,
        unwritten => {
            let (strategy, sheets) = (strategies.chosen()?, Mutex::default());
            let tree = Tree {
                dictionary: &dictionary,
                strategy,
                pruning: strategy.pruning(),
                lives: *lives,
                sheets,
            };
            unwritten.insert(tree.write_scripts(&mut games)?)
        }
    };
    each_running(&mut games, |_, guess, cursor| {
        guess.letter = Some(letters[cursor.0 as usize]).filter(|&letter| letter != GIVE_UP);
    })
}

/// A game can only end with its script, so the rest need not be brought into the cache.
fn retire_at_the_end(
    mut games: Games,
    (scripts, dictionary, lives): (Res<Scripts>, Res<Dictionary>, Res<Lives>),
) -> Result {
    let (letters, dictionary, lives) =
        (scripts.0.as_deref().unwrap_or_default(), &*dictionary, *lives);
    each_running(&mut games, |game, guess, cursor| {
        cursor.0 += u32::from(guess.letter.is_some());
        if letters[cursor.0 as usize] == GIVE_UP {
            retire_if_over(game, *guess, cursor, lives, dictionary);
        }
        *guess = Guess::default();
    })
}

/// Ends each script, for a game that is left with no letter to try.
const GIVE_UP: Letter = Letter(u16::MAX);

/// The scripts that one thread has written in one go.
#[derive(Default)]
struct Sheet {
    letters: Vec<Letter>,
    /// Each secret, with where its script starts in `letters` and how long it is.
    entries: Vec<(WordId, u32, u16)>,
}

struct Tree<'a> {
    dictionary: &'a Dictionary,
    strategy: &'a dyn Strategy,
    pruning: Pruning,
    lives: Lives,
    sheets: Mutex<Vec<Sheet>>,
}

impl Tree<'_> {
    fn write_scripts(self, games: &mut Games) -> Result<Vec<Letter>> {
        let mut is_played = vec![false; self.dictionary.word_count()];
        games.iter().for_each(|(game, ..)| is_played[game.secret as usize] = true);
        let mut by_length = vec![Vec::new(); super::word_list::LONGEST + 1];
        for (id, is_played) in (0..).zip(is_played) {
            by_length[self.dictionary.word(id).letters().len()].push(Candidate::new(
                id,
                is_played,
                self.dictionary,
            ));
        }
        by_length.par_iter_mut().with_max_len(1).for_each(|words| {
            if let Some(secret) = words.iter().find_map(Candidate::secret) {
                self.on_a_new_sheet(|sheet| {
                    self.play(&mut Game::new(secret, self.dictionary), words, sheet)
                });
            }
        });

        // Scripts go in the order of their secrets, so that each round reads straight through them.
        let sheets = self.sheets.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut starts = vec![0u32; self.dictionary.word_count() + 1];
        sheets
            .iter()
            .flat_map(|sheet| &sheet.entries)
            .for_each(|&(secret, _, length)| starts[secret as usize + 1] = u32::from(length) + 1);
        for secret in 1..starts.len() {
            starts[secret] = starts[secret]
                .checked_add(starts[secret - 1])
                .ok_or("the games take more than 2³² guesses")?;
        }
        let mut letters = vec![GIVE_UP; starts[starts.len() - 1] as usize];
        for sheet in &sheets {
            for &(secret, from, length) in &sheet.entries {
                letters[starts[secret as usize] as usize..][..length.into()]
                    .copy_from_slice(&sheet.letters[from as usize..][..length.into()]);
            }
        }
        each_running(games, |game, _, cursor| {
            *cursor = Cursor(starts[game.secret as usize] + game.guessed.len() as u32);
        })?;
        Ok(letters)
    }

    fn on_a_new_sheet(&self, write: impl FnOnce(&mut Sheet)) {
        let mut sheet = Sheet::default();
        write(&mut sheet);
        self.sheets.lock().unwrap_or_else(PoisonError::into_inner).push(sheet);
    }

    /// Plays out the secrets among `words`, which all have the history of `game`.
    fn play(&self, game: &mut Game, mut words: &mut [Candidate], sheet: &mut Sheet) {
        // Hits recur, at most once for each position. Misses, which have no such bound, loop.
        while let Some(secret) = words.iter().find_map(Candidate::secret) {
            game.secret = secret;
            let known = &words[..words.partition_point(|word| word.is_known())];
            let knowledge = Knowledge::new(self.dictionary, game, known);
            let letter = game.is_running().then(|| next_letter(self.strategy, knowledge)).flatten();
            let Some(letter) = letter else {
                let script = (sheet.letters.len() as u32, game.guessed.len() as u16);
                sheet.letters.extend_from_slice(&game.guessed);
                sheet.entries.extend(
                    words
                        .iter()
                        .filter_map(Candidate::secret)
                        .map(|secret| (secret, script.0, script.1)),
                );
                return;
            };
            let length = knowledge.length;
            if let [only] = words {
                let word = self.dictionary.word_at(only.start, length);
                self.advance(game, letter, word.positions(letter));
                continue;
            }
            words.iter_mut().for_each(|word| {
                word.positions = self.dictionary.word_at(word.start, length).positions(letter)
            });
            if words.iter().all(|word| word.positions == words[0].positions) {
                self.advance(game, letter, words[0].positions);
                continue;
            }
            words.sort_unstable_by_key(|word| word.positions);
            if self.dictionary.word_count() > self.dictionary.words().len() {
                words.sort_by_key(|word| (word.positions, !word.is_known()));
            }
            let (missing, hits) =
                words.split_at_mut(words.partition_point(|word| word.positions == 0));
            self.play_hits(game, letter, hits, sheet);
            self.advance(game, letter, 0);
            words = missing;
        }
    }

    #[inline]
    fn advance(&self, game: &mut Game, letter: Letter, positions: u64) {
        game.reveal(Guess { letter: Some(letter), positions });
        game.judge(self.lives, self.dictionary);
    }

    /// Plays out each run of `words` that has `letter` in the same positions, and leaves `game` as it was.
    fn play_hits(
        &self,
        game: &mut Game,
        letter: Letter,
        words: &mut [Candidate],
        sheet: &mut Sheet,
    ) {
        // Words with the letter twice or more may also stay candidates in other runs.
        let repeats =
            words.iter().filter(|word| !word.positions.is_power_of_two() && word.is_known());
        let repeats: Vec<Candidate> = if self.pruning == Pruning::AtLeast {
            repeats.map(Candidate::unplayed).collect()
        } else {
            Vec::new()
        };
        let play = |game: &mut Game, run: &mut [Candidate], sheet: &mut Sheet| {
            let (before, shown) =
                ((game.guessed.len(), game.hidden, game.misses), run[0].positions);
            self.advance(game, letter, shown);
            let mut others = repeats
                .iter()
                .filter(|word| word.positions & shown == shown && word.positions != shown)
                .peekable();
            if run.iter().any(|word| word.secret().is_some()) && others.peek().is_some() {
                self.play(game, &mut others.chain(&*run).copied().collect::<Vec<_>>(), sheet);
            } else {
                self.play(game, run, sheet);
            }
            game.guessed.truncate(before.0);
            (_, game.hidden, game.misses) = before;
        };
        let is_same = |one: &Candidate, other: &Candidate| one.positions == other.positions;
        if words.len() > LARGE {
            let runs: Vec<_> = words.chunk_by_mut(is_same).collect();
            runs.into_par_iter()
                .for_each(|run| self.on_a_new_sheet(|sheet| play(&mut game.clone(), run, sheet)));
        } else {
            words.chunk_by_mut(is_same).for_each(|run| play(game, run, sheet));
        }
    }
}
