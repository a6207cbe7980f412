//! Which cells of an edge list's rows are what.

use super::weights::Weights;
use super::{HELP, doubts, header};
use crate::base::Error;
use crate::input::{Row, Separator, Table};

/// How many cells a row has before networkx's attributes, or a remark.
pub(super) fn count_cells(row: &Row) -> usize {
    row.cells
        .iter()
        .take(row.used())
        .take_while(|cell| *cell != "#" && !cell.starts_with('{'))
        .count()
}

/// How many cells the header has, or else the first row.
fn count_columns(table: &Table) -> usize {
    match (&table.header, table.sample.first()) {
        (Some(header), _) => header.used(),
        // The first row may have nothing in its last columns.
        (None, Some(top)) if top.used() < top.cells.len() => top.cells.len().min(table.width),
        (None, top) => top.map_or(0, count_cells),
    }
}

/// The columns of the nodes, if keys or headings say which they are.
fn named_ends(table: &Table) -> Result<Option<[usize; 2]>, Error> {
    match (&table.keys().from, &table.keys().to) {
        (Some(from), Some(to)) => {
            Ok(Some([table.place_of("from", from)?, table.place_of("to", to)?]))
        }
        (None, None) => Ok(table.header.as_ref().and_then(header::known_ends)),
        _ => Err(table.text.error("`from` and `to` go together").help("set both")),
    }
}

pub(super) struct Columns {
    pub ends: [usize; 2],
    pub weights: Weights,
    /// The column of Gephi's `Type`, which says whether a link is directed.
    direction: Option<usize>,
    /// How many cells the header has, or else the first row.
    count: usize,
    /// How many cells a row may have beside that: two nodes and a weight, after any row name.
    usual_count: usize,
    pub has_header_row: bool,
}

impl Columns {
    /// If the file's format `is_specified`, it has two nodes, a weight and a time, in that order.
    pub fn of(table: &Table, has_header_row: bool, is_specified: bool) -> Result<Self, Error> {
        let first = table.first_column();
        let count = count_columns(table);
        let said = Weights::said(table, count)?;
        let is_free = |place: &usize| said != Some(Weights::Column(*place));
        let named = named_ends(table)?;
        let mut free = (first..).filter(is_free);
        let ends = named.unwrap_or([free.next(), free.next()].map(Option::unwrap_or_default));
        if ends[0] == ends[1] || !ends.iter().all(is_free) {
            return Err(table.text.error("`from`, `to` and `weight` must be different columns"));
        } else if named.is_none() && !is_specified {
            doubts::check_ends(table, ends, count)?;
        }
        let weights = said.map_or_else(|| Weights::find(table, ends, count, is_specified), Ok)?;
        let direction = table.header.as_ref().and_then(|header| header.find("type"));
        Ok(Self { ends, weights, direction, count, usual_count: first + 3, has_header_row })
    }

    /// Refuses a row whose cells may not be where those of the first are.
    #[inline]
    pub fn check_width(&self, table: &Table, row: &Row) -> Result<(), Error> {
        if row.cells.len() == self.count {
            return Ok(());
        }
        let count = count_cells(row);
        let has_later_ends = self.ends.iter().any(|&place| place + 1 >= self.usual_count);
        let is_unlike = match (&table.header, table.separator) {
            (Some(_), Separator::Spaces) => count != self.count,
            (Some(header), _) => count > header.cells.len(),
            (None, Separator::Spaces) if has_later_ends => count != self.count,
            (None, Separator::Byte(_)) if table.keys().from.is_some() => false,
            (None, _) => count > self.usual_count && count != self.count,
        };
        if !is_unlike {
            return Ok(());
        }
        let problem = format!("this row has {count} cells, but the first has {}", self.count);
        let help = match table.header.is_some() && count == self.count + 1 && !table.has_row_names {
            true => {
                table.text.remedies(&[("if each row starts with its name", "row_names = true")])
            }
            false => HELP.to_owned(),
        };
        table.notes.doubt(table.text.error_at(row.source.trim(), problem).help(help))
    }

    /// A row with no header may simply stop after its nodes.
    pub fn has_cell_for_weight(&self, table: &Table, row: &Row) -> bool {
        let Weights::Column(place) = self.weights else { return false };
        table.header.is_some() || row.cells.get(place) == Some("")
    }

    #[inline]
    pub fn is_two_way(&self, row: &Row) -> bool {
        self.direction.is_some_and(|place| row.cell(place).eq_ignore_ascii_case("undirected"))
    }

    pub fn could_be_a_link(&self, table: &Table, row: &Row) -> bool {
        count_cells(row) == self.count && self.weights.read(table, row).is_ok()
    }
}
