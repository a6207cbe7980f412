//! The entries that earlier editions took from a word list, as a list in JSON.
//!
//! Both guessed the column of words beside numbers. The first also took any slash for the start of
//! Hunspell's flags, and knew no other layouts.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Edition;

/// The lines from which a layout was told.
const SAMPLE: usize = 200;

fn is_number(field: &str) -> bool {
    field.contains(|letter: char| letter.is_ascii_digit())
        && field.chars().all(|letter| letter.is_ascii_digit() || ".+-eE%_'".contains(letter))
}

fn fields(line: &str) -> impl Iterator<Item = &str> {
    let fields = line.split(|letter: char| letter.is_whitespace() || matches!(letter, ',' | ';'));
    fields.map(|field| field.trim_matches('"')).filter(|field| !field.is_empty())
}

/// The one field of a row that is not a number.
fn only_text(line: &str) -> Option<&str> {
    let mut texts = fields(line).filter(|field| !is_number(field));
    texts.next().filter(|_| texts.next().is_none())
}

/// Whether a line has both text and a number.
fn is_mixed(line: &str) -> bool {
    fields(line).any(is_number) && !fields(line).all(is_number)
}

#[derive(Clone, Copy)]
struct Column {
    separator: char,
    index: usize,
}

impl Column {
    /// The column with the most different words, if most of the sample is rows with one separator.
    fn of(sample: &[&str]) -> Option<Self> {
        let rows =
            |separator| sample.iter().filter(move |row| row.contains(separator) && is_mixed(row));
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

/// How many lines were skipped as titles and headers.
fn count_titles(sample: &[&str], column: Option<Column>) -> usize {
    let is_split = |line: &str| column.is_some_and(|column| line.contains(column.separator));
    let is_row = |line: &&str| is_mixed(line) && (is_split(line) || only_text(line).is_some());
    let is_gap = |cell: &str| {
        let cell = cell.trim().trim_matches('"').to_lowercase();
        cell.starts_with('#')
            || ["", "-", "na", "n/a", "nan", "null", "none", "inf", "infinity"].contains(&&*cell)
    };
    let mut titles = &sample[..sample.iter().position(is_row).unwrap_or(0)];
    // Under a header, a line with a gap in place of its number is a row.
    while let ([.., above, last], Some(Column { separator, index })) = (titles, column)
        && is_split(above)
        && last.split(separator).enumerate().any(|(at, cell)| at != index && is_gap(cell))
        && last.split(separator).take(index).all(|cell| !cell.is_empty())
    {
        titles = &titles[..titles.len() - 1];
    }
    titles.len()
}

/// Whether the second edition went by what a list or the user said, as today's reader does.
fn is_declared(text: &str, sample: &[&str], has_column: bool) -> bool {
    let has_heading = |line: &&str| {
        let mut cells = line.split(['\t', ';', ',', '|']).map(|cell| cell.trim().trim_matches('"'));
        !is_mixed(line) && cells.any(|cell| cell.eq_ignore_ascii_case("word"))
    };
    has_column
        || text.trim_start().starts_with(['[', '{'])
        || sample.iter().take(9).any(has_heading)
}

pub(super) fn restate(text: &str, edition: Edition, has_column: bool) -> String {
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let sample = Vec::from_iter(lines.clone().take(SAMPLE));
    let has_flags = |line: &str| {
        let word = line.split_once('/').map(|(word, _)| word);
        word.is_some_and(|word| {
            edition == Edition::First || !word.contains(['\t', ';', ',', '|', ':'])
        })
    };
    let count = |test: &dyn Fn(&str) -> bool| sample.iter().filter(|line| test(line)).count();
    let is_table = 2 * count(&|line| is_mixed(line) && only_text(line).is_some()) >= sample.len();
    let starts_with_count = sample
        .first()
        .and_then(|line| line.split('#').next()?.trim().parse::<u64>().ok())
        .is_some();
    let is_counted = starts_with_count && (!is_table || count(&has_flags) > 0);
    let (is_hunspell, column) =
        (is_counted || 2 * count(&has_flags) > sample.len(), Column::of(&sample));
    let is_beside_numbers = !is_hunspell && (is_table || column.is_some());
    if edition == Edition::Second && (!is_beside_numbers || is_declared(text, &sample, has_column))
    {
        return text.to_owned();
    }
    let entry = |line| {
        if is_beside_numbers {
            let cell = column
                .and_then(|own| own.cell(line))
                .filter(|cell| !cell.contains(|own: char| own.is_ascii_digit()));
            cell.or_else(|| only_text(line)).unwrap_or(line)
        } else if is_hunspell {
            let word = line.split(['/', '\t']).next().unwrap_or(line).trim_end();
            word.split_once(' ')
                .filter(|(_, rest)| rest.contains(':'))
                .map_or(word, |(word, _)| word)
        } else {
            line
        }
    };
    let skipped = if is_beside_numbers { count_titles(&sample, column) } else { is_counted.into() };
    let lines = lines
        .skip(skipped)
        .map(|line| line.trim_matches(|own: char| own.is_whitespace() || own == '\u{feff}'));
    lines.filter(|line| !line.is_empty()).map(entry).collect::<Value>().to_string()
}
