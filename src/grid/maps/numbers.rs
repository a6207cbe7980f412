//! Maps with a number for each cell.

use std::str::FromStr;

use super::table::{MapTable, without_brackets};
use crate::base::{Error, Notes};
use crate::grid::{Edges, Layer};
use crate::input::{
    Expected, Row, Separator, Table, Text, check_room, first_lines, is_missing, is_number,
};

/// Whether a line is a comment, as NumPy's `savetxt` writes in its header and its footer.
fn is_comment(line: &str) -> bool {
    line.starts_with("# ") || line == "#"
}

/// Finds what parts the numbers. Rows of nothing but digits have a digit for each cell.
fn separator(text: &Text) -> Separator {
    let lines = first_lines(text.as_str()).filter(|line| !is_comment(line));
    let is_digits = |line: &str| line.trim().bytes().all(|byte| byte.is_ascii_digit());
    let is_numbers = |line: &&str| line.split_whitespace().all(|word| word.parse::<f64>().is_ok());
    let are_digits = 2 * lines.clone().filter(|line| is_digits(line)).count()
        >= lines.clone().count()
        && lines.clone().filter(is_numbers).all(is_digits);
    match Separator::of(lines, Separator::USUAL) {
        Separator::Spaces if are_digits => Separator::SideBySide,
        found => found,
    }
}

/// Converts a number to a `T`. Returns `None` if `T` cannot hold it.
#[inline]
fn value_of<T: FromStr>(spelled: &str, number: f64) -> Option<T> {
    let largest = if size_of::<T>() < size_of::<f64>() { f32::MAX.into() } else { f64::MAX };
    // NumPy and spreadsheets write whole numbers as decimals too.
    let whole = || (number.fract() == 0.0).then(|| (number + 0.0).to_string().parse().ok())?;
    spelled.parse().ok().or_else(whole).filter(|_| number.abs() <= largest)
}

fn read_cell<T: FromStr>(map: &MapTable, row: &Row, place: usize) -> Result<T, Error> {
    let table = &map.table;
    let mut spelled = table.number(row, place)?;
    let mut number = spelled.parse::<f64>().ok().filter(|number| number.is_finite());
    let is_no_data = |number| map.esri.as_ref().is_some_and(|esri| esri.is_no_data(number));
    if number.map_or_else(|| is_missing(&spelled), is_no_data) {
        match (&table.keys().missing, number) {
            (Some(missing), _) => {
                (spelled, number) = (missing.to_string().into(), missing.as_f64())
            }
            (None, Some(_)) => {
                table.notes.doubt(refuse_gap(table, row, place, "marks a cell with no data"))?
            }
            (None, None) => return Err(refuse_gap(table, row, place, "is not a number")),
        }
    }
    let refuse = |problem| {
        let shown = &spelled[..spelled.floor_char_boundary(60)];
        table.text.error_at(row.source_of(place), format!("`{shown}` {problem}"))
    };
    let Some(number) = number else {
        let labels = [
            ("if the first row has headings", "header = true"),
            ("if the first column has names", "row_names = true"),
        ];
        return Err(refuse("is not a number")
            .help("part the numbers with spaces, tabs, commas or semicolons")
            .more_help(&table.text.remedies(&labels)));
    };
    value_of(&spelled, number).ok_or_else(|| refuse("is not a value that this map can hold"))
}

#[cold]
fn refuse_gap(table: &Table, row: &Row, place: usize, problem: &str) -> Error {
    let cell = row.cell(place);
    let subject = if cell.is_empty() { "an empty cell".to_owned() } else { format!("`{cell}`") };
    let mut cases = vec![("to give such cells a value", "missing = 0")];
    if place == 0 && cell.is_empty() {
        cases.push(("if the first column is no part of the map", "row_names = true"));
    }
    table
        .text
        .error_at(row.source_of(place), format!("{subject} {problem}"))
        .help(table.text.remedies(&cases))
}

pub(super) fn parse_layer<T: FromStr + Clone + Default>(
    text: &Text,
    edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    notes: &Notes,
) -> Result<Layer<T>, Error> {
    let unbracketed = without_brackets(text);
    let text = unbracketed.as_ref().unwrap_or(text);
    let separator = match Separator::said(text)? {
        Some(Separator::Nothing) => Separator::SideBySide,
        _ => match separator(text) {
            Separator::SideBySide if unbracketed.is_some() => Separator::Spaces,
            found => found,
        },
    };
    let map = match MapTable::of_esri(text, notes)? {
        Some(grid) => grid,
        None => {
            let expected = Expected { is_comment: &is_comment, ..Expected::parted_by(separator) };
            let table = Table::new(text, text.as_str(), &expected, notes)?;
            // A file that marks its gaps in another way has empty cells only at the ends of its rows.
            let has_marks = table.sample.iter().flat_map(Row::filled).any(is_missing)
                && table.sample.iter().all(|row| row.filled().count() == row.used());
            let map =
                MapTable::new(table, text.keys().missing.is_some() && !has_marks, is_comment)?;
            map.doubt_coordinates()?;
            map.doubt_labels(&is_number)?;
            map
        }
    };
    let size = map.size.as_uvec2();
    check_room(text.origin(), u64::from(size.x) * u64::from(size.y) * size_of::<T>() as u64)?;
    let mut layer = Layer::new(edges(size.x, size.y)?, T::default());
    map.each_cell(|cell, row, place| {
        *layer.get_mut(cell)? = read_cell(&map, row, place)?;
        Ok(())
    })?;
    Ok(layer)
}
