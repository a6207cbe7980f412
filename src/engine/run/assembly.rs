//! Turns a plan into a simulation, and sets it up for round 1.

use bevy_ecs::world::World;

use super::checks::Checks;
use super::mistakes::{
    refuse_change_filters_on_loops, refuse_conflicts_with_loops, refuse_scratch_in,
};
use super::simulation::{Progress, Recipe, Reports, Start};
use crate::base::Error;
use crate::engine::build::messages::check_messages;
use crate::engine::build::race::is_only_a_race;
use crate::engine::build::reward::keep_or_drop_the_reward;
use crate::engine::footprints::plan::Footprints;
use crate::engine::profile::timers::Timers;
use crate::engine::state::unregistered::UnregisteredWrites;
use crate::engine::systems::lists::EndedSystem;
use crate::engine::{
    Chance, Declaration, Footprint, Needs, Plan, Recycling, Round, RunSpec, Simulation, Survey,
    Tier,
};

impl Simulation {
    pub(crate) fn assemble(mut plan: Plan, spec: &RunSpec, needs: Needs) -> Result<Self, Error> {
        plan.offer_a_reward();
        let Plan { mut world, mut systems, mut state, mut game, edits, .. } = plan;
        if let Some(mistake) = plan.mistake {
            return Err(mistake);
        }
        world.resource_mut::<Chance>().players = game.policies.seat(
            spec.policy.as_ref(),
            game.seats,
            spec.best_options.as_ref(),
            &spec.inputs.notes,
        )?;

        let mut footprints = systems.initialize(&mut world)?;
        keep_or_drop_the_reward(&mut world, &mut systems, &mut footprints, &mut plan.tallies)?;
        if game.is_a_race && !(plan.tallies.is_empty() && is_only_a_race(&footprints)) {
            game.solver = None;
        }
        for movers in plan.movers {
            movers.complete(&mut world, &mut systems, &mut footprints.round)?;
        }
        refuse_conflicts_with_loops(footprints.all(), &plan.indexes)?;
        refuse_change_filters_on_loops(footprints.all().collect(), &world)?;
        let files = Vec::from_iter(footprints.all().map(|system| system.origin.location.file()));
        let unused_declarations = Declaration::register_all(&mut world, &mut state, files);
        let sees_an_entity = |system: &Footprint| {
            let has_an_index = plan.indexes.iter().any(|&id| system.reads_outside_loops(id));
            !system.origin.is_bookkeeping && (has_an_index || system.may_see_an_entity())
        };
        let of_the_model = footprints.all().filter(|system| !system.origin.is_bookkeeping);
        let written = of_the_model.flat_map(Footprint::types_with_ticks).collect();
        let mut recycling = world.resource_mut::<Recycling>();
        recycling.written_types = written;
        recycling.is_allowed =
            spec.fastest_tier > Tier::Entities && !footprints.all().any(sees_an_entity);
        plan.reviews.iter().try_for_each(|review| review(&world, &footprints.round))?;
        let between_rounds = footprints.results.iter().chain(&footprints.views);
        refuse_scratch_in(between_rounds, &plan.shown_types, &world, &state)?;
        let is_read_by_a_metric = |id| footprints.metrics.iter().any(|metric| metric.reads(id));
        let metrics_read_scratch = state.scratch_types().any(is_read_by_a_metric);

        let survey = Survey { world: &world, edits: &edits, systems: &footprints, needs, spec };
        let (choice, shortcut) = survey.choose(&plan.offers);
        shortcut.apply(&mut world, &mut state, &mut systems, &mut footprints.round)?;
        sum_up(&mut footprints, &world);
        let messages = check_messages(&world, &state, &footprints.round)?;
        if let Some(upkeep) = systems.upkeep {
            (upkeep.run)(&mut world);
        }
        state.keep_scratch_written_by(&footprints.round);

        let sink = spec.timings_sink.as_ref();
        let timers = sink.map(|sink| Timers::new(sink, &choice, systems.schedule()));
        Ok(Self {
            chance: world.query_filtered(),
            world,
            systems,
            footprints,
            state,
            tier: choice.tier,
            reports: Reports {
                tallies: plan.tallies,
                columns: plan.columns,
                remarks: plan.remarks,
                game,
                changed_types: edits.changed_types,
                metrics_read_scratch,
                warm_up: spec.warm_up,
                later_means: Default::default(),
                history: None,
                shared_axes: plan.shared_axes,
            },
            checks: Checks {
                notes: spec.inputs.notes.clone(),
                writes: None,
                unused_declarations,
                messages,
                watches: plan.watches,
                timers,
            },
            recipe: Recipe { spec: spec.clone(), needs, changes_made: 0 },
            start: Start::default(),
            progress: Progress::default(),
            is_enumerated: false,
        })
    }

    /// Runs set-up. If a restore is to follow, the model's own derived types are left for that to build.
    pub(crate) fn set_up(&mut self, is_for_restore: bool) -> Result<(), Error> {
        let Self { world, systems, footprints, state, checks, start, .. } = self;
        let upkeep = systems.upkeep;
        if let Some(upkeep) = upkeep {
            (upkeep.make_ready_for)(world, &Vec::from_iter(footprints.all()));
        }
        world.resource_mut::<Chance>().begin_round(0);
        checks.writes = Some(UnregisteredWrites::from_now(world, state));
        let rebuild = systems.rebuild.iter_mut();
        let rebuild = rebuild.filter(|rule| !is_for_restore || rule.origin.is_bookkeeping);
        let set_up = systems.setup.iter_mut().map(|rule| (rule, false));
        for (rule, is_rebuild) in set_up.chain(rebuild.map(|rule| (rule, true))) {
            if is_rebuild { rule.run_as_rebuild(world, 0) } else { rule.run_alone(world, 0) }?;
            checks.look_at_messages(world, None, EndedSystem::of(rule, 0))?;
            checks.after_system(world, state, EndedSystem::of(rule, 0));
        }
        start.has_drawn = world.resource::<Chance>().starts.are_any();
        // Each world that is built from one `RunSpec` has the same set-up, so such a write
        // only matters when a world is reused.
        start.has_unregistered_write = checks.writes.take().is_some_and(|all| all.first.is_some());
        checks.writes =
            footprints.is_structural.then(|| UnregisteredWrites::from_now(world, state));
        checks.unused_declarations.refuse(world)?;
        state.find_late_resources(world);
        if let Some(upkeep) = upkeep {
            start.fixtures = (upkeep.fixtures)(world);
            (upkeep.make_ready_for)(world, &Vec::from_iter(footprints.after_set_up()));
        }
        state.forget_agents();
        state.reset_scratch(world);
        if !self.recipe.spec.changes.list().is_empty() {
            self.start.state = Some(self.snapshot()?);
        }
        Ok(())
    }
}

/// Works out what follows for every round, once its systems are final.
fn sum_up(footprints: &mut Footprints, world: &World) {
    let is_read = |id| footprints.round.iter().any(|system| system.reads(id));
    footprints.reads_round = world.component_id::<Round>().is_some_and(is_read);
    footprints.reads_chance = world.component_id::<Chance>().is_some_and(is_read);
    footprints.is_structural = footprints.round.iter().any(|system| system.is_structural);
}
