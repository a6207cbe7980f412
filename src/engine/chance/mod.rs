//! Randomness, drawn or enumerated.
//!
//! Start at `draws.rs`. In exact mode `enumerator.rs` answers in its place, and while a sample
//! learns a round `recording.rs` listens. `odds.rs` and `markov.rs` are what the explorer and a
//! model's own solver share.

mod distributions;
pub(super) mod draws;
pub(super) mod enumerator;
pub(super) mod games;
pub(super) mod hash;
pub(super) mod markov;
pub(super) mod odds;
mod question;
pub(super) mod recording;
pub(super) mod repeats;
pub(super) mod stepping;
