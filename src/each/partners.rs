//! Finds the columns of agents' own components, and reads and changes those of others.
//!
//! Agents that act at once must see each other as they were, so the columns that they write are
//! copied first, and others are read from the copies.

#![expect(unsafe_code, reason = "the kernel of every loop reads columns by row")]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use bevy_ecs::component::{ComponentId, ComponentInfo};
use bevy_ecs::query::Access;
use smallvec::SmallVec;

use super::parts::Parts;
use super::scene::LoopScene;
use super::spot::AgentSpot;
use super::table::Table;
use crate::base::Error;
use crate::engine::{fail, short_name};

/// A component of more bytes than this is not copied for each loop.
const MOST_COPIED: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct CacheLine(
    #[expect(dead_code, reason = "it is read through pointers")] [MaybeUninit<u8>; 64],
);

/// Room for the copies of columns.
pub(super) type Copies = Vec<Vec<CacheLine>>;

/// The columns `D` of each table whose agents a rule is for.
pub(super) struct OwnColumns<D: Parts>(SmallVec<[Option<D::Columns>; 4]>);

// SAFETY: they are only pointers, and whoever follows one says why its row is free.
unsafe impl<D: Parts> Sync for OwnColumns<D> {}

impl<D: Parts> OwnColumns<D> {
    pub fn new(scene: &LoopScene, state: &D::State, is_wanted: impl Fn(&Table) -> bool) -> Self {
        let columns = |table: &Table| {
            D::columns(state, &mut |id| table.column(id)).filter(|_| is_wanted(table))
        };
        Self(scene.tables.iter().map(columns).collect())
    }

    #[inline(always)]
    pub fn of(&self, table: &Table) -> Option<D::Columns> {
        self.0[table.place]
    }

    #[inline(always)]
    pub fn has(&self, table: &Table) -> bool {
        self.of(table).is_some()
    }

    #[inline(always)]
    pub fn by_place(&self) -> &[Option<D::Columns>] {
        &self.0
    }
}

/// How the components `O` of one table can be read.
enum TableAccess<O: Parts> {
    Columns(O::Columns),
    /// Its agents do not have them.
    Missing,
    /// This component is being written, and cannot be copied.
    Hidden(ComponentId),
}

pub(super) struct Partners<'a, O: Parts> {
    accesses: Vec<TableAccess<O>>,
    /// The columns of the scene's table, if it has just one. A loop over others can keep them in registers.
    only: Option<O::Columns>,
    copies: PhantomData<&'a Copies>,
}

// SAFETY: on several threads it only reads components, none of which is being written.
unsafe impl<O: Parts> Sync for Partners<'_, O> {}

/// Whether a copy of its bytes is as good to read as the value, and cheap.
fn can_be_copied(info: &ComponentInfo) -> bool {
    info.drop().is_none()
        && info.layout().size() <= MOST_COPIED
        && info.layout().align() <= align_of::<CacheLine>()
}

impl<'a, O: Parts> Partners<'a, O> {
    /// `written` gives what is about to be written all at once in a table, if anything is.
    pub fn new(
        scene: &'a LoopScene,
        state: &O::State,
        written: impl Fn(&Table) -> Option<&'a Access>,
        copies: &'a mut Copies,
    ) -> Self {
        let mut used = 0;
        let mut access_to = |table: &Table| {
            let mut hidden = None;
            let mut find = |id| {
                let first = table.column(id)?;
                if !written(table).is_some_and(|access| access.has_write(id)) {
                    return Some(first);
                }
                let info = scene.world.components().get_info(id)?;
                if !can_be_copied(info) {
                    hidden = Some(id);
                    return Some(first);
                }
                copies.resize_with(copies.len().max(used + 1), Vec::new);
                let copy = &mut copies[used];
                let bytes = info.layout().size() * table.storage.entities().len();
                copy.resize(
                    bytes.div_ceil(size_of::<CacheLine>()),
                    CacheLine([MaybeUninit::uninit(); 64]),
                );
                used += 1;
                // SAFETY: both have so many bytes, and the system may read the column.
                unsafe { first.as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), bytes) };
                NonNull::new(copy.as_mut_ptr().cast())
            };
            let columns = O::columns(state, &mut find);
            match (columns, hidden) {
                (None, _) => TableAccess::Missing,
                (_, Some(id)) => TableAccess::Hidden(id),
                (Some(columns), None) => TableAccess::Columns(columns),
            }
        };
        let accesses: Vec<_> = scene.tables.iter().map(&mut access_to).collect();
        let only =
            if let [TableAccess::Columns(columns)] = accesses[..] { Some(columns) } else { None };
        Self { accesses, only, copies: PhantomData }
    }

    /// Reads another agent's components `O`, if it has them.
    ///
    /// # Safety
    ///
    /// It is not the agent whose rule is running, and nothing that [`lend`](Self::lend) gives lives
    /// during `'b`.
    #[inline(always)]
    pub unsafe fn see<'b>(&self, spot: AgentSpot<'b>) -> Option<O::Seen<'b>> {
        if let Some(columns) = self.only {
            // SAFETY: as the caller says, and what other threads write is read from a copy.
            return Some(unsafe { O::see(columns, spot.entity(), spot.row()) });
        }
        // SAFETY: each table of the scene has one.
        match *unsafe { self.accesses.get_unchecked(spot.place()) } {
            TableAccess::Columns(columns) => {
                // SAFETY: as the caller says, and what other threads write is read from a copy.
                Some(unsafe { O::see(columns, spot.entity(), spot.row()) })
            }
            TableAccess::Missing => None,
            TableAccess::Hidden(id) => refuse_hidden(spot.scene, id),
        }
    }

    /// # Safety
    ///
    /// Agents take turns, and nothing else uses that agent's `O` during `'b`.
    #[inline(always)]
    pub unsafe fn lend<'b>(&self, spot: AgentSpot<'b>) -> Option<O::Lent<'b>> {
        let TableAccess::Columns(columns) = self.accesses[spot.place()] else { return None };
        // SAFETY: as the caller says, so these columns are no copies.
        Some(unsafe { O::lend(columns, spot.entity(), spot.row()) })
    }
}

#[cold]
fn refuse_hidden(scene: &LoopScene, id: ComponentId) -> ! {
    let info = scene.world.components().get_info(id);
    let name = info.map_or_else(String::new, |info| short_name(&info.name()));
    let problem = format!("it read another agent's `{name}` while all change theirs at once");
    fail(Error::run(problem).help(format!(
        "that needs a copy, which is made only of up to {MOST_COPIED} bytes with no `Vec`, `String` or \
         the like; take turns, or write to a second component and copy it back in a later system"
    )))
}
