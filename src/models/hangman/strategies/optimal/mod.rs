//! The fewest misses over the whole dictionary, or the best that a budget finds.

mod search;

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::json;

use self::search::{Key, Search, Solution, key_of};
use super::presence::Presence;
use super::{Dictionary, Knowledge, Letter, Strategy, check_alphabet};
use crate::{Error, Fields};

pub(super) struct Optimal {
    letters: HashMap<Key, Letter>,
    lower_bound: u64,
    unproved_lengths: Vec<usize>,
}

impl Optimal {
    /// Each shape of word is a search of its own, with its own budget, so threads change nothing.
    pub fn new(dictionary: &Dictionary, budget: u64) -> Result<Self, Error> {
        check_alphabet("optimal", dictionary)?;
        let mut by_shape = BTreeMap::<_, Vec<_>>::new();
        for word in dictionary.words_in_play() {
            let joiners =
                word.letters().enumerate().filter(|&(_, letter)| dictionary.is_joiner(letter));
            by_shape.entry((word.letters().len(), Vec::from_iter(joiners))).or_default().push(word);
        }
        let solve = |((length, _), words)| {
            (length, Search::new(words, dictionary.letters().len()).run(budget))
        };
        let solved: Vec<(usize, Solution)> =
            Vec::from_iter(by_shape).into_par_iter().with_max_len(1).map(solve).collect();
        let unproved = solved.iter().filter(|(_, solution)| solution.lower_bound < solution.misses);
        let mut unproved_lengths: Vec<usize> = unproved.map(|&(length, _)| length).collect();
        unproved_lengths.dedup();
        Ok(Self {
            unproved_lengths,
            lower_bound: solved.iter().map(|(_, solution)| solution.lower_bound).sum(),
            letters: solved.into_iter().flat_map(|(_, solution)| solution.letters).collect(),
        })
    }
}

impl Strategy for Optimal {
    /// Where the search had no choice to make, the most common letter is as good as any.
    fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
        let key = knowledge.candidates().map(key_of).fold(0, Key::wrapping_add);
        self.letters.get(&key).copied().or_else(|| Presence.choose(knowledge))
    }

    fn results(&self) -> Fields {
        let values = [
            ("proved", json!(self.unproved_lengths.is_empty())),
            ("lower_bound", json!(self.lower_bound)),
            ("unproved_lengths", json!(self.unproved_lengths)),
        ];
        values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
