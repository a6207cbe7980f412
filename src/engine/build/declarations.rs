//! Types that are declared as state where they are defined.

use std::any::{TypeId, type_name};

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::Error;
use crate::engine::short_name;
use crate::engine::state::types::StateTypes;

/// What [`state!`](crate::state) says of one type.
#[doc(hidden)]
pub struct Declaration {
    id: TypeId,
    name: fn() -> &'static str,
    file: &'static str,
    is_a_resource: bool,
    as_state: fn(&mut StateTypes, &mut World),
    as_kind: Option<fn(&mut World)>,
}

inventory::collect!(Declaration);

impl Declaration {
    pub const fn of<T>(
        file: &'static str,
        is_a_resource: bool,
        as_kind: Option<fn(&mut World)>,
    ) -> Self
    where
        T: Component<Mutability = Mutable> + Serialize + DeserializeOwned,
    {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>,
            file,
            is_a_resource,
            as_state: StateTypes::add_state::<T>,
            as_kind,
        }
    }

    /// Registers each declared type that the plan or its systems have named, and returns the others.
    ///
    /// What only the body of a rule names cannot be seen. So a component is taken as well if it is from
    /// one of the `files` that have added a system, or from that of a type which has been named.
    pub(crate) fn register_all(
        world: &mut World,
        state: &mut StateTypes,
        mut files: Vec<&'static str>,
    ) -> Strays {
        let all = || inventory::iter::<Self>.into_iter();
        let is_named = |own: &&Self| world.components().get_id(own.id).is_some();
        files.extend(all().filter(is_named).map(|own| own.file));
        let (mut used, others): (Vec<_>, _) =
            all().partition(|own| is_named(own) || !own.is_a_resource && files.contains(&own.file));
        // A checkpoint depends on their order.
        used.sort_by_cached_key(|own| (short_name((own.name)()), (own.name)()));
        for own in used {
            if !world.components().get_id(own.id).is_some_and(|id| state.knows(id)) {
                (own.as_state)(state, world);
            }
            own.as_kind.into_iter().for_each(|register| register(world));
        }
        Strays { declarations: others, archetypes: 0 }
    }
}

/// The declared types that a model is not known to use.
pub(crate) struct Strays {
    declarations: Vec<&'static Declaration>,
    /// How many archetypes have been looked at.
    archetypes: usize,
}

impl Strays {
    /// Fails if one has turned up, since it has been neither saved nor a kind.
    pub fn refuse(&mut self, world: &World) -> Result<(), Error> {
        let seen = std::mem::replace(&mut self.archetypes, world.archetypes().len());
        if seen == self.archetypes {
            return Ok(());
        }
        let is_held = |own: &&&Declaration| {
            let id = world.components().get_id(own.id);
            id.is_some_and(|id| world.archetypes().iter().any(|archetype| archetype.contains(id)))
        };
        let Some(stray) = self.declarations.iter().find(is_held) else { return Ok(()) };
        let name = short_name((stray.name)());
        Err(Error::run(format!(
            "only the body of a rule names `{name}`, so the model was built without it"
        ))
        .help(format!("add `plan.state::<{name}>()`")))
    }
}
