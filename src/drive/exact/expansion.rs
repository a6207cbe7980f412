//! Where some states lead, as the threads that ran them hand it to the chain.

use super::successors::Successors;
use crate::base::DoubleDouble;
use crate::engine::Likelihood;

#[derive(Default)]
pub(super) struct Expansion {
    pub successors: Successors,
    /// The likelihood of each successor.
    pub likelihoods: Vec<Likelihood>,
    pub rewards: Vec<Reward>,
    /// For each state, where its successors and its rewards end.
    pub ends: Vec<(usize, usize)>,
}

/// What one round from a state is expected to add to one bin of a tally.
#[derive(Clone, Copy)]
pub(super) struct Reward {
    pub tally: u32,
    pub bin: u32,
    pub amount: DoubleDouble,
}
