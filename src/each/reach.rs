//! Who is within an agent's reach, in each space.

use std::marker::PhantomData;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use glam::ivec2;

use super::scene::{Spot, Table};
use crate::base::{Error, set_bits};
use crate::engine::{AgentId, fail};
use crate::grid::{Bitboard, Clash, Neighbourhood};
use crate::network::Link;
use crate::space::Neighbour;

/// The others on an agent's own cell.
#[derive(Clone, Copy, Debug)]
pub struct Here;

/// The nodes that an agent's links lead to.
#[derive(Clone, Copy, Debug)]
pub struct Linked;

/// Every other agent, or every cell.
#[derive(Clone, Copy, Debug)]
pub struct Anywhere;

/// Another agent, for as long as this one's rule runs. Remember it by its `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Other<'a> {
    /// Its id.
    pub id: AgentId,
    agent: Entity,
    turn: PhantomData<&'a ()>,
}

impl Other<'_> {
    #[inline(always)]
    fn new((agent, id): (Entity, AgentId)) -> Self {
        Self { id, agent, turn: PhantomData }
    }
}

/// An agent that has been found: an [`Other`], a [`Neighbour`] in continuous space, or a [`Link`].
pub trait Found: Copy + Handle {}

pub trait Handle {
    fn agent(&self) -> Entity;
}

macro_rules! found {
    ($($found:ty),*) => {$(
        impl Found for $found {}

        impl Handle for $found {
            #[inline(always)]
            fn agent(&self) -> Entity {
                self.agent
            }
        }
    )*};
}

found!(Other<'_>, Neighbour, Link);

/// The kind of agent that is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Any,
    /// `None` is a component that nothing has ever had.
    Of(Option<ComponentId>),
    Alike,
}

impl Kind {
    #[inline(always)]
    pub(super) fn holds(self, me: Spot, table: &Table) -> bool {
        match self {
            Self::Any => true,
            Self::Of(id) => id.is_some_and(|id| table.archetype.contains(id)),
            Self::Alike => me.table.kinds.iter().all(|&(_, id)| table.archetype.contains(id)),
        }
    }

    /// The cells of just these agents, if the board keeps them.
    #[inline(always)]
    fn cells(self, me: Spot<'_>) -> Option<&Bitboard> {
        let board = me.scene.board();
        let kind = match (self, &me.table.kinds[..]) {
            // A newborn has its cell before it can be found.
            (Self::Any, _) => {
                return (!me.scene.fates.get().turnover.has_births()).then(|| board.agents());
            }
            (Self::Of(id), _) => board.kinds.iter().find(|kind| Some(kind.component) == id),
            (Self::Alike, &[(place, _)]) => board.kinds.get(place),
            (Self::Alike, _) => None,
        };
        Some(kind?.cells.as_ref().unwrap_or(board.agents()))
    }

    fn component(self) -> Option<ComponentId> {
        if let Self::Of(id) = self { id } else { None }
    }
}

impl<'a> Spot<'a> {
    /// Fails the system if the agent has died.
    #[inline(always)]
    pub(super) fn alive(self) -> Self {
        if self.is_gone() {
            fail(
                Error::run("an agent moved or looked around after its death")
                    .help("`return` after `me.die()`"),
            );
        }
        self
    }

    #[inline(always)]
    pub(super) fn other(self, other: impl Found) -> Self {
        self.scene
            .find(other.agent())
            .unwrap_or_else(|| fail(Error::run("it used an agent that has been despawned")))
    }

    /// `None` for itself, and for one that has died.
    #[inline(always)]
    pub(super) fn living_other<'b>(self, listed: (Entity, AgentId)) -> Option<Other<'b>> {
        (listed.1 != self.id() && !self.scene.fates.get().turnover.is_gone(listed.0))
            .then(|| Other::new(listed))
    }
}

/// Who counts as near: a [`Neighbourhood`] such as `Moore(1)` or [`Here`] on a grid, a radius such as
/// `2.5` in continuous space, [`Linked`] on a network, or [`Anywhere`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say who is near",
    note = "use `Moore(1)`, `VonNeumann(1)`, `Here`, a radius such as `2.0`, `Linked` or `Anywhere`"
)]
pub trait Reach: Copy + Search {}

impl<R: Copy + Search> Reach for R {}

/// `kind` is only a hint to all but `count`, so the caller must still test it.
pub trait Search: Copy {
    type Found<'a>: Found;

    /// Hands `visit` each living agent within reach but `me`.
    fn visit<'a>(self, me: Spot, kind: Kind, visit: impl FnMut(Self::Found<'a>));

    /// How many of those there are, if that is known with no visit.
    #[inline(always)]
    fn count(self, _me: Spot, _kind: Kind) -> Option<usize> {
        None
    }

    /// The length of a list that has each of them once, and can be read at any place.
    #[inline(always)]
    fn candidates(self, _me: Spot, _kind: Kind) -> Option<usize> {
        None
    }

    /// An entry of that list, unless it is not one of them.
    #[inline(always)]
    fn candidate<'a>(self, _me: Spot, _kind: Kind, _nth: usize) -> Option<Self::Found<'a>> {
        None
    }
}

impl Search for Neighbourhood {
    type Found<'a> = Other<'a>;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, kind: Kind, mut visit: impl FnMut(Other<'a>)) {
        let (centre, board, lists) = (me.cell(), me.scene.board(), me.scene.cell_lists());
        let cells = kind.cells(me).unwrap_or(board.agents());
        self.for_each_run(centre, board.edges(), |run| {
            for bit in set_bits(cells.in_run(run)) {
                for listed in lists.agents_on(run.first + ivec2(bit as i32, 0)) {
                    visit(Other::new(listed));
                }
            }
        });
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        let cells = kind.cells(me).filter(|_| me.scene.on_grid().clash != Clash::Share)?;
        Some(cells.count_near(me.cell(), self) as usize)
    }
}

impl Search for Here {
    type Found<'a> = Other<'a>;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, _: Kind, visit: impl FnMut(Other<'a>)) {
        let all = me.scene.cell_lists().agents_on(me.cell());
        all.filter(|&(_, id)| id != me.id()).map(Other::new).for_each(visit);
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        self.candidates(me, kind).filter(|_| kind == Kind::Any)
    }

    #[inline(always)]
    fn candidates(self, me: Spot, _: Kind) -> Option<usize> {
        Some(me.scene.cell_lists().count_on(me.cell()) - usize::from(!me.is_gone()))
    }

    #[inline(always)]
    fn candidate<'a>(self, me: Spot, _: Kind, nth: usize) -> Option<Other<'a>> {
        let (lists, is_listed) = (me.scene.cell_lists(), !me.is_gone());
        let keys = lists.keys_on(me.cell());
        let is_past_me = is_listed & (keys[nth] >> 32 >= me.id().get());
        Some(Other::new(lists.agent_with(keys[nth + usize::from(is_past_me)])))
    }
}

impl Search for f64 {
    type Found<'a> = Neighbour;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, _: Kind, visit: impl FnMut(Self::Found<'a>)) {
        me.point();
        me.scene.points().agents_near(me.alive().entity(), self).for_each(visit);
    }
}

impl Search for Linked {
    type Found<'a> = Link;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, _: Kind, visit: impl FnMut(Self::Found<'a>)) {
        me.scene
            .links()
            .neighbours(me.alive().node())
            .filter(|link| link.id != me.id())
            .for_each(visit);
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        let all = self.candidates(me, kind).filter(|_| kind == Kind::Any)?;
        Some(all - usize::from(me.scene.links().weight(me.node(), me.node()).is_some()))
    }

    #[inline(always)]
    fn candidates(self, me: Spot, _: Kind) -> Option<usize> {
        Some(me.scene.links().neighbours(me.alive().node()).len())
    }

    #[inline(always)]
    fn candidate<'a>(self, me: Spot, _: Kind, nth: usize) -> Option<Self::Found<'a>> {
        me.scene.links().nth_neighbour(me.node(), nth).filter(|link| link.id != me.id())
    }
}

impl Search for Anywhere {
    type Found<'a> = Other<'a>;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, kind: Kind, visit: impl FnMut(Other<'a>)) {
        me.scene
            .listed(kind.component())
            .iter()
            .filter_map(|&listed| me.living_other(listed))
            .for_each(visit);
    }

    #[inline]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        let (tables, deaths) = (me.scene.tables.iter(), &me.scene.fates.get().deaths);
        let all: usize = tables
            .filter(|table| kind.holds(me, table))
            .map(|table| table.len() - deaths[table.place])
            .sum();
        Some(all - usize::from(kind.holds(me, me.table) && !me.is_gone()))
    }

    #[inline(always)]
    fn candidates(self, me: Spot, kind: Kind) -> Option<usize> {
        Some(if kind == Kind::Of(None) { 0 } else { me.scene.listed(kind.component()).len() })
    }

    #[inline(always)]
    fn candidate<'a>(self, me: Spot, kind: Kind, nth: usize) -> Option<Other<'a>> {
        me.living_other(me.scene.listed(kind.component())[nth])
    }
}
