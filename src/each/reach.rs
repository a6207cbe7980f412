//! Who is within an agent's reach, in each space.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use bevy_ecs::component::ComponentId;
use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::scene::{Spot, Table};
use crate::base::{Error, set_bits};
use crate::engine::{AgentId, fail};
use crate::grid::{Bitboard, CellLists, Clash, Listed, Neighbourhood};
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
#[derive(Clone, Copy, Debug)]
pub struct Other<'a> {
    /// Its id.
    pub id: AgentId,
    index: u32,
    hint: u32,
    turn: PhantomData<&'a ()>,
}

impl Other<'_> {
    #[inline(always)]
    fn new(Listed { id, index, hint }: Listed) -> Self {
        Self { id: AgentId(id), index, hint, turn: PhantomData }
    }
}

impl PartialEq for Other<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Other<'_> {}

/// An agent that has been found: an [`Other`], a [`Neighbour`] in continuous space, or a [`Link`].
pub trait Found: Copy + Handle {}

pub trait Handle: Sized {
    fn id(self) -> AgentId;

    /// Itself if it wins, and otherwise `other`.
    #[inline(always)]
    fn instead_of(self, other: Self, wins: bool) -> Self {
        if wins { self } else { other }
    }

    /// Where it is stored, in the scene that `me` is in.
    fn spot(self, me: Spot<'_>) -> Option<Spot<'_>>;
}

impl Found for Other<'_> {}

impl Handle for Other<'_> {
    #[inline(always)]
    fn instead_of(self, other: Self, wins: bool) -> Self {
        let id = select_unpredictable(wins, self.id.0, other.id.0);
        let index = select_unpredictable(wins, self.index, other.index);
        Self::new(Listed { id, index, hint: select_unpredictable(wins, self.hint, other.hint) })
    }
    #[inline(always)]
    fn id(self) -> AgentId {
        self.id
    }

    #[inline(always)]
    fn spot(self, me: Spot<'_>) -> Option<Spot<'_>> {
        me.scene.find_listed(Listed { id: self.id.0, index: self.index, hint: self.hint })
    }
}

macro_rules! found_by_entity {
    ($($found:ty),*) => {$(
        impl Found for $found {}

        impl Handle for $found {
            #[inline(always)]
            fn id(self) -> AgentId {
                self.id
            }

            #[inline(always)]
            fn spot(self, me: Spot<'_>) -> Option<Spot<'_>> {
                me.scene.find(self.agent)
            }
        }
    )*};
}

found_by_entity!(Neighbour, Link);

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

    #[inline(always)]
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
        other
            .spot(self)
            .unwrap_or_else(|| fail(Error::run("it used an agent that has been despawned")))
    }

    #[inline(always)]
    fn within(self, radius: f64) -> impl ExactSizeIterator<Item = Neighbour> {
        self.point();
        self.scene.points().agents_near(self.alive().entity(), radius)
    }

    /// `None` for itself, and for one that has died.
    #[inline(always)]
    pub(super) fn living_other<'b>(self, listed: Listed) -> Option<Other<'b>> {
        let is_gone = self.scene.fates.get().turnover.is_index_gone(listed.index);
        (listed.id != self.id().0 && !is_gone).then(|| Other::new(listed))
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

    /// Hands `visit` each living agent within reach but `me`, in a defined order if that is asked for.
    fn visit<'a>(self, me: Spot, kind: Kind, in_order: bool, visit: impl FnMut(Self::Found<'a>));

    /// All of those, in order.
    #[inline(always)]
    fn list<'a>(self, me: Spot, kind: Kind) -> SmallVec<[Self::Found<'a>; 8]> {
        let mut all = SmallVec::new();
        self.visit(me, kind, true, |found| all.push(found));
        all
    }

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
    fn visit<'a>(self, me: Spot, kind: Kind, in_order: bool, mut visit: impl FnMut(Other<'a>)) {
        let (centre, board, lists) = (me.cell(), me.scene.board(), me.scene.cell_lists());
        let cells = kind.cells(me).unwrap_or(board.agents());
        self.for_each_run(
            centre,
            board.edges(),
            #[inline(always)]
            |run| {
                for bit in set_bits(cells.in_run(run)) {
                    let cell = run.first + ivec2(bit as i32, 0);
                    visit_cell(
                        lists,
                        cell,
                        in_order,
                        #[inline(always)]
                        |listed| visit(Other::new(listed)),
                    );
                }
            },
        );
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        let cells = kind.cells(me).filter(|_| me.scene.on_grid().clash != Clash::Share)?;
        Some(cells.count_near(me.cell(), self) as usize)
    }
}

#[inline(always)]
fn visit_cell(lists: &CellLists, cell: IVec2, in_order: bool, mut visit: impl FnMut(Listed)) {
    if in_order && lists.count_on(cell) > 1 {
        for listed in lists.by_id(cell) {
            visit(listed);
        }
    } else {
        for listed in lists.in_any_order(cell) {
            visit(listed);
        }
    }
}

impl Search for Here {
    type Found<'a> = Other<'a>;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, kind: Kind, in_order: bool, mut visit: impl FnMut(Other<'a>)) {
        let lists = me.scene.cell_lists_for(kind.component());
        visit_cell(
            lists,
            me.cell(),
            in_order,
            #[inline(always)]
            |listed| {
                if listed.id != me.id().0 {
                    visit(Other::new(listed));
                }
            },
        );
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        (kind == Kind::Any)
            .then(|| me.scene.cell_lists().count_on(me.cell()) - usize::from(!me.is_gone()))
    }

    #[inline(always)]
    fn candidates(self, me: Spot, kind: Kind) -> Option<usize> {
        let lists = me.scene.cell_lists_for(kind.component());
        if lists.count_on(me.cell()) == 0 {
            Some(0)
        } else {
            Some(lists.crowd_on(me.cell())?.len())
        }
    }

    #[inline(always)]
    fn candidate<'a>(self, me: Spot, kind: Kind, nth: usize) -> Option<Other<'a>> {
        me.living_other(me.scene.cell_lists_for(kind.component()).crowd_on(me.cell())?[nth])
    }
}

impl Search for f64 {
    type Found<'a> = Neighbour;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, _: Kind, _: bool, visit: impl FnMut(Self::Found<'a>)) {
        me.within(self).for_each(visit);
    }

    #[inline(always)]
    fn list<'a>(self, me: Spot, _: Kind) -> SmallVec<[Self::Found<'a>; 8]> {
        let mut found = me.within(self);
        let all: Vec<_> = (0..found.len()).map(|_| found.next().expect("it has so many")).collect();
        SmallVec::from_vec(all)
    }
}

impl Search for Linked {
    type Found<'a> = Link;

    #[inline(always)]
    fn visit<'a>(self, me: Spot, _: Kind, _: bool, visit: impl FnMut(Self::Found<'a>)) {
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
    fn visit<'a>(self, me: Spot, kind: Kind, _: bool, visit: impl FnMut(Other<'a>)) {
        me.scene
            .listed(kind.component())
            .iter()
            .filter_map(|&listed| me.living_other(listed))
            .for_each(visit);
    }

    #[inline]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        let tables = me.scene.tables.iter();
        let all: usize = tables
            .filter(|table| kind.holds(me, table))
            .map(|table| table.len() - me.scene.deaths_in(table))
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
