//! Matrix Market files, as NIST specifies them. An entry is a link from its row to its column.
//!
//! ```text
//! %%MatrixMarket matrix coordinate real symmetric
//! 5 5 2          rows, columns and entries
//! 2 1 0.5        a row and a column from 1, and a value
//! 3 2 7
//! ```
//!
//! An `array` has only values, column by column, and a zero there is no link.

use super::listing::Listing;
use super::{after_mark, has_mark};
use crate::base::{Error, Notes};
use crate::input::{Expected, Row, Separator, Table, Text, Weight};
use crate::network::Graph;

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    /// Only the lower triangle is listed.
    Symmetric,
    /// Only the lower triangle is listed, with no diagonal, and the upper one has the other sign.
    Skew,
}

/// Whether a line starts a Matrix Market file. The Network Repository writes only one `%`.
pub(super) fn is_banner(line: &str) -> bool {
    after_mark(line)
        .trim_start()
        .get(..12)
        .is_some_and(|start| start.eq_ignore_ascii_case("MatrixMarket"))
}

struct Matrix {
    is_dense: bool,
    has_values: bool,
    symmetry: Symmetry,
    /// Its rows and columns.
    size: [usize; 2],
    entries: usize,
}

impl Matrix {
    fn of(text: &Text, banner: &str, sizes: Option<&Row>) -> Result<Self, Error> {
        let small = after_mark(banner).to_lowercase();
        let unknown = || {
            text.error_at(banner, "this is not a matrix of real numbers in Matrix Market")
                .help("write `%%MatrixMarket matrix coordinate real general`, or the like")
        };
        let [
            _,
            "matrix",
            format @ ("coordinate" | "array"),
            field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
            symmetry,
        ] = Vec::from_iter(small.split_whitespace())[..]
        else {
            return Err(unknown());
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return Err(unknown()),
        };
        let numbers =
            sizes.iter().flat_map(|row| row.filled()).map(|cell| cell.parse::<u32>().ok());
        let numbers: Vec<usize> =
            numbers.map(|number| Some(number? as usize)).collect::<Option<_>>().unwrap_or_default();
        let is_dense = format == "array";
        let (size, entries) = match (&numbers[..], symmetry) {
            (&[rows, columns, ..], Symmetry::Symmetric | Symmetry::Skew) if rows != columns => {
                return Err(unknown());
            }
            (&[rows, columns, entries], _) if !is_dense => ([rows, columns], entries),
            (&[rows, columns], Symmetry::General) if is_dense => ([rows, columns], rows * columns),
            (&[side, _], Symmetry::Symmetric) if is_dense => ([side; 2], side * (side + 1) / 2),
            (&[side, _], Symmetry::Skew) if is_dense => {
                ([side; 2], side * side.saturating_sub(1) / 2)
            }
            _ => {
                return Err(text
                    .error_at(
                        sizes.map_or(banner, |row| row.source),
                        "the sizes of the matrix are missing",
                    )
                    .help("start with a line of the counts of rows, columns and entries"));
            }
        };
        Ok(Self { is_dense, has_values: field != "pattern", symmetry, size, entries })
    }

    /// The row and the column of each value of an array, from 0.
    fn places_in_order(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.size[1]).flat_map(|column| {
            let first = match self.symmetry {
                Symmetry::General => 0,
                Symmetry::Symmetric => column,
                Symmetry::Skew => column + 1,
            };
            (first..self.size[0]).map(move |row| [row, column])
        })
    }

    /// The row and the column that a line of coordinates gives, from 0.
    fn place_in(&self, row: &Row) -> Option<[usize; 2]> {
        let index = |side: usize| {
            row.cell(side)
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&index| index < self.size[side])
        };
        Some([index(0)?, index(1)?])
    }
}

pub(super) fn parse(text: &Text, banner: &str, body: &str, notes: &Notes) -> Result<Graph, Error> {
    let keys = text.keys();
    if keys.from.is_some() || keys.to.is_some() || matches!(keys.weight, Some(Weight::In(_))) {
        let problem = format!("`{}` is Matrix Market, whose columns are fixed", text.origin());
        return Err(text.error(problem).help("delete `from`, `to` and `weight`"));
    }
    // The line of sizes takes the place of a header.
    let expected = Expected { is_header: &|_| true, ..Expected::parted_by(Separator::Spaces) };
    let table = Table::with_header(text, body, &expected, Some(true), notes)?;
    let matrix = Matrix::of(text, banner, table.header.as_ref())?;
    let mut listing = Listing::new(text, table.separator);
    // The rows and the columns of a matrix that is not square are different nodes.
    let [rows, columns] = matrix.size;
    let first_column = if rows == columns { 0 } else { rows };
    listing.add_numbered_nodes(if rows == columns { "" } else { "row." }, rows)?;
    listing.add_numbered_nodes(if rows == columns { "" } else { "column." }, columns)?;

    let mut count = 0;
    let mut in_order = matrix.places_in_order();
    let value_at = if matrix.is_dense { 0 } else { 2 };
    table.each_row(|row| {
        if has_mark(row.source) {
            return Ok(());
        }
        count += 1;
        let place = if matrix.is_dense { in_order.next() } else { matrix.place_in(row) };
        let value = if matrix.has_values { row.cell(value_at).parse::<f64>().ok() } else { Some(1.0) };
        let is_whole = row.used() == value_at + usize::from(matrix.has_values);
        let Some(([from, to], value)) = place.zip(value).filter(|(_, value)| is_whole && value.is_finite()) else {
            return Err(text
                .error_at(row.source, format!("this is no entry of the {rows}×{columns} matrix that the header states"))
                .help("rows and columns count from 1, and an entry has a value unless it is of a `pattern`"));
        };
        let ends = [from as u32, (first_column + to) as u32];
        let weight = |value| if keys.weight == Some(Weight::Given(false)) { 1.0 } else { value };
        if !matrix.is_dense || value != 0.0 {
            listing.link(row, ends, weight(value), matrix.symmetry == Symmetry::Symmetric)?;
            if matrix.symmetry == Symmetry::Skew {
                listing.link(row, [ends[1], ends[0]], weight(-value), false)?;
            }
        }
        Ok(())
    })?;
    if count != matrix.entries {
        let problem = format!(
            "`{}` says that it has {} entries, but has {count}",
            text.origin(),
            matrix.entries
        );
        return Err(text.error(problem).help("get the whole file, or correct its line of sizes"));
    }
    listing.into_graph(Some(matrix.symmetry != Symmetry::Symmetric && rows == columns))
}
