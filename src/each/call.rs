//! What an `Each` declares to Bevy and keeps between calls, and how a call of its system starts a loop.

#![expect(unsafe_code, reason = "it hands the kernel of every loop the world")]

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, StorageType};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, FilteredAccess};
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::SystemAccess;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::parts::Parts;
use super::runner::{EachQuery, LoopMemory, Runner};
use super::scene::{CallState, LoopScene};
use super::table::Table;
use crate::base::Error;
use crate::engine::{AgentId, Backend, Chance, Declared, Loop, Turnover, fail, short_name};
use crate::grid::{Board, CellIndex, Clash, PlaneState, Position, Proposal, Vacated};
use crate::network::{Adjacency, Journey, Places, Traveller};
use crate::space::{Course, Point, PointIndex};

pub struct EachState<D: Parts, F: ArchetypeFilter, O: Parts> {
    query: EachQuery<D, F, O>,
    agents: QueryState<(), (With<AgentId>, Allow<Disabled>)>,
    disabled: ComponentId,
    pub(super) call_state: CallState,
    pub(super) memory: LoopMemory,
    /// The call that `call_state` and `memory` are of.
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
    if world.contains_resource::<PointIndex>() {
        all.push((world.register_component::<PointIndex>(), true));
    }
    if world.contains_resource::<Adjacency>() {
        all.push((world.register_component::<Adjacency>(), true));
    }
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

impl<D: Parts, F: ArchetypeFilter, O: Parts> EachState<D, F, O> {
    pub(super) fn new(world: &mut World, acts: bool) -> Self {
        let own = world.query_filtered::<D, (F, With<AgentId>)>().component_access().clone();
        let others = world.query_filtered::<O, With<AgentId>>().component_access().clone();
        let agents = world.query_filtered();
        let mut of_places = agents.component_access().clone();
        for [place, proposal] in places(world) {
            if acts {
                refuse_places_in(world, [&own, &others], [place, proposal]);
                of_places.access_mut().add_write(place);
                of_places.access_mut().add_write(proposal);
            }
            of_places.access_mut().add_read(place);
        }
        refuse_sparse_sets(world, &own);
        refuse_sparse_sets(world, &others);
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
        let own = D::init_state(world);
        let filter = F::init_state(world);
        let others = O::init_state(world);

        Self {
            query: EachQuery { own, filter, others, accesses, link },
            agents,
            disabled: world.register_component::<Disabled>(),
            call_state: CallState::default(),
            memory: LoopMemory::default(),
            call: Tick::default(),
            acts,
        }
    }

    /// Adds the accesses to the system's. They may overlap, since a rule never has two ways to one value.
    pub(super) fn declare(&self, system: &mut SystemAccess) {
        if self.query.accesses.iter().any(|access| !system.get_conflicts_single(access).is_empty())
        {
            fail(Error::run("its `Each` conflicts with an earlier parameter"));
        }
        self.query.accesses.iter().for_each(|access| system.ensure_filtered_access(access.clone()));
    }
}

/// A parameter within one call of its system.
pub(super) struct Call<'w, 's, D: Parts, F: ArchetypeFilter, O: Parts> {
    state: &'s mut EachState<D, F, O>,
    world: UnsafeWorldCell<'w>,
}

impl<'w, 's, D: Parts, F: ArchetypeFilter, O: Parts> Call<'w, 's, D, F, O> {
    /// # Safety
    ///
    /// The system has the accesses that `state` has declared.
    pub unsafe fn new(
        state: &'s mut EachState<D, F, O>,
        world: UnsafeWorldCell<'w>,
        now: Tick,
    ) -> Self {
        // A call that failed may have left something, and a `ParamSet` asks more than once in a call.
        if std::mem::replace(&mut state.call, now) != now {
            state.memory.streams = 0;
            state.memory.visited = 0;
            state.memory.effects.clear();
            state.call_state.turnover.clear();
            state.call_state.deaths.clear();
        }
        state.agents.update_archetypes_unsafe_world_cell(world);
        Self { state, world }
    }

    /// Opens the scene for one loop, and drops the indexes of the last.
    pub fn runner(&mut self) -> Runner<'_, D, F, O> {
        let EachState { query, agents, disabled, call_state, memory, call, acts } = self.state;
        call_state.of_a_kind.index.forget();
        call_state.of_a_kind.kind.take();
        call_state.crowds.take();
        if let Some(map) = call_state.seat_map.take() {
            call_state.last_seat_map = map.into();
        }
        // SAFETY: `new` was promised the declared accesses, which depend on `acts` in the same way.
        let scene = unsafe {
            LoopScene::new(self.world, agents.matched_archetypes(), call_state, *call, *acts)
        };
        let mut scene = scene.unwrap_or_else(|| fail(Error::run("a system removed `Chance`")));
        if scene.tables.iter().any(|table| table.archetype.contains(*disabled)) {
            fail(
                Error::run("an agent is `Disabled`, and would be both counted and not found")
                    .help("mark it with a component of your own, and filter by `Without`"),
            );
        }
        scene.askers =
            scene.tables.iter().filter(|table| query.visits(table)).map(Table::len).sum();
        Runner { scene, query, memory }
    }
}

/// Refuses a rule that asks for its own place or proposal, since the agent could then not be moved.
fn refuse_places_in(world: &World, accesses: [&FilteredAccess; 2], types: [ComponentId; 2]) {
    if let Some(&id) =
        types.iter().find(|&&id| accesses.iter().any(|access| access.access().has_read(id)))
    {
        let name =
            world.components().get_name(id).map_or_else(String::new, |name| short_name(&name));
        fail(Error::run(format!("its `Each` asks for `{name}`")).help(
            "leave that out, and use `me.cell()`, `me.place()`, `me.node()`, `me.propose(…)` or `me.withdraw()`",
        ));
    }
}

/// Refuses components that are not stored in tables, since a loop reads whole columns.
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
