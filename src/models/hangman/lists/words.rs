//! The distinct, clean words of a list.

use rayon::prelude::*;

use super::spelling::{Flaw, Spelling};

/// About how many bytes of a list go to a thread at a time.
const CHUNK: usize = 1 << 18;

/// Clean words, end to end.
#[derive(Default)]
pub struct Words {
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
pub struct WordList {
    pub parts: Vec<Words>,
    /// For each flaw, how many entries had it, and the first of them.
    skipped: [(usize, String); 4],
}

impl WordList {
    /// From the entries that `entry` finds in the lines of `text`, across threads.
    pub fn of_lines(
        mut text: &str,
        spelling: &Spelling,
        entry: impl Fn(&str) -> Option<&str> + Sync,
    ) -> Self {
        let mut chunks = Vec::new();
        while !text.is_empty() {
            let from = CHUNK.min(text.len());
            let end = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[from..])
                .map_or(text.len(), |end| from + end);
            chunks.push(&text[..end]);
            text = &text[end..];
        }
        let read = |chunk: &str| {
            let words = Words { text: String::with_capacity(chunk.len()), ends: Vec::new() };
            let mut list = Self::from(words);
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\n', b'\r', chunk.as_bytes()).chain([chunk.len()]) {
                let line = &chunk[std::mem::replace(&mut start, end + 1)..end];
                if let Some(entry) = entry(line) {
                    list.add(entry, spelling);
                }
            }
            list
        };
        let mut list = Self::default();
        for part in chunks.into_par_iter().map(read).collect::<Vec<_>>() {
            list.parts.extend(part.parts);
            for ((total, first), (count, example)) in list.skipped.iter_mut().zip(part.skipped) {
                if *total == 0 {
                    *first = example;
                }
                *total += count;
            }
        }
        list
    }

    #[inline]
    pub fn add(&mut self, entry: &str, spelling: &Spelling) {
        match (spelling.clean(entry), self.parts.last_mut()) {
            (Ok(word), Some(words)) => words.push(&word),
            (Ok(word), None) => self.parts.push_mut(Words::default()).push(&word),
            (Err(flaw), _) => match &mut self.skipped[flaw as usize] {
                first @ (0, _) => {
                    let start: String = entry.chars().take(30).collect();
                    *first = (1, start.replace(['\t', '\n', '\r'], " "));
                }
                (count, _) => *count += 1,
            },
        }
    }

    pub fn drop_repeats(&mut self) {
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
