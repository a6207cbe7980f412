//! From a model and its parameters to a world with systems in it.
//!
//! Start at `plan.rs`, which a model fills in. `model.rs` finds models by name, and `run_spec.rs`
//! builds a simulation from one.

pub(super) mod code;
pub(super) mod declarations;
mod inputs;
mod latest;
pub(super) mod messages;
pub(super) mod model;
pub(super) mod movers;
pub(super) mod parameters;
pub(super) mod plan;
mod registration;
pub(super) mod reports;
pub(super) mod run_spec;
