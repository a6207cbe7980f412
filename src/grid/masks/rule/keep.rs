//! Keeps cells at random, by where they are and not by how they are stored.
//!
//! One hash gives a byte to each of eight cells in a row. A cell is kept if its byte is below 256
//! times the probability. The one byte in 256 that straddles that is settled by a draw of its own,
//! so the probability is exact.

use glam::{IVec2, ivec2};

use crate::base::set_bits;
use crate::engine::PlacedDraws;
use crate::grid::Area;

#[derive(Clone, Copy)]
pub(crate) struct Keep<'a> {
    pub draws: PlacedDraws<'a>,
    pub probability: f64,
}

#[inline]
fn place(cell: IVec2) -> u64 {
    u64::from(cell.y as u32) << 32 | u64::from(cell.x as u32)
}

impl Keep<'_> {
    /// Which to keep of `cells`, a bit for each of the eight from `first`, whose x is a multiple of 8.
    #[inline]
    fn of_eight(self, first: IVec2, cells: u8) -> u8 {
        let scaled = 256.0 * self.probability;
        let bytes = self.draws.bits(place(first)).to_le_bytes();
        let limit = scaled as u16;
        let (mut below, mut level) = (0, 0);
        for (bit, &byte) in bytes.iter().enumerate() {
            below |= u8::from(u16::from(byte) < limit) << bit;
            level |= u8::from(u16::from(byte) == limit) << bit;
        }
        for bit in set_bits((level & cells).into()) {
            let mut draws = self.draws.at(place(first + ivec2(bit as i32, 0)));
            below |= u8::from(draws.flip(scaled - f64::from(limit))) << bit;
        }
        below & cells
    }

    #[inline]
    pub fn keeps(self, cell: IVec2) -> bool {
        if self.draws.is_enumerated() {
            return self.draws.at(place(cell)).flip(self.probability);
        }
        self.of_eight(ivec2(cell.x & !7, cell.y), 1 << (cell.x & 7)) != 0
    }

    /// Thins out the bytes of a plane with this frame, from its byte `first` on.
    #[inline(never)]
    pub fn thin(self, frame: Area, first: usize, bytes: &mut [u8]) {
        let stride = frame.size.x as usize / 8;
        let (mut column, mut row) = (first % stride, first / stride);
        for cells in bytes {
            if *cells != 0 {
                *cells = self.of_eight(frame.min + ivec2(8 * column as i32, row as i32), *cells);
            }
            (column, row) = if column + 1 == stride { (0, row + 1) } else { (column + 1, row) };
        }
    }
}
