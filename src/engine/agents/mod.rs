//! Entities with ids that mean the same in every run.
//!
//! Start at `ids.rs`. `births.rs` spawns and despawns agents for a system, with the help of
//! `recycling.rs` and `dead.rs`, and `by_id.rs` finds them.
//! `query.rs` visits them by id, as `lineup.rs` has them. `in_turn.rs` visits them in a random order,
//! and `in_parallel.rs` on all threads.

pub(super) mod births;
pub(super) mod by_id;
pub(super) mod dead;
pub(super) mod ids;
pub(super) mod in_parallel;
pub(super) mod in_turn;
mod lineup;
pub(super) mod query;
pub(super) mod query_iter;
pub(super) mod recycling;
