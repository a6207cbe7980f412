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
    /// The first cell of its row.
    first: IVec2,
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
    Rows(&'a [&'a [T]; ROWS]),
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
    for (column, value) in values.iter_mut().enumerate() {
        *value = rule(Stencil { layer, first, walls, reads, column });
    }
}

#[inline(never)]
fn fold_plainly<T: Copy, A>(
    layer: &Layer<T>,
    centre: IVec2,
    neighbours: Neighbourhood,
    start: A,
    combine: &impl Fn(A, T) -> A,
) -> A {
    neighbours.around(centre, layer.edges()).map(|cell| layer[cell]).fold(start, combine)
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

    #[inline(always)]
    fn own_cell(self) -> IVec2 {
        self.first.wrapping_add(ivec2(self.column as i32, 0))
    }

    /// # Safety
    ///
    /// The rows are its own, and the offset is at most [`REACH`] each way.
    #[inline(always)]
    unsafe fn in_rows(self, rows: &[&[T]; ROWS], offset: IVec2) -> T {
        let [x, y] = [offset.x, offset.y].map(|along| along.wrapping_add(REACH) as usize);
        // SAFETY: `fill_row` has checked that each row goes on so far.
        unsafe { *rows.get_unchecked(y).get_unchecked(self.column.wrapping_add(x)) }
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
            // SAFETY: it is within reach.
            Reads::Rows(rows) if reach <= REACH => unsafe {
                self.in_rows(rows, ivec2(right, down))
            },
            _ => {
                self.note(|asked| Asked { reach: asked.reach.max(reach), ..asked });
                self.layer[self.own_cell().saturating_add(ivec2(right, down))]
            }
        }
    }

    /// The value of another layer on this cell. It must have the same edges.
    #[inline(always)]
    pub fn of<U: Copy>(self, other: &Layer<U>) -> U {
        if other.edges() != self.layer.edges() {
            refuse_other_edges();
        }
        self.note(|asked| Asked { others: asked.others.union(other.frame), ..asked });
        // In this form, the compiler sees that the cells of a row lie side by side.
        let size = other.frame.size.as_uvec2();
        let start = self.first.wrapping_sub(other.frame.min);
        let (x, y) = ((start.x as usize).wrapping_add(self.column), start.y as usize);
        let values = other.values.as_slice();
        let mut value = other.fill;
        if (x < size.x as usize) & (y < size.y as usize) {
            // SAFETY: a layer has a value for each cell of its frame.
            value = unsafe { *values.get_unchecked(y * size.x as usize + x) };
        }
        value
    }

    /// Which cell it is.
    #[inline(always)]
    pub fn cell(self) -> IVec2 {
        self.note(|asked| Asked { its_cell: true, ..asked });
        self.own_cell()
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
        let edges = self.layer.edges();
        let reach = neighbours.radius();
        let (Reads::Rows(rows), ..=REACH) = (self.reads, reach) else {
            self.note(|asked| Asked { reach: asked.reach.max(reach), ..asked });
            return fold_plainly(self.layer, self.own_cell(), neighbours, start, &combine);
        };
        neighbours.check(edges);
        let mut all = start;
        let mut add = std::convert::identity(
            #[inline(always)]
            |offset| {
                // SAFETY: the neighbourhood is within reach.
                let value = unsafe { self.in_rows(rows, offset) };
                if self.walls.hold(self.own_cell().wrapping_add(offset)) {
                    all = combine(all, value);
                }
            },
        );
        // The compiler would leave a loop over a wider square as it is, and use no vectors.
        macro_rules! add_rows {
            ($($down:expr),*) => { $(add_rows!($down; -3, -2, -1, 0, 1, 2, 3);)* };
            ($down:expr; $($right:expr),*) => {$(
                if neighbours.has(ivec2($right, $down)) {
                    add(ivec2($right, $down));
                }
            )*};
        }
        if reach == 1 || matches!(neighbours, Neighbourhood::Offsets(_)) {
            neighbours.for_each_offset(add);
        } else {
            add_rows!(-3, -2, -1, 0, 1, 2, 3);
        }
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
