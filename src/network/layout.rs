//! Where a picture puts each node, which never changes during a run.
//!
//! Distances on the page are made to match those along the links that set-up left, a pair at a time,
//! as Zheng, Pawar and Goodman (2018) do. In a large network a node is held only against some pivots.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, dvec2};

use super::graph::Pairs;
use super::links::Links;
use crate::engine::AgentId;

const MOST_PAIRS: usize = 2_000_000;
const FEWEST_PIVOTS: usize = 12;
const SWEEPS: u32 = 24;
const MARGIN: f64 = 0.03;

#[derive(Default)]
pub(super) struct Layout {
    ids: Vec<AgentId>,
    pairs: Arc<Pairs>,
    places: OnceLock<Vec<DVec2>>,
}

/// Points that fill a unit square evenly, however many are taken (Roberts, 2018).
fn spread(number: u64) -> DVec2 {
    (dvec2(0.754_877_666_246_692_7, 0.569_840_290_998_053_2) * number as f64 + 0.5).fract()
}

impl Layout {
    /// Nothing is worked out until a picture asks.
    pub fn new(ids: Vec<AgentId>, pairs: Arc<Pairs>) -> Self {
        Self { ids, pairs, places: OnceLock::new() }
    }

    /// A node that was born later has a place by its id alone.
    pub fn place(&self, id: AgentId) -> DVec2 {
        let known = self
            .ids
            .binary_search(&id)
            .map(|node| self.places.get_or_init(|| self.work_out())[node]);
        MARGIN + (1.0 - 2.0 * MARGIN) * known.unwrap_or(spread(id.get()))
    }

    fn work_out(&self) -> Vec<DVec2> {
        let (links, _) = Links::new(false, self.ids.iter().map(|&id| (id, None)), &self.pairs);
        let count = self.ids.len();
        let pivots = (MOST_PAIRS / count).max(FEWEST_PIVOTS).min(count);
        let steps: Vec<_> = (0..pivots)
            .map(|pivot| pivot * count / pivots)
            .map(|node| (node, steps_from(&links, node)))
            .collect();
        let longest =
            steps.iter().flat_map(|(_, all)| all).filter(|&&steps| steps < u16::MAX).max();
        let longest = f64::from(longest.copied().unwrap_or(0).max(1));
        // Nodes that no path joins are kept as far apart as most others are.
        let wanted =
            |steps: u16| if steps == u16::MAX { 0.6 * longest + 1.0 } else { steps.into() };
        let mut places: Vec<DVec2> = (0..count as u64).map(|node| spread(node) * longest).collect();
        for sweep in 0..SWEEPS {
            let rate = libm::pow(
                longest * longest * 50.0,
                f64::from(SWEEPS - 1 - sweep) / f64::from(SWEEPS - 1),
            ) / 50.0;
            let mut pull = |[one, other]: [usize; 2], distance: f64, other_s_share: f64| {
                let gap = places[other] - places[one];
                let shift = (gap - gap.normalize_or(DVec2::X) * distance) / 2.0
                    * (rate / (distance * distance)).min(1.0);
                places[one] += shift;
                places[other] -= shift * other_s_share;
            };
            // A prime stride mixes the order of the pairs.
            for pair in (0..pivots * count).map(|pair| {
                (pair as u64 * 2_147_483_647 + u64::from(sweep)) % (pivots * count) as u64
            }) {
                let ((pivot, steps), node) =
                    (&steps[pair as usize % pivots], pair as usize / pivots);
                if node != *pivot {
                    pull([node, *pivot], wanted(steps[node]), pivots as f64 / count as f64);
                }
            }
            let joined = self.pairs.ends.iter().filter(|[from, to]| from != to && pivots < count);
            joined.for_each(|ends| pull(ends.map(|end| end as usize), 1.0, 1.0));
        }
        let corners = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        let (min, max) =
            places.iter().fold(corners, |(min, max), &place| (min.min(place), max.max(place)));
        places
            .iter()
            .map(|place| (place - (min + max) / 2.0) / (max - min).max_element().max(1e-9) + 0.5)
            .collect()
    }
}

/// How many links lead from one node to each, or `u16::MAX` if none do or more would.
fn steps_from(links: &Links, start: usize) -> Vec<u16> {
    let mut steps = vec![u16::MAX; links.nodes.len()];
    let mut queue = vec![start];
    let mut next = 0;
    steps[start] = 0;
    while let Some(&node) = queue.get(next).filter(|&&node| steps[node] < u16::MAX - 1) {
        for end in links.outgoing[node].iter().map(|end| end.slot as usize) {
            if steps[end] == u16::MAX {
                steps[end] = steps[node] + 1;
                queue.push(end);
            }
        }
        next += 1;
    }
    steps
}
