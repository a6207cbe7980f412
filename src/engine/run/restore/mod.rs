//! Saving and restoring a simulation, and what is built on that.
//!
//! Start at `save_and_load.rs`. `changing.rs` saves only what a round can write. `reuse.rs` sets a world up
//! again, `fork.rs` copies it, and `changes.rs` gives it other parameters. `hidden.rs` and `trial.rs` find
//! state that a snapshot would miss.

mod changes;
pub(in crate::engine) mod changing;
mod fork;
mod hidden;
mod reuse;
mod save_and_load;
pub(in crate::engine) mod trial;
