//! The columns of one archetype's agents, and which of its rows have died.

#![expect(unsafe_code, reason = "the kernel of every loop reads and writes columns by row")]

use std::ptr::NonNull;

use bevy_ecs::archetype::Archetype;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::{self, TableRow};

use crate::engine::{AgentId, Dead};
use crate::grid::{Position, Proposal, Squares};
use crate::network::{Journey, Traveller};
use crate::space::{Course, Point};

/// Where an agent is stored, in few bytes: its table's place among the scene's tables, and its row.
pub(super) type Seat = [u32; 2];

/// One of the engine's components in a table, with its change ticks.
pub(super) struct Column<T>(pub NonNull<T>, pub NonNull<Tick>);

impl<T: Component> Column<T> {
    pub fn of(table: &storage::Table, id: Option<ComponentId>) -> Option<Self> {
        // SAFETY: `id` is that of `T`, and no value is read here.
        let values = unsafe { table.get_data_slice_for::<T>(id?) }?;
        let ticks = table.get_changed_ticks_slice_for(id?)?;
        Some(Self(NonNull::from(values).cast(), NonNull::from(ticks).cast()))
    }
}

/// The agents of one archetype.
pub struct Table<'w> {
    pub archetype: &'w Archetype,
    pub storage: &'w storage::Table,
    /// Its place among the scene's tables.
    pub place: usize,
    /// Whether it has every row, which it need not if a component is in a sparse set.
    pub is_whole: bool,
    pub entities: &'w [Entity],
    pub ids: &'w [AgentId],
    pub(super) positions: Option<Column<Position>>,
    pub(super) proposals: Option<Column<Proposal>>,
    pub(super) points: Option<Column<Point>>,
    pub(super) courses: Option<Column<Course>>,
    pub(super) travellers: Option<Column<Traveller>>,
    pub(super) journeys: Option<Column<Journey>>,
    pub is_of_nodes: bool,
    /// Its kinds, each with its place among the board's.
    pub kinds: Vec<(usize, ComponentId)>,
    /// The cells of its kind, if it has just one. See `LoopScene::find_the_squares`.
    pub(super) alike: Option<Squares>,
    /// Its dead rows, which the scene's `CallState` owns.
    pub(super) dead: NonNull<Dead>,
}

impl Table<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.archetype.len() as usize
    }

    /// The first value of a component, if its agents have that and it is stored in tables.
    pub fn column(&self, id: ComponentId) -> Option<NonNull<u8>> {
        // SAFETY: no table of a scene is empty, and no value is read here.
        let first = unsafe { self.storage.get_component(id, TableRow::new(0u32.try_into().ok()?)) };
        NonNull::new(first?.as_ptr().cast_mut())
    }

    #[inline(always)]
    pub(super) fn dead(&self) -> &Dead {
        // SAFETY: the `CallState` keeps its list while there is a scene, and no caller holds this while one dies.
        unsafe { self.dead.as_ref() }
    }

    /// Marks a row as dead, and says whether it was alive.
    ///
    /// # Safety
    ///
    /// As for `LoopScene::changeable`.
    #[inline(always)]
    pub unsafe fn mark_dead(&self, row: usize) -> bool {
        // SAFETY: as the caller says.
        unsafe { (*self.dead.as_ptr()).add(row, self.entities.len()) }
    }
}
