//! The number in a cell, whichever mark it has for decimals, and cells that have none.

use std::borrow::Cow;

use super::{Row, Separator, Table, is_number};
use crate::base::Error;
use crate::input::path::DecimalMark;

/// A number's whole part without the marks that part its thousands, if it has those as `12,500` does.
fn without_thousands(whole: &str, mark: char) -> Option<String> {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let (first, rest) = whole.trim_start_matches(['-', '+']).split_once(mark)?;
    let is_grouped = (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3 && is_digits(group));
    is_grouped.then(|| whole.replace(mark, ""))
}

fn may_part_thousands(cell: &str, mark: char) -> bool {
    without_thousands(cell, mark).is_some()
}

/// The marks that the numbers of a sample have.
#[derive(Default)]
pub(super) struct NumberMarks {
    comma: bool,
    /// Some comma cannot be a thousands separator.
    decimal_comma: bool,
    point: bool,
    decimal_point: bool,
    /// Some point may be a thousands separator.
    thousands_point: bool,
}

impl NumberMarks {
    pub fn of(sample: &[Row]) -> Self {
        let mut marks = Self::default();
        for cell in sample.iter().flat_map(Row::filled).filter(|cell| is_number(cell)) {
            let (comma, point) = (cell.contains(','), cell.contains('.'));
            marks.comma |= comma;
            marks.decimal_comma |= comma && !point && !may_part_thousands(cell, ',');
            marks.point |= point;
            marks.decimal_point |= point && !comma && !may_part_thousands(cell, '.');
            marks.thousands_point |= point && may_part_thousands(cell, '.');
        }
        marks
    }
}

impl Table<'_> {
    /// A cell, with the marks that Rust's parsers take if it is a number.
    #[inline]
    pub fn number<'r>(&self, row: &'r Row, place: usize) -> Result<Cow<'r, str>, Error> {
        let cell = row.cell(place);
        let said = self.keys().decimal;
        if (said.is_none() && !self.marks.comma && !cell.contains(',')) || !is_number(cell) {
            return Ok(cell.into());
        }
        let (decimal, other) = match said {
            Some(DecimalMark::Point) => ('.', ','),
            Some(DecimalMark::Comma) => (',', '.'),
            None if self.may_have_thousands(cell) => {
                self.doubt_mark(row, place)?;
                return Ok(cell.replace(',', ".").into());
            }
            None => return Ok(cell.replace(',', ".").into()),
        };
        let (whole, fraction) = cell.split_at(cell.find(decimal).unwrap_or(cell.len()));
        let whole = without_thousands(whole, other).map_or(Cow::from(whole), Cow::from);
        if whole.contains(other) || fraction.contains(other) {
            let problem = format!("`{cell}` is no number with `{decimal}` as its decimal mark");
            return Err(self
                .text
                .error_at(row.source_of(place), problem)
                .help("write all numbers in one way"));
        }
        Ok(format!("{whole}{}", fraction.replace(',', ".")).into())
    }

    fn may_have_thousands(&self, cell: &str) -> bool {
        let NumberMarks { comma, decimal_comma, point, thousands_point, .. } = self.marks;
        if !cell.contains(',') {
            return comma && may_part_thousands(cell, '.');
        }
        let is_decimal = !point && (decimal_comma || self.separator == Separator::Byte(b';'));
        thousands_point
            || cell.matches([',', '.']).count() > 1
            || (may_part_thousands(cell, ',') && !is_decimal)
    }

    /// Raises a doubt about a cell that must be a whole number, if it is like `1.000`, which is
    /// as likely a thousand as one.
    pub fn check_whole(&self, row: &Row, place: usize) -> Result<(), Error> {
        let is_settled = self.keys().decimal.is_some() || self.marks.decimal_point;
        match !is_settled
            && ['.', ','].iter().any(|&mark| may_part_thousands(row.cell(place), mark))
        {
            true => self.doubt_mark(row, place),
            false => Ok(()),
        }
    }

    fn doubt_mark(&self, row: &Row, place: usize) -> Result<(), Error> {
        self.doubt(
            row.source_of(place),
            &format!("`{}` may have a decimal mark or a mark between thousands", row.cell(place)),
            &[("for decimal points", "decimal = \".\""), ("for decimal commas", "decimal = \",\"")],
        )
    }
}
