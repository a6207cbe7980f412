//! Where some states lead, as the threads that ran them hand it to the graph.

use std::ops::Range;

use crate::base::{DoubleDouble, Error};
use crate::engine::{Likelihood, Simulation};

/// A state as the graph keys it: its bytes, then the round if the rules read that, then whether
/// the run has finished.
#[derive(Clone, Copy)]
pub(super) struct Keying {
    pub by_round: bool,
}

impl Keying {
    #[inline]
    pub fn write(self, simulation: &mut Simulation, key: &mut Vec<u8>) -> Result<(), Error> {
        simulation.save_state(key)?;
        if self.by_round {
            key.extend(simulation.round().to_le_bytes());
        }
        key.push(simulation.is_finished().into());
        Ok(())
    }

    /// The part of a key that a simulation saved.
    #[inline]
    pub fn state(self, key: &[u8]) -> &[u8] {
        &key[..key.len() - 1 - usize::from(self.by_round) * size_of::<u64>()]
    }

    #[inline]
    pub fn is_finished(key: &[u8]) -> bool {
        key.last() == Some(&1)
    }
}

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
    pub key: Range<usize>,
    pub hash: u64,
    pub likelihood: Likelihood,
}

/// What one round from a state is expected to add to one bin of a tally.
#[derive(Clone, Copy)]
pub(super) struct Reward {
    pub tally: u32,
    pub bin: u32,
    pub amount: DoubleDouble,
}
