//! Turns a plan into a simulation, and sets it up for round 1.

use super::checks::Checks;
use super::rule::Footprint;
use super::slips::refuse_scratch_in;
use super::systems::Ran;
use super::timers::{Timers, WorkAhead};
use crate::base::Error;
use crate::engine::build::messages::check_messages;
use crate::engine::state::hidden::UnregisteredWrites;
use crate::engine::tiers::choice::Survey;
use crate::engine::{Chance, Needs, Plan, Round, RunSpec, Simulation};

impl Simulation {
    pub(crate) fn assemble(plan: Plan, spec: &RunSpec, needs: Needs) -> Result<Self, Error> {
        let Plan {
            mut world,
            mut systems,
            mut state,
            tallies,
            columns,
            game,
            offers,
            upkeep,
            reviews,
            edits,
            mistake,
            shown_types,
            ..
        } = plan;
        mistake.map_or(Ok(()), Err)?;
        world.resource_mut::<Chance>().players = game.policies.seat(spec, game.seats)?;

        let [mut footprints, other_footprints] = systems.initialize(&mut world, upkeep)?;
        reviews.iter().try_for_each(|review| review(&world, &footprints))?;
        let (round, others) = (&footprints[..], &other_footprints[..]);
        let survey = Survey { world: &world, edits: &edits, round, others, needs, spec };
        let ((choice, shortcut), own_rebuilds) = (survey.choose(&offers), systems.rebuild.len());
        let first_result = systems.setup.len() + own_rebuilds;
        let (results, later) = other_footprints[first_result..].split_at(systems.results.len());
        let (metrics, views) = later.split_at(systems.metrics.len());
        refuse_scratch_in(results.iter().chain(views), &shown_types, &world, &state)?;
        let metrics_read_scratch =
            state.scratch_types().any(|id| metrics.iter().any(|metric| metric.reads(id)));
        shortcut.apply((&mut world, &mut state), &mut systems, &mut footprints)?;
        let messages = check_messages((&world, &state), &footprints)?;
        upkeep.iter().for_each(|upkeep| (upkeep.run)(&mut world));
        state.keep_scratch_written_by(&footprints);

        let has_users_systems =
            !footprints.iter().chain(&other_footprints).all(Footprint::is_built_in);
        let checks = Checks { notes: spec.inputs.notes.clone(), writes: None, messages };

        let timers = spec
            .timings_sink
            .as_ref()
            .map(|timings_sink| Timers::new(timings_sink, &choice, systems.schedule()));
        if timers.is_some() {
            world.init_resource::<WorkAhead>();
        }
        let structural = footprints.iter().any(|system| system.structural);
        let is_read = |id| footprints.iter().any(|system| system.reads(id));
        let (uses_round, uses_chance) = (
            is_read(world.register_component::<Round>()),
            is_read(world.register_component::<Chance>()),
        );
        Ok(Self {
            warm_up: spec.warm_up,
            later_means: Default::default(),
            world,
            systems,
            state,
            tallies,
            columns,
            game,
            choice,
            changed_types: edits.changed_types,
            footprints,
            other_footprints,
            first_result,
            best_by_round: spec.best_options.as_ref().map(|best| best.by_round),
            set_up_draws: false,
            metrics_read_scratch,
            structural,
            uses_round,
            is_enumerated: false,
            has_users_systems,
            checks,
            has_unregistered_set_up: false,
            uses_chance,
            blank: None,
            upkeep,
            fixtures_after_set_up: 0,
            timers,
            round: 0,
            steps: 0,
            finished: false,
            failure: None,
        })
    }

    /// If a restore is to follow, the user's derived types are left for that to build.
    pub(crate) fn set_up(&mut self, is_for_restore: bool) -> Result<(), Error> {
        self.make_ready_from(0);
        let Self { world, systems, state, checks, .. } = self;
        world.resource_mut::<Chance>().begin_round(0);
        checks.writes = self.has_users_systems.then(|| UnregisteredWrites::from_now(world, state));
        let rebuild = systems.rebuild.iter_mut();
        let rebuild = rebuild.filter(|rule| !is_for_restore || rule.origin.signature.is_built_in());
        let set_up = systems.setup.iter_mut().map(|rule| (rule, false));
        for (rule, is_rebuild) in set_up.chain(rebuild.map(|rule| (rule, true))) {
            if is_rebuild { rule.run_as_rebuild(world, 0) } else { rule.run_alone(world, 0) }?;
            checks.look_at_messages(world, None, Ran::of(rule, 0))?;
            checks.after_system(world, state, Ran::of(rule, 0));
        }
        self.set_up_draws = world.resource::<Chance>().starts.are_any();
        // Each world that is built from one `RunSpec` has the same set-up, so only reuse minds this.
        self.has_unregistered_set_up = checks.writes.take().is_some_and(|all| all.first.is_some());
        checks.writes = (self.has_users_systems && self.structural)
            .then(|| UnregisteredWrites::from_now(world, state));
        state.find_late_resources(world);
        self.fixtures_after_set_up = self.fixtures();
        self.make_ready_from(self.systems.setup.len());
        self.state.forget_agents();
        self.state.reset_scratch(&mut self.world);
        Ok(())
    }

    /// Gets the world ready for every system but the `first` so many of set-up.
    fn make_ready_from(&mut self, first: usize) {
        let mut systems = self.footprints.iter().chain(&self.other_footprints[first..]);
        self.upkeep
            .iter()
            .for_each(|upkeep| (upkeep.make_ready_for)(&mut self.world, &mut systems));
    }
}
