//! Who is within an agent's reach, in each space.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::found::{Found, Other};
use super::kind::Kind;
use super::seat_buffer::SeatBuffer;
use super::spot::AgentSpot;
use crate::base::Error;
use crate::engine::fail;
use crate::grid::{Cellmates, Listed};
use crate::network::Link;
use crate::space::Neighbour;

/// The others on an agent's own cell, or the other travellers on its node.
#[derive(Clone, Copy, Debug)]
pub struct Here;

/// The nodes that an agent's links lead to, or those of the node that it stands on.
#[derive(Clone, Copy, Debug)]
pub struct Linked;

/// Every other agent, or every cell.
#[derive(Clone, Copy, Debug)]
pub struct Anywhere;

impl<'a> AgentSpot<'a> {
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

    /// Finds another agent's row, and fails the system if `found` is this very agent.
    #[inline(always)]
    pub(super) fn partner(self, found: impl Found) -> Self {
        let other = self.other(found);
        if found.may_be_me() && self.id() == other.id() {
            fail(
                Error::run("it took an agent for its own partner")
                    .help("use the components that the rule is given"),
            );
        }
        other
    }

    #[inline(always)]
    fn within(self, radius: f64) -> impl ExactSizeIterator<Item = Neighbour> {
        self.point();
        self.scene.points().agents_near(self.alive().entity(), radius)
    }

    /// A listed agent as an [`Other`], unless it is this agent or has died.
    #[inline(always)]
    pub(super) fn living_other<'b>(self, listed: Listed) -> Option<Other<'b>> {
        let is_gone = self.scene.call_state.get().turnover.has_deaths()
            && self.scene.find_listed(listed).is_none_or(AgentSpot::is_gone);
        (listed.id != self.id().0 && !is_gone).then(|| Other::new(listed))
    }
}

/// Who counts as near: a [`Neighbourhood`](crate::grid::Neighbourhood) such as `Moore(1)` or
/// [`Sight`](super::Sight) on a grid, a radius such as `2.5` in continuous space, [`Linked`] on a
/// network, [`Here`] on a grid or a node, or [`Anywhere`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say who is near",
    note = "use `Moore(1)`, `VonNeumann(1)`, `Hex(1)`, `Sight(step)`, `Here`, a radius such as `2.0`, `Linked` or `Anywhere`"
)]
pub trait Reach: Copy + Search {}

impl<R: Copy + Search> Reach for R {}

/// How one sort of reach finds agents. `kind` is only a hint, so the caller must test it unless
/// [`site`](Self::site) says otherwise.
pub trait Search: Copy {
    type Found<'a>: Found;

    /// What is looked up once for a search.
    type Site<'m>: Copy;

    type List<'a>: ExactSizeIterator<Item = Self::Found<'a>>;

    /// Whether a visit costs as much as a list.
    const LISTS_ANYWAY: bool = false;

    /// The site, and whether all who are found there are of the kind.
    fn site(self, me: AgentSpot<'_>, kind: Kind) -> (Self::Site<'_>, bool);

    /// Hands `visit` each living agent within reach but `me`, in a defined order if that is asked for.
    fn visit<'a>(
        self,
        me: AgentSpot,
        site: Self::Site<'_>,
        in_order: bool,
        visit: impl FnMut(Self::Found<'a>),
    );

    /// Lists the living agents within reach in order, or those that a test keeps.
    fn list<'a>(
        self,
        me: AgentSpot,
        buffer: &mut SeatBuffer<'a>,
        site: Self::Site<'_>,
        keeps: Option<impl Fn(Self::Found<'a>) -> bool>,
    ) -> Self::List<'a>;

    /// How many agents of the kind are within reach, if that is known with no visit.
    #[inline(always)]
    fn count(self, _me: AgentSpot, _kind: Kind) -> Option<usize> {
        None
    }

    /// The length of a list that has each of them once, and can be read at any place.
    #[inline(always)]
    fn candidates(_me: AgentSpot, _site: Self::Site<'_>) -> Option<usize> {
        None
    }

    /// An entry of that list, unless it is not one of them.
    #[inline(always)]
    fn candidate<'a>(
        _me: AgentSpot,
        _site: Self::Site<'_>,
        _nth: usize,
    ) -> Option<Self::Found<'a>> {
        None
    }
}

/// Implements `Search::list` through `Search::visit`.
macro_rules! list_by_a_visit {
    () => {
        type List<'a> = smallvec::IntoIter<[Self::Found<'a>; 16]>;

        #[inline(always)]
        fn list<'a>(
            self,
            me: AgentSpot,
            _: &mut SeatBuffer<'a>,
            site: Self::Site<'_>,
            keeps: Option<impl Fn(Self::Found<'a>) -> bool>,
        ) -> Self::List<'a> {
            let mut all = SmallVec::new();
            self.visit(me, site, true, |found| {
                if keeps.as_ref().is_none_or(|keeps| keeps(found)) {
                    all.push(found);
                }
            });
            all.into_iter()
        }
    };
}
pub(super) use list_by_a_visit;

#[inline(always)]
pub(super) fn visit_cell(mates: Cellmates, in_order: bool, mut visit: impl FnMut(Listed)) {
    if in_order && mates.count() > 1 {
        for listed in mates.by_id() {
            visit(listed);
        }
    } else {
        for listed in mates.in_any_order() {
            visit(listed);
        }
    }
}

#[inline(never)]
fn sorted_if(in_order: bool, crowd: &[Listed]) -> Cow<'_, [Listed]> {
    let mut crowd = Cow::Borrowed(crowd);
    if in_order && !crowd.is_sorted_by_key(|listed| listed.id) {
        crowd.to_mut().sort_by_key(|listed| listed.id);
    }
    crowd
}

impl Search for Here {
    type Found<'a> = Other<'a>;
    /// `None` on a node.
    type Site<'m> = Option<Cellmates<'m>>;

    list_by_a_visit!();

    #[inline(always)]
    fn site(self, me: AgentSpot<'_>, kind: Kind) -> (Self::Site<'_>, bool) {
        if !me.is_on_a_cell() {
            std::hint::cold_path();
            return (None, false);
        }
        let (lists, are_of_the_kind) = me.scene.cell_lists_for(kind.component());
        (Some(lists.on(me.cell())), are_of_the_kind)
    }

    #[inline(always)]
    fn visit<'a>(
        self,
        me: AgentSpot,
        mates: Self::Site<'_>,
        in_order: bool,
        mut visit: impl FnMut(Other<'a>),
    ) {
        let mut visit = std::convert::identity(
            #[inline(always)]
            |listed: Listed| {
                if listed.id != me.id().0 {
                    visit(Other::new(listed));
                }
            },
        );
        match mates {
            Some(mates) => visit_cell(mates, in_order, visit),
            None => {
                for &listed in &*sorted_if(in_order, me.copied().crowd()) {
                    visit(listed);
                }
            }
        }
    }

    #[inline(always)]
    fn count(self, me: AgentSpot, kind: Kind) -> Option<usize> {
        (kind == Kind::Any).then(|| match self.site(me, kind).0 {
            Some(mates) => mates.count() - usize::from(!me.is_gone()),
            None => me.copied().crowd().len() - usize::from(me.is_on_a_node() && !me.is_gone()),
        })
    }

    #[inline(always)]
    fn candidates(me: AgentSpot, mates: Self::Site<'_>) -> Option<usize> {
        match mates {
            Some(mates) if mates.count() == 0 => Some(0),
            Some(mates) => Some(mates.crowd()?.len()),
            None => Some(me.copied().crowd().len()),
        }
    }

    #[inline(always)]
    fn candidate<'a>(me: AgentSpot, mates: Self::Site<'_>, nth: usize) -> Option<Other<'a>> {
        let crowd = match mates {
            Some(mates) => mates.crowd()?,
            None => me.copied().crowd(),
        };
        me.living_other(crowd[nth])
    }
}

impl Search for f64 {
    type Found<'a> = Neighbour;
    type Site<'m> = ();

    list_by_a_visit!();

    #[inline(always)]
    fn site(self, _: AgentSpot, _: Kind) -> ((), bool) {
        ((), false)
    }

    #[inline(always)]
    fn visit<'a>(self, me: AgentSpot, (): (), _: bool, mut visit: impl FnMut(Self::Found<'a>)) {
        for found in me.within(self) {
            visit(found);
        }
    }
}

impl Search for Linked {
    type Found<'a> = Link;
    type Site<'m> = ();

    list_by_a_visit!();

    #[inline(always)]
    fn site(self, _: AgentSpot, _: Kind) -> ((), bool) {
        ((), false)
    }

    #[inline(always)]
    fn visit<'a>(self, me: AgentSpot, (): (), _: bool, mut visit: impl FnMut(Self::Found<'a>)) {
        let Some(node) = me.node_entity() else { return };
        for link in me.scene.links().neighbours(node) {
            if link.id != me.id() {
                visit(link);
            }
        }
    }

    #[inline(always)]
    fn count(self, me: AgentSpot, kind: Kind) -> Option<usize> {
        let all = Self::candidates(me, ()).filter(|_| kind == Kind::Any)?;
        let has_a_loop = || me.scene.links().weight(me.node(), me.node()).is_some();
        Some(all - usize::from(me.table.is_of_nodes && has_a_loop()))
    }

    #[inline(always)]
    fn candidates(me: AgentSpot, (): ()) -> Option<usize> {
        Some(me.node_entity().map_or(0, |node| me.scene.links().neighbours(node).len()))
    }

    #[inline(always)]
    fn candidate<'a>(me: AgentSpot, (): (), nth: usize) -> Option<Self::Found<'a>> {
        me.scene.links().nth_neighbour(me.node_entity()?, nth).filter(|link| link.id != me.id())
    }
}

/// All agents, or all of a kind, with those that have died.
#[derive(Clone, Copy)]
pub struct AgentList<'m>(&'m [Listed]);

impl Search for Anywhere {
    type Found<'a> = Other<'a>;
    type Site<'m> = AgentList<'m>;

    list_by_a_visit!();

    #[inline(always)]
    fn site(self, me: AgentSpot<'_>, kind: Kind) -> (AgentList<'_>, bool) {
        let all = if kind == Kind::Of(None) { &[] } else { me.scene.listed(kind.component()) };
        (AgentList(all), kind != Kind::Alike)
    }

    #[inline(always)]
    fn visit<'a>(
        self,
        me: AgentSpot,
        AgentList(all): AgentList,
        _: bool,
        mut visit: impl FnMut(Other<'a>),
    ) {
        for &listed in all {
            if let Some(other) = me.living_other(listed) {
                visit(other);
            }
        }
    }

    #[inline(always)]
    fn count(self, me: AgentSpot, kind: Kind) -> Option<usize> {
        let tables = me.scene.tables.iter();
        let all: usize = tables
            .filter(|table| kind.holds(me, table))
            .map(|table| table.len() - table.dead().count())
            .sum();
        Some(all - usize::from(kind.holds(me, me.table) && !me.is_gone()))
    }

    #[inline(always)]
    fn candidates(_: AgentSpot, AgentList(all): AgentList) -> Option<usize> {
        Some(all.len())
    }

    #[inline(always)]
    fn candidate<'a>(me: AgentSpot, AgentList(all): AgentList, nth: usize) -> Option<Other<'a>> {
        me.living_other(all[nth])
    }
}
