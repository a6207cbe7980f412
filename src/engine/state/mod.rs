//! Saving and restoring a world.
//!
//! Start at `types.rs`, which has `codec.rs` turn registered types into bytes. `snapshot.rs`,
//! `changing.rs` and `reuse.rs` are its uses, and `hidden.rs` finds what it would miss.

pub(super) mod changing;
mod codec;
pub(super) mod hidden;
pub(super) mod reuse;
pub(super) mod snapshot;
pub(super) mod types;
