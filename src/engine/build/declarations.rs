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
    ) -> UnusedDeclarations {
        let all = || inventory::iter::<Self>.into_iter();
        let is_named = |declared: &&Self| world.components().get_id(declared.id).is_some();
        files.extend(all().filter(is_named).map(|declared| declared.file));
        let (mut used, others): (Vec<_>, _) = all().partition(|declared| {
            is_named(declared) || !declared.is_a_resource && files.contains(&declared.file)
        });
        // A checkpoint depends on their order.
        used.sort_by_cached_key(|declared| (short_name((declared.name)()), (declared.name)()));
        for declared in used {
            if !world.components().get_id(declared.id).is_some_and(|id| state.knows(id)) {
                (declared.as_state)(state, world);
            }
            if let Some(register) = declared.as_kind {
                register(world);
            }
        }
        UnusedDeclarations { declarations: others, archetypes: 0 }
    }
}

/// The declared types that a model is not known to use.
pub(crate) struct UnusedDeclarations {
    declarations: Vec<&'static Declaration>,
    /// How many archetypes have been looked at.
    archetypes: usize,
}

impl UnusedDeclarations {
    /// Fails if one has turned up, since it has been neither saved nor a kind.
    pub fn refuse(&mut self, world: &World) -> Result<(), Error> {
        let seen = std::mem::replace(&mut self.archetypes, world.archetypes().len());
        if seen == self.archetypes {
            return Ok(());
        }
        let is_held = |declared: &&&Declaration| {
            let id = world.components().get_id(declared.id);
            id.is_some_and(|id| world.archetypes().iter().any(|archetype| archetype.contains(id)))
        };
        let Some(declaration) = self.declarations.iter().find(is_held) else { return Ok(()) };
        let name = short_name((declaration.name)());
        Err(Error::run(format!(
            "only the body of a rule names `{name}`, so the model was built without it"
        ))
        .help(format!("add `plan.state::<{name}>()`")))
    }
}
