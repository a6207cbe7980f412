//! The agents near a place.

use std::cell::Cell;

use bevy_ecs::prelude::*;
use glam::DVec2;

use super::Points;
use super::components::finite;
use super::points::Entry;
use crate::base::Error;
use crate::engine::{AgentId, fail, on_backend};

/// Up to so many ids are sorted by counting the lower ones, which vectorises and has no branch.
const MOST_COUNTED: usize = 192;
const LANES: usize = 16;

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

/// What a search has found so far: each id, and where its entry is.
#[derive(Default)]
struct Found {
    ids: Vec<i32>,
    entries: Vec<(u32, u32)>,
}

thread_local! {
    static FOUND: Cell<Found> = Cell::default();
}

/// The first bin and the number of bins, along one axis, that reach from `low` to `high`.
#[inline(always)]
fn span([low, high]: [f64; 2], count: u32, wraps: bool) -> (u32, u32) {
    let count = f64::from(count);
    // The margins are far wider than any rounding error.
    let [low, high] = [low - 1e-6, high + 1e-6].map(f64::floor);
    let [low, high] = match wraps {
        true if high - low + 1.0 >= count => [0.0, count - 1.0],
        true if low < 0.0 => [low + count, high + count],
        true => [low, high],
        false => [low.max(0.0).min(count - 1.0), high.min(count - 1.0).max(0.0)],
    };
    (low as u32, (high - low) as u32 + 1)
}

impl Points {
    /// The id to leave out, and the place.
    #[inline]
    fn around(&self, Centre(agent, place): Centre) -> (Option<AgentId>, DVec2) {
        match agent.map(|agent| self.entry(agent)) {
            Some(Some(entry)) => (Some(entry.id), entry.place),
            Some(None) => fail(
                Error::run("it looked around an entity that is not in the space")
                    .help("`place_of` tells whether an agent has been despawned"),
            ),
            None if self.region.wraps() => (None, self.region.locate(place)),
            None => (None, place),
        }
    }

    /// The entries within `radius`, in id order.
    #[inline(always)]
    fn gather(
        &self,
        (own, centre): (Option<AgentId>, DVec2),
        radius: f64,
        found: &mut Found,
    ) -> Vec<&Entry> {
        let (region, across, most, own) =
            (self.region, self.across, radius * radius, own.map_or(u64::MAX, AgentId::get));
        let [low, high] = [(centre - radius) * self.scale, (centre + radius) * self.scale];
        let (left, columns) = span([low.x, high.x], across.x, region.wraps());
        let (top, rows) = span([low.y, high.y], across.y, region.wraps());
        let (wrapped, mut count) = (|at: u32, all: u32| if at >= all { at - all } else { at }, 0);
        for row in top..top + rows {
            for column in left..left + columns {
                let bin = wrapped(row, across.y) * across.x + wrapped(column, across.x);
                let entries = &self.bins[bin as usize][..];
                if found.ids.len() < count + entries.len() + LANES {
                    found.ids.resize(2 * (count + entries.len() + LANES), 0);
                    found.entries.resize(found.ids.len(), (0, 0));
                }
                let (ids, places) = (&mut found.ids[..], &mut found.entries[..]);
                // Whether an agent is near is as good as random, so each is written and then counted or not.
                for (at, entry) in entries.iter().enumerate() {
                    (ids[count], places[count]) = ((entry.id.0 ^ 1 << 31) as i32, (bin, at as u32));
                    let is_near = region.offset(centre, entry.place).length_squared() <= most;
                    count += usize::from(is_near & (entry.id.get() != own));
                }
            }
        }
        let entry = |&(bin, at): &(u32, u32)| &self.bins[bin as usize][at as usize];
        let Some(first) = found.entries[..count].first() else { return Vec::new() };
        let mut sorted = vec![entry(first); count];
        if count > MOST_COUNTED {
            sorted.iter_mut().zip(&found.entries).for_each(|(own, at)| *own = entry(at));
            sorted.sort_unstable_by_key(|entry| entry.id);
            return sorted;
        }
        let (groups, _) = found.ids[..count.next_multiple_of(LANES)].as_chunks::<LANES>();
        for (group, places) in groups.iter().zip(found.entries[..count].chunks(LANES)) {
            let mut ranks = [0i32; LANES];
            for &other in &found.ids[..count] {
                for lane in 0..LANES {
                    ranks[lane] += i32::from(other < group[lane]);
                }
            }
            for (&rank, at) in ranks.iter().zip(places) {
                sorted[rank as usize] = entry(at);
            }
        }
        sorted
    }

    fn within(&self, centre: (Option<AgentId>, DVec2), radius: f64) -> Vec<&Entry> {
        if radius.is_nan() || radius < 0.0 {
            fail(Error::run(format!("it looked within a radius of {radius}")));
        }
        let mut found = FOUND.take();
        let buffers = &mut found;
        let entries = on_backend!(self.backend, _simd => self.gather(centre, radius, buffers));
        FOUND.set(found);
        entries
    }

    #[inline]
    fn neighbours<'a>(
        &self,
        centre: DVec2,
        entries: Vec<&'a Entry>,
    ) -> impl ExactSizeIterator<Item = Neighbour> + use<'a> {
        let region = self.region;
        entries.into_iter().map(move |&Entry { place, heading, agent, id }| Neighbour {
            agent,
            id,
            offset: region.offset(centre, place),
            heading,
        })
    }

    /// The agents no farther than `radius` from an agent or a place, in id order.
    #[inline]
    pub fn agents_near(
        &self,
        centre: impl Into<Centre>,
        radius: f64,
    ) -> impl ExactSizeIterator<Item = Neighbour> {
        let centre = self.around(centre.into());
        self.neighbours(centre.1, self.within(centre, radius))
    }

    /// The `count` agents nearest to an agent or a place, or all if there are fewer. The nearest comes
    /// first, and among equals the lowest id.
    pub fn nearest(
        &self,
        centre: impl Into<Centre>,
        count: usize,
    ) -> impl ExactSizeIterator<Item = Neighbour> {
        let centre = self.around(centre.into());
        let count = count.min(self.count() - usize::from(centre.0.is_some()));
        let share = (count + 1) as f64 / (self.count() + 1) as f64;
        let mut radius = (self.region.size().element_product() * share / 2.0).sqrt();
        let mut entries = self.within(centre, radius);
        while entries.len() < count {
            radius *= 2.0;
            entries = self.within(centre, radius);
        }
        let distance = |entry: &Entry| self.region.offset(centre.1, entry.place).length_squared();
        entries.sort_by(|one, other| distance(one).total_cmp(&distance(other)));
        entries.truncate(count);
        self.neighbours(centre.1, entries)
    }
}
