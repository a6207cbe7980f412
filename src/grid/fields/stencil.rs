//! What a rule over numbers can read.
//!
//! A rule is plain code for one cell. Once it is inlined with offsets that are constants, each read is a
//! load from one of a few padded rows, so the compiler runs it on a vector of cells. That changes neither
//! the operations nor their order, so the bytes are the same on any CPU.

#![expect(unsafe_code, reason = "the kernel of fields reads its rows with no check of bounds")]

use std::cell::Cell;
use std::ops::Add;

use glam::{IVec2, ivec2};

use crate::base::Error;
use crate::engine::fail;
use crate::grid::{Area, Edges, Layer, Neighbourhood, REACH};

/// How many rows are within reach of a cell.
pub(super) const ROWS: usize = 2 * REACH as usize + 1;

/// The values around one cell as they were, for [`Layers::recompute`](crate::grid::Layers::recompute).
///
/// Reads are quickest up to 3 cells away, with offsets and neighbourhoods that are constants.
#[derive(Clone, Copy)]
pub struct Stencil<'a, T> {
    layer: &'a Layer<T>,
    cell: IVec2,
    /// The layer's edges if they are walls, and otherwise none.
    walls: Edges,
    reads: Reads<'a, T>,
    /// How many cells of its row come before this one.
    column: usize,
}

/// Where values come from.
#[derive(Clone, Copy)]
pub(super) enum Reads<'a, T> {
    /// Copies of the rows within reach, each of which goes on for [`REACH`] cells on both sides.
    Rows([&'a [T]; ROWS]),
    /// The layer itself, with a note of what is asked for.
    Layer(&'a Cell<Asked>),
}

/// What a rule has depended on.
#[derive(Clone, Copy, Default)]
pub(super) struct Asked {
    pub reach: i32,
    /// The frames of other layers.
    pub others: Area,
    pub its_cell: bool,
}

/// Fills a row of values by a rule. `first` is its first cell.
#[inline(always)]
pub(super) fn fill_row<T: Copy>(
    values: &mut [T],
    (layer, first): (&Layer<T>, IVec2),
    reads: Reads<T>,
    rule: &impl Fn(Stencil<T>) -> T,
) {
    if let Reads::Rows(rows) = reads {
        assert!(rows.iter().all(|row| row.len() == values.len() + ROWS - 1));
    }
    let walls = if layer.edges().are_walls() { layer.edges() } else { Edges::GROW };
    let mut cell = first;
    for (column, value) in values.iter_mut().enumerate() {
        *value = rule(Stencil { layer, cell, walls, reads, column });
        cell.x = cell.x.wrapping_add(1);
    }
}

#[cold]
fn refuse_other_edges() -> ! {
    fail(Error::run("its rule reads a layer that has other edges").help("give both the same ones"))
}

impl<T: Copy> Stencil<'_, T> {
    #[inline(always)]
    fn note(self, change: impl FnOnce(Asked) -> Asked) {
        if let Reads::Layer(asked) = self.reads {
            asked.update(change);
        }
    }

    /// The cell's own value.
    #[inline(always)]
    pub fn here(self) -> T {
        self.at(0, 0)
    }

    /// The value so many cells to the right and down. Past a wall it is the layer's fill.
    #[inline(always)]
    pub fn at(self, right: i32, down: i32) -> T {
        let reach = right.saturating_abs().max(down.saturating_abs());
        match self.reads {
            // SAFETY: `fill_row` has checked that each row goes on so far.
            Reads::Rows(rows) if reach <= REACH => unsafe {
                *rows[(REACH + down) as usize].get_unchecked(self.column + (REACH + right) as usize)
            },
            _ => {
                self.note(|asked| Asked { reach: asked.reach.max(reach), ..asked });
                self.layer[self.cell.saturating_add(ivec2(right, down))]
            }
        }
    }

    /// The value of another layer on this cell. It must have the same edges.
    #[inline(always)]
    pub fn of<U: Copy>(self, other: &Layer<U>) -> U {
        if other.edges() != self.layer.edges() {
            refuse_other_edges();
        } else if other.edges().are_endless() {
            self.note(|asked| Asked { others: asked.others.union(other.frame), ..asked });
            return other[self.cell];
        }
        let row = self.cell.y as usize * other.frame.size.x as usize;
        // SAFETY: a bounded layer has a value for each cell within its edges, and rows start at x = 0.
        unsafe { *other.values.get_unchecked(row + self.column) }
    }

    /// Which cell it is.
    #[inline(always)]
    pub fn cell(self) -> IVec2 {
        self.note(|asked| Asked { its_cell: true, ..asked });
        self.cell
    }

    /// Combines the values of the neighbours, in their order, as in `near.fold(Moore(1), 0, u32::max)`.
    /// There are none past a wall, and on a small torus each counts once.
    #[inline(always)]
    pub fn fold<A: Copy>(
        self,
        neighbours: Neighbourhood,
        start: A,
        combine: impl Fn(A, T) -> A,
    ) -> A {
        let (edges, reach) = (self.layer.edges(), neighbours.radius());
        if matches!(self.reads, Reads::Layer(_)) || reach > REACH {
            self.note(|asked| Asked { reach: asked.reach.max(reach), ..asked });
            let values = neighbours.around(self.cell, edges).map(|cell| self.layer[cell]);
            return values.fold(start, combine);
        }
        neighbours.check(edges);
        let mut all = start;
        neighbours.for_each_offset(
            #[inline(always)]
            |offset| {
                let value = self.at(offset.x, offset.y);
                if self.walls.hold(self.cell.wrapping_add(offset)) {
                    all = combine(all, value);
                }
            },
        );
        all
    }

    /// The sum of the neighbours' values.
    #[inline(always)]
    pub fn sum(self, neighbours: Neighbourhood) -> T
    where
        T: Add<Output = T> + Default,
    {
        self.fold(neighbours, T::default(), T::add)
    }

    /// How many of the neighbours have a value that passes `test`.
    #[inline(always)]
    pub fn count(self, neighbours: Neighbourhood, test: impl Fn(T) -> bool) -> u32 {
        self.fold(
            neighbours,
            0,
            #[inline(always)]
            |count: u32, value| count.wrapping_add(u32::from(test(value))),
        )
    }
}
