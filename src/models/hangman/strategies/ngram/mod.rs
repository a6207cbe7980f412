//! For secrets outside the dictionary: guess the letter that a word like its words most likely has.

mod contexts;
mod lattice;

use self::contexts::Contexts;
use self::lattice::Lattice;
use super::{Dictionary, Knowledge, Letter, Strategy, check_alphabet};
use crate::Error;

const BEAM: f32 = 2e-4;

/// The model leans towards the words that it has learned, but the secret is taken to be none of
/// them. So this much of their share is taken away, once they are few enough to matter.
const DISTRUST: f64 = 0.99;
const FEW_CANDIDATES: usize = 300;

pub(super) struct Ngram(Contexts);

impl Ngram {
    pub fn new(dictionary: &Dictionary) -> Result<Self, Error> {
        check_alphabet("ngram", dictionary).map(|()| Self(Contexts::learn(dictionary)))
    }
}

impl Strategy for Ngram {
    fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
        let chances = self.chances(knowledge)?.into_iter();
        chances.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(letter, _)| letter)
    }

    fn chances(&self, knowledge: Knowledge) -> Option<Vec<(Letter, f64)>> {
        let letters = self.0.boundary();
        // Only the dictionary's own letters are open: any other would give a secret away.
        let is_open = |letter: &Letter| self.0.knows(letter.index()) && knowledge.is_open(*letter);
        let open: Vec<Letter> = knowledge.dictionary().letters().filter(is_open).collect();
        let indices: Vec<usize> = open.iter().map(|letter| letter.index()).collect();
        let shown: Vec<Option<usize>> =
            knowledge.pattern().map(|letter| letter.map(Letter::index)).collect();
        let allowed: Vec<&[usize]> = shown
            .iter()
            .map(|letter| if letter.is_some() { letter.as_slice() } else { &indices })
            .collect();
        let lattice = (!open.is_empty()).then(|| Lattice::new(&self.0, &allowed, BEAM))?;

        let mut shares: Vec<f64> = lattice.shares.iter().map(|&share| share.into()).collect();
        if knowledge.candidates().len() < FEW_CANDIDATES {
            let mut known: Vec<_> = knowledge
                .candidates()
                .filter_map(|word| Some((lattice.share_of(word)?, word)))
                .collect();
            // Candidates come in no fixed order, and the order of a sum shows in its last bits.
            known.sort_by(|one, other| one.0.total_cmp(&other.0));
            for (share, word) in known {
                let spots = shares.chunks_mut(letters).zip(word.letters());
                spots.for_each(|(shares, letter)| {
                    shares[letter.index()] -= DISTRUST * f64::from(share)
                });
            }
        }
        let mut misses = vec![1.0; open.len()];
        for (shares, _) in shares.chunks(letters).zip(&shown).filter(|(_, shown)| shown.is_none()) {
            let share = |letter: usize| shares[letter].max(1e-9);
            let total: f64 = indices.iter().map(|&letter| share(letter)).sum();
            misses
                .iter_mut()
                .zip(&indices)
                .for_each(|(miss, &letter)| *miss *= 1.0 - share(letter) / total);
        }
        Some(open.into_iter().zip(misses).map(|(letter, miss)| (letter, 1.0 - miss)).collect())
    }
}
