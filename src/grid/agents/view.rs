//! The system parameter that finds agents by their cells, and changes nothing.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use glam::IVec2;

use super::cell_index::keep_cell_index;
use crate::engine::Buffer;
use crate::grid::{Board, CellIndex, Neighbourhood};

/// What [`Grid`](crate::grid::Grid) can read, for results, metrics and any system that moves
/// nobody. It derefs to the [`Board`].
///
/// ```
/// use spinney::prelude::*;
///
/// fn near_the_origin(grid: GridView) -> usize {
///     grid.agents_near(IVec2::ZERO, Neighbourhood::Moore(1)).count()
/// }
/// let registry = models::builtin().extend("elves", |plan| _ = plan.result("near", near_the_origin));
/// let outcome = spinney::run(&Scenario::open(&registry, "elves", &["grid=###", "rounds=0"])?)?;
/// assert_eq!(outcome.result["near"], 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct GridView<'w, 's> {
    board: Res<'w, Board>,
    index: Res<'w, CellIndex>,
    _keeper: Buffer<'s, IndexKeeper>,
}

pub struct IndexKeeper;

impl FromWorld for IndexKeeper {
    fn from_world(world: &mut World) -> Self {
        keep_cell_index(world);
        Self
    }
}

impl Deref for GridView<'_, '_> {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.board
    }
}

impl GridView<'_, '_> {
    /// The agents on a cell, in id order.
    #[inline]
    pub fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        self.index.agents_on(cell)
    }

    /// The agents near `centre`, cell by cell in reading order.
    pub fn agents_near(&self, centre: IVec2, near: Neighbourhood) -> impl Iterator<Item = Entity> {
        near.around(centre, self.edges()).flat_map(|cell| self.agents_on(cell))
    }
}
