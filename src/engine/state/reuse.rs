//! Sets a world up again for another replicate, where nothing of the last one could show.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::World;

use crate::base::Error;
use crate::engine::run::rule::Footprint;
use crate::engine::{AgentId, Simulation};

impl Simulation {
    /// Remembers the world before set-up, if the registered state is all that can change in it.
    pub(crate) fn remember_blank(&mut self) {
        let is_registered = |systems| self.state.check_writes(&self.world, systems).is_ok();
        let takes_world = self.footprints.iter().any(Footprint::writes_anything);
        // Set-up and a rebuild would find a user's unsaved resource as the last replicate left it.
        let reads_unsaved = self.world.resource_entities().iter().any(|(id, _)| {
            let name = || self.world.components().get_name(id);
            let is_reader = |system: &Footprint| {
                system.origin.is_preparation && !system.origin.is_stateless && system.reads(id)
            };
            self.state.knows(id)
                && !self.state.is_saved(id)
                && name().is_some_and(|name| !name.starts_with("spinney::"))
                && self.other_footprints.iter().any(is_reader)
        });
        if is_registered(&self.footprints)
            && is_registered(&self.other_footprints)
            && !takes_world
            && !reads_unsaved
            && self.systems.all().all(|rule| rule.might_keep_state().is_none())
        {
            let mut state = Vec::new();
            self.blank = self
                .save_state(&mut state)
                .ok()
                .map(|()| (state, (self.count_other_entities(), self.fixtures())));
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

    /// Has Bevy's change detection tell each system that everything is new, or that nothing is.
    pub(crate) fn show_as_changed(&mut self, is_changed: bool) {
        let now = self.world.increment_change_tick().get();
        let last_run =
            Tick::new(now.wrapping_sub(if is_changed { Tick::MAX.get() - 1 } else { 0 }));
        self.systems.all().for_each(|rule| rule.set_last_run(last_run));
    }

    /// Frees the world of a simulation that is about to be replaced.
    pub(crate) fn clear(&mut self) {
        self.world = World::new();
    }

    /// Sets this world up as another replicate, or returns false if it cannot safely be reused.
    pub(crate) fn start_again(&mut self, seed: u64, replicate: u64) -> Result<bool, Error> {
        let others = (self.count_other_entities(), self.fixtures());
        let is_sound = self.failure.is_none()
            && !self.has_unregistered_set_up
            && self.checks.writes.as_ref().is_none_or(|writes| writes.first.is_none());
        let Some((blank, _)) =
            self.blank.as_ref().filter(|&&(_, before)| before == others && is_sound)
        else {
            return Ok(false);
        };
        self.state.load(&mut self.world, blank)?;
        // A fast tier may have left the board and its index out of step with the agents just removed.
        for rule in
            self.systems.rebuild.iter_mut().filter(|rule| rule.origin.signature.is_built_in())
        {
            rule.run_alone(&mut self.world, 0)?;
        }
        self.drain_tallies(|_, _, _| ());
        self.reseed(seed, replicate);
        if self.has_users_systems {
            // To a system that has never run, everything is new and changed.
            self.show_as_changed(true);
        }
        (self.round, self.finished, self.later_means) = Default::default();
        self.publish_round();
        self.set_up(false).map(|()| true)
    }
}
