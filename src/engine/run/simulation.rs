//! A world and its rules, advanced one round at a time.
//!
//! The rules are run straight from their list. They are a chain already, so Bevy's `Schedule`
//! would add only the cost of building and walking its graph.

use std::fmt;

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ReadOnlyQueryData, ReleaseStateQueryData};
use serde_json::Value;

use super::changes::Recipe;
use super::checks::Checks;
use super::failure::{catch_failure, fail, name_the_system};
use super::round::Round;
use super::systems::Systems;
use super::timers::Timers;
use crate::base::Error;
use crate::engine::agents::ids::{agents_by_id, count_agents};
use crate::engine::build::plan::Remark;
use crate::engine::footprints::plan::Footprints;
use crate::engine::report::readout::{Column, read_fields};
use crate::engine::report::tally::TallyEntry;
use crate::engine::report::warm_up::{AFTER_WARM_UP, LaterMeans};
use crate::engine::state::reuse::Blank;
use crate::engine::state::types::StateTypes;
use crate::engine::{
    AgentId, Chance, Fields, GameInfo, KeptTable, Recycling, SharedAxes, Snapshot, Stage, Tier,
    View, WINNER,
};

/// Rounds between looks at Bevy's change ticks, which must not be left to wrap around.
const TICK_CHECK_ROUNDS: u32 = 1 << 12;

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
    pub(crate) world: World,
    pub(crate) systems: Systems,
    /// What those systems can do.
    pub(crate) footprints: Footprints,
    pub(crate) state: StateTypes,
    pub(crate) reports: Reports,
    pub(crate) checks: Checks,
    pub(crate) recipe: Recipe,
    pub(crate) start: Start,
    pub(crate) progress: Progress,
    pub(super) tier: Tier,
    /// Whether chance gives each outcome in turn, as it does in exact mode.
    pub(crate) is_enumerated: bool,
    /// Reaches `Chance` with no search for its type, which a search of a game would feel.
    pub(super) chance: QueryState<&'static mut Chance, Allow<Disabled>>,
}

/// What a run reports, beside its results, metrics and views, which are systems.
pub(crate) struct Reports {
    pub tallies: Vec<TallyEntry>,
    pub columns: Vec<Column>,
    pub remarks: Vec<Remark>,
    pub game: GameInfo,
    /// The model's own resources that an extension has changed.
    pub changed_types: Vec<ComponentId>,
    /// Whether the metrics of a round are lost once it has ended.
    pub metrics_read_scratch: bool,
    /// The last round that `later_means` leaves out, if they are wanted.
    pub warm_up: Option<u64>,
    pub later_means: LaterMeans,
    /// The metrics of every round, once a caller has asked for them.
    pub history: Option<KeptTable>,
    pub shared_axes: SharedAxes,
}

/// How set-up went.
#[derive(Default)]
pub(crate) struct Start {
    /// What it started from, if the world can be reused.
    pub blank: Option<Blank>,
    /// Whether it started a stream of chance, if this world has been set up only once.
    pub has_drawn: bool,
    /// The round at which a checkpoint, a fork or a change last restored a state over it.
    pub restored_at: Option<u64>,
    /// The state that it left, if there are changes to come.
    pub state: Option<Snapshot>,
    /// Whether it changed a resource that is not registered.
    pub has_unregistered_write: bool,
    /// See [`Upkeep::fixtures`](crate::engine::Upkeep::fixtures).
    pub fixtures: u64,
}

/// How far the run has got.
#[derive(Default)]
pub(crate) struct Progress {
    pub round: u64,
    /// Rounds run in this world, whatever their numbers. It wraps.
    pub steps: u32,
    pub finished: bool,
    /// A round that fails leaves the world half changed, so every later one fails the same way.
    pub failure: Option<Error>,
}

impl Progress {
    pub fn last_whole_round(&self) -> u64 {
        self.round - u64::from(self.failure.is_some())
    }
}

impl Simulation {
    /// Runs one round, unless the run has finished.
    #[inline]
    pub fn step(&mut self) -> Result<(), Error> {
        if self.reports.warm_up.is_some() || self.reports.history.is_some() {
            return self.step_with_metrics_if(|_| false).map(drop);
        }
        if !self.progress.finished {
            self.run_systems(None)?;
            self.state.reset_scratch(&mut self.world);
        }
        Ok(())
    }

    /// Runs one round like [`step`](Self::step), and returns the model's metrics as it ends.
    pub(crate) fn step_with_metrics(&mut self) -> Result<Fields, Error> {
        self.step_with_metrics_if(|_| true).map(Option::unwrap_or_default)
    }

    /// The same, if `wants` says so, which is told whether the run has finished.
    pub(crate) fn step_with_metrics_if(
        &mut self,
        wants: impl FnOnce(bool) -> bool,
    ) -> Result<Option<Fields>, Error> {
        if self.progress.finished {
            return wants(true).then(|| self.read_metrics()).transpose();
        }
        self.run_systems(None)?;
        self.end_round(wants(self.progress.finished))
    }

    /// Reads the metrics, while what lasts only for the round is still there, and clears that.
    fn end_round(&mut self, wants_metrics: bool) -> Result<Option<Fields>, Error> {
        let is_warm = self.reports.warm_up.is_some_and(|last| self.progress.round > last);
        let is_read = wants_metrics || is_warm || self.reports.history.is_some();
        let metrics = is_read.then(|| self.read_metrics()).transpose();
        self.state.reset_scratch(&mut self.world);
        if let Some(history) = &self.reports.history {
            // A round whose metrics fail has an empty row.
            let round = ("round".to_owned(), self.progress.round.into());
            let read = metrics.iter().flatten().flatten();
            history.add([(&round.0, &round.1)].into_iter().chain(read));
        }
        let metrics = metrics?;
        metrics
            .iter()
            .filter(|_| is_warm)
            .for_each(|metrics| self.reports.later_means.add(metrics));
        Ok(metrics.filter(|_| wants_metrics))
    }

    pub(crate) fn read_metrics(&mut self) -> Result<Fields, Error> {
        self.publish_round();
        let Self { systems, world, progress, .. } = self;
        let metrics = read_fields(&mut systems.metrics, world, progress.round)?;
        self.refuse_a_lost_order().map(|()| metrics)
    }

    /// Runs one round, and returns a digest of the registered state after each of its systems,
    /// and the metrics if they are wanted.
    pub(crate) fn step_with_digests(
        &mut self,
        reads_metrics: bool,
    ) -> Result<(Vec<u64>, Fields), Error> {
        let mut digests = Vec::new();
        self.run_systems(Some(&mut digests))?;
        Ok((digests, self.end_round(reads_metrics)?.unwrap_or_default()))
    }

    #[inline]
    fn run_systems(&mut self, digests: Option<&mut Vec<u64>>) -> Result<(), Error> {
        if let Some(failure) = &self.progress.failure {
            return Err(failure.clone());
        }
        let round = self.progress.round + 1;
        if !self.lacks_the_changes_of(round) {
            return self.run_round(digests);
        }
        let ran = self.make_changes().and_then(|()| self.run_round(digests));
        ran.and_then(|()| self.refuse_lost_ticks()).inspect_err(|error| {
            (self.progress.round, self.progress.failure) = (round, Some(error.clone()));
        })
    }

    fn run_round(&mut self, digests: Option<&mut Vec<u64>>) -> Result<(), Error> {
        self.progress.round += 1;
        self.progress.steps = self.progress.steps.wrapping_add(1);
        if self.footprints.reads_round || self.footprints.is_structural {
            let is_withheld = self.is_enumerated && !self.footprints.reads_round;
            *self.world.resource_mut() =
                if is_withheld { Round::WITHHELD } else { Round(self.progress.round) };
        }
        if self.footprints.reads_chance || self.footprints.is_structural {
            let round = self.progress.round;
            self.chance().begin_round(round);
        }
        let mut running = 0;
        let ran = catch_failure(|| {
            self.progress.finished = match self.checks.are_on() || digests.is_some() {
                true => self.run_with_checks(&mut running, digests)?,
                false => self.systems.run_round(&mut self.world, &mut running, |_, _| ())?,
            };
            Ok(())
        });
        ran.map_err(|error| self.fail_at(running, error))?;
        if self.footprints.is_structural {
            self.end_a_structural_round()?;
        }
        if self.progress.steps.is_multiple_of(TICK_CHECK_ROUNDS) {
            self.systems.check_change_ticks(&mut self.world);
        }
        Ok(())
    }

    #[inline(never)]
    fn run_with_checks(
        &mut self,
        running: &mut usize,
        mut digests: Option<&mut Vec<u64>>,
    ) -> Result<bool, Error> {
        let Self { world, systems, state, checks, progress, .. } = self;
        let agents = checks.timers.as_ref().map_or(0, |_| count_agents(world));
        checks.timers.iter_mut().for_each(Timers::start_round);
        let finished = systems.run_round(world, running, |world, system| {
            checks
                .look_at_messages(world, Some(system.place), system)
                .unwrap_or_else(|error| fail(error));
            checks.after_system(world, state, system);
            checks.timers.iter_mut().for_each(|timers| timers.lap(system.place));
            digests.iter_mut().for_each(|digests| digests.push(state.digest(world)));
        });
        if let Some(timers) = &mut checks.timers {
            timers.end_round(world, progress.round, agents);
            if systems.has_fallen_back {
                timers.fall_back();
            }
        }
        finished
    }

    /// Names the system at a place in the round in its error, with which every later round will fail.
    #[cold]
    fn fail_at(&mut self, place: usize, error: Error) -> Error {
        let title = self.systems.at(place).map(|(name, origin)| origin.title(name));
        let error = name_the_system(error, &title.unwrap_or_default(), self.progress.round);
        self.progress.failure.insert(error).clone()
    }

    #[inline(never)]
    fn end_a_structural_round(&mut self) -> Result<(), Error> {
        if self.systems.has_fallen_back {
            self.state.resume_resets();
        }
        self.state.forget_agents();
        self.world.clear_trackers();
        let refused = self.checks.strays.refuse(&mut self.world);
        refused.map_err(|error| self.progress.failure.insert(error).clone())?;
        self.refuse_a_lost_order()
    }

    /// Whether the finishing condition reads only what is saved or constant, and changes nothing.
    pub(crate) fn finishes_by_state_alone(&self) -> bool {
        let clocks = [self.world.component_id::<Chance>(), self.world.component_id::<Round>()];
        let mut unsaved = self.state.unsaved_types().chain(clocks.into_iter().flatten());
        let finish = self.footprints.round.last().filter(|_| self.has_finishing_condition());
        !self.footprints.is_structural
            && finish
                .is_some_and(|finish| !finish.may_write() && !unsaved.any(|id| finish.reads(id)))
    }

    /// Takes the finishing condition out of the round, for a caller that asks it of each state.
    pub(crate) fn finish_only_when_judged(&mut self) {
        self.systems.finish.iter_mut().for_each(|finish| finish.is_skipped = true);
    }

    /// Whether the finishing condition holds now.
    pub(crate) fn judge(&mut self) -> Result<bool, Error> {
        let Some(finish) = &mut self.systems.finish else { return Ok(false) };
        Ok(finish.run_alone(&mut self.world, self.progress.round)? == Some(true))
    }

    #[inline]
    pub(crate) fn chance(&mut self) -> &mut Chance {
        let chance = self.chance.iter_mut(&mut self.world).next();
        chance.expect("no system removes `Chance`").into_inner()
    }

    /// Gives the round to systems outside a round. Within one, it is only given where it is read.
    pub(crate) fn publish_round(&mut self) {
        self.world.resource_mut::<Round>().0 = self.progress.round;
        self.world.resource_mut::<Chance>().set_round(self.progress.round);
    }

    /// How many rounds have been run.
    pub fn round(&self) -> u64 {
        self.progress.round
    }

    /// Whether the finishing condition has held.
    pub fn is_finished(&self) -> bool {
        self.progress.finished
    }

    pub(crate) fn has_finishing_condition(&self) -> bool {
        self.systems.finish.is_some()
    }

    /// How the rules are being run.
    pub fn tier(&self) -> Tier {
        if self.systems.has_fallen_back { Tier::Entities } else { self.tier }
    }

    /// Leaves the engine's notes on a run that has ended.
    pub(crate) fn remark(&self, is_one_of_many: bool) {
        let notes =
            self.reports.remarks.iter().filter_map(|note| note(&self.world, is_one_of_many));
        let since = self.start.restored_at.filter(|&round| round > 0);
        let since = since.map_or(String::new(), |round| format!(" (counted after round {round})"));
        notes.for_each(|note| self.checks.notes.add(note + &since));
        if let Some(change) = self.recipe.spec.changes.list().get(self.recipe.changes_made) {
            let subject = if is_one_of_many { "one run or more" } else { "the run" };
            self.checks.notes.add(format!(
                "warning: {subject} ended before the change after round {} took effect",
                change.after
            ));
        }
    }

    /// The world, for its resources and entities.
    pub fn world(&mut self) -> &World {
        Recycling::forbid(&mut self.world);
        self.world_for_now()
    }

    /// The same, for a caller that keeps no `Entity` past the next round.
    pub(crate) fn world_for_now(&mut self) -> &World {
        self.systems.upkeep.iter().for_each(|upkeep| (upkeep.catch_up)(&mut self.world));
        self.publish_round();
        &self.world
    }

    /// The components of each agent that has them, in id order.
    pub fn query<D: ReadOnlyQueryData + ReleaseStateQueryData>(
        &mut self,
    ) -> Vec<D::Item<'_, 'static>> {
        Recycling::forbid(&mut self.world);
        let mut query = self.world.query::<(&AgentId, D)>();
        let items = query.iter(&self.world).map(|(&id, item)| (id, D::release_state(item)));
        let mut items: Vec<_> = items.collect();
        items.sort_unstable_by_key(|&(id, _)| id);
        items.into_iter().map(|(_, item)| item).collect()
    }

    /// The result as it stands.
    pub fn result(&mut self) -> Result<Fields, Error> {
        self.publish_round();
        let mut result = self.read_results()?;
        self.systems.results.iter().try_for_each(|result| result.rule.refuse_scratch_counts())?;
        self.refuse_a_lost_order()?;
        if let Some(last) = self.reports.warm_up {
            if self.systems.metrics.is_empty() {
                self.checks.notes.add("warning: the model has no metrics for `warm_up` to average");
            } else if self.progress.finished
                && self.progress.round <= last
                && self.reports.later_means.is_empty()
            {
                self.checks.notes.add(format!(
                    "warning: one run or more finished within its `warm_up`; `{AFTER_WARM_UP}` leaves those out"
                ));
            }
            result.insert(AFTER_WARM_UP.to_owned(), self.reports.later_means.field());
        }
        let winner =
            self.reports.game.seats.and_then(|seats| Some((result.get(WINNER)?.as_u64()?, seats)));
        if let Some((seat, seats)) =
            winner.filter(|&(seat, seats)| !(1..=seats as u64).contains(&seat))
        {
            return Err(Error::run(format!("the winner is {seat}, which is no seat")).help(
                format!("seats count from 1 to {seats}; return `None` where nobody has won"),
            ));
        }
        Ok(result)
    }

    /// A hash of the result as it stands, which leaves no trace in the run. `None` if it fails.
    pub(crate) fn hash_of_result(&mut self) -> Option<u64> {
        let results = self.systems.results.iter();
        let last_runs: Vec<_> = results.map(|result| result.rule.system.get_last_run()).collect();
        self.publish_round();
        let result = read_fields(&mut self.systems.results, &mut self.world, self.progress.round);
        for (result, tick) in self.systems.results.iter_mut().zip(last_runs) {
            result.rule.system.set_last_run(tick);
        }
        Some(xxhash_rust::xxh3::xxh3_64(Value::from(result.ok()?).to_string().as_bytes()))
    }

    /// What the model shows of the state for which the result was last read: above that, and below.
    pub(crate) fn views(&mut self) -> Result<[Vec<View>; 2], Error> {
        let mut views = [Vec::new(), Vec::new()];
        for (place, rule) in self.systems.views.iter_mut().enumerate() {
            let own = rule.run_as_report(&mut self.world, self.progress.round)?.unwrap_or_default();
            rule.refuse_scratch_counts()?;
            views[usize::from(place >= self.systems.first_views)].extend(own);
        }
        Ok(views)
    }

    /// What messages call a system of the round, by its place.
    pub(crate) fn system_title(&self, place: usize) -> Option<String> {
        self.footprints.round.get(place).map(|system| system.title())
    }

    /// The systems of a round, in order.
    pub(crate) fn schedule(&self) -> impl Iterator<Item = (Stage, &str)> {
        self.systems.schedule()
    }

    pub(crate) fn game(&self) -> &GameInfo {
        &self.reports.game
    }

    /// The headings of the table of agents.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let names = self.reports.columns.iter().map(|column| column.name.clone());
        ["id".to_owned()].into_iter().chain(names).collect()
    }

    /// Hands `write` each row of the table of agents, in id order, after the value `first`.
    pub(crate) fn agent_rows(
        &mut self,
        first: Option<Value>,
        mut write: impl FnMut(&[Value]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut row = Vec::new();
        catch_failure(|| {
            for (id, agent) in agents_by_id(&mut self.world) {
                row.clear();
                row.extend(first.iter().cloned().chain([id.get().into()]));
                self.cells_of(id, agent).try_for_each(|cell| cell.map(|cell| row.push(cell)))?;
                write(&row)?;
            }
            Ok(())
        })
    }

    fn cells_of(&self, id: AgentId, agent: Entity) -> impl Iterator<Item = Result<Value, Error>> {
        self.reports.columns.iter().map(move |Column { name, read }| {
            let value = read(&self.world, agent).settle_cell(name, &self.checks.notes);
            value.map_err(|error| error.within(format!("the row of agent {id}")))
        })
    }

    /// The columns of one agent, if it is there.
    pub(crate) fn row_of(&mut self, id: AgentId) -> Result<Option<Fields>, Error> {
        let mut all = self.world.query::<(Entity, &AgentId)>();
        let Some((agent, _)) = all.iter(&self.world).find(|&(_, &own)| own == id) else {
            return Ok(None);
        };
        let cells = self.reports.columns.iter().zip(self.cells_of(id, agent));
        cells
            .map(|(column, cell)| Ok((column.name.clone(), cell?)))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Simulation");
        fields
            .field("round", &self.progress.round)
            .field("finished", &self.progress.finished)
            .finish_non_exhaustive()
    }
}
