//! Where some states lead, as the threads that ran them hand it to the graph.

use std::ops::Range;

use crate::base::{DoubleDouble, Fingerprint};
use crate::engine::Likelihood;

/// Where some states lead, before the graph has merged it.
#[derive(Default)]
pub(super) struct Expansion {
    pub keys: Vec<u8>,
    pub steps: Vec<Step>,
    pub rewards: Vec<Reward>,
    /// For each state, where its steps and its rewards end.
    pub ends: Vec<(usize, usize)>,
}

impl Expansion {
    #[inline]
    pub fn bytes(&self) -> u64 {
        (self.keys.len() + size_of_val(&self.steps[..]) + size_of_val(&self.rewards[..])) as u64
    }
}

pub(super) struct Step {
    pub to: Successor,
    pub likelihood: Likelihood,
}

pub(super) enum Successor {
    Known(u32),
    /// The graph did not have it when the expansion began.
    New {
        key: Range<usize>,
        hash: Fingerprint,
    },
}

/// What one round from a state is expected to add to one bin of a tally.
#[derive(Clone, Copy)]
pub(super) struct Reward {
    pub tally: u32,
    pub bin: u32,
    pub amount: DoubleDouble,
}
