//! What a strategy is shown of a game.

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::dictionary::WordId;
use super::{Dictionary, Game, Letter, Word};

/// Candidates to a thread's share of a count. Fewer stay on one thread.
const CHUNK: usize = 1 << 13;

/// How often each mark occurs: for each letter, first occurrences in a word and then repeats.
type MarkCounts = SmallVec<[u32; 128]>;

/// All that the player knows of a game. The secret is not in it.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub(super) dictionary: &'a Dictionary,
    pub(super) game: &'a Game,
    pub(super) candidates: &'a [WordId],
}

impl<'a> Knowledge<'a> {
    /// The dictionary.
    pub fn dictionary(self) -> &'a Dictionary {
        self.dictionary
    }

    /// The letter that shows at each position, if one does.
    pub fn pattern(self) -> impl ExactSizeIterator<Item = Option<Letter>> + Clone + 'a {
        self.game.pattern(self.dictionary)
    }

    /// The letters tried, in order.
    pub fn guessed(self) -> &'a [Letter] {
        self.game.guessed()
    }

    /// How many of them missed.
    pub fn misses(self) -> u16 {
        self.game.misses()
    }

    /// The dictionary's words that still fit, in its order.
    pub fn candidates(self) -> impl ExactSizeIterator<Item = Word<'a>> + Clone {
        self.candidates.iter().map(|&id| self.dictionary.word(id))
    }

    /// The unguessed letter of the candidates with the highest score, the later among equals.
    ///
    /// `score` is given a letter, how many candidates have it, and how often it occurs in them.
    #[inline]
    pub fn best_letter<S: Ord>(self, score: impl Fn(Letter, u32, u32) -> S) -> Option<Letter> {
        if let &[only] = self.candidates {
            let word = self.dictionary.word(only);
            let letters = word.letters().enumerate().filter(|&(position, letter)| {
                // The secret's own letters are guessed exactly where they show.
                if only == self.game.secret {
                    self.game.revealed >> position & 1 == 0
                } else {
                    !self.guessed().contains(&letter)
                }
            });
            let occurrences =
                |letter| word.letters().filter(|&other| other == letter).count() as u32;
            return letters
                .map(|(_, letter)| (score(letter, 1, occurrences(letter)), letter))
                .max()
                .map(|(_, letter)| letter);
        }
        let mut counts = self.count_marks();
        self.guessed().iter().for_each(|letter| counts[2 * letter.index()] = 0);
        let letters = self
            .dictionary
            .letters()
            .zip(counts.as_chunks().0)
            .filter(|(_, [words, _])| *words > 0);
        letters
            .map(|(letter, &[words, repeats])| (score(letter, words, words + repeats), letter))
            .max()
            .map(|(_, letter)| letter)
    }

    pub(super) fn count_marks(self) -> MarkCounts {
        let count = |ids: &[WordId]| {
            let mut counts: MarkCounts = smallvec![0; 2 * self.dictionary.letters().len()];
            let table = &mut counts[..];
            ids.iter()
                .flat_map(|&id| self.dictionary.word(id).0)
                .for_each(|&mark| table[usize::from(mark)] += 1);
            counts
        };
        if self.candidates.len() <= CHUNK {
            return count(self.candidates);
        }
        let add = |one: MarkCounts, other: MarkCounts| {
            one.iter().zip(other).map(|(one, other)| one + other).collect()
        };
        self.candidates.par_chunks(CHUNK).map(count).reduce_with(add).unwrap_or_default()
    }
}
