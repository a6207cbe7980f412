//! The first agents, from bitboards. While nothing can tell them apart they need not be entities.

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::prelude::*;
use glam::IVec2;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cell_index::reindex;
use super::kinds::{Kind, KindTypes};
use crate::base::Error;
use crate::engine::{
    AgentId, ParameterList, Plan, UnspawnedAgents, check_room_for_agents, take_ids,
};
use crate::grid::{Bitboard, Board, Clash, Position, Proposal, check_agents, enter};

type Spawn = fn(&mut World, &mut dyn ExactSizeIterator<Item = (AgentId, IVec2)>);

/// The agents of one call of [`Plan::place`].
struct PlacedGroup {
    cells: Bitboard,
    component: ComponentId,
    spawn: Spawn,
}

/// Agents that set-up has asked for, and that are not on the board yet.
#[derive(Resource)]
pub(crate) struct Placed {
    groups: Vec<PlacedGroup>,
    pub are_entities: bool,
    /// Each kind that is placed, and whether it has a hook that runs when it is added.
    kinds: Vec<(ComponentId, bool)>,
}

impl Default for Placed {
    fn default() -> Self {
        Self { groups: Vec::new(), are_entities: true, kinds: Vec::new() }
    }
}

impl Placed {
    /// Whether spawning the agents could run code of the user's, in a hook or a required component.
    pub fn may_run_hooks(world: &World) -> bool {
        let kinds = &world.resource::<Self>().kinds;
        let agent = world.component_id::<AgentId>();
        let mut types = kinds
            .iter()
            .map(|&(kind, _)| kind)
            .chain(agent)
            .filter_map(|id| world.components().get_info(id));
        kinds.iter().any(|&(_, has_hook)| has_hook)
            || types.any(|info| info.required_components().iter_ids().next().is_some())
    }
}

/// # First agents
impl Plan {
    /// Starts an agent of the [kind](Self::kind) `K` on each of `cells`, and registers `K` as state.
    ///
    /// Calls that follow each other share one reading order of ids. On the `planes` tier such
    /// agents are only bits.
    pub fn place<K>(&mut self, cells: Bitboard) -> &mut Self
    where
        K: Component<Mutability = Mutable> + Default + Serialize + DeserializeOwned,
    {
        self.place_with::<K, _>(move || cells.clone()).stateless()
    }

    /// Starts an agent of the kind `K` on each cell that `system` returns during set-up, as
    /// [`place`](Self::place) does.
    #[track_caller]
    pub fn place_with<K, M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), Bitboard, M>,
    ) -> &mut Self
    where
        K: Component<Mutability = Mutable> + Default + Serialize + DeserializeOwned,
    {
        let component = self.world_mut().register_component::<K>();
        let spawn: Spawn = |world, agents| {
            // Naming the proposal is quicker than having Bevy add it to each agent.
            drop(world.spawn_batch(
                agents.map(|(id, cell)| (id, Position(cell), K::default(), Proposal::NONE)),
            ));
        };
        let keep = move |In(cells): In<Bitboard>, mut placed: ResMut<Placed>| {
            placed.groups.push(PlacedGroup { cells, component, spawn });
        };
        let has_hooks = K::on_add().is_some() || K::on_insert().is_some();
        self.world_mut().get_resource_or_init::<Placed>().kinds.push((component, has_hooks));
        self.state::<K>().kind::<K>().setup_in_batch(system, keep, spawn_placed)
    }
}

/// Takes the waiting groups, and puts their cells on the board.
fn enter_all(world: &mut World) -> Result<Vec<PlacedGroup>, Error> {
    let mut groups = std::mem::take(&mut world.resource_mut::<Placed>().groups);
    check_agents(groups.iter().map(|group| group.cells.count() as u64).sum())?;
    let no_board = || Error::run("there is no board to place agents on").help("call `plan.grid`");
    let clash = *world.get_resource::<Clash>().ok_or_else(no_board)?;
    let board = world.get_resource_mut::<Board>().ok_or_else(no_board)?.into_inner();
    for PlacedGroup { cells, .. } in &mut groups {
        if cells.edges() != board.edges() {
            *cells = cells.with_edges(board.edges())?;
        }
        if board
            .obstacles()
            .into_iter()
            .chain([board.agents()])
            .all(|taken| taken.is_disjoint(cells))
        {
            board.agents = board.agents.union(cells)?;
        } else {
            cells.cells().try_for_each(|cell| enter(board, clash, cell).map(drop))?;
        }
    }
    Ok(groups)
}

pub(crate) fn spawn_placed(world: &mut World) -> Result {
    if !world.resource::<Placed>().are_entities {
        return Ok(());
    }
    let groups = enter_all(world)?;
    let count = groups.iter().map(|group| group.cells.count()).sum();
    check_room_for_agents(count, size_of::<(Position, Proposal)>())?;
    let ids = take_ids(world, count);
    if let [PlacedGroup { cells, spawn, .. }] = &groups[..] {
        let mut cells = cells.cells();
        spawn(world, &mut ids.map(|id| (id, cells.next().unwrap_or_default())));
    } else {
        let all = groups
            .iter()
            .enumerate()
            .flat_map(|(nth, group)| group.cells.cells().map(move |cell| (cell, nth)));
        let mut all: Vec<_> = all.collect();
        let mut by_group = vec![Vec::new(); groups.len()];
        all.sort_by_key(|(cell, _)| (cell.y, cell.x));
        ids.zip(all).for_each(|(id, (cell, group))| by_group[group].push((id, cell)));
        for (group, agents) in groups.iter().zip(by_group) {
            (group.spawn)(world, &mut agents.into_iter());
        }
    }
    reindex(world);
    Ok(())
}

/// Marks the waiting agents on the board and spawns none, for the `planes` tier.
pub(crate) fn place_on_the_board(world: &mut World) -> Result {
    let groups = enter_all(world)?;
    let everyone = [world.register_component::<Proposal>(), world.register_component::<Position>()];
    let agents = world.resource::<Board>().agents();
    let mut kinds = Vec::new();
    for known in &world.resource::<KindTypes>().0 {
        let has_it = |group: &&PlacedGroup| {
            group.component == known.component || everyone.contains(&known.component)
        };
        let count = groups.iter().filter(has_it).map(|group| group.cells.count()).sum();
        let mut of_the_kind = groups.iter().filter(has_it);
        let cells = (of_the_kind.clone().count() < groups.len())
            .then(|| of_the_kind.try_fold(agents.blank(), |all, group| all.union(&group.cells)));
        kinds.push(Kind {
            kind: known.kind,
            name: known.name,
            component: known.component,
            count,
            cells: cells.transpose()?,
        });
    }
    world.resource_mut::<UnspawnedAgents>().0 =
        groups.iter().map(|group| group.cells.count() as u64).sum();
    world.resource_mut::<Board>().kinds = kinds;
    Ok(())
}
