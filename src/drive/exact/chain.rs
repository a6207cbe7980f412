//! The Markov chain of a game: the states found so far, and where each leads.

use std::ops::Range;
use std::time::Duration;

use dashu_int::UBig;
use foldhash::HashMap;

use super::expansion::{Expansion, Reward};
use super::graph::{Edge, Graph};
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

#[derive(Default)]
pub(super) struct Chain {
    pub states: KeyTable,
    pub kinds: Vec<Kind>,
    /// For each state, one more than its node, or 0. A node has one move, which has the same number.
    nodes: Vec<u32>,
    /// The edges lead to states. Their odds are indexes into `likelihoods`, of which most games
    /// have only a few.
    pub graph: Graph<u32>,
    pub likelihoods: Vec<Likelihood>,
    likelihood_places: HashMap<([u64; 2], u64), u32>,
    pub rewards: Vec<(u32, Reward)>,
    /// How likely set-up is to lead to each of the first states.
    pub starts: Vec<Likelihood>,
    /// What set-up is expected to add to each bin of each tally.
    pub set_up_tallies: Vec<Vec<DoubleDouble>>,
    /// The time that has gone on expanding states.
    pub exploring: Duration,
}

impl Chain {
    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// About how much memory it takes, with what the flow keeps for each state.
    pub fn bytes(&self) -> u64 {
        let labels = self.likelihoods.len() * 64 + self.rewards.len() * size_of::<(u32, Reward)>();
        (self.states.key_bytes() + self.len() * 100 + self.edge_count() * 12 + labels) as u64
    }

    pub fn edge_count(&self) -> usize {
        self.graph.edges.len()
    }

    #[inline]
    pub fn moves(&self, state: u32) -> Range<usize> {
        let end = self.nodes[state as usize] as usize;
        end.saturating_sub(1)..end
    }

    #[inline]
    pub fn edges(&self, state: u32) -> &[Edge<u32>] {
        self.graph.edges_of(self.moves(state))
    }

    /// The states that one leads to, with their probabilities.
    #[inline]
    pub fn successors(&self, state: u32) -> impl Iterator<Item = (u32, DoubleDouble)> {
        let edges = self.edges(state).iter();
        edges.map(|edge| (edge.to, self.likelihoods[edge.odds as usize].probability))
    }

    /// The states that set-up leads to, with their probabilities.
    pub fn first_distribution(&self) -> Distribution {
        (0..).zip(self.starts.iter().map(|start| start.probability)).collect()
    }

    /// The state with this key, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, key: &[u8], hash: Fingerprint) -> u32 {
        let state = self.states.number(key, hash);
        self.add_new_states();
        state
    }

    fn add_new_states(&mut self) {
        let is_finished = |state| Keying::is_finished(self.states.key(state as u32));
        let kind = |state| if is_finished(state) { Kind::Finished } else { Kind::Unexpanded };
        self.kinds.extend((self.nodes.len()..self.states.len()).map(kind));
        self.nodes.resize(self.states.len(), 0);
    }

    /// Records where `states` lead.
    pub fn absorb(&mut self, states: &[u32], found: &Expansion) {
        let mut starts = (0, 0);
        for (&state, &ends) in states.iter().zip(&found.ends) {
            for (place, &likelihood) in (starts.0..).zip(&found.likelihoods[starts.0..ends.0]) {
                let label = (likelihood.probability.to_bits(), likelihood.ways);
                let odds = *self.likelihood_places.entry(label).or_insert_with(|| {
                    self.likelihoods.push(likelihood);
                    self.likelihoods.len() as u32 - 1
                });
                let to = found.successors.number(place, &mut self.states);
                self.graph.edges.push(Edge { to, odds });
            }
            self.graph.end_move();
            self.graph.end_node(0);
            self.rewards
                .extend(found.rewards[starts.1..ends.1].iter().map(|&reward| (state, reward)));
            self.nodes[state as usize] = self.graph.len();
            self.kinds[state as usize] = Kind::Expanded;
            starts = ends;
        }
        self.add_new_states();
    }

    /// How many universes end in each finished state, in a chain with no loop.
    pub fn universes(&self) -> Option<Vec<UBig>> {
        if !self.likelihoods.iter().chain(&self.starts).all(|likelihood| likelihood.ways > 0) {
            return None;
        }
        let mut waiting = vec![0usize; self.len()];
        self.graph.edges.iter().for_each(|edge| waiting[edge.to as usize] += 1);
        let mut counts = Vec::from_iter(self.starts.iter().map(|start| UBig::from(start.ways)));
        counts.resize(self.len(), UBig::ZERO);
        let starts = 0..self.starts.len() as u32;
        let mut ready = Vec::from_iter(starts.filter(|&state| waiting[state as usize] == 0));
        while let Some(state) = ready.pop() {
            let count = std::mem::take(&mut counts[state as usize]);
            for &Edge { to, odds } in self.edges(state) {
                counts[to as usize] += &count * self.likelihoods[odds as usize].ways;
                waiting[to as usize] -= 1;
                if waiting[to as usize] == 0 && self.kinds[to as usize] != Kind::Finished {
                    ready.push(to);
                }
            }
        }
        Some(counts)
    }
}
