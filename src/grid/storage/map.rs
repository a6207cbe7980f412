//! Maps as text: one character a cell.

use std::collections::BTreeSet;

use std::str::FromStr;

use glam::{IVec2, ivec2};

use crate::base::{Error, Notes, listed};
use crate::engine::Plan;
use crate::grid::{Area, Bitboard, Plane, check_size};
use crate::grid::{Edges, Layer};
use crate::input::{InputPath, Line, Text};

const GROUND: u8 = b'.';

/// A rectangle of `.` and `N` other symbols, read into a layer for each.
///
/// ```
/// use spinney::{Notes, Text, grid::Map};
///
/// let text = Text::from_param("grid", "T.T\n.~~");
/// let Map { size, layers: [trees, water], .. } = Map::parse(&text, *b"T~", &Notes::default())?;
/// assert_eq!((size.x, trees.count(), water.count()), (3, 2, 2));
/// # Ok::<(), spinney::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map<const N: usize> {
    /// Its width and height. The top left cell is (0, 0).
    pub size: IVec2,
    /// The cells of each symbol, on boards that grow.
    pub layers: [Bitboard; N],
}

impl<const N: usize> Map<N> {
    /// Reads a map whose cells are `.` or one of the ASCII `symbols`.
    ///
    /// Blank lines around it, trailing spaces, a common indent and Markdown fences are passed
    /// over. So are titles above it, each with a note.
    pub fn parse(text: &Text, symbols: [u8; N], notes: &Notes) -> Result<Self, Error> {
        let legend = Legend { symbols };
        let rows = text.body(notes, |line, last| legend.is_title(line, last));
        let size = legend.measure(text, rows.clone())?;
        let mut map = Self::blank(size)?;
        for (layer, symbol) in map.layers.iter_mut().zip(symbols) {
            for (bits, row) in layer.plane.rows_mut().zip(rows.clone()) {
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

    /// A map of nothing but ground.
    pub(crate) fn blank(size: IVec2) -> Result<Self, Error> {
        let frame = Area { min: IVec2::ZERO, size }.framed(IVec2::ZERO)?;
        let layers = [(); N].map(|()| Bitboard::of_plane(Edges::GROW, Plane::new(frame)));
        Ok(Self { size, layers })
    }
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

/// # Maps
///
/// Each reads the file that the parameter `name` gives. `edges` makes the board's edges from the
/// map's width and height: `Edges::walls`, `Edges::wrap`, or `|_, _| Ok(Edges::GROW)`.
impl Plan {
    /// Reads a [`Map`] of `.` and these ASCII `symbols`, as a bitboard for each of them.
    pub fn read_map<const N: usize>(
        &self,
        name: &str,
        path: &InputPath,
        symbols: [u8; N],
        edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    ) -> Result<[Bitboard; N], Error> {
        let Map { size, mut layers } = Map::parse(&self.read(name, path)?, symbols, self.notes())?;
        let edges = edges(size.x as u32, size.y as u32)?;
        for layer in &mut layers {
            *layer = layer.with_edges(edges)?;
        }
        Ok(layers)
    }

    /// Reads a map of numbers, parted by spaces, tabs, commas or semicolons, or else a digit a cell.
    /// [`Layer::cells_where`] makes bitboards of it.
    pub fn read_layer<T: FromStr + Clone + Default>(
        &self,
        name: &str,
        path: &InputPath,
        edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    ) -> Result<Layer<T>, Error> {
        super::numbers::parse_layer(&self.read(name, path)?, edges, self.notes())
    }
}

struct Legend<const N: usize> {
    symbols: [u8; N],
}

impl<const N: usize> Legend<N> {
    fn is_cell(&self, byte: u8) -> bool {
        self.symbols.iter().fold(byte == GROUND, |found, &symbol| found | (symbol == byte))
    }

    /// Tells a title from a first row with a typo in it. In doubt it is a row, and so an error.
    fn is_title(&self, line: &str, last_row: &str) -> bool {
        // Word processors turn three dots into an ellipsis.
        let is_cell = |letter: char| {
            letter == '…' || u8::try_from(letter).is_ok_and(|byte| self.is_cell(byte))
        };
        let longest_run = line.split(|letter| !is_cell(letter)).map(str::len).max().unwrap_or(0);
        if longest_run >= last_row.len().min(line.len()).min(7)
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
        let symbols: Vec<String> =
            self.symbols.iter().chain([&GROUND]).map(|&symbol| char::from(symbol).into()).collect();
        listed(symbols.iter().map(String::as_str), "and")
    }

    /// Checks that the rows are a rectangle of known symbols, and returns its size.
    fn measure<'a>(
        &self,
        text: &'a Text,
        rows: impl Iterator<Item = Line<'a>> + Clone,
    ) -> Result<IVec2, Error> {
        let Some(first) = rows.clone().next() else {
            return Err(text
                .error(format!("`{}` is empty", text.origin()))
                .help(format!("a map is rows of {}", self.describe())));
        };
        let indent = |row: Line| {
            let before = &text.as_str()[..text.span_of(row.text).start];
            before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count()
        };
        // Pasting often loses the first row's indent, so the second row sets it.
        let model = rows.clone().nth(1).unwrap_or(first);
        let common = indent(model);
        let mut height = 0;
        for row in rows.clone() {
            self.check_symbols(text, row.text)?;
            if row.number != first.number + height {
                return Err(text
                    .error_at(row.text, "there is a gap in the map above this row")
                    .help("delete the blank line, or put each map in a file of its own"));
            }
            if row.text.len() != first.text.len() {
                return Err(ragged(text, rows));
            }
            if indent(row) != common && (height > 0 || indent(row) > 0) {
                return Err(text
                    .error_at(
                        row.text,
                        format!("this row is not indented like line {}", model.number),
                    )
                    .help("indent every row alike, and write `.` for empty ground"));
            }
            height += 1;
            check_size(row.text.len() as u64, height as u64)
                .map_err(|error| error.at(text.place(text.span_of(row.text))))?;
        }
        Ok(ivec2(first.text.len() as i32, height as i32))
    }

    fn check_symbols(&self, text: &Text, row: &str) -> Result<(), Error> {
        if row.bytes().fold(true, |known, byte| known & self.is_cell(byte)) {
            return Ok(());
        }
        let start = row.bytes().position(|byte| !self.is_cell(byte)).unwrap_or(0);
        let stray = &row[start..row.ceil_char_boundary(start + 1)];
        let name = match stray {
            " " => "a space".to_owned(),
            _ if stray.bytes().all(|byte| byte.is_ascii_graphic()) => format!("`{stray}`"),
            _ => format!("`{}`", stray.escape_debug()),
        };
        Err(text
            .error_at(stray, format!("{name} is not a cell of a map"))
            .help(format!("use only {}", self.describe())))
    }
}

/// Blames the first row whose length is not the usual one.
fn ragged<'a>(text: &Text, rows: impl Iterator<Item = Line<'a>> + Clone) -> Error {
    let lengths: Vec<usize> = rows.clone().take(9).map(|row| row.text.len()).collect();
    let votes = |length: &&usize| lengths.iter().filter(|other| other == length).count();
    let usual = lengths.iter().rev().max_by_key(votes).copied().unwrap_or(0);
    let odd = rows.map(|row| row.text).find(|row| row.len() != usual).unwrap_or_default();
    text.error_at(
        odd,
        format!("this row has {} cells, but others have {usual}", odd.chars().count()),
    )
    .help("make every row the same length, with `.` for empty ground")
}
