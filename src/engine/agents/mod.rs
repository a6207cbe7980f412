//! Entities with ids that mean the same in every run.
//!
//! Start at `ids.rs`. `births.rs` spawns agents from a system, and `in_turn.rs` shuffles them.

pub(super) mod births;
pub(super) mod ids;
pub(super) mod in_turn;
