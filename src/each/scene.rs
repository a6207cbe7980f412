//! The agents' tables and their space, as one call of a system has them.
//!
//! While a loop runs, everything here is shared. A rule may write its own agent's row. If agents take
//! turns, it may also write any other row and the space, through the `&mut` of its `Me`.

#![expect(unsafe_code, reason = "the kernel of every loop reads and writes columns by row")]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::OnceLock;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityIndex;
use bevy_ecs::prelude::*;
use bevy_ecs::storage;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use glam::IVec2;
use smallvec::SmallVec;

use crate::base::{Error, prefetch};
use crate::engine::{AgentId, Chance, Turnover, fail, sort_by_id};
use crate::grid::{
    Board, CellIndex, CellLists, Clash, KindType, KindTypes, Listed, Occupancy, Occupant,
    PlaneState, Position, Proposal, Stale, Vacated, are_none,
};
use crate::network::{Adjacency, Links, Node};
use crate::space::{Course, Point, PointIndex, Points};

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

/// One of the engine's components in a table, with its change ticks.
pub(super) struct Column<T>(NonNull<T>, NonNull<Tick>);

impl<T: Component> Column<T> {
    fn of(table: &storage::Table, id: Option<ComponentId>) -> Option<Self> {
        // SAFETY: `id` is that of `T`, and no value is read here.
        let values = unsafe { table.get_data_slice_for::<T>(id?) }?;
        let ticks = table.get_changed_ticks_slice_for(id?)?;
        Some(Self(NonNull::from(values).cast(), NonNull::from(ticks).cast()))
    }
}

/// The agents of one archetype.
pub(super) struct Table<'w> {
    pub archetype: &'w Archetype,
    pub storage: &'w storage::Table,
    /// Its place among the scene's tables.
    pub place: usize,
    /// Whether it has every row, which it need not if a component is in a sparse set.
    is_whole: bool,
    entities: &'w [Entity],
    ids: &'w [AgentId],
    positions: Option<Column<Position>>,
    proposals: Option<Column<Proposal>>,
    points: Option<Column<Point>>,
    courses: Option<Column<Course>>,
    pub is_of_nodes: bool,
    /// Its kinds, each with its place among the board's.
    pub kinds: SmallVec<[(usize, ComponentId); 2]>,
}

impl Table<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.archetype.len() as usize
    }
}

pub(super) struct OnGrid<'w> {
    pub board: Lent<'w, Board>,
    index: Lent<'w, CellIndex>,
    pub clash: Clash,
    /// Only a system that acts has these.
    vacated: Option<Lent<'w, Vacated>>,
    planes: Option<Lent<'w, PlaneState>>,
}

/// While agents take turns, an index of the first kind that they ask about.
#[derive(Default)]
pub(super) struct KindIndex {
    pub index: CellIndex,
    /// That kind, and whether so many ask that the index pays.
    pub kind: OnceLock<(ComponentId, bool)>,
    /// How many agents take turns.
    pub askers: usize,
}

/// What has become of agents since the system began.
#[derive(Default)]
pub(super) struct Fates {
    pub turnover: Turnover,
    /// For each table, its archetype and how many of its agents have died.
    pub deaths: Vec<(ArchetypeId, usize)>,
    pub of_a_kind: KindIndex,
}

pub(super) struct Scene<'w> {
    pub world: UnsafeWorldCell<'w>,
    pub now: Tick,
    pub chance: &'w Chance,
    pub tables: Vec<Table<'w>>,
    kinds: &'w [KindType],
    /// By an archetype's index, the place of its table.
    places: Vec<u32>,
    pub grid: Option<OnGrid<'w>>,
    /// Whether proposals are on the planes, and not in components.
    pub is_on_planes: bool,
    /// Whether agents are taking turns.
    pub is_one_by_one: bool,
    /// Whether any agent may have had a proposal when they began to.
    pub has_proposals: bool,
    points: Option<Lent<'w, PointIndex>>,
    links: Option<Lent<'w, Adjacency>>,
    pub fates: Lent<'w, Fates>,
    /// In a box, since the compiler can then take the scene itself not to change.
    pub found: Box<FoundOnDemand>,
}

/// What is worked out only if a rule asks.
#[derive(Default)]
pub(super) struct FoundOnDemand {
    /// All agents by id, and then for each component those that have it.
    lists: OnceLock<Vec<OnceLock<Vec<Listed>>>>,
    /// What stands in for a stale board that the loop may not change.
    pub board: OnceLock<Board>,
}

// SAFETY: rules on several threads write only their own rows, and all else that it points to is `Sync`.
unsafe impl Sync for Scene<'_> {}

/// What a rule may change when it has the scene to itself.
pub(super) struct Changeable<'a> {
    pub occupancy: Option<Occupancy<'a>>,
    pub planes: Option<&'a mut PlaneState>,
    pub points: Option<&'a mut Points>,
    pub links: Option<&'a mut Links>,
    pub fates: &'a mut Fates,
}

impl<'w> Scene<'w> {
    /// # Safety
    ///
    /// The system may read the resources of each space that the world has, and agents' places there.
    /// With `acts` it may write them too. No entity changes its archetype during `'w`.
    pub unsafe fn new(
        world: UnsafeWorldCell<'w>,
        archetypes: impl Iterator<Item = ArchetypeId>,
        (fates, now, acts): (&'w mut Fates, Tick, bool),
    ) -> Option<Self> {
        let types = world.components();
        // SAFETY: as the caller says. Only a system with the whole world writes `KindTypes`, and
        // nothing writes an id.
        unsafe {
            let kinds = world.get_resource::<KindTypes>().map_or(&[][..], |kinds| &kinds.0);
            let (mut tables, mut places) = (Vec::new(), vec![u32::MAX; world.archetypes().len()]);
            for archetype in
                archetypes.map(|id| &world.archetypes()[id]).filter(|own| !own.is_empty())
            {
                let storage = &world.storages().tables[archetype.table_id()];
                let ids = Column::<AgentId>::of(storage, types.component_id::<AgentId>())?;
                let kinds = kinds.iter().map(|kind| kind.component).enumerate();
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
                    is_of_nodes: types
                        .component_id::<Node>()
                        .is_some_and(|id| archetype.contains(id)),
                    kinds: kinds.filter(|&(_, id)| archetype.contains(id)).collect(),
                });
            }
            if fates.deaths.is_empty() {
                fates.deaths.extend(tables.iter().map(|table| (table.archetype.id(), 0)));
            }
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
                chance: world.get_resource()?,
                tables,
                kinds,
                places,
                grid: grid(),
                is_on_planes: false,
                is_one_by_one: false,
                has_proposals: true,
                points: Lent::resource(world, acts),
                links: Lent::resource(world, acts),
                fates: Lent::new(fates),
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
                let (board, index) = (grid.board.get_mut(), grid.index.get_mut());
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
                fates: self.fates.get_mut(),
            }
        }
    }

    /// `None` if nothing has ever had it. The few kinds are quicker to go through than Bevy's map.
    #[inline(always)]
    pub fn component<K: Component>(&self) -> Option<ComponentId> {
        match self.kinds.iter().find(|kind| kind.kind == TypeId::of::<K>()) {
            Some(kind) => Some(kind.component),
            None => self.world.components().component_id::<K>(),
        }
    }

    /// The nth agent of a table.
    #[inline(always)]
    pub fn spot<'a>(&'a self, table: &'a Table<'a>, nth: usize) -> Spot<'a> {
        let row =
            if table.is_whole { nth } else { table.archetype.entities()[nth].table_row().index() };
        self.spot_in_row(table, row)
    }

    #[inline(always)]
    pub fn spot_in_row<'a>(&'a self, table: &'a Table<'a>, row: usize) -> Spot<'a> {
        assert!(row < table.entities.len());
        Spot { scene: self, table, row }
    }

    /// Where an agent is stored. `None` if it was no agent when the system began.
    #[inline(always)]
    pub fn find(&self, agent: Entity) -> Option<Spot<'_>> {
        let location = self.world.entities().get_spawned(agent).ok()?;
        let table = self.tables.get(self.places[location.archetype_id.index()] as usize)?;
        Some(Spot { scene: self, table, row: location.table_row.index() })
    }

    /// The same for one in a list.
    #[inline(always)]
    pub fn find_listed(&self, listed: Listed) -> Option<Spot<'_>> {
        let (place, row) =
            ((listed.hint >> ROW_BITS) as usize, (listed.hint % (1 << ROW_BITS)) as usize);
        match self.tables.get(place) {
            Some(table) if table.is_whole && table.ids.get(row) == Some(&AgentId(listed.id)) => {
                Some(Spot { scene: self, table, row })
            }
            _ => self.find_by_index(listed.index),
        }
    }

    #[inline(never)]
    fn find_by_index(&self, index: u32) -> Option<Spot<'_>> {
        self.find(self.world.entities().resolve_from_index(EntityIndex::from_raw_u32(index)?))
    }

    #[inline(always)]
    pub fn deaths_in(&self, table: &Table) -> usize {
        self.fates.get().deaths[table.place].1
    }

    /// Whether no agent proposes a cell.
    pub fn has_no_proposals(&self) -> bool {
        self.tables.iter().all(|table| {
            // SAFETY: the column has so many rows, and no rule is running.
            let rows = |own: &Column<_>| unsafe {
                NonNull::slice_from_raw_parts(own.0, table.ids.len()).as_ref()
            };
            table.proposals.as_ref().map(rows).is_none_or(are_none)
        })
    }

    /// The agents of a table that have not died.
    #[inline(always)]
    pub fn living<'a>(&'a self, table: &'a Table<'a>) -> impl Iterator<Item = Spot<'a>> {
        let has_dead = self.deaths_in(table) > 0;
        (0..table.len())
            .map(|nth| self.spot(table, nth))
            .filter(move |spot| !(has_dead && spot.is_gone()))
    }

    /// The same, as runs of rows.
    pub fn living_rows(&self, table: &Table) -> SmallVec<[Range<usize>; 1]> {
        if table.is_whole && self.deaths_in(table) == 0 {
            return SmallVec::from_buf([0..table.len(); 1]);
        }
        let mut runs = SmallVec::<[Range<usize>; 1]>::new();
        for Spot { row, .. } in self.living(table) {
            match runs.last_mut().filter(|run| run.end == row) {
                Some(run) => run.end += 1,
                None => runs.push(row..row + 1),
            }
        }
        runs
    }

    /// Lists each agent of some tables by its table's place and its row, in id order.
    pub fn by_id(&self, is_wanted: impl Fn(&Table) -> bool, list: &mut Vec<[u32; 2]>) {
        let mut tables: SmallVec<[&Table; 4]> =
            self.tables.iter().filter(|table| is_wanted(table)).collect();
        tables.sort_by_key(|table| table.ids[0]);
        list.clear();
        for table in &tables {
            let place = table.place as u32;
            match table.is_whole {
                true => list.extend((0..table.len() as u32).map(|row| [place, row])),
                false => list
                    .extend((0..table.len()).map(|nth| [place, self.spot(table, nth).row as u32])),
            }
        }
        let is_sorted = tables.iter().all(|table| table.is_whole && ascend(table.ids))
            && tables.is_sorted_by(|one, next| one.ids.last() < next.ids.first());
        if !is_sorted {
            let id = |&[place, row]: &[u32; 2]| self.tables[place as usize].ids[row as usize].get();
            let mut keys: Vec<u64> =
                (0..).zip(&*list).map(|(place, own)| id(own) << 32 | place).collect();
            sort_by_id(&mut keys);
            *list = keys.iter().map(|&key| list[key as u32 as usize]).collect();
        }
    }

    /// The same, without those that have died.
    pub fn living_by_id(&self, is_wanted: impl Fn(&Table) -> bool, list: &mut Vec<[u32; 2]>) {
        self.by_id(is_wanted, list);
        if !self.fates.get().turnover.gone().is_empty() {
            list.retain(|&[place, row]| {
                !self.spot_in_row(&self.tables[place as usize], row as usize).is_gone()
            });
        }
    }

    /// The agents that there were when the system began, or those with one component, in id order.
    #[inline]
    pub fn listed(&self, kind: Option<ComponentId>) -> &[Listed] {
        let blank = || {
            (0..=self
                .world
                .components()
                .iter_registered()
                .map(|(id, _)| id.index() + 1)
                .max()
                .unwrap_or(0))
                .map(|_| OnceLock::new())
                .collect()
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
            spots.map(Spot::listed).collect()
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
        if self.ground().stale == Stale::All { self.wake_the_board() } else { self.ground() }
    }

    /// Who is on each cell.
    #[inline(always)]
    pub fn cell_lists(&self) -> &CellLists {
        let index = self.on_grid().index.get();
        index.get().unwrap_or_else(|| self.fill(index, None))
    }

    /// Lists that have all the agents of a kind, and perhaps others.
    #[inline(always)]
    pub fn cell_lists_for(&self, kind: Option<ComponentId>) -> &CellLists {
        let Some(kind) = kind.filter(|_| self.is_one_by_one) else { return self.cell_lists() };
        let own = &self.fates.get().of_a_kind;
        match own.index.get() {
            Some(lists) if own.kind.get() == Some(&(kind, true)) => lists,
            _ => self.choose_cell_lists(kind),
        }
    }

    #[inline(never)]
    fn choose_cell_lists(&self, kind: ComponentId) -> &CellLists {
        let own = &self.fates.get().of_a_kind;
        let pays = || (kind, self.count_on_cells(Some(kind)) <= LISTED_FOR_AN_ASKER * own.askers);
        if *own.kind.get_or_init(pays) == (kind, true) {
            self.fill(&own.index, Some(kind))
        } else {
            self.cell_lists()
        }
    }

    fn tables_on_cells(&self, kind: Option<ComponentId>) -> impl Iterator<Item = &Table<'w>> {
        let is_of_it = move |table: &Table| kind.is_none_or(|id| table.archetype.contains(id));
        self.tables.iter().filter(move |table| table.positions.is_some() && is_of_it(table))
    }

    fn count_on_cells(&self, kind: Option<ComponentId>) -> usize {
        self.tables_on_cells(kind).map(Table::len).sum()
    }

    #[inline(never)]
    fn fill<'a>(&self, index: &'a CellIndex, kind: Option<ComponentId>) -> &'a CellLists {
        index.get_or_fill(self.ground().edges(), Some(self.count_on_cells(kind)), |lists| {
            for table in self.tables_on_cells(kind) {
                self.living_rows(table)
                    .into_iter()
                    .try_for_each(|rows| self.list_rows(table, rows, lists))?;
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
        for spot in rows.map(|row| self.spot_in_row(table, row)) {
            lists.insert(spot.occupant(), spot.hint())?;
        }
        Ok(())
    }

    /// What the planes hold for the agent on a cell.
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

/// A listed agent's hint is its table's place over so many bits of its row.
const ROW_BITS: u32 = 26;

/// It has no branch on any one id, so it goes a vector at a time.
fn ascend(ids: &[AgentId]) -> bool {
    ids.iter().zip(&ids[1..]).fold(true, |all, (one, next)| all & (one.0 < next.0))
}

/// Looking past other kinds costs an agent about as much as listing so many.
const LISTED_FOR_AN_ASKER: usize = 8;

const NO_GRID: &str = "on a grid";
const NO_REGION: &str = "in continuous space";
const NO_NETWORK: &str = "on a network";

#[cold]
fn refuse_space(space: &str) -> ! {
    fail(Error::run(format!("it took an agent to be {space}, and it is not")).help(
        "a grid has `cell`, `Moore`, `VonNeumann` and `Here`; continuous space has `place` and a radius \
         such as `2.0`; a network has `Linked`; and all have `Anywhere`",
    ))
}

/// Where one agent is stored. Its table has that row.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) table: &'a Table<'a>,
    row: usize,
}

impl<'a> Spot<'a> {
    #[inline(always)]
    pub(super) fn row(self) -> usize {
        self.row
    }

    #[inline(always)]
    pub(super) fn entity(self) -> Entity {
        // SAFETY: the table has the row.
        unsafe { *self.table.entities.get_unchecked(self.row) }
    }

    #[inline(always)]
    pub(super) fn id(self) -> AgentId {
        // SAFETY: the table has the row.
        unsafe { *self.table.ids.get_unchecked(self.row) }
    }

    #[inline(always)]
    pub(super) fn is_gone(self) -> bool {
        let turnover = &self.scene.fates.get().turnover;
        !turnover.gone().is_empty() && turnover.is_gone(self.entity())
    }

    #[inline(always)]
    pub(super) fn hint(self) -> u32 {
        (self.table.place as u32) << ROW_BITS | self.row as u32
    }

    #[inline(always)]
    pub(super) fn listed(self) -> Listed {
        Listed { id: self.id().0, index: self.entity().index_u32(), hint: self.hint() }
    }

    /// Has its entity, id and cell on their way from memory.
    #[inline(always)]
    pub(super) fn prefetch(self) {
        prefetch(self.table.entities.as_ptr().wrapping_add(self.row));
        prefetch(self.table.ids.as_ptr().wrapping_add(self.row));
        self.table
            .positions
            .iter()
            .for_each(|column| prefetch(column.0.as_ptr().wrapping_add(self.row)));
    }

    #[inline(always)]
    pub(super) fn is_on_a_cell(self) -> bool {
        self.table.positions.is_some()
    }

    #[inline(always)]
    pub(super) fn is_at_a_point(self) -> bool {
        self.table.points.is_some()
    }

    #[inline(always)]
    fn value<T>(self, column: &Option<Column<T>>, space: &str) -> NonNull<T> {
        // SAFETY: the table has the row.
        unsafe { column.as_ref().unwrap_or_else(|| refuse_space(space)).0.add(self.row) }
    }

    #[inline(always)]
    pub(super) fn cell(self) -> IVec2 {
        // SAFETY: a place is written only by a rule that has the scene to itself.
        unsafe { self.value(&self.table.positions, NO_GRID).as_ref() }.0
    }

    /// Its place and its heading.
    #[inline(always)]
    pub(super) fn point(self) -> [glam::DVec2; 2] {
        // SAFETY: as for a cell.
        let point = unsafe { self.value(&self.table.points, NO_REGION).as_ref() };
        [point.place(), point.heading()]
    }

    #[inline(always)]
    pub(super) fn occupant(self) -> Occupant {
        Occupant { agent: self.entity(), id: self.id(), cell: self.cell() }
    }

    /// Fails the system unless it is a node.
    #[inline(always)]
    pub(super) fn node(self) -> Entity {
        if self.table.is_of_nodes { self.entity() } else { refuse_space(NO_NETWORK) }
    }
}

/// The right to write one agent's row.
pub struct OwnRow<'a>(Spot<'a>);

impl<'a> OwnRow<'a> {
    /// # Safety
    ///
    /// No other thread uses the row's proposal or course. Unless the system acts, nothing is written
    /// through it, and unless it has the scene to itself, no place is.
    #[inline(always)]
    pub(super) unsafe fn new(spot: Spot<'a>) -> Self {
        Self(spot)
    }

    #[inline(always)]
    pub(super) fn spot(&self) -> Spot<'_> {
        self.0
    }

    #[inline(always)]
    fn change<T>(&mut self, column: &Option<Column<T>>, space: &str) -> &mut T {
        let mut value = self.0.value(column, space);
        // SAFETY: the table has the row, and this has the right to write it.
        unsafe {
            column.iter().for_each(|column| column.1.add(self.0.row).write(self.0.scene.now));
            value.as_mut()
        }
    }

    #[inline(always)]
    pub(super) fn proposal(&self) -> Proposal {
        // SAFETY: no other thread writes it.
        unsafe { self.0.value(&self.0.table.proposals, NO_GRID).read() }
    }

    #[inline(always)]
    pub(super) fn proposal_mut(&mut self) -> &mut Proposal {
        self.change(&self.0.table.proposals, NO_GRID)
    }

    #[inline(always)]
    pub(super) fn course_mut(&mut self) -> &mut Course {
        self.change(&self.0.table.courses, NO_REGION)
    }

    #[inline(always)]
    pub(super) fn position_mut(&mut self) -> &mut Position {
        self.change(&self.0.table.positions, NO_GRID)
    }

    #[inline(always)]
    pub(super) fn point_mut(&mut self) -> &mut Point {
        self.change(&self.0.table.points, NO_REGION)
    }
}
