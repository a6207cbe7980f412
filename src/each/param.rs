//! Makes `Each` and `EachView` system parameters.

#![expect(unsafe_code, reason = "it hands the kernel of every loop the world")]

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, StorageType};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, FilteredAccess, ReadOnlyQueryData};
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::DeferredWorld;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::effects::Effects;
use super::loops::{Each, EachView, Runner};
use super::partners::Copies;
use super::parts::Parts;
use super::scene::{Fates, Scene};
use super::seats::Seat;
use super::table::Table;
use crate::base::Error;
use crate::engine::{AgentId, Backend, Chance, Declared, Loop, Toll, Turnover, fail, short_name};
use crate::grid::{
    Board, CellIndex, Clash, PlaneState, Position, Proposal, Vacated, refresh_stale_kinds,
};
use crate::network::{Adjacency, Journey, Places, Traveller, link_to_parents};
use crate::space::{Course, Point, PointIndex};

/// What the loops of a system keep, none of which can change a result.
#[derive(Default)]
pub(super) struct Memory {
    /// How many of this call's streams are known to have been started.
    pub streams: u64,
    /// How many agents this call has visited.
    pub visited: usize,
    /// About how long the last loop at once would have taken on one thread.
    pub work: Duration,
    pub turns: Vec<Seat>,
    pub copies: Copies,
    pub effects: Effects,
}

/// What a parameter asks for.
pub(super) struct Asked<D: Parts, F: ArchetypeFilter, O: Parts> {
    pub own: D::State,
    pub filter: F::State,
    pub others: O::State,
    /// Those of the agent's own components, of other agents', of their places, and of each resource.
    pub accesses: Vec<FilteredAccess>,
    pub link: Arc<Loop>,
}

pub struct State<D: Parts, F: ArchetypeFilter, O: Parts> {
    asked: Asked<D, F, O>,
    agents: QueryState<(), (With<AgentId>, Allow<Disabled>)>,
    disabled: ComponentId,
    fates: Fates,
    memory: Memory,
    /// The call that `fates` and `memory` are of.
    call: Tick,
    /// Whether it may change anything.
    acts: bool,
}

/// The resources of each space that the world has, and whether a rule that acts writes them.
fn resources(world: &mut World) -> Vec<(ComponentId, bool)> {
    let mut all = vec![
        (world.register_component::<Chance>(), false),
        (world.register_component::<Backend>(), false),
    ];
    if world.contains_resource::<CellIndex>() {
        all.push((world.register_component::<Clash>(), false));
        all.push((world.register_component::<Board>(), true));
        all.push((world.register_component::<CellIndex>(), true));
    }
    all.extend(
        world
            .contains_resource::<PointIndex>()
            .then(|| (world.register_component::<PointIndex>(), true)),
    );
    all.extend(
        world
            .contains_resource::<Adjacency>()
            .then(|| (world.register_component::<Adjacency>(), true)),
    );
    all
}

/// The components that hold where agents are, and where they want to be.
fn places(world: &World) -> impl Iterator<Item = [ComponentId; 2]> + use<> {
    let on_grid = world.component_id::<Position>().zip(world.component_id::<Proposal>());
    let in_space = world.component_id::<Point>().zip(world.component_id::<Course>());
    let on_grid = on_grid.filter(|_| world.contains_resource::<CellIndex>());
    let in_space = in_space.filter(|_| world.contains_resource::<PointIndex>());
    let on_nodes = world.component_id::<Traveller>().zip(world.component_id::<Journey>());
    let on_nodes = on_nodes.filter(|_| world.contains_resource::<Places>());
    [on_grid, in_space, on_nodes].into_iter().flatten().map(Into::into)
}

impl<D: Parts, F: ArchetypeFilter, O: Parts> State<D, F, O> {
    fn new(world: &mut World, acts: bool) -> Self {
        let own = world.query_filtered::<D, (F, With<AgentId>)>().component_access().clone();
        let others = world.query_filtered::<O, With<AgentId>>().component_access().clone();
        let agents = world.query_filtered();
        let mut of_places = agents.component_access().clone();
        for [place, wish] in places(world) {
            if acts {
                refuse_places_in(world, [&own, &others], [place, wish]);
                of_places.access_mut().add_write(place);
                of_places.access_mut().add_write(wish);
            }
            of_places.access_mut().add_read(place);
        }
        [&own, &others].into_iter().for_each(|access| refuse_sparse_sets(world, access));
        let written = [&own, &others]
            .map(|access| access.access().writes().as_finite_set().into_iter().flatten().collect());
        let mut resources = resources(world);
        if acts && world.contains_resource::<CellIndex>() {
            resources.push((world.register_component::<Vacated>(), true));
            resources.push((world.register_component::<PlaneState>(), true));
        }
        let mut accesses = vec![own, others, of_places];
        for &(id, is_written) in &resources {
            let mut access = FilteredAccess::default();
            if acts && is_written {
                access.add_write(id)
            } else {
                access.add_read(id)
            }
            access.and_with(IS_RESOURCE);
            accesses.push(access);
        }

        let link = Arc::new(Loop::new(&world.get_resource_or_init::<Declared>().system, written));
        Declared::edit(world, |declared| {
            // A footprint takes each resource to have an id of its own in the state.
            declared.bytes += size_of::<Self>() - resources.len() * size_of::<ComponentId>();
            declared.queries += Loop::QUERIES;
            declared.shows_entities |= D::HAS_ENTITY || O::HAS_ENTITY;
            declared.loops.push(link.clone());
            declared.buffers.extend(acts.then(TypeId::of::<Turnover>));
        });
        let (own, filter, others) =
            (D::init_state(world), F::init_state(world), O::init_state(world));
        let (fates, memory, call) = Default::default();
        Self {
            asked: Asked { own, filter, others, accesses, link },
            agents,
            disabled: world.register_component::<Disabled>(),
            fates,
            memory,
            call,
            acts,
        }
    }

    /// Its accesses may overlap each other, since a rule never has two ways to one value.
    fn declare(&self, system: &mut SystemAccess) {
        if self.asked.accesses.iter().any(|access| !system.get_conflicts_single(access).is_empty())
        {
            fail(Error::run("its `Each` conflicts with an earlier parameter"));
        }
        self.asked.accesses.iter().for_each(|access| system.ensure_filtered_access(access.clone()));
    }
}

/// A parameter within one call of its system.
pub(super) struct Call<'w, 's, D: Parts, F: ArchetypeFilter, O: Parts> {
    state: &'s mut State<D, F, O>,
    world: UnsafeWorldCell<'w>,
}

impl<'w, 's, D: Parts, F: ArchetypeFilter, O: Parts> Call<'w, 's, D, F, O> {
    /// # Safety
    ///
    /// The system has the accesses that `state` has declared.
    unsafe fn new(state: &'s mut State<D, F, O>, world: UnsafeWorldCell<'w>, now: Tick) -> Self {
        // A call that failed may have left something, and a `ParamSet` asks more than once in a call.
        if std::mem::replace(&mut state.call, now) != now {
            (state.memory.streams, state.memory.visited) = (0, 0);
            state.memory.effects.clear();
            state.fates.turnover.clear();
            state.fates.deaths.clear();
        }
        state.agents.update_archetypes_unsafe_world_cell(world);
        Self { state, world }
    }

    /// All that one loop needs.
    pub fn runner(&mut self) -> Runner<'_, D, F, O> {
        let State { asked, agents, disabled, fates, memory, call, acts } = self.state;
        fates.of_a_kind.index.forget();
        fates.of_a_kind.kind.take();
        fates.crowds.take();
        if let Some(map) = fates.seat_map.take() {
            fates.last_seat_map = map.into();
        }
        // SAFETY: `new` was promised the declared accesses, which depend on `acts` in the same way.
        let scene =
            unsafe { Scene::new(self.world, agents.matched_archetypes(), (fates, *call, *acts)) };
        let mut scene = scene.unwrap_or_else(|| fail(Error::run("a system removed `Chance`")));
        if scene.tables.iter().any(|table| table.archetype.contains(*disabled)) {
            fail(
                Error::run("an agent is `Disabled`, and would be both counted and not found")
                    .help("mark it with a component of your own, and filter by `Without`"),
            );
        }
        scene.askers =
            scene.tables.iter().filter(|table| asked.visits(table)).map(Table::len).sum();
        Runner { scene, asked, memory }
    }
}

/// A rule that held its own place could not be moved.
fn refuse_places_in(world: &World, accesses: [&FilteredAccess; 2], types: [ComponentId; 2]) {
    if let Some(&id) =
        types.iter().find(|&&id| accesses.iter().any(|own| own.access().has_read(id)))
    {
        let name =
            world.components().get_name(id).map_or_else(String::new, |name| short_name(&name));
        fail(Error::run(format!("its `Each` asks for `{name}`")).help(
            "leave that out, and use `me.cell()`, `me.place()`, `me.node()`, `me.propose(…)` or `me.withdraw()`",
        ));
    }
}

/// A loop reads whole columns.
fn refuse_sparse_sets(world: &World, access: &FilteredAccess) {
    let types = access.access().reads().as_finite_set().into_iter().flatten();
    let mut types = types.filter_map(|id| world.components().get_info(id));
    if let Some(info) = types.find(|info| info.storage_type() != StorageType::Table) {
        let name = short_name(&info.name());
        if info.required_components().iter_ids().any(|id| id == IS_RESOURCE) {
            fail(
                Error::run(format!("its `Each` asks for `{name}`, which is a resource"))
                    .help(format!("take `Res<{name}>` or `ResMut<{name}>` beside it")),
            );
        }
        fail(
            Error::run(format!("its `Each` asks for `{name}`, which is stored in a sparse set"))
                .help("store it in tables, as Bevy does by default, or only filter by it"),
        );
    }
}

fn settle(world: &mut World, turnover: &mut Turnover, toll: Toll) {
    PlaneState::retire_if_given_up(world);
    turnover.settle(world, toll);
    link_to_parents(world);
    refresh_stale_kinds(world);
}

// SAFETY: `declare` has all that the scene and the loops use, but for what nothing can write.
unsafe impl<D, F, O> SystemParam for Each<'_, '_, D, F, O>
where
    D: Parts + 'static,
    F: ArchetypeFilter + 'static,
    O: Parts + 'static,
{
    type State = State<D, F, O>;
    type Item<'w, 's> = Each<'w, 's, D, F, O>;

    fn init_state(world: &mut World) -> Self::State {
        State::new(world, true)
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        state.declare(access);
        meta.set_has_deferred();
    }

    fn apply(state: &mut Self::State, _: &SystemMeta, world: &mut World) {
        let Fates { turnover, deaths, .. } = &mut state.fates;
        settle(world, turnover, Toll { deaths, visited: state.memory.visited });
    }

    fn queue(state: &mut Self::State, _: &SystemMeta, mut world: DeferredWorld) {
        let mut turnover = std::mem::take(&mut state.fates.turnover);
        world
            .commands()
            .queue(move |world: &mut World| settle(world, &mut turnover, Toll::default()));
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller grants the declared accesses.
        Ok(Each(unsafe { Call::new(state, world, now) }))
    }
}

// SAFETY: as for `Each`.
unsafe impl<D, F, O> SystemParam for EachView<'_, '_, D, F, O>
where
    D: Parts + ReadOnlyQueryData + 'static,
    F: ArchetypeFilter + 'static,
    O: Parts + ReadOnlyQueryData + 'static,
{
    type State = State<D, F, O>;
    type Item<'w, 's> = EachView<'w, 's, D, F, O>;

    fn init_state(world: &mut World) -> Self::State {
        State::new(world, false)
    }

    fn init_access(
        state: &Self::State,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        state.declare(access);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller grants the declared accesses.
        Ok(EachView(unsafe { Call::new(state, world, now) }))
    }
}
