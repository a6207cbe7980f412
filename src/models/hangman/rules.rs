//! One guess in every running game.

use bevy_ecs::prelude::*;
use rayon::prelude::*;

use super::game::Status;
use super::groups::{Candidates, Groups};
use super::{Dictionary, Game, Guess, Knowledge, Letter, Strategies, Strategy};

/// Games to a thread's share of the work. Fewer stay on one thread.
const CHUNK: usize = 1 << 12;

/// The misses at which a game is lost.
#[derive(Resource)]
pub(super) struct Lives(pub Option<u16>);

pub(super) type Games<'w, 's> =
    Query<'w, 's, (&'static mut Game, &'static mut Guess, &'static mut Candidates)>;

/// Visits every running game, across threads.
fn each_running(
    games: &mut Games,
    visit: impl Fn(&mut Game, &mut Guess, &mut Candidates) + Sync,
) -> Result {
    for (mut games, mut guesses, mut candidates) in games.contiguous_iter_mut()? {
        // Marking half a million games as changed in each stage would cost more than the stage.
        let (games, guesses) = (games.bypass_change_detection(), guesses.bypass_change_detection());
        let candidates = candidates.bypass_change_detection();
        let visit_all =
            |((games, guesses), candidates): ((&mut [Game], &mut [Guess]), &mut [Candidates])| {
                let rows = games.iter_mut().zip(guesses).zip(candidates);
                rows.filter(|(_, candidates)| candidates.is_running())
                    .for_each(|((game, guess), candidates)| visit(game, guess, candidates));
            };
        if games.len() <= CHUNK {
            visit_all(((games, guesses), candidates));
        } else {
            games
                .par_chunks_mut(CHUNK)
                .zip(guesses.par_chunks_mut(CHUNK))
                .zip(candidates.par_chunks_mut(CHUNK))
                .for_each(visit_all);
        }
    }
    Ok(())
}

/// The strategy's letter or, if it has none, the dictionary's most frequent one that is left.
pub(super) fn next_letter(strategy: &dyn Strategy, knowledge: Knowledge) -> Option<Letter> {
    let mut by_frequency = knowledge.dictionary.by_frequency.iter().copied();
    strategy
        .choose(knowledge)
        .or_else(|| by_frequency.find(|letter| !knowledge.guessed().contains(letter)))
}

/// Picks each game's letter. Games with one history are one group, and share one choice.
pub(super) fn choose_letter(
    mut games: Games,
    groups: Res<Groups>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
) -> Result {
    let (strategy, dictionary) = (strategies.chosen()?, &*dictionary);
    let choose = |game: &Game, candidates: &[u32]| {
        next_letter(strategy, Knowledge { dictionary, game, candidates })
    };
    let choices = groups.map(&games, choose)?;
    each_running(&mut games, |game, guess, candidates| {
        guess.letter = match candidates.group() {
            Some(group) => choices[group],
            None => choose(game, &[game.secret]),
        };
    })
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
    each_running(&mut games, |game, guess, _| {
        let Some(letter) = guess.letter else { return };
        game.guessed.push(letter);
        game.misses = game.misses.saturating_add(u16::from(guess.positions & !game.revealed == 0));
        game.revealed |= guess.positions;
    })
}

/// Drops the candidates that no longer fit.
pub(super) fn prune(
    mut games: Games,
    mut groups: ResMut<Groups>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
) -> Result {
    groups.split(&mut games, &dictionary, strategies.chosen()?.pruning())
}

/// Ends the games that are won, out of lives or out of letters.
pub(super) fn retire(mut games: Games, lives: Res<Lives>, dictionary: Res<Dictionary>) -> Result {
    let (dictionary, lives) = (&*dictionary, lives.0.unwrap_or(u16::MAX));
    each_running(&mut games, |game, guess, candidates| {
        let has_letters_left = || {
            let letters = &dictionary.by_frequency;
            game.guessed.len() < letters.len()
                || letters.iter().any(|letter| !game.guessed.contains(letter))
        };
        if game.revealed == game.secret(dictionary).all_positions() {
            game.status = Status::Won;
        } else if game.misses >= lives || guess.letter.is_none() || !has_letters_left() {
            game.status = Status::Lost;
        }
        if !game.is_running() {
            *candidates = Candidates::RETIRED;
        }
        *guess = Guess::default();
    })
}

pub(super) fn all_over(games: Query<&Candidates>) -> bool {
    !games.iter().any(|candidates| candidates.is_running())
}
