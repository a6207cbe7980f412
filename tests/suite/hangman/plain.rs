//! One game of hangman at a time, as its description reads.

use std::collections::BTreeMap;

#[derive(Debug, PartialEq)]
pub struct Played {
    pub guessed: String,
    pub misses: u16,
    pub won: bool,
}

fn most_common(words: &[&String], guessed: &str, counts_repeats: bool) -> Option<char> {
    let mut counts = BTreeMap::new();
    for word in words {
        let letters = word
            .char_indices()
            .filter(|&(at, letter)| counts_repeats || word.find(letter) == Some(at));
        letters.for_each(|(_, letter)| *counts.entry(letter).or_insert(0) += 1);
    }
    counts
        .into_iter()
        .filter(|&(letter, _)| !guessed.contains(letter))
        .max_by_key(|&(letter, count)| (count, letter))
        .map(|(letter, _)| letter)
}

pub fn positions(word: &str, letter: char) -> Vec<usize> {
    word.chars().enumerate().filter(|&(_, other)| other == letter).map(|(at, _)| at).collect()
}

pub fn play(dictionary: &[String], secret: &str, strategy: &str, lives: Option<u16>) -> Played {
    let (all, is_frequency): (Vec<_>, _) = (dictionary.iter().collect(), strategy == "frequency");
    let mut candidates: Vec<_> =
        dictionary.iter().filter(|word| word.chars().count() == secret.chars().count()).collect();
    let mut game = Played { guessed: String::new(), misses: 0, won: false };
    while !game.won && Some(game.misses) != lives {
        let Some(letter) = most_common(&candidates, &game.guessed, is_frequency)
            .or_else(|| most_common(&all, &game.guessed, true))
        else {
            break;
        };
        let shown = positions(secret, letter);
        candidates.retain(|word| {
            let own = positions(word, letter);
            own == shown
                || (is_frequency && !shown.is_empty() && shown.iter().all(|at| own.contains(at)))
        });
        game.guessed.push(letter);
        game.misses += u16::from(shown.is_empty());
        game.won = secret.chars().all(|letter| game.guessed.contains(letter));
    }
    game
}
