//! What games of hangman report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::game::Lives;
use super::{Dictionary, Game, Strategies};
use crate::engine::{Plan, Query, View};

/// The lives at which the win rate is shown when there is no limit.
const USUAL_LIVES: u16 = 6;

const HARDEST_WORDS: usize = 10;

pub(super) fn add(plan: &mut Plan) {
    plan.result("words", |dictionary: Res<Dictionary>| dictionary.words().len())
        .results(totals)
        .results(|strategies: Res<Strategies>| {
            strategies.chosen().map(|strategy| strategy.results()).unwrap_or_default()
        })
        .metric("running", |games: Query<&Game>| {
            games.iter().filter(|game| game.is_running()).count()
        })
        .metrics(totals)
        .column_with("secret", |game: &Game, words: &Dictionary| words.write(game.secret(words)))
        .column_with("guessed", |game: &Game, words: &Dictionary| {
            words.spell(game.guessed().iter().copied())
        })
        .column("misses", Game::misses)
        .column("won", Game::is_won)
        .show(views);
}

#[derive(Default, Serialize)]
struct Totals {
    games: u64,
    won: u64,
    guesses: u64,
    misses: u64,
}

fn totals(games: Query<&Game>) -> Totals {
    games.iter().fold(Totals::default(), |sum, game| Totals {
        games: sum.games + 1,
        won: sum.won + u64::from(game.is_won()),
        guesses: sum.guesses + game.guessed().len() as u64,
        misses: sum.misses + u64::from(game.misses()),
    })
}

fn views(games: Query<&Game>, dictionary: Res<Dictionary>, lives: Res<Lives>) -> Vec<View> {
    if let Ok(game) = games.single() {
        let reason =
            if Some(game.misses()) == lives.0 { "lives" } else { "the dictionary's letters" };
        let is_lost = !game.is_running() && !game.is_won();
        let ending =
            is_lost.then(|| View::Text(format!("The game is lost: it ran out of {reason}.")));
        return [each_guess(game, &dictionary)].into_iter().chain(ending).collect();
    }
    if games.iter().any(Game::is_running) {
        return vec![View::Text(
            "Some games are still running, so there is no win rate yet.".into(),
        )];
    }
    if games.is_empty() {
        return Vec::new();
    }
    let count = games.count() as f64;
    let lives = lives.0.unwrap_or(USUAL_LIVES);
    let won = games.iter().filter(|game| game.is_won() && game.misses() < lives).count();
    let mut by_misses = BTreeMap::new();
    games.iter().for_each(|game| *by_misses.entry(game.misses()).or_insert(0u32) += 1);
    let bars: Vec<(f64, f64)> =
        by_misses.into_iter().map(|(misses, games)| (misses.into(), games.into())).collect();
    let mean = bars.iter().map(|(misses, games)| misses * games).sum::<f64>() / count;
    vec![
        View::Text(format!(
            "Win rate at {lives} lives: {:.2}%. Mean misses: {mean:.3}.",
            100.0 * won as f64 / count
        )),
        View::histogram("misses", "games", bars),
        hardest_words(&games, &dictionary),
    ]
}

fn hardest_words(games: &Query<&Game>, dictionary: &Dictionary) -> View {
    let mut hardest = BTreeSet::new();
    for game in games {
        let key = (Reverse(game.misses()), game.secret);
        if hardest.len() < HARDEST_WORDS || hardest.last().is_some_and(|&(last, _)| key < last) {
            hardest.insert((key, game.guessed()));
            if hardest.len() > HARDEST_WORDS {
                hardest.pop_last();
            }
        }
    }
    let rows = hardest.into_iter().map(|((Reverse(misses), secret), guessed)| {
        vec![
            dictionary.write(dictionary.word(secret)),
            misses.to_string(),
            dictionary.spell(guessed.iter().copied()),
        ]
    });
    View::table("Hardest words", &["secret", "misses", "guessed"], rows)
}

fn each_guess(game: &Game, dictionary: &Dictionary) -> View {
    let secret = game.secret(dictionary);
    let mut shown = Game::new(game.secret, dictionary);
    let rows = (1..).zip(game.guessed()).map(|(round, &letter): (u32, _)| {
        let before = shown.hidden;
        shown.hidden &= !secret.positions(letter);
        let pattern = shown
            .pattern(dictionary)
            .map(|letter| letter.map_or('_', |letter| dictionary.character(letter)));
        let verdict = if shown.hidden == before { "miss" } else { "hit" };
        vec![round.to_string(), dictionary.spell([letter]), verdict.to_owned(), pattern.collect()]
    });
    View::table(
        &format!("The secret is \"{}\"", dictionary.write(secret)),
        &["round", "guess", "", "pattern"],
        rows,
    )
}
