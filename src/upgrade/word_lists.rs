//! The entries that earlier editions took from a word list.
//!
//! Both guessed the column of words beside numbers. The first also took any slash for the start of
//! Hunspell's flags, and knew no other layouts.

use std::collections::BTreeSet;

use super::Edition;
use crate::base::Notes;
use crate::input::{self, Expected, Row, Separator, Table, Text};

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
struct WordColumn {
    separator: char,
    index: usize,
}

impl WordColumn {
    /// The column with the most different words, if most of the sample is rows with one separator.
    fn of(sample: &[&str]) -> Option<Self> {
        let rows =
            |separator| sample.iter().filter(move |row| row.contains(separator) && is_mixed(row));
        let separator =
            ['\t', ';', ','].into_iter().find(|&mark| 2 * rows(mark).count() >= sample.len())?;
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
fn count_titles(sample: &[&str], column: Option<WordColumn>) -> usize {
    let is_split = |line: &str| column.is_some_and(|column| line.contains(column.separator));
    let is_row = |line: &&str| is_mixed(line) && (is_split(line) || only_text(line).is_some());
    let is_gap = |cell: &str| {
        let cell = cell.trim().trim_matches('"').to_lowercase();
        cell.starts_with('#')
            || ["", "-", "na", "n/a", "nan", "null", "none", "inf", "infinity"].contains(&&*cell)
    };
    let mut titles = &sample[..sample.iter().position(is_row).unwrap_or(0)];
    // Under a header, a line with a gap in place of its number is a row.
    while let ([.., above, last], Some(WordColumn { separator, index })) = (titles, column)
        && is_split(above)
        && last.split(separator).enumerate().any(|(at, cell)| at != index && is_gap(cell))
        && last.split(separator).take(index).all(|cell| !cell.is_empty())
    {
        titles = &titles[..titles.len() - 1];
    }
    titles.len()
}

/// The first of a tab, a semicolon, a comma and a bar that a line has outside quotes.
pub(super) fn separator(line: &str) -> Separator {
    let has = |&byte: &u8| line.split('"').step_by(2).any(|part| part.as_bytes().contains(&byte));
    Separator::USUAL.iter().copied().find(has).map_or(Separator::Spaces, Separator::Byte)
}

/// Where the second edition found a table by a heading or by `column`: its rows, separator and column.
fn find_table<'a>(
    text: &'a Text,
    column: Option<&input::Column>,
    has_phrases: bool,
) -> Option<(&'a str, Separator, usize)> {
    let lines = Vec::from_iter(
        text.lines().map(|line| line.text).filter(|line| !line.trim().is_empty()).take(9),
    );
    let is_wide = |line: &&str| separator(line) != Separator::Spaces;
    let start = lines
        .iter()
        .position(is_wide)
        .filter(|&start| lines[start..].iter().all(is_wide))
        .unwrap_or(0);
    let first = *lines.get(start)?;
    let next = lines.get(start + 1).copied().unwrap_or_default();
    let separator = separator(first);
    let cells = |line| Row::of_line(text, line, separator).unwrap_or_default();
    let top = cells(first);
    let second = cells(next);
    let has_numbers = |row: &Row| row.filled().any(is_number);
    let heading = if let Some(input::Column::Headed(name)) = column { name } else { "word" };
    let headed = top.find(heading).filter(|_| !has_numbers(&top) || column.is_some());
    let has_names = second.cells.len() == top.cells.len() + 1 && next.starts_with("\"1\"");
    let below_header = |place: usize| {
        let separator =
            if top.cells.len() == 1 && !has_names { Separator::Byte(b'\t') } else { separator };
        Some((&text.as_str()[text.span_of(first).end..], separator, place + usize::from(has_names)))
    };
    let is_one_column = (has_phrases && separator == Separator::Spaces)
        || lines.iter().all(|line| match separator {
            Separator::Spaces => line.split_ascii_whitespace().count() == 1,
            _ => cells(line).cells.len() == 1,
        });
    match (column, headed) {
        (None, Some(place)) if top.cells.len() == 1 || is_wide(&first) => below_header(place),
        (Some(input::Column::Headed(_)), Some(place)) => below_header(place),
        (Some(&input::Column::Numbered(place)), _) if headed.is_some() || !is_one_column => {
            let is_filled = top.cells.iter().skip(1).all(|cell| !cell.is_empty());
            match !has_numbers(&top) && (headed.is_some() || (is_filled && has_numbers(&second))) {
                true => below_header(place - 1),
                false => Some((&text.as_str()[text.span_of(first).start..], separator, place - 1)),
            }
        }
        _ => None,
    }
}

/// Returns the entries, one on each line, or `None` if today's reader takes the list as it was taken
/// then.
pub(super) fn entries(
    text: &str,
    edition: Edition,
    column: Option<&input::Column>,
    has_phrases: bool,
) -> Option<String> {
    if edition == Edition::First {
        return Some(by_layout(text, edition));
    }
    let line = text.trim();
    let whole = Text::new("", text);
    let after_bracket = line.strip_prefix(['[', '{']).map(str::trim_start);
    let is_json = after_bracket.is_some_and(|rest| rest.starts_with(['"', '[', '{', ']', '}']));
    let is_a_phrase = has_phrases && separator(line) == Separator::Spaces;
    let has_more = line.contains(['\n', '\r', '/']) || fields(line).any(is_number);
    let is_one_line = column.is_none() && !has_more && !is_a_phrase;
    if is_json || is_one_line {
        return None;
    }
    let Some((rows, separator, place)) = find_table(&whole, column, has_phrases) else {
        return Some(by_layout(text, edition));
    };
    let notes = Notes::default();
    let mut entries = String::new();
    let table =
        Table::with_header(&whole, rows, &Expected::only_data(separator), Some(false), &notes)
            .ok()?;
    let add = |row: &Row| {
        entries.extend([&row.cell(place).replace(['\n', '\r'], "\t"), "\n"]);
        Ok(())
    };
    table.each_row(add).ok().map(|()| entries)
}

fn by_layout(text: &str, edition: Edition) -> String {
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
    let is_hunspell = is_counted || 2 * count(&has_flags) > sample.len();
    let column = WordColumn::of(&sample);
    let is_beside_numbers = !is_hunspell && (is_table || column.is_some());
    let defines = |mark: &&str| {
        let has_mark = |line: &str| {
            line.trim()
                .split_once(*mark)
                .is_some_and(|(word, _)| separator(word) == Separator::Spaces)
        };
        edition == Edition::Second && 2 * count(&has_mark) > sample.len()
    };
    let definer = ["\t", ": ", " - ", " – ", " — ", " = "].into_iter().find(defines);
    let entry = |line| {
        if is_beside_numbers {
            let cell = column
                .and_then(|column| column.cell(line))
                .filter(|cell| !cell.contains(|letter: char| letter.is_ascii_digit()));
            cell.or_else(|| only_text(line)).unwrap_or(line)
        } else if is_hunspell {
            let word = line.split(['/', '\t']).next().unwrap_or(line).trim_end();
            word.split_once(' ')
                .filter(|(_, rest)| rest.contains(':'))
                .map_or(word, |(word, _)| word)
        } else {
            definer.and_then(|mark| line.split(mark).next()).unwrap_or(line)
        }
    };
    let skipped = if is_beside_numbers { count_titles(&sample, column) } else { is_counted.into() };
    let lines = lines.skip(skipped).map(|line| {
        line.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}')
    });
    lines.filter(|line| !line.is_empty()).flat_map(|line| [entry(line), "\n"]).collect()
}
