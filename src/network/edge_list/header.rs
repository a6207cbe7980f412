//! The separator of an edge list, and the header that names its columns.

use super::{after_mark, has_mark, is_remark};
use crate::base::{Error, Notes};
use crate::input::{Column, Expected, Row, Separator, Table, Text, Weight, first_lines, is_number};

/// The headings of the two ends of a link, in lower case and without spaces or underscores.
const ENDS: [[&str; 2]; 12] = [
    ["source", "target"],
    ["source", "destination"],
    ["sourceid", "targetid"],
    ["from", "to"],
    ["fromid", "toid"],
    ["fromnodeid", "tonodeid"],
    ["src", "dst"],
    ["node1", "node2"],
    ["id1", "id2"],
    ["numericid1", "numericid2"],
    ["vertex1", "vertex2"],
    ["v1", "v2"],
];

/// No more of a header than this is looked through.
const MOST_HEADINGS: usize = 1000;

/// A row's cells in lower case, and without spaces, underscores or hyphens.
pub(super) fn headings(row: &Row) -> Vec<String> {
    let plain = |cell: &str| cell.to_lowercase().replace([' ', '_', '-'], "");
    row.cells.iter().take(MOST_HEADINGS).map(plain).collect()
}

pub(super) fn known_ends(row: &Row) -> Option<[usize; 2]> {
    let headings = headings(row);
    let place = |name: &str| headings.iter().position(|heading| heading == name);
    ENDS.into_iter().find_map(|[from, to]| Some([place(from)?, place(to)?]))
}

/// A line without networkx's attributes, or a remark at its end.
fn only_cells(line: &str) -> &str {
    let end = [line.find('{'), line.find(" # ")].into_iter().flatten().min();
    &line[..end.unwrap_or(line.len())]
}

/// Whether a line is like `ash elm 0,5`.
fn has_a_decimal_weight(line: &str) -> bool {
    let [from, to, weight] = Vec::from_iter(line.split_ascii_whitespace())[..] else {
        return false;
    };
    is_number(weight) && !from.contains(',') && !to.contains(',')
}

/// Spaces win over a mark that is part of the cells, and over tabs that are mixed with them.
fn separator(body: &str) -> Separator {
    let lines = Vec::from_iter(first_lines(body).filter(|line| !is_remark(line)).map(only_cells));
    let has_spaces = |line: &&str| line.trim().contains(' ');
    let is_numbers =
        |line: &&str| line.split_ascii_whitespace().all(is_number) && !line.contains("\t\t");
    let found = Separator::of(lines.iter().copied(), Separator::USUAL);
    let is_spaces = match found {
        Separator::Byte(b'\t') => lines.iter().all(is_numbers) && lines.iter().any(has_spaces),
        Separator::Byte(b',') => lines.iter().all(|line| has_a_decimal_weight(line)),
        // Names such as `gi|42`.
        Separator::Byte(b'|') => {
            has_spaces(&lines[0]) && lines[0].split_ascii_whitespace().all(|word| word.len() > 1)
        }
        _ => false,
    };
    if is_spaces { Separator::Spaces } else { found }
}

/// The table, and whether its header is a row of it. The last of the comments above may be one too.
pub(super) fn open_table<'a>(
    text: &'a Text,
    comments: &'a str,
    body: &'a str,
    notes: &'a Notes,
) -> Result<(Table<'a>, bool), Error> {
    let keys = text.keys();
    let weight = if let Some(Weight::In(column)) = &keys.weight { Some(column) } else { None };
    let is_header = |row: &Row| {
        let has =
            |column: &Column| matches!(column, Column::Headed(name) if row.find(name).is_some());
        known_ends(row).is_some() || keys.from.iter().chain(&keys.to).chain(weight).any(has)
    };
    let place = |column: &Column| if let Column::Numbered(place) = column { *place } else { 0 };
    let expected = Expected {
        is_header: &is_header,
        columns_of_names: keys.from.iter().chain(&keys.to).map(place).fold(2, usize::max),
        is_comment: &|line| keys.comments != Some(false) && has_mark(line),
        ..Expected::parted_by(separator(body))
    };
    let last = comments.trim_end().rsplit(['\n', '\r']).next().map(after_mark).unwrap_or_default();
    let commented =
        Row::of_line(text, last, Separator::of([last], Separator::USUAL)).unwrap_or_default();
    if keys.header != Some(false) && is_header(&commented) {
        let mut table = Table::with_header(text, body, &expected, None, notes)?;
        if table.header.is_none() && table.width == commented.used() {
            table.header = Some(commented);
            return Ok((table, false));
        }
    }
    let table = Table::new(text, body, &expected, notes)?;
    let has_header_row = table.header.is_some();
    Ok((table, has_header_row))
}
