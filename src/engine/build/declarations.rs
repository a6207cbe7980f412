//! Types that are declared as state where they are defined.

use std::any::{TypeId, type_name};

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::short_name;
use crate::engine::state::types::StateTypes;

/// Defines components that last from round to round. Any model that uses one saves it, with no call
/// of [`Plan::state`](crate::Plan::state).
///
/// `#[resource]` makes a type a resource. `#[kind]` makes it a [kind](crate::Plan::kind) of agent,
/// which has a colour of its own on a grid and is the quickest to count there. The macro derives
/// `Component` or `Resource`, `Serialize` and `Deserialize`, and takes no generic types.
///
/// ```
/// use spinney::prelude::*;
///
/// state! {
///     /// What an agent owns.
///     #[derive(Clone, Copy)]
///     struct Coins(u32);
///
///     #[kind]
///     struct Thief;
///
///     #[resource]
///     enum Season { Summer, Winter }
/// }
/// ```
#[macro_export]
macro_rules! state {
    ($($(#[$($about:tt)*])* $public:vis $keyword:ident $name:ident $body:tt $(;)?)*) => {$(
        $crate::state!(@mark Component false [] [$([$($about)*])*] $name [$public $keyword $name] $body);
    )*};
    (@mark $derive:ident $is_kind:tt $done:tt [[kind] $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark $derive true $done [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt $done:tt [[resource] $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark Resource $is_kind $done [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt [$($done:tt)*] [$next:tt $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark $derive $is_kind [$($done)* #$next] [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt $done:tt [] $name:ident [$($head:tt)*] ($($fields:tt)*)) => {
        $crate::state!(@mark $derive $is_kind $done [] $name [$($head)* ($($fields)*)] ;);
    };
    (@mark $derive:ident $is_kind:tt [$($done:tt)*] [] $name:ident [$($head:tt)*] $end:tt) => {
        #[derive($crate::prelude::$derive, serde::Serialize, serde::Deserialize)]
        $($done)*
        $($head)* $end

        $crate::inventory::submit!($crate::Declaration::of::<$name>(match $is_kind {
            true => Some($crate::grid::register_kind::<$name>),
            false => None,
        }));
    };
}

/// What [`state!`] says of one type.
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
