//! Saving and restoring a world.
//!
//! Start at `types.rs`, whose types `layout.rs` and `codec.rs` turn into bytes. `snapshot.rs`,
//! `changing.rs` and `reuse.rs` are its uses, `contents.rs` compares states that hold hash maps, and
//! `hidden.rs`, `skipped.rs` and `trial.rs` find what a snapshot would miss.

pub(super) mod changing;
mod codec;
mod contents;
pub(super) mod hidden;
mod layout;
pub(super) mod reuse;
pub(super) mod skipped;
pub(super) mod snapshot;
pub(super) mod trial;
pub(super) mod types;
