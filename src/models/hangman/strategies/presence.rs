//! Guess the letter that the most candidates have: the one least likely to miss.

use super::{Knowledge, Letter, Strategy};

pub(super) struct Presence;

impl Strategy for Presence {
    fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
        knowledge.best_letter(|_, words, _| words)
    }
}
