//! Saving and restoring a world.
//!
//! Start at `types.rs`, which turns registered types into bytes. `snapshot.rs` and `reuse.rs` are
//! its two uses, and `hidden.rs` finds what it would miss.

pub(super) mod hidden;
pub(super) mod reuse;
pub(super) mod snapshot;
pub(super) mod types;
