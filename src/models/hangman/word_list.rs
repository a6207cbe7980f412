//! The distinct, clean words of a list.

use std::borrow::Cow;

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::layout::Layout;
use crate::base::{Error, Notes};
use crate::input::Text;

/// The most letters in a word, so that a set of its positions fits a `u64`.
pub(super) const LONGEST: usize = 64;

/// The most entries in a list.
const MOST_ENTRIES: usize = 64_000_000;

/// Bytes to a thread's share of a list.
const CHUNK: usize = 1 << 18;

/// Why an entry is not a word.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    NotLetters,
    OutsideAlphabet,
    TooLong,
}

impl Flaw {
    const ALL: [Self; 3] = [Self::NotLetters, Self::OutsideAlphabet, Self::TooLong];

    pub fn describe(self) -> &'static str {
        match self {
            Self::NotLetters => "something other than letters",
            Self::OutsideAlphabet => "letters outside `alphabet`",
            Self::TooLong => "more than 64 letters",
        }
    }
}

pub(super) fn is_letter(letter: char) -> bool {
    matches!(
        letter.general_category_group(),
        GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark
    )
}

/// Composed and in lower case.
pub(super) fn fold(text: &str) -> String {
    text.to_lowercase().nfc().collect()
}

/// An entry as a word. `alphabet` must be sorted.
#[inline]
pub(super) fn clean<'a>(entry: &'a str, alphabet: Option<&[char]>) -> Result<Cow<'a, str>, Flaw> {
    // Small Latin and Cyrillic letters are most of most lists, and folding leaves them as they are.
    let is_folded =
        |letter: char| matches!(letter, 'a'..='z' | 'ß'..='ɏ' | 'а'..='џ') && letter.is_lowercase();
    let word = if entry.len() > 16 * LONGEST {
        return Err(Flaw::TooLong);
    } else if entry.bytes().all(|byte| byte.is_ascii_lowercase()) || entry.chars().all(is_folded) {
        Cow::Borrowed(entry)
    } else {
        Cow::Owned(
            Some(fold(entry)).filter(|word| word.chars().all(is_letter)).ok_or(Flaw::NotLetters)?,
        )
    };
    if word.is_empty() {
        Err(Flaw::NotLetters)
    } else if alphabet
        .is_some_and(|alphabet| word.chars().any(|letter| alphabet.binary_search(&letter).is_err()))
    {
        Err(Flaw::OutsideAlphabet)
    } else if word.len() > LONGEST && word.chars().count() > LONGEST {
        Err(Flaw::TooLong)
    } else {
        Ok(word)
    }
}

/// Clean words, end to end.
#[derive(Default)]
pub(super) struct Words {
    pub text: String,
    ends: Vec<u32>,
}

impl Words {
    pub fn push(&mut self, word: &str) {
        self.text.push_str(word);
        self.ends.push(self.text.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.ends.iter().scan(0, |start, &end| {
            Some(&self.text[std::mem::replace(start, end as usize)..end as usize])
        })
    }
}

/// The distinct words of a list in their first order, in parts that threads can share out.
#[derive(Default)]
pub(super) struct WordList {
    pub parts: Vec<Words>,
    /// For each flaw, how many entries had it, and the first of them.
    skipped: [(usize, String); 3],
}

impl WordList {
    /// Fails, saying what the text does hold, if no entry is a word.
    pub fn read(text: &Text, alphabet: Option<&[char]>, notes: &Notes) -> Result<Self, Error> {
        let (layout, mut rest) = Layout::of(text, notes);
        if rest.len() > MOST_ENTRIES
            && memchr::memchr_iter(b'\n', rest.as_bytes())
                .count()
                .max(memchr::memchr_iter(b'\r', rest.as_bytes()).count())
                > MOST_ENTRIES
        {
            return Err(text
                .error(format!(
                    "`{}` has more than {MOST_ENTRIES} lines, the limit for a word list",
                    text.origin()
                ))
                .help("use a shorter list"));
        }
        let mut chunks = Vec::new();
        while !rest.is_empty() {
            let from = CHUNK.min(rest.len());
            let end = memchr::memchr2(b'\n', b'\r', &rest.as_bytes()[from..])
                .map_or(rest.len(), |end| from + end);
            chunks.push(&rest[..end]);
            rest = &rest[end..];
        }
        let mut list = Self::default();
        for part in chunks
            .into_par_iter()
            .map(|chunk| Self::read_chunk(chunk, layout, alphabet))
            .collect::<Vec<_>>()
        {
            list.parts.extend(part.parts);
            for (all, (count, example)) in list.skipped.iter_mut().zip(part.skipped) {
                *all =
                    (all.0 + count, if all.0 == 0 { example } else { std::mem::take(&mut all.1) });
            }
        }
        list.drop_repeats();
        match (list.len(), list.describe_skipped()) {
            (0, skipped) => Err(text
                .error(format!(
                    "`{}` has no usable word: {}",
                    text.origin(),
                    skipped.as_deref().unwrap_or("it is empty")
                ))
                .help("write one word a line, alone or beside columns of numbers")),
            (_, skipped) => {
                skipped.inspect(|skipped| notes.add(format!("{}: {skipped}", text.origin())));
                Ok(list)
            }
        }
    }

    fn read_chunk(chunk: &str, layout: Layout, alphabet: Option<&[char]>) -> Self {
        let (mut list, mut words) =
            (Self::default(), Words { text: String::with_capacity(chunk.len()), ends: Vec::new() });
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', chunk.as_bytes()).chain([chunk.len()]) {
            let line = chunk[std::mem::replace(&mut start, end + 1)..end]
                .trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
            if line.is_empty() {
                continue;
            }
            match clean(layout.entry(line), alphabet) {
                Ok(word) => words.push(&word),
                Err(flaw) => match &mut list.skipped[flaw as usize] {
                    first @ (0, _) => {
                        *first = (1, line.replace('\t', " ").chars().take(30).collect())
                    }
                    (count, _) => *count += 1,
                },
            }
        }
        list.parts.push(words);
        list
    }

    fn drop_repeats(&mut self) {
        let rises = |words: &Words| words.iter().is_sorted_by(|one, other| one < other);
        let ends = self
            .parts
            .iter()
            .flat_map(|words| words.iter().next().into_iter().chain(words.iter().skip(1).last()));
        if self.parts.par_iter().all(rises) && ends.is_sorted_by(|one, other| one < other) {
            return;
        }
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(self.len(), Default::default());
        let fresh = self.parts.iter().map(|words| {
            let mut fresh = Words::default();
            words.iter().filter(|&word| seen.insert(word)).for_each(|word| fresh.push(word));
            fresh
        });
        self.parts = fresh.collect();
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Words::len).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(Words::iter)
    }

    /// A sentence about the entries that were skipped, if any were.
    pub fn describe_skipped(&self) -> Option<String> {
        let kinds = Flaw::ALL.iter().zip(&self.skipped).filter(|(_, (count, _))| *count > 0);
        let kinds: Vec<String> = kinds
            .map(|(flaw, (count, example))| {
                format!("{count} with {}, such as `{example}`", flaw.describe())
            })
            .collect();
        let total: usize = self.skipped.iter().map(|(count, _)| count).sum();
        (total > 0).then(|| {
            format!(
                "skipped {total} {} ({})",
                if total == 1 { "entry" } else { "entries" },
                kinds.join("; ")
            )
        })
    }
}

impl From<Words> for WordList {
    fn from(words: Words) -> Self {
        Self { parts: vec![words], ..Self::default() }
    }
}
