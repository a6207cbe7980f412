//! Reads and changes the components of other agents.
//!
//! Agents that act at once must see each other as they were, so the columns that they write are
//! copied first, and others are read from the copies.

#![expect(unsafe_code, reason = "the kernel of every loop reads columns by row")]

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, ComponentInfo};
use bevy_ecs::query::Access;
use bevy_ecs::storage::TableRow;

use super::parts::Parts;
use super::scene::{Scene, Spot, Table};
use crate::base::Error;
use crate::engine::{fail, short_name};

/// A component of more bytes than this is not copied for each loop.
const MOST_COPIED: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line(
    #[expect(dead_code, reason = "it is read through pointers")] [MaybeUninit<u8>; 64],
);

/// Room for the copies of columns.
pub(super) type Copies = Vec<Vec<Line>>;

/// Lends the components `P` of each table that has them.
pub(super) struct Lender<'a, P: Parts> {
    state: &'a P::State,
    fetches: Vec<Option<P::Fetch<'a>>>,
}

// SAFETY: a fetch is only references to columns, and `lend` says who may use each row.
unsafe impl<P: Parts> Sync for Lender<'_, P> {}

impl<'a, P: Parts> Lender<'a, P> {
    /// # Safety
    ///
    /// `state` is of the scene's world, and the system has the access that it asks for in those tables.
    pub unsafe fn new(
        scene: &'a Scene,
        (state, last_run): (&'a P::State, Tick),
        is_wanted: impl Fn(&Table) -> bool,
    ) -> Self {
        let fetch = |table: &'a Table| {
            let has_them = P::matches_component_set(state, &|id| table.archetype.contains(id));
            // SAFETY: as the caller says, and the table has the components.
            (has_them && is_wanted(table)).then(|| unsafe {
                let mut fetch = P::init_fetch(scene.world, state, last_run, scene.now);
                P::set_archetype(&mut fetch, state, table.archetype, table.storage);
                fetch
            })
        };
        Self { state, fetches: scene.tables.iter().map(fetch).collect() }
    }

    #[inline(always)]
    pub fn has(&self, table: &Table) -> bool {
        self.fetches[table.place].is_some()
    }

    /// What lends those of one table.
    #[inline(always)]
    pub fn of(&self, table: &Table) -> Option<TableLender<'a, P>> {
        Some(TableLender { state: self.state, fetch: self.fetches[table.place].clone()? })
    }
}

pub(super) struct TableLender<'a, P: Parts> {
    state: &'a P::State,
    fetch: P::Fetch<'a>,
}

impl<'a, P: Parts> TableLender<'a, P> {
    /// # Safety
    ///
    /// The agent is of that table, and nothing else uses its `P` while the item lives.
    #[inline(always)]
    pub unsafe fn lend(&mut self, spot: Spot) -> Option<P::Item<'a, 'a>> {
        // SAFETY: no row is `u32::MAX`, and the rest is as the caller says.
        unsafe {
            let row = TableRow::new((spot.row() as u32).try_into().unwrap_unchecked());
            P::fetch(self.state, &mut self.fetch, spot.entity(), row)
        }
    }
}

/// How the components `O` of one table can be read.
enum Sight<O: Parts> {
    Columns(O::Columns),
    /// Its agents do not have them.
    Missing,
    /// This one cannot be read.
    Hidden(ComponentId),
}

pub(super) struct Partners<'a, O: Parts> {
    sights: Vec<Sight<O>>,
    lender: Lender<'a, O>,
}

// SAFETY: on several threads it only reads components, none of which is being written.
unsafe impl<O: Parts> Sync for Partners<'_, O> {}

/// Whether a copy of its bytes is as good to read as the value, and cheap.
fn can_be_copied(info: &ComponentInfo) -> bool {
    info.drop().is_none()
        && info.layout().size() <= MOST_COPIED
        && info.layout().align() <= align_of::<Line>()
}

impl<'a, O: Parts> Partners<'a, O> {
    /// `written` gives what is about to be written all at once in a table, if anything is.
    pub fn new(
        scene: &'a Scene,
        lender: Lender<'a, O>,
        written: impl Fn(&Table) -> Option<&'a Access>,
        copies: &'a mut Copies,
    ) -> Self {
        let mut used = 0;
        let mut sight = |table: &Table| {
            let mut hidden = None;
            let mut find = |id| {
                let info = scene
                    .world
                    .components()
                    .get_info(id)
                    .filter(|_| table.archetype.contains(id))?;
                // SAFETY: no table of a scene is empty.
                let first = unsafe {
                    table.storage.get_component(id, TableRow::new(0u32.try_into().ok()?))
                };
                let is_written = written(table).is_some_and(|access| access.has_write(id));
                let Some(first) = first.filter(|_| !is_written || can_be_copied(info)) else {
                    hidden = Some(id);
                    return Some(NonNull::dangling());
                };
                if !is_written {
                    return NonNull::new(first.as_ptr().cast_mut());
                }
                copies.resize_with(copies.len().max(used + 1), Vec::new);
                let (copy, bytes) =
                    (&mut copies[used], info.layout().size() * table.storage.entities().len());
                copy.resize(bytes.div_ceil(size_of::<Line>()), Line([MaybeUninit::uninit(); 64]));
                used += 1;
                // SAFETY: both have so many bytes, and the system may read the column.
                unsafe { first.as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), bytes) };
                NonNull::new(copy.as_mut_ptr().cast())
            };
            let columns = lender.has(table).then(|| O::columns(lender.state, &mut find)).flatten();
            match (columns, hidden) {
                (None, _) => Sight::Missing,
                (_, Some(id)) => Sight::Hidden(id),
                (Some(columns), None) => Sight::Columns(columns),
            }
        };
        Self { sights: scene.tables.iter().map(&mut sight).collect(), lender }
    }

    /// `None` if the agent does not have them.
    ///
    /// # Safety
    ///
    /// It is not the agent whose rule is running, and nothing that [`lend`](Self::lend) gives lives
    /// during `'b`.
    #[inline(always)]
    pub unsafe fn see<'b>(&self, spot: Spot<'b>) -> Option<O::Seen<'b>> {
        match self.sights[spot.table.place] {
            // SAFETY: as the caller says, and what other threads write is read from a copy.
            Sight::Columns(columns) => Some(unsafe { O::see(columns, spot.entity(), spot.row()) }),
            Sight::Missing => None,
            Sight::Hidden(id) => refuse_hidden(spot.scene, id),
        }
    }

    /// # Safety
    ///
    /// Nothing else uses that agent's `O` while the item lives.
    #[inline(always)]
    pub unsafe fn lend(&self, spot: Spot) -> Option<O::Item<'a, 'a>> {
        // SAFETY: as the caller says.
        unsafe { self.lender.of(spot.table)?.lend(spot) }
    }
}

#[cold]
fn refuse_hidden(scene: &Scene, id: ComponentId) -> ! {
    let info = scene.world.components().get_info(id);
    let name = info.map_or_else(String::new, |info| short_name(&info.name()));
    if info.is_some_and(|info| info.storage_type() != bevy_ecs::component::StorageType::Table) {
        fail(
            Error::run(format!(
                "it read another agent's `{name}`, which is stored in a sparse set"
            ))
            .help("store it in tables, as Bevy does by default"),
        );
    }
    let problem = format!("it read another agent's `{name}` while all change theirs at once");
    fail(Error::run(problem).help(format!(
        "that needs a copy, which is made only of up to {MOST_COPIED} bytes with no `Vec`, `String` or \
         the like; take turns, or write to a second component and copy it back in a later system"
    )))
}
