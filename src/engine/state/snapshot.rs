//! All that is saved of a simulation.

use serde::{Deserialize, Serialize};

use crate::engine::LaterMeans;

/// A simulation between two rounds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub round: u64,
    pub finished: bool,
    pub(in crate::engine) state: Vec<u8>,
    pub(in crate::engine) tallies: Vec<Vec<u64>>,
    /// A checkpoint stores these means separately, since the layout of the rest is fixed.
    #[serde(skip)]
    pub later_means: LaterMeans,
}

impl Snapshot {
    pub fn hash_of_state(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.state)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.state.len() + self.tallies.iter().map(|bins| size_of_val(&bins[..])).sum::<usize>()
    }
}
