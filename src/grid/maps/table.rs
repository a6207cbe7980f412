//! A map whose cells are those of a table, also in brackets or under the header of an ESRI grid.

use std::collections::BTreeSet;

use glam::{IVec2, ivec2};

use super::esri::Esri;
use crate::base::{Error, Notes};
use crate::grid::check_size;
use crate::input::{Expected, Row, Separator, Table, Text, is_missing};

/// Headings that say that a column is no part of a map.
const LABELS: [&str; 4] = ["id", "index", "row", "name"];

/// A table with more columns than this is not taken for one of coordinates and values.
const MOST_FIELDS: usize = 12;

/// In so many rows of a wide grid's cells, one coordinate may still not have changed.
const LONG_SAMPLE: usize = 500;

/// The same rows without the brackets that NumPy, NetLogo and JSON put around them, if they have any.
pub(super) fn without_brackets(text: &Text) -> Option<Text> {
    let all = text.as_str().trim();
    let inner = all.strip_prefix('[')?.strip_suffix(']')?;
    if !inner.contains(']') {
        return Some(text.rewritten(text.as_str().replace(['[', ']'], " ")));
    }
    // Each innermost pair holds a row, which NumPy may have spread over lines.
    let rows = all.split(']').filter_map(|piece| Some(piece.rsplit_once('[')?.1));
    let has_only_rows = all.split(']').all(|piece| {
        let outside = piece.rsplit_once('[').map_or(piece, |(outside, _)| outside);
        outside.chars().all(|letter| letter.is_whitespace() || "[,".contains(letter))
    });
    has_only_rows
        .then(|| text.rewritten(rows.map(|row| row.replace(['\n', '\r'], " ") + "\n").collect()))
}

/// A heading without its number. `V1` and `V2` are of one series, and so are `0.5` and `1.5`.
fn series_of(heading: &str) -> &str {
    heading.trim_end_matches(|letter: char| letter.is_ascii_digit() || ".-".contains(letter))
}

/// Whether the text between two rows has a blank line.
fn has_gap(between: &str) -> bool {
    between.matches(if between.contains('\n') { '\n' } else { '\r' }).count() > 1
}

pub(super) fn refuse_blank_line(text: &Text, row_below: &str) -> Error {
    text.error_at(row_below, "there is a gap in the map above this row")
        .help("delete the blank line, or put each map in a file of its own")
}

pub(super) struct MapTable<'a> {
    pub table: Table<'a>,
    pub size: IVec2,
    /// The place in a row of the map's first cell.
    first: usize,
    pub esri: Option<Esri<'a>>,
    has_blanks: bool,
    is_comment: fn(&str) -> bool,
}

impl<'a> MapTable<'a> {
    /// An ESRI grid, if the text is one.
    pub fn of_esri(text: &'a Text, notes: &'a Notes) -> Result<Option<Self>, Error> {
        let Some(esri) = Esri::of(text)? else { return Ok(None) };
        let table = Table::with_header(
            text,
            esri.cells,
            &Expected::only_data(Separator::Spaces),
            Some(false),
            notes,
        )?;
        Ok(Some(Self {
            table,
            size: esri.size,
            first: 0,
            esri: Some(esri),
            has_blanks: false,
            is_comment: |_| false,
        }))
    }

    /// If a map `has_blanks`, an empty cell is one of its cells even at the end of every row.
    pub fn new(
        table: Table<'a>,
        has_blanks: bool,
        is_comment: fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let Some(top) = table.sample.first() else {
            let text = table.text;
            return Err(text
                .error(format!("`{}` is empty", text.origin()))
                .help("a map is rows of cells"));
        };
        let headed = table.header.as_ref().map_or(0, Row::used);
        let has_an_indent = table.separator == Separator::Byte(b'\t') && !has_blanks;
        let first = if has_an_indent { table.first_column() } else { table.has_row_names.into() };
        let end = match has_blanks {
            true => top.cells.len(),
            false => top.used().max(table.width.max(headed).min(top.cells.len())),
        };
        let size = ivec2(end.saturating_sub(first) as i32, 0);
        let mut map = Self { table, size, first, esri: None, has_blanks, is_comment };
        map.size = map.measure()?;
        Ok(map)
    }

    /// Hands `visit` each row of the map.
    fn each_row(&self, mut visit: impl FnMut(&Row<'a>) -> Result<(), Error>) -> Result<(), Error> {
        let end = self.first + self.size.x as usize;
        let is_only_tabs = |row: &Row| {
            row.is_blank()
                && (row.cells.len() < end || (!self.has_blanks && row.source.trim().is_empty()))
        };
        self.table.each_row(|row| {
            if is_only_tabs(row) || (self.is_comment)(row.source) { Ok(()) } else { visit(row) }
        })
    }

    /// Checks that the rows are a rectangle, so that no more is allocated than the text can fill.
    fn measure(&self) -> Result<IVec2, Error> {
        let text = self.table.text;
        let width = self.size.x as usize;
        let mut height = 0;
        let mut last_end = None;
        self.each_row(|row| {
            let span = text.span_of(row.source);
            let count =
                row.used().max(row.cells.len().min(self.first + width)).saturating_sub(self.first);
            let is_offset = (usize::from(self.table.has_row_names)..self.first)
                .all(|place| row.cell(place).is_empty());
            if last_end
                .replace(span.end)
                .is_some_and(|end| has_gap(&text.as_str()[end..span.start]))
            {
                return Err(refuse_blank_line(text, row.source));
            } else if count != width || !is_offset {
                let count = if is_offset { count } else { row.used() };
                let keys = if count == width + 1 {
                    "header = true, row_names = true"
                } else {
                    "header = true"
                };
                let remedy = text.remedies(
                    &[("if the first row is a header", keys)][..usize::from(height == 1)],
                );
                return Err(text
                    .error_at(
                        row.source,
                        format!("this row has {count} cells, but the first has {width}"),
                    )
                    .help(
                        format!(
                            "make every row the same length, with the same separator\n{remedy}"
                        )
                        .trim_end(),
                    ));
            }
            height += 1;
            check_size(width as u64, height).map(drop).map_err(|error| error.at(text.place(span)))
        })?;
        check_size(width as u64, height).map_err(|error| error.within(text.origin()))
    }

    /// Raises a doubt about a table that may have a row for each cell, as `x,y,height` has.
    pub fn doubt_coordinates(&self) -> Result<(), Error> {
        let table = &self.table;
        let rows = &table.sample;
        let width = self.size.x as usize;
        if table.keys().row_names.is_some() || !(3..=MOST_FIELDS).contains(&width) {
            return Ok(());
        }
        // The first column may be the rows' names, which is another doubt.
        let has_fields = table.header.as_ref().is_some_and(|header| {
            let [one, other] =
                [1, 2].map(|place| series_of(header.cell(self.first + place)).to_lowercase());
            let are_lettered = matches!((&*one, &*other), ("a", "b") | ("b", "c"));
            one != other && !other.is_empty() && !are_lettered
        });
        // The places of a grid all differ, and take up at least half of the pairs of their parts.
        let has_places = || {
            let [across, down] =
                [0, 1].map(|place| BTreeSet::from_iter(table.column(self.first + place)).len());
            let places = rows.iter().map(|row| [row.cell(self.first), row.cell(self.first + 1)]);
            BTreeSet::from_iter(places).len() == rows.len()
                && across * down <= 2 * rows.len()
                && (across.min(down) > 1 || rows.len() > LONG_SAMPLE)
        };
        if !(has_fields || (rows.len() >= 3 * width && has_places())) {
            return Ok(());
        }
        let keys = format!("row_names = {}", table.has_row_names);
        let remedy = table.text.remedies(&[("if it has that already", &keys)]);
        let error =
            table.text.error_at(table.top(), "each row may be one cell, with its coordinates");
        table
            .notes
            .doubt(error.help(format!("save it with a line for each row of the map\n{remedy}")))
    }

    /// Raises a doubt about a first row or a first column that may be labels, and not cells.
    pub fn doubt_labels(&self, is_cell: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let table = &self.table;
        let rows = &self.table.sample;
        let is_a_sheet = matches!(table.separator, Separator::Byte(_));
        let counts_down =
            |place| Row::are_numbered(rows, place, 0) || Row::are_numbered(rows, place, 1);
        if is_a_sheet && self.size.x > 2 && self.size.y > 1 && rows[0].counts_from(self.first) {
            table.doubt_first_row(
                "this row counts from 0, as a header from pandas does",
                "a row of the map",
            )?;
        }
        if table.has_row_names
            || table.keys().row_names.is_some()
            || self.size.x < 2
            || rows.len() < 2
        {
            return Ok(());
        }
        let is_text = |cell: &str| !is_cell(cell) && !is_missing(cell);
        let has_names = match &table.header {
            _ if rows
                .iter()
                .all(|row| is_text(row.cell(self.first)) && !is_text(row.cell(self.first + 1))) =>
            {
                true
            }
            Some(header)
                if LABELS
                    .iter()
                    .any(|label| header.cell(self.first).eq_ignore_ascii_case(label)) =>
            {
                true
            }
            Some(header) if header.used() < table.width => counts_down(self.first),
            Some(header) => {
                // `V1,V2,V3` are all of one series, and `year,V1,V2` are not.
                let stem = |place| series_of(header.cell(self.first + place));
                stem(0) != stem(1)
                    && (counts_down(self.first) || (self.size.x > 2 && stem(1) == stem(2)))
            }
            None => {
                is_a_sheet
                    && (rows.len() > 3 || (rows.len() == 3 && rows[0].cell(self.first) == "0"))
                    && counts_down(self.first)
                    && !counts_down(self.first + 1)
            }
        };
        if !has_names {
            return Ok(());
        }
        let readings = [
            ("to pass over it", "row_names = true"),
            ("if it is part of the map", "row_names = false"),
        ];
        table.doubt(
            rows[0].source_of(self.first),
            "the first column may be the names of the rows",
            &readings,
        )
    }

    /// Hands `visit` each cell of the map, with its row and its place in that.
    pub fn each_cell(
        &self,
        mut visit: impl FnMut(IVec2, &Row<'a>, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut at = IVec2::ZERO;
        let mut visit_all = |row: &Row<'a>, count: usize| {
            for place in self.first..self.first + count {
                visit(at, row, place)?;
                at = if at.x + 1 < self.size.x { at + IVec2::X } else { ivec2(0, at.y + 1) };
            }
            Ok(())
        };
        match self.esri {
            Some(_) => self.table.each_row(|row| visit_all(row, row.cells.len())),
            None => self.each_row(|row| visit_all(row, self.size.x as usize)),
        }
    }
}
