//! Counts the cells around one, in a bounded bitboard that is found once for a whole loop.

#![expect(unsafe_code, reason = "the kernel of counting neighbours")]

use std::ptr::NonNull;

use glam::{IVec2, UVec2};

use super::plane::gather_square;
use crate::grid::{Bitboard, Neighbourhood, REACH};

/// Where a bounded bitboard's bits are. They stay there as cells come and go.
#[derive(Clone, Copy)]
pub(crate) struct Squares {
    /// The byte of the top left cell.
    first: NonNull<u8>,
    stride: usize,
    /// For each radius from 1, the margin in which a square would wrap, and the size of what is within that.
    insides: [(u32, UVec2); REACH as usize],
}

impl Squares {
    pub fn of(cells: &Bitboard) -> Option<Self> {
        let size = cells.edges().area()?.size.as_uvec2();
        let (bytes, start) = cells.plane.padded();
        let inside = |radius: u32| {
            let margin = if cells.edges().are_walls() { 0 } else { radius };
            (margin, size.saturating_sub(UVec2::splat(2 * margin)))
        };
        // SAFETY: the first cell is among the bytes.
        let first = unsafe { NonNull::from(bytes).cast::<u8>().add(start) };
        let insides = [1, 2, 3].map(inside);
        (cells.plane.frame().min == IVec2::ZERO && !cells.edges().are_hexagonal()).then_some(Self {
            first,
            stride: cells.plane.stride(),
            insides,
        })
    }

    /// As [`Bitboard::count_near`], if that is a square which does not wrap.
    ///
    /// # Safety
    ///
    /// The bitboard has not been replaced, and no other thread is changing it.
    #[inline(always)]
    pub unsafe fn count_near(&self, centre: IVec2, near: Neighbourhood) -> Option<u32> {
        // SAFETY: as the caller says.
        unsafe {
            match near {
                Neighbourhood::Moore(1) => self.count::<3>(centre),
                Neighbourhood::Moore(2) => self.count::<5>(centre),
                Neighbourhood::Moore(3) => self.count::<7>(centre),
                _ => None,
            }
        }
    }

    #[inline(always)]
    unsafe fn count<const SIDE: usize>(&self, centre: IVec2) -> Option<u32> {
        let radius = SIDE / 2;
        let UVec2 { x, y } = centre.as_uvec2();
        let (margin, size) = self.insides[radius - 1];
        if x.wrapping_sub(margin) >= size.x || y.wrapping_sub(margin) >= size.y {
            return None;
        }
        let (left, top) = (x as isize - radius as isize, y as isize - radius as isize);
        // SAFETY: the centre is on the board, around which a plane has spare rows and columns.
        let bits = unsafe {
            let corner = self.first.offset(top * self.stride as isize + (left >> 3));
            gather_square::<SIDE>(left as usize % 8, |row| {
                corner.add(row * self.stride).cast().read_unaligned()
            })
        };
        Some((bits & !(1 << (17 * radius))).count_ones())
    }
}
