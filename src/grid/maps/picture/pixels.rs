//! The pixels of a PNG.

use std::io::Cursor;

use glam::IVec2;
use png::{Decoder, Transformations};

use crate::base::{Error, has_room_for};
use crate::grid::{Area, check_size};

/// The most bytes of pixels, once unpacked.
const MOST_BYTES: usize = 1 << 30;

/// What it takes to tell each pixel's kind, and what would be lost, beside the pixel itself.
const WORKING_BYTES: u64 = 6;

/// The format of a picture that is no PNG.
pub(super) fn other_format(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => "BMP",
        [0xff, 0xd8, 0xff, ..] => "JPEG",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "GIF",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "WebP",
        [b'I', b'I', b'*', 0, ..] | [b'M', b'M', 0, b'*', ..] => "TIFF",
        [b'P', b'1'..=b'6', b'\n' | b'\r', b'#', b' ', ..]
        | [b'P', b'1'..=b'6', b'\n' | b'\r', b'1'..=b'9', ..] => "Netpbm",
        [b'%', b'P', b'D', b'F', b'-', ..] => "PDF",
        [b'<', ..] if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"<svg").is_some() => {
            "SVG"
        }
        _ => return None,
    })
}

pub(super) struct Pixels {
    pub size: IVec2,
    bytes: Vec<u8>,
    /// How many bytes a pixel has.
    samples: usize,
}

impl Pixels {
    /// Its red, green, blue and alpha.
    #[inline]
    pub fn at(&self, at: IVec2) -> [u8; 4] {
        let index = at.y as usize * self.size.x as usize + at.x as usize;
        match self.bytes[index * self.samples..][..self.samples] {
            [grey] => [grey, grey, grey, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, 255],
            ref all => all.try_into().unwrap_or_default(),
        }
    }

    /// Whether a pixel is the bottom right of four that are alike, as no smoothed edge is.
    pub fn is_flat(&self, at: IVec2) -> bool {
        let steps = [IVec2::X, IVec2::Y, IVec2::ONE];
        at.min_element() > 0 && steps.iter().all(|step| self.at(at - step) == self.at(at))
    }

    /// The side of the largest squares that the picture could be made of.
    pub fn square(&self) -> i32 {
        let mut side = common_factor(self.size.x, self.size.y);
        for at in (Area { min: IVec2::ZERO, size: self.size }).cells() {
            for (before, line) in [(at - IVec2::X, at.x), (at - IVec2::Y, at.y)] {
                if side == 1 {
                    return 1;
                } else if line > 0 && self.at(before) != self.at(at) {
                    side = common_factor(side, line);
                }
            }
        }
        side
    }

    pub fn unpack(bytes: &[u8], refuse: &dyn Fn(String) -> Error) -> Result<Self, Error> {
        let damaged = |error| {
            refuse(format!("is a PNG, but cannot be read: {error}")).help("export it again")
        };
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
        let too_large = || {
            refuse(format!("is {width}×{height} pixels, past the limit for a plan"))
                .help("scale it down")
        };
        let size = check_size(width.into(), height.into()).map_err(|_| too_large())?;
        let mut reader = decoder.read_info().map_err(damaged)?;
        let length = reader
            .output_buffer_size()
            .filter(|&length| length <= MOST_BYTES)
            .ok_or_else(too_large)?;
        if !has_room_for(length as u64 + WORKING_BYTES * u64::from(width) * u64::from(height)) {
            return Err(
                refuse("is too large for the memory at hand".to_owned()).help("scale it down")
            );
        }
        let mut pixels = vec![0; length];
        let samples = reader.next_frame(&mut pixels).map_err(damaged)?.color_type.samples();
        Ok(Self { size, bytes: pixels, samples })
    }
}

fn common_factor(one: i32, other: i32) -> i32 {
    if other == 0 { one } else { common_factor(other, one % other) }
}
