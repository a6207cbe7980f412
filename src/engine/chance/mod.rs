//! Randomness, drawn or enumerated.
//!
//! Start at `draws.rs`. In exact mode `enumerator.rs` answers in its place, and `odds.rs` and
//! `markov.rs` are what the explorer and a model's own solver share.

mod distributions;
pub(super) mod draws;
pub(super) mod enumerator;
pub(super) mod markov;
pub(super) mod odds;
pub(super) mod repeats;
pub(super) mod stepping;
