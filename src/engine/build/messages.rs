//! Bevy's messages, which here last until the end of the round.

use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::basics::names::type_name;
use crate::engine::state::types::{MessageCount, StateTypes};
use crate::engine::{Footprint, Plan};

const HELP: &str = "messages last until the round ends, so send and then read them within a round";

impl Plan {
    /// Lets systems send `M` to later systems of the same round, with Bevy's `MessageWriter` and
    /// `MessageReader`. Messages are dropped when the round ends.
    pub fn messages<M: Message>(&mut self) -> &mut Self {
        self.state.add_messages::<M>(&mut self.world);
        self
    }
}

/// Notices messages of one type that are sent too late for their first reader.
pub(crate) struct MessageCheck {
    count: MessageCount,
    /// How many there were after the last system.
    sent: usize,
    reader_place: usize,
    /// As in "system `bank` reads `Messages<Pay>`".
    reading: String,
}

impl MessageCheck {
    /// `place` is the system's in the round, or `None` during set-up.
    pub fn after_system(
        &mut self,
        world: &World,
        place: Option<usize>,
        title: impl Fn() -> String,
    ) -> Result<(), Error> {
        let before = std::mem::replace(&mut self.sent, (self.count)(world));
        let is_new = self.sent > if place == Some(0) { 0 } else { before };
        let problem = match place {
            None if self.sent > 0 => format!("{}, but not those of set-up", self.reading),
            Some(place) if is_new && place >= self.reader_place => {
                format!("{} before {} writes", self.reading, title())
            }
            _ => return Ok(()),
        };
        Err(Error::run(problem).help(HELP))
    }
}

/// Refuses a reader of messages that have not been declared, since it could miss some or keep some.
pub(crate) fn check_messages(
    world: &World,
    state: &StateTypes,
    round: &[Footprint],
) -> Result<Vec<MessageCheck>, Error> {
    let mut checks = Vec::new();
    for (reader_place, reader) in round.iter().enumerate() {
        for &id in reader.messages() {
            let name = type_name(world, id);
            let reading = format!("{} reads `{name}`", reader.title());
            let Some(count) = state.message_count(id) else {
                let message = name.trim_start_matches("Messages");
                return Err(Error::run(format!("{reading}, which are not declared")).help(
                    format!("declare them with `plan.messages::{message}()`, and no other way"),
                ));
            };
            checks.push(MessageCheck { count, sent: 0, reader_place, reading });
        }
    }
    Ok(checks)
}
