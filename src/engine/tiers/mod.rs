//! Faster ways to run the same rules.
//!
//! Start at `shortcut.rs`, which is one such way. `choice.rs` picks the fastest that nothing could
//! notice, and `edits.rs` is what extensions have changed.

pub(super) mod choice;
pub(super) mod edits;
pub(super) mod shortcut;
pub(super) mod tier;
