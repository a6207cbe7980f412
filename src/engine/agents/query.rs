//! A query whose loops go by id.

#![expect(unsafe_code, reason = "the kernel of every loop over a query")]

use std::cmp::Ordering;
use std::iter::FusedIterator;
use std::ops::{Deref, DerefMut};
use std::{slice, vec};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{
    self, ArchetypeFilter, ArchetypeQueryData, IterQueryData, QueryCombinationIter, QueryData,
    QueryFilter, ReadOnlyQueryData, SingleEntityQueryData,
};
use bevy_ecs::system::{
    self, ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::lineup::{Lineup, Orders};
use crate::engine::footprints::declared::Declared;
use crate::engine::footprints::peeks::Peek;

/// Bevy's [`Query`](system::Query), but its loops give agents in the order of their ids. So a run
/// goes the same way after a death, after a checkpoint and in exact mode.
///
/// It derefs to Bevy's for `get`, `single`, `count` and the rest.
///
/// ```
/// use spinney::prelude::*;
///
/// fn first_come(mut players: Query<&mut models::dice::Score>) {
///     for (mut score, prize) in players.iter_mut().zip([3, 1]) {
///         score.0 += prize;
///     }
/// }
/// # let registry = models::builtin().extend("dice", |plan| _ = plan.add(Stage::Move, first_come));
/// # spinney::run(&Scenario::open(&registry, "dice", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
pub struct Query<'w, 's, D: QueryData, F: QueryFilter = ()> {
    stored: system::Query<'w, 's, D, F>,
    lineup: Lineup<'w, 's>,
}

// SAFETY: Bevy's query declares all that is read and written, but for ids, which nothing can write.
unsafe impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Query<'_, '_, D, F> {
    type State = (QueryState<D, F>, Orders);
    type Item<'w, 's> = Query<'w, 's, D, F>;

    fn init_state(world: &mut World) -> Self::State {
        Declared::edit(world, Declared::add_query::<Self::State, F>);
        (system::Query::init_state(world), Orders::new(world, D::IS_DENSE && F::IS_DENSE))
    }

    fn init_access(
        (state, _): &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        system::Query::init_access(state, meta, access, world);
    }

    #[inline]
    unsafe fn get_param<'w, 's>(
        (state, orders): &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Result<Query<'w, 's, D, F>, SystemParamValidationError> {
        state.update_archetypes_unsafe_world_cell(world);
        // SAFETY: the caller grants the declared access, which rules out any structural change.
        unsafe {
            Ok(Query {
                lineup: orders.begin(world, state.matched_archetypes()),
                stored: state.query_unchecked_manual_with_ticks(world, meta.get_last_run(), now),
            })
        }
    }
}

// SAFETY: it only reads.
unsafe impl<D: ReadOnlyQueryData + 'static, F: QueryFilter + 'static> ReadOnlySystemParam
    for Query<'_, '_, D, F>
{
}

impl<'s, D: QueryData, F: QueryFilter> Query<'_, 's, D, F> {
    /// The items in id order.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, 's, D::ReadOnly, F> {
        QueryIter::new(self.stored.as_readonly(), self.lineup)
    }

    /// The same, to change.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, 's, D, F>
    where
        D: IterQueryData,
    {
        QueryIter::new(self.stored.reborrow(), self.lineup)
    }

    /// Each set of `K` items, in Bevy's order. Where that is not by id, the system counts as keeping
    /// state.
    pub fn iter_combinations<const K: usize>(
        &self,
    ) -> QueryCombinationIter<'_, 's, D::ReadOnly, F, K> {
        self.lineup.other_order().inspect(|_| Peek::StoredOrder.note());
        self.stored.iter_combinations()
    }

    /// The same, to change.
    pub fn iter_combinations_mut<const K: usize>(&mut self) -> QueryCombinationIter<'_, 's, D, F, K>
    where
        D: IterQueryData,
    {
        self.lineup.other_order().inspect(|_| Peek::StoredOrder.note());
        self.stored.iter_combinations_mut()
    }

    /// For a loop whose order cannot matter.
    #[inline]
    pub(crate) fn in_any_order(&self) -> query::QueryIter<'_, 's, D::ReadOnly, F> {
        self.stored.iter()
    }

    #[inline]
    pub(crate) fn in_any_order_mut(&mut self) -> query::QueryIter<'_, 's, D, F> {
        self.stored.iter_mut()
    }
}

impl<'w, 's, D: QueryData, F: QueryFilter> Deref for Query<'w, 's, D, F> {
    type Target = system::Query<'w, 's, D, F>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.stored
    }
}

impl<D: QueryData, F: QueryFilter> DerefMut for Query<'_, '_, D, F> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stored
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Clone for Query<'_, '_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Copy for Query<'_, '_, D, F> {}

impl<'w, 's, D: IterQueryData, F: QueryFilter> IntoIterator for Query<'w, 's, D, F> {
    type Item = D::Item<'w, 's>;
    type IntoIter = QueryIter<'w, 's, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        QueryIter::new(self.stored, self.lineup)
    }
}

impl<'w, 's, D: QueryData, F: QueryFilter> IntoIterator for &'w Query<'_, 's, D, F> {
    type Item = <D::ReadOnly as QueryData>::Item<'w, 's>;
    type IntoIter = QueryIter<'w, 's, D::ReadOnly, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> IntoIterator for &'w mut Query<'_, 's, D, F> {
    type Item = D::Item<'w, 's>;
    type IntoIter = QueryIter<'w, 's, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

/// The items of a [`Query`], in id order.
pub struct QueryIter<'w, 's, D: IterQueryData, F: QueryFilter> {
    query: system::Query<'w, 's, D, F>,
    lineup: Lineup<'w, 's>,
    rest: Rest<'w, 's, D, F>,
}

enum Rest<'w, 's, D: IterQueryData, F: QueryFilter> {
    Stored(query::QueryIter<'w, 's, D, F>),
    Listed(slice::Iter<'s, Entity>),
}

/// # Safety
///
/// No entity's item may be taken from more than one of the copies, or twice.
#[inline(always)]
unsafe fn copy<'w, 's, D: QueryData, F: QueryFilter>(
    query: &system::Query<'w, 's, D, F>,
) -> system::Query<'w, 's, D, F> {
    // SAFETY: a query is only references and ticks, and the caller keeps items from aliasing.
    unsafe { std::ptr::read(query) }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> QueryIter<'w, 's, D, F> {
    #[inline]
    fn new(query: system::Query<'w, 's, D, F>, lineup: Lineup<'w, 's>) -> Self {
        let rest = match lineup.other_order() {
            Some(entities) => Rest::Listed(entities.iter()),
            // SAFETY: `sort_by` takes only the items that this has not given.
            None => Rest::Stored(unsafe { copy(&query) }.into_iter()),
        };
        Self { query, lineup, rest }
    }

    /// The items sorted by `L`, which is some of their components. Equal ones stay in id order.
    pub fn sort_by<L: ReadOnlyQueryData + SingleEntityQueryData>(
        mut self,
        mut compare: impl for<'a, 'b> FnMut(&L::Item<'a, 'b>, &L::Item<'a, 'b>) -> Ordering,
    ) -> vec::IntoIter<D::Item<'w, 's>> {
        let (all, left) = (self.lineup.by_id(), self.size_hint().1.unwrap_or(0));
        let mut lens = self.query.transmute_lens::<L>();
        let keys = lens.query();
        let with_key = |&entity: &Entity| Some((keys.get_inner(entity).ok()?, entity));
        let mut keyed: Vec<_> = all[all.len() - left..].iter().filter_map(with_key).collect();
        keyed.sort_by(|one, other| compare(&one.0, &other.0));
        let sorted: Vec<Entity> = keyed.into_iter().map(|(_, entity)| entity).collect();
        // SAFETY: each of these comes once, and has not been given.
        let item = |entity| unsafe { copy(&self.query) }.get_inner(entity).ok();
        Vec::from_iter(sorted.into_iter().filter_map(item)).into_iter()
    }

    /// The same, by the order of `L` itself.
    pub fn sort<L: ReadOnlyQueryData + SingleEntityQueryData>(
        self,
    ) -> vec::IntoIter<D::Item<'w, 's>>
    where
        for<'a, 'b> L::Item<'a, 'b>: Ord,
    {
        self.sort_by::<L>(|one, other| one.cmp(other))
    }

    /// The same, by a key of `L`.
    pub fn sort_by_key<L: ReadOnlyQueryData + SingleEntityQueryData, K: Ord>(
        self,
        mut key: impl FnMut(&L::Item<'_, '_>) -> K,
    ) -> vec::IntoIter<D::Item<'w, 's>> {
        self.sort_by::<L>(|one, other| key(one).cmp(&key(other)))
    }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> Iterator for QueryIter<'w, 's, D, F> {
    type Item = D::Item<'w, 's>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.rest {
            Rest::Stored(items) => items.next(),
            Rest::Listed(entities) => {
                // SAFETY: each entity is listed once.
                entities.find_map(|&entity| unsafe { copy(&self.query) }.get_inner(entity).ok())
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.rest {
            Rest::Stored(items) => items.size_hint(),
            Rest::Listed(entities) if D::IS_ARCHETYPAL && F::IS_ARCHETYPAL => entities.size_hint(),
            Rest::Listed(entities) => (0, Some(entities.len())),
        }
    }

    #[inline]
    fn fold<B, Visit: FnMut(B, Self::Item) -> B>(self, first: B, visit: Visit) -> B {
        match self.rest {
            Rest::Stored(items) => items.fold(first, visit),
            Rest::Listed(entities) => {
                // SAFETY: each entity is listed once.
                let item = |&entity| unsafe { copy(&self.query) }.get_inner(entity).ok();
                entities.filter_map(item).fold(first, visit)
            }
        }
    }
}

impl<D: IterQueryData + ArchetypeQueryData, F: ArchetypeFilter> ExactSizeIterator
    for QueryIter<'_, '_, D, F>
{
}

impl<D: IterQueryData, F: QueryFilter> FusedIterator for QueryIter<'_, '_, D, F> {}

impl<D: ReadOnlyQueryData, F: QueryFilter> Clone for QueryIter<'_, '_, D, F> {
    fn clone(&self) -> Self {
        let rest = match &self.rest {
            Rest::Stored(items) => Rest::Stored(items.clone()),
            Rest::Listed(entities) => Rest::Listed(entities.clone()),
        };
        Self { rest, ..*self }
    }
}
