//! What a strategy is shown of a game.

use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use smallvec::{SmallVec, smallvec};

use super::dictionary::{WordId, WordStart};
use super::{Dictionary, Game, Letter, Word};
use crate::base::set_bits;

/// The most candidates that one thread counts.
const CHUNK: usize = 1 << 13;

/// With up to `FEW_LETTERS`, every letter is counted. With more, sorting the marks may be quicker:
/// each costs about as much as counting `LETTERS_FOR_A_MARK` letters.
const FEW_LETTERS: usize = 64;
const LETTERS_FOR_A_MARK: usize = 16;

/// How often each mark occurs: for each letter, first occurrences in a word and then repeats.
type MarkCounts = SmallVec<[u32; 128]>;

/// A word that fits a history: a candidate, a secret with that history, or both.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// Where it has the letter last guessed.
    pub positions: u64,
    pub start: WordStart,
    /// Its id, and two flags above that.
    tag: u32,
}

impl Candidate {
    const PLAYED: u32 = 1 << 31;
    const KNOWN: u32 = 1 << 30;

    #[inline]
    pub fn new(id: WordId, is_played: bool, dictionary: &Dictionary) -> Self {
        let flags =
            (u32::from(is_played) * Self::PLAYED) | (u32::from(dictionary.knows(id)) * Self::KNOWN);
        Self { positions: 0, start: dictionary.start_of(id), tag: id | flags }
    }

    /// Its id, if it is the secret of a game with this history.
    #[inline]
    pub fn secret(&self) -> Option<WordId> {
        (self.tag & Self::PLAYED != 0).then_some(self.tag % Self::KNOWN)
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        self.tag & Self::KNOWN != 0
    }

    /// The same word, for a history that its own game does not have.
    pub fn unplayed(&self) -> Self {
        Self { tag: self.tag & !Self::PLAYED, ..*self }
    }
}

/// All that the player knows of a game. The secret is not in it.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    dictionary: &'a Dictionary,
    game: &'a Game,
    candidates: &'a [Candidate],
    pub(super) length: usize,
}

impl<'a> Knowledge<'a> {
    #[inline]
    pub(super) fn new(
        dictionary: &'a Dictionary,
        game: &'a Game,
        candidates: &'a [Candidate],
    ) -> Self {
        Self { dictionary, game, candidates, length: game.length.into() }
    }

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

    /// Whether a letter is still to be guessed.
    #[inline]
    pub(super) fn is_open(self, letter: Letter) -> bool {
        !self.game.has_guessed(letter) && !self.dictionary.is_joiner(letter)
    }

    /// The dictionary's most frequent letter that is still to be guessed.
    pub(super) fn most_frequent_open(self) -> Option<Letter> {
        let mut guessed: SmallVec<[u64; 2]> =
            smallvec![0; self.dictionary.letters().len().div_ceil(64)];
        self.guessed()
            .iter()
            .for_each(|letter| guessed[letter.index() / 64] |= 1 << (letter.index() % 64));
        let is_open =
            |letter: &Letter| guessed[letter.index() / 64] >> (letter.index() % 64) & 1 == 0;
        self.dictionary.by_frequency.iter().copied().find(is_open)
    }

    /// How many guesses missed.
    pub fn misses(self) -> u16 {
        self.game.misses()
    }

    /// The dictionary's words that still fit. A strategy must not depend on their order.
    pub fn candidates(self) -> impl ExactSizeIterator<Item = Word<'a>> + Clone {
        self.candidates.iter().map(move |word| self.dictionary.word_at(word.start, self.length))
    }

    /// The unguessed letter of the candidates with the highest score, the later among equals.
    ///
    /// `score` is given a letter, how many candidates have it, and how often it occurs in them.
    #[inline]
    pub fn best_letter(self, score: impl Fn(Letter, u32, u32) -> u32) -> Option<Letter> {
        // Ranks are above zero, so that the best is a plain maximum with no branch.
        let rank = |letter: Letter, words, occurrences| {
            u64::from(score(letter, words, occurrences)) << 17 | 1 << 16 | u64::from(letter.0)
        };
        let letters = self.dictionary.letters().len();
        if letters > FEW_LETTERS
            && LETTERS_FOR_A_MARK * self.candidates.len() * self.length < letters
        {
            return self.best_of_few(rank);
        }
        let mut counts: MarkCounts = smallvec![0; 2 * letters];
        self.count_hidden_marks(&mut counts);
        let counts = counts.as_chunks_mut().0;
        let mut best = 0;
        self.guessed().iter().for_each(|letter| counts[letter.index()] = [0; 2]);
        for (letter, &mut [words, repeats]) in self.dictionary.letters().zip(counts) {
            best =
                best.max(select_unpredictable(words > 0, rank(letter, words, words + repeats), 0));
        }
        (best > 0).then_some(Letter(best as u16))
    }

    /// Finds the best letter by sorting the candidates' marks, where those are far fewer than the letters.
    #[inline(never)]
    fn best_of_few(self, rank: impl Fn(Letter, u32, u32) -> u64) -> Option<Letter> {
        let hidden =
            |word: Word<'a>| set_bits(self.game.hidden).map(move |position| word.marks()[position]);
        let mut marks = Vec::from_iter(self.candidates().flat_map(hidden));
        marks.sort_unstable();
        let rank_of = |marks: &[u16]| {
            let words = marks.iter().filter(|&mark| mark & 1 == 0).count() as u32;
            (words > 0).then(|| rank(Letter(marks[0] >> 1), words, marks.len() as u32))
        };
        let mut ranks = BinaryHeap::from_iter(
            marks.chunk_by(|one, next| one >> 1 == next >> 1).filter_map(rank_of),
        );
        let best_first = std::iter::from_fn(|| Some(Letter(ranks.pop()? as u16)));
        best_first.into_iter().find(|&letter| !self.game.has_guessed(letter))
    }

    /// Counts the marks at the positions that do not show. Every unguessed letter is among them.
    fn count_hidden_marks(self, counts: &mut MarkCounts) {
        if self.candidates.len() > CHUNK {
            let (one, other) = self.candidates.split_at(self.candidates.len() / 2);
            let mut more = counts.clone();
            let count = |candidates, counts| Self { candidates, ..self }.count_hidden_marks(counts);
            rayon::join(|| count(one, &mut *counts), || count(other, &mut more));
            counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
            return;
        }
        let counts = &mut counts[..];
        for word in self.candidates() {
            for position in set_bits(self.game.hidden) {
                counts[usize::from(word.marks()[position])] += 1;
            }
        }
    }
}
