//! The lists and indexes in which agents are found, most of which are made only when a rule asks.

use std::ops::Range;
use std::sync::OnceLock;

use bevy_ecs::component::ComponentId;
use glam::IVec2;
use smallvec::SmallVec;

use super::scene::{LoopScene, OnGrid};
use super::spot::{AgentSpot, NO_GRID, NO_NETWORK, NO_REGION, refuse_space};
use super::table::{Seat, Table};
use crate::base::Error;
use crate::engine::{AgentId, sort_by_id};
use crate::grid::{Board, CellIndex, CellLists, Listed, Proposal, Stale};
use crate::network::Links;
use crate::space::Points;

impl<'w> LoopScene<'w> {
    /// Lists each agent of some tables by its table's place and its row, in id order.
    pub fn by_id(&self, is_wanted: impl Fn(&Table) -> bool, list: &mut Vec<Seat>) {
        let mut tables: SmallVec<[&Table; 4]> =
            self.tables.iter().filter(|table| is_wanted(table)).collect();
        tables.sort_by_key(|table| table.ids[0]);
        list.clear();
        for table in &tables {
            let place = table.place as u32;
            match table.is_whole {
                true => list.extend((0..table.len() as u32).map(|row| [place, row])),
                false => list.extend(
                    (0..table.len()).map(|nth| [place, self.spot(table, nth).row() as u32]),
                ),
            }
        }
        let is_sorted = tables.iter().all(|table| table.is_whole && ascend(table.ids))
            && tables.is_sorted_by(|one, next| one.ids.last() < next.ids.first());
        if !is_sorted {
            let id = |&[place, row]: &Seat| self.tables[place as usize].ids[row as usize].get();
            let mut keys: Vec<u64> =
                (0..).zip(&*list).map(|(place, seat)| id(seat) << 32 | place).collect();
            sort_by_id(&mut keys);
            *list = keys.iter().map(|&key| list[key as u32 as usize]).collect();
        }
    }

    /// Lists the seats of the living agents of some tables, in id order.
    pub fn living_by_id(&self, is_wanted: impl Fn(&Table) -> bool, list: &mut Vec<Seat>) {
        self.by_id(is_wanted, list);
        if self.call_state.get().turnover.has_deaths() {
            list.retain(|&[place, row]| {
                !self.spot_in_row(&self.tables[place as usize], row as usize).is_gone()
            });
        }
    }

    /// The agents that there were when the system began, or those with one component, in id order.
    #[inline]
    pub fn listed(&self, kind: Option<ComponentId>) -> &[Listed] {
        let blank = || {
            let components = self.world.components().iter_registered();
            let last = components.map(|(id, _)| id.index() + 1).max().unwrap_or(0);
            (0..=last).map(|_| OnceLock::new()).collect()
        };
        let Some(list) =
            self.found.lists.get_or_init(blank).get(kind.map_or(0, |id| id.index() + 1))
        else {
            return &[];
        };
        list.get_or_init(|| {
            let mut rows = Vec::new();
            self.by_id(|table| kind.is_none_or(|id| table.archetype.contains(id)), &mut rows);
            let spots = rows
                .iter()
                .map(|&[place, row]| self.spot_in_row(&self.tables[place as usize], row as usize));
            spots.map(AgentSpot::listed).collect()
        })
    }

    #[inline(always)]
    pub fn on_grid(&self) -> &OnGrid<'w> {
        self.grid.as_ref().unwrap_or_else(|| refuse_space(NO_GRID))
    }

    /// The board, for its edges and obstacles alone.
    #[inline(always)]
    pub fn ground(&self) -> &Board {
        self.on_grid().board.get()
    }

    #[inline(always)]
    pub fn board(&self) -> &Board {
        if self.ground().stale == Stale::All { self.refresh_the_board() } else { self.ground() }
    }

    /// Who is on each cell.
    #[inline(always)]
    pub fn cell_lists(&self) -> &CellLists {
        let index = self.on_grid().index.get();
        index.get().unwrap_or_else(|| self.fill(index, None))
    }

    /// Lists that have all the agents of a kind, and whether they have no others.
    #[inline(always)]
    pub fn cell_lists_for(&self, kind: Option<ComponentId>) -> (&CellLists, bool) {
        let Some(kind) = kind.filter(|_| self.is_one_by_one) else {
            return (self.cell_lists(), false);
        };
        let of_a_kind = &self.call_state.get().of_a_kind;
        match of_a_kind.index.get() {
            Some(lists) if of_a_kind.kind.get() == Some(&(kind, true)) => (lists, true),
            _ => self.choose_cell_lists(kind),
        }
    }

    #[inline(never)]
    fn choose_cell_lists(&self, kind: ComponentId) -> (&CellLists, bool) {
        let of_a_kind = &self.call_state.get().of_a_kind;
        let pays = || (kind, self.count_on_cells(Some(kind)) <= LISTED_FOR_AN_ASKER * self.askers);
        if *of_a_kind.kind.get_or_init(pays) == (kind, true) {
            (self.fill(&of_a_kind.index, Some(kind)), true)
        } else {
            (self.cell_lists(), false)
        }
    }

    pub fn tables_on_cells(&self, kind: Option<ComponentId>) -> impl Iterator<Item = &Table<'w>> {
        let is_of_it = move |table: &Table| kind.is_none_or(|id| table.archetype.contains(id));
        self.tables.iter().filter(move |table| table.positions.is_some() && is_of_it(table))
    }

    pub fn count_on_cells(&self, kind: Option<ComponentId>) -> usize {
        self.tables_on_cells(kind).map(Table::len).sum()
    }

    #[inline(never)]
    fn fill<'a>(&self, index: &'a CellIndex, kind: Option<ComponentId>) -> &'a CellLists {
        index.get_or_fill(self.ground().edges(), Some(self.count_on_cells(kind)), |lists| {
            for table in self.tables_on_cells(kind) {
                for rows in self.living_rows(table) {
                    self.list_rows(table, rows, lists)?;
                }
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn list_rows(
        &self,
        table: &Table,
        rows: Range<usize>,
        lists: &mut CellLists,
    ) -> Result<(), Error> {
        lists.insert_all(self.spots(table, rows).map(|spot| (spot.occupant(), spot.hint())))
    }

    /// The proposal that the bit planes hold for the agent on a cell.
    pub fn proposal_on_planes(&self, cell: IVec2) -> Proposal {
        let planes = self.on_grid().planes.as_ref().filter(|_| self.is_on_planes);
        planes.map_or(Proposal::NONE, |planes| planes.get().proposal_from(cell))
    }

    #[inline(always)]
    pub fn points(&self) -> &Points {
        &self.points.as_ref().unwrap_or_else(|| refuse_space(NO_REGION)).get().0
    }

    #[inline(always)]
    pub fn links(&self) -> &Links {
        &self.links.as_ref().unwrap_or_else(|| refuse_space(NO_NETWORK)).get().0
    }
}

/// Whether the ids ascend. The test has no branch on any one id, so it is vectorized.
fn ascend(ids: &[AgentId]) -> bool {
    ids.iter().zip(&ids[1..]).fold(true, |all, (one, next)| all & (one.0 < next.0))
}

/// A kind gets an index of its own if it has at most this many agents for each that asks. Skipping
/// other kinds costs an asker about as much as listing that many.
const LISTED_FOR_AN_ASKER: usize = 8;
