//! Sets a world up again for another replicate, where nothing of the last one could show.

use crate::base::Error;
use crate::engine::{AgentId, Simulation};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::resource::IS_RESOURCE;

impl Simulation {
    /// Remembers the world before set-up, if the registered state is all that can change in it.
    pub(crate) fn remember_blank(&mut self) {
        let is_registered = |systems| self.state.check_writes(&self.world, systems).is_ok();
        let takes_world = self.footprints.iter().any(|system| system.access.is_exclusive());
        // Set-up would find a user's derived resource as the last replicate left it.
        let reads_derived = self.world.resource_entities().iter().any(|(id, _)| {
            let name = || self.world.components().get_name(id);
            self.state.is_derived(id)
                && name().is_some_and(|name| !name.starts_with("spinney::"))
                && self
                    .other_footprints
                    .iter()
                    .any(|system| system.origin.is_set_up && system.reads(id))
        });
        if is_registered(&self.footprints)
            && is_registered(&self.other_footprints)
            && !takes_world
            && !reads_derived
            && self.systems.all().all(|rule| rule.might_keep_state().is_none())
        {
            let mut state = Vec::new();
            self.blank =
                self.save_state(&mut state).ok().map(|()| (state, self.count_other_entities()));
        }
    }

    /// Entities that are not agents. Resources are among them.
    fn count_other_entities(&self) -> u32 {
        let id = self.world.component_id::<AgentId>().unwrap_or(IS_RESOURCE);
        self.world
            .archetypes()
            .iter()
            .filter(|archetype| !archetype.contains(id))
            .map(|archetype| archetype.len())
            .sum()
    }

    /// Sets this world up as another replicate, or returns false if it cannot safely be reused.
    pub(crate) fn start_again(&mut self, seed: u64, replicate: u64) -> Result<bool, Error> {
        let others = self.count_other_entities();
        let is_sound = self.failure.is_none()
            && !self.has_unregistered_set_up
            && self.checks.writes.as_ref().is_none_or(|writes| writes.first.is_none());
        let Some((blank, _)) =
            self.blank.as_ref().filter(|&&(_, before)| before == others && is_sound)
        else {
            return Ok(false);
        };
        self.state.load(&mut self.world, blank)?;
        self.drain_tallies(|_, _, _| ());
        self.reseed(seed, replicate);
        if self.has_users_systems {
            // To a system that has never run, everything is new and changed.
            let long_ago = Tick::new(self.world.change_tick().get().wrapping_sub(Tick::MAX.get()));
            self.systems.all().for_each(|rule| rule.set_last_run(long_ago));
        }
        (self.round, self.finished) = (0, false);
        self.publish_round();
        self.set_up().map(|()| true)
    }
}
