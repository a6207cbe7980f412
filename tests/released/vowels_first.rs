//! A hangman strategy: any vowel that a candidate has comes before any consonant.
//!
//! `cargo run --release --example vowels_first -- run hangman --set strategy=vowels`

use spinney::models::hangman::{Knowledge, Letter, Strategies, Strategy};
use spinney::prelude::*;

struct VowelsFirst;

impl Strategy for VowelsFirst {
    fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
        knowledge.best_letter(|letter, words_with_it, _| {
            let is_vowel = "aeiou".contains(knowledge.dictionary().character(letter));
            words_with_it + if is_vowel { knowledge.candidates().len() as u32 } else { 0 }
        })
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().extend("hangman", |plan| {
        plan.edit(|strategies: &mut Strategies| strategies.add("vowels", |_| Ok(VowelsFirst)));
    }))
}
