//! A world and its rules, advanced one round at a time.
//!
//! The rules are run straight from their list. They are a chain already, so Bevy's `Schedule`
//! would add only the cost of building and walking its graph.

use std::fmt;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ReadOnlyQueryData, ReleaseStateQueryData};
use serde_json::Value;

use super::agent::roster;
use super::readout::{Column, read_fields};
use super::rule::{Footprint, Rule, blame, guarded};
use super::state::StateTypes;
use super::systems::Systems;
use super::tally::TallyEntry;
use super::tier::{Choice, Witnesses};
use super::timers::Timers;
use super::{AgentId, Chance, Contest, Fields, Needs, Plan, Recipe, Stage, Tier, View};
use crate::input::Error;

/// Rounds between looks at Bevy's change ticks, which must not be left to wrap around.
const TICK_CHECK_ROUNDS: u64 = 1 << 12;

/// The number of the round being run: 1 for the first, and 0 during set-up.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Round(u64);

impl Round {
    /// The number.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// One run of a model. Get one from [`Scenario::simulation`](crate::Scenario::simulation).
///
/// ```
/// use spinney::prelude::*;
///
/// let mut simulation = Scenario::open(&models::builtin(), "elves", &["grid=##"])?.simulation()?;
/// simulation.step()?;
/// assert_eq!(simulation.query::<&Position>()[0].cell(), ivec2(0, -1));
/// # Ok::<(), Error>(())
/// ```
pub struct Simulation {
    pub(super) world: World,
    pub(super) systems: Systems,
    catch_up: Option<Rule>,
    pub(super) state: StateTypes,
    pub(super) tallies: Vec<TallyEntry>,
    columns: Vec<Column>,
    contest: Contest,
    choice: Choice,
    /// The model's own resources that an extension has changed.
    pub(super) changed_types: Vec<ComponentId>,
    /// What the systems of a round touch, and what the rest do.
    pub(super) footprints: Vec<Footprint>,
    pub(super) other_footprints: Vec<Footprint>,
    /// Whether a round can spawn, despawn or insert.
    structural: bool,
    pub(super) uses_round: bool,
    uses_chance: bool,
    /// The state before set-up and the count of entities then, if the world can be reused.
    pub(super) blank: Option<(Vec<u8>, u32)>,
    pub(super) timers: Option<Timers>,
    pub(super) round: u64,
    /// Rounds run in this world, whatever their numbers.
    steps: u64,
    pub(super) finished: bool,
    /// A round that fails leaves the world half changed, so every later one fails the same way.
    pub(super) failure: Option<Error>,
}

impl Simulation {
    pub(super) fn assemble(plan: Plan, recipe: &Recipe, needs: Needs) -> Result<Self, Error> {
        let Plan {
            mut world,
            mut systems,
            mut state,
            tallies,
            columns,
            contest,
            shortcuts,
            edits,
            mistake,
            ..
        } = plan;
        mistake.map_or(Ok(()), Err)?;

        let [mut footprints, mut other_footprints] = systems.initialize(&mut world, true)?;
        let added = [&footprints[..], &other_footprints].concat();
        let fastest_allowed = recipe.fastest_tier;
        let witnesses =
            Witnesses { world: &world, edits: &edits, added: &added, needs, fastest_allowed };
        let (choice, shortcut) = witnesses.choose(shortcuts);
        let mut catch_up = shortcut.and_then(|shortcut| shortcut.apply(&mut systems));
        if let Some(rule) = &mut catch_up {
            rule.initialize(&mut world)?;
        }
        let [own, other] = systems.initialize(&mut world, false)?;
        footprints.extend(own);
        other_footprints.extend(other);
        state.keep_scratch_written_by(&footprints);

        let timers = recipe
            .stopwatch
            .as_ref()
            .map(|stopwatch| Timers::new(stopwatch, &choice, systems.schedule()));
        let structural = footprints.iter().any(|system| system.structural);
        let is_read = |id| footprints.iter().any(|system| system.reads(id));
        let (uses_round, uses_chance) = (
            is_read(world.register_component::<Round>()),
            is_read(world.register_component::<Chance>()),
        );
        Ok(Self {
            world,
            systems,
            catch_up,
            state,
            tallies,
            columns,
            contest,
            choice,
            changed_types: edits.changed_types,
            footprints,
            other_footprints,
            structural,
            uses_round,
            uses_chance,
            blank: None,
            timers,
            round: 0,
            steps: 0,
            finished: false,
            failure: None,
        })
    }

    pub(super) fn set_up(&mut self) -> Result<(), Error> {
        for rule in self.systems.setup.iter_mut().chain(&mut self.systems.rebuild) {
            rule.run_guarded(&mut self.world, 0)?;
        }
        self.state.forget_agents();
        self.state.reset_scratch(&mut self.world);
        Ok(())
    }

    /// Runs one round, unless the run has finished.
    pub fn step(&mut self) -> Result<(), Error> {
        if !self.finished {
            self.run_systems()?;
            self.state.reset_scratch(&mut self.world);
        }
        Ok(())
    }

    /// Runs one round like [`step`](Self::step), and returns the model's metrics as it ends.
    pub fn step_with_metrics(&mut self) -> Result<Fields, Error> {
        if !self.finished {
            self.run_systems()?;
        }
        let metrics = self.metrics();
        self.state.reset_scratch(&mut self.world);
        metrics
    }

    pub(crate) fn metrics(&mut self) -> Result<Fields, Error> {
        self.publish_round();
        read_fields(&mut self.systems.metrics, &mut self.world, self.round)
    }

    fn run_systems(&mut self) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        (self.round, self.steps) = (self.round + 1, self.steps + 1);
        if self.uses_round || self.structural {
            self.world.resource_mut::<Round>().0 = self.round;
        }
        if self.uses_chance || self.structural {
            self.world.resource_mut::<Chance>().round = self.round;
        }
        let Self { world, systems, timers, round, .. } = self;
        let mut running = 0;
        let finished = guarded(|| match timers {
            None => systems.run_round(world, &mut running, |_| ()),
            Some(timers) => {
                let agents = count_agents(world);
                timers.start_round();
                let finished = systems.run_round(world, &mut running, |system| timers.lap(system));
                timers.end_round(*round, agents);
                finished
            }
        });
        self.finished = finished.map_err(|error| {
            let name = systems.schedule().nth(running).map_or("", |(_, name)| name);
            self.failure.insert(blame(error, name, self.round)).clone()
        })?;
        if self.structural {
            self.state.forget_agents();
            world.clear_trackers();
        }
        if self.steps.is_multiple_of(TICK_CHECK_ROUNDS) {
            systems.check_change_ticks(world);
        }
        Ok(())
    }

    /// Gives the round to systems outside a round. Within one, it is only given where it is read.
    pub(super) fn publish_round(&mut self) {
        self.world.resource_mut::<Round>().0 = self.round;
        self.world.resource_mut::<Chance>().round = self.round;
    }

    /// How many rounds have been run.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// Whether the finishing condition has held.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    pub(crate) fn has_finishing_condition(&self) -> bool {
        self.systems.finish.is_some()
    }

    /// How the rules are being run.
    pub fn tier(&self) -> Tier {
        self.choice.tier
    }

    /// The world, for its resources and entities.
    pub fn world(&mut self) -> &World {
        self.publish_round();
        &self.world
    }

    /// The components of each agent that has them, in id order.
    pub fn query<D: ReadOnlyQueryData + ReleaseStateQueryData>(
        &mut self,
    ) -> Vec<D::Item<'_, 'static>> {
        let mut query = self.world.query::<(&AgentId, D)>();
        let items = query.iter(&self.world).map(|(&id, item)| (id, D::release_state(item)));
        let mut items: Vec<_> = items.collect();
        items.sort_unstable_by_key(|&(id, _)| id);
        items.into_iter().map(|(_, item)| item).collect()
    }

    /// The result as it stands.
    pub fn result(&mut self) -> Result<Fields, Error> {
        self.catch_up()?;
        read_fields(&mut self.systems.results, &mut self.world, self.round)
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        self.publish_round();
        match &mut self.catch_up {
            Some(rule) => rule.run_guarded(&mut self.world, self.round).map(drop),
            None => Ok(()),
        }
    }

    /// What the model shows of the state for which the result was last read.
    pub(crate) fn views(&mut self) -> Result<Vec<View>, Error> {
        let mut views = Vec::new();
        for rule in &mut self.systems.views {
            views.extend(rule.run_guarded(&mut self.world, self.round)?.unwrap_or_default());
        }
        Ok(views)
    }

    /// The systems of a round, in order.
    pub(crate) fn schedule(&self) -> impl Iterator<Item = (Stage, &str)> {
        self.systems.schedule()
    }

    pub(crate) fn contest(&self) -> &Contest {
        &self.contest
    }

    /// The headings of the table of agents.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let names = self.columns.iter().map(|column| column.name.clone());
        ["id".to_owned()].into_iter().chain(names).collect()
    }

    /// Hands `write` each row of the table of agents, in id order, after the value `first`.
    pub(crate) fn agent_rows(
        &mut self,
        first: Option<Value>,
        mut write: impl FnMut(&[Value]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut row = Vec::new();
        guarded(|| {
            for (id, agent) in roster(&mut self.world) {
                row.clear();
                row.extend(first.iter().cloned().chain([id.get().into()]));
                row.extend(self.columns.iter().map(|column| (column.read)(&self.world, agent)));
                write(&row)?;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Simulation");
        fields.field("round", &self.round).field("finished", &self.finished).finish_non_exhaustive()
    }
}

fn count_agents(world: &World) -> u64 {
    let Some(id) = world.component_id::<AgentId>() else { return 0 };
    let of_agents = world.archetypes().iter().filter(|archetype| archetype.contains(id));
    of_agents.map(|archetype| u64::from(archetype.len())).sum()
}
