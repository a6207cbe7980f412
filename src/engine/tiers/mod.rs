//! Faster ways to run the same rules.
//!
//! `tier.rs` lists them, and `shortcut.rs` holds the systems of one. `edits.rs` is what extensions have
//! changed, which can rule a shortcut out.

pub(super) mod edits;
pub(super) mod shortcut;
pub(super) mod tier;
