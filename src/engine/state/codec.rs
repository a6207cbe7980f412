//! Turns the values of one state type into postcard bytes, and back.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::contents::Content;
use super::skipped;
use crate::engine::AgentId;

/// What holds a state type's values.
#[derive(Clone, Copy)]
pub(super) enum Holders<'a> {
    Resource(Entity),
    Agents(&'a [(AgentId, Entity)]),
}

pub(super) trait Saved: Send + Sync {
    fn save(
        &mut self,
        world: &World,
        holders: Holders,
        bytes: &mut Vec<u8>,
    ) -> postcard::Result<()>;
    /// Adds each holder that gains or loses the type to `reshaped`.
    fn load(
        &mut self,
        world: &mut World,
        holders: Holders,
        bytes: &mut &[u8],
        reshaped: &mut Vec<Entity>,
    ) -> postcard::Result<()>;

    /// The name of a struct within the first of its values that has a field which serde skips.
    fn type_with_a_skipped_field(&self, world: &World) -> Option<&'static str>;

    /// Reads one value, as far as it can be compared.
    fn content(&self, bytes: &mut &[u8]) -> postcard::Result<Content>;

    /// The values that the world has now, for as long as no entity gains or loses one.
    fn column(&self, world: &mut World) -> Box<dyn StateColumn>;
}

/// All values of one state type, in the order of a query, with no word of what holds them.
pub(crate) trait StateColumn: Send + Sync {
    fn save(&self, world: &World, bytes: &mut Vec<u8>) -> postcard::Result<()>;
    fn load(&mut self, world: &mut World, bytes: &mut &[u8]) -> postcard::Result<()>;
}

/// Every value that a system could reach.
type Values<T> = QueryState<&'static mut T, Allow<Disabled>>;

impl<T: Component<Mutability = Mutable> + Serialize + DeserializeOwned> StateColumn for Values<T> {
    fn save(&self, world: &World, bytes: &mut Vec<u8>) -> postcard::Result<()> {
        self.iter_manual(world).try_for_each(|value| put(bytes, value))
    }

    fn load(&mut self, world: &mut World, bytes: &mut &[u8]) -> postcard::Result<()> {
        let mut reader = postcard::Deserializer::from_bytes(bytes);
        // Deserializing in place lets a list keep its allocation.
        self.iter_mut(world)
            .try_for_each(|value| T::deserialize_in_place(&mut reader, value.into_inner()))?;
        reader.finalize().map(|rest| *bytes = rest)
    }
}

/// The state type `T`.
pub(super) struct Typed<T>(pub PhantomData<fn() -> T>);

/// Lets postcard write to the end of a borrowed buffer, which is far quicker than handing it over.
struct Appender<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appender<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

#[inline]
pub(super) fn put(bytes: &mut Vec<u8>, value: &impl Serialize) -> postcard::Result<()> {
    postcard::serialize_with_flavor(value, Appender(bytes))
}

#[inline]
pub(super) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> postcard::Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    *bytes = rest;
    Ok(value)
}

impl<T: Component<Mutability = Mutable> + Serialize + DeserializeOwned> Saved for Typed<T> {
    fn save(
        &mut self,
        world: &World,
        holders: Holders,
        bytes: &mut Vec<u8>,
    ) -> postcard::Result<()> {
        match holders {
            Holders::Resource(holder) => put(bytes, &world.get::<T>(holder)),
            Holders::Agents(agents) => {
                agents.iter().try_for_each(|&(_, agent)| put(bytes, &world.get::<T>(agent)))
            }
        }
    }

    fn load(
        &mut self,
        world: &mut World,
        holders: Holders,
        bytes: &mut &[u8],
        reshaped: &mut Vec<Entity>,
    ) -> postcard::Result<()> {
        let mut load_one = |holder: Entity| {
            match (take::<Option<T>>(bytes)?, world.get_mut::<T>(holder)) {
                (Some(saved), Some(mut current)) => *current = saved,
                (Some(saved), None) => reshaped.push(world.entity_mut(holder).insert(saved).id()),
                (None, Some(_)) => reshaped.push(world.entity_mut(holder).remove::<T>().id()),
                (None, None) => {}
            }
            Ok(())
        };
        match holders {
            Holders::Resource(holder) => load_one(holder),
            Holders::Agents(agents) => agents.iter().try_for_each(|&(_, agent)| load_one(agent)),
        }
    }

    fn type_with_a_skipped_field(&self, world: &World) -> Option<&'static str> {
        let id = world.component_id::<T>()?;
        let kinds = world.archetypes().iter().filter(|kind| kind.contains(id));
        let holders = kinds.flat_map(|kind| kind.entities()).take(skipped::MOST_VALUES);
        let mut values = holders.filter_map(|holder| world.get::<T>(holder.id()));
        values.find_map(|value| skipped::find::<T>(&postcard::to_stdvec(value).ok()?))
    }

    fn content(&self, bytes: &mut &[u8]) -> postcard::Result<Content> {
        Content::read(bytes, |bytes, again| {
            let value = take::<Option<T>>(bytes)?;
            put(again, &value)?;
            serde_value::to_value(value).map_err(|_| postcard::Error::SerdeSerCustom)
        })
    }

    fn column(&self, world: &mut World) -> Box<dyn StateColumn> {
        Box::new(Values::<T>::new(world))
    }
}
