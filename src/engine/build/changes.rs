//! The values that a scenario gives its parameters between two rounds.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::engine::Fields;

/// Values that hold once a round has ended.
#[derive(Clone, PartialEq)]
pub(crate) struct Change {
    pub after: u64,
    pub values: Fields,
}

/// The changes of a run, in the order of their rounds.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    list: Arc<[Change]>,
    /// Whether the changes are known to take effect in full. The replicates of a sample share this.
    pub(in crate::engine) are_vetted: Arc<AtomicBool>,
}

impl Changes {
    /// Where two changes have the same round, the later one in `list` wins.
    pub fn new(mut list: Vec<Change>) -> Self {
        list.sort_by_key(|change| change.after);
        Self { list: list.into(), are_vetted: Arc::default() }
    }

    pub fn list(&self) -> &[Change] {
        &self.list
    }

    /// How many of the changes are in effect in a round.
    #[inline]
    pub(in crate::engine) fn count_in(&self, round: u64) -> usize {
        self.list.partition_point(|change| change.after < round)
    }
}
