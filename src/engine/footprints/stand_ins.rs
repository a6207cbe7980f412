//! Parameters that are Bevy's in all but one thing: they declare what they hold.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bevy_ecs::message::{self, MessageCursor};
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryData, QueryFilter};
use bevy_ecs::system::{self, SystemParam};

use super::declared::Declared;

/// Bevy's [`Single`](system::Single): the one entity that matches. With none or more, the system is
/// skipped.
#[derive(SystemParam)]
pub struct Single<'w, 's, D: IterQueryData + 'static, F: QueryFilter + 'static = ()> {
    inner: system::Single<'w, 's, D, F>,
    _declaration: Local<'s, DeclaresQuery<D, F>>,
}

pub struct DeclaresQuery<D, F>(PhantomData<fn() -> (D, F)>);

impl<D: QueryData, F: QueryFilter> FromWorld for DeclaresQuery<D, F> {
    fn from_world(world: &mut World) -> Self {
        Declared::add_query::<QueryState<D, F>, D, F>(world);
        Self(PhantomData)
    }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> Single<'w, 's, D, F> {
    /// The entity's components.
    pub fn into_inner(self) -> D::Item<'w, 's> {
        self.inner.into_inner()
    }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> Deref for Single<'w, 's, D, F> {
    type Target = D::Item<'w, 's>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl<D: IterQueryData, F: QueryFilter> DerefMut for Single<'_, '_, D, F> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.inner
    }
}

pub struct DeclaresCursor<M>(PhantomData<fn() -> M>);

impl<M: Message> FromWorld for DeclaresCursor<M> {
    fn from_world(world: &mut World) -> Self {
        let messages = world.register_component::<Messages<M>>();
        Declared::edit(world, |declared| {
            declared.bytes += size_of::<MessageCursor<M>>();
            declared.messages.push(messages);
        });
        Self(PhantomData)
    }
}

macro_rules! reader_of_messages {
    ($name:ident) => {
        #[doc = concat!("Derefs to Bevy's [`", stringify!($name), "`](message::", stringify!($name), ").")]
        /// See [`Plan::messages`](crate::Plan::messages).
        #[derive(SystemParam)]
        pub struct $name<'w, 's, M: Message> {
            inner: message::$name<'w, 's, M>,
            _declaration: Local<'s, DeclaresCursor<M>>,
        }

        impl<'w, 's, M: Message> Deref for $name<'w, 's, M> {
            type Target = message::$name<'w, 's, M>;

            fn deref(&self) -> &Self::Target {
                &self.inner
            }
        }

        impl<M: Message> DerefMut for $name<'_, '_, M> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.inner
            }
        }
    };
}

reader_of_messages!(MessageReader);
reader_of_messages!(MessageMutator);
