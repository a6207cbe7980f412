//! A sparse matrix–vector product, which moves probability through a chain that has stopped
//! growing, eight states at a time.
//!
//! A round has two passes. The first multiplies each state's probability by each likelihood that its
//! edges have, which for a fair die is one product for all of them. In the second each state adds up
//! the products that lead to it. So nothing is scattered, and threads share out either pass.

mod chunk;
mod layout;
mod phases;

use rayon::prelude::*;

use self::chunk::{Block, Chunk, LANES};
use self::layout::Layout;
use super::chain::Chain;
use crate::base::{DoubleDouble, has_room_for};
use crate::engine::{Backend, Distribution, on_backend};

/// With a smaller frontier, or a smaller share of the states in it, the plain flow is as quick.
const SMALLEST_FRONTIER: usize = 16;
const MOST_STATES_FOR_EACH_IN_IT: usize = 4;

pub(super) struct DenseFlow {
    phases: Vec<Vec<Chunk>>,
    now: usize,
    /// The first row stays zero, for states that have fewer sources than their neighbours.
    products: Vec<[DoubleDouble; LANES]>,
    backend: Backend,
}

impl DenseFlow {
    /// `None` unless every state that `frontier` can reach is expanded, and this flow would pay.
    pub fn new(chain: &Chain, frontier: &[(u32, DoubleDouble)], backend: Backend) -> Option<Self> {
        if frontier.len() < SMALLEST_FRONTIER || backend.is_one_cell() {
            return None;
        }
        let running = phases::find(chain, frontier)?;
        let most = frontier.len() * MOST_STATES_FOR_EACH_IN_IT * running.len();
        let edges: usize = running.iter().flatten().map(|&state| chain.edges(state).len()).sum();
        if running.iter().map(Vec::len).sum::<usize>() > most
            || edges > 1 << 28
            || !has_room_for(chain.bytes() + 32 * edges as u64)
        {
            return None;
        }
        let mut layout = Layout { chain, counts: vec![0; chain.len()] };
        let count = running.len();
        let before = |phase: usize| (phase + count - 1) % count;
        let mut phases: Vec<Vec<Chunk>> = (0..count)
            .map(|phase| layout.chunks(&running[before(phase)], &running[phase]))
            .collect();
        let mut most_rows = 0;
        for phase in 0..count {
            let (rows, edges) = layout.add_factors(&mut phases[before(phase)]);
            layout.add_sources(&mut phases[phase], &edges);
            most_rows = most_rows.max(rows);
        }
        let mut weights = vec![DoubleDouble::ZERO; chain.len()];
        frontier.iter().for_each(|&(state, weight)| weights[state as usize] = weight);
        for chunk in phases.iter_mut().flatten() {
            let of = |state: Option<&u32>| {
                state.map_or(DoubleDouble::ZERO, |&state| weights[state as usize])
            };
            let blocks =
                chunk.states.chunks(LANES).map(|states| Block::of(|lane| of(states.get(lane))));
            chunk.weights = blocks.collect();
            if chunk.is_running && !chain.rewards.is_empty() {
                chunk.visits = vec![Block::default(); chunk.weights.len()];
            }
        }
        Some(Self { phases, now: 0, products: vec![Default::default(); most_rows], backend })
    }

    /// Plays a round. Returns the probability that is still running, and the games that are not.
    pub fn step(&mut self) -> (DoubleDouble, Distribution) {
        let (backend, mut rest) = (self.backend, &mut self.products[1..]);
        let running = self.phases[self.now].iter_mut().filter(|chunk| chunk.is_running);
        let jobs: Vec<_> = running
            .filter_map(|chunk| Some((rest.split_off_mut(..chunk.factors.rows.len())?, chunk)))
            .collect();
        jobs.into_par_iter().with_min_len(4).for_each(|(products, chunk)| {
            on_backend!(backend, _simd => chunk.multiply(products));
        });
        self.now = (self.now + 1) % self.phases.len();
        let (chunks, products) = (&mut self.phases[self.now], self.products.as_flattened());
        let gather = |chunk: &mut Chunk| on_backend!(backend, _simd => chunk.gather(products));
        let sums: Vec<DoubleDouble> = chunks.par_iter_mut().map(gather).collect();
        let running = chunks.iter().zip(sums).filter(|(chunk, _)| chunk.is_running);
        let left = chunks.iter().filter(|chunk| !chunk.is_running).flat_map(Chunk::distribution);
        (running.map(|(_, sum)| sum).sum(), left.collect())
    }

    /// Adds how many rounds have started from each state to `visits`, and returns the frontier.
    pub fn finish(self, visits: &mut [DoubleDouble]) -> Distribution {
        for chunk in self.phases.iter().flatten() {
            let by_state = chunk.states.iter().zip(Block::lanes(&chunk.visits));
            by_state.for_each(|(&state, more)| visits[state as usize] += more);
        }
        let running = self.phases[self.now].iter().filter(|chunk| chunk.is_running);
        running.flat_map(Chunk::distribution).collect()
    }
}
