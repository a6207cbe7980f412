//! What happens at the edge of a board.

use std::fmt;
use std::hint::cold_path;

use glam::{IVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::limits::check_size;
use crate::base::Error;

/// What lies past the edge of a board. A bounded board's top left cell is (0, 0).
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredEdges", into = "StoredEdges")]
pub struct Edges {
    /// The bottom right cell, or with no edge the highest numbers. One test then serves each kind.
    last: UVec2,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
enum Kind {
    Plane,
    Torus,
    Room,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename = "Edges")]
struct StoredEdges(Shape);

#[derive(Debug, Serialize, Deserialize)]
enum Shape {
    Plane,
    Torus(IVec2),
    Room(IVec2),
}

impl From<Edges> for StoredEdges {
    fn from(edges: Edges) -> Self {
        Self(match edges.kind {
            Kind::Plane => Shape::Plane,
            Kind::Torus => Shape::Torus(edges.size()),
            Kind::Room => Shape::Room(edges.size()),
        })
    }
}

impl From<StoredEdges> for Edges {
    fn from(StoredEdges(shape): StoredEdges) -> Self {
        match shape {
            Shape::Plane => Self::GROW,
            Shape::Torus(size) => Self::bounded(Kind::Torus, size),
            Shape::Room(size) => Self::bounded(Kind::Room, size),
        }
    }
}

impl Default for Edges {
    fn default() -> Self {
        Self::GROW
    }
}

impl fmt::Debug for Edges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Edges").field(&StoredEdges::from(*self).0).finish()
    }
}

impl Edges {
    /// There is no edge: the board grows as far as its agents go.
    pub const GROW: Self = Self { last: UVec2::MAX, kind: Kind::Plane };

    /// Each side joins the opposite one. Fails if the size is zero or past the limit for a map.
    pub fn wrap(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self::bounded(Kind::Torus, check_size(width.into(), height.into())?))
    }

    /// Nothing gets past the sides. Fails if the size is zero or past the limit for a map.
    pub fn walls(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self::bounded(Kind::Room, check_size(width.into(), height.into())?))
    }

    fn bounded(kind: Kind, size: IVec2) -> Self {
        Self { last: size.wrapping_sub(IVec2::ONE).as_uvec2(), kind }
    }

    #[inline(always)]
    fn size(self) -> IVec2 {
        self.last.as_ivec2().wrapping_add(IVec2::ONE)
    }

    /// The cells of a bounded board.
    #[inline]
    pub fn area(self) -> Option<Area> {
        (self.kind != Kind::Plane).then_some(Area { min: IVec2::ZERO, size: self.size() })
    }

    /// The cell that these coordinates mean once wrapped, or `None` if they are past a wall.
    #[inline(always)]
    pub fn locate(self, cell: IVec2) -> Option<IVec2> {
        if self.hold(cell) {
            return Some(cell);
        }
        cold_path();
        self.period().map(|size| wrapped(cell, size))
    }

    /// Whether `cell` is on the board as it is, with no wrapping.
    #[inline(always)]
    pub(crate) fn hold(self, cell: IVec2) -> bool {
        (cell.x as u32 <= self.last.x) & (cell.y as u32 <= self.last.y)
    }

    /// Whether the eight cells around one are on the board as they are. With no edge, it may say no.
    #[inline(always)]
    pub(crate) fn hold_all_beside(self, cell: IVec2) -> bool {
        let is_inside = |at: i32, last: u32| (at as u32).wrapping_sub(1) < last.saturating_sub(1);
        is_inside(cell.x, self.last.x) && is_inside(cell.y, self.last.y)
    }

    #[inline(always)]
    pub(crate) fn are_walls(self) -> bool {
        self.kind == Kind::Room
    }

    /// The size of a board that wraps.
    #[inline]
    pub(crate) fn period(self) -> Option<IVec2> {
        (self.kind == Kind::Torus).then_some(self.size())
    }

    /// Checks edges that came from a file.
    pub(crate) fn checked(self) -> Result<Self, Error> {
        match self.area() {
            Some(Area { size, .. }) => check_size(size.x as u64, size.y as u64).map(|_| self),
            None => Ok(self),
        }
    }
}

#[cold]
#[inline(never)]
pub(crate) fn past_the_wall(cell: IVec2) -> Error {
    Error::run(format!("the cell ({}, {}) is outside the board's walls", cell.x, cell.y))
}

/// Out of line, so that the usual case of a cell on the board stays small enough to inline.
#[cold]
fn wrapped(cell: IVec2, size: IVec2) -> IVec2 {
    cell.rem_euclid(size)
}
