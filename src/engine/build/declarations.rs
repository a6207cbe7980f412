//! Types that are declared as state where they are defined.

use std::any::{TypeId, type_name};

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::short_name;
use crate::engine::state::types::StateTypes;

/// What [`state!`](crate::state) says of one type.
#[doc(hidden)]
pub struct Declaration {
    id: TypeId,
    name: fn() -> &'static str,
    as_state: fn(&mut StateTypes, &mut World),
    as_kind: Option<fn(&mut World)>,
}

inventory::collect!(Declaration);

impl Declaration {
    pub const fn of<T>(as_kind: Option<fn(&mut World)>) -> Self
    where
        T: Component<Mutability = Mutable> + Serialize + DeserializeOwned,
    {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>,
            as_state: StateTypes::add_state::<T>,
            as_kind,
        }
    }

    /// Registers each declared type that the plan or its systems have named. They go by their names,
    /// since a checkpoint depends on their order.
    pub(crate) fn register_all(world: &mut World, state: &mut StateTypes) {
        let with_id = |own: &'static Self| Some((own, world.components().get_id(own.id)?));
        let mut used: Vec<_> = inventory::iter::<Self>.into_iter().filter_map(with_id).collect();
        used.sort_by_cached_key(|(own, _)| (short_name((own.name)()), (own.name)()));
        for (own, id) in used {
            if !state.knows(id) {
                (own.as_state)(state, world);
            }
            own.as_kind.into_iter().for_each(|register| register(world));
        }
    }
}
