//! Rectangles of cells.

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use crate::base::Error;

/// The most cells that a growing board may span.
const MOST_CELLS: u64 = 1 << 32;

/// No coordinate is further than this from 0, so sums and differences of two fit an `i32`.
const FURTHEST: i32 = 1_000_000_000;

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    /// The top left cell.
    pub min: IVec2,
    /// The width and the height.
    pub size: IVec2,
}

impl Area {
    /// The smallest area around all `cells`. It has no size if there are none.
    pub fn around(cells: impl IntoIterator<Item = IVec2>) -> Self {
        let corners = (IVec2::MAX, IVec2::MIN);
        let (min, max) =
            cells.into_iter().fold(corners, |(min, max), cell| (min.min(cell), max.max(cell)));
        if min.x > max.x {
            return Self::default();
        }
        Self { min, size: max.saturating_sub(min).saturating_add(IVec2::ONE) }
    }

    /// How many cells it has.
    pub fn count(self) -> u64 {
        self.size.x.max(0) as u64 * self.size.y.max(0) as u64
    }

    /// Whether `cell` is one of them.
    #[inline]
    pub fn contains(self, cell: IVec2) -> bool {
        self.index_of(cell).is_some()
    }

    /// Its cells in reading order.
    pub fn cells(self) -> impl Iterator<Item = IVec2> + Clone {
        (0..self.size.y).flat_map(move |y| (0..self.size.x).map(move |x| self.min + ivec2(x, y)))
    }

    /// The place of `cell` in reading order.
    #[inline(always)]
    pub(crate) fn index_of(self, cell: IVec2) -> Option<usize> {
        let (offset, size) = (cell.wrapping_sub(self.min).as_uvec2(), self.size.as_uvec2());
        (offset.x < size.x && offset.y < size.y)
            .then(|| offset.y as usize * size.x as usize + offset.x as usize)
    }

    /// The bottom right cell.
    pub(crate) fn max(self) -> IVec2 {
        self.min.saturating_add(self.size - 1)
    }

    /// The smallest area around both.
    pub(crate) fn union(self, other: Self) -> Self {
        let filled = [self, other].into_iter().filter(|area| area.count() > 0);
        Self::around(filled.flat_map(|area| [area.min, area.max()]))
    }

    /// This area with `margin` more cells on each side, widened to start and end on a multiple
    /// of 8 so that rows of bits are whole bytes. Fails past the limits of a board.
    pub(crate) fn framed(self, margin: IVec2) -> Result<Self, Error> {
        let (min, max) = (self.min.saturating_sub(margin), self.max().saturating_add(margin));
        if min.min_element() < -FURTHEST || max.max_element() > FURTHEST {
            return Err(Error::run(
                "a cell is more than a billion cells from the origin, past the board's limit",
            ));
        }
        let min = ivec2(min.x & !7, min.y);
        let frame = Self { min, size: (ivec2(max.x | 7, max.y) - min + 1).max(IVec2::ZERO) };
        if frame.count() > MOST_CELLS {
            let IVec2 { x, y } = frame.size;
            return Err(Error::run(format!(
                "the board would grow to {x}×{y} cells, past its limit of 2³²"
            ))
            .help("stop sooner with `rounds`, or keep the agents closer together"));
        }
        Ok(frame)
    }

    /// Checks an area that came from a file.
    pub(crate) fn checked(self) -> Result<Self, Error> {
        if self.size.min_element() < 0 {
            return Err(Error::input("a stored area has a negative size"));
        }
        self.framed(IVec2::ZERO).map(|_| self)
    }

    /// A frame around this area and `cell`, with enough to spare that growing is rare.
    pub(crate) fn grown_to(self, cell: IVec2) -> Result<Self, Error> {
        let needed = self.union(Self { min: cell, size: IVec2::ONE });
        needed.framed(needed.size / 16 + 8).or_else(|_| needed.framed(IVec2::ZERO))
    }
}
