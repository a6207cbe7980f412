//! Makes `Each` and `EachView` system parameters.

#![expect(unsafe_code, reason = "it hands the kernel of every loop the world")]

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, ReadOnlyQueryData};
use bevy_ecs::system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::DeferredWorld;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::call::{Call, EachState};
use super::loops::{Each, EachView};
use super::parts::Parts;
use super::scene::CallState;
use crate::engine::{Toll, Turnover};
use crate::grid::{PlaneState, refresh_stale_kinds};
use crate::network::link_to_parents;

fn settle(world: &mut World, turnover: &mut Turnover, toll: Toll) {
    PlaneState::retire_if_given_up(world);
    turnover.settle(world, toll);
    link_to_parents(world);
    refresh_stale_kinds(world);
}

// SAFETY: `declare` has all that the scene and the loops use, but for what nothing can write.
unsafe impl<D, F, O> SystemParam for Each<'_, '_, D, F, O>
where
    D: Parts + 'static,
    F: ArchetypeFilter + 'static,
    O: Parts + 'static,
{
    type State = EachState<D, F, O>;
    type Item<'w, 's> = Each<'w, 's, D, F, O>;

    fn init_state(world: &mut World) -> Self::State {
        EachState::new(world, true)
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        state.declare(access);
        meta.set_has_deferred();
    }

    fn apply(state: &mut Self::State, _: &SystemMeta, world: &mut World) {
        let CallState { turnover, deaths, .. } = &mut state.call_state;
        settle(world, turnover, Toll { deaths, visited: state.memory.visited });
    }

    fn queue(state: &mut Self::State, _: &SystemMeta, mut world: DeferredWorld) {
        let mut turnover = std::mem::take(&mut state.call_state.turnover);
        world
            .commands()
            .queue(move |world: &mut World| settle(world, &mut turnover, Toll::default()));
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller grants the declared accesses.
        Ok(Each(unsafe { Call::new(state, world, now) }))
    }
}

// SAFETY: as for `Each`.
unsafe impl<D, F, O> SystemParam for EachView<'_, '_, D, F, O>
where
    D: Parts + ReadOnlyQueryData + 'static,
    F: ArchetypeFilter + 'static,
    O: Parts + ReadOnlyQueryData + 'static,
{
    type State = EachState<D, F, O>;
    type Item<'w, 's> = EachView<'w, 's, D, F, O>;

    fn init_state(world: &mut World) -> Self::State {
        EachState::new(world, false)
    }

    fn init_access(
        state: &Self::State,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        state.declare(access);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller grants the declared accesses.
        Ok(EachView(unsafe { Call::new(state, world, now) }))
    }
}
