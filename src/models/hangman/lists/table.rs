//! Word lists as lines or tables: which part of each row is the word.

use foldhash::HashSet;

use super::{Spelling, WordList, hunspell, trimmed};
use crate::base::{Error, Notes};
use crate::input::{
    Column, Expected, MOST_TITLES, Row, Separator, Table, Text, first_lines, is_missing, is_number,
};

/// What may come between a word and its definition.
const DEFINERS: [&str; 5] = [": ", " - ", " – ", " — ", " = "];

/// First rows that are as likely a heading as a word. `word` itself is always a heading.
const HEADINGS: [&str; 3] = ["word", "words", "term"];

/// One line with more cells than this is a list of words, whatever they are.
const MOST_HEADINGS: usize = 30;

const TOTALS: [&str; 3] = ["total", "totals", "sum"];

fn is_most(lines: &[&str], test: impl Fn(&str) -> bool) -> bool {
    2 * lines.iter().filter(|line| test(line)).count() > lines.len()
}

/// Spaces part cells only beside numbers, or where `column` asks for one of several.
fn separator(text: &Text, lines: &[&str], spelling: &Spelling) -> Separator {
    let is_beside_numbers = |line: &str| {
        let mut texts = line.split_whitespace().filter(|cell| !is_number(cell));
        let is_one_word =
            texts.next().is_some_and(|cell| !cell.contains([',', ';'])) && texts.next().is_none();
        is_one_word && line.split_whitespace().any(|cell| is_number(cell) && !cell.ends_with(','))
    };
    let are_beside_numbers =
        2 * lines.iter().filter(|line| is_beside_numbers(line)).count() >= lines.len();
    let are_quoted = is_most(lines, |line| line.starts_with('"') && line.contains("\" "));
    let has_spaces = is_most(lines, |line| line.trim().contains(' '));
    let is_asked = text.keys().column.is_some() && !spelling.has_phrases && has_spaces;
    match Separator::of(lines.iter().copied(), Separator::USUAL) {
        Separator::Byte(b',') if are_beside_numbers => Separator::Spaces,
        Separator::Spaces if !is_asked && !are_beside_numbers && !are_quoted => Separator::Nothing,
        found => found,
    }
}

/// The mark that follows the word in most lines, if one does.
fn definer(lines: &[&str]) -> Option<&'static str> {
    let is_a_start = |start: &str| {
        !is_number(start.trim()) && Separator::of([start], Separator::USUAL) == Separator::Spaces
    };
    let defines = |mark: &&str| {
        is_most(lines, |line| line.split_once(*mark).is_some_and(|(start, _)| is_a_start(start)))
    };
    DEFINERS.into_iter().find(defines)
}

pub(super) fn entries(text: &Text, spelling: &Spelling, notes: &Notes) -> Result<WordList, Error> {
    let keys = text.keys();
    let lines = Vec::from_iter(first_lines(text.as_str()));
    let heading =
        if let Some(Column::Headed(name)) = &keys.column { name.as_str() } else { "word" };
    let is_header = |row: &Row| {
        let is_named = matches!(keys.column, Some(Column::Headed(_)));
        row.find(heading).is_some() && (is_named || !row.filled().any(is_number))
    };
    let is_left_to_us =
        keys.column.is_none() && keys.separator.is_none() && keys.header != Some(true);
    if let ([line], true) = (&lines[..], is_left_to_us)
        && let Some(list) = one_line(text, line, spelling, notes)?
    {
        return Ok(list);
    }
    let has_header = lines.first().is_some_and(|line| {
        Row::of_line(text, line, Separator::of([*line], Separator::USUAL))
            .is_ok_and(|row| is_header(&row))
    });
    let could_be_defined =
        (is_left_to_us || keys.column == Some(Column::Numbered(1))) && keys.separator.is_none();
    if is_left_to_us && !has_header && hunspell::is_hunspell(text) {
        hunspell::doubt_slashes(text, notes)?;
        return Ok(hunspell::entries(text, None, spelling));
    }
    let definer = definer(&lines).filter(|_| could_be_defined && !has_header);
    let separator =
        if definer.is_some() { Separator::Nothing } else { separator(text, &lines, spelling) };
    if let Some(first) = lines.first().filter(|_| has_header && keys.column.is_some())
        && separator == Separator::Nothing
        && !first.trim().trim_matches('"').eq_ignore_ascii_case(heading)
        && spelling.has_phrases
    {
        return Err(text
            .error_at(first, "spaces cannot part both the cells and the words of phrases")
            .help("part the cells with tabs or commas"));
    }
    let expected = Expected { is_header: &is_header, ..Expected::parted_by(separator) };
    let table = Table::new(text, text.as_str(), &expected, notes)?;
    match table.separator {
        Separator::Nothing => one_column(&table, definer, spelling),
        _ => several_columns(&table, heading, spelling),
    }
}

/// `heading` is the one that the words have, if any has.
fn several_columns(table: &Table, heading: &str, spelling: &Spelling) -> Result<WordList, Error> {
    let keys = table.keys();
    let place = match (&keys.column, table.header.as_ref().and_then(|header| header.find(heading)))
    {
        (Some(column), _) => table.place_of("column", column)?,
        (None, Some(place)) => place,
        (None, None) => column_of_words(table, spelling)?,
    };
    if table.sample.first().is_some_and(|row| spelling.clean(row.cell(place)).is_ok()) {
        doubt_first_row(table, place)?;
    }
    doubt_a_late_header(table, place)?;
    doubt_a_total(table, place)?;
    let mut list = WordList::default();
    let is_told = keys.column.is_some();
    table.each_row(|row| {
        if !row.is_blank() {
            list.add(if is_told { row.cell(place) } else { entry_in(table, row, place) }, spelling);
        }
        Ok(())
    })?;
    Ok(list)
}

/// The cell at `place`, unless the cells are shifted, by a number such as 1,200 or a space in the entry.
/// Then it is the row's only text, or else the whole row, which is no word.
fn entry_in<'r>(table: &Table, row: &'r Row, place: usize) -> &'r str {
    let could_be_shifted = match table.separator {
        Separator::Spaces => !row.source.contains('"'),
        _ => row.used() != table.width && is_number(row.cell(place)),
    };
    if !could_be_shifted {
        return row.cell(place);
    }
    let cells = row.cells.iter().enumerate();
    let mut texts =
        cells.filter(|&(column, cell)| !is_number(cell) && (column == place || !is_missing(cell)));
    match [texts.next(), texts.next()] {
        [Some((_, only)), None] => only,
        _ => row.source.trim(),
    }
}

/// Whether a row has a heading that often stands beside `word`.
fn has_another_heading(row: &Row) -> bool {
    ["id", "rank", "count", "frequency", "hint"].iter().any(|heading| row.find(heading).is_some())
}

fn is_like_a_header(row: &Row) -> bool {
    (2..=MOST_HEADINGS).contains(&row.used())
        && row.find("word").is_some_and(|place| place < 2 || has_another_heading(row))
}

/// A list that is all on one line, unless that is a word with its flags or its count, or a phrase.
fn one_line(
    text: &Text,
    start: &str,
    spelling: &Spelling,
    notes: &Notes,
) -> Result<Option<WordList>, Error> {
    let separator = Separator::of([start], Separator::USUAL);
    let row = Row::of_line(text, text.as_str().trim(), separator)?;
    if row.filled().any(is_number)
        || start.contains('/')
        || (spelling.has_phrases && separator == Separator::Spaces)
    {
        return Ok(None);
    } else if separator != Separator::Spaces
        && text.keys().header.is_none()
        && is_like_a_header(&row)
    {
        let remedy = text.remedies(&[("if these are the words", "header = false")]);
        let error = text.error_at(row.source, "this looks like a header with no rows below it");
        notes.doubt(error.help(format!("save the table with its rows\n{remedy}")))?;
    }
    let mut list = WordList::default();
    row.filled().for_each(|cell| list.add(cell, spelling));
    Ok(Some(list))
}

fn before_definition<'a>(line: &'a str, definer: Option<&str>) -> &'a str {
    definer.and_then(|mark| line.split(mark).next()).unwrap_or(line).trim_end()
}

/// An entry a line, perhaps before `definer` and a definition.
fn one_column(
    table: &Table,
    definer: Option<&str>,
    spelling: &Spelling,
) -> Result<WordList, Error> {
    let first = table.sample.first().map_or("", |row| row.source);
    let first = before_definition(first, definer);
    // R quotes each cell, and heads a column with no name `x`.
    let is_quoted =
        table.sample.iter().all(|row| row.source.starts_with('"') && row.source.ends_with('"'));
    if is_quoted || HEADINGS.iter().any(|heading| first.eq_ignore_ascii_case(heading)) {
        table.doubt_first_row("this may be a header", "a word")?;
    }
    if table.keys().column.is_some() && table.header.is_none() && definer.is_none() {
        table.notes.add(format!(
            "{}: each line is an entry, since the list has no such `column`",
            table.text.origin()
        ));
    }
    let has_quotes = is_quoted || table.header.is_some();
    Ok(WordList::of_lines(table.body, spelling, |line| {
        let entry = before_definition(trimmed(line)?, definer);
        Some(if has_quotes { entry.trim_matches('"') } else { entry })
    }))
}

/// The one column that has mostly words. One with far fewer different cells than another holds categories.
fn column_of_words(table: &Table, spelling: &Spelling) -> Result<usize, Error> {
    let any_letters = Spelling { alphabet: None, ..spelling.clone() };
    let is_mostly = |place, test: &dyn Fn(&str) -> bool| {
        2 * table.column(place).filter(|cell| test(cell)).count() >= table.sample.len()
    };
    let texts = (0..table.width).filter(|&place| is_mostly(place, &|cell| !is_number(cell)));
    let texts =
        Vec::from_iter(texts.map(|place| (place, HashSet::from_iter(table.column(place)).len())));
    let most = texts.iter().map(|&(_, different)| different).max().unwrap_or(0);
    let has_words = |&&(place, different): &&(usize, usize)| {
        2 * different > most && is_mostly(place, &|cell| any_letters.clean(cell).is_ok())
    };
    let candidates = Vec::from_iter(texts.iter().filter(has_words).map(|&(place, _)| place));
    let first = candidates.first().copied().or(texts.first().map(|&(place, _)| place)).unwrap_or(0);
    if candidates.len() == 1 || texts.len() < 2 {
        return Ok(first);
    }
    let has_numbers = table.sample.iter().any(|row| row.filled().any(is_number));
    let is_header_open = table.header.is_none() && table.keys().header.is_none() && !has_numbers;
    let keys = |header| {
        format!("column = {}{}", table.name_of(first), if is_header_open { header } else { "" })
    };
    let readings = [
        (
            if is_header_open { "if this row is a header" } else { "to name it" },
            &*keys(", header = true"),
        ),
        ("if it is an entry", &keys(", header = false")),
    ];
    let problem =
        "this table has no column headed `word`, and more than one could be the `column` of words";
    let mut help = table.text.remedies(&readings[..1 + usize::from(is_header_open)]);
    if candidates.len() == table.width {
        help += "\nif every cell is a word, put each on a line of its own";
    }
    table.notes.doubt(table.text.error_at(table.top(), problem).help(help)).map(|()| first)
}

/// With no numbers below it, a header looks like any row.
fn doubt_first_row(table: &Table, place: usize) -> Result<(), Error> {
    let [first, later @ ..] = &table.sample[..] else { return Ok(()) };
    let others = || (0..table.width).filter(|&other| other != place);
    let is_like_a_heading = |other: usize| {
        let cell = first.cell(other);
        cell.starts_with(char::is_alphabetic)
            && !cell.contains(' ')
            && later.iter().all(|row| row.cell(other) != cell)
    };
    let is_regular = !later.is_empty() && table.sample.iter().all(|row| row.used() <= first.used());
    let lacks_its_number =
        table.keys().column.is_none() && first.filled().count() == 1 && table.width > 1;
    let is_named = HEADINGS.iter().any(|heading| first.cell(place).eq_ignore_ascii_case(heading));
    let is_capital = |row: &Row| row.cell(place).starts_with(char::is_uppercase);
    let stands_out = !first.filled().any(is_number)
        && is_capital(first)
        && later.len() > 1
        && !later.iter().any(is_capital);
    match is_named
        || stands_out
        || lacks_its_number
        || (is_regular && table.width > 1 && others().all(is_like_a_heading))
    {
        true => table.doubt_first_row("this may be a header", "an entry"),
        false => Ok(()),
    }
}

/// A title that looks like a row hides the header below it.
fn doubt_a_late_header(table: &Table, place: usize) -> Result<(), Error> {
    let has_numbers = |place| table.sample.last().is_some_and(|row| is_number(row.cell(place)));
    let is_over_numbers = |row: &Row| {
        (0..table.width).any(|other| {
            has_numbers(other) && !is_number(row.cell(other)) && !is_missing(row.cell(other))
        })
    };
    let is_a_header = |row: &&Row| {
        row.cell(place).eq_ignore_ascii_case("word")
            && (has_another_heading(row) || is_over_numbers(row))
    };
    let is_open = table.header.is_none() && table.keys().header != Some(false);
    let Some(row) = table.sample.iter().take(MOST_TITLES + 1).find(is_a_header).filter(|_| is_open)
    else {
        return Ok(());
    };
    let remedy = table.text.remedies(&[("if they are entries", "header = false")]);
    let error =
        table.text.error_at(row.source, "this looks like a header, but there are rows above it");
    table.notes.doubt(error.help(format!("delete those rows\n{remedy}")))
}

/// A last row that is named as a total is one if it has about the sum of a column, or more.
fn doubt_a_total(table: &Table, place: usize) -> Result<(), Error> {
    let last = table.body.rsplit(['\n', '\r']).find(|line| line.contains(char::is_alphanumeric));
    let last =
        Row::of_line(table.text, last.unwrap_or_default(), table.separator).unwrap_or_default();
    if !TOTALS.iter().any(|name| last.cell(place).eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let number = |cell: &str| cell.replace([',', '%'], "").parse::<f64>().ok();
    let mut sums = vec![0.0; last.used()];
    table.each_row(|row| {
        sums.iter_mut().zip(&row.cells).for_each(|(sum, cell)| *sum += number(cell).unwrap_or(0.0));
        Ok(())
    })?;
    // The sums have the last row in them.
    let is_a_total = |(cell, sum): (&str, f64)| {
        cell.starts_with('=') || number(cell).is_some_and(|last| sum > last && last >= 0.49 * sum)
    };
    if !last.cells.iter().zip(sums).any(is_a_total) {
        return Ok(());
    }
    let error = table.text.error_at(last.source, "this row looks like a total, not a word");
    table.notes.doubt(error.help("delete it, or move it up if it is a word"))
}
