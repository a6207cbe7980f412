//! Bevy's messages, which here last until the end of the round.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::engine::run::names::type_name;
use crate::engine::run::rule::Footprint;
use crate::engine::state::types::{MessageCount, StateTypes};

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

/// The types of messages that a system reads, each with its name.
fn read_by(world: &World, reader: &Footprint) -> Vec<(ComponentId, String)> {
    if !reader.origin.signature.has_message_cursor() {
        return Vec::new();
    }
    let types = world.components().iter_registered().filter(|&(id, _)| reader.reads(id));
    let named = types.map(|(id, _)| (id, type_name(world, id)));
    named.filter(|(_, name)| name.starts_with("Messages<")).collect()
}

/// Refuses a reader that would miss all messages, and warns of messages that are never dropped.
pub(crate) fn check_messages(
    (world, state): (&World, &StateTypes),
    round: &[Footprint],
) -> Result<Vec<MessageCheck>, Error> {
    let mut checks = Vec::new();
    for (reader_place, reader) in round.iter().enumerate() {
        for (id, name) in read_by(world, reader) {
            let reading = format!("{} reads `{name}`", reader.title());
            let fix = format!(
                "declare them with `plan.messages::{}()`, and no other way",
                &name["Messages".len()..]
            );
            if let Some(count) = state.message_count(id) {
                checks.push(MessageCheck { count, sent: 0, reader_place, reading });
            } else if state.knows(id) {
                return Err(
                    Error::run(format!("{reading}, and misses some when they are reset")).help(fix)
                );
            } else if world.contains_resource_by_id(id) {
                world
                    .resource::<Notes>()
                    .add(format!("warning: {reading}, which are never dropped; {fix}"));
            }
        }
    }
    Ok(checks)
}
