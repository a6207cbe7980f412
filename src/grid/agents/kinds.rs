//! The cells of each kind of agent, which the board keeps beside those of all agents.

use std::any::{TypeId, type_name};

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use super::access::Touched;
use super::movement::move_agents;
use crate::base::Error;
use crate::engine::{AgentId, Footprint, Plan, Turnover, fail, short_name};
use crate::grid::masks::PlaneState;
use crate::grid::{Bitboard, Board, Placed, Position};

/// The agents that have one component.
pub(crate) struct Kind {
    pub kind: TypeId,
    pub name: &'static str,
    pub component: ComponentId,
    pub count: usize,
    /// `None` if every agent is of this kind.
    pub cells: Option<Bitboard>,
}

type Collect = Box<dyn FnMut(&World, &mut Bitboard) + Send + Sync>;

pub(crate) struct KindType {
    pub kind: TypeId,
    pub name: &'static str,
    pub component: ComponentId,
    collect: Collect,
}

/// The kinds that the model and its systems have asked for.
#[derive(Resource, Default)]
pub(crate) struct KindTypes(pub Vec<KindType>);

#[doc(hidden)]
pub fn register_kind<K: Component>(world: &mut World) {
    let kind = TypeId::of::<K>();
    let is_known =
        world.get_resource_or_init::<KindTypes>().0.iter().any(|known| known.kind == kind);
    if !is_known && kind != TypeId::of::<AgentId>() {
        let mut agents = world.query_filtered::<&Position, With<K>>();
        // The bitboard has the frame of the board, so it has room for every agent.
        let collect: Collect = Box::new(move |world, cells| {
            cells.insert_all(agents.iter(world).map(Position::cell));
        });
        let known = KindType {
            kind,
            name: type_name::<K>(),
            component: world.register_component::<K>(),
            collect,
        };
        world.resource_mut::<KindTypes>().0.push(known);
    }
}

/// What keeps the kinds true after a system that may move, add or remove agents or their components.
pub(super) fn upkeep_after(world: &World, system: &Footprint) -> Option<fn(&mut World)> {
    // `Masks` takes the board only to give it room. `Grid`, `Each` and the mover say if they must.
    let writes_board = world.component_id::<Board>().is_some_and(|board| system.writes(board));
    let has_masks = world.component_id::<PlaneState>().is_some_and(|id| system.writes(id));
    let says_so = system.origin.is(move_agents)
        || system.is_structural
            && system.defers_only(&[TypeId::of::<Touched>(), TypeId::of::<Turnover>()]);
    if says_so {
        return Some(refresh_stale_kinds);
    }
    (system.is_structural || writes_board && !has_masks).then_some(refresh_kinds)
}

fn refresh_stale_kinds(world: &mut World) {
    if world.get_resource::<Board>().is_some_and(|board| board.are_kinds_stale) {
        refresh_kinds(world);
    }
}

/// Works each kind's cells out from the entities.
pub(super) fn refresh_kinds(world: &mut World) {
    if world.get_resource::<KindTypes>().is_none_or(|types| types.0.is_empty())
        || !world.contains_resource::<Board>()
        || world.get_resource::<Placed>().is_some_and(|placed| !placed.are_entities)
    {
        return;
    }
    let mut types = std::mem::take(&mut world.resource_mut::<KindTypes>().0);
    let on_board = world.register_component::<Position>();
    let count = |component| {
        let tables = world
            .archetypes()
            .iter()
            .filter(|table| table.contains(on_board) && table.contains(component));
        tables.map(|table| table.len() as usize).sum()
    };
    let all: usize = count(on_board);
    let kinds = types.iter_mut().map(|KindType { kind, name, component, collect }| {
        let count = count(*component);
        let mut cells = (count < all).then(|| world.resource::<Board>().agents().blank());
        cells.iter_mut().for_each(|cells| collect(world, cells));
        Kind { kind: *kind, name, component: *component, count, cells }
    });
    let kinds = kinds.collect();
    let mut board = world.resource_mut::<Board>();
    let board = board.bypass_change_detection();
    (board.kinds, board.are_kinds_stale) = (kinds, false);
    world.resource_mut::<KindTypes>().0 = types;
}

#[cold]
fn unknown_kind(name: &str) -> Error {
    let name = short_name(name);
    Error::run(format!("the board does not keep the cells of `{name}`"))
        .help(format!("ask for them with `plan.kind::<{name}>()`"))
}

#[cold]
fn refuse_kind(name: &str) -> ! {
    fail(unknown_kind(name))
}

impl Board {
    #[inline(always)]
    fn find_kind(&self, kind: TypeId, name: &str) -> Result<&Kind, Error> {
        self.kinds.iter().find(|known| known.kind == kind).ok_or_else(|| unknown_kind(name))
    }

    #[inline(always)]
    pub(crate) fn cells_of_kind(&self, kind: TypeId, name: &str) -> Result<&Bitboard, Error> {
        if kind == TypeId::of::<AgentId>() {
            return Ok(&self.agents);
        }
        Ok(self.find_kind(kind, name)?.cells.as_ref().unwrap_or(&self.agents))
    }

    /// The cells of the agents of one [kind](Plan::kind). Those that this system has spawned are not
    /// among them yet.
    #[inline(always)]
    pub fn kind<K: Component>(&self) -> &Bitboard {
        match self.kinds.iter().find(|known| known.kind == TypeId::of::<K>()) {
            Some(kind) => kind.cells.as_ref().unwrap_or(&self.agents),
            None if TypeId::of::<K>() == TypeId::of::<AgentId>() => &self.agents,
            None => refuse_kind(type_name::<K>()),
        }
    }

    /// How many agents of one [kind](Plan::kind) there are, but for those that this system has spawned.
    #[inline]
    pub fn count<K: Component>(&self) -> usize {
        self.find_kind(TypeId::of::<K>(), type_name::<K>())
            .map_or_else(|error| fail(error), |kind| kind.count)
    }

    /// To be called before the board gains an agent that its kinds do not know of.
    #[inline]
    pub(crate) fn give_kinds_their_own_cells(&mut self) {
        if self.kinds.iter().any(|kind| kind.cells.is_none()) {
            self.copy_agents_to_kinds();
        }
    }

    #[cold]
    #[inline(never)]
    fn copy_agents_to_kinds(&mut self) {
        for kind in &mut self.kinds {
            kind.cells.get_or_insert_with(|| self.agents.clone());
        }
    }

    /// Whether no cell is in two of the kinds that have cells of their own.
    pub(crate) fn are_kinds_apart(&self) -> bool {
        let all: Vec<&Bitboard> =
            self.kinds.iter().filter_map(|kind| kind.cells.as_ref()).collect();
        (0..all.len()).all(|one| all[..one].iter().all(|other| other.is_disjoint(all[one])))
    }
}

impl Plan {
    /// Has the board keep the cells of the agents that have a `K`, for [`Board::kind`] and for rules
    /// over masks. `#[kind]` in [`state!`](crate::state), [`place`](Self::place) and `Masks<K>` do this too.
    pub fn kind<K: Component>(&mut self) -> &mut Self {
        register_kind::<K>(self.world_mut());
        self
    }
}
