//! Rectangles of cells, and what happens at the edge of a board.

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::limits::check_size;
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
    #[inline]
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

/// What lies past the edge of a board. A bounded board's top left cell is (0, 0).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edges(Shape);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Shape {
    #[default]
    Plane,
    Torus(IVec2),
    Room(IVec2),
}

impl Edges {
    /// There is no edge: the board grows as far as its agents go.
    pub const GROW: Self = Self(Shape::Plane);

    /// Each side joins the opposite one. Fails if the size is zero or past the limit for a map.
    pub fn wrap(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self(Shape::Torus(check_size(width.into(), height.into())?)))
    }

    /// Nothing gets past the sides. Fails if the size is zero or past the limit for a map.
    pub fn walls(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self(Shape::Room(check_size(width.into(), height.into())?)))
    }

    /// The cells of a bounded board.
    #[inline]
    pub fn area(self) -> Option<Area> {
        match self.0 {
            Shape::Plane => None,
            Shape::Torus(size) | Shape::Room(size) => Some(Area { min: IVec2::ZERO, size }),
        }
    }

    /// The cell that these coordinates mean once wrapped, or `None` if they are past a wall.
    #[inline]
    pub fn locate(self, cell: IVec2) -> Option<IVec2> {
        match self.0 {
            _ if self.area().is_none_or(|area| area.contains(cell)) => Some(cell),
            Shape::Torus(size) => Some(wrapped(cell, size)),
            _ => None,
        }
    }

    /// The size of a board that wraps.
    #[inline]
    pub(crate) fn period(self) -> Option<IVec2> {
        match self.0 {
            Shape::Torus(size) => Some(size),
            _ => None,
        }
    }

    /// Checks edges that came from a file.
    pub(crate) fn checked(self) -> Result<Self, Error> {
        match self.area() {
            Some(Area { size, .. }) => check_size(size.x as u64, size.y as u64).map(|_| self),
            None => Ok(self),
        }
    }
}

pub(crate) fn past_the_wall(cell: IVec2) -> Error {
    Error::run(format!("the cell ({}, {}) is outside the board's walls", cell.x, cell.y))
}

/// Out of line, so that the usual case of a cell on the board stays small enough to inline.
#[cold]
fn wrapped(cell: IVec2, size: IVec2) -> IVec2 {
    cell.rem_euclid(size)
}
