//! The one reader of tables: edge lists, maps, designs and word lists.
//!
//! ```text
//! Heights in 2020      a title
//! ,west,east           the header
//! 0,1.5,2              the rows, each after its name
//! 1,3,NA
//! ```
//!
//! A caller says what it [expects](Expected), and gets the rows. `separator.rs` finds what parts the
//! cells, `rows.rs` splits them, `top.rs` tells titles and a header from data, and `numbers.rs` reads a
//! cell's number. `lines.rs` and `cells.rs` have the tests of a line and a cell that those share. Where
//! two readings are plausible the caller raises a [doubt](Table::doubt).

mod cells;
mod lines;
mod numbers;
mod rows;
mod separator;
mod top;

pub(crate) use self::cells::{is_missing, is_number};
pub(crate) use self::lines::first_lines;
use self::numbers::NumberMarks;
pub(crate) use self::rows::Row;
use self::rows::Rows;
pub(super) use self::rows::check_lines;
pub(crate) use self::separator::Separator;
use self::top::TableTop;
use super::path::Keys;
use super::{Column, Text};
use crate::base::{Error, Notes, listed};

/// The rows, and the most bytes of them, from which a table's shape is told.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 22;

/// The headings that pandas and R give to the rows' own names.
const UNNAMED: [&str; 5] = ["", "Unnamed: 0", "...1", "rownames", "row.names"];

/// What a caller knows of a table before it is read.
pub(crate) struct Expected<'a> {
    /// This separator is used unless a key or the file names another.
    pub separator: Separator,
    /// Whether a row has headings that the caller knows.
    pub is_header: &'a dyn Fn(&Row) -> bool,
    /// Whether a cell is one that no heading would be, such as a number.
    pub is_value: &'a dyn Fn(&str) -> bool,
    /// How many of the first columns may hold any text.
    pub columns_of_names: usize,
    /// Whether a line is to be left out of the sample.
    pub is_comment: &'a dyn Fn(&str) -> bool,
}

impl Expected<'_> {
    /// A table of numbers, with no known headings and no comments.
    pub fn parted_by(separator: Separator) -> Self {
        Self {
            separator,
            is_header: &|_| false,
            is_value: &is_number,
            columns_of_names: 0,
            is_comment: &|_| false,
        }
    }

    /// A table with no titles, whose caller knows where its rows start.
    pub fn only_data(separator: Separator) -> Self {
        Self { is_value: &|_| true, ..Self::parted_by(separator) }
    }
}

pub(crate) struct Table<'a> {
    pub text: &'a Text,
    pub notes: &'a Notes,
    pub separator: Separator,
    /// The header's cells stand over those of the rows, even if the file gives row names no heading.
    pub header: Option<Row<'a>>,
    /// The first rows that are not blank.
    pub sample: Vec<Row<'a>>,
    /// How many cells a row has, less empty ones that every row ends with.
    pub width: usize,
    pub has_row_names: bool,
    /// How many cells of a row come before the first that the file's header stands over.
    unheaded: usize,
    /// The text of the rows.
    pub body: &'a str,
    marks: NumberMarks,
}

impl<'a> Table<'a> {
    /// `part` is a slice of `text`.
    pub fn new(
        text: &'a Text,
        part: &'a str,
        expected: &Expected,
        notes: &'a Notes,
    ) -> Result<Self, Error> {
        Self::with_header(text, part, expected, text.keys().header, notes)
    }

    /// Reads a table as [`new`](Self::new) does, but `said` stands in for the key `header`.
    pub fn with_header(
        text: &'a Text,
        part: &'a str,
        expected: &Expected,
        said: Option<bool>,
        notes: &'a Notes,
    ) -> Result<Self, Error> {
        let (separator, part) = Separator::settle(text, part, expected.separator)?;
        let mut sample = take_sample(Rows::new(text, part, separator), expected)?;
        let TableTop { titles, has_header, is_header_known, width } =
            TableTop::of(&sample, expected, said);
        let mut above = sample.drain(..titles + usize::from(has_header));
        let mut end = text.span_of(part).start;
        for title in above.by_ref().take(titles) {
            text.note_skipped(title.source, "title", notes);
            end = text.span_of(title.source).end;
        }
        let header = above.next();
        drop(above);
        if let Some(header) = &header {
            if said.is_none() && (!is_header_known || width == 1) {
                text.note_skipped(header.source, "header", notes);
            }
            end = text.span_of(header.source).end;
        }
        let body = &text.as_str()[end..text.span_of(part).end];
        let marks = NumberMarks::of(&sample);
        let table = Self {
            text,
            notes,
            separator,
            header,
            sample,
            width,
            has_row_names: false,
            unheaded: 0,
            body,
            marks,
        };
        Ok(table.with_row_names())
    }

    /// Finds out whether the first column has the rows' names. pandas leaves their heading empty. R's
    /// `write.table` leaves it out, and quotes them.
    fn with_row_names(mut self) -> Self {
        let said = self.keys().row_names;
        let is_quoted =
            self.sample.iter().all(|row| row.source.starts_with('"') && is_number(row.cell(0)))
                && self.sample.iter().any(|row| {
                    row.source.starts_with("\"1\"") || row.source.matches('"').count() == 2
                });
        let widest = self.sample.iter().map(Row::used).max().unwrap_or(0);
        if let Some(header) = &mut self.header
            && [self.width, widest].contains(&(header.used() + 1))
            && said.unwrap_or(is_quoted)
        {
            header.cells = [""].into_iter().chain(&header.cells).collect();
            self.unheaded = 1;
        }
        let is_unnamed =
            self.header.as_ref().is_some_and(|header| UNNAMED.contains(&header.cell(0)));
        self.has_row_names = said.unwrap_or(is_unnamed);
        self
    }

    pub fn keys(&self) -> &'a Keys {
        self.text.keys()
    }

    /// The text of the header, or else of the first row.
    pub fn top(&self) -> &'a str {
        self.header.iter().chain(&self.sample).next().map_or(self.body, |row| row.source)
    }

    /// The place of the first column that has neither the rows' names nor only empty cells.
    pub fn first_column(&self) -> usize {
        let is_empty = |&place: &usize| {
            self.header.iter().chain(&self.sample).all(|row| row.cell(place).is_empty())
        };
        (0..self.width).take_while(is_empty).count().max(self.has_row_names.into())
    }

    /// The sample's cells at one place, as far as they have a value.
    pub fn column(&self, place: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().map(move |row| row.cell(place)).filter(|cell| !cell.is_empty())
    }

    /// The place from 0 of a column that the key `key` names.
    pub fn place_of(&self, key: &str, column: &Column) -> Result<usize, Error> {
        let width = self.header.iter().chain(&self.sample).map(Row::used).max().unwrap_or(0);
        let found = match column {
            Column::Numbered(place) => place.checked_sub(1).map(|place| place + self.unheaded),
            Column::Headed(name) => self.header.as_ref().and_then(|header| header.find(name)),
        };
        found.filter(|&place| place < width).ok_or_else(|| {
            let first = self.header.iter().chain(&self.sample).next();
            let could_be_headings =
                |row: &&Row| self.header.is_some() || !row.filled().any(is_number);
            let headings = first
                .filter(could_be_headings)
                .map(|row| listed(row.filled().take(12), "or") + ", or ");
            self.text.error_at(self.top(), format!("this row has no such `{key}`")).help(format!(
                "set `{key}` to {}a number from 1 to {}",
                headings.unwrap_or_default(),
                width - self.unheaded
            ))
        })
    }

    /// What a key would call the column at a place, as TOML.
    pub fn name_of(&self, place: usize) -> String {
        let heading = self.header.as_ref().map(|header| (header, header.cell(place)));
        match heading.filter(|(header, name)| !name.is_empty() && header.find(name) == Some(place))
        {
            Some((_, name)) => serde_json::Value::from(name).to_string(),
            None => (place + 1 - self.unheaded.min(place)).to_string(),
        }
    }

    /// Refuses a file that could be read in two ways. Each of `readings` says what would be so, and
    /// which keys say that.
    pub fn doubt(&self, at: &str, problem: &str, readings: &[(&str, &str)]) -> Result<(), Error> {
        self.notes.doubt(self.text.error_at(at, problem).help(self.text.remedies(readings)))
    }

    /// Raises a doubt about the first row, which would otherwise be read as `data`, unless a key says
    /// what it is.
    pub fn doubt_first_row(&self, problem: &str, data: &str) -> Result<(), Error> {
        let first =
            self.sample.first().filter(|_| self.header.is_none() && self.keys().header.is_none());
        let data = format!("if it is {data}");
        let readings = [("to pass over it", "header = true"), (&data, "header = false")];
        first.map_or(Ok(()), |row| self.doubt(row.source, problem, &readings))
    }

    /// Hands `visit` each row below the header, blank ones and comments too.
    pub fn each_row(
        &self,
        mut visit: impl FnMut(&Row<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut rows = Rows::new(self.text, self.body, self.separator);
        let mut row = Row::default();
        while rows.read(&mut row)? {
            visit(&row)?;
        }
        Ok(())
    }
}

fn take_sample<'a>(mut rows: Rows<'a>, expected: &Expected) -> Result<Vec<Row<'a>>, Error> {
    let mut sample = Vec::new();
    let mut row = Row::default();
    let mut bytes = 0;
    while sample.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES && rows.read(&mut row)? {
        if !row.is_blank() && !(expected.is_comment)(row.source) {
            bytes += row.source.len();
            sample.push(std::mem::take(&mut row));
        }
    }
    Ok(sample)
}
