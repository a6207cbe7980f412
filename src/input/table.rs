//! Rows of cells, whatever parts them.

use csv::{ReaderBuilder, StringRecord};

use super::Text;
use crate::base::Error;

/// What parts the cells of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separator {
    /// Cells may be quoted.
    Byte(u8),
    Spaces,
}

impl Separator {
    /// The first of a tab, a semicolon, a comma and a bar that a row has outside quotes.
    pub fn of(row: &str) -> Self {
        let has =
            |&byte: &u8| row.split('"').step_by(2).any(|part| part.as_bytes().contains(&byte));
        b"\t;,|".iter().copied().find(has).map_or(Self::Spaces, Self::Byte)
    }
}

/// A cell without the spaces and any quotation marks around it.
fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// One row of a table.
pub(crate) struct Row<'a> {
    /// Its place in the text, for errors.
    pub source: &'a str,
    pub cells: &'a StringRecord,
}

impl Text {
    /// Hands `visit` each row of `part`, a slice of this text, with its cells trimmed. Rows with
    /// nothing in them are passed over.
    pub(crate) fn each_row(
        &self,
        (part, separator): (&str, Separator),
        mut visit: impl FnMut(Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut cells = StringRecord::new();
        let Separator::Byte(byte) = separator else {
            return part
                .split(['\n', '\r'])
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .try_for_each(|source| {
                    cells.clear();
                    source.split_ascii_whitespace().for_each(|cell| cells.push_field(bare(cell)));
                    visit(Row { source, cells: &cells })
                });
        };
        // A quotation mark in a list of tokens is a token, and such lists have tabs.
        let mut builder = ReaderBuilder::new();
        let mut reader = builder
            .delimiter(byte)
            .quoting(byte != b'\t')
            .has_headers(false)
            .flexible(true)
            .from_reader(part.as_bytes());
        let mut start = 0;
        while reader.read_record(&mut cells).map_err(|error| self.error(error.to_string()))? {
            let end = reader.position().byte() as usize;
            let source = part[std::mem::replace(&mut start, end)..end].trim_matches(['\n', '\r']);
            if source.contains(['\n', '\r']) && source.matches('"').count() % 2 == 1 {
                return Err(self.error_at(source, "a quotation mark in this row is never closed"));
            }
            if cells.iter().any(|cell| bare(cell).len() < cell.len()) {
                cells = cells.iter().map(bare).collect();
            }
            if !cells.as_slice().is_empty() {
                visit(Row { source, cells: &cells })?;
            }
        }
        Ok(())
    }
}
