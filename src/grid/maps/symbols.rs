//! The kind that each symbol of a map stands for, and rows of symbols as bit planes.

use std::collections::BTreeSet;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use glam::{IVec2, ivec2};

use super::legend::GROUND;
use super::{Legend, Map};
use crate::base::{Error, listed};
use crate::input::Text;

/// What is blocked and what is open in one of Moving AI's maps.
const MOVING_AI: [&str; 2] = ["@OTW", "GS"];

/// The kind of each cell that a map may have.
pub(super) struct Symbols<'a, const N: usize> {
    legend: &'a Legend<N>,
    ascii: [Option<usize>; 128],
}

/// A bit for each of the `cells` that is `symbol`.
#[inline(always)]
fn bits_of(symbol: u8, cells: &[u8; 16]) -> [u8; 2] {
    let bits = dispatch!(Level::baseline(), simd => u8x16::from_slice(simd, cells).simd_eq(symbol).to_bitmask());
    (bits as u16).to_le_bytes()
}

impl<'a, const N: usize> Symbols<'a, N> {
    pub fn new(legend: &'a Legend<N>, is_moving_ai: bool) -> Self {
        let mut ascii = [None; 128];
        let mut set = |symbol: u8, kind| {
            if let Some(entry) = ascii.get_mut(usize::from(symbol)) {
                *entry = Some(kind);
            }
        };
        if let Some(wall) = legend.names.iter().position(|&name| name == "wall" && is_moving_ai) {
            for (all, kind) in MOVING_AI.iter().zip([wall, N]) {
                all.bytes().for_each(|symbol| set(symbol, kind));
            }
        }
        set(GROUND, N);
        legend.symbols.iter().zip(0..).for_each(|(&symbol, kind)| set(symbol, kind));
        for (mark, kind) in legend.given().filter(|(mark, _)| mark.len() == 1) {
            set(mark.as_bytes()[0], kind);
        }
        Self { legend, ascii }
    }

    #[inline]
    pub fn kind(&self, cell: &str) -> Option<usize> {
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

    pub fn is_cell(&self, letter: char) -> bool {
        self.kind(letter.encode_utf8(&mut [0; 4])).is_some()
    }

    /// Whether a row has nothing but the legend's own symbols with their usual meanings, side by side.
    #[inline]
    pub fn is_usual(&self, row: &str) -> bool {
        let is_known = |byte: u8| {
            self.legend
                .symbols
                .iter()
                .fold(byte == GROUND, |found, &symbol| found | (symbol == byte))
        };
        self.legend.given.is_none() && row.bytes().fold(true, |known, byte| known & is_known(byte))
    }

    /// Tells a title from a first row with a typo in it. In doubt it is a row, and so an error.
    pub fn could_be_a_row(&self, line: &str, last_row: &str) -> bool {
        // Word processors turn three dots into an ellipsis.
        let is_cell = |letter: char| letter == '…' || (letter != ' ' && self.is_cell(letter));
        let longest_run = line.split(|letter| !is_cell(letter)).map(str::len).max().unwrap_or(0);
        if longest_run >= last_row.len().min(line.len()).min(7) {
            return true;
        }
        let letters: BTreeSet<char> =
            line.chars().filter(|&letter| letter.is_alphabetic() && !is_cell(letter)).collect();
        let cells = line.chars().filter(|&letter| is_cell(letter)).count();
        if letters.len() < 3 {
            return cells > 0 || line.chars().count() == last_row.len();
        }
        let is_heading = line.trim_start_matches('#').starts_with(' ');
        !is_heading && 2 * cells >= line.chars().filter(|&letter| letter != ' ').count()
    }

    pub fn describe(&self) -> String {
        let usual =
            self.legend.symbols.iter().chain([&GROUND]).map(|&symbol| char::from(symbol).into());
        let symbols: Vec<String> =
            usual.chain(self.legend.given().map(|(mark, _)| mark.to_owned())).collect();
        listed(symbols.iter().map(String::as_str), "and")
    }

    /// Counts the cells of a row of symbols side by side, or refuses an unknown one.
    pub fn count_cells(&self, text: &Text, row: &str) -> Result<usize, Error> {
        if self.is_usual(row) {
            return Ok(row.len());
        }
        match row.split_inclusive(|_| true).find(|cell| self.kind(cell).is_none()) {
            Some(stray) => Err(self.refuse(text, stray, stray)),
            None => Ok(row.chars().count()),
        }
    }

    /// The error for a cell that the legend lacks. `source` is where the text has it.
    pub fn refuse(&self, text: &Text, stray: &str, source: &str) -> Error {
        let stray = &stray[..stray.floor_char_boundary(60)];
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
        text.error_at(source, format!("{name} is not a cell of a map")).help(help)
    }

    /// Turns rows of symbols into a map. Short rows are filled up with spaces.
    pub fn pack(&self, rows: &[&str], size: IVec2) -> Result<Map<N>, Error> {
        let mut map = Map::blank(size)?;
        if !rows.iter().all(|row| self.is_usual(row)) {
            for (y, row) in (0..).zip(rows) {
                for (x, cell) in
                    (0..size.x).zip(row.split_inclusive(|_| true).chain(std::iter::repeat(" ")))
                {
                    if let Some(layer) = self.kind(cell).and_then(|kind| map.layers.get_mut(kind)) {
                        layer.insert(ivec2(x, y))?;
                    }
                }
            }
            return Ok(map);
        }
        for (layer, symbol) in map.layers.iter_mut().zip(self.legend.symbols) {
            for (bits, row) in layer.plane.rows_mut().zip(rows) {
                let (whole, rest) = row.as_bytes().as_chunks();
                let (pairs, end) = bits.split_at_mut(2 * whole.len());
                for (pair, cells) in pairs.as_chunks_mut().0.iter_mut().zip(whole) {
                    *pair = bits_of(symbol, cells);
                }
                let mut last = [!symbol; 16];
                last[..rest.len()].copy_from_slice(rest);
                end.iter_mut().zip(bits_of(symbol, &last)).for_each(|(byte, bits)| *byte = bits);
            }
        }
        Ok(map)
    }
}
