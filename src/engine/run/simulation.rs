//! A world with its rules, and how far its run has got.

use std::fmt;

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ReadOnlyQueryData, ReleaseStateQueryData};
use bevy_ecs::world::World;

use super::checks::Checks;
use crate::base::Error;
use crate::engine::build::plan::Remark;
use crate::engine::footprints::plan::Footprints;
use crate::engine::report::json::Column;
use crate::engine::report::tally::TallyEntry;
use crate::engine::state::types::StateTypes;
use crate::engine::systems::lists::Systems;
use crate::engine::{
    AgentId, Chance, GameInfo, KeptTable, LaterMeans, Needs, Recycling, Round, RunSpec, SharedAxes,
    Snapshot, Stage, Tier,
};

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
    /// A query for `Chance`. Looking the resource up by its type would slow the search of a game.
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

/// What a world was built from.
pub(crate) struct Recipe {
    pub spec: RunSpec,
    pub needs: Needs,
    /// How many of its changes hold in this world.
    pub changes_made: usize,
}

/// How set-up went.
#[derive(Default)]
pub(crate) struct Start {
    /// What set-up started from, if the world can be reused.
    pub blank: Option<Blank>,
    /// Whether set-up started a stream of chance, if this world has been set up only once.
    pub has_drawn: bool,
    /// The round at which a checkpoint, a fork or a change last restored a state.
    pub restored_at: Option<u64>,
    /// The state that set-up left, if there are changes to come.
    pub state: Option<Snapshot>,
    /// Whether set-up changed a resource that is not registered.
    pub has_unregistered_write: bool,
    /// See [`Upkeep::fixtures`](crate::engine::Upkeep::fixtures).
    pub fixtures: u64,
}

/// A world before its set-up.
pub(crate) struct Blank {
    pub state: Vec<u8>,
    /// How many entities are not agents. A world is reused only while this and `fixtures` stay the same.
    pub other_entities: u32,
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

    /// The world, for its resources and entities.
    pub fn world(&mut self) -> &World {
        Recycling::forbid(&mut self.world);
        self.world_for_now()
    }

    /// The world, for a caller that keeps no `Entity` past the next round.
    pub(crate) fn world_for_now(&mut self) -> &World {
        if let Some(upkeep) = self.systems.upkeep {
            (upkeep.catch_up)(&mut self.world);
        }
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
