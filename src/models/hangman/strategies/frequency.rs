//! Guess the letter that occurs most often in the candidates, repeats within a word included.

use super::{Knowledge, Letter, Pruning, Strategy};

pub(super) struct Frequency;

impl Strategy for Frequency {
    fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
        knowledge.best_letter(|_, _, occurrences| occurrences)
    }

    fn pruning(&self) -> Pruning {
        Pruning::AtLeast
    }
}
