//! What the engine looks out for after each of a user's systems.

use bevy_ecs::prelude::*;

use super::systems::Ran;
use crate::base::{Error, Notes};
use crate::engine::build::messages::MessageCheck;
use crate::engine::state::hidden::UnregisteredWrites;
use crate::engine::state::types::StateTypes;

pub(crate) struct Checks {
    pub notes: Notes,
    pub writes: Option<UnregisteredWrites>,
    pub messages: Vec<MessageCheck>,
}

impl Checks {
    #[inline]
    pub fn are_on(&self) -> bool {
        self.writes.is_some() || !self.messages.is_empty()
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

    pub fn after_system(&mut self, world: &World, state: &StateTypes, system: Ran) {
        if let Some(writes) = self.writes.as_mut().filter(|_| system.is_structural) {
            writes.after_system(world, state, || system.title());
        }
    }
}
