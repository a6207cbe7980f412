//! What makes an entry a word: its case, its letters, and the marks between the words of a phrase.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::base::Error;

/// The most letters in a word, so that a set of its positions fits a `u64`.
pub const LONGEST: usize = 64;

/// What a phrase has beside letters. They sort before every letter.
pub const JOINERS: [char; 3] = [' ', '\'', '-'];

/// Why an entry is not a word.
#[derive(Clone, Copy)]
pub enum Flaw {
    NotLetters,
    Phrase,
    OutsideAlphabet,
    TooLong,
}

impl Flaw {
    pub const ALL: [Self; 4] =
        [Self::NotLetters, Self::Phrase, Self::OutsideAlphabet, Self::TooLong];

    pub fn describe(self) -> &'static str {
        match self {
            Self::NotLetters => "something other than letters",
            Self::Phrase => "a space, a hyphen or an apostrophe, which `phrases = true` allows",
            Self::OutsideAlphabet => "letters outside `alphabet`",
            Self::TooLong => "more than 64 letters",
        }
    }
}

pub fn is_letter(letter: char) -> bool {
    matches!(
        letter.general_category_group(),
        GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark
    )
}

#[derive(Clone, Default)]
pub struct Spelling {
    /// The letters that are allowed, sorted.
    pub alphabet: Option<Vec<char>>,
    pub has_phrases: bool,
    /// Whether I is the capital of ı, as in Turkish.
    pub has_dotless_i: bool,
    /// Whether the words are of no language, so that letters are only made small and composed.
    pub has_no_language: bool,
}

impl Spelling {
    /// Takes a code such as `tr`, `tr_TR` or `pt-BR`.
    pub fn set_language(&mut self, code: &str) -> Result<(), Error> {
        let language = code.split(['_', '-']).next().unwrap_or(code).to_ascii_lowercase();
        if !(2..=3).contains(&language.len())
            || !language.bytes().all(|byte| byte.is_ascii_lowercase())
        {
            return Err(Error::param(
                "language",
                format!("`{code}` is not the code of a language"),
            )
            .help("write one such as `tr` or `de`"));
        }
        self.has_no_language = language == "zxx";
        self.has_dotless_i = ["tr", "tur", "az", "aze", "crh"].contains(&language.as_str());
        Ok(())
    }

    /// Composes a text and puts it in lower case, with one sigma, one apostrophe and one hyphen.
    pub fn fold(&self, text: &str) -> String {
        if self.has_no_language {
            return text.to_lowercase().nfc().collect();
        }
        let undotted =
            text.nfc().map(|letter| if letter == 'I' && self.has_dotless_i { 'ı' } else { letter });
        let plain = |letter| match letter {
            '\u{307}' => None,
            'ς' => Some('σ'),
            '’' | '‘' => Some('\''),
            '\u{2010}' | '\u{2011}' => Some('-'),
            '\u{a0}' => Some(' '),
            _ => Some(letter),
        };
        let small = undotted.flat_map(|letter| letter.to_lowercase().take(1));
        small.nfc().filter_map(plain).collect()
    }

    /// An entry as a word.
    #[inline]
    pub fn clean<'a>(&self, entry: &'a str) -> Result<Cow<'a, str>, Flaw> {
        // Small Latin and Cyrillic letters are most of most lists, and folding leaves them as they are.
        let is_folded = |letter: char| {
            matches!(letter, 'a'..='z' | 'ß'..='ɏ' | 'а'..='џ') && letter.is_lowercase()
        };
        let word = if entry.len() > 16 * LONGEST {
            return Err(Flaw::TooLong);
        } else if entry.bytes().all(|byte| byte.is_ascii_lowercase())
            || entry.chars().all(is_folded)
        {
            Cow::Borrowed(entry)
        } else {
            Cow::Owned(self.word_or_phrase(self.fold(entry))?)
        };
        let is_outside = |alphabet: &Vec<char>| {
            word.chars().any(|letter| {
                alphabet.binary_search(&letter).is_err() && !JOINERS.contains(&letter)
            })
        };
        if word.is_empty() {
            Err(Flaw::NotLetters)
        } else if self.alphabet.as_ref().is_some_and(is_outside) {
            Err(Flaw::OutsideAlphabet)
        } else if word.len() > LONGEST && word.chars().count() > LONGEST {
            Err(Flaw::TooLong)
        } else {
            Ok(word)
        }
    }

    fn word_or_phrase(&self, folded: String) -> Result<String, Flaw> {
        let mut others = folded.chars().filter(|&letter| !is_letter(letter)).peekable();
        match others.peek().is_none() {
            true => Ok(folded),
            _ if !others.all(|letter| JOINERS.contains(&letter)) || !folded.contains(is_letter) => {
                Err(Flaw::NotLetters)
            }
            _ if self.has_phrases => Ok(Vec::from_iter(folded.split_whitespace()).join(" ")),
            _ => Err(Flaw::Phrase),
        }
    }
}
