//! A query whose loops go by id.

#![expect(unsafe_code, reason = "it hands the kernel of its loops the world")]

use std::ops::{Deref, DerefMut};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityEquivalent;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{
    IterQueryData, QueryData, QueryEntityError, QueryFilter, QueryManyIter, QuerySingleError,
    ROQueryItem, ReadOnlyQueryData,
};
use bevy_ecs::system::{
    self, ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::lineup::{Lineup, Orders};
use super::query_iter::QueryIter;
use crate::engine::{Declared, Peek};

/// Bevy's [`Query`](system::Query), but its loops give agents in the order of their ids. So a run
/// goes the same way after a death, after a checkpoint and in exact mode.
///
/// It derefs to Bevy's for the rest, such as `iter_combinations` and lenses. Those see the order in
/// which entities are stored, so if a round can spawn, despawn or insert, a system that uses them counts as keeping
/// state.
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
        Declared::add_query::<Self::State, D, F>(world);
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

    /// The items in id order, to change.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, 's, D, F>
    where
        D: IterQueryData,
    {
        QueryIter::new(self.stored.reborrow(), self.lineup)
    }

    /// A copy of this query that only reads.
    #[inline]
    pub fn as_readonly(&self) -> Query<'_, 's, D::ReadOnly, F> {
        Query { stored: self.stored.as_readonly(), lineup: self.lineup }
    }

    /// A shorter borrow of this query, to hand to a function.
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, 's, D, F> {
        Query { stored: self.stored.reborrow(), lineup: self.lineup }
    }

    /// One entity's item.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<ROQueryItem<'_, 's, D>, QueryEntityError> {
        self.stored.get(entity)
    }

    /// One entity's item, to change.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_, 's>, QueryEntityError> {
        self.stored.get_mut(entity)
    }

    /// The items of several entities.
    #[inline]
    pub fn get_many<const N: usize>(
        &self,
        entities: [Entity; N],
    ) -> Result<[ROQueryItem<'_, 's, D>; N], QueryEntityError> {
        self.stored.get_many(entities)
    }

    /// The items of several entities, to change. The entities must differ.
    #[inline]
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_, 's>; N], QueryEntityError>
    where
        D: IterQueryData,
    {
        self.stored.get_many_mut(entities)
    }

    /// The items of a list of entities, in its order.
    #[inline]
    pub fn iter_many<List: IntoIterator<Item: EntityEquivalent>>(
        &self,
        entities: List,
    ) -> QueryManyIter<'_, 's, D::ReadOnly, F, List::IntoIter> {
        self.stored.iter_many(entities)
    }

    /// The items of a list of entities, in its order, to change.
    #[inline]
    pub fn iter_many_mut<List: IntoIterator<Item: EntityEquivalent>>(
        &mut self,
        entities: List,
    ) -> QueryManyIter<'_, 's, D, F, List::IntoIter> {
        self.stored.iter_many_mut(entities)
    }

    /// The only item.
    #[inline]
    pub fn single(&self) -> Result<ROQueryItem<'_, 's, D>, QuerySingleError> {
        self.stored.single()
    }

    /// The only item, to change.
    #[inline]
    pub fn single_mut(&mut self) -> Result<D::Item<'_, 's>, QuerySingleError>
    where
        D: IterQueryData,
    {
        self.stored.single_mut()
    }

    /// Whether an entity matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.stored.contains(entity)
    }

    /// How many entities match.
    #[inline]
    pub fn count(&self) -> usize {
        self.stored.count()
    }

    /// Whether no entity matches.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }
}

impl<'w, 's, D: QueryData, F: QueryFilter> Query<'w, 's, D, F> {
    /// Bevy's query, for work whose order cannot matter.
    #[inline]
    pub(crate) fn in_any_order(&self) -> &system::Query<'w, 's, D, F> {
        &self.stored
    }

    #[inline]
    pub(crate) fn in_any_order_mut(&mut self) -> &mut system::Query<'w, 's, D, F> {
        &mut self.stored
    }
}

impl<'w, 's, D: QueryData, F: QueryFilter> Deref for Query<'w, 's, D, F> {
    type Target = system::Query<'w, 's, D, F>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        Peek::StoredOrder.note();
        &self.stored
    }
}

impl<D: QueryData, F: QueryFilter> DerefMut for Query<'_, '_, D, F> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        Peek::StoredOrder.note();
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
