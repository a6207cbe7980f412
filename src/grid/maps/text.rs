//! Maps as text: a symbol for each cell, side by side or as the cells of a table.

use glam::{IVec2, ivec2};

use super::symbols::Symbols;
use super::table::{MapTable, refuse_blank_line, without_brackets};
use super::{Legend, Map};
use crate::base::{Error, Notes};
use crate::grid::check_size;
use crate::grid::geometry::limits::LONGEST_SIDE;
use crate::input::{Expected, Line, Row, Separator, Table, Text, first_lines};
use crate::scene::parse_colour;

/// One row more than a board may have is enough to refuse it.
const MOST_ROWS: usize = LONGEST_SIDE as usize + 1;

pub(super) fn parse<const N: usize>(
    text: &Text,
    legend: &Legend<N>,
    notes: &Notes,
) -> Result<Map<N>, Error> {
    if legend.cell_pixels > 1 || legend.given().any(|(mark, _)| parse_colour(mark).is_some()) {
        return Err(text.error(format!(
            "`{}` is text, but colours and `cell_pixels` are for a PNG",
            text.origin()
        )));
    }
    let header = moving_ai_header(text);
    let symbols = Symbols::new(legend, header.is_some());
    let unbracketed = (!symbols.is_cell('[')).then(|| without_brackets(text)).flatten();
    let text = unbracketed.as_ref().unwrap_or(text);
    let said = Separator::said(text)?;
    let separator = said.unwrap_or_else(|| separator(text, &symbols));
    // Where a space is a cell, spaces between the cells are told by their places.
    let is_side_by_side =
        separator == Separator::Nothing || (separator == Separator::Spaces && symbols.is_cell(' '));
    if header.is_none() && !is_side_by_side {
        return read_table(text, separator, &symbols, notes);
    } else if text.keys().header == Some(true) || text.keys().row_names == Some(true) {
        let problem =
            format!("`{}` has symbols side by side, and so no header or row names", text.origin());
        return Err(text.error(problem).help("delete that key, or set `separator`"));
    }

    let could_be_data =
        |line: &str, last: &str| header.is_some() || symbols.could_be_a_row(line, last);
    let body = text.body(notes, symbols.is_cell('~'), could_be_data);
    let below_header = body.filter(|row| header.is_none_or(|header| row.number > header.last_line));
    let rows: Vec<Line> = below_header.take(MOST_ROWS).collect();
    let Some((first, last)) = rows.first().zip(rows.last()) else {
        let error = text.error(format!("`{}` is empty", text.origin()));
        return Err(error.help(format!("a map is rows of {}", symbols.describe())));
    };
    if header.is_none() && symbols.is_cell(' ') {
        let lines = text
            .lines()
            .skip(first.number - 1)
            .take((last.number + 1 - first.number).min(MOST_ROWS));
        let rows = Vec::from_iter(lines.map(|line| line.text.trim_end()));
        let is_spaced = said.map_or(!notes.are_doubts_waived() && looks_spaced(&rows), |said| {
            said == Separator::Spaces
        });
        return read_with_blanks(text, &rows, is_spaced, &symbols);
    }
    let size = measure(text, &rows, &symbols)?;
    let has_size = |stated: [&str; 2]| stated.map(str::parse) == size.to_array().map(Ok);
    if let Some([x, y]) = header.map(|header| header.size).filter(|&stated| !has_size(stated)) {
        let problem = format!(
            "`{}` says that it is {x}×{y} cells, but has {}×{}",
            text.origin(),
            size.x,
            size.y
        );
        return Err(text.error(problem));
    }
    symbols.pack(&Vec::from_iter(rows.iter().map(|row| row.text)), size)
}

/// What parts the cells. It is never a symbol of the map, and is nothing if they stand side by side.
fn separator<const N: usize>(text: &Text, symbols: &Symbols<N>) -> Separator {
    let end = text
        .as_str()
        .trim_end()
        .trim_end_matches(|letter| "`~".contains(letter) && !symbols.is_cell(letter))
        .trim_end();
    let tabs = |line: &str| line.matches('\t').count();
    let mut lines = first_lines(text.as_str());
    let first_tabs = lines.clone().next().map_or(0, tabs);
    if symbols.is_cell(' ')
        && lines.clone().any(|line| line.trim_end().contains('\t'))
        && lines.all(|line| tabs(line) == first_tabs)
    {
        return Separator::Byte(b'\t');
    }
    let last = end.rsplit(['\n', '\r']).next().unwrap_or_default().trim();
    if symbols.is_usual(last) {
        return Separator::Nothing;
    }
    let candidates =
        Vec::from_iter(b"\t;,".iter().copied().filter(|&byte| !symbols.is_cell(byte.into())));
    let is_a_cell = |cell: &str| {
        cell.chars().count() == 1
            || cell.parse::<f64>().is_ok()
            || symbols.kind(cell.trim_matches('"')).is_some()
    };
    match Separator::of(first_lines(text.as_str()), &candidates) {
        Separator::Spaces if !last.contains(' ') || !last.split_whitespace().all(is_a_cell) => {
            Separator::Nothing
        }
        found => found,
    }
}

/// Opens the table below any titles, which are found as they are above symbols side by side. The last
/// title is the header if it is about as wide as the rows.
fn open_table<'a, const N: usize>(
    text: &'a Text,
    separator: Separator,
    symbols: &Symbols<N>,
    notes: &'a Notes,
) -> Result<Table<'a>, Error> {
    let cells = |line| Row::of_line(text, line, separator).unwrap_or_default().cells;
    let could_be_data = |line: &str, last: &str| {
        let [row, last_cells] = [line, last].map(|line| cells(&text.as_str()[text.span_of(line)]));
        let known = row.iter().filter(|cell| symbols.kind(cell).is_some()).count();
        known == row.len()
            || (row.len() == last_cells.len() && 2 * known >= row.len())
            || symbols.could_be_a_row(line, last)
    };
    let first = text.body(notes, symbols.is_cell('~'), could_be_data).next();
    let above = text.lines().take(first.map_or(0, |line| line.number - 1));
    let title = above.filter(|line| !line.text.trim().is_empty()).last().map(|line| line.text);
    let width = first.map_or(0, |line| cells(line.text).len());
    let is_a_header = |title: &&'a str| {
        let headings = cells(title);
        headings.iter().filter(|heading| !heading.is_empty()).count() > 1
            && headings.len().abs_diff(width) < 2
    };
    let (start, said) = match (title, title.filter(is_a_header)) {
        (_, Some(header)) => (text.span_of(header).start, Some(true)),
        (Some(title), _) => (text.span_of(title).end, text.keys().header),
        _ => (0, text.keys().header),
    };
    Table::with_header(text, &text.as_str()[start..], &Expected::only_data(separator), said, notes)
}

fn read_table<const N: usize>(
    text: &Text,
    separator: Separator,
    symbols: &Symbols<N>,
    notes: &Notes,
) -> Result<Map<N>, Error> {
    let has_blanks = symbols.is_cell(' ');
    let cells = match MapTable::of_esri(text, notes)? {
        Some(grid) => grid,
        None => {
            let table = open_table(text, separator, symbols, notes)?;
            let cells = MapTable::new(table, has_blanks, |_| false)?;
            cells.doubt_labels(&|cell| symbols.kind(cell).is_some())?;
            cells
        }
    };
    let mut map = Map::blank(cells.size)?;
    cells.each_cell(|at, row, place| {
        let cell = row.cell(place);
        let kind =
            symbols.kind(cell).ok_or_else(|| symbols.refuse(text, cell, row.source_of(place)))?;
        map.layers.get_mut(kind).map_or(Ok(()), |layer| layer.insert(at).map(drop))
    })?;
    Ok(map)
}

/// Whether every second place is a space, and some row has three alike that are parted only so.
fn looks_spaced(rows: &[&str]) -> bool {
    let has_a_run = |row: &&str| {
        let cells = Vec::from_iter(row.chars().step_by(2).take(MOST_ROWS));
        cells.array_windows().any(|&[one, two, three]| one != ' ' && one == two && two == three)
    };
    rows.len() > 1 && rows.iter().all(|row| is_parted_by_spaces(row)) && rows.iter().any(has_a_run)
}

fn is_parted_by_spaces(row: &str) -> bool {
    row.chars().skip(1).step_by(2).all(|letter| letter == ' ')
}

/// Reads a map in which a space is a cell. An indent is then cells too, and a row may be short, since
/// editors drop the spaces at its end.
fn read_with_blanks<const N: usize>(
    text: &Text,
    rows: &[&str],
    is_spaced: bool,
    symbols: &Symbols<N>,
) -> Result<Map<N>, Error> {
    let step = 1 + usize::from(is_spaced);
    let width = rows.iter().map(|row| row.chars().count().div_ceil(step)).max().unwrap_or(0);
    let size =
        check_size(width as u64, rows.len() as u64).map_err(|error| error.within(text.origin()))?;
    rows.iter().try_for_each(|row| symbols.count_cells(text, row).map(drop))?;
    if !is_spaced {
        return symbols.pack(rows, size);
    } else if let Some(row) = rows.iter().find(|row| !is_parted_by_spaces(row)) {
        return Err(text.error_at(row, "this row does not have one space after each cell"));
    }
    let rows = Vec::from_iter(rows.iter().map(|row| row.chars().step_by(2).collect::<String>()));
    symbols.pack(&Vec::from_iter(rows.iter().map(String::as_str)), size)
}

/// The four lines above a map from Moving AI's benchmarks.
#[derive(Clone, Copy)]
struct MovingAiHeader<'a> {
    /// The width and the height, as they are written.
    size: [&'a str; 2],
    last_line: usize,
}

fn moving_ai_header(text: &Text) -> Option<MovingAiHeader<'_>> {
    let mut lines = text.lines().filter(|line| !line.text.trim().is_empty());
    let mut after = |key: &str| {
        lines
            .next()
            .and_then(|line| Some((line.text.trim().strip_prefix(key)?.trim(), line.number)))
    };
    after("type ")?;
    let (height, width) = (after("height ")?.0, after("width ")?.0);
    Some(MovingAiHeader { size: [width, height], last_line: after("map")?.1 })
}

/// Checks that the rows are a rectangle of known symbols, and returns its size.
fn measure<const N: usize>(
    text: &Text,
    rows: &[Line],
    symbols: &Symbols<N>,
) -> Result<IVec2, Error> {
    let indent = |row: &Line| {
        let before = &text.as_str()[..text.span_of(row.text).start];
        before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count()
    };
    // Pasting often loses the first row's indent, so the second row sets it.
    let first = rows[0];
    let model = rows.get(1).unwrap_or(&rows[0]);
    let width = rows[0].text.chars().count();
    for (above, row) in rows.iter().enumerate() {
        let cells = symbols.count_cells(text, row.text)?;
        if row.number != first.number + above {
            return Err(refuse_blank_line(text, row.text));
        } else if cells != width {
            return Err(ragged(text, rows));
        } else if indent(row) != indent(model) && (above > 0 || indent(row) > 0) {
            return Err(text
                .error_at(row.text, format!("this row is not indented like line {}", model.number))
                .help("indent every row alike, and write `.` for empty ground"));
        }
        check_size(width as u64, above as u64 + 1)
            .map_err(|error| error.at(text.place(text.span_of(row.text))))?;
    }
    Ok(ivec2(width as i32, rows.len() as i32))
}

/// Blames the first row whose length is not the usual one.
fn ragged(text: &Text, rows: &[Line]) -> Error {
    let width = |row: &str| row.chars().count();
    let lengths: Vec<usize> = rows.iter().take(9).map(|row| width(row.text)).collect();
    let votes = |length: &&usize| lengths.iter().filter(|other| other == length).count();
    let usual = lengths.iter().rev().max_by_key(votes).copied().unwrap_or(0);
    let odd = rows.iter().map(|row| row.text).find(|row| width(row) != usual).unwrap_or_default();
    text.error_at(odd, format!("this row has {} cells, but others have {usual}", width(odd)))
        .help("make every row the same length, with `.` for empty ground")
}
