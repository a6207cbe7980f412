//! Closes a table's rows up over its dead, and gives the rows that are left over to newborns.
//!
//! ```text
//! ids   3 4 7 8 9      4 and 8 die      3 7 9 . .      10 is born      3 7 9 10 .
//! ```
//!
//! Bevy then despawns or spawns only the difference, at the table's end, so rows stay in id order.
//! Values move from one `Entity` to another, so this is done only where no system could see one.

#![expect(unsafe_code, reason = "the kernel of births and deaths moves the values of any column")]

use std::ops::Range;
use std::ptr::{self, NonNull};

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::bundle::DynamicBundle;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, ComponentInfo, StorageType};
use bevy_ecs::lifecycle::ComponentHook;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::{OwningPtr, move_as_ptr};
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::storage::{Table, TableRow};
use smallvec::SmallVec;

use super::births::Birth;
use crate::engine::{AgentId, Backend, Dead};

/// Closing up so many rows costs about as much as one despawn.
const ROWS_FOR_A_DEATH: usize = 32;

/// Whether rows may be closed up.
#[derive(Resource, Default)]
pub(crate) struct Recycling {
    pub is_allowed: bool,
    /// The engine's own components. Their hooks heed `AlreadyLeft`.
    pub own_types: Vec<ComponentId>,
    /// The components whose ticks a system can see, through a `Mut`.
    pub written_types: Vec<ComponentId>,
    /// Drops what a space knows by `Entity`.
    pub after_closing_up: Option<fn(&mut World)>,
}

impl Recycling {
    /// Stops rows from being closed up. Call it when code that the footprints do not cover may have seen an `Entity`.
    pub fn forbid(world: &mut World) {
        world.resource_mut::<Self>().is_allowed = false;
    }

    /// Whether any system could ask when one of the engine's own components was changed.
    pub fn shows_own_ticks(&self) -> bool {
        !self.is_allowed || self.written_types.iter().any(|id| self.own_types.contains(id))
    }

    /// Whether any code of the user's could run as an agent comes or goes.
    pub fn has_hooks(world: &World) -> bool {
        let own_types = &world.resource::<Self>().own_types;
        world.components().iter_registered().any(|(id, info)| {
            let is_a_resource = id == IS_RESOURCE
                || info.required_components().iter_ids().any(|required| required == IS_RESOURCE);
            !is_a_resource && !own_types.contains(&id) && has_a_hook(info)
        })
    }

    /// Whether an archetype has a table to itself, and no code runs when its entities come or go.
    fn suits(&self, world: &World, archetype: &Archetype) -> bool {
        let is_plain = |&id: &ComponentId| {
            world.components().get_info(id).is_some_and(|info| {
                info.storage_type() == StorageType::Table
                    && !info.summary_tick()
                    && (self.own_types.contains(&id) || !has_a_hook(info))
            })
        };
        table_of(world, archetype.id()).entity_count() == archetype.len()
            && archetype.components().iter().all(is_plain)
    }
}

/// Whether a component has a hook. Bevy tells that only by refusing a second one.
fn has_a_hook(info: &ComponentInfo) -> bool {
    let mut hooks = info.hooks().clone();
    let hook: ComponentHook = |_, _| ();
    let mut set_all = || {
        hooks.try_on_add(hook)?.try_on_insert(hook)?.try_on_discard(hook)?.try_on_remove(hook)?;
        hooks.try_on_despawn(hook).map(drop)
    };
    set_all().is_none()
}

fn table_of(world: &World, archetype: ArchetypeId) -> &Table {
    &world.storages().tables[world.archetypes()[archetype].table_id()]
}

/// One column of a table that is not empty.
struct RawColumn {
    values: NonNull<u8>,
    size: usize,
    drop: Option<unsafe fn(OwningPtr<'_>)>,
    /// When each value was added and changed, unless nothing can ask.
    ticks: Option<[*mut Tick; 2]>,
}

impl RawColumn {
    /// It may be written for as long as the caller has the world to itself, and no table changes.
    fn of(world: &World, table: &Table, id: ComponentId) -> Option<Self> {
        let info = world.components().get_info(id)?;
        let first = TableRow::new(0u32.try_into().ok()?);
        let ticks = [table.get_added_ticks_slice_for(id)?, table.get_changed_ticks_slice_for(id)?];
        let has_ticks = world.resource::<Recycling>().written_types.contains(&id);
        if table.is_empty() {
            return None;
        }
        // SAFETY: the table has a first row.
        let values = NonNull::new(unsafe { table.get_component(id, first) }?.as_ptr().cast_mut())?;
        Some(Self {
            values,
            size: info.layout().size(),
            drop: info.drop(),
            ticks: has_ticks.then(|| ticks.map(|ticks| ticks.as_ptr().cast::<Tick>().cast_mut())),
        })
    }

    /// # Safety
    ///
    /// The table has so many rows, the dead are among them, and nothing else uses the column.
    unsafe fn close_up(&self, dead: &Dead, rows: usize, backend: Backend) {
        // SAFETY: as the caller says.
        unsafe {
            dead.close_up(self.values.as_ptr(), [rows, self.size], self.drop.is_some(), backend);
            for ticks in self.ticks.into_iter().flatten() {
                dead.close_up(ticks.cast(), [rows, size_of::<Tick>()], false, backend);
            }
        }
    }

    /// Replaces a row's value with a new one.
    ///
    /// # Safety
    ///
    /// `row` is of the table, `value` has the column's type, and nothing else uses the column.
    #[inline(always)]
    unsafe fn replace(&self, row: usize, value: OwningPtr, now: Tick) {
        // SAFETY: as the caller says. The old value is dropped once it is out of the column.
        unsafe {
            let old = self.values.as_ptr().add(row * self.size);
            let new = value.as_ptr();
            if let Some(drop) = self.drop {
                std::hint::cold_path();
                ptr::swap_nonoverlapping(old, new, self.size);
                drop(value);
            } else if let Some(rest @ 0..=4) = self.size.checked_sub(4) {
                // Two halves that may overlap serve the commonest sizes with no call and no jump.
                ptr::copy_nonoverlapping(new, old, 4);
                ptr::copy_nonoverlapping(new.add(rest), old.add(rest), 4);
            } else if self.size > 0 {
                std::hint::cold_path();
                ptr::copy_nonoverlapping(new, old, self.size);
            }
            if let Some([added, changed]) = self.ticks {
                (*added.add(row), *changed.add(row)) = (now, now);
            }
        }
    }
}

/// What a system has done, which bounds what may be spent on keeping rows in order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Toll<'a> {
    pub deaths: &'a [Dead],
    pub visited: usize,
}

/// For each archetype that has been closed up, the rows at its end that hold nobody.
#[derive(Default)]
pub(super) struct SpareRows(SmallVec<[(ArchetypeId, Range<usize>); 4]>);

impl SpareRows {
    /// Closes up each table in which that costs no more than its deaths, or than so many visits.
    pub fn close_up(world: &mut World, Toll { deaths, visited }: Toll) -> Self {
        let mut spare = Self::default();
        let recycling = world.resource::<Recycling>();
        for dead in deaths.iter().filter(|dead| recycling.is_allowed && dead.count() > 0) {
            let archetype = &world.archetypes()[dead.archetype];
            let rows = archetype.len() as usize;
            if rows > ROWS_FOR_A_DEATH * dead.count() + 4 * visited
                || !recycling.suits(world, archetype)
            {
                continue;
            }
            let table = table_of(world, dead.archetype);
            let &backend = world.resource();
            for column in archetype.iter_components().flat_map(|id| RawColumn::of(world, table, id))
            {
                // SAFETY: this has the world, and what could have moved a row could see an entity.
                unsafe { column.close_up(dead, rows, backend) };
            }
            spare.0.push((dead.archetype, rows - dead.count()..rows));
        }
        if let Some(forget) = recycling.after_closing_up.filter(|_| !spare.0.is_empty()) {
            forget(world);
        }
        spare
    }

    /// Empties `gone`, and returns those whose tables have not been closed up.
    pub fn outside(&self, world: &World, gone: &mut Vec<Entity>) -> Vec<Entity> {
        if self.0.iter().map(|(_, rows)| rows.len()).sum::<usize>() == gone.len() {
            gone.clear();
        }
        let is_outside = |&agent: &Entity| {
            let place = world.entities().get_spawned(agent);
            place.is_ok_and(|place| {
                self.0.iter().all(|&(archetype, _)| archetype != place.archetype_id)
            })
        };
        gone.drain(..).filter(is_outside).collect()
    }

    /// Moves the first of `bundles` into the spare rows that have just their components.
    pub fn fill<B: Bundle>(
        &mut self,
        world: &mut World,
        bundles: &mut Vec<Birth<B>>,
        born: &mut Vec<Entity>,
    ) {
        if self.0.is_empty() || bundles.is_empty() {
            return;
        }
        let types = world.register_bundle::<(AgentId, B)>();
        if !types.required_components().is_empty() {
            return;
        }
        let types: SmallVec<[ComponentId; 8]> = types.iter_explicit_components().collect();
        let now = world.change_tick();
        let fits = |archetype: &Archetype| {
            archetype.component_count() == types.len()
                && types.iter().all(|&id| archetype.contains(id))
        };
        let Some((archetype, rows)) =
            self.0.iter_mut().find(|(id, _)| fits(&world.archetypes()[*id]))
        else {
            return;
        };
        let table = table_of(world, *archetype);
        let columns = types.iter().map(|&id| RawColumn::of(world, table, id));
        let Some(columns) = columns.collect::<Option<SmallVec<[RawColumn; 8]>>>() else { return };
        let columns = &columns[..];
        let count = rows.len().min(bundles.len());
        born.extend(&table.entities()[rows.start..][..count]);
        let first = rows.start;
        rows.start += count;
        for (row, Birth { bundle, .. }) in (first..).zip(bundles.drain(..count)) {
            let mut columns = columns.iter();
            move_as_ptr!(bundle);
            // SAFETY: a bundle gives its components once each, in the order of its types. The row is
            // of the table, and this has the world.
            unsafe {
                DynamicBundle::get_components(
                    bundle,
                    &mut std::convert::identity(
                        #[inline(always)]
                        |_, value: OwningPtr<'_>| {
                            columns.next().unwrap_unchecked().replace(row, value, now)
                        },
                    ),
                );
            }
        }
    }

    /// The entities of the rows that no newborn has taken, the last first.
    pub fn unused(self, world: &World) -> Vec<Entity> {
        let entities = |(archetype, rows)| {
            table_of(world, archetype).entities()[rows as Range<usize>].iter().rev()
        };
        self.0.into_iter().flat_map(entities).copied().collect()
    }
}
