//! The agents' tables and their space, as one call of a system has them.
//!
//! While a loop runs, everything here is shared. A rule may write its own agent's row. If agents take
//! turns, it may also write any other row and the space, through the `&mut` of its `Me`.

#![expect(unsafe_code, reason = "the kernel of every loop reads and writes columns by row")]

use std::any::TypeId;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock};

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityIndex;
use bevy_ecs::prelude::*;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use smallvec::SmallVec;

use super::crowds::Crowds;
use super::seats::SeatMap;
use super::spot::{AgentSpot, ROW_BITS};
use super::table::{Column, Table};
use crate::engine::{AgentId, Backend, Chance, Dead, Recycling, Turnover};
use crate::grid::{
    Board, CellIndex, Clash, KindTypes, Listed, Occupancy, PlaneState, Position, Proposal, Squares,
    Vacated, are_none,
};
use crate::network::{Adjacency, Journey, Links, Node, Traveller};
use crate::space::{Course, Point, PointIndex, Points};

const FIRST_KINDS: usize = 4;

/// A value that the system has for `'w`.
pub(super) struct Lent<'w, T>(NonNull<T>, PhantomData<&'w mut T>);

impl<'w, T> Lent<'w, T> {
    pub fn new(value: &'w mut T) -> Self {
        Self(value.into(), PhantomData)
    }

    /// # Safety
    ///
    /// The system has the access to the resource that `writes` says.
    unsafe fn resource(world: UnsafeWorldCell<'w>, writes: bool) -> Option<Self>
    where
        T: Resource<Mutability = bevy_ecs::component::Mutable>,
    {
        // SAFETY: as the caller says.
        unsafe {
            match writes {
                true => world.get_resource_mut::<T>().map(|value| Self::new(value.into_inner())),
                false => world.get_resource::<T>().map(|value| Self(value.into(), PhantomData)),
            }
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: callers of `get_mut` hold no other reference.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    ///
    /// The system may write it, and no other reference to it is used while this one is.
    #[inline(always)]
    #[expect(
        clippy::mut_from_ref,
        reason = "the scene is shared, and the turn is what is exclusive"
    )]
    unsafe fn get_mut(&self) -> &mut T {
        // SAFETY: as the caller says.
        unsafe { &mut *self.0.as_ptr() }
    }
}

pub(super) struct OnGrid<'w> {
    pub board: Lent<'w, Board>,
    pub index: Lent<'w, CellIndex>,
    pub clash: Clash,
    /// Only a system that acts has `vacated` and `planes`.
    vacated: Option<Lent<'w, Vacated>>,
    pub planes: Option<Lent<'w, PlaneState>>,
}

/// While agents take turns, an index of the first kind that they ask about.
#[derive(Default)]
pub(super) struct KindIndex {
    pub index: CellIndex,
    /// That kind, and whether so many ask that the index pays.
    pub kind: OnceLock<(ComponentId, bool)>,
}

/// The births and deaths of one call of a system, and the indexes that its loops keep up to date.
#[derive(Default)]
pub(super) struct CallState {
    pub turnover: Turnover,
    /// The dead rows of each table.
    pub deaths: Vec<Dead>,
    pub of_a_kind: KindIndex,
    pub seat_map: OnceLock<Option<SeatMap>>,
    /// The seat map of an earlier loop, which may serve again.
    pub last_seat_map: Mutex<Option<SeatMap>>,
    pub crowds: OnceLock<Crowds>,
}

pub(super) struct LoopScene<'w> {
    pub world: UnsafeWorldCell<'w>,
    pub now: Tick,
    /// Whether any system could ask when a place or a proposal was changed.
    pub keeps_ticks: bool,
    pub chance: &'w Chance,
    pub backend: Backend,
    pub tables: Vec<Table<'w>>,
    /// The types of the first few kinds, so that each is looked up once, before the loop.
    first_kinds: [Option<(TypeId, ComponentId)>; FIRST_KINDS],
    /// The cells of each of the first kinds.
    pub squares: [Option<Squares>; FIRST_KINDS],
    /// By an archetype's index, the place of its table.
    places: Vec<u32>,
    pub grid: Option<OnGrid<'w>>,
    /// Whether proposals are on the planes, and not in components.
    pub is_on_planes: bool,
    /// How many agents the loop is for.
    pub askers: usize,
    /// Whether agents are taking turns.
    pub is_one_by_one: bool,
    /// Whether any agent may have had a proposal when the turns began.
    pub has_proposals: bool,
    pub points: Option<Lent<'w, PointIndex>>,
    pub links: Option<Lent<'w, Adjacency>>,
    pub call_state: Lent<'w, CallState>,
    /// This is boxed, so that the compiler can take the scene itself not to change.
    pub found: Box<FoundOnDemand>,
}

/// What is worked out only if a rule asks.
#[derive(Default)]
pub(super) struct FoundOnDemand {
    /// All agents by id, and then for each component those that have it.
    pub lists: OnceLock<Vec<OnceLock<Vec<Listed>>>>,
    /// What stands in for a stale board that the loop may not change.
    pub board: OnceLock<Board>,
}

// SAFETY: rules on several threads write only their own rows, and all else that it points to is `Sync`.
unsafe impl Sync for LoopScene<'_> {}

/// What a rule may change when it has the scene to itself.
pub(super) struct Changeable<'a> {
    pub occupancy: Option<Occupancy<'a>>,
    pub planes: Option<&'a mut PlaneState>,
    pub points: Option<&'a mut Points>,
    pub links: Option<&'a mut Links>,
    pub call_state: &'a mut CallState,
}

impl<'w> LoopScene<'w> {
    /// # Safety
    ///
    /// The system may read the resources of each space that the world has, and agents' places there.
    /// With `acts` it may write them too. No entity changes its archetype during `'w`.
    pub unsafe fn new(
        world: UnsafeWorldCell<'w>,
        archetypes: impl Iterator<Item = ArchetypeId>,
        call_state: &'w mut CallState,
        now: Tick,
        acts: bool,
    ) -> Option<Self> {
        let types = world.components();
        // SAFETY: as the caller says. Only what has the whole world writes `KindTypes` or `Recycling`,
        // and nothing writes an id.
        unsafe {
            let kinds = world.get_resource::<KindTypes>().map_or(&[][..], |kinds| &kinds.0);
            let mut tables = Vec::new();
            let mut places = vec![u32::MAX; world.archetypes().len()];
            let nodes = types.component_id::<Node>();
            let travellers = nodes.and_then(|_| types.component_id::<Traveller>());
            for archetype in archetypes
                .map(|id| &world.archetypes()[id])
                .filter(|archetype| !archetype.is_empty())
            {
                let storage = &world.storages().tables[archetype.table_id()];
                let ids = Column::<AgentId>::of(storage, types.component_id::<AgentId>())?;
                let kinds = kinds.iter().map(|kind| kind.component).enumerate();
                let kinds: Vec<_> = kinds.filter(|&(_, id)| archetype.contains(id)).collect();
                places[archetype.id().index()] = tables.len() as u32;
                tables.push(Table {
                    archetype,
                    storage,
                    place: tables.len(),
                    is_whole: storage.entity_count() == archetype.len(),
                    entities: storage.entities(),
                    ids: NonNull::slice_from_raw_parts(ids.0, storage.entities().len()).as_ref(),
                    positions: Column::of(storage, types.component_id::<Position>()),
                    proposals: Column::of(storage, types.component_id::<Proposal>()),
                    points: Column::of(storage, types.component_id::<Point>()),
                    courses: Column::of(storage, types.component_id::<Course>()),
                    travellers: Column::of(storage, travellers),
                    journeys: Column::of(
                        storage,
                        travellers.and_then(|_| types.component_id::<Journey>()),
                    ),
                    is_of_nodes: nodes.is_some_and(|id| archetype.contains(id)),
                    alike: None,
                    kinds,
                    dead: NonNull::dangling(),
                });
            }
            if call_state.deaths.is_empty() {
                call_state
                    .deaths
                    .extend(tables.iter().map(|table| Dead::new(table.archetype.id())));
            }
            let deaths = NonNull::new(call_state.deaths.as_mut_ptr())?;
            tables.iter_mut().for_each(|table| table.dead = deaths.add(table.place));
            let grid = || {
                Some(OnGrid {
                    index: Lent::resource(world, acts)?,
                    board: Lent::resource(world, acts)?,
                    clash: *world.get_resource()?,
                    vacated: acts.then(|| Lent::resource(world, true)).flatten(),
                    planes: acts.then(|| Lent::resource(world, true)).flatten(),
                })
            };
            Some(Self {
                world,
                now,
                keeps_ticks: world.get_resource::<Recycling>()?.shows_own_ticks(),
                chance: world.get_resource()?,
                backend: world.get_resource().copied().unwrap_or(Backend::portable()),
                tables,
                first_kinds: std::array::from_fn(|nth| {
                    kinds.get(nth).map(|first| (first.kind, first.component))
                }),
                squares: [None; _],
                places,
                grid: grid(),
                is_on_planes: false,
                askers: 0,
                is_one_by_one: false,
                has_proposals: true,
                points: Lent::resource(world, acts),
                links: Lent::resource(world, acts),
                call_state: Lent::new(call_state),
                found: Box::default(),
            })
        }
    }

    /// # Safety
    ///
    /// The system acts, and no other reference to any of this is used while these are.
    #[inline(always)]
    pub unsafe fn changeable(&self) -> Changeable<'_> {
        // SAFETY: as the caller says.
        unsafe {
            let occupancy = self.grid.as_ref().and_then(|grid| {
                let board = grid.board.get_mut();
                let index = grid.index.get_mut();
                Some(Occupancy {
                    board,
                    index,
                    vacated: grid.vacated.as_ref()?.get_mut(),
                    clash: grid.clash,
                })
            });
            Changeable {
                occupancy,
                planes: self.grid.as_ref().and_then(|grid| Some(grid.planes.as_ref()?.get_mut())),
                points: self.points.as_ref().map(|points| &mut points.get_mut().0),
                links: self.links.as_ref().map(|links| &mut links.get_mut().0),
                call_state: self.call_state.get_mut(),
            }
        }
    }

    /// Counts these components as changed, for every agent and every system that could ask.
    ///
    /// # Safety
    ///
    /// The system may write them in the tables that are wanted, and no rule is running.
    pub unsafe fn mark_changed(&self, types: &[ComponentId], is_wanted: impl Fn(&Table) -> bool) {
        // SAFETY: as in `new`.
        let Some(recycling) = (unsafe { self.world.get_resource::<Recycling>() }) else { return };
        for &id in
            types.iter().filter(|id| self.keeps_ticks || recycling.written_types.contains(id))
        {
            for table in self.tables.iter().filter(|table| is_wanted(table)) {
                let ticks = table.storage.get_changed_ticks_slice_for(id).unwrap_or_default();
                for spot in self.living(table).take(ticks.len()) {
                    // SAFETY: as the caller says.
                    unsafe { *ticks[spot.row()].get() = self.now };
                }
                if let Some(tick) = table.storage.get_summary_tick(id) {
                    tick.set(self.now);
                }
            }
        }
    }

    /// The id of the component `K`, or `None` if nothing has ever had it.
    #[inline(always)]
    pub fn component<K: Component>(&self) -> Option<ComponentId> {
        let known = self.first_kinds.iter().fold(None, |found, &first| {
            let id = first.filter(|&(kind, _)| kind == TypeId::of::<K>()).map(|(_, id)| id);
            select_unpredictable(id.is_some(), id, found)
        });
        if known.is_some() {
            return known;
        }
        std::hint::cold_path();
        self.world.components().component_id::<K>()
    }

    /// Finds each kind's cells, just before a loop. Where each agent has a cell to itself,
    /// the board is never stale and keeps its bitboards until the loop ends.
    pub fn find_the_squares(&mut self) {
        let Some(grid) = self.grid.as_ref().filter(|grid| grid.clash != Clash::Share) else {
            return;
        };
        let of_kind =
            |place: usize| Squares::of(grid.board.get().kinds.get(place)?.cells.as_ref()?);
        self.squares = std::array::from_fn(of_kind);
        for table in &mut self.tables {
            table.alike = if let [(place, _)] = table.kinds[..] { of_kind(place) } else { None };
        }
    }

    /// The cells of the agents with a component, if it is among the first kinds.
    #[inline(always)]
    pub fn squares_of(&self, kind: Option<ComponentId>) -> Option<&Squares> {
        let place = (0..FIRST_KINDS).fold(FIRST_KINDS, |found, place| {
            select_unpredictable(self.first_kinds[place].map(|(_, id)| id) == kind, place, found)
        });
        self.squares.get(place)?.as_ref()
    }

    /// The nth agent of a table.
    #[inline(always)]
    pub fn spot<'a>(&'a self, table: &'a Table<'a>, nth: usize) -> AgentSpot<'a> {
        let row =
            if table.is_whole { nth } else { table.archetype.entities()[nth].table_row().index() };
        self.spot_in_row(table, row)
    }

    #[inline(always)]
    pub fn spot_in_row<'a>(&'a self, table: &'a Table<'a>, row: usize) -> AgentSpot<'a> {
        assert!(row < table.entities.len());
        // SAFETY: the table has the row.
        unsafe { AgentSpot::new(self, table, row) }
    }

    #[inline(always)]
    pub fn spots<'a>(
        &'a self,
        table: &'a Table<'a>,
        rows: Range<usize>,
    ) -> impl Iterator<Item = AgentSpot<'a>> + Clone {
        assert!(rows.end <= table.entities.len());
        // SAFETY: the table has those rows.
        rows.map(move |row| unsafe { AgentSpot::new(self, table, row) })
    }

    /// Where an agent is stored. `None` if it was no agent when the system began.
    #[inline(always)]
    pub fn find(&self, agent: Entity) -> Option<AgentSpot<'_>> {
        let location = self.world.entities().get_spawned(agent).ok()?;
        let table = self.tables.get(self.places[location.archetype_id.index()] as usize)?;
        Some(self.spot_in_row(table, location.table_row.index()))
    }

    /// Where a listed agent is stored. Its hint is tried first.
    #[inline(always)]
    pub fn find_listed(&self, listed: Listed) -> Option<AgentSpot<'_>> {
        let (place, row) =
            ((listed.hint >> ROW_BITS) as usize, (listed.hint % (1 << ROW_BITS)) as usize);
        match self.tables.get(place) {
            Some(table) if table.is_whole && table.ids.get(row) == Some(&AgentId(listed.id)) => {
                // SAFETY: the table has the row.
                Some(unsafe { AgentSpot::new(self, table, row) })
            }
            _ => self.find_by_index(listed.index).map(|(table, row)| self.spot_in_row(table, row)),
        }
    }

    #[inline(never)]
    fn find_by_index(&self, index: u32) -> Option<(&Table<'_>, usize)> {
        let spot =
            self.find(self.world.entities().resolve_from_index(EntityIndex::from_raw_u32(index)?))?;
        Some((spot.table, spot.row()))
    }

    /// The cells of all a table's rows, or none if it is not on a grid. Read them before any agent moves.
    pub fn cells(&self, table: &Table) -> &[[i32; 2]] {
        // SAFETY: the column has so many rows, a `Position` is only a cell, and one is written only by a
        // rule that has the scene to itself.
        table.positions.as_ref().map_or(&[], |column| unsafe {
            NonNull::slice_from_raw_parts(column.0.cast(), table.ids.len()).as_ref()
        })
    }

    /// Whether no agent proposes a cell.
    pub fn has_no_proposals(&self) -> bool {
        self.tables.iter().all(|table| {
            // SAFETY: the column has so many rows, and no rule is running.
            let rows = |column: &Column<_>| unsafe {
                NonNull::slice_from_raw_parts(column.0, table.ids.len()).as_ref()
            };
            table.proposals.as_ref().map(rows).is_none_or(are_none)
        })
    }

    /// The agents of a table that have not died.
    #[inline(always)]
    pub fn living<'a>(&'a self, table: &'a Table<'a>) -> impl Iterator<Item = AgentSpot<'a>> {
        (0..table.len()).map(|nth| self.spot(table, nth)).filter(|spot| !spot.is_gone())
    }

    /// The rows of a table's living agents, as runs.
    pub fn living_rows(&self, table: &Table) -> SmallVec<[Range<usize>; 1]> {
        if table.is_whole && table.dead().count() == 0 {
            return SmallVec::from_buf([0..table.len(); 1]);
        }
        let mut runs = SmallVec::<[Range<usize>; 1]>::new();
        for row in self.living(table).map(AgentSpot::row) {
            match runs.last_mut().filter(|run| run.end == row) {
                Some(run) => run.end += 1,
                None => runs.push(row..row + 1),
            }
        }
        runs
    }
}
