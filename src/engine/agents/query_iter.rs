//! The loop over a query, in id order.

#![expect(unsafe_code, reason = "the kernel of every loop over a query")]

use std::cmp::Ordering;
use std::iter::FusedIterator;
use std::{slice, vec};

use bevy_ecs::prelude::*;
use bevy_ecs::query::{
    self, ArchetypeFilter, ArchetypeQueryData, IterQueryData, QueryData, QueryFilter,
    ReadOnlyQueryData, SingleEntityQueryData,
};
use bevy_ecs::system;

use super::lineup::Lineup;

/// The items of a [`Query`](crate::Query), in id order.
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
    pub(super) fn new(query: system::Query<'w, 's, D, F>, lineup: Lineup<'w, 's>) -> Self {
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
        let all = self.lineup.by_id();
        let left = self.size_hint().1.unwrap_or(0);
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

    /// The items sorted by the order of `L` itself. Equal ones stay in id order.
    pub fn sort<L: ReadOnlyQueryData + SingleEntityQueryData>(
        self,
    ) -> vec::IntoIter<D::Item<'w, 's>>
    where
        for<'a, 'b> L::Item<'a, 'b>: Ord,
    {
        self.sort_by::<L>(|one, other| one.cmp(other))
    }

    /// The items sorted by a key of `L`. Equal ones stay in id order.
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
