//! The row of the agent on each cell, for one loop on a board where each has a cell to itself.

use glam::{IVec2, ivec2};

use super::scene::LoopScene;
use super::spot::AgentSpot;
use super::table::Seat;
use crate::base::lock;
use crate::grid::{Clash, Edges, Neighbourhood};

/// Making the map costs less than it saves if there are at most so many cells to an agent that acts.
const MOST_CELLS_PER_ASKER: usize = 64;

/// The seat of an empty cell. It has every bit set, and no agent's seat has the top one.
pub(super) const NOBODY: Seat = [u32::MAX; 2];

/// The map goes on for so many cells past each edge, with what a search would find there.
pub(super) const MARGIN: i32 = 3;

/// The seat of the agent on each cell. A newborn has no row yet, so it is not here.
pub(super) struct SeatMap {
    edges: Edges,
    /// Each table's cells, as long as those tell all that it holds. If they are the same in a later
    /// loop, as where agents never move, it serves again.
    source: Option<Vec<Vec<[i32; 2]>>>,
    pub is_nearly_full: bool,
    /// The length of a row, with its margins.
    pub stride: usize,
    /// One for each cell, in reading order.
    pub seats: Box<[Seat]>,
}

impl SeatMap {
    #[inline(never)]
    fn of(scene: &LoopScene) -> Option<Self> {
        let edges = scene.ground().edges();
        let size = edges.area()?.size + 2 * MARGIN;
        let period = edges.period();
        let stride = size.x as usize;
        let cells = size.x as usize * size.y as usize;
        // On a smaller torus, a search would come round to a cell twice.
        if scene.on_grid().clash == Clash::Share
            || period.is_some_and(|period| period.min_element() <= 2 * MARGIN)
            || cells > MOST_CELLS_PER_ASKER * scene.askers
        {
            return None;
        }
        let is_plain = scene.tables.iter().all(|table| table.is_whole && table.dead().count() == 0);
        let source = || scene.tables.iter().map(|table| scene.cells(table));
        let is_the_same = |last: &Self| {
            is_plain
                && last.edges == edges
                && last.source.as_ref().is_some_and(|cells| cells.iter().eq(source()))
        };
        if let Some(last) = lock(&scene.call_state.get().last_seat_map).take().filter(is_the_same) {
            return Some(last);
        }
        let source = is_plain.then(|| source().map(Vec::from).collect());
        let is_nearly_full = 50 * scene.count_on_cells(None) as u64 > 49 * edges.area()?.count();
        let mut map =
            Self { edges, source, is_nearly_full, stride, seats: vec![NOBODY; cells].into() };
        for table in scene.tables_on_cells(None) {
            for rows in scene.living_rows(table) {
                for spot in scene.spots(table, rows) {
                    map.seats[map.index(spot.cell())] = spot.seat();
                }
            }
        }
        if let Some(period) = period {
            map.fill_the_margins(period);
        }
        Some(map)
    }

    fn fill_the_margins(&mut self, period: IVec2) {
        let width = period.x as usize;
        let margin = MARGIN as usize;
        for row in self.seats.chunks_mut(self.stride) {
            row.copy_within(width..width + margin, 0);
            row.copy_within(margin..2 * margin, width + margin);
        }
        let cells = period.y as usize * self.stride;
        let margin = margin * self.stride;
        self.seats.copy_within(cells..cells + margin, 0);
        self.seats.copy_within(margin..2 * margin, cells + margin);
    }

    /// Whether a neighbourhood is made of rows, for cells of this shape.
    #[inline(always)]
    pub fn suits(&self, near: Neighbourhood) -> bool {
        near.is_for_hexagons() == Some(self.edges.are_hexagonal())
    }

    /// The cell must be on the board or in its margins.
    #[inline(always)]
    pub fn index(&self, cell: IVec2) -> usize {
        (cell.y + MARGIN) as usize * self.stride + (cell.x + MARGIN) as usize
    }

    #[inline(always)]
    fn set(&mut self, cell: IVec2, seat: Seat) {
        self.seats[self.index(cell)] = seat;
        let Some(period) = self.edges.period() else { return };
        let image = |coordinate: i32, side: i32| match coordinate {
            _ if coordinate < MARGIN => coordinate + side,
            _ if coordinate >= side - MARGIN => coordinate - side,
            _ => coordinate,
        };
        let image = ivec2(image(cell.x, period.x), image(cell.y, period.y));
        for cell in [image, cell.with_x(image.x), cell.with_y(image.y)] {
            self.seats[self.index(cell)] = seat;
        }
    }

    /// Notes that an agent is about to go to another cell, or off the board.
    #[inline(always)]
    pub fn shift(&mut self, agent: AgentSpot, to: Option<IVec2>) {
        self.source = None;
        self.set(agent.cell(), NOBODY);
        if let Some(cell) = to {
            self.set(cell, agent.seat());
        }
    }
}

impl LoopScene<'_> {
    /// The seat map, which is made when it is first asked for. `None` if the board does not suit one.
    #[inline(always)]
    pub(super) fn seat_map(&self) -> Option<&SeatMap> {
        self.call_state.get().seat_map.get_or_init(|| SeatMap::of(self)).as_ref()
    }
}
