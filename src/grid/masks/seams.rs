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

use glam::IVec2;

use crate::engine::Backend;
use crate::grid::simd::{Pass, on_backend};
use crate::grid::{Area, Bitboard, BlockSet, Edges, Plane, REACH};

#[derive(Default)]
pub(super) struct Seams {
    pub edges: Edges,
    /// The cells of a bounded board.
    pub inside: Option<Plane>,
    /// On a board that wraps, the spare columns that show the start of their own row.
    east: Option<Plane>,
    /// On a board that wraps, its first column and its last, and its width.
    pub sides: Option<([Plane; 2], i32)>,
}

/// A plane in which each row has the cells from `first` up to `end`.
fn columns(frame: Area, first: i32, end: i32) -> Plane {
    let mut plane = Plane::new(frame);
    let mut row = vec![0; plane.stride()];
    (first..end).for_each(|x| row[x as usize / 8] |= 1 << (x % 8));
    let rows = row.repeat(frame.size.y as usize);
    plane.bytes_mut()[..rows.len()].copy_from_slice(&rows);
    plane
}

/// Whether a board wraps so soon that a cell could be near another in two ways.
#[inline]
pub(super) fn is_too_small_to_wrap(edges: Edges) -> bool {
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
        let (edges, frame) = (like.edges(), like.plane.frame());
        let inside = edges.area().map(|area| columns(frame, 0, area.size.x));
        let east = edges.period().map(|size| columns(frame, size.x, size.x + REACH));
        let sides =
            edges.period().map(|size| ([0, size.x - 1].map(|x| columns(frame, x, x + 1)), size.x));
        Self { edges, inside, east, sides }
    }

    #[inline]
    pub fn wraps(&self) -> bool {
        self.east.is_some()
    }

    /// `cells` as a kernel must read them near the `active` blocks: on a board that wraps, a copy.
    #[inline]
    pub fn joined<'a>(
        &self,
        backend: Backend,
        (cells, is_read_across): (&'a Plane, bool),
        active: &BlockSet,
        copy: &'a mut Plane,
    ) -> &'a Plane {
        if !self.wraps() {
            return cells;
        }
        self.join(backend, (cells, is_read_across), active, copy);
        copy
    }

    fn join(
        &self,
        backend: Backend,
        (cells, is_read_across): (&Plane, bool),
        active: &BlockSet,
        copy: &mut Plane,
    ) {
        let (Some(IVec2 { x: width, y: height }), Some(inside), Some(east)) =
            (self.edges.period(), &self.inside, &self.east)
        else {
            return;
        };
        copy.fit(cells.frame());
        let (blocks, stride) = (cells.block_count(), cells.stride());
        let active = active.around(REACH as usize, (blocks, stride, true));
        let pass = Pass::new(stride, blocks, &active);
        let [from, inside, east] = [cells, inside, east].map(|plane| pass.reader(plane, 0));
        let to = pass.writer(copy, 0);
        pass.run(&|span| {
            on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let mut cells = from.here(at);
                if is_read_across {
                    let (east, width) = (east.here(at), width as isize);
                    let spare = east & from.later(at, -width) | !east & from.later(at, width);
                    cells |= spare & !inside.here(at);
                }
                to.store(at, cells);
                []
            }))
        });
        let ((bytes, start), rows) = (copy.padded_mut(), REACH as usize * stride);
        let end = start + height as usize * stride;
        // The row after the last is the first.
        bytes[end - 1] = bytes[end - 1] & 0x1f | (cells.run((width - REACH) as usize) << 5) as u8;
        bytes.copy_within(start..start + rows, end);
        bytes.copy_within(end - rows - 1..end, start - rows - 1);
    }
}
