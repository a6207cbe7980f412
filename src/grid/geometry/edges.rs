//! What happens at the edge of a board.

use std::fmt;
use std::hint::cold_path;

use glam::{IVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::limits::check_size;
use crate::base::Error;
use crate::engine::fail;

/// What lies past the edge of a board, and the shape of its cells. A bounded board's top left cell is
/// (0, 0).
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredEdges", into = "StoredEdges")]
pub struct Edges {
    /// The bottom right cell, or with no edge the highest numbers. One test then serves each topology.
    last: UVec2,
    topology: Topology,
    are_hexagonal: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Topology {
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
    HexPlane,
    HexTorus(IVec2),
    HexRoom(IVec2),
}

impl From<Edges> for StoredEdges {
    fn from(edges: Edges) -> Self {
        Self(match (edges.topology, edges.are_hexagonal) {
            (Topology::Plane, false) => Shape::Plane,
            (Topology::Torus, false) => Shape::Torus(edges.size()),
            (Topology::Room, false) => Shape::Room(edges.size()),
            (Topology::Plane, true) => Shape::HexPlane,
            (Topology::Torus, true) => Shape::HexTorus(edges.size()),
            (Topology::Room, true) => Shape::HexRoom(edges.size()),
        })
    }
}

impl From<StoredEdges> for Edges {
    fn from(StoredEdges(shape): StoredEdges) -> Self {
        match shape {
            Shape::Plane => Self::GROW,
            Shape::Torus(size) => Self::bounded(Topology::Torus, size),
            Shape::Room(size) => Self::bounded(Topology::Room, size),
            Shape::HexPlane => Self::GROW.hexagonal(),
            Shape::HexTorus(size) => Self::bounded(Topology::Torus, size).hexagonal(),
            Shape::HexRoom(size) => Self::bounded(Topology::Room, size).hexagonal(),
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
    pub const GROW: Self =
        Self { last: UVec2::MAX, topology: Topology::Plane, are_hexagonal: false };

    /// Each side joins the opposite one. Fails if the size is zero or past the limit for a map.
    pub fn wrap(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self::bounded(Topology::Torus, check_size(width.into(), height.into())?))
    }

    /// Nothing gets past the sides. Fails if the size is zero or past the limit for a map.
    pub fn walls(width: u32, height: u32) -> Result<Self, Error> {
        Ok(Self::bounded(Topology::Room, check_size(width.into(), height.into())?))
    }

    /// The same edges around hexagons. Each row lies half a cell to the right of the one above, so a
    /// step adds the same to any cell, and a bounded board is a rhombus.
    ///
    /// ```text
    /// (0, 0)  (1, 0)  (2, 0)
    ///     (0, 1)  (1, 1)  (2, 1)
    ///         (0, 2)  (1, 2)  (2, 2)
    /// ```
    #[must_use]
    pub const fn hexagonal(self) -> Self {
        Self { are_hexagonal: true, ..self }
    }

    fn bounded(topology: Topology, size: IVec2) -> Self {
        Self { last: size.wrapping_sub(IVec2::ONE).as_uvec2(), topology, are_hexagonal: false }
    }

    #[inline(always)]
    pub(crate) fn are_hexagonal(self) -> bool {
        self.are_hexagonal
    }

    /// Fails the running system unless the cells have this shape.
    #[inline(always)]
    pub(crate) fn check_shape(self, are_hexagonal: bool) {
        if self.are_hexagonal != are_hexagonal {
            refuse_shape(self.are_hexagonal);
        }
    }

    /// Whether the board grows.
    #[inline(always)]
    pub(crate) fn are_endless(self) -> bool {
        self.topology == Topology::Plane
    }

    #[inline(always)]
    fn size(self) -> IVec2 {
        self.last.as_ivec2().wrapping_add(IVec2::ONE)
    }

    /// The cells of a bounded board.
    #[inline]
    pub fn area(self) -> Option<Area> {
        (self.topology != Topology::Plane).then_some(Area { min: IVec2::ZERO, size: self.size() })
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
        self.topology == Topology::Room
    }

    /// The size of a board that wraps.
    #[inline]
    pub(crate) fn period(self) -> Option<IVec2> {
        (self.topology == Topology::Torus).then_some(self.size())
    }

    /// The cells that repeated steps lead to from a cell: up to a wall, or until they would come back to
    /// it. With no edge, they end once they have passed `area`.
    #[inline]
    pub(crate) fn line(self, from: IVec2, step: IVec2, area: Area) -> impl Iterator<Item = IVec2> {
        if step == IVec2::ZERO {
            fail(no_direction());
        }
        let start = self.locate(from).unwrap_or(from);
        let has_passed = move |cell: IVec2| {
            let is_before = cell.cmplt(area.min) & step.cmple(IVec2::ZERO);
            (is_before | cell.cmpgt(area.max()) & step.cmpge(IVec2::ZERO)).any()
        };
        let next = move |cell: &IVec2| {
            let next = self.locate(cell.saturating_add(step))?;
            (next != start && !(self.are_endless() && has_passed(next))).then_some(next)
        };
        std::iter::successors(next(&start), next)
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

#[cold]
pub(crate) fn wrong_shape_of_cells(are_hexagons: bool) -> Error {
    match are_hexagons {
        true => Error::run("it used a neighbourhood or a direction of squares on hexagons")
            .help("use `Hex` in place of `Moore` and `VonNeumann`, and `HexDirection`"),
        false => Error::run("it used a neighbourhood or a direction of hexagons on squares")
            .help("give the board and each layer edges such as `Edges::wrap(9, 9)?.hexagonal()`"),
    }
}

#[cold]
#[inline(never)]
fn refuse_shape(are_hexagons: bool) -> ! {
    fail(wrong_shape_of_cells(are_hexagons))
}

#[cold]
pub(crate) fn no_direction() -> Error {
    Error::run("it looked along the step (0, 0), which has no direction")
}

/// Out of line, so that the usual case of a cell on the board stays small enough to inline.
#[cold]
fn wrapped(cell: IVec2, size: IVec2) -> IVec2 {
    cell.rem_euclid(size)
}
