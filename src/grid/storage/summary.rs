//! Where a large plane has cells, and where they last changed.

use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::block_set::BlockSet;

/// It holds until the plane is changed by anything but a kernel that brings it up to date.
#[derive(Clone)]
pub(crate) struct Summary {
    /// The blocks that may have cells.
    pub filled: BlockSet,
    /// Planes with the same version have the same cells in the same frame.
    pub version: u64,
    /// The version before this one, and the blocks that differ from it.
    pub change: Option<(u64, BlockSet)>,
    pub made_by: Option<Rewrite>,
}

/// The rule that gave a plane its cells, by its fingerprint, and the version of each of its inputs.
#[derive(Clone)]
pub(crate) struct Rewrite {
    pub rule: u64,
    pub inputs: SmallVec<[u64; 4]>,
}

impl Summary {
    pub fn new(filled: BlockSet) -> Self {
        static VERSIONS: AtomicU64 = AtomicU64::new(1);
        Self {
            filled,
            version: VERSIONS.fetch_add(1, Ordering::Relaxed),
            change: None,
            made_by: None,
        }
    }

    /// Adds the blocks that differ from `version` to `blocks`, or returns `None` if that is unknown.
    pub fn add_changes_since(&self, version: u64, blocks: &mut BlockSet) -> Option<()> {
        if version != self.version {
            blocks.add(&self.change.as_ref().filter(|(before, _)| *before == version)?.1);
        }
        Some(())
    }
}
