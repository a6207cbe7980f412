//! The cells of each kind of agent, which the board keeps beside those of all agents.

use std::any::{TypeId, type_name};

use bevy_ecs::archetype::Archetype;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::{AgentId, Plan, fail, short_name};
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

/// What of a board must be worked out anew before it is read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stale {
    #[default]
    Nothing,
    Kinds,
    /// The cells of all agents too.
    All,
}

impl Stale {
    #[inline]
    pub fn add(&mut self, more: Self) {
        *self = more.max(*self);
    }
}

/// Adds the cells of some agents to a bitboard that has the frame of the board.
type Collect = Box<dyn FnMut(&World, &mut Bitboard) + Send + Sync>;

fn collector<K: Component>(world: &mut World) -> Collect {
    let mut agents = world.query_filtered::<&Position, With<K>>();
    Box::new(move |world, cells| match agents.contiguous_iter(world) {
        Ok(tables) => tables.for_each(|positions| mark(cells, positions)),
        Err(_) => agents.iter(world).for_each(|position| cells.set(position.0, true)),
    })
}

#[inline(never)]
fn mark(cells: &mut Bitboard, positions: &[Position]) {
    let frame = cells.plane.frame();
    let mut are_all_inside = true;
    let bytes = cells.plane.bytes_mut();
    for position in positions {
        match frame
            .index_of(position.0)
            .and_then(|index| Some((bytes.get_mut(index / 8)?, index % 8)))
        {
            Some((byte, bit)) => *byte |= 1 << bit,
            None => are_all_inside = false,
        }
    }
    if !are_all_inside {
        positions.iter().for_each(|position| cells.set(position.0, true));
    }
}

pub(crate) struct KindType {
    pub kind: TypeId,
    pub name: &'static str,
    pub component: ComponentId,
    collect: Collect,
}

/// The kinds that the model and its systems have asked for, and what collects the cells of all.
#[derive(Resource, Default)]
pub(crate) struct KindTypes(pub Vec<KindType>, Option<Collect>);

#[doc(hidden)]
pub fn register_kind<K: Component>(world: &mut World) {
    let kind = TypeId::of::<K>();
    let is_known =
        world.get_resource_or_init::<KindTypes>().0.iter().any(|known| known.kind == kind);
    if !is_known && kind != TypeId::of::<AgentId>() {
        let collect = collector::<K>(world);
        let known = KindType {
            kind,
            name: type_name::<K>(),
            component: world.register_component::<K>(),
            collect,
        };
        world.resource_mut::<KindTypes>().0.push(known);
    }
}

pub(crate) fn refresh_stale_kinds(world: &mut World) {
    if world
        .get_resource::<Board>()
        .is_some_and(|board| !(board.may_rest && board.stale == Stale::All))
    {
        catch_up(world);
    }
}

/// Refreshes whatever of the board is stale.
pub(in crate::grid) fn catch_up(world: &mut World) {
    if world.get_resource::<Board>().is_some_and(|board| board.stale != Stale::Nothing) {
        refresh_kinds(world);
    }
}

/// Works each kind's cells out from the entities, and those of all agents if they are stale.
pub(in crate::grid) fn refresh_kinds(world: &mut World) {
    if world.get_resource::<Placed>().is_none_or(|placed| !placed.are_entities) {
        return;
    }
    let Some(mut board) = world.get_resource_mut::<Board>() else { return };
    let board = board.bypass_change_detection();
    let stale = std::mem::take(&mut board.stale);
    let earlier = std::mem::take(&mut board.kinds);
    if stale < Stale::All && world.resource::<KindTypes>().0.is_empty() {
        return;
    }
    let KindTypes(mut types, mut everyone) = std::mem::take(&mut *world.resource_mut());
    let on_board = world.register_component::<Position>();
    let tables = || world.archetypes().iter().filter(|table| table.contains(on_board));
    let count = |component| -> usize {
        tables().filter(|table| table.contains(component)).map(|table| table.len() as usize).sum()
    };
    let like = world.resource::<Board>().agents();
    let mut spare = earlier.into_iter().filter_map(|kind| kind.cells);
    let kinds = types.iter_mut().map(|KindType { kind, name, component, collect }| {
        let mut cells =
            (count(*component) < count(on_board)).then(|| like.blank_from(spare.next()));
        if let Some(cells) = &mut cells {
            collect(world, cells);
        }
        Kind { kind: *kind, name, component: *component, count: count(*component), cells }
    });
    let kinds: Vec<Kind> = kinds.collect();

    let mut agents = None;
    if stale == Stale::All {
        let agents = agents.insert(like.blank());
        let frame = like.plane.frame();
        let drawn =
            || kinds.iter().filter_map(|kind| Some((kind.component, &kind.cells.as_ref()?.plane)));
        let is_drawn =
            |table: &Archetype| table.is_empty() || drawn().any(|(id, _)| table.contains(id));
        if tables().all(is_drawn) && drawn().all(|(_, cells)| cells.frame() == frame) {
            for (_, cells) in drawn() {
                agents
                    .plane
                    .bytes_mut()
                    .iter_mut()
                    .zip(cells.bytes())
                    .for_each(|(all, byte)| *all |= byte);
            }
        } else {
            everyone.get_or_insert_with(|| collector::<AgentId>(world))(world, agents);
        }
    }
    let mut board = world.resource_mut::<Board>();
    let board = board.bypass_change_detection();
    board.kinds = kinds;
    if let Some(agents) = agents {
        board.agents = agents;
    }
    *world.resource_mut() = KindTypes(types, everyone);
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
