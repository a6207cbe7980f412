//! Where a run's time goes.
//!
//! `timers.rs` times one simulation, and `timings.rs` is what the timers of many add up to.

pub(super) mod timers;
pub(super) mod timings;
