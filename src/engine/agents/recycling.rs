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
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, ComponentInfo, StorageType};
use bevy_ecs::lifecycle::ComponentHook;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::{OwningPtr, move_as_ptr};
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::storage::{Table, TableRow};
use smallvec::SmallVec;

use super::births::Turnover;
use crate::engine::AgentId;

/// Closing up so many rows costs about as much as one despawn.
const ROWS_FOR_A_DEATH: usize = 32;

/// Whether rows may be closed up.
#[derive(Resource, Default)]
pub(crate) struct Recycling {
    pub is_allowed: bool,
    /// The engine's own components. Their hooks heed `AlreadyLeft`, and their ticks are left behind.
    pub own_types: Vec<ComponentId>,
    /// Those whose ticks a system can see, through a `Mut`.
    pub written_types: Vec<ComponentId>,
    /// Drops what a space knows by `Entity`.
    pub after_closing_up: Option<fn(&mut World)>,
    /// A buffer for the rows of the living.
    living: Vec<u32>,
}

impl Recycling {
    /// To be called when code that the footprints do not cover may have seen an `Entity`.
    pub fn forbid(world: &mut World) {
        world.resource_mut::<Self>().is_allowed = false;
    }

    /// Whether any code of the user's could run as an agent comes or goes.
    pub fn has_hooks(world: &World) -> bool {
        let own_types = &world.resource::<Self>().own_types;
        world.components().iter_registered().any(|(id, info)| {
            let is_a_resource = id == IS_RESOURCE
                || info.required_components().iter_ids().any(|own| own == IS_RESOURCE);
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

/// Bevy tells only by refusing a second one.
fn has_a_hook(info: &ComponentInfo) -> bool {
    let (mut hooks, hook): (_, ComponentHook) = (info.hooks().clone(), |_, _| ());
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
struct Column {
    values: NonNull<u8>,
    size: usize,
    drop: Option<unsafe fn(OwningPtr<'_>)>,
    /// When each value was added and changed, unless nothing can ask.
    ticks: Option<[*mut Tick; 2]>,
}

impl Column {
    /// It may be written for as long as the caller has the world to itself, and no table changes.
    fn of(world: &World, table: &Table, id: ComponentId) -> Option<Self> {
        let (info, first) =
            (world.components().get_info(id)?, TableRow::new(0u32.try_into().ok()?));
        let ticks = [table.get_added_ticks_slice_for(id)?, table.get_changed_ticks_slice_for(id)?];
        let Recycling { own_types, written_types, .. } = world.resource();
        let has_ticks = written_types.contains(&id) && !own_types.contains(&id);
        (!table.is_empty()).then_some(())?;
        // SAFETY: the table has a first row.
        let values = NonNull::new(unsafe { table.get_component(id, first) }?.as_ptr().cast_mut())?;
        Some(Self {
            values,
            size: info.layout().size(),
            drop: info.drop(),
            ticks: has_ticks.then(|| ticks.map(|ticks| ticks.as_ptr().cast::<Tick>().cast_mut())),
        })
    }

    /// Puts the value of `rows[n]` in row `first + n`. The other rows are left with valid values.
    ///
    /// # Safety
    ///
    /// `rows` are of the table, ascend and start past `first`, and nothing else uses the column.
    #[inline(never)]
    unsafe fn close_up(&self, first: usize, rows: &[u32]) {
        let (values, size) = (self.values.as_ptr(), self.size);
        let moves = (first..).zip(rows).map(|(to, &from)| (from as usize, to));
        // SAFETY: each row moves to an earlier one. A value that is never dropped may be left behind
        // as a copy, and any other is swapped.
        unsafe {
            let copy_all = |values: *mut u8, size: usize| {
                for (from, to) in moves.clone() {
                    ptr::copy_nonoverlapping(values.add(from * size), values.add(to * size), size);
                }
            };
            match (self.drop, size) {
                (_, 0) => {}
                (Some(_), _) => moves.clone().for_each(|(from, to)| {
                    ptr::swap_nonoverlapping(values.add(from * size), values.add(to * size), size);
                }),
                // With a constant size, a copy is one load and one store.
                (None, 1) => copy_all(values, 1),
                (None, 4) => copy_all(values, 4),
                (None, 8) => copy_all(values, 8),
                (None, 16) => copy_all(values, 16),
                (None, _) => copy_all(values, size),
            }
            if let Some([added, changed]) = self.ticks {
                for (from, to) in moves.clone() {
                    *added.add(to) = *added.add(from);
                    *changed.add(to) = *changed.add(from);
                }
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
            let (old, new) = (self.values.as_ptr().add(row * self.size), value.as_ptr());
            match (self.drop, self.size) {
                (Some(drop), size) => {
                    ptr::swap_nonoverlapping(old, new, size);
                    drop(value);
                }
                (None, 4) => ptr::copy_nonoverlapping(new, old, 4),
                (None, 8) => ptr::copy_nonoverlapping(new, old, 8),
                (None, size) => ptr::copy_nonoverlapping(new, old, size),
            }
            self.ticks.into_iter().flatten().for_each(|ticks| *ticks.add(row) = now);
        }
    }
}

/// Lists the rows from `first` on whose entities are not marked, with no branch on any. Returns how many.
#[inline(never)]
fn list_the_living(
    is_gone: &[bool],
    entities: &[Entity],
    first: usize,
    living: &mut [u32],
) -> usize {
    let (mut count, last) = (0, is_gone.len() - 1);
    for (row, agent) in (first as u32..).zip(&entities[first..]) {
        living[count] = row;
        count += usize::from(!is_gone[last.min(agent.index_u32() as usize)]);
    }
    count
}

/// What a system has done, which bounds what may be spent on keeping rows in order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Toll<'a> {
    /// How many have died in each archetype.
    pub deaths: &'a [(ArchetypeId, usize)],
    pub visited: usize,
}

/// For each archetype that has been closed up, the rows at its end that hold nobody.
#[derive(Default)]
pub(super) struct SpareRows(SmallVec<[(ArchetypeId, Range<usize>); 4]>);

impl SpareRows {
    /// Closes up each table in which that costs no more than its deaths, or than so many visits.
    pub fn close_up(
        world: &mut World,
        turnover: &Turnover,
        Toll { deaths: toll, visited }: Toll,
    ) -> Self {
        let mut spare = Self::default();
        if turnover.gone().is_empty() || !world.resource::<Recycling>().is_allowed {
            return spare;
        }
        let mut living = std::mem::take(&mut world.resource_mut::<Recycling>().living);
        for &(archetype, deaths) in toll {
            let archetype = &world.archetypes()[archetype];
            let is_worth_it = archetype.len() as usize <= ROWS_FOR_A_DEATH * deaths + 4 * visited;
            if deaths == 0 || !is_worth_it || !world.resource::<Recycling>().suits(world, archetype)
            {
                continue;
            }
            let table = table_of(world, archetype.id());
            let entities = table.entities();
            let first = entities.iter().take_while(|&&agent| !turnover.is_gone(agent)).count();
            living.resize(entities.len(), 0);
            let count = list_the_living(turnover.marks(), entities, first, &mut living);
            for column in archetype.iter_components().flat_map(|id| Column::of(world, table, id)) {
                // SAFETY: those rows come after the first of the dead, and this has the world.
                unsafe { column.close_up(first, &living[..count]) };
            }
            spare.0.push((archetype.id(), first + count..entities.len()));
        }
        let mut recycling = world.resource_mut::<Recycling>();
        recycling.living = living;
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
            place.is_ok_and(|place| self.0.iter().all(|&(own, _)| own != place.archetype_id))
        };
        gone.drain(..).filter(is_outside).collect()
    }

    /// Moves the first of `bundles` into the spare rows that have just their components.
    pub fn fill<B: Bundle>(
        &mut self,
        world: &mut World,
        bundles: &mut Vec<(AgentId, B)>,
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
        let columns = types.iter().map(|&id| Column::of(world, table, id));
        let Some(columns) = columns.collect::<Option<SmallVec<[Column; 8]>>>() else { return };
        let count = rows.len().min(bundles.len());
        born.extend(&table.entities()[rows.start..][..count]);
        for (bundle, row) in bundles.drain(..count).zip(rows) {
            let mut columns = columns.iter();
            move_as_ptr!(bundle);
            // SAFETY: a bundle gives its components once each, in the order of its types. The row is
            // of the table, and this has the world.
            unsafe {
                bevy_ecs::bundle::DynamicBundle::get_components(bundle, &mut |_, value| {
                    columns
                        .next()
                        .into_iter()
                        .zip([value])
                        .for_each(|(column, value)| column.replace(row, value, now));
                });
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
