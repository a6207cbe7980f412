//! Text as pixels.

use glam::{IVec2, ivec2};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::palette::{SHADES, TEXT};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size16);
pub(super) const LETTER_WIDTH: usize = get_raster_width(FONT.0, FONT.1);

pub(super) fn size_of_text(text: &str) -> IVec2 {
    ivec2((LETTER_WIDTH * text.chars().count()) as i32, FONT.1.val() as i32)
}

/// Hands `put` the x, the y and the ink of each pixel of a line of text.
pub(super) fn draw_text(text: &str, mut put: impl FnMut(usize, usize, u8)) {
    let glyph = |letter| get_raster(letter, FONT.0, FONT.1);
    for (place, glyph) in text.chars().filter_map(|letter| glyph(letter).or(glyph('?'))).enumerate()
    {
        let lit = glyph.pixels().iter().enumerate().filter(|&(_, &cover)| cover > 40);
        for (at, &cover) in lit {
            let shades = f32::from(cover) / 255.0 * f32::from(SHADES + 3) - 2.0;
            put(
                place * LETTER_WIDTH + at % glyph.width(),
                at / glyph.width(),
                TEXT.pixel(shades, 0.0),
            );
        }
    }
}
