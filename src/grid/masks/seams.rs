//! The edges of a bounded board, as planes.
//!
//! Rows lie end to end, with empty columns between them and empty rows above and below, so what
//! lies past a wall reads as nothing. For a board that wraps, a kernel reads a copy in which those
//! spare cells show the other side:
//!
//! ```text
//! a b c d e f g │ a b c · · e f g      The spare columns after a row hold its first three
//! h i j k l m n │ h i j · · · · ·      cells, then the last three of the next row.
//! ```

use bitvec::prelude::*;
use glam::{IVec2, UVec2};

use crate::engine::Backend;
use crate::grid::simd::{Pass, on_backend};
use crate::grid::{Area, Bitboard, BlockSet, Edges, Plane, PlaneShape, REACH};

#[derive(Default)]
pub(super) struct Seams {
    pub edges: Edges,
    /// The cells of a bounded board.
    pub inside: Option<Plane>,
    /// On a board that wraps, the spare columns that show the start of their own row.
    east: Option<Plane>,
    pub sides: Option<SideColumns>,
}

/// The first column and the last of a board that wraps.
pub(super) struct SideColumns {
    pub first: Plane,
    pub last: Plane,
    pub width: i32,
}

/// A plane in which each row has the cells from `first` up to `end`.
pub(super) fn columns(frame: Area, first: i32, end: i32) -> Plane {
    let mut plane = Plane::new(frame);
    let mut row = vec![0u8; plane.stride()];
    row.view_bits_mut::<Lsb0>()[first as usize..end as usize].fill(true);
    let rows = row.repeat(frame.size.y as usize);
    plane.bytes_mut()[..rows.len()].copy_from_slice(&rows);
    plane
}

/// Whether a board wraps so soon that a cell could be near another in two ways.
#[inline]
pub(in crate::grid) fn is_too_small_to_wrap(edges: Edges) -> bool {
    edges.period().is_some_and(|size| size.min_element() <= 2 * REACH)
}

impl Seams {
    #[inline(always)]
    pub fn fit(&mut self, like: &Bitboard) {
        if self.edges != like.edges() {
            *self = Self::of(like);
        }
    }

    #[cold]
    fn of(like: &Bitboard) -> Self {
        let edges = like.edges();
        let frame = like.plane.frame();
        let inside = edges.area().map(|area| columns(frame, 0, area.size.x));
        let east = edges.period().map(|size| columns(frame, size.x, size.x + REACH));
        let sides = edges.period().map(|size| SideColumns {
            first: columns(frame, 0, 1),
            last: columns(frame, size.x - 1, size.x),
            width: size.x,
        });
        Self { edges, inside, east, sides }
    }

    #[inline]
    pub fn wraps(&self) -> bool {
        self.east.is_some()
    }

    /// `cells` as a kernel must read them within `reach` of the `active` blocks: on a board that wraps,
    /// a copy.
    #[inline]
    pub fn joined<'a>(
        &self,
        backend: Backend,
        cells: &'a Plane,
        reach: UVec2,
        active: &BlockSet,
        copy: &'a mut Plane,
    ) -> &'a Plane {
        if !self.wraps() {
            return cells;
        }
        self.join(backend, cells, reach, active, copy);
        copy
    }

    fn join(
        &self,
        backend: Backend,
        cells: &Plane,
        reach: UVec2,
        active: &BlockSet,
        copy: &mut Plane,
    ) {
        let (Some(IVec2 { x: width, y: height }), Some(inside), Some(east)) =
            (self.edges.period(), &self.inside, &self.east)
        else {
            return;
        };
        copy.fit(cells.frame());
        let blocks = cells.block_count();
        let stride = cells.stride();
        let active = active.around(REACH as usize, PlaneShape { blocks, stride, wraps: true });
        let pass = Pass::new(stride, blocks, &active);
        let [from, inside, east] = [cells, inside, east].map(|plane| pass.reader(plane, 0));
        let to = pass.writer(copy, 0);
        pass.run(&|span| {
            on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let mut cells = from.here(at);
                // A board that is narrower than the reach shows several times over.
                let mut across = 0;
                while across < reach.x as isize {
                    across += width as isize;
                    let east = east.here(at);
                    let spare = east & from.later(at, -across) | !east & from.later(at, across);
                    cells |= spare & !inside.here(at);
                }
                to.store(at, cells);
                []
            }))
        });
        let (bytes, start) = copy.padded_mut();
        let end = start + height as usize * stride;
        // The row after the last is the first.
        let last_three = (0..REACH).map(|bit| {
            u8::from(cells.get((bit - REACH).rem_euclid(width) as usize)) << (8 - REACH + bit)
        });
        bytes[end - 1] = bytes[end - 1] & 0x1f | last_three.sum::<u8>();
        // Row by row, since the board may have fewer than are read.
        let rows = reach.y as usize * stride;
        for done in (0..rows).step_by(stride) {
            bytes.copy_within(start + done..start + done + stride, end + done);
            bytes.copy_within(end - done - stride..end - done, start - done - stride);
        }
        bytes[start - rows - 1] = bytes[end - rows - 1];
    }
}
