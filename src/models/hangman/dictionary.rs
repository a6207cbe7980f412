//! The words, with their letters numbered.

use std::cmp::Reverse;
use std::{fmt, mem};

use bevy_ecs::prelude::*;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x16};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lists::{JOINERS, LONGEST, WordList, Words};
use crate::base::Error;

const MOST_LETTERS: usize = 1 << 15;

/// A letter of a [`Dictionary`]. Letters sort by code point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Letter(pub(super) u16);

impl Letter {
    /// Its place among the dictionary's [`letters`](Dictionary::letters).
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A word's place in the dictionary. Secrets from outside it come after its own words.
pub(super) type WordId = u32;

/// Where a word's letters start among all the dictionary's. With a length, it is the word.
pub(super) type WordStart = u32;

/// How many marks are compared at once. As many spare ones follow the last word.
const LANES: usize = 16;

/// A word of a [`Dictionary`].
#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// Its marks, and those of the words after it.
    onwards: &'a [u16],
    length: usize,
}

impl<'a> Word<'a> {
    /// For each position, twice the letter's index, plus one if the letter has come before.
    #[inline]
    pub(super) fn marks(self) -> &'a [u16] {
        &self.onwards[..self.length]
    }

    /// Its letters in order.
    #[inline]
    pub fn letters(self) -> impl ExactSizeIterator<Item = Letter> + Clone + use<'a> {
        self.marks().iter().map(|&mark| Letter(mark >> 1))
    }

    /// Where it has `letter`, as a bit for each position with the first lowest.
    #[inline]
    pub fn positions(self, letter: Letter) -> u64 {
        let matches = |from: usize| {
            let marks = &self.onwards[from..from + LANES];
            dispatch!(Level::baseline(), simd => (u16x16::from_slice(simd, marks) >> 1).simd_eq(letter.0).to_bitmask())
                << from
        };
        let mut positions = matches(0);
        if self.length > LANES {
            (LANES..self.length).step_by(LANES).for_each(|from| positions |= matches(from));
        }
        positions & self.all_positions()
    }

    #[inline]
    pub(super) fn all_positions(self) -> u64 {
        u64::MAX >> (LONGEST - self.length.max(1))
    }
}

impl PartialEq for Word<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.marks() == other.marks()
    }
}

impl Eq for Word<'_> {}

impl fmt::Debug for Word<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.letters()).finish()
    }
}

/// The words that the player knows, and the letters that the games use.
#[derive(Resource)]
pub struct Dictionary {
    alphabet: Vec<char>,
    marks: Vec<u16>,
    /// Where each word starts in `marks`, and how long it is.
    starts: Vec<WordStart>,
    lengths: Vec<u8>,
    /// How many words the player knows. Any after them are secrets from outside.
    known: usize,
    /// The letters of the known words, the most frequent first and the later first among equals.
    pub(super) by_frequency: Vec<Letter>,
    pub(super) in_play: InPlay,
    /// How many of the first letters are the spaces, apostrophes and hyphens of phrases.
    joiners: u16,
    /// If there are any, a number for how each word looks at the start of a game.
    shapes: Vec<u32>,
}

/// Which known words a secret may be, as far as the player can tell before guessing.
pub(super) enum InPlay {
    /// A bit for each length that a secret has.
    Lengths(u128),
    Only(Vec<WordId>),
}

/// How often each code point occurs, up to the highest that does.
fn count_letters(parts: &[Words]) -> Vec<u64> {
    let count = |words: &Words| {
        let mut counts = vec![0; 128];
        for letter in words.text.chars().map(|letter| letter as usize) {
            if counts.len() <= letter {
                counts.resize(letter + 1, 0);
            }
            counts[letter] += 1;
        }
        counts
    };
    parts.par_iter().map(count).reduce(Vec::new, |one, other| {
        let (mut long, short) = if one.len() > other.len() { (one, other) } else { (other, one) };
        long.iter_mut().zip(short).for_each(|(sum, count)| *sum += count);
        long
    })
}

impl Dictionary {
    pub(super) fn new(known: WordList, outsiders: Words) -> Result<Self, Error> {
        let counts = count_letters(&known.parts);
        let known_count = known.len();
        let mut parts = known.parts;
        let used = counts
            .iter()
            .zip(0..)
            .filter(|&(&count, _)| count > 0)
            .filter_map(|(_, code)| char::from_u32(code));
        let mut alphabet: Vec<char> = used.chain(outsiders.text.chars()).collect();
        alphabet.sort_unstable();
        alphabet.dedup();
        if alphabet.len() > MOST_LETTERS {
            return Err(Error::input(format!(
                "the words use {} different letters, and the limit is {MOST_LETTERS}",
                alphabet.len()
            ))
            .help("name the letters to keep in `alphabet`"));
        }
        let frequency =
            |letter: &Letter| counts.get(alphabet[letter.index()] as usize).copied().unwrap_or(0);
        let joiners = alphabet.iter().take_while(|letter| JOINERS.contains(letter)).count() as u16;
        let mut by_frequency: Vec<Letter> = (joiners..alphabet.len() as u16)
            .map(Letter)
            .filter(|letter| frequency(letter) > 0)
            .collect();
        by_frequency.sort_by_key(|letter| Reverse((frequency(letter), *letter)));

        parts.push(outsiders);
        let (marks, starts, lengths) = encode(&parts, &alphabet);
        let shapes = if joiners > 0 { shapes(&parts) } else { Vec::new() };
        Ok(Self {
            alphabet,
            marks,
            starts,
            lengths,
            known: known_count,
            by_frequency,
            in_play: InPlay::Lengths(u128::MAX),
            joiners,
            shapes,
        })
    }

    #[cfg(test)]
    pub(super) fn of(words: &[&str]) -> Self {
        let mut known = Words::default();
        words.iter().for_each(|word| known.push(word));
        Self::new(known.into(), Words::default()).unwrap()
    }

    /// Every letter, in order of code point. With `phrases`, those that join words come first.
    pub fn letters(&self) -> impl ExactSizeIterator<Item = Letter> + Clone + use<> {
        (0..self.alphabet.len() as u16).map(Letter)
    }

    /// Whether a letter is a space, an apostrophe or a hyphen, which shows from the start.
    #[inline]
    pub fn is_joiner(&self, letter: Letter) -> bool {
        letter.0 < self.joiners
    }

    /// The positions of a word that do not show at the start.
    #[inline]
    pub(super) fn blanks(&self, word: Word) -> u64 {
        (0..self.joiners)
            .fold(word.all_positions(), |blanks, joiner| blanks & !word.positions(Letter(joiner)))
    }

    /// The letter for a lower-case character, if any word has it.
    pub fn letter(&self, character: char) -> Option<Letter> {
        self.alphabet.binary_search(&character).ok().map(|index| Letter(index as u16))
    }

    /// The character for a letter.
    pub fn character(&self, letter: Letter) -> char {
        self.alphabet.get(letter.index()).copied().unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Letters as text.
    pub fn spell(&self, letters: impl IntoIterator<Item = Letter>) -> String {
        letters.into_iter().map(|letter| self.character(letter)).collect()
    }

    /// A word as it is written, with Greek's other sigma at its end.
    pub(super) fn write(&self, word: Word) -> String {
        let spelled = self.spell(word.letters());
        match self.letter('σ').is_some() && self.letter('ς').is_none() {
            true => spelled.replace('σ', "Σ").to_lowercase(),
            false => spelled,
        }
    }

    /// The words that the player knows, in the order of their list.
    pub fn words(&self) -> impl ExactSizeIterator<Item = Word<'_>> + Clone {
        (0..self.known as WordId).map(|id| self.word(id))
    }

    /// The known words that a strategy needs to prepare for: the ones that have the length of a
    /// secret, or that fit the `pattern` of a real game.
    pub fn words_in_play(&self) -> impl Iterator<Item = Word<'_>> {
        let ids = (0..self.known as WordId).filter(|id| match &self.in_play {
            InPlay::Lengths(lengths) => lengths >> self.word(*id).length & 1 == 1,
            InPlay::Only(ids) => ids.binary_search(id).is_ok(),
        });
        ids.map(|id| self.word(id))
    }

    #[inline]
    pub(super) fn word(&self, id: WordId) -> Word<'_> {
        self.word_at(self.start_of(id), self.lengths[id as usize].into())
    }

    #[inline]
    pub(super) fn start_of(&self, id: WordId) -> WordStart {
        self.starts[id as usize]
    }

    #[inline]
    pub(super) fn word_at(&self, start: WordStart, length: usize) -> Word<'_> {
        Word { onwards: &self.marks[start as usize..], length }
    }

    /// How many words there are, secrets from outside included.
    pub(super) fn word_count(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub(super) fn knows(&self, id: WordId) -> bool {
        (id as usize) < self.known
    }

    /// A number that words share if they look alike at the start. Without phrases it is the length.
    #[inline]
    pub(super) fn shape(&self, id: WordId) -> usize {
        self.shapes
            .get(id as usize)
            .map_or(self.lengths[id as usize].into(), |&shape| shape as usize)
    }

    /// The known words of each shape.
    pub(super) fn by_shape(&self) -> Vec<Vec<WordId>> {
        self.first_by_shape(self.known)
    }

    /// The first `count` words by shape. They may include secrets from outside.
    pub(super) fn first_by_shape(&self, count: usize) -> Vec<Vec<WordId>> {
        let mut lists =
            vec![Vec::new(); self.shapes.iter().max().map_or(LONGEST, |&last| last as usize) + 1];
        (0..count as WordId).for_each(|id| lists[self.shape(id)].push(id));
        lists
    }
}

fn shapes(parts: &[Words]) -> Vec<u32> {
    let mut numbers = foldhash::HashMap::default();
    let number = |word: &str| {
        let shape = word.replace(|letter| !JOINERS.contains(&letter), "_");
        let next = numbers.len() as u32;
        *numbers.entry(shape).or_insert(next)
    };
    parts.iter().flat_map(Words::iter).map(number).collect()
}

/// The marks of all words, and each word's start and length.
///
/// Within a part, words of one length lie together, since a game's candidates are all as long.
fn encode(parts: &[Words], alphabet: &[char]) -> (Vec<u16>, Vec<WordStart>, Vec<u8>) {
    let mut indices = vec![0; alphabet.last().map_or(0, |&last| last as usize + 1)];
    alphabet.iter().zip(0u16..).for_each(|(&letter, index)| indices[letter as usize] = index);
    let sizes: Vec<usize> = parts.iter().map(|words| words.text.chars().count()).collect();
    let count = parts.iter().map(Words::len).sum();
    let mut all = (vec![0; sizes.iter().sum::<usize>() + LANES], vec![0; count], vec![0; count]);
    let mut marks = &mut all.0[..];
    let mut starts = &mut all.1[..];
    let mut lengths = &mut all.2[..];
    let mut end = 0;
    let shares = parts.iter().zip(sizes).filter_map(|(words, size)| {
        let offset = end;
        let ids = ..words.len();
        end += size;
        let share =
            (marks.split_off_mut(..size)?, starts.split_off_mut(ids)?, lengths.split_off_mut(ids)?);
        Some((words, offset, share))
    });
    shares.collect::<Vec<_>>().into_par_iter().for_each(
        |(words, offset, (marks, starts, lengths))| {
            let mut next = [0; LONGEST + 2];
            let is_ascii = marks.len() == words.text.len();
            for (word, length) in words.iter().zip(&mut *lengths) {
                *length = if is_ascii { word.len() } else { word.chars().count() } as u8;
                next[usize::from(*length) + 1] += usize::from(*length);
            }
            (1..next.len()).for_each(|length| next[length] += next[length - 1]);
            let mut last_seen_in = vec![usize::MAX; alphabet.len()];
            for (number, (word, start)) in words.iter().zip(starts).enumerate() {
                let at = &mut next[usize::from(lengths[number])];
                *start = (offset + *at) as WordStart;
                for (mark, letter) in marks[*at..].iter_mut().zip(word.chars()) {
                    let index = indices[letter as usize];
                    let is_repeat =
                        mem::replace(&mut last_seen_in[usize::from(index)], number) == number;
                    *mark = index << 1 | u16::from(is_repeat);
                }
                *at += usize::from(lengths[number]);
            }
        },
    );
    all
}
