//! The numbers of a Rust model that Python systems can touch.

use std::sync::Arc;

use bevy_ecs::component::Mutable;
use bevy_ecs::query::QueryBuilder;
use bevy_ecs::world::FilteredEntityMut;
use spinney::prelude::*;

use crate::numbers::{Kind, Number};

pub type Parts = FilteredEntityMut<'static, 'static>;
type Get = dyn Fn(&FilteredEntityMut) -> Option<Option<u64>> + Send + Sync;
type Set = dyn Fn(&mut FilteredEntityMut, u64) -> Option<()> + Send + Sync;

/// A number in a component or a resource of a Rust model.
#[derive(Clone)]
pub struct Field {
    pub model: &'static str,
    pub name: &'static str,
    pub is_shared: bool,
    pub kind: Kind,
    /// Asks for its type, to write or only to read.
    pub declare: fn(&mut QueryBuilder, bool),
    /// The outer `None` is for an entity without the type, and the inner for a number too large.
    pub get: Arc<Get>,
    pub set: Arc<Set>,
}

impl Field {
    pub fn new<C: Component<Mutability = Mutable>, T: Number>(
        (model, name, is_shared): (&'static str, &'static str, bool),
        get: fn(&C) -> T,
        set: fn(&mut C, T),
    ) -> Self {
        Self {
            model,
            name,
            is_shared,
            kind: T::KIND,
            declare: |query, writes| {
                _ = if writes { query.data::<&mut C>() } else { query.data::<&C>() }
            },
            get: Arc::new(move |entity| Some(get(entity.get()?).into_bits())),
            set: Arc::new(move |entity, bits| {
                set(&mut *entity.get_mut::<C>()?, T::of_bits(bits)?);
                Some(())
            }),
        }
    }
}
