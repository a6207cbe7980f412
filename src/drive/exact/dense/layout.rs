//! Lays the states of a chain out in parts, with the rows that each pass reads.

use std::array::from_fn;

use super::part::{Block, LANES, Part};
use crate::base::DoubleDouble;
use crate::drive::exact::chain::{Chain, Kind};

/// The states of a part, which one thread takes at a time. Sums are taken part by part.
const PART: usize = 2048;

pub(super) struct Layout<'a> {
    pub chain: &'a Chain,
    /// A number for each state, which is 0 between uses.
    pub counts: Vec<u32>,
}

impl Layout<'_> {
    /// The `running` states of a phase, then the others that the phase `before` it leads to.
    pub fn parts(&mut self, before: &[u32], running: &[u32]) -> Vec<Part> {
        let mut others = Vec::new();
        for edge in before.iter().flat_map(|&state| self.chain.edges(state)) {
            let count = &mut self.counts[edge.to as usize];
            if *count == 0 && self.chain.kinds[edge.to as usize] != Kind::Expanded {
                others.push(edge.to);
            }
            *count += 1;
        }
        let running = running.chunks(PART).map(|states| (states, true));
        let part = |(states, is_running): (&[u32], bool)| {
            // States with as many sources share a block.
            let mut states = states.to_vec();
            states.sort_by_key(|&state| self.counts[state as usize]);
            states.iter().for_each(|&state| self.counts[state as usize] = 0);
            Part { states, is_running, ..Part::default() }
        };
        running.chain(others.chunks(PART).map(|states| (states, false))).map(part).collect()
    }

    /// Returns how many rows of products a phase needs, and each edge as its end and its product.
    pub fn add_factors(&self, parts: &mut [Part]) -> (usize, Vec<(u32, u32)>) {
        let (chain, mut rows, mut edges) = (self.chain, 1, Vec::new());
        let mut likelihoods: [Vec<u32>; LANES] = Default::default();
        for Part { states, factors, .. } in parts.iter_mut().filter(|part| part.is_running) {
            for block in states.chunks(LANES) {
                likelihoods.iter_mut().for_each(Vec::clear);
                for (lane, (&state, own)) in block.iter().zip(&mut likelihoods).enumerate() {
                    own.extend(chain.edges(state).iter().map(|edge| edge.odds));
                    own.sort_unstable();
                    own.dedup();
                    edges.extend(chain.edges(state).iter().map(|edge| {
                        let row = rows + own.partition_point(|&other| other < edge.odds);
                        (edge.to, (row * LANES + lane) as u32)
                    }));
                }
                let factor = |lane: usize, row: usize| match likelihoods[lane].get(row) {
                    Some(&place) => chain.likelihoods[place as usize].probability,
                    None => DoubleDouble::ZERO,
                };
                let longest = likelihoods.iter().map(Vec::len).max().unwrap_or(0);
                factors.push((0..longest).map(|row| Block::of(|lane| factor(lane, row))));
                rows += longest;
            }
        }
        (rows, edges)
    }

    pub fn add_sources(&mut self, parts: &mut [Part], edges: &[(u32, u32)]) {
        // A counting sort by the edges' ends, after which each state's number is its last edge's.
        edges.iter().for_each(|&(to, _)| self.counts[to as usize] += 1);
        let mut start = 0;
        for &state in parts.iter().flat_map(|part| &part.states) {
            start += std::mem::replace(&mut self.counts[state as usize], start);
        }
        let mut sorted = vec![0; edges.len()];
        for &(to, product) in edges {
            sorted[self.counts[to as usize] as usize] = product;
            self.counts[to as usize] += 1;
        }
        let mut start = 0;
        for Part { states, sources, .. } in parts {
            for block in states.chunks(LANES) {
                let lists: [&[u32]; LANES] = from_fn(|lane| {
                    let end =
                        block.get(lane).map(|&own| std::mem::take(&mut self.counts[own as usize]));
                    let end = end.map_or(start, |end| end as usize);
                    &sorted[std::mem::replace(&mut start, end)..end]
                });
                let longest = lists.iter().map(|list| list.len()).max().unwrap_or(0);
                sources.push(
                    (0..longest).map(|row| lists.map(|list| list.get(row).copied().unwrap_or(0))),
                );
            }
        }
    }
}
