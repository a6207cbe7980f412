//! A map whose cells are those of a table, also in brackets or under the header of an ESRI grid.

use glam::{IVec2, ivec2};

use super::esri::Esri;
use crate::base::{Error, Notes};
use crate::grid::check_size;
use crate::input::{Expected, Row, Separator, Table, Text, is_missing};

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
        outside.chars().all(|own| own.is_whitespace() || "[,".contains(own))
    });
    has_only_rows
        .then(|| text.rewritten(rows.map(|row| row.replace(['\n', '\r'], " ") + "\n").collect()))
}

/// Whether the text between two rows has a blank line.
fn has_gap(between: &str) -> bool {
    between.matches(if between.contains('\n') { '\n' } else { '\r' }).count() > 1
}

pub(super) struct MapTable<'a> {
    pub table: Table<'a>,
    pub size: IVec2,
    /// The place in a row of the map's first cell.
    first: usize,
    pub esri: Option<Esri<'a>>,
}

impl<'a> MapTable<'a> {
    /// If a map `has_blanks`, an empty cell is one of its cells even at the end of every row.
    pub fn new(
        text: &'a Text,
        expected: &Expected,
        has_blanks: bool,
        notes: &'a Notes,
    ) -> Result<Self, Error> {
        if let Some(esri) = Esri::of(text)? {
            let table =
                Table::with_header(text, esri.cells, &Esri::expected(), Some(false), notes)?;
            return Ok(Self { table, size: esri.size, first: 0, esri: Some(esri) });
        }
        let table = Table::new(text, text.as_str(), expected, notes)?;
        let Some(top) = table.sample.first() else {
            return Err(text
                .error(format!("`{}` is empty", text.origin()))
                .help("a map is rows of cells"));
        };
        let has_holes = table
            .sample
            .iter()
            .any(|row| row.filled().count() + table.first_column() < table.width);
        let (first, end) = match has_blanks || (has_holes && table.keys().missing.is_some()) {
            true => (table.has_row_names.into(), top.cells.len()),
            false => (table.first_column(), top.used().max(table.width.min(top.cells.len()))),
        };
        let mut map =
            Self { table, size: ivec2(end.saturating_sub(first) as i32, 0), first, esri: None };
        map.size = map.measure()?;
        map.doubt_labels(expected)?;
        Ok(map)
    }

    /// Hands `visit` each row of the map. A line of too few tabs is none.
    fn each_row(&self, mut visit: impl FnMut(&Row<'a>) -> Result<(), Error>) -> Result<(), Error> {
        let end = self.first + self.size.x as usize;
        self.table.each_row(|row| {
            if row.is_blank() && row.cells.len() < end { Ok(()) } else { visit(row) }
        })
    }

    /// Checks that the rows are a rectangle, so that no more is allocated than the text can fill.
    fn measure(&self) -> Result<IVec2, Error> {
        let (text, width) = (self.table.text, self.size.x as usize);
        let (mut height, mut last_end) = (0, None);
        self.each_row(|row| {
            let span = text.span_of(row.source);
            let count =
                row.used().max(row.cells.len().min(self.first + width)).saturating_sub(self.first);
            let is_offset = (usize::from(self.table.has_row_names)..self.first)
                .all(|own| row.cell(own).is_empty());
            if last_end
                .replace(span.end)
                .is_some_and(|end| has_gap(&text.as_str()[end..span.start]))
            {
                return Err(text
                    .error_at(row.source, "there is a gap in the map above this row")
                    .help("delete the blank line, or put each map in a file of its own"));
            } else if count != width || !is_offset {
                let count = if is_offset { count } else { row.used() };
                return Err(text
                    .error_at(
                        row.source,
                        format!("this row has {count} cells, but the first has {width}"),
                    )
                    .help("make every row the same length, with the same separator"));
            }
            height += 1;
            check_size(width as u64, height).map(drop).map_err(|error| error.at(text.place(span)))
        })?;
        check_size(width as u64, height).map_err(|error| error.within(text.origin()))
    }

    /// Raises a doubt about a first row or a first column that may be labels, and not cells.
    fn doubt_labels(&self, expected: &Expected) -> Result<(), Error> {
        let (table, rows) = (&self.table, &self.table.sample);
        let is_a_sheet = matches!(table.separator, Separator::Byte(_));
        let counts_down = |place: usize| {
            let counts_from = |start: usize| {
                (start..).zip(rows).all(|(own, row)| row.cell(place).parse() == Ok(own))
            };
            counts_from(0) || counts_from(1)
        };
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
        let is_text = |cell: &str| !(expected.is_value)(cell) && !is_missing(cell);
        let has_names = match &table.header {
            _ if rows
                .iter()
                .all(|row| is_text(row.cell(self.first)) && !is_text(row.cell(self.first + 1))) =>
            {
                true
            }
            Some(header) if header.used() < table.width => counts_down(self.first),
            Some(header) => {
                // `V1,V2,V3` are all of one series, and `year,V1,V2` are not.
                let stem = |place| {
                    header
                        .cell(self.first + place)
                        .trim_end_matches(|own: char| own.is_ascii_digit())
                };
                stem(0) != stem(1)
                    && (counts_down(self.first) || (self.size.x > 2 && stem(1) == stem(2)))
            }
            None => {
                is_a_sheet
                    && rows.len() > 3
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
