//! Tells the titles and the header of a table from its first rows of data.
//!
//! A column in which the later rows have values, such as numbers, tells. A row with text over all such
//! columns is no data. A row that could be data with a typo in it is data, and so an error.

use std::collections::BTreeSet;

use super::lines::later_half;
use super::{Expected, Row, is_missing};
use crate::input::text::MOST_TITLES;

pub(super) struct Top {
    pub titles: usize,
    pub has_header: bool,
    pub is_header_known: bool,
    pub width: usize,
}

#[derive(PartialEq)]
enum Role {
    KnownHeader,
    Header,
    Title,
    /// A lone cell, which is a title only if a header follows.
    Lone,
    Data,
}

struct Shape<'a> {
    expected: &'a Expected<'a>,
    width: usize,
    /// The same with the empty cells at the rows' ends.
    length: usize,
    /// The places of the columns that tell, in order.
    telling: Vec<usize>,
}

impl Shape<'_> {
    /// Whether the first cells of some rows count from 0 or 1, or are different texts, as rows' names are.
    fn have_names(&self, rows: &[Row]) -> bool {
        let names = Vec::from_iter(rows.iter().map(|row| row.cell(0)));
        let count_from = |start| Row::are_numbered(rows, 0, start);
        let is_text = |name: &&str| !is_missing(name) && !(self.expected.is_value)(name);
        let are_texts =
            names.iter().all(is_text) && BTreeSet::from_iter(&names).len() == names.len();
        count_from(0) || (names.len() > 1 && count_from(1)) || are_texts
    }

    fn role(&self, row: &Row, below: &[Row]) -> Role {
        let is_value = self.expected.is_value;
        let (filled, values) =
            (row.filled().count(), row.filled().filter(|own| is_value(own)).count());
        let told = self.telling.iter().map(|&place| row.cell(place)).filter(|own| !is_missing(own));
        let is_text_over_values = told.clone().next().is_some()
            && !told.clone().any(|own| is_value(own) || own.parse::<f64>().is_ok());
        let is_repetitive = || 2 * BTreeSet::from_iter(row.filled()).len() <= filled;
        let is_as_wide = row.cells.len() >= self.width && row.used() <= self.length;
        if (self.expected.is_header)(row) {
            Role::KnownHeader
        } else if row.cell(0).is_empty()
            && filled + 1 == row.used()
            && row.used() >= self.width
            && self.have_names(below)
        {
            Role::Header
        } else if filled == 1 && self.width > 1 && values == 0 {
            let is_no_row =
                is_text_over_values || (row.cells.len() == 1 && !self.telling.is_empty());
            if is_no_row { Role::Title } else { Role::Lone }
        } else if self.telling.is_empty() || is_repetitive() {
            Role::Data
        } else if is_text_over_values && (is_as_wide || row.used() + 1 == self.width) {
            Role::Header
        } else if !is_as_wide
            && self.telling[0] == 0
            && !is_value(row.cell(0))
            && 2 * values <= filled
        {
            Role::Title
        } else {
            Role::Data
        }
    }
}

impl Top {
    /// `said` is what the key `header` says.
    pub fn of(sample: &[Row], expected: &Expected, said: Option<bool>) -> Self {
        let later = later_half(sample);
        let width = later.iter().map(Row::used).max().unwrap_or(0);
        let tells = |&place: &usize| {
            let cells = later
                .iter()
                .map(|row| row.cells.get(place))
                .filter(|own| !own.is_some_and(is_missing));
            2 * cells.clone().flatten().filter(|own| (expected.is_value)(own)).count()
                > cells.count()
        };
        let telling = (expected.columns_of_names..width).filter(tells).collect();
        let length = later.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let shape = Shape { expected, width, length, telling };

        let mut top = Self { titles: 0, has_header: false, is_header_known: false, width };
        for (place, row) in sample.iter().enumerate().take(MOST_TITLES + 1) {
            match shape.role(row, &sample[place + 1..]) {
                Role::KnownHeader | Role::Header if said == Some(false) => break,
                Role::KnownHeader => {
                    return Self { titles: place, has_header: true, is_header_known: true, width };
                }
                _ if place + 1 == sample.len() => break,
                Role::Header => (top.titles, top.has_header) = (place, true),
                Role::Title if top.has_header && row.filled().count() == 1 => break,
                Role::Title => (top.titles, top.has_header) = (place + 1, false),
                Role::Lone => {}
                Role::Data => break,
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
