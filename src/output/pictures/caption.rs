//! A legend as pixels, under a picture.

use glam::{IVec2, ivec2};

use super::font::{LETTER_WIDTH, draw_text};
use super::palette::{Entry, Legend, Paint, SHADES};
use super::raster::{COMFORTABLE_SIDE, Raster, Viewport, zoomed};
use crate::output::number;

const LINE_HEIGHT: usize = 22;
const MARGIN: usize = 6;

/// A narrower picture gets paper to its right.
const LEAST_WIDTH: usize = 360;
const MOST_LETTERS: usize = 20;
const MOST_ENTRIES: usize = 32;

enum LegendPiece {
    Text(String),
    /// A patch of a paint, and its width.
    Swatch(Paint, usize),
}

impl LegendPiece {
    fn width(&self) -> usize {
        MARGIN
            + match self {
                Self::Text(text) => LETTER_WIDTH * text.chars().count(),
                Self::Swatch(_, width) => *width,
            }
    }

    fn draw(&self, mut put: impl FnMut(usize, usize, u8)) {
        match self {
            &Self::Swatch(paint, width) => (0..width).for_each(|x| {
                let pixel = paint.pixel(SHADES.into(), 255.0 * x as f32 / (width - 1) as f32);
                (2..14).for_each(|y| put(x, y, pixel));
            }),
            Self::Text(text) => draw_text(text, put),
        }
    }
}

fn pieces(Entry { name, range, paint, .. }: &Entry) -> Vec<LegendPiece> {
    let name = LegendPiece::Text(name.chars().take(MOST_LETTERS).collect());
    let end = |value: &f64| LegendPiece::Text(number(*value, 6));
    match range {
        Some(range) => {
            vec![name, end(range.start()), LegendPiece::Swatch(*paint, 80), end(range.end())]
        }
        None => vec![LegendPiece::Swatch(*paint, 12), name],
    }
}

/// What a pixel stands for, if that is more than a cell.
pub(crate) fn scale(Viewport { shift, is_of_hexagons, .. }: Viewport) -> Option<String> {
    let unit = if is_of_hexagons { "hexagon" } else { "pixel" };
    (shift > 0).then(|| format!("one {unit} is {0}×{0} cells", 1u32 << shift))
}

/// The size and the pixels of a raster, large enough to see, with its round and its legend beneath.
pub(super) fn captioned(raster: &Raster, legend: &Legend, round: Option<u64>) -> (IVec2, Vec<u8>) {
    let (size, picture) = raster.enlarged();
    // The legend looks the same size beside any picture, once that is fitted to a page.
    let zoom = ((size.max_element() + COMFORTABLE_SIDE / 2) / COMFORTABLE_SIDE).max(1) as usize;
    let width = (size.x as usize).max(zoom * LEAST_WIDTH);
    let padded = |pixels: &[u8], row_width: usize| {
        Vec::from_iter(
            pixels.chunks(row_width).flat_map(|row| [row, &vec![0; width - row_width]].concat()),
        )
    };
    let mut pixels = padded(&picture, size.x as usize);
    let round = round.map(|round| vec![LegendPiece::Text(format!("round {round}"))]);
    let scale = scale(raster.viewport).map(|text| vec![LegendPiece::Text(text)]);
    let entries = legend.0.iter().take(MOST_ENTRIES).map(pieces).chain(scale);
    let lines = [lines_of(round.into_iter(), width / zoom), lines_of(entries, width / zoom)];
    pixels.extend(padded(&zoomed(&lines.concat(), width / zoom, zoom), width / zoom * zoom));
    (ivec2(width as i32, (pixels.len() / width) as i32), pixels)
}

/// The pixels of entries that stand side by side, in as many lines as they need.
fn lines_of(entries: impl Iterator<Item = Vec<LegendPiece>>, width: usize) -> Vec<u8> {
    let mut pixels = Vec::new();
    let mut left = width;
    for entry in entries {
        if left + entry.iter().map(LegendPiece::width).sum::<usize>() > width {
            pixels.resize(pixels.len() + LINE_HEIGHT * width, 0);
            left = MARGIN;
        }
        let top = pixels.len() / width - LINE_HEIGHT + 4;
        for piece in entry {
            piece.draw(|x, y, pixel| pixels[(top + y) * width + (left + x).min(width - 1)] = pixel);
            left += piece.width();
        }
        left += 2 * MARGIN;
    }
    pixels
}
