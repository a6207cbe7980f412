//! How a round runs.
//!
//! Start at `simulation.rs`, which `assembly.rs` builds.
//! `systems.rs` holds the loop over a round's systems, `rule.rs` is one of
//! them, and `failure.rs` turns its panics into errors. `slips.rs`, `checks.rs` and `timers.rs` look on.
//! `changes.rs` gives a run other parameters, and `fork.rs` copies it.

mod assembly;
pub(super) mod backend;
pub(super) mod changes;
pub(super) mod checks;
pub(super) mod failure;
mod fork;
pub(super) mod names;
pub(super) mod round;
pub(super) mod rule;
pub(super) mod simulation;
pub(super) mod slips;
pub(super) mod stage;
pub(super) mod systems;
pub(super) mod timers;
