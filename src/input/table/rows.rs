//! Splits text into rows of cells.

use std::io::{Read, Take};

use csv::{Reader, ReaderBuilder, StringRecord};

use super::Separator;
use super::lines::is_fence;
use crate::base::Error;
use crate::input::Text;

/// The limits of one row. The widest map fits them, with long numbers.
const MOST_BYTES: usize = 1 << 25;
const MOST_CELLS: usize = 1 << 22;

/// One row of a table. Its cells have no spaces and no quotation marks around them.
#[derive(Default)]
pub(crate) struct Row<'a> {
    /// The row's slice of the text, for errors.
    pub source: &'a str,
    pub cells: StringRecord,
}

impl<'a> Row<'a> {
    /// Past its end, cells are empty.
    #[inline]
    pub fn cell(&self, place: usize) -> &str {
        self.cells.get(place).unwrap_or_default()
    }

    /// How many cells it has before any empty ones at its end.
    #[inline]
    pub fn used(&self) -> usize {
        (0..self.cells.len())
            .rfind(|&place| !self.cell(place).is_empty())
            .map_or(0, |last| last + 1)
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        self.cells.as_slice().is_empty()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The place of a heading. Case is ignored if no heading matches exactly.
    pub fn find(&self, heading: &str) -> Option<usize> {
        let small = heading.to_lowercase();
        let exact = self.cells.iter().position(|cell| cell == heading);
        exact.or_else(|| self.cells.iter().position(|cell| cell.to_lowercase() == small))
    }

    /// Whether its cells from a place on are 0, 1, 2 and so on, as pandas heads columns with no names.
    pub fn counts_from(&self, first: usize) -> bool {
        (first..self.used()).all(|place| self.cell(place).parse() == Ok(place - first))
    }

    /// Whether the cells of some rows at one place count up from `start`, as rows' names may.
    pub fn are_numbered(rows: &[Self], place: usize, start: usize) -> bool {
        (start..).zip(rows).all(|(number, row)| row.cell(place).parse() == Ok(number))
    }

    /// Where in the text a cell is, or else the row.
    pub fn source_of(&self, place: usize) -> &'a str {
        let (mut found, mut rest) = (self.source, self.source);
        for cell in self.cells.iter().take(place + 1) {
            let Some(start) = rest.find(cell) else { return self.source };
            (found, rest) = rest[start..].split_at(cell.len());
        }
        if found.is_empty() { self.source } else { found }
    }

    /// A line as a row by itself.
    pub fn of_line(text: &'a Text, line: &'a str, separator: Separator) -> Result<Self, Error> {
        let mut row = Self::default();
        Rows::new(text, line, separator).read(&mut row).map(|_| row)
    }
}

fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// Whether a line is a fence or a rule of Markdown's.
fn is_markup(line: &str) -> bool {
    is_fence(line)
        || (line.starts_with('|')
            && line.contains("--")
            && line.chars().all(|letter| "|-: ".contains(letter)))
}

/// Whether a quotation mark is the first cell of a row, as in a list of tokens with their counts.
fn has_a_quote_for_a_cell(part: &str, separator: u8) -> bool {
    let found = memchr::memmem::find(part.as_bytes(), &[b'\n', b'"', separator]);
    found.is_some_and(|start| {
        let rest = part[start + 2..].lines().next().unwrap_or_default();
        !rest.contains('"')
            && memchr::memchr_iter(b'"', &part.as_bytes()[..start]).count().is_multiple_of(2)
    })
}

fn too_long(text: &Text, row: &str) -> Error {
    text.error_at(row, "this row is past the limits, of 32 MiB and four million cells")
        .help("give each row a line of its own, and close every quotation mark")
}

/// Refuses a line that is too long for any table, before anything looks into it.
pub(in crate::input) fn check_lines(text: &Text) -> Result<(), Error> {
    if text.as_str().len() > MOST_BYTES
        && let Some(line) = text.lines().find(|line| line.text.len() > MOST_BYTES)
    {
        return Err(too_long(text, line.text));
    }
    Ok(())
}

fn split_at_spaces(line: &str, cells: &mut StringRecord) {
    // Numbers that were pasted may have any kind of space between them, but a name may have one in it.
    if !line.is_ascii() && (!line.contains(char::is_alphabetic) || !line.contains([' ', '\t'])) {
        return cells.extend(line.split_whitespace().map(bare).take(MOST_CELLS + 1));
    } else if !line.contains('"') {
        return cells.extend(line.split_ascii_whitespace().take(MOST_CELLS + 1));
    }
    let is_space = |letter: char| letter.is_ascii_whitespace();
    let mut rest = line;
    while !rest.is_empty() && cells.len() <= MOST_CELLS {
        let quoted =
            rest.strip_prefix('"').and_then(|inner| inner.find('"')).map_or(0, |length| length + 1);
        let end = rest[quoted..].find(is_space).map_or(rest.len(), |length| quoted + length);
        cells.push_field(bare(&rest[..end]));
        rest = rest[end..].trim_start_matches(is_space);
    }
}

pub(super) struct Rows<'a> {
    text: &'a Text,
    part: &'a str,
    /// How much of `part` has been read.
    done: usize,
    separator: Separator,
    quoted: Option<Reader<Take<&'a [u8]>>>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a Text, part: &'a str, separator: Separator) -> Self {
        let Separator::Byte(byte) = separator else {
            return Self { text, part, done: 0, separator, quoted: None };
        };
        let mut builder = ReaderBuilder::new();
        // A quotation mark in a list of tokens is a token, and such lists have tabs.
        let has_quoting = byte != b'\t' && !has_a_quote_for_a_cell(part, byte);
        builder.delimiter(byte).quoting(has_quoting).has_headers(false).flexible(true);
        let quoted = Some(builder.from_reader(part.as_bytes().take(0)));
        Self { text, part, done: 0, separator, quoted }
    }

    /// Reads the next row that is more than spaces into `row`, and says whether there was one.
    #[inline]
    pub fn read(&mut self, row: &mut Row<'a>) -> Result<bool, Error> {
        while if self.quoted.is_some() { self.read_quoted(row)? } else { self.read_line(row) } {
            if row.cells.len() > MOST_CELLS {
                return Err(too_long(self.text, row.source));
            }
            let is_only_spaces = row.is_blank() && row.cells.len() < 2 && !row.source.contains('"');
            if !is_only_spaces && !is_markup(row.source) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_line(&mut self, row: &mut Row<'a>) -> bool {
        let rest = &self.part[self.done..];
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        self.done += rest.len().min(length + 1);
        row.source = rest[..length].trim();
        row.cells.clear();
        match self.separator {
            Separator::Nothing => row.cells.push_field(bare(row.source)),
            Separator::SideBySide => {
                row.cells.extend(row.source.split_inclusive(|_| true).take(MOST_CELLS + 1))
            }
            _ => split_at_spaces(row.source, &mut row.cells),
        }
        !rest.is_empty()
    }

    fn read_quoted(&mut self, row: &mut Row<'a>) -> Result<bool, Error> {
        let (Some(reader), Separator::Byte(byte)) = (&mut self.quoted, self.separator) else {
            return Ok(false);
        };
        let rest = self.part[self.done..].trim_start_matches(['\n', '\r']);
        let line = &rest.as_bytes()
            [..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())];
        if line.len() > MOST_CELLS && memchr::memchr_iter(byte, line).count() >= MOST_CELLS {
            return Err(too_long(self.text, rest));
        }
        reader.get_mut().set_limit(MOST_BYTES as u64);
        let found = reader.read_record(&mut row.cells);
        if reader.get_ref().limit() == 0 {
            return Err(too_long(self.text, rest));
        }
        let end = reader.position().byte() as usize;
        let found = found.map_err(|error| self.text.error(error.to_string()))?;
        row.source =
            self.part[std::mem::replace(&mut self.done, end)..end].trim_matches(['\n', '\r']);
        if row.source.contains(['\n', '\r']) && row.source.matches('"').count() % 2 == 1 {
            return Err(self
                .text
                .error_at(row.source, "a quotation mark in this row is never closed"));
        }
        if row.cells.len() <= MOST_CELLS
            && row.cells.iter().any(|cell| bare(cell).len() < cell.len())
        {
            row.cells = row.cells.iter().map(bare).collect();
        }
        Ok(found)
    }
}
