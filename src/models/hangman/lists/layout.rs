//! Lists that do not say what they are: a word a line, perhaps with flags, numbers or a definition.

use std::collections::BTreeSet;

use crate::base::{Error, Notes};
use crate::input::{Line, Separator, Text};

/// The lines from which a layout is told.
const SAMPLE: usize = 200;

/// What may come between a word and its definition.
const DEFINERS: [&str; 6] = ["\t", ": ", " - ", " – ", " — ", " = "];

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Plain,
    Hunspell,
    /// Each word is followed by this, and its definition.
    Defined(&'static str),
    /// With the column of words, unless spaces split them.
    Columns(Option<Column>),
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    separator: char,
    index: usize,
}

pub(super) fn is_number(field: &str) -> bool {
    field.contains(|letter: char| letter.is_ascii_digit())
        && field.chars().all(|letter| letter.is_ascii_digit() || ".+-eE%_'".contains(letter))
}

fn fields(line: &str) -> impl Iterator<Item = &str> + Clone {
    let fields = line.split(|letter: char| letter.is_whitespace() || matches!(letter, ',' | ';'));
    fields.map(|field| field.trim_matches('"')).filter(|field| !field.is_empty())
}

pub(super) fn has_numbers(line: &str) -> bool {
    fields(line).any(is_number)
}

/// The one field of a row that is not a number.
fn only_text(line: &str) -> Option<&str> {
    let mut texts = fields(line).filter(|field| !is_number(field));
    texts.next().filter(|_| texts.next().is_none())
}

/// Whether a line has both text and a number.
fn is_mixed(line: &str) -> bool {
    has_numbers(line) && !fields(line).all(is_number)
}

impl Column {
    /// The column with the most different words, if most of the sample is rows with one separator.
    fn of(sample: &[Line]) -> Option<Self> {
        let rows = |separator| {
            sample
                .iter()
                .map(|line| line.text)
                .filter(move |row| row.contains(separator) && is_mixed(row))
        };
        let separator =
            ['\t', ';', ','].into_iter().find(|&own| 2 * rows(own).count() >= sample.len())?;
        let words = |column: &Self| {
            let cells = rows(separator).filter_map(|row| column.cell(row));
            BTreeSet::from_iter(cells.filter(|cell| cell.starts_with(char::is_alphabetic))).len()
        };
        let width = rows(separator).next()?.split(separator).take(SAMPLE).count();
        (0..width).rev().map(|index| Self { separator, index }).max_by_key(words)
    }

    fn cell(self, row: &str) -> Option<&str> {
        Some(row.split(self.separator).nth(self.index)?.trim().trim_matches('"'))
    }
}

/// What spreadsheets and data frames write for a number that they lack.
fn is_gap(cell: &str) -> bool {
    let cell = cell.trim().trim_matches('"').to_lowercase();
    cell.starts_with('#')
        || ["", "-", "na", "n/a", "nan", "null", "none", "inf", "infinity"].contains(&cell.as_str())
}

/// The titles and headers above the rows.
fn heading<'a>(sample: &'a [Line<'a>], column: Option<Column>) -> &'a [Line<'a>] {
    let is_split = |line: &Line| column.is_some_and(|column| line.text.contains(column.separator));
    let is_row =
        |line: &Line| is_mixed(line.text) && (is_split(line) || only_text(line.text).is_some());
    let mut heading = &sample[..sample.iter().position(is_row).unwrap_or(0)];
    // Under a header, a line with a gap in place of its number is a row.
    while let ([.., above, last], Some(Column { separator, index })) = (heading, column)
        && is_split(above)
        && last.text.split(separator).enumerate().any(|(at, cell)| at != index && is_gap(cell))
        && last.text.split(separator).take(index).all(|cell| !cell.is_empty())
    {
        heading = &heading[..heading.len() - 1];
    }
    heading
}

fn sample(text: &Text) -> Vec<Line<'_>> {
    text.lines().filter(|line| !line.text.trim().is_empty()).take(SAMPLE).collect()
}

fn is_count(line: &str) -> bool {
    line.split('#').next().is_some_and(|own| own.trim().parse::<u64>().is_ok())
}

/// A Hunspell list without the count on its first line.
pub(super) fn after_count(text: &Text) -> &str {
    let first = text.lines().next().filter(|line| is_count(line.text));
    &text.as_str()[first.map_or(0, |line| line.text.len())..]
}

impl Layout {
    /// A list's layout, and its text after any header or count.
    pub fn of<'a>(text: &'a Text, notes: &Notes) -> Result<(Self, &'a str), Error> {
        let has_flags = |line: &str| {
            line.split_once('/').is_some_and(|(word, _)| !word.contains(['\t', ';', ',', '|', ':']))
        };
        let ((layout, rest), sample) =
            (Self::by_numbers_and_flags(text, has_flags, notes), sample(text));
        let is_most = |test: &dyn Fn(&str) -> bool| {
            2 * sample.iter().filter(|line| test(line.text.trim())).count() > sample.len()
        };
        let defines = |definer: &&str| {
            is_most(&|line| {
                line.split_once(*definer)
                    .is_some_and(|(word, _)| Separator::of(word) == Separator::Spaces)
            })
        };
        match (layout, DEFINERS.into_iter().find(defines)) {
            (Self::Plain, Some(definer)) => {
                notes.add(format!(
                    "{}: took what starts each line as its word; `column` picks another part",
                    text.origin()
                ));
                Ok((Self::Defined(definer), rest))
            }
            (Self::Plain, None) if is_most(&|line| Separator::of(line) != Separator::Spaces) => {
                Err(text
                    .error_at(sample[0].text, "this table has no column headed `word`")
                    .help("set `column` to the heading of the words, or to their place from 1"))
            }
            _ => Ok((layout, rest)),
        }
    }

    /// The first release took any slash for the start of Hunspell's flags.
    pub fn as_at_first<'a>(text: &'a Text, notes: &Notes) -> (Self, &'a str) {
        Self::by_numbers_and_flags(text, |line| line.contains('/'), notes)
    }

    fn by_numbers_and_flags<'a>(
        text: &'a Text,
        has_flags: fn(&str) -> bool,
        notes: &Notes,
    ) -> (Self, &'a str) {
        let sample = sample(text);
        let after = |line: &Line| &text.as_str()[text.span_of(line.text).end..];
        let count = |test: fn(&str) -> bool| sample.iter().filter(|line| test(line.text)).count();
        let rows = count(|line| is_mixed(line) && only_text(line).is_some());
        let (flagged, is_table) = (count(has_flags), 2 * rows >= sample.len());
        match (sample.first(), Column::of(&sample)) {
            (Some(first), _) if is_count(first.text) && (!is_table || flagged > 0) => {
                (Self::Hunspell, after(first))
            }
            (Some(_), _) if 2 * flagged > sample.len() => (Self::Hunspell, text.as_str()),
            (Some(_), column) if is_table || column.is_some() => {
                let (origin, heading) = (text.origin(), heading(&sample, column));
                for Line { number, .. } in heading {
                    notes.add(format!("{origin}:{number}: skipped the header"));
                }
                if let Some(Column { index, .. }) = column.filter(|_| !is_table) {
                    notes.add(format!(
                        "{origin}: took the words from column {}; `column` picks another",
                        index + 1
                    ));
                }
                (Self::Columns(column), heading.last().map_or(text.as_str(), after))
            }
            _ => (Self::Plain, text.as_str()),
        }
    }

    /// The part of a line that should be a word.
    #[inline]
    pub fn entry(self, line: &str) -> &str {
        match self {
            Self::Plain => line,
            Self::Defined(definer) => line.split(definer).next().unwrap_or(line).trim_end(),
            Self::Columns(column) => {
                // A quoted number such as "1,200" shifts the columns.
                let cell = column
                    .and_then(|column| column.cell(line))
                    .filter(|cell| !cell.contains(|letter: char| letter.is_ascii_digit()));
                cell.or_else(|| only_text(line)).unwrap_or(line)
            }
            Self::Hunspell => {
                let word = line.split(['/', '\t']).next().unwrap_or(line).trim_end();
                // Fields like `po:noun` may follow a space.
                word.split_once(' ')
                    .filter(|(_, rest)| rest.contains(':'))
                    .map_or(word, |(word, _)| word)
            }
        }
    }
}
