//! Bevy's messages, which here last until the end of the round.

use bevy_ecs::prelude::*;

use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::engine::run::names::type_name;
use crate::engine::run::rule::Footprint;
use crate::engine::state::types::StateTypes;

impl Plan {
    /// Lets systems send `M` to later systems of the same round, with Bevy's `MessageWriter` and
    /// `MessageReader`. Messages are dropped when the round ends.
    pub fn messages<M: Message>(&mut self) -> &mut Self {
        self.state.add_messages::<M>(&mut self.world);
        self
    }
}

/// Refuses a reader that would miss messages, and warns of messages that are never dropped.
pub(crate) fn check_messages(
    world: &World,
    state: &StateTypes,
    round: &[Footprint],
) -> Result<(), Error> {
    let mut readers = round.iter().enumerate();
    while let Some((place, reader)) =
        readers.find(|(_, system)| system.origin.signature.has_message_cursor())
    {
        let types = world.components().iter_registered().map(|(id, _)| id);
        for id in types.filter(|&id| reader.reads(id)) {
            let name = type_name(world, id);
            let Some(message) = name.strip_prefix("Messages").filter(|rest| rest.starts_with('<'))
            else {
                continue;
            };
            let fix = format!("declare them with `plan.messages::{message}()` alone");
            let sends = |system: &&Footprint| system.writes(id) && !system.access.is_exclusive();
            if state.is_messages(id) {
                let Some(later) = round[place + 1..].iter().find(sends) else { continue };
                let (reader, later) = (reader.title(), later.title());
                return Err(Error::run(format!("{reader} reads `{name}` before {later} writes"))
                    .help(
                        "messages last until the round ends, so read them after the last writer",
                    ));
            } else if state.knows(id) {
                let problem =
                    format!("{} would miss messages, since `{name}` is reset", reader.title());
                return Err(Error::run(problem).help(fix));
            }
            let warning =
                format!("warning: {} reads `{name}`, which are never dropped", reader.title());
            world.resource::<Notes>().add(format!("{warning}; {fix}"));
        }
    }
    Ok(())
}
