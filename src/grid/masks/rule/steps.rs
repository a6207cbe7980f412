//! What a rule for agents answers.

use super::cells::Cells;
use crate::grid::Direction;

/// For each direction, the cells whose agents step that way.
///
/// A cell that is in several takes the first of north, south, west and east, unless
/// [`in_order`](Self::in_order) says otherwise.
#[derive(Clone, Copy)]
pub struct Steps<C> {
    pub(super) cells: [C; 4],
    pub(super) order: [Direction; 4],
}

impl<C: Cells> Steps<C> {
    /// Steps in all four directions.
    #[inline(always)]
    pub fn new(north: C, south: C, west: C, east: C) -> Self {
        Self { cells: [north, south, west, east], order: Direction::ALL }
    }

    /// Steps in one direction.
    #[inline(always)]
    pub fn towards(way: Direction, cells: C) -> Self {
        let [north, south, west, east] = Direction::ALL;
        Self::new(
            cells.when(way == north),
            cells.when(way == south),
            cells.when(way == west),
            cells.when(way == east),
        )
    }

    /// Has each cell take the first of these directions that it is in.
    #[inline(always)]
    #[must_use]
    pub fn in_order(self, order: [Direction; 4]) -> Self {
        Self { order, ..self }
    }

    /// Keeps only the steps from these cells.
    #[inline(always)]
    #[must_use]
    pub fn only(self, from: C) -> Self {
        let [north, south, west, east] = self.cells;
        Self { cells: [north & from, south & from, west & from, east & from], ..self }
    }
}

/// Either answer of a rule. Plain cells count as steps north.
pub trait Answer<C> {
    const IS_STEPS: bool;

    fn steps(self) -> Steps<C>;
}

impl<C: Cells> Answer<C> for Steps<C> {
    const IS_STEPS: bool = true;

    #[inline(always)]
    fn steps(self) -> Self {
        self
    }
}

impl<C: Cells> Answer<C> for C {
    const IS_STEPS: bool = false;

    #[inline(always)]
    fn steps(self) -> Steps<C> {
        Steps::towards(Direction::North, self)
    }
}

/// The directions in which there may be steps. Kernels know one or all, and nothing in between.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Ways {
    #[default]
    None,
    One(Direction),
    All,
}

impl Ways {
    #[inline(always)]
    pub(super) fn among(is_used: impl Fn(Direction) -> bool) -> Self {
        let [north, south, west, east] = Direction::ALL;
        let one = |way| if is_used(way) { Self::One(way) } else { Self::None };
        one(north).and(one(south)).and(one(west)).and(one(east))
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, ways) | (ways, Self::None) => ways,
            _ if self == other => self,
            _ => Self::All,
        }
    }

    #[inline(always)]
    pub fn has(self, way: Direction) -> bool {
        self == Self::All || self == Self::One(way)
    }
}
