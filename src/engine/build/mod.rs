//! Models, and the plan that they fill in.
//!
//! Start at `plan.rs`. `model.rs` finds models by name, and `run_spec.rs` is a model with its
//! `parameters.rs`, their `changes.rs` and its seed. `survey.rs` picks the fastest tier that nothing in a
//! plan could notice, and `code.rs` fingerprints a user's rules. Each other file is one topic that a model
//! can declare.

pub(super) mod changes;
mod choices;
mod code;
pub(super) mod declarations;
mod inputs;
mod latest;
pub(super) mod messages;
pub(super) mod model;
pub(super) mod movers;
pub(super) mod parameters;
pub(super) mod plan;
pub(super) mod race;
mod registration;
mod reports;
pub(super) mod reward;
pub(super) mod run_spec;
pub(super) mod survey;
mod tallies;
