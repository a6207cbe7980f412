//! Tells the titles and the header of a table from its first rows of data.
//!
//! The guess goes by the columns in which the later rows have values, such as numbers. A row with text over all
//! such columns is not data. A row that could be data with a typo in it is data, and so an error.

use std::collections::BTreeSet;

use super::lines::later_half;
use super::{Expected, Row, is_missing};
use crate::input::text::MOST_TITLES;

pub(super) struct TableTop {
    pub titles: usize,
    pub has_header: bool,
    pub is_header_known: bool,
    pub width: usize,
}

#[derive(PartialEq)]
enum RowRole {
    KnownHeader,
    Header,
    Title,
    /// A lone cell, which is a title only if a header follows.
    Lone,
    Data,
}

struct DataShape<'a> {
    expected: &'a Expected<'a>,
    width: usize,
    /// How many cells a row has, counting the empty ones at its end, which `width` leaves out.
    length: usize,
    /// The places of the columns in which most later rows have values, in order.
    value_columns: Vec<usize>,
}

impl DataShape<'_> {
    /// Whether the first cells of some rows count from 0 or 1, or are different texts, as rows' names are.
    fn have_names(&self, rows: &[Row]) -> bool {
        let names = Vec::from_iter(rows.iter().map(|row| row.cell(0)));
        let count_from = |start| Row::are_numbered(rows, 0, start);
        let is_text = |name: &&str| !is_missing(name) && !(self.expected.is_value)(name);
        let are_texts =
            names.iter().all(is_text) && BTreeSet::from_iter(&names).len() == names.len();
        count_from(0) || (names.len() > 1 && count_from(1)) || are_texts
    }

    fn role(&self, row: &Row, below: &[Row]) -> RowRole {
        let is_value = self.expected.is_value;
        let filled = row.filled().count();
        let values = row.filled().filter(|cell| is_value(cell)).count();
        let over_values = self
            .value_columns
            .iter()
            .map(|&place| row.cell(place))
            .filter(|cell| !is_missing(cell));
        let is_text_over_values = over_values.clone().next().is_some()
            && !over_values.clone().any(|cell| is_value(cell) || cell.parse::<f64>().is_ok());
        let is_repetitive = || 2 * BTreeSet::from_iter(row.filled()).len() <= filled;
        let is_as_wide = row.cells.len() >= self.width && row.used() <= self.length;
        if (self.expected.is_header)(row) {
            RowRole::KnownHeader
        } else if row.cell(0).is_empty()
            && filled + 1 == row.used()
            && row.used() >= self.width
            && self.have_names(below)
        {
            RowRole::Header
        } else if filled == 1 && self.width > 1 && values == 0 {
            let is_no_row =
                is_text_over_values || (row.cells.len() == 1 && !self.value_columns.is_empty());
            if is_no_row { RowRole::Title } else { RowRole::Lone }
        } else if self.value_columns.is_empty() || is_repetitive() {
            RowRole::Data
        } else if is_text_over_values && (is_as_wide || row.used() + 1 == self.width) {
            RowRole::Header
        } else if !is_as_wide
            && self.value_columns[0] == 0
            && !is_value(row.cell(0))
            && 2 * values <= filled
        {
            RowRole::Title
        } else {
            RowRole::Data
        }
    }
}

impl TableTop {
    /// `said` is what the key `header` says.
    pub fn of(sample: &[Row], expected: &Expected, said: Option<bool>) -> Self {
        let later = later_half(sample);
        let width = later.iter().map(Row::used).max().unwrap_or(0);
        let has_values = |&place: &usize| {
            let cells = later
                .iter()
                .map(|row| row.cells.get(place))
                .filter(|cell| !cell.is_some_and(is_missing));
            2 * cells.clone().flatten().filter(|cell| (expected.is_value)(cell)).count()
                > cells.count()
        };
        let value_columns = (expected.columns_of_names..width).filter(has_values).collect();
        let length = later.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let shape = DataShape { expected, width, length, value_columns };

        let mut top = Self { titles: 0, has_header: false, is_header_known: false, width };
        for (place, row) in sample.iter().enumerate().take(MOST_TITLES + 1) {
            match shape.role(row, &sample[place + 1..]) {
                RowRole::KnownHeader | RowRole::Header if said == Some(false) => break,
                RowRole::KnownHeader => {
                    return Self { titles: place, has_header: true, is_header_known: true, width };
                }
                _ if place + 1 == sample.len() => break,
                RowRole::Header => (top.titles, top.has_header) = (place, true),
                RowRole::Title if top.has_header && row.filled().count() == 1 => break,
                RowRole::Title => (top.titles, top.has_header) = (place + 1, false),
                RowRole::Lone => {}
                RowRole::Data => break,
            }
        }
        if said == Some(true) && !top.has_header && !sample.is_empty() {
            // A header of another width has been taken for a title, unless one could follow it.
            let could_follow = expected.columns_of_names > 0 || sample[top.titles].counts_from(0);
            let has_cells = sample[..top.titles].last().is_some_and(|row| row.filled().count() > 1);
            top.titles -= usize::from(has_cells && !could_follow);
            top.has_header = true;
        }
        top
    }
}
