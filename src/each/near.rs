//! Counts, lists and picks the agents near one, by kind or by a test.

use std::hint::select_unpredictable;
use std::iter::Sum;
use std::ops::AddAssign;

use bevy_ecs::prelude::*;

use super::found::Handle;
use super::kind::Kind;
use super::me::Me;
use super::partners::Partners;
use super::parts::Parts;
use super::reach::Reach;
use super::seat_buffer::SeatBuffer;
use super::spot::AgentSpot;
use crate::base::Error;
use crate::engine::{AgentId, Draws, fail};
use crate::space::Neighbour;

/// Among more candidates than this, a pick tries some blindly before it lists those that would do.
const FEW: usize = 16;
const BLIND_TRIES: usize = 32;

/// The other agents within an agent's reach, from [`Me::near`]. A `for` loop gives each of them.
///
/// They come in id order, and around a cell in the reading order of their cells first.
#[must_use = "it does nothing until it is counted, picked from or looped over"]
pub struct Near<'m, 'a, R, O: Parts, S = Everyone> {
    me: AgentSpot<'m>,
    partners: &'m Partners<'a, O>,
    draws: &'m mut Draws<'a>,
    buffer: &'m mut SeatBuffer<'a>,
    reach: R,
    criterion: S,
}

/// Says which of the agents within reach count.
pub trait Criterion<O: Parts> {
    const HAS_TEST: bool = false;

    fn kind(&self) -> Kind;

    #[inline(always)]
    fn passes(&self, _seen: O::Seen<'_>) -> bool {
        true
    }
}

pub struct Everyone;

impl<O: Parts> Criterion<O> for Everyone {
    #[inline(always)]
    fn kind(&self) -> Kind {
        Kind::Any
    }
}

impl<O: Parts> Criterion<O> for Kind {
    #[inline(always)]
    fn kind(&self) -> Kind {
        *self
    }
}

pub struct Passing<Test>(Kind, Test);

impl<O: Parts, Test: Fn(O::Seen<'_>) -> bool> Criterion<O> for Passing<Test> {
    const HAS_TEST: bool = true;

    #[inline(always)]
    fn kind(&self) -> Kind {
        self.0
    }

    #[inline(always)]
    fn passes(&self, seen: O::Seen<'_>) -> bool {
        self.1(seen)
    }
}

/// A criterion that has no test yet.
pub trait Untested {}

impl Untested for Everyone {}
impl Untested for Kind {}

/// # Neighbours
impl<'a, O: Parts, M> Me<'a, O, M> {
    /// The other agents within reach, as in `me.near(Moore(1)).of::<Sheep>().count()`.
    #[inline(always)]
    pub fn near<R: Reach>(&mut self, reach: R) -> Near<'_, 'a, R, O> {
        Near {
            me: self.row.spot(),
            partners: self.partners,
            draws: self.draws,
            buffer: &mut self.buffer,
            reach,
            criterion: Everyone,
        }
    }
}

impl<'m, 'a, R: Reach, O: Parts> Near<'m, 'a, R, O> {
    /// Only those that have the component `K`.
    #[inline(always)]
    pub fn of<K: Component>(self) -> Near<'m, 'a, R, O, Kind> {
        let id = self.me.scene.component::<K>();
        self.with(Kind::Of(id))
    }

    /// Only those of its own [kind](crate::state), or of all its kinds. Fails the system if it has none.
    #[inline(always)]
    pub fn alike(self) -> Near<'m, 'a, R, O, Kind> {
        if self.me.table.alike.is_none() && self.me.table.kinds.is_empty() {
            fail(Error::run("it looked for those alike to an agent that is of no kind").help(
                "mark each kind with `#[kind]` in `state!`, or compare components with `filter`",
            ));
        }
        self.with(Kind::Alike)
    }
}

impl<'m, 'a, R: Reach, O: Parts, S: Criterion<O>> Near<'m, 'a, R, O, S> {
    #[inline(always)]
    fn with<Next>(self, criterion: Next) -> Near<'m, 'a, R, O, Next> {
        let Self { me, partners, draws, buffer, reach, .. } = self;
        Near { me, partners, draws, buffer, reach, criterion }
    }

    /// Only those that have the components `O`, and pass a test of them.
    #[inline(always)]
    pub fn filter<Test: Fn(O::Seen<'_>) -> bool>(
        self,
        test: Test,
    ) -> Near<'m, 'a, R, O, Passing<Test>>
    where
        S: Untested,
    {
        let kind = self.criterion.kind();
        self.with(Passing(kind, test))
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        let known =
            if S::HAS_TEST { None } else { self.reach.count(self.me, self.criterion.kind()) };
        match known {
            Some(count) => count,
            None => self.split().0.count(),
        }
    }

    /// One of them, each as likely.
    #[inline(always)]
    pub fn pick(self) -> Option<R::Found<'a>> {
        let (finder, draws, buffer) = self.split();
        if R::LISTS_ANYWAY {
            return pick_from(finder.list(buffer), draws);
        } else if draws.is_enumerated() {
            return Finder { me: finder.me.copied(), ..finder }.pick_out_of_line(draws);
        }
        if let Some(candidates) = R::candidates(finder.me, finder.site) {
            let tries = match candidates {
                0 => return None,
                1..=FEW => usize::from(!S::HAS_TEST && finder.criterion.kind() == Kind::Any),
                _ => BLIND_TRIES,
            };
            for _ in 0..tries {
                if let Some(found) = R::candidate(finder.me, finder.site, draws.below(candidates))
                    && finder.keeps(found)
                {
                    return Some(found);
                }
            }
        }
        finder.winner(draws.lottery())
    }

    /// Hands `visit` each of them. It is quicker than a `for` loop, but cannot use the agent meanwhile.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(R::Found<'a>)) {
        self.split().0.visit(
            true,
            #[inline(always)]
            |found, is_kept| {
                if is_kept {
                    visit(found);
                }
            },
        );
    }

    /// The sum of what `read` gives for each that has the components `O`.
    #[inline(always)]
    pub fn sum<T: Sum + AddAssign>(self, mut read: impl FnMut(O::Seen<'_>) -> T) -> T {
        let finder = self.split().0;
        let mut sum = T::sum(std::iter::empty());
        finder.visit(
            true,
            #[inline(always)]
            |found, is_kept| {
                if is_kept && let Some(seen) = finder.partners.seen_by(finder.me, found) {
                    sum += read(seen);
                }
            },
        );
        sum
    }

    #[inline(always)]
    fn split(self) -> (Finder<'m, 'a, R, O, S>, &'m mut Draws<'a>, &'m mut SeatBuffer<'a>) {
        let Self { me, partners, draws, buffer, reach, criterion } = self;
        let (site, are_of_the_kind) = reach.site(me, criterion.kind());
        let takes_all = !S::HAS_TEST && (are_of_the_kind || criterion.kind() == Kind::Any);
        (Finder { me, partners, reach, site, criterion, takes_all }, draws, buffer)
    }
}

#[inline(always)]
fn pick_from<T>(mut all: impl ExactSizeIterator<Item = T>, draws: &mut Draws) -> Option<T> {
    if all.len() == 0 { None } else { all.nth(draws.below(all.len())) }
}

/// A search without the agent's draws, which can then stay in registers.
struct Finder<'m, 'a, R: Reach, O: Parts, S> {
    me: AgentSpot<'m>,
    partners: &'m Partners<'a, O>,
    reach: R,
    site: R::Site<'m>,
    criterion: S,
    /// Whether all who are at the site meet the criterion.
    takes_all: bool,
}

impl<'a, R: Reach, O: Parts, S: Criterion<O>> Finder<'_, 'a, R, O, S> {
    #[inline(always)]
    fn keeps(&self, found: R::Found<'a>) -> bool {
        if self.takes_all {
            return true;
        }
        let Some(other) = found.spot(self.me) else { return false };
        let is_of_the_kind = self.criterion.kind().holds(self.me, other.table);
        if !(S::HAS_TEST && is_of_the_kind) {
            return is_of_the_kind;
        }
        match self.partners.seen_by(self.me, found) {
            Some(seen) => self.criterion.passes(seen),
            None => false,
        }
    }

    /// Hands `visit` each agent within reach, and whether it counts.
    #[inline(always)]
    fn visit(&self, in_order: bool, mut visit: impl FnMut(R::Found<'a>, bool)) {
        self.reach.visit(
            self.me,
            self.site,
            in_order,
            #[inline(always)]
            |found| visit(found, self.keeps(found)),
        );
    }

    #[inline(always)]
    fn list(self, buffer: &mut SeatBuffer<'a>) -> R::List<'a> {
        let keeps = (!self.takes_all).then_some(
            #[inline(always)]
            |found| self.keeps(found),
        );
        self.reach.list(self.me, buffer, self.site, keeps)
    }

    #[cold]
    #[inline(never)]
    fn pick_out_of_line(self, draws: &mut Draws) -> Option<R::Found<'a>> {
        let mut all = Vec::new();
        self.visit(true, |found, is_kept| all.extend(is_kept.then_some(found)));
        pick_from(all.into_iter(), draws)
    }

    #[inline(always)]
    fn count(self) -> usize {
        let mut count = 0;
        self.visit(
            false,
            #[inline(always)]
            |_, is_kept| count += usize::from(is_kept),
        );
        count
    }

    /// Picks the agent with the lowest ticket. The winner is random, so there is no branch on it.
    #[inline(always)]
    fn winner(self, ticket_of: impl Fn(AgentId) -> u64) -> Option<R::Found<'a>> {
        let mut lowest = u64::MAX;
        let mut winner = None;
        self.visit(
            false,
            #[inline(always)]
            |found, is_kept| {
                let ticket = ticket_of(found.id()) >> 1;
                let wins = is_kept & (ticket < lowest);
                lowest = select_unpredictable(wins, ticket, lowest);
                winner = Some(found.instead_of(winner.unwrap_or(found), wins));
            },
        );
        winner.filter(|_| lowest < u64::MAX)
    }
}

impl<O: Parts, S: Criterion<O>> Near<'_, '_, f64, O, S> {
    /// The nearest of them, and among equals the one with the lowest id.
    #[inline]
    pub fn nearest(self) -> Option<Neighbour> {
        let mut nearest: Option<Neighbour> = None;
        self.for_each(|found| {
            let is_nearer =
                |best: Neighbour| found.offset.length_squared() < best.offset.length_squared();
            if nearest.is_none_or(is_nearer) {
                nearest = Some(found);
            }
        });
        nearest
    }
}

/// The agents are listed first, so the loop may change them.
impl<'a, R: Reach, O: Parts, S: Criterion<O>> IntoIterator for Near<'_, 'a, R, O, S> {
    type Item = R::Found<'a>;
    type IntoIter = R::List<'a>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let (finder, _, buffer) = self.split();
        finder.list(buffer)
    }
}
