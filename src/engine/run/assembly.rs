//! Turns a plan into a simulation, and sets it up for round 1.

use super::checks::Checks;
use super::rule::Footprint;
use super::slips::warn_of_scratch_in;
use super::systems::Ran;
use super::timers::{Timers, WorkAhead};
use crate::base::Error;
use crate::engine::build::messages::check_messages;
use crate::engine::chance::repeats::RepeatCheck;
use crate::engine::state::hidden::UnregisteredWrites;
use crate::engine::tiers::choice::Survey;
use crate::engine::{Chance, Mode, Needs, Plan, Round, RunSpec, Simulation};

/// The replicates of a sample in whose worlds repeated streams are looked for.
const CHECKED_REPLICATES: u64 = 8;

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
            repeated_streams,
            ..
        } = plan;
        mistake.map_or(Ok(()), Err)?;
        world.resource_mut::<Chance>().players = game.policies.seat(spec, game.seats)?;

        let [mut footprints, other_footprints] = systems.initialize(&mut world, upkeep)?;
        reviews.iter().try_for_each(|review| review(&world, &footprints))?;
        let (round, others) = (&footprints[..], &other_footprints[..]);
        let survey = Survey { world: &world, edits: &edits, round, others, needs, spec };
        let ((choice, shortcut), own_rebuilds) = (survey.choose(&offers), systems.rebuild.len());
        shortcut.apply((&mut world, &mut state), &mut systems, &mut footprints)?;
        let first_result = systems.setup.len() + own_rebuilds;
        let results = &other_footprints[first_result..][..systems.results.len()];
        let messages = check_messages((&world, &state), &footprints, results)?;
        warn_of_scratch_in(results, &world, &state);
        upkeep.iter().for_each(|upkeep| (upkeep.run)(&mut world));
        state.keep_scratch_written_by(&footprints);

        let has_users_systems =
            !footprints.iter().chain(&other_footprints).all(Footprint::is_built_in);
        let is_checked = spec.mode == Mode::Exact
            || (has_users_systems && (!needs.reuse || spec.replicate < CHECKED_REPLICATES));
        let repeats = is_checked.then(|| RepeatCheck::new(repeated_streams));
        let checks = Checks { notes: spec.inputs.notes.clone(), repeats, writes: None, messages };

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
            draws_in_set_up: None,
            structural,
            uses_round,
            is_enumerated: false,
            has_users_systems,
            checks,
            has_unregistered_set_up: false,
            mode: spec.mode,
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
        checks.connect(world);
        checks.writes = self.has_users_systems.then(|| UnregisteredWrites::from_now(world, state));
        let rebuild = systems.rebuild.iter_mut();
        let rebuild = rebuild.filter(|rule| !is_for_restore || rule.origin.signature.is_built_in());
        for rule in systems.setup.iter_mut().chain(rebuild) {
            checks.before_system();
            rule.run_alone(world, 0)?;
            checks.look_at_messages(world, None, Ran::of(rule, 0))?;
            if !checks.after_system(world, state, Ran::of(rule, 0)) {
                continue;
            }
            self.draws_in_set_up.get_or_insert_with(|| rule.title());
            if self.mode == Mode::Exact {
                checks.notes.add(format!(
                    "warning: {} draws during set-up, so these are the odds of the one start that \
                     `seed` gives; draw in round 1 to follow every start, or use `mode = \"sample\"`",
                    rule.title(),
                ));
            }
        }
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
