//! The registered state of a world, and its bytes.
//!
//! Start at `types.rs`, whose types `layout.rs` and `codec.rs` turn into the bytes of a `snapshot.rs`.
//! `contents.rs` compares states that hold hash maps, and `skipped.rs` and `unregistered.rs` find what
//! a snapshot would miss.

pub(super) mod codec;
mod contents;
mod layout;
pub(super) mod skipped;
pub(super) mod snapshot;
pub(super) mod types;
pub(super) mod unregistered;
