//! Runs a rule plainly, on one cell. It is what the wide path is tested against.

use std::cell::Cell;

use glam::{IVec2, ivec2};

use super::cells::{Backing, Cells, Count, DIGITS, InputSource, operators};
use super::keep::Keep;
use super::probe::Input;
use super::steps::Steps;
use crate::grid::{Direction, Neighbourhood};

#[derive(Clone, Copy)]
pub struct OneCell(bool);

operators!([] OneCell, |one, other|
    OneCell(one.0 & other.0), OneCell(one.0 | other.0), OneCell(one.0 ^ other.0), OneCell(!one.0)
);

impl Cells for OneCell {
    #[inline(always)]
    fn when(self, condition: bool) -> Self {
        Self(self.0 & condition)
    }
}

/// The cell in hand, and how many inputs and draws the rule has asked for on it.
pub struct CellVisit<'a> {
    cell: IVec2,
    inputs: &'a [Input<'a>],
    keeps: &'a [Keep<'a>],
    inputs_asked: Cell<usize>,
    keeps_asked: Cell<usize>,
}

impl<'a> CellVisit<'a> {
    #[inline(always)]
    pub(super) fn new(cell: IVec2, inputs: &'a [Input<'a>], keeps: &'a [Keep<'a>]) -> Self {
        Self { cell, inputs, keeps, inputs_asked: Cell::new(0), keeps_asked: Cell::new(0) }
    }
}

impl Backing for OneCell {
    type Context<'r, 'a: 'r> = &'r CellVisit<'r>;
    type Input<'r, 'a: 'r> = (IVec2, Input<'r>);

    #[inline(always)]
    fn all(_: &CellVisit) -> Self {
        Self(true)
    }

    #[inline(always)]
    fn input<'r, 'a: 'r>(visit: &'r CellVisit<'r>, _: InputSource<'a>) -> (IVec2, Input<'r>) {
        let slot = visit.inputs_asked.replace(visit.inputs_asked.get() + 1);
        (visit.cell, visit.inputs.get(slot).copied().unwrap_or(Input::Nothing))
    }

    #[inline]
    fn read((cell, input): (IVec2, Input), right: i32, down: i32) -> Self {
        Self(match input {
            Input::Nothing | Input::Seen(_) => false,
            Input::Cells(cells) => cells.contains(cell.saturating_add(ivec2(right, down))),
            Input::Stripes(stripes) => stripes.contains(cell),
        })
    }

    #[inline]
    fn keep(visit: &CellVisit, cells: Self, _: &str, _: f64) -> Self {
        let slot = visit.keeps_asked.replace(visit.keeps_asked.get() + 1);
        Self(cells.0 && visit.keeps.get(slot).is_some_and(|keep| keep.keeps(visit.cell)))
    }

    fn sees<'r, 'a: 'r>(
        visit: &'r CellVisit<'r>,
        [(cell, set), (_, blockers)]: [(IVec2, Input<'r>); 2],
        step: IVec2,
    ) -> Self {
        visit.inputs_asked.set(visit.inputs_asked.get() + 1);
        let Input::Cells(set) = set else { return Self(false) };
        let is_blocked = |cell| matches!(blockers, Input::Cells(cells) if cells.contains(cell));
        let mut line = set.edges().line(cell, step, set.plane.frame());
        let first = line.find(|&cell| set.contains(cell) || is_blocked(cell));
        Self(first.is_some_and(|cell| set.contains(cell)))
    }

    #[inline]
    fn count((cell, input): (IVec2, Input), neighbours: Neighbourhood) -> Option<Count<Self>> {
        let count =
            if let Input::Cells(cells) = input { cells.count_near(cell, neighbours) } else { 0 };
        let digits: [Self; DIGITS] = std::array::from_fn(|place| Self(count >> place & 1 == 1));
        Some(Count { digits, most: count })
    }
}

impl Steps<OneCell> {
    #[inline(always)]
    pub(super) fn way(self) -> Option<Direction> {
        self.order.into_iter().find(|&way| self.cells[way as usize].0)
    }
}
