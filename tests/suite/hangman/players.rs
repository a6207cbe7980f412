//! The `optimal` and `ngram` strategies, and help with a real game.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use spinney::Tier;

use super::plain::positions;
use super::{distinct, games, over};
use crate::support::{Folder, assert_mentions, on_threads, result_of, seeded};

const ENGLISH: &str = include_str!("../../../src/models/hangman/english.txt");

/// The fewest misses over words of one length, by trying every letter in every position.
fn fewest(words: &[&String], letters: &str) -> u64 {
    let cost = |letter: char| {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        words.iter().for_each(|&word| parts.entry(positions(word, letter)).or_default().push(word));
        let (misses, rest) = (parts.get(&vec![]).map_or(0, Vec::len), letters.replace(letter, ""));
        misses as u64 + parts.values().map(|part| fewest(part, &rest)).sum::<u64>()
    };
    if words.len() < 2 { 0 } else { letters.chars().map(cost).min().unwrap() }
}

fn result(words: &[String], overrides: &[&str]) -> Value {
    spinney::run(&over(words, overrides)).unwrap().result.into()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn optimal_equals_an_exhaustive_search(words in distinct("[a-g]{2,3}", 45), budget in 0..40u64) {
        let of_length = |length| Vec::from_iter(words.iter().filter(|word| word.len() == length));
        let best = fewest(&of_length(2), "abcdefg") + fewest(&of_length(3), "abcdefg");
        let full = result(&words, &["strategy=optimal"]);
        prop_assert_eq!(json!([full["misses"], full["lower_bound"], full["proved"]]), json!([best, best, true]));

        let cut = result(&words, &["strategy=optimal", &format!("budget={budget}")]);
        let [lower, misses] = ["lower_bound", "misses"].map(|name| cut[name].as_u64().unwrap());
        prop_assert!(lower <= best && misses <= result(&words, &["strategy=presence"])["misses"].as_u64().unwrap());
        prop_assert_eq!(&cut["proved"], lower == misses);
    }
}

#[test]
fn both_give_the_same_games_on_any_tier_and_thread_count() {
    let words: Vec<String> = ENGLISH.lines().step_by(60).map(str::to_owned).collect();
    for overrides in [
        ["strategy=optimal", "budget=300"],
        ["strategy=ngram", "secrets=['spinney','über','a','rounds']"],
    ] {
        let scenario = over(&words, &overrides);
        let plain = on_threads(1, || games(&scenario.clone().with_fastest_tier(Tier::Entities)));
        assert_eq!(on_threads(7, || games(&scenario)), plain);
    }
}

#[test]
fn ngram_wins_most_words_that_it_has_not_seen() {
    let (unseen, known): (Vec<_>, Vec<_>) =
        ENGLISH.lines().enumerate().partition(|(line, _)| line % 200 == 0);
    let known: Vec<String> = known.into_iter().map(|(_, word)| word.to_owned()).collect();
    let secrets = format!("secrets={:?}", Vec::from_iter(unseen.iter().map(|(_, word)| word)));
    let won = |strategy| result(&known, &[strategy, &secrets, "lives=6"])["won"].as_u64().unwrap();
    assert!(won("strategy=ngram") > 115 && won("strategy=presence") < 70);
}

#[test]
fn ngram_learns_nothing_from_the_secrets() {
    let words: Vec<String> = ENGLISH.lines().step_by(30).map(str::to_owned).collect();
    let first = |secrets| games(&over(&words, &["strategy=ngram", secrets])).swap_remove(0);
    assert_eq!(
        first("secrets=['quixotic']"),
        first("secrets=['quixotic','quixotes','ñandúñandú']")
    );
}

#[test]
fn a_real_game_gets_its_next_letter() {
    let words = ["banana", "bazaar", "cabbal", "hazmat", "madman", "rascal", "sandal", "seaman"]
        .map(str::to_owned);
    let advice = result(&words, &["pattern=_A_ _a?", "missed=e, o", "strategy=presence"]);
    assert_eq!(advice["words_left"], json!(["cabbal", "hazmat", "madman", "rascal", "sandal"]));
    assert_eq!(
        json!([advice["next_letter"], advice["hit_chance"]["l"], advice["hit_chance"]["t"]]),
        json!(["l", 0.6, 0.2])
    );
    let text = Folder::new().run("run hangman --set pattern=_a__a_ --set missed=eo").ok();
    assert_mentions(&text, &["Guess `", "Words left:", "madman"]);
    assert_eq!(
        result_of("hangman", &["pattern=spinne_", "missed=r", "strategy=ngram"])["candidates"],
        0
    );

    // Following the advice from the start plays the game that the strategy plays.
    let words: Vec<String> =
        ENGLISH.lines().filter(|word| word.len() == 4).step_by(25).map(str::to_owned).collect();
    let (secret, game) = games(&over(&words, &["strategy=optimal"])).swap_remove(9);
    for (turn, letter) in game.guessed.char_indices() {
        let tried = &game.guessed[..turn];
        let pattern = format!("pattern={}", secret.replace(|own| !tried.contains(own), "_"));
        let missed = format!("missed={}", tried.replace(|own| secret.contains(own), ""));
        assert_eq!(
            result(&words, &["strategy=optimal", &pattern, &missed])["next_letter"],
            letter.to_string()
        );
    }
}

#[test]
fn an_impossible_game_says_so() {
    for (flags, phrase) in [
        ("pattern=_a_ --set missed=ea", "`a` shows in `pattern`, but has missed"),
        ("pattern=_a_ --set length=4", "has 3 positions"),
        ("pattern=qq_x", "no word in the dictionary fits"),
        ("pattern=_ß_", "no word in the dictionary fits"),
        ("pattern=cat", "needs a blank"),
        ("pattern=c__ --set missed=eo --set lives=2", "lost already"),
        ("pattern=ca_ --set missed=bdefghijklmnopqrstuvwxyz", "every letter has been guessed"),
        ("pattern=c4_", "`4` in `pattern`"),
        ("missed=e", "set its `pattern` too"),
    ] {
        Folder::new().run(&format!("run hangman --set {flags}")).fails(2, &[phrase]);
    }
}
