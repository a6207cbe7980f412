//! Word lists as people have them. Start here.
//!
//! A file or the user says that it is Hunspell's ([`hunspell`]), [`json`] or a [`table`]. Any other
//! has a [`layout`] of lines. [`spelling`] makes its entries [`words`].

mod hunspell;
mod json;
mod layout;
mod spelling;
mod table;
mod words;

use schemars::JsonSchema;
use serde::Deserialize;

use self::hunspell::Affixes;
use self::layout::Layout;
pub(super) use self::spelling::{JOINERS, LONGEST, Spelling, is_letter};
use self::table::Table;
pub(super) use self::words::{WordList, Words};
use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::input::{InputPath, Separator, Text};

const MOST_LINES: usize = 64_000_000;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Column {
    Numbered(#[schemars(range(min = 1))] usize),
    Headed(String),
}

/// The text of a list, with what its `.aff` says.
pub(super) struct Source {
    pub text: Text,
    affixes: Option<Affixes>,
}

fn trimmed(line: &str) -> Option<&str> {
    Some(line.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}'))
        .filter(|line| !line.is_empty())
}

impl Source {
    pub fn of(text: Text) -> Self {
        Self { text, affixes: None }
    }

    /// The file that the parameter `name` gives.
    pub fn read(
        plan: &Plan,
        name: &str,
        path: &InputPath,
        encoding: Option<&str>,
    ) -> Result<Self, Error> {
        if plan.inputs.are_read_as_at_first() {
            return plan.read(name, path).map(Self::of);
        }
        let affixes = plan.inputs.affixes_of(&path.0)?.map(|beside| plan.inputs.bytes(&beside));
        let affixes = affixes.transpose()?.map(|bytes| Affixes::read(&bytes));
        let encoding =
            encoding.or(affixes.as_ref().and_then(|affixes| affixes.encoding.as_deref()));
        Ok(Self { text: plan.read_encoded(name, path, encoding)?, affixes })
    }

    pub fn language(&self) -> Option<&str> {
        self.affixes.as_ref()?.language.as_deref()
    }

    /// Fails, saying what the text does hold, if no entry is a word.
    pub fn words(
        &self,
        column: Option<&Column>,
        spelling: &Spelling,
        notes: &Notes,
    ) -> Result<WordList, Error> {
        let (text, origin) = (&self.text, self.text.origin());
        let count = |ending| memchr::memchr_iter(ending, text.as_str().as_bytes()).count();
        if text.as_str().len() > MOST_LINES && count(b'\n').max(count(b'\r')) > MOST_LINES {
            let problem =
                format!("`{origin}` has more than {MOST_LINES} lines, the limit for a word list");
            return Err(text.error(problem).help("use a shorter list"));
        }
        let mut list = self.entries(column, spelling, notes)?;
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
        skipped.inspect(|skipped| notes.add(format!("{origin}: {skipped}")));
        Ok(list)
    }

    fn entries(
        &self,
        column: Option<&Column>,
        spelling: &Spelling,
        notes: &Notes,
    ) -> Result<WordList, Error> {
        let (text, mut list) = (&self.text, WordList::default());
        if !spelling.is_as_at_first && self.affixes.is_none() {
            let add = |entry: &str| list.add(entry, spelling);
            let mut lines = text.lines().filter_map(|line| trimmed(line.text));
            if json::is_json(text) {
                return json::each_entry(text, column, notes, add).map(|()| list);
            } else if let (Some(line), None, None) = (lines.next(), lines.next(), column)
                && !layout::has_numbers(line)
                && !(spelling.has_phrases && Separator::of(line) == Separator::Spaces)
                && !line.contains('/')
            {
                let whole = text.each_row((line, Separator::of(line)), |row| {
                    row.cells
                        .iter()
                        .filter(|cell| !cell.is_empty())
                        .for_each(|cell| list.add(cell, spelling));
                    Ok(())
                });
                return whole.map(|()| list);
            } else if let Some(table) = Table::find(text, (column, spelling.has_phrases), notes)? {
                note_a_total(text, notes);
                return table.each_entry(text, add).map(|()| list);
            }
        }
        let (layout, rest) = match &self.affixes {
            Some(_) => (Layout::Hunspell, layout::after_count(text)),
            None if spelling.is_as_at_first => Layout::as_at_first(text, notes),
            None => Layout::of(text, notes)?,
        };
        if matches!(layout, Layout::Columns(_)) {
            note_a_total(text, notes);
        }
        Ok(WordList::of_lines(rest, spelling, |line| match &self.affixes {
            // A tab starts a comment.
            Some(affixes) if line.starts_with(['\t', '#']) || affixes.bar(line) => None,
            _ => trimmed(line).map(|line| layout.entry(line)),
        }))
    }
}

fn note_a_total(text: &Text, notes: &Notes) {
    let last = text.as_str().trim_end().rsplit(['\n', '\r']).next().unwrap_or_default();
    let is_total = |cell: &str| ["total", "totals", "sum"].contains(&cell.to_lowercase().as_str());
    if let Some(cell) = last
        .split(|letter: char| !letter.is_alphabetic())
        .find(|&cell| is_total(cell))
        .filter(|_| layout::has_numbers(last))
    {
        notes.add(format!(
            "warning: {}: the last row has `{cell}`; if that is a total, delete the row",
            text.origin()
        ));
    }
}
