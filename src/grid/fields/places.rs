//! A layer under continuous space, in which each cell is a unit square.

use std::ops::{Index, IndexMut};

use glam::{DVec2, IVec2, dvec2};

use crate::base::Error;
use crate::engine::fail;
use crate::grid::Layer;

impl<T: Clone> Layer<T> {
    /// The cell that a place is in. A place on the far wall is in the last.
    #[inline]
    fn cell_at(&self, place: DVec2) -> IVec2 {
        let edges = self.edges();
        let cell = place.floor().as_ivec2();
        let size = self.frame.size.as_dvec2();
        if edges.are_hexagonal() || !place.is_finite() {
            refuse_place(place);
        } else if edges.are_walls() {
            return IVec2::select(place.cmpeq(size), self.frame.max(), cell);
        }
        cell
    }

    /// How the values rise around a place in continuous space, for each unit of x and of y. It is the
    /// difference between the cells on either side, or beside a wall between the cell and the next.
    #[inline]
    pub fn slope(&self, place: DVec2) -> DVec2
    where
        T: Into<f64>,
    {
        let cell = self.cell_at(place);
        let along = |step: IVec2| {
            let sides = [cell.saturating_sub(step), cell.saturating_add(step)];
            let sides = sides.map(|side| self.edges().locate(side));
            let [before, after] = sides.map(|side| self[side.unwrap_or(cell)].clone().into());
            (after - before) / sides.iter().flatten().count().max(1) as f64
        };
        dvec2(along(IVec2::X), along(IVec2::Y))
    }
}

#[cold]
fn refuse_place(DVec2 { x, y }: DVec2) -> ! {
    fail(
        Error::run(format!("it looked for the place ({x}, {y}) in a layer"))
            .help("a place must be finite, and the layer's cells must be squares"),
    )
}

/// The value under a place in continuous space. A place on the far wall is in the last cell.
impl<T: Clone> Index<DVec2> for Layer<T> {
    type Output = T;

    #[inline]
    fn index(&self, place: DVec2) -> &T {
        &self[self.cell_at(place)]
    }
}

impl<T: Clone> IndexMut<DVec2> for Layer<T> {
    #[inline]
    fn index_mut(&mut self, place: DVec2) -> &mut T {
        let cell = self.cell_at(place);
        &mut self[cell]
    }
}
