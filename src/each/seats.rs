//! The row of the agent on each cell, for one loop on a board where each has a cell to itself.

use glam::{IVec2, UVec2};

use super::scene::Scene;
use super::spot::Spot;
use crate::grid::Clash;

/// Making the map costs less than it saves if there are at most so many cells to an agent that acts.
const MOST_CELLS_PER_ASKER: u64 = 64;

/// The place of a table of the scene, and a row that it has.
pub(super) type Seat = [u32; 2];

pub(super) const NOBODY: Seat = [u32::MAX; 2];

/// A newborn has no row yet, so it is not here.
pub(super) struct SeatMap {
    pub size: UVec2,
    /// One for each cell, in reading order.
    pub seats: Box<[Seat]>,
}

impl SeatMap {
    #[inline(never)]
    fn of(scene: &Scene) -> Option<Self> {
        let area = scene.ground().edges().area()?;
        if scene.on_grid().clash == Clash::Share
            || area.count() > MOST_CELLS_PER_ASKER * scene.askers as u64
        {
            return None;
        }
        let seats = vec![NOBODY; area.count() as usize].into();
        let mut map = Self { size: area.size.as_uvec2(), seats };
        for table in scene.tables.iter().filter(|table| table.positions.is_some()) {
            for rows in scene.living_rows(table) {
                scene.spots(table, rows).for_each(|spot| map.set(spot.cell(), spot.seat()));
            }
        }
        Some(map)
    }

    /// The cell must be on the board.
    #[inline(always)]
    pub fn index(&self, cell: IVec2) -> usize {
        cell.y as usize * self.size.x as usize + cell.x as usize
    }

    #[inline(always)]
    fn set(&mut self, cell: IVec2, seat: Seat) {
        self.seats[self.index(cell)] = seat;
    }

    /// Notes that an agent is about to go to another cell, or off the board.
    #[inline(always)]
    pub fn shift(&mut self, agent: Spot, to: Option<IVec2>) {
        self.set(agent.cell(), NOBODY);
        to.into_iter().for_each(|cell| self.set(cell, agent.seat()));
    }
}

impl Scene<'_> {
    /// `None` if the board does not suit one.
    #[inline(always)]
    pub(super) fn seat_map(&self) -> Option<&SeatMap> {
        self.fates.get().seat_map.get_or_init(|| SeatMap::of(self)).as_ref()
    }
}
