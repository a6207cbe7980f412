//! The agents near a place.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use bevy_ecs::prelude::*;
use glam::DVec2;

use super::Points;
use super::bins::Entry;
use super::components::finite;
use super::kernel::{Buffers, Circle};
use crate::base::Error;
use crate::engine::{AgentId, fail, on_backend};

/// What a search is around: an `Entity`, which is left out of what is found, or a `DVec2`.
#[derive(Clone, Copy, Debug)]
pub struct Centre(Option<Entity>, DVec2);

impl From<Entity> for Centre {
    #[inline]
    fn from(agent: Entity) -> Self {
        Self(Some(agent), DVec2::ZERO)
    }
}

impl From<DVec2> for Centre {
    #[inline]
    fn from(place: DVec2) -> Self {
        Self(None, finite(place, "place"))
    }
}

/// An agent that a search has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its entity, for queries.
    pub agent: Entity,
    /// Its id.
    pub id: AgentId,
    /// The shortest way to it from the centre.
    pub offset: DVec2,
    /// How it faces now.
    pub heading: DVec2,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
    /// The list of the last search that has been read, so that the next need not allocate.
    static SPARE: Cell<Vec<u32>> = const { Cell::new(Vec::new()) };
}

/// The agents that a search has found.
struct Neighbours<'a> {
    points: &'a Points,
    centre: DVec2,
    /// Whether some may be across the seam.
    may_wrap: bool,
    slots: Vec<u32>,
    unread: Range<usize>,
}

impl Neighbours<'_> {
    #[inline(always)]
    fn at(&self, slot: u32) -> Neighbour {
        let Entry { place, heading, agent, id } = self.points.blocks.get(slot);
        let offset = if self.may_wrap {
            self.points.region.offset(self.centre, place)
        } else {
            place - self.centre
        };
        Neighbour { agent, id, offset, heading }
    }
}

impl Iterator for Neighbours<'_> {
    type Item = Neighbour;

    #[inline(always)]
    fn next(&mut self) -> Option<Neighbour> {
        self.unread.next().map(|place| self.at(self.slots[place]))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.unread.size_hint()
    }
}

impl ExactSizeIterator for Neighbours<'_> {}

impl Drop for Neighbours<'_> {
    #[inline]
    fn drop(&mut self) {
        SPARE.set(std::mem::take(&mut self.slots));
    }
}

impl Points {
    #[inline]
    fn circle(&self, Centre(agent, place): Centre, radius: f64) -> Circle {
        if radius.is_nan() || radius < 0.0 {
            fail(Error::run(format!("it looked within a radius of {radius}")));
        }
        let (left_out, centre) = match agent.map(|agent| self.home(agent)) {
            Some(Some(home)) => (home.slot, home.place),
            Some(None) => fail(
                Error::run("it looked around an entity that is not in the space")
                    .help("`place_of` tells whether an agent has been despawned"),
            ),
            None if self.region.wraps() => (u32::MAX, self.region.locate(place)),
            None => (u32::MAX, place),
        };
        Circle { centre, radius, left_out }
    }

    fn fill(&self, circle: Circle, slots: &mut Vec<u32>) -> usize {
        BUFFERS.with_borrow_mut(
            |buffers| on_backend!(self.backend, simd => self.gather(simd, circle, buffers, slots)),
        )
    }

    #[inline(always)]
    fn within(&self, circle: Circle) -> Neighbours<'_> {
        let Circle { centre, radius, .. } = circle;
        let size = self.region.size();
        let mut slots = SPARE.take();
        let unread = 0..self.fill(circle, &mut slots);
        let may_wrap = centre.min(size - centre).cmple(radius + size * 1e-9).any();
        Neighbours { points: self, centre, may_wrap, slots, unread }
    }

    /// The agents no farther than `radius` from an agent or a place, in id order.
    #[inline(always)]
    pub fn agents_near(
        &self,
        centre: impl Into<Centre>,
        radius: f64,
    ) -> impl ExactSizeIterator<Item = Neighbour> {
        self.within(self.circle(centre.into(), radius))
    }

    /// The `count` agents nearest to an agent or a place, or all if there are fewer. The nearest comes
    /// first, and among equals the lowest id.
    pub fn nearest(
        &self,
        centre: impl Into<Centre>,
        count: usize,
    ) -> impl ExactSizeIterator<Item = Neighbour> {
        self.nearest_to(centre.into(), count)
    }

    fn nearest_to(&self, centre: Centre, count: usize) -> Neighbours<'_> {
        let share = (count.min(self.count()) + 1) as f64 / (self.count() + 1) as f64;
        let radius = (self.region.size().element_product() * share / 2.0).sqrt();
        let mut circle = self.circle(centre, radius / f64::from(self.folds));
        let count = count.min(self.count() - usize::from(centre.0.is_some()));
        let mut found = self.within(circle);
        while found.len() < count {
            circle.radius *= 2.0;
            found = self.within(circle);
        }
        let mut slots = std::mem::take(&mut found.slots);
        // Numbers that are not negative are in the order of their bits.
        slots[..found.len()].sort_by_key(|&slot| found.at(slot).offset.length_squared().to_bits());
        found.slots = slots;
        found.unread = 0..count;
        found
    }
}
