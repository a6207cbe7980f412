//! Maps as PNGs: a pixel, or a square of them, for each cell.
//!
//! `pixels.rs` unpacks one, and `colours.rs` gives each pixel a kind. A cell is of the kind that most of
//! its pixels are, and `losses.rs` finds what that would lose.

mod colours;
mod losses;
mod pixels;

use glam::IVec2;

use self::colours::{Colours, GUESSED};
use self::losses::Scaled;
use self::pixels::{Pixels, other_format};
use super::{Legend, Map};
use crate::base::{Error, Notes};
use crate::grid::Area;
use crate::input::{Form, InputPath, Reading};

/// Reads a PNG as a map. Returns `None` if the bytes are no picture.
pub(super) fn read<const N: usize>(
    name: &str,
    path: &InputPath,
    bytes: &[u8],
    legend: &Legend<N>,
    notes: &Notes,
) -> Result<Option<Map<N>>, Error> {
    let refuse = |problem: String| Error::param(name, format!("`{path}` {problem}"));
    if let Some(format) = other_format(bytes) {
        return Err(refuse(format!("is a picture in {format}")).help("save it as PNG"));
    } else if !bytes.starts_with(b"\x89PNG") {
        return Ok(None);
    } else if N >= usize::from(GUESSED) {
        return Err(refuse(format!("is a picture, which can have at most {} kinds", GUESSED - 1)));
    }
    Reading::new(name, path, Form::Picture)?;
    let pixels = Pixels::unpack(bytes, &refuse)?;
    let size = pixels.size;
    let kinds = Colours::new(legend, &refuse)?.kinds_of(&pixels, notes)?;
    let side = legend.cell_pixels.min(size.max_element() as u32) as i32;
    let square = if side == 1 && !legend.names.is_empty() { pixels.square() } else { 1 };
    drop(pixels);

    let scaled = Scaled::new(&kinds, size, side, N as u8);
    let mut map = Map::blank(scaled.cells.size)?;
    for (cell, kind) in scaled.cells.cells().zip(&scaled.winners) {
        if let Some(layer) = map.layers.get_mut(usize::from(*kind)) {
            layer.insert(cell)?;
        }
    }
    if let Some((what, at)) = scaled.first_loss(&legend.names) {
        let problem = format!(
            "has {what} at the pixel ({}, {}) that would vanish in cells of {side} pixels",
            at.x, at.y
        );
        notes.doubt(refuse(problem).help("lower `cell_pixels`, or draw it over most of a cell"))?;
    }
    let Some(first) = legend.names.first() else { return Ok(Some(map)) };
    let count = Area { min: IVec2::ZERO, size: map.size }.count();
    if count > 1 && map.layers.first().is_some_and(|layer| layer.count() as u64 == count) {
        notes.add(format!("warning: {path}: every cell is read as {first}"));
    }
    if (2..size.min_element()).contains(&square) {
        notes.add(format!("{path}: each pixel is a cell, but it is drawn in squares of {square}; for those, set `cell_pixels = {square}`"));
    } else if size % side != IVec2::ZERO {
        notes.add(format!(
            "{path}: its {}×{} pixels are no whole number of cells, so the last are smaller",
            size.x, size.y
        ));
    }
    Ok(Some(map))
}
