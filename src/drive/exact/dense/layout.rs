//! Lays the states of a chain out in chunks, with the rows that each pass reads.

use std::array::from_fn;

use super::chunk::{Block, Chunk, LANES};
use crate::base::DoubleDouble;
use crate::drive::exact::chain::{Chain, Kind};

/// The most states in a chunk, which one thread takes at a time. Sums are taken chunk by chunk.
const CHUNK: usize = 2048;

pub(super) struct Layout<'a> {
    pub chain: &'a Chain,
    /// A number for each state, which is 0 between uses.
    pub counts: Vec<u32>,
}

impl Layout<'_> {
    /// The `running` states of a phase, then the others that the phase `before` it leads to.
    pub fn chunks(&mut self, before: &[u32], running: &[u32]) -> Vec<Chunk> {
        let mut others = Vec::new();
        for edge in before.iter().flat_map(|&state| self.chain.edges(state)) {
            let count = &mut self.counts[edge.to as usize];
            if *count == 0 && self.chain.kinds[edge.to as usize] != Kind::Expanded {
                others.push(edge.to);
            }
            *count += 1;
        }
        let running = running.chunks(CHUNK).map(|states| (states, true));
        let chunk = |(states, is_running): (&[u32], bool)| {
            // States with as many sources share a block.
            let mut states = states.to_vec();
            states.sort_by_key(|&state| self.counts[state as usize]);
            states.iter().for_each(|&state| self.counts[state as usize] = 0);
            Chunk { states, is_running, ..Chunk::default() }
        };
        running.chain(others.chunks(CHUNK).map(|states| (states, false))).map(chunk).collect()
    }

    /// Returns how many rows of products a phase needs, and each edge as its end and its product.
    pub fn add_factors(&self, chunks: &mut [Chunk]) -> (usize, Vec<(u32, u32)>) {
        let (chain, mut rows, mut edges) = (self.chain, 1, Vec::new());
        let mut likelihoods: [Vec<u32>; LANES] = Default::default();
        for Chunk { states, factors, .. } in chunks.iter_mut().filter(|chunk| chunk.is_running) {
            for block in states.chunks(LANES) {
                likelihoods.iter_mut().for_each(Vec::clear);
                for (lane, (&state, distinct)) in block.iter().zip(&mut likelihoods).enumerate() {
                    distinct.extend(chain.edges(state).iter().map(|edge| edge.odds));
                    distinct.sort_unstable();
                    distinct.dedup();
                    edges.extend(chain.edges(state).iter().map(|edge| {
                        let row = rows + distinct.partition_point(|&other| other < edge.odds);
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

    pub fn add_sources(&mut self, chunks: &mut [Chunk], edges: &[(u32, u32)]) {
        // A counting sort by the edges' ends, after which each state's number is its last edge's.
        edges.iter().for_each(|&(to, _)| self.counts[to as usize] += 1);
        let mut start = 0;
        for &state in chunks.iter().flat_map(|chunk| &chunk.states) {
            start += std::mem::replace(&mut self.counts[state as usize], start);
        }
        let mut sorted = vec![0; edges.len()];
        for &(to, product) in edges {
            sorted[self.counts[to as usize] as usize] = product;
            self.counts[to as usize] += 1;
        }
        let mut start = 0;
        for Chunk { states, sources, .. } in chunks {
            for block in states.chunks(LANES) {
                let lists: [&[u32]; LANES] = from_fn(|lane| {
                    let end = block
                        .get(lane)
                        .map(|&state| std::mem::take(&mut self.counts[state as usize]));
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
