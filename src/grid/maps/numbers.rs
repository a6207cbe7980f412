//! Maps as text: one number a cell.

use std::str::FromStr;

use glam::ivec2;

use crate::base::{Error, Notes};
use crate::grid::{Edges, Layer, check_size};
use crate::input::Text;

/// What parts the cells of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    /// Then a comma is a decimal point.
    Semicolon,
    Comma,
    Tab,
    Spaces,
    /// Each digit is a cell.
    Nothing,
}

impl Separator {
    fn of(row: &str) -> Self {
        match () {
            _ if row.contains(';') => Self::Semicolon,
            _ if row.contains('\t') => Self::Tab,
            _ if row.contains(',') => Self::Comma,
            _ if row.bytes().all(|byte| byte.is_ascii_digit()) => Self::Nothing,
            _ => Self::Spaces,
        }
    }

    fn split(self, row: &str) -> Vec<&str> {
        match self {
            Self::Semicolon => row.split_terminator(';').map(str::trim).collect(),
            Self::Comma => row.split_terminator(',').map(str::trim).collect(),
            Self::Tab => row.split('\t').map(str::trim).collect(),
            Self::Spaces => row.split_whitespace().collect(),
            Self::Nothing => row.split_inclusive(|_| true).collect(),
        }
    }
}

/// Tells a title or a header from a first row with a typo in it. In doubt it is a row.
fn is_title(line: &str, last_row: &str) -> bool {
    let pieces =
        |row| str::split(row, [' ', '\t', ',', ';', '"']).filter(|piece| !piece.is_empty());
    let (all, words) =
        (pieces(line).count(), pieces(line).filter(|piece| piece.parse::<f64>().is_err()).count());
    let digits = line.bytes().filter(u8::is_ascii_digit).count();
    let is_unlike_a_row = words == all || (2 * words >= all && all != pieces(last_row).count());
    let is_all_missing = all > 1 && pieces(line).all(|piece| Some(piece) == pieces(line).next());
    line.as_ptr() != last_row.as_ptr()
        && !is_all_missing
        && is_unlike_a_row
        && 2 * digits < line.len()
}

pub(super) fn parse_layer<T: FromStr + Clone + Default>(
    text: &Text,
    edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    notes: &Notes,
) -> Result<Layer<T>, Error> {
    let rows = text.body(notes, is_title);
    let Some(first) = rows.clone().next() else {
        return Err(text
            .error(format!("`{}` is empty", text.origin()))
            .help("a map is rows of numbers"));
    };
    let separator = Separator::of(first.text);
    let (width, height) = (separator.split(first.text).len(), rows.clone().count());
    let size =
        check_size(width as u64, height as u64).map_err(|error| error.within(text.origin()))?;
    // No more is allocated than the text could fill.
    let mut cells = rows.clone().map(|row| (row, separator.split(row.text).len()));
    if let Some((row, count)) = cells.find(|&(_, count)| count != width) {
        return Err(text
            .error_at(row.text, format!("this row has {count} cells, but the first has {width}"))
            .help("make every row the same length, with the same separator"));
    }
    if width > 2
        && (0..)
            .zip(separator.split(first.text))
            .all(|(place, cell): (usize, _)| cell == place.to_string())
        && separator == Separator::Comma
    {
        notes.add(format!("warning: {}: the first row counts from 0, as a header from pandas does, but is read as cells", text.origin()));
    }
    let mut layer = Layer::new(edges(size.x as u32, size.y as u32)?, T::default());
    for (y, row) in rows.enumerate() {
        if row.number != first.number + y {
            return Err(text
                .error_at(row.text, "there is a gap in the map above this row")
                .help("delete the blank line, or put each map in a file of its own"));
        }
        for (x, cell) in separator.split(row.text).into_iter().enumerate() {
            let number = cell.trim_matches('"').replace(',', ".");
            if cell.contains(',') {
                notes.add(format!("{}: commas are read as decimal points", text.origin()));
            }
            let largest =
                if size_of::<T>() < size_of::<f64>() { f32::MAX.into() } else { f64::MAX };
            let is_finite = number.parse::<f64>().is_ok_and(|number| number.abs() <= largest);
            // NumPy and spreadsheets write whole numbers as decimals too.
            let whole = || {
                number
                    .parse::<f64>()
                    .ok()
                    .filter(|number| number.fract() == 0.0)?
                    .to_string()
                    .parse()
                    .ok()
            };
            let value = number.parse().ok().or_else(whole).filter(|_| is_finite).ok_or_else(|| {
                let problem = if is_finite { "is not a value that this map can hold" } else { "is not a number" };
                text.error_at(cell, format!("`{}` {problem}", cell.escape_debug()))
                    .help("part the numbers with spaces, tabs, commas or semicolons, and leave no cell empty")
            })?;
            *layer.get_mut(ivec2(x as i32, y as i32))? = value;
        }
    }
    Ok(layer)
}
