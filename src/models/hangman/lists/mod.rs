//! Word lists as people have them. Start here.
//!
//! A list is Hunspell's ([`hunspell`]), [`json`], or a [`table`] of one column or more. [`spelling`]
//! makes its entries [`words`].

mod hunspell;
mod json;
mod spelling;
mod table;
mod words;

use self::hunspell::Affixes;
pub(super) use self::spelling::{JOINERS, LONGEST, Spelling, is_letter};
pub(super) use self::words::{WordList, Words};
use super::Hangman;
use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::input::{Form, InputPath, Text, check_room};

const MOST_LINES: usize = 64_000_000;

/// The text of a list, with what its `.aff` says.
pub(super) struct ListText {
    pub text: Text,
    affixes: Option<Affixes>,
}

fn trimmed(line: &str) -> Option<&str> {
    Some(line.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}'))
        .filter(|line| !line.is_empty())
}

impl ListText {
    pub fn of(text: Text) -> Self {
        Self { text, affixes: None }
    }

    /// The file that the parameter `name` gives. The model's `encoding` and `column` hold unless the path
    /// has its own.
    pub fn read(
        plan: &Plan,
        name: &str,
        path: &InputPath,
        params: &Hangman,
    ) -> Result<Self, Error> {
        let affixes = plan.inputs.affixes_of(&path.path)?.map(|(_, bytes)| Affixes::read(&bytes));
        let stated = affixes.as_ref().and_then(|affixes| affixes.encoding.clone());
        let mut path = path.clone();
        path.keys.encoding = path.keys.encoding.or(params.encoding.clone()).or(stated);
        if affixes.is_some() {
            return Ok(Self { text: plan.read(name, &path)?, affixes });
        }
        path.keys.column = path.keys.column.or(params.column.clone());
        plan.read_as(name, &path, Form::Words { has_phrases: params.phrases }).map(Self::of)
    }

    pub fn language(&self) -> Option<&str> {
        self.affixes.as_ref()?.language.as_deref()
    }

    /// Fails, saying what the text does hold, if no entry is a word.
    pub fn words(&self, spelling: &Spelling, notes: &Notes) -> Result<WordList, Error> {
        let text = &self.text;
        let origin = self.text.origin();
        let count = |ending| memchr::memchr_iter(ending, text.as_str().as_bytes()).count();
        let lines = count(b'\n').max(count(b'\r'));
        if lines > MOST_LINES {
            let problem =
                format!("`{origin}` has more than {MOST_LINES} lines, the limit for a word list");
            return Err(text.error(problem).help("use a shorter list"));
        }
        // The words are copied twice and then take two bytes a letter. Each also has a place in a set.
        check_room(origin, 4 * text.as_str().len() as u64 + 56 * lines as u64)?;
        let mut list = match &self.affixes {
            Some(affixes) => hunspell::entries(text, Some(affixes), spelling),
            None if json::is_json(text) && text.keys().separator.is_none() => {
                json::entries(text, spelling, notes)?
            }
            None => table::entries(text, spelling, notes)?,
        };
        list.drop_repeats();
        let skipped = list.describe_skipped();
        if list.len() == 0 {
            let problem = format!(
                "`{origin}` has no usable word: {}",
                skipped.as_deref().unwrap_or("it is empty")
            );
            return Err(text
                .error(problem)
                .help("write one word a line, or set `column` to pick one from each"));
        }
        if let Some(skipped) = skipped {
            notes.add(format!("{origin}: {skipped}"));
        }
        Ok(list)
    }
}
