//! The states found so far, and where each leads.

use std::ops::Range;

use dashu_int::UBig;
use foldhash::HashMap;

use super::expansion::{Expansion, Reward, Successor};
use crate::base::{DoubleDouble, Fingerprint, KeyTable};
use crate::drive::keying::Keying;
use crate::engine::{Distribution, Likelihood};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unexpanded,
    Expanded,
    Finished,
    /// Expanded, and no finished state can be reached from it.
    Endless,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub to: u32,
    /// Its place among the graph's likelihoods, of which most games have only a few.
    pub likelihood: u32,
}

#[derive(Default)]
pub(super) struct Graph {
    pub states: KeyTable,
    pub kinds: Vec<Kind>,
    spans: Vec<Range<usize>>,
    edges: Vec<Edge>,
    pub likelihoods: Vec<Likelihood>,
    likelihood_places: HashMap<([u64; 2], u64), u32>,
    pub rewards: Vec<(u32, Reward)>,
    /// How likely set-up is to lead to each of the first states.
    pub starts: Vec<Likelihood>,
    /// What set-up is expected to add to each bin of each tally.
    pub set_up_tallies: Vec<Vec<DoubleDouble>>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// About how much memory it takes, with what the flow keeps for each state.
    pub fn bytes(&self) -> u64 {
        let labels = self.likelihoods.len() * 64 + self.rewards.len() * size_of::<(u32, Reward)>();
        (self.states.key_bytes() + self.len() * 100 + self.edges.len() * 12 + labels) as u64
    }

    #[inline]
    pub fn edges(&self, state: u32) -> &[Edge] {
        &self.edges[self.spans[state as usize].clone()]
    }

    /// The states that one leads to, with their probabilities.
    #[inline]
    pub fn successors(&self, state: u32) -> impl Iterator<Item = (u32, DoubleDouble)> {
        let edges = self.edges(state).iter();
        edges.map(|edge| (edge.to, self.likelihoods[edge.likelihood as usize].probability))
    }

    /// The states that set-up leads to, with their probabilities.
    pub fn first_distribution(&self) -> Distribution {
        (0..).zip(self.starts.iter().map(|start| start.probability)).collect()
    }

    /// The state with this key, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, key: &[u8], hash: Fingerprint) -> u32 {
        self.states.find(key, hash).unwrap_or_else(|| {
            self.kinds.push(if Keying::is_finished(key) {
                Kind::Finished
            } else {
                Kind::Unexpanded
            });
            self.spans.push(0..0);
            self.states.add(key, hash)
        })
    }

    /// Records where `states` lead.
    pub fn absorb(&mut self, states: &[u32], found: &Expansion) {
        let mut starts = (0, 0);
        for (&state, &ends) in states.iter().zip(&found.ends) {
            let first = self.edges.len();
            for step in &found.steps[starts.0..ends.0] {
                let label = (step.likelihood.probability.to_bits(), step.likelihood.ways);
                let likelihood = *self.likelihood_places.entry(label).or_insert_with(|| {
                    self.likelihoods.push(step.likelihood);
                    self.likelihoods.len() as u32 - 1
                });
                let to = match step.to {
                    Successor::Known(state) => state,
                    Successor::New { ref key, hash } => self.intern(&found.keys[key.clone()], hash),
                };
                self.edges.push(Edge { to, likelihood });
            }
            self.rewards
                .extend(found.rewards[starts.1..ends.1].iter().map(|&reward| (state, reward)));
            (self.spans[state as usize], self.kinds[state as usize]) =
                (first..self.edges.len(), Kind::Expanded);
            starts = ends;
        }
    }

    /// How many universes end in each finished state, in a graph with no loop.
    pub fn universes(&self) -> Option<Vec<UBig>> {
        self.likelihoods.iter().chain(&self.starts).all(|likelihood| likelihood.ways > 0).then(
            || {
                let mut waiting = vec![0usize; self.len()];
                self.edges.iter().for_each(|edge| waiting[edge.to as usize] += 1);
                let mut counts =
                    Vec::from_iter(self.starts.iter().map(|start| UBig::from(start.ways)));
                counts.resize(self.len(), UBig::ZERO);
                let starts = 0..self.starts.len() as u32;
                let mut ready =
                    Vec::from_iter(starts.filter(|&state| waiting[state as usize] == 0));
                while let Some(state) = ready.pop() {
                    let count = std::mem::take(&mut counts[state as usize]);
                    for &Edge { to, likelihood } in self.edges(state) {
                        counts[to as usize] += &count * self.likelihoods[likelihood as usize].ways;
                        waiting[to as usize] -= 1;
                        if waiting[to as usize] == 0 && self.kinds[to as usize] != Kind::Finished {
                            ready.push(to);
                        }
                    }
                }
                counts
            },
        )
    }
}
