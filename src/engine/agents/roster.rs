//! Finds an agent by its id.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemChangeTick, SystemParam};
use foldhash::HashMap;

use crate::engine::{AgentId, Buffer, Query};

/// A system parameter that finds an agent by its id, for a rule that remembers one or draws one.
///
/// ```
/// use spinney::prelude::*;
///
/// fn hold_the_first(mut roster: Roster, mut proposals: Query<&mut Proposal>) -> Result {
///     if let Some(elf) = roster.find(0) {
///         proposals.get_mut(elf)?.withdraw();
///     }
///     Ok(())
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Propose, hold_the_first));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Roster<'w, 's> {
    agents: Query<'w, 's, (Entity, &'static AgentId)>,
    now: SystemChangeTick,
    /// When the agents were last listed, and what was found. An entry is checked before it is used.
    listed: Buffer<'s, (Option<Tick>, HashMap<u64, Entity>)>,
}

impl Roster<'_, '_> {
    /// The agent whose [`AgentId::get`] is `id`, if there was one when the system began.
    pub fn find(&mut self, id: u64) -> Option<Entity> {
        let (when, entities) = &mut *self.listed;
        let now = Some(self.now.this_run());
        let is_right =
            |agent: &&Entity| self.agents.get(**agent).is_ok_and(|(_, found)| found.get() == id);
        if entities.get(&id).filter(is_right).is_none() && std::mem::replace(when, now) != now {
            entities.clear();
            entities.extend(self.agents.in_any_order().iter().map(|(agent, id)| (id.get(), agent)));
        }
        entities.get(&id).copied()
    }
}
