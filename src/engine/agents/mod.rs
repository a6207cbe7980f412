//! Entities with ids that mean the same in every run.
//!
//! Start at `ids.rs`. `births.rs` spawns and despawns agents for a system, with the help of
//! `recycling.rs` and `dead.rs`, and `roster.rs` finds them.
//! `query.rs` and `query_iter.rs` visit them by id, in the order that `lineup.rs` and `sort.rs` work out.
//! `in_turn.rs` visits them in a random order, and `in_parallel.rs` on all threads.

pub(super) mod births;
pub(super) mod dead;
pub(super) mod ids;
pub(super) mod in_parallel;
pub(super) mod in_turn;
mod lineup;
pub(super) mod query;
pub(super) mod query_iter;
pub(super) mod recycling;
pub(super) mod roster;
pub(super) mod sort;
