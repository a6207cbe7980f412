//! What the engine looks out for as the systems run.

use bevy_ecs::prelude::*;

use crate::base::{Error, Notes};
use crate::engine::build::declarations::UnusedDeclarations;
use crate::engine::build::messages::MessageCheck;
use crate::engine::build::plan::Watch;
use crate::engine::profile::timers::Timers;
use crate::engine::state::types::StateTypes;
use crate::engine::state::unregistered::UnregisteredWrites;
use crate::engine::systems::lists::EndedSystem;

pub(crate) struct Checks {
    pub notes: Notes,
    pub writes: Option<UnregisteredWrites>,
    pub unused_declarations: UnusedDeclarations,
    pub messages: Vec<MessageCheck>,
    pub watches: Vec<Watch>,
    pub timers: Option<Timers>,
}

impl Checks {
    #[inline]
    pub fn are_on(&self) -> bool {
        self.writes.is_some() || !self.messages.is_empty() || self.timers.is_some()
    }

    /// The name of a value outside the world that the rules have changed.
    pub fn changed_outside(&self) -> Result<Option<String>, Error> {
        self.watches.iter().find_map(|changed| changed().transpose()).transpose()
    }

    /// `place` is the system's in the round, or `None` during set-up.
    pub fn look_at_messages(
        &mut self,
        world: &World,
        place: Option<usize>,
        system: EndedSystem,
    ) -> Result<(), Error> {
        self.messages
            .iter_mut()
            .try_for_each(|check| check.after_system(world, place, || system.title()))
    }

    pub fn after_system(&mut self, world: &World, state: &StateTypes, system: EndedSystem) {
        if let Some(writes) = self.writes.as_mut().filter(|_| system.is_structural) {
            writes.after_system(world, state, || system.title());
        }
    }
}
