//! Named systems, and the loop over them.
//!
//! Start at `lists.rs`, which holds the loop over a round's systems. `rule.rs` is one system,
//! `readout.rs` is one that gives a result or a metric, and `errors.rs` words their failures.

pub(super) mod errors;
pub(super) mod lists;
pub(super) mod readout;
pub(super) mod rule;
