//! Hangman against a plain version, with and without shared work.

mod plain;
mod players;

use proptest::prelude::*;
use serde_json::json;
use spinney::models::hangman::{Dictionary, Game};
use spinney::{Scenario, Tier};

use self::plain::Played;
use crate::support::{Folder, assert_mentions, on_threads, open, result_of, seeded};

/// A scenario over these words, which has read them before their file goes.
pub fn over(words: &[String], overrides: &[&str]) -> Scenario {
    let folder = Folder::new();
    let dictionary = format!(
        "dictionary={}",
        folder.write("words", words.join("\n")).path().join("words").display()
    );
    let scenario = open("hangman", &[&[dictionary.as_str()], overrides].concat());
    assert_eq!(scenario.simulation().unwrap().tier(), Tier::Shared);
    scenario
}

/// Each game's secret and how it went.
pub fn games(scenario: &Scenario) -> Vec<(String, Played)> {
    let mut simulation = scenario.simulation().unwrap();
    while !simulation.is_finished() {
        simulation.step().unwrap();
    }
    let games: Vec<Game> = simulation.query::<&Game>().into_iter().cloned().collect();
    let dictionary = simulation.world().resource::<Dictionary>();
    let played = |game: &Game| Played {
        guessed: dictionary.spell(game.guessed().iter().copied()),
        misses: game.misses(),
        won: game.is_won(),
    };
    games
        .iter()
        .map(|game| (dictionary.spell(game.secret(dictionary).letters()), played(game)))
        .collect()
}

fn distinct(pattern: &'static str, most: usize) -> impl Strategy<Value = Vec<String>> {
    prop::collection::btree_set(pattern, 1..most).prop_map(Vec::from_iter).prop_shuffle()
}

/// A dictionary and other words of the same kind.
fn words() -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
    let patterns = vec![
        "[a-d]{1,4}",
        "[ab]{6}",
        "[a-z]{3}",
        "[а-яa-zα-ρ]{4,5}",
        "[一-丠]{2}",
        "[a-c]{61}[a-e]{3}",
        "[가-걀]{3}",
        "[一-丂][一-龠][一-丂][一-龠]{3}",
    ];
    prop::sample::select(patterns)
        .prop_flat_map(|pattern| (distinct(pattern, 40), distinct(pattern, 8)))
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn every_game_equals_a_plain_one(
        (dictionary, others) in words(),
        strategy in prop::sample::select(vec!["frequency", "presence"]),
        lives in prop::option::of(1..7u16),
    ) {
        let secrets = [&dictionary[..], &others, &dictionary[..1], &["ñandú".to_owned()]].concat();
        let mut overrides = vec![format!("strategy={strategy}"), format!("secrets={}", json!(secrets))];
        overrides.extend(lives.map(|lives| format!("lives={lives}")));
        let scenario = over(&dictionary, &overrides.iter().map(String::as_str).collect::<Vec<_>>());
        let expected: Vec<_> = secrets.iter().map(|secret| (secret.clone(), plain::play(&dictionary, secret, strategy, lives))).collect();
        prop_assert_eq!(&games(&scenario), &expected);
        prop_assert_eq!(&games(&scenario.with_fastest_tier(Tier::Entities)), &expected);
    }
}

#[test]
fn groups_large_enough_for_threads() {
    let spell = |number: u64| {
        (0..7)
            .map(|place| char::from(b'a' + (number * 2_654_435_761 / 13u64.pow(place) % 13) as u8))
            .collect()
    };
    let dictionary: Vec<String> = (0..20_000).map(spell).collect();
    for strategy in ["frequency", "presence"] {
        let scenario = over(&dictionary, &[&format!("strategy={strategy}")]);
        let played = on_threads(1, || games(&scenario));
        assert_eq!(played, on_threads(7, || games(&scenario)));
        for (secret, game) in played.iter().step_by(2500) {
            assert_eq!(*game, plain::play(&dictionary, secret, strategy, None));
        }
    }
}

#[test]
fn drawn_games_follow_the_seed_and_the_length() {
    let secrets = |seed| {
        games(&open("hangman", &["games=30", "length=7", seed]))
            .into_iter()
            .map(|(secret, _)| secret)
            .collect::<Vec<_>>()
    };
    assert!(secrets("seed=1").iter().all(|secret| secret.len() == 7));
    assert_eq!(secrets("seed=1").len(), 30);
    assert_ne!(secrets("seed=1"), secrets("seed=2"));
    assert_eq!(result_of("hangman", &["games=30", "length=7"])["words"], 40_134);
}

#[test]
fn the_text_shows_many_games_in_sum_and_one_guess_by_guess() {
    let folder = Folder::new();
    assert_mentions(
        &folder.run("run hangman --set length=4").ok(),
        &["Win rate at 6 lives", "Mean misses", "█", "Hardest words"],
    );
    insta::assert_snapshot!(folder.run("run hangman --set secrets=['Puzzle']").ok());
}
