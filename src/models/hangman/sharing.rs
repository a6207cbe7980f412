//! The shortcut: games with one history share their candidates and their choice of letter.
//!
//! All games of one shape start alike. A guess splits them by where the letter shows, and each
//! part goes on alone, so together they are a tree. Walking it depth first keeps a part's words in
//! the cache until it is played out. That gives each game its list of guesses, which the rounds
//! then play. It holds while nothing but the built-in rules changes a game or a guess.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::dictionary::WordId;
use super::game::{Cursor, Lives};
use super::knowledge::Candidate;
use super::rules::{self, Games, each_running, next_letter, retire_if_over};
use super::stopwatch::{Stopwatch, Task};
use super::strategies::ranking_of_the_last_word;
use super::{Dictionary, Game, Guess, Knowledge, Letter, Pruning, Strategies, Strategy};
use crate::base::{Error, has_room_for, set_bits};
use crate::engine::{Plan, Shortcut, Tier, WorkAhead, fail};

/// A part with more words than this hands its own parts to other threads.
const LARGE: usize = 1 << 10;

/// The memory for one guess, which is in a batch, in the list of all, and in its game's growing list.
const GUESS_BYTES: u64 = 8;
const GUESSES_PER_MEMORY_CHECK: u64 = 1 << 21;

pub(super) fn add(plan: &mut Plan) {
    plan.insert(GuessLists(None)).unsaved::<GuessLists>().unsaved::<WorkAhead>();
    plan.offer(Tier::Shared, |survey, _| {
        if let Some(objection) = survey.interference::<Strategies>() {
            return Some(Err(objection));
        }
        let shortcut = Shortcut::default()
            .prepare(|mut guess_lists: ResMut<GuessLists>| guess_lists.0 = None)
            .skipping(survey.place_of(rules::prune)?);
        let choose = survey.place_of(rules::choose_letter)?;
        let retire = survey.place_of(rules::retire)?;
        // Added systems, checkpoints and timers look between the stages.
        let is_watched = survey.systems.round.iter().any(|system| system.origin.is_added())
            || survey.needs.identities.is_some()
            || survey.spec.timings_sink.is_some();
        Some(Ok(match is_watched {
            true => shortcut
                .instead_at(choose, next_listed_guess::<false>)
                .instead_at(retire, retire_at_the_end),
            false => {
                [survey.place_of(rules::check_guess)?, survey.place_of(rules::reveal)?, retire]
                    .into_iter()
                    .fold(shortcut, Shortcut::skipping)
                    .instead_at(choose, next_listed_guess::<true>)
            }
        }))
    });
}

/// Every game's letters, end to end. Each game's [`Cursor`] is at its next one.
#[derive(Resource)]
struct GuessLists(Option<Vec<Letter>>);

/// Gives each game its next letter. With `PLAYS_IT` it also plays the rest of the round, while the
/// game is in the cache.
fn next_listed_guess<const PLAYS_IT: bool>(
    mut games: Games,
    mut guess_lists: ResMut<GuessLists>,
    work: Option<ResMut<WorkAhead>>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
    lives: Res<Lives>,
) -> Result {
    let letters = match &mut guess_lists.0 {
        Some(letters) => letters,
        unwritten => {
            let strategy = strategies.chosen()?;
            let batches = Mutex::default();
            let tree = Tree {
                dictionary: &dictionary,
                strategy,
                pruning: strategy.pruning(),
                last_ranking: ranking_of_the_last_word(strategy),
                lives: *lives,
                batches,
                guesses: 0.into(),
                is_timed: work.is_some(),
            };
            unwritten.insert(tree.list_guesses(&mut games, work.map(ResMut::into_inner))?)
        }
    };
    let letters = &letters[..];
    let dictionary = &*dictionary;
    let lives = *lives;
    each_running(&mut games, |game, guess, cursor| {
        let letter = Some(letters[cursor.0 as usize]).filter(|&letter| letter != GIVE_UP);
        if PLAYS_IT {
            let positions = letter.map_or(0, |letter| game.secret(dictionary).positions(letter));
            game.reveal(Guess { letter, positions });
            go_on_or_retire(game, Guess { letter, positions }, cursor, letters, dictionary, lives);
        } else {
            guess.letter = letter;
        }
    })
}

/// A game can only end with its list of guesses, so the rest need not be brought into the cache.
#[inline]
fn go_on_or_retire(
    game: &mut Game,
    guess: Guess,
    cursor: &mut Cursor,
    letters: &[Letter],
    dictionary: &Dictionary,
    lives: Lives,
) {
    cursor.0 += u32::from(guess.letter.is_some());
    if letters[cursor.0 as usize] == GIVE_UP {
        retire_if_over(game, guess, cursor, lives, dictionary);
    }
}

fn retire_at_the_end(
    mut games: Games,
    guess_lists: Res<GuessLists>,
    dictionary: Res<Dictionary>,
    lives: Res<Lives>,
) -> Result {
    let letters = guess_lists.0.as_deref().unwrap_or_default();
    let dictionary = &*dictionary;
    let lives = *lives;
    each_running(&mut games, |game, guess, cursor| {
        go_on_or_retire(game, std::mem::take(guess), cursor, letters, dictionary, lives);
    })
}

/// Ends each list of guesses, for a game that is left with no letter to try.
const GIVE_UP: Letter = Letter(u16::MAX);

/// The lists of guesses that one thread has written in one go.
#[derive(Default)]
struct Batch {
    letters: Vec<Letter>,
    /// Each secret, with where its list of guesses starts in `letters` and how long it is.
    entries: Vec<(WordId, u32, u16)>,
    /// How many guesses the lists come to, for each secret apart, since the last check of memory.
    uncounted: u64,
    stopwatch: Stopwatch,
}

impl Batch {
    /// Gives one list of guesses to each secret among `words`.
    #[inline]
    fn write(&mut self, guess_list: impl Iterator<Item = Letter>, words: &[Candidate]) {
        let start = self.letters.len();
        self.letters.extend(guess_list);
        let length = (self.letters.len() - start) as u16;
        let secrets = words.iter().filter_map(Candidate::secret);
        let before = self.entries.len();
        self.entries.extend(secrets.map(|secret| (secret, start as u32, length)));
        self.uncounted += (self.entries.len() - before) as u64 * u64::from(length);
    }
}

struct Tree<'a> {
    dictionary: &'a Dictionary,
    strategy: &'a dyn Strategy,
    pruning: Pruning,
    last_ranking: Option<fn(u64) -> u32>,
    lives: Lives,
    batches: Mutex<Vec<Batch>>,
    /// How many guesses all games have so far.
    guesses: AtomicU64,
    is_timed: bool,
}

impl Tree<'_> {
    fn list_guesses(self, games: &mut Games, work: Option<&mut WorkAhead>) -> Result<Vec<Letter>> {
        let ids = 0..self.dictionary.word_count() as WordId;
        let is_played: Vec<AtomicBool> = ids.clone().map(|_| false.into()).collect();
        each_running(games, |game, _, _| is_played[game.secret as usize].store(true, Relaxed))?;
        let by_shape = self.dictionary.first_by_shape(ids.len());
        by_shape.into_par_iter().with_max_len(1).for_each(|ids| {
            let candidate =
                |&id| Candidate::new(id, is_played[id as usize].load(Relaxed), self.dictionary);
            let words = &mut Vec::from_iter(ids.iter().map(candidate));
            if let Some(secret) = words.iter().find_map(Candidate::secret) {
                self.in_a_new_batch(|batch| {
                    self.play(&mut Game::new(secret, self.dictionary), words, batch)
                });
            }
        });

        // Lists of guesses go in the order of their secrets, so that each round reads straight through them.
        let batches = self.batches.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = work {
            *work = Stopwatch::total(batches.iter().map(|batch| &batch.stopwatch));
        }
        let mut starts = vec![0u32; ids.len() + 1];
        for &(secret, _, length) in batches.iter().flat_map(|batch| &batch.entries) {
            starts[secret as usize + 1] = u32::from(length) + 1;
        }
        for secret in 1..starts.len() {
            starts[secret] = starts[secret]
                .checked_add(starts[secret - 1])
                .ok_or("the games take more than 2³² guesses")?;
        }
        let letters: Vec<AtomicU16> =
            (0..starts[ids.len()]).into_par_iter().map(|_| GIVE_UP.0.into()).collect();
        batches.into_par_iter().for_each(|batch| {
            for &(secret, from, length) in &batch.entries {
                let guess_list = &batch.letters[from as usize..][..length.into()];
                let places = letters[starts[secret as usize] as usize..].iter();
                places.zip(guess_list).for_each(|(place, letter)| place.store(letter.0, Relaxed));
            }
        });
        let letters: Vec<Letter> =
            letters.into_iter().map(|letter| Letter(letter.into_inner())).collect();
        let has_strayed = AtomicBool::new(false);
        each_running(games, |game, _, cursor| {
            let start = starts[game.secret as usize];
            *cursor = Cursor(start + game.guessed.len() as u32);
            if !game.guessed.is_empty() && !letters[start as usize..].starts_with(&game.guessed) {
                has_strayed.store(true, Relaxed);
            }
        })?;
        match has_strayed.into_inner() {
            true => Err(Error::input("a saved game has guesses that this strategy does not make")
                .help("go on with the program that wrote it, or with `--no-shortcuts`")
                .into()),
            false => Ok(letters),
        }
    }

    fn in_a_new_batch(&self, write: impl FnOnce(&mut Batch)) {
        let mut batch = Batch::default();
        write(&mut batch);
        self.check_room(&mut batch);
        self.batches.lock().unwrap_or_else(PoisonError::into_inner).push(batch);
    }

    /// Fails the system once the games' guesses would not fit. With a large alphabet, they are most of
    /// the memory.
    fn check_room(&self, batch: &mut Batch) {
        let more = std::mem::take(&mut batch.uncounted);
        let total = self.guesses.fetch_add(more, Relaxed) + more;
        if total / GUESSES_PER_MEMORY_CHECK > (total - more) / GUESSES_PER_MEMORY_CHECK
            && !has_room_for(GUESS_BYTES * total)
        {
            fail(
                Error::run(format!(
                    "the games take over {total} guesses, too many for the memory at hand"
                ))
                .help("set `lives`, or play fewer `games`"),
            );
        }
    }

    /// Plays out the secrets among `words`, which all have the history of `game`.
    fn play(&self, game: &mut Game, mut words: &mut [Candidate], batch: &mut Batch) {
        // Hits recur, at most once for each position. Misses, which have no such bound, loop.
        while let Some(secret) = words.iter().find_map(Candidate::secret) {
            game.secret = secret;
            if batch.uncounted > GUESSES_PER_MEMORY_CHECK {
                self.check_room(batch);
            }
            if self.is_timed {
                batch.stopwatch.start(game.guessed.len(), words.len());
            }
            if let ([only], Some(rank)) = (&*words, self.last_ranking)
                && only.is_known()
                && game.is_running()
            {
                let rest = self.spell_out(game, only, rank);
                batch.stopwatch.lap(Task::Choose);
                return batch.write(game.guessed.iter().copied().chain(rest), words);
            }
            let known = &words[..words.partition_point(|word| word.is_known())];
            let knowledge = Knowledge::new(self.dictionary, game, known);
            let letter = game.is_running().then(|| next_letter(self.strategy, knowledge)).flatten();
            batch.stopwatch.lap(Task::Choose);
            let Some(letter) = letter else {
                return batch.write(game.guessed.iter().copied(), words);
            };
            let length = knowledge.length;
            words.iter_mut().for_each(|word| {
                word.positions = self.dictionary.word_at(word.start, length).positions(letter)
            });
            batch.stopwatch.lap(Task::Check);
            if words.iter().all(|word| word.positions == words[0].positions) {
                self.advance(game, letter, words[0].positions);
                continue;
            }
            words.sort_unstable_by_key(|word| word.positions);
            if self.dictionary.word_count() > self.dictionary.words().len() {
                words.sort_by_key(|word| (word.positions, !word.is_known()));
            }
            batch.stopwatch.lap(Task::Prune);
            let (missing, hits) =
                words.split_at_mut(words.partition_point(|word| word.positions == 0));
            self.play_hits(game, letter, hits, batch);
            self.advance(game, letter, 0);
            words = missing;
        }
    }

    /// The rest of a game whose only candidate is its secret. Every guess hits, so all can be
    /// ranked at once.
    #[inline]
    fn spell_out(
        &self,
        game: &Game,
        only: &Candidate,
        rank: fn(u64) -> u32,
    ) -> impl Iterator<Item = Letter> {
        let word = self.dictionary.word_at(only.start, game.length.into());
        let mut hidden = game.hidden;
        let mut ranked = SmallVec::<[u32; 16]>::new();
        while let Some(position) = set_bits(hidden).next() {
            let letter = Letter(word.marks()[position] >> 1);
            let positions = word.positions(letter);
            ranked.push(rank(positions) << 16 | u32::from(letter.0));
            hidden &= !positions;
        }
        ranked.sort_unstable();
        ranked.into_iter().rev().map(|ranked| Letter(ranked as u16))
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
        batch: &mut Batch,
    ) {
        // Words with the letter twice or more may also stay candidates in other runs.
        let repeats =
            words.iter().filter(|word| !word.positions.is_power_of_two() && word.is_known());
        let repeats: Vec<Candidate> = if self.pruning == Pruning::AtLeast {
            repeats.map(Candidate::unplayed).collect()
        } else {
            Vec::new()
        };
        let play = |game: &mut Game, run: &mut [Candidate], batch: &mut Batch| {
            let guesses_before = game.guessed.len();
            let hidden_before = game.hidden;
            let misses_before = game.misses;
            let shown = run[0].positions;
            self.advance(game, letter, shown);
            let mut others = repeats
                .iter()
                .filter(|word| word.positions & shown == shown && word.positions != shown)
                .peekable();
            if run.iter().any(|word| word.secret().is_some()) && others.peek().is_some() {
                self.play(game, &mut others.chain(&*run).copied().collect::<Vec<_>>(), batch);
            } else {
                self.play(game, run, batch);
            }
            game.guessed.truncate(guesses_before);
            game.hidden = hidden_before;
            game.misses = misses_before;
        };
        let is_same = |one: &Candidate, other: &Candidate| one.positions == other.positions;
        if words.len() > LARGE {
            let runs: Vec<_> = words.chunk_by_mut(is_same).collect();
            runs.into_par_iter()
                .for_each(|run| self.in_a_new_batch(|batch| play(&mut game.clone(), run, batch)));
        } else {
            words.chunk_by_mut(is_same).for_each(|run| play(game, run, batch));
        }
    }
}
