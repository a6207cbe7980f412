//! Sets a world up again for another replicate, where nothing of the last one could show.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::World;

use crate::base::Error;
use crate::engine::agents::ids::NextId;
use crate::engine::run::simulation::{Blank, Progress};
use crate::engine::{AgentId, Footprint, Simulation};

impl Simulation {
    /// Remembers the world before set-up, if the registered state is all that can change in it.
    pub(crate) fn remember_blank(&mut self) {
        let Self { world, state, footprints, .. } = &*self;
        // Set-up and a rebuild would find an unsaved resource as the last replicate left it.
        let reads_unsaved = world.resource_entities().iter().any(|(id, _)| {
            let is_reader = |system: &Footprint| !system.origin.is_vouched_for && system.reads(id);
            state.knows(id)
                && !state.is_saved(id)
                && !state.is_bookkeeping(id)
                && footprints.preparations().any(is_reader)
        });
        let is_reusable = state.check_writes(world, footprints.all()).is_ok()
            && !footprints.round.iter().any(Footprint::writes_anything)
            && !reads_unsaved
            && footprints.all().all(|system| system.may_keep_state().is_none());
        let mut state = Vec::new();
        if is_reusable && self.save_state(&mut state).is_ok() {
            let other_entities = self.count_other_entities();
            let fixtures = self.fixtures();
            self.start.blank = Some(Blank { state, other_entities, fixtures });
        }
    }

    pub(crate) fn has_had_agents(&self) -> bool {
        self.world.resource::<NextId>().0 > 0
    }

    /// Entities that are not agents. Resources are among them.
    fn count_other_entities(&self) -> u32 {
        let id = self.world.component_id::<AgentId>().unwrap_or(IS_RESOURCE);
        let others = self.world.archetypes().iter().filter(|archetype| !archetype.contains(id));
        others.map(|archetype| archetype.len()).sum()
    }

    /// Frees the world of a simulation that is about to be replaced.
    pub(crate) fn clear(&mut self) {
        self.world = World::new();
    }

    /// Sets this world up as another replicate, or returns false if it cannot safely be reused.
    pub(crate) fn start_again(&mut self, seed: u64, replicate: u64) -> Result<bool, Error> {
        let Some(blank) = &self.start.blank else { return Ok(false) };
        let is_sound = self.progress.failure.is_none()
            && blank.other_entities == self.count_other_entities()
            && blank.fixtures == self.fixtures()
            && !self.start.has_unregistered_write
            && self.checks.writes.as_ref().is_none_or(|writes| writes.first.is_none())
            && self.first_peek().is_none();
        if !is_sound {
            return Ok(false);
        }
        self.state.load(&mut self.world, &blank.state)?;
        // A fast tier may have left the board and its index out of step with the agents just removed.
        for rule in self.systems.rebuild.iter_mut().filter(|rule| rule.origin.is_bookkeeping) {
            rule.run_alone(&mut self.world, 0)?;
        }
        self.drain_tallies(|_, _, _| ());
        self.reseed(seed, replicate);
        // To a system that has never run, everything is new and changed.
        let now = self.world.increment_change_tick().get();
        let long_ago = Tick::new(now.wrapping_sub(Tick::MAX.get() - 1));
        self.systems.all().for_each(|rule| rule.set_last_run(long_ago));
        self.progress = Progress { steps: self.progress.steps, ..Progress::default() };
        self.reports.later_means = Default::default();
        self.publish_round();
        self.set_up(false).map(|()| true)
    }
}
