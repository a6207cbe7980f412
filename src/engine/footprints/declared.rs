//! What Spinney's own parameters say of themselves as they are initialized.
//!
//! All that a parameter has from one call to the next is in its `SystemParam::State`. Each of ours
//! declares the size of that, since it holds nothing that could change a result.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{FilteredAccess, QueryData, QueryFilter};
use bevy_ecs::system::{SystemBuffer, SystemParam};

use super::loops::Loop;

/// What the parameters of the system that is being initialized have said so far.
#[derive(Resource, Clone, Default)]
pub(crate) struct Declared {
    /// What the draws of the system's loops are named.
    pub system: String,
    pub bytes: usize,
    pub queries: usize,
    /// Whether a query's items may hold an `Entity`, or the ticks of what it only reads.
    pub shows_entities: bool,
    pub loops: Vec<Arc<Loop>>,
    pub has_change_filter: bool,
    /// What its filters read, if one of them is `Changed`.
    pub watched: Vec<ComponentId>,
    /// The types of messages that it reads.
    pub messages: Vec<ComponentId>,
    /// The types of its [`Later`] buffers.
    pub buffers: Vec<TypeId>,
}

impl Declared {
    pub fn edit(world: &mut World, edit: impl FnOnce(&mut Self)) {
        if let Some(mut declared) = world.get_resource_mut::<Self>() {
            edit(declared.bypass_change_detection());
        }
    }

    /// Returns what has been said, and starts afresh.
    pub fn take(world: &mut World) -> Self {
        std::mem::take(world.get_resource_or_init::<Self>().bypass_change_detection())
    }

    /// Starts afresh for a system.
    pub fn begin(world: &mut World, system: &str) {
        Self::take(world);
        Self::edit(world, |declared| declared.system = system.to_owned());
    }

    pub fn add_query<State, D: QueryData, F: QueryFilter>(world: &mut World) {
        let mut access = FilteredAccess::default();
        D::update_component_access(&D::init_state(world), &mut access);
        let [reads, writes] = [access.access().reads(), access.access().writes()]
            .map(|types| types.as_finite_set().map_or(0, |types| types.iter().count()));
        // An item that is no larger than a reference to each component has room for nothing else.
        let references =
            reads.saturating_sub(writes) * size_of::<&()>() + writes * size_of::<Mut<()>>();
        let mut filter = FilteredAccess::default();
        if type_name::<F>().contains("::Changed<") {
            F::update_component_access(&F::init_state(world), &mut filter);
        }
        Self::edit(world, |declared| {
            declared.watched.extend(filter.access().reads().as_finite_set().into_iter().flatten());
            declared.bytes += size_of::<State>();
            declared.queries += 1;
            declared.has_change_filter |= !F::IS_ARCHETYPAL;
            declared.shows_entities |= size_of::<D::Item<'_, '_>>() > references;
        });
    }
}

/// A `Local` that carries nothing: it is constant, or only saves making something again.
#[derive(SystemParam)]
pub struct Buffer<'s, T: FromWorld + Send + 'static> {
    value: Local<'s, Boxed<T>>,
}

/// A box is one word, so no padding comes between it and what other parameters hold.
pub struct Boxed<T>(Box<T>);

impl<T: FromWorld> FromWorld for Boxed<T> {
    fn from_world(world: &mut World) -> Self {
        Declared::edit(world, |declared| declared.bytes += size_of::<Self>());
        Self(Box::new(T::from_world(world)))
    }
}

impl<T: FromWorld + Send> Deref for Buffer<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value.0
    }
}

impl<T: FromWorld + Send> DerefMut for Buffer<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value.0
    }
}

/// A `Deferred` of Spinney's own, whose changes are all made when the system ends.
#[derive(SystemParam)]
pub struct Later<'s, T: SystemBuffer> {
    changes: Deferred<'s, T>,
    _declaration: Local<'s, DeclaresLater<T>>,
}

pub struct DeclaresLater<T>(PhantomData<fn() -> T>);

impl<T: 'static> FromWorld for DeclaresLater<T> {
    fn from_world(world: &mut World) -> Self {
        Declared::edit(world, |declared| {
            declared.bytes += size_of::<T>();
            declared.buffers.push(TypeId::of::<T>());
        });
        Self(PhantomData)
    }
}

impl<T: SystemBuffer> Deref for Later<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.changes
    }
}

impl<T: SystemBuffer> DerefMut for Later<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.changes
    }
}
