//! Maps as text: a symbol for each cell, side by side or parted by spaces, commas or semicolons.

use std::collections::BTreeSet;

use glam::{IVec2, ivec2};

use super::legend::GROUND;
use super::{Legend, Map};
use crate::base::{Error, Notes, listed};
use crate::grid::check_size;
use crate::grid::geometry::limits::LONGEST_SIDE;
use crate::input::{Line, Text};
use crate::scene::parse_colour;

/// What is blocked and what is open in one of Moving AI's maps.
const MOVING_AI: [&str; 2] = ["@OTW", "GS"];

/// The kind of each cell that a map may have.
struct Symbols<'a, const N: usize> {
    legend: &'a Legend<N>,
    ascii: [Option<usize>; 128],
    /// What parts the cells of a row, if anything.
    gap: Option<&'a str>,
}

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
    let mut symbols = Symbols::new(legend, header.is_some());
    // One row more than a board may have is enough to refuse it.
    let body = text.body(notes, |line, last| header.is_none() && symbols.is_title(line, last));
    let below_header = body.filter(|row| header.is_none_or(|(_, last)| row.number > last));
    let rows: Vec<Line> = below_header.take(LONGEST_SIDE as usize + 1).collect();
    let Some((first, last)) = rows.first().zip(rows.last()) else {
        let error = text.error(format!("`{}` is empty", text.origin()));
        return Err(error.help(format!("a map is rows of {}", symbols.describe())));
    };
    symbols.gap = symbols.gap_in(last.text);
    let is_padded = symbols.gap.is_none() && symbols.kind(" ").is_some();
    if symbols.gap.is_some() && rows.len() > 1 && symbols.is_numbering(first.text) {
        return Err(text
            .error_at(first.text, "this row numbers the columns")
            .help("delete it, or in pandas save with `header=False, index=False`"));
    }
    let (rows, size) =
        if let Some(rows) = rows_of_tabs(text).filter(|_| symbols.kind(" ").is_some()) {
            symbols.gap = Some("\t");
            let size = symbols.measure(text, &rows)?;
            (rows, size)
        } else if is_padded {
            // Where a space is a cell, an indent is cells too, and editors drop those at the end.
            let whole = text
                .lines()
                .skip(first.number - 1)
                .take((last.number + 1 - first.number).min(LONGEST_SIDE as usize + 1));
            let rows: Vec<Line> =
                whole.map(|line| Line { text: line.text.trim_end(), ..line }).collect();
            let width = rows.iter().map(|row| row.text.chars().count()).max().unwrap_or(0);
            let size = check_size(width as u64, rows.len() as u64)
                .map_err(|error| error.within(text.origin()))?;
            rows.iter().try_for_each(|row| symbols.check(text, row.text))?;
            (rows, size)
        } else {
            let size = symbols.measure(text, &rows)?;
            (rows, size)
        };
    let has_size = |stated: [&str; 2]| stated.map(str::parse) == size.to_array().map(Ok);
    if let Some(([x, y], _)) = header.filter(|&(stated, _)| !has_size(stated)) {
        let problem = format!(
            "`{}` says that it is {x}×{y} cells, but has {}×{}",
            text.origin(),
            size.x,
            size.y
        );
        return Err(text.error(problem));
    }
    symbols.pack(&rows, size)
}

/// The rows with the empty cells at their ends, if tabs part each into as many cells.
fn rows_of_tabs(text: &Text) -> Option<Vec<Line<'_>>> {
    let rows = text.lines().filter(|line| !line.text.is_empty()).take(LONGEST_SIDE as usize + 1);
    let tabs = |line: Line| line.text.matches('\t').count();
    let first = rows.clone().next().map(tabs).filter(|&count| count > 0)?;
    let is_parted = rows.clone().any(|line| line.text.trim_end().contains('\t'));
    (is_parted && rows.clone().all(|line| tabs(line) == first)).then(|| rows.collect())
}

/// The width and height as it states them, and the number of its last line.
fn moving_ai_header(text: &Text) -> Option<([&str; 2], usize)> {
    let mut lines = text.lines().filter(|line| !line.text.trim().is_empty());
    let mut after = |key: &str| {
        lines
            .next()
            .and_then(|line| Some((line.text.trim().strip_prefix(key)?.trim(), line.number)))
    };
    after("type ")?;
    let (height, width) = (after("height ")?.0, after("width ")?.0);
    Some(([width, height], after("map")?.1))
}

/// A bit for each of eight ASCII `cells` that is `symbol`.
#[inline]
fn bits_of(symbol: u8, cells: [u8; 8]) -> u8 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let differences = u64::from_le_bytes(cells) ^ (ONES * u64::from(symbol));
    // Only a byte of 0 fails to carry into its top bit. The product gathers those bits.
    let tops = !(differences | ((differences & (0x7f * ONES)) + 0x7f * ONES)) >> 7 & ONES;
    (tops.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

impl<'a, const N: usize> Symbols<'a, N> {
    fn new(legend: &'a Legend<N>, is_moving_ai: bool) -> Self {
        let mut ascii = [None; 128];
        let mut set = |symbol: u8, kind| {
            ascii.get_mut(usize::from(symbol)).into_iter().for_each(|own| *own = Some(kind))
        };
        if let Some(wall) = legend.names.iter().position(|&name| name == "wall" && is_moving_ai) {
            MOVING_AI
                .iter()
                .zip([wall, N])
                .for_each(|(all, kind)| all.bytes().for_each(|symbol| set(symbol, kind)));
        }
        set(GROUND, N);
        legend.symbols.iter().zip(0..).for_each(|(&symbol, kind)| set(symbol, kind));
        legend
            .given()
            .filter(|(mark, _)| mark.len() == 1)
            .for_each(|(mark, kind)| set(mark.as_bytes()[0], kind));
        Self { legend, ascii, gap: None }
    }

    #[inline]
    fn kind(&self, cell: &str) -> Option<usize> {
        match *cell.as_bytes() {
            [symbol] => self.ascii[usize::from(symbol)],
            [] => self.ascii[usize::from(b' ')],
            _ => self.legend.given().find(|&(mark, _)| mark == cell).map(|(_, kind)| kind).or_else(
                || {
                    // NumPy and spreadsheets write whole numbers as decimals too.
                    let plain = cell.parse::<f64>().ok()?.to_string();
                    (plain != cell).then(|| self.kind(&plain))?
                },
            ),
        }
    }

    fn is_cell(&self, letter: char) -> bool {
        self.kind(letter.encode_utf8(&mut [0; 4])).is_some()
    }

    /// Whether a row has nothing but the legend's own symbols with their usual meanings, side by side.
    #[inline]
    fn is_usual(&self, row: &str) -> bool {
        let is_own = |byte: u8| {
            self.legend.symbols.iter().fold(byte == GROUND, |found, &own| found | (own == byte))
        };
        self.gap.is_none()
            && self.legend.given.is_none()
            && row.bytes().fold(true, |known, byte| known & is_own(byte))
    }

    fn gap_in<'r>(&self, row: &'r str) -> Option<&'r str> {
        let parts = |gap: &&str| row.contains(*gap) && self.kind(gap).is_none();
        let spaces = || {
            let rest = &row[row.find(' ').filter(|_| parts(&" "))?..];
            let gap = &rest[..rest.len() - rest.trim_start_matches(' ').len()];
            let is_cell = |cell: &str| {
                cell.chars().count() == 1
                    || cell.parse::<f64>().is_ok()
                    || self.kind(cell).is_some()
            };
            row.split(gap).all(|cell| is_cell(cell) && cell.trim() == cell).then_some(gap)
        };
        [";", ",", "\t"].into_iter().find(parts).or_else(spaces)
    }

    fn cells(&self, row: &'a str) -> impl Iterator<Item = &'a str> {
        // An empty last cell is a cell only where it can mean something.
        let parted = self.gap.map(|gap| {
            row.strip_suffix(gap).filter(|_| self.kind(" ").is_none()).unwrap_or(row).split(gap)
        });
        let symbols = self.gap.is_none().then(|| row.split_inclusive(|_| true));
        parted
            .into_iter()
            .flatten()
            .map(|cell| cell.trim().trim_matches('"'))
            .chain(symbols.into_iter().flatten())
    }

    fn width(&self, row: &'a str) -> usize {
        if self.gap.is_none() { row.chars().count() } else { self.cells(row).count() }
    }

    /// Whether a row counts from 0, as the header of a data frame does.
    fn is_numbering(&self, row: &'a str) -> bool {
        let cells = || self.cells(row).skip_while(|cell| cell.is_empty());
        cells().count() > 2 && cells().zip(0u32..).all(|(cell, place)| cell.parse() == Ok(place))
    }

    /// Tells a title from a first row with a typo in it. In doubt it is a row, and so an error.
    fn is_title(&self, line: &str, last_row: &str) -> bool {
        // Word processors turn three dots into an ellipsis.
        let is_cell = |letter: char| letter == '…' || (letter != ' ' && self.is_cell(letter));
        let longest_run = line.split(|letter| !is_cell(letter)).map(str::len).max().unwrap_or(0);
        let is_parted = |gap| {
            let cells = || line.split(gap).map(|cell| cell.trim().trim_matches('"'));
            let known = cells().filter(|cell| self.kind(cell).is_some()).count();
            let is_as_wide = cells().count() == last_row.split(gap).count();
            known == cells().count() || (is_as_wide && 2 * known >= cells().count())
        };
        if self.gap_in(last_row).is_some_and(is_parted)
            || longest_run >= last_row.len().min(line.len()).min(7)
            || line.as_ptr() == last_row.as_ptr()
        {
            return false;
        }
        let letters: BTreeSet<char> =
            line.chars().filter(|&letter| letter.is_alphabetic() && !is_cell(letter)).collect();
        let cells = line.chars().filter(|&letter| is_cell(letter)).count();
        if letters.len() < 3 {
            return cells == 0 && line.chars().count() != last_row.len();
        }
        let is_heading = line.trim_start_matches('#').starts_with(' ');
        is_heading || 2 * cells < line.chars().filter(|&letter| letter != ' ').count()
    }

    fn describe(&self) -> String {
        let usual =
            self.legend.symbols.iter().chain([&GROUND]).map(|&symbol| char::from(symbol).into());
        let symbols: Vec<String> =
            usual.chain(self.legend.given().map(|(mark, _)| mark.to_owned())).collect();
        listed(symbols.iter().map(String::as_str), "and")
    }

    /// Checks that the rows are a rectangle of known symbols, and returns its size.
    fn measure(&self, text: &Text, rows: &[Line<'a>]) -> Result<IVec2, Error> {
        let indent = |row: &Line| {
            let before = &text.as_str()[..text.span_of(row.text).start];
            before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count()
        };
        // Pasting often loses the first row's indent, so the second row sets it.
        let (first, model, width) =
            (rows[0], rows.get(1).unwrap_or(&rows[0]), self.width(rows[0].text));
        for (above, row) in rows.iter().enumerate() {
            self.check(text, row.text)?;
            let refuse = |problem: String, help| Err(text.error_at(row.text, problem).help(help));
            if row.number != first.number + above {
                let help = "delete the blank line, or put each map in a file of its own";
                return refuse("there is a gap in the map above this row".to_owned(), help);
            } else if self.width(row.text) != width {
                return Err(self.ragged(text, rows));
            } else if indent(row) != indent(model) && (above > 0 || indent(row) > 0) {
                let help = "indent every row alike, and write `.` for empty ground";
                return refuse(
                    format!("this row is not indented like line {}", model.number),
                    help,
                );
            }
            check_size(width as u64, above as u64 + 1)
                .map_err(|error| error.at(text.place(text.span_of(row.text))))?;
        }
        Ok(ivec2(width as i32, rows.len() as i32))
    }

    fn check(&self, text: &Text, row: &'a str) -> Result<(), Error> {
        let stray =
            (!self.is_usual(row)).then(|| self.cells(row).find(|cell| self.kind(cell).is_none()));
        let Some(stray) = stray.flatten() else { return Ok(()) };
        let (name, mark, kind) = match stray {
            " " => ("a space".to_owned(), " ", N),
            "" => ("an empty cell".to_owned(), " ", N),
            _ if stray.bytes().all(|byte| byte.is_ascii_graphic()) => {
                (format!("`{stray}`"), stray, 0)
            }
            _ => (format!("`{}`", stray.escape_debug()), stray, 0),
        };
        let toml =
            if mark.chars().count() == 1 { format!("{mark:?}") } else { format!("[{mark:?}]") };
        let help = format!("use only {}{}", self.describe(), self.legend.hint(&toml, kind));
        Err(text.error_at(stray, format!("{name} is not a cell of a map")).help(help))
    }

    /// Blames the first row whose length is not the usual one.
    fn ragged(&self, text: &Text, rows: &[Line<'a>]) -> Error {
        let lengths: Vec<usize> = rows.iter().take(9).map(|row| self.width(row.text)).collect();
        let votes = |length: &&usize| lengths.iter().filter(|other| other == length).count();
        let usual = lengths.iter().rev().max_by_key(votes).copied().unwrap_or(0);
        let odd = rows
            .iter()
            .map(|row| row.text)
            .find(|row| self.width(row) != usual)
            .unwrap_or_default();
        text.error_at(
            odd,
            format!("this row has {} cells, but others have {usual}", self.width(odd)),
        )
        .help("make every row the same length, with `.` for empty ground")
    }

    fn pack(&self, rows: &[Line<'a>], size: IVec2) -> Result<Map<N>, Error> {
        let mut map = Map::blank(size)?;
        if !rows.iter().all(|row| self.is_usual(row.text)) {
            for (y, row) in (0..).zip(rows) {
                for (x, cell) in (0..size.x).zip(self.cells(row.text).chain(std::iter::repeat(" ")))
                {
                    let layer = self.kind(cell).and_then(|kind| map.layers.get_mut(kind));
                    layer.map(|layer| layer.insert(ivec2(x, y))).transpose()?;
                }
            }
            return Ok(map);
        }
        for (layer, symbol) in map.layers.iter_mut().zip(self.legend.symbols) {
            for (bits, row) in layer.plane.rows_mut().zip(rows) {
                let (whole, rest) = row.text.as_bytes().as_chunks();
                let mut last = [GROUND; 8];
                last[..rest.len()].copy_from_slice(rest);
                for (bits, cells) in bits.iter_mut().zip(whole) {
                    *bits = bits_of(symbol, *cells);
                }
                if let Some(bits) = bits.get_mut(whole.len()) {
                    *bits = bits_of(symbol, last) & !(0xff << rest.len());
                }
            }
        }
        Ok(map)
    }
}
