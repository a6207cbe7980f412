//! Who is on which cell, and the upkeep that holds the board and the entities together.

use std::sync::{Mutex, OnceLock};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;

use super::clash::Vacated;
use super::kinds::Stale;
use super::movement::move_agents;
use crate::base::{Error, lock};
use crate::engine::{AgentId, AlreadyLeft, Footprint, Query, fail};
use crate::grid::{Board, CellLists, Clash, Edges, Occupant, Position, enter};

/// The index from cells to entities.
///
/// While a system takes `Grid` or `GridView`, it is always there. Otherwise it is made when a rule
/// first asks, and dropped when making it again would be quicker than keeping it true.
#[derive(Resource, Default)]
pub struct CellIndex {
    lists: OnceLock<CellLists>,
    /// Lists that have been dropped, for their memory.
    spare: Mutex<Option<CellLists>>,
    is_kept: bool,
    /// Whether a `Grid` or a `GridView` has ever been made.
    is_asked_for: bool,
}

impl CellIndex {
    #[inline]
    pub(crate) fn is_kept(&self) -> bool {
        self.is_kept
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&CellLists> {
        self.lists.get()
    }

    /// The lists, if any. Whoever moves, adds or removes an agent must update them or
    /// [`forget`](Self::forget) them.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> Option<&mut CellLists> {
        self.lists.get_mut()
    }

    /// The lists. If there are none, `fill` is to insert every agent. See [`CellLists::clear`] for `agents`.
    pub(crate) fn get_or_fill(
        &self,
        edges: Edges,
        agents: Option<usize>,
        fill: impl FnOnce(&mut CellLists) -> Result<(), Error>,
    ) -> &CellLists {
        self.lists.get_or_init(|| {
            let spare = lock(&self.spare).take().filter(|lists| lists.edges() == edges);
            let mut lists = spare.unwrap_or_else(|| CellLists::new(edges));
            lists.clear(agents);
            fill(&mut lists).unwrap_or_else(|error| fail(error));
            lists
        })
    }

    /// Drops the lists. If they are to be kept, the caller must fill them again.
    #[inline]
    pub(crate) fn forget(&mut self) {
        if self.lists.get_mut().is_some() {
            self.spare = Mutex::new(self.lists.take());
        }
    }

    /// The agents on a cell, in id order.
    #[inline(always)]
    pub(crate) fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        self.get().into_iter().flat_map(move |lists| {
            lists.on(cell).by_id().filter_map(|listed| Some(lists.occupant(listed.index)?.agent))
        })
    }

    /// Drops lists in which an agent cannot be found by its entity.
    fn forget_unless_it_knows_entities(&mut self) {
        if self.get().is_some_and(|lists| !lists.knows_entities()) {
            self.forget();
        }
    }

    #[inline]
    pub(crate) fn find(&self, agent: Entity) -> Option<Occupant> {
        self.get()?.find(agent)
    }
}

/// Lists the world's agents, unless they are listed.
fn fill_from(world: &World) {
    let edges = world.resource::<Board>().edges();
    world.resource::<CellIndex>().get_or_fill(edges, None, |lists| {
        let Some(mut agents) = world.try_query::<(Entity, &AgentId, &Position)>() else {
            return Ok(());
        };
        agents.iter(world).try_for_each(|(agent, &id, position)| {
            lists.insert(Occupant { agent, id, cell: position.0 }, 0)
        })
    });
}

/// To be called when agents have come that the index has not been told of.
pub(super) fn reindex(world: &mut World) {
    let mut index = world.resource_mut::<CellIndex>();
    index.forget();
    if index.is_kept {
        fill_from(world);
    }
}

/// Starts to keep the index, if the world has a board.
pub(crate) fn keep_cell_index(world: &mut World) {
    if let Some(mut index) = world.get_resource_mut::<CellIndex>() {
        index.is_kept = true;
        index.is_asked_for = true;
        index.forget_unless_it_knows_entities();
        fill_from(world);
    }
}

/// Keeps the index only if one of `systems` could use it, and has no way to make it.
pub(in crate::grid) fn keep_index_for(world: &mut World, systems: &[&Footprint]) {
    let id = world.register_component::<CellIndex>();
    let may_use = |system: &&Footprint| {
        let only_keeps = system.origin.is(move_agents) || system.origin.is_bookkeeping;
        system.edits_freely || system.reads_outside_loops(id) && !only_keeps
    };
    let Some(mut index) = world.get_resource_mut::<CellIndex>() else { return };
    index.is_kept = index.is_asked_for && systems.iter().any(may_use);
    if index.is_kept {
        index.forget_unless_it_knows_entities();
        fill_from(world);
    }
}

/// Works the board out from the agents' positions.
pub(crate) fn rebuild_board(
    agents: Query<(Entity, &AgentId, &Position)>,
    mut board: ResMut<Board>,
    mut index: ResMut<CellIndex>,
    mut vacated: ResMut<Vacated>,
    clash: Res<Clash>,
) -> Result {
    vacated.0.clear();
    board.agents.clear();
    for (_, _, position) in agents.in_any_order() {
        // A change of parameters may have brought another board, or another policy.
        enter(&mut board, *clash, position.0).map_err(|error| {
            error.help(
                "change the board or the clash policy only where every agent can stay as it is",
            )
        })?;
    }
    index.forget();
    if index.is_kept {
        let mut all = agents.in_any_order().iter();
        index.get_or_fill(board.edges(), None, |lists| {
            all.try_for_each(|(agent, &id, position)| {
                lists.insert(Occupant { agent, id, cell: position.0 }, 0)
            })
        });
    }
    Ok(())
}

/// Fails the running system if it has left agents on one cell under a policy that shares none.
pub(crate) fn refuse_shared_cells(world: &mut World) {
    if *world.resource::<Clash>() == Clash::Share {
        return;
    }
    let agents = world.query::<&Position>().iter(world).count();
    if world.resource::<Board>().agents().count() < agents {
        fail(
            Error::run("it ended `Clash::Share` while agents share a cell").help("part them first"),
        );
    }
}

/// Runs whenever a `Position` goes, so that any way of despawning keeps the board true.
pub(crate) fn leave_board(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(&left) =
        world.get_resource::<AlreadyLeft>().filter(|&&left| left != AlreadyLeft::SpareRows)
    else {
        return;
    };
    let Some(index) = world.get_resource::<CellIndex>() else { return };
    // Another hook may have had the lists made since the agent left.
    if left == AlreadyLeft::Agent(entity) && index.find(entity).is_none() {
        return;
    }
    world.resource_mut::<CellIndex>().forget_unless_it_knows_entities();
    if *world.resource::<Clash>() == Clash::Share {
        fill_from(&world);
    }
    let left = match world.resource_mut::<CellIndex>().get_mut() {
        Some(lists) => lists
            .find(entity)
            .filter(|&occupant| lists.remove(occupant) == 0)
            .map(|occupant| occupant.cell),
        None => world.get::<Position>(entity).map(Position::cell),
    };
    let mut board = world.resource_mut::<Board>();
    board.stale.add(Stale::Kinds);
    if let Some(cell) = left {
        board.agents.remove(cell);
        world.resource_mut::<Vacated>().0.push(cell);
    }
}
