//! The first bytes by which files of Spinney's own are known, wherever they are given.

/// What a checkpoint starts with.
pub(crate) const CHECKPOINT_MAGIC: &[u8] = b"spinney checkpoint\n";
