//! The list of rules that a model writes and an extension edits.

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::prelude::*;

use super::movers::Movers;
use super::survey::Offer;
use crate::base::{Error, Notes, did_you_mean};
use crate::engine::agents::ids::NextId;
use crate::engine::footprints::system::{Author, Origin};
use crate::engine::report::json::Column;
use crate::engine::report::tally::TallyEntry;
use crate::engine::state::types::StateTypes;
use crate::engine::systems::lists::Systems;
use crate::engine::systems::rule::Rule;
use crate::engine::tiers::edits::Edits;
use crate::engine::{
    AgentId, AlreadyLeft, Chance, Footprint, GameInfo, Limits, Mode, Odds, ParameterList,
    Recycling, Round, RunSpec, Stage, Tier, WorkAhead, short_name,
};
use crate::input::Inputs;

/// A simulation being laid out: its resources, its systems in order, and what it reports.
///
/// Systems are ordinary Bevy systems, and may return a `Result`. Each is known by its function's
/// name; `spinney models NAME` lists them. A mistake, such as an unknown name, becomes an error
/// when the simulation is built.
///
/// ```
/// use spinney::prelude::*;
///
/// fn double(mut throw: ResMut<models::dice::Throw>) {
///     throw.sum *= 2;
/// }
///
/// let registry = models::builtin().extend("dice", |plan| {
///     plan.add_after("roll", double).result("round", |round: Res<Round>| round.get());
/// });
/// let outcome = spinney::run(&Scenario::open(&registry, "dice", &["rounds=1"])?)?;
/// assert_eq!(outcome.result["scores"][0], 6);
/// # Ok::<(), Error>(())
/// ```
///
#[doc = include_str!("../rules.md")]
pub struct Plan {
    pub(crate) world: World,
    pub(crate) systems: Systems,
    pub(crate) state: StateTypes,
    pub(crate) columns: Vec<Column>,
    pub(crate) shared_axes: SharedAxes,
    pub(crate) offers: Vec<(Tier, Offer)>,
    pub(crate) watches: Vec<Watch>,
    /// Checks that look over the systems of a round, and may refuse them.
    pub(crate) reviews: Vec<Review>,
    pub(crate) movers: Vec<Movers>,
    /// How often [`spawn`](Self::spawn) has been called.
    pub(crate) populations: usize,
    /// The resources through which a system can find entities by where they are.
    pub(crate) indexes: Vec<ComponentId>,
    /// What may leave a note on a run that has ended.
    pub(crate) remarks: Vec<Remark>,
    pub(crate) tallies: Vec<TallyEntry>,
    pub(crate) game: GameInfo,
    pub(crate) edits: Edits,
    pub(crate) mistake: Option<Error>,
    /// The types that columns and pictures read, each with what reads it.
    pub(crate) shown_types: Vec<(String, ComponentId)>,
    /// The system that was added last.
    pub(super) latest: Option<Latest>,
    pub(crate) inputs: Inputs,
    /// Who is adding systems now.
    pub(super) author: Author,
    mode: Mode,
    fastest_tier: Tier,
}

/// See [`Plan::watch`](crate::Plan::watch).
pub(crate) type Watch = Box<dyn Fn() -> Result<Option<String>, Error> + Send + Sync>;

/// The title of each chart that has several metrics, and their names.
pub(crate) type SharedAxes = Vec<(String, Vec<String>)>;

/// Where the system that was added last is.
#[derive(Clone, Copy)]
pub(super) enum Latest {
    Rule(usize),
    Finish,
    SetUp(usize),
    Rebuild,
    Result,
    Metric,
    /// Both a result and a metric.
    Measure,
    View(usize),
}

/// Gives a note on a run that has ended, if there is one. It is told whether the run is one of many.
pub(crate) type Remark = fn(&World, bool) -> Option<String>;

type Review = fn(&World, &[Footprint]) -> Result<(), Error>;

impl Plan {
    pub(crate) fn new(spec: &RunSpec) -> Self {
        let mut world = World::new();
        let agent_id = world.register_component::<AgentId>();
        world.get_resource_or_init::<Recycling>().own_types.push(agent_id);
        world.init_resource::<AlreadyLeft>();
        world.init_resource::<NextId>();
        world.init_resource::<Round>();
        world.insert_resource(Chance::new(spec.seed, spec.replicate));
        world.insert_resource(spec.backend);
        world.insert_resource(spec.inputs.notes.clone());
        let mut state = StateTypes::default();
        state.add_unsaved::<NextId>(&mut world);
        state.add_unsaved::<Round>(&mut world);
        state.add_unsaved::<Chance>(&mut world);
        state.add_unsaved::<Recycling>(&mut world);
        state.add_unsaved::<AlreadyLeft>(&mut world);
        if spec.timings_sink.is_some() {
            world.init_resource::<WorkAhead>();
            state.add_unsaved::<WorkAhead>(&mut world);
        }
        state.mark_as_bookkeeping(0);
        Self {
            world,
            systems: Systems::default(),
            state,
            columns: Vec::new(),
            shared_axes: Vec::new(),
            offers: Vec::new(),
            watches: Vec::new(),
            author: if spec.model.code.is_built_in() {
                Author::BuiltInModel
            } else {
                Author::Model
            },
            reviews: Vec::new(),
            movers: Vec::new(),
            populations: 0,
            indexes: Vec::new(),
            remarks: Vec::new(),
            tallies: Vec::new(),
            game: GameInfo::default(),
            edits: Edits::default(),
            mistake: None,
            shown_types: Vec::new(),
            latest: None,
            inputs: spec.inputs.clone(),
            mode: spec.mode,
            fastest_tier: spec.fastest_tier,
        }
    }

    pub(crate) fn begin_extensions(&mut self) {
        let types = self.world.components().iter_registered();
        self.game.solver = None;
        self.author = Author::Extension;
        self.latest = None;
        self.edits.model_types = Some(types.map(|(id, _)| id).collect());
    }

    #[track_caller]
    pub(super) fn rule<Out: 'static, M: ParameterList>(
        &self,
        system: impl IntoSystem<(), Out, M>,
    ) -> Rule<Out> {
        Rule::new(system, self.author)
    }

    /// Whether the model that is being laid out comes with Spinney.
    pub(crate) fn is_built_in(&self) -> bool {
        self.author == Author::BuiltInModel
    }

    fn alter(&mut self, change: impl FnOnce() -> String) {
        if self.author == Author::Extension {
            self.edits.alteration.get_or_insert_with(change);
        }
    }

    fn alter_type<T: Component>(&mut self) {
        if let Some(id) = self.world.component_id::<T>()
            && self.edits.model_types.as_ref().is_some_and(|types| types.contains(&id))
        {
            self.edits.changed_types.push(id);
        }
    }

    fn find(&mut self, name: &str) -> Option<usize> {
        self.add_movers_named(name);
        let names = self.systems.rules.iter().map(|(_, rule)| rule.name.as_str());
        let mut places = names.clone().enumerate().filter(|&(_, known)| known == name);
        let error = match (places.next(), places.next()) {
            (Some((index, _)), None) => return Some(index),
            (Some(_), Some(_)) => Error::run(format!("two systems are named `{name}`"))
                .help("give one another name, with `.named(…)` after you add it"),
            (None, _) if self.systems.finish.as_ref().is_some_and(|rule| rule.name == name) => {
                Error::run(format!("`{name}` is the finishing condition, which always runs last"))
                    .help("replace it with `finish_when`, or run before it in `Stage::Observe`")
            }
            (None, _) => {
                Error::run(format!("there is no system `{name}`")).help(did_you_mean(name, names))
            }
        };
        self.mistake.get_or_insert(error);
        None
    }
}

/// # Resources
impl Plan {
    /// A resource that only outputs read, so that changing it is no change to the rules.
    pub(crate) fn for_outputs<R: Resource<Mutability = Mutable> + Default>(
        &mut self,
    ) -> Mut<'_, R> {
        self.world.get_resource_or_init()
    }

    /// Notes that an output reads `T` between rounds. `reader` is as in "the column `age`".
    pub(crate) fn shows<T: Component>(&mut self, reader: String) {
        let id = self.world.register_component::<T>();
        self.shown_types.push((reader, id));
    }

    pub(crate) fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// How the scenario will be driven.
    pub(crate) fn mode(&self) -> Mode {
        self.mode
    }

    /// Where to leave remarks for the user. Systems take `Res<Notes>`.
    pub fn notes(&self) -> &Notes {
        &self.inputs.notes
    }

    /// Adds a resource, or replaces one of the same type.
    pub fn insert<R: Resource>(&mut self, resource: R) -> &mut Self {
        self.alter_type::<R>();
        self.world.insert_resource(resource);
        self
    }

    /// Changes a resource that is already there.
    pub fn edit<R: Resource<Mutability = Mutable>>(
        &mut self,
        edit: impl FnOnce(&mut R),
    ) -> &mut Self {
        self.alter_type::<R>();
        match self.world.get_resource_mut::<R>() {
            Some(mut resource) => edit(&mut resource),
            None => {
                let name = short_name(std::any::type_name::<R>());
                self.mistake
                    .get_or_insert(Error::run(format!("there is no resource `{name}` to edit")));
            }
        }
        self
    }

    /// Gives every agent a default `C` when it is spawned.
    pub fn attach<C: Component + Default>(&mut self) -> &mut Self {
        self.attach_to::<AgentId, C>()
    }

    /// Gives every entity with an `Owner` a default `C` when it is spawned.
    pub(crate) fn attach_to<Owner: Component, C: Component + Default>(&mut self) -> &mut Self {
        if let Err(error) = self.world.try_register_required_components::<Owner, C>() {
            let name = short_name(std::any::type_name::<C>());
            self.mistake.get_or_insert(Error::run(format!("cannot attach `{name}`: {error}")));
        }
        self
    }
}

/// # Rules
impl Plan {
    /// Adds a system that runs once, before round 1. Spawn the first agents here.
    #[track_caller]
    pub fn setup<M: ParameterList>(&mut self, system: impl IntoSystem<(), (), M>) -> &mut Self {
        self.latest = Some(Latest::SetUp(self.systems.setup.len()));
        self.systems.setup.push(self.rule(system));
        self
    }

    /// Adds a set-up system that runs before any other.
    #[track_caller]
    pub(crate) fn setup_first<M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        self.systems.setup.insert(0, self.rule(system));
        self.latest = Some(Latest::SetUp(0));
        self
    }

    /// Has set-up hand what `source` returns to `keep`. `finish` runs once after all such calls that
    /// follow each other.
    #[track_caller]
    pub(crate) fn setup_in_batch<T: 'static, M: ParameterList, K: ParameterList>(
        &mut self,
        source: impl IntoSystem<(), T, M>,
        keep: impl IntoSystem<In<T>, (), K>,
        finish: impl Fn(&mut World) -> Result + Copy + Send + Sync + 'static,
    ) -> &mut Self {
        if self.systems.setup.last().is_none_or(|last| !last.origin.is(finish)) {
            self.setup(finish).stateless();
            if let Some(rule) = self.systems.setup.last_mut() {
                rule.origin.is_bookkeeping = true;
            }
        }
        let name = short_name(std::any::type_name_of_val(&source));
        let mut origin = Origin::of(&source, self.author);
        origin.outline = origin.outline.piped_to::<K>();
        let mut rule =
            Rule::with_origin(Box::new(IntoSystem::into_system(source.pipe(keep))), origin);
        rule.name = name;
        let place = self.systems.setup.len() - 1;
        self.systems.setup.insert(place, rule);
        self.latest = Some(Latest::SetUp(place));
        self
    }

    /// Adds a system at the end of a stage.
    #[track_caller]
    pub fn add<M: ParameterList>(
        &mut self,
        stage: Stage,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        let index = self.systems.rules.partition_point(|&(other, _)| other <= stage);
        self.systems.rules.insert(index, (stage, self.rule(system)));
        self.latest = Some(Latest::Rule(index));
        self
    }

    /// Adds a system just before the one called `name`, in the same stage.
    #[track_caller]
    pub fn add_before<M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        self.add_beside(name, 0, self.rule(system))
    }

    /// Adds a system just after the one called `name`, in the same stage.
    #[track_caller]
    pub fn add_after<M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        self.add_beside(name, 1, self.rule(system))
    }

    fn add_beside(&mut self, name: &str, offset: usize, rule: Rule) -> &mut Self {
        if let Some(index) = self.find(name) {
            self.systems.rules.insert(index + offset, (self.systems.rules[index].0, rule));
            self.latest = Some(Latest::Rule(index + offset));
        }
        self
    }

    /// Puts a system in the place of the one called `name`.
    #[track_caller]
    pub fn replace<M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        if let Some(index) = self.find(name) {
            self.alter(|| format!("`{name}` was replaced"));
            self.note_removal(index);
            self.systems.rules[index].1 = self.rule(system);
            self.latest = Some(Latest::Rule(index));
        }
        self
    }

    /// Removes the system called `name`.
    pub fn remove(&mut self, name: &str) -> &mut Self {
        if let Some(index) = self.find(name) {
            self.alter(|| format!("`{name}` was removed"));
            self.note_removal(index);
            self.systems.rules.remove(index);
            self.latest = None;
        }
        self
    }

    /// Sets or replaces the finishing condition, which runs last in each round.
    #[track_caller]
    pub fn finish_when<M: ParameterList>(
        &mut self,
        condition: impl IntoSystem<(), bool, M>,
    ) -> &mut Self {
        self.systems.finish = Some(self.rule(condition));
        self.latest = Some(Latest::Finish);
        self
    }

    /// Says that the [`Chance`] stream `name` is started more than once in a round on purpose, to
    /// get the same draws again. Without this, a second start fails the run.
    pub fn repeats(&mut self, name: &str) -> &mut Self {
        self.world.resource_mut::<Chance>().repeatable.push(name.to_owned());
        self
    }
}

/// # Shortcuts
impl Plan {
    /// Offers a faster way to run the model's own rules. Offer the fastest first.
    pub(crate) fn offer(&mut self, tier: Tier, offer: Offer) -> &mut Self {
        self.offers.push((tier, offer));
        self
    }

    /// Offers a faster way to the exact odds. Any extension sets it aside.
    pub(crate) fn solver(
        &mut self,
        solver: impl Fn(Limits) -> Result<Option<Odds>, Error> + Send + Sync + 'static,
    ) -> &mut Self {
        if self.fastest_tier > Tier::Entities {
            self.game.solver = Some(Box::new(solver));
        }
        self
    }

    /// Has exact mode count the universes that each seat wins, if no game outlasts `longest_game`.
    pub(crate) fn count_universes(&mut self, longest_game: u64) -> &mut Self {
        self.game.longest_game = Some(longest_game);
        self
    }

    /// Says that a round is one player's turn, so that the text can give turns per player.
    pub fn takes_turns(&mut self) -> &mut Self {
        self.game.takes_turns = true;
        self
    }
}
