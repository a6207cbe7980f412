//! The small things that every other room uses.
//!
//! `stage.rs`, `round.rs` and `agent_id.rs` say when and to whom something happens. `failure.rs` fails a
//! run, `names.rs` names types and systems, and `backend.rs` picks the CPU's instructions.

pub(super) mod agent_id;
pub(super) mod backend;
pub(super) mod failure;
pub(super) mod names;
pub(super) mod round;
pub(super) mod stage;
