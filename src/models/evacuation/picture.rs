//! A plan as a PNG, one pixel a cell.

use std::io::Cursor;

use png::{Decoder, Transformations};

use crate::base::has_room_for;
use crate::prelude::*;

/// The most bytes of pixels, once unpacked.
const MOST_BYTES: usize = 1 << 30;

enum Cell {
    Wall,
    Exit,
    Person,
    Floor,
}

/// What a colour stands for. The shades that paint programs offer count, but not a blur of two.
fn classify(pixel: &[u8]) -> Option<Cell> {
    let [red, green, blue, alpha] = match *pixel {
        [grey] => [grey, grey, grey, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, 255],
        _ => pixel.try_into().ok()?,
    }
    .map(i32::from);
    let (darkest, lightest) = (red.min(green).min(blue), red.max(green).max(blue));
    match () {
        _ if alpha < 64 => Some(Cell::Floor),
        _ if alpha < 192 => None,
        _ if lightest < 64 => Some(Cell::Wall),
        _ if darkest >= 192 => Some(Cell::Floor),
        _ if green >= 128 && 2 * red.max(blue) < green => Some(Cell::Exit),
        _ if red >= 128 && 3 * green.max(blue) < red => Some(Cell::Person),
        _ => None,
    }
}

/// Its size, and its walls, exits and people.
pub(super) fn read(path: &InputPath, bytes: &[u8]) -> Result<(IVec2, [Bitboard; 3]), Error> {
    let refuse = |problem: String| Error::param("map", format!("`{path}` {problem}"));
    let damaged =
        |error| refuse(format!("is a PNG, but cannot be read: {error}")).help("export it again");
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    let too_large = || {
        refuse(format!("is {width}×{height} pixels, past the limit for a plan"))
            .help("scale it down, so that a pixel is the room that one person takes")
    };
    let edges = Edges::walls(width, height).map_err(|_| too_large())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let size =
        reader.output_buffer_size().filter(|&size| size <= MOST_BYTES).ok_or_else(too_large)?;
    if !has_room_for(size as u64) {
        return Err(refuse("is too large for the memory at hand".to_owned()).help("scale it down"));
    }
    let mut pixels = vec![0; size];
    let frame = reader.next_frame(&mut pixels).map_err(damaged)?;

    let (area, mut layers) =
        (edges.area().unwrap_or_default(), [(); 3].map(|()| Bitboard::new(edges)));
    for (cell, pixel) in area.cells().zip(pixels.chunks(frame.color_type.samples())) {
        let kind = classify(pixel).ok_or_else(|| {
            refuse(format!("has the colour {pixel:?} at ({}, {}), which means nothing", cell.x, cell.y))
                .help("use black for wall, white for floor, green for exit and red for a person, with no smoothing")
        })?;
        layers.get_mut(kind as usize).map(|layer| layer.insert(cell)).transpose()?;
    }
    Ok((area.size, layers))
}
