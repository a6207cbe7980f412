//! What the engine looks out for after each of a user's systems.

use bevy_ecs::prelude::*;

use super::systems::Ran;
use crate::base::{Error, Notes};
use crate::engine::Chance;
use crate::engine::build::messages::MessageCheck;
use crate::engine::chance::repeats::RepeatCheck;
use crate::engine::state::hidden::UnregisteredWrites;
use crate::engine::state::types::StateTypes;

pub(crate) struct Checks {
    pub notes: Notes,
    pub repeats: Option<RepeatCheck>,
    pub writes: Option<UnregisteredWrites>,
    pub messages: Vec<MessageCheck>,
}

impl Checks {
    #[inline]
    pub fn are_on(&self) -> bool {
        self.repeats.is_some() || self.writes.is_some() || !self.messages.is_empty()
    }

    pub fn before_system(&self) {
        self.repeats.iter().for_each(RepeatCheck::before_system);
    }

    /// `place` is the system's in the round, or `None` during set-up.
    pub fn look_at_messages(
        &mut self,
        world: &World,
        place: Option<usize>,
        system: Ran,
    ) -> Result<(), Error> {
        self.messages
            .iter_mut()
            .try_for_each(|check| check.after_system(world, place, || system.title()))
    }

    /// Says whether the system was seen to take draws.
    pub fn after_system(&mut self, world: &World, state: &StateTypes, system: Ran) -> bool {
        if let Some(writes) = self.writes.as_mut().filter(|_| system.is_structural) {
            writes.after_system(world, state, || system.title());
        }
        let repeats = self.repeats.as_mut();
        repeats.is_some_and(|repeats| repeats.after_system(|| system.title(), &self.notes))
    }

    /// Has `Chance` report to the check for repeats, if that is still on, as for a new run.
    pub fn connect(&self, world: &mut World) {
        self.repeats.iter().for_each(RepeatCheck::forget);
        let starts = self.repeats.as_ref().map(|repeats| repeats.starts.clone());
        world.resource_mut::<Chance>().starts = starts;
    }

    #[inline]
    pub fn end_round(&mut self, world: &mut World) {
        if self.repeats.as_ref().is_some_and(RepeatCheck::end_round) {
            self.stop_looking_for_repeats(world);
        }
    }

    #[inline]
    pub fn stop_looking_for_repeats(&mut self, world: &mut World) {
        if self.repeats.take().is_some() {
            self.connect(world);
        }
    }
}
