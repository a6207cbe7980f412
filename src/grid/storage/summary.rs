//! Where a large plane has cells, and where they last changed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::block_set::BlockSet;

/// What is known of a large plane. It holds until the plane is changed by anything but a kernel that
/// brings it up to date.
#[derive(Clone)]
pub(crate) struct Summary {
    /// The blocks that may have cells.
    pub filled: BlockSet,
    /// Planes with the same version have the same cells in the same frame.
    pub version: u64,
    /// The version before this one, and where it differs.
    pub change: Option<(u64, ChangedBlocks)>,
    pub made_by: Option<MadeBy>,
    /// Whether the plane has no cells, which is worked out when it is first asked.
    pub is_empty: OnceLock<bool>,
}

/// The blocks in which two versions of a plane differ.
#[derive(Clone)]
pub(crate) struct ChangedBlocks {
    pub blocks: BlockSet,
    /// Those that differ in their first or last byte, which the next block along can see.
    pub at_ends: BlockSet,
}

/// The rule that gave a plane its cells, by its fingerprint, and the version of each of its inputs.
#[derive(Clone)]
pub(crate) struct MadeBy {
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
            is_empty: OnceLock::new(),
        }
    }

    /// Adds where it differs from `version` to `all`, or returns `None` if that is unknown.
    pub fn add_changes_since(&self, version: u64, all: &mut ChangedBlocks) -> Option<()> {
        if version != self.version {
            let (_, change) = self.change.as_ref().filter(|(before, _)| *before == version)?;
            all.blocks.add(&change.blocks);
            all.at_ends.add(&change.at_ends);
        }
        Some(())
    }
}
