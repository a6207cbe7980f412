//! A state as bytes: what the simulation saves, then the round if the rules read that, then whether
//! the run has finished.

use crate::engine::Simulation;

#[derive(Clone, Copy)]
pub(super) struct Keying {
    pub by_round: bool,
}

impl Keying {
    /// Ends a key to which the simulation has just saved its state.
    #[inline]
    pub fn end(self, simulation: &Simulation, key: &mut Vec<u8>) {
        if self.by_round {
            key.extend(simulation.round().to_le_bytes());
        }
        key.push(simulation.is_finished().into());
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
