//! What the types of a system and of its parameters say, before there is a world.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use bevy_ecs::system::{
    HasSystemInput, IsAdapterSystemMarker, IsBuilderSystem, IsFunctionSystem, IsPipeSystemMarker,
    SystemParam,
};

/// The marker `M` of any `IntoSystem<_, _, M>`, which lists the system's parameters.
///
/// Only a function of yours that hands a system on to a [`Plan`](crate::Plan) has to name it.
pub trait ParameterList {
    #[doc(hidden)]
    fn add_to(outline: &mut Outline);
}

#[derive(Clone, Copy, Default)]
pub struct Outline {
    /// What the parameters hold from one call to the next, other than `Commands`.
    pub(super) bytes: usize,
    pub(super) has_commands: bool,
    /// Whether one holds nothing at all, as `&World` and `&Entities` do.
    pub(super) has_bare_parameter: bool,
    pub(super) captures: bool,
    /// Whether the system was made at run time, so that its type lists no parameters.
    pub(super) is_ready_made: bool,
}

impl Outline {
    pub(crate) fn of<System, M: ParameterList>() -> Self {
        let mut outline = Self { captures: size_of::<System>() > 0, ..Self::default() };
        M::add_to(&mut outline);
        outline
    }

    /// With the parameters of a system that its output is piped to.
    pub(crate) fn piped_to<M: ParameterList>(mut self) -> Self {
        M::add_to(&mut self);
        self
    }

    fn add<P: SystemParam>(&mut self) {
        if TypeId::of::<P::State>() == TypeId::of::<<Commands as SystemParam>::State>() {
            self.has_commands = true;
        } else {
            self.bytes += size_of::<P::State>();
            self.has_bare_parameter |= size_of::<P::State>() == 0;
        }
    }
}

/// Implements the trait for functions of these parameters, and of each shorter list.
macro_rules! list_parameters {
    () => {
        impl<Out> ParameterList for fn() -> Out {
            fn add_to(_: &mut Outline) {}
        }

        impl<In, Out> ParameterList for (HasSystemInput, fn(In) -> Out) {
            fn add_to(_: &mut Outline) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<Out, $first: SystemParam, $($rest: SystemParam),*> ParameterList
            for fn($first, $($rest),*) -> Out
        {
            fn add_to(outline: &mut Outline) {
                outline.add::<$first>();
                $(outline.add::<$rest>();)*
            }
        }

        impl<In, Out, $first: SystemParam, $($rest: SystemParam),*> ParameterList
            for (HasSystemInput, fn(In, $first, $($rest),*) -> Out)
        {
            fn add_to(outline: &mut Outline) {
                <fn($first, $($rest),*)>::add_to(outline);
            }
        }

        list_parameters!($($rest)*);
    };
}

list_parameters!(A B C D E F G H I J K L M N O P);

impl<M: ParameterList> ParameterList for (IsFunctionSystem, M) {
    fn add_to(outline: &mut Outline) {
        M::add_to(outline);
    }
}

impl<In, Out, M: ParameterList> ParameterList for (IsAdapterSystemMarker, In, Out, M) {
    fn add_to(outline: &mut Outline) {
        M::add_to(outline);
    }
}

impl<Out, In, First: ParameterList, Second: ParameterList> ParameterList
    for (IsPipeSystemMarker, Out, In, First, Second)
{
    fn add_to(outline: &mut Outline) {
        First::add_to(outline);
        Second::add_to(outline);
    }
}

impl<M> ParameterList for (IsBuilderSystem, M) {
    fn add_to(outline: &mut Outline) {
        outline.is_ready_made = true;
    }
}

impl ParameterList for () {
    fn add_to(outline: &mut Outline) {
        outline.is_ready_made = true;
    }
}
